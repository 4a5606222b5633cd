"""Where engines read a URDF differently, and what in it is not read at all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism, Unsupported
from certify.core.model.part import Source
from certify.core.model.parts import Geom, Joint
from certify.formats.urdf.elements import Robot, tag_of
from certify.formats.xml import Element

#: For each element that is compared: the attributes, then the children, that are read or cosmetic.
_KNOWN = {
    "robot": ("name version", "link joint material"),
    "link": ("name type", "inertial collision contact visual material"),
    "inertial": ("", "origin mass inertia"),
    "mass": ("value", ""),
    "inertia": ("ixx ixy ixz iyy iyz izz", ""),
    "origin": ("xyz rpy quat_xyzw", ""),
    "collision": ("name", "origin geometry material"),
    "geometry": ("name", "box sphere cylinder capsule mesh drake:capsule drake:ellipsoid"),
    "box": ("size", ""),
    "sphere": ("radius", ""),
    "cylinder": ("radius length", ""),
    "capsule": ("radius length", ""),
    "drake:capsule": ("radius length", ""),
    "drake:ellipsoid": ("a b c", ""),
    "mesh": ("filename scale", ""),
    "joint": ("name type", "origin parent child axis limit dynamics mimic safety_controller"),
    "parent": ("link", ""),
    "child": ("link", ""),
    "axis": ("xyz", ""),
    "limit": ("lower upper effort velocity", ""),
    "dynamics": ("damping friction", ""),
    "mimic": ("joint multiplier offset", ""),
    "safety_controller": ("soft_lower_limit soft_upper_limit k_position k_velocity", ""),
}
_REPEATABLE = ("link", "joint", "material", "collision", "visual", "contact")


def not_compared(robot: Robot) -> tuple[str, ...]:
    """Every element and attribute that is neither compared nor known to be cosmetic."""
    found, waiting = set(), [robot.root]
    while waiting:
        element = waiting.pop()
        tag, seen = tag_of(element), set[str]()
        attributes, children = (words.split() for words in _KNOWN[tag])
        unknown = set(element.attrib) - set(attributes)
        found |= {f"{etree.QName(name).localname} of <{tag}>" for name in unknown}
        for child in element.iterchildren(etree.Element):
            name = tag_of(child)
            if name not in children:
                found.add(f"<{name}> elements")
            elif (name in seen and name not in _REPEATABLE) or (seen and tag == "geometry"):
                found.add(f"a second <{name}> in a <{tag}>")
            elif name in _KNOWN:
                waiting.append(child)
            seen.add(name)
    return tuple(sorted(found))


def of_joint(robot: Robot, joint: Element) -> dict[str, str]:
    """A joint's spellings that only some engines read."""
    if robot.number(joint.find("limit"), "effort", "0") < 0:
        return {"the effort": "negative, which urdfdom refuses and MuJoCo takes the size of"}
    return {}


def of_shape(robot: Robot, shape: Element) -> dict[str, str]:
    """A shape's spellings that only some engines read."""
    if shape.prefix:
        return {"the shape": f"<{tag_of(shape)}>, which only Drake reads"}
    if shape.tag == "capsule" and robot.version < (1, 1):
        return {"the shape": "<capsule> before URDF 1.1, which urdfdom drops"}
    return {}


def unsupported(robot: Robot) -> Iterator[Unsupported]:
    if robot.version < (1, 1) and robot.root.xpath("(link|joint)//origin[@quat_xyzw]"):
        what = 'engines disagree on quat_xyzw unless <robot> has version="1.1"'
        yield Unsupported(Layer.KINEMATICS, what)


class Use(NamedTuple):
    """One use of a construct that engines read differently."""

    name: str
    source: Source | None
    what: str
    fix: str


#: By the subject of a spelling.
_FIXES = {
    "the effort": "make it positive",
    "the shape": "use a box, a sphere, a cylinder or a mesh",
}


def uses(robot: Robot, mechanism: Mechanism) -> Iterator[Use]:
    for link in mechanism.links[1:]:
        joint, element = link.joint, robot.joints.get(link.joint.name)
        limit = None if element is None else element.find("limit")
        if joint.crossed_range:
            what = "a lower bound above the upper, which urdfdom keeps and MuJoCo takes for none"
            yield Use(joint.name, joint.source, what, "swap the bounds, or make it continuous")
        if joint.range and limit is not None and not {"lower", "upper"} & set(limit.attrib):
            what = "no bounds, so urdfdom locks it at zero while MuJoCo leaves it free"
            yield Use(joint.name, joint.source, what, "state both bounds, or make it continuous")
    spelt: list[Joint | Geom] = [*(link.joint for link in mechanism.links), *mechanism.geoms]
    for part in spelt:
        for subject, spelling in part.spellings.items():
            fix = _FIXES.get(subject, "write it in one way that every engine reads")
            yield Use(part.name, part.source, f"{subject} is {spelling}", fix)


def notes(robot: Robot, mechanism: Mechanism) -> Iterator[str]:
    """One note for each construct that engines read differently, with its first use."""
    names: dict[str, list[str]] = {}
    for use in uses(robot, mechanism):
        names.setdefault(use.what, []).append(use.name)
    for what, (first, *rest) in names.items():
        others = f" and {len(rest)} more" if rest else ""
        yield f"{robot.path.name}: {first!r}{others}: {what}"
