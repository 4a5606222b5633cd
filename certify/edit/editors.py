"""The editor of a description's format."""

from __future__ import annotations

from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.editor import Editor
from certify.formats.format import FORMATS


def is_writable(description: Description) -> bool:
    """A xacro file is read as what it expands to, but its lines are not those of the expansion."""
    return description.format.editor is not None and "expanded" not in description.choices


def editor_of(description: Description) -> Editor:
    if description.format.editor is None:
        formats = " and ".join(format_.title for format_ in FORMATS if format_.editor)
        cause = f"only {formats} files can be written. Name one of those."
        raise FileError(description.label, cause)
    return description.format.editor()
