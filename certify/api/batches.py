"""Check and certify many pairs, on all cores."""

from __future__ import annotations

import csv
import os
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from certify import files
from certify.api.checking import Request, decide
from certify.certificate import envelope, keys
from certify.errors import CertifyError, FileError
from certify.files import Json
from certify.formats.description import Description
from certify.formats.load import Settings, load
from certify.formats.pairing import paired
from certify.report import terminal
from certify.report.model import Undecided
from certify.workers import Progress, WorkerDiedError, spread


def check_all(
    table: Path, folder: Path, key: Path | None, jobs: int | None, advance: Progress, **choices: Any
) -> list[Json]:
    """One result per row of the table, whose paths count from its own folder."""
    request = Request.of(choices["only"], choices["tolerance"], base=choices["base"])
    keys.private_key(key)
    rows = list(enumerate(_pairs(table), 1))
    one = partial(_check_one, request, tuple(choices["packages"].items()), folder, key)
    results = {}
    for (number, (a, b)), result in spread(one, rows, jobs if len(rows) > 4 else 1):
        if isinstance(result, WorkerDiedError):
            result = {"verdict": "error", "reason": str(result)}
        results[number] = {"a": str(a), "b": str(b)} | result
        advance(len(results), len(rows))
    return [results[number] for number, _ in rows]


def _pairs(table: Path) -> list[tuple[Path, Path]]:
    try:
        rows = list(
            csv.reader(
                files.read_bytes(table).decode("utf-8-sig").splitlines(), skipinitialspace=True
            )
        )
    except (UnicodeDecodeError, csv.Error) as error:
        raise FileError(table, "not a CSV file in UTF-8.") from error
    rows = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    for line, row in enumerate(rows, 1):
        if len(row) not in (0, 2):
            raise FileError(table, "expected two paths with a comma between them.", line)
    if not any(rows):
        raise FileError(table, "lists no pairs.")
    return [(table.parent / row[0], table.parent / row[1]) for row in rows if row]


@lru_cache(maxsize=2)
def _first(
    path: Path, _stamp: int, packages: tuple[tuple[str, Path], ...], base: str | None
) -> Description:
    """Rows often share their first file."""
    return load(path, Settings(dict(packages), base))


def _check_one(
    request: Request,
    packages: tuple[tuple[str, Path], ...],
    folder: Path,
    key: Path | None,
    row: tuple[int, tuple[Path, Path]],
) -> Json:
    number, (a, b) = row
    settings = Settings(dict(packages), request.base)
    try:
        first = _first(
            a, os.stat(a).st_mtime_ns if os.path.exists(a) else 0, packages, request.base
        )
        report, _ = decide(paired(first, load(b, settings), settings), request)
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
