"""Rank B's parts as counterparts of one of A's, quickly even if a link has thousands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certify import spatial
from certify.align.problem import Problem
from certify.core.kernel.comparison import Comparison
from certify.core.model.graph import Palette
from certify.core.model.part import Part, Ref
from certify.spatial import Array

#: In tolerances: parts whose places are farther apart than this cannot be equal.
_SAME_PLACE = 100


def name_to_go_by(problem: Problem, part: Part) -> str | None:
    is_named = not part.name.startswith(f"{part.kind}#")
    return part.name if problem.given.use_names and is_named else None


class _Columns(NamedTuple):
    """A row for each part. Words are numbered by one palette; `points` needs all to have one."""

    uses: NDArray[np.int_]
    names: NDArray[np.int_]
    points: Array | None


class Pool:
    """Parts of B of one kind, which are still to be had."""

    def __init__(self, problem: Problem, pair: Comparison, refs: list[Ref]) -> None:
        self.problem, self.pair = problem, pair
        self._refs = sorted(refs)
        self._rows = {ref: row for row, ref in enumerate(self._refs)}
        self._is_left = np.ones(len(refs), dtype=bool)
        self._words = Palette()

    def remove(self, ref: Ref) -> None:
        self._is_left[self._rows.pop(ref)] = False

    def ranked(self, ref: Ref) -> Iterator[tuple[float, Ref]]:
        """Each with its relative distance. Among the near ones, like uses and a namesake lead."""
        if len(self._rows) < 2:
            return iter([(0.0, ref_b) for ref_b in self._rows])
        part, columns = self.pair.a[ref], self._columns
        is_stranger = columns.names != self._words[name_to_go_by(self.problem, part)]
        serves_others = columns.uses != self._words[self.problem.outlines[0].uses[ref]]
        distances = self._distances(part)
        order = np.lexsort((is_stranger, serves_others, distances))
        return ((float(distances[row]), self._refs[row]) for row in order[self._is_left[order]])

    @cached_property
    def _columns(self) -> _Columns:
        parts, uses = [self.pair.b[ref] for ref in self._refs], self.problem.outlines[1].uses
        points = [part.mounts[0].point if part.mounts else None for part in parts]
        return _Columns(
            np.array([self._words[uses[ref]] for ref in self._refs]),
            np.array([self._words[part.name] for part in parts]),
            None if any(point is None for point in points) else np.array(points),
        )

    def _distances(self, part: Part) -> Array:
        """Zero where places agree, or say nothing."""
        nothing, points = np.zeros(len(self._refs)), self._columns.points
        mount = part.mounts[0] if part.mounts and not part.turned else None
        if points is None or mount is None or mount.point is None or mount.form == "plane":
            return nothing
        if (entry := self.pair.witness.links.get(mount.link)) is None:
            return nothing
        away = points - spatial.apply(entry.b_from_a, mount.point)
        distances = spatial.norms(away) / self.pair.length(mount.link)
        return np.where(distances < _SAME_PLACE * self.problem.tolerance, 0.0, distances)
