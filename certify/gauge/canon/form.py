"""The canonical form of a mechanism: its links and parts, restated and in canonical order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from certify import spatial
from certify.gauge.canon import parts
from certify.gauge.canon.links import Chooser, Node
from certify.gauge.canon.order import ties
from certify.gauge.witness import LinkMap
from certify.mechanism.model import PART_KINDS, Link, Mechanism, Part
from certify.tasks import every_choice, run

#: Up to this many symmetric labellings are compared on the parts that span links.
MAX_LABELLINGS = 64


@dataclass(frozen=True, eq=False)
class Form:
    """Parts keep their old names here, and the writers number them.

    Attributes:
        links: By old index, each link's canonical number, frame, sign and offset.
        sources: By kind, the old index of each part in canonical order.
    """

    mechanism: Mechanism
    links: dict[int, LinkMap]
    sources: dict[str, list[int]]

    def key(self) -> Iterator[str | float]:
        for _, part in self.mechanism.all_parts():
            yield from parts.key(part)
        if self.mechanism.collides is not None:
            yield np.packbits(self.mechanism.collides).tobytes().hex()


def canonical_form(mechanism: Mechanism, may_turn: bool = True) -> Form:
    chooser = Chooser(mechanism)
    roots = run(chooser.choices())
    coupled = mechanism.excludes or chooser.graph.spanning
    forms = every_choice(partial(_labelled, mechanism, roots, may_turn))
    return ties(itertools.islice(forms, MAX_LABELLINGS if coupled else 1), Form.key)[0][0]


def _labelled(
    mechanism: Mechanism, roots: list[Node], may_turn: bool, choose: Callable[[int], int]
) -> Form:
    nodes, waiting = [], [roots[choose(len(roots))]]
    while waiting:
        nodes.append(waiting.pop())
        children = []
        for equals in map(list, nodes[-1].children):
            while equals:
                choices = equals.pop(choose(len(equals)))
                children.append(choices[choose(len(choices))])
        waiting += children[::-1]
    entries = {node.index: node.entry._replace(b=number) for number, node in enumerate(nodes)}
    restating = parts.Restating(mechanism, entries, may_turn=may_turn)
    links = tuple(_link(mechanism, restating, node) for node in nodes)

    restated: dict[str, tuple[Part, ...]] = {}
    sources: dict[str, list[int]] = {}
    for kind in PART_KINDS:
        own = [restating.part((kind, index)) for index in range(len(mechanism.parts[kind]))]
        keys = [
            [-float(_first_link(part)), *parts.key(part), mechanism.uses.get((kind, n), "")]
            for n, part in enumerate(own)
        ]
        sources[kind] = [
            index for equals in ties(range(len(own)), keys.__getitem__) for index in equals
        ]
        restating.numbers |= {(kind, index): number for number, index in enumerate(sources[kind])}
        restated[kind] = tuple(own[index] for index in sources[kind])
    world = entries[0].b_from_a[:3, :3]
    result = replace(
        mechanism,
        links=links,
        parts=restated,
        options=replace(
            mechanism.options,
            mounts=tuple(replace(m, vectors=m.vectors @ world.T) for m in mechanism.options.mounts),
        ),
        gravity=None if mechanism.gravity is None else world @ mechanism.gravity,
        collides=(
            None
            if mechanism.collides is None
            else mechanism.collides[np.ix_(sources["geom"], sources["geom"])]
        ),
        bodies=(),
    )
    return Form(result, entries, sources)


def _first_link(part: Part) -> int:
    return part.mounts[0].link if part.mounts else 0


def _link(mechanism: Mechanism, restating: parts.Restating, node: Node) -> Link:
    link, frame = mechanism.links[node.index], node.entry.b_from_a
    return replace(
        link,
        parent=restating.links[link.parent].b if node.index else -1,
        joint=restating.part(("joint", node.index)),
        parent_from_link=node.placement,
        axis=node.entry.sign * frame[:3, :3] @ link.axis,
        ref=0.0,
        inertia=link.inertia.moved(frame),
        anchor_in_body=spatial.ORIGIN,
    )
