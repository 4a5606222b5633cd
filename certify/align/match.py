"""`match`: the best witness between two mechanisms, whether or not they are the same."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from certify.align import doubts, extras, parts, rearranging
from certify.align.exact import Attempt, exact
from certify.align.extras import Extras
from certify.align.nearest import MAX_PAIRINGS, Nearest, nearest
from certify.align.pairings import Pairing, poorly_paired
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.align.welds import ways_to_leave_out
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import relative
from certify.core.kernel.obligations import audit
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism

#: Another arrangement of B is taken if it earns this much more in the rough search.
_CLEARLY_BETTER = 0.05

#: Two joints that earn less than this by themselves may not belong together.
_POOR_GAIN = 0.4

#: How many links are tried as the root, of those whose mass is this close to that of A's root.
_MAX_ROOTS, _LIKE_MASS = 3, 0.1

#: Longer runs of slides, and further ones, are left in their order.
_MAX_SLIDES, _MAX_RUNS = 3, 6


@dataclass(frozen=True, eq=False)
class Rearranged:
    """The mechanisms that a witness is between, where those are not the ones that were given.

    Attributes:
        extra: The links of A, and of B, whose joints the other lacks.
        whole: Nothing was cut off, so that every body was compared.
        how: What was done to B besides, as a clause.
    """

    a: Mechanism
    b: Mechanism
    extra: tuple[list[Link], list[Link]]
    whole: bool = True
    how: str | None = None


@dataclass(frozen=True, eq=False)
class Match:
    """A witness, with what the search has to say about it.

    Attributes:
        symmetries: How many discrete maps do as well, this one included.
        counted: Whether that is all of them, or only those that were tried.
        doubt: Why a map might exist although this one fails.
        guesses: For links of A, which of `sign` and `zero` nothing settles.
    """

    witness: Witness
    symmetries: int = 1
    counted: bool = True
    doubt: str | None = None
    guesses: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    rearranged: Rearranged | None = None


def match(problem: Problem, every_layer: tuple[Layer, ...] = ()) -> Match:
    """`every_layer`: those that can be compared. They choose among maps that the others allow."""
    attempt = exact(problem)
    wider = (
        replace(problem, layers=every_layer) if set(every_layer) > set(problem.layers) else problem
    )
    if attempt and attempt.holds:
        is_unique = attempt.symmetries == 1 and not attempt.search.proposer.loose
        witness = (
            attempt.pair.witness if is_unique or wider is problem else _natural(wider, attempt)
        )
        return Match(witness, attempt.symmetries, attempt.counted)
    found, rearranged = _nearest(wider, attempt.pair.witness if attempt else None)
    own = replace(problem, a=found.pair.a, b=found.pair.b)
    pair = (
        found.pair
        if wider is problem
        else parts.completed(own, Witness(found.pair.witness.links))[0]
    )
    failures = found.failures if wider is problem else audit(pair, problem.tolerance).failures
    doubt = (
        doubts.reason_to_doubt(problem, attempt, failures) if failures and not rearranged else None
    )
    symmetries = 1 + len(found.rivals)
    return Match(pair.witness, symmetries, symmetries <= 2, doubt, found.guesses, rearranged)


def completed(problem: Problem, witness: Witness) -> Match:
    """Finish a witness that pairs the links already. The search only counts its equals."""
    pair, _ = parts.completed(problem, witness)
    attempt = exact(problem)
    if attempt is None:
        return Match(pair.witness)
    return Match(pair.witness, attempt.symmetries, attempt.counted)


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
    return attempt.pair.witness if audit(pair, problem.tolerance).failures else pair.witness


def _whole_pairings(rough: RoughSearch) -> list[Pairing]:
    """Those that leave no link out."""
    counts = {len(rough.problem.a.links), len(rough.problem.b.links)}
    return [own for own in rough.pairings(MAX_PAIRINGS) if counts == {len(own.partners)}]


def _nearest(problem: Problem, seed: Witness | None) -> tuple[Nearest, Rearranged | None]:
    rough = RoughSearch(problem)
    if seed:
        return nearest(rough, _whole_pairings(rough), seed), None
    rough, how, bases = _best_arrangement(rough)
    options = [_with_extras(rough, pairing) for pairing in ways_to_leave_out(_reopened(rough))]
    found, sides = min(options, key=lambda option: option[0].standing)
    own, theirs = (
        [*base, *(side.mechanism.links[n] for n in side.links)]
        for base, side in zip(bases, sides, strict=True)
    )
    if not (own or theirs or how):
        return found, None
    whole = not sides[0].dropped and not sides[1].dropped
    return found, Rearranged(found.pair.a, found.pair.b, (own, theirs), whole, how)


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


def _with_extras(rough: RoughSearch, pairing: Pairing) -> tuple[Nearest, tuple[Extras, Extras]]:
    """The nearest map of the joints that a pairing shares, and what it leaves out."""
    sides = extras.extras_of(rough.problem.a, rough.problem.b, pairing.partners)
    if not sides[0].links and not sides[1].links:
        return nearest(rough, _whole_pairings(rough) or [pairing]), sides
    found = _without_extras(rough.problem, pairing, sides)
    if extras.solve_positions(*sides, found.pair.witness, rough.problem.tolerance):
        found = _without_extras(rough.problem, pairing, sides)
    return found, sides


def _without_extras(problem: Problem, pairing: Pairing, sides: tuple[Extras, Extras]) -> Nearest:
    shared = RoughSearch(replace(problem, a=sides[0].without(), b=sides[1].without()))
    own, theirs = ({old: new for new, old in enumerate(side.kept)} for side in sides)
    renumbered = Pairing(
        {own[a]: theirs[b] for a, b in pairing.partners.items()},
        {own[a]: frames for a, frames in pairing.frames.items()},
    )
    return nearest(shared, _whole_pairings(shared) or [renumbered])


def _best_arrangement(rough: RoughSearch) -> tuple[RoughSearch, str | None, list[list[Link]]]:
    """The search on the trees that are most alike; what was done to B; and the bases held still."""
    problem, how = rough.problem, None
    roots = [
        [n for n in side.children[0] if side.links[n].type == "free"]
        for side in (problem.a, problem.b)
    ]
    bases: list[list[Link]] = [[], []]
    if bool(roots[0]) != bool(roots[1]):  # One robot may float where the other is fixed.
        side, mechanism = (0, problem.a) if roots[0] else (1, problem.b)
        root = max(roots[side], key=rough.shapes[side].sizes.__getitem__)
        fixed = rearranging.holding(mechanism, {root: 0.0})
        other = RoughSearch(replace(problem, b=fixed) if side else replace(problem, a=fixed))
        if other.gain > rough.gain + _CLEARLY_BETTER:
            rough, bases[side] = other, [mechanism.links[root]]
    elif len(roots[0]) == len(roots[1]) == 1:
        for root in _likely_roots(problem, roots[0][0], roots[1][0]):
            if (turned := rearranging.rerooted(problem.b, root)) is not None:
                other = RoughSearch(replace(problem, b=turned))
                if other.gain > rough.gain + _CLEARLY_BETTER:
                    name = problem.b.links[roots[1][0]].name
                    rough, how = other, f"B is rooted at another link, {name}"
    for run in itertools.islice(rearranging.slide_runs(rough.problem.b), _MAX_RUNS):
        start = rough.problem
        for order in list(itertools.permutations(run))[1:] if len(run) <= _MAX_SLIDES else ():
            other = RoughSearch(replace(start, b=rearranging.reordered(start.b, run, order)))
            if other.gain > rough.gain + _CLEARLY_BETTER:
                names = " and ".join(start.b.links[index].joint.name for index in run)
                rough, how = other, f"B has the slides {names} in another order"
    return rough, how, bases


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
