"""What the rough search finds, and the pairings of whole trees that can be read off it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from certify.core.gauge.witness import Witness
from certify.spatial import Array

#: Pairings are kept whose loss against the best is below this much, and this much a link.
_MARGIN, _MARGIN_A_LINK = 0.05, 0.015

#: Several departures may give one pairing, so this many are read for each that is asked for.
_DEPARTURES_A_PAIRING = 4


@dataclass(eq=False)
class Placing:
    """Two links under one frame change, with the best pairing of what hangs on them.

    Attributes:
        size: The number of links in A's subtree.
        is_sure: No joint on the way to them sits badly.
        gain: What the bodies and everything below earn.
        branches: The limbs that are paired.
        rivals: Every pair of limbs that was tried, by their links.
        alternatives: For a paired limb of A, branches that leave other joints out instead.
    """

    a: int
    b: int
    frame: Array
    size: int
    is_sure: bool
    gain: float = 0.0
    branches: list[Branch] = field(default_factory=list)
    rivals: dict[tuple[int, int], Branch] = field(default_factory=dict)
    alternatives: list[tuple[int, Branch]] = field(default_factory=list)

    @property
    def limbs(self) -> dict[int, int]:
        return {branch[0].placing.a: branch[0].placing.b for branch in self.branches}


class Option(NamedTuple):
    gain: float
    placing: Placing


#: The ways to place one link of A on one of B, the best first.
Branch = list[Option]


@dataclass(frozen=True)
class Pairing:
    """For each paired link of A, its counterpart and the frame changes that look about right."""

    partners: dict[int, int]
    frames: dict[int, list[Array]]

    @staticmethod
    def of(witness: Witness) -> Pairing:
        partners = {a: entry.b for a, entry in witness.links.items()}
        return Pairing(partners, {a: [entry.b_from_a] for a, entry in witness.links.items()})


class _Departure(NamedTuple):
    """Other branches for some of A's links than the best pairing has."""

    loss: float
    choices: dict[int, Branch]


def margin(size: int) -> float:
    """How much less than the best a limb of this many links may earn, and still be in question."""
    return _MARGIN + _MARGIN_A_LINK * size


def best_pairings(root: Branch, limit: int) -> list[Pairing]:
    """The best pairing, then those that depart from it in one place and lose little."""
    departures = sorted(_departures(root), key=lambda departure: departure.loss)
    found: dict[frozenset[tuple[int, int]], Pairing] = {}
    for departure in [_Departure(0.0, {}), *departures[: _DEPARTURES_A_PAIRING * (limit - 1)]]:
        pairing = _pairing(root, departure.choices)
        found.setdefault(frozenset(pairing.partners.items()), pairing)
    return list(found.values())[:limit]


def poorly_paired(root: Branch, least: float) -> list[int]:
    """The links of A that earn less than this by themselves, in the best pairing."""
    return [
        placing.a
        for (gain, placing), *_ in _walk(root, {})
        if gain - sum(branch[0].gain for branch in placing.branches) < least
    ]


def _walk(root: Branch, choices: dict[int, Branch]) -> Iterator[Branch]:
    """The branches from the root down. `choices` replaces those of some of A's links."""
    waiting, choices = [root], dict(choices)
    while waiting:
        branch = waiting.pop()
        branch = choices.pop(branch[0].placing.a, branch)
        yield branch
        waiting += branch[0].placing.branches


def _pairing(root: Branch, choices: dict[int, Branch]) -> Pairing:
    pairing = Pairing({}, {})
    for branch in _walk(root, choices):
        first = branch[0].placing
        placings = [option.placing for option in _close_to_best(branch)]
        pairing.partners[first.a] = first.b
        pairing.frames[first.a] = [
            placing.frame for placing in placings if placing.limbs == first.limbs
        ]
    return pairing


def _close_to_best(branch: Branch) -> Branch:
    least = branch[0].gain - margin(branch[0].placing.size)
    return [option for option in branch if option.gain >= least]


def _departures(root: Branch) -> Iterator[_Departure]:
    """Another frame for a link, two of its limbs trading partners, or other extra joints."""
    for branch in _walk(root, {}):
        first = branch[0].placing
        for option in _close_to_best(branch)[1:]:
            yield _Departure(branch[0].gain - option.gain, {first.a: [option]})
        yield from _trades(first)
        for a, other in first.alternatives:
            loss = first.rivals[a, first.limbs[a]][0].gain - other[0].gain
            if loss < margin(other[0].placing.size):
                yield _Departure(loss, {a: other})


def _trades(placing: Placing) -> Iterator[_Departure]:
    limbs, rivals = placing.limbs, placing.rivals
    owners = {b: a for a, b in limbs.items()}
    for (a, b), rival in rivals.items():
        owner = owners.get(b, -1)
        if a not in limbs or owner <= a or (traded := rivals.get((owner, limbs[a]))) is None:
            continue
        loss = rivals[a, limbs[a]][0].gain + rivals[owner, b][0].gain
        loss -= rival[0].gain + traded[0].gain
        if loss < margin(rival[0].placing.size) + margin(traded[0].placing.size):
            yield _Departure(loss, {a: rival, owner: traded})
