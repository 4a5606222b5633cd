"""The bodies, joints, geoms and sites of a canonical MJCF."""

from __future__ import annotations

import itertools
from functools import cached_property
from typing import Any

import numpy as np
from lxml import etree

from certify import spatial
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.model.part import Mount, Part, Ref
from certify.core.model.parts import UNREAD_MESH, Geom, Sensor, Solid
from certify.formats.canonical.form import Form
from certify.formats.canonical.markup import add, placed, shape_of
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description
from certify.formats.mjcf.canonical.pieces import Pieces
from certify.formats.mjcf.defaults import with_defaults
from certify.formats.mjcf.elements import attributes
from certify.formats.mjcf.reading import expanded
from certify.formats.xml import Element
from certify.spatial import Array

_INTANGIBLE = {"contype": "0", "conaffinity": "0"}


class Bodies:
    """One body per link with mass. A massless link's joint goes into its child's body.

    It is the `Scene` in which the other parts are written.

    Attributes:
        of_link: Each link's body, and the link's pose in it.
        of_geom: Each geom's body. Geoms that filters or sensors tell apart sit in welded bodies.
    """

    def __init__(self, root: Element, form: Form, description: Description) -> None:
        self.root, self.description = root, description
        self.form, self.mechanism = form, form.mechanism
        self.skeleton = Skeleton(description.model, description.origins)
        self.assets, self.world = add(root, "asset"), add(root, "worldbody")
        self.of_link: dict[int, tuple[Element, Array]] = {0: (self.world, spatial.EYE4)}
        self.of_geom: list[Element] = []
        self._sites: dict[tuple[Any, ...], str] = {}
        self._assets: dict[tuple[str, int], str] = {}
        self.pieces = Pieces(form, self.skeleton)
        self._geom_ids = {self.skeleton.name("geom", n): n for n in range(description.model.ngeom)}
        self._rays = [part for part in self.mechanism.sensors if part.type == "rangefinder"]
        #: Rangefinders see every geom that is not transparent, and must see only their targets.
        self.unseen = {"rgba": "0 0 0 0"} if self._rays else {}
        self.of_target: list[Element] = []
        self._add_links()
        self._add_geoms()
        self._add_loads()
        self._add_targets()

    def witness(self) -> Witness:
        """A link's frame in MuJoCo has the axes of the body that holds its joint."""
        places = {body: place for place, body in enumerate(self.world.iter("worldbody", "body"))}
        as_written = sorted(self.of_link, key=lambda link: (places[self.of_link[link][0]], link))
        numbers, links = {link: number for number, link in enumerate(as_written)}, {}
        for index, entry in self.form.links.items():
            frame = spatial.pose(self.of_link[entry.b][1][:3, :3]) @ entry.b_from_a
            links[index] = LinkMap(numbers[entry.b], frame, entry.sign, entry.offset)
        return Witness(links)

    def _add_links(self) -> None:
        links, poses, chain, floating = self.mechanism.links, self.mechanism.world_poses(), [], 0
        old_bodies = {entry.b: self.skeleton.holders[n][0] for n, entry in self.form.links.items()}
        self.pieces.place(0, self.world)
        for index, link in enumerate(links[1:], 1):
            chain.append(index)
            if (
                not link.inertia.mass
                and (link.is_scalar or link.type == "ball")
                and self.mechanism.children[index]
            ):
                continue
            parent = links[chain[0]].parent
            pose = spatial.inverse(poses[parent]) @ poses[index]
            if link.type == "free" and link.joint.rest_pose is None:
                pose, floating = self._start_pose(index, poses, floating), floating + 1
            above = self._holder(parent, self.skeleton["body_parentid"][old_bodies[chain[0]]])
            body = add(above, "body", name=f"link{index}", **placed(pose))
            if link.type == "mocap":
                body.set("mocap", "true")
            self.pieces.place(index, body)
            for member in chain:
                self.of_link[member] = body, spatial.inverse(poses[index]) @ poses[member]
                self._add_joint(member)
            chain = []

    def _holder(self, link: int, old_body: int) -> Element:
        """A link's body, or the welded one that takes what the original has on `old_body`."""
        is_split = bool(self.pieces.covers) and link in self.pieces.massive
        is_on_it = self.form.links[self.skeleton.bodies[old_body].link].b == link
        return self.pieces.holder(old_body) if is_split and is_on_it else self.of_link[link][0]

    def _add_loads(self) -> None:
        for number, load in enumerate(self.mechanism.loads):
            index = load.mounts[0].link
            if load.compensated_mass is not None:
                self.pieces.compensate(index, load.compensated_mass)
            if load.shape and load.fluid_coefficients:
                values = self._solid(load.shape, load, self._geom_ids[load.name]) | self.unseen
                values |= {"fluidshape": "ellipsoid", "fluidcoef": load.fluid_coefficients[1:]}
                body = self._holder(index, self.skeleton["geom_bodyid"][self._geom_ids[load.name]])
                add(body, "geom", name=f"load{number}", **_INTANGIBLE, **values)

    def _add_targets(self) -> None:
        """A rangefinder ignores its own body, so what each one ignores gets a body apart."""
        holders: dict[tuple[int, tuple[bool, ...]], Element] = {}
        for number, target in enumerate(self.mechanism.targets):
            link, ref = target.mounts[0].link, Ref("target", number)
            sort = link, tuple(ref in ray.groups["ignored surfaces"] for ray in self._rays)
            if sort not in holders:
                holders[sort] = add(self.of_link[link][0], "body", name=f"seen{len(holders)}")
            self.of_target.append(holders[sort])
            values = self._solid(target.type, target, self._geom_ids[target.name])
            add(holders[sort], "geom", name=f"target{number}", **_INTANGIBLE, **values)

    def _start_pose(self, root: int, poses: list[Array], place: int) -> Array:
        """Free bodies start in a row along x, high enough to clear the plane z = 0."""
        members = {root}
        for index, link in enumerate(self.mechanism.links):
            members |= {index} if link.parent in members else set()
        depths = [0.0]
        for geom in (geom for geom in self.mechanism.geoms if geom.mounts[0].link in members):
            mount = geom.mounts[0]
            points = mount.vectors if mount.holds_points else np.array([mount.point])
            depths.append(
                sum(geom.size or ()) - spatial.apply(poses[mount.link], points)[:, 2].min()
            )
        return spatial.pose(position=[place, 0, round(max(depths) + 0.01037, 2)])

    def _add_joint(self, index: int) -> None:
        link, (body, pose) = self.mechanism.links[index], self.of_link[index]
        if link.type == "mocap":
            return
        values = attributes(link.joint)
        anchor = pose[:3, 3] if link.type != "free" else None
        axis = pose[:3, :3] @ link.axis if link.is_scalar else None
        add(body, "joint", name=f"joint{index}", type=link.type, pos=anchor, axis=axis, **values)

    def _add_geoms(self) -> None:
        mechanism, holders = self.mechanism, dict[tuple[Any, ...], Element]()
        geoms = mechanism.geoms
        whole = [
            part.groups["geoms"]
            for _, part in mechanism.all_parts()
            if part.type in ("touch", "body")
        ]
        ignored = self._ignored()
        for number, geom in enumerate(geoms):
            link = geom.mounts[0].link
            body = self._holder(link, self.skeleton["geom_bodyid"][geom.id])
            sort = (
                link,
                body,
                ignored[number].tobytes(),
                tuple(("geom", number) in group for group in whole),
            )
            if sort not in holders:
                taken = sum(other[0] == link for other in holders)
                is_free = not any(other[1] is body for other in holders)
                alone = is_free and not (body is self.world and ignored[number].any())
                holders[sort] = body if alone else add(body, "body", name=f"link{link}_{taken}")
            self.of_geom.append(holders[sort])
            self._add_geom(number, geom)
        pairs = {
            (self.of_geom[a], self.of_geom[b]): None
            for a, b in np.argwhere(np.triu(ignored)).tolist()
        }
        self.excludes = list(
            dict.fromkeys(tuple(sorted(body.get("name", "") for body in pair)) for pair in pairs)
        )

    def _ignored(self) -> Array:
        """The pairs of geoms that only an exclude keeps apart."""
        mechanism, geoms = self.mechanism, self.mechanism.geoms
        kinds = np.array([geom.contype for geom in geoms], dtype=int)
        likes = np.array([geom.conaffinity for geom in geoms], dtype=int)
        links = np.array([geom.mounts[0].link for geom in geoms], dtype=int)
        parents = np.array([self._holder_above(link) for link in links.tolist()], dtype=int)
        moving = np.array(
            [mechanism.links[link].type not in ("world", "mocap") for link in links], dtype=bool
        )
        allowed = (kinds[:, None] & likes) != 0
        allowed = (allowed | allowed.T) & (links[:, None] != links) & (moving[:, None] | moving)
        if mechanism.options.flags["filterparent"] == "on":
            child = (parents[:, None] == links) & (links != 0)
            allowed &= ~(child | child.T)
        for pair in mechanism.pairs:
            for first, second in itertools.permutations(index for _, index in pair.refs):
                allowed[first, second] = False
        return allowed & ~np.asarray(mechanism.collides)

    def _holder_above(self, link: int) -> int:
        body = self.of_link[link][0]
        while link and self.of_link[link][0] is body:
            link = self.mechanism.links[link].parent
        return link

    def _add_geom(self, number: int, geom: Geom) -> None:
        solid = self._solid("mesh" if geom.type == UNREAD_MESH else geom.type, geom, geom.id)
        values = solid | attributes(geom) | self.unseen
        add(self.of_geom[number], "geom", name=f"geom{number}", **values)

    def _solid(self, type_: str, part: Solid, old: int) -> dict[str, Any]:
        """The attributes that shape and place a geom. `old` is its id in the original."""
        pose, size = shape_of(part.mounts[0], part.size or ())
        link, frame = self.skeleton.frame("geom", old)
        as_written = self.form.links[link].b_from_a @ frame
        if type_ == "plane" and part.kind == "target":  # To a ray, a plane has edges.
            return {"type": type_, "size": self.skeleton["geom_size"][old], **placed(as_written)}
        if type_ not in ("mesh", "hfield"):
            return {"type": type_, "size": (0, 0, 1) if type_ == "plane" else size, **placed(pose)}
        asset = self.skeleton["geom_dataid"][old]
        if type_ == "mesh":
            centred = self.skeleton.local_pose("mesh_pos", "mesh_quat", asset)
            as_written = as_written @ spatial.inverse(centred)
        return {"type": type_, **placed(as_written), type_: self._asset(type_, asset)}

    @cached_property
    def _spelt_out(self) -> Element:
        """The original's tree, with the assets of attached models in it."""
        description = self.description
        is_whole = description.root.find("asset/model") is None
        return description.root if is_whole else expanded(description).root

    def _asset(self, tag: str, index: int) -> str:
        """Refer to the same file, with what its class gave it written out."""
        if (tag, index) not in self._assets:
            source = self._spelt_out.findall(f"asset/{tag}")[index]
            holders = list(with_defaults(source))[::-1]
            stated = {k: v for holder in holders for k, v in holder.items()}
            self._assets[tag, index] = name = f"{tag}{len(self._assets)}"
            kept = {
                k: v for k, v in sorted(stated.items()) if k not in ("class", "name", "material")
            }
            etree.SubElement(self.assets, tag, {"name": name} | kept)
        return self._assets[tag, index]

    def name(self, ref: Ref) -> str:
        return f"{ref.kind}{ref.number}"

    def written_at(self, ref: Ref) -> float:
        return 0.0

    def body(self, link: int) -> Element:
        return self.of_link[link][0]

    def holder(self, part: Part) -> Element:
        (group,) = part.groups.values()
        if group:
            kind, number = min(group)
            return (self.of_geom if kind == "geom" else self.of_target)[number]
        link = part.mounts[0].link if part.mounts else 0
        return add(self.body(link), "body", name=f"link{link}_bare{len(self.body(link))}")

    def covered(self, sensor: Sensor) -> Element | None:
        root = self.pieces.covers.get(self.mechanism.sensors.index(sensor))
        return None if root is None else self.pieces.holder(root)

    def pulley(self, mount: Mount, name: str, type_: str, radius: float) -> None:
        values = {**_INTANGIBLE, **placed(shape_of(mount, ())[0]), **self.unseen}
        add(self.body(mount.link), "geom", name=name, type=type_, size=(radius, radius), **values)

    def site(
        self,
        mount: Mount,
        part: Sensor | None = None,
        body: Element | None = None,
        pose: Array | None = None,
    ) -> str:
        at_mount, size = shape_of(mount, part.sizes.get("site") if part else ())
        shape = {"type": part.shapes["site"], "size": size} if part else {}
        body = self.of_link[mount.link][0] if body is None else body
        site = add(body, "site", name="", **placed(at_mount if pose is None else pose), **shape)
        known = body, *site.values()
        if known in self._sites:
            body.remove(site)
        else:
            site.set("name", self._sites.setdefault(known, f"site{len(self._sites)}"))
        return self._sites[known]
