"""Given which links correspond, choose every frame, sign and offset. The layers speak in turn.

Each layer that can agree as a whole strikes out the choices that would stop it. Of those that are
left, the map with the least `Cost` is taken.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from certify import spatial
from certify.align.candidates import KINEMATICS, PARTS, Candidate, Candidates
from certify.align.cost import Cost, fault_of
from certify.align.couplings import joints_behind
from certify.align.parts import PartPairing
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.kernel import bodies
from certify.core.kernel.comparison import Gaps
from certify.core.kernel.obligations import option_gaps
from certify.core.kernel.parts import part_gaps
from certify.core.model.layers import RANKED, Layer
from certify.core.model.part import Ref
from certify.spatial import EYE4

#: A link keeps this many of its frames: those with the best paths from the root.
_BEAM = 10

#: A sign is not tried if it leaves the cosine between two axes below this.
_OPPOSED = -0.5

#: The misfit that an offset other than the stated one adds, in files that keep their zeros and in
#: files that do not. Zero is a little better than the offset between the poses as written.
_MOVED_ZERO, _SCRAMBLED_ZERO, _WRITTEN_SHARE = 1.0, 0.02, 1e-3

#: The misfit that a reversed axis or a moved frame adds, which only breaks ties.
_REVERSED, _MOVED_FRAME = 2e-3, 1e-3


@dataclass(eq=False)
class Choice:
    """One way to map a link, given one frame of its parent.

    Attributes:
        faults: How many of the link's parts differ, by layer.
    """

    parent: Candidate | None
    own: Candidate
    entry: LinkMap
    misfit: float
    faults: Counter[Layer] = field(default_factory=Counter)

    @property
    def cost(self) -> Cost:
        return Cost.of(self.faults, self.own.open[PARTS], self.misfit)


def settled(candidates: Candidates) -> tuple[Witness, Cost]:
    """The best map of the links, and its cost."""
    settling = _Settling(candidates)
    all_agree = settling.keep_agreeing(Layer.KINEMATICS)
    if not all_agree:
        settling.keep_least(lambda choice: choice.own.astray)
    settling.count_later_faults()
    for layer in (layer for layer in RANKED[1:] if layer in candidates.problem.layers):
        agrees = settling.keep_agreeing(layer)
        if all_agree and not agrees:
            settling.keep_least(lambda choice: choice.own.astray)
        all_agree &= agrees
    return settling.cheapest()


class _Settling:
    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.problem = candidates, candidates.problem
        self.pair = self.problem.comparison()
        self.choices: list[list[Choice]] = []
        beams: list[dict[Candidate, Cost]] = []
        for a, link in enumerate(self.problem.a.links):
            above = beams[link.parent] if a else {}
            own, parents = candidates.of(a, list(above)), list(above) if a else [None]
            choices = {parent: self._choices(a, parent, own) for parent in parents}
            beams.append(self._beam([c for group in choices.values() for c in group], above))
            self.choices.append([])
            for parent, group in choices.items():
                kept = [choice for choice in group if choice.own in beams[a]]
                self.choices[a] += kept or self._choices(a, parent, list(beams[a])[:1])

    def _choices(self, a: int, parent: Candidate | None, own: list[Candidate]) -> list[Choice]:
        """The ways to put these frames of a link below one frame of its parent."""
        seating, found = self.candidates.seating(a, parent.frame if parent else EYE4), []
        lean = seating.lean if seating.is_scalar else 0.0
        for candidate in [one for one in own if one.sign * lean > _OPPOSED] or own:
            written = seating.written_offset(candidate.sign)
            for entry, play in self.candidates.offsets(a, seating, candidate):
                misfit = candidate.misfit + play + self._changes(entry, written)
                found.append(Choice(parent, candidate, entry, misfit))
                if seating.link.type == seating.other.type:
                    self._count_kinematics(a, found[-1])
        return found

    def _count_kinematics(self, a: int, choice: Choice) -> None:
        self._enter(a, choice)
        gaps = bodies.joint_gaps(self.pair, a) if a else bodies.gravity_gaps(self.pair)
        sizes = [gap.size for gap in gaps]
        choice.faults[Layer.KINEMATICS] = int(max(sizes, default=0.0) > self.problem.tolerance)
        choice.misfit += sum(min(size, 1.0) for size in sizes)

    def _changes(self, entry: LinkMap, written: float) -> float:
        """The misfit that stands for changing what the files state."""
        moved = _MOVED_ZERO if self.candidates.zeros_are_kept else _SCRAMBLED_ZERO
        if entry.offset in (0.0, written):
            moved *= _WRITTEN_SHARE * bool(entry.offset)
        turn = min(spatial.norm(entry.b_from_a - EYE4), 1.0)
        return moved + _REVERSED * (entry.sign < 0) + _MOVED_FRAME * turn

    def _beam(self, choices: list[Choice], above: dict[Candidate, Cost]) -> dict[Candidate, Cost]:
        """The frames with the best paths from the root, best first. A seed's is always kept."""
        paths: dict[Candidate, Cost] = {}
        for choice in choices:
            own = choice.own
            cost = Cost(choice.faults[Layer.KINEMATICS], own.open[1], misfit=choice.misfit)
            cost = above[choice.parent].plus(cost) if choice.parent else cost
            paths[own] = min(cost, paths.get(own, cost))

        def promise(own: Candidate) -> tuple[bool, float, int, int, float]:
            path = paths[own]
            faults = (
                path.kinematic_faults + min(own.open[KINEMATICS], 1) + own.open[KINEMATICS] / 100
            )
            return own.astray, faults, path.inertial_faults, own.open[PARTS], path.misfit

        ranked = sorted(paths, key=promise)
        by_inertia = sorted(paths, key=lambda own: (own.open[1], own.open[PARTS]))
        kept = [*ranked[:1], choices[0].own, *by_inertia[:1], *ranked[:_BEAM]]
        return {own: paths[own] for own in kept}

    def _enter(self, a: int, choice: Choice) -> None:
        links, parent = self.pair.witness.links, self.problem.a.links[a].parent
        links[a] = choice.entry
        if choice.parent:
            links[parent] = LinkMap(self.candidates.pairing.partners[parent], choice.parent.frame)

    def count_later_faults(self) -> None:
        """Add the faults of every layer after kinematics to the choices that are left."""
        for a, choices in enumerate(self.choices):
            b = self.candidates.pairing.partners[a]
            own, theirs = self.problem.outlines[0].local[a], self.problem.outlines[1].local[b]
            driven = (
                [ref for ref in own if joints_behind(self.problem.a, ref)],
                [ref for ref in theirs if joints_behind(self.problem.b, ref)],
            )
            fixed = (
                [r for r in own if r not in driven[0]],
                [r for r in theirs if r not in driven[1]],
            )
            is_scalar = self.problem.a.links[a].is_scalar
            by_frame: dict[Candidate, Counter[Layer]] = {}
            by_offset: dict[object, Counter[Layer]] = {}
            for choice in choices:
                self._enter(a, choice)
                if choice.own not in by_frame:
                    by_frame[choice.own] = self._faults(bodies.inertia_gaps(self.pair, a), *fixed)
                key = choice.entry.position if is_scalar else choice
                if key not in by_offset:
                    gaps = part_gaps(self.pair, Ref("joint", a)) if a else option_gaps(self.pair)
                    by_offset[key] = self._faults(gaps, *driven)
                choice.faults += by_frame[choice.own] + by_offset[key]

    def _faults(self, gaps: Gaps, own: list[Ref], theirs: list[Ref]) -> Counter[Layer]:
        """The faults among these gaps, and one for each of these parts that differs."""
        faults = {fault_of(gap) for gap in gaps if gap.exceeds(self.problem.tolerance)}
        failing = Counter(layer for layer, _ in faults)
        return failing + PartPairing(self.problem, self.pair).pair_equal(own, theirs)

    def keep_agreeing(self, layer: Layer) -> bool:
        """If a layer can agree as a whole, keep only the choices that let it, and say so."""
        return self.keep_least(lambda choice: choice.faults[layer], only_none=True)

    def keep_least(self, count: Callable[[Choice], int], only_none: bool = False) -> bool:
        """Keep the choices of the maps with the least total count. Say whether that is zero.

        Args:
            only_none: If it is not, keep them all.
        """
        totals = self._totals(lambda choice: Cost(int(count(choice))))
        is_none = min(totals[0].values()) == Cost()
        if only_none and not is_none:
            return False
        alive: list[set[Candidate]] = []
        for a, link in enumerate(self.problem.a.links):
            least = _least_by_parent(totals[a])
            self.choices[a] = [
                choice
                for choice, total in totals[a].items()
                if total == least[choice.parent] and (a == 0 or choice.parent in alive[link.parent])
            ]
            alive.append({choice.own for choice in self.choices[a]})
        return is_none

    def cheapest(self) -> tuple[Witness, Cost]:
        totals, chosen = self._totals(lambda choice: choice.cost), list[Choice]()
        for a, link in enumerate(self.problem.a.links):
            parent = chosen[link.parent].own if a else None
            fitting = (choice for choice in totals[a] if choice.parent is parent)
            chosen.append(min(fitting, key=totals[a].__getitem__))
        return Witness({a: choice.entry for a, choice in enumerate(chosen)}), totals[0][chosen[0]]

    def _totals(self, cost: Callable[[Choice], Cost]) -> list[dict[Choice, Cost]]:
        """For each choice, the least cost of its link's subtree."""
        totals: list[dict[Choice, Cost]] = [{} for _ in self.choices]
        for a in reversed(range(len(totals))):
            below = [_least_by_parent(totals[child]) for child in self.problem.a.children[a]]
            for choice in self.choices[a]:
                totals[a][choice] = cost(choice)
                for least in below:
                    totals[a][choice] = totals[a][choice].plus(least[choice.own])
        return totals


def _least_by_parent(totals: dict[Choice, Cost]) -> dict[Candidate | None, Cost]:
    least: dict[Candidate | None, Cost] = {}
    for choice, total in totals.items():
        least[choice.parent] = min(total, least.get(choice.parent, total))
    return least
