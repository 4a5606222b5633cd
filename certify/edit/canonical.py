"""The canonical text of a description."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from lxml import etree

from certify.core.gauge.witness import Witness
from certify.edit.editors import editor_of
from certify.errors import FileError
from certify.formats import xml
from certify.formats.canonical.form import canonical_form
from certify.formats.description import Description
from certify.formats.patching import numbers_in
from certify.formats.xml import Element

#: Numbers this close are the same canonical one.
_ROUNDING = 1e-8


def canonical(description: Description, folder: Path) -> tuple[str, Witness]:
    """The text, for a file in `folder`, and the witness for its links."""
    if unsupported := description.mechanism.unsupported:
        raise FileError(description.path, f"has no canonical form: {unsupported[0].what}.")
    editor = editor_of(description)
    form = canonical_form(description.mechanism, editor.MAY_TURN)
    root, witness = editor.canonical(description, form, folder)
    _keep_digits(root, description.root)
    return xml.serialise(root), witness


def _keep_digits(new: Element, old: Element) -> None:
    """If the input is canonical but for rounding, keep its digits. A second pass then is idle."""
    new_elements, old_elements = (list(root.iter(etree.Element)) for root in (new, old))
    if [element.tag for element in new_elements] != [element.tag for element in old_elements]:
        return
    for element, earlier in zip(new_elements, old_elements, strict=True):
        for name, text in element.items():
            numbers, old_numbers = numbers_in(text), numbers_in(earlier.get(name, ""))
            if not numbers or not old_numbers or len(numbers) != len(old_numbers):
                continue
            is_weight = element.tag in ("inertia", "mass") or name in ("mass", "diaginertia")
            scale = max(np.abs(numbers).max(), 0.0 if is_weight else 1.0)
            if np.abs(np.subtract(numbers, old_numbers)).max() <= _ROUNDING * scale:
                element.set(name, earlier.get(name))
