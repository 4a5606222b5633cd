"""`match`: the best alignment of two mechanisms, whether or not they are the same."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from certify.align import doubts, extras, parts, rearranging, story
from certify.align.exact import Attempt, exact
from certify.align.extras import Extras
from certify.align.holding import lined_up
from certify.align.nearest import Nearest, lengths, likely_pairings, nearest, ranked
from certify.align.pairings import Pairing, poorly_paired
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.align.welds import ways_to_leave_out
from certify.core.alignment import Alignment, View
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison, relative
from certify.core.kernel.obligations import audit
from certify.core.model.layers import Layer
from certify.core.model.part import Ref

#: Another arrangement of B is taken if it earns this much more in the rough search.
_CLEARLY_BETTER = 0.05

#: Two joints that earn less than this by themselves may not belong together.
_POOR_GAIN = 0.4

#: How many links are tried as the root, of those whose mass is this close to that of A's root.
_MAX_ROOTS, _LIKE_MASS = 3, 0.1

#: Longer runs of slides, and further ones, are left in their order.
_MAX_SLIDES, _MAX_RUNS = 3, 6


class Views(NamedTuple):
    a: View
    b: View


def match(problem: Problem, every_layer: tuple[Layer, ...] = ()) -> Alignment:
    """`every_layer`: those that can be compared. They choose among maps that the others allow."""
    attempt = exact(problem)
    wider = problem
    if set(every_layer) > set(problem.layers):
        wider = replace(problem, layers=every_layer)
    if attempt and attempt.holds:
        is_unique = attempt.symmetries == 1 and not attempt.search.proposer.loose
        witness = attempt.pair.witness
        if not is_unique and wider is not problem:
            witness = _natural(wider, attempt)
        return _counted(problem.comparison(witness), attempt)

    found, views = _nearest(wider, attempt.pair.witness if attempt else None)
    found = ranked(found, problem.layers)
    pair, failures = found.pair, found.failures
    if wider is not problem:
        narrow = replace(problem, a=pair.a, b=pair.b)
        pair, _ = parts.completed(narrow, Witness(pair.witness.links))
        failures = audit(pair, problem.tolerance).failures
    doubt = None
    if failures and pair.a is problem.a and pair.b is problem.b:
        doubt = doubts.reason_to_doubt(problem, attempt, failures)
    guesses = {
        views.a.as_read(Ref("joint", index)).number: tuple(sorted(words))
        for index, words in sorted(found.guesses.items())
    }
    symmetries = 1 + len(found.rivals)
    charged_to = {} if views.a.extra or views.b.extra else found.charged_to
    return Alignment(
        views.a, views.b, pair, guesses, symmetries, symmetries <= 2, doubt, charged_to
    )


def completed(problem: Problem, witness: Witness) -> Alignment:
    """Finish a witness that pairs the links already. The search only counts its equals."""
    pair, _ = parts.completed(problem, witness)
    attempt = exact(problem)
    return _counted(pair, attempt) if attempt else Alignment.of(pair)


def _counted(pair: Comparison, attempt: Attempt) -> Alignment:
    return replace(
        Alignment.of(pair), symmetries=attempt.symmetries, symmetries_complete=attempt.counted
    )


def _natural(wider: Problem, attempt: Attempt) -> Witness:
    """Of the maps that hold on some layers, the one that the other layers speak for."""
    problem, whole = attempt.search.problem, exact(wider)
    if whole and whole.holds:
        links = whole.pair.witness.links
    else:
        rough = RoughSearch(wider)
        pairings = _whole_pairings(rough)
        links = nearest(rough, pairings, attempt.pair.witness).pair.witness.links
    pair, _ = parts.completed(problem, Witness(links))
    if not audit(pair, problem.tolerance).failures:
        return pair.witness
    nearby = exact(replace(problem, near=Witness(links)))
    return (nearby if nearby and nearby.holds else attempt).pair.witness


def _whole_pairings(rough: RoughSearch) -> list[Pairing]:
    """Those that leave no link out."""
    counts = {len(rough.problem.a.links), len(rough.problem.b.links)}
    return [pairing for pairing in likely_pairings(rough) if counts == {len(pairing.partners)}]


def _nearest(problem: Problem, seed: Witness | None) -> tuple[Nearest, Views]:
    rough, views = RoughSearch(problem), Views(View.of(problem.a), View.of(problem.b))
    if seed:
        return nearest(rough, _whole_pairings(rough), seed), views
    rough, views = _best_arrangement(rough, views)
    ways = ways_to_leave_out(_reopened(rough))
    whole = _whole_pairings(rough)[:1]
    if whole and all(len(way.partners) < len(whole[0].partners) for way in ways):
        ways += whole
    options = [_with_extras(rough, pairing) for pairing in ways]
    found, shared = _shortest(options)
    return found, Views(views.a.followed_by(shared.a), views.b.followed_by(shared.b))


def _shortest(options: list[tuple[Nearest, Views]]) -> tuple[Nearest, Views]:
    """A joint that is left out counts as an edit, and as much again as those that are compared."""
    stories = lengths([found for found, _ in options])
    a_link = min(
        x / len(found.pairing.partners) for x, (found, _) in zip(stories, options, strict=True)
    )
    totals = [
        length + (story.EXTRA_JOINT + a_link) * (len(views.a.extra) + len(views.b.extra)) / 2
        for length, (_, views) in zip(stories, options, strict=True)
    ]
    return options[totals.index(min(totals))]


def _reopened(rough: RoughSearch) -> RoughSearch:
    """Limbs of one shape may still each have a joint that the other lacks."""
    links, doubted = rough.problem.a.links, set[int]()
    for index in poorly_paired(rough.root, _POOR_GAIN):
        while index >= 0 and index not in doubted:
            doubted.add(index)
            index = links[index].parent
    if len(doubted) < 2:
        return rough
    other = RoughSearch(rough.problem, doubted)
    return other if other.gain > rough.gain + _CLEARLY_BETTER else rough


def _with_extras(rough: RoughSearch, pairing: Pairing) -> tuple[Nearest, Views]:
    """The nearest map of the joints that a pairing shares, and what it leaves out."""
    problem = rough.problem
    sides = extras.extras_of(problem.a, problem.b, pairing.partners)
    if not sides[0].links and not sides[1].links:
        found = nearest(rough, _whole_pairings(rough) or [pairing])
        return found, Views(View.of(problem.a), View.of(problem.b))
    found, views = _without_extras(problem, pairing, sides)
    links = Alignment(views.a, views.b, found.pair).witness.links
    if moved := lined_up(sides, links, pairing.frames, problem.tolerance):
        closer, closer_views = _without_extras(problem, pairing, moved)
        as_written, as_moved = lengths([found, closer])
        if as_moved < as_written - story.CLOSE:
            return closer, closer_views
    return found, views


def _without_extras(
    problem: Problem, pairing: Pairing, sides: tuple[Extras, Extras]
) -> tuple[Nearest, Views]:
    views = Views(sides[0].without(), sides[1].without())
    shared = RoughSearch(replace(problem, a=views.a.compared, b=views.b.compared))
    renumbered = Pairing(
        {views.a.joints[a]: views.b.joints[b] for a, b in pairing.partners.items()},
        {views.a.joints[a]: frames for a, frames in pairing.frames.items()},
    )
    return nearest(shared, _whole_pairings(shared) or [renumbered]), views


def _best_arrangement(rough: RoughSearch, views: Views) -> tuple[RoughSearch, Views]:
    """The search on the trees that are most alike, with the views that give those trees."""
    problem = rough.problem

    def better(rough: RoughSearch, views: Views, tried: Views) -> tuple[RoughSearch, Views]:
        search = RoughSearch(replace(problem, a=tried.a.compared, b=tried.b.compared))
        return (search, tried) if search.gain > rough.gain + _CLEARLY_BETTER else (rough, views)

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
    if len(run) > _MAX_SLIDES:
        return
    b = views.b.compared
    names = " and ".join(b.links[index].joint.name for index in run)
    how = f"B has the slides {names} in another order"
    for order in list(itertools.permutations(run))[1:]:
        view = replace(rearranging.reordered(b, run, order), rearranged=how)
        yield views._replace(b=views.b.followed_by(view))


def _likely_roots(problem: Problem, own: int, theirs: int) -> list[int]:
    """The links of B that resemble A's root more than B's own root does."""
    mass, limbs = problem.a.links[own].inertia.mass, len(problem.a.children[own])
    gaps = {index: relative(mass, link.inertia.mass) for index, link in enumerate(problem.b.links)}
    is_alike = len(problem.b.children[theirs]) == limbs
    likely = [
        index
        for index, link in enumerate(problem.b.links)
        if link.is_scalar and len(problem.b.children[index]) + 1 == limbs
        if gaps[index] < _LIKE_MASS and (gaps[index] <= gaps[theirs] or not is_alike)
    ]
    return sorted(likely, key=gaps.__getitem__)[:_MAX_ROOTS]
