"""Reports as text. Names come from users' files, so nothing here is read as markup."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from certify.report import summary
from certify.report.details import Block, Details, Statement, Table, title, title_of
from certify.report.model import Report
from certify.report.summary import formula

__all__ = ["COLOURS", "SHOWN", "forbidden", "formula", "headline", "lines", "printable", "title"]

#: A list has this many entries, unless all are asked for.
SHOWN = 12

COLOURS = {"equivalent": "green", "different": "red", "undecided": "yellow"}


def headline(report: Report) -> str:
    """What follows the verdict on the first line."""
    return f"{report.a.path} and {report.b.path}{scope(report)}"


def scope(report: Report) -> str:
    """What the verdict covers and leaves out, to follow the names. Empty if it covers all."""
    compared = [layer for layer, verdict in report.layers.items() if verdict != "not compared"]
    only = "" if len(compared) == len(report.layers) else f" (compared: {', '.join(compared)})"
    left_out = f"; not compared: {', '.join(report.not_compared)}" if report.not_compared else ""
    return only + left_out


def lines(report: Report, limit: int = SHOWN, every_change: bool = False) -> Iterator[str]:
    """The body of a report. A `limit` above `SHOWN` also gives each finding and check in full.

    Args:
        every_change: List the changed conventions even if they are many.
    """
    yield from _labelled(summary.opening(report))
    findings, details = report.findings, Details(report, in_full=limit > SHOWN)
    for number, finding in enumerate(findings[:limit], 1):
        yield f"{number}. [{finding[0].layer}] {title_of(finding)}"
        for block in details.of(finding):
            yield from (f"     {line}" for line in laid_out(block))
    yield from _labelled(summary.rest(len(findings), limit, "findings"))
    yield from _labelled(summary.closing(report, limit, limit > SHOWN, every_change))


def laid_out(block: Block) -> Iterator[str]:
    if isinstance(block, Statement):
        written = f"{block.source}  {block.quote}".strip()
        yield f"{block.letter}  " + "   ".join(filter(None, (block.value, written)))
    elif isinstance(block, Table):
        rows = [block.header, *block.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    else:
        yield block


def _labelled(entries: Iterator[summary.Entry]) -> Iterator[str]:
    return (f"{label:<13}{text}" for label, text in entries)


def forbidden(report: Report, fail_on: Sequence[str]) -> Iterator[str]:
    if kinds := [kind for kind in fail_on if any(change.kind == kind for change in report.changes)]:
        yield f"failed       these conventions may not change: {', '.join(kinds)}"


def printable(text: str) -> str:
    """Escape control characters, with which a name could repaint the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
