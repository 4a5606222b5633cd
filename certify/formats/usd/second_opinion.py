"""Hold the mechanism that we read from a stage against what USD's own physics parser found.

Where they disagree, that layer cannot be compared, and so gets no certificate. The parser gives
joints, colliders and materials. It gives no masses, and nothing of other makers' schemas.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism, Unsupported
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Geom
from certify.core.model.quantities import ENDLESS
from certify.spatial import Array

#: The parser works in single precision. This is relative to a number, or to the robot's size.
_ROUNDING = 2e-5

#: Two convex shapes that reach equally far in these directions are taken to be the same.
_DIRECTIONS = np.array(list(np.ndindex(3, 3, 3)), dtype=float) - 1


class Drive(NamedTuple):
    stiffness: float
    damping: float
    most_force: float


class Motion(NamedTuple):
    """A `hinge`, a `slide` or a `ball`, along the joint frame's axis of this number."""

    type: str
    axis: int
    range: tuple[float, float]
    drive: Drive | None


class Joint(NamedTuple):
    """`frames` are the joint's frame in each of its `bodies`. An empty path is the world."""

    path: str
    bodies: tuple[str, str]
    frames: tuple[Array, Array]
    motions: list[Motion]
    closes_loop: bool


class Collider(NamedTuple):
    """`axis` is the number of a capsule's or a cylinder's. `points` are a mesh's."""

    path: str
    body: str
    type: str
    body_from_shape: Array
    size: list[float]
    axis: int
    points: Array | None
    materials: list[dict[str, float]]


class Parsed(NamedTuple):
    """What the parser found, in metres, kilograms and radians. Prims go by their paths."""

    bodies: list[str]
    joints: list[Joint]
    colliders: list[Collider]


class Opinion(NamedTuple):
    """`outcome` is for the certificate, and says how much the parser has confirmed."""

    outcome: str
    objections: tuple[Unsupported, ...]


def opinion(parsed: Parsed, mechanism: Mechanism) -> Opinion:
    objections = tuple(
        Unsupported(layer, f"USD's own parser reads {what} of {path} otherwise than certify does")
        for layer, what, path in _Comparison(parsed, mechanism).disagreements()
    )
    outcome = f"agrees on {len(parsed.joints)} joints and {len(parsed.colliders)} colliders"
    seen = {collider.path for collider in parsed.colliders}
    if unseen := sum(_path(geom) not in seen for geom in mechanism.geoms):
        outcome += f", and does not see {unseen} more colliders"
    return Opinion("disagrees" if objections else outcome, objections)


#: The layer, the quantity in words, and the prim.
_Disagreements = Iterator[tuple[Layer, str, str]]


class _Comparison:
    """All geometry is compared in our world, with the joints where the stage writes them."""

    def __init__(self, parsed: Parsed, mechanism: Mechanism) -> None:
        self.parsed, self.mechanism = parsed, mechanism
        self.world_from_link = mechanism.world_poses()
        self.bodies = {body.source.prim: body for body in mechanism.bodies if body.source}
        self.size = max(mechanism.link_scales) + np.abs(self.world_from_link)[:, :3, 3].max()
        self.parts: dict[tuple[str, str], list[Ref]] = defaultdict(list)
        for ref, part in mechanism.all_parts():
            self.parts[ref.kind, _path(part)].append(ref)

    def disagreements(self) -> _Disagreements:
        if strays := set(self.parsed.bodies) ^ self.bodies.keys():
            yield Layer.KINEMATICS, "the rigid body", min(strays)
            return
        paths = {joint.path for joint in self.parsed.joints}
        for link in self.mechanism.links:
            if link.type in ("hinge", "slide", "ball") and _path(link.joint) not in paths:
                yield Layer.KINEMATICS, "the joint", _path(link.joint)
        for joint in self.parsed.joints:
            yield from ((layer, what, joint.path) for layer, what in self._of_joint(joint))
        yield from self._of_the_world()
        for collider in self.parsed.colliders:
            if what := self._of_collider(collider):
                yield Layer.CONTACT, what, collider.path

    def _of_the_world(self) -> _Disagreements:
        """Our world may be turned against the stage's, but every joint to it must agree on how."""
        first = None
        for joint in self.parsed.joints:
            on_bodies = [body in self.bodies for body in joint.bodies]
            if sum(on_bodies) != 1 or joint.closes_loop or self.parts["equality", joint.path]:
                continue
            end = on_bodies.index(True)
            world_from_joint = self._world_from_body(joint.bodies[end]) @ joint.frames[end]
            world_from_stage = world_from_joint @ spatial.inverse(joint.frames[1 - end])
            if first is None:
                first = world_from_stage
            elif not self._same_poses(first, world_from_stage):
                yield Layer.KINEMATICS, "the frames", joint.path

    def _world_from_body(self, path: str) -> Array:
        body = self.bodies[path]
        return self.world_from_link[body.link] @ body.link_from_body

    def _same_places(self, first: Array, second: Array) -> bool:
        return bool(np.abs(first - second).max(initial=0.0) <= _ROUNDING * self.size)

    def _same_poses(self, first: Array, second: Array) -> bool:
        same_place = self._same_places(first[:3, 3], second[:3, 3])
        return same_place and _same_directions(first[:3, :3], second[:3, :3])

    def _of_joint(self, joint: Joint) -> Iterator[tuple[Layer, str]]:
        frames = [
            self._world_from_body(body) @ frame
            for body, frame in zip(joint.bodies, joint.frames, strict=True)
            if body in self.bodies
        ]
        if not frames:
            return
        ties = self.parts["equality", joint.path]
        numbers = [ref.number for ref in self.parts["joint", joint.path]]
        if not numbers and (joint.closes_loop or ties or joint.motions):
            if not self._is_tied_at(ties, frames):
                yield Layer.CONSTRAINTS, "the loop"
            return
        if not self._same_poses(frames[0], frames[-1]):
            yield Layer.KINEMATICS, "the frames"
        if not joint.motions:
            links = {self.bodies[body].link for body in joint.bodies if body in self.bodies}
            if len(links) > 1 or numbers:
                yield Layer.KINEMATICS, "the type"
            return
        sense = 1 if self._moves(numbers[0], joint.bodies[1]) else -1
        motions = joint.motions
        if self.mechanism.links[numbers[0]].type == "ball" and _turns_freely(joint):
            motions = [motions[0]._replace(type="ball")]
        if [self.mechanism.links[n].type for n in numbers[::sense]] != [x.type for x in motions]:
            yield Layer.KINEMATICS, "the type"
            return
        for number, motion in zip(numbers[::sense], motions, strict=True):
            yield from self._of_motion(number, motion, frames[-1], sense)

    def _moves(self, number: int, body: str) -> bool:
        """Whether the joint of the link with this number carries the body."""
        link = self.bodies[body].link if body in self.bodies else 0
        while link > number:
            link = self.mechanism.links[link].parent
        return link == number

    def _is_tied_at(self, ties: list[Ref], frames: list[Array]) -> bool:
        """A hinge is held at two points, to either side of its anchor."""
        points = [
            spatial.apply(self.world_from_link[mount.link], mount.point)
            for tie in ties
            for mount in self.mechanism[tie].mounts
            if mount.point is not None
        ]
        if not points or len(frames) < 2:
            return bool(points)
        anchors = np.array(frames)[:, :3, 3]
        return self._same_places(np.mean(points, axis=0), anchors.mean(axis=0))

    def _of_motion(
        self, number: int, motion: Motion, world_from_joint: Array, sense: int
    ) -> Iterator[tuple[Layer, str]]:
        link, world_from_link = self.mechanism.links[number], self.world_from_link[number]
        if not self._same_places(world_from_link[:3, 3], world_from_joint[:3, 3]):
            yield Layer.KINEMATICS, "the position"
        if motion.type == "ball":
            return
        axis = world_from_link[:3, :3] @ link.axis
        if not _same_directions(axis, sense * world_from_joint[:3, motion.axis]):
            yield Layer.KINEMATICS, "the axis"
        if not _same_numbers(_range_of(link), motion.range):
            yield Layer.LIMITS, "the limits"
        if not _same_numbers(self._drives_on(number), motion.drive or ()):
            yield Layer.ACTUATION, "the drive"

    def _drives_on(self, number: int) -> list[float]:
        """The numbers of each `Drive` that the prim of a link's joint gives to that joint."""
        numbers: list[float] = []
        for ref in self.parts["actuator", _path(self.mechanism.links[number].joint)]:
            actuator = self.mechanism.actuators[ref.number]
            if actuator.refs == (Ref("joint", number),) and actuator.bias:
                most = actuator.force_range[1] if actuator.force_range else math.inf
                numbers += Drive(-actuator.bias[1], -actuator.bias[2], most)
        return numbers

    def _of_collider(self, collider: Collider) -> str | None:
        geoms = [self.mechanism.geoms[ref.number] for ref in self.parts["geom", collider.path]]
        if [geom.type for geom in geoms] != [collider.type] or collider.body not in self.bodies:
            return "the shape"
        geom, body = geoms[0], self.bodies[collider.body]
        if geom.mounts[0].link != body.link:
            return "the body"
        if not self._same_solid(geom, collider, body.link_from_body @ collider.body_from_shape):
            return "the size or the place"
        if any(
            x.kind == "GeomSubset" and x.anchors[0].name == geom.name for x in self.mechanism.unread
        ):
            return None  # The parser lists the materials of its parts, which we know to be unread.
        for material in collider.materials:
            ours = [geom.surface.get(name, 0.0) for name in material]
            if not _same_numbers(ours, list(material.values())):
                return "the material"
        return None

    def _same_solid(self, geom: Geom, collider: Collider, link_from_shape: Array) -> bool:
        mount, axes = geom.mounts[0], link_from_shape[:3, :3].T
        if collider.points is not None:
            points = spatial.apply(link_from_shape, collider.points)
            reaches = [(corners @ _DIRECTIONS.T).max(axis=0) for corners in (mount.vectors, points)]
            return self._same_places(*reaches)
        if mount.point is None or not self._same_places(mount.point, link_from_shape[:3, 3]):
            return False
        if collider.type == "box":
            edges = axes * np.array(collider.size)[:, None]
            reaches = [np.abs(e @ _DIRECTIONS.T).sum(axis=0) for e in (mount.vectors, edges)]
            return self._same_places(*reaches)
        if collider.type != "sphere":
            tilt = spatial.cross(mount.vectors[0], axes[collider.axis])
            if not _same_directions(tilt, spatial.ORIGIN):
                return False
        return _same_numbers(geom.size or (), collider.size)


def _turns_freely(joint: Joint) -> bool:
    """Whether a D6 joint has three rotations, with no limit and no drive."""
    return joint.motions == [Motion("hinge", n, (-math.inf, math.inf), None) for n in range(3)]


def _path(part: Part) -> str:
    return part.source.prim if part.source else ""


def _range_of(link: Link) -> tuple[float, float]:
    if link.joint.crossed_range:
        return link.joint.crossed_range[::-1]
    return link.joint.range or (-math.inf, math.inf)


def _same_directions(first: Array, second: Array) -> bool:
    return bool(np.abs(first - second).max() <= _ROUNDING)


def _same_numbers(first: Sequence[float], second: Sequence[float]) -> bool:
    if len(first) != len(second):
        return False
    ours, parsed = np.clip([first, second], -ENDLESS, ENDLESS)
    return bool(np.allclose(ours, parsed, rtol=_ROUNDING, atol=1e-8))
