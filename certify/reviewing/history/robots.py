"""The robots that a change touches, each loaded as it was and as it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.format import Settings
from certify.formats.load import load
from certify.reviewing.history.past import Past

#: A removed and a new robot are one that was renamed, if they share this much of their marks.
_RENAMED = 0.25


@dataclass(frozen=True)
class Versions:
    """One file on both sides: a description, why it is unreadable, or None where it is absent.

    Attributes:
        reads: The files that either side reads, by their paths in the working tree.
    """

    path: Path
    old: Description | FileError | None
    new: Description | FileError | None
    reads: frozenset[Path]
    renamed_from: Path | None = None

    @property
    def is_unchanged(self) -> bool:
        if isinstance(self.old, Description) and isinstance(self.new, Description):
            is_alike = self.old.mechanism.digests == self.new.mechanism.digests
            return is_alike and not self.renamed_from
        return False

    def may_read(self, paths: set[Path]) -> bool:
        """Directly or through a link. A side that is unreadable may read anything."""
        if isinstance(self.old, FileError) or isinstance(self.new, FileError):
            return True
        return not paths.isdisjoint({*self.reads, *map(Path.resolve, self.reads)})


def versions(path: Path, past: Past, settings: Settings) -> Versions:
    here = Path(os.path.relpath(path))
    sides = [
        _attempt(past.load, here, settings) if path in past.then else None,
        _attempt(load, here, settings) if path in past.now else None,
    ]
    loaded = (side for side in sides if isinstance(side, Description))
    reads = frozenset(past.today(file) for side in loaded for file in side.files.paths)
    return Versions(path, sides[0], sides[1], reads)


def _attempt(
    read: Callable[[Path, Settings], Description], path: Path, settings: Settings
) -> Description | FileError:
    try:
        return read(path, settings)
    except FileError as error:
        return error


def without_fragments(found: list[Versions]) -> list[Versions]:
    """Leave out what does not load alone, and is read by a robot that does."""
    return [own for own in found if own.reads or all(own.path not in x.reads for x in found)]


def with_renames(found: list[Versions]) -> list[Versions]:
    """Join each removed robot to the new one that is most like it."""
    removed = {x.path: x.old for x in found if x.new is None and isinstance(x.old, Description)}
    added = {x.path: x.new for x in found if x.old is None and isinstance(x.new, Description)}
    marks = {path: set(_marks(robot)) for path, robot in (removed | added).items()}

    def likeness(paths: tuple[Path, Path]) -> tuple[float, bool, bool]:
        old, new = paths
        shared = len(marks[old] & marks[new]) / len(marks[old] | marks[new])
        return shared, old.name == new.name, old.parent == new.parent

    by_path = {own.path: own for own in found}
    for old, new in sorted(product(removed, added), key=likeness, reverse=True):
        shared, *is_near = likeness((old, new))
        is_alike = shared >= _RENAMED or (len(removed) == len(added) == 1 and any(is_near))
        if is_alike and old in by_path and by_path[new].old is None:
            reads = by_path.pop(old).reads | by_path[new].reads
            by_path[new] = Versions(new, removed[old], added[new], reads, old)
    return list(by_path.values())


def _marks(robot: Description) -> Iterator[object]:
    """Names and numbers both, so that a change of either leaves enough."""
    yield robot.model.ngeom
    for link in robot.mechanism.links[1:]:
        yield from (link.name, link.joint.name)
        yield f"{link.inertia.mass:.4g} kg"
        yield f"{link.inertia.tensor.trace():.4g} kg m^2"


def included(robot: Versions, others: Iterable[Versions]) -> list[Versions]:
    """The robots of which this one is a scene."""
    return [own for own in others if own.path != robot.path and own.path in robot.reads]
