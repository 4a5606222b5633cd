"""Propose the frame changes of one link that carry all its landmarks across."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from certify import spatial
from certify.core.model.graph import Palette
from certify.core.model.landmarks import Landmark, meeting
from certify.core.model.scales import ROUNDING_SHARE
from certify.spatial import EYE3, Array

#: A direction that is shorter than this, relative to the link, fixes nothing.
_ROUND = 2e-5

#: From this many landmarks on, a tree finds the nearest faster than a table of all pairs.
_MANY = 300

#: In tolerances: how far two landmarks' lengths may differ for one to be turned onto the other, and
#: the misfit up to which a landmark takes part in a least-squares fit.
_ALIKE, _WINDOW = 30, 100

#: Keeps a least-squares step from moving in directions that the landmarks hardly fix.
_DAMPING = 1e-3


@dataclass(frozen=True, eq=False)
class Cloud:
    """A link's landmarks as arrays, with labels numbered in a palette that both sides share."""

    marks: list[Landmark]
    labels: Array
    vectors: Array
    places: Array
    across: Array

    @staticmethod
    def of(marks: list[Landmark], palette: Palette, colours: list[int] | None) -> Cloud:
        """With `colours`, landmarks from unlike subtrees get unlike labels."""
        labels = [palette[m.label, colours[m.child] if colours and m.child else 0] for m in marks]
        return Cloud(
            marks,
            np.array(labels),
            np.array([m.vector for m in marks]).reshape(-1, 3),
            np.array([m.place for m in marks], dtype=bool),
            np.array([EYE3 if m.across is None else m.across for m in marks]).reshape(-1, 3, 3),
        )

    @cached_property
    def centre(self) -> tuple[Array, Array | None]:
        return meeting(self.marks)

    def arms(self, origin: Array, length: float) -> Array:
        """Every landmark as a vector without unit, seen from an origin."""
        reach = np.einsum("nij,nj->ni", self.across, self.vectors - origin) / length
        return np.where(self.places[:, None], reach, self.vectors)


@dataclass(frozen=True, eq=False)
class Fitting:
    """The search for one link's frame.

    Attributes:
        type: The joint's type, which says what is left to find.
        guess: A frame that the joint allows. What the landmarks leave open stays as in it.
        axes: For a hinge or a slide, A's axis and the vector in B that it must become.
    """

    a: Cloud
    b: Cloud
    type: str
    guess: Array
    axes: tuple[Array, Array] | None
    length: float
    tolerance: float

    @cached_property
    def _reach(self) -> float:
        """A length that keeps the arms of places near one or below."""
        arms = self.a.arms(self._origin(self.a), 1.0)[self.a.places]
        return max(self.length, float(spatial.norms(arms).max(initial=0.0)))

    def _origin(self, cloud: Cloud) -> Array:
        return spatial.ORIGIN if self.type in ("hinge", "ball") else cloud.centre[0]

    @cached_property
    def sharpness(self) -> float:
        """How well the landmarks fix the rotation, from 0 for a round link to about 1."""
        if self.type == "slide":
            return 1.0
        arms = self.a.arms(self._origin(self.a), self._reach)
        if self.axes is None and spatial.norms(arms).max(initial=0.0) < _ROUND:
            return 0.0
        axis = self.axes[0] if self.axes else _unit(arms[spatial.norms(arms).argmax()])
        return float(spatial.norms(_across(arms, axis)).max(initial=0.0))

    @property
    def settled(self) -> bool:
        """Whether the landmarks leave the frame no continuous freedom."""
        across = self.a.centre[1]
        if self.type == "slide" and across is not None and self.axes:
            return spatial.norm(across @ self.axes[0] - self.axes[0]) < 1e-6
        return self.sharpness > _ROUND and (across is None or self.type in ("hinge", "ball"))

    def proposals(self) -> Iterator[Array]:
        """Every frame that fits is close to one of these."""
        return map(self._placed, self._rotations())

    def _rotations(self) -> Iterator[Array]:
        start = self.guess[:3, :3]
        origins = [self.a.centre[0], self.b.centre[0]]
        if self.type == "slide":
            yield start
            return
        if self.type == "ball":
            origins = [spatial.ORIGIN, spatial.ORIGIN]
        elif self.axes:  # Only the distance along the axis is open.
            origins = [axis * (axis @ at) for axis, at in zip(self.axes, origins, strict=True)]
        arms_a, arms_b = self.a.arms(origins[0], self._reach), self.b.arms(origins[1], self._reach)
        if self.axes:
            yield from self._about(self.axes[1], start, arms_a, arms_b)
            return
        for n, m in self._anchors(
            spatial.norms(arms_a)[:, None], spatial.norms(arms_b)[:, None], arms_b
        ):
            axis = _unit(arms_b[m])
            aligned = spatial.rotation_between(_unit(start @ arms_a[n]), axis) @ start
            yield from self._about(axis, aligned, arms_a, arms_b)
        if spatial.norms(arms_a).max(initial=0.0) < _ROUND:
            yield start

    def _about(self, axis: Array, start: Array, arms_a: Array, arms_b: Array) -> Iterator[Array]:
        """Rotations that follow `start` with a turn about an axis of B."""
        arms_a = arms_a @ start.T
        flat_a, flat_b = _across(arms_a, axis), _across(arms_b, axis)
        radii_a, radii_b = spatial.norms(flat_a), spatial.norms(flat_b)
        if radii_a.max(initial=0.0) < _ROUND:
            yield start
            return
        kept = np.array([radii_a, arms_a @ axis]).T, np.array([radii_b, arms_b @ axis]).T
        for n, m in self._anchors(*kept, flat_b):
            sine = spatial.cross(flat_a[n], flat_b[m]) @ axis
            yield spatial.rotation_about(axis, math.atan2(sine, flat_a[n] @ flat_b[m])) @ start

    def _anchors(self, kept_a: Array, kept_b: Array, vectors: Array) -> list[tuple[int, int]]:
        """A's sharpest landmark, with each of B's distinct `vectors` that it may become.

        `kept_a` and `kept_b` hold what the turn leaves alone, the length first.
        """
        if kept_a[:, 0].max(initial=0.0) < _ROUND:
            return []
        n = int(kept_a[:, 0].argmax())
        alike = (self.b.labels == self.a.labels[n]) & (kept_b[:, 0] > _ROUND / 2)
        close = np.flatnonzero(
            alike & (np.abs(kept_b - kept_a[n]).sum(axis=1) < _ALIKE * self.tolerance)
        )
        distinct = {(vectors[m].round(9) + 0.0).tobytes(): m for m in close.tolist()}
        return [(n, m) for m in distinct.values()]

    def _placed(self, rotation: Array) -> Array:
        """Add the translation that takes one centre to the other, as far as they are fixed."""
        if self.type == "ball":
            return spatial.pose(rotation)
        free, (centre, across) = self.guess[:3, 3], self.b.centre
        if self.type == "hinge" and self.axes:
            across = np.outer(self.axes[1], self.axes[1]) if across is None else 0 * EYE3
        step = centre - rotation @ self.a.centre[0] - free
        if self.type == "slide" and self.axes and across is not None:
            # A line or plane that is oblique to the slide is reached by sliding, not straight on.
            slid = self.axes[1] * spatial.travel(across @ self.axes[1], step)
            free, step = free + slid, step - slid
        return spatial.pose(rotation, free + (step if across is None else across @ step))

    def misfits(self, frame: Array) -> tuple[Array, Array]:
        """For each of A's landmarks, the relative vector to B's nearest like one, and which."""
        if not len(self.a.labels) or not len(self.b.labels):
            return np.ones((len(self.a.labels), 3)), np.zeros(len(self.a.labels), dtype=int)
        origin = self.b.centre[0]
        arms_a = (
            self.a.arms(spatial.apply(spatial.inverse(frame), origin), self.length)
            @ frame[:3, :3].T
        )
        arms_b = self._arms_of_b
        if len(arms_b) < _MANY:
            nearest = (self._handicap - 2 * arms_a @ arms_b.T).argmin(axis=1)
        else:
            from scipy.spatial import KDTree

            points, first = np.unique(
                np.column_stack([arms_b.round(12), 1e4 * self.b.labels]), axis=0, return_index=True
            )
            nearest = first[KDTree(points).query(np.column_stack([arms_a, 1e4 * self.a.labels]))[1]]
        unlike = self.a.labels != self.b.labels[nearest]
        return (arms_b[nearest] - arms_a) * self._weights[nearest, None] + 1e3 * unlike[
            :, None
        ], nearest

    @property
    def window(self) -> float:
        """The misfit up to which a landmark counts as nearly fitting."""
        return _WINDOW * self.tolerance

    @cached_property
    def _weights(self) -> Array:
        """A place far from a small link is rounded more coarsely, and counts for less."""
        return 1 / (
            1
            + ROUNDING_SHARE
            * spatial.norms(self.b.arms(spatial.ORIGIN, self.length))
            * self.b.places
        )

    @cached_property
    def _arms_of_b(self) -> Array:
        return self.b.arms(self.b.centre[0], self.length)

    @cached_property
    def _handicap(self) -> Array:
        unlike = self.a.labels[:, None] != self.b.labels
        return np.where(unlike, np.inf, spatial.norms(self._arms_of_b) ** 2)

    def refined(self, frame: Array) -> Array:
        """One least-squares step over the landmarks that nearly fit, as far as the joint allows."""
        misfits, nearest = self.misfits(frame)
        near = spatial.norms(misfits) < self.window
        if not near.any():
            return frame
        pivot, rows = self._origin(self.b), []
        for m in nearest[near].tolist():
            if self.b.places[m]:
                lever = np.hstack([-spatial.skew(self.b.vectors[m] - pivot) / self.length, EYE3])
                rows.append(self._weights[m] * self.b.across[m] @ lever)
            else:
                rows.append(np.hstack([-spatial.skew(self.b.vectors[m]), 0 * EYE3]))
        basis = np.eye(6)[:, :3] if self.type == "ball" else np.eye(6)
        if self.axes:
            turn = np.concatenate([self.axes[1], spatial.ORIGIN])[:, None]
            basis = np.hstack([turn, np.roll(turn, 3) if self.type == "hinge" else basis[:, 3:]])
        system = np.vstack(rows) @ basis
        damped = system.T @ system + _DAMPING * np.eye(basis.shape[1])
        step = basis @ np.linalg.solve(damped, system.T @ misfits[near].ravel())
        rotation = spatial.rotation_of([1.0, *step[:3] / 2])
        return spatial.pose(rotation, pivot - rotation @ pivot + self.length * step[3:]) @ frame


def _unit(vector: Array) -> Array:
    return vector / spatial.norm(vector)


def _across(vectors: Array, axis: Array) -> Array:
    return vectors - np.outer(vectors @ axis, axis)
