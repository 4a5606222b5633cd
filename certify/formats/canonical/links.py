"""Canonical frames, signs and zeros for the links, chosen from the root down."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from certify import spatial
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.model.graph import Palette, outline
from certify.core.model.landmarks import Landmark, Landmarks, arms, meeting
from certify.core.model.layers import LAYERS
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.formats.canonical import parts
from certify.formats.canonical.order import Key, along, side, ties
from certify.spatial import EYE3, EYE4, Array
from certify.tasks import Task

#: A landmark shorter than this fixes no direction. One far shorter than the longest is passed over.
_ROUND, _SHARE, _MAX_CANDIDATES = 7.3e-5, 0.0937, 24


@dataclass(eq=False)
class Node:
    """One canonical choice for a link.

    Attributes:
        entry: Its canonical frame from its own, and its joint's sign and offset.
        placement: Its canonical frame in its parent's, with the joint at the canonical zero.
        children: In canonical order; each is a run of equal children, each with its equal choices.
    """

    index: int
    entry: LinkMap
    placement: Array
    own: list[str | float] = field(default_factory=list)
    children: list[list[list[Node]]] = field(default_factory=list)

    def key(self) -> Key:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield from node.own
            waiting += [choices[0] for run in node.children[::-1] for choices in run]


class Chooser:
    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        refs = [ref for ref, _ in mechanism.all_parts() if ref.kind != "joint"]
        self.marks = Landmarks(mechanism, LAYERS, refs)
        _pin_by_equalities(mechanism, self.marks.pins)
        self.outline = outline(mechanism, refs, Palette())
        self._below: dict[tuple[int, bytes], list[list[list[Node]]]] = {}

    def choices(self, index: int = 0, above: Array = EYE4) -> Task[list[Node]]:
        """The equally good choices for a link. `above` is its parent's canonical frame change."""
        nodes = list(self._candidates(index, above))
        for node in nodes:
            known = index, (np.round(node.entry.b_from_a, 9) + 0.0).tobytes()
            if known not in self._below:
                children = []
                for child in self.mechanism.children[index]:
                    children.append((yield self.choices(child, node.entry.b_from_a)))
                self._below[known] = ties(children, lambda choices: choices[0].key())
            node.own, node.children = list(self._own_key(node)), self._below[known]
        return ties(nodes, Node.key)[0]

    def _own_key(self, node: Node) -> Iterator[str | float]:
        mechanism, link = self.mechanism, self.mechanism.links[node.index]
        yield link.type
        yield from [float(self.outline.sizes[node.index]), *node.placement[:3, 3].tolist()]
        yield from (node.entry.sign * node.entry.b_from_a[:3, :3] @ link.axis).tolist()
        yield from node.placement[:3, :3].ravel().tolist()
        if mechanism.has_inertia(node.index) and link.inertia.mass:
            inertia = link.inertia.moved(node.entry.b_from_a)
            yield from (inertia.mass, *inertia.com.tolist())
            yield from (inertia.tensor / (abs(inertia.tensor.trace()) or 1.0)).ravel().tolist()
        witness = Witness({node.index: node.entry})
        refs = Ref("joint", node.index), *self.outline.local[node.index]
        restated = [parts.direct(witness, mechanism, ref) for ref in refs]
        for run in ties(restated, parts.key):
            for part in run:
                yield from parts.key(part)

    def _candidates(self, index: int, above: Array) -> Iterator[Node]:
        link, pins = self.mechanism.links[index], self.marks.pins[index]
        sign = side(above[:3, :3] @ link.parent_from_link[:3, :3] @ link.axis)
        marks, length = self.marks.own[index], self.mechanism.link_scales[index]
        if link.type == "slide":
            zero = _pinned(pins, link.ref)
            point, across = meeting(
                self.marks.lifted(index) if meeting(marks)[1] is not None else marks
            )
            mounted = above @ link.pose_at(zero)
            if not pins:  # Slide to where the link's own centre is nearest to its parent's origin.
                seen = mounted[:3, :3] @ (link.axis if across is None else across @ link.axis)
                centre = spatial.apply(mounted, point)
                zero -= spatial.travel(seen, centre)
            yield _upright(index, above @ link.pose_at(zero), point, across, sign, zero)
        elif pins:
            zero = _pinned(pins, link.ref)
            yield _upright(index, above @ link.pose_at(zero), *_origin(link, marks), sign, zero)
        else:
            if not _fixes_frame(link, marks, length):
                marks = self.marks.lifted(index)
            point, across = _origin(link, marks)
            for rotation in self._rotations(index, marks, point, sign * link.axis):
                frame = spatial.inverse(spatial.pose(rotation, point))
                yield _turned(index, link, above, frame, across, sign)

    def _rotations(
        self, index: int, marks: list[Landmark], origin: Array, axis: Array
    ) -> list[Array]:
        """Canonical axes in the link's frame: z along a hinge or up, and x to a landmark."""
        vectors, gravity = (
            _scaled(marks, origin, self.mechanism.link_scales[index]),
            self.mechanism.gravity,
        )
        if index == 0 and gravity is not None:
            axis = -gravity
        if axis.any():
            sides = _leading(marks, vectors - np.outer(vectors @ axis, axis)) or [
                spatial.perpendicular(axis)
            ]
            return [np.array([x, spatial.cross(axis, x), axis]).T for x in sides]
        return [
            np.array([x, y, spatial.cross(x, y)]).T
            for x in _leading(marks, vectors) or [EYE3[0]]
            for y in _leading(marks, vectors - np.outer(vectors @ x, x))
            or [spatial.perpendicular(x)]
        ][: 4 * _MAX_CANDIDATES]


def _pin_by_equalities(mechanism: Mechanism, pins: list[dict[str, float]]) -> None:
    """A joint with no pin of its own is at zero when the joint that it is tied to is."""
    found: dict[int, list[float]] = {}
    for part in mechanism.equalities:
        for form in (part, part.turned) if part.type == "joint" and len(part.refs) == 2 else ():
            if form is None or form.coupling is None:
                continue
            follower, leader = (ref.number for ref in form.refs)
            if pins[leader] and not pins[follower]:
                *terms, centre = form.coupling
                position = np.polyval(terms[::-1], _pinned(pins[leader], 0.0) - centre)
                found.setdefault(follower, []).append(float(position))
    for index, positions in found.items():
        pins[index]["tied"] = sum(positions) / len(positions)


def _pinned(pins: dict[str, float], default: float) -> float:
    return pins.get("range", pins.get("spring rest", pins[min(pins)] if pins else default))


def _origin(link: Link, marks: list[Landmark]) -> tuple[Array, Array | None]:
    """A link's canonical origin, and the directions in which it is fixed (None: all)."""
    centres = [mark for mark in marks if mark.label == "centre of mass"]
    point, across = meeting(centres or marks)
    if link.type == "hinge":
        return link.axis * (link.axis @ point), across
    damped = any(mount.label == "origin" for mount in link.joint.mounts) or any(
        mark.label == ("actuator", f"free {name}", "origin")
        for mark in marks
        for name in ("joint", "jointinparent")
    )
    return (spatial.ORIGIN, None) if link.type == "ball" or damped else (point, across)


def _scaled(marks: list[Landmark], origin: Array, length: float) -> Array:
    """Arms whose scale is the places' own, since a link's scale depends on how it is written."""
    places = np.array([mark.place for mark in marks], dtype=bool)
    reach = spatial.norms(arms(marks, origin, 1.0)[places]).max(initial=0.0)
    return arms(marks, origin, reach if reach > 1e-3 * length else length)


def _fixes_frame(link: Link, marks: list[Landmark], length: float) -> bool:
    point, across = _origin(link, marks)
    vectors = _scaled(marks, point, length)
    if link.type == "hinge":
        return bool(
            spatial.norms(vectors - np.outer(vectors @ link.axis, link.axis)).max() > _ROUND
        )
    return (
        across is None and len(vectors) > 1 and np.linalg.svd(vectors, compute_uv=False)[1] > _ROUND
    )


def _leading(marks: list[Landmark], vectors: Array) -> list[Array]:
    """The longest vectors of one label.

    A joint's friction acts along its body's axes, so those must stay axes. A sensor's come next,
    since they tend to be upright.
    """
    lengths = spatial.norms(vectors)
    usable: dict[str, list[int]] = {}
    for n in np.flatnonzero(lengths > max(_ROUND, _SHARE * lengths.max(initial=0.0))).tolist():
        usable.setdefault(repr(marks[n].label), []).append(n)
    if not usable:
        return []

    def rank(text: str) -> tuple[bool, bool, int, str]:
        is_of_a_sensor = "'sensor'" in text and text[-2].isdigit()
        return "friction axes" not in text, not is_of_a_sensor, len(usable[text]), text

    label = min(usable, key=rank)
    found: list[Array] = []
    for n in usable[label]:
        unit = vectors[n] / lengths[n]
        if lengths[n] > 0.9713 * lengths[usable[label]].max() and all(
            spatial.norm(unit - u) > 1e-9 for u in found
        ):
            found.append(unit)
    return found[:_MAX_CANDIDATES]


def _upright(
    index: int, mounted: Array, point: Array, across: Array | None, sign: int, zero: float
) -> Node:
    """At its zero the link has its parent's axes. Where its origin is open, it has its parent's."""
    if across is not None:
        point = point + (EYE3 - across) @ (spatial.inverse(mounted)[:3, 3] - point)
    frame = spatial.pose(mounted[:3, :3], -mounted[:3, :3] @ point)
    return Node(
        index,
        LinkMap(0, frame, sign, -sign * zero + 0.0),
        spatial.pose(position=spatial.apply(mounted, point)),
    )


def _turned(
    index: int, link: Link, above: Array, frame: Array, across: Array | None, sign: int
) -> Node:
    """Nothing pins the joint, so the link's own landmarks gave its frame."""
    mounted = above @ link.parent_from_link @ spatial.inverse(frame)
    if not link.is_scalar:
        placement = spatial.pose(position=mounted[:3, 3]) if link.type == "ball" else EYE4
        return Node(index, LinkMap(0, frame), placement)
    axis, origin = mounted[:3, 2], mounted[:3, 3]
    if across is not None:
        frame, origin = (
            spatial.pose(position=[0, 0, axis @ origin]) @ frame,
            origin - axis * (axis @ origin),
        )
    turn = spatial.angle_about(EYE3[2], mounted[:3, :3].T @ along(axis))
    return Node(
        index, LinkMap(0, frame, sign, -sign * link.ref - turn), spatial.pose(along(axis), origin)
    )
