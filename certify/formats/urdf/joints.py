"""A URDF's joints."""

from __future__ import annotations

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.quantities import ENDLESS
from certify.core.model.unread import Anchor
from certify.formats.account.catalogue import foreign
from certify.formats.account.leftover import remark
from certify.formats.account.markup import Context
from certify.formats.assembly.parts import Assembly, Axis, Connection, bounds
from certify.formats.format import URDF_TOOLS
from certify.formats.urdf import dialects, statements
from certify.formats.urdf.elements import SCALAR_TYPES, Robot
from certify.formats.xml import Element
from certify.spatial import Array

#: What is about a joint's motion, and so means nothing on a fixed one.
_OF_MOTION = "axis", "limit", "dynamics", "mimic", "safety_controller", "calibration"


def connection(robot: Robot, joint: Element, assembly: Assembly) -> Connection:
    name, type_ = joint.get("name", ""), joint.get("type")
    robot.ledger.open(joint, Context("joint", (Anchor("joint", name),)))
    robot.ledger.take(joint, "type")
    axes = [_axis(robot, joint, *motion) for motion in _motions(robot, joint)]
    if type_ in SCALAR_TYPES:
        _read_limits(robot, joint, axes[0])
    if type_ == "continuous":
        _set_bounds_aside(robot, joint, assembly)
    elif type_ == "fixed":
        robot.ledger.dismiss(*joint.iterchildren(*_OF_MOTION))
    elif type_ == "floating":
        robot.ledger.dismiss(*joint.iterchildren("axis"))
    return Connection(
        name=name,
        source=robot.source(joint),
        parent=robot.end(joint, "parent"),
        child=robot.end(joint, "child"),
        parent_from_child=robot.origin(joint),
        axes=axes,
    )


def _motions(robot: Robot, joint: Element) -> list[tuple[str, str, Array]]:
    """The name, the type and the direction of each axis."""
    name, type_ = joint.get("name", ""), joint.get("type")
    if type_ in SCALAR_TYPES:
        return [(name, "slide" if type_ == "prismatic" else "hinge", robot.axis(joint))]
    if type_ == "planar":
        normal = robot.axis(joint)
        second = spatial.perpendicular(normal)
        return [
            (f"{name}:x", "slide", spatial.cross(second, normal)),
            (f"{name}:y", "slide", second),
            (f"{name}:angle", "hinge", normal),
        ]
    if type_ == "floating":
        slides = [(f"{name}:{x}", "slide", spatial.EYE3[n]) for n, x in enumerate("xyz")]
        return [*slides, (f"{name}:angle", "ball", spatial.EYE3[2])]
    return []


def _axis(robot: Robot, joint: Element, name: str, type_: str, direction: Array) -> Axis:
    return Axis(
        name=name,
        source=robot.source(joint),
        type=type_,
        anchor=spatial.ORIGIN,
        direction=direction,
        damping=robot.number(joint.find("dynamics"), "damping", "0"),
        friction=robot.number(joint.find("dynamics"), "friction", "0"),
        armature=statements.rotor_inertia(robot, name),
        is_piece=joint.get("type") not in SCALAR_TYPES,
    )


def _read_limits(robot: Robot, joint: Element, axis: Axis) -> None:
    limit, safety = joint.find("limit"), joint.find("safety_controller")
    if travel := statements.travel(robot, joint):
        axis.range = bounds(*travel, ENDLESS)
    axis.reductions = statements.reductions(robot, axis.name)
    axis.spellings = dialects.of_joint(robot, joint)
    if limit is not None and "effort" in limit.attrib:
        axis.effort = _finite(abs(robot.number(limit, "effort")))
    if limit is not None and "velocity" in limit.attrib:
        axis.velocity = _finite(robot.number(limit, "velocity"))
    if safety is None:
        return
    axis.safety_gains = tuple(robot.number(safety, x, "0") for x in ("k_position", "k_velocity"))
    ends = "soft_lower_limit", "soft_upper_limit"
    low, high = sorted(robot.number(safety, end, "0") for end in ends)
    if any(end in safety.attrib for end in ends):
        axis.safety_range = low, high


def _finite(limit: float) -> float | None:
    return limit if limit < ENDLESS else None


def _set_bounds_aside(robot: Robot, joint: Element, assembly: Assembly) -> None:
    """A continuous joint has no bounds, whatever its <limit> says. Only Drake applies them."""
    limit = joint.find("limit")
    if limit is None:
        return
    robot.ledger.take(limit, "lower", "upper")
    text = f"{limit.get('lower', '0')} {limit.get('upper', '0')}"
    if any(word.strip("+-0.") for word in text.split()):
        effect, owner = foreign(URDF_TOOLS, Layer.LIMITS), Anchor("joint", joint.get("name", ""))
        why = "these are bounds on a continuous joint"
        assembly.leftovers.append(
            remark("continuous/limit", text, effect, owner, robot.source(limit), why)
        )


def add_mimics(robot: Robot, assembly: Assembly) -> None:
    """They are numbered in the order of the file."""
    axes = {axis.name: axis for joint in assembly.connections for axis in joint.axes}
    for name, joint in robot.joints.items():
        mimic = joint.find("mimic")
        if mimic is None or joint.get("type") not in SCALAR_TYPES:
            continue
        axes[name].follows = statements.mimicry(robot, joint)
        if axes[name].follows is None:
            assembly.notes.append(f"joint {name!r} mimics no other joint that exists")
            robot.ledger.dismiss(mimic)
            continue
        robot.ledger.take(mimic, "joint")
        axes[name].coupling_source = robot.source(mimic)
        assembly.coupling_order.append(name)
