"""Read a USD stage, and bind every layer that it uses."""

from __future__ import annotations

import codecs
import os
from dataclasses import replace

from certify import files
from certify.errors import FileError, needing
from certify.formats import isolated
from certify.formats.assembly.building import described
from certify.formats.description import Description, Reader
from certify.formats.format import USD, Settings
from certify.formats.usd.catalogue import CATALOGUE
from certify.formats.usd.composition import Composition
from certify.formats.usd.second_opinion import opinion

_LIMITS = isolated.Limits(seconds=120, gigabytes=8)


def read(_root: None, reader: Reader, settings: Settings) -> Description:
    if not reader.is_saved:
        raise FileError(reader.main, "a USD stage can only be read from its file.")
    if reader.text.startswith(codecs.BOM_UTF8):
        raise FileError(reader.main, "USD refuses a byte-order mark. Save the file without one.")
    with needing("usd"):
        import pxr  # noqa: F401  Only the other process uses it, but the way out is said here.
    stage: Composition = isolated.call(
        "certify.formats.usd.stage:composed", reader.main, settings, limits=_LIMITS
    )
    folder = reader.main.parent
    for layer in stage.layers:
        if not layer.samefile(reader.main):
            reader.read(folder / os.path.relpath(layer, folder.absolute()), files.MAX_ASSET_BYTES)
    found = described(stage.assembly, USD, reader, settings, CATALOGUE)
    outcome, objections = opinion(stage.parsed, found.mechanism)
    return replace(
        found,
        mechanism=replace(found.mechanism, unsupported=found.mechanism.unsupported + objections),
        second_reading=outcome,
        choices={"variants": stage.variants} if stage.variants else {},
    )
