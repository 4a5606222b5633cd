"""What a URDF states that a MuJoCo model cannot hold, put back into the mechanism."""

from __future__ import annotations

from dataclasses import replace

from certify import spatial
from certify.formats.compiled.shapes import frame_mount
from certify.formats.urdf.elements import SCALAR_TYPES, Robot
from certify.formats.xml import Element, number_fault
from certify.mechanism.model import Mechanism, Part, Value

UNREAD = "unread mesh"


def travel(robot: Robot, joint: Element) -> tuple[float, float] | None:
    """A joint's range. As in most readers, bounds that are missing or crossed mean none."""
    limit = joint.find("limit")
    if joint.get("type") not in ("revolute", "prismatic") or limit is None:
        return None
    low, high = robot.number(limit, "lower", "0"), robot.number(limit, "upper", "0")
    return (low, high) if low <= high and {"lower", "upper"} & set(limit.attrib) else None


def surface(robot: Robot, link: Element) -> dict[str, Value]:
    """Bullet's <contact> extension."""
    return {
        f"surface {element.tag}": Value("contact", (robot.number(element, "value", "1"),))
        for element in link.iterfind("contact/*")
    }


def restated(mechanism: Mechanism, robot: Robot, extras: dict[str, dict[str, Value]]) -> Mechanism:
    reductions = {
        joint.get("name"): _reduction(text)
        for transmission in robot.root.iterfind("transmission")
        for joint in transmission.iterfind("joint")
        for reduction in transmission.iter("mechanicalReduction")
        if (text := (reduction.text or "").strip())
    }
    links = []
    for link in mechanism.links:
        values, element = dict(link.joint.values), robot.joints.get(link.joint.name)
        if element is not None and element.get("type") in SCALAR_TYPES and link.type != "world":
            values |= _joint_values(robot, element, link.joint)
            if (reduction := reductions.get(link.joint.name, (1.0,))) != (1.0,):
                values["reduction"] = Value("actuation", reduction)
        elif element is None and link.type == "slide":
            values["part of"] = Value("", "a planar or floating joint")  # In no layer: only a mark.
        links.append(replace(link, joint=replace(link.joint, values=values)))
    geoms = tuple(
        _geom(robot, mechanism, geom, extras[geom.name]) for geom in mechanism.parts["geom"]
    )
    return replace(mechanism, links=tuple(links), parts={**mechanism.parts, "geom": geoms})


def _reduction(text: str) -> tuple[float] | str:
    """Simulators skip it, so published files keep placeholders there. Those compare as text."""
    return text if number_fault(text) or len(text.split()) > 1 else (float(text),)


def _joint_values(robot: Robot, joint: Element, part: Part) -> dict[str, Value]:
    values, limit, safety = {}, joint.find("limit"), joint.find("safety_controller")
    unit = "m" if part.type == "slide" else "rad"
    if bounds := travel(robot, joint):
        values["range"] = Value("limits", bounds, unit, "position")
    if limit is not None and "effort" in limit.attrib:
        effort, force = abs(robot.number(limit, "effort")), part.values["friction loss"].unit
        values["effort"] = Value("actuation", (-effort, effort), force, "signed")
    if limit is not None and "velocity" in limit.attrib:
        values["velocity limit"] = Value("limits", (robot.number(limit, "velocity"),), f"{unit}/s")
    if safety is not None:
        gains = tuple(robot.number(safety, key, "0") for key in ("k_position", "k_velocity"))
        values["safety gains"] = Value("limits", gains)
        if ends := [
            key for key in safety.attrib if key in ("soft_lower_limit", "soft_upper_limit")
        ]:
            soft = sorted(
                robot.number(safety, f"soft_{end}_limit", "0") for end in ("lower", "upper")
            )
            values["safety range"] = Value("limits", tuple(soft) if ends else (), unit, "position")
    return values


def collision_of(
    robot: Robot, mechanism: Mechanism, geom: Part
) -> tuple[Element, int, spatial.Array]:
    """The element that a geom came from, its link, and its frame in that link."""
    name, _, number = geom.name.rpartition(" collision ")
    body = next(body for body in mechanism.bodies[1:] if body.name == name)
    element = robot.links[name].findall("collision")[int(number) - 1]
    return element, body.link, body.link_from_body @ robot.origin(element)


def _geom(robot: Robot, mechanism: Mechanism, geom: Part, extra: dict[str, Value]) -> Part:
    """A mesh that was not read is known by its name and its whole frame."""
    if "scale" not in extra:
        return replace(geom, values={**geom.values, **extra})
    values = {key: value for key, value in geom.values.items() if key != "size"} | extra
    mounts = (frame_mount("contact", "", *collision_of(robot, mechanism, geom)[1:]),)
    return replace(geom, type=UNREAD, values=values, mounts=mounts)
