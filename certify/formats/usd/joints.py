"""Joints, with their limits, drives and mimics."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from pxr import UsdPhysics

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.quantities import Interval
from certify.formats.assembly.parts import Axis, Connection, Drive, Hint, Mimicry, bounds
from certify.formats.usd.prims import Prim, Prims, body_of, has, names_of, schemas
from certify.spatial import Array

#: A generic joint's motions, in the order in which they compose, by the names of their schemas.
_MOTIONS = ("transX", "transY", "transZ", "rotX", "rotY", "rotZ")

#: Joints between the same two bodies must agree on their pose to this, in metres and radians.
_STACKED = 1e-5


class _Motion(NamedTuple):
    """One degree of freedom. `key` names its drive, and `range` is in the stage's units."""

    name: str
    key: str
    type: str
    axis: str
    range: Interval | None


class Joints:
    def __init__(self, prims: Prims, bodies: dict[Prim, str]) -> None:
        self.prims, self.bodies = prims, bodies
        self.joints = [prim for prim in prims.all if prim.IsA(UsdPhysics.Joint)]
        others = [prim for prim in prims.all if prim.GetTypeName() == "MjcTendon"]
        self.names = names_of(self.joints + others)
        roots = [prim for prim in prims.all if has(prim, "PhysicsArticulationRootAPI")]
        marks = [prims.get(root, "newton:jointsAddMobility") for root in roots]
        self._may_stack = any(marks)  # Or else a second joint would hold a body, not free it.
        self._between: dict[tuple[str | None, str], Connection] = {}

    def add_all(self) -> None:
        for joint in self.joints:
            if self.prims.get(joint, "physics:jointEnabled", True):
                self._add(joint)

    def _add(self, joint: Prim) -> None:
        prims = self.prims
        ends = [self._end(joint, number) for number in (0, 1)]
        sense = -1 if ends[1][0] is None else 1
        (parent, parent_from_joint), (child, child_from_joint) = ends[::sense]
        if child is None:
            prims.cannot(Layer.KINEMATICS, joint, "joins no rigid body")
            return
        if min(prims.bound(joint, f"physics:break{x}") for x in ("Force", "Torque")) < math.inf:
            prims.cannot(Layer.CONSTRAINTS, joint, "can break")
        connection = Connection(
            name=self.names[joint],
            source=prims.source(joint),
            parent=parent,
            child=child,
            parent_from_child=parent_from_joint @ spatial.inverse(child_from_joint),
            closes_loop=bool(prims.get(joint, "physics:excludeFromArticulation")),
        )
        for motion in self._motions(joint)[::sense]:
            direction = sense * child_from_joint[:3, "XYZ".index(motion.axis)]
            connection.axes.append(self._axis(joint, motion, child_from_joint[:3, 3], direction))
        stacked = None if connection.closes_loop else self._between.get((parent, child))
        if stacked is None:
            prims.assembly.connections.append(connection)
            self._between |= {} if connection.closes_loop else {(parent, child): connection}
            return
        apart = spatial.norm(stacked.parent_from_child - connection.parent_from_child)
        if apart > _STACKED or not self._may_stack or not connection.axes:
            prims.cannot(Layer.KINEMATICS, joint, "is a second joint between the same two bodies")
        stacked.axes += connection.axes

    def _end(self, joint: Prim, number: int) -> tuple[str | None, Array]:
        """A body, or None for the world, and the joint's frame in it."""
        prims = self.prims
        target = next(iter(prims.targets(joint, f"physics:body{number}")), None)
        quaternion = prims.finite(joint, f"physics:localRot{number}")
        if not quaternion.any():
            raise prims.fault(joint, f"physics:localRot{number} is zero.")
        world_from_target, scale = prims.frame(target)
        if (scale < 0).any():
            prims.cannot(Layer.KINEMATICS, joint, "is on a body that is mirrored by its scale")
        position = prims.finite(joint, f"physics:localPos{number}") * scale
        local, body = spatial.pose(spatial.rotation_of(quaternion), position), body_of(target)
        if body is None:
            return None, world_from_target @ local
        if body != target:
            local = spatial.inverse(prims.frame(body)[0]) @ world_from_target @ local
        return self.bodies[body], local

    def _motions(self, joint: Prim) -> list[_Motion]:
        prims, name, type_ = self.prims, self.names[joint], joint.GetTypeName()
        axis = prims.get(joint, "physics:axis", "X")
        if axis not in ("X", "Y", "Z"):
            raise prims.fault(joint, f"physics:axis is {axis!r}. Choose from: X, Y, Z.")
        if type_ in ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint"):
            ends = (prims.bound(joint, f"physics:{end}Limit") for end in ("lower", "upper"))
            key, kind = ("angular", "hinge") if "Revolute" in type_ else ("linear", "slide")
            return [_Motion(name, key, kind, axis, (next(ends), next(ends)))]
        if type_ == "PhysicsSphericalJoint":
            if max(prims.bound(joint, f"physics:coneAngle{n}Limit") for n in (0, 1)) >= 0:
                prims.cannot(Layer.LIMITS, joint, "is limited to a cone")
            return [_Motion(name, "", "ball", axis, None)]
        if type_ == "PhysicsJoint":
            return self._free_motions(joint)
        if type_ != "PhysicsFixedJoint":
            prims.cannot(Layer.KINEMATICS, joint, f"is a {type_}, which is not read")
        return []

    def _free_motions(self, joint: Prim) -> list[_Motion]:
        """A D6 joint. A motion whose limits are crossed is locked."""
        prims, motions = self.prims, []
        if has(joint, "PhysicsLimitAPI:distance"):
            prims.cannot(Layer.LIMITS, joint, "limits a distance")
        for key in _MOTIONS:
            low, high = -math.inf, math.inf
            if has(joint, f"PhysicsLimitAPI:{key}"):
                low, high = (
                    prims.bound(joint, f"limit:{key}:physics:{x}") for x in ("low", "high")
                )
            if low <= high:
                name = prims.get(joint, f"mjcf:{key}:name", f"{self.names[joint]}:{key}")
                kind = "hinge" if key.startswith("rot") else "slide"
                motions.append(_Motion(name, key, kind, key[-1], (low, high)))
        if sum(motion.type == "hinge" for motion in motions) > 1:
            note = "the rotations of a D6 joint are read as hinges about its x, y and z, in turn"
            prims.assembly.notes += [note] * (note not in prims.assembly.notes)
        return motions

    def _units(self, is_slide: bool) -> tuple[float, float]:
        """What a position and a force of the stage are in SI units."""
        metre, kilogram = self.prims.metre, self.prims.kilogram
        return (metre, kilogram * metre) if is_slide else (math.radians(1), kilogram * metre**2)

    def _axis(self, joint: Prim, motion: _Motion, anchor: Array, direction: Array) -> Axis:
        prims, is_slide = self.prims, motion.type == "slide"
        step, force = self._units(is_slide)
        axis = Axis(
            name=motion.name,
            source=prims.source(joint),
            type=motion.type,
            anchor=anchor,
            direction=direction,
            range=motion.range and bounds(motion.range[0] * step, motion.range[1] * step, math.inf),
            damping=prims.number(joint, "newton:damping") * force / step,
            friction=prims.number(joint, "newton:friction") * force,
            ref=prims.number(joint, "mjc:ref"),
            stiffness=prims.number(joint, "mjc:stiffness"),
            spring_rest=prims.number(joint, "mjc:springref"),
        )
        if joint.HasAttribute("physxJoint:jointFriction"):
            cause = "physxJoint:jointFriction is a share of the load, and no torque that can match"
            prims.assembly.hints.append(Hint(("friction loss",), cause))
        if axis.ref and axis.range:
            prims.cannot(Layer.LIMITS, joint, "has limits and mjc:ref, which only MuJoCo reads")
        armature = self._agreed(joint, Layer.PASSIVE, "newton:armature", "physxJoint:armature")
        axis.armature = (armature or 0.0) * force / (step if is_slide else 1.0)
        names = "newton:velocityLimit", "physxJoint:maxJointVelocity"
        speed = self._agreed(joint, Layer.LIMITS, *names)
        effort = self._agreed(joint, Layer.ACTUATION, "urdf:limit:effort")
        axis.velocity, axis.effort = speed and speed * step, effort
        if motion.type != "ball":
            axis.follows = self._mimicry(joint, step)
        if has(joint, f"PhysicsDriveAPI:{motion.key}"):
            prims.assembly.drives.append(self._drive(joint, motion))
        return axis

    def _agreed(self, joint: Prim, layer: Layer, *names: str) -> float | None:
        """A finite quantity that each engine keeps under its own name."""
        stated = [x for name in names if (x := self.prims.bound(joint, name)) < math.inf]
        if stated and not np.allclose(stated, stated[0], rtol=1e-6, atol=0):
            self.prims.cannot(layer, joint, f"has {' and '.join(names)}, which disagree")
        return stated[0] if stated else None

    def _mimicry(self, joint: Prim, step: float) -> Mimicry | None:
        """Newton has q = c0 + c1 * leader, and PhysX q + gearing * leader + offset = 0."""
        prims, laws = self.prims, []
        if has(joint, "NewtonMimicAPI") and prims.get(joint, "newton:mimicEnabled", True):
            factor = prims.number(joint, "newton:mimicCoef1", 1.0)
            laws.append(("newton:mimicJoint", factor, prims.number(joint, "newton:mimicCoef0")))
        for schema in (own for own in schemas(joint) if own.startswith("PhysxMimicJointAPI:")):
            prefix = f"physxMimicJoint:{schema.partition(':')[2]}"
            factor = -prims.number(joint, f"{prefix}:gearing", 1.0)
            laws.append(
                (f"{prefix}:referenceJoint", factor, -prims.number(joint, f"{prefix}:offset"))
            )
        if not laws:
            return None
        (relationship, factor, offset), *others = laws
        leaders = [own for own in prims.targets(joint, relationship) if own in self.names]
        if others or len(leaders) != 1:
            prims.cannot(Layer.CONSTRAINTS, joint, "does not mimic exactly one joint")
            return None
        leader_step = self._units(leaders[0].GetTypeName() == "PhysicsPrismaticJoint")[0]
        return Mimicry(self.names[leaders[0]], factor * step / leader_step, offset * step)

    def _drive(self, joint: Prim, motion: _Motion) -> Drive:
        """Its control is its target position; without stiffness its speed, and else its force."""
        prims, prefix = self.prims, f"drive:{motion.key}:physics"
        step, force = self._units(motion.type == "slide")
        stiffness = prims.number(joint, f"{prefix}:stiffness") * force / step
        damping = prims.number(joint, f"{prefix}:damping") * force / step
        most = prims.bound(joint, f"{prefix}:maxForce") * force
        if prims.get(joint, f"{prefix}:type") != "force" and (stiffness or damping):
            prims.cannot(Layer.ACTUATION, joint, "has a drive that sets accelerations")
        targets = [prims.number(joint, f"{prefix}:target{x}") for x in ("Position", "Velocity")]
        if any(targets):
            prims.assembly.ignored.add("the drives' targets")
        return Drive(
            name=motion.name,
            source=prims.source(joint),
            target=motion.name,
            gain=(stiffness or damping or 1.0,),
            bias=(0.0, -stiffness, -damping),
            force_range=bounds(-most, most, math.inf),
        )
