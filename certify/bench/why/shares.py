"""Means and shares over starts, with their 95% intervals. A start is the same on every robot."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from certify.spatial import Array


class Share(NamedTuple):
    """A part of the gap between A and B, where 1 is all of it, and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def may_be_zero(self) -> bool:
        return self.low <= 0 <= self.high


def spread_of(values: Array) -> float:
    """The standard deviation between starts. One start has none."""
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def margin_of(values: Array) -> float:
    """Half the width of the interval of their mean."""
    count = len(values)
    return float(stdtrit(max(count - 1, 1), 0.975)) * spread_of(values) / math.sqrt(count)


def share_of(effects: Array, gaps: Array) -> Share:
    """The ratio of two means. Its interval allows for both varying together from start to start."""
    gap = float(np.mean(gaps))
    value = float(np.mean(effects)) / gap
    margin = margin_of(effects - value * gaps) / abs(gap)
    return Share(value, value - margin, value + margin)
