"""Try B, or A, under another tree: with its base fixed, another root, or joints reordered."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from certify.align import rearranging
from certify.align.nearest import Nearest
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.core.alignment import View
from certify.core.kernel.comparison import Comparison, relative
from certify.core.model.layers import Layer
from certify.core.model.part import Ref
from certify.spatial import EYE3

#: Another arrangement is taken if it earns this much more in the rough search.
CLEARLY_BETTER = 0.05

#: How many links are tried as the root, of those whose mass is this close to that of A's root.
_MAX_ROOTS, _LIKE_MASS = 3, 0.1

#: Longer runs of joints, and further runs of slides, are left in their order.
_LONGEST_RUN, _MAX_RUNS = 3, 6

#: Axes whose cosine is above this are parallel.
_PARALLEL = 0.99

#: In radians, or in lengths of the link: joints this close are about in one place.
_NEARBY = 0.3


class Views(NamedTuple):
    a: View
    b: View

    @staticmethod
    def of(problem: Problem) -> Views:
        return Views(View.of(problem.a), View.of(problem.b))

    def followed_by(self, later: Views) -> Views:
        return Views(self.a.followed_by(later.a), self.b.followed_by(later.b))

    def search(self, problem: Problem) -> RoughSearch:
        """The rough search on the mechanisms as compared."""
        return RoughSearch(replace(problem, a=self.a.compared, b=self.b.compared))


def best_arrangement(rough: RoughSearch) -> tuple[RoughSearch, Views]:
    """The search on the trees that are most alike, with the views that give those trees."""
    problem, views = rough.problem, Views.of(rough.problem)

    def better(rough: RoughSearch, views: Views, tried: Views) -> tuple[RoughSearch, Views]:
        search = tried.search(problem)
        return (search, tried) if search.gain > rough.gain + CLEARLY_BETTER else (rough, views)

    for tried in _with_other_bases(rough, views):
        rough, views = better(rough, views, tried)
    for run in itertools.islice(rearranging.slide_runs(views.b.compared), _MAX_RUNS):
        for tried in _with_slides_reordered(views, run):
            rough, views = better(rough, views, tried)
    return rough, views


def _with_other_bases(rough: RoughSearch, views: Views) -> Iterator[Views]:
    """One robot may float where the other is fixed, or float by another link."""
    a, b = rough.problem.a, rough.problem.b
    roots_a = [index for index in a.children[0] if a.links[index].type == "free"]
    roots_b = [index for index in b.children[0] if b.links[index].type == "free"]
    if roots_a and not roots_b:
        root = max(roots_a, key=rough.shapes[0].sizes.__getitem__)
        yield views._replace(a=rearranging.holding(a, {root: 0.0}))
    elif roots_b and not roots_a:
        root = max(roots_b, key=rough.shapes[1].sizes.__getitem__)
        yield views._replace(b=rearranging.holding(b, {root: 0.0}))
    elif len(roots_a) == len(roots_b) == 1:
        how = f"B is rooted at another link, {b.links[roots_b[0]].name}"
        for root in _likely_roots(rough.problem, roots_a[0], roots_b[0]):
            if view := rearranging.rerooted(b, root):
                yield views._replace(b=replace(view, rearranged=how))


def _with_slides_reordered(views: Views, run: list[int]) -> Iterator[Views]:
    if len(run) > _LONGEST_RUN:
        return
    b = views.b.compared
    names = " and ".join(b.links[index].joint.name for index in run)
    how = f"B has the slides {names} in another order"
    for order in list(itertools.permutations(run))[1:]:
        view = replace(rearranging.reordered(b, run, order), rearranged=how)
        yield views._replace(b=views.b.followed_by(view))


def _likely_roots(problem: Problem, root_a: int, root_b: int) -> list[int]:
    """The links of B that resemble A's root more than B's root does."""
    mass, limbs = problem.a.links[root_a].inertia.mass, len(problem.a.children[root_a])
    gaps = {index: relative(mass, link.inertia.mass) for index, link in enumerate(problem.b.links)}
    is_alike = len(problem.b.children[root_b]) == limbs
    likely = [
        index
        for index, link in enumerate(problem.b.links)
        if link.is_scalar and len(problem.b.children[index]) + 1 == limbs
        if gaps[index] < _LIKE_MASS and (gaps[index] <= gaps[root_b] or not is_alike)
    ]
    return sorted(likely, key=gaps.__getitem__)[:_MAX_ROOTS]


def with_hinges_reordered(found: Nearest, views: Views) -> Views | None:
    """B with the hinges back in A's order, where each has the axis of another in its run."""
    pair, view = found.pair, views.b
    tilted = {
        failure.a.number for failure in found.failures if failure.gap.field == "axis" and failure.a
    }
    runs: list[tuple[int, ...]] = []
    for run_a in _runs_between(pair, tilted):
        run_b = [pair.witness.links[index].b for index in run_a]
        if order := _order_by_axes(pair, run_a, run_b):
            runs.append(tuple(views.b.as_read(Ref("joint", index)).number for index in run_b))
            view = view.followed_by(rearranging.reordered(view.compared, run_b, order))
    if not runs:
        return None
    names = [" and ".join(view.read.links[index].joint.name for index in run) for run in runs]
    how = f"B has {', and '.join(names)} in another order"
    return views._replace(b=replace(view, rearranged=how, reordered=tuple(runs)))


def hinges_fit(found: Nearest, view_b: View) -> bool:
    """Whether the hinges that were put in order now lie about where their counterparts do."""
    hinges = {view_b.as_compared(Ref("joint", index)) for run in view_b.reordered for index in run}
    gaps = (failure.gap for failure in found.failures if failure.b in hinges)
    return all(gap.size < _NEARBY for gap in gaps if gap.layer == Layer.KINEMATICS)


def _runs_between(pair: Comparison, tilted: set[int]) -> Iterator[list[int]]:
    """Hinges of A in a row, without a branch, of which the first and the last are tilted."""
    links, used = pair.a.links, set[int]()
    for first in sorted(tilted):
        run = [first]
        while len(run) < _LONGEST_RUN and len(pair.a.children[run[-1]]) == 1:
            run += pair.a.children[run[-1]]
        while run[-1] not in tilted:
            run.pop()
        if len(run) > 1 and first not in used and all(links[n].type == "hinge" for n in run):
            used.update(run)
            yield run


def _order_by_axes(pair: Comparison, run_a: list[int], run_b: list[int]) -> tuple[int, ...] | None:
    """For each of A's hinges, the one of B that is parallel to it, as the files write them."""
    turn_a, turn_b = pair.witness.links[pair.a.links[run_a[0]].parent].rotation, EYE3
    axes_a, axes_b = [], {}
    for a, b in zip(run_a, run_b, strict=True):
        turn_a = turn_a @ pair.a.links[a].parent_from_link[:3, :3]
        turn_b = turn_b @ pair.b.links[b].parent_from_link[:3, :3]
        axes_a.append(turn_a @ pair.a.links[a].axis)
        axes_b[b] = turn_b @ pair.b.links[b].axis
    for order in itertools.permutations(run_b):
        if all(abs(axis @ axes_b[b]) > _PARALLEL for axis, b in zip(axes_a, order, strict=True)):
            return None if list(order) == run_b else order
    return None
