"""Sums over a mechanism that no change of convention alters, each as an interval."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Reading
from certify.core.model.parts import UNREAD_MESH, Actuator, Equality
from certify.core.model.quantities import Interval, Numbers, Rule, numbers_of

#: A term may be off by its own tolerance, and by that of the two quantities that it is made from.
_SLACK = 3.0

#: Masses are summed by depth down to this one.
_DEEPEST = 8


class _Term(NamedTuple):
    name: str
    value: float
    scale: float


def invariants(
    mechanism: Mechanism, layers: Collection[Layer], tolerance: float
) -> dict[str, Interval]:
    """Equivalent mechanisms have overlapping intervals under every name; an absent name is zero.

    Names that `holds_across_formats` accepts do not depend on how the root is attached.
    """
    sums: dict[str, Interval] = {}
    for name, value, scale in (*_of_links(mechanism, layers), *_of_parts(mechanism, layers)):
        low, high = sums.get(name, (0.0, 0.0))
        slack = _SLACK * tolerance * scale
        sums[name] = low + value - slack, high + value + slack
    return {name: interval for name, interval in sums.items() if any(interval)}


def holds_across_formats(name: str) -> bool:
    return name.endswith(("the hinges", "the slides")) and "travel" not in name


def first_differing(
    a: Mechanism, b: Mechanism, layers: Collection[Layer], tolerance: float
) -> str | None:
    """The name of an invariant that rules out every map between two mechanisms, if one does."""
    sums_a, sums_b = (invariants(side, layers, tolerance) for side in (a, b))
    for name in sums_a | sums_b:
        first, second = sums_a.get(name, (0.0, 0.0)), sums_b.get(name, (0.0, 0.0))
        if first[0] > second[1] or second[0] > first[1]:
            return name
    return None


def bend(parent: Link, link: Link) -> float:
    """The size of the cosine between a joint's axis and its parent's."""
    return abs(float(link.parent_from_link[:3, :3] @ link.axis @ parent.axis))


def _of_links(mechanism: Mechanism, layers: Collection[Layer]) -> Iterator[_Term]:
    depths = [0]
    for index, link in enumerate(mechanism.links[1:], 1):
        length, inertia = mechanism.link_scales[index], link.inertia
        depths.append(depths[link.parent] + link.is_scalar)
        joints = f"the {link.type}s" if link.is_scalar else f"the {link.type} joints"
        yield _Term(f"the number and depth of {joints}", 1 + depths[-1] ** 1.5, 1e-6)
        angle = bend(mechanism.links[link.parent], link)
        yield _Term(f"the angles between the axes of {joints}", angle, 1)
        if Layer.INERTIA not in layers or not (link.moves and inertia.mass):
            continue
        mass, moments = abs(inertia.mass), abs(inertia.tensor.trace())
        yield _Term(f"the mass at depth {min(depths[-1], _DEEPEST)} on {joints}", mass, mass)
        scale = 2 * moments + 1e-8 * mass * length**2
        yield _Term(f"the moments of inertia on {joints}", moments, scale)
        if link.type == "hinge":
            arm = spatial.norm(spatial.cross(link.axis, inertia.com))
            scale = arm + length + mechanism.link_scales[link.parent]
            yield _Term(f"the distances of the centres of mass from {joints}", arm, scale)


def _of_parts(mechanism: Mechanism, layers: Collection[Layer]) -> Iterator[_Term]:
    for part in (*(part for _, part in mechanism.all_parts()), mechanism.options):
        owners = "the options" if part is mechanism.options else f"each {part.kind}"
        if part.home in layers:
            sort = "mesh" if part.type == UNREAD_MESH else part.type
            yield _Term(f"the count of {part.kind} type {sort}", 1, 0)
        for reading in part.readings():
            is_numbered = part.turned and reading.declared.is_table  # From either end.
            if reading.layer in layers and reading.label != "scale" and not is_numbered:
                size = sum(map(abs, steady_numbers(part, reading)))
                floor = reading.declared.floor * len(numbers_of(reading.value))
                yield _Term(f"the sum of the {reading.label} of {owners}", size, size + floor)


def steady_numbers(part: Part, reading: Reading) -> Numbers:
    """Those of a quantity's numbers that no sign, offset or frame changes."""
    numbers, rule = numbers_of(reading.value), reading.declared.rule
    if not numbers or rule in (Rule.EXACT, Rule.POSE):
        return ()
    if rule is Rule.FIXED:
        return numbers if isinstance(reading.value, tuple | float) else (sum(numbers),)
    if rule in (Rule.POSITION, Rule.CONTROL):
        return (numbers[-1] - numbers[0],)
    if isinstance(part, Actuator) and part.gain and reading.value is part.gain:
        return tuple(map(abs, numbers[1:] if numbers[1] else numbers))
    if isinstance(part, Actuator) and part.gain and reading.value is part.bias:
        return () if any(part.gain[1:]) else numbers[1:]
    if isinstance(part, Equality):
        terms = numbers[1:5] if reading.value is part.coupling else ()
        return tuple(abs(term) for term in terms if term)[-1:]
    return tuple(sorted(map(abs, numbers)))
