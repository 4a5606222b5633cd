"""The rotations and reflections that carry a robot onto itself, found from its kinematics."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from certify.align import parts
from certify.align.given import Given
from certify.align.match import match
from certify.align.problem import Problem
from certify.align.tree import Fit, TreeSearch
from certify.core.gauge import apply
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.tasks import Task, run

MIRROR = np.diag([1.0, -1.0, 1.0, 1.0])

#: How many ways to permute the links are kept, for each subtree.
MAX_PERMUTATIONS = 16

Permutation = frozenset[tuple[int, int]]


def mirrored(mechanism: Mechanism) -> Mechanism:
    """The mirror image, in which the same joint positions give the mirrored pose."""
    links = {index: LinkMap(index, MIRROR) for index in range(len(mechanism.links))}
    parts = {ref: PartMap(ref.number) for ref, _ in mechanism.all_parts() if ref.kind != "joint"}
    image = apply.apply(Witness(links, parts), mechanism)
    # A mirror reverses the sense of a turn. Offsets as written keep their part in the scales.
    turned = (
        replace(
            link,
            axis=-link.axis if link.type == "hinge" else link.axis,
            anchor_in_body=original.anchor_in_body,
        )
        for link, original in zip(image.links, mechanism.links, strict=True)
    )
    return replace(image, links=tuple(turned))


def self_maps(problem: Problem, with_identity: bool) -> Iterator[Comparison]:
    """For each permutation of the links that kinematics allows, the map that suits all layers."""
    search = TreeSearch(replace(problem, layers=(Layer.KINEMATICS,)))
    links = problem.a.links
    for permutation in run(_permutations(search, run(search.fits(0, 0, None)))):
        if with_identity or any(a != b for a, b in permutation):
            partners = {links[a].joint.name: links[b].joint.name for a, b in permutation if a}
            given = Given(partners, use_names=False)
            found = match(replace(search.problem, given=given), problem.layers)
            if not found.trees_differ and not found.rearranged:
                yield parts.completed(problem, Witness(found.witness.links))[0]


def _permutations(search: TreeSearch, fits: list[Fit]) -> Task[list[Permutation]]:
    """Those of one subtree, over its fits."""
    found: dict[Permutation, None] = {}
    for fit in fits:
        choices = [[frozenset({(fit.a, fit.entry.b)})]]
        for twins in fit.twins:
            choices.append([])
            for order in itertools.islice(itertools.permutations(twins.b), MAX_PERMUTATIONS):
                limbs = []
                for a, b in zip(twins.a, order, strict=True):
                    below = yield search.fits(a, b, fit.entry)
                    limbs.append((yield _permutations(search, below)))
                choices[-1] += _unions(limbs)
        found |= dict.fromkeys(_unions(choices))
    return list(found)[:MAX_PERMUTATIONS]


def _unions(choices: list[list[Permutation]]) -> list[Permutation]:
    picks = itertools.islice(itertools.product(*choices), MAX_PERMUTATIONS)
    return [frozenset[tuple[int, int]]().union(*pick) for pick in picks]
