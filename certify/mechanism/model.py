"""Links, and the parts that are fixed to them or act between them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certify import spatial
from certify.spatial import Array

LAYERS = (
    "kinematics",
    "inertia",
    "limits",
    "passive",
    "actuation",
    "constraints",
    "contact",
    "sensors",
    "options",
)

#: Kinds of part other than joints. A part refers only to joints and to kinds before its own.
PART_KINDS = ("geom", "load", "target", "pair", "tendon", "equality", "actuator", "sensor")

JointType = Literal["world", "hinge", "slide", "ball", "free", "mocap"]
SCALAR_JOINTS = ("hinge", "slide")
POSITION_SIZE = {"world": 0, "mocap": 0, "hinge": 1, "slide": 1, "ball": 4, "free": 7}
VELOCITY_SIZE = {"world": 0, "mocap": 0, "hinge": 1, "slide": 1, "ball": 3, "free": 6}

#: A part's kind and its index among that kind. A joint has the index of its link.
Ref = tuple[str, int]


class Source(NamedTuple):
    file: str
    line: int


class Value(NamedTuple):
    """One quantity of a part. Text is compared exactly, numbers within the tolerance.

    Attributes:
        rule: What a change of convention does to it. `fixed`: nothing. `signed`: sorted numbers
            that turn with the part's direction. `position`: sorted points of the part's coordinate.
            `control`, `rate`: sorted points of an actuator's input, with and without its offset.
            `law`: coefficients with a rule of their own, in `verify.laws`.
    """

    layer: str
    data: tuple[float, ...] | str
    unit: str = ""
    rule: Literal["fixed", "signed", "position", "control", "rate", "law"] = "fixed"


Shape = Literal["vectors", "signed", "lines", "tensor", "plane", "hull", "cloud"]
NO_VECTORS = np.zeros((0, 3))


@dataclass(frozen=True, eq=False)
class Mount:
    """Geometry that a part fixes on a link, in the link's frame.

    Attributes:
        point: Where it is, or None if only directions matter.
        vectors: Rows whose meaning `shape` gives. `vectors`: each in turn. `signed`: likewise, but
            they turn with the part's direction. `lines`: in any order and of either sign.
            `tensor`: a symmetric matrix. `plane`: the normal; `point` is any point of the plane.
            `hull`: vertices of a convex shape. `cloud`: an unordered set of points.
    """

    layer: str
    label: str
    link: int
    point: Array | None
    vectors: Array = field(default_factory=lambda: NO_VECTORS)
    shape: Shape = "vectors"


@dataclass(frozen=True, eq=False)
class Part:
    """A joint, geom, tendon, actuator, sensor or the like.

    Attributes:
        type: What sort of its kind it is. Only parts of one type can be the same.
        refs: The parts that it acts on or reads, in order.
        groups: Unordered sets of parts that it depends on, by role.
        address: Its place in the simulator's arrays, by array: `ctrl`, `act`, `sensordata`, ...
        readout: What each block of a sensor's output is; `gauge.derive` lists the words.
        turned: The same part written from its other end, if that means the same.
    """

    kind: str
    name: str
    layer: str
    type: str
    values: Mapping[str, Value] = field(default_factory=dict)
    mounts: tuple[Mount, ...] = ()
    refs: tuple[Ref, ...] = ()
    groups: Mapping[str, frozenset[Ref]] = field(default_factory=dict)
    address: Mapping[str, range] = field(default_factory=dict)
    readout: tuple[str, ...] = ()
    source: Source | None = None
    turned: Part | None = None

    def numbers(self, quantity: str) -> tuple[float, ...]:
        """A numeric quantity, or nothing where the part lacks it."""
        value = self.values.get(quantity)
        return () if value is None or isinstance(value.data, str) else value.data


@dataclass(frozen=True, eq=False)
class Inertia:
    """Mass, centre of mass, and the inertia tensor about that centre."""

    mass: float
    com: Array
    tensor: Array

    def moved(self, new_from_old: Array) -> Inertia:
        rotation = new_from_old[:3, :3]
        com = spatial.apply(new_from_old, self.com)
        return Inertia(self.mass, com, rotation @ self.tensor @ rotation.T)

    @staticmethod
    def total(pieces: list[Inertia]) -> Inertia:
        """The inertia of pieces welded together, all given in one frame."""
        pieces = [piece for piece in pieces if piece.mass or piece.tensor.any()]
        if len(pieces) == 1 and pieces[0].mass:
            return pieces[0]
        mass = sum(piece.mass for piece in pieces)
        com, tensor = np.zeros(3), np.zeros((3, 3))
        for piece in pieces if mass else ():
            com += piece.mass / mass * piece.com
        for piece in pieces:
            arm = spatial.skew(piece.com - com)
            tensor += piece.tensor - piece.mass * arm @ arm
        return Inertia(mass, com, tensor)

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """Principal moments in ascending order, and their axes as columns."""
        moments, axes = np.linalg.eigh(self.tensor)
        return moments, axes


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid link with the one joint that carries it. Link 0 is the world.

    The link's frame has the orientation of the body that holds the joint, and its origin at the
    joint's anchor.

    Attributes:
        parent_from_link: The pose at joint position `ref`. For a free joint, only a start pose.
        axis: Unit vector in the link's frame; zero unless the joint is a hinge or a slide.
        anchor_in_body: The link's origin in the frame of the body that holds the joint.
        inertia_source: Where the inertia is written, if one element gives it.
        inertia_from_geoms: Whether the compiler worked the inertia out from geoms.
    """

    name: str
    parent: int
    joint: Part
    parent_from_link: Array
    axis: Array
    ref: float
    inertia: Inertia
    anchor_in_body: Array
    source: Source | None = None
    inertia_source: Source | None = None
    inertia_from_geoms: bool = False

    @property
    def type(self) -> str:
        return self.joint.type

    def pose_at(self, position: float) -> Array:
        """`parent_from_link` with a hinge or slide at this position."""
        step = position - self.ref
        if step == 0 or self.type not in SCALAR_JOINTS:
            return self.parent_from_link
        if self.type == "slide":
            return self.parent_from_link @ spatial.pose(position=step * self.axis)
        return self.parent_from_link @ spatial.pose(spatial.rotation_about(self.axis, step))


class Body(NamedTuple):
    """A body or link of the file, and where it went when welded bodies were merged."""

    name: str
    link: int
    link_from_body: Array


@dataclass(frozen=True, eq=False)
class Mechanism:
    """Everything physical that a description says. Parents come before their children.

    Attributes:
        gravity: Unit vector in the world, or None if there is no gravity or no stated direction.
        collides: Which pairs of geoms the contact filters let through; None if the format has none.
        unsupported: Layer and reason for each piece of physics that cannot be compared.
        root_may_float: Link 0 is a robot's base whose mounting is unknown, so its inertia counts.
        excludes: Whether `collides` leaves out particular pairs of bodies.
    """

    links: tuple[Link, ...]
    parts: Mapping[str, tuple[Part, ...]]
    options: Part
    gravity: Array | None
    collides: NDArray[np.bool_] | None
    bodies: tuple[Body, ...]
    unsupported: tuple[tuple[str, str], ...] = ()
    root_may_float: bool = False
    excludes: bool = False

    def __getitem__(self, ref: Ref) -> Part:
        kind, index = ref
        return self.links[index].joint if kind == "joint" else self.parts[kind][index]

    def all_parts(self) -> Iterator[tuple[Ref, Part]]:
        """Joints, then every other part, so that a part follows those it refers to."""
        for index, link in enumerate(self.links):
            yield ("joint", index), link.joint
        for kind in PART_KINDS:
            for index, part in enumerate(self.parts[kind]):
                yield (kind, index), part

    def has_inertia(self, link: int) -> bool:
        """Whether this link's inertia takes part in the dynamics."""
        return self.links[link].type not in ("world", "mocap") or (
            link == 0 and self.root_may_float
        )

    def size_of(self, array: str) -> int:
        """The length of one of the simulator's arrays."""
        return self._array_sizes.get(array, 0)

    @cached_property
    def _array_sizes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for _, part in self.all_parts():
            for array, place in part.address.items():
                sizes[array] = sizes.get(array, 0) + len(place)
        return sizes

    @cached_property
    def uses(self) -> dict[Ref, str]:
        """What refers to each part and what it may touch, which may be all that sets it apart."""
        uses: dict[Ref, list[str]] = {}
        for _, part in self.all_parts():
            for ref in (*part.refs, *(ref for group in part.groups.values() for ref in group)):
                uses.setdefault(ref, []).append(part.type)
        for index, count in enumerate([] if self.collides is None else self.collides.sum(axis=1)):
            uses.setdefault(("geom", index), []).append(str(count))
        return {ref: " ".join(sorted(words)) for ref, words in uses.items()}

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.links]
        for index, link in enumerate(self.links[1:], 1):
            children[link.parent].append(index)
        return children

    @cached_property
    def slides_above(self) -> list[bool]:
        """Per link, whether its own joint or one above it can translate."""
        result = [False]
        for link in self.links[1:]:
            result.append(link.type in ("slide", "free") or result[link.parent])
        return result

    @cached_property
    def link_scales(self) -> list[float]:
        """Per link, the length in metres that its position tolerances are relative to.

        It is the radius of gyration plus a tenth of the longest offset written for the link, since
        a rounded file blurs each offset in proportion. Placeholder inertias can have any radius,
        so that is capped by the link's geometry. A massless link takes its children's scale, or
        else a tenth of its geometry's.
        """
        reach = [
            max(
                spatial.norm(link.anchor_in_body),
                spatial.norm(link.inertia.com) if self.has_inertia(index) else 0.0,
                *(
                    spatial.norm(self.links[child].parent_from_link[:3, 3])
                    for child in self.children[index]
                    if self.links[child].type != "free"
                ),
            )
            for index, link in enumerate(self.links)
        ]
        bulk = [max(own, 0.1 * max(reach[1:], default=0.0)) for own in reach]
        meshes = [0.0] * len(self.links)
        for geom in self.parts["geom"]:
            mount = geom.mounts[0]
            bulk[mount.link] = max([bulk[mount.link], *geom.numbers("size")])
            if mount.shape == "hull":
                radius = float(spatial.norms(mount.vectors - mount.point).max())
                meshes[mount.link] = max(meshes[mount.link], radius)
        scales = [0.0] * len(self.links)
        for index in reversed(range(len(self.links))):
            inertia = self.links[index].inertia
            if inertia.mass > 0 and self.has_inertia(index):
                radius = (abs(inertia.tensor.trace()) / (2 * inertia.mass)) ** 0.5
                scales[index] = min(radius, bulk[index] or radius) + 0.1 * reach[index]
            else:
                inherited = max((scales[child] for child in self.children[index]), default=0.0)
                scales[index] = max(inherited, 0.1 * reach[index]) or 0.1 * (
                    bulk[index] or meshes[index]
                )
        return [max(scale, 1e-6) for scale in scales]

    def world_poses(self, qpos: Array | None = None) -> list[Array]:
        """`world_from_link` for every link, at joint positions in MuJoCo's layout or as written."""
        poses = [spatial.EYE4]
        for link in self.links[1:]:
            local = link.parent_from_link
            if qpos is not None and link.type != "mocap":
                place = link.joint.address["qpos"]
                own = qpos[place.start : place.stop]
                if link.type == "free":
                    local = spatial.pose(spatial.rotation_of(own[3:]), own[:3])
                elif link.type == "ball":
                    local = local @ spatial.pose(spatial.rotation_of(own))
                else:
                    local = link.pose_at(float(own[0]))
            poses.append(poses[link.parent] @ local)
        return poses
