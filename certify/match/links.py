"""Propose how one link maps onto another, given how their parents do."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from certify import spatial
from certify.gauge.witness import LinkMap
from certify.match.frames import Cloud, Fitting
from certify.mechanism.graph import Graph, Palette
from certify.mechanism.landmarks import Landmarks
from certify.mechanism.model import SCALAR_JOINTS, Link
from certify.spatial import EYE3, EYE4, Array

_KEPT_WHEN_LENIENT = 3


class Proposer:
    """Turns landmarks into candidate frames, and frames into signs and offsets.

    Attributes:
        loose: Links of A whose frame nothing fixed, so that we chose it.
    """

    def __init__(self, graphs: list[Graph], marks: list[Landmarks], tolerance: float) -> None:
        self.graphs, self.marks, self.tolerance = graphs, marks, tolerance
        self.a, self.b = (graph.mechanism for graph in graphs)
        self.loose: set[int] = set()
        self._palette = Palette()
        self._clouds: dict[tuple[int, int, bool, bool], Cloud] = {}

    def _cloud(self, side: int, index: int, alike: bool, lifted: bool) -> Cloud:
        key = side, index, alike, lifted
        if key not in self._clouds:
            marks = self.marks[side].lifted(index) if lifted else self.marks[side].own[index]
            colours = self.graphs[side].colours if alike else None
            self._clouds[key] = Cloud.of(marks, self._palette, colours)
        return self._clouds[key]

    def maps(
        self, a: int, b: int, above: Array, strict: bool, alike: bool = True
    ) -> Iterator[LinkMap]:
        """Candidates for link `a` as link `b`, when `above` is the parents' frame change.

        Strict ones carry every landmark across. `alike`: between subtrees that look alike, too.
        """
        link, other = self.a.links[a], self.b.links[b]
        mounted = above @ link.parent_from_link
        lean = float((mounted[:3, :3] @ link.axis) @ (other.parent_from_link[:3, :3] @ other.axis))
        signs = [-1 if lean < 0 else 1]
        if link.type in SCALAR_JOINTS and abs(lean) < 0.9:
            signs = [] if strict else [1, -1]
        for sign in signs:
            pins = self._pinned_offsets(a, b, sign)
            for frame in self._frames(a, b, mounted, sign, pins, strict, strict and alike):
                yield LinkMap(b, frame, sign, self._offset(a, other, mounted, frame, sign, pins))

    def _pinned_offsets(self, a: int, b: int, sign: int) -> list[float]:
        own, theirs = self.marks[0].pins[a], self.marks[1].pins[b]
        return [theirs[name] - sign * own[name] for name in own if name in theirs]

    def _frames(
        self,
        a: int,
        b: int,
        mounted: Array,
        sign: int,
        pins: list[float],
        strict: bool,
        alike: bool,
    ) -> Iterator[Array]:
        link, other = self.a.links[a], self.b.links[b]
        axes = (link.axis, sign * other.axis) if link.type in SCALAR_JOINTS else None
        written = other.ref - sign * link.ref
        guesses = [
            _allowed(link, axes, spatial.inverse(other.pose_at(sign * link.ref + offset)) @ mounted)
            for offset in (pins if strict and pins else [*pins, written])
        ]
        if link.type == "mocap":
            yield guesses[0]
            if strict:
                return
        length = min(self.a.link_scales[a], self.b.link_scales[b])
        clouds = self._cloud(0, a, alike, False), self._cloud(1, b, alike, False)
        fitting = Fitting(*clouds, link.type, guesses[0], axes, length, self.tolerance, strict)
        if pins and strict:  # The joint alone fixes the frame.
            yield (frame := self._polished(fitting, guesses[0]))
            if spatial.norms(fitting.misfits(frame)[0]).max(initial=0.0) > self.tolerance:
                # A large parent's rounding can be too much for a small link, which then goes by
                # itself.
                near = (
                    f
                    for f in fitting.proposals()
                    if spatial.norm((f - frame)[:3, :3]) < 30 * self.tolerance
                )
                yield from (self._polished(fitting, frame) for frame in itertools.islice(near, 1))
            return
        # Lines and planes alone, a massless link or a nearly round one may fix a frame poorly.
        firm = any(m.place and m.across is None for m in fitting.a.marks) and (
            link.inertia.mass or not a
        )
        if not pins and not (firm and fitting.settled and fitting.sharpness > 0.2):
            fitting = replace(
                fitting, a=self._cloud(0, a, alike, True), b=self._cloud(1, b, alike, True)
            )
            if not fitting.settled:
                self.loose.add(a)
        if link.type in ("free", "ball") and not pins and fitting.sharpness < 1e-3:
            fitting = replace(fitting, guess=guesses[0] if link.type == "free" else EYE4)
        proposals = fitting.proposals()
        if not strict:
            unmoved = [EYE4] if axes is None or spatial.norm(axes[0] - axes[1]) < 1e-12 else []
            proposals = iter(self._most_promising(fitting, [*unmoved, *guesses, *proposals]))
        seen: list[Array] = []
        for frame in proposals:
            if not any(self._near(fitting, frame, earlier) for earlier in seen[-16:]):
                seen.append(frame)
                yield self._polished(fitting, frame)

    def _near(self, fitting: Fitting, first: Array, second: Array) -> bool:
        slack = 10 * self.tolerance / (max(fitting.sharpness, 1e-2) if fitting.strict else 3.0)
        apart = first - second
        return max(spatial.norm(apart[:3, :3]), spatial.norm(apart[:3, 3]) / fitting.length) < slack

    def _most_promising(self, fitting: Fitting, frames: list[Array]) -> list[Array]:
        """The distinct frames that carry the most landmarks across, and the joint's own guess."""
        scores = []
        frames = list({(frame.round(9) + 0.0).tobytes(): frame for frame in frames[::-1]}.values())[
            ::-1
        ]
        for frame in frames:
            misfits = spatial.norms(fitting.misfits(frame)[0]) / self.tolerance
            scores.append(float(np.sum(misfits > 1) + 0.01 * np.log1p(misfits).sum().round(1)))
        kept: list[Array] = []
        best = min(scores)
        for rank in np.argsort(scores, kind="stable").tolist():
            if len(kept) >= (8 if scores[rank] < best + 0.5 else _KEPT_WHEN_LENIENT):
                break
            if not any(self._near(fitting, frames[rank], frame) for frame in kept):
                kept.append(frames[rank])
        return [*kept, fitting.guess]

    def _polished(self, fitting: Fitting, frame: Array) -> Array:
        """Take the plainest frame nearby that fits, or else the one that fits best."""
        misfits = spatial.norms(fitting.misfits(frame)[0])
        plain = np.rint(frame)
        plain[:3, 3] = frame[:3, 3]
        if spatial.norm(frame[:3, 3]) < 3 * self.tolerance * fitting.length:
            plain[:3, 3] = 0.0
        near = misfits < fitting.window
        worst, apart = misfits[near].max(initial=0.0), spatial.norm(plain - frame)
        if apart < 1e-13:
            frame = plain + 0.0
        if worst < 1e-11:
            return frame
        axes = fitting.axes or (spatial.ORIGIN, spatial.ORIGIN)
        candidates = [frame, fitting.refined(frame)]
        if apart < 5 * self.tolerance and spatial.norm(plain[:3, :3] @ axes[0] - axes[1]) < 1e-5:
            candidates.insert(0, plain + 0.0)
        fits = [misfits if c is frame else spatial.norms(fitting.misfits(c)[0]) for c in candidates]
        errors = [float(fit[near].max(initial=0.0)) for fit in fits]
        if len(candidates) == 3 and errors[0] < max(0.2 * self.tolerance, 1.2 * min(errors)):
            return candidates[0]
        exact = np.sum(fits[-2] < 1e-9) > 0.5 * len(misfits) and errors[-1] > 0.9 * self.tolerance
        return candidates[-2] if exact or errors[-2] <= errors[-1] else candidates[-1]

    def _offset(
        self, a: int, other: Link, mounted: Array, frame: Array, sign: int, pins: list[float]
    ) -> float:
        """The offset that a frame implies, or a plainer one that is as good."""
        link = self.a.links[a]
        if link.type not in SCALAR_JOINTS:
            return 0.0
        motion = spatial.inverse(other.parent_from_link) @ mounted @ spatial.inverse(frame)
        written = other.ref - sign * link.ref
        if link.type == "slide":
            offset = written + float(other.axis @ motion[:3, 3])
            scale = max(self.a.link_scales[a], self.a.link_scales[link.parent])
        else:
            offset, scale = written + spatial.angle_about(other.axis, motion[:3, :3]), 1.0
            offset += math.tau * round(((pins or [written])[0] - offset) / math.tau)
        slack = 0.6 * self.tolerance * scale
        pinned = [pin for pin in pins if abs(pin - offset) < slack]
        low, high = link.joint.numbers("range") or (0.0, 0.5 * scale)
        margin = 0.3 * self.tolerance * min(0.2 * (high - low), scale) if pinned else 0.3 * slack
        for plain in (0.0, written):
            if abs(plain - (pinned or [offset])[0]) < margin:
                return plain + 0.0
        return (pinned or [offset])[0]


def _allowed(link: Link, axes: tuple[Array, Array] | None, frame: Array) -> Array:
    """The nearest frame change that keeps the joint's own axis or centre."""
    rotation, position = spatial.rotation_of(spatial.quaternion_of(frame[:3, :3])), frame[:3, 3]
    if axes:
        rotation = spatial.rotation_between(rotation @ axes[0], axes[1]) @ rotation
    if link.type in ("hinge", "ball"):
        position = (np.outer(axes[1], axes[1]) if axes else 0 * EYE3) @ position
    return spatial.pose(rotation, position)
