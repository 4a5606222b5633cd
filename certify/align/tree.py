"""Pair two trees from the root down, in every way that leaves no gap on any link."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.align.parts import PartPairing
from certify.align.problem import Problem
from certify.align.proposals import Proposer
from certify.core.gauge.witness import LinkMap, PartMap
from certify.core.kernel.obligations import link_gaps
from certify.core.model.part import Ref
from certify.spatial import Array
from certify.tasks import Task

#: Once one map is found, the search for its equals stops after this many tries, and two a link.
_EFFORT = 600

#: Children whose seats are farther apart than this many tolerances, and this much, are not tried.
_SAME_SEAT, _LEAST_SEAT = 200, 0.02

#: A gap above this is more than floating-point noise.
_NOISE = 1e-9


def _key(entry: LinkMap) -> tuple[int, int, bytes]:
    numbers = np.append(entry.b_from_a[:3], entry.offset).round(7) + 0.0
    return entry.b, entry.sign, numbers.tobytes()


class Preference(NamedTuple):
    """What chooses among maps that all hold. The least is preferred.

    If the problem has a map to stay close to, links count as renamed and moved against that.

    Attributes:
        renamed: How many links and joints it pairs with one of another name.
        rough: How many links it fits only within the tolerance, not to rounding.
        moved: How far it moves frames and turns axes.
    """

    renamed: int = 0
    rough: int = 0
    moved: float = 0.0

    def plus(self, other: Preference) -> Preference:
        moved = round(self.moved + other.moved, 6)
        return Preference(self.renamed + other.renamed, self.rough + other.rough, moved)


@dataclass(eq=False)
class Twins:
    """Children of A and of B that can be paired in any order, and the fits of pairing in turn."""

    a: list[int] = field(default_factory=list)
    b: list[int] = field(default_factory=list)
    fits: list[list[Fit]] = field(default_factory=list)


@dataclass(eq=False)
class Fit:
    """One way to map a link, and what follows for its subtree.

    Attributes:
        count: How many maps of the subtree hold.
        preference: That of the best of them.
    """

    a: int
    entry: LinkMap
    parts: dict[Ref, PartMap]
    twins: list[Twins] = field(default_factory=list)
    count: int = 1
    preference: Preference = field(default_factory=Preference)


class TreeSearch:
    """Finds every way in which all obligations on links and their own parts hold.

    Attributes:
        cut_short: Effort ran out, so further maps may exist that were not tried.
        ambiguous: Identical parts were paired in one of several ways.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.pair = problem, problem.comparison()
        self.proposer = Proposer(problem)
        self.cut_short = self.ambiguous = False
        self._effort_left = _EFFORT + 2 * len(problem.a.links)
        self._known: dict[tuple[int, tuple[int, int, bytes]], Fit | None] = {}
        self._stumbled: dict[tuple[int, int], tuple[int, int]] = {}

    def fits(self, a: int, b: int, above: LinkMap | None) -> Task[list[Fit]]:
        """The fits of link `a` as link `b`, the preferred one first."""
        outlines = self.problem.outlines
        if outlines[0].colours[a] != outlines[1].colours[b] or not self.problem.may_pair(a, b):
            return []
        found: dict[object, Fit] = {}
        for entry in self.proposer.maps(a, b, spatial.EYE4 if above is None else above.b_from_a):
            if found and self._effort_left < 0:
                self.cut_short = True
                break
            if fit := (yield self._fit(a, entry, above)):
                found.setdefault(_key(fit.entry), fit)
        return sorted(found.values(), key=lambda fit: fit.preference)

    def _fit(self, a: int, entry: LinkMap, above: LinkMap | None) -> Task[Fit | None]:
        problem, link = self.problem, self.problem.a.links[a]
        self._effort_left -= 1
        self.pair.witness.links[a] = entry
        if above is not None:
            self.pair.witness.links[link.parent] = above
        is_rough = False
        for _, gap in link_gaps(self.pair, a):
            if gap.exceeds(problem.tolerance):
                return None
            is_rough |= gap.size > _NOISE
        key = a, _key(entry)
        if key not in self._known:
            self._known[key] = yield self._below(a, entry)
        if (below := self._known[key]) is None:
            return None
        renamed = int(problem.given.use_names and link.name != problem.b.links[entry.b].name)
        renamed += not problem.are_namesakes(a, entry.b)
        moved = spatial.norm(entry.b_from_a - spatial.EYE4) + (entry.sign < 0) * 0.1
        if problem.near.links:
            nearby = problem.nearby(a, entry.b)
            renamed, is_rough = int(nearby is None), False
            moved = spatial.norm(entry.b_from_a - nearby.b_from_a) if nearby else 0.0
        preference = below.preference.plus(Preference(renamed, is_rough, moved))
        return Fit(a, below.entry, below.parts, below.twins, below.count, preference)

    def _below(self, a: int, entry: LinkMap) -> Task[Fit | None]:
        """The link's own parts and its children, which do not depend on its parent."""
        pairing, outlines = PartPairing(self.problem, self.pair), self.problem.outlines
        if not pairing.all_pair_equally(outlines[0].local[a], outlines[1].local[entry.b]):
            return None
        self.ambiguous |= pairing.ambiguous
        fit = Fit(a, entry, pairing.made)
        return fit if (yield self._children(fit)) else None

    def _children(self, fit: Fit) -> Task[bool]:
        problem, parents = self.problem, (fit.a, fit.entry.b)
        children_a, children_b = problem.a.children[fit.a], problem.b.children[fit.entry.b]
        seats_a, seats_b = self._seats_of_both(fit)
        columns: dict[str | None, int] = {
            problem.b.links[child].joint.name: column for column, child in enumerate(children_b)
        }
        slack, classes = max(_SAME_SEAT * problem.tolerance, _LEAST_SEAT), dict[int, Twins]()
        rows = list(range(len(children_a)))
        if parents in self._stumbled:  # What failed under another frame may well fail again.
            row, column = self._stumbled[parents]
            at_column = np.flatnonzero(spatial.norms(seats_a - seats_b[column]) < slack)
            rows = list(dict.fromkeys([row, *at_column.tolist(), *rows]))
        unused = np.ones(len(children_b), dtype=bool)
        for row in rows:
            near = np.flatnonzero((spatial.norms(seats_b - seats_a[row]) < slack) & unused)
            is_namesake = near == columns.get(self._expected_name(children_a[row]), -1)
            ranked = np.concatenate([near[is_namesake], near[~is_namesake]])
            joined = yield self._join(fit, children_a[row], ranked, classes)
            if joined is None:
                if len(ranked) and not unused.all():
                    self._stumbled[parents] = row, int(ranked[0])
                return False
            unused[joined] = False
        for twins in fit.twins:
            fit.count *= math.factorial(len(twins.a))
            for options in twins.fits:
                fit.count *= sum(option.count for option in options)
                fit.preference = fit.preference.plus(options[0].preference)
        return True

    def _expected_name(self, a: int) -> str | None:
        """The joint of B that a link of A is tried against first."""
        problem = self.problem
        if a in problem.near.links:
            return problem.b.links[problem.near.links[a].b].joint.name
        return problem.a.links[a].joint.name if problem.given.use_names else None

    def _join(
        self, fit: Fit, child: int, near: Array, classes: dict[int, Twins]
    ) -> Task[int | None]:
        """Find which of the near children of B a child equals, and class it with its twins."""
        children_b, refused = self.problem.b.children[fit.entry.b], set()
        for place, column in enumerate(near):
            child_b = children_b[column]
            if classes.get(child_b) in refused:
                continue
            if not (options := (yield self.fits(child, child_b, fit.entry))):
                if child_b in classes and not self.problem.given.binds:
                    refused.add(classes[child_b])
                continue
            if child_b not in classes:
                classes[child_b] = Twins()
                fit.twins.append(classes[child_b])
                for twin in (children_b[n] for n in near[place + 1 :]):
                    if twin not in classes and (yield self.fits(child, twin, fit.entry)):
                        classes[twin] = classes[child_b]
            twins = classes[child_b]
            twins.a.append(child)
            twins.b.append(child_b)
            twins.fits.append(options)
            return int(column)
        return None

    def _seats_of_both(self, fit: Fit) -> tuple[Array, Array]:
        """Roughly where each child of A and of B sits, relative to the size of their parent."""
        a, b = fit.a, fit.entry.b
        children_a, children_b = self.problem.a.children[a], self.problem.b.children[b]
        if len(children_a) <= 1:
            return np.zeros((len(children_a), 1)), np.zeros((len(children_b), 1))
        length = self.problem.length(a, b)
        return (
            self._seats(0, a, fit.entry.b_from_a, children_a, length),
            self._seats(1, b, spatial.EYE4, children_b, length),
        )

    def _seats(
        self, side: int, parent: int, frame: Array, children: tuple[int, ...], length: float
    ) -> Array:
        """Per child, numbers that say where in B's parent link it sits and how its axis lies."""
        rows = {child: np.zeros(12) for child in children}
        origin = spatial.inverse(frame)[:3, 3]
        for mark in self.problem.marks[side].own[parent]:
            if mark.child and mark.place:
                arm = mark.vector - origin
                seat = frame[:3, :3] @ (arm if mark.across is None else mark.across @ arm)
                rows[mark.child][:3] += seat / length
            elif mark.child:
                axis = frame[:3, :3] @ mark.vector
                rows[mark.child][3:] = np.outer(axis, axis).ravel()
        return np.array(list(rows.values())).reshape(-1, 12)
