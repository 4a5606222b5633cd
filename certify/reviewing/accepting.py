"""Whether a report may pass: differences that a user accepts, and conventions that they forbid."""

from __future__ import annotations

from collections.abc import Iterable

from certify.errors import UnknownNameError
from certify.files import Json
from certify.report import terminal
from certify.report.model import CHANGES, Report
from certify.report.saved import is_same

_COMPARED = ("layer", "a", "b", "quantity", "valueA", "valueB", "also")


def unaccepted(report: Report, accepted: Iterable[Json]) -> list[str]:
    """The differences that no accepted entry covers. An entry covers only the values it states."""

    def covers(entry: Json, own: Json) -> bool:
        return all(is_same(entry[key], own[key]) for key in _COMPARED if key in entry)

    left = [
        terminal.title(difference)
        for difference in report.differences
        if not any(covers(entry, difference.to_json()) for entry in accepted)
    ]
    undecided = [layer for layer, word in report.layers.items() if word == "undecided"]
    return left + [f"the layer {layer} is undecided" for layer in undecided]


def kinds_of_change(words: Iterable[str]) -> tuple[str, ...]:
    """`any` stands for every kind."""
    kinds = tuple(words.split(",") if isinstance(words, str) else words)
    for kind in (kind for kind in kinds if kind not in (*CHANGES, "any")):
        raise UnknownNameError("kind of change", kind, (*CHANGES, "any"))
    return CHANGES if "any" in kinds else kinds


def exit_code(report: Report, accepted: Iterable[Json] | None, fail_on: tuple[str, ...]) -> int:
    """0 if the report passes, 3 if it is undecided, and 1 otherwise."""
    if report.verdict == "undecided":
        return 3
    if report.verdict == "different" and (accepted is None or unaccepted(report, accepted)):
        return 1
    return int(any(change.kind in fail_on for change in report.changes))
