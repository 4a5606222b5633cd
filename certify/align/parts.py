"""Pair the parts of two mechanisms whose links are paired already."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from certify.align.pool import Pool, name_to_go_by
from certify.align.problem import Problem
from certify.core.gauge import apply
from certify.core.gauge.witness import Affine, PartMap, Witness
from certify.core.kernel.comparison import Comparison, Gap
from certify.core.kernel.form import LARGEST_OFFSET
from certify.core.kernel.parts import part_gaps
from certify.core.model.mechanism import PART_KINDS
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator

#: A part that equals nothing is held against this many of the nearest.
_MAX_TRIES = 6

#: A control offset below this may be rounding, so zero is tried first.
_SMALL_OFFSET = 1e-5

Sides = tuple[list[Ref], list[Ref]]


class Unlikeness(NamedTuple):
    """How much two parts differ.

    Attributes:
        incomparable: They are of other types, or act on other parts.
        quantities: How many of their quantities differ.
        size: The sum of those gaps, each counted up to one.
    """

    incomparable: bool = False
    quantities: int = 0
    size: float = 0.0

    @staticmethod
    def of(gaps: Iterable[Gap], tolerance: float) -> Unlikeness:
        failed = [gap for gap in gaps if gap.exceeds(tolerance)]
        sizes = {gap.quantity: min(1.0, gap.size) for gap in failed}
        is_incomparable = any(gap.field in ("type", "refs") for gap in failed)
        return Unlikeness(is_incomparable, len(sizes), sum(sizes.values()))


def completed(problem: Problem, witness: Witness) -> tuple[Comparison, bool]:
    """A witness with every part that it lacks paired as well as may be, and whether that was
    ambiguous.
    """
    pair = problem.comparison(Witness(dict(sorted(witness.links.items())), dict(witness.parts)))
    taken = set(map(witness.image, witness.parts))
    pairing = PartPairing(problem, pair)
    pairing.pair_nearest(
        [ref for ref in problem.marks[0].refs if ref not in witness.parts],
        [ref for ref in problem.marks[1].refs if ref not in taken],
    )
    return pair, pairing.ambiguous


@dataclass
class PartPairing:
    """Adds parts to a comparison's witness.

    Attributes:
        ambiguous: Some part that others may refer to had two equally good counterparts.
    """

    problem: Problem
    pair: Comparison
    ambiguous: bool = False
    made: dict[Ref, PartMap] = field(default_factory=dict)

    def all_pair_equally(self, refs_a: list[Ref], refs_b: list[Ref]) -> bool:
        """Pair the parts that agree, and say whether all do. It stops at the first that fails."""
        for ref in refs_a:
            self.pair.witness.parts.pop(ref, None)
        for buckets in self._buckets(refs_a, refs_b):
            for left_a, left_b in buckets:
                self._equal(left_a, left_b)
                if left_a or left_b:
                    return False
        return True

    def pair_nearest(self, refs_a: list[Ref], refs_b: list[Ref]) -> None:
        """Pair the parts that agree, then those of one type on the same links, then the rest."""
        for buckets in self._buckets(refs_a, refs_b):
            rest: Sides = [], []
            for left_a, left_b in buckets:
                if not self._pair_without_choice(left_a, left_b):
                    self._equal(left_a, left_b)
                    self._nearest(left_a, left_b, are_peers=True)
                rest[0].extend(left_a)
                rest[1].extend(left_b)
            self._nearest(*rest, are_peers=False)

    def _pair_without_choice(self, refs_a: list[Ref], refs_b: list[Ref]) -> bool:
        """One part a side, with one way to read it, needs no comparing. For meshes that is slow."""
        if not len(refs_a) == len(refs_b) == 1 or refs_a[0].kind == "actuator":
            return False
        readings = list(self._readings(refs_a[0], refs_b[0]))
        if len(readings) == 1:
            self._keep(refs_a[0], readings[0], refs_a, refs_b)
        return len(readings) == 1

    def _buckets(self, refs_a: list[Ref], refs_b: list[Ref]) -> Iterator[list[Sides]]:
        """Kind by kind, the parts by type and place. Pair one kind before taking the next."""
        for kind in sorted({ref.kind for ref in (*refs_a, *refs_b)}, key=PART_KINDS.index):
            buckets: dict[Hashable, Sides] = {}
            for side, refs in enumerate((refs_a, refs_b)):
                for ref in (ref for ref in refs if ref.kind == kind):
                    part = (self.pair.b if side else self.pair.a)[ref]
                    bucket = buckets.setdefault((part.type, self._place(side, ref)), ([], []))
                    bucket[side].append(ref)
            yield list(buckets.values())

    def _are_namesakes(self, ref: Ref, ref_b: Ref) -> bool:
        return name_to_go_by(self.problem, self.pair.a[ref]) == self.pair.b[ref_b].name

    def _place(self, side: int, ref: Ref) -> frozenset[Ref | None]:
        """What a part acts on and the links that it is mounted on, in B's numbering."""
        part = (self.pair.b if side else self.pair.a)[ref]
        targets = (*part.refs, *(Ref("joint", mount.link) for mount in part.mounts))
        return frozenset(targets if side else map(self.pair.witness.image, targets))

    def _equal(self, refs_a: list[Ref], refs_b: list[Ref]) -> None:
        pool = Pool(self.problem, self.pair, refs_b)
        for ref in list(refs_a):
            near = itertools.takewhile(lambda ranked: not ranked[0], pool.ranked(ref))
            fitting = filter(None, (self._exact(ref, ref_b) for _, ref_b in near))
            if entry := next(fitting, None):
                if self.problem.outlines[0].uses[ref] and not self.ambiguous:
                    self.ambiguous = next(fitting, None) is not None
                self._keep(ref, entry, refs_a, refs_b)
                pool.remove(Ref(ref.kind, entry.b))

    def _nearest(self, refs_a: list[Ref], refs_b: list[Ref], are_peers: bool) -> None:
        """Pair the most alike first. Parts that are not peers need some reason to be paired."""
        options, pool = [], Pool(self.problem, self.pair, refs_b)
        for ref in refs_a:
            if not are_peers and not len(refs_a) == len(refs_b) == 1:
                related = [ref_b for ref_b in refs_b if self._are_related(ref, ref_b)]
                pool = Pool(self.problem, self.pair, related)
            for distance, ref_b in itertools.islice(pool.ranked(ref), _MAX_TRIES):
                unlikeness, entry = self._least_unlike(ref, ref_b)
                are_strangers = not self._are_namesakes(ref, ref_b)
                rank = unlikeness.incomparable, unlikeness.quantities, are_strangers
                options.append((*rank, unlikeness.size + min(distance, 9), ref, entry))
        for *_, ref, entry in sorted(options):
            if ref in refs_a and Ref(ref.kind, entry.b) in refs_b:
                self._keep(ref, entry, refs_a, refs_b)

    def _are_related(self, ref: Ref, ref_b: Ref) -> bool:
        """They have one name, or one place; or they are of one type, and not bound to a link."""
        if self._are_namesakes(ref, ref_b) or self._place(0, ref) == self._place(1, ref_b):
            return True
        return (
            ref.kind not in ("geom", "target") and self.pair.a[ref].type == self.pair.b[ref_b].type
        )

    def _keep(self, ref: Ref, entry: PartMap, refs_a: list[Ref], refs_b: list[Ref]) -> None:
        self.made[ref] = self.pair.witness.parts[ref] = entry
        refs_a.remove(ref)
        refs_b.remove(Ref(ref.kind, entry.b))

    def _exact(self, ref: Ref, ref_b: Ref) -> PartMap | None:
        """A way to read one part as another without a gap. The witness is left as it was."""
        found = None
        for entry in self._readings(ref, ref_b):
            self.pair.witness.parts[ref] = entry
            if not any(gap.exceeds(self.problem.tolerance) for gap in part_gaps(self.pair, ref)):
                found = entry
                break
        self.pair.witness.parts.pop(ref, None)
        return found

    def _least_unlike(self, ref: Ref, ref_b: Ref) -> tuple[Unlikeness, PartMap]:
        """The first way to read one part as another that leaves the fewest quantities apart."""
        found = []
        for entry in self._readings(ref, ref_b):
            self.pair.witness.parts[ref] = entry
            found.append((Unlikeness.of(part_gaps(self.pair, ref), self.problem.tolerance), entry))
        self.pair.witness.parts.pop(ref, None)
        return min(found, key=lambda option: option[0].quantities)

    def _readings(self, ref: Ref, image: Ref) -> Iterator[PartMap]:
        part_a, part_b, plain = self.pair.a[ref], self.pair.b[image], PartMap(image.number)
        if isinstance(part_a, Actuator) and isinstance(part_b, Actuator):
            yield from self._actuator_readings(ref, part_a, part_b, plain)
            return
        yield plain
        if part_a.type == "fixed":
            yield plain._replace(sign=-1)
        elif part_a.turned:
            yield plain._replace(turned=True)

    def _actuator_readings(
        self, ref: Ref, part_a: Actuator, part_b: Actuator, plain: PartMap
    ) -> Iterator[PartMap]:
        """The gear says which way the length runs, and the gain which way the control does."""
        if part_a.model == "rigid" or not part_a.is_directed:
            yield plain
            return
        witness, a = self.pair.witness, self.pair.a
        turn = apply.coordinate(witness, a, part_a.refs[0]).sign if part_a.refs else 1
        turn *= _agreement(part_a.gear, part_b.gear)
        gains = _agreement(part_a.gain[0], part_b.gain[0]) if part_a.gain and part_b.gain else 1
        for sign, flip in itertools.product((turn, -turn), (1, -1)):
            entry = witness.parts[ref] = plain._replace(sign=sign, control_sign=sign * flip * gains)
            length = apply.coordinate(witness, a, ref)
            for offset in _control_offsets(part_a, part_b, length, entry.control_sign):
                yield entry._replace(control_offset=offset)


def _agreement(in_a: float | None, in_b: float | None) -> int:
    return -1 if in_a and in_b and in_a * in_b < 0 else 1


def _control_offsets(part_a: Actuator, part_b: Actuator, length: Affine, sign: int) -> list[float]:
    """Offsets that make the force law or the ranges agree; zero first if it is as good."""
    if not (part_a.gain and part_a.bias and part_b.bias):
        return [length.offset]
    gain, bias = apply.force_law(part_a.gain, part_a.bias, length, Affine(sign))
    bias_b, offsets = part_b.bias, []
    if slope := gain[0] + gain[1] * length.offset:
        drift = (bias[1] - bias_b[1]) * length.offset if gain[1] else 0.0
        offsets.append((bias[0] + drift - bias_b[0]) / slope)
    offsets += [(bias[n] - bias_b[n]) / gain[n] for n in (1, 2) if gain[n]]
    if part_a.set_point_range and part_b.set_point_range:
        offsets.append((sum(part_b.set_point_range) - sign * sum(part_a.set_point_range)) / 2)
    plain = [0.0] if not offsets or abs(offsets[0]) < _SMALL_OFFSET else []
    usable = (offset for offset in offsets if abs(offset) <= LARGEST_OFFSET)
    return list(dict.fromkeys([*plain, *usable, 0.0]))
