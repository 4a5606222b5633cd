"""Pins: positions of a joint that mean the same in every description, such as a range's middle."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator, Coordinate, Equality
from certify.core.model.quantities import Numbers

#: By name. Two descriptions' pins correspond where their names do.
Pins = dict[str, float]

#: The pin of a joint that is not a hinge or slide, and whose pose as written is physical.
WRITTEN = "written"

#: Begins the name of a pin that is the one finite end of a range.
END_OF = "end of"

#: An end this far from zero is a way of writing "no limit", and pins nothing.
_ENDLESS = 3e3


def pins_of_links(
    mechanism: Mechanism, layers: Collection[Layer], refs: Iterable[Ref]
) -> list[Pins]:
    """Per link, the pins from its joint and from those of these parts that act on it alone."""
    result = [_of_joint(link, layers) for link in mechanism.links]
    for part in map(mechanism.__getitem__, refs):
        if len(part.refs) == 1 and part.kind != "tendon" and part.refs[0].kind == "joint":
            result[part.refs[0].number].update(pins_of(part))
    return result


def _of_joint(link: Link, layers: Collection[Layer]) -> Pins:
    joint, pins = link.joint, Pins()
    if link.type == "mocap":
        return {WRITTEN: 0.0}
    if Layer.LIMITS in layers and (bounds := joint.range or joint.crossed_range):
        pins |= _middle("range", bounds) if link.is_scalar else {WRITTEN: 0.0}
    if Layer.PASSIVE in layers and joint.has_spring:
        pins |= _middle("spring rest", joint.spring_rest) if link.is_scalar else {WRITTEN: 0.0}
    return pins


def pins_of(part: Part) -> Pins:
    """A tendon's middle, where a servo rests or a gain vanishes, or where an equality holds."""
    if isinstance(part, Coordinate):
        return _middle("range", part.range) | _middle("spring rest", part.spring_rest)
    if isinstance(part, Equality) and part.coupling:
        return {"held": part.coupling[0]}
    if not isinstance(part, Actuator):
        return {}
    if part.rest_pose is not None:
        return {WRITTEN: 0.0}
    gear, gain, bias = part.gear, part.gain, part.bias
    if not (gear and gain and bias):
        return {}
    if gain[1]:
        return {f"zero gain {abs(gain[1]):.2g}": -gain[0] / gain[1] / gear}
    set_points = _middle(f"servo {abs(bias[1]):.2g}", part.set_point_range) if bias[1] else {}
    return {name: -(gain[0] * at + bias[0]) / bias[1] / gear for name, at in set_points.items()}


def _middle(name: str, points: Numbers | None) -> Pins:
    """The middle of a range, or its one end that is not endless."""
    finite = [point for point in points or () if abs(point) < _ENDLESS]
    if not points or not finite:
        return {}
    return {name if len(finite) == len(points) else f"{END_OF} {name}": sum(finite) / len(finite)}
