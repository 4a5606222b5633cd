"""The search behind `certify why`, on made-up scores whose causes are known."""

import numpy as np
import pytest

from certify.bench.why.pieces import Piece, Suspect, Value, mix_of
from certify.bench.why.runs import Outcome, Runs
from certify.bench.why.search import Search
from certify.bench.why.shares import share_of


def suspect(number, parts=1):
    pieces = [Piece(str(n), (str(n),), Value("1"), Value(str(n + 2))) for n in range(parts)]
    return Suspect(f"layer {number // 3}", f"quantity {number}", tuple(pieces), number + 1)


class Game:
    """`loss` is given a test of whether a suspect, or one of its pieces, has B's value."""

    def __init__(self, loss, suspects=None, noise=0.0, seed=0):
        self.suspects = suspects or [suspect(number) for number in range(12)]
        self.loss, self.noise, self.runs = loss, noise, {}
        self.random = np.random.default_rng(seed)

    def scores(self, mixes, starts):
        return [np.array([self.score(mix, start) for start in range(starts)]) for mix in mixes]

    def score(self, mix, start):
        loss = self.loss(lambda number, part=0: self.suspects[number].pieces[part] not in mix)
        return self.runs.setdefault((mix, start), 10 - loss + self.noise * self.random.normal())

    def culprits(self):
        a, b = self.scores([mix_of(self.suspects), frozenset()], 4)
        return Search(self.scores, self.suspects, a - b).culprits()

    def shares(self):
        return {
            tuple(sorted(x.finding - 1 for x in culprit.suspects)): round(culprit.share.value, 2)
            for culprit in self.culprits()
        }


@pytest.mark.parametrize("cause", range(12))
def test_one_cause_is_found_in_few_runs(cause):
    game = Game(lambda from_b: 8 * from_b(cause), noise=0.05, seed=cause)
    assert game.shares() == {(cause,): pytest.approx(1, abs=0.05)}
    assert len(game.runs) <= 24


def test_causes_that_add_up_get_their_shares():
    game = Game(lambda from_b: 5 * from_b(7) + 3 * from_b(1) + 2 * from_b(11) + 0.01 * from_b(4))
    assert list(game.shares().items()) == [((7,), 0.5), ((1,), 0.3), ((11,), 0.2)]


def test_causes_that_each_make_it_fall_share_alike():
    game = Game(lambda from_b: 9 * any(map(from_b, (2, 5, 9))))
    assert game.shares() == {(2,): 0.33, (5,): 0.33, (9,): 0.33}


def test_those_that_matter_only_together_are_one_cause():
    assert Game(lambda from_b: 9 * (from_b(2) and from_b(9))).shares() == {(2, 9): 1}
    beside_another = Game(lambda from_b: 6 * (from_b(2) and from_b(9)) + 4 * from_b(5))
    assert beside_another.shares() == {(2, 9): 0.6, (5,): 0.4}


@pytest.mark.parametrize("pair", [(3, 4), (0, 11), (5, 6)])
def test_two_that_cancel_are_no_cause(pair):
    """Like a doubled gear with a halved gain. Either alone makes the robot fall."""
    game = Game(lambda from_b: 9 * (from_b(8) or from_b(pair[0]) != from_b(pair[1])))
    assert game.shares() == {(8,): 1}


def test_what_rescues_some_starts_is_not_the_cause():
    class Rescued(Game):
        def score(self, mix, start):
            is_rescued = self.suspects[0].pieces[0] in mix and start % 2
            return 10 if is_rescued and len(mix) < 6 else super().score(mix, start)

    assert list(Rescued(lambda from_b: 9 * from_b(8)).shares()) == [(8,)]


@pytest.mark.parametrize("parts", [(0,), (13,), (2, 19)])
def test_a_cause_is_narrowed_to_its_parts(parts):
    suspects = [suspect(0), suspect(1, parts=20)]
    game = Game(lambda from_b: 8 * any(from_b(1, part) for part in parts), suspects)
    (culprit,) = game.culprits()
    named = {int(piece.label) for piece in culprit.pieces[suspects[1]]}
    assert set(parts) <= named and len(named) <= (1 if len(parts) == 1 else 6)


def test_intervals_cover_the_true_share():
    random = np.random.default_rng(0)
    shares = [share_of(random.normal(3, 0.5, 4), random.normal(10, 0.5, 4)) for _ in range(1000)]
    assert 0.92 < np.mean([share.low < 0.3 < share.high for share in shares]) < 0.98


def test_each_start_runs_once_and_each_trial_is_made_once():
    made, steps = [], []

    def make():
        made.append(1)
        return lambda seed: Outcome(seed)

    runs = Runs(5, 1, None, lambda done, _: steps.append(done))
    for starts in (1, 3, 2):
        scores = [outcome.score for outcome in runs.outcomes({"key": make}, starts)["key"]]
        assert scores == [5, 6, 7][:starts]
    assert (made, steps) == ([1], [1, 2, 3])
