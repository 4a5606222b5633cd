"""Change single attributes and elements of an XML file, and leave every other byte alone."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from lxml import etree

from certify import files, numerals
from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.spans import Span, spans
from certify.formats.xml import Element

_ATTRIBUTE = re.compile(rb"""(\s+)([^\s=]+)\s*=\s*(["'])(.*?)\3""", re.DOTALL)
_END = re.compile(rb"\s*/?>\Z")
_REST_OF_LINE = re.compile(rb"(?:[ \t]*<!--(?:(?!-->).)*-->)?[ \t]*(?=\r?\n)")

#: Attributes whose values are words, even if they look like numbers.
_NAMES = re.compile(r".*(name|class|file|dir|link|mesh|body|joint|site|geom|tendon)[12]?")

#: Numbers this close are one, written twice.
_SAME = 1e-12


@dataclass
class Patch:
    """What happens to one element.

    Attributes:
        values: New values by attribute; None removes one.
        before: The old values as the writer of the new ones would put them. A number that is the
            same in both stays as the file has it.
        text: Its new text, if it holds no elements.
        children: New elements at its start.
        followers: New elements after it.
    """

    tag: str | None = None
    values: dict[str, str | None] = field(default_factory=dict)
    before: dict[str, str] = field(default_factory=dict)
    text: str | None = None
    children: list[Element] = field(default_factory=list)
    followers: list[Element] = field(default_factory=list)
    is_removed: bool = False

    def __bool__(self) -> bool:
        return any(
            (self.tag, self.values, self.text, self.children, self.followers, self.is_removed)
        )


#: By the elements of a description's `root`.
Patches = dict[Element, Patch]


class _Splice(NamedTuple):
    start: int
    end: int
    text: bytes


def patches_between(copies: Mapping[Element, Element], root: Element) -> Patches:
    """What was done to a copy of a tree. `copies` gives each element's copy, and `root` the top."""
    patches = {element: Patch() for element in copies}
    originals = {copy: element for element, copy in copies.items()}
    kept = set(root.iter(etree.Element))
    for element, copy in copies.items():
        patch = patches[element]
        if copy not in kept:
            patch.is_removed = copies[element.getparent()] in kept
            continue
        patch.tag = str(copy.tag) if copy.tag != element.tag else None
        for name in dict.fromkeys([*element.attrib, *copy.attrib]):
            if copy.get(name) != element.get(name):
                patch.values[name] = copy.get(name)
        patch.text = new_text(element, copy)
        new_elements = patch.children
        for child in copy.iterchildren(etree.Element):
            if child in originals:
                new_elements = patches[originals[child]].followers
            else:
                new_elements.append(child)
    return {element: patch for element, patch in patches.items() if patch}


def new_text(before: Element, after: Element) -> str | None:
    text = (after.text or "").strip()
    return text if not len(after) and text != (before.text or "").strip() else None


def patched_files(description: Description, patches: Patches) -> dict[Path, bytes]:
    """The new content of each file that changes, by its real path."""
    by_file: dict[Path, dict[int, Patch]] = {}
    for number, element in enumerate(description.root.iter(etree.Element)):
        if element in patches:
            place = description.places.get(element)
            file = Path(place.source.file) if place else description.path
            by_file.setdefault(file, {})[place.number if place else number] = patches[element]
    texts = {}
    for file, numbered in by_file.items():
        old = text_of(description, file)
        if (new := patched(old, numbered, file)) != old:
            texts[file.resolve()] = new
    return texts


def text_of(description: Description, file: Path) -> bytes:
    """One of a description's files, as it was read."""
    if file == description.path:
        return description.files.text
    return description.files.disk.read(file, files.MAX_TEXT_BYTES)


def patched(data: bytes, patches: Mapping[int, Patch], path: Path) -> bytes:
    """`patches` go by the number of elements before each."""
    if b"\0" in data:
        raise FileError(path, "cannot be edited in its encoding. Save it as UTF-8.")
    elements, layout = spans(data), _Layout(data)
    splices: list[_Splice] = []
    for number, patch in patches.items():
        splices += layout.splices(elements[number], patch)
    pieces, done = [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [data[done:start], text]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])


class _Layout:
    """Writes new markup as a file has the old: with its line ends and its indentation."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.newline = b"\r\n" if b"\r\n" in data else b"\n"
        first_indent = re.search(rb"\n([ \t]+)<", data)
        self.step = first_indent[1] if first_indent else b"  "

    def lead(self, position: int) -> bytes:
        """The line end and the indentation before a tag; nothing if it does not start a line."""
        start = self.data.rfind(b"\n", 0, position) + 1
        indent = self.data[start:position]
        return b"" if indent.strip() else self.newline + indent

    def splices(self, span: Span, patch: Patch) -> Iterator[_Splice]:
        lead = self.lead(span.start)
        comment = _REST_OF_LINE.match(self.data, span.end)
        line_end = comment.end() if comment else span.end
        if patch.is_removed:
            is_alone = comment is not None and not comment[0].strip()
            start = max(span.start - len(lead), 0) if is_alone else span.start
            yield _Splice(start, line_end if is_alone else span.end, b"")
            return
        name = patch.tag.encode() if patch.tag else span.name
        tag = _with_values(self.data[span.start : span.content], patch).replace(span.name, name, 1)
        children = self.markup(patch.children, self._inner_lead(span))
        if span.is_empty and (children or patch.text):
            inner = _escaped(patch.text) if patch.text else children + lead
            yield _Splice(span.start, span.end, _END.sub(b">", tag) + inner + b"</%b>" % name)
        elif patch.text:
            yield _Splice(span.start, span.closing, tag + _escaped(patch.text))
        else:
            yield _Splice(span.start, span.content, tag + children)
        if patch.tag and not span.is_empty:
            yield _Splice(span.closing, span.end, b"</%b>" % name)
        if patch.followers:
            yield _Splice(line_end, line_end, self.markup(patch.followers, lead))

    def _inner_lead(self, span: Span) -> bytes:
        if not span.is_empty and (first := self.data.find(b"<", span.content)) < span.closing:
            return self.lead(first)
        lead = self.lead(span.start)
        return lead and lead + self.step

    def markup(self, elements: list[Element], lead: bytes) -> bytes:
        text = b""
        for element in elements:
            name = str(element.tag).encode()
            values = (b' %b="%b"' % (k.encode(), _escaped(v)) for k, v in element.items())
            text += lead + b"<" + name + b"".join(values)
            if len(element):
                inner = self.markup(list(element), lead and lead + self.step)
                text += b">" + inner + lead + b"</%b>" % name
            elif element.text:
                text += b">" + _escaped(element.text) + b"</%b>" % name
            else:
                text += b"/>"
        return text


def _with_values(tag: bytes, patch: Patch) -> bytes:
    for name, value in patch.values.items():
        every = list(_ATTRIBUTE.finditer(tag))
        old = next((found for found in every if found[2] == name.encode()), None)
        if value is None:
            tag = tag[: old.start()] + tag[old.end() :] if old else tag
            continue
        text = _escaped(value)
        if not _NAMES.fullmatch(name):
            text = _respelt(old[4] if old else b"", value, patch.before.get(name, ""))
        if old:
            tag = tag[: old.start(4)] + text + tag[old.end(4) :]
        elif end := _END.search(tag):
            quote = every[-1][3] if every else b'"'
            tag = tag[: end.start()] + b" %b=%b%b%b" % (name.encode(), quote, text, quote) + end[0]
    return tag


def _escaped(value: str) -> bytes:
    return escape(value, {'"': "&quot;", "'": "&apos;"}).encode("ascii", "xmlcharrefreplace")


def numbers_in(text: str | bytes) -> list[float] | None:
    """None for a word."""
    try:
        return [float(word) for word in text.split()]
    except ValueError:
        return None


def is_same(first: float, second: float) -> bool:
    return abs(first - second) <= _SAME * max(1.0, abs(first))


def _respelt(written: bytes, value: str, before: str) -> bytes:
    """New numbers in the old ones' layout, and as far as may be in their spelling."""
    old, new = numbers_in(written), numbers_in(value)
    if old is None or new is None:
        return _escaped(value)
    words = written.split()
    spelt = [_spelling(number, words) for number in new]
    if len(old) != len(new):
        return b" ".join(spelt)
    for place, (number, was) in enumerate(zip(new, numbers_in(before) or (), strict=False)):
        if is_same(number, was):
            spelt[place] = words[place]
    return re.sub(rb"\S+", lambda _: spelt.pop(0), written)


def _spelling(number: float, words: list[bytes]) -> bytes:
    for word in words:
        if abs(abs(number) - abs(float(word))) <= 1e-15 * abs(number):
            return (b"-" if number < 0 else b"") + word.lstrip(b"+-")
    return numerals.written(number, 15).encode()
