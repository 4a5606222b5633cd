"""Find the best witness between two mechanisms, and count its equals."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from certify import spatial
from certify.gauge.witness import Witness
from certify.match import couplings
from certify.match.parts import PartPairing
from certify.match.tree import Fit, TreeSearch
from certify.mechanism.invariants import must_differ
from certify.mechanism.model import LAYERS, Mechanism
from certify.tasks import every_choice, run
from certify.verify.comparison import Comparison
from certify.verify.obligations import Audit, Finding, audit

#: Up to this many symmetric maps are each put to the verifier.
MAX_ENUMERATED = 64
_MAX_MENDS = 16

#: Most pairs differ in one or two parts, and a search that knows it is far quicker.
_LIMITS = (1.7, 3.5, math.inf)


@dataclass(frozen=True)
class Match:
    """The best witness found.

    Attributes:
        symmetries: How many discrete maps do as well, this one included.
        counted: Whether that is all of them, or only those that were tried.
        doubt: Why a better witness might exist although this one fails.
    """

    pair: Comparison
    audit: Audit
    symmetries: int = 1
    counted: bool = True
    doubt: str | None = None


def match(
    a: Mechanism, b: Mechanism, layers: tuple[str, ...], tolerance: float, by_name: bool = True
) -> Match:
    """`by_name`: let names break ties between maps that are equally good."""
    search = TreeSearch(a, b, layers, tolerance, by_name)
    best = _strict(search)
    if best and not best.audit.failures and (layers == LAYERS or _is_unique(best, search)):
        return _along_start_pose(best, search)
    candidates = [best] if best else []
    if layers != LAYERS:  # The other layers say which of many valid maps is the natural one.
        hinted = replace(match(a, b, LAYERS, tolerance, by_name).pair, layers=layers)
        found = Match(hinted, audit(hinted, tolerance))
        candidates.insert(0, replace(best, pair=hinted, audit=found.audit) if best else found)
    if all(candidate.audit.failures for candidate in candidates) and not best:
        cheapest = next(filter(None, (run(search.fits(0, 0, None, limit)) for limit in _LIMITS)))
        candidates += filter(None, [_mended(search, cheapest)])
    best = min(candidates, key=lambda candidate: _badness(candidate.audit))
    return replace(best, doubt=_doubt(best, search)) if best.audit.failures else best


def _strict(search: TreeSearch) -> Match | None:
    return _mended(search, run(search.fits(0, 0, None)))


def _mended(search: TreeSearch, roots: list[Fit]) -> Match | None:
    """Where couplings fail, pin the offsets that would mend them and search again."""
    tried: list[Match] = []
    best = _best(search, roots, tried)
    if best is None or not best.audit.failures:
        return best
    mends = (
        (found.pair.witness, offsets)
        for found in sorted(
            tried, key=lambda found: sum(not f.gap.fitted for f in found.audit.failures)
        )[:8]
        for offsets in couplings.mending_offsets(
            found.pair, search.marks, found.audit.failures, search.tolerance
        )
    )
    for witness, offsets in itertools.islice(mends, _MAX_MENDS):
        pair = search.pair
        again = TreeSearch(pair.a, pair.b, tuple(pair.layers), search.tolerance, search.by_name)
        for joint, offset in offsets.items():
            again.marks[0].pins[joint]["coupled"] = 0.0
            again.marks[1].pins[witness.links[joint].b]["coupled"] = offset
        found = _best(again, run(again.fits(0, 0, None, 1.05 * roots[0].cost)), [])
        if found and _badness(found.audit) < _badness(best.audit):
            best = (
                replace(found, counted=found.counted and len(tried) == 1)
                if not found.audit.failures
                else found
            )
            if not best.audit.failures or roots[0].cost:
                break
    return best


def _is_unique(found: Match, search: TreeSearch) -> bool:
    return found.symmetries == 1 and not search.proposer.loose


def _badness(result: Audit) -> tuple[int, int]:
    return len({(finding.a, finding.b) for finding in result.failures}), len(result.failures)


def _best(search: TreeSearch, roots: list[Fit], found: list[Match]) -> Match | None:
    """Try each map, into `found`: parts that span links may tell apart what the tree cannot."""
    if not roots:
        return None
    total = sum(root.count for root in roots)
    coupled = _is_coupled(search)
    for witness in every_choice(partial(_witness, search, roots)):
        pair = _completed(search, witness)
        found.append(Match(pair, audit(pair, search.tolerance)))
        if len(found) == MAX_ENUMERATED or not coupled:
            break
        if total > MAX_ENUMERATED and len(found) * len(witness.links) > 4000:
            break
    best = min(found, key=lambda candidate: _badness(candidate.audit))
    equals = sum(_badness(candidate.audit) == _badness(best.audit) for candidate in found)
    if not coupled:
        return replace(best, symmetries=total, counted=not search.cut_short)
    return replace(best, symmetries=equals, counted=len(found) == total and not search.cut_short)


def _is_coupled(search: TreeSearch) -> bool:
    """Whether anything but the tree and each link's own parts could break a symmetry."""
    a = search.pair.a
    for part in map(a.__getitem__, search.graphs[0].spanning):
        if (
            part.refs
            or len({mount.link for mount in part.mounts}) > 1
            or "links" not in part.groups
        ):
            return True
    if a.collides is None or "contact" not in search.pair.layers:
        return False
    return a.excludes or search.pair.b.excludes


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
                other = unused.pop(choose(len(unused)))
                if other != usual:
                    options = run(search.fits(child, other, fit.entry))
                waiting += [options[choose(len(options))]] if options else []
    return witness


def _completed(search: TreeSearch, witness: Witness) -> Comparison:
    """Add the parts that span links, and those that found no counterpart on their own link."""
    pair = replace(search.pair, witness=Witness(dict(sorted(witness.links.items())), witness.parts))
    taken = set(map(witness.image, witness.parts))
    pairing = PartPairing(pair, search.tolerance, False, search.by_name)
    pairing.match(
        [ref for ref in search.marks[0].refs if ref not in witness.parts],
        [ref for ref in search.marks[1].refs if ref not in taken],
        anywhere=True,
    )
    search.ambiguous |= pairing.ambiguous
    return pair


def _along_start_pose(found: Match, search: TreeSearch) -> Match:
    """Where nothing fixes the world's frame, let it carry a free robot's start pose across."""
    pair = found.pair
    free = next((n for n in pair.a.children[0] if pair.a.links[n].type == "free"), None)
    if free is None or 0 not in search.proposer.loose:
        return found
    entry, world = pair.witness.links[free], pair.witness.links[0]
    frame = pair.b.links[entry.b].parent_from_link @ entry.b_from_a
    frame = spatial.tidy(frame @ spatial.inverse(pair.a.links[free].parent_from_link))
    if spatial.norm(frame - world.b_from_a) < search.tolerance:
        return found
    links = pair.witness.links | {0: world._replace(b_from_a=frame)}
    moved = replace(pair, witness=Witness(links, pair.witness.parts))
    result = audit(moved, search.tolerance)
    worse = max(result.residuals.values()) > 2 * max(found.audit.residuals.values()) + 1e-12
    return found if result.failures or worse else replace(found, pair=moved, audit=result)


def _doubt(found: Match, search: TreeSearch) -> str | None:
    """A verdict of `different` needs one failure that no other choice of ours could mend."""
    reasons = [_excuse(failure, found, search) for failure in found.audit.failures]
    open_ = all(reasons) and not must_differ(
        found.pair.a, found.pair.b, found.pair.layers, search.tolerance
    )
    return reasons[0] if open_ else None


def _excuse(failure: Finding, found: Match, search: TreeSearch) -> str | None:
    gap = failure.gap
    if gap.fitted and gap.size < 2 * search.tolerance:
        return (
            f"the {gap.quantity} is off by {gap.size:.2g} of its scale, too near the tolerance to "
            "rule out a map that fits better. Pass a smaller or a larger --tol"
        )
    spans = gap.quantity == "collision filter" or any(
        ref in graph.spanning for ref, graph in zip(failure[:2], search.graphs, strict=True)
    )
    if not (spans or (search.ambiguous and gap.quantity.endswith(("target", "geoms")))):
        return None
    if not found.counted or search.ambiguous:
        return "there are too many symmetric parts to try every way of pairing them"
    links = found.pair.a.links
    if gap.quantity == "relative orientation" and failure.a:
        for index in {
            mount.link for mount in found.pair.a[failure.a].mounts
        } & search.proposer.loose - {0}:
            return f"nothing but a weld fixes the frame of the round link {links[index].name}"
    for joint in (
        couplings.joints_behind(found.pair.a, failure.a) if failure.a and gap.fitted else ()
    ):
        index = -1 if search.marks[0].pins[joint] else joint
        while index >= 0:
            if index in search.proposer.loose:
                return (
                    "nothing but a tendon or an equality fixes the zero of"
                    f" {links[joint].joint.name}, and no zero that we tried suits it"
                )
            index = -1 if links[index].type == "free" else links[index].parent
    return None


def completed(a: Mechanism, b: Mechanism, witness: Witness, tolerance: float) -> Match:
    """Finish a witness that pairs the links already. The search only counts its equals."""
    search = TreeSearch(a, b, LAYERS, tolerance, by_name=True)
    pair = _completed(search, witness)
    own = Match(pair, audit(pair, tolerance))
    searched = _strict(search)
    if searched is None or own.audit.failures:
        return own
    return replace(own, symmetries=searched.symmetries, counted=searched.counted)
