"""A value as its file writes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from certify.core.model.part import Source
from certify.formats.xml import Element

_LONGEST = 160


class Quote(NamedTuple):
    source: Source
    text: str


def attributes(element: Element, names: Iterable[str]) -> str:
    """Those of the attributes that it has."""
    found = (f'{x}="{" ".join(element.get(x).split())}"' for x in names if x in element.attrib)
    text = " ".join(found)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
