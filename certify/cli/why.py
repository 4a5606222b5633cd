"""`certify why`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from certify.cli import common
from certify.cli.common import FILE, say
from certify.cli.running import command_option, config_option

if TYPE_CHECKING:
    from certify.bench.why.answer import Cause, Why

_FAILS_ON_A = 1


@click.command()
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@click.option("--policy", type=FILE, metavar="FILE", help="A walking policy that was trained on A.")
@config_option
@click.option(
    "--config-b",
    multiple=True,
    type=FILE,
    metavar="FILE",
    help="The deployment's configuration, which refers to B. Give it once for each file.",
)
@command_option
@click.option("--seconds", type=float, help="Of each run of a policy. [default: 10]")
@click.option("--starts", type=int, help="Of each robot. [default: 3 or 4, and more if in doubt]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--html", type=FILE, metavar="FILE", help="Write a page with a chart and a replay.")
@common.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
@common.matching
@common.base_option
@common.reading
@click.option(
    "--all", "everything", is_flag=True, help="Shorten no list, and say what was supplied."
)
@common.json_option
def why(a: Path, b: Path, everything: bool, as_json: bool, **choices: Any) -> None:
    """Find which differences between A and B matter, to a policy or to a standard motion.

    Exits 1 if the policy fails on A itself.
    """
    from certify.bench.why import explaining
    from certify.cli.progress import progress

    with progress("runs") as advance:
        shows_bar = sys.stderr.isatty()  # A log needs no line for every few runs.
        answer = explaining.why(a, b, progress=advance if shows_bar else None, **choices)
    if as_json:
        common.emit(answer.to_json())
    else:
        for line in _lines(answer, everything):
            say(line)
        if choices["html"]:
            say(next(_labelled([("page", str(choices["html"]))])))
    sys.exit(_FAILS_ON_A if answer.verdict == "fails on A" else 0)


def _lines(answer: Why, everything: bool) -> Iterator[str]:
    from certify.bench.why import wording

    yield ": ".join(wording.headline(answer))
    yield from _labelled([*wording.scores(answer), *wording.configuration(answer)])
    shown = answer.causes if everything else answer.causes[: wording.CAUSES]
    for cause in shown:
        yield from _of_cause(answer, cause, None if everything else wording.ROWS)
    if rest := len(answer.causes) - len(shown):
        yield f"  and {rest} smaller (--all shows them)"
    yield from _labelled(wording.closing(answer))
    yield from _labelled(("warning", warning) for warning in answer.warnings)
    if everything:
        yield from _labelled(("supplied", line) for line in answer.supplied)


def _of_cause(answer: Why, cause: Cause, most_rows: int | None) -> Iterator[str]:
    from certify.bench.why import wording

    for number, involved in enumerate(cause.differences):
        label = "only together with" if number else wording.size(answer, cause)
        yield from _labelled([(label, wording.title(involved))])
        rows = wording.values(answer, involved, most_rows).rows
        is_one_part = len(involved.pieces) == 1
        for part, value_a, source_a, value_b, source_b in rows:
            sides = _stated("A", value_a, source_a), _stated("B", value_b, source_b)
            lead = "" if is_one_part or len(rows) == 1 else f"{part}: "
            yield f"      {lead}{', '.join(sides)}"
        if rest := len(wording.values(answer, involved, None).rows) - len(rows):
            yield f"      and {rest} more (--all shows them)"


def _stated(letter: str, value: str, source: str) -> str:
    return f"{letter} {value} ({source})" if source else f"{letter} {value}"


def _labelled(entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    return (f"  {label:<19} {text}" for label, text in entries)


COMMANDS = [why]
