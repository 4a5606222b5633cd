"""What all parts have in common: a type, targets, geometry on links, and declared quantities."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import numpy as np

from certify.core.model.layers import Layer
from certify.core.model.quantities import Numbers, Quantity, Units, Value, declarations, numbers_of
from certify.spatial import Array


class Ref(NamedTuple):
    """A part's kind and its number among that kind. A joint has the number of its link."""

    kind: str
    number: int


class Source(NamedTuple):
    """Where something is written: on a line, or in USD at the path of a prim."""

    file: str
    line: int
    prim: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.prim or self.line}"


NO_SOURCE = Source("", 0)


Form = Literal["vectors", "signed", "lines", "tensor", "plane", "hull", "cloud"]
NO_VECTORS = np.zeros((0, 3))


@dataclass(frozen=True, eq=False)
class Mount:
    """Geometry that a part fixes on a link, in the link's frame.

    Attributes:
        point: Where it is, or None if only directions matter.
        vectors: Rows whose meaning `form` gives. `vectors`: each in turn. `signed`: likewise, but
            they turn with the part's direction. `lines`: in any order and of either sign.
            `tensor`: a symmetric matrix. `plane`: the normal; `point` is any point of the plane.
            `hull`: vertices of a convex shape. `cloud`: an unordered set of points.
    """

    layer: Layer
    label: str
    link: int
    point: Array | None
    vectors: Array = field(default_factory=lambda: NO_VECTORS)
    form: Form = "vectors"

    def __post_init__(self) -> None:
        self.vectors.flags.writeable = False
        if self.point is not None:
            self.point.flags.writeable = False

    @property
    def holds_points(self) -> bool:
        return self.form in ("hull", "cloud")


class Reading(NamedTuple):
    """One quantity as a particular part has it. `key` names an entry of a table."""

    label: str
    layer: Layer
    unit: str
    declared: Quantity
    value: Value | None
    key: Hashable = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """A joint, geom, tendon, actuator, sensor or the like.

    Attributes:
        type: What sort of its kind it is. Only parts of one type can be the same.
        refs: The parts that it acts on or reads, in order.
        groups: Unordered sets of parts that it depends on, by role.
        turned: The same part written from its other end, if that means the same.
    """

    kind: ClassVar[str]
    home: ClassVar[Layer]

    name: str
    type: str
    mounts: tuple[Mount, ...] = ()
    refs: tuple[Ref, ...] = ()
    groups: Mapping[str, frozenset[Ref]] = field(default_factory=dict)
    source: Source | None = None
    turned: Self | None = None

    @property
    def motion(self) -> Literal["turning", "sliding"] | None:
        """What its coordinate measures, which decides the units of some quantities."""
        return None

    @property
    def variant(self) -> Hashable:
        """All that `adjusted` and `motion` depend on."""
        return self.type

    def adjusted(self, declared: Quantity) -> Quantity:
        """A declaration as it holds for this sort of part."""
        return declared

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        """The declarations, each with its field, its layer and one unit."""
        key = type(self), self.variant
        if key not in _RESOLVED:
            _RESOLVED[key] = tuple(map(self._resolved, declarations(type(self)).values()))
        return _RESOLVED[key]

    def _resolved(self, declared: Quantity) -> Quantity:
        declared = self.adjusted(declared)
        unit = declared.unit
        if isinstance(unit, Units):
            unit = getattr(unit, self.motion) if self.motion else ""
        return replace(declared, layer=declared.layer or self.home, unit=unit)

    def readings(self) -> Iterator[Reading]:
        """Every quantity with its value, and every entry of a table."""
        for declared in self.quantities:
            yield from self.readings_of(declared)

    def readings_of(self, declared: Quantity) -> Iterator[Reading]:
        value = getattr(self, declared.field)
        layer, unit = declared.layer or self.home, str(declared.unit)
        if not declared.is_table:
            yield Reading(declared.label, layer, unit, declared, value)
            return
        for key, entry in value.items():
            yield Reading(declared.label.format(key), layer, unit, declared, entry, key)

    def numbers_named(self, label: str) -> Numbers:
        """The numbers of the quantity that a gap names; none if it is no quantity of this part."""
        likely = (each for each in self.quantities if each.is_table or each.label == label)
        readings = (reading for declared in likely for reading in self.readings_of(declared))
        return next((numbers_of(each.value) for each in readings if each.label == label), ())

    def changed(self, **values: Any) -> Self:
        """`dataclasses.replace`, at a tenth of its cost. The search calls this very often."""
        if not values.keys() <= vars(self).keys():
            raise TypeError(f"{type(self).__name__} lacks {values.keys() - vars(self).keys()}")
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **values)
        return copy

    def dependencies(self) -> Iterator[Ref]:
        """Its targets, and the members of its groups."""
        yield from self.refs
        for members in self.groups.values():
            yield from members


AnyPart = TypeVar("AnyPart", bound=Part)

_RESOLVED: dict[tuple[type, Hashable], tuple[Quantity, ...]] = {}
