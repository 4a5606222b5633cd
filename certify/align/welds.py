"""Which joints are the extra ones, where one of them may have been welded.

The rough search weighs each link by itself, so it cannot see that two bodies together match one.
It also takes a link's frame from its own children. Searching again with a joint held mends both.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from certify.align import rearranging
from certify.align.nearest import likely_pairings
from certify.align.pairings import Pairing
from certify.align.rough import RoughSearch
from certify.core.model.mechanism import Mechanism

#: Each joint that is held costs a search. Together these may try about this many placings.
_MAX_EFFORT = 600

#: Where links earn this much on average, no chain is paired one joint off.
_GOOD_GAIN = 0.8

#: How many choices of the extra joints are each settled and judged.
_MAX_WAYS = 3

#: The pairings of a search that earns this much less than the best are not judged.
_CLEARLY_WORSE = 0.05


class _Search(NamedTuple):
    """What a search earned, and its pairings by the links' first numbers."""

    gain: float
    pairings: list[Pairing]


class _Suspect(NamedTuple):
    """A hinge or slide of A (side 0) or B, and how many joints lie between it and a lone one."""

    distance: int
    side: int
    link: int


def ways_to_leave_out(rough: RoughSearch) -> list[Pairing]:
    """The best pairing, and those of its size that take other joints for the extra ones."""
    plain = _Search(rough.gain, likely_pairings(rough))
    searches = [plain, *_with_one_held(rough, plain.pairings[0])]
    searches.sort(key=lambda search: -search.gain)
    best, found = searches[0], dict[object, Pairing]()
    for search in searches:
        for pairing in search.pairings if search.gain > best.gain - _CLEARLY_WORSE else ():
            if len(pairing.partners) == len(best.pairings[0].partners):
                ends = frozenset(pairing.partners), frozenset(pairing.partners.values())
                found.setdefault(ends, pairing)
    return list(found.values())[:_MAX_WAYS]


def _with_one_held(rough: RoughSearch, pairing: Pairing) -> Iterator[_Search]:
    problem = rough.problem
    if problem.given.binds:
        return
    suspects = [
        *_suspects(0, problem.a, set(pairing.partners)),
        *_suspects(1, problem.b, set(pairing.partners.values())),
    ]
    if rough.gain > _GOOD_GAIN * len(pairing.partners):
        suspects = [suspect for suspect in suspects if suspect.distance <= 1]
    for _, side, index in sorted(suspects)[: _MAX_EFFORT // rough.effort]:
        sides = [problem.a, problem.b]
        numbers = [list(range(len(mechanism.links))) for mechanism in sides]
        numbers[side].remove(index)
        held = {index: sides[side].links[index].ref}
        sides[side] = rearranging.holding(sides[side], held).compared
        yield _renumbered(RoughSearch(replace(problem, a=sides[0], b=sides[1])), *numbers)


def _suspects(side: int, mechanism: Mechanism, paired: set[int]) -> list[_Suspect]:
    """The joints without a partner, their children, and those on the way to them."""
    links, distances = mechanism.links, dict[int, int]()
    for lone in set(range(len(links))) - paired:
        for child in mechanism.children[lone]:
            distances.setdefault(child, 1)
        index, distance = lone, 0
        while index > 0 and distance < distances.get(index, len(links)):
            distances[index] = distance
            index, distance = links[index].parent, distance + 1
    return [
        _Suspect(distance, side, index)
        for index, distance in distances.items()
        if links[index].is_scalar
    ]


def _renumbered(rough: RoughSearch, numbers_a: list[int], numbers_b: list[int]) -> _Search:
    pairings = [
        Pairing(
            {numbers_a[a]: numbers_b[b] for a, b in pairing.partners.items()},
            {numbers_a[a]: frames for a, frames in pairing.frames.items()},
        )
        for pairing in likely_pairings(rough)
    ]
    return _Search(rough.gain, pairings)
