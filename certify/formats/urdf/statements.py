"""What a URDF states of its joints and colliders, as urdfdom reads it."""

from __future__ import annotations

from lxml import etree

from certify import spatial
from certify.core.model.mechanism import Mechanism
from certify.core.model.parts import Geom
from certify.core.model.quantities import Interval, Numbers
from certify.formats.account.markup import TEXT
from certify.formats.assembly.parts import Mimicry
from certify.formats.urdf.elements import SCALAR_TYPES, Robot
from certify.formats.xml import Element, number_fault, tag_of


def travel(robot: Robot, joint: Element) -> Interval | None:
    """A joint's lower and upper bound, which may be crossed. One that is left out is zero."""
    limit = joint.find("limit")
    if joint.get("type") not in ("revolute", "prismatic") or limit is None:
        return None
    return robot.number(limit, "lower", "0"), robot.number(limit, "upper", "0")


def rotor_inertia(robot: Robot, joint: str) -> float:
    """Drake's rotor inertia, as the joint feels it through the gear."""
    total = 0.0
    for transmission in robot.transmissions.get(joint, ()):
        for actuator in transmission.iterfind("actuator"):
            stated = {tag_of(entry): entry for entry in actuator.iterchildren(etree.Element)}
            if rotor := robot.number(stated.get("drake:rotor_inertia"), "value", "0"):
                total += rotor * robot.number(stated.get("drake:gear_ratio"), "value", "1") ** 2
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


def reductions(robot: Robot, joint: str) -> Numbers | str | None:
    """Their signs only say which way the motors count, which is a convention.

    Simulators skip reductions, so published files keep placeholders there. Those compare as text.
    """
    texts: list[str] = []
    for transmission in robot.transmissions.get(joint, ()):
        for reduction in transmission.iter("mechanicalReduction"):
            owner = reduction.getparent()
            if owner.tag != "joint" or owner.get("name") == joint:
                texts += (reduction.text or "").split()
                robot.ledger.take(reduction, TEXT)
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
