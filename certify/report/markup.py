"""Reports for a code host: Markdown for a comment, and GitHub's annotations.

Names come from users' files, so they stand in code blocks, or are escaped.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from certify.report import terminal
from certify.report.details import Details, title_of
from certify.report.model import Report

_SPECIAL = "%\r\n"


def code(text: str) -> str:
    """A code span that no backtick in the text can end."""
    text = terminal.printable(text)
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}"


def block(lines: Iterable[str]) -> Iterator[str]:
    text = list(map(terminal.printable, lines))
    fence = _fence(" ".join(text), 3)
    yield from (f"{fence}text", *text, fence)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def markdown(report: Report, limit: int) -> Iterator[str]:
    yield f"**{report.verdict.capitalize()}**: {code(terminal.headline(report))}"
    yield ""
    yield from block(terminal.lines(report, limit, every_change=True))


def annotation(level: str, source: str, title: str, message: str) -> str:
    """One workflow command. `source` is a path, with or without `:line`."""
    place = re.fullmatch(r"(.*):(?:(\d+)|/.*)", source, re.DOTALL)
    named = {"file": place[1] if place else source, "line": place and place[2], "title": title}
    values = {name: _escaped(value, _SPECIAL + ":,") for name, value in named.items() if value}
    properties = ",".join(f"{name}={value}" for name, value in values.items())
    return f"::{level} {properties}::{_escaped(message, _SPECIAL)}"


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(c):02X}" if c in special else terminal.printable(c) for c in text)


def annotated(report: Report, fail_on: Iterable[str], is_accepted: bool = False) -> Iterator[str]:
    """Each finding at its line in B, and each change of convention on B's main file."""
    details = Details(report)
    for finding in report.findings:
        source = finding[0].source_b or report.b.path
        text = "\n".join(line for block in details.of(finding) for line in terminal.laid_out(block))
        yield annotation("notice" if is_accepted else "error", source, title_of(finding), text)
    for kind, text in report.changes:
        level = "error" if kind in fail_on else "warning"
        yield annotation(level, report.b.path, f"convention changed: {kind}", text)
    if report.verdict == "undecided":
        yield annotation("error", report.b.path, "undecided", getattr(report, "reason", ""))
