"""PyBullet's `loadURDF`. It keeps every pose relative to a link's principal axes of inertia."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import NO_SOURCE
from certify.errors import FileError, needing
from certify.formats.assembly.parts import Assembly, Axis, Connection, Hint, Rigid
from certify.spatial import Array

with needing("modular"):
    import pybullet

_TYPES = {pybullet.JOINT_REVOLUTE: "hinge", pybullet.JOINT_PRISMATIC: "slide"}
_HINTS = [
    Hint(("mass",), "PyBullet gives 1 kg to each link without an <inertial>. Write one", ()),
    Hint(
        ("tensor",),
        "PyBullet works each inertia out from the colliders, unless loadURDF is given"
        " flags=URDF_USE_INERTIA_FROM_FILE",
    ),
    Hint(("equality",), "PyBullet ignores <mimic>. Add a gear constraint after loading"),
]


def loaded(path: Path) -> Assembly:
    pybullet.connect(pybullet.DIRECT)
    try:
        robot = pybullet.loadURDF(str(path))
    except pybullet.error as error:
        raise FileError(path, f"PyBullet rejects it: {error}") from error
    assembly, base = Assembly(hints=_HINTS), pybullet.getBodyInfo(robot)[0].decode()
    joints = [pybullet.getJointInfo(robot, n) for n in range(pybullet.getNumJoints(robot))]
    names = {-1: base} | {info[0]: info[12].decode() for info in joints}
    poses, principal = {-1: spatial.EYE4}, {}
    for index, name in names.items():
        mass, _, moments, position, quaternion = pybullet.getDynamicsInfo(robot, index)[:5]
        principal[index] = _pose(position, quaternion)
        inertia = Inertia(mass, spatial.ORIGIN, np.diag(moments)).moved(principal[index])
        assembly.bodies.append(Rigid(name=name, source=NO_SOURCE, inertia=inertia))
    assembly.connections.append(
        Connection(name="", source=NO_SOURCE, parent=None, child=base, parent_from_child=poses[-1])
    )
    for info in joints:
        index, name, type_, parent = info[0], info[1].decode(), info[2], info[16]
        poses[index] = _pose(*pybullet.getLinkState(robot, index, computeForwardKinematics=1)[4:6])
        connection = Connection(
            name=name,
            source=NO_SOURCE,
            parent=names[parent],
            child=names[index],
            parent_from_child=spatial.inverse(poses[parent]) @ poses[index],
        )
        if type_ in _TYPES:
            connection.axes.append(_axis(info, principal[index][:3, :3]))
        elif type_ != pybullet.JOINT_FIXED:
            assembly.unsupported.append(Unsupported(Layer.KINEMATICS, f"{name!r} has several axes"))
        assembly.connections.append(connection)
    return assembly


def _pose(position: Any, quaternion: Any) -> Array:
    return spatial.pose(spatial.rotation_of(np.roll(quaternion, 1)), position)


def _axis(info: Any, link_from_principal: Array) -> Axis:
    """Crossed limits are PyBullet's word for none."""
    damping, friction, low, high, effort, velocity = info[6:12]
    direction = link_from_principal @ info[13]
    return Axis(
        name=info[1].decode(),
        source=NO_SOURCE,
        type=_TYPES[info[2]],
        anchor=spatial.ORIGIN,
        direction=direction / spatial.norm(direction),
        range=(low, high) if low <= high else None,
        damping=damping,
        friction=friction,
        effort=effort,
        velocity=velocity,
    )
