"""Pair two trees by how alike they look. Their numbers differ, and either may have extra joints.

The pairings that earn about the most are handed on, to be told apart by what the kernel finds.
"""

from __future__ import annotations

import copy
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certify.align import likeness
from certify.align.joints import Seating
from certify.align.likeness import Seats
from certify.align.pairings import Branch, Option, Pairing, Placing, best_pairings, margin
from certify.align.problem import Problem
from certify.align.registration import Evidence, Registration, Sketches, apart, distinct
from certify.align.seats import Seat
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


#: A frame is followed down only if the seats below promise this nearly as much as under the best
#: frame, and this much for each limb.
_PROMISING, _PROMISING_A_LIMB = 0.2, 0.08

#: The frames that are followed down from one link have no more than this many links below in all.
_MAX_FOLLOWED = 400

#: Where more frames are promising, this many limbs of up to this many links choose among them.
_SAMPLED, _SMALL_LIMB = 2, 20

#: Two links have been tried often after this many times. Seats that earn this much more sit better.
_OFTEN, _SITS_ALIKE = 2, 0.02

#: A seat is not tried against one that sits this much worse than another with as large a limb.
_SITS_WORSE = 0.2


@dataclass(eq=False)
class _Trial:
    """Two seats that might be paired.

    Attributes:
        gain: What the seats earn.
        most: The most that the two limbs can earn; once they are tried, what they do earn.
        given: How many of the pairs that the user gave lie in these two limbs.
        rivals: Once it is taken, those that it excludes and that came close.
    """

    a: Seat
    b: Seat
    gain: float
    most: float
    given: int
    branch: Branch | None = None
    rivals: list[_Trial] = field(default_factory=list)

    def excludes(self, other: _Trial) -> bool:
        return self.a.excludes(other.a) or self.b.excludes(other.b)


class _Limbs(NamedTuple):
    """The seats on two links, with what each two promise under one frame change.

    Attributes:
        gains: What the seats earn.
        promises: The same, with a first look at their limbs. Infinitely low if they cannot pair.
        sizes: How many links the smaller limb has.
        must_pair: The two links carry limbs of one shape, so that every limb gets a partner.
    """

    a: Seats
    b: Seats
    gains: Array
    promises: Array
    sizes: Array
    must_pair: bool

    def under(self, frame: int) -> _Limbs:
        """Those under one of several frames."""
        return self._replace(gains=self.gains[frame], promises=self.promises[frame])


class RoughSearch:
    """Searches when it is first asked for a result.

    Args:
        doubted: Links of A below which joints may be extra, even if B's limb has the same shape.
    """

    def __init__(self, problem: Problem, doubted: Container[int] = ()) -> None:
        self.problem, self.doubted, palette = problem, doubted, Palette()
        self.sketches = [Sketches(marks, palette) for marks in problem.marks]
        self.shapes = [outline(side, [], palette) for side in (problem.a, problem.b)]
        self._sizes = [np.array(shape.sizes) for shape in self.shapes]
        self._colours = [np.array(shape.colours) for shape in self.shapes]
        self._seat_gains = likeness.SeatGains(problem, self.sketches)
        self._placings: dict[tuple[int, int, int], list[Placing]] = {}
        self._earlier_gains: dict[tuple[int, ...], list[float]] = {}
        self._registrations: dict[tuple[int, int, int, bool], Registration] = {}
        self._proposed: dict[tuple[int, int, int], Array] = {}
        partners = problem.given.partners
        self._given_below = (
            _named_below(problem.a, partners),
            _named_below(problem.b, {name: name for name in partners.values()}),
        )

    @cached_property
    def root(self) -> Branch:
        world = Seat(0, EYE4)
        return run(self._branch(world, world, EYE4, 1.0, is_sure=True))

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
        search = copy.copy(self)
        search.problem = replace(self.problem, coupled=offsets)
        return search

    def registration(self, a: int, b: int, sign: int, with_parts: bool = False) -> Registration:
        key = a, b, sign, with_parts
        if key not in self._registrations:
            link_a, link_b = self.problem.a.links[a], self.problem.b.links[b]
            sketch_b = self.sketches[1].whole(b, with_parts)
            self._registrations[key] = Registration(
                self.sketches[0].to_lay_over(sketch_b, a, with_parts),
                sketch_b,
                link_a.type if link_a.type == link_b.type else "free",
                Seating(link_a, link_b, EYE4, EYE4).axes(sign),
                self.problem.length(a, b),
            )
        return self._registrations[key]

    def _have_one_shape(self, a: int, b: int) -> bool:
        return self.shapes[0].colours[a] == self.shapes[1].colours[b] and a not in self.doubted

    def _branch(
        self, seat_a: Seat, seat_b: Seat, above: Array, gain: float, is_sure: bool
    ) -> Task[Branch]:
        """The placings of two links on their seats.

        Args:
            gain: What the seats earn.
            is_sure: No joint above them sits badly.
        """
        problem, a, b = self.problem, seat_a.link, seat_b.link
        seating = Seating(problem.a.links[a], problem.b.links[b], above @ seat_a.pose, seat_b.pose)
        is_sure &= gain >= _SURE_SEAT or not seating.link_a.parent
        depth = self._depth(a, b, is_sure)
        if known := self._from_known_placings(a, b, seating, gain, depth):
            return known
        frames, seat_gains = self._frames_with_gains(a, b, seating, gain)
        link_gains = likeness.of_links(problem, a, b, frames)
        limbs = self._limbs(a, b, frames, depth)
        promises = seat_gains + link_gains
        if limbs:
            promises += _promise_of(limbs)
        size, totals = self.shapes[0].sizes[a], dict[Placing, float]()
        least = promises.max() - _PROMISING - _PROMISING_A_LIMB * len(problem.a.children[a])
        promising, count = np.flatnonzero(promises >= least), max(1, _MAX_FOLLOWED // size)
        if limbs and len(promising) > count:
            for n in promising.tolist():
                promises[n] -= yield self._sampled_shortfall(frames[n], limbs.under(n), is_sure)
        for n in promising[np.argsort(-promises[promising].round(6), kind="stable")[:count]]:
            placing = self._known_placing(a, b, frames[n], depth)
            if placing is None:
                placing = Placing(a, b, frames[n], size, is_sure, float(link_gains[n]))
                self._placings[a, b, depth].append(placing)
                if limbs:
                    yield self._pair_limbs(placing, limbs.under(n))
            total = float(seat_gains[n]) + placing.gain
            totals[placing] = max(total, totals.get(placing, total))
        options = [Option(total, placing) for placing, total in totals.items()]
        return sorted(options, key=lambda option: -round(option.gain, 9))

    def _from_known_placings(
        self, a: int, b: int, seating: Seating, gain: float, depth: int
    ) -> Branch:
        """Two hinged bodies that were tried often get no new frames, unless they now sit better.

        Their landmarks propose the same frames each time, whatever lies above them.
        """
        signs = self._signs(a, seating)
        earlier = self._earlier_gains.setdefault((a, b, depth, *signs), [])
        has_landmarks = seating.link_a.type == "hinge" and seating.link_a.inertia.mass
        is_known = has_landmarks and len(earlier) >= _OFTEN and gain <= max(earlier) + _SITS_ALIKE
        earlier.append(gain)
        if not (is_known and seating.is_scalar):
            return []
        options = []
        for placing in self._placings[a, b, depth]:
            lean = placing.frame[:3, :3] @ seating.link_a.axis @ seating.link_b.axis
            if (sign := -1 if lean < 0 else 1) in signs:
                loss = self._range_loss(a, b, seating, placing.frame, sign)
                options.append(Option(gain - loss + placing.gain, placing))
        return sorted(options, key=lambda option: -round(option.gain, 9))

    def _range_loss(self, a: int, b: int, seating: Seating, frame: Array, sign: int) -> float:
        pins = self.problem.pinned_offsets(a, b, sign) if seating.is_scalar else []
        if not pins or not seating.link_a.parent:  # The world's frame is too free to blame a range.
            return 0.0
        shift = seating.offset_of(frame, sign, pins[0]) - pins[0]
        return likeness.range_loss(self.problem, a, b, shift)

    def _sampled_shortfall(self, frame: Array, limbs: _Limbs, is_sure: bool) -> Task[float]:
        """How much less than they promise a few small limbs earn. It tells frames apart cheaply."""
        small = np.flatnonzero(limbs.sizes.max(axis=1) <= _SMALL_LIMB)
        shortfall = 0.0
        for row in small[:_SAMPLED].tolist():
            if trials := self._trials(limbs, [row], list(range(len(limbs.b.seats)))):
                trial = trials[0]
                branch = yield self._branch(trial.a, trial.b, frame, trial.gain, is_sure)
                shortfall += trial.most - branch[0].gain
        return shortfall

    def _frames_with_gains(
        self, a: int, b: int, seating: Seating, gain: float
    ) -> tuple[Array, Array]:
        """The frames to try, each with what the seats earn less what the ranges lose under it."""
        frames, gains = [], []
        for sign in self._signs(a, seating):
            pins = self.problem.pinned_offsets(a, b, sign) if seating.is_scalar else []
            for frame in self._frames(a, b, seating, sign, pins):
                frames.append(frame)
                gains.append(gain - self._range_loss(a, b, seating, frame, sign))
        return np.array(frames), np.array(gains)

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
        if seating.link_a.type != seating.link_b.type or seating.link_a.type == "mocap":
            return stated
        if not seating.is_scalar:
            stated.insert(0, EYE4)
        registration = self.registration(a, b, sign)
        frames = self._proposed.get((a, b, sign))
        if frames is None:
            frames = registration.proposals(stated[0])
            frames = frames[_best_frames(registration, frames)]
            if seating.link_a.type != "slide":  # A slide's frame turns with its parent's.
                self._proposed[a, b, sign] = frames
        frames = np.concatenate([stated, frames])
        kept = _best_frames(registration, frames, len(stated))
        if not self._have_one_shape(a, b):  # Then landmarks may mislead.
            kept = list(dict.fromkeys([*range(len(stated)), *kept]))
        return [frames[n] for n in kept]

    def _known_placing(self, a: int, b: int, frame: Array, depth: int) -> Placing | None:
        """One with about this frame; or the nearest, once enough frames have been tried."""
        known = self._placings.setdefault((a, b, depth), [])
        if not known:
            return None
        frames = np.array([placing.frame for placing in known])
        distances = apart(frames, frame, self.problem.length(a, b))
        if distances.min() < _SAME_FRAME or len(known) >= 2 * _MAX_FRAMES:
            return known[int(distances.argmin())]
        return None

    def _limbs(self, a: int, b: int, frames: Array, depth: int) -> _Limbs | None:
        """The tables have a layer for each frame. None if either link is a leaf."""
        if not (self.problem.a.children[a] and self.problem.b.children[b]):
            return None
        seats_a, seats_b = self._seat_gains.seats(0, a, depth), self._seat_gains.seats(1, b, depth)
        must_pair = self._have_one_shape(a, b) and not self.problem.given.binds
        gains = self._seat_gains.table(frames, seats_a, seats_b)
        promises = gains + self._seat_gains.first_look(seats_a, seats_b)
        promises -= _A_HELD_JOINT * seats_b.held
        promises[~self._may_pair(seats_a, seats_b, gains, must_pair)] = -np.inf
        sizes = np.minimum(self._sizes[0][seats_a.links, None], self._sizes[1][seats_b.links])
        return _Limbs(seats_a, seats_b, gains, promises, sizes, must_pair)

    def _may_pair(self, seats_a: Seats, seats_b: Seats, gains: Array, must_pair: bool) -> Array:
        types_a, types_b = seats_a.types[:, None], seats_b.types
        allowed = (types_a == types_b) | (np.maximum(types_a, types_b) < likeness.FIRST_LOOSE)
        if self.problem.given.binds:
            allowed &= [[self.problem.may_pair(a, b) for b in seats_b.links] for a in seats_a.links]
        elif must_pair:
            allowed &= self._colours[0][seats_a.links, None] == self._colours[1][seats_b.links]
        else:
            held_a, held_b = seats_a.held[:, None], seats_b.held
            sits_well = (gains > _LIKELY_SEAT) & (np.minimum(held_a, held_b) <= 1)
            allowed = allowed & ((held_a + held_b == 0) | sits_well)
        return np.broadcast_to(allowed, gains.shape)

    def _pair_limbs(self, placing: Placing, limbs: _Limbs) -> Task[None]:
        """In rounds, since a seat is tried against only a few others at a time."""
        rows, columns = list(range(len(limbs.a.seats))), list(range(len(limbs.b.seats)))
        all_taken: list[_Trial] = []
        while rows and columns:
            taken = yield self._take_best(placing, self._trials(limbs, rows, columns))
            if not taken:
                break
            rows = _still_free(limbs.a.seats, rows, [trial.a for trial in taken])
            columns = _still_free(limbs.b.seats, columns, [trial.b for trial in taken])
            all_taken += taken
        for trial in all_taken:
            for rival in trial.rivals:
                others = (other for other in all_taken if other is not trial)
                if rival.branch and not any(map(rival.excludes, others)):
                    placing.alternatives.append((trial.a.link, rival.branch))

    def _take_best(self, placing: Placing, trials: list[_Trial]) -> Task[list[_Trial]]:
        """Take the limbs that earn the most first. Those that cannot come close are not tried."""
        taken, have_one_shape = [], self._have_one_shape(placing.a, placing.b)
        is_large = placing.size > _MAX_FOLLOWED // 2  # Then no second pairing will be settled.
        while trials:
            # In a large tree, the trials keep the order in which their seats first ranked them.
            best = trials[0] if is_large else max(trials, key=lambda x: (x.given, x.most))
            if best.branch is None:
                yield self._try(placing, best)
                continue
            if not (have_one_shape or best.given or best.most > _LEAST_GAIN):
                break
            if not is_large:
                least = best.most - 2 * margin(self.shapes[0].sizes[best.a.link])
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
        branch = yield self._branch(trial.a, trial.b, placing.frame, trial.gain, placing.is_sure)
        trial.branch, trial.most = branch, branch[0].gain
        placing.rivals[trial.a.link, trial.b.link] = branch

    def _trials(self, limbs: _Limbs, rows: list[int], columns: list[int]) -> list[_Trial]:
        """For each of A's seats, the most promising of B's. The best of all come first."""
        ranked: list[tuple[float, _Trial]] = []
        count, free = _MAX_SEATS if limbs.must_pair else 2 * _MAX_SEATS, np.array(columns)
        for row in rows:
            seat_a, promises = limbs.a.seats[row], limbs.promises[row, free]
            given = self._given_in(seat_a.link, limbs.b.links[free])
            order = np.lexsort((-promises, -given))
            better: list[int] = []
            for n in order[np.isfinite(promises[order])][:count].tolist():
                column = columns[n]
                gain, size = float(limbs.gains[row, column]), int(limbs.sizes[row, column])
                if not given[n] and any(
                    limbs.gains[row, x] > gain + _SITS_WORSE and limbs.sizes[row, x] >= size
                    for x in better
                ):
                    continue
                better.append(column)
                most = gain + size - 1 + size * likeness.NAME
                trial = _Trial(seat_a, limbs.b.seats[column], gain, most, int(given[n]))
                ranked.append((promises[n] + size, trial))
        ranked.sort(key=lambda entry: (-entry[1].given, -entry[0]))
        return [trial for _, trial in ranked]

    def _given_in(self, a: int, links_b: Array) -> Array:
        """How many given pairs two limbs hold. Joints above a given one are so paired first."""
        below_a, below_b = self._given_below[0][a], self._given_below[1]
        if not below_a:
            return np.zeros(len(links_b), dtype=int)
        return np.array([len(below_a & below_b[b]) for b in links_b])


def _promise_of(limbs: _Limbs) -> Array:
    """By frame, the most that A's limbs could earn if each had its best partner."""
    by_seat = np.maximum((limbs.promises + limbs.sizes - 1).max(axis=2), 0.0)
    # What each held link's limbs earn. Links are numbered from the root down.
    below: dict[int, Array] = {}
    for row, seat in reversed(list(enumerate(limbs.a.seats))):
        best = np.maximum(by_seat[:, row], below.get(seat.link, 0.0))
        carrier = max(seat.held, default=0)
        below[carrier] = below.get(carrier, 0.0) + best
    return below[0]


def _still_free(seats: list[Seat], numbers: list[int], taken: list[Seat]) -> list[int]:
    """Those of the numbered seats that none of the taken ones excludes."""
    links = {seat.link for seat in taken}
    on_the_way = links.union(*(seat.held for seat in taken))
    free = (n for n in numbers if seats[n].link not in on_the_way)
    return [n for n in free if links.isdisjoint(seats[n].held)]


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
