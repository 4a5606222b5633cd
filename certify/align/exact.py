"""The complete search: find a map that holds, and count its equals."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from certify import spatial
from certify.align import couplings, parts
from certify.align.problem import Problem
from certify.align.tree import Fit, TreeSearch
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Audit, audit
from certify.core.model.layers import Layer
from certify.tasks import every_choice, run

#: Up to this many symmetric maps are each audited, and with many more, up to this many links.
MAX_ENUMERATED, _MAX_AUDITED_LINKS = 64, 4000

#: Offsets that would mend a coupling are sought in this many maps, and this many are tried.
_MENDED_MAPS, _MAX_MENDS = 8, 16


@dataclass(frozen=True)
class Attempt:
    """A witness under which every link agrees. Parts that span links may not.

    Attributes:
        symmetries: How many discrete maps do as well, this one included.
        counted: Whether that is all of them, or only those that were tried.
    """

    pair: Comparison
    audit: Audit
    search: TreeSearch
    symmetries: int = 1
    counted: bool = True

    @property
    def holds(self) -> bool:
        return not self.audit.failures

    @property
    def badness(self) -> tuple[int, int, int]:
        """The parts that fail, those that act on other parts than they should, and all failures."""
        failures = self.audit.failures
        misdirected = sum(finding.gap.field == "refs" for finding in failures)
        return len({(finding.a, finding.b) for finding in failures}), misdirected, len(failures)


def exact(problem: Problem) -> Attempt | None:
    """The best attempt; None if no way of pairing the links leaves them all in agreement."""
    tried: list[Attempt] = []
    best = _best(TreeSearch(problem), tried)
    if best is None or best.holds:
        return best and _along_start_pose(best)
    # Where couplings fail, pin the offsets that would mend them and search again.
    unpinned = {index for index, pins in enumerate(problem.marks[0].pins) if not pins}
    tried.sort(key=lambda attempt: sum(not f.gap.fitted for f in attempt.audit.failures))
    mends = (
        offsets
        for attempt in tried[:_MENDED_MAPS]
        for offsets in couplings.mending_offsets(
            attempt.pair, attempt.audit.failures, unpinned, problem.tolerance
        )
    )
    for offsets in itertools.islice(mends, _MAX_MENDS):
        found = _best(TreeSearch(replace(problem, coupled=offsets)), [])
        if found and found.holds:
            return _along_start_pose(replace(found, counted=found.counted and len(tried) == 1))
        if found and found.badness < best.badness:
            best = replace(found, search=best.search)
    return best


def _best(search: TreeSearch, tried: list[Attempt]) -> Attempt | None:
    """Try each map, into `tried`: parts that span links may tell apart what the tree cannot."""
    if not (roots := run(search.fits(0, 0, None))):
        return None
    total, coupled = sum(root.count for root in roots), _is_coupled(search.problem)
    for witness in every_choice(partial(_witness, search, roots)):
        pair, ambiguous = parts.completed(search.problem, witness)
        search.ambiguous |= ambiguous
        tried.append(Attempt(pair, audit(pair, search.problem.tolerance), search))
        is_costly = total > MAX_ENUMERATED and len(tried) * len(witness.links) > _MAX_AUDITED_LINKS
        if len(tried) == MAX_ENUMERATED or is_costly or not coupled:
            break
    best = min(tried, key=lambda attempt: attempt.badness)
    if not coupled:
        return replace(best, symmetries=total, counted=not search.cut_short)
    equals = sum(attempt.badness == best.badness for attempt in tried)
    return replace(best, symmetries=equals, counted=len(tried) == total and not search.cut_short)


def _is_coupled(problem: Problem) -> bool:
    """Whether anything but the tree and each link's own parts could break a symmetry."""
    a = problem.a
    for part in map(a.__getitem__, problem.outlines[0].spanning):
        links = {mount.link for mount in part.mounts}
        if part.refs or len(links) > 1 or "links" not in part.groups:
            return True
    has_filters = a.collides is not None and Layer.CONTACT in problem.layers
    return has_filters and (a.excludes or problem.b.excludes)


def _witness(search: TreeSearch, roots: list[Fit], choose: Callable[[int], int]) -> Witness:
    """One of the maps that the fits allow. Choosing 0 throughout gives the preferred one."""
    witness, waiting = Witness(), [roots[choose(len(roots))]]
    while waiting:
        fit = waiting.pop()
        witness.links[fit.a] = fit.entry
        witness.parts.update(fit.parts)
        for twins in fit.twins:
            unused = list(twins.b)
            for child, usual, options in zip(twins.a, twins.b, twins.fits, strict=True):
                partner = unused.pop(choose(len(unused)))
                if partner != usual:
                    options = run(search.fits(child, partner, fit.entry))
                waiting += [options[choose(len(options))]] if options else []
    return witness


def _along_start_pose(found: Attempt) -> Attempt:
    """Where nothing fixes the world's frame, let it carry a free robot's start pose across."""
    pair, tolerance = found.pair, found.search.problem.tolerance
    free = next((n for n in pair.a.children[0] if pair.a.links[n].type == "free"), None)
    if free is None or 0 not in found.search.proposer.loose:
        return found
    entry, world = pair.witness.links[free], pair.witness.links[0]
    frame = pair.b.links[entry.b].parent_from_link @ entry.b_from_a
    frame = spatial.tidy(frame @ spatial.inverse(pair.a.links[free].parent_from_link))
    if spatial.norm(frame - world.b_from_a) < tolerance:
        return found
    links = pair.witness.links | {0: world._replace(b_from_a=frame)}
    moved = replace(pair, witness=Witness(links, pair.witness.parts))
    result = audit(moved, tolerance)
    is_worse = result.largest_residual > 2 * found.audit.largest_residual + 1e-12
    return found if result.failures or is_worse else replace(found, pair=moved, audit=result)
