"""Refuse positions that A cannot take: they are in another unit, or are not A's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from certify.core.gauge.correspondence import Side
from certify.numerals import shown
from certify.report.wording import some
from certify.transport.recordings.fields import Rows, Slot
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.units import Scale, scale_of

#: Real joints and their targets overshoot a limit: by this share of the range, and a hinge by at
#: least this many radians.
_SLACK, _HINGE_SLACK = 0.05, 0.1

#: Fewer rows than this say too little about their unit.
_ENOUGH_ROWS = 10

_WAY_OUT = "If the values are right, add --ignore-ranges."


@dataclass(eq=False)
class Seen:
    """The positions of one joint in one field.

    Attributes:
        is_stated: The user gave the unit.
        unit_matters: Another unit would give another result.
        at_hundred: How many of the values are exactly 100 or -100.
    """

    slot: Slot
    joint: str
    scale: Scale
    is_stated: bool
    unit_matters: bool
    low: float = math.inf
    high: float = -math.inf
    rows: int = 0
    at_hundred: int = 0

    @property
    def size(self) -> float:
        return max(-self.low, self.high)


class Ranges:
    """All the positions of a recording. It judges them together, to name a unit that fits all."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.seen: list[Seen] = []

    def finish(self) -> None:
        seen = [entry for entry in self.seen if entry.low <= entry.high]
        misfits = [entry for entry in seen if not self._fits(entry, entry.scale)]
        if misfits:
            raise Refusal(f"{self._misfit(misfits)} {self._advice(misfits, seen)} {_WAY_OUT}")
        in_degrees = [entry for entry in seen if entry.scale.unit == "degrees"]
        _refuse_radians(in_degrees)
        _refuse_shares(in_degrees)

    def _limits(self, entry: Seen) -> tuple[float, float]:
        """A hinge without known limits is taken to stay within a turn, unless it may be a wheel."""
        ranges = self.side.ranges
        if ranges and entry.joint in ranges:
            return ranges[entry.joint]
        may_be_a_wheel = ranges is not None and entry.is_stated
        is_slide = entry.joint in self.side.slides or entry.scale.unit.endswith("metres")
        if may_be_a_wheel or is_slide or not entry.unit_matters:
            return -math.inf, math.inf
        return -math.tau, math.tau

    def _fits(self, entry: Seen, scale: Scale) -> bool:
        lower, upper = self._limits(entry)
        slack = _SLACK * (upper - lower)
        if entry.joint not in self.side.slides:
            slack = max(slack, _HINGE_SLACK)
        low, high = sorted(scale.factor * value + scale.zero for value in (entry.low, entry.high))
        return lower - slack <= low and high <= upper + slack

    def _misfit(self, misfits: list[Seen]) -> str:
        first = misfits[0]
        lower, upper = sorted(map(first.scale.value_of, self._limits(first)))
        is_limited = first.joint in (self.side.ranges or {})
        bound = f"the range of {first.joint} in A" if is_limited else "a full turn either way"
        text = (
            f"{first.slot} runs from {shown(first.low)} to {shown(first.high)}, outside {bound},"
            f" which is {shown(lower, digits=4)} to {shown(upper, digits=4)} in {first.scale.unit}."
        )
        if misfits[1:]:
            text += f" Also out of range: {some([str(entry.slot) for entry in misfits[1:]])}."
        return text

    def _advice(self, misfits: list[Seen], seen: list[Seen]) -> str:
        joints = list(dict.fromkeys(entry.joint for entry in misfits))
        flags = []
        for unit in ("radians", "degrees", "millimetres", "0..100", "-100..100"):
            fitting = [entry for entry in misfits if self._would_fit(entry, unit)]
            if len(fitting) < len(misfits):
                continue
            suits_all = unit != "0..100" and all(self._would_fit(entry, unit) for entry in seen)
            if len(joints) == 1 and not suits_all:
                flags.append(f"{unit} (--units {joints[0]}={unit})")
            else:
                flags.append(f"{unit} ({'--degrees' if unit == 'degrees' else f'--units {unit}'})")
        if flags:
            return f"The values would fit in {' or in '.join(flags)}."
        if all(entry.low >= 0 and entry.high > 360 for entry in misfits):
            return (
                "They look like encoder ticks. Give the ticks at each joint's lower and upper"
                f" limit, as in --units {joints[0]}=700..3400."
            )
        return (
            "No one unit fits, so the recording does not follow A: check its signs, zeros and"
            " order, or give each joint its unit with --units JOINT=UNIT."
        )

    def _would_fit(self, entry: Seen, unit: str) -> bool:
        if ".." in unit:
            is_possible = entry.joint in (self.side.ranges or {})
        else:
            is_possible = (entry.joint in self.side.slides) == (unit == "millimetres")
        return is_possible and self._fits(entry, scale_of(unit, entry.joint, self.side))


def _refuse_radians(in_degrees: list[Seen]) -> None:
    """Radians read as degrees fit any range, as a robot that hardly moves."""
    moving = [
        entry for entry in in_degrees if entry.rows >= _ENOUGH_ROWS and entry.low < entry.high
    ]
    if not moving or not any(entry.unit_matters for entry in in_degrees):
        return
    largest = max(entry.size for entry in in_degrees)
    if largest <= math.tau:
        raise Refusal(
            f"no hinge is ever more than {shown(largest, digits=3)} from zero, so the values look"
            f" like radians and not like degrees. {_WAY_OUT}"
        )


def _refuse_shares(in_degrees: list[Seen]) -> None:
    """LeRobot clamps a share of the range, and never an angle."""
    for entry in in_degrees:
        if entry.unit_matters and entry.size == 100 and entry.at_hundred > 1:
            raise Refusal(
                f"{entry.slot} stops at exactly 100, as a share of the range does and degrees do"
                f" not. Say --units -100..100, or --units {entry.joint}=0..100. {_WAY_OUT}"
            )


@dataclass(frozen=True)
class RangeCheck:
    """Feeds one field's positions to `Ranges`."""

    ranges: Ranges
    seen: Sequence[Seen]

    @property
    def inputs(self) -> list[Slot]:
        return [entry.slot for entry in self.seen]

    def see(self, rows: Rows) -> None:
        for entry in self.seen:
            values = rows(entry.slot.field)[:, entry.slot.at]
            entry.low = float(np.fmin.reduce(values, initial=entry.low))
            entry.high = float(np.fmax.reduce(values, initial=entry.high))
            entry.rows += len(values)
            if entry.size == 100:
                entry.at_hundred += int(np.count_nonzero(np.abs(values) == 100))

    def finish(self) -> None:
        self.ranges.finish()
