"""The units in which a recording states joint positions."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from certify.core.gauge.correspondence import Side
from certify.errors import CertifyError, UnknownNameError
from certify.transport.recordings.options import listed

#: In radians or metres.
_ANGLES = {"radians": 1.0, "degrees": math.radians(1)}
_LENGTHS = {"metres": 1.0, "millimetres": 1e-3}

_SPELLINGS = {
    "rad": "radians",
    "deg": "degrees",
    "m": "metres",
    "meters": "metres",
    "mm": "millimetres",
    "millimeters": "millimetres",
    "percent": "0..100",
}
_SHARE = re.compile(r"(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)")


class Scale(NamedTuple):
    """From a value in a unit to the position in radians or metres: factor * value + zero."""

    unit: str
    factor: float
    zero: float = 0.0

    def value_of(self, position: float) -> float:
        return (position - self.zero) / self.factor


@dataclass(frozen=True)
class Units:
    """One flag's units: one for all joints, and exceptions by name."""

    common: str | None
    by_joint: dict[str, str]

    @staticmethod
    def parse(entries: Sequence[str], known: Sequence[str]) -> Units:
        stated: dict[str, str] = {}
        for word in listed(entries):
            joint, _, unit = (part.strip() for part in word.rpartition("="))
            if joint and joint not in known:
                raise UnknownNameError("joint named", joint, list(dict.fromkeys(known)))
            unit = unit_named(unit)
            if stated.setdefault(joint, unit) != unit:
                raise CertifyError(f"Two units are given for {joint or 'all joints'}. Keep one.")
        common = stated.pop("", None)
        return Units(common, stated)

    def of(self, *names: str, is_slide: bool) -> str | None:
        """The unit of a joint with one of these names. A common angle says nothing of a slide."""
        for name in names:
            if name in self.by_joint:
                return self.by_joint[name]
        unsuitable = _ANGLES if is_slide else _LENGTHS
        return None if self.common in unsuitable else self.common


def unit_named(word: str) -> str:
    unit = _SPELLINGS.get(word.lower(), word.lower())
    share = _SHARE.fullmatch(unit)
    if unit in _ANGLES or unit in _LENGTHS or (share and float(share[1]) != float(share[2])):
        return unit
    raise UnknownNameError("unit", word, [*_ANGLES, *_LENGTHS, "LOW..HIGH such as 0..100"])


def scale_of(unit: str, joint: str, side: Side) -> Scale:
    """`LOW..HIGH` runs from the joint's lower limit to its upper."""
    if share := _SHARE.fullmatch(unit):
        lower, upper = (side.ranges or {}).get(joint, (0.0, 0.0))
        if lower == upper:
            raise CertifyError(
                f"The unit {unit} is a share of the range of {joint}, and the map holds no such"
                " range. Make it with `certify map`, from a description that limits this joint."
            )
        low, high = float(share[1]), float(share[2])
        factor = (upper - lower) / (high - low)
        return Scale(unit, factor, lower - factor * low)
    is_known = side.ranges is not None
    if is_known and (joint in side.slides) != (unit in _LENGTHS):
        motion = "slides" if joint in side.slides else "turns"
        raise CertifyError(f"{joint} {motion}, so it cannot be in {unit}.")
    return Scale(unit, (_ANGLES | _LENGTHS)[unit])
