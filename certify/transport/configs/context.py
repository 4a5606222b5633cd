"""What every reader of a configuration has at hand: the robot, and what the user supplied."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from certify.errors import CertifyError, FileError
from certify.formats.description import Description
from certify.report.wording import some
from certify.transport.base_terms import GaitClock, Height, RootQuaternion
from certify.transport.configs.documents import Entry
from certify.transport.orders import joint_order
from certify.transport.terms import (
    Constant,
    History,
    JointTerm,
    PreviousAction,
    Reading,
    Reference,
    Term,
    Untouched,
    readings,
)

OTHER_ROBOT = "If the policy was trained on another file, name that one with --trained-on."


@dataclass(frozen=True)
class Context:
    """The robot that a policy was trained on, and the values given beside its configuration.

    Attributes:
        joints: Its hinges and slides, in the order of its file or its map.
        description: None if only a map tells of the robot.
        stated_order: The policy's joints, if the user gave them. It overrides every rule.
        stated_terms: By a term's name in the configuration, what the user says that it holds.
        stated_keys: The fields of the layout that the user gave.
        notes: A reader adds what it assumes.
    """

    label: str
    joints: tuple[str, ...]
    description: Description | None = None
    stated_order: tuple[str, ...] | None = None
    stated_terms: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)
    stated_keys: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(description: Description) -> Context:
        joints = tuple(joint_order(description.mechanism, "file"))
        return Context(description.label, joints, description)

    def robot(self, purpose: str) -> Description:
        if self.description is None:
            raise CertifyError(
                f"It takes the robot's file to find {purpose}, and {self.label} is not at hand."
                " Name the file with --trained-on, or state the layout's `joints`."
            )
        return self.description

    def order(self, name: str) -> tuple[str, ...]:
        """The robot's joints in one of `orders.ORDERS`."""
        if name == "file" and self.description is None:
            return self.joints
        return tuple(joint_order(self.robot(f"the order {name}").mechanism, name))

    def known(self, names: Sequence[str], where: Entry) -> tuple[str, ...]:
        """These names, once it is clear that each is a joint and is named once."""
        if unknown := [name for name in names if name not in self.joints]:
            raise where.fault(
                f"names joints that {self.label} lacks: {some(unknown)}. It has"
                f" {some(self.joints, 6)}. {OTHER_ROBOT}"
            )
        if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
            raise where.fault(f"names {some(repeated)} more than once.")
        return tuple(names)

    def matching(self, pattern: str, joints: Sequence[str], where: Entry) -> list[str]:
        """The joints that a name or a regular expression stands for. There must be one."""
        if pattern in joints:
            return [pattern]
        try:
            found = [name for name in joints if re.fullmatch(pattern, name)]
        except re.error as error:
            raise where.fault(f"holds {pattern!r}, which is no regular expression.") from error
        if not found:
            raise where.fault(
                f"holds {pattern!r}, which matches no joint of {self.label}. It has"
                f" {some(joints, 6)}. {OTHER_ROBOT}"
            )
        return found

    def spread(self, table: Entry, joints: Sequence[str]) -> Iterator[tuple[str, Entry]]:
        """Each joint with its entry in a table whose keys are names or regular expressions."""
        for pattern, entry in table.items():
            for name in self.matching(pattern, joints, table):
                yield name, entry

    def table(self, entry: Entry, joints: Sequence[str]) -> dict[str, float]:
        """From one number, a list in the order of `joints`, or a table. Null gives nothing."""
        if isinstance(entry.value, dict):
            return {name: value.number() for name, value in self.spread(entry, joints)}
        return entry.by_joint(joints) if entry else {}

    def intervals(self, entry: Entry, joints: Sequence[str]) -> dict[str, tuple[float, float]]:
        """As `table`, for lower and upper bounds."""
        if isinstance(entry.value, dict):
            return {name: value.interval() for name, value in self.spread(entry, joints)}
        return entry.intervals_by_joint(joints) if entry else {}


def unknown_term(name: str, where: Entry, why: str = "") -> FileError:
    example = json.dumps({"terms": {name: [{"term": "Constant", "values": [0]}]}})
    return FileError(
        where.path,
        f"certify does not know the observation term {name!r}{why}. Say what it holds in one more"
        f" --config file, such as {example}. docs/running.md lists the terms.",
    )


def size_of(term: Reading, joints: Sequence[str], actions: int) -> int:
    """Of a term other than `Controls` and `Sensor`, whose sizes depend on the robot's file."""
    if isinstance(term, JointTerm):
        return len(joints if term.joints is None else term.joints)
    if isinstance(term, PreviousAction):
        return actions
    if isinstance(term, Untouched | Height | GaitClock):
        return term.size
    if isinstance(term, Constant):
        return len(term.values)
    return 4 if isinstance(term, RootQuaternion) else 3


@dataclass(frozen=True)
class Finish:
    """What Isaac Lab and its kin do to a term once it is computed.

    Attributes:
        history: How many frames are kept. Like 1, 0 keeps only the newest.
        scales_first: The clip holds after the scale, and not before.
    """

    name: str
    scale: Entry
    clip: Entry
    history: int = 0
    scales_first: bool = False

    def applied(self, terms: Sequence[Term], joints: Sequence[str], actions: int) -> list[Term]:
        sizes = [size_of(term, joints, actions) for term in readings(terms)]
        scales = list(self.scale.numbers(sum(sizes))) if self.scale else [1.0] * sum(sizes)
        clip = self.clip.interval() if self.clip else None
        if clip == (-float("inf"), float("inf")):
            clip = None

        def finished(term: Term) -> Term:
            if isinstance(term, History | Reference):
                return replace(term, terms=tuple(map(finished, term.terms)), label=self.name)
            assert isinstance(term, Reading)
            size = size_of(term, joints, actions)
            scale = term.scales(size) * [scales.pop(0) for _ in range(size)]
            changes: dict[str, Any] = {"scale": one_or_each(scale.tolist())}
            term = replace(term, label=self.name, clip=clip or term.clip, **changes)
            return clipped_after_scale(term, *clip, size) if clip and self.scales_first else term

        done = [finished(term) for term in terms]
        return done if self.history < 2 else [History(tuple(done), self.history, label=self.name)]


def clipped_after_scale(term: Reading, low: float, high: float, size: int) -> Reading:
    """The term with bounds that hold after its scale. Ours hold before."""
    scales = term.scales(size)
    scales = np.where(scales != 0, scales, np.abs(scales).max() or 1.0)
    pairs = tuple(map(tuple, np.sort(np.array([low, high]) / scales[:, None]).tolist()))
    return replace(term, clip=pairs[0] if len(set(pairs)) == 1 else pairs)


def one_or_each(values: Sequence[float]) -> float | tuple[float, ...]:
    return values[0] if len(set(values)) == 1 else tuple(values)
