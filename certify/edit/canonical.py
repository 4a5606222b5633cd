"""The canonical text of a description."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

import numpy as np
from lxml import etree

from certify.core.gauge.witness import Witness
from certify.errors import FileError
from certify.formats import xml
from certify.formats.canonical.form import canonical_form
from certify.formats.description import Description
from certify.formats.xml import Element


def canonical(description: Description, folder: Path) -> tuple[str, Witness]:
    """The text, for a file in `folder`, and the witness for its links."""
    for _, what in description.mechanism.unsupported:
        raise FileError(description.path, f"has no canonical form: {what}.")
    writer = import_module(f"{description.format.package}.canonical")
    form = canonical_form(description.mechanism, writer.MAY_TURN)
    root, witness = writer.written(description, form, folder)
    _keep_digits(root, description.root)
    return xml.serialise(root), witness


def _keep_digits(new: Element, old: Element) -> None:
    """If the input is canonical but for rounding, keep its digits, so that a second pass changes
    nothing.
    """
    elements = [list(root.iter(etree.Element)) for root in (new, old)]
    if [element.tag for element in elements[0]] != [element.tag for element in elements[1]]:
        return
    for own, earlier in zip(*elements, strict=True):
        for name, text in own.items():
            texts = text, earlier.get(name, "")
            if len(texts[0].split()) == len(texts[1].split()) and not any(
                map(xml.number_fault, texts)
            ):
                first, second = (np.array(side.split(), dtype=float) for side in texts)
                floor = (
                    0.0
                    if own.tag in ("inertia", "mass") or name in ("mass", "diaginertia")
                    else 1.0
                )
                if np.abs(first - second).max() <= 1e-8 * max(np.abs(first).max(), floor):
                    own.set(name, texts[1])
