"""A mechanism: links, and the parts that are fixed to them or act between them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certify import spatial
from certify.core.model import scales
from certify.core.model.layers import Feature, Layer
from certify.core.model.link import Inertia, Link
from certify.core.model.part import Part, Ref, Source
from certify.core.model.parts import (
    Actuator,
    Equality,
    Geom,
    Load,
    Options,
    Pair,
    Sensor,
    Target,
    Tendon,
)
from certify.core.model.unread import Unread
from certify.spatial import Array

#: The field for each kind of part but joints. A part refers only to joints and to earlier kinds.
PART_FIELDS = {
    "geom": "geoms",
    "load": "loads",
    "target": "targets",
    "pair": "pairs",
    "tendon": "tendons",
    "equality": "equalities",
    "actuator": "actuators",
    "sensor": "sensors",
}
PART_KINDS = tuple(PART_FIELDS)
OPTIONS = Ref("options", 0)


class Body(NamedTuple):
    """A body or link of the file, and where it went when welded bodies were merged.

    Attributes:
        inertia: Its own inertia, in its own frame.
        has_inertial: False for a link of a URDF or of SDFormat that has no <inertial>.
    """

    name: str
    link: int
    link_from_body: Array
    inertia: Inertia | None = None
    source: Source | None = None
    has_inertial: bool = True


class Unsupported(NamedTuple):
    """A piece of physics that cannot be compared."""

    layer: Layer
    what: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Mechanism:
    """Everything physical that a description says. Parents come before their children.

    Attributes:
        gravity: Unit vector in the world, or None if there is no gravity or no stated direction.
        collides: Which pairs of geoms the contact filters let through; None if the format has none.
        unread: What the file states beyond all this.
        left_out: Likewise, but the user has chosen to leave it out.
        root_may_float: Link 0 is a robot's base whose mounting is unknown, so its inertia counts.
        excludes: Whether `collides` leaves out particular pairs of bodies.
        lacks: The features that were taken out, for a comparison with another format.
        digests: The SHA-256 of each file that it was read from; none if it was derived otherwise.
    """

    links: tuple[Link, ...]
    geoms: tuple[Geom, ...] = ()
    loads: tuple[Load, ...] = ()
    targets: tuple[Target, ...] = ()
    pairs: tuple[Pair, ...] = ()
    tendons: tuple[Tendon, ...] = ()
    equalities: tuple[Equality, ...] = ()
    actuators: tuple[Actuator, ...] = ()
    sensors: tuple[Sensor, ...] = ()
    options: Options
    gravity: Array | None = None
    collides: NDArray[np.bool_] | None = None
    bodies: tuple[Body, ...] = ()
    unsupported: tuple[Unsupported, ...] = ()
    unread: tuple[Unread, ...] = ()
    left_out: tuple[Unread, ...] = ()
    root_may_float: bool = False
    excludes: bool = False
    lacks: frozenset[Feature] = frozenset()
    digests: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.gravity, self.collides):
            if array is not None:
                array.flags.writeable = False

    def __getitem__(self, ref: Ref) -> Part:
        if ref.kind == "joint":
            return self.links[ref.number].joint
        return self.options if ref == OPTIONS else self.parts(ref.kind)[ref.number]

    def parts(self, kind: str) -> tuple[Part, ...]:
        """The parts of one of `PART_KINDS`."""
        parts: tuple[Part, ...] = getattr(self, PART_FIELDS[kind])
        return parts

    def with_parts(self, parts: Mapping[str, Collection[Part]], **changes: Any) -> Mechanism:
        """A copy with other parts of some kinds."""
        fields: dict[str, Any] = {PART_FIELDS[kind]: tuple(own) for kind, own in parts.items()}
        return replace(self, **fields, **changes)

    def all_parts(self) -> Iterator[tuple[Ref, Part]]:
        """Joints, then every other part, so that a part follows those it refers to."""
        for number, link in enumerate(self.links):
            yield Ref("joint", number), link.joint
        for kind in PART_KINDS:
            for number, part in enumerate(self.parts(kind)):
                yield Ref(kind, number), part

    def in_scope(self, layers: Collection[Layer]) -> list[Ref]:
        """The parts, joints aside, that these layers are about or that those act on."""
        parts = [(ref, part) for ref, part in self.all_parts() if ref.kind != "joint"]
        wanted: set[Ref] = set()
        for ref, part in reversed(parts):
            stated = (own.layer for own in part.readings() if own.value is not None)
            if part.home in layers or ref in wanted or any(layer in layers for layer in stated):
                wanted.update((ref, *part.refs))
        return [ref for ref, _ in parts if ref in wanted]

    def has_inertia(self, link: int) -> bool:
        """Whether this link's inertia takes part in the dynamics."""
        return self.links[link].moves or (link == 0 and self.root_may_float)

    def geoms_on_neighbours(self) -> NDArray[np.bool_]:
        """For each two geoms, whether a joint other than a free one joins their links."""
        links = np.array([geom.mounts[0].link for geom in self.geoms], dtype=int)
        parents = np.array([-1 if link.type == "free" else link.parent for link in self.links])
        is_on_parent: NDArray[np.bool_] = parents[links, None] == links
        return is_on_parent | is_on_parent.T

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        children: list[list[int]] = [[] for _ in self.links]
        for index, link in enumerate(self.links[1:], 1):
            children[link.parent].append(index)
        return tuple(map(tuple, children))

    @cached_property
    def link_scales(self) -> tuple[float, ...]:
        """Per link, the length in metres that its position tolerances are relative to."""
        weighed = [self.has_inertia(index) for index in range(len(self.links))]
        return scales.link_scales(self.links, self.children, self.geoms, weighed)

    @cached_property
    def widest_scale(self) -> float:
        """No distance from an origin may widen a scale beyond this."""
        return scales.widest_scale(self.links, self.link_scales)

    def world_poses(self, qpos: Array | None = None) -> list[Array]:
        """`world_from_link` for every link, at joint positions in MuJoCo's layout or as written."""
        poses = [spatial.EYE4]
        for link in self.links[1:]:
            local = link.parent_from_link
            if qpos is not None and link.moves:
                own = qpos[link.joint.qpos]
                if link.type == "free":
                    local = spatial.pose(spatial.rotation_of(own[3:]), own[:3])
                elif link.type == "ball":
                    local = local @ spatial.pose(spatial.rotation_of(own))
                else:
                    local = link.pose_at(float(own[0]))
            poses.append(poses[link.parent] @ local)
        return poses
