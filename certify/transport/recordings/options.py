"""What the user says about a recording."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict


class Choices(TypedDict, total=False):
    """`Options` as keywords."""

    positions: Sequence[str]
    rates: Sequence[str]
    velocities: Sequence[str]
    columns: Sequence[str]
    joints: Sequence[str]
    keep: Sequence[str]
    drop: Sequence[str]
    degrees: bool
    units: Sequence[str]
    to_units: Sequence[str]
    allow_unpaired: bool
    ignore_ranges: bool


@dataclass(frozen=True)
class Options:
    """Each is the flag of `certify convert` with the same name, and holds what that flag takes.

    Attributes:
        positions: Arrays of joint positions, or patterns of names with `{}` for a joint's.
        rates: Likewise, of what only turns with a joint: torques, and velocities in a fixed unit.
        velocities: Likewise, of velocities and steps in the unit of the positions.
        columns: `[NAME,...=]TERM,...`, which says what each number is.
        joints: The joints of arrays that do not name them, in order.
        keep, drop: What to copy as it is, and what to leave out. `*` stands for any text.
        units, to_units: `[JOINT=]UNIT`, in the input and in the output.
        allow_unpaired: Leave out joints that only A has, and hold those that only B has still.
        ignore_ranges: Convert values that do not look like positions of A.
    """

    positions: Sequence[str] = ()
    rates: Sequence[str] = ()
    velocities: Sequence[str] = ()
    columns: Sequence[str] = ()
    joints: Sequence[str] = ()
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    degrees: bool = False
    units: Sequence[str] = ()
    to_units: Sequence[str] = ()
    allow_unpaired: bool = False
    ignore_ranges: bool = False

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if isinstance(value, str):
                object.__setattr__(self, option.name, (value,))


def listed(entries: Sequence[str]) -> list[str]:
    """The words of a flag that may be repeated, and may hold several with commas between."""
    return [word.strip() for entry in entries for word in entry.split(",") if word.strip()]
