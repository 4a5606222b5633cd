"""Decide which joints two mechanisms share, and find the nearest map of those."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from certify.align import extras, story
from certify.align.arrangements import CLEARLY_BETTER, Views
from certify.align.extras import Extras
from certify.align.holding import lined_up
from certify.align.nearest import Nearest, lengths, nearest, whole_pairings
from certify.align.pairings import Pairing, poorly_paired
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.align.strangers import strangers
from certify.align.welds import ways_to_leave_out
from certify.core.alignment import Alignment
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.kernel.comparison import relative
from certify.core.model.part import Ref

#: Two joints that earn less than this by themselves may not belong together.
_POOR_GAIN = 0.5

#: Another choice of the extra joints makes guesses of the joints that it pairs otherwise, if its
#: story is no more than this many edits longer.
_CLOSE = 1.0

#: A weld explains two masses if it shrinks their gap to this share.
_EXPLAINED = 0.4


class Shared(NamedTuple):
    """The nearest map of the shared joints, and the views that leave the others out."""

    found: Nearest
    views: Views

    @property
    def links(self) -> dict[int, LinkMap]:
        """The map of the links, in the numbers that they have before any is left out."""
        return Alignment(self.views.a, self.views.b, self.found.pair).witness.links


def shared_joints(rough: RoughSearch) -> Shared:
    ways = ways_to_leave_out(_reopened(rough))
    whole = whole_pairings(rough)[:1]
    if whole and all(len(way.partners) < len(whole[0].partners) for way in ways):
        ways += whole
    best = _shortest([_with_extras(rough, pairing) for pairing in ways])
    if pairing := _without_welded_strangers(best):
        best = _shortest([best, _with_extras(rough, pairing)])
    doubted = {a: {"sign", "zero"} for a in strangers(best.found)}
    return best._replace(found=replace(best.found, contested=best.found.contested | doubted))


def _without_welded_strangers(shared: Shared) -> Pairing | None:
    """The pairing without the strangers of which one, welded to its parent, explains a mass."""
    pair, left_out = shared.found.pair, set[int]()
    for a in strangers(shared.found):
        link_a, link_b = pair.a.links[a], pair.b.links[pair.witness.links[a].b]
        mass_a = pair.a.links[link_a.parent].inertia.mass
        mass_b = pair.b.links[link_b.parent].inertia.mass
        welded_a, welded_b = mass_a + link_a.inertia.mass, mass_b + link_b.inertia.mass
        gaps = relative(welded_a, mass_b), relative(mass_a, welded_b), relative(welded_a, welded_b)
        if min(gaps) < _EXPLAINED * relative(mass_a, mass_b):
            left_out.add(shared.views.a.as_read(Ref("joint", a)).number)
    if not left_out:
        return None
    links = {a: entry for a, entry in shared.links.items() if a not in left_out}
    return Pairing.of(Witness(links))


def _shortest(options: list[Shared]) -> Shared:
    """Two joints that are left out count as an edit, and as much again as two that are compared."""
    if len(options) == 1:
        return options[0]
    stories = lengths([option.found for option in options])
    counts = [len(option.found.pairing.partners) for option in options]
    a_link = min(length / count for length, count in zip(stories, counts, strict=True))
    totals = [
        length + (story.EXTRA_JOINTS + a_link) * (max(counts) - count)
        for length, count in zip(stories, counts, strict=True)
    ]
    best = options[totals.index(min(totals))]
    contested, links = dict(best.found.contested), best.links
    for total, option in zip(totals, options, strict=True):
        if option is not best and total < min(totals) + _CLOSE:
            partners = {a: entry.b for a, entry in option.links.items()}
            for a, entry in links.items():
                if partners.get(a) != entry.b and best.views.a.read.links[a].is_scalar:
                    contested[best.views.a.joints[a]] = {"sign", "zero"}
    return best._replace(found=replace(best.found, contested=contested))


def _reopened(rough: RoughSearch) -> RoughSearch:
    """Limbs of one shape may still each have a joint that the other lacks."""
    links, doubted = rough.problem.a.links, set[int]()
    for index in poorly_paired(rough.root, _POOR_GAIN):
        while index >= 0 and index not in doubted:
            doubted.add(index)
            index = links[index].parent
    if len(doubted) < 2:
        return rough
    reopened = RoughSearch(rough.problem, doubted)
    return reopened if reopened.gain > rough.gain + CLEARLY_BETTER else rough


def _with_extras(rough: RoughSearch, pairing: Pairing) -> Shared:
    """Hold the extra joints where their files write them, unless elsewhere is a shorter story."""
    problem = rough.problem
    sides = extras.extras_of(problem.a, problem.b, pairing.partners)
    if not sides[0].links and not sides[1].links:
        return Shared(nearest(rough, whole_pairings(rough) or [pairing]), Views.of(problem))
    as_written = _without_extras(problem, pairing, sides)
    if elsewhere := lined_up(sides, as_written.links, pairing.frames, problem.tolerance):
        moved = _without_extras(problem, pairing, elsewhere)
        length_as_written, length_moved = lengths([as_written.found, moved.found])
        if length_moved < length_as_written - story.CLOSE:
            return moved
    return as_written


def _without_extras(problem: Problem, pairing: Pairing, sides: tuple[Extras, Extras]) -> Shared:
    views = Views(sides[0].without(), sides[1].without())
    rough = views.search(problem)
    renumbered = Pairing(
        {views.a.joints[a]: views.b.joints[b] for a, b in pairing.partners.items()},
        {views.a.joints[a]: frames for a, frames in pairing.frames.items()},
    )
    return Shared(nearest(rough, whole_pairings(rough) or [renumbered]), views)
