"""Read a xacro file as the URDF or the SDFormat that it expands to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lxml import etree

from certify import files
from certify.errors import FileError
from certify.formats import isolated, xml
from certify.formats.description import Description, Reader
from certify.formats.format import SDF, URDF, Settings
from certify.formats.xacro import macros
from certify.formats.xacro.template import Template
from certify.formats.xml import Element

_LIMITS = isolated.Limits(seconds=30, gigabytes=1, environment=False)


def is_to_expand(root: Element, reader: Reader, settings: Settings) -> bool:
    """Raises an error for a file that needs expanding, unless the settings allow that."""
    macro = macros.first_in_mechanism(root)
    if macro is not None and not settings.xacro:
        cause = "an unexpanded xacro file. Expanding runs its code: if you trust it, pass --xacro."
        raise FileError(reader.main, cause, macro.sourceline)
    return macro is not None or (settings.xacro and reader.main.suffix == ".xacro")


def read(reader: Reader, settings: Settings) -> Description:
    text, opened, templates = isolated.call(
        "certify.formats.xacro.expanding:expanded",
        reader.main,
        settings.arguments,
        settings.packages,
        limits=_LIMITS,
    )
    if len(text) > files.MAX_TEXT_BYTES:
        limit = files.MAX_TEXT_BYTES // files.MEGABYTE
        raise FileError(reader.main, f"it expands to more than the limit of {limit} MB.")
    folder = reader.main.parent

    def from_here(path: Path) -> Path:
        if path.samefile(reader.main):
            return reader.main
        return folder / os.path.relpath(path.resolve(), folder.resolve())

    for path in map(from_here, opened):
        if path != reader.main:
            reader.read(path)
    names = {x.source.file for x in templates if x}
    shown = {name: os.path.normpath(from_here(Path(name))) for name in names}
    templates = [
        x and x._replace(source=x.source._replace(file=shown[x.source.file])) for x in templates
    ]
    return of_expansion(text, reader, settings, templates)


def of_expansion(
    text: bytes, reader: Reader, settings: Settings, templates: Sequence[Template | None] = ()
) -> Description:
    """No code is run. Without a template for each element in turn, lines count in the text."""
    from certify.formats.sdf import reading as sdf
    from certify.formats.urdf import reading as urdf

    label = Path(f"{reader.main} (expanded)")
    root = xml.parse(text, label)
    if root.tag not in (URDF.root_tag, SDF.root_tag):
        raise FileError(reader.main, f"it expands to <{root.tag}>, and not to <robot> or <sdf>.")
    pairs = zip(root.iter(etree.Element), templates, strict=False)
    written = {element: template for element, template in pairs if template}
    sources = {element: template.source for element, template in written.items()}
    read_as = sdf.read if root.tag == SDF.root_tag else urdf.read
    found = read_as(root, reader, settings, label, sources)
    choices = {"arguments": dict(settings.arguments), "expanded": text.decode()}
    return replace(found, choices=choices, templates=written)


def again(description: Description, settings: Settings) -> Description:
    """The same expansion under other settings."""
    templates = list(map(description.templates.get, description.root.iter(etree.Element)))
    text = description.choices["expanded"].encode()
    return of_expansion(text, description.files, settings, templates)
