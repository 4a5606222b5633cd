"""`--columns`: the user's word on what each number of a row is."""

from __future__ import annotations

import re
from typing import NamedTuple

from certify.errors import UnknownNameError
from certify.transport.recordings.options import listed
from certify.transport.recordings.vocabulary import Role

JOINT_TERMS = {
    "joints": Role.POSITION,
    "joint_velocities": Role.VELOCITY,
    "joint_rates": Role.RATE,
    "joint_gains": Role.MAGNITUDE,
}

#: With their widths.
SPATIAL_TERMS = {
    "root_xyz": 3,
    "root_xyzw": 4,
    "root_wxyz": 4,
    "root_lin_vel_w": 3,
    "root_lin_vel_b": 3,
    "root_ang_vel_w": 3,
    "root_ang_vel_b": 3,
    "root_point": 3,
    "root_vector": 3,
    "world_xyz": 3,
    "world_xyzw": 4,
    "world_wxyz": 4,
    "world_vector": 3,
}


class Term(NamedTuple):
    name: str
    width: int


class Statement(NamedTuple):
    """One `--columns`. Without names, it is about the whole row or the arrays of positions."""

    text: str
    names: list[str]
    terms: list[Term]

    @property
    def width(self) -> int:
        return sum(term.width for term in self.terms)


def parse(text: str, joints: int, controls: int) -> Statement:
    """`joints` and `controls` are how many of them A has."""
    widths = dict.fromkeys(JOINT_TERMS, joints) | SPATIAL_TERMS | {"controls": controls, "keep": 1}
    names, _, words = text.rpartition("=")
    terms = []
    for word in listed([words]) or [""]:
        if several := re.fullmatch(r"keep:(\d{1,6})", word):
            terms.append(Term("keep", int(several[1])))
        elif word in widths:
            terms.append(Term(word, widths[word]))
        else:
            raise UnknownNameError("term of --columns named", word, [*widths, "keep:N"])
    return Statement(text, listed([names]), terms)
