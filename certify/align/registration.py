"""Lay one link's landmarks over another's when they need not all fit. Many frames at a time."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.align.frames import Cloud
from certify.core.model.graph import Palette
from certify.core.model.landmarks import Landmark, Landmarks, meeting, moved
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.spatial import EYE3, Array

#: A link keeps this many landmarks. Of A's, only so many are used that this many pairs with B's
#: remain, but at least this many.
_MAX_MARKS, _MAX_PAIRS, _LEAST_MARKS = 5000, 10_000, 20

#: So many distances are worked out in one step, which then stays in the processor's cache.
_PAIRS_AT_ONCE = 10_000

#: An arm shorter than this, relative to the link, gives no direction.
_BLUNT = 1e-3

#: Arms whose lengths differ by less than this share are hardly that alike by chance.
_AS_LONG = 1e-4

#: Axes closer than this sine to parallel have no well-defined common normal.
_PARALLEL = 0.05

#: How many pairs of landmarks are tried as the origin, the first axis and the turn about it.
_ORIGINS, _AXES, _TURNS = 6, 12, 40


class Evidence(IntEnum):
    """What a landmark is evidence of. A `HINT` is taken from a child's mass, and proves nothing."""

    KINEMATICS = 0
    INERTIA = 1
    HINT = 2
    PARTS = 3


class Sketch(NamedTuple):
    """A link's landmarks, and what each is evidence of.

    Attributes:
        centre: That of all the link's landmarks, even where only some are kept.
    """

    cloud: Cloud
    evidence: Array
    centre: tuple[Array, Array | None]


class Sketches:
    """The sketches of one mechanism's links."""

    def __init__(self, marks: Landmarks, palette: Palette) -> None:
        self.mechanism, self.palette, self.marks = marks.mechanism, palette, marks
        rigid = [layer for layer in (Layer.KINEMATICS, Layer.INERTIA) if layer in marks.layers]
        self.rigid = Landmarks(self.mechanism, rigid, [])
        self._known: dict[tuple[int, bool, int], Sketch] = {}

    def whole(self, index: int, with_parts: bool) -> Sketch:
        return self._sketch(index, with_parts, _MAX_MARKS)

    def to_lay_over(self, sketch_b: Sketch, index: int, with_parts: bool) -> Sketch:
        """With fewer landmarks, if each must be held against very many."""
        count = max(_LEAST_MARKS, _MAX_PAIRS // max(len(sketch_b.evidence), 1))
        whole = self.whole(index, with_parts)
        return whole if len(whole.evidence) <= count else self._sketch(index, with_parts, count)

    def _sketch(self, index: int, with_parts: bool, count: int) -> Sketch:
        if (index, with_parts, count) not in self._known:
            found = [(mark, _evidence(mark)) for mark in self.rigid.own[index]]
            found = [entry for entry in found if entry[0].label != "own axis"]
            found += [(mark, Evidence.KINEMATICS) for mark in _feet(self.mechanism, index)]
            found.sort(key=lambda entry: entry[0].child)
            if with_parts:
                found += [
                    (mark, Evidence.PARTS) for mark in self.marks.own[index] if _is_part(mark)
                ]
            centre = meeting([mark for mark, _ in found])
            kept = sorted(found[:count], key=lambda entry: entry[1])
            cloud = Cloud.of([mark for mark, _ in kept], self.palette, None)
            evidence = np.array([evidence for _, evidence in kept], dtype=int)
            self._known[index, with_parts, count] = Sketch(cloud, evidence, centre)
        return self._known[index, with_parts, count]


def _evidence(mark: Landmark) -> Evidence:
    if mark.child:
        is_kinematic = isinstance(mark.label, tuple) and mark.label[1] in ("axis", "line")
        return Evidence.KINEMATICS if is_kinematic else Evidence.HINT
    return Evidence.KINEMATICS if mark.label == "gravity" else Evidence.INERTIA


def _is_part(mark: Landmark) -> bool:
    """A mesh's tips are left out: they are many, and of use only where all else fits. So are
    the places of loads, which only repeat the inertia.
    """
    if mark.child or not isinstance(mark.label, tuple):
        return False
    owner = mark.label[0][0] if isinstance(mark.label[0], tuple) else mark.label[0]
    return owner not in ("inertia", "load") and mark.label[-1] != "tip"


def _feet(mechanism: Mechanism, index: int) -> Iterator[Landmark]:
    """The points of a link's axis, and of its children's, that are nearest to the next axes."""
    yield from _feet_on_axis(mechanism, index)
    for child in mechanism.children[index]:
        link = mechanism.links[child]
        for foot in _feet_on_axis(mechanism, child):
            yield moved(foot, link.parent_from_link, link.type, child)


def _feet_on_axis(mechanism: Mechanism, index: int) -> Iterator[Landmark]:
    axis = mechanism.links[index].axis
    for child in mechanism.children[index] if mechanism.links[index].type == "hinge" else ():
        link = mechanism.links[child]
        seat, child_axis = link.parent_from_link[:3, 3], link.parent_from_link[:3, :3] @ link.axis
        across = axis - child_axis * (child_axis @ axis)
        if link.type in ("hinge", "ball") and spatial.norm(across) > _PARALLEL:
            yield Landmark("foot", axis * spatial.travel(across, seat), True, child=child)


class Registration:
    """The search for one link's frame.

    Args:
        type_: The joint's type, which says what is left to find.
        axes: For a hinge or a slide, A's axis and the vector in B that it must become.
        scale: The kernel's scale of the link.
    """

    def __init__(
        self,
        sketch_a: Sketch,
        sketch_b: Sketch,
        type_: str,
        axes: tuple[Array, Array] | None,
        scale: float,
    ) -> None:
        self._sketches = sketch_a, sketch_b
        self.a, self.b, self.evidence = sketch_a.cloud, sketch_b.cloud, sketch_a.evidence
        self._centre_a, self._centre_b = sketch_a.centre, sketch_b.centre
        self.type, self.axes, self.scale = type_, axes, scale
        self._pairs = np.argwhere(self.a.labels[:, None] == self.b.labels).reshape(-1, 2)

    def unjointed(self) -> Registration:
        """The same search, as if the link had no joint to keep its axis and anchor in place."""
        return Registration(*self._sketches, "free", None, self.scale)

    @cached_property
    def reach(self) -> float:
        """The length that misfits are relative to, so that a turn's is about its angle."""
        rigid = self.a.places & (self.evidence != Evidence.PARTS)
        arms = self.a.arms(spatial.ORIGIN if self.axes else self._centre_a[0], 1.0)[rigid]
        if self.axes:
            arms = arms - np.outer(arms @ self.axes[0], self.axes[0])
        return max(self.scale, float(spatial.norms(arms).max(initial=0.0)))

    def distances(self, frames: Array) -> Array:
        """For each frame and each of A's landmarks, how far the nearest like one of B's is.

        A place is measured in metres over the kernel's scale. One with no like is infinitely far.
        """
        result = np.full((len(frames), len(self.a.labels)), np.inf)
        if len(self._pairs):
            rows, starts = np.unique(self._pairs[:, 0], return_index=True)
            count = max(1, _PAIRS_AT_ONCE // len(self._pairs))
            for first in range(0, len(frames), count):
                apart = self._apart(frames[first : first + count])
                result[first : first + count, rows] = np.minimum.reduceat(apart, starts, axis=1)
        return result

    def _apart(self, frames: Array) -> Array:
        """For each frame and each pair of like landmarks."""
        entries = np.column_stack([frames[:, :3].reshape(-1, 12), np.ones(len(frames))])
        apart = (entries @ self._apart_by_entry).reshape(len(frames), 3, -1)
        return np.sqrt(np.einsum("fip,fip->fp", apart, apart))

    @cached_property
    def _apart_by_entry(self) -> Array:
        """How far a pair is apart is linear in a frame's 12 entries. The last row is constant."""
        marks_a, marks_b = self._pairs.T
        is_place = self.a.places[marks_a]
        across = self.b.across[marks_b] / np.where(is_place, self.scale, 1.0)[:, None, None]
        homogeneous = np.column_stack([self.a.vectors[marks_a], is_place])
        by_entry = np.einsum("pj,pik->ijkp", homogeneous, across).reshape(12, -1)
        constant = -np.einsum("pi,pik->kp", self.b.vectors[marks_b], across)
        return np.vstack([by_entry, constant.reshape(1, -1)])

    def misfit(self, distances: Array, *evidence: Evidence) -> Array:
        """For each frame, the root mean square over some landmarks. None counts above 1."""
        chosen = (self.evidence[:, None] == evidence).any(axis=1) & np.isfinite(distances[0])
        relative = distances * np.where(self.a.places, self.scale / self.reach, 1.0)
        return np.sqrt(
            (np.minimum(relative[:, chosen], 1.0) ** 2).sum(axis=1) / max(chosen.sum(), 1)
        )

    def proposals(self, guess: Array, follow: bool = False) -> Array:
        """Frames that carry a few landmarks across exactly. What they leave open is as in `guess`.

        Args:
            follow: Pair each landmark only with the nearest under `guess`.
        """
        pairs = self._pairs
        if follow and len(pairs):
            apart = self._apart(guess[None])[0]
            pairs = pairs[apart <= self.distances(guess[None])[0][pairs[:, 0]]]
        if self.type == "slide" and self.axes:
            return self._shifted(guess[None], self.axes[1], pairs)
        if self.axes:
            turned = self._turned(guess, self.axes[1], spatial.ORIGIN, spatial.ORIGIN, pairs)
            return self._shifted(turned, self.axes[1], pairs)
        frames = [guess[None]]
        for origin_a, origin_b in self._origins(guess, pairs, follow):
            for start, axis in self._first_axes(guess, origin_a, origin_b, pairs):
                frames.append(self._turned(start, axis, origin_a, origin_b, pairs))
        return np.concatenate(frames)

    def levelled(self, frame: Array) -> Array:
        """The frame, shifted in any direction so that one place of a shape meets its like."""
        rows = self._pairs[:, 0]
        pairs = self._pairs[self.a.places[rows] & (self.evidence[rows] == Evidence.PARTS)]
        away = self.b.vectors[pairs[:, 1]] - spatial.apply(frame, self.a.vectors[pairs[:, 0]])
        shifts = np.einsum("nij,nj->ni", self.b.across[pairs[:, 1]], away)
        shifts = shifts[np.argsort(spatial.norms(shifts), kind="stable")[: 2 * _ORIGINS]]
        frames = np.repeat(frame[None], len(shifts), axis=0)
        frames[:, :3, 3] += shifts
        return frames

    def _origins(self, guess: Array, pairs: Array, follow: bool) -> list[tuple[Array, Array]]:
        if self.type == "ball":
            return [(spatial.ORIGIN, spatial.ORIGIN)]
        centre_a, (centre_b, across) = self._centre_a[0], self._centre_b
        if across is not None:  # Where the centre is open, it stays where the guess puts it.
            centre_b = centre_b + (EYE3 - across) @ (spatial.apply(guess, centre_a) - centre_b)
        points = [
            (self.a.vectors[n], self.b.vectors[m])
            for n, m in pairs.tolist()
            if self.a.places[n] and self.a.marks[n].across is None
            if self.evidence[n] != Evidence.HINT and (follow or np.sum(pairs[:, 0] == n) == 1)
        ]
        return [(centre_a, centre_b), *points[: _ORIGINS if follow else 2]]

    def _first_axes(
        self, guess: Array, origin_a: Array, origin_b: Array, pairs: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Frames that take one origin to the other and one arm along another, with that arm."""
        arms = (
            self.a.arms(origin_a, self.reach) @ guess[:3, :3].T,
            self.b.arms(origin_b, self.reach),
        )
        starts, ends = self._sharpest(*arms, pairs, _AXES)
        for start, end in zip(starts, ends, strict=True):
            rotation = spatial.rotation_between(start, end) @ guess[:3, :3]
            yield spatial.pose(rotation, origin_b - rotation @ origin_a), end
        if not len(starts):
            yield spatial.pose(guess[:3, :3], origin_b - guess[:3, :3] @ origin_a), EYE3[2]

    def _sharpest(
        self, arms_a: Array, arms_b: Array, pairs: Array, count: int
    ) -> tuple[Array, Array]:
        """Unit vectors of distinct pairs of arms; those that are long and of one length first."""
        arms_a, arms_b = arms_a[pairs[:, 0]], arms_b[pairs[:, 1]]
        lengths = np.array([spatial.norms(arms_a), spatial.norms(arms_b)])
        shorter, longer = lengths.min(axis=0), lengths.max(axis=0)
        usable = np.flatnonzero((shorter > _BLUNT) & (shorter > 0.5 * longer))
        arms_a, arms_b = (
            arms_a[usable] / lengths[0, usable, None],
            arms_b[usable] / lengths[1, usable, None],
        )
        is_direction = ~self.a.places[pairs[usable, 0]]
        worth = np.minimum(shorter[usable], 1.0) * (shorter[usable] / longer[usable]) ** 4
        is_as_long = longer[usable] - shorter[usable] < _AS_LONG * longer[usable]
        worth *= np.where(is_direction, 1.0, np.where(is_as_long, 2.0, 0.9))
        # An arm that has few counterparts is sure to meet the right one soon.
        worth /= np.sqrt(np.bincount(pairs[usable, 0])[pairs[usable, 0]])
        chosen: dict[bytes, int] = {}
        order = np.argsort(-worth, kind="stable")[: 8 * count]
        products = (arms_a[order, :, None] * arms_b[order, None, :]).round(7) + 0.0
        for n, product in zip(order.tolist(), products, strict=True):
            chosen.setdefault(product.tobytes(), n)
        kept = list(chosen.values())[:count]
        return arms_a[kept], arms_b[kept]

    def _turned(
        self, start: Array, axis: Array, origin_a: Array, origin_b: Array, pairs: Array
    ) -> Array:
        """`start`, and `start` followed by each turn about an axis through `origin_b` that aligns a
        pair of arms.
        """
        flat = EYE3 - np.outer(axis, axis)
        arms = (
            self.a.arms(origin_a, self.reach) @ start[:3, :3].T,
            self.b.arms(origin_b, self.reach),
        )
        starts, ends = self._sharpest(arms[0] @ flat, arms[1] @ flat, pairs, _TURNS)
        cross = spatial.skew(axis)
        angles = np.arctan2(
            np.einsum("ni,ni->n", starts @ cross.T, ends), (starts * ends).sum(axis=1)
        )
        angles = np.append(0.0, angles[np.unique(angles.round(7), return_index=True)[1]])
        sines, cosines = np.sin(angles)[:, None, None], np.cos(angles)[:, None, None]
        turns = np.tile(spatial.EYE4, (len(angles), 1, 1))
        turns[:, :3, :3] += sines * cross + (cosines - 1) * flat
        turns[:, :3, 3] = origin_b - turns[:, :3, :3] @ origin_b
        return turns @ start

    def _shifted(self, frames: Array, axis: Array, pairs: Array) -> Array:
        """Each frame as it is, and shifted along an axis so that a pair of places is level."""
        marks_a, marks_b = pairs[self.a.places[pairs[:, 0]]].T
        seen = self.b.across[marks_b] @ axis
        apart = self.b.vectors[marks_b] - spatial.apply(frames[0], self.a.vectors[marks_a])
        weights = (seen * seen).sum(axis=1)
        # A hinge's frames differ by a turn, which only a point's height is indifferent to.
        usable = weights > (_PARALLEL**2 if self.type == "slide" else 1 - 1e-9)
        shifts = (seen * apart).sum(axis=1)[usable] / weights[usable]
        firsts = np.sort(np.unique((shifts / self.scale).round(7), return_index=True)[1])
        shifts = np.append(0.0, shifts[firsts][: 2 * _ORIGINS])
        result = np.repeat(frames, len(shifts), axis=0)
        result[:, :3, 3] += np.tile(shifts, len(frames))[:, None] * axis
        return result


def _numbers(frames: Array, length: float) -> Array:
    """Frames as points, whose distances are about radians or lengths."""
    scaled = frames[..., :3, :] / [2**0.5, 2**0.5, 2**0.5, length]
    return scaled.reshape(*frames.shape[:-2], 12)


def apart(frames: Array, frame: Array, length: float) -> Array:
    """How far each of some frames is from another, in radians or in lengths."""
    return spatial.norms(_numbers(frames - frame, length))


def distinct(frames: Array, order: Array, length: float, slack: float, count: int) -> list[int]:
    """The first frames in an order that are farther than `slack` from each earlier one."""
    kept, numbers = list[int](), _numbers(frames, length)
    while len(order) and len(kept) < count:
        kept.append(int(order[0]))
        order = order[spatial.norms(numbers[order] - numbers[order[0]]) > slack]
    return kept
