"""The formulas for places, orientations and velocities in space."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from certify import spatial
from certify.spatial import Array
from certify.transport.recordings.fields import Rows, Slot
from certify.transport.recordings.maps import RecordingMap
from certify.transport.recordings.plan import Check, Component, Linear, Motion, Output, gathered
from certify.transport.recordings.refusal import Refusal

#: The slots of each spatial term that the user named.
Stated = Mapping[str, Sequence[Slot]]

#: B's root counts as being at A's within this many metres.
_SAME_PLACE = 1e-9

#: A quaternion's length may be off by this much, from rounding or interpolation.
_UNIT_LENGTH = 0.05

#: Mean cosines of the root's tilt: above the first it stands, below the second it does not.
_STANDING, _NOT_STANDING = 0.9, 0.5


class Space:
    """How the root's frame and the world's change.

    Args:
        has_root_pose: The recording moves the root about in a world.
    """

    def __init__(self, map: RecordingMap, has_root_pose: bool) -> None:
        found, frames = map.found, map.found.frames
        if frames is None:
            raise Refusal(
                "the map does not say how the frames' origins move, and the files that it names"
                " were not found. Make it again with `certify map`."
            )
        if has_root_pose and frames.base == "fixed":
            raise Refusal(
                "it holds a root's pose, and the map's two robots do not float on the same link."
                " Make the map with --base floating, or copy the pose with the term keep:7."
            )
        self.stays = not map.moves_base
        self.up = np.array(found.a.up)
        self.root = spatial.pose(found.root, frames.root_shift)
        self.world = spatial.pose(found.world, frames.world_shift)
        if has_root_pose and frames.base == "unattached":  # Its `world` is the root's frame.
            self.world = _mirror_of(self.root)
        self.root_turn, self.world_turn = self.root[:3, :3], self.world[:3, :3]
        self.sense = round(np.linalg.det(self.root_turn))  # A mirror reverses a turning.
        self.lever = spatial.inverse(self.root)[:3, 3]  # B's root origin in A's root frame.

    def outputs(self, term: str, slots: Sequence[Slot], stated: Stated) -> list[Output]:
        if self.stays:
            return [Output(Linear(slot), slot.label) for slot in slots]
        motion = self._motion(term, tuple(slots), stated)
        order = _w_first(term, range(len(slots)))
        return [Output(Component(motion, order.index(at)), x.label) for at, x in enumerate(slots)]

    def check(self, term: str, slots: Sequence[Slot]) -> Check | None:
        if len(slots) != 4:
            return None
        judges_tilt = term.startswith("root") and not self.stays
        return _QuaternionCheck(term, slots, self.up if judges_tilt else None)

    def _motion(self, term: str, slots: tuple[Slot, ...], stated: Stated) -> Motion:
        if len(slots) == 4:
            return Motion(tuple(_w_first(term, slots)), self._orientation(term))
        turns = {
            "root_xyz": self.world,
            "root_lin_vel_w": spatial.pose(self.world_turn),
            "root_lin_vel_b": spatial.pose(self.root_turn),
            "root_ang_vel_w": spatial.pose(self.sense * self.world_turn),
            "root_ang_vel_b": spatial.pose(self.sense * self.root_turn),
            "root_point": self.root,
            "root_vector": spatial.pose(self.root_turn),
            "world_xyz": self.world,
            "world_vector": spatial.pose(self.world_turn),
        }
        b_from_a = turns[term]
        is_of_origin = term in ("root_xyz", "root_lin_vel_w", "root_lin_vel_b")
        if not is_of_origin or spatial.norm(self.lever) < _SAME_PLACE:
            return Motion(slots, lambda values: spatial.apply(b_from_a, values))
        step = self._to_new_origin(term, stated)

        def moved(values: Array) -> Array:
            return spatial.apply(b_from_a, values[:, :3] + step.function(values[:, 3:]))

        return Motion((*slots, *step.inputs), moved)

    def _to_new_origin(self, term: str, stated: Stated) -> Motion:
        """What B's root origin has more than A's, in the term's frame on A."""
        lever = self.lever
        if term == "root_xyz":
            return Motion(_quaternion(term, stated), lambda q: _rotated(q, lever))
        spin_term = _needed(term, stated, "root_ang_vel_b", "root_ang_vel_w")
        spin = tuple(stated[spin_term])
        if (term, spin_term) == ("root_lin_vel_b", "root_ang_vel_b"):
            return Motion(spin, lambda values: np.cross(values, lever))

        def swing(values: Array) -> Array:
            quaternion, turning = values[:, :4], values[:, 4:]
            if spin_term == "root_ang_vel_w":
                turning = _rotated(quaternion * [1, -1, -1, -1], turning)
            in_root = np.cross(turning, lever)
            return _rotated(quaternion, in_root) if term == "root_lin_vel_w" else in_root

        return Motion((*_quaternion(term, stated), *spin), swing)

    def _orientation(self, term: str) -> _Orientation:
        if term.startswith("root"):
            left, right = self.sense * self.world_turn, self.sense * self.root_turn.T
            return _Orientation(spatial.quaternion_product(left, right))
        if self.sense < 0:
            raise Refusal(f"{term} is the orientation of a frame, which has no mirror image.")
        return _Orientation(spatial.quaternion_product(self.world_turn, spatial.EYE3))


def _mirror_of(root: Array) -> Array:
    """A convention leaves the world alone. A mirror must reflect it too, and keep z upright."""
    return spatial.EYE4 if np.linalg.det(root) > 0 else np.diag([1.0, -1.0, 1.0, 1.0])


@dataclass
class _Orientation:
    """q and -q are one rotation. The first row keeps the sign of its largest entry, so that
    converting back returns the input, and all rows follow it, so that a smooth path stays smooth.
    """

    matrix: Array
    sign: float = 0.0

    def __call__(self, quaternions: Array) -> Array:
        turned = quaternions @ self.matrix.T
        whole = np.flatnonzero(np.isfinite(turned).all(axis=1))
        if not self.sign and len(whole):
            before, after = (max(rows[whole[0]], key=abs) for rows in (quaternions, turned))
            self.sign = -1.0 if before * after < 0 else 1.0
        return self.sign * turned + 0.0


@dataclass
class _QuaternionCheck:
    """Wrong columns give no unit quaternion, and the wrong order lays a standing robot down."""

    term: str
    inputs: Sequence[Slot]
    up: Array | None
    rows: int = 0
    upright_as_stated: float = 0.0
    upright_otherwise: float = 0.0

    @property
    def _other_term(self) -> str:
        return "root_wxyz" if self.term.endswith("xyzw") else "root_xyzw"

    def see(self, rows: Rows) -> None:
        values = gathered(rows, self.inputs)
        values = values[np.isfinite(values).all(axis=1)]
        lengths = spatial.norms(values)
        if (wrong := lengths[np.abs(lengths - 1) > _UNIT_LENGTH]).size:
            raise Refusal(
                f"{self.inputs[0]} to {self.inputs[-1]} are no quaternion ({self.term}): their"
                f" length is {wrong[0]:.3g} in one row. Check the order of the terms in --columns."
            )
        if self.up is not None:
            self.rows += len(values)
            stated, other = (_w_first(term, range(4)) for term in (self.term, self._other_term))
            self.upright_as_stated += _rotated(values[:, stated], self.up)[:, 2].sum()
            self.upright_otherwise += _rotated(values[:, other], self.up)[:, 2].sum()

    def finish(self) -> None:
        lies = self.upright_as_stated < _NOT_STANDING * self.rows
        if lies and self.upright_otherwise > _STANDING * self.rows:
            raise Refusal(
                f"read as {self.term}, the robot is not upright, and as {self._other_term} it is."
                " Correct --columns, or add --ignore-ranges if the robot does lie."
            )


def _w_first(term: str, entries: Sequence) -> list:
    return [entries[3], *entries[:3]] if term.endswith("xyzw") else list(entries)


def _needed(term: str, stated: Stated, *choices: str) -> str:
    for choice in choices:
        if choice in stated:
            return choice
    raise Refusal(
        f"the map moves the root's origin, so {term} also needs {' or '.join(choices)}."
        " Name it, once, with --columns."
    )


def _quaternion(term: str, stated: Stated) -> tuple[Slot, ...]:
    found = _needed(term, stated, "root_wxyz", "root_xyzw")
    return tuple(_w_first(found, stated[found]))


def _rotated(quaternions: Array, vectors: Array) -> Array:
    unit = quaternions / spatial.norms(quaternions)[:, None]
    twice = 2 * np.cross(unit[:, 1:], vectors)
    return vectors + unit[:, :1] * twice + np.cross(unit[:, 1:], twice)
