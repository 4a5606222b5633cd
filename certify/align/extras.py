"""Joints that only one mechanism has: whether they are welded or cut off, and where they stand."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

import numpy as np

from certify import spatial
from certify.align import rearranging
from certify.core.alignment import View
from certify.core.gauge.witness import Witness
from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

#: Of one link's extra limbs, this many are tried each way.
_MAX_LIMBS = 4

#: Held joints move only if that shrinks a gap to this share, or one this large to twice that share.
_CLOSES, _LARGE = 1e-2, 0.1


@dataclass
class Extras:
    """The unpaired links of one mechanism.

    Attributes:
        held: Those that are welded to their parents, each with its joint's position.
        dropped: Those that the other mechanism seems to lack altogether.
    """

    mechanism: Mechanism
    held: dict[int, float] = field(default_factory=dict)
    dropped: set[int] = field(default_factory=set)

    @property
    def links(self) -> list[int]:
        return sorted({*self.held, *self.dropped})

    @property
    def kept(self) -> list[int]:
        """The other links, in the order that `without` numbers them."""
        extra = set(self.links)
        return [index for index in range(len(self.mechanism.links)) if index not in extra]

    def without(self) -> View:
        return rearranging.holding(self.mechanism, self.held, self.dropped)


def extras_of(a: Mechanism, b: Mechanism, partners: dict[int, int]) -> tuple[Extras, Extras]:
    """An extra limb is welded on if the other mechanism's link has its mass, or else cut off."""
    sides = _Side(a, set(partners)), _Side(b, set(partners.values()))
    for ends in partners.items():
        own, theirs = (list(side.ways(link)) for side, link in zip(sides, ends, strict=True))
        weighed = a.has_inertia(ends[0]) and b.has_inertia(ends[1])
        best = min(
            itertools.product(own, theirs),
            key=lambda ways: (weighed * abs(ways[0][0] - ways[1][0]), abs(ways[0][1] - ways[1][1])),
        )
        for side, (_, _, dropped) in zip(sides, best, strict=True):
            side.extras.dropped |= dropped
    for side in sides:
        welded = set(range(len(side.mechanism.links))) - side.paired - side.extras.dropped
        side.extras.held = {index: side.mechanism.links[index].ref for index in sorted(welded)}
    return sides[0].extras, sides[1].extras


class _Side:
    def __init__(self, mechanism: Mechanism, paired: set[int]) -> None:
        self.mechanism, self.paired, self.extras = mechanism, paired, Extras(mechanism)
        self.carries_paired = set(paired)
        for index in reversed(range(1, len(mechanism.links))):
            if index in self.carries_paired:
                self.carries_paired.add(mechanism.links[index].parent)
        self.geoms = np.bincount(
            [geom.mounts[0].link for geom in mechanism.geoms], minlength=len(mechanism.links)
        )

    def _below(self, index: int) -> list[int]:
        found = [index]
        for link in found:  # The list grows as it is read.
            found += [child for child in self.mechanism.children[link] if child not in self.paired]
        return found

    def ways(self, index: int) -> list[tuple[float, int, set[int]]]:
        """For each choice of limbs to cut off a link: its mass, its geoms, and what is cut off."""
        links, members = self.mechanism.links, self._below(index)
        tops = [
            n
            for n in members
            if n not in self.carries_paired and links[n].parent in self.carries_paired
        ]
        loose = {
            n for top in tops if links[top].type in ("free", "mocap") for n in self._below(top)
        }
        limbs = [set(self._below(top)) for top in tops if top not in loose]
        if len(limbs) > _MAX_LIMBS:
            limbs = [set[int]().union(*limbs)]
        found = []
        for cuts in itertools.product((True, False), repeat=len(limbs)):
            dropped = loose.union(*itertools.compress(limbs, cuts))
            kept = [member for member in members if member not in dropped]
            found.append(
                (sum(links[n].inertia.mass for n in kept), int(self.geoms[kept].sum()), dropped)
            )
        return found


def solve_positions(own: Extras, theirs: Extras, witness: Witness, tolerance: float) -> bool:
    """Move held joints to where the joints below them line up. Say whether any moved.

    `witness` maps the two mechanisms without their extra joints.
    """
    kept, moved = (own.kept, theirs.kept), False
    by_parent: dict[int, list[tuple[int, int]]] = {}
    numbers = {old: new for new, old in enumerate(kept[0])}
    for a in kept[0][1:]:
        b = kept[1][witness.links[numbers[a]].b]
        chain = _held_above(own, a)
        if chain or _held_above(theirs, b):
            parent = own.mechanism.links[chain[0] if chain else a].parent
            by_parent.setdefault(parent, []).append((a, b))
    for parent, children in by_parent.items():
        frames = {
            a: witness.links[numbers[a]].b_from_a for a in (parent, *(a for a, _ in children))
        }
        moved |= _Lining(own, theirs, parent, children, frames).solve(tolerance)
    return moved


def _held_above(extras: Extras, index: int) -> list[int]:
    """The held links between a link and the nearest kept one above it, from the top."""
    chain: list[int] = []
    while (index := extras.mechanism.links[index].parent) in extras.held:
        chain.insert(0, index)
    return chain


@dataclass
class _Lining:
    """Paired children that hang on one paired link through held joints."""

    own: Extras
    theirs: Extras
    parent: int
    children: list[tuple[int, int]]
    frames: dict[int, Array]

    def solve(self, tolerance: float) -> bool:
        sides = self.own, self.theirs
        unknowns = sorted(
            {
                (side, index)
                for ends in self.children
                for side, extras in enumerate(sides)
                for index in _held_above(extras, ends[side])
                if extras.mechanism.links[index].is_scalar
            }
        )
        start = [sides[side].held[index] for side, index in unknowns]

        def gaps(positions: Array | list[float]) -> Array:
            for (side, index), position in zip(unknowns, positions, strict=True):
                sides[side].held[index] = float(position)
            return np.concatenate([self._gaps(a, b) for a, b in self.children])

        before = spatial.norm(gaps(start))
        if not unknowns or before < tolerance:
            return False
        from scipy.optimize import least_squares

        found = least_squares(gaps, start, xtol=1e-14, ftol=1e-14, gtol=1e-14).x
        after = spatial.norm(gaps(found))
        if after < _CLOSES * before or (before > _LARGE and after < before / 2):
            return True
        gaps(start)
        return False

    def _gaps(self, a: int, b: int) -> Array:
        """How far two joints' axes are apart, and the links along them."""
        link, other = self.own.mechanism.links[a], self.theirs.mechanism.links[b]
        own = self.frames[self.parent] @ _seat(self.own, a) @ spatial.inverse(self.frames[a])
        theirs = _seat(self.theirs, b)
        tilt = (own[:3, :3] - theirs[:3, :3]) @ other.axis
        away = own[:3, 3] - theirs[:3, 3]
        if link.type == "slide":
            away = np.cross(away, theirs[:3, :3] @ other.axis)
        return np.concatenate([tilt, away / self.own.mechanism.link_scales[a]])


def _seat(extras: Extras, index: int) -> Array:
    pose = spatial.EYE4
    for held in _held_above(extras, index):
        pose = pose @ extras.mechanism.links[held].pose_at(extras.held[held])
    return pose @ extras.mechanism.links[index].parent_from_link
