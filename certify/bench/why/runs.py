"""Run trials on all cores, each start once, and keep only their outcomes."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from certify.errors import CertifyError
from certify.workers import Progress, WorkerDiedError, spread

#: Trials hold a model each. The last few are kept, since more starts of them are often asked for.
_KEPT_TRIALS = 4


class Outcome(NamedTuple):
    """`fall` says how the robot fell, or why it could not be run."""

    score: float
    fall: str | None = None


#: One robot, ready to run from the start with a given seed.
Trial = Callable[[int], Outcome]


class _Job(NamedTuple):
    """A worker gets the number of the trial's key, which may hold much else."""

    number: int
    seed: int
    trial: Trial


def _perform(job: _Job) -> Outcome:
    return job.trial(job.seed)


class _Queue:
    """An iterator that goes on when it is given more, so that one pool serves a whole search."""

    def __init__(self) -> None:
        self.waiting: deque[Callable[[], _Job]] = deque()

    def __iter__(self) -> _Queue:
        return self

    def __next__(self) -> _Job:
        if not self.waiting:
            raise StopIteration
        return self.waiting.popleft()()


class Runs:
    """Close it to end its workers.

    Attributes:
        expected: About how many runs the caller will ask for in all, for the progress bar.
    """

    def __init__(
        self, seed: int, jobs: int | None, scheduler: str | None, progress: Progress | None
    ) -> None:
        self.seed, self.expected, self._progress = seed, 0, progress
        self._outcomes: dict[tuple[int, int], Outcome] = {}
        self._numbers: dict[Hashable, int] = {}
        self._trials: dict[int, Trial] = {}
        self._queue = _Queue()
        self._start_pool = partial(spread, _perform, self._queue, jobs, scheduler)
        self._finished: Iterator[tuple[_Job, Outcome | WorkerDiedError]] = self._start_pool()

    def __len__(self) -> int:
        return len(self._outcomes)

    def close(self) -> None:
        self._finished.close()  # type: ignore[attr-defined]

    def outcomes(
        self, makers: Mapping[Hashable, Callable[[], Trial]], starts: int
    ) -> dict[Hashable, list[Outcome]]:
        """A key stands for one trial throughout, which is made only if some start is yet to run."""
        seeds = range(self.seed, self.seed + starts)
        numbers = {key: self._numbers.setdefault(key, len(self._numbers)) for key in makers}
        missing = [
            partial(self._job, number, seed, makers[key])
            for key, number in numbers.items()
            for seed in seeds
            if (number, seed) not in self._outcomes
        ]
        self._queue.waiting.extend(missing)
        total = max(self.expected, len(self) + len(missing))
        for _ in missing:
            job, outcome = self._next()
            if isinstance(outcome, WorkerDiedError):
                raise CertifyError(f"A run could not be finished: {outcome}.")
            self._outcomes[job.number, job.seed] = outcome
            if self._progress:
                self._progress(len(self), total)
        return {key: [self._outcomes[n, seed] for seed in seeds] for key, n in numbers.items()}

    def _next(self) -> tuple[_Job, Outcome | WorkerDiedError]:
        """An error ends the pool. A caller that goes on gets a new one."""
        try:
            return next(self._finished)
        except Exception:
            self._queue.waiting.clear()
            self._finished = self._start_pool()
            raise

    def _job(self, number: int, seed: int, make: Callable[[], Trial]) -> _Job:
        self._trials[number] = self._trials.pop(number) if number in self._trials else make()
        if len(self._trials) > _KEPT_TRIALS:
            del self._trials[next(iter(self._trials))]
        return _Job(number, seed, self._trials[number])
