"""A modular robot on the ground in PyBullet."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from certify import files
from certify.core.gauge.map import GaugeMap
from certify.errors import FileError
from certify.formats import xml
from certify.formats.urdf.elements import Robot
from certify.spatial import Array

SUBSTEPS, SETTLING = 20, 100


@contextmanager
def _silenced() -> Iterator[None]:
    """PyBullet prints from C, which would spoil `--json`."""
    sys.stdout.flush()
    kept = [os.dup(stream) for stream in (1, 2)]
    with open(os.devnull, "w") as sink:
        for stream in (1, 2):
            os.dup2(sink.fileno(), stream)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        for stream, copy in zip((1, 2), kept, strict=True):
            os.dup2(copy, stream)
            os.close(copy)


@cache
def bullet() -> Any:
    """This process's own physics client."""
    with _silenced():
        import pybullet
        from pybullet_utils.bullet_client import BulletClient

        atexit.register(bullet.cache_clear)  # It must disconnect while its module is still there.
        return BulletClient(pybullet.DIRECT)


def _check_order(path: Path) -> None:
    """Asked to keep the file's order, PyBullet crashes on a link that comes before its parent."""
    robot = Robot(path, xml.parse(files.read_bytes(path), path))
    places = {name: place for place, name in enumerate(robot.links)}
    for joint, name in robot.descent[1:]:
        if joint is not None and places[name] < places[robot.end(joint, "parent")]:
            raise robot.fault(
                joint, f"link {name!r} comes before its parent, which PyBullet cannot load."
            )


class State(NamedTuple):
    """`pose` is x, y and yaw; `tilt` is roll and pitch; `spin` is in the world's frame."""

    pose: Array
    tilt: Array
    spin: Array
    angles: Array
    speeds: Array


class World:
    """Making one replaces the last.

    Joints are in PyBullet's order until `seen_through` says otherwise.
    """

    def __init__(self, path: Path) -> None:
        import pybullet_data

        _check_order(path)
        client = self.client = bullet()
        client.resetSimulation()
        client.setGravity(0, 0, -9.81)
        client.setPhysicsEngineParameter(
            fixedTimeStep=1 / 240, deterministicOverlappingPairs=1, enableFileCaching=0
        )
        flags = (
            client.URDF_MAINTAIN_LINK_ORDER
            | client.URDF_USE_SELF_COLLISION
            | client.URDF_IGNORE_VISUAL_SHAPES
        )
        with _silenced():
            ground = client.loadURDF(os.path.join(pybullet_data.getDataPath(), "plane100.urdf"))
            try:
                self.robot = client.loadURDF(str(path), [0, 0, 0.3], flags=flags)
            except client.error as error:
                raise FileError(path, "PyBullet cannot load it.") from error
        client.changeDynamics(ground, -1, lateralFriction=0.8)
        joints = [
            client.getJointInfo(self.robot, n) for n in range(client.getNumJoints(self.robot))
        ]
        for index, name in [
            (-1, client.getBodyInfo(self.robot)[0]),
            *((joint[0], joint[12]) for joint in joints),
        ]:
            if b"foot/INPUT" in name or b"chassis" in name:
                client.changeDynamics(self.robot, index, lateralFriction=1.2)
            elif b"wheel/INPUT" in name:
                client.changeDynamics(
                    self.robot, index, lateralFriction=1.0, anisotropicFriction=[0.8, 0.8, 1.6]
                )
        self._joints = {
            joint[1].decode(): joint for joint in joints if joint[2] != client.JOINT_FIXED
        }
        self.names = list(self._joints)
        self.seen_through(self.names, None)

    def seen_through(self, names: list[str], gauge: GaugeMap | None) -> None:
        """Present the joints as another description has them: `names` in its order, `gauge` from
        it.
        """
        entries = {joint.a: joint[1:] for joint in gauge.joints} if gauge else {}
        chosen = [entries.get(name, (name, 1, 0.0)) for name in names]
        self._sign, self._offset = np.array([entry[1:] for entry in chosen]).T
        self._ids = [self._joints[entry[0]][0] for entry in chosen]
        self._low, self._high, self._effort, self._speed = np.array(
            [self._joints[entry[0]][8:12] for entry in chosen]
        ).T

    def middle(self) -> Array:
        """The middle of each joint's range as it is seen, or zero where it has none."""
        return np.where(
            self._low < self._high, self._sign * ((self._low + self._high) / 2 - self._offset), 0.0
        )

    def settle(self, angles: Array, steps: int = SETTLING) -> None:
        for joint, angle in zip(self._ids, self._sign * angles + self._offset, strict=True):
            self.client.resetJointState(self.robot, joint, angle)
        self.drive(0 * angles, steps)

    def drive(self, action: Array, steps: int = SUBSTEPS) -> None:
        client, speeds = self.client, self._sign * action * self._speed
        client.setJointMotorControlArray(
            self.robot,
            self._ids,
            client.VELOCITY_CONTROL,
            targetVelocities=speeds.tolist(),
            forces=(0.8 * self._effort).tolist(),
        )
        for _ in range(steps):
            client.stepSimulation()

    def state(self) -> State:
        position, orientation = self.client.getBasePositionAndOrientation(self.robot)
        roll, pitch, yaw = self.client.getEulerFromQuaternion(orientation)
        angles, speeds = np.array(
            [state[:2] for state in self.client.getJointStates(self.robot, self._ids)]
        ).T
        spin = np.array(self.client.getBaseVelocity(self.robot)[1])
        pose = np.array([*position[:2], yaw])
        return State(
            pose,
            np.array([roll, pitch]),
            spin,
            self._sign * (angles - self._offset),
            self._sign * speeds,
        )
