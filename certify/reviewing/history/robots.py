"""The robots that a change touches, each loaded as it was and as it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product, takewhile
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
        unseen: The colliding meshes that were not found, each with a changed file that may be it.
    """

    path: Path
    old: Description | FileError | None
    new: Description | FileError | None
    reads: frozenset[Path]
    renamed_from: Path | None = None
    unseen: Mapping[str, Path] = field(default_factory=dict)

    @property
    def is_unchanged(self) -> bool:
        if isinstance(self.old, Description) and isinstance(self.new, Description):
            is_alike = self.old.mechanism.digests == self.new.mechanism.digests
            return is_alike and not self.renamed_from and not self.unseen
        return False

    def may_read(self, paths: set[Path]) -> bool:
        """Directly or through a link. A side that is unreadable may read anything."""
        if isinstance(self.old, FileError) or isinstance(self.new, FileError):
            return True
        return not paths.isdisjoint(
            {*self.reads, *map(Path.resolve, self.reads), *self.unseen.values()}
        )


def versions(path: Path, past: Past, old_settings: Settings, settings: Settings) -> Versions:
    here = Path(os.path.relpath(path))
    sides = [
        _attempt(past.load, here, old_settings) if path in past.then else None,
        _attempt(load, here, settings) if path in past.now else None,
    ]
    loaded = [side for side in sides if isinstance(side, Description)]
    reads = frozenset(past.today(file) for side in loaded for file in side.files.paths)
    unseen = {name: file for side in loaded for name, file in _unseen(side, past)}
    return Versions(path, sides[0], sides[1], reads, unseen=unseen)


def _unseen(robot: Description, past: Past) -> Iterator[tuple[str, Path]]:
    """A mesh that was not found is taken to be the file whose path ends most like its name."""
    edited = {path.name.lower() for path in past.changed & past.then}
    for name in sorted({geom.file for geom in robot.mechanism.geoms if geom.file}):
        parts = name.replace("\\", "/").lower().split("/")[::-1]
        if parts[0] not in edited or robot.meshes.get(name):
            continue
        namesakes = [path for path in past.then if path.name.lower() == parts[0]]
        likeness = {path: _shared_end(parts, path) for path in namesakes}
        for path in sorted(past.changed.intersection(namesakes)):
            if likeness[path] == max(likeness.values()):
                yield name, path


def _shared_end(reversed_parts: list[str], path: Path) -> int:
    """How many of the last parts of two paths agree."""
    parts = zip(reversed_parts, str(path).lower().split("/")[::-1], strict=False)
    return len(list(takewhile(lambda both: both[0] == both[1], parts)))


def _attempt(
    read: Callable[[Path, Settings], Description], path: Path, settings: Settings
) -> Description | FileError:
    try:
        return read(path, settings)
    except FileError as error:
        return error


def without_fragments(found: list[Versions]) -> list[Versions]:
    """Leave out what does not load alone, and is read by a robot that does."""
    return [
        robot for robot in found if robot.reads or all(robot.path not in x.reads for x in found)
    ]


def with_renames(found: list[Versions]) -> list[Versions]:
    """Join each removed robot to the new one that is most like it."""
    removed = {x.path: x.old for x in found if x.new is None and isinstance(x.old, Description)}
    added = {x.path: x.new for x in found if x.old is None and isinstance(x.new, Description)}
    marks = {path: set(_marks(robot)) for path, robot in (removed | added).items()}

    def likeness(paths: tuple[Path, Path]) -> tuple[float, bool, bool]:
        old, new = paths
        shared = len(marks[old] & marks[new]) / len(marks[old] | marks[new])
        return shared, old.name == new.name, old.parent == new.parent

    by_path = {robot.path: robot for robot in found}
    for old, new in sorted(product(removed, added), key=likeness, reverse=True):
        shared, *is_near = likeness((old, new))
        is_alike = shared >= _RENAMED or (len(removed) == len(added) == 1 and any(is_near))
        if is_alike and old in by_path and by_path[new].old is None:
            before, after = by_path.pop(old), by_path[new]
            reads, unseen = before.reads | after.reads, {**before.unseen, **after.unseen}
            by_path[new] = Versions(new, removed[old], added[new], reads, old, unseen)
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
    return [part for part in others if part.path != robot.path and part.path in robot.reads]
