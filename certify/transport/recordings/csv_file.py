"""A recording as a CSV file, with a header or without."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from certify import files
from certify.errors import FileError
from certify.spatial import Array
from certify.spreadsheets import Row, Sheet, as_text
from certify.transport.recordings.fields import WHOLE_ROW, Content, Field, Slot
from certify.transport.recordings.plan import Conversion, Linear, Plan

_NUMBER = re.compile(r"\s*[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)

#: Text that holds measurements all the same: `[0.1, 0.2]`, `1 2 3` or `90 deg`.
_NUMBERS_IN_TEXT = re.compile(r"[\[(]\s*[-+.]?\d|^\s*[-+]?[\d.,]+\s*(?:[a-z°%]{1,7}\s*$|\s[-+.\d])")

#: What people and programs write for a missing value.
_GAPS = frozenset({"", "-", "na", "n/a", "#n/a", "null", "none"})

#: A header must stand within this many rows.
_MAX_TITLE_ROWS = 200

_BATCH_ROWS = 1024

#: A double holds this many digits without the noise of one addition.
_DIGITS = 15


class CsvFile:
    """Reads the file once to learn what its columns hold, and once to convert it."""

    def __init__(self, path: Path) -> None:
        self.path, self.sheet = path, Sheet.open(path)
        top = list(itertools.islice(self.sheet.rows(), _MAX_TITLE_ROWS))
        self.title, self.header, self.width = _layout(top)
        if not self.width:
            raise FileError(path, "is empty.")
        self._kinds = [Counter[Content]() for _ in range(self.width)]
        self._marks: list[dict[str, int]] = [{} for _ in range(self.width)]
        self._first_texts: dict[int, str] = {}
        for row in self._data():
            self._survey(row)
        self.fields = self._fields()

    def write(self, output: Path, plan: Plan) -> None:
        with files.drafted(output) as stream:
            self.sheet.write(stream, self._converted(plan))

    def _data(self) -> Iterator[Row]:
        return itertools.islice(self.sheet.rows(), len(self.title) + bool(self.header), None)

    def _survey(self, row: Row) -> None:
        is_ragged = len(row.cells) < self.width or any(map(str.strip, row.cells[self.width :]))
        if is_ragged and row.filled:
            cause = f"has {len(row.cells)} cells, and the table has {self.width} columns."
            raise FileError(self.path, cause, row.line)
        for at, cell in enumerate(row.cells[: self.width]):
            kinds, marks = self._kinds[at], self._marks[at]
            if _NUMBER.fullmatch(cell):
                kinds[Content.NUMBERS] += 1
                if "." in cell or "," in cell:
                    marks.setdefault("," if "," in cell else ".", row.line)
            elif cell.strip().lower() not in _GAPS:
                kinds[Content.OPAQUE if _NUMBERS_IN_TEXT.search(cell) else Content.TEXT] += 1
                self._first_texts.setdefault(at, f"{cell[:40]!r} on line {row.line}")
                self._refuse_swallowed_rows(cell, row)

    def _refuse_swallowed_rows(self, cell: str, row: Row) -> None:
        for line in cell.splitlines()[1:]:
            numbers = sum(map(bool, map(_NUMBER.fullmatch, line.split(self.sheet.separator))))
            if numbers and 2 * numbers >= self.width:
                cause = "a quote in this row is not closed, and takes in the rows after it."
                raise FileError(self.path, cause, row.line)

    def _fields(self) -> list[Field]:
        if self.header is None:
            return [Field(WHOLE_ROW, Content.NUMBERS, self.width)]
        fields = []
        for at, (cell, kinds) in enumerate(zip(self.header.cells, self._kinds, strict=False)):
            unnamed = "index" if at == 0 else f"column {at + 1}"
            if kinds[Content.NUMBERS]:
                content = Content.NUMBERS
            elif kinds:
                content = Content.OPAQUE if kinds[Content.OPAQUE] else Content.TEXT
            else:
                content = Content.EMPTY
            fields.append(
                Field(cell.strip() or unnamed, content, instead=self._first_texts.get(at, ""))
            )
        for name, count in Counter(field.name for field in fields).items():
            if count > 1:
                cause = f"{count} columns are named {name!r}. Rename all but one."
                raise FileError(self.path, cause, self.header.line)
        return fields

    def _column(self, slot: Slot) -> int:
        if self.header is None:
            return slot.at
        return next(at for at, field in enumerate(self.fields) if field.name == slot.field)

    def _decimal_mark(self, columns: set[int]) -> str:
        """That of these columns, or of the others if these hold only whole numbers."""
        lines = {mark: line for at in columns for mark, line in self._marks[at].items()}
        if len(lines) > 1:
            raise FileError(
                self.path,
                f"has a decimal comma here and a point on line {lines['.']}, so one may group"
                " thousands. Save the numbers in one way, without grouping.",
                lines[","],
            )
        others = {mark for marks in self._marks for mark in marks}
        if lines.keys() == {","} and "." in others and self.sheet.separator == ",":
            raise FileError(self.path, "a number holds a comma. Save it without.", lines[","])
        return "," if (lines.keys() or others) == {","} else "."

    def _converted(self, plan: Plan) -> Iterator[list[str]]:
        yield from (row.cells for row in self.title)
        if self.header:
            yield list(self._new_header(self.header, plan))
        inputs = {self._column(x) for each in plan.conversions.values() for x in each.inputs}
        mark, data = self._decimal_mark(inputs), self._data()
        while batch := list(itertools.islice(data, _BATCH_ROWS)):
            filled = [row for row in batch if row.filled]
            columns = list(self._new_columns(filled, plan, inputs, mark))
            converted = zip(*columns, strict=True)
            for row in batch:
                yield [*next(converted), *row.cells[self.width :]] if row.filled else row.cells

    def _new_header(self, header: Row, plan: Plan) -> Iterator[str]:
        for cell, field in zip(header.cells, self.fields, strict=False):
            if field.name not in plan.dropped:
                name = plan.name_of(field.name)
                yield cell if name == field.name else as_text(name)
        yield from header.cells[self.width :]

    def _new_columns(
        self, rows: list[Row], plan: Plan, inputs: set[int], mark: str
    ) -> Iterator[list[str]]:
        values = cache(partial(self._values, rows, inputs))
        for field in self.fields:
            if field.name in plan.conversions:
                conversion = plan.conversions[field.name]
                yield from self._cells(rows, conversion, conversion(values), mark)
            elif field.name not in plan.dropped:
                for at in map(self._column, field.slots):
                    yield [row.cells[at] for row in rows]

    def _cells(
        self, rows: list[Row], conversion: Conversion, result: Array, mark: str
    ) -> Iterator[list[str]]:
        """A number that does not change keeps its spelling, and so does a gap."""
        for (formula, _), numbers in zip(conversion.outputs, result.T.tolist(), strict=True):
            written = [""] * len(rows)
            if isinstance(formula, Linear) and formula.source:
                at = self._column(formula.source)
                written = [row.cells[at] for row in rows]
                if formula.is_copy:
                    yield written
                    continue
            yield [
                old if math.isnan(number) else f"{number + 0.0:.{_DIGITS}g}".replace(".", mark)
                for number, old in zip(numbers, written, strict=True)
            ]

    def _values(self, rows: list[Row], inputs: set[int], name: str) -> Array:
        slots = next(field for field in self.fields if field.name == name).slots
        values = np.full((len(rows), len(slots)), math.nan)
        for slot in slots:
            if (at := self._column(slot)) in inputs:
                values[:, slot.at] = [self._number(row, at, slot) for row in rows]
        return values

    def _number(self, row: Row, at: int, slot: Slot) -> float:
        cell = row.cells[at]
        if _NUMBER.fullmatch(cell):
            return float(cell.replace(",", "."))
        if cell.strip().lower() in _GAPS:
            return math.nan
        raise FileError(self.path, f"{cell!r} in {slot} is not a number.", row.line)


def _extent(row: Row) -> int:
    """Spreadsheets pad rows with empty cells."""
    return max((at + 1 for at, cell in enumerate(row.cells) if cell.strip()), default=0)


def _has_numbers(row: Row) -> bool:
    """A table without names that pandas saved has 0, 1, 2 for a header."""
    counts_up = len(row.filled) > 3 and row.filled == [str(n) for n in range(len(row.filled))]
    return any(map(_NUMBER.fullmatch, row.cells)) and not counts_up


def _layout(top: list[Row]) -> tuple[list[Row], Row | None, int]:
    """The rows above the table, its header, and its width."""
    extents = Counter(_extent(row) for row in top if row.filled)
    usual = max(extents, key=lambda extent: (extents[extent], extent), default=0)
    full = (at for at, row in enumerate(top) if _has_numbers(row) and 2 * len(row.filled) > usual)
    first = next(full, len(top))
    above = [at for at in range(first) if not _has_numbers(top[at])]
    widest = max(above, key=lambda at: len(top[at].filled), default=None)
    if widest is not None and top[widest].filled and 2 * len(top[widest].filled) >= usual:
        return (
            top[:widest],
            top[widest],
            max(_extent(top[widest]), min(usual, len(top[widest].cells))),
        )
    while first and all(map(_NUMBER.fullmatch, top[first - 1].filled)):
        first -= 1
    return top[:first], None, usual
