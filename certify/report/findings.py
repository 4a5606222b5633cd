"""Gather the differences that have one cause into one finding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from certify.numerals import rounded

if TYPE_CHECKING:
    from certify.report.model import Difference

#: One quantity that differs on this many parts is one decision of an author, whatever the values.
_SYSTEMATIC = 4


def grouped(differences: Sequence[Difference]) -> list[list[int]]:
    """The indices in each finding, the largest gap first. Findings keep the differences' order."""
    hints = Counter((_topic(difference), difference.hint) for difference in differences)

    def topic_with_accident(difference: Difference) -> Hashable:
        """An accident that several differences share sets them apart from the rest."""
        is_shared = hints[_topic(difference), difference.hint] > 1
        return _topic(difference), difference.hint if is_shared else None

    topics = [topic_with_accident(difference) for difference in differences]
    counts = Counter(topics)
    by_mark: dict[Hashable, list[int]] = {}
    findings: list[list[int]] = []
    for index, (difference, topic) in enumerate(zip(differences, topics, strict=True)):
        marks: list[Hashable] = [topic]
        if counts[topic] < _SYSTEMATIC:
            marks = [(topic, mark) for mark in _marks(difference)]
        finding = next((by_mark[mark] for mark in marks if mark in by_mark), None)
        if finding is None:
            findings.append(finding := [])
        finding.append(index)
        for mark in marks:
            by_mark.setdefault(mark, finding)
    for finding in findings:
        finding.sort(key=lambda index: -rounded(differences[index].size, 4))
    return findings


def _topic(difference: Difference) -> Hashable:
    lacks = difference.a is None, difference.b is None
    return difference.layer, difference.kind, difference.quantity, lacks, difference.unstated


def _marks(difference: Difference) -> list[Hashable]:
    """What two differences may share that points to one cause: values, a line, or an accident."""
    marks: list[Hashable] = [("values", str(difference.value_a), str(difference.value_b))]
    if difference.unstated:
        marks.append("not stated")
    if difference.hint:
        marks.append(("hint", difference.hint))
    if difference.quote_a:
        marks.append(("line of A", difference.source_a, difference.quote_a))
    if difference.quote_b:
        marks.append(("line of B", difference.source_b, difference.quote_b))
    return marks
