"""Whether each changed robot passes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from certify.errors import FileError
from certify.formats import mentions
from certify.formats.description import Description
from certify.formats.pairing import paired
from certify.report.model import Report
from certify.report.review import UNUSABLE, Reviewed
from certify.reviewing import accepting
from certify.reviewing.history import git
from certify.reviewing.history.past import Past
from certify.reviewing.history.robots import Versions, included
from certify.reviewing.history.scope import Scope
from certify.reviewing.settings import Rules
from certify.verdict.deciding import compare


def robots(found: list[Versions], past: Past, rules: Rules) -> list[Reviewed]:
    """A scene is reported only for what the robots in it do not show already."""
    results: dict[Path, Reviewed] = {}
    for robot in sorted(found, key=lambda robot: len(robot.reads)):
        inner = [part for part in included(robot, found) if part.path in results]
        seen = {path for part in inner for path in part.reads}
        is_explained = bool(inner) and not (robot.reads - seen) & past.changed
        if is_explained and any(results[part.path].exit_code for part in inner):
            continue
        result = _judge(robot, past, rules)
        shown = {results[part.path].status for part in inner}
        if result.exit_code or not is_explained or result.status not in shown | {"equivalent"}:
            results[robot.path] = result
    return [results[path] for path in sorted(results)]


def _judge(robot: Versions, past: Past, rules: Rules) -> Reviewed:
    path, old, new = os.path.relpath(robot.path), robot.old, robot.new
    if new is None:
        return Reviewed(path, "removed", int("removed" in rules.fail_on))
    if isinstance(new, FileError):
        return unreadable(path, new)
    if old is None:
        return Reviewed(path, "new")
    if isinstance(old, FileError):
        return unreadable(path, old)
    try:
        _require_meshes(old, new, past.revision)
        require_no_unseen_change(robot)
        report = compare(paired(old, new, rules.settings), rules.request)
    except FileError as error:
        return unreadable(path, error)
    return of_report(past.relabelled(report, old), robot.path, past, rules)


def unreadable(path: str, error: FileError) -> Reviewed:
    return Reviewed(path, "unreadable", UNUSABLE, error=error)


def of_report(report: Report, robot: Path, past: Past, rules: Rules) -> Reviewed:
    """`robot` is the report's B."""
    result = Reviewed(os.path.relpath(robot), report.verdict, report=report)
    result = replace(result, path_from_top=Path(os.path.relpath(robot, past.top)).as_posix())
    if report.verdict == "different":
        left = rules.accepted.leaves(report)
        if not left:
            result = replace(result, status="accepted")
        elif rules.accepted.entries:
            result = replace(result, not_accepted=tuple(left))
    code = accepting.exit_code(report, result.status == "accepted", rules.fail_on)
    return replace(result, exit_code=code)


def _require_meshes(old: Description, new: Description, revision: str) -> None:
    """`check` takes a missing mesh on trust, which would let its removal pass."""
    for name, file in new.meshes.items():
        if file is None and old.meshes.get(name):
            raise FileError(new.path, f"its mesh {name} was there at {revision}, and is gone.")


def require_no_unseen_change(robot: Versions) -> None:
    """A missing mesh is also taken to be the same, which it is not if its file changed."""
    if robot.unseen:
        name, file = next(iter(robot.unseen.items()))
        raise FileError(
            os.path.relpath(robot.path),
            f"its mesh {name} was not found, and {os.path.relpath(file)} changed. Give the"
            " package's folder with --package, or under [packages] in certify.toml.",
        )


def submodules(scope: Scope, named: set[Path]) -> Iterator[Reviewed]:
    """A submodule that changed and cannot be compared may hide any change to its robots."""
    for folder, cause in scope.past.unavailable.items():
        path = os.path.relpath(folder)
        if folder not in named or scope.is_excluded(folder):
            continue
        if folder in scope.past.removed_submodules:
            yield Reviewed(path, "removed", int("removed" in scope.rules.fail_on))
        elif not (folder / ".git").exists() or _may_hold_a_robot(folder):
            yield unreadable(path, FileError(path, f"this submodule changed, and {cause}"))


def _may_hold_a_robot(submodule: Path) -> bool:
    for path in (submodule / name for name in git.present(submodule)):
        suffix = path.suffix.lower()
        if path.is_dir() or suffix in (*mentions.USD, *mentions.MESHES):
            return True
        text = mentions.text_of(path) if suffix in mentions.XML else b""
        if mentions.is_description(text) or b"<mujocoinclude" in text:
            return True
    return False
