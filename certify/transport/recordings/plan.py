"""What becomes of each field of a recording, and the arithmetic that does it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from certify.spatial import Array
from certify.transport.recordings.fields import Rows, Slot


def gathered(rows: Rows, slots: Sequence[Slot]) -> Array:
    """These numbers of each row, side by side."""
    return np.stack([rows(slot.field)[:, slot.at] for slot in slots], axis=1)


class Linear(NamedTuple):
    """scale * source + offset. Without a source, a constant."""

    source: Slot | None
    scale: float = 1.0
    offset: float = 0.0

    @property
    def is_copy(self) -> bool:
        return self.source is not None and self.scale == 1 and self.offset == 0


@dataclass(frozen=True, eq=False)
class Motion:
    """A vector or a quaternion, as a function of several numbers of each row."""

    inputs: tuple[Slot, ...]
    function: Callable[[Array], Array]


class Component(NamedTuple):
    motion: Motion
    at: int


class Output(NamedTuple):
    """One number of each converted row, with its name."""

    formula: Linear | Component
    label: str


class Check(Protocol):
    """Looks at the input as it passes, and raises if it is not what the user said."""

    @property
    def inputs(self) -> Sequence[Slot]: ...

    def see(self, rows: Rows) -> None: ...

    def finish(self) -> None: ...


@dataclass(frozen=True)
class Conversion:
    """One converted field.

    Attributes:
        name: Its name in the output.
        slots: Its numbers in the input.
    """

    name: str
    slots: Sequence[Slot]
    outputs: Sequence[Output]
    checks: Sequence[Check] = ()

    @property
    def changes_numbers(self) -> bool:
        return [output.formula for output in self.outputs] != [Linear(x) for x in self.slots]

    @property
    def inputs(self) -> set[Slot]:
        """The numbers that it computes with or checks. It only copies the others."""
        inputs = {slot for check in self.checks for slot in check.inputs}
        for formula, _ in self.outputs:
            if isinstance(formula, Component):
                inputs.update(formula.motion.inputs)
            elif formula.source and not formula.is_copy:
                inputs.add(formula.source)
        return inputs

    @property
    def fields(self) -> set[str]:
        """The fields whose rows it needs."""
        copied = (x.formula.source for x in self.outputs if isinstance(x.formula, Linear))
        return {slot.field for slot in (*self.slots, *self.inputs, *copied) if slot}

    def __call__(self, rows: Rows) -> Array:
        for check in self.checks:
            check.see(rows)
        result = np.empty((len(rows(self.slots[0].field)), len(self.outputs)), order="F")
        moved: dict[Motion, Array] = {}
        for at, (formula, _) in enumerate(self.outputs):
            if isinstance(formula, Component):
                motion = formula.motion
                if motion not in moved:
                    moved[motion] = motion.function(gathered(rows, motion.inputs))
                result[:, at] = moved[motion][:, formula.at]
            elif formula.source is None:
                result[:, at] = formula.offset
            else:
                values = rows(formula.source.field)[:, formula.source.at]
                result[:, at] = formula.scale * values + formula.offset
        return result


@dataclass
class Plan:
    """Every field is in just one of these, by its name in the input.

    Attributes:
        names: Lists of joint names, as they become.
        untouched: What the map is known to leave as it is.
        kept: What the user asked to copy.
    """

    conversions: dict[str, Conversion] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    untouched: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)

    @property
    def converted(self) -> list[str]:
        return [*self.conversions, *self.names]

    def name_of(self, field: str) -> str:
        """A field's name in the output."""
        return self.conversions[field].name if field in self.conversions else field

    def finish(self) -> None:
        """Run the checks that need to have seen every row."""
        checks = (check for each in self.conversions.values() for check in each.checks)
        for check in checks:
            check.finish()
