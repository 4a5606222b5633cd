"""`certify.review`: compare every robot that a change touches with what it was."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Unpack

from certify import files
from certify.errors import FileError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.formats.format import Reading, Settings
from certify.formats.pairing import paired
from certify.report.review import Review, Reviewed
from certify.reviewing import accepting
from certify.reviewing.history import git, robots
from certify.reviewing.history.mentions import Mentions
from certify.reviewing.history.past import Past, as_of, real_place
from certify.reviewing.history.robots import Versions
from certify.reviewing.history.settings import stored
from certify.verdict.deciding import decide
from certify.verdict.request import TOLERANCE, Request

_UNUSABLE = 2


@dataclass(frozen=True)
class _Rules:
    request: Request
    settings: Settings
    accepted: list[Json]
    fail_on: tuple[str, ...]
    exclude: Sequence[str]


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

    What is not given here comes from `certify.toml` at the top of the repository. `check` explains
    the arguments that it shares.

    Args:
        accept: A saved report or review, whose differences may pass.
        fail_on: The changes of convention that may not: `order`, `sign`, `zero`, `names`, `frame`,
            or `any`.

    Raises:
        CertifyError: A path does not exist or leads to no robot, or the revision is unknown.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    choices: Json = {"only": only, "tolerance": tolerance, "base": base, "packages": packages}
    choices |= {"accept": accept, "fail_on": fail_on, **reading}
    return reviewed([Path(path) for path in given] or [Path()], rev, choices)


def reviewed(paths: list[Path], rev: str, choices: Json, as_hook: bool = False) -> Review:
    """A hook is handed files that no robot uses, but never removed files or submodules."""
    top = git.top(paths[0] if paths else Path(), outermost=True)
    rules = _rules(stored(top), choices)
    with as_of(top, rev) as past:
        scope = _Scope(past, rules)
        named = {file for path in paths for file in scope.files_in(path, as_hook)}
        if as_hook:
            named |= {path for path in past.changed if not path.is_file()}
            named |= {path for path in past.changed if _is_in_submodule(path, top)}
        found = [own for own in scope.robots(named) if not own.is_unchanged]
        others = (named & scope.descriptions) - {path for own in found for path in own.reads}
        others -= {own.path for own in found}
        return Review(rev, tuple(_judged(found, past, rules)), len(others), rules.fail_on)


def _is_in_submodule(path: Path, top: Path) -> bool:
    return any((top / folder / ".git").exists() for folder in path.relative_to(top).parents[:-1])


def _rules(stored: Json, given: Json) -> _Rules:
    chosen: dict[str, Any] = stored | {name: x for name, x in given.items() if x is not None}
    for name in ("packages", "arguments", "variants"):
        chosen[name] = {**stored.get(name, {}), **(given.get(name) or {})}
    base, accept = chosen.get("base"), chosen.get("accept")
    request = Request.of(chosen.get("only"), chosen.get("tolerance", TOLERANCE), base=base)
    reading = {name: chosen[name] for name in ("xacro", "arguments", "variants") if name in chosen}
    return _Rules(
        request,
        Settings(chosen["packages"], base, **reading),
        files.read_json(accept, "accepted-v1")["differences"] if accept else [],
        accepting.kinds_of_change(chosen.get("fail_on", ())),
        chosen.get("exclude", ()),
    )


class _Scope:
    """Finds the robots that the given paths stand for."""

    def __init__(self, past: Past, rules: _Rules) -> None:
        self.past, self.settings = past, rules.settings
        self.mentions = Mentions(past, rules.settings.xacro)
        self.descriptions = {
            path
            for path in self.mentions.descriptions
            if not _is_excluded(path.relative_to(past.top), rules.exclude)
        }

    def files_in(self, path: Path, may_be_unused: bool) -> set[Path]:
        past = self.past
        place = path.resolve() if path.is_dir() else real_place(path)
        known = past.then | past.now | past.unavailable.keys()
        inside = f"{place}{os.sep}"
        found = {place} if place in known else {x for x in known if str(x).startswith(inside)}
        if not found:
            cause = "git ignores it, or it is not in this repository."
            raise FileError(path, cause if path.exists() else "does not exist. Check the path.")
        everything = self.mentions.descriptions
        is_used = found & everything or self.mentions.users(found) & everything
        if not is_used and (path.is_dir() or not may_be_unused):
            raise FileError(path, "holds no robot description, and none reads it.")
        return found

    def robots(self, named: set[Path]) -> list[Versions]:
        past, users = self.past, self.mentions.users
        touched = users(past.changed) & self.descriptions
        wanted = touched & (named | users(past.changed & named))
        moved = touched & (past.then ^ past.now)
        loaded = wanted | moved if wanted & moved else wanted
        found = [robots.versions(path, past, self.settings) for path in sorted(loaded)]
        found = robots.with_renames(robots.without_fragments(found))
        links = [path for path in named & past.changed if path.is_symlink()]
        found = [own for own in found if {own.path, own.renamed_from} & wanted]
        return [own for own in found if own.may_read(named) or links]


def _is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    names = [place.as_posix() for place in (path, *path.parents)]
    return any(fnmatch(name, pattern.rstrip("/")) for name in names for pattern in patterns)


def _judged(found: list[Versions], past: Past, rules: _Rules) -> list[Reviewed]:
    """A scene is reported only for what the robots in it do not show already."""
    results: dict[Path, Reviewed] = {}
    for robot in sorted(found, key=lambda own: len(own.reads)):
        inner = [own for own in robots.included(robot, found) if own.path in results]
        seen = {path for own in inner for path in own.reads}
        is_explained = bool(inner) and not (robot.reads - seen) & past.changed
        has_failed = any(results[own.path].exit_code for own in inner)
        if is_explained and has_failed:
            continue
        result = _judge(robot, past, rules)
        if result.exit_code or not is_explained:
            results[robot.path] = result
    return [results[path] for path in sorted(results)]


def _judge(robot: Versions, past: Past, rules: _Rules) -> Reviewed:
    path, old, new = os.path.relpath(robot.path), robot.old, robot.new
    if new is None:
        return Reviewed(path, "removed")
    if isinstance(new, FileError):
        return Reviewed(path, "unreadable", _UNUSABLE, error=new)
    if old is None:
        return Reviewed(path, "new")
    if isinstance(old, FileError):
        return Reviewed(path, "unreadable", _UNUSABLE, error=old)
    try:
        _require_meshes(old, new, past.revision)
        report, _ = decide(paired(old, new, rules.settings), rules.request)
    except FileError as error:
        return Reviewed(path, "unreadable", _UNUSABLE, error=error)
    report = past.relabelled(report, old)
    is_accepted = report.verdict == "different" and not accepting.unaccepted(report, rules.accepted)
    code = accepting.exit_code(report, rules.accepted, rules.fail_on)
    return Reviewed(path, "accepted" if is_accepted else report.verdict, code, report)


def _require_meshes(old: Description, new: Description, revision: str) -> None:
    """`check` takes a missing mesh on trust, which would let its removal pass."""
    for name, file in new.meshes.items():
        if file is None and old.meshes.get(name):
            raise FileError(new.path, f"its mesh {name} was there at {revision}, and is gone.")
