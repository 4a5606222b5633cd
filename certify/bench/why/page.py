"""The page of `certify why`: the shares as a chart, and A and B side by side."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from certify.bench import replay
from certify.bench.why import wording
from certify.bench.why.answer import Why
from certify.bench.why.inquiry import Inquiry
from certify.bench.why.pieces import Letter
from certify.bench.why.sweeps import PERIOD, Sweeping
from certify.bench.why.walks import Walking
from certify.report.details import file_names
from certify.report.html import render

_SIDES: tuple[Letter, Letter] = ("A", "B")

#: A replay shows no more starts than this.
_MOST_TAKES = 4


class _Bar(NamedTuple):
    """Places are in percent of the chart's width. `low` and `high` are the interval's ends."""

    label: str
    size: str
    is_cause: bool
    zero: float
    end: float
    low: float
    high: float


def page(answer: Why, inquiry: Inquiry) -> str:
    verdict, sentence = wording.headline(answer)
    details = [
        (cause, [(wording.title(x), wording.values(answer, x, None)) for x in cause.differences])
        for cause in answer.causes
    ]
    return render(
        "why.html",
        answer=answer,
        verdict=verdict,
        sentence=sentence,
        opening=[*wording.scores(answer), *wording.configuration(answer)],
        bars=_bars(answer),
        details=details,
        closing=list(wording.closing(answer)),
        replay=_replay(answer, inquiry),
        wording=wording,
    )


def _bars(answer: Why) -> list[_Bar]:
    rows = []
    for cause in answer.causes:
        label = " with ".join(involved.title for involved in cause.differences)
        rows.append((label, wording.size(answer, cause), True, cause.share, *cause.interval))
    others = [("the other differences", answer.rest if answer.harmless else None)]
    others.append(("unexplained", answer.unexplained.value if answer.unexplained else None))
    for label, share in others:
        if share is not None:
            rows.append((label, wording.percent(share), False, share, share, share))
    shares = [0.0, 1.0, *(row[3] for row in rows)]
    least, most = min(shares), max(shares)
    return [
        _Bar(label, size, is_cause, *np.interp([0, *ends], (least, most), (0, 100)).round(2))
        for label, size, is_cause, *ends in rows
    ]


def _replay(answer: Why, inquiry: Inquiry) -> Markup | None:
    """A function has nothing to replay. A policy that fails on A is shown there alone."""
    experiment, first = inquiry.experiment, inquiry.runs.seed
    outcomes = (answer.on_b or answer.on_a).outcomes
    falls_first = sorted(range(len(outcomes)), key=lambda start: outcomes[start].fall is None)
    seeds = [first + start for start in sorted(falls_first[:_MOST_TAKES])]
    lanes = []
    for side, file in zip(
        _SIDES[: 2 if answer.on_b else 1], file_names(answer.report), strict=False
    ):
        variant, name = inquiry.variant(side), f"{side}: {file}"
        if isinstance(experiment, Walking):
            walker = experiment.trial(variant).walker
            walks = [walker.walk(experiment.task, seed, record=True) for seed in seeds]
            lanes.append(replay.Lane.of(name, variant.original, walker, walks))
        elif isinstance(experiment, Sweeping):
            rigs = experiment.rigs(variant)
            motions = [(rig.phase, rig.motion(first)) for rig in rigs]
            takes = [replay.Take(x.qpos, floor=x.floor if p.stands else None) for p, x in motions]
            lanes.append(replay.Lane(name, variant.original, rigs[0].model, PERIOD, takes))
    task = experiment.task if isinstance(experiment, Walking) else None
    return replay.section(lanes, task) if lanes else None
