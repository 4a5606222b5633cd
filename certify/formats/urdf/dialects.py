"""Where engines read a URDF differently."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism, Unsupported
from certify.core.model.part import Source
from certify.core.model.parts import Geom, Joint
from certify.formats.urdf.elements import Robot
from certify.formats.xml import Element, tag_of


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
