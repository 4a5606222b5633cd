"""A data set's stored statistics, as they are after the conversion.

Most follow from the old ones exactly. Two kinds must be measured on the converted rows: those of a
turned vector, and LeRobot's quantiles of a reversed joint, since its estimate is not symmetric.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from certify.spatial import Array
from certify.transport.recordings.plan import Component, Conversion, Linear
from certify.transport.recordings.refusal import Refusal

#: One field's statistics by their names. Each but `count` has a number for each of its slots.
Statistics = dict[str, Array]

_QUANTILE = re.compile(r"q(\d\d)")

#: LeRobot reads its quantiles off a histogram with this many bins.
_BINS = 5000


def carried(conversion: Conversion, old: Mapping[str, Statistics]) -> Statistics:
    """What the old statistics of all fields give. NaN where they do not suffice."""
    name = conversion.slots[0].field
    for statistic, values in old[name].items():
        is_known = statistic in ("min", "max", "mean", "std") or _QUANTILE.fullmatch(statistic)
        if statistic != "count" and (not is_known or values.shape != (len(conversion.slots),)):
            raise Refusal(f"the statistic {statistic} of {name} is not one that can be converted.")
    return {
        statistic: values
        if statistic == "count"
        else np.array([_carried(statistic, formula, old) for formula, _ in conversion.outputs])
        for statistic, values in old[name].items()
    }


def _carried(statistic: str, formula: Linear | Component, old: Mapping[str, Statistics]) -> float:
    if isinstance(formula, Component):
        return np.nan
    if formula.source is None:
        return 0.0 if statistic == "std" else formula.offset
    wanted = _opposite(statistic) if formula.scale < 0 else statistic
    values = old.get(formula.source.field, {}).get(wanted)
    if values is None:
        return np.nan
    value = float(values[formula.source.at])
    return (
        abs(formula.scale) * value if statistic == "std" else formula.scale * value + formula.offset
    )


def _opposite(statistic: str) -> str:
    if quantile := _QUANTILE.fullmatch(statistic):
        return f"q{100 - int(quantile[1]):02}"
    return {"min": "max", "max": "min"}.get(statistic, statistic)


def needs_rows(conversion: Conversion, new: Statistics) -> bool:
    """Whether `carried` may have left something to `measured`."""
    has_quantiles = any(map(_QUANTILE.fullmatch, new))
    has_gaps = any(np.isnan(values).any() for values in new.values())
    return has_gaps or (has_quantiles and bool(_reversed(conversion)))


def _reversed(conversion: Conversion) -> list[int]:
    formulas = enumerate(output.formula for output in conversion.outputs)
    return [at for at, formula in formulas if isinstance(formula, Linear) and formula.scale < 0]


def measured(conversion: Conversion, new: Statistics, rows: Array) -> Statistics:
    """Complete the carried statistics of one episode from its converted rows."""
    result = {statistic: values.copy() for statistic, values in new.items()}
    quantiles = [statistic for statistic in new if _QUANTILE.fullmatch(statistic)]
    reversed_ = _reversed(conversion)
    for at, column in enumerate(rows.T):
        column = np.sort(column[np.isfinite(column)])
        if not len(column):
            continue
        missing = [name for name in new if name != "count" and np.isnan(new[name][at])]
        if at in reversed_ and _are_lerobots({x: new[x][at] for x in quantiles}, column):
            missing += quantiles
        for statistic in missing:
            result[statistic][at] = _measure(statistic, column)
    return result


def _are_lerobots(quantiles: Mapping[str, float], column: Array) -> bool:
    """Whether the carried quantiles of a reversed joint were LeRobot's estimates before."""
    slack = 2 * (column[-1] - column[0]) / _BINS
    before = -column[::-1]
    gaps = (value + _measure(_opposite(name), before) for name, value in quantiles.items())
    return all(abs(gap) <= slack for gap in gaps)


def _measure(statistic: str, ascending: Array) -> float:
    quantile = _QUANTILE.fullmatch(statistic)
    if not quantile:
        return float(getattr(np, statistic)(ascending))
    low, high = ascending[0], ascending[-1]
    if low == high:
        return float(low)
    bins = np.minimum(((ascending - low) / (high - low) * _BINS).astype(int), _BINS - 1)
    rank = int(quantile[1]) / 100 * len(ascending)
    holder = bins[max(int(np.ceil(rank)) - 1, 0)]
    first, after = np.searchsorted(bins, [holder, holder + 1])
    within = (rank - first) / (after - first) if holder else 0.0
    return float(low + (holder + within) * (high - low) / _BINS)


@dataclass
class Totals:
    """Pools the episodes of one field as LeRobot does, to complete the whole set's statistics.

    Attributes:
        sums: Of each statistic times the episode's rows; for `std`, of the mean square.
        corrections: Likewise, of what measuring changed in a carried quantile.
    """

    rows: int = 0
    sums: Statistics = field(default_factory=dict)
    corrections: Statistics = field(default_factory=dict)
    extremes: list[Array] = field(default_factory=list)

    def add(self, before: Statistics, after: Statistics, rows: Array) -> None:
        self.rows += len(rows)
        terms = {name: values for name, values in after.items() if _QUANTILE.fullmatch(name)}
        for name, values in terms.items():
            change = len(rows) * (values - before[name])
            self.corrections[name] = self.corrections.get(name, 0.0) + change
        terms |= {"mean": np.nanmean(rows, axis=0), "std": np.nanmean(rows**2, axis=0)}
        for name, values in terms.items():
            self.sums[name] = self.sums.get(name, 0.0) + len(rows) * values
        ends: Sequence[Array] = [*self.extremes, *rows]
        self.extremes = [np.nanmin(ends, axis=0), np.nanmax(ends, axis=0)]

    def completed(self, new: Statistics) -> Statistics:
        pooled = {name: total / self.rows for name, total in self.sums.items()}
        pooled["std"] = np.sqrt(np.maximum(pooled["std"] - pooled["mean"] ** 2, 0))
        pooled["min"], pooled["max"] = self.extremes
        result = dict(new)
        for name in new.keys() & pooled.keys():
            corrected = new[name] + self.corrections.get(name, 0.0) / self.rows
            result[name] = np.where(np.isnan(corrected), pooled[name], corrected)
        return result
