"""The commands that a model repository runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click
from click.core import ParameterSource

import certify
from certify import files, outputs
from certify.cli import common
from certify.cli.common import FILE, emit, say
from certify.report import review as shown
from certify.report.review import Review

_reviewing = common.options(
    click.option(
        "--rev",
        metavar="REV",
        help="The revision to compare with. BRANCH... is where HEAD left it. [default: HEAD]",
    ),
    common.passing,
    common.comparing,
    common.formatting,
    click.option("--summary", type=FILE, metavar="FILE", help="Also write the review as Markdown."),
)


def _given(choices: dict[str, Any]) -> dict[str, Any]:
    """Defaults must not override `certify.toml`."""
    source_of = click.get_current_context().get_parameter_source
    return {name: x for name, x in choices.items() if source_of(name) != ParameterSource.DEFAULT}


def _run(
    make_review: Callable[[], Review], form: str, summary: Path | None, everything: bool
) -> NoReturn:
    with outputs.guard(summary=summary):
        review = make_review()
        if summary:
            lines = shown.markdown(review, common.limit(everything), shown.SUMMARY_BYTES)
            files.write_atomically(summary, "".join(f"{line}\n" for line in lines))
    if form == "json":
        emit(review.to_json())
    else:
        forms = {"text": shown.text, "markdown": shown.markdown, "github": shown.github}
        for line in forms[form](review, common.limit(everything)):
            say(line)
    sys.exit(review.exit_code)


@click.command()
@click.argument("paths", type=FILE, nargs=-1, metavar="[PATH]...")
@_reviewing
def review(
    paths: tuple[Path, ...],
    form: str,
    as_json: bool,
    summary: Path | None,
    everything: bool,
    **choices: Any,
) -> None:
    """Compare the robots in a git repository with a revision."""
    make_review = partial(certify.review, paths, **_given(choices))
    _run(make_review, "json" if as_json else form, summary, everything)


@click.command()
@click.argument("paths", type=FILE, nargs=-1, metavar="FILE...")
@_reviewing
def hook(
    paths: tuple[Path, ...],
    rev: str | None,
    form: str,
    as_json: bool,
    summary: Path | None,
    everything: bool,
    **choices: Any,
) -> None:
    """`review` for pre-commit, which also names files that no robot uses."""
    from certify.reviewing.history.git import base_of_pre_commit
    from certify.reviewing.review import reviewed

    named = list(paths) if paths or "PRE_COMMIT" in os.environ else [Path()]
    revision = rev or base_of_pre_commit() or "HEAD"
    make_review = partial(reviewed, named, revision, _given(choices), as_hook=True)
    _run(make_review, "json" if as_json else form, summary, everything)


COMMANDS = [review, hook]
