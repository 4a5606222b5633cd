"""Reshape, add and remove an MJCF's colliders, and say which of them touch."""

from __future__ import annotations

import copy

import numpy as np
from lxml import etree

from certify import spatial
from certify.core.model.parts import UNREAD_MESH, Geom
from certify.formats.edit import Addition, Filtering, Mesh, Removal, Reshaping, UnwritableError
from certify.formats.mjcf.bindings import TURNS, VALUES
from certify.formats.mjcf.defaults import class_of, leave_class, stated
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.mjcf.editing.meshes import Assets
from certify.formats.patching import numbers_in
from certify.formats.shaping import is_plain_name, nearest_shape
from certify.formats.xml import Element
from certify.spatial import Array

_ROUND = ("capsule", "cylinder")
_WRITABLE = (*_ROUND, "sphere", "box", "ellipsoid", "plane", "mesh", UNREAD_MESH)

#: What a new collider does not take over from the one that it is modelled on.
_PERSONAL = ("name", "type", "size", "mesh", "fromto", "pos", "quat", *TURNS, "mass", "fitscale")


class Colliders:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.skeleton, self.assets = draft, draft.skeleton, Assets(draft)
        self.geoms = draft.mechanism.geoms
        self.reshaped_bodies: set[int] = set()

    def reshape(self, step: Reshaping) -> None:
        old, element = self.geoms[step.ref.number], self.draft.part(step.ref)
        body = self.skeleton["geom_bodyid"][old.id]
        old_pose = self.skeleton.frame("geom", old.id)[1]
        if old.type in ("mesh", UNREAD_MESH):  # The compiler has centred it.
            asset = self.skeleton["geom_dataid"][old.id]
            old_pose = old_pose @ spatial.inverse(
                self.skeleton.local_pose("mesh_pos", "mesh_quat", asset)
            )
        backup = copy.copy(element)
        try:
            self._shape(element, body, step.geom, step.mesh, old_pose)
        except UnwritableError:
            element.attrib.clear()
            element.attrib.update(backup.attrib)
            raise

    def add(self, step: Addition, geom: Geom) -> None:
        """It is written like another collider of the file, with that one's class."""
        link = geom.mounts[0].link
        model = self._model_for(link)
        body = self.skeleton.holders[link][0]
        if model and model.mounts[0].link == link:
            body = self.skeleton["geom_bodyid"][model.id]
        elif link == 0 and "plane" not in geom.type:
            body = self._base()
        holder, element = self.draft.numbered("body", body), etree.Element("geom")
        siblings = holder.xpath("inertial | joint | freejoint | geom")
        holder.insert(holder.index(siblings[-1]) + 1 if siblings else 0, element)
        if is_plain_name(geom.name):
            element.set("name", self.draft.free_name("geom", geom.name))
        try:
            self._take_after(element, model, geom)
            self._shape(element, body, geom, step.mesh, None)
        except UnwritableError:
            holder.remove(element)
            raise

    def _base(self) -> int:
        """The first body that is welded to the world, or else the world."""
        bodies = enumerate(self.skeleton.bodies)
        return next((number for number, body in bodies if number and body.link == 0), 0)

    def _model_for(self, link: int) -> Geom | None:
        """A collider on the link, or else on the nearest link above it, or else any."""
        named = self.draft.named["geom"]
        written = [x for x in self.geoms if self.skeleton.written_name("geom", x.id) in named]
        usable = [geom for geom in written if geom.type not in ("plane", "hfield")]
        while link >= 0:
            if on_link := [geom for geom in usable if geom.mounts[0].link == link]:
                return on_link[0]
            link = self.draft.mechanism.links[link].parent
        return usable[0] if usable else None

    def _take_after(self, element: Element, model: Geom | None, geom: Geom) -> None:
        if model:
            originals = {new: old for old, new in self.draft.copies.items()}
            source = originals[self.draft.numbered("geom", model.id)]
            if class_of(source) != class_of(element):
                element.set("class", class_of(source))
            for name, value in source.items():
                if name not in (*_PERSONAL, "class"):
                    element.set(name, value)
        for binding, value in VALUES.stated("geom", geom):
            if model and value != binding.value(model):
                self.draft.put(element, binding.attribute, value)
        masks = {name: getattr(geom, name) for name in ("contype", "conaffinity")}
        if not any(int(stated(element, name) or 1) for name in masks):
            for name, mask in masks.items():
                element.set(name, str(1 if mask is None else mask))

    def _shape(
        self, element: Element, body: int, geom: Geom, mesh: Mesh | None, old_pose: Array | None
    ) -> None:
        """`old_pose` is in the link's frame, as the geom's mount is."""
        draft, placed = self.draft, self.skeleton.bodies[body]
        if geom.type not in _WRITABLE:
            raise UnwritableError(f"a collider of the type {geom.type} is not carried over")
        type_ = "mesh" if geom.type == UNREAD_MESH else geom.type
        unwanted = ["mesh"] if type_ != "mesh" else []
        if type_ not in _ROUND:
            unwanted.append("fromto")
        leave_class(element, tuple(unwanted))
        for name in unwanted:
            element.attrib.pop(name, None)
        draft.put(element, "type", type_, unstated="sphere")
        link_from_frame = placed.link_from_body @ spatial.inverse(draft.frame_from_body(element))
        length = draft.mechanism.link_scales[placed.link]
        size: tuple[float, ...] = ()
        if type_ == "mesh":
            name, link_from_geom = self.assets.for_geom(geom, mesh, link_from_frame)
            draft.put(element, "mesh", name)
            element.attrib.pop("size", None)
        else:
            link_from_geom, size = nearest_shape(
                geom, link_from_frame if old_pose is None else old_pose
            )
        pose = spatial.inverse(link_from_frame) @ link_from_geom
        self.reshaped_bodies.add(body)
        if stated(element, "fromto"):
            self._put_ends(element, pose, size, length)
            return
        if type_ == "plane":
            size = () if old_pose is not None else (0.0, 0.0, 1.0)
        if size:
            old_size = numbers_in(stated(element, "size") or "") or []
            draft.put(element, "size", (*size, *old_size[len(size) :]))
        draft.put_position(element, pose[:3, 3], length)
        if old_pose is None or spatial.angle_between(old_pose, link_from_geom) > draft.slack:
            draft.put_rotation(element, pose[:3, :3], is_round=type_ in (*_ROUND, "plane"))

    def _put_ends(
        self, element: Element, pose: Array, size: tuple[float, ...], length: float
    ) -> None:
        reach = size[1] * pose[:3, 2]
        old = np.array(numbers_in(stated(element, "fromto") or ""))
        if reach @ (old[3:] - old[:3]) < 0:
            reach = -reach
        self.draft.put(element, "fromto", [pose[:3, 3] - reach, pose[:3, 3] + reach], length)
        old_size = numbers_in(stated(element, "size") or "") or []
        self.draft.put(element, "size", (size[0], *old_size[1:]))

    def remove(self, step: Removal) -> None:
        """A geom that has another use, as its body's only picture or for a tendon, just stops."""
        geom, element = self.geoms[step.ref.number], self.draft.part(step.ref)
        owners = self.skeleton["geom_bodyid"]
        pictures = {owners[n] for n in range(len(owners)) if n not in self.skeleton.colliders}
        added = [step.part for step in self.draft.edit.of(Addition)]
        redrawn = {part.mounts[0].link for part in added if part.kind == "geom"}
        is_seen = owners[geom.id] not in pictures and geom.mounts[0].link not in redrawn
        users = self.draft.root.xpath("(tendon|sensor)//*[@*=$name]", name=element.get("name"))
        if (is_seen and owners[geom.id]) or users:
            self.draft.put(element, "contype", "0")
            self.draft.put(element, "conaffinity", "0")
        else:
            element.getparent().remove(element)
            self.reshaped_bodies.add(owners[geom.id])

    def filter(self, step: Filtering) -> None:
        """An <exclude> holds for two whole bodies, so all their geoms must be wanted alike."""
        owners = [self.skeleton["geom_bodyid"][geom.id] for geom in self.geoms]
        collides = np.array(self.draft.mechanism.collides)
        for (first, second), is_on in step.collides.items():
            collides[first, second] = collides[second, first] = is_on
        bodies = {tuple(sorted((owners[i], owners[j]))) for i, j in step.collides}
        plans = {}
        for pair in sorted(bodies):
            members = [[n for n, owner in enumerate(owners) if owner == body] for body in pair]
            wanted = collides[np.ix_(*members)]
            exclusion = self._exclusion(pair)
            if exclusion is None and wanted.any():
                raise UnwritableError("no <exclude> between two bodies gives this filter")
            plans[pair] = exclusion
        for pair, exclusion in plans.items():
            if exclusion is not None:
                exclusion.getparent().remove(exclusion)
                continue
            names = [self.draft.name_of(self.draft.numbered("body", n), "body") for n in pair]
            section = self.draft.section("contact")
            etree.SubElement(section, "exclude", body1=names[0], body2=names[1])

    def _exclusion(self, bodies: tuple[int, ...]) -> Element | None:
        names = {self.skeleton.written_name("body", body) for body in bodies}
        exclusions = self.draft.root.iterfind("contact/exclude")
        return next((x for x in exclusions if {x.get("body1"), x.get("body2")} == names), None)
