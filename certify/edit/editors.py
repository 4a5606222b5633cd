"""The editor of a description's format."""

from __future__ import annotations

from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.editor import Editor
from certify.formats.format import MJCF, URDF
from certify.formats.mjcf import editor as of_mjcf
from certify.formats.urdf import editor as of_urdf

EDITORS: dict[str, Editor] = {MJCF.name: of_mjcf, URDF.name: of_urdf}


def is_writable(description: Description) -> bool:
    """A xacro file is read as a URDF, but its lines are not that URDF's."""
    return description.format.name in EDITORS and "expanded" not in description.choices


def editor_of(description: Description) -> Editor:
    if description.engine or description.format.name not in EDITORS:
        formats = " and ".join(name.upper() for name in EDITORS)
        cause = f"only {formats} files can be written. Name one of those."
        raise FileError(description.label, cause)
    return EDITORS[description.format.name]
