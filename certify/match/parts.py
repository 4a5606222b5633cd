"""Pair the parts of two mechanisms whose links are paired already."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from certify import spatial
from certify.gauge.laws import affine_law
from certify.gauge.witness import PartMap
from certify.mechanism.model import PART_KINDS, Part, Ref
from certify.verify.comparison import Comparison, Gap
from certify.verify.parts import part_gaps

_MAX_TRIES = 12


def cost_of(gaps: Iterable[Gap], tolerance: float) -> float:
    """About one for each part that differs, a little more the more it differs."""
    sizes = {gap.quantity: min(gap.size, 1.0) for gap in gaps if not gap.size <= tolerance}
    if sizes.keys() & {"type", "target"}:  # Nothing else was compared, so assume the worst.
        return 1.45
    return 0.8 + 0.2 * min(len(sizes), 4) + 0.01 * max(sizes.values()) if sizes else 0.0


@dataclass
class PartPairing:
    """Adds parts to a comparison's witness.

    Attributes:
        cost: How much the parts that were paired or left over differ.
        ambiguous: Some part that others may refer to had two equally good counterparts.
    """

    pair: Comparison
    tolerance: float
    strict: bool
    by_name: bool
    cost: float = 0.0
    ambiguous: bool = False
    made: dict[Ref, PartMap] = field(default_factory=dict)

    def match(self, own: list[Ref], theirs: list[Ref], anywhere: bool = False) -> None:
        """Pair parts of one type on the same links. With `anywhere`, then pair what is left."""
        for kind in sorted({ref[0] for ref in (*own, *theirs)}, key=PART_KINDS.index):
            left, right = [r for r in own if r[0] == kind], [r for r in theirs if r[0] == kind]
            buckets: dict[Hashable, tuple[list[Ref], list[Ref]]] = {}
            for side, refs in enumerate((left, right)):
                for ref in refs:
                    buckets.setdefault(self._place(side, ref), ([], []))[side].append(ref)
            rest: tuple[list[Ref], list[Ref]] = [], []
            for bucket in buckets.values():
                self._equal(*bucket)
                if not self.strict:
                    self._nearest(*bucket, math.inf)
                rest[0].extend(bucket[0])
                rest[1].extend(bucket[1])
            if not self.strict:
                self._nearest(*rest, 2.0 if anywhere else 1.5)
            self.cost += 1.2 * (len(rest[0]) + len(rest[1]))
            if self.strict and self.cost:
                return

    def _namesakes(self, ref: Ref, other: Ref) -> bool:
        return self.by_name and self.pair.a[ref].name == self.pair.b[other].name

    def _place(self, side: int, ref: Ref) -> Hashable:
        part = (self.pair.b if side else self.pair.a)[ref]
        targets: Iterable[Ref | None] = (*part.refs, *(("joint", m.link) for m in part.mounts))
        if not side:
            targets = [self.pair.witness.image(target) for target in targets if target]
        return part.type, frozenset(targets)

    def _ranked(self, ref: Ref, others: list[Ref]) -> list[tuple[float, Ref]]:
        """Candidates with their relative distances; among the near ones, a namesake first."""
        if len(others) <= 1:
            return [(0.0, other) for other in others]
        part, distances = self.pair.a[ref], np.zeros(len(others))
        mount = part.mounts[0] if part.mounts and not part.turned else None
        if mount and mount.point is not None and mount.shape != "plane":
            entry = self.pair.witness.links.get(mount.link)
            points = [m[0].point if (m := self.pair.b[r].mounts) else None for r in others]
            if entry and all(point is not None for point in points):
                away = np.array(points) - spatial.apply(entry.b_from_a, mount.point)
                distances = spatial.norms(away) / self.pair.length(mount.link)
        distances = np.where(distances < 100 * self.tolerance, 0.0, distances)
        use = self.pair.a.uses.get(ref)
        keys = [
            (distance, self.pair.b.uses.get(other) != use, not self._namesakes(ref, other), other)
            for distance, other in zip(distances.tolist(), others, strict=True)
        ]
        return [(key[0], key[-1]) for key in sorted(keys)]

    def _equal(self, own: list[Ref], theirs: list[Ref]) -> None:
        for ref in list(own):
            near = [other for distance, other in self._ranked(ref, theirs) if not distance]
            fitting = (found for other in near if not (found := self._best(ref, other, True))[0])
            if best := next(fitting, None):
                if ref[0] in ("geom", "target", "tendon", "actuator") and not self.ambiguous:
                    self.ambiguous = next(fitting, None) is not None
                self._keep(ref, best[1], own, theirs)

    def _nearest(self, own: list[Ref], theirs: list[Ref], limit: float) -> None:
        """Pair the most alike first, as long as they differ by less than the limit."""
        options = []
        for ref in own:
            for distance, other in self._ranked(ref, theirs)[:_MAX_TRIES] if theirs else ():
                cost, entry = self._best(ref, other, False)
                namesake = self._namesakes(ref, other)
                alike = self.pair.a[ref].type == self.pair.b[other].type
                if limit == math.inf or namesake or alike or len(own) == len(theirs) == 1:
                    options.append(
                        (cost - 0.1 * namesake + 0.01 * min(distance, 9), cost, ref, entry)
                    )
        for _, cost, ref, entry in sorted(options):
            if ref in own and (ref[0], entry.b) in theirs and cost < limit:
                self.cost += cost
                self._keep(ref, entry, own, theirs)

    def _keep(self, ref: Ref, entry: PartMap, own: list[Ref], theirs: list[Ref]) -> None:
        self.made[ref] = self.pair.witness.parts[ref] = entry
        own.remove(ref)
        theirs.remove((ref[0], entry.b))

    def _best(self, ref: Ref, other: Ref, exact: bool) -> tuple[float, PartMap]:
        """The cheapest way to read one part as another. The witness is left as it was."""
        best = math.inf, PartMap(other[1])
        for entry in self._readings(ref, other):
            self.pair.witness.parts[ref] = entry
            gaps = part_gaps(self.pair, ref)
            if exact:
                cost = float(any(not gap.size <= self.tolerance for gap in gaps))
            else:
                cost = cost_of(gaps, self.tolerance)
            if cost < best[0] - 1e-9:
                best = cost, entry
            if not cost:
                break
        self.pair.witness.parts.pop(ref, None)
        return best

    def _readings(self, ref: Ref, image: Ref) -> Iterator[PartMap]:
        part, other, plain = self.pair.a[ref], self.pair.b[image], PartMap(image[1])
        if part.kind != "actuator":
            yield plain
            if part.type == "fixed":
                yield plain._replace(sign=-1)
            elif part.turned:
                yield plain._replace(turned=True)
            return
        if part.values["model"].data == "rigid" or part.type == "body" or "so3" in part.type:
            yield plain
            return
        # The gear says which way the length runs, and the gain which way the control does.
        joint = part.refs[0] if part.refs and self.pair.witness.image(part.refs[0]) else None
        turn = self.pair.witness.coordinate(self.pair.a, self.pair.b, joint)[0] if joint else 1
        turn *= _agreement(part, other, "gear")
        for sign, flip in itertools.product((turn, -turn), (1, -1)):
            entry = plain._replace(
                sign=sign, control_sign=sign * flip * _agreement(part, other, "gain")
            )
            self.pair.witness.parts[ref] = entry
            length = self.pair.witness.coordinate(self.pair.a, self.pair.b, ref)
            for offset in _control_offsets(part, other, length, entry.control_sign):
                yield entry._replace(control_offset=offset)


def _agreement(part: Part, other: Part, quantity: str) -> int:
    return -1 if math.prod(part.numbers(quantity)[:1] + other.numbers(quantity)[:1]) < 0 else 1


def _control_offsets(part: Part, other: Part, length: tuple[int, float], sign: int) -> list[float]:
    """Offsets that make the force law or the ranges agree; zero first if it is as good."""
    if not part.numbers("gain") or not other.numbers("gain"):
        return [length[1]]
    gain, bias = affine_law(part.numbers("gain"), part.numbers("bias"), length, (sign, 0.0))
    theirs, offsets = other.numbers("bias"), []
    if slope := gain[0] + gain[1] * length[1]:
        offsets.append(
            (bias[0] + (bias[1] - theirs[1]) * length[1] * bool(gain[1]) - theirs[0]) / slope
        )
    offsets += [(bias[n] - theirs[n]) / gain[n] for n in (1, 2) if gain[n]]
    integrates = part.values["dynamics"].data == "integrator"
    ranges = [
        side.numbers("activation range" if integrates else "control range")
        for side in (part, other)
    ]
    if all(ranges):
        offsets.append((sum(ranges[1]) - sign * sum(ranges[0])) / 2)
    plain = [0.0] if not offsets or abs(offsets[0]) < 1e-5 else []
    return list(dict.fromkeys([*plain, *offsets, 0.0]))
