"""The `certify sync` command that removes the causes, and what it would leave."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from certify.bench.why.answer import Untried, Why
from certify.bench.why.hybrids import Checked
from certify.bench.why.pieces import CONFIGURATION, Suspect
from certify.edit import mending
from certify.edit.editors import is_writable
from certify.edit.mending import Choice, Topic
from certify.formats.format import MJCF
from certify.report import next_steps


def with_remedy(answer: Why, checked: Checked, choices: Mapping[str, Any]) -> Why:
    """`choices` are the keywords with which the pair was read and matched."""
    causes = [cause for cause in answer.causes if cause.share > 0]
    suspects = [involved.suspect for cause in causes for involved in cause.differences]
    findings = [suspect for suspect in suspects if any(x.failures for x in suspect.pieces)]
    left = [Untried(x, _why_not(x)) for x in suspects if x not in findings]
    if not findings:
        return replace(answer, unwritable=tuple(left))
    numbers = sorted(suspect.finding or 0 for suspect in findings)
    words = next_steps.sync_command(checked.report, choices)
    words += ["--finding", ",".join(map(str, numbers))]
    if is_writable(checked.b):
        path = checked.b.path
        words += ["-o", str(path.with_stem(f"{path.stem}_synced"))]
        left += [] if checked.b.format == MJCF else _refused(checked, findings)
    return replace(answer, sync=shlex.join(words), unwritable=tuple(left))


def _why_not(suspect: Suspect) -> str:
    if suspect.layer == CONFIGURATION:
        return "change it in the deployment's configuration"
    return suspect.by_hand or "sync leaves extra joints alone"


def _refused(checked: Checked, findings: list[Suspect]) -> list[Untried]:
    """The hybrids were MJCF, which holds more than B's own format may."""
    alignment = checked.alignment
    failures = {x: [f for piece in x.pieces for f in piece.failures] for x in findings}
    choice = Choice.of(alignment, [failure for some in failures.values() for failure in some])
    reasons = mending.mended(
        checked.a, checked.b, alignment, choice, checked.request, checked.settings, checked.loaded
    ).reasons
    refused = []
    for suspect, of_suspect in failures.items():
        topics = (Topic.of(alignment, failure) for failure in of_suspect)
        if reason := next((reasons[topic] for topic in topics if topic in reasons), None):
            refused.append(Untried(suspect, reason))
    return refused
