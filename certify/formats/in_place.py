"""Turn a change of signs, zeros and names into the few patches that an author would make.

A rewriter writes out more than it must. So it runs twice, once with no change, and only what
differs between the two results goes into the files.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from lxml import etree

from certify.core.gauge.witness import Witness
from certify.formats.change import Change
from certify.formats.description import Description
from certify.formats.patching import Patch, is_same, new_text, numbers_in
from certify.formats.xml import Element

#: Gives a copy of each of a description's elements, in order, with a change applied.
Rewriter = Callable[[Description, Change], tuple[list[Element], Witness]]

#: What these mean where nothing states them.
_UNSTATED = {"ref": "0", "springref": "0", "xyz": "0 0 0", "rpy": "0 0 0"}


def needed_patches(
    description: Description,
    change: Change,
    rewriter: Rewriter,
    holders_of: Callable[[Element], Sequence[Element]],
) -> tuple[dict[Element, tuple[Patch, Element]], Witness]:
    """For each element that changes, its patch and its rewritten copy.

    Args:
        holders_of: Gives an element, and then the defaults that it inherits from.
    """
    unchanged, _ = rewriter(description, replace(change, joints={}, names={}))
    changed, witness = rewriter(description, change)
    known, patches = set(changed), {}
    elements = description.root.iter(etree.Element)
    for element, before, after in zip(elements, unchanged, changed, strict=True):
        patch = _patch(holders_of(element), before, after)
        patch.children = [child for child in after if child not in known]
        if patch:
            patches[element] = patch, after
    return patches, witness


def _patch(holders: Sequence[Element], before: Element, after: Element) -> Patch:
    if after.tag != before.tag:
        removed = {name: None for name in holders[0].attrib if name not in after.attrib}
        return Patch(str(after.tag), removed | dict(after.attrib))
    patch = Patch(before=dict(before.attrib), text=new_text(before, after))
    for name in dict.fromkeys([*after.attrib, *before.attrib]):
        value = after.get(name)
        stated = (holder.get(name) for holder in holders if name in holder.attrib)
        if value != before.get(name) and not _agree(value, next(stated, _UNSTATED.get(name))):
            patch.values[name] = value
    return patch


def _agree(first: str | None, second: str | None) -> bool:
    numbers, others = numbers_in(first or "-"), numbers_in(second or "-")
    if numbers is None or others is None or len(numbers) != len(others):
        return first == second
    return all(map(is_same, numbers, others))
