"""An MJCF tree that takes new values: it knows the file's defaults, units and frames."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property

import mujoco
import numpy as np
from lxml import etree
from numpy.typing import ArrayLike

from certify import spatial
from certify.core.model.part import Ref
from certify.formats.compiled import UNNAMED
from certify.formats.description import Description
from certify.formats.edit import Edit, Refusals, UnwritableError
from certify.formats.mjcf.bindings import TURNS
from certify.formats.mjcf.defaults import holder_of, share_defaults, stated
from certify.formats.mjcf.document import Document
from certify.formats.patching import Patches, numbers_in, patches_between
from certify.formats.values import settled
from certify.formats.xml import Element
from certify.spatial import Array


class Draft(Document):
    def __init__(self, description: Description, edit: Edit) -> None:
        super().__init__(description)
        self.edit, self.slack, self.refused = edit, edit.slack, Refusals()

        #: By keyframe and array, the entries that now stand in the place of each old one.
        self.keyframes: dict[tuple[Element, str], list[list[str]]] = {}

    def patches(self) -> Patches:
        share_defaults(self.copies, self.root)
        return patches_between(self.copies, self.root)

    def numbered(self, kind: str, index: int) -> Element:
        """An element by its id in the compiled model."""
        if kind == "body" and index == 0:
            return self.worlds[-1]
        try:
            return self.element(kind, index)
        except KeyError:
            raise UnwritableError("the file generates this part, so no line holds it") from None

    def part(self, ref: Ref) -> Element:
        if ref.kind == "joint":
            return self.numbered("joint", self.skeleton.holders[ref.number][1])
        index = self.mechanism.geoms[ref.number].id if ref.kind == "geom" else ref.number
        return self.numbered(ref.kind, index)

    def section(self, tag: str) -> Element:
        """The last such child of the root, which is added if there is none."""
        if found := self.root.findall(tag):
            return found[-1]
        section = etree.Element(tag)
        if tag in ("option", "size", "asset") and self.worlds:
            self.worlds[0].addprevious(section)
        else:
            self.root.append(section)
        return section

    def free_name(self, kind: str, wish: str) -> str:
        """A name that no element of this kind has. It is taken from now on."""
        taken = self.named.setdefault(kind, {})
        names = itertools.chain([wish], (f"{wish}_{n}" for n in itertools.count(2)))
        name = next(name for name in names if name not in taken)
        taken[name] = None
        return name

    def name_of(self, element: Element, kind: str) -> str:
        """An element's name. One that has none gets one, so that others can refer to it."""
        if element.tag == "worldbody":
            return "world"
        if UNNAMED in element.get("name", UNNAMED):
            element.set("name", self.free_name(kind, kind))
        return str(element.get("name"))

    def put(
        self,
        element: Element,
        attribute: str,
        value: ArrayLike | str,
        scale: float = 0.0,
        unstated: str | None = None,
    ) -> None:
        """Set an attribute, unless the element has or inherits that value.

        Args:
            scale: The size beside which a change is negligible, if not that of each number.
            unstated: What holds where nothing states the attribute.
        """
        old = stated(element, attribute) or unstated
        old_numbers = numbers_in(old) if old else None
        text = value if isinstance(value, str) else settled(value, old_numbers, self.slack, scale)
        if text != old and (old_numbers is None or numbers_in(text) != old_numbers):
            element.set(attribute, text)

    def put_position(self, element: Element, position: Array, length: float) -> None:
        """`position` is in the frame that the element is written in."""
        self.put(element, "pos", position, length, "0 0 0")

    def put_rotation(self, element: Element, rotation: Array, is_round: bool = False) -> None:
        """In the spelling that the element has. Of something round, only the z axis counts.

        Any other spelling prevails over `quat`, even if it is a default's.
        """
        holder = holder_of(element, *TURNS)
        spelling = next((x for x in TURNS if holder is not None and x in holder.attrib), "quat")
        name, numbers = self._spelt(rotation, spelling, is_round)
        old = numbers_in(stated(element, name) or "1 0 0 0") or []
        if name == "quat" and np.dot(old, numbers) < 0:
            numbers = -numbers
        for rival in {"quat", *TURNS} - {name}:
            element.attrib.pop(rival, None)
        scale = self.angles([1.0])[0] if name == "euler" else 1.0
        self.put(element, name, numbers, scale, "1 0 0 0" if name == "quat" else None)

    def _spelt(self, rotation: Array, spelling: str, is_round: bool) -> tuple[str, Array]:
        quaternion = spatial.quaternion_of(rotation)
        if spelling == "quat":
            return spelling, quaternion
        if spelling == "zaxis" and is_round:
            return spelling, rotation[:, 2]
        if spelling == "euler" and self._euler_sequence == "xyz":
            return spelling, np.array(self.angles(-spatial.rpy_of(rotation.T)))
        if spelling == "euler" and self._euler_sequence == "XYZ":
            return spelling, np.array(self.angles(spatial.rpy_of(rotation)))
        if spelling == "axisangle":
            sine = spatial.norm(quaternion[1:])
            axis = quaternion[1:] / sine if sine else spatial.EYE3[2]
            return spelling, np.array([*axis, *self.angles([2 * np.arctan2(sine, quaternion[0])])])
        return "xyaxes", rotation[:, :2].T.ravel()

    def compilers(self, attribute: str) -> Sequence[Element]:
        """Those that state a setting. The last prevails."""
        return self.root.findall(f"compiler[@{attribute}]")

    @cached_property
    def _euler_sequence(self) -> str:
        compilers = self.compilers("eulerseq")
        return str(compilers[-1].get("eulerseq")) if compilers else "xyz"

    def frame_from_body(self, element: Element) -> Array:
        """From the body that holds an element to the <frame> that it is written in, if any."""
        ancestors = element.iterancestors()
        frames = list(itertools.takewhile(lambda above: above.tag == "frame", ancestors))
        if not frames:
            return spatial.EYE4
        probe = etree.Element("mujoco")
        unit = "degree" if self.in_degrees else "radian"
        etree.SubElement(probe, "compiler", angle=unit, eulerseq=self._euler_sequence)
        inner = etree.SubElement(probe, "worldbody")
        for frame in reversed(frames):
            pose = {name: text for name, text in frame.items() if name in ("pos", "quat", *TURNS)}
            inner = etree.SubElement(inner, "frame", pose)
        etree.SubElement(inner, "site")
        site = mujoco.MjModel.from_xml_string(etree.tostring(probe, encoding="unicode")).site(0)
        return spatial.inverse(spatial.pose(spatial.rotation_of(site.quat), site.pos))
