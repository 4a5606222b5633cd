"""Convert the three files in which a LeRobot data set stores statistics."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from certify.errors import FileError
from certify.files import Json
from certify.spatial import Array
from certify.transport.recordings import parquet_file, parquet_metadata, statistics
from certify.transport.recordings.parquet_file import arrow
from certify.transport.recordings.plan import Plan
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.statistics import Statistics, Totals

EPISODE = "episode_index"


class DataSetStatistics:
    """Give it the episodes first, and the whole set last.

    Args:
        data: The converted data files, in the order of their episodes.
    """

    def __init__(self, plan: Plan, data: Sequence[Path]) -> None:
        self.plan = plan
        self.changed = {name: x for name, x in plan.conversions.items() if x.changes_numbers}
        self.totals: dict[str, Totals] = defaultdict(Totals)
        self._episodes = _episodes(data, {x.name: len(x.outputs) for x in self.changed.values()})

    def write_lines(self, source: Path, target: Path) -> None:
        """Version 2.1 has a line of JSON for each episode."""
        with source.open("rb") as lines, target.open("w", encoding="utf-8") as new:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    entry = read_json(line, source, number)
                    entry["stats"] = self._renamed(self._of_episode(entry[EPISODE], entry["stats"]))
                    new.write(json.dumps(entry) + "\n")

    def write_table(self, source: Path, target: Path) -> None:
        """Version 3.0 has a row for each episode, with columns `stats/FEATURE/STATISTIC`."""
        with parquet_file.opened(source) as table, target.open("wb") as stream:
            schema = self._table_schema(table.schema_arrow)
            converted = (self._of_batch(batch, schema) for batch in parquet_file.batches(table))
            parquet_file.write_like(table, stream, schema, converted)

    def of_whole_set(self, stored: Json) -> Json:
        new = self._carried(stored)
        if not self.totals and any(_has_gaps(values) for values in new.values()):
            self._measure_all(new)
        for name in new.keys() & self.totals.keys():
            new[name] = self.totals[name].completed(new[name])
        return self._renamed(stored | _as_lists(new, stored))

    def _measure_all(self, new: Mapping[str, Statistics]) -> None:
        """For a data set that keeps no statistics of its episodes."""
        for _, rows in self._episodes:
            for name, values in new.items():
                unknown = {key: np.full(numbers.shape, np.nan) for key, numbers in values.items()}
                self._measure(name, unknown, rows)

    def _carried(self, stored: Json) -> dict[str, Statistics]:
        old = {
            name: {key: np.atleast_1d(np.array(x, dtype=float)) for key, x in stored[name].items()}
            for name in self.plan.conversions.keys() & stored.keys()
        }
        return {name: statistics.carried(x, old) for name, x in self.changed.items() if name in old}

    def _of_episode(self, index: int, stored: Json) -> Json:
        new = self._carried(stored)
        wanting = [x for x in new if statistics.needs_rows(self.changed[x], new[x])]
        if wanting:
            rows = next((rows for found, rows in self._episodes if found == index), None)
            if rows is None:
                raise Refusal(
                    f"episode {index} has statistics, and its rows are not in their place."
                )
            for name in wanting:
                new[name] = self._measure(name, new[name], rows)
        return stored | _as_lists(new, stored)

    def _measure(self, name: str, carried: Statistics, rows: Mapping[str, Array]) -> Statistics:
        conversion = self.changed[name]
        result = statistics.measured(conversion, carried, rows[conversion.name])
        self.totals[name].add(carried, result, rows[conversion.name])
        return result

    def _renamed(self, by_feature: Json) -> Json:
        kept = (name for name in by_feature if name not in self.plan.dropped)
        return {self.plan.name_of(name): by_feature[name] for name in kept}

    def _table_schema(self, schema: Any) -> Any:
        columns, changed, dropped = [], {}, []
        for column in schema:
            feature, statistic = _split(column.name)
            if feature in self.plan.dropped:
                dropped.append(column.name)
                continue
            new = column
            if feature in self.plan.conversions:
                new = new.with_name(f"stats/{self.plan.name_of(feature)}/{statistic}")
            if feature in self.changed and statistic != "count":
                width = len(self.changed[feature].outputs)
                new = new.with_type(parquet_file.floating(column.type, width))
            if not new.equals(column):
                changed[column.name] = new
            columns.append(new)
        metadata = parquet_metadata.updated(schema.metadata or {}, changed, dropped)
        return arrow.schema(columns, metadata or None)

    def _of_batch(self, batch: Any, schema: Any) -> Any:
        names = [x for x in batch.schema.names if _split(x)[0] not in self.plan.dropped]
        of_converted = [name for name in names if _split(name)[0] in self.plan.conversions]
        cells: dict[str, list[Any]] = {name: [] for name in of_converted}
        for row in batch.select([EPISODE, *of_converted]).to_pylist():
            stored: Json = defaultdict(dict)
            for name in of_converted:
                feature, statistic = _split(name)
                stored[feature][statistic] = row[name]
            new = self._of_episode(row[EPISODE], stored)
            for name in of_converted:
                feature, statistic = _split(name)
                cells[name].append(new[feature][statistic])
        columns = [
            arrow.array(cells[name], column.type) if name in cells else batch.column(name)
            for name, column in zip(names, schema, strict=True)
        ]
        return arrow.RecordBatch.from_arrays(columns, schema=schema)


def read_json(data: bytes, path: Path, line: int | None = None) -> Json:
    """LeRobot writes NaN, which certify's own files never hold."""
    try:
        document = json.loads(data)
    except ValueError as error:
        raise FileError(path, f"not valid JSON: {error}.", line) from error
    if not isinstance(document, dict):
        raise FileError(path, "expected a JSON object.", line)
    return document


def _split(column: str) -> tuple[str, str]:
    """The feature and the statistic that a column of the episodes' table holds, if any."""
    if not column.startswith("stats/"):
        return "", ""
    feature, _, statistic = column.removeprefix("stats/").rpartition("/")
    return feature, statistic


def _has_gaps(values: Statistics) -> bool:
    return any(np.isnan(numbers).any() for numbers in values.values())


def _as_lists(new: Mapping[str, Statistics], stored: Json) -> Json:
    return {
        name: {
            key: stored[name][key] if key == "count" else numbers.tolist()
            for key, numbers in values.items()
        }
        for name, values in new.items()
    }


def _episodes(
    data: Sequence[Path], widths: Mapping[str, int]
) -> Iterator[tuple[int, dict[str, Array]]]:
    """Each episode's index, and its rows of these fields."""
    for index, run in itertools.groupby(_pieces(data, widths), key=lambda piece: piece[0]):
        pieces = [rows for _, rows in run]
        yield index, {name: np.concatenate([rows[name] for rows in pieces]) for name in widths}


def _pieces(
    data: Sequence[Path], widths: Mapping[str, int]
) -> Iterator[tuple[int, dict[str, Array]]]:
    for path in data:
        with parquet_file.opened(path) as source:
            for batch in parquet_file.batches(source, [EPISODE, *widths]):
                indices = parquet_file.values_of(batch.column(EPISODE), EPISODE, 1)[:, 0]
                rows = {x: parquet_file.values_of(batch.column(x), x, widths[x]) for x in widths}
                starts = [0, *(np.flatnonzero(np.diff(indices)) + 1), len(batch)]
                for start, end in itertools.pairwise(starts):
                    yield int(indices[start]), {name: rows[name][start:end] for name in rows}
