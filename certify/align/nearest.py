"""The map that explains a difference best, between mechanisms whose trees have one shape."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from certify.align import couplings, likeness, parts
from certify.align.candidates import Candidates
from certify.align.cost import Cost, fault_of
from certify.align.exact import exact
from certify.align.guesses import guesses
from certify.align.joints import Seating
from certify.align.pairings import Pairing
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.align.settling import settled
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding, audit
from certify.core.model.invariants import first_differing
from certify.core.model.layers import RANKED, Layer

#: How many pairings that look about equally right are each settled and judged.
MAX_PAIRINGS = 8

#: How many sets of offsets that would mend a coupling are tried.
_MAX_MENDS = 3


@dataclass(frozen=True, eq=False)
class Nearest:
    """A map with its failures.

    Attributes:
        misfit: As in `Cost`.
        rivals: Maps that pair other links, and do as well.
    """

    rough: RoughSearch
    pairing: Pairing
    pair: Comparison
    failures: list[Finding]
    misfit: float
    rivals: tuple[Witness, ...] = ()

    @cached_property
    def faults(self) -> Counter[Layer]:
        """How many things differ in each layer."""
        things = {(f.a, f.b, *fault_of(f.gap)) for f in self.failures}
        return Counter(layer for _, _, layer, _ in things)

    @property
    def standing(self) -> tuple[list[bool], Cost]:
        """Which layers differ, in their order, and then by how much."""
        return [layer in self.faults for layer in RANKED], Cost.of(self.faults)

    @property
    def preference(self) -> tuple[float, float]:
        """Among maps of one standing: the one that keeps names, then the one that fits best."""
        partners = self.pairing.partners.items()
        named_alike = sum(likeness.of_names(self.rough.problem, a, b) for a, b in partners)
        return -round(named_alike, 6), round(self.misfit, 3)

    @cached_property
    def guesses(self) -> dict[int, tuple[str, ...]]:
        return guesses(self.rough, self.pair.witness, list(self.rivals))


def nearest(rough: RoughSearch, pairings: list[Pairing], seed: Witness | None = None) -> Nearest:
    """The best map with one of these pairings, or with that of a `seed` whose frames are tried.

    A layer is blamed only if no map lets it agree together with the layers before it.
    """
    found = [_judged(Candidates(rough, pairing)) for pairing in pairings]
    if seed:
        found += _from_seed(rough, pairings, seed)
    best = _best(found)
    problem, agreed, all_agree = rough.problem, list[Layer](), True
    for layer in (layer for layer in RANKED if layer in problem.layers):
        if layer in best.faults and (holding := _holding(problem, (*agreed, layer), best)):
            found += _from_seed(rough, pairings, holding, is_binding=all_agree)
            best = _best(found)
        if layer not in best.faults:
            agreed.append(layer)
        elif layer == Layer.KINEMATICS:
            break
        all_agree &= layer in agreed
    return _with_couplings_mended(best)


def _holding(problem: Problem, layers: tuple[Layer, ...], best: Nearest) -> Witness | None:
    """A map near the best one, under which these layers agree."""
    if first_differing(problem.a, problem.b, layers, problem.tolerance):
        return None
    attempt = exact(replace(problem, layers=layers, near=best.pair.witness))
    return attempt.pair.witness if attempt and attempt.holds else None


def _best(found: list[Nearest]) -> Nearest:
    best = min(found, key=lambda own: (own.standing, own.preference))
    equals = {
        tuple(sorted(own.pairing.partners.items())): own.pair.witness
        for own in found
        if own.standing == best.standing and own.pairing.partners != best.pairing.partners
    }
    return replace(best, rivals=tuple(equals.values()))


def _judged(candidates: Candidates) -> Nearest:
    witness, cost = settled(candidates)
    return _audited(candidates.rough, candidates.pairing, witness, cost.misfit)


def _audited(rough: RoughSearch, pairing: Pairing, witness: Witness, misfit: float) -> Nearest:
    pair, _ = parts.completed(rough.problem, witness)
    return Nearest(rough, pairing, pair, audit(pair, rough.problem.tolerance).failures, misfit)


def _from_seed(
    rough: RoughSearch, pairings: list[Pairing], seed: Witness, is_binding: bool = True
) -> list[Nearest]:
    """The seed settled anew; and as it is, in case settling loses what it had.

    Args:
        is_binding: It ignores no layer that ranks before those that it lets agree. Otherwise it
            stands only if its pairing and its frames look about right.
    """
    partners = {a: entry.b for a, entry in seed.links.items()}
    pairing = next((known for known in pairings if known.partners == partners), None)
    if pairing is None and not is_binding:
        return []
    pairing = pairing or Pairing(partners, {a: [own.b_from_a] for a, own in seed.links.items()})
    candidates = Candidates(rough, pairing, seed, trusts_seed=is_binding)
    found = [_judged(candidates)]
    if not candidates.seed_strays:
        found.append(_audited(rough, pairing, Witness(seed.links), float("inf")))
    return found


def _with_couplings_mended(best: Nearest) -> Nearest:
    """Where a zero is a guess, let a tendon or an equality settle it."""
    if not best.faults.keys() & {Layer.CONSTRAINTS, Layer.ACTUATION}:
        return best
    problem = best.rough.problem
    free = {a for a, words in best.guesses.items() if "zero" in words}
    mends = couplings.mending_offsets(best.pair, best.failures, free, problem.tolerance)
    for offsets in itertools.islice(mends, _MAX_MENDS):
        pinned = {problem.a.links[a].joint.name: offset for a, offset in offsets.items()}
        given = replace(problem.given, offsets=problem.given.offsets | pinned)
        for seed in (best.pair.witness, _with_parents_moved(best.pair, offsets)):
            found = _judged(Candidates(best.rough.under(given), best.pairing, seed))
            if found.standing < best.standing:
                return replace(found, rivals=best.rivals)
    return best


def _with_parents_moved(pair: Comparison, offsets: dict[int, float]) -> Witness:
    """The map in which new offsets move the frames of the joints' parents, and not their own."""
    links = dict(pair.witness.links)
    for a, offset in sorted(offsets.items(), reverse=True):
        link, entry = pair.a.links[a], links[a]
        other, above = pair.b.links[entry.b], links[link.parent]
        own = above.b_from_a @ link.parent_from_link
        seating = Seating(link, other, own, other.parent_from_link)
        frame = seating.parent_frame(entry.b_from_a, entry.sign, offset)
        links[a] = entry._replace(offset=offset)
        links[link.parent] = above._replace(b_from_a=frame)
    return Witness(links)
