"""A link of A and its counterpart in B: what many frames at a time would add to a story.

This follows the kernel's obligations closely but not exactly. The kernel has the last word.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.align import story
from certify.align.joints import Seating, plainest
from certify.align.problem import Problem
from certify.align.registration import Evidence, Registration
from certify.core.gauge.witness import LinkMap
from certify.core.kernel.comparison import relative
from certify.core.model.layers import Layer
from certify.core.model.pins import END_OF
from certify.core.model.quantities import ENDLESS
from certify.spatial import EYE3, EYE4, Array

#: In tolerances: a landmark this close to its counterpart is carried across.
CLOSED = 2.0

#: Angles that are worked out from cosines are noise below this.
_FINEST = 1e-7

#: Below this cosine between two axes, either direction is tried.
ASKEW = 0.3

#: An offset that is this share of its slack from the one that the frames imply is as good.
_AS_GOOD = 0.6

#: Where a joint is off anyway, its zero is uncertain by this many times its gap, and this much.
_GAPS, _LEAST_PLAY = 3.0, 0.02

#: In radians: an offset this near a pin meets it, as with ranges that are rounded otherwise.
_NEAR_A_PIN = 0.1

#: Tilting gravity counts for this much more than tilting the first joint, which looks the same.
_GRAVITY = 0.2

#: The share of a moved frame that a shifted world counts for, or a link without a body.
_SLIGHT = 0.1

#: Joints of one body have no pose between them to edit, so a gap there counts this many times.
_STACKED = 1.3

#: A shape has one place and several directions. Each of those counts as this share of a shape.
_A_DIRECTION = 0.2

#: Shapes that agree under no frame still add this much of their misfit, to break ties.
_ROUGH_SHAPES = 0.05


class JointTable(NamedTuple):
    """By the parent's frame, the link's frame and one of a few offsets.

    Attributes:
        edits: What the joint and its pins add to a story; infinite where the offset is ruled out.
    """

    edits: Array
    offsets: Array
    moves_zero: Array


class Counterparts:
    """Frames come stacked, as `b_from_a`; `above` is the parent's."""

    def __init__(self, problem: Problem, a: int, b: int) -> None:
        self.problem, self.a, self.b = problem, a, b
        self.link_a, self.link_b = problem.a.links[a], problem.b.links[b]
        self.type = self.link_a.type if self.link_a.type == self.link_b.type else "mixed"
        self.is_scalar = self.type in ("hinge", "slide")
        self.length = problem.length(a, b)
        self.tolerance = max(problem.tolerance, _FINEST)
        self.is_weighed = (
            Layer.INERTIA in problem.layers
            and problem.a.has_inertia(a)
            and problem.b.has_inertia(b)
        )
        self._link_from_parent_b = spatial.inverse(self.link_b.parent_from_link)
        self._pins = {sign: problem.pinned_offsets(a, b, sign) for sign in (1, -1)}

    @cached_property
    def unit(self) -> float:
        """The joint's scale: one radian, or a length."""
        return self.problem.offset_slack(self.a) / self.problem.tolerance

    @property
    def is_pinned(self) -> bool:
        return bool(self._pins[1])

    def seating(self, above: Array) -> Seating:
        pose_a = above @ self.link_a.parent_from_link
        return Seating(self.link_a, self.link_b, pose_a, self.link_b.parent_from_link)

    def written_offset(self, sign: int) -> float:
        return self.link_b.ref - sign * self.link_a.ref if self.is_scalar else 0.0

    def plain_offsets(self, sign: int) -> list[float]:
        """Zero, the offset between the poses as written, and the pins'. Or the given one alone."""
        if not self.is_scalar:
            return [0.0]
        if self.problem.given_offset(self.a) is not None:
            return self._pins[sign]
        return [0.0, self.written_offset(sign), *self._pins[sign]]

    def signs(self, lean: float) -> list[int]:
        """The signs that are worth trying, given the cosine between the two axes."""
        if not self.is_scalar:
            return [1]
        if given := self.problem.given_sign(self.a):
            return [given]
        return [1, -1] if abs(lean) < ASKEW else [-1 if lean < 0 else 1]

    def leans(self, frames: Array) -> Array:
        cosines: Array = frames[:, :3, :3] @ self.link_a.axis @ self.link_b.axis
        return cosines

    def moves_frame(self, frames: Array) -> Array:
        """For how many moved frames each counts: zero if it is as both files write the link."""
        written = self.link_a.anchor_in_body - self.link_b.anchor_in_body
        is_turned = np.abs(frames[:, :3, :3] - EYE3).max(axis=(1, 2)) > self.tolerance
        is_shifted = np.abs(frames[:, :3, 3] - written).max(axis=1) > self.tolerance * self.length
        links = self.problem.a.links
        limbs = sum(links[child].type != "free" for child in self.problem.a.children[self.a])
        if limbs > 1:
            # Limbs are often moved alike. A shift must not hide half of such an edit.
            return (is_turned | is_shifted) * float(limbs)
        if self.a == 0:  # Files put a robot at any height.
            return np.maximum(is_turned, _SLIGHT * is_shifted)
        return (is_turned | is_shifted) * (1.0 if self.link_a.inertia.mass else _SLIGHT)

    @cached_property
    def moments_gap(self) -> float:
        """The gap between the two tensors that no frame closes."""
        moments_a, moments_b = self.link_a.inertia.principal[0], self.link_b.inertia.principal[0]
        return spatial.norm(moments_a - moments_b) / self._tensor_scale

    @cached_property
    def _tensor_scale(self) -> float:
        moments = [*self.link_a.inertia.principal[0], *self.link_b.inertia.principal[0]]
        return math.sqrt(2) * float(max(map(abs, moments))) or 1.0

    @cached_property
    def fixed_edits(self) -> float:
        """What the mass and the moments add, whatever the frame."""
        if not self.is_weighed:
            return 0.0
        gaps = relative(self.link_a.inertia.mass, self.link_b.inertia.mass), self.moments_gap
        return self.body_weight * float(story.edits(np.array(gaps), self.tolerance).sum())

    @cached_property
    def body_weight(self) -> float:
        derived_a, derived_b = self.problem.derived_inertias
        return story.DERIVED if self.a in derived_a or self.b in derived_b else 1.0

    def body_edits(self, frames: Array) -> Array:
        """What the centre of mass, the tensor's axes and gravity add."""
        rotations, total = frames[:, :3, :3], np.zeros(len(frames))
        inertia_a, inertia_b = self.link_a.inertia, self.link_b.inertia
        if self.is_weighed and inertia_a.mass and inertia_b.mass:
            away = rotations @ inertia_a.com + frames[:, :3, 3] - inertia_b.com
            total += story.edits(spatial.norms(away) / self.length, self.tolerance)
            apart = rotations @ inertia_a.tensor @ rotations.transpose(0, 2, 1) - inertia_b.tensor
            squares = (apart * apart).sum(axis=(1, 2)) / self._tensor_scale**2
            turns = np.sqrt(np.maximum(squares - self.moments_gap**2, 0.0))
            total += story.edits(turns, self.tolerance)
            total *= self.body_weight
        down_a, down_b = self.problem.a.gravity, self.problem.b.gravity
        if self.a == 0 and down_a is not None and down_b is not None:
            tilts = spatial.norms(rotations @ down_a - down_b)
            total += story.edits(tilts, self.tolerance, story.JOINT + _GRAVITY)
        return total

    def shapes_edits(self, registration: Registration, distances: Array) -> Array:
        """What the colliders and sites add. Those that agree under no frame hardly count."""
        of_shapes = registration.evidence == Evidence.PARTS
        if not of_shapes.any():
            return np.zeros(len(distances))
        gaps = distances[:, of_shapes]
        is_open = gaps > self.tolerance
        can_close = ~is_open.all(axis=0)
        shares = np.where(registration.a.places[of_shapes], 1.0, _A_DIRECTION)
        counts = is_open[:, can_close] @ shares[can_close]
        largest = gaps[:, can_close].max(axis=1, initial=0.0)
        total: Array = _ROUGH_SHAPES * registration.misfit(distances, Evidence.PARTS)
        within = story.WITHIN_TOLERANCE / self.tolerance * largest
        return total + np.where(counts, story.shapes_edits(counts, largest), within)

    def axis_gaps(self, frames: Array, signs: Array) -> Array:
        """How far each frame is from carrying A's axis onto B's, or A's anchor onto B's."""
        axis, origins = self.link_b.axis, frames[:, :3, 3]
        gaps = np.zeros(len(frames))
        if self.is_scalar:
            gaps = spatial.norms(signs[:, None] * (frames[:, :3, :3] @ self.link_a.axis) - axis)
        if self.type in ("hinge", "ball"):
            across = spatial.norms(origins - (origins @ axis)[:, None] * axis)
            gaps = np.maximum(gaps, self._relative(across))
        return gaps

    def _relative(self, shifts_m: Array) -> Array:
        """A joint may be off by a share of its parent's size. Beyond that, the link's size counts.

        Otherwise it would be shorter to move a small link's joint than to move its centre.
        """
        reach = max(self.length, self.problem.length(self.link_a.parent, self.link_b.parent))
        return shifts_m / np.where(shifts_m > self.tolerance * reach, self.length, reach)

    def as_written(self, above: Array) -> Array:
        """The frames that follow from the parent's, with both joints as they are written."""
        frames: Array = self._link_from_parent_b @ above @ self.link_a.parent_from_link
        return frames

    def motion(self, sign: int, offset: float) -> Array:
        """How B's joint must move from where it is written, to be where A's is written."""
        return self.link_b.motion(sign * self.link_a.ref + offset) if self.is_scalar else EYE4

    def parent_frames(self, frames: Array, sign: int, offset: float) -> Array:
        """The parent's frames that follow from the link's."""
        placed = self.link_b.parent_from_link @ self.motion(sign, offset)
        parents: Array = placed @ frames @ spatial.inverse(self.link_a.parent_from_link)
        return parents

    def joint_table(self, above: Array, frames: Array, signs: Array) -> JointTable:
        shape = len(above), len(frames), 1
        if self.a == 0 or self.type == "free":
            return JointTable(np.zeros(shape), np.zeros(shape), np.zeros(shape, dtype=bool))
        # What is left between the frames is the motion of B's joint, if the joint agrees.
        written = self.as_written(above)
        turns = written[:, None, :3, :3] @ frames[:, :3, :3].transpose(0, 2, 1)
        shifts = written[:, None, :3, 3] - frames[:, :3, 3]
        axis_gaps = self.axis_gaps(frames, signs)
        if self.is_scalar:
            table = self._scalar_table(turns, shifts, frames, signs, axis_gaps)
        else:
            chords = _chords(np.einsum("pcii->pc", turns))
            distances = self._relative(spatial.norms(shifts))
            if self.type == "ball":
                edits = self._placement_edits(0 * chords, distances)
                if self.is_pinned:
                    edits += self._pin_edits(chords)
            else:
                edits = self._placement_edits(chords, distances)
            table = JointTable(edits[..., None], np.zeros(shape), np.zeros(shape, dtype=bool))
        of_axis = story.edits(axis_gaps, self.tolerance, story.JOINT)
        return table._replace(edits=table.edits + of_axis[:, None])

    def _scalar_table(
        self, turns: Array, shifts: Array, frames: Array, signs: Array, axis_gaps: Array
    ) -> JointTable:
        """The first offset is the one that the frames imply. The others are the plain ones."""
        axis, is_forward = self.link_b.axis, (signs > 0)[:, None]
        plain = np.where(is_forward, self.plain_offsets(1), self.plain_offsets(-1))
        written = np.where(is_forward, self.written_offset(1), self.written_offset(-1))
        traces = np.einsum("pcii->pc", turns)[..., None]
        offsets = np.empty((*traces.shape[:2], 1 + plain.shape[1]))
        offsets[..., 1:] = plain
        if self.type == "hinge":
            along = (turns @ axis @ axis)[..., None]
            sines = np.einsum("pcij,ij->pc", turns, spatial.skew(axis))[..., None]
            implied = written + np.arctan2(sines, traces - along)
            if self.is_pinned:
                pins = np.where(is_forward, self._pins[1][0], self._pins[-1][0])
                implied = self._with_whole_turns(implied, pins)
            offsets[..., :1] = implied
            steps = offsets - written
            chords = _chords(along + np.cos(steps) * (traces - along) + np.sin(steps) * sines)
            # A's anchor may lie off B's axis. Then the joint's motion carries it round.
            origins = frames[:, :3, 3]
            across = origins - (origins @ axis)[:, None] * axis
            shifts = shifts + across - np.einsum("pcij,cj->pci", turns, across)
            distances = self._relative(spatial.norms(shifts))[..., None]
        else:
            offsets[..., :1] = implied = written + (shifts @ axis)[..., None]
            chords = _chords(traces)
            left = shifts[:, :, None] - (offsets - written)[..., None] * axis
            distances = self._relative(spatial.norms(left))
        edits = self._placement_edits(chords, distances) + self._pins_edits(offsets, signs)

        if self.problem.given_offset(self.a) is not None:
            edits[..., 0] = np.inf
            return JointTable(edits, offsets, np.zeros(offsets.shape, dtype=bool))
        gaps = np.maximum(np.maximum(chords, distances)[..., :1], axis_gaps[:, None])
        play = np.where(
            gaps > self.tolerance, _LEAST_PLAY + _GAPS * gaps, _AS_GOOD * self.tolerance
        )
        edits[np.abs(offsets - implied) > play * self.unit] = np.inf
        from_stated = np.minimum(np.abs(offsets), np.abs(offsets - written))
        return JointTable(edits, offsets, from_stated > _AS_GOOD * self.tolerance * self.unit)

    def _with_whole_turns(self, offsets: Array, pins: Array) -> Array:
        """Add whole turns only to meet a pin, or where two ranges would not overlap without."""
        turned = offsets + math.tau * np.round((pins - offsets) / math.tau)
        is_needed = np.abs(turned - pins) < _NEAR_A_PIN
        range_a, range_b = self.link_a.joint.range, self.link_b.joint.range
        if range_a and range_b:
            half_widths = (range_a[1] - range_a[0] + range_b[1] - range_b[0]) / 2
            is_needed |= np.abs(offsets - pins) > half_widths
        return np.where(is_needed, turned, offsets)

    def _placement_edits(self, chords: Array, distances: Array) -> Array:
        larger = story.edits(np.maximum(chords, distances), self.tolerance, story.JOINT)
        lesser = story.edits(np.minimum(chords, distances), self.tolerance)
        return (larger + story.SECOND_GAP * lesser) * (_STACKED if self._is_stacked else 1.0)

    @cached_property
    def _is_stacked(self) -> bool:
        """Whether both files write this joint and its parent on one body."""
        parent_a = self.problem.a.links[self.link_a.parent]
        parent_b = self.problem.b.links[self.link_b.parent]
        return parent_a.name == self.link_a.name and parent_b.name == self.link_b.name

    def _pins_edits(self, offsets: Array, signs: Array) -> Array:
        """What the range and the other pins add. A range counts by its ends: one may be right.

        A range with one finite end is left out: to move that end is as short as to move the zero.
        """
        total, signs = np.zeros(offsets.shape), signs[:, None]
        pins_a, pins_b = self.problem.marks[0].pins[self.a], self.problem.marks[1].pins[self.b]
        for name in sorted(pins_a.keys() & pins_b.keys() - {f"{END_OF} range"}):
            gaps = offsets + signs * pins_a[name] - pins_b[name]
            if name == "range" and self._half_widths_apart:
                for end in (-self._half_widths_apart, self._half_widths_apart):
                    total += self._pin_edits(np.abs(gaps + end) / self.unit) / 2
            else:
                total += self._pin_edits(np.abs(gaps) / self.unit)
        if self.a in self.problem.coupled:
            total += self._pin_edits(np.abs(offsets - self.problem.coupled[self.a]) / self.unit)
        return total

    @cached_property
    def _half_widths_apart(self) -> float:
        range_a = self.link_a.joint.range or (-ENDLESS, ENDLESS)
        range_b = self.link_b.joint.range or (-ENDLESS, ENDLESS)
        return ((range_a[1] - range_a[0]) - (range_b[1] - range_b[0])) / 2

    def _pin_edits(self, gaps: Array) -> Array:
        by_size = story.PIN_BY_SIZE * story.by_size(gaps)
        within = story.WITHIN_TOLERANCE / self.tolerance * gaps
        return np.where(gaps > self.tolerance, story.PIN + by_size, within)

    def entry(self, frame: Array, sign: int, offset: float) -> LinkMap:
        """The link's map, with rounding taken out of its frame and its offset."""
        if self.is_scalar and self.problem.given_offset(self.a) is None:
            slack = self.problem.offset_slack(self.a)
            offset = plainest(offset, self.seating(EYE4), sign, self._pins[sign], slack)
        rotation = spatial.rotation_of(spatial.quaternion_of(frame[:3, :3]))
        return LinkMap(self.b, spatial.tidy(spatial.pose(rotation, frame[:3, 3])), sign, offset)


def _chords(traces: Array) -> Array:
    """The chords of rotations, from their traces. For small angles, they are the angles."""
    return np.sqrt(np.maximum(3 - traces, 0.0))
