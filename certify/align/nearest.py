"""The map that explains a difference best, between mechanisms whose trees have one shape."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from certify.align import couplings, likeness, parts, story
from certify.align.candidates import Candidates
from certify.align.counterparts import Counterparts
from certify.align.exact import exact
from certify.align.guesses import unsettled
from certify.align.pairings import Pairing
from certify.align.problem import Problem
from certify.align.rough import RoughSearch
from certify.align.settling import Settled, settled
from certify.align.story import Conventions
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding, audit
from certify.core.model.invariants import first_differing
from certify.core.model.layers import RANKED, Layer
from certify.core.model.part import Ref

#: How many pairings that look about equally right are each settled, and with how many links in all.
_MAX_PAIRINGS, _MAX_LINKS = 8, 400

#: The kernel judges those whose stories seem to be within this many edits of the shortest.
_WORTH_JUDGING = 4.0

#: What a joint that is paired with one of another name counts for, where most keep their names
#: and where they do not.
_RENAMED, _RENAMED_ANYWAY, _NAMES_ARE_KEPT = 0.25, 0.002, 0.4

#: Faults that differ by less than this many edits are as few.
_AS_FEW = 0.05

#: Offsets that differ by this share of a joint's scale are other zeros.
_OTHER_ZERO = 0.25

#: How many sets of offsets that would mend a coupling are tried.
_MAX_MENDS = 3


@dataclass(frozen=True, eq=False)
class Nearest:
    """A map with its failures.

    Attributes:
        rivals: Maps that pair other links, and whose faults are about as few.
        charged_to: As in `Alignment`.
    """

    rough: RoughSearch
    pairing: Pairing
    pair: Comparison
    failures: list[Finding]
    prices: Conventions
    contested: dict[int, set[str]] = field(default_factory=dict)
    rivals: tuple[Nearest, ...] = ()
    charged_to: dict[Layer, Layer] = field(default_factory=dict)

    @cached_property
    def faults(self) -> float:
        """The length of the story, without its conventions."""
        return story.faults_length(self.pair, self.failures)

    @cached_property
    def changes(self) -> Conventions:
        signs = zeros = frames = 0.0
        for a, entry in self.pair.witness.links.items():
            link = Counterparts(self.rough.problem, a, entry.b)
            signs += entry.sign < 0
            zeros += entry.offset not in (0.0, link.written_offset(entry.sign))
            frames += link.moves_frame(entry.b_from_a[None])[0]
        return Conventions(signs, zeros, frames)

    @cached_property
    def names_kept(self) -> float:
        """How many joints keep their names. One that keeps half its words counts as a half."""
        partners = self.pairing.partners.items()
        return sum(likeness.of_names(self.rough.problem, a, b) for a, b in partners if a)

    @property
    def failing_layers(self) -> set[Layer]:
        return {failure.gap.layer for failure in self.failures}

    @cached_property
    def guesses(self) -> dict[int, set[str]]:
        """For links of A, which of `sign` and `zero` are guesses."""
        found = unsettled(self.rough, self.pair.witness)
        for a, words in self.contested.items():
            found.setdefault(a, set()).update(words)
        return found


def lengths(maps: list[Nearest]) -> list[float]:
    """The lengths of rival stories, at one price for each convention."""
    prices = Conventions(*np.max([found.prices for found in maps], axis=0))
    joints = max(len(found.pairing.partners) for found in maps) - 1
    keeps_names = max(found.names_kept for found in maps) > _NAMES_ARE_KEPT * joints
    name = _RENAMED if keeps_names else _RENAMED_ANYWAY
    return [
        round(found.faults + found.changes.length(prices) + name * (joints - found.names_kept), 6)
        for found in maps
    ]


def likely_pairings(rough: RoughSearch) -> list[Pairing]:
    return rough.pairings(max(1, min(_MAX_PAIRINGS, _MAX_LINKS // len(rough.problem.a.links))))


def whole_pairings(rough: RoughSearch) -> list[Pairing]:
    """Those that leave no link out."""
    counts = {len(rough.problem.a.links), len(rough.problem.b.links)}
    return [pairing for pairing in likely_pairings(rough) if counts == {len(pairing.partners)}]


def nearest(rough: RoughSearch, pairings: list[Pairing], seed: Witness | None = None) -> Nearest:
    """The map with the shortest story: with one of these pairings, or with that of a `seed`."""
    if seed:
        pairings = [*pairings, Pairing.of(seed)]
    maps = [settled(Candidates(rough, pairing)) for pairing in pairings]
    shortest = min(found.length for found in maps)
    judged = [
        _judged(rough, pairing, found)
        for pairing, found in zip(pairings, maps, strict=True)
        if found.length < shortest + _WORTH_JUDGING
    ]
    if seed:
        judged.append(_with_witness(judged[0], seed))
    return _with_couplings_mended(_best(judged))


def _judged(rough: RoughSearch, pairing: Pairing, found: Settled) -> Nearest:
    pair, _ = parts.completed(rough.problem, found.witness)
    failures = audit(pair, rough.problem.tolerance).failures
    return Nearest(rough, pairing, pair, failures, found.prices, found.contested)


def _with_witness(found: Nearest, witness: Witness) -> Nearest:
    links = Witness(witness.links)
    return _judged(found.rough, Pairing.of(links), Settled(links, 0.0, found.prices, {}))


def _best(maps: list[Nearest]) -> Nearest:
    """The map with the shortest story. What a close story has otherwise is contested."""
    ranked = sorted(zip(lengths(maps), maps, strict=True), key=lambda entry: entry[0])
    (shortest, best), rivals = ranked[0], dict[object, Nearest]()
    contested = {a: set(words) for a, words in best.contested.items()}
    for length, rival in ranked[1:]:
        if rival.pairing.partners == best.pairing.partners:
            continue
        if abs(rival.faults - best.faults) < _AS_FEW:
            rivals.setdefault(frozenset(rival.pairing.partners.items()), rival)
        if length < shortest + story.CLOSE:
            is_symmetry = abs(rival.faults - best.faults) < 1e-3
            for a, words in _departures(best.pair, rival.pair, is_symmetry).items():
                contested.setdefault(a, set()).update(words)
    return replace(best, contested=contested, rivals=tuple(rivals.values()))


def _departures(best: Comparison, rival: Comparison, is_symmetry: bool) -> dict[int, set[str]]:
    """What another map has otherwise. Under a symmetry, either partner is right."""
    found = {}
    for a, entry in best.witness.links.items():
        rivals_entry = rival.witness.links[a]
        if not best.a.links[a].is_scalar:
            continue
        if entry.b != rivals_entry.b:
            if not is_symmetry:
                found[a] = {"sign", "zero"}
        elif entry.sign != rivals_entry.sign:
            found[a] = {"sign"}
        elif abs(entry.offset - rivals_entry.offset) > _OTHER_ZERO * best.span(Ref("joint", a)):
            found[a] = {"zero"}
    return found


def _with_couplings_mended(best: Nearest) -> Nearest:
    """Where a zero is a guess, let a tendon or an equality settle it."""
    if best.failing_layers.isdisjoint({Layer.CONSTRAINTS, Layer.ACTUATION}):
        return best
    problem = best.rough.problem
    if not problem.a.tendons and not problem.a.equalities:
        return best
    free = {a for a, words in best.guesses.items() if "zero" in words}
    mends = couplings.mending_offsets(best.pair, best.failures, free, problem.tolerance)
    for offsets in itertools.islice(mends, _MAX_MENDS):
        rough = best.rough.with_couplings(offsets)
        pairing = Pairing.of(best.pair.witness)
        found = _judged(rough, pairing, settled(Candidates(rough, pairing)))
        if found.faults < best.faults - story.CLOSE:
            return replace(found, rivals=best.rivals)
    return best


def ranked(best: Nearest, layers: tuple[Layer, ...]) -> Nearest:
    """Let the layers agree in their order, as far as any map allows.

    A map that lets one more layer agree is taken unless its story is longer and has new faults.
    Then the shorter story stays, and its faults in that layer are charged to a later one.
    """
    order = [layer for layer in RANKED if layer in layers]
    holding = best
    for count, layer in enumerate(order, 1):
        if layer in holding.failing_layers:
            witness = _holding(best.rough.problem, tuple(order[:count]), best.pair.witness)
            if witness is None:
                order = order[: count - 1]
                break
            holding = _with_witness(best, witness)
    if holding is best:
        return best
    known = set(map(story.fault_of, best.failures))
    new = {f.gap.layer for f in holding.failures if story.fault_of(f) not in known}
    length_of_best, length_of_holding = lengths([best, holding])
    later = [layer for layer in RANKED if layer in new and layer in layers]
    contested = {}
    if later and abs(length_of_holding - length_of_best) < story.CLOSE:
        contested = _departures(best.pair, holding.pair, is_symmetry=False)
    if not later or length_of_holding < length_of_best + _AS_FEW:
        return replace(holding, rivals=best.rivals, contested=contested)
    charged_to = {layer: later[0] for layer in order if layer in best.failing_layers}
    return replace(best, contested=best.contested | contested, charged_to=charged_to)


def _holding(problem: Problem, layers: tuple[Layer, ...], near: Witness) -> Witness | None:
    """A map near another one, under which these layers agree."""
    if first_differing(problem.a, problem.b, layers, problem.tolerance):
        return None
    attempt = exact(replace(problem, layers=layers, near=near))
    return attempt.pair.witness if attempt and attempt.holds else None
