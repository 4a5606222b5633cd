"""One pair after the kernel has judged it, and what every kind of report says about it."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from certify.align.exact import exact
from certify.align.given import Given
from certify.align.problem import Problem
from certify.core.alignment import Alignment
from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.judge import Judgement
from certify.core.model.layers import LAYERS
from certify.formats.description import Description
from certify.formats.pairing import Loaded
from certify.report.model import Subject
from certify.verdict import accounting, evidence
from certify.verdict.findings.conventions import changes
from certify.verdict.findings.notes import notes
from certify.verdict.request import Request

#: JSON readers hold numbers as doubles, so a count of symmetries stops here.
_MOST_SYMMETRIES = 10**300


@dataclass(frozen=True, eq=False)
class Case:
    """What was asked, what the search found, and what the kernel made of that."""

    loaded: Loaded
    request: Request
    problem: Problem
    alignment: Alignment
    judgement: Judgement

    @property
    def pair(self) -> Comparison:
        return self.judgement.pair

    @property
    def is_map(self) -> bool:
        """False if the search's witness is no change of conventions at all."""
        return not any(failure.gap.field == "witness" for failure in self.judgement.failures)

    @property
    def is_as_read(self) -> bool:
        """Whether the kernel judged the files' very mechanisms. The search has no say in this."""
        return self.pair.a is self.loaded.a.mechanism and self.pair.b is self.loaded.b.mechanism

    @cached_property
    def gauge(self) -> GaugeMap | None:
        """The map between the simulator's arrays; None unless all the joints are paired."""
        if not (self.is_map and self.is_as_read):
            return None
        return self.judgement.gauge or evidence.partial_map(self.pair)

    def by_layer(self, verdict: str) -> dict[str, str]:
        """One verdict on every layer that is compared."""
        compared = self.problem.layers
        return {str(layer): verdict if layer in compared else "not compared" for layer in LAYERS}

    def map_by_structure(self) -> Comparison | None:
        """A map that holds but for what the user fixed."""
        problem = self.problem
        if not problem.given.binds:
            return None
        attempt = exact(Problem(problem.a, problem.b, problem.layers, problem.tolerance, Given()))
        return attempt.pair if attempt and attempt.holds else None

    def report_fields(self) -> dict[str, Any]:
        """The fields of `Report` that do not depend on the verdict."""
        loaded, alignment = self.loaded, self.alignment
        remarks = [*loaded.a.notes, *loaded.b.notes]
        if self.gauge:
            remarks += notes(self.pair, loaded.a, loaded.b, self.gauge)
        is_counted = alignment.symmetries_complete and alignment.symmetries <= _MOST_SYMMETRIES
        fields: dict[str, Any] = {
            "a": _subject(loaded.a),
            "b": _subject(loaded.b),
            "tolerance": self.request.tolerance,
            "base": self.request.base,
            "symmetries": min(alignment.symmetries, _MOST_SYMMETRIES),
            "symmetries_complete": is_counted,
            "not_compared": loaded.not_compared,
            "assumptions": accounting.assumptions(loaded, self.pair),
            "notes": tuple(dict.fromkeys(remarks)),
        }
        if self.is_map:
            links = alignment.a.read.links
            fields["alignment"] = alignment
            fields["joints"] = alignment.joints
            fields["guesses"] = {links[a].joint.name: how for a, how in alignment.guesses.items()}
            fields["changes"] = tuple(changes(self.pair, alignment.joints, self.gauge))
            in_full = changes(self.pair, alignment.joints, self.gauge, most=sys.maxsize)
            fields["changes_in_full"] = tuple(in_full)
        return fields


def _subject(description: Description) -> Subject:
    read = description.files
    digests, absent = dict(read.digests), tuple(read.absent)
    return Subject(description.label, description.format.name, digests, absent, description.choices)
