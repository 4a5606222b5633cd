"""`match`: the best alignment of two mechanisms, whether or not they are the same."""

from __future__ import annotations

from dataclasses import replace

from certify.align import doubts, parts, story
from certify.align.arrangements import Views, best_arrangement, hinges_fit, with_hinges_reordered
from certify.align.exact import Attempt, exact
from certify.align.nearest import lengths, nearest, ranked, whole_pairings
from certify.align.pairings import Pairing
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.align.sharing import Shared, shared_joints
from certify.core.alignment import Alignment
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import audit
from certify.core.model.layers import Layer
from certify.core.model.part import Ref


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
    doubt, is_as_read = None, pair.a is problem.a and pair.b is problem.b
    if failures and is_as_read:
        doubt = doubts.reason_to_doubt(problem, attempt, failures)
    guesses = {
        views.a.as_read(Ref("joint", index)).number: tuple(sorted(words))
        for index, words in sorted(found.guesses.items())
    }
    symmetries = 1 + len(found.rivals)
    charged_to = found.charged_to if is_as_read else {}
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
        is_paired = len(problem.given.partners) == len(problem.a.links) - 1
        pairings = [] if is_paired else whole_pairings(rough)
        links = nearest(rough, [*pairings, Pairing.of(attempt.pair.witness)]).pair.witness.links
    pair, _ = parts.completed(problem, Witness(links))
    if not audit(pair, problem.tolerance).failures:
        return pair.witness
    nearby = exact(replace(problem, near=Witness(links)))
    return (nearby if nearby and nearby.holds else attempt).pair.witness


def _nearest(problem: Problem, seed: Witness | None) -> Shared:
    """`seed` is a map under which every link agrees, if there is one."""
    rough = RoughSearch(problem)
    if seed:
        return Shared(nearest(rough, whole_pairings(rough), seed), Views.of(problem))
    rough, arranged = best_arrangement(rough)
    found, shared = shared_joints(rough)
    views = arranged.followed_by(shared)
    if reordered := with_hinges_reordered(found, views):
        rough = reordered.search(problem)
        if pairings := whole_pairings(rough):
            in_order = nearest(rough, pairings)
            length_as_read, length_in_order = lengths([found, in_order])
            length_in_order += story.JOINT * len(reordered.b.reordered)
            if length_in_order < length_as_read and hinges_fit(in_order, reordered.b):
                return Shared(in_order, reordered)
    return Shared(found, views)
