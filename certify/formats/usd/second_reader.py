"""What USD's own physics parser finds in a stage. This shares no code with our reader."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from certify import spatial
from certify.errors import needing
from certify.formats.usd.second_opinion import Collider, Drive, Joint, Motion, Parsed
from certify.spatial import Array

with needing("usd"):
    from pxr import UsdGeom, UsdPhysics

_AXES = {UsdPhysics.Axis.X: 0, UsdPhysics.Axis.Y: 1, UsdPhysics.Axis.Z: 2}
_D6_MOTIONS = ("TransX", "TransY", "TransZ", "RotX", "RotY", "RotZ")
_JOINTS = ("FixedJoint", "RevoluteJoint", "PrismaticJoint", "SphericalJoint", "D6Joint")
_ROUND_SHAPES = {"SphereShape": "sphere", "CapsuleShape": "capsule", "CylinderShape": "cylinder"}

#: Single precision's largest numbers stand for no limit.
_ENDLESS = 1e38


def parsed(stage: Any) -> Parsed:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Its successor is not in 25.11.
        found = UsdPhysics.LoadUsdPhysicsFromRange(stage, ["/"])
    entries = [
        (type_.name, entry)
        for type_, (_, group) in found.items()
        for entry in group
        if entry.isValid
    ]
    materials = {entry.primPath: entry for type_, entry in entries if type_ == "RigidBodyMaterial"}
    reading = _Reading(stage, materials)
    return Parsed(
        bodies=[str(entry.primPath) for type_, entry in entries if type_ == "RigidBody"],
        joints=[
            reading.joint(type_, entry)
            for type_, entry in entries
            if type_ in _JOINTS and entry.jointEnabled
        ],
        colliders=[
            reading.collider(type_, entry)
            for type_, entry in entries
            if type_.endswith("Shape") and entry.collisionEnabled and entry.rigidBody
        ],
    )


class _Reading:
    """The parser converts no units, so they are converted here."""

    def __init__(self, stage: Any, materials: dict[Any, Any]) -> None:
        self.stage, self.materials = stage, materials
        self.metre = UsdGeom.GetStageMetersPerUnit(stage)
        self.kilogram = UsdPhysics.GetStageKilogramsPerUnit(stage)

    def pose(self, position: Any, quaternion: Any) -> Array:
        rotation = spatial.rotation_of([quaternion.GetReal(), *quaternion.GetImaginary()])
        return spatial.pose(rotation, np.array(position, dtype=float) * self.metre)

    def joint(self, type_: str, entry: Any) -> Joint:
        motions = []
        if type_ in ("RevoluteJoint", "PrismaticJoint"):
            kind = "hinge" if type_ == "RevoluteJoint" else "slide"
            motions = [self.motion(kind, _AXES[entry.axis], entry.limit, entry.drive)]
        elif type_ == "SphericalJoint":
            motions = [Motion("ball", 0, (-math.inf, math.inf), None)]
        elif type_ == "D6Joint":
            motions = self.free_motions(entry)
        return Joint(
            path=str(entry.primPath),
            bodies=(str(entry.body0), str(entry.body1)),
            frames=(
                self.pose(entry.localPose0Position, entry.localPose0Orientation),
                self.pose(entry.localPose1Position, entry.localPose1Orientation),
            ),
            motions=motions,
            closes_loop=entry.excludeFromArticulation,
        )

    def free_motions(self, entry: Any) -> list[Motion]:
        """Those of a D6 joint's six that crossed limits do not lock."""
        limits = {pair.first.name: pair.second for pair in entry.jointLimits}
        drives = {pair.first.name: pair.second for pair in entry.jointDrives}
        motions = []
        for number, name in enumerate(_D6_MOTIONS):
            limit = limits.get(name)
            if limit is None or limit.lower <= limit.upper:
                kind = "slide" if number < 3 else "hinge"
                motions.append(self.motion(kind, number % 3, limit, drives.get(name)))
        return motions

    def motion(self, kind: str, axis: int, limit: Any, drive: Any) -> Motion:
        step = self.metre if kind == "slide" else math.radians(1)
        force = self.kilogram * self.metre ** (1 if kind == "slide" else 2)
        ends = -math.inf, math.inf
        if limit is not None:
            ends = _bound(limit.lower) * step, _bound(limit.upper) * step
        if drive is None or not drive.enabled:
            return Motion(kind, axis, ends, None)
        stiffness, damping = drive.stiffness * force / step, drive.damping * force / step
        return Motion(kind, axis, ends, Drive(stiffness, damping, _bound(drive.forceLimit) * force))

    def collider(self, type_: str, entry: Any) -> Collider:
        shape, size, axis, points = type_, [], 2, None
        if type_ == "CubeShape":
            shape, size = "box", list(entry.halfExtents)
        elif type_ == "SphereShape":
            shape, size = "sphere", [entry.radius]
        elif type_ in _ROUND_SHAPES:
            shape, size = _ROUND_SHAPES[type_], [entry.radius, entry.halfHeight]
            axis = _AXES[entry.axis]
        elif type_ == "MeshShape":
            written = UsdGeom.Mesh(self.stage.GetPrimAtPath(entry.primPath)).GetPointsAttr().Get()
            shape = "mesh"
            points = np.reshape(written or [], (-1, 3)) * np.array(entry.meshScale) * self.metre
        bound = [self.materials[path] for path in entry.materials if path in self.materials]
        names = "staticFriction", "dynamicFriction", "restitution"
        return Collider(
            path=str(entry.primPath),
            body=str(entry.rigidBody),
            type=shape,
            body_from_shape=self.pose(entry.localPos, entry.localRot),
            size=[abs(side) * self.metre for side in size],
            axis=axis,
            points=points,
            materials=[{name: getattr(material, name) for name in names} for material in bound],
        )


def _bound(value: float) -> float:
    return value if abs(value) < _ENDLESS else math.copysign(math.inf, value)
