"""Check and certify many pairs, on all cores."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Unpack

from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.report import terminal
from certify.report.model import Undecided
from certify.spreadsheets import Sheet
from certify.verdict.certificate import envelope, keys
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request
from certify.workers import Progress, WorkerDiedError, spread


def batch(
    table: PathLike,
    folder: PathLike,
    *,
    key: PathLike | None = None,
    only: Iterable[str] | None = None,
    tolerance: float = TOLERANCE,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> list[Json]:
    """Check each pair of a CSV file, and sign those that are equivalent into a folder.

    Paths count from the table's own folder. Each result has `a`, `b`, `verdict`, and either
    `certificate` or `reason`. The other options are those of `check` and `sign`.

    Args:
        jobs: Worker processes; None for all cores.
        progress: Called with the number of pairs done and their total.
    """
    request = Request.of(only, tolerance, base=base)
    keys.private_key(key)
    rows = list(enumerate(_pairs(Path(table)), 1))
    settings = Settings(dict(packages or {}), base, **reading)
    one = partial(_check_one, request, settings, Path(folder), key)
    results = {}
    for (number, (a, b)), result in spread(one, rows, jobs if len(rows) > 4 else 1):
        if isinstance(result, WorkerDiedError):
            result = {"verdict": "error", "reason": str(result)}
        results[number] = {"a": str(a), "b": str(b)} | result
        if progress:
            progress(len(results), len(rows))
    return [results[number] for number, _ in rows]


def _pairs(table: Path) -> list[tuple[Path, Path]]:
    pairs: list[tuple[Path, Path]] = []
    for row in Sheet.open(table).rows():
        paths = [table.parent / cell for cell in row.filled]
        is_title = not pairs and not any(path.suffix or os.path.exists(path) for path in paths)
        if is_title or not paths:
            continue
        if len(paths) != 2:
            cause = "expected two paths with a comma, a semicolon or a tab between them."
            raise FileError(table, cause, row.line)
        pairs.append((paths[0], paths[1]))
    if not pairs:
        raise FileError(table, "lists no pairs.")
    return pairs


def _first(path: Path, settings: Settings) -> Description:
    """Rows often share their first file, so each process keeps the last one."""
    key = path, os.path.exists(path) and os.stat(path).st_mtime_ns, repr(settings)
    if key not in _kept:
        _kept.clear()
        _kept[key] = load(path, settings)
    return _kept[key]


_kept: dict[object, Description] = {}


def _check_one(
    request: Request,
    settings: Settings,
    folder: Path,
    key: PathLike | None,
    row: tuple[int, tuple[Path, Path]],
) -> Json:
    number, (a, b) = row
    try:
        report = compare(paired(_first(a, settings), load(b, settings), settings), request)
    except CertifyError as error:
        return {"verdict": "unusable", "reason": str(error)}
    if not report:
        reason = (
            report.reason
            if isinstance(report, Undecided)
            else terminal.title(report.differences[0])
        )
        return {"verdict": report.verdict, "reason": reason}
    path = folder / f"{number}-{b.stem[:100]}.cert.json"
    envelope.sign(report, path, key)
    return {"verdict": report.verdict, "certificate": str(path)}
