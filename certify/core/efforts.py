"""For a format without actuators: the most that a mechanism's actuators can exert on each joint."""

from __future__ import annotations

from dataclasses import replace

from certify.core.gauge.apply import weights_of
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism, Unsupported
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator, Coordinate
from certify.core.model.quantities import ENDLESS, Interval

_UNBOUNDED = (-ENDLESS, ENDLESS)

#: Gears and gains leave an endless force above this.
_AS_GOOD_AS_ENDLESS = 1e-10 * ENDLESS


def folded_into_joints(mechanism: Mechanism) -> Mechanism:
    """Replace the actuators by their joints' effort limits, armature and damping."""
    links, reach = list(mechanism.links), dict[Ref, Interval]()
    unsupported = list(mechanism.unsupported)
    for actuator in mechanism.actuators:
        target = mechanism[actuator.refs[0]] if actuator.refs else None
        if actuator.gear is None or target is None or target.type == "spatial":
            what = f"no effort limit can stand for the {actuator.type} actuator {actuator.name!r}"
            unsupported.append(Unsupported(Layer.ACTUATION, what))
            continue
        _add(reach, actuator.refs[0], _scaled(_force(mechanism, actuator), actuator.gear))
        if actuator.type == "joint":
            index = actuator.refs[0].number
            joint, square = links[index].joint, actuator.gear**2
            armature = joint.armature + square * actuator.armature
            damping = joint.damping + square * actuator.damping
            links[index] = replace(
                links[index], joint=replace(joint, armature=armature, damping=damping)
            )
        is_lost = actuator.type != "joint" and (actuator.armature or actuator.damping)
        if is_lost or any(actuator.damping_polynomial):
            what = f"no joint can hold the armature or damping of the actuator {actuator.name!r}"
            unsupported.append(Unsupported(Layer.PASSIVE, what))
    for number, tendon in enumerate(mechanism.tendons):
        if pull := reach.pop(Ref("tendon", number), None):
            for weight, ref in zip(weights_of(tendon), tendon.refs, strict=True):
                _add(reach, ref, _scaled(_capped(pull, tendon), weight))
    for ref, forces in reach.items():
        link = links[ref.number]
        effort = _capped(forces, link.joint)
        joint = replace(link.joint, effort=None if effort == _UNBOUNDED else effort)
        links[ref.number] = replace(link, joint=joint)
    folded = replace(mechanism, links=tuple(links), actuators=(), unsupported=tuple(unsupported))
    return _without_transmissions(folded)


def _without_transmissions(mechanism: Mechanism) -> Mechanism:
    """A fixed tendon that exerts nothing, and that nothing refers to, goes with the actuators."""
    used = {ref for _, part in mechanism.all_parts() for ref in part.refs}
    kept = [
        Ref("tendon", number)
        for number, tendon in enumerate(mechanism.tendons)
        if Ref("tendon", number) in used or tendon.type != "fixed" or _exerts_force(tendon)
    ]
    new_refs = {old: Ref("tendon", number) for number, old in enumerate(kept)}

    def renumbered(part: Part) -> Part:
        refs = tuple(new_refs.get(ref, ref) for ref in part.refs)
        return part.changed(refs=refs, turned=part.turned and renumbered(part.turned))

    users = {kind: list(map(renumbered, mechanism.parts(kind))) for kind in ("equality", "sensor")}
    return mechanism.with_parts({"tendon": [mechanism[ref] for ref in kept], **users})


def _exerts_force(tendon: Coordinate) -> bool:
    resistances = tendon.damping, *tendon.damping_polynomial, tendon.friction_loss, tendon.armature
    return tendon.range is not None or tendon.has_spring or any(resistances)


def _force(mechanism: Mechanism, actuator: Actuator) -> Interval:
    """The least and the most force of an actuator, before its gear."""
    flags = mechanism.options.flags
    if not actuator.enabled or flags["actuation"] == "off":
        return 0.0, 0.0
    forces, gain, bias = _UNBOUNDED, actuator.gain, actuator.bias
    if gain and bias and not any((*gain[1:], *bias[1:])):
        is_clamped = flags["clampctrl"] == "on" and not actuator.integrates
        inputs = (actuator.control_range if is_clamped else None) or _UNBOUNDED
        low, high = _scaled(_within(inputs, actuator.activation_range), gain[0])
        forces = low + bias[0], high + bias[0]
    return _within(forces, actuator.force_range)


def _capped(forces: Interval, part: Coordinate) -> Interval:
    low, high = _within(forces, part.effort)
    return (
        -ENDLESS if low < -_AS_GOOD_AS_ENDLESS else low,
        ENDLESS if high > _AS_GOOD_AS_ENDLESS else high,
    )


def _within(values: Interval, bounds: Interval | None) -> Interval:
    low, high = bounds or _UNBOUNDED
    return min(max(values[0], low), high), min(max(values[1], low), high)


def _scaled(values: Interval, factor: float) -> Interval:
    low, high = sorted(factor * value for value in values)
    return low, high


def _add(reach: dict[Ref, Interval], ref: Ref, forces: Interval) -> None:
    low, high = reach.get(ref, (0.0, 0.0))
    reach[ref] = low + forces[0], high + forces[1]
