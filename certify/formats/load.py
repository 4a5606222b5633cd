"""Read a description of any format. Its content decides which, not its name."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from certify.core.model.unread import Unread
from certify.errors import FileError
from certify.files import PathLike
from certify.formats import xml
from certify.formats.account.kinds import is_named
from certify.formats.description import Description, Reader
from certify.formats.disk import DISK, Disk
from certify.formats.format import FORMATS, SDF, URDF, USD, Format, Settings, engine_and_file
from certify.formats.xacro import reading as xacro
from certify.formats.xml import Element


def load(
    path: PathLike, settings: Settings | None = None, text: bytes | None = None, disk: Disk = DISK
) -> Description:
    """With `text`, read that as if it were the file at `path`. That may be `ENGINE:FILE`."""
    (engine, file), settings = engine_and_file(path), settings or Settings()
    folders = {name: disk.locate(Path(folder)) for name, folder in settings.packages.items()}
    settings = replace(settings, packages=folders)
    found = _read(Reader(file, text, disk), settings)
    if engine:
        from certify.formats.engines import reading as engines

        found = engines.read(engine, found, settings)
    return _finished(found, settings)


def load_expanded(path: PathLike, expansion: str, settings: Settings) -> Description:
    """A xacro file, by the text that it once expanded to."""
    reader = Reader(engine_and_file(path)[1])
    return _finished(xacro.of_expansion(expansion.encode(), reader, settings), settings)


def reloaded(description: Description, settings: Settings) -> Description:
    """The same text under other settings."""
    if "expanded" in description.choices:
        return _finished(xacro.again(description, settings), settings)
    reader = description.files
    return load(description.label, settings, None if reader.is_saved else reader.text, reader.disk)


def is_usd(text: bytes, name: str) -> bool:
    is_package = text.startswith(b"PK") and name.lower().endswith(".usdz")
    return is_package or text.startswith(USD.signatures)


def _read(reader: Reader, settings: Settings) -> Description:
    format_, root = _format_of(reader)
    if format_ in (URDF, SDF) and xacro.is_to_expand(root, reader, settings):
        return xacro.read(reader, settings)
    if format_.reader is None:
        raise ValueError(f"The format {format_.name} has no reader.")
    return format_.reader()(root, reader, settings)


def _format_of(reader: Reader) -> tuple[Format, Element | None]:
    """With the root element, if the file is XML."""
    if is_usd(reader.text, reader.main.name):
        return USD, None
    for format_ in FORMATS:
        if reader.text.startswith(format_.signatures):
            return format_, None
    root = xml.parse(reader.text, reader.main)
    for format_ in FORMATS:
        if format_.root_tag == root.tag:
            return format_, root
    starts = ", ".join(f"{x.title} with <{x.root_tag}>" for x in FORMATS if x.root_tag)
    starts = starts.replace(" with", " starts with", 1)
    way_out = "if this is an included fragment, name the main file"
    cause = f"its root element is <{root.tag}>. {starts}; {way_out}."
    raise FileError(reader.main, cause, root.sourceline)


def _finished(found: Description, settings: Settings) -> Description:
    """Bind the mechanism to its files, and leave out the content that the user names."""
    unread: list[Unread] = []
    left_out: list[Unread] = []
    for item in found.mechanism.unread:
        is_left_out = is_named(item.kind, settings.ignore) or item.effect.dialect in settings.ignore
        (left_out if is_left_out else unread).append(item)
    mechanism = replace(
        found.mechanism,
        digests=tuple(found.files.digests.values()),
        unread=tuple(unread),
        left_out=tuple(left_out),
    )
    choices = found.choices | {"ignored": list(settings.ignore)}
    return replace(found, mechanism=mechanism, choices=choices)
