"""The obligation on unread content: both files state it alike, on paired parts, and the map
changes nothing there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from certify import spatial
from certify.core.kernel.comparison import Comparison, relative
from certify.core.model.layers import LAYERS, Layer
from certify.core.model.mechanism import Body, Mechanism, Unsupported
from certify.core.model.part import Ref
from certify.core.model.unread import Anchor, Unread


class Places:
    """Finds the parts of one mechanism that anchors name."""

    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.bodies = {body.name: body for body in mechanism.bodies}
        self.joints = {link.joint.name: n for n, link in enumerate(mechanism.links) if n}
        self.geoms = {geom.name: n for n, geom in enumerate(mechanism.geoms)}

    def link_of(self, anchor: Anchor) -> int | None:
        """None if the mechanism has no such part."""
        if anchor.kind == "world":
            return 0
        if anchor.kind == "joint":
            return self.joints.get(anchor.name)
        if anchor.kind == "body":
            return self.bodies[anchor.name].link if anchor.name in self.bodies else None
        if anchor.name not in self.geoms:
            return None
        return self.mechanism.geoms[self.geoms[anchor.name]].mounts[0].link

    def layers_of(self, item: Unread, compared: Collection[Layer]) -> list[Layer]:
        """Those that it may change. The inertia of what is welded to the world never counts."""
        layers = [layer for layer in LAYERS if layer in compared and layer in item.effect.layers]
        if item.anchors and all(map(self._is_weightless, item.anchors)):
            return [layer for layer in layers if layer != Layer.INERTIA]
        return layers

    def _is_weightless(self, anchor: Anchor) -> bool:
        link = self.link_of(anchor)
        return anchor.kind != "world" and link is not None and not self.mechanism.has_inertia(link)


def unsettled(pair: Comparison, tolerance: float) -> Iterator[Unsupported]:
    """Each piece of unread content that stands in the way of a proof, once for each layer."""
    if not pair.a.unread and not pair.b.unread:
        return
    sites = _Sites(pair, tolerance)
    items_a = [item for item in pair.a.unread if sites.a.layers_of(item, pair.layers)]
    waiting_b: dict[str, list[Unread]] = defaultdict(list)
    for item in pair.b.unread:
        if sites.b.layers_of(item, pair.layers):
            waiting_b[item.text].append(item)
    for item in items_a:
        alike = waiting_b[item.text]
        twin = next((other for other in alike if sites.are_the_same(item, other)), None)
        if twin is not None:
            alike.remove(twin)
            continue
        cause = _CHANGED_THERE if alike else _NOT_ALIKE.format(other="B")
        for layer in sites.a.layers_of(item, pair.layers):
            yield Unsupported(layer, in_words(item, cause))
    for item in (item for alike in waiting_b.values() for item in alike):
        for layer in sites.b.layers_of(item, pair.layers):
            yield Unsupported(layer, in_words(item, _NOT_ALIKE.format(other="A")))


_NOT_ALIKE = "{other} does not state it alike"
_CHANGED_THERE = "B states it alike, but on another part or under other conventions"


def in_words(item: Unread, cause: str, way_out: str = "") -> str:
    """Why there is no verdict, and the way out."""
    why = f" ({item.why})" if item.why else ""
    way_out = way_out or f"To leave it out on purpose, pass --ignore {item.kind}"
    return f"{item.kind} at {item.source} is not read{why}, and {cause}. {way_out}"


class _Sites:
    """Holds the place of content in A against that of content in B."""

    def __init__(self, pair: Comparison, tolerance: float) -> None:
        self.pair, self.tolerance = pair, tolerance
        self.a, self.b = Places(pair.a), Places(pair.b)

    def are_the_same(self, item_a: Unread, item_b: Unread) -> bool:
        if len(item_a.anchors) != len(item_b.anchors):
            return False
        anchors = list(zip(item_a.anchors, item_b.anchors, strict=True))
        if not all(self._are_paired(a, b) for a, b in anchors):
            return False
        if item_a.effect.has_direction or item_b.effect.has_direction:
            return all(self._is_unchanged(a, b) for a, b in anchors)
        return True

    def _are_paired(self, a: Anchor, b: Anchor) -> bool:
        link_a, witness = self.a.link_of(a), self.pair.witness
        if a.kind != b.kind or link_a is None or link_a not in witness.links:
            return False
        if witness.links[link_a].b != self.b.link_of(b):
            return False
        if a.kind == "geom" and Layer.CONTACT in self.pair.layers:
            image = witness.image(Ref("geom", self.a.geoms[a.name]))
            return image == Ref("geom", self.b.geoms[b.name])
        if a.kind == "body":
            return self._weigh_the_same(self.a.bodies[a.name], self.b.bodies[b.name])
        return True

    def _weigh_the_same(self, a: Body, b: Body) -> bool:
        """A witness pairs whole links. Among the bodies of one, it takes their masses to choose."""
        if Layer.INERTIA not in self.pair.layers or not self.pair.a.has_inertia(a.link):
            return True
        if a.inertia is None or b.inertia is None:
            return a.inertia is b.inertia
        return relative(a.inertia.mass, b.inertia.mass) <= self.tolerance

    def _is_unchanged(self, a: Anchor, b: Anchor) -> bool:
        """A geom's own frame is part of the text of its content."""
        link = self.a.link_of(a) or 0
        entry = self.pair.witness.links[link]
        if a.kind == "joint":
            span = self.pair.span(Ref("joint", link))
            return entry.sign == 1 and abs(entry.offset) <= self.tolerance * span
        if a.kind == "geom":
            return True
        by_a, by_b = entry.b_from_a, spatial.EYE4
        if a.kind == "body":
            by_a = by_a @ self.a.bodies[a.name].link_from_body
            by_b = self.b.bodies[b.name].link_from_body
        turn = float(np.abs(by_a[:3, :3] - by_b[:3, :3]).max())
        shift = spatial.norm(by_a[:3, 3] - by_b[:3, 3])
        return turn <= self.tolerance and shift <= self.tolerance * self.pair.length(link)
