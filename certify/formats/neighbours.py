"""The other descriptions that an edit to one robot's files would change too."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.mentions import XML, Mentions

#: The search stops widening after this many folders, since a robot may lie in a home folder.
_MAX_FOLDERS = 5000


def neighbours(
    description: Description, paths: Iterable[Path], settings: Settings
) -> list[Description]:
    """The descriptions near this one that read any of these files, its scenes among them.

    Near means in its git repository, or else under the folder above its files. The nearest folders
    are searched first. A file that does not load by itself is no description.
    """
    edited = {path.resolve() for path in paths}
    its_files = {path.resolve() for path in description.files.paths}
    start = Path(
        os.path.commonpath([path.parent for path in (*edited, description.path.resolve())])
    )
    mentions = Mentions({*_files_near(start), *(x for x in its_files if x.suffix.lower() in XML)})
    found = []
    for path in sorted(mentions.users(edited) & mentions.descriptions):
        if path.resolve() in its_files:
            continue
        try:
            neighbour = load(os.path.relpath(path), settings)
        except FileError:
            continue
        if not edited.isdisjoint(map(Path.resolve, neighbour.files.paths)):
            found.append(neighbour)
    return found


def _files_near(start: Path) -> Iterator[Path]:
    chain = [start, *start.parents]
    top = next((folder for folder in chain if os.path.lexists(folder / ".git")), start.parent)
    seen: set[str] = set()
    for root in chain[: chain.index(top) + 1]:
        for folder, inner, names in os.walk(root):
            if len(seen) >= _MAX_FOLDERS:
                return
            seen.add(folder)
            visible = (name for name in sorted(inner) if not name.startswith("."))
            inner[:] = [name for name in visible if os.path.join(folder, name) not in seen]
            yield from (Path(folder, name) for name in names)
