"""A configuration file as plain data, with errors that name the file and the key."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from certify import files
from certify.errors import FileError
from certify.files import PathLike

#: Aliases let a small file stand for an enormous one.
_MOST_VALUES = 2_000_000

_MAX_BYTES = 4 * files.MEGABYTE


class _Loader(yaml.SafeLoader):
    """Reads Python's tags as the plain data under them. Nothing is imported or called."""


class Slice(list[Any]):
    """The start, stop and step of a Python slice."""


def _inert(loader: _Loader, tag: str, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    if isinstance(node, yaml.SequenceNode):
        values = loader.construct_sequence(node, deep=True)
        return Slice(values) if tag.endswith("builtins.slice") else values
    return node.value or tag.partition(":")[2]


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", _inert)


def read(path: PathLike) -> Entry:
    if Path(path).suffix.lower() == ".json":
        return Entry(files.read_json(path, None), str(path))
    try:
        value = yaml.load(files.read_bytes(path, _MAX_BYTES), _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or " ".join(str(error).split())[:200]
        raise FileError(path, f"not valid YAML: {problem}.", mark and mark.line + 1) from error
    _refuse_if_enormous(value, path)
    return Entry(value, str(path))


def _refuse_if_enormous(value: Any, path: PathLike) -> None:
    waiting, count = [value], 0
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
            count += len(value)
        if count > _MOST_VALUES:
            raise FileError(path, f"its aliases expand to over {_MOST_VALUES:,} values.")


@dataclass(frozen=True)
class Entry:
    """A value in a file. It is false if the value is null or absent.

    Attributes:
        key: Its place, such as `scene.robot`.
    """

    value: Any
    path: str
    key: str = ""

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> Entry:
        """The entry under a key. It may be absent."""
        value = self.value.get(name) if isinstance(self.value, dict) else None
        return Entry(value, self.path, f"{self.key}.{name}" if self.key else name)

    def fault(self, cause: str) -> FileError:
        return FileError(self.path, f"{self.key} {cause}" if self.key else cause)

    def _expected(self, what: str) -> FileError:
        if not self:
            return self.fault(f"is missing. Add it to the file, as {what}.")
        return self.fault(f"must be {what}, not {str(self.value)[:60]}.")

    def items(self) -> Iterator[tuple[str, Entry]]:
        """Of a table, in the file's order, without those that are null."""
        if not isinstance(self.value, dict):
            raise self._expected("a table")
        for name, value in self.value.items():
            if value is not None:
                yield str(name), Entry(value, self.path, f"{self.key}.{name}".lstrip("."))

    def entries(self) -> list[Entry]:
        if not isinstance(self.value, list):
            raise self._expected("a list")
        return [Entry(x, self.path, f"{self.key}[{n}]") for n, x in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._expected("a name")
        return self.value

    def texts(self) -> tuple[str, ...]:
        """A list of names. One name alone counts as a list."""
        if isinstance(self.value, str):
            return (self.value,)
        return tuple(entry.text() for entry in self.entries())

    def number(self, endless: bool = False) -> float:
        """PyYAML leaves a number such as 1e-3 as text."""
        try:
            number = float(self.value)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._expected("a number") from error
        if math.isnan(number) or (math.isinf(number) and not endless):
            raise self._expected("a finite number")
        return number

    def positive(self) -> float:
        if self.number() <= 0:
            raise self._expected("a number above zero")
        return self.number()

    def whole(self, below: int = 100_000) -> int:
        """A count or an index."""
        if not self.number().is_integer() or not 0 <= self.number() < below:
            raise self._expected(f"a whole number from 0 to {below - 1}")
        return int(self.number())

    def numbers(self, count: int | None = None) -> tuple[float, ...]:
        """A list of numbers. With a `count`, one number stands for all."""
        if count is not None and not isinstance(self.value, list):
            return (self.number(),) * count
        numbers = tuple(entry.number() for entry in self.entries())
        if count not in (None, len(numbers)):
            raise self.fault(f"has {len(numbers)} numbers, but needs {count}.")
        return numbers

    def interval(self) -> tuple[float, float]:
        ends = [entry.number(endless=True) for entry in self.entries()]
        if len(ends) != 2 or ends[0] > ends[1]:
            raise self._expected("a lower and an upper bound")
        return ends[0], ends[1]

    def by_joint(self, joints: Sequence[str]) -> dict[str, float]:
        """A list with a number for each joint, or one number for all."""
        return dict(zip(joints, self.numbers(len(joints)), strict=True))

    def intervals_by_joint(self, joints: Sequence[str]) -> dict[str, tuple[float, float]]:
        """A list with two bounds for each joint, or two bounds for all."""
        rows = self.entries()
        if rows and not isinstance(rows[0].value, list):
            return dict.fromkeys(joints, self.interval())
        if len(rows) != len(joints):
            raise self.fault(f"has {len(rows)} pairs of bounds, but needs {len(joints)}.")
        return {name: row.interval() for name, row in zip(joints, rows, strict=True)}
