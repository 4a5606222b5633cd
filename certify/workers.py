"""Run independent jobs on all cores, and outlive workers that are killed."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from certify.processes import Worker, WorkerDiedError, with_answers

__all__ = ["Progress", "WorkerDiedError", "cores", "spread"]

J = TypeVar("J")
R = TypeVar("R")

Progress = Callable[[int, int], None]

_ATTEMPTS = 3
_ONE_AT_A_TIME = threading.Lock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    function: Callable[[J], R], jobs: Iterable[J], workers: int | None, scheduler: str | None = None
) -> Iterator[tuple[J, R | WorkerDiedError]]:
    """Yield each job with its result as it finishes. Only a few are in flight at a time.

    With one worker the jobs run in this process. With a `scheduler` address they run on Dask.
    """
    workers = workers or cores()
    if scheduler:
        yield from _on_dask(function, iter(jobs), scheduler)
    elif workers == 1:
        yield from ((job, function(job)) for job in jobs)
    else:
        yield from _on_processes(function, iter(jobs), workers)


def _on_processes(
    function: Callable[[J], R], jobs: Iterator[J], count: int
) -> Iterator[tuple[J, R | WorkerDiedError]]:
    """Each worker has one job at a time, so a death is blamed on that job alone."""
    idle: list[Worker] = []
    busy: dict[Worker, tuple[J, int]] = {}

    def start(job: J, attempt: int) -> None:
        worker = idle.pop() if idle else Worker.spawned()
        busy[worker] = job, attempt
        worker.ask(function, job)

    try:
        while True:
            for job in itertools.islice(jobs, count - len(busy)):
                start(job, 1)
            if not busy:
                return
            for worker in with_answers(busy):
                job, attempt = busy[worker]
                try:
                    result = worker.answer()
                except WorkerDiedError:
                    worker.stop()
                    del busy[worker]
                    if attempt < _ATTEMPTS:
                        start(job, attempt + 1)
                        continue
                    yield job, WorkerDiedError(f"its worker died {_ATTEMPTS} times")
                else:
                    del busy[worker]
                    idle.append(worker)
                    yield job, result
    finally:
        for worker in (*idle, *busy):
            worker.stop()


def _alone(function: Callable[[J], R], job: J) -> R:
    """A Dask worker has several threads, and the simulators keep state for the whole process."""
    with _ONE_AT_A_TIME:
        return function(job)


def _on_dask(
    function: Callable[[J], R], jobs: Iterator[J], address: str
) -> Iterator[tuple[J, R | WorkerDiedError]]:
    from certify.errors import CertifyError, needing

    with needing("dask"):
        from distributed import Client, KilledWorker, as_completed
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise CertifyError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        running, finished = dict[object, J](), as_completed()
        while True:
            room = max(4, 2 * sum(client.nthreads().values())) - len(running)
            for job in itertools.islice(jobs, max(room, 0)):
                future = client.submit(_alone, function, job, pure=False)
                running[future] = job
                finished.add(future)
            if not running:
                return
            future = next(finished)
            try:
                yield running[future], future.result()
            except KilledWorker:
                yield running[future], WorkerDiedError("its workers kept dying")
            del running[future]
