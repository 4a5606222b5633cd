"""Joints that only one mechanism has: whether they are held still or cut off."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

import numpy as np

from certify.align import rearranging
from certify.core.alignment import View
from certify.core.model.mechanism import Mechanism

#: Of one link's extra limbs, this many are tried each way.
_MAX_LIMBS = 4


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

    def without(self) -> View:
        return rearranging.holding(self.mechanism, self.held, self.dropped)


def extras_of(a: Mechanism, b: Mechanism, partners: dict[int, int]) -> tuple[Extras, Extras]:
    """An extra limb is welded on if the other mechanism's link has its mass, or else cut off."""
    sides = _Side(a, set(partners)), _Side(b, set(partners.values()))
    for ends in partners.items():
        ways_a, ways_b = (list(side.ways(link)) for side, link in zip(sides, ends, strict=True))
        weighed = a.has_inertia(ends[0]) and b.has_inertia(ends[1])
        best = min(
            itertools.product(ways_a, ways_b),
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
