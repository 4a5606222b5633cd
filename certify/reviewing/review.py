"""`certify.review`: compare every robot that a change touches with what it was."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Unpack

from certify.files import Json, PathLike
from certify.formats.format import Reading
from certify.report.review import Review
from certify.report.wording import some
from certify.reviewing import judging, pairs
from certify.reviewing.history import git
from certify.reviewing.history.past import as_of
from certify.reviewing.history.scope import Scope
from certify.reviewing.keywords import require_reading
from certify.reviewing.settings import rules_of


def review(
    paths: Iterable[PathLike] | PathLike = ".",
    *,
    rev: str = "HEAD",
    accept: PathLike | None = None,
    fail_on: Iterable[str] | None = None,
    only: Iterable[str] | None = None,
    tolerance: float | None = None,
    base: str | None = None,
    packages: Mapping[str, PathLike] | None = None,
    **reading: Unpack[Reading],
) -> Review:
    """Compare the robots in these files and folders, or that read them, with a git revision.

    What is not given here comes from `certify.toml` at the top of the repository, as it was at that
    revision. `check` explains the arguments that it shares.

    Args:
        rev: A revision, or `BRANCH...` for the commit at which HEAD left that branch.
        accept: A saved report or review, whose differences may pass.
        fail_on: The changes that may not: `order`, `sign`, `zero`, `names`, `frame`, `removed`, or
            `any`.

    Raises:
        CertifyError: A path does not exist or leads to no robot, or the revision is unknown.
    """
    require_reading("review", reading)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    only = only if only is None or isinstance(only, str) else list(only)
    choices: Json = {"only": only, "tolerance": tolerance, "base": base, "packages": packages}
    choices |= {"accept": accept, "fail_on": fail_on, **reading}
    return reviewed([Path(path) for path in given] or [Path()], rev, choices)


def reviewed(paths: list[Path], rev: str, choices: Json, as_hook: bool = False) -> Review:
    top = git.top(paths[0] if paths else Path(), outermost=True)
    with as_of(top, rev) as past:
        rules = rules_of(past, choices)
        scope = Scope(past, rules)
        named = scope.files_in(paths, as_hook)
        found = scope.robots(named)
        robots = [*judging.submodules(scope, named), *judging.robots(found, past, rules)]
        others = (named & scope.included) - {path for x in found for path in (x.path, *x.reads)}
        return Review(
            revision=past.revision,
            robots=tuple(robots),
            unchanged=len(others),
            fail_on=rules.fail_on,
            pairs=tuple(pairs.judged(scope, named)),
            notes=(*rules.notes, *_notes(scope, named)),
        )


def _notes(scope: Scope, named: set[Path]) -> Iterator[str]:
    past = scope.past
    if excluded := (past.changed & named & scope.descriptions) - scope.included:
        names = some(sorted(map(os.path.relpath, excluded)), 5)
        yield f"these changed, and the setting exclude leaves them out: {names}"
    if git.has_diverged(past.top, past.revision):
        yield (
            f"{past.revision} has commits that HEAD lacks, and their changes show here reversed."
            f" For this branch's changes alone, give --rev {past.revision}..."
        )
