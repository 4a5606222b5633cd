"""The bodies and sites of an MJCF that is being edited, to which a new part can refer."""

from __future__ import annotations

import mujoco
import numpy as np
from lxml import etree

from certify import spatial
from certify.core.model.part import Mount, Part, Ref
from certify.core.model.parts import Sensor
from certify.formats.canonical.markup import shape_of
from certify.formats.compiled.sensors import WHOLE_LINK
from certify.formats.edit import UnwritableError
from certify.formats.mjcf.defaults import leave_class
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.xml import Element
from certify.spatial import Array


class DraftScene:
    """A `Scene` for the writers in `elements`."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.skeleton = draft, draft.skeleton
        self._numbers: dict[Element, int] = {}

    def name(self, ref: Ref) -> str:
        return self.draft.name_of(self.draft.part(ref), ref.kind)

    def written_at(self, ref: Ref) -> float:
        if ref.kind == "joint":
            return self.draft.mechanism.links[ref.number].ref
        return float(self.skeleton["tendon_length0"][ref.number])

    def body(self, link: int) -> Element:
        return self._body(self.skeleton.holders[link][0])

    def _body(self, number: int) -> Element:
        element = self.draft.numbered("body", number)
        self._numbers[element] = number
        self.draft.name_of(element, "body")
        return element

    def holder(self, part: Part) -> Element:
        (group,) = part.groups.values()
        geoms = [self.draft.mechanism.geoms[ref.number] for ref in group if ref.kind == "geom"]
        if geoms:
            return self._body(self.skeleton["geom_bodyid"][geoms[0].id])
        return self.body(part.mounts[0].link if part.mounts else 0)

    def covered(self, sensor: Sensor) -> Element | None:
        if sensor.covers not in (None, WHOLE_LINK):
            raise UnwritableError("it reads only some of the bodies of a rigid link")
        return None

    def site(
        self,
        mount: Mount,
        part: Sensor | None = None,
        body: Element | None = None,
        pose: Array | None = None,
    ) -> str:
        at_mount, size = shape_of(mount, part.sizes.get("site") if part else ())
        link_from_site = at_mount if pose is None else pose
        body = self.body(mount.link) if body is None else body
        if part is None and (name := self._existing_site(body, link_from_site)):
            return name
        element = self._placed("site", self.draft.free_name("site", "site"), body, link_from_site)
        if part:
            self.draft.put(element, "type", part.shapes["site"], unstated="sphere")
            self.draft.put(element, "size", np.ravel(size))
        return str(element.get("name"))

    def _existing_site(self, body: Element, link_from_site: Array) -> str | None:
        for index, owner in enumerate(self.skeleton["site_bodyid"]):
            is_there = np.allclose(self.skeleton.frame("site", index)[1], link_from_site, atol=1e-9)
            name = mujoco.mj_id2name(self.draft.model, mujoco.mjtObj.mjOBJ_SITE, index)
            if owner == self._numbers[body] and is_there and name in self.draft.named["site"]:
                return self.draft.name_of(self.draft.named["site"][name], "site")
        return None

    def pulley(self, mount: Mount, name: str, type_: str, radius: float) -> None:
        element = self._placed("geom", name, self.body(mount.link), shape_of(mount, ())[0])
        element.attrib.update({"type": type_, "contype": "0", "conaffinity": "0", "mass": "0"})
        self.draft.put(element, "size", (radius, radius))

    def _placed(self, tag: str, name: str, body: Element, link_from_element: Array) -> Element:
        placed = self.skeleton.bodies[self._numbers[body]]
        pose = spatial.inverse(placed.link_from_body) @ link_from_element
        element, children = etree.Element(tag, name=name), body.findall("body")
        body.insert(body.index(children[0]) if children else len(body), element)
        leave_class(element, ("fromto", "mesh"))
        self.draft.put_position(element, pose[:3, 3], self.draft.mechanism.link_scales[placed.link])
        self.draft.put_rotation(element, pose[:3, :3])
        return element
