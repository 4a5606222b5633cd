"""Pair two trees from the root down, link by link, with the verifier's gaps as the cost."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from certify import spatial
from certify.gauge.witness import LinkMap, PartMap, Witness
from certify.match.links import Proposer
from certify.match.parts import PartPairing, cost_of
from certify.mechanism.graph import graphs
from certify.mechanism.landmarks import Landmarks
from certify.mechanism.model import Mechanism, Ref
from certify.spatial import Array
from certify.tasks import Task
from certify.verify.comparison import Comparison, Gap, parts_in_scope
from certify.verify.obligations import link_gaps

#: A fit that costs less than this has one faulty part at most.
ONE_FAULT = 1.25


def _place(entry: LinkMap) -> tuple[int, int, bytes]:
    return (
        entry.b,
        entry.sign,
        (np.append(entry.b_from_a[:3], entry.offset).round(7) + 0.0).tobytes(),
    )


@dataclass(eq=False)
class Twins:
    """Children of A and of B that can be paired in any order, and the fits of pairing in turn."""

    a: list[int]
    b: list[int]
    fits: list[list[Fit]]


@dataclass(eq=False)
class Fit:
    """One way to map a link, and what follows for its subtree.

    Attributes:
        count: How many maps of the subtree are as good.
        kept: How many names the preferred one of them keeps.
        rough: How many links it fits only within the tolerance, not to rounding.
        moved: How far it moves frames and turns axes.
    """

    a: int
    entry: LinkMap
    parts: dict[Ref, PartMap]
    cost: float
    twins: list[Twins] = field(default_factory=list)
    count: int = 1
    kept: int = 0
    rough: int = 0
    moved: float = 0.0


class TreeSearch:
    """At no cost, it finds every way in which all obligations on links and their own parts hold.

    With a cost allowed, it finds the ways with the fewest failures.

    Attributes:
        cut_short: Effort ran out, so further maps may exist that were not tried.
        ambiguous: Identical parts were paired in one of several ways.
    """

    def __init__(
        self,
        a: Mechanism,
        b: Mechanism,
        layers: tuple[str, ...],
        tolerance: float,
        by_name: bool = False,
    ) -> None:
        self.by_name = by_name
        self.pair, self.tolerance = Comparison(a, b, Witness(), layers), tolerance
        scoped = [(side, parts_in_scope(side, layers)) for side in (a, b)]
        self.graphs = graphs(scoped, "inertia" in layers, tolerance)
        self.marks = [Landmarks(side, layers, refs) for side, refs in scoped]
        self.proposer = Proposer(self.graphs, self.marks, tolerance)
        self.cut_short = self.ambiguous = False
        self._effort, self._budget = 0, 600 + 2 * len(a.links)
        self._known: dict[tuple[Any, ...], tuple[Fit | None, float]] = {}

    def fits(self, a: int, b: int, above: LinkMap | None, limit: float = 0.0) -> Task[list[Fit]]:
        """The equally best fits of link `a` as link `b` within a cost, the preferred one first."""
        if not limit and self.graphs[0].colours[a] != self.graphs[1].colours[b]:
            return []
        found: list[Fit] = []
        for entries in self._candidates(
            a, b, spatial.EYE4 if above is None else above.b_from_a, limit
        ):
            for entry in entries:
                if found and self._effort > self._budget * (4 if limit else 1):
                    self.cut_short = True
                    break
                if fit := (
                    yield self._fit(a, entry, above, min([limit, *(fit.cost for fit in found)]))
                ):
                    found.append(fit)
            if any(fit.cost < ONE_FAULT for fit in found):
                break
        best = min((fit.cost for fit in found), default=0.0)
        distinct: dict[object, Fit] = {}
        for fit in (fit for fit in found if fit.cost <= best + 1e-6):
            distinct.setdefault(_place(fit.entry), fit)
        return sorted(
            distinct.values(), key=lambda fit: (-fit.kept, fit.rough, round(fit.moved, 6))
        )

    def _candidates(
        self, a: int, b: int, above: Array, limit: float
    ) -> Iterator[Iterable[LinkMap]]:
        """Maps that carry every landmark across; then, if faults are allowed, those that carry
        most.
        """
        link, other = self.pair.a.links[a], self.pair.b.links[b]
        if link.type != other.type:
            yield [
                LinkMap(b, spatial.inverse(other.parent_from_link) @ above @ link.parent_from_link)
            ]
            return
        yield self.proposer.maps(a, b, above, strict=True, alike=not limit)
        if limit:
            yield self.proposer.maps(a, b, above, strict=False)

    def _fit(self, a: int, entry: LinkMap, above: LinkMap | None, limit: float) -> Task[Fit | None]:
        pair, link = self.pair, self.pair.a.links[a]
        self._effort += 1
        pair.witness.links[a] = entry
        if above is not None:
            pair.witness.links[link.parent] = above
        gaps: dict[tuple[str, bool], list[Gap]] = {}
        for kind, gap in link_gaps(pair, a):
            gaps.setdefault((kind, gap.layer == "kinematics"), []).append(gap)
        cost = sum(cost_of(group, self.tolerance) for group in gaps.values())
        if (left := limit - cost) < -1e-6:
            return None
        key, left = (a, *_place(entry)), left if left > 1e-6 else 0.0
        below, tried_up_to = self._known.get(key, (None, -1.0))
        if below is None and left > tried_up_to:
            below = yield self._below(a, entry, left)
            self._known[key] = below, left
        if below is None or below.cost > left + 1e-6:
            return None
        kept = self.by_name * (link.name == pair.b.links[entry.b].name) + self._namesakes(
            a, entry.b
        )
        moved = spatial.norm(entry.b_from_a - spatial.EYE4) + (entry.sign < 0) * 0.1
        rough = any(gap.size > 1e-9 for group in gaps.values() for gap in group)
        totals = below.count, below.kept + kept, below.rough + rough, below.moved + moved
        return Fit(a, below.entry, below.parts, below.cost + cost, below.twins, *totals)

    def _below(self, a: int, entry: LinkMap, limit: float) -> Task[Fit | None]:
        """The link's own parts and its children, which do not depend on its parent."""
        pairing = PartPairing(self.pair, self.tolerance, limit < 1, self.by_name)
        for ref in self.graphs[0].local[a]:
            self.pair.witness.parts.pop(ref, None)
        pairing.match(self.graphs[0].local[a], self.graphs[1].local[entry.b])
        if pairing.cost > limit + 1e-6:
            return None
        self.ambiguous |= pairing.ambiguous
        fit = Fit(a, entry, pairing.made, pairing.cost)
        return fit if (yield self._children(fit, limit)) else None

    def _namesakes(self, a: int, b: int) -> bool:
        return self.by_name and self.pair.a.links[a].joint.name == self.pair.b.links[b].joint.name

    def _children(self, fit: Fit, limit: float) -> Task[bool]:
        own, theirs = self.pair.a.children[fit.a], self.pair.b.children[fit.entry.b]
        unused, left = np.ones(len(theirs), dtype=bool), []
        distances, classes = self._distances(fit, own, theirs), dict[int, Twins]()
        named = {
            self.pair.b.links[other].joint.name: column
            for column, other in enumerate(theirs)
            if self.by_name
        }
        for row, child in enumerate(own):
            near = np.flatnonzero((distances(row) < 0.02) & unused)
            namesake = near == named.get(self.pair.a.links[child].joint.name, -1)
            column = yield self._join(
                fit, child, np.concatenate([near[namesake], near[~namesake]]), classes
            )
            if column is not None:
                unused[column] = False
                continue
            left.append(row)
            if fit.cost + len(left) > limit + 1e-6:
                return False
        if left and unused.any():
            yield self._leftovers(fit, left, unused, distances, limit - fit.cost - len(left) + 1)
        paired = {child for twins in fit.twins for child in twins.a}
        lost = [self.graphs[0].sizes[n] for n in own if n not in paired]
        lost += [self.graphs[1].sizes[theirs[column]] for column in np.flatnonzero(unused)]
        fit.cost += sum(2 + 3 * size for size in lost)
        for twins in fit.twins:
            fit.count *= math.factorial(len(twins.a))
            for options in twins.fits:
                fit.count *= sum(option.count for option in options)
                fit.cost += options[0].cost
                fit.kept += options[0].kept
                fit.rough += options[0].rough
                fit.moved += options[0].moved
        return fit.cost <= limit + 1e-6

    def _join(
        self, fit: Fit, child: int, near: Array, classes: dict[int, Twins]
    ) -> Task[int | None]:
        """Find which of the near children of B a child equals, and put it in a class with its
        twins.
        """
        theirs, refused = self.pair.b.children[fit.entry.b], set()
        for place, column in enumerate(near):
            other = theirs[column]
            if classes.get(other) in refused:
                continue
            if not (options := (yield self.fits(child, other, fit.entry))):
                refused |= {classes[other]} if other in classes else set()
                continue
            if other not in classes:
                classes[other] = Twins([], [], [])
                fit.twins.append(classes[other])
                for twin in (theirs[n] for n in near[place + 1 :]):
                    if twin not in classes and (yield self.fits(child, twin, fit.entry)):
                        classes[twin] = classes[other]
            twins = classes[other]
            twins.a.append(child)
            twins.b.append(other)
            twins.fits.append(options)
            return int(column)
        return None

    def _leftovers(
        self,
        fit: Fit,
        rows: list[int],
        unused: Any,
        distances: Callable[[int], Array],
        limit: float,
    ) -> Task[None]:
        """Pair the children that equal nothing, the cheapest pairs first."""
        own, theirs = self.pair.a.children[fit.a], self.pair.b.children[fit.entry.b]
        sizes, options = [graph.sizes for graph in self.graphs], []
        for row in rows:
            child, apart = own[row], np.minimum(distances(row), 3).tolist()
            ranked = sorted(
                (
                    apart[n]
                    + abs(sizes[1][theirs[n]] / sizes[0][child] - 1)
                    - self._namesakes(child, theirs[n]) / 2,
                    n,
                )
                for n in np.flatnonzero(unused).tolist()
            )
            for unlikeness, column in ranked[: 1 if self._effort > 4 * self._budget else 3]:
                if found := (yield self.fits(child, theirs[column], fit.entry, limit)):
                    saved = 3 * (sizes[0][child] + sizes[1][theirs[column]]) + 4 - found[0].cost
                    options.append((-saved, unlikeness, child, column, found))
                    if found[0].cost < 2.5:
                        break
        done = set()
        for loss, _, child, column, found in sorted(options, key=lambda option: option[:4]):
            if child not in done and unused[column] and loss < 0:
                done.add(child)
                unused[column] = False
                fit.twins.append(Twins([child], [theirs[column]], [found[:1]]))

    def _distances(self, fit: Fit, own: list[int], theirs: list[int]) -> Callable[[int], Array]:
        """Roughly how far one child of A lands from each child of B, relative to their parent."""
        if len(own) <= 1 and len(theirs) <= 1:
            return lambda _: np.zeros(len(theirs))
        length = min(self.pair.a.link_scales[fit.a], self.pair.b.link_scales[fit.entry.b])
        first = self._seats(0, fit.a, fit.entry.b_from_a, own, length)
        second = self._seats(1, fit.entry.b, spatial.EYE4, theirs, length)
        return lambda row: spatial.norms(second - first[row]) * min(1.0, 1e-4 / self.tolerance)

    def _seats(
        self, side: int, parent: int, frame: Array, children: list[int], length: float
    ) -> Array:
        """Per child, numbers that say where in B's parent link it sits and how its axis lies."""
        rows = {child: np.zeros(12) for child in children}
        origin = spatial.inverse(frame)[:3, 3]
        for mark in self.marks[side].own[parent]:
            if mark.child and mark.place:
                arm = mark.vector - origin
                seat = frame[:3, :3] @ (arm if mark.across is None else mark.across @ arm)
                rows[mark.child][:3] += seat / length
            elif mark.child:
                axis = frame[:3, :3] @ mark.vector
                rows[mark.child][3:] = np.outer(axis, axis).ravel()
        return np.array(list(rows.values())).reshape(-1, 12)
