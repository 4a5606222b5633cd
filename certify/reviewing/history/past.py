"""A working tree as it was at a revision, in a scratch folder.

Files that changed are checked out, and the others are links to today's, so the cost is that of the
change. The copy lies under its full path, since a package is known by the names of its folders.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.disk import Disk
from certify.formats.format import Settings, engine_and_file
from certify.formats.load import load
from certify.report.model import Difference, Report
from certify.reviewing.history import git
from certify.verdict.certificate import seal


class Past(Disk):
    """Paths are absolute, and in the working tree.

    Attributes:
        then: The files at the revision, those of submodules too. `now` likewise.
        changed: The files that were edited, added or removed since.
        unavailable: The submodules that changed and cannot be read, each with the cause.
        removed_submodules: Those of them that are gone.
    """

    def __init__(self, top: Path, revision: str, scratch: Path) -> None:
        self.top, self.revision, self.scratch = top, revision, scratch
        self.root = scratch / "tree"
        self.copy = self.root / top.relative_to(top.anchor)
        self.then: set[Path] = set()
        self.now: set[Path] = set()
        self.changed: set[Path] = set()
        self.unavailable: dict[Path, str] = {}
        self.removed_submodules: set[Path] = set()
        self._mirror(top, git.tree(top, revision))
        self.changed |= self.then ^ self.now

    def _mirror(self, folder: Path, tree: str) -> None:
        entries, differing = git.entries(folder, tree), git.differing(folder, tree)
        into, written = self.old(folder), []
        for parent in {os.path.dirname(name) for name in entries} | {""}:
            os.makedirs(into / parent, exist_ok=True)
        for name, entry in entries.items():
            if entry.is_submodule:
                self._submodule(folder / name, entry.digest, name in differing)
            elif name in differing or entry.is_link:
                written.append(name)
            else:
                os.symlink(f"{folder}/{name}", f"{into}/{name}")
        git.check_out(folder, tree, written, into, self.scratch / "index")
        self.then.update(folder / name for name, entry in entries.items() if not entry.is_submodule)
        self.changed.update(folder / name for name in differing)
        linked = git.submodules(folder)
        for name in git.present(folder):
            path = folder / name
            if path.is_symlink() or not path.is_dir():
                self.now.add(path)
            elif name in linked and (path / ".git").exists() and name not in entries:
                self.now.update(filter(Path.is_file, (path / x for x in git.present(path))))
        gone = (name for name in entries.keys() - linked if entries[name].is_submodule)
        self.removed_submodules.update(folder / name for name in gone)

    def _submodule(self, folder: Path, commit: str, has_moved: bool) -> None:
        if not (folder / ".git").exists():
            if has_moved:
                self.unavailable[folder] = "is not checked out. Run `git submodule update --init`."
            return
        try:
            tree = git.tree(folder, commit)
        except FileError:
            self.unavailable[folder] = (
                f"lacks its earlier commit. In it, run `git fetch origin {commit}`."
            )
        else:
            self._mirror(folder, tree)

    def old(self, path: Path) -> Path:
        """Where a path of the working tree lies in the copy."""
        return self.copy / path.relative_to(self.top)

    def today(self, path: Path) -> Path:
        """The reverse, for any path that the copy leads to."""
        path = real_place(path)
        is_copied = path.is_relative_to(self.root)
        return Path(self.top.anchor, path.relative_to(self.root)) if is_copied else path

    def locate(self, path: Path) -> Path:
        """Absolute paths lead into the copy, and paths that leave it lead back to the disk."""
        today = self.today(path.resolve() if path.is_dir() else path)
        for folder in filter(today.is_relative_to, self.unavailable):
            raise FileError(folder, f"this submodule {self.unavailable[folder]}")
        if not today.is_relative_to(self.top):
            return today
        old = self.old(today)
        if today in self.changed or (target := old.resolve()) not in self.changed:
            return path if real_place(path) == old else old
        return self.old(target)  # A link by absolute path, to a file that changed.

    def read(self, path: Path, limit: int) -> bytes:
        """Some libraries open files by themselves, and may have gone past `locate`."""
        if path.resolve() in self.changed:
            cause = f"is named by its absolute path, so it cannot be read as of {self.revision}."
            raise FileError(path, f"{cause} Write a relative path.")
        return super().read(path, limit)

    def load(self, label: Path, settings: Settings) -> Description:
        """A description as it was. `label` may be `ENGINE:FILE`."""
        engine, file = engine_and_file(label)
        old = self.locate(file)
        if not old.exists():
            raise FileError(file, f"did not exist at {self.revision}.")
        try:
            return load(f"{engine}:{old}" if engine else old, settings, disk=self)
        except FileError as error:
            cause = error.cause.replace(str(self.root), "")
            raise FileError(self.label(error.path), cause, error.line) from error

    def label(self, text: str) -> str:
        """Name the copy's files by their revision."""
        here = os.path.relpath(self.top)
        prefix = f"{self.revision}:{'' if here == '.' else f'{here}/'}"
        if not text.startswith(str(self.copy)):
            return text.replace(f"{self.copy}/", prefix)
        return f"{self.revision}:{os.path.relpath(text.replace(str(self.root), '', 1))}"

    def relabelled(self, report: Report, old: Description) -> Report:
        """A report whose A is `old`, without a word of the copy."""
        differences = tuple(map(self._relabelled, report.differences))
        notes = [*map(self.label, report.notes)]
        for path in map(self.today, old.files.paths):
            if not path.is_relative_to(self.top):
                notes.append(f"{path} lies outside the repository, and is today's on both sides")
        a = replace(report.a, path=self.label(report.a.path))
        return seal.amended(report, a=a, differences=differences, notes=tuple(notes))

    def _relabelled(self, difference: Difference) -> Difference:
        return replace(
            difference,
            source_a=difference.source_a and self.label(difference.source_a),
            hint=difference.hint and self.label(difference.hint),
            others=tuple(map(self._relabelled, difference.others)),
            consequences=tuple(map(self._relabelled, difference.consequences)),
        )


def real_place(path: Path) -> Path:
    """The path with the links in its folders followed, but not its own."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


@contextmanager
def as_of(top: Path, revision: str) -> Iterator[Past]:
    """`BRANCH...` stands for the commit at which HEAD left that branch."""
    if revision.endswith("..."):
        revision = git.fork_point(top, revision.removesuffix("..."))
    with tempfile.TemporaryDirectory() as scratch:
        yield Past(top, revision, Path(scratch).resolve())
