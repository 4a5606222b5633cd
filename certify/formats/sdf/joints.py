"""A <joint> with its axes."""

from __future__ import annotations

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Unsupported
from certify.core.model.unread import Anchor
from certify.formats.account.catalogue import foreign
from certify.formats.account.leftover import remark
from certify.formats.account.markup import Context
from certify.formats.assembly.parts import Assembly, Axis, Connection, Mimicry, bounds
from certify.formats.format import GAZEBO
from certify.formats.sdf.elements import File
from certify.formats.sdf.frames import Graph, Model
from certify.formats.xml import Element
from certify.spatial import Array

#: The axes of each type of joint. The last two also couple motions, which is not read.
_AXES = {
    "fixed": (),
    "revolute": ("hinge",),
    "continuous": ("hinge",),
    "prismatic": ("slide",),
    "ball": ("ball",),
    "universal": ("hinge", "hinge"),
    "revolute2": ("hinge", "hinge"),
    "screw": ("hinge",),
    "gearbox": ("hinge",),
}

#: SDFormat's own default for a limit that is none.
_ENDLESS = 1e16


def add(graph: Graph, model: Model, joint: Element, assembly: Assembly) -> None:
    file, type_ = model.file, model.file.attribute(joint, "type")
    name, source = model.prefix + file.name(joint), file.source(joint)
    if type_ not in _AXES:
        raise file.fault(
            joint, f"{name!r} has the type {type_!r}. Choose from: {', '.join(_AXES)}."
        )
    file.ledger.open(joint, Context("gz/joint", (Anchor("joint", name),), scope=model.prefix))
    if type_ in ("screw", "gearbox"):
        assembly.unsupported.append(Unsupported(Layer.KINEMATICS, f"{name!r} is a {type_} joint"))
    ends = [file.text(joint, role) for role in ("parent", "child")]
    if not all(ends):
        raise file.fault(joint, f"joint {name!r} needs a <parent> and a <child>.")
    parent, child = (graph.link(model.scoped(end), source) for end in ends)
    if child is None:
        raise file.fault(joint, f"the child of joint {name!r} is the world. Swap its two ends.")
    pose, base = file.pose(joint)
    world_from_joint = graph.pose(model.scoped(base or ends[1]), source) @ pose
    child_from_world = spatial.inverse(graph.pose(child, source))
    world_from_parent = graph.pose(parent, source) if parent else spatial.EYE4
    connection = Connection(
        name=name,
        source=source,
        parent=parent,
        child=child,
        parent_from_child=spatial.inverse(child_from_world @ world_from_parent),
        yields=any(other.child == child for other in assembly.connections),
    )
    if not np.allclose(child_from_world @ world_from_joint, spatial.EYE4, rtol=0, atol=1e-9):
        connection.child_from_joint = child_from_world @ world_from_joint
    for tag in ("axis", "axis2")[len(_AXES[type_]) :]:
        file.ledger.dismiss(*joint.iterfind(tag))
    for tag, kind in zip(("axis", "axis2"), _AXES[type_], strict=False):
        element = file.find(joint, tag)
        direction = _direction(graph, model, element, world_from_joint)
        axis = Axis(
            name=name if tag == "axis" else f"{name}:axis2",
            source=source,
            type=kind,
            anchor=(child_from_world @ world_from_joint)[:3, 3],
            direction=child_from_world[:3, :3] @ direction,
        )
        _read_forces(axis, model, joint, element)
        _read_limits(axis, file, element)
        if type_ == "continuous" and axis.range:
            effect, why = foreign(GAZEBO, Layer.LIMITS), "these are bounds on a continuous joint"
            text, owner = "{} {}".format(*axis.range), Anchor("joint", name)
            assembly.leftovers.append(remark("continuous/limit", text, effect, owner, source, why))
            axis.range = None
        connection.axes.append(axis)
    assembly.connections.append(connection)


def _direction(graph: Graph, model: Model, axis: Element | None, world_from_joint: Array) -> Array:
    """In the world. Which frame an axis is written in has changed twice with the version."""
    file = model.file
    written, xyz = np.array(file.numbers(axis, "xyz", "0 0 1")), file.find(axis, "xyz")
    if spatial.norm(written) < 1e-12:
        raise file.fault(xyz, "the axis is zero. Give it a direction.")
    by_default = file.version < (1, 5)
    is_in_model = file.version < (1, 7) and file.flag(axis, "use_parent_model_frame", by_default)
    frame = "__model__" if is_in_model else file.attribute(xyz, "expressed_in")
    source = file.source(model.element if xyz is None else xyz)
    world_from_axis = graph.pose(model.scoped(frame), source) if frame else world_from_joint
    direction: Array = world_from_axis[:3, :3] @ written / spatial.norm(written)
    return direction


def _read_forces(axis: Axis, model: Model, joint: Element, element: Element | None) -> None:
    file = model.file
    axis.damping = file.number(element, "dynamics/damping")
    axis.friction = file.number(element, "dynamics/friction")
    axis.stiffness = file.number(element, "dynamics/spring_stiffness")
    axis.spring_rest = file.number(element, "dynamics/spring_reference")
    if rotor := file.number(joint, "drake:rotor_inertia"):
        axis.armature = rotor * file.number(joint, "drake:gear_ratio", "1") ** 2
    if (mimic := file.find(element, "mimic")) is not None:
        leader = model.scoped(file.attribute(mimic, "joint"))
        if file.attribute(mimic, "axis") == "axis2":
            leader += ":axis2"
        multiplier = file.number(mimic, "multiplier", "1")
        offset = file.number(mimic, "offset") - multiplier * file.number(mimic, "reference")
        axis.follows = Mimicry(leader, multiplier, offset)


def _read_limits(axis: Axis, file: File, element: Element | None) -> None:
    """A negative limit on effort or speed is none."""
    low = file.number(element, "limit/lower", f"{-_ENDLESS}")
    high = file.number(element, "limit/upper", f"{_ENDLESS}")
    axis.range = bounds(low, high, _ENDLESS)
    effort, velocity = (file.number(element, f"limit/{x}", "-1") for x in ("effort", "velocity"))
    axis.effort = effort if 0 <= effort < _ENDLESS else None
    axis.velocity = velocity if 0 <= velocity < _ENDLESS else None
