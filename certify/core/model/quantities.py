"""How a field of a part declares its name, its layer, its unit and what conventions do to it.

Comparing, applying a map and canonicalising all work from these declarations.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from certify.core.model.layers import Feature, Layer
from certify.spatial import Array

Numbers = tuple[float, ...]
Interval = tuple[float, float]
Value = bool | float | str | Numbers | Array

#: How a report shows a quantity that a part lacks.
UNSTATED, UNLIMITED = "not stated", "unlimited"


#: Stands for an infinite end of a range, so that arithmetic on it stays finite.
ENDLESS = 1e30


class Rule(Enum):
    """What a change of conventions does to a quantity. `gauge.apply` carries these out."""

    #: Nothing. It is a word, a switch, or numbers that act in jumps, and is compared exactly.
    EXACT = auto()
    #: Nothing. It is compared within the tolerance.
    FIXED = auto()
    #: Ascending numbers that turn with the part's direction, such as force limits.
    SIGNED = auto()
    #: Ascending points of the part's coordinate.
    POSITION = auto()
    #: Ascending points of an actuator's input.
    CONTROL = auto()
    #: Ascending rates of an actuator's input, which turn with it but have no zero to shift.
    RATE = auto()
    #: A pose of a link in its parent.
    POSE = auto()
    #: A point in a link's frame.
    POINT = auto()
    #: A direction in a link's frame, which turns with its joint's sign.
    AXIS = auto()
    #: A symmetric matrix in a link's frame.
    TENSOR = auto()
    #: Coefficients that mix the conventions of several parts.
    LAW = auto()


class Units(NamedTuple):
    """The unit of a quantity on something that turns, and on something that slides."""

    turning: str
    sliding: str


@dataclass(frozen=True)
class Quantity:
    """The declaration of one field.

    Attributes:
        label: Its name in reports. If it holds `{}`, the field maps keys to values, and each key
            makes a quantity of its own.
        layer: None for the layer of the part.
        absent: What None means.
        floor: The least scale that a gap is relative to.
        feature: What a format must have to state it, if not every format can.
        field: The name of the field.
    """

    label: str
    layer: Layer | None
    unit: str | Units
    rule: Rule
    absent: str
    floor: float
    feature: Feature | None
    field: str = ""

    @property
    def is_table(self) -> bool:
        return "{}" in self.label


def quantity(
    label: str,
    rule: Rule = Rule.FIXED,
    unit: str | Units = "",
    *,
    layer: Layer | None = None,
    absent: str = UNSTATED,
    floor: float = 0.0,
    feature: Feature | None = None,
    default: Any = None,
) -> Any:
    """Declare a field as a quantity. `Quantity` explains the arguments.

    With `default=dataclasses.MISSING` the field must be given.
    """
    declared = Quantity(label, layer, unit, rule, absent, floor, feature)
    if declared.is_table:
        return field(default_factory=dict, metadata={"quantity": declared})
    return field(default=default, metadata={"quantity": declared})


def declarations(part_class: type) -> dict[str, Quantity]:
    """The quantities of a class, by the name of their field."""
    return {
        entry.name: replace(entry.metadata["quantity"], field=entry.name)
        for entry in fields(part_class)
        if "quantity" in entry.metadata
    }


def numbers_of(value: Value | None) -> Numbers:
    """A value's numbers. Text and None have none."""
    if value is None or isinstance(value, str):
        return ()
    if isinstance(value, tuple):
        return value
    if isinstance(value, int | float):
        return (value,)
    return tuple(value.ravel().tolist())


def words_of(value: Value) -> str:
    """A value whose rule is `EXACT`, as text."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else " ".join(map(str, numbers_of(value)))
