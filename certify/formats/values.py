"""New numbers as an author would write them: short, and unchanged where they need not change."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from certify import numerals

_MOST_DIGITS = 15

#: Rounding may use up this share of the slack.
_ROUNDING = 0.01


def settled(new: ArrayLike, old: Sequence[float] | None, slack: float, scale: float = 0.0) -> str:
    """The text for new numbers. Each is the old one if that is within the slack.

    The slack is relative to each number, or to `scale` if that is larger.
    """
    numbers = np.ravel(np.asarray(new, dtype=float)).tolist()
    for place, number in enumerate(numbers):
        room = slack * max(abs(number), scale)
        if old is not None and place < len(old) and abs(old[place] - number) <= room:
            numbers[place] = old[place]
        elif room:
            numbers[place] = _shortest(number, _ROUNDING * room)
    return numerals.written(numbers)


def _shortest(number: float, room: float) -> float:
    if abs(number) <= room:
        return 0.0
    digits = math.ceil(math.log10(abs(number) / room))
    return numerals.rounded(number, min(digits + 1, _MOST_DIGITS))
