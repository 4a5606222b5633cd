"""Pair two trees by how alike they look. Their numbers differ, and either may have extra joints.

The pairings that earn about the most are handed on, to be told apart by what the kernel finds.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from certify.align import likeness
from certify.align.joints import Seating
from certify.align.pairings import Branch, Option, Pairing, Placing, best_pairings, margin
from certify.align.problem import Problem
from certify.align.registration import Evidence, Registration, Sketches, apart, distinct
from certify.align.seats import LOOSE, Seat, seats_of
from certify.core.model.graph import Palette, outline
from certify.core.model.mechanism import Mechanism
from certify.spatial import EYE4, Array
from certify.tasks import Task, run

#: Two limbs that earn less than this together have nothing to do with each other.
_LEAST_GAIN = 0.3

#: A seat is tried against this many of the nearest, below this many joints that are held still.
_MAX_SEATS, _MAX_HELD = 3, 3

#: Of two seats that look as good, the one below fewer held joints is tried first.
_A_HELD_JOINT = 0.1

#: Below two joints that earn less than this for their seats, no extra joint is looked for.
_SURE_SEAT = 0.6

#: Two joints are paired across extra ones only if their seats earn this much.
_LIKELY_SEAT = 0.55

#: Frames that are this close, in radians or in lengths of the link, are one; and those that are
#: proposed for a link are this far apart.
_SAME_FRAME, _OTHER_FRAME = 0.1, 0.4

#: This many frames are proposed, of those whose misfit is within this much of the best. One that
#: the files state counts as fitting better by this much.
_MAX_FRAMES, _NEARLY_AS_GOOD, _STATED = 8, 0.2, 0.01

#: Below this cosine between two axes, either direction is tried.
_ASKEW = 0.3


@dataclass(eq=False)
class _Trial:
    """Two seats that might be paired.

    Attributes:
        gain: What the seats earn.
        most: The most that the two limbs can earn; once they are tried, what they do earn.
        given: How many of the pairs that the user gave lie in these two limbs.
        rivals: Once it is taken, those that it excludes and that came close.
    """

    own: Seat
    theirs: Seat
    gain: float
    most: float
    given: int
    branch: Branch | None = None
    rivals: list[_Trial] = field(default_factory=list)

    def excludes(self, other: _Trial) -> bool:
        return self.own.excludes(other.own) or self.theirs.excludes(other.theirs)


class RoughSearch:
    """Searches when it is made.

    Args:
        doubted: Links of A below which joints may be extra, even if B's limb has the same shape.
    """

    def __init__(self, problem: Problem, doubted: Container[int] = ()) -> None:
        self.problem, self.doubted, palette = problem, doubted, Palette()
        self.sketches = [Sketches(marks, palette) for marks in problem.marks]
        self.shapes = [outline(side, [], palette) for side in (problem.a, problem.b)]
        self._seat_gains = likeness.SeatGains(problem, self.sketches)
        self._placings: dict[tuple[int, int, int], list[Placing]] = {}
        self._registrations: dict[tuple[int, int, int, bool], Registration] = {}
        self._own_frames: dict[tuple[int, int, int], Array] = {}
        partners = problem.given.partners
        self._given_below = (
            _named_below(problem.a, partners),
            _named_below(problem.b, {name: name for name in partners.values()}),
        )
        world = Seat(0, EYE4)
        self.root: Branch = run(self._branch(world, world, EYE4, 1.0, is_sure=True))

    @property
    def gain(self) -> float:
        return self.root[0].gain

    @property
    def effort(self) -> int:
        """How many placings of one link on another were tried."""
        return sum(map(len, self._placings.values()))

    def pairings(self, limit: int) -> list[Pairing]:
        return best_pairings(self.root, limit)

    def with_couplings(self, offsets: dict[int, float]) -> RoughSearch:
        """This search, for a problem in which couplings ask for these offsets."""
        other = copy.copy(self)
        other.problem = replace(self.problem, coupled=offsets)
        return other

    def registration(self, a: int, b: int, sign: int, with_parts: bool = False) -> Registration:
        key = a, b, sign, with_parts
        if key not in self._registrations:
            link, other = self.problem.a.links[a], self.problem.b.links[b]
            self._registrations[key] = Registration(
                self.sketches[0].of(a, with_parts),
                self.sketches[1].of(b, with_parts)[0],
                link.type if link.type == other.type else "free",
                Seating(link, other, EYE4, EYE4).axes(sign),
                self.problem.length(a, b),
            )
        return self._registrations[key]

    def _have_one_shape(self, a: int, b: int) -> bool:
        return self.shapes[0].colours[a] == self.shapes[1].colours[b] and a not in self.doubted

    def _branch(
        self, own: Seat, theirs: Seat, above: Array, gain: float, is_sure: bool
    ) -> Task[Branch]:
        """The placings of two links on their seats.

        Args:
            gain: What the seats earn.
            is_sure: No joint above them sits badly.
        """
        problem, a, b = self.problem, own.link, theirs.link
        seating = Seating(problem.a.links[a], problem.b.links[b], above @ own.pose, theirs.pose)
        is_sure &= gain >= _SURE_SEAT or not seating.link.parent
        gains = dict[Placing, float]()
        for sign in self._signs(a, seating):
            pins = problem.pinned_offsets(a, b, sign) if seating.is_scalar else []
            for frame in self._frames(a, b, seating, sign, pins):
                placing = yield self._placing(a, b, frame, is_sure)
                total = gain + placing.gain
                if pins and seating.link.parent:  # The world's frame is too free to blame a range.
                    shift = seating.offset_of(frame, sign, pins[0]) - pins[0]
                    total -= likeness.range_loss(problem, a, b, shift)
                gains[placing] = max(total, gains.get(placing, total))
        options = [Option(total, placing) for placing, total in gains.items()]
        return sorted(options, key=lambda option: -round(option.gain, 9))

    def _depth(self, a: int, b: int, is_sure: bool) -> int:
        """How many joints in a row may be extra. Names leave no doubt, so they allow any number."""
        given = self.problem.given
        if given.binds:
            return max(_MAX_HELD, *map(len, given.lone))
        if self._have_one_shape(a, b):
            return 0
        return _MAX_HELD if is_sure else 0

    def _signs(self, a: int, seating: Seating) -> list[int]:
        if not seating.is_scalar:
            return [1]
        if given := self.problem.given_sign(a):
            return [given]
        lean = seating.lean
        return [1, -1] if abs(lean) < _ASKEW else [-1 if lean < 0 else 1]

    def _frames(
        self, a: int, b: int, seating: Seating, sign: int, pins: list[float]
    ) -> list[Array]:
        """Those that the files state or a pin implies, and those that the landmarks suggest."""
        offsets = dict.fromkeys([*pins[:1], seating.written_offset(sign)])
        stated = [seating.frame_at(sign, offset) for offset in offsets]
        if seating.link.type != seating.other.type or seating.link.type == "mocap":
            return stated
        if not seating.is_scalar:
            stated.insert(0, EYE4)
        registration = self.registration(a, b, sign)
        frames = self._own_frames.get((a, b, sign))
        if frames is None:
            frames = registration.proposals(stated[0])
            frames = frames[_best_frames(registration, frames)]
            if seating.link.type != "slide":  # A slide's frame turns with its parent's.
                self._own_frames[a, b, sign] = frames
        frames = np.concatenate([stated, frames])
        kept = _best_frames(registration, frames, len(stated))
        if not self._have_one_shape(a, b):  # Then landmarks may mislead.
            kept = list(dict.fromkeys([*range(len(stated)), *kept]))
        return [frames[n] for n in kept]

    def _placing(self, a: int, b: int, frame: Array, is_sure: bool) -> Task[Placing]:
        depth = self._depth(a, b, is_sure)
        known = self._placings.setdefault((a, b, depth), [])
        if known:
            frames = np.array([placing.frame for placing in known])
            distances = apart(frames, frame, self.problem.length(a, b))
            if distances.min() < _SAME_FRAME or len(known) >= 2 * _MAX_FRAMES:
                return known[int(distances.argmin())]
        gain = likeness.of_links(self.problem, a, b, frame)
        placing = Placing(a, b, frame, self.shapes[0].sizes[a], is_sure, gain)
        known.append(placing)
        own, theirs = seats_of(self.problem.a, a, depth), seats_of(self.problem.b, b, depth)
        all_taken: list[_Trial] = []
        while own and theirs and (taken := (yield self._pair_limbs(placing, own, theirs))):
            own = [seat for seat in own if not any(t.own.excludes(seat) for t in taken)]
            theirs = [seat for seat in theirs if not any(t.theirs.excludes(seat) for t in taken)]
            all_taken += taken
        for trial in all_taken:
            others = [other for other in all_taken if other is not trial]
            for rival in trial.rivals:
                if rival.branch and not any(map(rival.excludes, others)):
                    placing.alternatives.append((trial.own.link, rival.branch))
        return placing

    def _pair_limbs(
        self, placing: Placing, own: list[Seat], theirs: list[Seat]
    ) -> Task[list[_Trial]]:
        """Take the limbs that earn the most first. Those that cannot come close are not tried."""
        have_one_shape = self._have_one_shape(placing.a, placing.b)
        must_pair = have_one_shape and not self.problem.given.binds
        trials, taken = self._trials(placing, own, theirs, must_pair), []
        while trials:
            best = max(trials, key=lambda trial: (trial.given, trial.most))
            if best.branch is None:
                yield self._try(placing, best)
                continue
            if not (have_one_shape or best.given or best.most > _LEAST_GAIN):
                break
            least = best.most - 2 * margin(self.shapes[0].sizes[best.own.link])
            close = (trial for trial in trials if trial.most > least and trial is not best)
            best.rivals = [trial for trial in close if trial.excludes(best)]
            for rival in best.rivals:
                if rival.branch is None:
                    yield self._try(placing, rival)
            taken.append(best)
            placing.branches.append(best.branch)
            placing.gain += best.most
            trials = [trial for trial in trials if not trial.excludes(best)]
        return taken

    def _try(self, placing: Placing, trial: _Trial) -> Task[None]:
        seats = trial.own, trial.theirs
        branch = yield self._branch(*seats, placing.frame, trial.gain, placing.is_sure)
        trial.branch, trial.most = branch, branch[0].gain
        placing.rivals[trial.own.link, trial.theirs.link] = branch

    def _trials(
        self, placing: Placing, own: list[Seat], theirs: list[Seat], must_pair: bool
    ) -> list[_Trial]:
        """For each of A's seats, the most promising of B's."""
        trials = []
        gains = self._seat_gains.table(placing.a, placing.frame, own, theirs)
        promises = gains - self._seat_gains.mass_loss(own, theirs)
        promises -= _A_HELD_JOINT * np.array([len(seat.held) for seat in theirs])
        for seat, gain, promise in zip(own, gains.tolist(), promises, strict=True):
            given = [self._given_in(seat.link, other.link) for other in theirs]
            ranked = np.lexsort((-promise, np.negative(given))).tolist()
            usable = (n for n in ranked if self._may_pair(seat, theirs[n], gain[n], must_pair))
            columns = list(itertools.islice(usable, _MAX_SEATS if must_pair else 2 * _MAX_SEATS))
            for n in columns:
                if must_pair and promise[n] < promise[columns[0]] - _LEAST_GAIN:
                    break
                size = min(self.shapes[0].sizes[seat.link], self.shapes[1].sizes[theirs[n].link])
                most = gain[n] + size - 1 + size * likeness.NAME
                trials.append(_Trial(seat, theirs[n], gain[n], most, given[n]))
        return trials

    def _given_in(self, a: int, b: int) -> int:
        """How many given pairs two limbs hold. Joints above a given one are so paired first."""
        return len(self._given_below[0][a] & self._given_below[1][b])

    def _may_pair(self, own: Seat, theirs: Seat, gain: float, must_pair: bool) -> bool:
        problem = self.problem
        types = {problem.a.links[own.link].type, problem.b.links[theirs.link].type}
        if len(types) > 1 and not types.isdisjoint(LOOSE):
            return False
        if problem.given.binds:
            return problem.may_pair(own.link, theirs.link)
        if must_pair:
            return self.shapes[0].colours[own.link] == self.shapes[1].colours[theirs.link]
        held = len(own.held), len(theirs.held)
        return not any(held) or (gain > _LIKELY_SEAT and min(held) <= 1)


def _named_below(mechanism: Mechanism, names: Mapping[str, str]) -> list[set[str]]:
    """For each link, what `names` gives for its joint and for those below it."""
    below: list[set[str]] = [set() for _ in mechanism.links]
    for index in reversed(range(1, len(mechanism.links))):
        link = mechanism.links[index]
        if link.joint.name in names:
            below[index].add(names[link.joint.name])
        below[link.parent] |= below[index]
    return below


def _best_frames(registration: Registration, frames: Array, stated: int = 0) -> list[int]:
    """The distinct frames that fit about the best. The first `stated` are preferred."""
    misfits = registration.misfit(registration.distances(frames), *Evidence)
    least = misfits.min()
    misfits[:stated] -= _STATED
    order = np.argsort(misfits.round(6), kind="stable")
    order = order[misfits[order] < least + _NEARLY_AS_GOOD]
    count = _MAX_FRAMES if registration.axes is None else _MAX_FRAMES // 2
    return distinct(frames, order, registration.reach, _OTHER_FRAME, count)
