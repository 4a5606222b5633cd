"""Find the suspects that explain a gap, with few runs. Nothing here knows of robots.

1. Start from the hybrid that is like A in all, and give it back B's values, a layer or half a layer
   at a time, wherever the score stays. What cannot be given back is needed to repair B.
2. Try each of those both ways: B with it from A, and A with it from B.
3. If one repairs B and yet does not harm A, look for the others that it needs to do harm.
4. Share the gap out among them.
5. Narrow each cause down to the parts that matter.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice

import numpy as np

from certify.bench.why.pieces import Mix, Piece, Suspect, mix_of
from certify.bench.why.shares import Share, share_of, spread_of
from certify.spatial import Array

#: The scores of these hybrids from the first so many starts.
Scores = Callable[[Sequence[Mix], int], list[Array]]

#: All of these are shares of the gap. Suspects are let go if that changes the score by less than
#: the first, as long as all that were let go change it by less than the second.
_NEGLIGIBLE, _NEGLIGIBLE_IN_ALL = 0.08, 0.2

#: However noisy the runs are, a change of this much is never let go.
_NEVER_NEGLIGIBLE = 0.4

#: A cause has at least the first share, or the second if its interval takes in zero.
_LEAST_SHARE, _LEAST_UNSURE_SHARE = 0.05, 0.25

#: A suspect needs others if its harm to A is less than this part of its repair of B.
_DEPENDENT = 0.25

#: A cause with less than the first share is not narrowed down. The parts that are named keep all
#: but the second of its effect.
_WORTH_NARROWING, _LOST_IN_NARROWING = 0.25, 0.15

_MOST_ACCOMPLICES, _MOST_PAIRS, _MOST_NARROWINGS = 3, 6, 14


@dataclass
class Culprit:
    """One suspect, or several that matter only together.

    Attributes:
        harmed: The scores of A with B's values for it. They are run for a large share only.
        repaired: The scores of B with A's values for it.
        pieces: Those that matter, where they are fewer than a suspect's.
    """

    suspects: tuple[Suspect, ...]
    share: Share
    harmed: Array | None
    repaired: Array
    pieces: dict[Suspect, tuple[Piece, ...]] = field(default_factory=dict)


def counts(share: Share) -> bool:
    """Whether it is large and sure enough to be named."""
    return abs(share.value) >= (_LEAST_UNSURE_SHARE if share.may_be_zero else _LEAST_SHARE)


class Search:
    """`gaps` are A's score less B's, start by start. Shares are shares of their mean."""

    def __init__(self, scores: Scores, suspects: Sequence[Suspect], gaps: Array) -> None:
        self._scores, self._suspects, self._gaps = scores, list(suspects), gaps
        self._everything, self._starts = mix_of(suspects), len(gaps)
        self._gap = float(gaps.mean())
        self._like_a, self._like_b = scores([self._everything, frozenset()], self._starts)

    def culprits(self) -> list[Culprit]:
        """The largest first."""
        needed = self._needed(self._screening_starts())
        if self._left_after(needed) > _NEVER_NEGLIGIBLE:  # A lucky start has let a cause go.
            needed = self._needed(self._starts)
        found = self._shared_out(self._grouped(needed))
        for culprit in found:
            if culprit.share.value >= _WORTH_NARROWING:
                context = mix_of((*needed, *culprit.suspects))
                self._narrow(culprit, context)
        return found

    def together(self) -> tuple[Suspect, ...]:
        """The suspects that A must take from B, all of them, before it acts as B does."""
        return tuple(self._accomplices([], self._suspects))

    def _screening_starts(self) -> int:
        """One start tells A from B if every start does so plainly."""
        apart = (self._like_a - self._like_b) / self._gap
        is_steady = spread_of(self._like_a) < 0.05 * abs(self._gap)
        if is_steady and apart.min() > 0.6 * apart.mean():
            return 1
        return min(self._starts, max(2, self._starts // 2 + 1))

    def _noise(self, scores: Array, starts: int) -> float:
        """How far two such means are apart by chance, at the most."""
        noise = 2.5 * spread_of(scores) * np.sqrt(2 / starts) / abs(self._gap)
        return float(min(noise, _NEVER_NEGLIGIBLE))

    def _level(self, mix: Mix, starts: int) -> float:
        return float(self._scores([mix], starts)[0].mean()) / self._gap

    def _left_after(self, repairs: Iterable[Suspect]) -> float:
        level = self._level(mix_of(repairs), self._starts)
        return self._level(self._everything, self._starts) - level

    def _needed(self, starts: int) -> list[Suspect]:
        def level(kept: Sequence[Suspect]) -> float:
            return self._level(mix_of(kept), starts)

        noise = self._noise(self._like_a, starts)
        tolerance = max(_NEGLIGIBLE, noise)
        needed = _fewest(self._suspects, level, tolerance)
        if len(needed) < 3:
            return needed
        # Two that offset each other, as a gear and a gain may, can only be let go together.
        idle = [suspect for suspect in needed if level([suspect]) - level([]) <= tolerance]
        for pair in islice(combinations(idle, 2), _MOST_PAIRS):
            rest = [suspect for suspect in needed if suspect not in pair]
            if len(rest) == len(needed) - 2 and abs(level(rest) - level(needed)) <= tolerance:
                needed = rest
        return needed

    def _grouped(self, needed: list[Suspect]) -> list[tuple[Suspect, ...]]:
        """Each alone, but for those that do their harm only together."""
        alone = [(suspect,) for suspect in needed]
        repaired = self._scores([mix_of(group) for group in alone], self._starts)
        dependent = []
        for suspect, scores in zip(needed, repaired, strict=True):
            repair = (scores - self._like_b).mean() / self._gap
            if repair >= _LEAST_UNSURE_SHARE:
                harm = (self._like_a - self._harmed([suspect])).mean() / self._gap
                if harm < _DEPENDENT * repair:
                    dependent.append(suspect)
        if not dependent:
            return list(alone)
        others = [suspect for suspect in self._suspects if suspect not in needed]
        accomplices = self._accomplices(needed, others)
        if len(accomplices) > _MOST_ACCOMPLICES:
            accomplices = []
        independent = [group for group in alone if group[0] not in dependent]
        return [*independent, (*dependent, *accomplices)]

    def _harmed(self, suspects: Iterable[Suspect]) -> Array:
        """The scores of A with B's values for these."""
        return self._scores([self._everything - mix_of(suspects)], self._starts)[0]

    def _accomplices(self, known: list[Suspect], others: list[Suspect]) -> list[Suspect]:
        """The fewest of the others with which A, having the known ones from B, acts as B does."""

        def level(kept: Sequence[Suspect]) -> float:
            return self._level(self._everything - mix_of((*known, *kept)), self._starts)

        tolerance = max(_NEGLIGIBLE_IN_ALL, self._noise(self._like_b, self._starts))
        if abs(level([]) - level(others)) <= tolerance:
            return []
        return _fewest(others, level, tolerance)

    def _shared_out(self, groups: list[tuple[Suspect, ...]]) -> list[Culprit]:
        """Each gets the mean of what it adds as the first repair of B and as the last.

        That is its Shapley value unless three interact. Then all are scaled to their joint effect.
        """
        mixes = [mix_of(group) for group in groups]
        whole = frozenset[Piece]().union(*mixes)
        joint, *scores = self._scores([whole, *mixes, *(whole - x for x in mixes)], self._starts)
        first, last = scores[: len(mixes)], scores[len(mixes) :]
        effects = [(x - self._like_b + joint - y) / 2 for x, y in zip(first, last, strict=True)]
        total, wanted = float(np.sum(effects)), float(np.sum(joint - self._like_b))
        scale = wanted / total if total * wanted > 0 else 1.0
        found = []
        for group, effect, repaired in zip(groups, effects, first, strict=True):
            share = share_of(scale * effect, self._gaps)
            if counts(share) or (share.value >= _LEAST_SHARE and self._does_harm(group)):
                is_large = share.value >= _LEAST_UNSURE_SHARE
                found.append(
                    Culprit(group, share, self._harmed(group) if is_large else None, repaired)
                )
        return sorted(found, key=lambda culprit: -culprit.share.value)

    def _does_harm(self, group: Iterable[Suspect]) -> bool:
        """Where B falls at random, a cause shows more plainly on A."""
        harm = share_of(self._like_a - self._harmed(group), self._gaps)
        return harm.value >= _LEAST_UNSURE_SHARE and not harm.may_be_zero

    def _narrow(self, culprit: Culprit, context: Mix) -> None:
        """`context` repairs B. Parts are let go for as long as it still does."""
        starts = self._screening_starts()

        def level(mix: Mix) -> float:
            return self._level(mix, starts)

        for suspect in culprit.suspects:
            if suspect.is_one_statement:
                continue
            others = context - mix_of([suspect])
            effect = abs(level(context) - level(others))
            tolerance = max(_LOST_IN_NARROWING * effect, self._noise(self._like_a, starts))
            if 2 * tolerance > effect:  # The noise would decide which parts are named.
                continue
            kept = fewest_pieces(suspect, others, level, tolerance)
            whole, narrowed = (self._level(x, self._starts) for x in (context, others | set(kept)))
            if abs(whole - narrowed) <= 1.5 * tolerance:
                culprit.pieces[suspect] = kept


def fewest_pieces(
    suspect: Suspect, others: Mix, level: Callable[[Mix], float], tolerance: float
) -> tuple[Piece, ...]:
    """Let halves go, then quarters and so on, until that gets nowhere. If most stay, all do.

    `level` is given the pieces that are kept, with the `others`. Parts that have the same
    values are one decision of an author, so less is spent on telling those apart.
    """
    kept = list(suspect.pieces)
    wanted, tries = level(others | frozenset(kept)), 0
    are_alike = len({(piece.a.text, piece.b.text) for piece in kept}) == 1
    chunks, patience = [kept], 1 if are_alike else 2
    while patience and (chunks := [x for chunk in chunks for x in _halves_of(chunk)]):
        stayed = []
        for chunk in reversed(chunks):
            rest = [piece for piece in kept if piece not in chunk]
            may_try = bool(rest) and tries < _MOST_NARROWINGS
            tries += may_try
            if may_try and abs(level(others | frozenset(rest)) - wanted) <= tolerance:
                kept = rest
            else:
                stayed.append(chunk)
        if len(stayed) == len(chunks):
            patience -= 1
        chunks = stayed[::-1]
    return tuple(kept) if 2 * len(kept) <= len(suspect.pieces) + 1 else suspect.pieces


def _halves_of(pieces: list[Piece]) -> list[list[Piece]]:
    middle = len(pieces) // 2
    return [pieces[:middle], pieces[middle:]] if middle else []


def _fewest(
    suspects: Sequence[Suspect], level: Callable[[Sequence[Suspect]], float], tolerance: float
) -> list[Suspect]:
    """Those without which `level` changes. Letting all of them go is known to change it."""
    kept, start = list(suspects), level(suspects)

    def let_go(chunk: list[Suspect]) -> bool:
        rest = [suspect for suspect in kept if suspect not in chunk]
        after = level(rest)
        is_near_start = abs(after - start) <= max(tolerance, _NEGLIGIBLE_IN_ALL)
        if not is_near_start or abs(after - level(kept)) > tolerance:
            return False
        kept[:] = rest
        return True

    def look_into(chunk: list[Suspect]) -> None:
        if len(chunk) < 2:
            return
        first, second = _split(chunk)
        if let_go(first):
            look_into(second)
            return
        is_second_gone = let_go(second)
        look_into(first)
        if not is_second_gone:
            look_into(second)

    look_into(list(suspects))
    return kept


def _split(suspects: list[Suspect]) -> tuple[list[Suspect], list[Suspect]]:
    """Near the middle, between two layers if it can: a layer's findings may offset each other."""
    places = range(1, len(suspects))
    between = [n for n in places if suspects[n - 1].layer != suspects[n].layer]
    cut = min(between or places, key=lambda place: abs(2 * place - len(suspects)))
    return suspects[:cut], suspects[cut:]
