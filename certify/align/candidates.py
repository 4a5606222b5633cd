"""The few frames, signs and offsets that are worth trying for each link of a rough pairing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from certify import spatial
from certify.align.joints import Seating, plainest
from certify.align.pairings import Pairing
from certify.align.registration import Evidence, Registration, distinct
from certify.align.rough import RoughSearch
from certify.core.gauge.witness import LinkMap, Witness
from certify.spatial import EYE4, Array

KINEMATICS, INERTIA, HINT, PARTS = Evidence

#: In tolerances: a landmark this close is carried across, and frames this close are one.
CLOSED, _SAME = 2.0, 0.05

#: How many frames each sort of evidence may propose, and how many of a parent's are followed down.
_PROPOSED, _FOLLOWED = 2, 4

#: A frame is astray if its misfit is this many times the best one's, and this much more.
_ASTRAY_FACTOR, _ASTRAY_KINEMATICS, _ASTRAY_INERTIA = 1.5, 0.3, 0.4

#: It is also astray if it tilts an axis by this many radians, where another frame leaves no more
#: than writing 1.57 for a right angle does.
_TILTED, _ROUNDED = 0.02, 0.005

#: A pin's frame gives way to the stated one if its misfit is that many times larger, and this much.
_STATED_FITS_BETTER = 0.05

#: Files keep their zeros if more than this share of their joints lie within this angle of them.
_MOST, _NEAR_ZERO = 0.6, 0.06

#: Where an axis is tilted, its zero is uncertain by this many times the tilt, and this much.
_TILTS, _LEAST_PLAY = 3.0, 0.02


@dataclass(eq=False)
class Candidate:
    """A frame change for one link.

    Attributes:
        open: By `Evidence`, how many landmarks it does not carry across.
        misfit: How far the link's rigid landmarks lie from their counterparts.
        astray: It fits far worse than another, and closes no gap that could speak for it.
    """

    frame: Array
    sign: int
    open: tuple[int, ...] = (0, 0, 0, 0)
    misfit: float = 0.0
    astray: bool = False


class Candidates:
    """Proposes frames from a link's own landmarks, from its parent's frame and from its children's.

    Args:
        seed: A witness whose frames are always tried.
        trusts_seed: Those frames never count as astray.
    """

    def __init__(
        self,
        rough: RoughSearch,
        pairing: Pairing,
        seed: Witness | None = None,
        trusts_seed: bool = True,
    ) -> None:
        self.rough, self.problem, self.pairing = rough, rough.problem, pairing
        self.seed, self.trusts_seed = seed or Witness(), trusts_seed
        self.seed_strays = False
        self._own: dict[int, list[Array]] = {}

    def seating(self, a: int, above: Array) -> Seating:
        link, other = self.problem.a.links[a], self.problem.b.links[self.pairing.partners[a]]
        return Seating(link, other, above @ link.parent_from_link, other.parent_from_link)

    @cached_property
    def zeros_are_kept(self) -> bool:
        """Whether the two files mostly agree on their zeros, as those of one family do."""
        links = self.problem.a.links
        votes = [self._keeps_zero(a) for a in self.pairing.frames if links[a].is_scalar]
        return sum(filter(None, votes)) >= _MOST * sum(vote is not None for vote in votes)

    def _keeps_zero(self, a: int) -> bool | None:
        """Whether a joint's frames or its pins put its zero where it is stated; None if unknown."""
        problem, frames = self.problem, self.pairing.frames
        link, sign = problem.a.links[a], self.sign(a, frames[a][0])
        seating = self.seating(a, frames[link.parent][0])
        offsets = problem.pinned_offsets(a, self.pairing.partners[a], sign)[:1]
        if link.type == "hinge" and link.parent:
            offsets.append(seating.offset_of(frames[a][0], sign))
        slack = _NEAR_ZERO * problem.offset_slack(a) / problem.tolerance
        stated = 0.0, seating.written_offset(sign)
        return any(abs(x - y) < slack for x in offsets for y in stated) if offsets else None

    def sign(self, a: int, frame: Array) -> int:
        seating = self.seating(a, EYE4)
        lean = (frame[:3, :3] @ seating.link.axis) @ seating.other.axis
        return -1 if seating.is_scalar and lean < 0 else 1

    def of(self, a: int, parents: list[Candidate]) -> list[Candidate]:
        """The candidates for a link. Those of its parent come best first."""
        frames = [self.seed.links[a].b_from_a] if a in self.seed.links else []
        seeds = len(frames)
        for parent in parents[:_FOLLOWED] or [Candidate(EYE4, 1)]:
            frames += self._handed_down(a, self.seating(a, parent.frame))
        frames += self._own_frames(a)
        if not self.problem.a.links[a].is_scalar:
            frames += self._handed_up(a)
        stack = np.array(frames)
        slack = _SAME * self.problem.tolerance
        kept = distinct(stack, np.arange(len(stack)), self._length(a), slack, len(stack))
        candidates = [Candidate(spatial.tidy(stack[n]), self.sign(a, stack[n])) for n in kept]
        candidates = [own for own in candidates if self.problem.given_sign(a) != -own.sign]
        self._measure(a, candidates)
        for candidate in candidates[:seeds]:
            candidate.astray &= not self.trusts_seed
            self.seed_strays |= candidate.astray
        return candidates

    def offsets(
        self, a: int, seating: Seating, candidate: Candidate
    ) -> list[tuple[LinkMap, float]]:
        """The offset that two frames imply; and where the joint is off anyway, plain ones nearby.

        Each comes with its distance from the implied one.
        """
        b, sign, problem = self.pairing.partners[a], candidate.sign, self.problem
        if not seating.is_scalar:
            return [(LinkMap(b, candidate.frame), 0.0)]
        pins = problem.pinned_offsets(a, b, sign)
        implied = seating.offset_of(candidate.frame, sign, pins[0] if pins else None)
        unit = problem.offset_slack(a) / problem.tolerance
        if problem.given_offset(a) is not None:
            offsets = pins
        else:
            play = unit * (_LEAST_PLAY + _TILTS * math.acos(min(abs(seating.lean), 1.0)))
            plain = [0.0, seating.written_offset(sign), *pins]
            offsets = [plainest(implied, seating, sign, pins, problem.offset_slack(a))]
            offsets += [x for x in plain if problem.offset_slack(a) < abs(x - implied) < play]
        return [
            (LinkMap(b, candidate.frame, sign, offset), abs(offset - implied) / unit)
            for offset in dict.fromkeys(offsets)
        ]

    def _length(self, a: int) -> float:
        return self.problem.length(a, self.pairing.partners[a])

    def _registration(self, a: int, sign: int) -> Registration:
        return self.rough.registration(a, self.pairing.partners[a], sign, with_parts=True)

    def _handed_down(self, a: int, seating: Seating) -> list[Array]:
        """The frames that follow from the parent's, with the offset as stated or as pinned."""
        if not seating.is_scalar:
            return [seating.frame_at(1, 0.0)]
        sign = self.problem.given_sign(a) or (-1 if seating.lean < 0 else 1)
        stated = list(dict.fromkeys([0.0, seating.written_offset(sign)]))
        pins = self.problem.pinned_offsets(a, self.pairing.partners[a], sign)
        if self.problem.given_offset(a) is not None:
            stated = []
        frames = [seating.frame_at(sign, offset) for offset in (*stated, *pins)]
        registration = self._registration(a, sign)
        misfits = registration.misfit(registration.distances(np.array(frames)), KINEMATICS, INERTIA)
        limit = _ASTRAY_FACTOR * misfits[: len(stated)].min(initial=np.inf) + _STATED_FITS_BETTER
        is_trusted = self.zeros_are_kept and self.problem.a.links[a].parent
        frames = [
            f
            for n, f in enumerate(frames)
            if n < len(stated) or misfits[n] <= limit or not is_trusted
        ]
        # A joint that was moved along its axis leaves the turn right, and the shift wrong.
        shifted = [
            self._closing(registration, self._with_turn_of(registration, frame), 1)
            for frame in frames
        ]
        # A centre of mass that is off along the axis leaves the link's own turn right.
        own = [frame for frame in self._own_frames(a) if self.sign(a, frame) == sign]
        if own and stated and seating.link.type == "hinge":
            stack = np.array(own)
            best = registration.misfit(registration.distances(stack), KINEMATICS, INERTIA, HINT)
            frames.append(seating.frame_at(sign, seating.offset_of(stack[best.argmin()], sign)))
        return [*frames, *(frame for group in shifted for frame in group)]

    def _with_turn_of(self, registration: Registration, frame: Array) -> Array:
        proposals = registration.proposals(frame, follow=True)
        return proposals[np.abs(proposals[:, :3, :3] - frame[:3, :3]).max(axis=(1, 2)) < 1e-12]

    def _handed_up(self, a: int) -> Iterator[Array]:
        """The frames that follow from a child's own, with its offset as stated or as pinned."""
        problem, type_ = self.problem, self.problem.a.links[a].type
        stated, pinned = list[Array](), list[Array]()
        for child in problem.a.children[a][: 2 * _FOLLOWED] if type_ != "mocap" else ():
            link, seating = problem.a.links[child], self.seating(child, EYE4)
            frames = self._own_frames(child)
            if link.type == "slide" and type_ != "slide":  # It turns with its parent, as one.
                frames = [*frames, *self._handed_up(child)]
            for frame in frames if link.type == seating.other.type else ():
                sign = self.sign(child, frame)
                pins = problem.pinned_offsets(child, self.pairing.partners[child], sign)
                stated.append(seating.parent_frame(frame, sign, seating.written_offset(sign)))
                pinned += [seating.parent_frame(frame, sign, pin) for pin in pins[:1]]
        for frames in filter(None, (stated, pinned)):
            if type_ == "ball":
                frames = [spatial.pose(frame[:3, :3]) for frame in frames]
            yield from self._closing(self._registration(a, 1), np.array(frames), 2 * _PROPOSED)

    def _own_frames(self, a: int) -> list[Array]:
        """The frames that the files state or the link's own landmarks suggest."""
        if a in self._own:
            return self._own[a]
        seating, rough = self.seating(a, EYE4), self.pairing.frames[a]
        axes = seating.axes(self.sign(a, EYE4))
        frames = [EYE4] if axes is None or spatial.norm(axes[0] - axes[1]) < 1e-12 else []
        if seating.link.type != seating.other.type:
            frames += rough[:1]
        for sign in {
            self.sign(a, frame) for frame in rough if seating.link.type == seating.other.type
        }:
            registration = self._registration(a, sign)
            guesses = [frame for frame in rough if self.sign(a, frame) == sign]
            proposals = [
                registration.proposals(guess, follow=True) for guess in guesses[:_PROPOSED]
            ]
            if seating.link.type != "slide" and (
                axes or a == 0 or len(rough) > 1 or not self._is_sharp(a)
            ):
                proposals.append(registration.proposals(guesses[0]))
            frames += self._closing(registration, np.concatenate(proposals), _PROPOSED)
        self._own[a] = frames
        return frames

    def _is_sharp(self, a: int) -> bool:
        return len(self.problem.a.children[a]) > 1

    def _closing(self, registration: Registration, frames: Array, count: int) -> list[Array]:
        """For each sort of evidence, the frames that leave the fewest of its landmarks open."""
        distances = registration.distances(frames)
        opened = self._open(registration, distances)
        misfits = registration.misfit(distances, KINEMATICS, INERTIA, HINT).round(4)
        # Of frames that close as much, the plainest is the one that the files most likely mean.
        moved = np.abs(frames - EYE4).sum(axis=(1, 2))
        chosen: list[int] = []
        for first in (KINEMATICS, INERTIA, PARTS):
            if first != KINEMATICS and (
                not np.ptp(opened[first]) or (count == 1 and first == PARTS)
            ):
                continue
            keys = [
                opened[first],
                opened[KINEMATICS],
                opened[INERTIA],
                opened[PARTS],
                misfits,
                moved,
            ]
            order = np.lexsort(keys[::-1])
            order = order[opened[first][order] == opened[first][order[0]]]
            chosen += distinct(frames, order, registration.reach, 0.3, count)
        if count > 1:
            chosen.append(int(np.lexsort([moved, misfits])[0]))
        return [frames[n] for n in dict.fromkeys(chosen)]

    def _open(self, registration: Registration, distances: Array) -> Array:
        """By evidence and frame, how many landmarks are not carried across."""
        is_open = distances > CLOSED * self.problem.tolerance
        return (registration.evidence == np.arange(len(Evidence))[:, None]).astype(int) @ is_open.T

    def _measure(self, a: int, candidates: list[Candidate]) -> None:
        registration = self._registration(a, candidates[0].sign)
        distances = registration.distances(np.array([candidate.frame for candidate in candidates]))
        opened, astray = self._open(registration, distances), np.zeros(len(candidates), dtype=bool)
        for evidence, slack in ((KINEMATICS, _ASTRAY_KINEMATICS), (INERTIA, _ASTRAY_INERTIA)):
            misfits = registration.misfit(distances, evidence)
            is_far = misfits > _ASTRAY_FACTOR * misfits.min() + slack
            if evidence == INERTIA and (self.zeros_are_kept or not self.problem.a.children[a]):
                is_far &= False
            astray |= is_far
        if INERTIA in registration.evidence:
            astray &= opened[INERTIA] > 0
        is_axis = (registration.evidence == KINEMATICS) & ~registration.a.places
        tilts = np.minimum(distances[:, is_axis], 1.0).max(axis=1, initial=0.0)
        astray |= (tilts > _TILTED) & (tilts.min() < _ROUNDED)
        misfits = registration.misfit(distances, KINEMATICS, INERTIA, HINT)
        for n, candidate in enumerate(candidates):
            candidate.open, candidate.misfit = tuple(opened[:, n].tolist()), float(misfits[n])
            candidate.astray = bool(astray[n])
