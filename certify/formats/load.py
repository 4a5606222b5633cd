"""Read a description of either format. Its content decides which, not its name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from certify.errors import FileError
from certify.files import PathLike
from certify.formats import mjcf, xml
from certify.formats.description import Description, Reader


@dataclass(frozen=True)
class Settings:
    """What a URDF leaves to its reader.

    Attributes:
        packages: Folders for `package://` paths, by package name.
        base: `fixed` or `floating`. By default the base is held still and its inertia counts.
        unread: Meshes to treat as missing, since the other description lacks them.
    """

    packages: Mapping[str, PathLike] = field(default_factory=dict)
    base: str | None = None
    unread: frozenset[str] = frozenset()


def load(path: PathLike, settings: Settings | None = None) -> Description:
    path = Path(path)
    reader = Reader(path)
    root = xml.parse(reader.read(path), path)
    if root.tag == "mujoco":
        return mjcf.read(path, root, reader)
    if root.tag == "robot":
        from certify.formats.urdf import reading

        settings = settings or Settings()
        return reading.read(root, reader, settings.packages, settings.base, settings.unread)
    raise FileError(
        path,
        f"its root element is <{root.tag}>. MJCF starts with <mujoco> and URDF with <robot>; "
        "if this is an included fragment, name the main file.",
        root.sourceline,
    )
