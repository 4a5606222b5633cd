"""A change in place must not reach another robot through a file that both of them include."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.format import Settings
from certify.formats.neighbours import neighbours


def scenes_of(
    description: Description, changed: Collection[Path], settings: Settings
) -> list[Description]:
    """The other descriptions that read these files, which must all hold this very robot.

    Raises:
        FileError: Another robot reads one of them.
    """
    scenes = neighbours(description, changed, settings)
    for other in scenes:
        joints, others = _joints(description), _joints(other)
        if not (joints <= others or others <= joints):
            shared = next(path for path in other.files.paths if path.resolve() in changed)
            raise FileError(
                shared,
                f"would change, but the other robot {other.path} reads it too. Give that robot a"
                " copy of its own, or write a new file with -o.",
            )
    return scenes


def _joints(description: Description) -> set[tuple[Path, int]]:
    """Where its joints are written."""
    sources = [link.joint.source for link in description.mechanism.links[1:]]
    return {(Path(source.file).resolve(), source.line) for source in sources if source}
