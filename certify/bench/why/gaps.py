"""Measure the gap in score between A and B, and share it out: for a policy, or for a function."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from certify.bench.why.answer import Cause, Scores, Untried, Why, cause_of
from certify.bench.why.inquiry import Inquiry
from certify.bench.why.pieces import mix_of
from certify.bench.why.runs import Outcome
from certify.bench.why.search import Search, counts
from certify.bench.why.shares import margin_of, share_of
from certify.bench.why.walks import Walking
from certify.spatial import Array

#: A smaller part of A's score is no gap. A steady gait differs so little from start to start that
#: any change would count without it. For a function, it allows for the rounding of files.
_LEAST_GAP = {"policy": 0.05, "function": 1e-4}

#: While it is unclear whether there is a gap, the starts are doubled, until they grow by this.
_MOST_GROWTH = 4

#: So many falls on B, with none on A, come by chance about once in 20 times or less.
_TELLING_FALLS = 4

#: A policy follows its command on A if it gets this share of the commanded distance, as in `run`.
_FOLLOWING = 0.25

#: About how many runs a search takes for each start, for the progress bar.
_USUAL_RUNS = 16

#: What a function that was written for A may raise on a model with other names or sizes.
_NOT_FOR_B = KeyError, IndexError, ValueError


def shared_out(inquiry: Inquiry, starts: int, may_grow: bool) -> Why:
    experiment = inquiry.experiment
    inquiry.runs.expected = _USUAL_RUNS * starts
    on_a = inquiry.original("A", starts)
    answer = Why(
        verdict="noise",
        report=inquiry.checked.report,
        kind=experiment.kind,
        unit=experiment.unit,
        on_a=on_a,
    )
    if isinstance(experiment, Walking) and _fails(on_a, experiment):
        return replace(answer, verdict="fails on A")

    most = _MOST_GROWTH * starts if may_grow else starts
    as_written = _as_written(inquiry, starts)
    if as_written is None:
        reason = "the function does not run on B itself"
        inquiry.untried += [Untried(surplus.suspect, reason) for surplus in inquiry.beyond]
        inquiry.beyond = []
    while True:
        on_a, on_b = inquiry.original("A", starts), _through_the_map(inquiry, starts)
        gaps, least = on_a.values - on_b.values, _LEAST_GAP[experiment.kind] * abs(on_a.mean)
        only_b_falls = not on_a.falls and on_b.falls >= _TELLING_FALLS
        noise = least if only_b_falls else max(least, margin_of(gaps))
        is_unclear = least < abs(gaps.mean()) <= noise
        if not is_unclear or starts >= most:
            break
        starts *= 2
    answer = replace(answer, on_a=on_a, on_b=on_b, by_position=as_written, noise=noise)
    if abs(gaps.mean()) <= noise:
        return replace(answer, harmless=tuple(inquiry.all_suspects()), untried=(*inquiry.untried,))
    return _explained(inquiry, answer, gaps)


def _fails(on_a: Scores, experiment: Walking) -> bool:
    falls_often = 2 * on_a.falls > len(on_a.outcomes)
    return falls_often or on_a.mean < _FOLLOWING * experiment.commanded


def _as_written(inquiry: Inquiry, starts: int) -> Scores | None:
    """B by position."""
    if inquiry.experiment.kind == "function":
        try:
            return inquiry.original("B", starts)
        except _NOT_FOR_B:
            if not inquiry.checked.report.changes:
                raise
            return None
    trial = inquiry.experiment.by_position(inquiry.variant("B"))
    if trial is None:
        return inquiry.original("B", starts)
    return inquiry.run("by position", lambda: trial, starts)


def _through_the_map(inquiry: Inquiry, starts: int) -> Scores:
    """A function cannot be taken through a map. So it is given B's values in A's conventions."""
    if inquiry.other == "A" or not inquiry.checked.report.changes:
        return inquiry.original("B", starts)
    scores = inquiry.values([frozenset()], starts)[0] - sum(_effects_beyond(inquiry, starts))
    return Scores(tuple(map(Outcome, scores.tolist())))


def _effects_beyond(inquiry: Inquiry, starts: int) -> list[Array]:
    """What each surplus of the side that is not edited adds to A's score less B's."""
    if not inquiry.beyond:
        return []
    removed = range(len(inquiry.beyond) + 1)
    scores = [inquiry.original(inquiry.other, starts, count).values for count in removed]
    sign = 1 if inquiry.other == "A" else -1
    return [sign * (before - after) for before, after in pairwise(scores)]


def _explained(inquiry: Inquiry, answer: Why, gaps: Array) -> Why:
    starts, causes = len(gaps), list[Cause]()
    effects = _effects_beyond(inquiry, starts)
    for surplus, effect in zip(inquiry.beyond, effects, strict=True):
        if counts(share := share_of(effect, gaps)):
            causes.append(cause_of([surplus.suspect], share))
    like_a, like_b = inquiry.values([inquiry.everything, frozenset()], starts)
    untried = inquiry.not_swapped()
    if counts(share_of(like_a - like_b, gaps)):
        for x in Search(inquiry.values, inquiry.suspects, gaps).culprits():
            causes.append(cause_of(x.suspects, x.share, x.harmed, x.repaired, x.pieces))
    causes.sort(key=lambda cause: -cause.share)

    unexplained = share_of(gaps - sum(effects) - (like_a - like_b), gaps)
    named = [involved.suspect for cause in causes for involved in cause.differences]
    skipped = [entry.suspect for entry in untried]
    removable = [
        involved.suspect
        for cause in causes
        for involved in cause.differences
        if cause.share > 0 and involved.suspect in inquiry.suspects
    ]
    return replace(
        answer,
        verdict="explained" if causes else "unexplained",
        causes=tuple(causes),
        harmless=tuple(x for x in inquiry.all_suspects() if x not in named and x not in skipped),
        rest=1 - unexplained.value - sum(cause.share for cause in causes),
        untried=untried,
        unexplained=unexplained,
        after_sync=inquiry.mixed([mix_of(removable)], starts)[0] if removable else None,
    )
