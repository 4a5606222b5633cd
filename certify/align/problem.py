"""One search: two mechanisms, the layers that count, and what is known about each."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from certify.align import story
from certify.align.given import Given
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.kernel.comparison import Comparison
from certify.core.model.graph import Outline, Palette, clusters, outline
from certify.core.model.landmarks import Landmarks
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism


@dataclass(frozen=True, eq=False)
class Problem:
    """What to search for.

    Attributes:
        coupled: For some links of A, an offset that a tendon or an equality asks for.
        near: A map to stay close to, wherever these layers leave a choice.
    """

    a: Mechanism
    b: Mechanism
    layers: tuple[Layer, ...]
    tolerance: float
    given: Given = field(default_factory=Given)
    coupled: dict[int, float] = field(default_factory=dict)
    near: Witness = field(default_factory=Witness)

    def comparison(self, witness: Witness | None = None) -> Comparison:
        return Comparison(self.a, self.b, witness or Witness(), self.layers)

    @cached_property
    def marks(self) -> tuple[Landmarks, Landmarks]:
        given = self.given
        offsets = {a: offset for a, offset in given.offsets.items() if a in given.partners}
        pins_a, pins_b = (
            dict.fromkeys(offsets, 0.0),
            {given.partners[a]: offsets[a] for a in offsets},
        )
        return (
            Landmarks(self.a, self.layers, self.a.in_scope(self.layers), pins_a),
            Landmarks(self.b, self.layers, self.b.in_scope(self.layers), pins_b),
        )

    @cached_property
    def outlines(self) -> tuple[Outline, Outline]:
        palette, weights = Palette(), None
        if Layer.INERTIA in self.layers:
            masses = (link.inertia.mass for link in (*self.a.links, *self.b.links))
            weights = clusters(masses, 2 * self.tolerance)
        first, second = (outline(m.mechanism, m.refs, palette, weights) for m in self.marks)
        return first, second

    @cached_property
    def derived_inertias(self) -> tuple[set[int], set[int]]:
        return story.derived_inertias(self.a), story.derived_inertias(self.b)

    def length(self, a: int, b: int) -> float:
        """The scale of two paired links, as the kernel takes it."""
        return min(self.a.link_scales[a], self.b.link_scales[b])

    def offset_slack(self, a: int) -> float:
        """How far a joint's offset may be off before its identity fails."""
        link, scales = self.a.links[a], self.a.link_scales
        return self.tolerance * (max(scales[a], scales[link.parent]) if link.type == "slide" else 1)

    def nearby(self, a: int, b: int) -> LinkMap | None:
        """How the map to stay close to carries one link onto another, if it pairs them."""
        entry = self.near.links.get(a)
        return entry if entry and entry.b == b else None

    def may_pair(self, a: int, b: int) -> bool:
        return self.given.allows(self.a.links[a].joint.name, self.b.links[b].joint.name)

    def are_namesakes(self, a: int, b: int) -> bool:
        return self.given.use_names and self.a.links[a].joint.name == self.b.links[b].joint.name

    def given_sign(self, a: int) -> int | None:
        return self.given.signs.get(self.a.links[a].joint.name)

    def given_offset(self, a: int) -> float | None:
        return self.given.offsets.get(self.a.links[a].joint.name)

    def pinned_offsets(self, a: int, b: int, sign: int) -> list[float]:
        """The offsets with which a range, a spring or a servo of two joints would agree."""
        if (given := self.given_offset(a)) is not None:
            return [given]
        pins_a, pins_b = self.marks[0].pins[a], self.marks[1].pins[b]
        offsets = [pins_b[name] - sign * pins_a[name] for name in pins_a if name in pins_b]
        return [*offsets, self.coupled[a]] if a in self.coupled else offsets
