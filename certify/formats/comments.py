"""Put a description's comments back into a rewritten copy of its tree."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from lxml import etree

from certify.formats import xml
from certify.formats.description import Description
from certify.formats.patching import text_of
from certify.formats.spans import Span, spans
from certify.formats.xml import Element


def with_comments(description: Description, copies: Mapping[Element, Element]) -> str:
    """The text of the copy. `copies` gives the copy of each of the description's elements.

    A comment stays with the element that it stood beside. If that is gone, it goes to the top.
    """
    root = copies[description.root]
    kept = set(root.iter(etree.Element))
    unplaced = {file: dict(enumerate(spans(text))) for file, text in _texts(description).items()}
    top = unplaced[description.path].pop(0, None)
    for number, (element, copy) in enumerate(copies.items()):
        place = description.places.get(element)
        in_file = unplaced[Path(place.source.file) if place else description.path]
        if copy in kept and (span := in_file.pop(place.number if place else number, None)):
            _attach(span, copy)
    for span in reversed([span for in_file in unplaced.values() for span in in_file.values()]):
        root[:0] = map(_comment, span.comments_before + span.comments_within + span.comments_after)
    if top is None:
        return xml.serialise(root)
    root.extend(map(_comment, top.comments_within))
    return _lines(top.comments_before) + xml.serialise(root) + _lines(top.comments_after)


def _texts(description: Description) -> dict[Path, bytes]:
    files = [description.path, *(Path(place.source.file) for place in description.places.values())]
    return {file: text_of(description, file) for file in dict.fromkeys(files)}


def _attach(span: Span, element: Element) -> None:
    """A comment that trailed an element now leads it, or it would seem to be the next one's."""
    for text in span.comments_before + span.comments_after:
        element.addprevious(_comment(text))
    element.extend(map(_comment, span.comments_within))


def _comment(text: bytes) -> Element:
    """Simulators read `--` in a comment, which XML forbids."""
    return etree.Comment(
        re.sub(r"-(?=-|\Z)", "- ", text.decode(errors="replace").replace("\r", ""))
    )


def _lines(comments: list[bytes]) -> str:
    return "".join(f"{_comment(text)}\n" for text in comments)
