"""Newton's `ModelBuilder.add_urdf`, after `finalize`. It holds numbers in single precision."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import NO_SOURCE
from certify.errors import CertifyError, FileError
from certify.formats.assembly.parts import Assembly, Axis, Connection, Hint, Mimicry, Rigid, bounds
from certify.spatial import Array

#: Newton's numbers for no limit on a position, and on an effort or a speed.
_ENDLESS, _AMPLE = 1e10, 1e6

_HINTS = [
    Hint(
        ("mass", "com"),
        "Newton weighs the colliders of a link without an <inertial>, unless"
        " default_shape_cfg.density is 0",
        (),
    ),
    Hint(
        ("tensor",),
        "Newton raises inertias that are impossible or tiny, unless balance_inertia is False",
    ),
]


def loaded(path: Path) -> Assembly:
    try:
        import newton
    except ModuleNotFoundError as error:
        raise CertifyError("This needs Newton. Run: pip install newton") from error
    builder = newton.ModelBuilder()
    try:
        builder.add_urdf(str(path))
        model = builder.finalize(device="cpu")
    except Exception as error:  # Its importer has no errors of its own.
        raise FileError(path, f"Newton rejects it: {error}") from error
    return assembly_of(model)


def assembly_of(model: Any) -> Assembly:
    """`model` is a `newton.Model`."""
    from newton import JointType

    def array(name: str) -> Array:
        return np.array(getattr(model, name).numpy())

    assembly = Assembly(hints=_HINTS)
    bodies, joints = _names(model.body_label), _names(model.joint_label)
    masses = (array(f"body_{name}").astype(float) for name in ("mass", "com", "inertia"))
    for name, mass, com, tensor in zip(bodies, *masses, strict=True):
        inertia = Inertia(float(mass), com, tensor)
        assembly.bodies.append(Rigid(name=name, source=NO_SOURCE, inertia=inertia))
    known = JointType.FIXED, JointType.REVOLUTE, JointType.PRISMATIC, JointType.D6
    for joint, (name, type_) in enumerate(zip(joints, array("joint_type"), strict=True)):
        if type_ == JointType.FREE:
            continue
        parent, child = array("joint_parent")[joint], array("joint_child")[joint]
        parent_from_joint, child_from_joint = (_pose(array(f"joint_X_{x}")[joint]) for x in "pc")
        connection = Connection(
            name=name,
            source=NO_SOURCE,
            parent=bodies[parent] if parent >= 0 else None,
            child=bodies[child],
            parent_from_child=parent_from_joint @ spatial.inverse(child_from_joint),
        )
        slides, hinges = array("joint_dof_dim")[joint]
        kinds = ["slide"] * slides + ["hinge"] * hinges
        for dof, kind in enumerate(kinds, array("joint_qd_start")[joint]):
            label = name if len(kinds) == 1 else f"{name}:{len(connection.axes)}"
            connection.axes.append(_axis(model, label, kind, dof, child_from_joint))
        if (leader := array("joint_mimic_joint")[joint]) >= 0:
            offset, multiplier = array("joint_mimic_coeffs")[joint].tolist()
            connection.axes[0].follows = Mimicry(joints[leader], multiplier, offset)
        if type_ not in known:
            what = f"{name!r} is a {JointType(type_).name.lower()} joint"
            assembly.unsupported.append(Unsupported(Layer.KINEMATICS, what))
        assembly.connections.append(connection)
    return assembly


def _names(labels: list[str]) -> list[str]:
    """The last step of each path, unless several share it."""
    steps = [label.rpartition("/")[2] for label in labels]
    return [x if steps.count(x) == 1 else label for x, label in zip(steps, labels, strict=True)]


def _pose(transform: Array) -> Array:
    return spatial.pose(spatial.rotation_of(np.roll(transform[3:], 1)), transform[:3])


def _axis(model: Any, name: str, type_: str, dof: int, child_from_joint: Array) -> Axis:
    def value(field: str) -> float:
        return float(getattr(model, f"joint_{field}").numpy()[dof])

    direction = child_from_joint[:3, :3] @ model.joint_axis.numpy()[dof]
    effort, velocity = value("effort_limit"), value("velocity_limit")
    return Axis(
        name=name,
        source=NO_SOURCE,
        type=type_,
        anchor=child_from_joint[:3, 3],
        direction=direction / spatial.norm(direction),
        range=bounds(value("limit_lower"), value("limit_upper"), _ENDLESS),
        damping=value("damping"),
        friction=value("friction"),
        armature=value("armature"),
        effort=None if effort == _AMPLE else effort,
        velocity=None if velocity == _AMPLE else velocity,
    )
