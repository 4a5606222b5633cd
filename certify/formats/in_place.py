"""Apply a change of signs, zeros and names to a description's own files, as its author would.

A format's rewriter writes out more than it must. So it runs twice, once with no change, and only
what differs between the two results goes into the files.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lxml import etree

from certify import files
from certify.core.gauge.witness import Witness
from certify.formats.change import Change
from certify.formats.description import Description
from certify.formats.format import MJCF
from certify.formats.mjcf.defaults import with_defaults
from certify.formats.patching import Edit, is_same, numbers_in, patched
from certify.formats.xml import Element

#: What these mean where nothing states them.
_UNSTATED = {"ref": "0", "springref": "0", "xyz": "0 0 0", "rpy": "0 0 0"}

_INHERITED_RANGES = ("ctrlrange", "actrange", "posrange")


def edited_files(description: Description, change: Change) -> tuple[dict[Path, bytes], Witness]:
    """The new content of each file that changes, by its real path."""
    writer = import_module(f"{description.format.package}.rewriting")
    unedited, _ = writer.edited(description, replace(change, joints={}, names={}))
    edited, witness = writer.edited(description, change)
    known, by_file = set(edited), dict[Path, dict[int, Edit]]()
    elements = zip(description.root.iter(etree.Element), unedited, edited, strict=True)
    for number, (own, before, after) in enumerate(elements):
        is_mjcf = description.format == MJCF
        holders = list(with_defaults(own)) if is_mjcf and number else [own]
        edit = _edit(holders, before, after)
        if is_mjcf and (edit.tag or edit.values):
            _settle_inherited_range(edit, holders, after, change)
        edit.children = [_text(child) for child in after if child not in known]
        if edit.tag or edit.values or edit.children:
            place = description.places.get(own)
            file = Path(place.source.file) if place else description.path
            by_file.setdefault(file.resolve(), {})[place.number if place else number] = edit
    texts = {file: patched(files.read_bytes(file), edits) for file, edits in by_file.items()}
    return texts, witness


def _edit(holders: Sequence[Element], before: Element, after: Element) -> Edit:
    """`holders` are the element as it was read, and then its defaults."""
    if after.tag != before.tag:
        removed = {name: None for name in holders[0].attrib if name not in after.attrib}
        return Edit(str(after.tag), removed | dict(after.attrib))
    edit = Edit(before=dict(before.attrib))
    for name in dict.fromkeys([*after.attrib, *before.attrib]):
        value = after.get(name)
        if value != before.get(name) and not _agree(value, _stated(holders, name)):
            edit.values[name] = value
    return edit


def _stated(holders: Sequence[Element], name: str) -> str | None:
    return next((own.get(name) for own in holders if name in own.attrib), _UNSTATED.get(name))


def _agree(first: str | None, second: str | None) -> bool:
    own, other = numbers_in(first or "-"), numbers_in(second or "-")
    if own is None or other is None or len(own) != len(other):
        return first == second
    return all(map(is_same, own, other))


def _settle_inherited_range(
    edit: Edit, holders: Sequence[Element], after: Element, change: Change
) -> None:
    """A servo's range may be its joint's. It follows by itself, if the servo's control does."""
    if not float(_stated(holders, "inheritrange") or 0):
        return
    for name in _INHERITED_RANGES:
        edit.values.pop(name, None)
    if change.controls == "keep" or edit.tag:
        edit.values |= {name: after.get(name) for name in _INHERITED_RANGES if name in after.attrib}
        is_inherited = float(_stated(holders[1:], "inheritrange") or 0) and not edit.tag
        edit.values["inheritrange"] = "0" if is_inherited else None


def _text(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)
