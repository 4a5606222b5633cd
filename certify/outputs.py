"""The one guard for everything that certify writes.

`certify.files` sends every read and write through here, so these rules hold for all commands:

- An output never replaces a key, a read-only file, or a file that the command read.
- It replaces only what can be made again: an earlier certificate, map or page of the same kind, or
  a robot, recording or policy that certify wrote and nobody has changed. `force` lifts this rule
  for a file of the output's own kind, or of no known kind.
- A link is written through, and the file that is replaced hands on its mode.

A command also names its outputs before it starts, each by its `Kind`:

    with outputs.guard(robot=output, certificate=certificate, force=force):
        ...

They are then checked at once, and are put in place together when the block ends well, as are
other files that the block writes beside them. Until then they cannot be read back. Guards nest, and
the outermost that names a path decides when.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from certify import ledger
from certify.errors import FileError
from certify.file_kinds import DERIVED, Kind, kind_of

PathLike = str | os.PathLike[str]

READ = "is one of the inputs, and would be overwritten. Choose another output."


class OutputError(FileError):
    """An output that cannot be written, or that would destroy a file."""


@dataclass
class _Output:
    """One file or folder to write.

    Attributes:
        name: The path as the user gave it.
        target: The same with its links followed.
        kind: None if no guard named it. Its content then tells.
        in_place: The user asked for this very file to be edited.
        is_new: Nothing at all may be replaced.
        draft: Its finished content, beside the target.
    """

    name: PathLike
    target: Path
    kind: Kind | None = None
    force: bool = False
    in_place: bool = False
    is_new: bool = False
    draft: Path | None = None


@dataclass
class _Guard:
    outputs: dict[Path, _Output] = field(default_factory=dict)
    reads: set[Path] = field(default_factory=set)
    new_folders: list[Path] = field(default_factory=list)


_GUARDS: ContextVar[tuple[_Guard, ...]] = ContextVar("guards", default=())


@contextmanager
def guard(*, force: bool = False, **paths: PathLike | None) -> Iterator[Collection[Path]]:
    """Check these outputs now, and write all or none of them when the block ends.

    It yields the real paths of its outputs, which files that are edited in place then join.

    Args:
        force: Replace a robot, recording or policy that the user made or changed.
        paths: Each output under the name of its `Kind`, in lower case. None is no output.
    """
    current = _Guard()
    token = _GUARDS.set((*_GUARDS.get(), current))
    try:
        for word, path in paths.items():
            if path is not None:
                _declare(current, _Output(path, _real(path), Kind[word.upper()], force))
        yield current.outputs.keys()
        _commit(current)
    finally:
        _GUARDS.reset(token)
        for output in current.outputs.values():
            _remove(output.draft)
        _tidy_folders(current)


def note_read(path: PathLike) -> None:
    """Record an input, file or folder. `files.read_bytes` does; a reader that streams must too."""
    for current in _GUARDS.get():
        source = _real(path)
        if source not in current.reads:
            current.reads.add(source)
            for output in current.outputs.values():
                _refuse_if_read(output, source)


@contextmanager
def draft_of(path: PathLike, *, in_place: bool = False, is_new: bool = False) -> Iterator[Path]:
    """A free path beside an output. The file or folder that the block makes there becomes it."""
    target = _real(path)
    with guard(), _writing(path):
        guards = _GUARDS.get()
        output = _declared(target)
        if output is None:
            output = _Output(path, target, in_place=in_place, is_new=is_new)
            for source in {source for current in guards for source in current.reads}:
                _refuse_if_read(output, source)
            _refuse_if_unwritable(output)
            _holder(output, guards).outputs[target] = output
        make_folder(target.parent, path)
        draft = _beside(target)
        try:
            yield draft
            if output.kind is None:
                output.kind = Kind.RECORDING if draft.is_dir() else kind_of(draft, target.suffix)
            _refuse_if_precious(output, draft)
        except BaseException:
            _remove(draft)
            raise
        _remove(output.draft)
        output.draft = draft


def _holder(output: _Output, guards: tuple[_Guard, ...]) -> _Guard:
    """The guard that an output waits for, though no guard named it. The last is its own."""
    if output.in_place:
        return guards[0]
    folder = _real(Path(output.name).parent)
    for current in guards:
        named = (_real(Path(other.name).parent) for other in current.outputs.values())
        if not output.is_new and folder in named:
            return current
    return guards[-1]


def make_folder(folder: Path, meant_for: PathLike | None = None) -> None:
    """A guard takes the folder away again if nothing is written into it."""
    missing = [place for place in (folder, *folder.parents) if not os.path.lexists(place)]
    with _writing(meant_for or folder):
        folder.mkdir(parents=True, exist_ok=True)
    if guards := _GUARDS.get():
        guards[-1].new_folders += reversed(missing)


def _declare(current: _Guard, output: _Output) -> None:
    earlier = _declared(output.target)
    if earlier is None:
        with _writing(output.name):
            _refuse_if_unwritable(output)
            _refuse_if_precious(output)
        current.outputs[output.target] = output
    elif earlier.kind == output.kind:
        earlier.force |= output.force
    else:
        raise OutputError(output.name, "is named for two outputs. Give each a name of its own.")


def _declared(target: Path) -> _Output | None:
    holders = (current for current in _GUARDS.get() if target in current.outputs)
    return next((current.outputs[target] for current in holders), None)


def _refuse_if_read(output: _Output, source: Path) -> None:
    if output.in_place:
        return
    if source.is_relative_to(output.target) or is_same_file(source, output.target):
        raise OutputError(output.name, READ)
    if output.target.is_relative_to(source):
        raise OutputError(output.name, f"lies within the input {source}. Choose another place.")


def _refuse_if_unwritable(output: _Output) -> None:
    target = output.target
    folder = next(filter(os.path.lexists, target.parents), target)
    if not folder.is_dir():
        raise OutputError(output.name, f"cannot be written: {folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OutputError(output.name, f"cannot be written: the folder {folder} is read-only.")
    if not os.path.lexists(target):
        return
    is_data_set = output.kind == Kind.RECORDING and target.is_dir()
    if not target.is_file() and not is_data_set:
        raise OutputError(output.name, "cannot be written: it is a folder or a device, not a file.")
    if not target.stat().st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        raise OutputError(output.name, "cannot be written: it is read-only.")


def _refuse_if_precious(output: _Output, draft: Path | None = None) -> None:
    """Before there is a draft, a file that the draft may turn out to equal is let through."""
    target, kind = output.target, output.kind or Kind.OTHER
    if output.in_place or _is_empty(target):
        return
    found = Kind.RECORDING if target.is_dir() else kind_of(target, target.suffix)
    if found == Kind.KEY or output.is_new:
        raise OutputError(output.name, f"holds {found.value}, which is never overwritten.")
    if (found == kind and kind in DERIVED) or ledger.can_be_made_again(target, kind):
        return
    if found == kind and kind not in DERIVED and _may_equal(draft, target):
        return
    if target.is_dir():
        cause = "is a folder with other files in it. Choose another output, or remove the folder."
    elif found not in (kind, Kind.OTHER):
        cause = f"holds {found.value}, which would be overwritten. Choose another output."
    elif kind in DERIVED or kind == Kind.OTHER:
        cause = "holds something else, which would be overwritten. Choose another output."
    elif output.force:
        return
    else:
        cause = (
            f"holds {found.value}, which would be overwritten and may be the only copy. Choose"
            " another output, or replace it with --force."
        )
    raise OutputError(output.name, cause)


def _may_equal(draft: Path | None, target: Path) -> bool:
    return draft is None or ledger.digest_of(draft) == ledger.digest_of(target)


def _commit(current: _Guard) -> None:
    drafted = [(output, output.draft) for output in current.outputs.values() if output.draft]
    for output, draft in drafted:
        with _writing(output.name):
            _refuse_if_unwritable(output)
            _hand_on_mode(output.target, draft)
    _put_in_place(drafted)
    for output, _ in drafted:
        kind, target = output.kind or Kind.OTHER, output.target
        shows_its_maker = kind in DERIVED and kind_of(target, target.suffix) == kind
        if not (output.in_place or output.is_new or shows_its_maker):
            ledger.note(target, kind, current.reads)


def _hand_on_mode(target: Path, draft: Path) -> None:
    if target.exists():
        if target.is_dir() != draft.is_dir():
            raise OSError(0, "a file and a folder cannot replace each other")
        with suppress(PermissionError):
            os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        shutil.copymode(target, draft)


def _put_in_place(drafted: list[tuple[_Output, Path]]) -> None:
    """If one fails, those before it are put back."""
    spares: dict[Path, Path] = {}
    done: list[Path] = []
    try:
        for output, draft in drafted:
            target = output.target
            with _writing(output.name):
                if target.is_dir():
                    spares[target] = target.rename(_beside(target))
                elif target.exists() and len(drafted) > 1:
                    spares[target] = _beside(target)
                    shutil.copy2(target, spares[target])
                (os.link if output.is_new else os.replace)(draft, target)
            done.append(target)
    except BaseException:
        for target in done:
            if target.is_dir() or target not in spares:
                _remove(target)
        for target, spare in spares.items():
            if target in done or not target.exists():
                os.replace(spare, target)
            _remove(spare)
        raise
    for spare in spares.values():
        _remove(spare)


def _tidy_folders(current: _Guard) -> None:
    """An outer guard may yet write into them."""
    if guards := _GUARDS.get():
        guards[-1].new_folders += current.new_folders
        return
    for folder in reversed(current.new_folders):
        with suppress(OSError):
            folder.rmdir()


def is_same_file(first: PathLike, second: PathLike) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


def _is_empty(path: Path) -> bool:
    if path.is_dir():
        return not any(path.iterdir())
    return not path.exists() or not path.stat().st_size


def _real(path: PathLike) -> Path:
    with _writing(path):
        return Path(os.path.realpath(path))


def _beside(target: Path) -> Path:
    return target.parent / f".{os.urandom(8).hex()}.tmp"


def _remove(path: Path | None) -> None:
    if path is None:
        return
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(path, f"cannot be written: {error.strerror or error}.") from error
