"""Propose the exact maps of one link onto another, given how their parents map."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from certify import spatial
from certify.align.frames import Cloud, Fitting
from certify.align.joints import Seating, plainest
from certify.align.problem import Problem
from certify.core.gauge.witness import LinkMap
from certify.core.model.graph import Palette
from certify.spatial import EYE4, Array

#: Axes whose cosine is smaller than this are not the same at any tolerance.
_ALIGNED = 0.9

#: Above this sharpness a link's own landmarks fix its frame well. Below the other it is a sphere.
_SHARP, _SPHERICAL = 0.2, 1e-3

#: In tolerances: frames this close are one, and a frame this close to a plain one may become it.
_SAME_FRAME, _PLAIN_ROTATION, _PLAIN_POSITION = 10, 5, 3

#: In tolerances: how far a small link may turn from where its large parent's rounding puts it.
_ON_ITS_OWN = 30

#: Each proposal is held against this many of the latest, which keeps round shapes cheap.
_REMEMBERED = 16

#: With up to this many limbs, all the symmetric maps of a link are tried.
_FEW_LIMBS = 4


class Proposer:
    """Turns landmarks into candidate frames, and frames into signs and offsets.

    Attributes:
        loose: Links of A whose frame nothing fixed, so that we chose it.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.tolerance = problem, problem.tolerance
        self.loose: set[int] = set()
        self._palette = Palette()
        self._clouds: dict[tuple[int, int, bool], Cloud] = {}

    def _cloud(self, side: int, index: int, lifted: bool) -> Cloud:
        key, landmarks = (side, index, lifted), self.problem.marks[side]
        if key not in self._clouds:
            marks = landmarks.lifted(index) if lifted else landmarks.own[index]
            self._clouds[key] = Cloud.of(marks, self._palette, self.problem.outlines[side].colours)
        return self._clouds[key]

    def maps(self, a: int, b: int, above: Array) -> Iterator[LinkMap]:
        """Candidates for link `a` as link `b`, when `above` is the parents' frame change."""
        problem = self.problem
        link_a, link_b = problem.a.links[a], problem.b.links[b]
        seating = Seating(link_a, link_b, above @ link_a.parent_from_link, link_b.parent_from_link)
        lean = seating.lean if link_a.is_scalar else 1.0
        sign = -1 if lean < 0 else 1
        if abs(lean) < _ALIGNED or problem.given_sign(a) == -sign:
            return
        pins, given = problem.pinned_offsets(a, b, sign), problem.given_offset(a)
        for frame in self._frames(a, b, seating, sign, pins):
            offset = seating.offset_of(frame, sign, pins[0] if pins else None)
            if link_a.is_scalar:
                offset = plainest(offset, seating, sign, pins, problem.offset_slack(a))
            yield LinkMap(b, frame, sign, offset if given is None else given)

    def _frames(
        self, a: int, b: int, seating: Seating, sign: int, pins: list[float]
    ) -> Iterator[Array]:
        link = seating.link_a
        guess = seating.frame_at(sign, pins[0] if pins else seating.written_offset(sign))
        if link.type == "mocap":
            yield guess
            return
        nearby = None if pins else self.problem.nearby(a, b)
        if nearby and nearby.sign == sign:
            guess = seating.frame_at(sign, nearby.offset) if link.is_scalar else nearby.b_from_a
        clouds = self._cloud(0, a, False), self._cloud(1, b, False)
        length = self.problem.length(a, b)
        fitting = Fitting(*clouds, link.type, guess, seating.axes(sign), length, self.tolerance)
        if pins:
            yield from self._pinned_frames(fitting)
            return
        # Lines and planes alone, a massless link or a nearly round one may fix a frame poorly.
        has_point = any(mark.place and mark.across is None for mark in fitting.a.marks)
        is_firm = has_point and (link.inertia.mass or a == 0)
        if not (is_firm and fitting.settled and fitting.sharpness > _SHARP):
            fitting = replace(fitting, a=self._cloud(0, a, True), b=self._cloud(1, b, True))
            if not fitting.settled:
                self.loose.add(a)
        if link.type == "ball" and fitting.sharpness < _SPHERICAL and not nearby:
            fitting = replace(fitting, guess=EYE4)
        seen: deque[Array] = deque(maxlen=_REMEMBERED)
        for frame in self._likeliest_first(a, b, fitting.proposals()):
            if not any(self._is_near(fitting, frame, earlier) for earlier in seen):
                seen.append(frame)
                yield self._polished(fitting, frame)

    def _likeliest_first(self, a: int, b: int, frames: Iterator[Array]) -> Iterable[Array]:
        """A link with many limbs may have more symmetric maps than are tried. So begin with those
        that take limbs to their namesakes, and that move the frame the least.
        """
        problem = self.problem
        if len(problem.a.children[a]) <= _FEW_LIMBS:
            return frames
        limbs_b = {problem.b.links[n].joint.name: problem.b.links[n] for n in problem.b.children[b]}
        seats = []
        for limb in (problem.a.links[n] for n in problem.a.children[a][: 2 * _FEW_LIMBS]):
            if problem.given.use_names and (namesake := limbs_b.get(limb.joint.name)):
                seats.append((limb.parent_from_link[:3, 3], namesake.parent_from_link[:3, 3]))
        stacked: Array = np.array(seats).reshape(-1, 2, 3)
        seats_a, seats_b = stacked[:, 0], stacked[:, 1]

        def rank(frame: Array) -> tuple[float, float]:
            from_namesakes = spatial.norm(spatial.apply(frame, seats_a) - seats_b)
            return round(from_namesakes, 6), spatial.norm(frame - EYE4)

        return sorted(frames, key=rank)

    def _pinned_frames(self, fitting: Fitting) -> Iterator[Array]:
        """The joint alone fixes the frame, unless a large parent's rounding is too much for it."""
        frame = self._polished(fitting, fitting.guess)
        yield frame
        if spatial.norms(fitting.misfits(frame)[0]).max(initial=0.0) > self.tolerance:
            slack = _ON_ITS_OWN * self.tolerance
            near = (
                proposal
                for proposal in fitting.proposals()
                if spatial.angle_between(proposal, frame) < slack
            )
            yield from (self._polished(fitting, proposal) for proposal in itertools.islice(near, 1))

    def _is_near(self, fitting: Fitting, first: Array, second: Array) -> bool:
        slack = _SAME_FRAME * self.tolerance / max(fitting.sharpness, 1e-2)
        apart = first - second
        return max(spatial.norm(apart[:3, :3]), spatial.norm(apart[:3, 3]) / fitting.length) < slack

    def _polished(self, fitting: Fitting, frame: Array) -> Array:
        """Take the plainest frame nearby that fits, or else the one that fits best."""
        misfits = spatial.norms(fitting.misfits(frame)[0])
        near = misfits < fitting.window
        plain = np.rint(frame) + 0.0
        is_centred = spatial.norm(frame[:3, 3]) < _PLAIN_POSITION * self.tolerance * fitting.length
        plain[:3, 3] = 0.0 if is_centred else frame[:3, 3]
        apart = spatial.norm(plain - frame)
        if apart < 1e-13:
            frame = plain
        error = float(misfits[near].max(initial=0.0))
        if error < 1e-11:
            return frame

        def error_of(candidate: Array) -> float:
            return float(spatial.norms(fitting.misfits(candidate)[0])[near].max(initial=0.0))

        refined = fitting.refined(frame)
        refined_error = error_of(refined)
        own_axis, axis = fitting.axes or (spatial.ORIGIN, spatial.ORIGIN)
        keeps_axis = spatial.norm(plain[:3, :3] @ own_axis - axis) < 1e-5
        good_enough = max(0.2 * self.tolerance, 1.2 * min(error, refined_error))
        if (
            apart < _PLAIN_ROTATION * self.tolerance
            and keeps_axis
            and error_of(plain) < good_enough
        ):
            return plain
        return frame if error <= refined_error else refined
