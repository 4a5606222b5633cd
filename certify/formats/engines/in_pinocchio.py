"""Pinocchio's `buildModelFromUrdf`. It merges welded links, and orders siblings by name."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import NO_SOURCE
from certify.core.model.quantities import ENDLESS
from certify.errors import FileError
from certify.formats.assembly.parts import Assembly, Axis, Connection, Hint, Rigid, bounds

_HINTS = [Hint(("equality",), "Pinocchio ignores <mimic>, unless it is given mimic=True")]


def loaded(path: Path) -> Assembly:
    try:
        model = pin.buildModelFromUrdf(str(path))
    except (ValueError, RuntimeError) as error:
        raise FileError(path, f"Pinocchio rejects it: {str(error).splitlines()[-1]}") from error
    data, assembly = model.createData(), Assembly(hints=_HINTS)
    pin.computeJointJacobians(model, data, pin.neutral(model))
    links = [frame for frame in model.frames if frame.type == pin.BODY]
    names = {frame.parentJoint: frame.name for frame in reversed(links)}
    for joint, own in enumerate(model.inertias):
        inertia = Inertia(own.mass, np.array(own.lever), np.array(own.inertia))
        assembly.bodies.append(Rigid(name=names[joint], source=NO_SOURCE, inertia=inertia))
        connection = Connection(
            name=model.names[joint],
            source=NO_SOURCE,
            parent=names[model.parents[joint]] if joint else None,
            child=names[joint],
            parent_from_child=np.array(model.jointPlacements[joint].homogeneous),
        )
        if joint and model.nvs[joint] == 1:
            connection.axes.append(_axis(model, data, joint))
        elif joint:
            what = f"{model.names[joint]!r} has several axes"
            assembly.unsupported.append(Unsupported(Layer.KINEMATICS, what))
        assembly.connections.append(connection)
    return assembly


def _axis(model: Any, data: Any, joint: int) -> Axis:
    """A continuous joint has two positions, a cosine and a sine, and no range."""
    position, speed = model.idx_qs[joint], model.idx_vs[joint]
    twist = pin.getJointJacobian(model, data, joint, pin.LOCAL).reshape(6, -1)[:, speed]
    is_hinge = bool(twist[3:].any())
    low, high = model.lowerPositionLimit[position], model.upperPositionLimit[position]
    effort, velocity = model.effortLimit[speed], model.velocityLimit[speed]
    return Axis(
        name=model.names[joint],
        source=NO_SOURCE,
        type="hinge" if is_hinge else "slide",
        anchor=spatial.ORIGIN,
        direction=np.array(twist[3:] if is_hinge else twist[:3]),
        range=bounds(float(low), float(high), ENDLESS) if model.nqs[joint] == 1 else None,
        damping=float(model.damping[speed]),
        friction=float(model.friction[speed]),
        armature=float(model.armature[speed]),
        effort=float(effort) if abs(effort) < ENDLESS else None,
        velocity=float(velocity) if abs(velocity) < ENDLESS else None,
    )
