"""A binding says where a format holds a quantity. Each format has one table of them.

Quoting, editing and the canonical writers all work from these tables.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from certify.core.model.quantities import Numbers, numbers_of

#: What an attribute holds: a word, or numbers.
Written = str | Numbers


@dataclass(frozen=True)
class Binding:
    """One attribute.

    Attributes:
        attribute: Its name. `{}` stands for the key, if the field is a table.
        fields: The fields of the part whose values it holds, one after the other.
        path: The element that has it, from the part's own.
        spell: Gives its value from the part, where that is not the fields' numbers as they are.
        rivals: Other attributes of the same element that can set the quantity.
        switch: The attribute that says whether this limit applies.
        is_angle: On a hinge or a ball, it is in the file's unit of angles.
        is_exact: Its last digit counts, since it snaps to steps.
        unstated: Its value where nothing states it. A writer may then leave it out.
    """

    attribute: str
    fields: tuple[str, ...]
    path: str = "."
    spell: Callable[[Any], Written | None] | None = None
    rivals: tuple[str, ...] = ()
    switch: str | None = None
    is_angle: bool = False
    is_exact: bool = False
    unstated: Written | None = None

    @property
    def is_table(self) -> bool:
        return "{}" in self.attribute + self.path

    def value(self, part: object, key: Hashable = None) -> Written | None:
        """What the attribute holds for a part, in SI units. None if it does not apply."""
        if self.spell:
            return self.spell(part)
        values = [getattr(part, field) for field in self.fields]
        first = values[0].get(key) if self.is_table else values[0]
        if first is None or isinstance(first, str):
            return first
        if isinstance(first, bool):
            return "true" if first else "false"
        return tuple(number for value in (first, *values[1:]) for number in numbers_of(value))


def bind(attribute: str, *fields: str, **details: Any) -> Binding:
    return Binding(attribute, fields, **details)


@dataclass(frozen=True)
class Bindings:
    """A format's table, by kind of part. The kind `link` has the fields of `Link` and `Inertia`."""

    by_kind: Mapping[str, tuple[Binding, ...]]

    def of(self, kind: str, field: str) -> list[Binding]:
        """The attributes that hold a field. There are none if the format cannot state it."""
        return [binding for binding in self.by_kind.get(kind, ()) if field in binding.fields]

    def __add__(self, other: Bindings) -> Bindings:
        kinds = dict.fromkeys((*self.by_kind, *other.by_kind))
        return Bindings({k: (*self.by_kind.get(k, ()), *other.by_kind.get(k, ())) for k in kinds})

    def attribute(self, kind: str, field: str) -> str:
        """The name of the first attribute that holds a field."""
        return self.of(kind, field)[0].attribute

    def stated(self, kind: str, part: object) -> Iterator[tuple[Binding, Written]]:
        """Each attribute that a file without defaults must state for a part, but for tables."""
        for binding in self.by_kind[kind]:
            value = None if binding.is_table else binding.value(part)
            if value is not None and value != binding.unstated:
                yield binding, value
