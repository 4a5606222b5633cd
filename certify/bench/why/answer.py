"""What `certify.why` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from certify.bench.why.experiment import Kind
from certify.bench.why.pieces import Piece, Suspect
from certify.bench.why.runs import Outcome
from certify.bench.why.shares import Share, margin_of
from certify.files import Json
from certify.report.model import Report
from certify.spatial import Array

FORMAT = "certify.why/1"

#: `explained`: there are causes. `noise`: B does as A does. `unexplained`: it does not, and no
#: difference accounts for that. `fails on A`: the policy does not walk on its own robot.
Verdict = Literal["explained", "noise", "unexplained", "fails on A"]


class Scores(NamedTuple):
    """One robot's outcomes, start by start."""

    outcomes: tuple[Outcome, ...]

    @property
    def values(self) -> Array:
        return np.array([outcome.score for outcome in self.outcomes])

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval."""
        return margin_of(self.values)

    @property
    def falls(self) -> int:
        return sum(outcome.fall is not None for outcome in self.outcomes)

    def to_json(self) -> Json:
        scores = self.values.tolist()
        return {"mean": self.mean, "margin": self.margin, "falls": self.falls, "scores": scores}


class Involved(NamedTuple):
    """A suspect within a cause, with those of its pieces that matter."""

    suspect: Suspect
    pieces: tuple[Piece, ...]

    @property
    def title(self) -> str:
        return self.suspect.title(self.pieces)

    def to_json(self) -> Json:
        parts = [
            {
                "names": list(piece.names_in_b),
                "a": piece.a.text,
                "b": piece.b.text,
                "sourceA": piece.a.source,
                "sourceB": piece.b.source,
            }
            for piece in self.pieces
        ]
        return _named(self.suspect) | {"title": self.title, "parts": parts}


@dataclass(frozen=True)
class Cause:
    """One difference that matters, or several that matter only together.

    Attributes:
        differences: They give each part's two values and lines.
        share: Its part of the gap, where 1 is all. It is negative if it works the other way.
        interval: The share's 95% interval over starts.
        on_a: The score of A with B's values for it. In the standard motion, that is how many
            millimetres it moves the robot.
        on_b: The score of B with A's values for it, if that was run.
    """

    differences: tuple[Involved, ...]
    share: float
    interval: tuple[float, float]
    on_a: float | None = None
    on_b: float | None = None

    @property
    def layer(self) -> str:
        return self.differences[0].suspect.layer

    @property
    def quantity(self) -> str:
        return self.differences[0].suspect.quantity

    @property
    def parts(self) -> list[str]:
        """By their names in B. A part that B lacks has its name in A."""
        pieces = (piece for involved in self.differences for piece in involved.pieces)
        return list(dict.fromkeys(name for piece in pieces for name in piece.names_in_b))

    @property
    def findings(self) -> list[int]:
        """Their numbers in `check`."""
        return [x.suspect.finding for x in self.differences if x.suspect.finding]

    def to_json(self) -> Json:
        return {
            "layer": self.layer,
            "quantity": self.quantity,
            "parts": self.parts,
            "share": self.share,
            "interval": list(self.interval),
            "findings": self.findings,
            "together": len(self.differences) > 1,
            "onA": self.on_a,
            "onB": self.on_b,
            "differences": [involved.to_json() for involved in self.differences],
        }


def cause_of(
    suspects: Sequence[Suspect],
    share: Share,
    on_a: Array | None = None,
    on_b: Array | None = None,
    pieces: dict[Suspect, tuple[Piece, ...]] | None = None,
) -> Cause:
    involved = tuple(Involved(x, (pieces or {}).get(x, x.pieces)) for x in suspects)
    means = (None if scores is None else float(scores.mean()) for scores in (on_a, on_b))
    return Cause(involved, share.value, (share.low, share.high), *means)


class Untried(NamedTuple):
    """A difference that could not be swapped, or not in full."""

    suspect: Suspect
    reason: str


@dataclass(frozen=True, kw_only=True)
class Why:
    """What `certify.why` returns.

    Attributes:
        report: That of a check of A against B. Findings go by its numbers.
        kind: What was run: a `policy`, the standard `motion`, or a `function`.
        unit: That of the scores. The standard motion's are distances from what A does.
        on_b: B through the map.
        by_position: B as code without a map runs it; None for the standard motion.
        noise: A gap up to this size is not explained.
        causes: The largest first.
        harmless: The other differences that were tried. With no gap, they are harmless as a whole.
        rest: The share of those, all together.
        unexplained: The share of the gap that stays when every difference is swapped.
        configuration: How the deployment's configuration differs from the training one.
        sync: The command that gives B A's values for the causes.
        after_sync: The scores with all the causes removed.
        unwritable: The causes that this command leaves.
        warnings: What makes this answer less sure.
        supplied: What was added to the robots, or assumed of the policy.
        runs: How many were made.
    """

    verdict: Verdict
    report: Report = field(repr=False)
    kind: Kind
    unit: str
    on_a: Scores
    on_b: Scores | None = None
    by_position: Scores | None = None
    is_deployed: bool = False
    noise: float = 0.0
    causes: tuple[Cause, ...] = ()
    harmless: tuple[Suspect, ...] = ()
    rest: float | None = None
    untried: tuple[Untried, ...] = ()
    unexplained: Share | None = None
    configuration: tuple[Suspect, ...] = ()
    sync: str | None = None
    after_sync: Scores | None = None
    unwritable: tuple[Untried, ...] = ()
    warnings: tuple[str, ...] = ()
    supplied: tuple[str, ...] = ()
    runs: int = 0

    @property
    def gap(self) -> float:
        """A's mean score less that of B through the map; or the distance between the two."""
        if self.on_b is None:
            return 0.0
        return self.on_b.mean if self.kind == "motion" else self.on_a.mean - self.on_b.mean

    def to_json(self) -> Json:
        """As in `schemas/why-v1.json`."""
        scores = {
            "a": self.on_a,
            "byPosition": self.by_position,
            "throughMap": self.on_b,
            "afterSync": self.after_sync,
        }
        unexplained = self.unexplained
        return {
            "format": FORMAT,
            "verdict": self.verdict,
            "a": self.report.a.path,
            "b": self.report.b.path,
            "kind": self.kind,
            "unit": self.unit,
            "starts": len(self.on_a.outcomes),
            "scores": {name: x and x.to_json() for name, x in scores.items()},
            "gap": self.gap,
            "noise": self.noise,
            "causes": [cause.to_json() for cause in self.causes],
            "harmless": [_named(suspect) for suspect in self.harmless],
            "harmlessShare": self.rest,
            "untried": [_named(suspect) | {"reason": why} for suspect, why in self.untried],
            "unexplained": unexplained
            and {"share": unexplained.value, "interval": [unexplained.low, unexplained.high]},
            "configuration": [Involved(x, x.pieces).to_json() for x in self.configuration],
            "sync": self.sync,
            "unwritable": [_named(suspect) | {"reason": why} for suspect, why in self.unwritable],
            "warnings": list(self.warnings),
            "supplied": list(self.supplied),
            "runs": self.runs,
        }


def _named(suspect: Suspect) -> Json:
    return {
        "finding": suspect.finding,
        "layer": suspect.layer,
        "quantity": suspect.quantity,
        "title": suspect.title(),
    }
