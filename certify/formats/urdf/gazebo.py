"""A URDF's <gazebo> elements, read as libsdformat converts them."""

from __future__ import annotations

from collections import defaultdict

from lxml import etree

from certify.core.model.unread import WORLD, Anchor
from certify.formats import xml
from certify.formats.account.markup import TEXT, Context, kind_of
from certify.formats.assembly.parts import Axis, GazeboSurface
from certify.formats.format import Settings
from certify.formats.gazebo import surface
from certify.formats.gazebo.catalogue import PLUGIN
from certify.formats.urdf.elements import Robot
from certify.formats.xml import Element

#: The shorthands for contact settings, with SDFormat's names for them.
SETTINGS = {
    "mu1": "friction/ode/mu",
    "mu2": "friction/ode/mu2",
    "fdir1": surface.DIRECTION,
    "kp": "contact/ode/kp",
    "kd": "contact/ode/kd",
    "maxVel": "contact/ode/max_vel",
    "minDepth": "contact/ode/min_depth",
    "maxContacts": "max_contacts",
    "laserRetro": "laser_retro",
    "selfCollide": "self_collide",
    "self_collide": "self_collide",
}

SPRING = {"springStiffness": "stiffness", "springReference": "spring_rest"}


class Extensions:
    """The converter copies any other child into SDFormat, where only Gazebo could read it."""

    def __init__(self, robot: Robot, settings: Settings) -> None:
        self.robot, self.settings = robot, settings
        self._children: dict[Anchor, list[Element]] = defaultdict(list)
        if not settings.hides("gazebo"):
            for element in robot.root.iterfind("gazebo"):
                self._add(element)

    def _add(self, element: Element) -> None:
        robot, name = self.robot, element.get("reference", "")
        if not name:
            path, owner = "gz/model", WORLD
        elif name in robot.links:
            path, owner = "gz/link", Anchor("body", name)
        elif name in robot.joints:
            path, owner = "gz/joint", Anchor("joint", name)
        else:
            robot.ledger.dismiss(element)  # The converter drops it.
            return
        robot.ledger.open(element, Context(path, (owner,), fallback=PLUGIN))
        robot.ledger.take(element, "reference")
        self._children[owner] += element.iterchildren(etree.Element)
        if name in robot.links and name in robot.joints:
            self._children[Anchor("joint", name)] += element.iterchildren(etree.Element)

    def surface(self, link: str) -> GazeboSurface:
        """It holds for every collider of the link."""
        reader = surface.SurfaceReader(self.robot.ledger, self.settings)
        for element in self._children[WORLD]:
            if element.tag == "self_collide":
                reader.read("self_collide", element)
        for element in self._children[Anchor("body", link)]:
            if element.tag in SETTINGS:
                reader.read(SETTINGS[element.tag], element, _holder(element))
            elif element.tag == "collision":
                self.robot.ledger.open(element)
                reader.read_collision(element)
        return reader.surface()

    def add_spring(self, axis: Axis) -> None:
        for tag, field in SPRING.items():
            stated = [x for x in self._children[Anchor("joint", axis.name)] if x.tag == tag]
            if len(stated) != 1 or self.settings.hides(kind_of(stated[0])):
                continue
            text = stated[0].get("value", stated[0].text) or ""
            if len(text.split()) == 1 and not xml.number_fault(text):
                setattr(axis, field, float(text))
                self.robot.ledger.take(stated[0], _holder(stated[0]))


def _holder(element: Element) -> str:
    """A shorthand has its value in an attribute, or else in its text."""
    return "value" if "value" in element.attrib else TEXT
