"""Points and directions on a link that every change of convention carries along with it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Mount, Ref
from certify.core.model.pins import Pins, pins_of_links
from certify.spatial import EYE3, Array

#: How many links down `Landmarks.lifted` looks for something that fixes a round link's frame.
_MAX_LIFT = 8

#: Moments closer than this share of the largest leave their axes undefined.
_DISTINCT = 1e-5

#: A mesh's landmarks are its farthest vertices: those beyond this share of its radius, and at most
#: this many. They count as blunt directions, since any of them may be taken for any other.
_TIP, _MAX_TIPS, _TIP_SHARPNESS = 0.999, 256, 0.02


class Landmark(NamedTuple):
    """A point, line or plane (if `place`), or else a direction.

    Attributes:
        label: What it is. Only landmarks with equal labels can correspond.
        vector: A point of the place. For a direction, its length says how sharply it is defined.
        across: Projects onto the directions in which the place is fixed; None for all three.
        child: The link that it is taken from, if not this one.
    """

    label: Hashable
    vector: Array
    place: bool = False
    across: Array | None = None
    child: int = 0


def _both_ways(label: Hashable, direction: Array, child: int = 0) -> list[Landmark]:
    return [Landmark(label, direction, child=child), Landmark(label, -direction, child=child)]


def _principal(label: Hashable, moments: Array, axes: Array) -> list[Landmark]:
    """The eigenvectors of a tensor, each as sharp as its eigenvalue is distinct."""
    low, middle, high = moments.tolist()
    largest = max(abs(low), abs(high)) or 1.0
    gaps = middle - low, min(middle - low, high - middle), high - middle
    return [
        landmark
        for rank, gap in enumerate(gaps)
        if gap > _DISTINCT * largest
        for landmark in _both_ways((label, rank), axes[:, rank] * gap / largest)
    ]


def _of_mount(label: Hashable, mount: Mount) -> list[Landmark]:
    vectors, found = mount.vectors, []
    if mount.point is not None:
        across = np.outer(vectors[0], vectors[0]) if mount.form == "plane" else None
        found.append(Landmark(label, mount.point, True, across))
    if mount.form == "tensor":
        return found + _principal(label, *np.linalg.eigh(vectors))
    if mount.holds_points:
        arms = vectors - mount.point
        lengths = spatial.norms(arms) / spatial.norms(arms).max()
        tips = arms[lengths > _TIP][:_MAX_TIPS] * _TIP_SHARPNESS / spatial.norms(arms).max()
        return found + [Landmark((label, "tip"), tip) for tip in tips]
    lengths = [spatial.norm(vector) for vector in vectors]
    for row, (vector, length) in enumerate(zip(vectors, lengths, strict=True)):
        if mount.form == "lines":
            found += _both_ways((label, "line"), vector / max(lengths))
        elif mount.form == "signed" and length:
            found += _both_ways((label, row), vector / length)
        elif length:
            found.append(Landmark((label, row), vector / length))
    return found


def meeting(landmarks: list[Landmark]) -> tuple[Array, Array | None]:
    """The point nearest to all the places, and the directions that it is fixed in (None: all)."""
    total, moment, points = np.zeros((3, 3)), np.zeros(3), 0
    for _, vector, place, across, _ in landmarks:
        if place and across is None:
            moment, points = moment + vector, points + 1
        elif across is not None:
            total, moment = total + across, moment + across @ vector
    if points:
        return np.linalg.solve(total + points * EYE3, moment), None
    values, axes = np.linalg.eigh(total)
    axes, values = axes[:, values > 1e-6], values[values > 1e-6]
    return axes @ (moment @ axes / values), None if len(values) == 3 else axes @ axes.T


def _without(across: Array | None, direction: Array) -> Array:
    """What stays fixed of a place that may slide along a direction."""
    across = EYE3 if across is None else across
    seen = across @ direction
    length = spatial.norm(seen)
    return across if length < 1e-3 else across - np.outer(seen, seen) / length**2


def moved(landmark: Landmark, new_from_old: Array, label: Hashable, child: int) -> Landmark:
    turn = new_from_old[:3, :3]
    vector = turn @ landmark.vector + (new_from_old[:3, 3] if landmark.place else 0.0)
    across = None if landmark.across is None else turn @ landmark.across @ turn.T
    return Landmark((label, landmark.label), vector, landmark.place, across, child)


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The landmarks of every link of a mechanism, from some layers and the parts in their scope.

    Attributes:
        stated_pins: By the name of a joint, a position that the user says corresponds.
    """

    mechanism: Mechanism
    layers: Collection[Layer]
    refs: list[Ref]
    stated_pins: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def own(self) -> list[list[Landmark]]:
        """Per link: its own landmarks, and those of its children that their motion leaves alone."""
        mechanism = self.mechanism
        found: list[list[Landmark]] = [[] for _ in mechanism.links]
        parts = [mechanism[ref] for ref in self.refs] + [link.joint for link in mechanism.links]
        for part in (*parts, mechanism.options):
            for mount in part.mounts:
                if mount.layer in self.layers or part.kind not in ("joint", "options"):
                    label = part.kind, part.type, "" if part.turned else mount.label
                    found[mount.link] += _of_mount(label, mount)
        if mechanism.gravity is not None:
            found[0].append(Landmark("gravity", mechanism.gravity))
        for index in reversed(range(len(found))):
            link, centre = mechanism.links[index], None
            weighed = Layer.INERTIA in self.layers and mechanism.has_inertia(index)
            if weighed and link.inertia.mass:
                centre = Landmark("centre of mass", link.inertia.com, True)
                found[index] += [centre, *_principal("inertia", *link.inertia.principal)]
            if link.type == "hinge":
                across = EYE3 - np.outer(link.axis, link.axis)
                found[index].append(Landmark("own axis", spatial.ORIGIN, True, across))
            if index:
                found[link.parent] += self._handed_up(index, found[index], centre)
        return found

    def _handed_up(
        self, index: int, landmarks: list[Landmark], centre: Landmark | None
    ) -> list[Landmark]:
        link = self.mechanism.links[index]
        if link.type == "free":
            return []
        marks = _both_ways("axis", link.axis) if link.is_scalar else []
        if link.type in ("hinge", "ball"):
            across = _without(None, link.axis) if link.type == "hinge" else None
            marks.append(Landmark("line", spatial.ORIGIN, True, across))
        # Two separate places, so that one edit to the link cannot move both.
        places = [meeting([mark for mark in landmarks if mark is not centre])]
        places += [(centre.vector, None)] if centre else []
        for number, (point, across) in enumerate(places if link.type != "ball" else ()):
            if link.type == "hinge" and across is None:
                marks.append(Landmark(("pivot", number), link.axis * (link.axis @ point), True))
            elif link.type != "hinge":
                across = _without(across, link.axis) if link.type == "slide" else across
                marks.append(Landmark(("track", number), point, True, across))
        return [moved(mark, link.parent_from_link, link.type, index) for mark in marks]

    @cached_property
    def pins(self) -> list[Pins]:
        pins = pins_of_links(self.mechanism, self.layers, self.refs)
        for index, link in enumerate(self.mechanism.links):
            if link.joint.name in self.stated_pins:
                pins[index] = {"stated": self.stated_pins[link.joint.name]}
        return pins

    def lifted(self, index: int, depth: int = _MAX_LIFT) -> list[Landmark]:
        """Add the landmarks of children, where a pin or a slide holds them still enough."""
        found = list(self.own[index])
        for child in self.mechanism.children[index] if depth else ():
            link, pins = self.mechanism.links[child], self.pins[child]
            if not pins and link.type != "slide":
                continue
            below = self.own[child] if _is_rich(self.own[child]) else self.lifted(child, depth - 1)
            for name, position in pins.items():
                found += [moved(m, link.pose_at(position), name, child) for m in below]
            for mark in () if pins else below:
                sliding = (
                    mark._replace(across=_without(mark.across, link.axis)) if mark.place else mark
                )
                found.append(moved(sliding, link.parent_from_link, "slide", child))
        return found


def arms(landmarks: list[Landmark], origin: Array, length: float) -> Array:
    """Every landmark as a vector without unit, seen from an origin."""
    rows = [
        (
            (EYE3 if m.across is None else m.across) @ (m.vector - origin) / length
            if m.place
            else m.vector
        )
        for m in landmarks
    ]
    return np.array(rows).reshape(-1, 3)


def _is_rich(landmarks: list[Landmark]) -> bool:
    """Whether landmarks leave a frame no continuous freedom."""
    origin, across = meeting(landmarks)
    return (
        across is None
        and np.linalg.svd(arms(landmarks, origin, 1.0), compute_uv=False)[1:2].sum() > 1e-3
    )
