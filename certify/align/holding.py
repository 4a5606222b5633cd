"""Where to hold the extra joints, so that the shared joints below them line up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.align.extras import Extras
from certify.core.gauge.witness import LinkMap
from certify.spatial import Array

#: Held joints move only if that shrinks a gap to this share, or halves a gap of this size.
_CLOSES, _LARGE = 1e-2, 0.1

#: Gauss and Newton's method: its rounds, and the step of its differences.
_ROUNDS, _STEP = 12, 1e-7


class _Held(NamedTuple):
    """A held joint of A (side 0) or of B."""

    side: int
    link: int


def lined_up(
    sides: tuple[Extras, Extras],
    links: Mapping[int, LinkMap],
    other_frames: Mapping[int, Sequence[Array]],
    tolerance: float,
) -> tuple[Extras, Extras] | None:
    """The extra joints at positions that close gaps; None if they are best where they are.

    Args:
        links: The map of the shared links, in the numbers that they have among all the links.
        other_frames: More frames to try for each, since a gap may have drawn its frame aside.
    """
    by_parent: dict[int, list[int]] = {}
    for a, entry in links.items():
        chain = _held_above(sides[0], a)
        if chain or _held_above(sides[1], entry.b):
            parent = sides[0].mechanism.links[chain[0] if chain else a].parent
            by_parent.setdefault(parent, []).append(a)
    moved = sides
    for parent, children in by_parent.items():
        for frame in (links[parent].b_from_a, *other_frames.get(parent, ())):
            lining = _Lining(moved, frame, {a: links[a] for a in children})
            if positions := lining.closing_positions(tolerance):
                moved = _held_at(moved, positions)
                break
    return None if moved is sides else moved


def _held_above(extras: Extras, index: int) -> list[int]:
    """The held links between a link and the nearest shared one above it, from the top."""
    chain: list[int] = []
    while (index := extras.mechanism.links[index].parent) in extras.held:
        chain.insert(0, index)
    return chain


def _held_at(
    sides: tuple[Extras, Extras], positions: Mapping[_Held, float]
) -> tuple[Extras, Extras]:
    held = [dict(extras.held) for extras in sides]
    for joint, position in positions.items():
        held[joint.side][joint.link] = position
    return replace(sides[0], held=held[0]), replace(sides[1], held=held[1])


@dataclass(frozen=True)
class _Lining:
    """Shared links that hang on one shared link through held joints."""

    sides: tuple[Extras, Extras]
    parent_frame: Array
    children: dict[int, LinkMap]

    def closing_positions(self, tolerance: float) -> dict[_Held, float]:
        """Empty unless other positions close the gaps."""
        joints = self._joints()
        positions = np.array([self.sides[joint.side].held[joint.link] for joint in joints])

        def gaps_at(positions: Array) -> Array:
            sides = _held_at(self.sides, dict(zip(joints, positions.tolist(), strict=True)))
            return np.concatenate([self._gaps(sides, a) for a in self.children])

        gaps = gaps_at(positions)
        before = spatial.norm(gaps)
        if not joints or before < tolerance:
            return {}
        for _ in range(_ROUNDS):
            nudged = np.array([gaps_at(positions + _STEP * unit) for unit in np.eye(len(joints))])
            step = np.linalg.lstsq((nudged - gaps).T / _STEP, gaps, rcond=1e-5)[0]
            positions = positions - step / max(1.0, spatial.norm(step))
            gaps = gaps_at(positions)
            if spatial.norm(step) < 1e-12:
                break
        after = spatial.norm(gaps)
        if after < _CLOSES * before or (before > _LARGE and after < before / 2):
            return dict(zip(joints, positions.round(12).tolist(), strict=True))
        return {}

    def _joints(self) -> list[_Held]:
        """The held hinges and slides on the way to the children."""
        found = set()
        for a, entry in self.children.items():
            for side, child in enumerate((a, entry.b)):
                extras = self.sides[side]
                chain = _held_above(extras, child)
                found |= {_Held(side, n) for n in chain if extras.mechanism.links[n].is_scalar}
        return sorted(found)

    def _gaps(self, sides: tuple[Extras, Extras], a: int) -> Array:
        """How far two joints' axes are apart, and the links along them."""
        entry = self.children[a]
        link_b = sides[1].mechanism.links[entry.b]
        seat_a = self.parent_frame @ _seat(sides[0], a) @ spatial.inverse(entry.b_from_a)
        seat_b = _seat(sides[1], entry.b)
        tilt = (seat_a[:3, :3] - seat_b[:3, :3]) @ link_b.axis
        away = seat_a[:3, 3] - seat_b[:3, 3]
        if link_b.type == "slide":
            away = np.cross(away, seat_b[:3, :3] @ link_b.axis)
        return np.concatenate([tilt, away / sides[0].mechanism.link_scales[a]])


def _seat(extras: Extras, index: int) -> Array:
    """A link's pose in the nearest shared link above it."""
    pose = spatial.EYE4
    for held in _held_above(extras, index):
        pose = pose @ extras.mechanism.links[held].pose_at(extras.held[held])
    return pose @ extras.mechanism.links[index].parent_from_link
