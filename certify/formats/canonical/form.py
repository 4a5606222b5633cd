"""The canonical form of a mechanism: its links and parts, restated and in canonical order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from certify.core.gauge.apply import apply
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.model.mechanism import PART_KINDS, Mechanism
from certify.core.model.part import Part, Ref
from certify.formats.canonical import parts
from certify.formats.canonical.links import Chooser, Node
from certify.formats.canonical.order import ties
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
    coupled = mechanism.excludes or chooser.outline.spanning
    forms = every_choice(partial(_labelled, chooser, roots, may_turn))
    return ties(itertools.islice(forms, MAX_LABELLINGS if coupled else 1), Form.key)[0][0]


def _labelled(
    chooser: Chooser, roots: list[Node], may_turn: bool, choose: Callable[[int], int]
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
    mechanism = chooser.mechanism
    witness = Witness({node.index: node.entry._replace(b=new) for new, node in enumerate(nodes)})
    sources = {kind: _ordered(chooser, witness, kind, may_turn) for kind in PART_KINDS}
    result = apply(witness, mechanism)
    links = tuple(
        replace(link, joint=parts.tidied(link.joint), parent_from_link=node.placement, ref=0.0)
        for link, node in zip(result.links, nodes, strict=True)
    )
    tidied = {kind: list(map(parts.tidied, result.parts(kind))) for kind in PART_KINDS}
    return Form(result.with_parts(tidied, links=links), witness.links, sources)


def _ordered(chooser: Chooser, witness: Witness, kind: str, may_turn: bool) -> list[int]:
    """Direct and number the parts of one kind in the witness. Returns their old numbers."""
    mechanism, keys = chooser.mechanism, []
    for number in range(len(mechanism.parts(kind))):
        part = parts.direct(witness, mechanism, Ref(kind, number), may_turn)
        keys.append(
            [-float(_first_link(part)), *parts.key(part), chooser.outline.uses[Ref(kind, number)]]
        )
    order = [number for equals in ties(range(len(keys)), keys.__getitem__) for number in equals]
    for new, old in enumerate(order):
        witness.parts[Ref(kind, old)] = witness.parts[Ref(kind, old)]._replace(b=new)
    return order


def _first_link(part: Part) -> int:
    return part.mounts[0].link if part.mounts else 0
