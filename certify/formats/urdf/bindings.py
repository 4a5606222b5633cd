"""Where URDF holds each quantity. A path starts at the <link>, the <joint> or the <collision>."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from certify.core.model.link import Inertia
from certify.core.model.parts import Equality, Joint
from certify.core.model.quantities import Numbers
from certify.formats.bindings import Binding, Bindings, bind


def _entry(field: str, place: int) -> Callable[[Any], Numbers | None]:
    """One of a field's numbers, since URDF has an attribute for each."""

    def spell(part: object) -> Numbers | None:
        numbers = getattr(part, field)
        return (numbers[place],) if numbers else None

    return spell


def _bound(place: int) -> Callable[[Joint], Numbers | None]:
    def spell(joint: Joint) -> Numbers | None:
        if joint.crossed_range:
            return (joint.crossed_range[1 - place],)
        return (joint.range[place],) if joint.range else None

    return spell


def _effort(joint: Joint) -> Numbers | None:
    """An effort that engines dispute is one that is written as a negative number."""
    if joint.effort is None:
        return None
    return (joint.effort[0 if joint.spellings else 1],)


def _mimic_offset(mimic: Equality) -> Numbers:
    constant, slope, *_, centre = mimic.coupling or ()
    return (constant - slope * centre,)


def _moment(row: int, column: int) -> Binding:
    def spell(inertia: Inertia) -> Numbers:
        return (float(inertia.tensor[row, column]),)

    return bind(f"i{'xyz'[row]}{'xyz'[column]}", "tensor", path="inertial/inertia", spell=spell)


_SAFETY = "safety_controller"

#: Quantities that are written as a part's place and shape, and not as they are. A link is placed
#: in the <joint> that carries it.
GEOMETRY = Bindings(
    {
        "link": (
            bind("rpy", "tensor", path="inertial/origin"),
            bind("xyz", "parent_from_link", path="origin"),
            bind("xyz", "axis", path="axis"),
            bind("rpy", "axis", path="origin", rivals=("quat_xyzw",)),
        ),
        "geom": (
            bind("xyz", "mounts", path="origin"),
            bind("rpy", "mounts", path="origin", rivals=("quat_xyzw",)),
            bind("size", "size", path="geometry/*", rivals=("radius", "length")),
            bind("filename", "mounts", "file", "digest", path="geometry/mesh"),
            bind("scale", "mounts", "scale", path="geometry/mesh"),
        ),
    }
)

#: Quantities that an attribute holds as they are.
VALUES = Bindings(
    {
        "link": (
            bind("xyz", "com", path="inertial/origin"),
            bind("value", "mass", path="inertial/mass"),
            *(_moment(row, column) for row in range(3) for column in range(row, 3)),
        ),
        "joint": (
            bind("damping", "damping", path="dynamics"),
            bind("friction", "friction_loss", path="dynamics"),
            bind("lower", "range", "crossed_range", path="limit", spell=_bound(0)),
            bind("upper", "range", "crossed_range", path="limit", spell=_bound(1)),
            bind("effort", "effort", "spellings", path="limit", spell=_effort),
            bind("velocity", "velocity_limit", path="limit"),
            bind("k_position", "safety_gains", path=_SAFETY, spell=_entry("safety_gains", 0)),
            bind("k_velocity", "safety_gains", path=_SAFETY, spell=_entry("safety_gains", 1)),
            bind("soft_lower_limit", "safety_range", path=_SAFETY, spell=_entry("safety_range", 0)),
            bind("soft_upper_limit", "safety_range", path=_SAFETY, spell=_entry("safety_range", 1)),
        ),
        "equality": (
            bind("multiplier", "coupling", path="mimic", spell=_entry("coupling", 1)),
            bind("offset", "coupling", path="mimic", spell=_mimic_offset),
        ),
    }
)

BINDINGS = VALUES + GEOMETRY
