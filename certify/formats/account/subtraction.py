"""From what a reader left over to a mechanism's unread content. Every format comes through here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from certify.core.model.unread import WORLD, Anchor, Unread
from certify.formats.account.catalogue import Catalogue, normal
from certify.formats.account.leftover import Leftover
from certify.formats.assembly.parts import Assembly, Connection
from certify.spatial import Array

#: Poses in the text of content are rounded to this many decimals.
_DECIMALS = 6


def unread(leftovers: Iterable[Leftover], catalogue: Catalogue, parts: Parts) -> tuple[Unread, ...]:
    """Each leftover that holds something which can matter. Saying it twice adds nothing."""
    found: dict[tuple[str, tuple[Anchor, ...]], Unread] = {}
    for leftover in leftovers:
        if item := _remainder(leftover, catalogue, parts):
            is_setting = len(leftover.values) == 1 and not item.effect.has_direction
            found.setdefault((item.text if is_setting else str(len(found)), item.anchors), item)
    return tuple(found.values())


def _remainder(leftover: Leftover, catalogue: Catalogue, parts: Parts) -> Unread | None:
    if catalogue.is_cosmetic(leftover.path):
        return None
    values = [(catalogue.aliases.get(path, path), value) for path, value in leftover.values]
    values = [(path, value) for path, value in values if catalogue.can_matter(path, value)]
    if not values:
        return None
    listed = catalogue.effect_of(catalogue.aliases.get(leftover.path, leftover.path))
    effect = leftover.effect or listed or leftover.fallback
    inner = filter(None, (catalogue.effect_of(path) for path, _ in values))
    if leftover.effect is None and any(within.has_direction for within in inner):
        effect = replace(effect, has_direction=True)
    lines, subjects = [], list(leftover.owners)
    for path, value in values:
        words = []
        for word in value.split():
            mentioned = parts.named(word, leftover.scope)
            words.append("(a part)" if mentioned else normal(word))
            subjects += mentioned
        lines.append(" ".join((path, *words)))
    if effect.has_direction:
        lines += filter(None, map(parts.placing, subjects))
    anchors = [x for subject in subjects for x in parts.anchors(subject, effect.has_direction)]
    text = "\n".join(lines)
    return Unread(leftover.kind, text, effect, tuple(anchors), leftover.source, leftover.why)


class Parts:
    """The parts of an assembly, as content refers to them."""

    def __init__(self, assembly: Assembly, root: str, loops: Iterable[Connection]) -> None:
        self._root = root
        self._loops = {loop.name for loop in loops}
        self._connections = {connection.name: connection for connection in assembly.connections}
        self._shapes = {
            shape.name: (body.name, shape) for body in assembly.bodies for shape in body.shapes
        }
        self._shapes |= {shape.name: ("world", shape) for shape in assembly.scenery}
        self._by_word: dict[str, list[Anchor]] = defaultdict(list)
        for body in assembly.bodies:
            self._by_word[body.source.prim or body.name].append(Anchor("body", body.name))
        for joint in assembly.connections:
            self._by_word[joint.source.prim or joint.name].append(Anchor("joint", joint.name))

    def named(self, word: str, scope: str) -> list[Anchor]:
        """A link and a joint may share a name. In USD, a part goes by the path of its prim."""
        return self._by_word.get(scope + word) or self._by_word.get(word, [])

    def anchors(self, subject: Anchor, has_direction: bool) -> Iterator[Anchor]:
        """The parts of the mechanism that stand for a part of the file, and for its frame."""
        if subject == WORLD:
            yield WORLD
            if has_direction:
                yield Anchor("body", self._root)
        elif subject.kind == "geom":
            yield subject
            yield Anchor("body", self._shapes[subject.name][0])
        elif subject.kind == "joint" and subject.name in self._connections:
            joint = self._connections[subject.name]
            if joint.name in self._loops or not joint.axes:
                yield Anchor("body", joint.parent) if joint.parent else WORLD
                yield Anchor("body", joint.child)
                return
            yield from (Anchor("joint", axis.name) for axis in joint.axes)
            if has_direction:
                yield Anchor("body", joint.child)
        else:
            yield subject

    def placing(self, subject: Anchor) -> str:
        """The frames of a part that the mechanism does not keep."""
        if subject.kind == "geom":
            return _rounded(self._shapes[subject.name][1].body_from_shape)
        if subject.kind != "joint" or subject.name not in self._connections:
            return ""
        joint = self._connections[subject.name]
        arrays = [axis.anchor for axis in joint.axes]
        if joint.child_from_joint is not None:
            arrays.append(joint.child_from_joint)
        if joint.name in self._loops:
            arrays += [joint.parent_from_child, *(axis.direction for axis in joint.axes)]
        return " ".join(map(_rounded, arrays))


def _rounded(array: Array) -> str:
    return str((array.round(_DECIMALS) + 0.0).tolist())
