"""The editor of a description's format."""

from __future__ import annotations

from pathlib import Path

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


def require_fitting_name(description: Description, output: Path) -> None:
    """An output keeps its source's format, whatever its name suggests."""
    suffix = output.suffix.lower()
    for format_ in FORMATS:
        is_another = format_ != description.format and suffix in format_.suffixes
        if is_another and suffix != description.path.suffix.lower():
            cause = (
                f"would hold {description.format.title}, since certify does not convert to"
                f" {format_.title}. Choose a name that ends in {description.path.suffix}."
            )
            raise FileError(output, cause)
