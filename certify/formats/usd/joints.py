"""Joints, with their limits, drives and mimics."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from pxr import UsdPhysics

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.quantities import Interval
from certify.core.model.unread import Anchor
from certify.formats.assembly.parts import Axis, Connection, Mimicry, bounds
from certify.formats.usd import forces, mujoco_schemas
from certify.formats.usd.forces import Units
from certify.formats.usd.ledger import Prim
from certify.formats.usd.prims import Prims, body_of, has, names_of, schemas
from certify.spatial import Array

#: A generic joint's motions, in the order in which they compose, by the names of their schemas.
_MOTIONS = ("transX", "transY", "transZ", "rotX", "rotY", "rotZ")

#: What is about a joint's motion, and so means nothing on a fixed one.
_OF_MOTION = re.compile(
    r"(drive|physxJoint|urdf:limit|urdf:safety_controller):.*"
    r"|newton:(damping|friction|armature|velocityLimit)"
)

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
            else:
                self.prims.ledger.dismiss(joint)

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
            child_from_joint=child_from_joint,
        )
        for motion in self._motions(joint)[::sense]:
            direction = sense * child_from_joint[:3, "XYZ".index(motion.axis)]
            connection.axes.append(self._axis(joint, motion, child_from_joint[:3, 3], direction))
        if connection.closes_loop:
            connection.in_mujoco = mujoco_schemas.solver_of(prims, joint)
        stacked = None if connection.closes_loop else self._between.get((parent, child))
        prims.ledger.open(joint, Anchor("joint", (stacked or connection).name))
        if stacked is None:
            prims.assembly.connections.append(connection)
            if not connection.closes_loop:
                self._between[parent, child] = connection
            return
        apart = spatial.norm(stacked.parent_from_child - connection.parent_from_child)
        if apart > _STACKED or not self._may_stack or not connection.axes:
            prims.cannot(Layer.KINEMATICS, joint, "is a second joint between the same two bodies")
        stacked.axes += connection.axes

    def _end(self, joint: Prim, number: int) -> tuple[str | None, Array]:
        """A body, or None for the world, and the joint's frame in it."""
        prims = self.prims
        target, *others = prims.targets(joint, f"physics:body{number}") or [None]
        if others:
            raise prims.fault(joint, f"physics:body{number} names several prims. Keep one.")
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
        of_motion = filter(_OF_MOTION.fullmatch, joint.GetAuthoredPropertyNames())
        drives = (schema for schema in schemas(joint) if schema.startswith("PhysicsDriveAPI:"))
        prims.ledger.take(joint, *of_motion, *drives)
        return []

    def _free_motions(self, joint: Prim) -> list[_Motion]:
        """A D6 joint. A motion whose limits are crossed is locked."""
        prims, motions = self.prims, []
        if has(joint, "PhysicsLimitAPI:distance"):
            prims.cannot(Layer.LIMITS, joint, "limits a distance")
        for key in _MOTIONS:
            low, high = -math.inf, math.inf
            if has(joint, f"PhysicsLimitAPI:{key}"):
                prims.ledger.take(joint, f"PhysicsLimitAPI:{key}")
                low, high = (
                    prims.bound(joint, f"limit:{key}:physics:{x}") for x in ("low", "high")
                )
            if low <= high:
                name = prims.get(joint, f"mjcf:{key}:name", f"{self.names[joint]}:{key}")
                kind = "hinge" if key.startswith("rot") else "slide"
                motions.append(_Motion(name, key, kind, key[-1], (low, high)))
        if self._is_ball(joint, motions):
            return [_Motion(self.names[joint], "", "ball", "X", None)]
        if sum(motion.type == "hinge" for motion in motions) > 1:
            note = "the rotations of a D6 joint are read as hinges about its x, y and z, in turn"
            prims.assembly.notes.append(note)
        return motions

    def _is_ball(self, joint: Prim, motions: list[_Motion]) -> bool:
        """Three rotations that nothing tells apart."""
        free = [x.key for x in motions if x.range == (-math.inf, math.inf)]
        if len(motions) != 3 or free != ["rotX", "rotY", "rotZ"]:
            return False
        is_driven = any(has(joint, f"PhysicsDriveAPI:{key}") for key in free)
        return not is_driven and not self.prims.settings.as_in_first_release

    def _axis(self, joint: Prim, motion: _Motion, anchor: Array, direction: Array) -> Axis:
        prims, step = self.prims, Units.of(self.prims, motion.type == "slide").step
        axis = Axis(
            name=motion.name,
            source=prims.source(joint),
            type=motion.type,
            anchor=anchor,
            direction=direction,
            range=motion.range and bounds(motion.range[0] * step, motion.range[1] * step, math.inf),
        )
        forces.read(prims, joint, axis, motion.key)
        if axis.is_scalar:
            axis.follows = self._mimicry(joint, motion, step)
        mujoco_schemas.read_axis(prims, joint, axis)
        if axis.is_scalar and has(joint, drive := f"PhysicsDriveAPI:{motion.key}"):
            prims.ledger.take(joint, drive)
            prims.assembly.drives.append(forces.drive(prims, joint, axis, motion.key))
        return axis

    def _mimicry(self, joint: Prim, motion: _Motion, step: float) -> Mimicry | None:
        """Newton has q = c0 + c1 * leader, and PhysX q + gearing * leader + offset = 0."""
        prims, laws = self.prims, []
        if has(joint, "NewtonMimicAPI"):
            prims.ledger.take(joint, "NewtonMimicAPI")
            factor = prims.number(joint, "newton:mimicCoef1", 1.0)
            offset = prims.number(joint, "newton:mimicCoef0")
            leaders = prims.targets(joint, "newton:mimicJoint")
            if prims.get(joint, "newton:mimicEnabled", True):
                laws.append((leaders, factor, offset))
        for schema in schemas(joint):
            if schema.startswith("PhysxMimicJointAPI:"):
                prefix = f"physxMimicJoint:{schema.partition(':')[2]}"
                prims.ledger.take(joint, schema, f"{prefix}:referenceJointAxis")
                leaders = prims.targets(joint, f"{prefix}:referenceJoint")
                factor = -prims.number(joint, f"{prefix}:gearing", 1.0)
                laws.append((leaders, factor, -prims.number(joint, f"{prefix}:offset")))
        if not laws:
            return None
        leaders, factor, offset = laws[0]
        has_one_axis = motion.key in ("angular", "linear")
        if laws.count(laws[0]) < len(laws) or len(leaders) != 1 or not has_one_axis:
            prims.cannot(Layer.CONSTRAINTS, joint, "does not mimic exactly one joint")
            return None
        leader_step = Units.of(prims, leaders[0].GetTypeName() == "PhysicsPrismaticJoint").step
        name = self.names.get(leaders[0], str(leaders[0].GetPath()))
        return Mimicry(name, factor * step / leader_step, offset * step)
