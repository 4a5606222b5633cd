"""Annotations that say what was left out, and that fit within GitHub's limits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from certify.report import markup
from certify.report.model import Report

#: GitHub shows this many annotations of each level for a step, and drops the rest without a word.
_PER_LEVEL = 10

#: It cuts a message at 4,096 characters.
_LINE_LENGTH = 4000


def of_report(report: Report, fail_on: Iterable[str], is_accepted: bool) -> Iterator[str]:
    """The findings and the changed conventions, and what the verdict does not cover."""
    path = report.b.path
    if is_accepted:
        yield markup.annotation("warning", path, "accepted", "Its differences pass as accepted.")
    if skipped := [layer for layer, word in report.layers.items() if word == "not compared"]:
        yield markup.annotation("warning", path, "layers not compared", ", ".join(skipped))
    if report.not_compared:
        yield markup.annotation("warning", path, "not compared", "\n".join(report.not_compared))
    if report.assumptions:
        yield markup.annotation("warning", path, "assumed", "\n".join(report.assumptions))
    yield from markup.annotated(report, fail_on, is_accepted)


def within_limits(groups: Iterable[Iterable[str]]) -> Iterator[str]:
    """Each group is one robot's annotations. All robots get their first before any its second."""
    lists = [list(group) for group in groups]
    for level in ("error", "warning", "notice"):
        of_level = [[x for x in group if x.startswith(f"::{level} ")] for group in lists]
        lines = [line for turn in zip_longest(*of_level) for line in turn if line]
        shown = lines if len(lines) <= _PER_LEVEL else lines[: _PER_LEVEL - 1]
        for line in shown:
            yield line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}..."
        if rest := len(lines) - len(shown):
            message = f"{rest} more do not fit here. The summary and --format text show them."
            yield markup.annotation(level, "", "certify", message)
