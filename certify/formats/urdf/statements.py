"""What a URDF states of its joints and colliders, as urdfdom reads it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from lxml import etree

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.parts import UNREAD_MESH, Geom, Joint
from certify.core.model.quantities import Interval, Numbers
from certify.formats.assembly.parts import Mimicry
from certify.formats.compiled.shapes import frame_mount
from certify.formats.urdf import dialects
from certify.formats.urdf.elements import SCALAR_TYPES, Robot, tag_of
from certify.formats.xml import Element, number_fault


@dataclass
class Collider:
    """What a MuJoCo model cannot hold of a <collision>. The fields are those of `Geom`."""

    surface: dict[str, float]
    spellings: dict[str, str] = field(default_factory=dict)
    file: str | None = None
    digest: str | None = None
    scale: Numbers | None = None


def travel(robot: Robot, joint: Element) -> Interval | None:
    """A joint's lower and upper bound, which may be crossed. One that is left out is zero."""
    limit = joint.find("limit")
    if joint.get("type") not in ("revolute", "prismatic") or limit is None:
        return None
    return robot.number(limit, "lower", "0"), robot.number(limit, "upper", "0")


def surface(robot: Robot, link: Element) -> dict[str, float]:
    """Bullet's <contact> extension."""
    return {
        tag_of(entry): robot.number(entry, "value", "1") for entry in link.iterfind("contact/*")
    }


def rotor_inertia(robot: Robot, joint: str) -> float:
    """Drake's rotor inertia, as the joint feels it through the gear."""
    total = 0.0
    for transmission in robot.transmissions.get(joint, ()):
        for actuator in transmission.iterfind("actuator"):
            stated = {tag_of(entry): entry for entry in actuator.iterchildren(etree.Element)}
            ratio = robot.number(stated.get("drake:gear_ratio"), "value", "1")
            total += ratio**2 * robot.number(stated.get("drake:rotor_inertia"), "value", "0")
    return total


def mimicry(robot: Robot, joint: Element) -> Mimicry | None:
    """A joint's law in terms of the first leader up its chain that follows no other."""
    law, seen = None, {joint}
    while (mimic := joint.find("mimic")) is not None:
        leader = robot.joints.get(mimic.get("joint", ""))
        if leader is None or leader in seen:
            break
        _, multiplier, offset = law or Mimicry("", 1.0, 0.0)
        offset += multiplier * robot.number(mimic, "offset", "0")
        multiplier *= robot.number(mimic, "multiplier", "1")
        if leader.get("type") not in SCALAR_TYPES:
            return Mimicry("", multiplier, offset)
        law, joint = Mimicry(leader.get("name", ""), multiplier, offset), leader
        seen.add(leader)
    return law


def restated(mechanism: Mechanism, robot: Robot, colliders: dict[str, Collider]) -> Mechanism:
    """Put back what the MuJoCo model that was built from the file could not hold."""
    links = list(mechanism.links)
    for index, link in enumerate(links[1:], 1):
        element = robot.joints.get(link.joint.name)
        if element is None:
            links[index] = replace(link, joint=replace(link.joint, is_piece=link.type != "free"))
        elif element.get("type") in SCALAR_TYPES:
            links[index] = replace(link, joint=_joint(robot, element, link.joint))
    geoms = tuple(_geom(robot, mechanism, geom, colliders[geom.name]) for geom in mechanism.geoms)
    return replace(mechanism, links=tuple(links), geoms=geoms)


def _joint(robot: Robot, element: Element, joint: Joint) -> Joint:
    limit, safety = element.find("limit"), element.find("safety_controller")
    joint = replace(
        joint,
        reductions=_reductions(robot, joint.name),
        spellings=dialects.of_joint(robot, element),
    )
    if bounds := travel(robot, element):
        is_crossed = bounds[0] > bounds[1]
        joint = (
            replace(joint, crossed_range=bounds[::-1])
            if is_crossed
            else replace(joint, range=bounds)
        )
    if limit is not None and "effort" in limit.attrib:
        effort = abs(robot.number(limit, "effort"))
        joint = replace(joint, effort=(-effort, effort))
    if limit is not None and "velocity" in limit.attrib:
        joint = replace(joint, velocity_limit=robot.number(limit, "velocity"))
    if safety is None:
        return joint
    gains = robot.number(safety, "k_position", "0"), robot.number(safety, "k_velocity", "0")
    ends = "soft_lower_limit", "soft_upper_limit"
    low, high = sorted(robot.number(safety, end, "0") for end in ends)
    is_stated = any(end in safety.attrib for end in ends)
    return replace(joint, safety_gains=gains, safety_range=(low, high) if is_stated else None)


def _reductions(robot: Robot, joint: str) -> Numbers | str | None:
    """Their signs only say which way the motors count, which is a convention.

    Simulators skip reductions, so published files keep placeholders there. Those compare as text.
    """
    texts: list[str] = []
    for transmission in robot.transmissions.get(joint, ()):
        for reduction in transmission.iter("mechanicalReduction"):
            owner = reduction.getparent()
            if owner.tag != "joint" or owner.get("name") == joint:
                texts += (reduction.text or "").split()
    if number_fault(" ".join(texts)):
        return " ".join(texts)
    sizes = tuple(abs(float(text)) for text in texts)
    return None if all(size == 1 for size in sizes) else sizes


def collision_of(
    robot: Robot, mechanism: Mechanism, geom: Geom
) -> tuple[Element, int, spatial.Array]:
    """The element that a geom came from, its link, and its frame in that link."""
    name, _, number = geom.name.rpartition(" collision ")
    body = next(body for body in mechanism.bodies[1:] if body.name == name)
    element = robot.links[name].findall("collision")[int(number) - 1]
    return element, body.link, body.link_from_body @ robot.origin(element)


def _geom(robot: Robot, mechanism: Mechanism, geom: Geom, collider: Collider) -> Geom:
    """A mesh that was not read is known by its name and its whole frame."""
    geom = geom.changed(**vars(collider))
    if collider.scale is None:
        return geom
    mounts = (frame_mount(Layer.CONTACT, "", *collision_of(robot, mechanism, geom)[1:]),)
    return replace(geom, type=UNREAD_MESH, size=None, mounts=mounts)
