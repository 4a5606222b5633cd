"""What acts along one axis of a joint. Each engine keeps these under names of its own."""

from __future__ import annotations

import math
from typing import NamedTuple

from certify.core.model.layers import Feature, Layer
from certify.core.model.unread import Bearing, Effect
from certify.formats.assembly.parts import Axis, Drive, Hint, bounds
from certify.formats.format import SIMULATORS
from certify.formats.usd.ledger import Prim
from certify.formats.usd.prims import Prims, schemas

#: Two engines' values in single precision agree to this.
_SAME = 1e-6


class Units(NamedTuple):
    """What a position, a force and an inertia of the stage are in SI units."""

    step: float
    force: float
    inertia: float

    @staticmethod
    def of(prims: Prims, is_slide: bool) -> Units:
        metre, kilogram = prims.metre, prims.kilogram
        if is_slide:
            return Units(metre, kilogram * metre, kilogram)
        return Units(math.radians(1), kilogram * metre**2, kilogram * metre**2)


def read(prims: Prims, joint: Prim, axis: Axis, key: str) -> None:
    """`key` names the axis among the joint's schemas."""
    step, force, inertia = Units.of(prims, axis.type == "slide")
    physx = f"physxJointAxis:{key}"

    def agreed(field: str, units: dict[str, float]) -> float | None:
        return _agreed(prims, joint, field, units)

    dampings = {"newton:damping": force / step, "mjc:damping": 1.0}
    dampings[f"{physx}:viscousFrictionCoefficient"] = force / step
    frictions = {"newton:friction": force, "mjc:frictionloss": 1.0}
    frictions |= {f"{physx}:{kind}FrictionEffort": force for kind in ("dynamic", "static")}
    armatures = dict.fromkeys(
        ("newton:armature", "physxJoint:armature", f"{physx}:armature"), inertia
    )
    speeds = "newton:velocityLimit", "physxJoint:maxJointVelocity", f"{physx}:maxJointVelocity"
    axis.damping = agreed("damping", dampings) or 0.0
    axis.friction = agreed("friction_loss", frictions) or 0.0
    axis.armature = agreed("armature", armatures | {"mjc:armature": 1.0}) or 0.0
    axis.velocity = agreed("velocity_limit", dict.fromkeys(speeds, step))
    axis.effort = agreed("effort", {"urdf:limit:effort": 1.0})
    axis.load_friction = prims.number(joint, "physxJoint:jointFriction") or None
    if axis.load_friction:
        cause = "physxJoint:jointFriction is a share of the load, and no torque that can match"
        prims.assembly.hints.append(Hint(("friction_loss", "load_friction"), cause))
    _read_safety_limits(prims, joint, axis)
    _note_what_physx_lacks(prims, joint, axis, physx)


def _agreed(prims: Prims, joint: Prim, field: str, units: dict[str, float]) -> float | None:
    """The first finite value that is stated. A later one that disagrees is not read."""
    stated = {name: prims.bound(joint, name) * unit for name, unit in units.items()}
    stated = {name: x for name, x in stated.items() if prims.states(joint, name) and x < math.inf}
    if not stated:
        return None
    (first, value), *others = stated.items()
    for name, other in others:
        if math.isclose(value, other, rel_tol=_SAME):
            continue
        cause = f"{joint.GetName()} has {first} and {name}, which disagree"
        cause += f": in SI units they are {value:.6g} and {other:.6g}"
        if other and math.isclose(max(value / other, other / (value or 1)), 57.296, rel_tol=1e-3):
            cause += ". That is a factor of 57.3, as between degrees and radians"
        prims.ledger.give_back(joint, name, cause)
        prims.assembly.hints.append(Hint((field,), cause))
    return value


def _read_safety_limits(prims: Prims, joint: Prim, axis: Axis) -> None:
    """The converter keeps a URDF's, in the URDF's units."""
    gains = [f"urdf:safety_controller:k_{name}" for name in ("position", "velocity")]
    ends = [f"urdf:safety_controller:soft_{name}_limit" for name in ("lower", "upper")]
    if not any(prims.states(joint, name) for name in (*gains, *ends)):
        return
    prims.assembly.features.add(Feature.SAFETY_LIMITS)
    axis.safety_gains = tuple(prims.number(joint, name) for name in gains)
    if any(prims.states(joint, name) for name in ends):
        low, high = sorted(prims.number(joint, name) for name in ends)
        axis.safety_range = low, high


def _note_what_physx_lacks(prims: Prims, joint: Prim, axis: Axis, physx: str) -> None:
    if not any(schema.startswith("Physx") for schema in schemas(joint)):
        return
    lacking = []
    if axis.damping and not prims.states(joint, f"{physx}:viscousFrictionCoefficient"):
        lacking.append("damping")
    if axis.friction and not prims.states(joint, f"{physx}:dynamicFrictionEffort"):
        lacking.append("friction")
    if lacking:
        prims.assembly.notes.append(
            f"joint {axis.name} states its {' and '.join(lacking)} for Newton or MuJoCo only;"
            " PhysX has none"
        )


def drive(prims: Prims, joint: Prim, axis: Axis, key: str) -> Drive:
    """Its control is its target position; without stiffness its speed, and else its force."""
    prefix = f"drive:{key}:physics"
    step, force, _ = Units.of(prims, axis.type == "slide")
    stiffness = prims.number(joint, f"{prefix}:stiffness") * force / step
    damping = prims.number(joint, f"{prefix}:damping") * force / step
    most = prims.bound(joint, f"{prefix}:maxForce") * force
    position = prims.number(joint, f"{prefix}:targetPosition") * step
    speed = prims.number(joint, f"{prefix}:targetVelocity") * step
    type_ = prims.get(joint, f"{prefix}:type")
    if type_ != "force" and (stiffness or damping):
        effect = Effect(frozenset({Layer.ACTUATION}), SIMULATORS, False, Bearing.CHANGES)
        why = "the drive sets accelerations, so its gains are no forces"
        prims.remark(joint, "drive:physics:type", f"{key} {type_}", effect, why)
    return Drive(
        name=axis.name,
        source=prims.source(joint),
        target=axis.name,
        gain=(stiffness or damping or 1.0,),
        bias=(0.0, -stiffness, -damping),
        force_range=bounds(-most, most, math.inf),
        set_point=position if stiffness else None,
        set_speed=speed if damping else None,
    )
