"""Read and write CSV files as spreadsheets save them, a row at a time."""

from __future__ import annotations

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from certify import outputs
from certify.errors import FileError
from certify.files import PathLike

#: If two fit as well, the earlier is taken: a comma may be a decimal mark.
_SEPARATORS = "\t;,"

#: How many lines settle the separator.
_SAMPLE_LINES = 200

_SEPARATOR_LINE = re.compile(r'"?sep=(.)', re.IGNORECASE)

#: A longer line is no row of a table.
_LONGEST_LINE = 1 << 22


class Row(NamedTuple):
    """The cells as they are written, and the line on which they start."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that hold something, without the spaces around it."""
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Sheet:
    """A CSV file and its dialect.

    Attributes:
        separator_line: The line `sep=;` that tells a spreadsheet the separator, if it has one.
    """

    path: Path
    separator: str
    newline: str
    encoding: str
    separator_line: str

    @staticmethod
    def open(path: PathLike) -> Sheet:
        outputs.note_read(path)
        with _lines(Path(path), "utf-8") as lines:
            sample = list(itertools.islice(lines, _SAMPLE_LINES)) or [""]
        mark = codecs.BOM_UTF8.decode()
        encoding = "utf-8-sig" if sample[0].startswith(mark) else "utf-8"
        first = sample[0] = sample[0].removeprefix(mark)
        newline = first[len(first.rstrip("\r\n")) :] or "\n"
        if stated := _SEPARATOR_LINE.match(first):
            return Sheet(Path(path), stated[1], newline, encoding, first)
        fits = {candidate: _rows_alike(sample, candidate) for candidate in _SEPARATORS}
        separator = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
        return Sheet(Path(path), separator, newline, encoding, "")

    def rows(self) -> Iterator[Row]:
        """Every row, the empty ones too."""
        skipped = 1 if self.separator_line else 0
        with _lines(self.path, self.encoding) as lines:
            rest = itertools.islice(lines, skipped, None)
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            start = skipped + 1
            try:
                for cells in reader:
                    yield Row(start, cells)
                    start = skipped + reader.line_num + 1
            except csv.Error as error:
                cause = f"a quote in this row is not closed, or is out of place ({error})."
                raise FileError(self.path, cause, start) from error

    def write(self, stream: IO[bytes], rows: Iterable[list[str]]) -> None:
        """Write other rows in this file's dialect."""
        text = io.TextIOWrapper(stream, self.encoding, newline="")
        try:
            text.write(self.separator_line)
            csv.writer(text, delimiter=self.separator, lineterminator=self.newline).writerows(rows)
        finally:
            text.detach()


def as_text(name: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) else name


def _rows_alike(sample: list[str], separator: str) -> int:
    """How many lines this separator splits into the same number of cells."""
    unquoted = (re.sub(r'"[^"]*"', "", line) for line in sample)
    counts = Counter(line.count(separator) for line in unquoted if separator in line)
    return max(counts.values(), default=0)


@contextmanager
def _lines(path: Path, encoding: str) -> Iterator[Iterator[str]]:
    if not path.is_file():
        raise FileError(path, "cannot be read: no such file.")
    try:
        file = path.open(encoding=encoding, newline="")
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}.") from error
    with file:
        yield _checked(path, file)


def _checked(path: Path, file: IO[str]) -> Iterator[str]:
    not_text = "not text in UTF-8. Save it with that encoding (in a spreadsheet, as CSV UTF-8)."
    try:
        while line := file.readline(_LONGEST_LINE):
            if "\0" in line:
                raise FileError(path, not_text)
            if len(line) == _LONGEST_LINE:
                raise FileError(path, f"has a line of more than {_LONGEST_LINE} characters.")
            yield line
    except UnicodeDecodeError as error:
        raise FileError(path, not_text) from error
