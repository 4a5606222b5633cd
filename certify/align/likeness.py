"""How alike two joints and their links look. A pair earns up to one, less for each unlikeness."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from certify import spatial
from certify.align.problem import Problem
from certify.align.registration import Sketches
from certify.align.seats import LOOSE, Seat, seats_of
from certify.core.kernel.comparison import relative
from certify.core.model.graph import Palette
from certify.core.model.landmarks import meeting
from certify.core.model.link import Link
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

#: Limbs whose masses differ by this share are told apart at first sight.
_OTHER_MASS = 1e-3

#: The types of joint, numbered. Those of links that hang on nothing come last.
_TYPES = {name: number for number, name in enumerate(("hinge", "slide", "ball", *LOOSE))}
FIRST_LOOSE = _TYPES[LOOSE[0]]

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
    words_a, words_b = map(_words, names)
    return len(words_a & words_b) / max(len(words_a | words_b), 1)


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+|\d+", name.rpartition("/")[2].lower()))


def of_links(problem: Problem, a: int, b: int, frames: Array) -> Array:
    """What two links earn or lose by themselves, under each of some frame changes."""
    link_a, link_b = problem.a.links[a], problem.b.links[b]
    ranges = filter(None, (link_a.joint.range, link_b.joint.range))
    widths = [high - low for low, high in ranges]
    counts = len(problem.outlines[0].local[a]), len(problem.outlines[1].local[b])
    loss = _PARTS * (relative(*widths) if len(widths) == 2 else len(widths))
    loss += _PARTS * relative(*counts)
    gains, rotations = (
        np.full(len(frames), NAME * of_names(problem, a, b) - loss),
        frames[:, :3, :3],
    )
    if a == 0 and problem.a.gravity is not None and problem.b.gravity is not None:
        tilts = spatial.norms(rotations @ problem.a.gravity - problem.b.gravity)
        gains -= _GRAVITY * _saturated(tilts, _HALF)
    if problem.a.has_inertia(a) and problem.b.has_inertia(b):
        body_a, body_b = link_a.inertia, link_b.inertia
        gains -= _BODY / 3 * _saturated(relative(body_a.mass, body_b.mass), _HALF)
        if body_a.mass and body_b.mass:
            away = rotations @ body_a.com + frames[:, :3, 3] - body_b.com
            gains -= _BODY / 3 * _saturated(spatial.norms(away) / problem.length(a, b), _HALF)
            apart = rotations @ body_a.tensor @ rotations.transpose(0, 2, 1) - body_b.tensor
            size = spatial.norm(body_a.tensor) + spatial.norm(body_b.tensor) or 1.0
            gains -= _BODY / 3 * _saturated(spatial.norms(apart.reshape(-1, 9)) / size, _HALF)
    return gains


def range_loss(problem: Problem, a: int, b: int, shift: float) -> float:
    """What two joints lose if their ranges lie this far apart."""
    half = problem.length(a, b) if problem.a.links[a].type == "slide" else _HALF
    return _RANGE * _saturated(abs(shift), half)


class Seats(NamedTuple):
    """The seats on one link, with a row for each in every array.

    Attributes:
        axes: In the frame of that link, as are the `centres`.
        centres: A point that the joint carries along: on a hinge's axis, beside its mass.
        along, across: How much a distance along the joint's axis counts, and one across it.
        lengths: What those distances are relative to.
        masses: Of the limbs.
        held: How many joints are held on the way.
    """

    seats: list[Seat]
    links: Array
    types: Array
    axes: Array
    centres: Array
    along: Array
    across: Array
    lengths: Array
    masses: Array
    names: Array
    held: Array


class SeatGains:
    """What two joints earn for sitting alike on their parents."""

    def __init__(self, problem: Problem, sketches: list[Sketches]) -> None:
        self.problem = problem
        self._centres = [_centres(side) for side in sketches]
        self._masses = [_limb_masses(side) for side in sketches]
        self._names = Palette()
        self._known: dict[tuple[int, int, int], Seats] = {}

    def seats(self, side: int, parent: int, depth: int) -> Seats:
        """Those of A (side 0) or of B, below up to `depth` held joints."""
        if (side, parent, depth) not in self._known:
            self._known[side, parent, depth] = self._seats(side, parent, depth)
        return self._known[side, parent, depth]

    def _seats(self, side: int, parent: int, depth: int) -> Seats:
        mechanism = self.problem.b if side else self.problem.a
        seats = seats_of(mechanism, parent, depth)
        numbers = [seat.link for seat in seats]
        links = [mechanism.links[number] for number in numbers]
        centres = [spatial.apply(seat.pose, self._centres[side][seat.link]) for seat in seats]
        weights = [_distance_weights(link) for link in links]
        least = mechanism.link_scales[parent] if parent else 0.0
        return Seats(
            seats,
            np.array(numbers, dtype=int),
            np.array([_TYPES[link.type] for link in links]),
            np.array([seat.pose[:3, :3] @ mechanism.links[seat.link].axis for seat in seats]),
            np.array(centres),
            np.array([along for along, _ in weights]),
            np.array([across for _, across in weights]),
            np.array([max(mechanism.link_scales[number], least) for number in numbers]),
            np.array([self._masses[side][number] for number in numbers]),
            np.array([self._names[link.joint.name] for link in links]),
            np.array([len(seat.held) for seat in seats]),
        )

    def table(self, frames: Array, seats_a: Seats, seats_b: Seats) -> Array:
        """By the parents' frame change, A's seat and B's seat."""
        turns = frames[:, :3, :3].transpose(0, 2, 1)
        axes, centres = seats_a.axes @ turns, seats_a.centres @ turns + frames[:, None, :3, 3]
        along = axes @ seats_b.centres.T - (axes * centres).sum(axis=2)[..., None]
        squares = (centres**2).sum(axis=2)[..., None] + (seats_b.centres**2).sum(axis=1)
        squares -= 2 * centres @ seats_b.centres.T + along**2
        distances = seats_a.across[:, None] * np.sqrt(np.maximum(squares, 0.0))
        distances += seats_a.along[:, None] * np.abs(along)
        angles = np.arccos(np.minimum(np.abs(axes @ seats_b.axes.T), 1.0))
        angles *= (seats_a.types <= _TYPES["slide"])[:, None]
        places_a, places_b = np.arange(len(seats_a.seats)), np.arange(len(seats_b.seats))
        losses = _ANGLE * _saturated(angles, _HALF)
        losses += _DISTANCE * _saturated(distances / seats_a.lengths[:, None], 1.0)
        losses += _TYPE * (seats_a.types[:, None] != seats_b.types)
        losses += _ORDER / len(places_b) * np.abs(places_b - places_a[:, None])
        gains: Array = 1 - losses
        return gains

    def first_look(self, seats_a: Seats, seats_b: Seats) -> Array:
        """A little for the limbs' masses and names, which tell apart limbs that sit alike."""
        masses_a, masses_b = seats_a.masses[:, None], seats_b.masses
        gaps = np.abs(masses_a - masses_b) / np.maximum(masses_a + masses_b, 1e-30)
        look: Array = -_PARTS * (gaps + _saturated(gaps, _OTHER_MASS)) / 2
        if self.problem.given.use_names:
            look += NAME * (seats_a.names[:, None] == seats_b.names)
        return look


def _distance_weights(link: Link) -> tuple[float, float]:
    """Along the axis and across it. A slide is wherever its mass is; a free joint is nowhere."""
    if link.type == "hinge":
        return 0.5, 1.0
    if link.type == "slide":
        return 0.0, 0.5 if link.inertia.mass else 0.0
    return 0.0, 0.0 if link.type == "free" else 1.0


def _limb_masses(sketches: Sketches) -> list[float]:
    links = sketches.mechanism.links
    masses = [abs(link.inertia.mass) for link in links]
    for index in reversed(range(1, len(links))):
        masses[links[index].parent] += masses[index]
    return masses


def _centres(sketches: Sketches) -> list[Array]:
    """For each link, a point that its joint carries along: on a hinge's axis, beside its mass."""
    centres = []
    for link, marks in zip(sketches.mechanism.links, sketches.rigid.own, strict=True):
        point = link.inertia.com if link.inertia.mass else meeting(marks)[0]
        centres.append(point if link.type == "slide" else link.axis * (link.axis @ point))
    return centres
