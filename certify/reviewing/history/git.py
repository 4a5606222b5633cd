"""The questions that we ask of git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from certify.errors import CertifyError, FileError

#: Inside a hook these point at the commit being made, and would mislead git in a submodule.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")

_SUBMODULE, _LINK = "160000", "120000"


class Entry(NamedTuple):
    """One path in a commit."""

    mode: str
    digest: str

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK


def run(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=given,
            capture_output=True,
            env=inherited | variables,
            check=False,
        )
    except OSError as error:
        raise CertifyError(f"git cannot be run: {error.strerror}.") from error
    if done.returncode:
        raise FileError(folder, f"git says: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)


def _listed(folder: Path, command: str, *arguments: str) -> list[str]:
    return run(folder, command, "-z", *arguments).split("\0")[:-1]


def top(path: Path, outermost: bool = False) -> Path:
    """The top folder of the repository that a path lies in, or would lie in.

    With `outermost`, a submodule belongs to the repository around it, unless we stand in it.
    """
    folder = next(filter(os.path.isdir, [path, *path.absolute().parents]))
    inner = Path(run(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    if outermost and not Path.cwd().is_relative_to(inner):
        around = run(inner, "rev-parse", "--show-superproject-working-tree").removesuffix("\n")
        return top(Path(around), outermost) if around else inner
    return inner


def tree(folder: Path, revision: str) -> str:
    """The tree of a revision. Before the first commit, that of HEAD is empty."""
    try:
        return run(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")[:-1]
    except FileError as error:
        if revision == "HEAD":
            return run(folder, "hash-object", "-t", "tree", "--stdin")[:-1]
        cause = f"the repository has no revision {revision!r}. In a shallow clone, fetch it first."
        raise FileError(folder, cause) from error


def entries(folder: Path, tree: str) -> dict[str, Entry]:
    rows = (row.partition("\t") for row in _listed(folder, "ls-tree", "-r", tree))
    return {name: Entry(*about.split()[::2]) for about, _, name in rows}


def present(folder: Path) -> list[str]:
    """What the working tree holds, but for what git ignores."""
    names = _listed(folder, "ls-files", "--cached", "--others", "--exclude-standard")
    return [name for name in dict.fromkeys(names) if os.path.lexists(folder / name)]


def submodules(folder: Path) -> set[str]:
    """Those that the index holds."""
    rows = _listed(folder, "ls-files", "--stage")
    return {row.partition("\t")[2] for row in rows if row.startswith(_SUBMODULE)}


def fork_point(folder: Path, branch: str) -> str:
    """The last commit that HEAD shares with a branch."""
    tree(folder, branch)
    try:
        commit = run(folder, "merge-base", "--end-of-options", branch, "HEAD").strip()
    except FileError as error:
        cause = f"HEAD shares no commit with {branch}. In a shallow clone, fetch more history."
        raise FileError(folder, cause) from error
    return run(folder, "rev-parse", "--short", commit).strip()


def has_diverged(folder: Path, revision: str) -> bool:
    """Whether HEAD and a revision each have commits that the other lacks, as far as is known."""
    try:
        shared = run(folder, "merge-base", "--end-of-options", revision, "HEAD")
        return all(
            run(folder, "rev-parse", "--verify", "--end-of-options", f"{tip}^{{commit}}") != shared
            for tip in (revision, "HEAD")
        )
    except FileError:
        return False


def differing(folder: Path, tree: str) -> set[str]:
    """The paths that differ from a tree, and those that git was told not to watch."""
    options = "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=dirty"
    unwatched = (row[2:] for row in _listed(folder, "ls-files", "-v") if row[0] != "H")
    there = (name for name in unwatched if os.path.lexists(folder / name))
    return {*_listed(folder, "diff", *options, tree, "--"), *there}


def check_out(folder: Path, tree: str, names: Iterable[str], into: Path, index: Path) -> None:
    """Write files as a checkout would, through Git LFS and other filters. `index` is scratch."""
    if given := b"".join(os.fsencode(name) + b"\0" for name in names):
        run(folder, "read-tree", tree, GIT_INDEX_FILE=str(index))
        options = "-z", "--stdin", "--force", f"--prefix={into}/"
        run(folder, "checkout-index", *options, given=given, GIT_INDEX_FILE=str(index))


def base_of_pre_commit() -> str | None:
    """Where the branch began, if pre-commit runs with `--from-ref` or before a push."""
    start, end = (os.environ.get(f"PRE_COMMIT_{which}_REF") for which in ("FROM", "TO"))
    if not start or not end:
        return None
    if tree(Path(), end) != tree(Path(), "HEAD"):
        raise CertifyError(f"The files here are not those of {end}. Check it out first.")
    return run(Path(), "merge-base", "--end-of-options", start, end).strip()
