"""How alike two joints and their links look. A pair earns up to one, less for each unlikeness."""

from __future__ import annotations

import re
from typing import TypeVar

import numpy as np

from certify import spatial
from certify.align.problem import Problem
from certify.align.registration import Sketches
from certify.align.seats import Seat
from certify.core.kernel.comparison import relative
from certify.core.model.landmarks import meeting
from certify.spatial import Array

#: What a pair loses at most: for the angle and the distance between their axes, for unlike bodies,
#: for ranges that disagree, and for another type of joint.
_ANGLE, _DISTANCE, _BODY, _RANGE, _TYPE = 0.5, 0.5, 0.3, 0.15, 0.4

#: What the world loses at most for tilting gravity. That outweighs two joints that lie askew.
_GRAVITY = 1.5

#: What a pair gains or loses by what should only break ties: its name, its parts and its order.
NAME, _PARTS, _ORDER = 0.02, 0.02, 1e-4

#: The angle in radians, or the relative gap, at which half of a share is lost.
_HALF = 0.5

Size = TypeVar("Size", Array, float)


def _saturated(gap: Size, half: float) -> Size:
    """From 0 towards 1, steeply at first, so that close agreement counts for much."""
    return gap / (gap + half)


def of_names(problem: Problem, a: int, b: int) -> float:
    """The share of words that the names of two joints have in common, from 0 to 1."""
    if not problem.given.use_names:
        return 0.0
    names = problem.a.links[a].joint.name, problem.b.links[b].joint.name
    if "#" in names[0] + names[1]:
        names = problem.a.links[a].name, problem.b.links[b].name
    own, theirs = map(_words, names)
    return len(own & theirs) / max(len(own | theirs), 1)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", name.rpartition("/")[2].lower()))


def of_links(problem: Problem, a: int, b: int, frame: Array) -> float:
    """What two links earn or lose by themselves, under a frame change."""
    link, other = problem.a.links[a], problem.b.links[b]
    gain = NAME * of_names(problem, a, b)
    if a == 0 and problem.a.gravity is not None and problem.b.gravity is not None:
        tilt = spatial.norm(frame[:3, :3] @ problem.a.gravity - problem.b.gravity)
        gain -= _GRAVITY * _saturated(tilt, _HALF)
    if problem.a.has_inertia(a) and problem.b.has_inertia(b):
        own, theirs = link.inertia.moved(frame), other.inertia
        gaps = [relative(own.mass, theirs.mass)]
        if own.mass and theirs.mass:
            size = spatial.norm(own.tensor) + spatial.norm(theirs.tensor)
            gaps.append(spatial.norm(own.com - theirs.com) / problem.length(a, b))
            gaps.append(spatial.norm(own.tensor - theirs.tensor) / (size or 1.0))
        gain -= _BODY * sum(_saturated(gap, _HALF) for gap in gaps) / 3
    widths = [high - low for low, high in filter(None, (link.joint.range, other.joint.range))]
    gain -= _PARTS * (relative(*widths) if len(widths) == 2 else len(widths))
    counts = len(problem.outlines[0].local[a]), len(problem.outlines[1].local[b])
    return gain - _PARTS * relative(*counts)


def range_loss(problem: Problem, a: int, b: int, shift: float) -> float:
    """What two joints lose if their ranges lie this far apart."""
    half = problem.length(a, b) if problem.a.links[a].type == "slide" else _HALF
    return _RANGE * _saturated(abs(shift), half)


class SeatGains:
    """What two joints earn for sitting alike on their parents."""

    def __init__(self, problem: Problem, sketches: list[Sketches]) -> None:
        self.problem = problem
        self._centres = [_centres(side) for side in sketches]

    def table(self, parent: int, frame: Array, own: list[Seat], theirs: list[Seat]) -> Array:
        """A row for each of A's seats on `parent`, whose frame change is given."""
        problem = self.problem
        axes, points = self._placed(0, own, frame)
        other_axes, other_points = self._placed(1, theirs, spatial.EYE4)
        links = [problem.a.links[seat.link] for seat in own]
        types = np.array([link.type for link in links])[:, None]
        other_types = np.array([problem.b.links[seat.link].type for seat in theirs])

        away = other_points - points[:, None]
        along = np.einsum("nmi,ni->nm", away, axes)
        across = spatial.norms(away - along[..., None] * axes[:, None])
        # A slide is wherever its mass is, and a free joint is nowhere.
        has_mass = np.array([bool(link.inertia.mass) for link in links])[:, None]
        cases = [types == "hinge", types == "slide", types == "free"]
        by_case = [across + np.abs(along) / 2, has_mass * across / 2, 0.0]
        distances = np.select(cases, by_case, across)
        scales = np.array(problem.a.link_scales)
        lengths = np.maximum(scales[[seat.link for seat in own]], scales[parent] * bool(parent))
        angles = np.arccos(np.minimum(np.abs(axes @ other_axes.T), 1.0))
        angles *= np.array([link.is_scalar for link in links])[:, None]
        order = np.abs(np.arange(len(theirs)) - np.arange(len(own))[:, None]) / len(theirs)

        losses = _ANGLE * _saturated(angles, _HALF) + _TYPE * (types != other_types)
        losses += _DISTANCE * _saturated(distances / lengths[:, None], 1.0) + _ORDER * order
        return 1 - losses

    def mass_loss(self, own: list[Seat], theirs: list[Seat]) -> Array:
        """A first look at the bodies, which tells apart limbs that sit alike."""
        masses = np.abs([self.problem.a.links[seat.link].inertia.mass for seat in own])[:, None]
        others = np.abs([self.problem.b.links[seat.link].inertia.mass for seat in theirs])
        return _PARTS * np.abs(masses - others) / np.maximum(masses + others, 1e-30)

    def _placed(self, side: int, seats: list[Seat], frame: Array) -> tuple[Array, Array]:
        """The axes and the centres of some seats, in B's parent."""
        links = (self.problem.b if side else self.problem.a).links
        poses = frame @ np.array([seat.pose for seat in seats])
        axes = np.array([links[seat.link].axis for seat in seats])
        centres = np.array([self._centres[side][seat.link] for seat in seats])
        turns = poses[:, :3, :3]
        points = np.einsum("nij,nj->ni", turns, centres) + poses[:, :3, 3]
        return np.einsum("nij,nj->ni", turns, axes), points


def _centres(sketches: Sketches) -> list[Array]:
    """For each link, a point that its joint carries along: on a hinge's axis, beside its mass."""
    centres = []
    for link, marks in zip(sketches.mechanism.links, sketches.rigid.own, strict=True):
        point = link.inertia.com if link.inertia.mass else meeting(marks)[0]
        centres.append(point if link.type == "slide" else link.axis * (link.axis @ point))
    return centres
