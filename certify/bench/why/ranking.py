"""Rank the differences by how far each moves the robot in the standard motion."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from certify.bench.why.answer import Cause, Scores, Why, cause_of
from certify.bench.why.inquiry import Inquiry
from certify.bench.why.pieces import Mix, Piece, Suspect, mix_of
from certify.bench.why.runs import Outcome
from certify.bench.why.search import Search, fewest_pieces
from certify.bench.why.shares import share_of
from certify.bench.why.sweeps import NUDGE, Sweeping
from certify.spatial import Array

#: The noise is this many times how far a nudge moves A.
_NOISE_FACTOR = 3.0

#: A finding matters if it moves the robot by this many millimetres, and by this part of what the
#: largest does.
_LEAST_DISTANCE, _LEAST_PART = 0.1, 0.02

#: If the findings one by one make less than this part of the gap, some act only together.
_ADDING_UP = 0.5

#: A finding that moves A by this many times the whole gap clashes with another of A's values, as
#: a solver's options do. It is measured from B's side too, and the smaller distance counts.
_OUTSIZED = 1.5

#: As in the search for a policy's causes.
_WORTH_NARROWING, _LOST_IN_NARROWING = 0.25, 0.15

Distances = dict[tuple[Suspect, ...], Array]


def ranked(inquiry: Inquiry, sweeping: Sweeping, starts: int) -> Why:
    runs, a = inquiry.runs, inquiry.variant("A")
    runs.expected = (len(inquiry.all_suspects()) + 4) * starts
    sweeping.begin(a, inquiry.variant("B"), range(runs.seed, runs.seed + starts))
    on_b = inquiry.original("B", starts)
    nudged = inquiry.run("nudged", lambda: replace(sweeping.trial(a), nudge=NUDGE), starts)
    answer = Why(
        verdict="noise",
        report=inquiry.checked.report,
        kind=sweeping.kind,
        unit=sweeping.unit,
        on_a=Scores((Outcome(0.0),) * starts),
        on_b=on_b,
        warnings=tuple(sweeping.warnings),
        noise=max(_LEAST_DISTANCE, _NOISE_FACTOR * nudged.mean),
    )
    if on_b.mean <= answer.noise:
        return replace(answer, harmless=tuple(inquiry.all_suspects()), untried=(*inquiry.untried,))

    distances = _one_by_one(inquiry, sweeping, on_b)
    left = _unexplained(inquiry, sweeping, starts)
    untried = inquiry.not_swapped()
    whole = sum(distances.values()) + left
    if whole.mean() < _ADDING_UP * on_b.mean:
        distances = _with_those_together(inquiry, distances, on_b.values)
        whole = sum(distances.values()) + left
    whole = np.maximum(whole, on_b.values)
    largest = max((float(values.mean()) for values in distances.values()), default=0.0)
    least = max(answer.noise, _LEAST_PART * largest)
    causes = [
        _cause(inquiry, group, values, whole)
        for group, values in distances.items()
        if values.mean() > least
    ]
    causes.sort(key=lambda cause: -cause.share)
    named = [involved.suspect for cause in causes for involved in cause.differences]
    skipped = [entry.suspect for entry in untried]
    unexplained = share_of(left, whole)
    return replace(
        answer,
        verdict="explained" if causes else "unexplained",
        causes=tuple(causes),
        harmless=tuple(x for x in inquiry.all_suspects() if x not in named and x not in skipped),
        rest=1 - unexplained.value - sum(cause.share for cause in causes),
        untried=untried,
        unexplained=unexplained,
    )


def _one_by_one(inquiry: Inquiry, sweeping: Sweeping, on_b: Scores) -> Distances:
    """A with each suspect from B, against A; and B without each surplus, against B with it."""
    starts = len(on_b.outcomes)
    groups = [(suspect,) for suspect in inquiry.suspects]
    mixes = [inquiry.everything - mix_of(group) for group in groups]
    distances: Distances = dict(zip(groups, inquiry.values(mixes, starts), strict=True))
    for group in groups:
        if distances[group].mean() > _OUTSIZED * on_b.mean:
            from_b = _from_b(inquiry, sweeping, mix_of(group), starts)
            distances[group] = min(distances[group], from_b, key=np.mean)
    for count, surplus in enumerate(inquiry.beyond):
        make = partial(
            sweeping.between, inquiry.variant("B", count), inquiry.variant("B", count + 1)
        )
        distances[(surplus.suspect,)] = inquiry.run(surplus, make, starts).values
    return distances


def _from_b(inquiry: Inquiry, sweeping: Sweeping, mix: Mix, starts: int) -> Array:
    """How far B moves when it has these pieces from A."""
    like_b, hybrid = inquiry.hybrids.of(frozenset()), inquiry.hybrids.of(mix)
    return inquiry.run(("from B", mix), partial(sweeping.between, like_b, hybrid), starts).values


def _unexplained(inquiry: Inquiry, sweeping: Sweeping, starts: int) -> Array:
    """How far A with all of B's values is from B."""
    b, hybrid = inquiry.variant("B", len(inquiry.beyond)), inquiry.hybrids.of(frozenset())
    return inquiry.run("unexplained", partial(sweeping.between, b, hybrid), starts).values


def _with_those_together(inquiry: Inquiry, distances: Distances, gaps: Array) -> Distances:
    group = Search(inquiry.values, inquiry.suspects, -gaps).together()
    if len(group) < 2:
        return distances
    others = {alone: values for alone, values in distances.items() if alone[0] not in group}
    return others | {group: inquiry.values([inquiry.everything - mix_of(group)], len(gaps))[0]}


def _cause(inquiry: Inquiry, group: tuple[Suspect, ...], distances: Array, whole: Array) -> Cause:
    share, narrowed = share_of(distances, whole), dict[Suspect, tuple[Piece, ...]]()

    def distance(from_b: Mix) -> float:
        return float(inquiry.values([inquiry.everything - from_b], 1)[0][0])

    for suspect in group:
        if share.value >= _WORTH_NARROWING and not suspect.is_one_statement:
            others = mix_of(group) - mix_of([suspect])
            tolerance = _LOST_IN_NARROWING * float(distances[0])
            narrowed[suspect] = fewest_pieces(suspect, others, distance, tolerance)
    return cause_of(group, share, on_a=distances, pieces=narrowed)
