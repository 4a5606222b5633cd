"""Carry lists with a value for each joint, as configurations hold them, from A to B."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from certify import numerals
from certify.transport.source import Source
from certify.transport.terms import names_on_b

T = TypeVar("T")


class Mover:
    """For lists in the order of `names`, which are A's. Joints that B lacks are left out.

    Attributes:
        names_b: The joints of each result, in order.
    """

    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self.names_a, self.names_b = tuple(names), names_on_b(source, "joints", names)
        by_b = {block.b: block for block in source.entries("joints").blocks}
        self._pairs = [by_b[name] for name in self.names_b]
        self.sources = [self.names_a.index(pair.a) for pair in self._pairs]

    @property
    def keeps_values(self) -> bool:
        """Whether no joint is reversed or shifted."""
        return all(pair.matrix[0, 0] > 0 and not pair.offset[0] for pair in self._pairs)

    @property
    def is_identity(self) -> bool:
        keeps_order = self.sources == list(range(len(self.names_a)))
        return keeps_order and self.keeps_values and self.names_a == self.names_b

    def plain(self, values: Sequence[T]) -> list[T]:
        """Gains, scales and the like, which only change places."""
        return [values[place] for place in self.sources]

    def rates(self, values: Sequence[Any]) -> list[float]:
        """Velocities, torques and relative positions."""
        return [self._image(n, values[place], False) for n, place in enumerate(self.sources)]

    def positions(self, values: Sequence[Any]) -> list[float]:
        return [self._image(n, values[place], True) for n, place in enumerate(self.sources)]

    def bounds(self, rows: Sequence[Sequence[Any]], of_positions: bool) -> list[list[float]]:
        """A lower and an upper bound for each joint. Those of a reversed joint trade places."""
        return [
            sorted(self._image(number, end, of_positions) for end in rows[place])
            for number, place in enumerate(self.sources)
        ]

    def _image(self, number: int, value: Any, is_position: bool) -> float:
        pair = self._pairs[number]
        image = float(pair.matrix[0, 0] * float(value) + (pair.offset[0] if is_position else 0.0))
        return numerals.rounded(image) + 0.0 if np.isfinite(image) else image
