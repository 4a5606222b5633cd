"""`certify.group`: sort files into classes, checking only those whose invariants agree."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

from certify.core.model.invariants import holds_across_formats, invariants
from certify.core.model.quantities import Interval
from certify.errors import FileError
from certify.files import PathLike
from certify.formats.description import Description
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.report.model import Undecided
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request
from certify.workers import WorkerDiedError, spread

#: Below this many files, starting workers costs more than it saves.
_PARALLEL_FROM = 100


@dataclass(frozen=True)
class Grouping:
    """The outcome of `group`.

    Attributes:
        groups: Every file once, in the order given. Each is `equivalent` to the first of its group.
        undecided: Two files that may or may not be the same, and the reason. They are kept apart.
    """

    groups: list[list[str]]
    undecided: list[tuple[str, str, str]]


def group(
    paths: Iterable[PathLike],
    *,
    only: Iterable[str] | None = None,
    tolerance: float = TOLERANCE,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    jobs: int | None = 1,
    **reading: Unpack[Reading],
) -> Grouping:
    """Sort descriptions into classes of the same mechanism. The options are those of `check`.

    Args:
        jobs: Worker processes; None for all cores.
    """
    request = Request.of(only, tolerance, base=base)
    settings = Settings(dict(packages or {}), base, **reading)
    places = {name: place for place, name in enumerate(dict.fromkeys(os.fspath(p) for p in paths))}
    jobs = jobs if len(places) >= _PARALLEL_FROM else 1
    prints = {}
    for name, result in spread(partial(_fingerprint, request, settings), places, jobs):
        if isinstance(result, WorkerDiedError):
            raise FileError(name, f"cannot be read: {result}.")
        prints[name] = result
    mixed = len({format_ for format_, _ in prints.values()}) > 1
    blocks = [list(places)]
    for name in sorted(
        {
            name
            for _, sums in prints.values()
            for name in sums
            if holds_across_formats(name) or not mixed
        }
    ):
        blocks = [
            part
            for block in blocks
            for part in _overlapping({p: prints[p][1].get(name, (0, 0)) for p in block})
        ]
    found = Grouping([block for block in blocks if len(block) == 1], [])
    shared = [sorted(block, key=places.__getitem__) for block in blocks if len(block) > 1]
    for block, outcome in spread(partial(_classes, request, settings), shared, jobs):
        if isinstance(outcome, WorkerDiedError):
            raise FileError(block[0], f"cannot be compared: {outcome}.")
        found.groups.extend(outcome.groups)
        found.undecided.extend(outcome.undecided)
    return Grouping(
        sorted(found.groups, key=lambda members: places[members[0]]), sorted(found.undecided)
    )


def _fingerprint(
    request: Request, settings: Settings, path: str
) -> tuple[str, dict[str, Interval]]:
    description = load(path, settings)
    layers = [layer for layer in request.layers if layer not in description.format.unread]
    return description.format.name, invariants(description.mechanism, layers, request.tolerance)


def _overlapping(intervals: dict[str, Interval]) -> list[list[str]]:
    """Split only where no interval bridges the gap, so that equivalent files stay together."""
    blocks: list[list[str]] = []
    reach = -math.inf
    for path in sorted(intervals, key=intervals.__getitem__):
        if intervals[path][0] > reach:
            blocks.append([])
        blocks[-1].append(path)
        reach = max(reach, intervals[path][1])
    return blocks


def _classes(request: Request, settings: Settings, block: list[str]) -> Grouping:
    request = replace(request, counterexample=False)
    result, firsts = Grouping([], []), list[Description]()
    for path in block:
        description, doubts = load(path, settings), []
        for first, members in zip(firsts, result.groups, strict=True):
            report = compare(paired(first, description, settings), request)
            if report:
                members.append(path)
                break
            doubts += [(members[0], path, report.reason)] if isinstance(report, Undecided) else []
        else:
            firsts.append(description)
            result.groups.append([path])
            result.undecided.extend(doubts)
    return result
