"""The numbers in a URDF's elements, and the tree that its joints make."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.part import Source
from certify.core.model.quantities import ENDLESS
from certify.errors import FileError
from certify.formats import xml
from certify.formats.account.markup import Ledger
from certify.formats.xml import Element
from certify.spatial import Array

JOINT_TYPES = ("fixed", "revolute", "continuous", "prismatic", "planar", "floating")
SCALAR_TYPES = ("revolute", "continuous", "prismatic")
TENSOR = (("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz"))
_LARGEST = 1e15


@dataclass(frozen=True, eq=False)
class Robot:
    """A parsed URDF. Its ledger notes each value that is asked for.

    Attributes:
        sources: Where elements are written, if that is not in the text that was parsed.
    """

    path: Path
    root: Element
    sources: Mapping[Element, Source] = field(default_factory=dict)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.root)

    def fault(self, element: Element, cause: str) -> FileError:
        source = self.source(element)
        return FileError(source.file, cause, source.line or None)

    def source(self, element: Element) -> Source:
        return self.sources.get(element) or Source(str(self.path), element.sourceline or 0)

    def numbers(
        self, element: Element | None, name: str, default: str | None = None, count: int = 1
    ) -> list[float]:
        """An attribute's numbers. Without a default, it is required of an element that exists."""
        text = default if element is None else element.get(name, default)
        if element is None:
            return [float(word) for word in (text or "0 " * count).split()]
        self.ledger.take(element, name)
        where = f"{name} of <{element.tag}>"
        if text is None:
            raise self.fault(element, f"{where} is missing.")
        is_bound = element.tag in ("limit", "safety_controller")
        if is_bound and text.strip().lstrip("+-").lower() in ("inf", "infinity"):
            text = repr(math.copysign(ENDLESS, float(text)))
        if fault := xml.number_fault(text):
            raise self.fault(element, f"in {where}, {fault}")
        values = [float(word) for word in text.split()]
        if len(values) != count:
            raise self.fault(element, f"{where} has {len(values)} numbers, not {count}.")
        if not is_bound and max(map(abs, values)) > _LARGEST:
            raise self.fault(element, f"{where} is past the limit of {_LARGEST:g}.")
        return values

    @cached_property
    def version(self) -> tuple[int, ...]:
        """The version of URDF, which decides whether urdfdom reads quaternions and capsules."""
        text = self.root.get("version", "1.0")
        if not re.fullmatch(r"\d{1,4}\.\d{1,4}", text):
            raise self.fault(self.root, f"the version {text!r} is not of the form 1.0.")
        return tuple(map(int, text.split(".")))

    def number(self, element: Element | None, name: str, default: str | None = None) -> float:
        return self.numbers(element, name, default)[0]

    def origin(self, owner: Element) -> Array:
        element = owner.find("origin")
        if element is not None and "quat_xyzw" in element.attrib and self.version >= (1, 1):
            x, y, z, w = self.numbers(element, "quat_xyzw", count=4)
            if not any((x, y, z, w)):
                raise self.fault(element, "quat_xyzw is zero.")
            rotation = spatial.rotation_of((w, x, y, z))
        else:
            rotation = spatial.rotation_of_rpy(*self.numbers(element, "rpy", "0 0 0", 3))
        return spatial.pose(rotation, self.numbers(element, "xyz", "0 0 0", 3))

    def axis(self, joint: Element) -> Array:
        axis = np.array(self.numbers(joint.find("axis"), "xyz", "1 0 0", 3))
        if spatial.norm(axis) < 1e-12:
            raise self.fault(
                joint, f"the axis of joint {joint.get('name')!r} is zero. Give it a direction."
            )
        return axis / spatial.norm(axis)

    def inertia(self, link: Element) -> Inertia:
        """A link's inertia in its own frame."""
        inertial = link.find("inertial")
        if inertial is None:
            return Inertia(0.0, spatial.ORIGIN, np.zeros((3, 3)))
        self.ledger.open(inertial)
        moments = inertial.find("inertia")
        tensor = np.array([[self.number(moments, key, "0") for key in row] for row in TENSOR])
        at_centre = Inertia(self.number(inertial.find("mass"), "value"), spatial.ORIGIN, tensor)
        return at_centre.moved(self.origin(inertial))

    def named(self, tag: str) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for element in self.root.iterfind(tag):
            name = element.get("name")
            if not name:
                raise self.fault(element, f"a <{tag}> has no name.")
            if found.setdefault(name, element) is not element:
                raise self.fault(element, f"two {tag}s are named {name!r}. Rename one.")
        return found

    @cached_property
    def links(self) -> dict[str, Element]:
        return self.named("link")

    @cached_property
    def joints(self) -> dict[str, Element]:
        return self.named("joint")

    @cached_property
    def transmissions(self) -> dict[str, list[Element]]:
        """By the name of each joint, the transmissions that drive it."""
        found: dict[str, list[Element]] = {}
        for joint in self.root.xpath(
            "transmission/joint | transmission/*[contains(name(), 'Joint')]"
        ):
            found.setdefault(joint.get("name", ""), []).append(joint.getparent())
        return found

    def end(self, joint: Element, role: str) -> str:
        """The name of a joint's `parent` or `child` link."""
        element = joint.find(role)
        name = None if element is None else element.get("link")
        if name is None or name not in self.links:
            raise self.fault(
                joint, f"the {role} link {name!r} of joint {joint.get('name')!r} does not exist."
            )
        self.ledger.take(element, "link")
        return name

    @cached_property
    def descent(self) -> list[tuple[Element | None, str]]:
        """Each link with the joint that carries it, depth first from the root."""
        if not self.links:
            raise self.fault(self.root, "the robot has no <link>.")
        children: dict[str, list[str]] = {name: [] for name in self.links}
        carriers = {}
        for name, joint in self.joints.items():
            if joint.get("type") not in JOINT_TYPES:
                choices = ", ".join(JOINT_TYPES)
                raise self.fault(
                    joint,
                    f"joint {name!r} has the type {joint.get('type')!r}. Choose from: {choices}.",
                )
            child = self.end(joint, "child")
            if child in carriers:
                raise self.fault(
                    joint, f"link {child!r} has two parents, which makes a cycle. A URDF is a tree."
                )
            carriers[child] = joint
            children[self.end(joint, "parent")].append(child)
        try:
            TopologicalSorter(children).prepare()
        except CycleError as error:
            cycle = error.args[1][-2::-1]
            raise self.fault(
                carriers[cycle[0]],
                f"the links {', '.join(cycle[:8])} form a cycle. A URDF is a tree.",
            ) from None
        first, *others = (name for name in self.links if name not in carriers)
        if others:
            raise self.fault(
                self.links[others[0]], f"no joint connects link {others[0]!r} to {first!r}."
            )
        depths, waiting = {}, [(first, 0)]
        while waiting:
            name, depth = waiting.pop()
            depths[name] = depth
            waiting += [(child, depth + 1) for child in reversed(children[name])]
        if max(depths.values()) > xml.MAX_DEPTH:
            raise self.fault(
                self.root, f"a chain of links is longer than the limit of {xml.MAX_DEPTH:,}."
            )
        return [(carriers.get(name), name) for name in depths]
