"""Numbers as text: `shown` for a reader, and `written` for a file."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import ArrayLike

#: Published files carry this many digits.
DIGITS = 6

#: Arithmetic in double precision leaves this many digits free of noise.
CLEAN_DIGITS = 12

#: In a list, a number below this share of the largest is shown as zero.
_NOISE = 1e-7

#: A number past this may stand for "no limit", so it makes no other number small.
_HUGE = 1e4

_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def numbers_in(text: str) -> list[float]:
    """The numbers that stand in a text, other than those within words."""
    return [float(number) for number in _NUMBER.findall(text)]


def rounded(number: float, digits: int = CLEAN_DIGITS) -> float:
    """The number with this many significant digits, and never a negative zero."""
    return float(f"{number:.{digits}g}") + 0.0


def written(numbers: ArrayLike, digits: int | None = None) -> str:
    """Numbers with spaces between. Without `digits`, each reads back as exactly what it was."""
    values = np.ravel(np.asarray(numbers, dtype=float)).tolist()
    if digits is None:
        return " ".join(repr(value + 0.0).removesuffix(".0") for value in values)
    return " ".join(f"{value + 0.0:.{digits}g}" for value in values)


def shown(value: ArrayLike | str, unit: str = "", digits: int = DIGITS) -> str:
    """A number, or a list in brackets, with its unit. Words stay as they are."""
    if isinstance(value, str):
        return value
    numbers = np.asarray(value, dtype=float)
    sizes = np.abs(numbers)
    noise = _NOISE ** max(1.0, digits / DIGITS) * sizes[sizes < _HUGE].max(initial=0.0)
    text = _bracketed(np.where(sizes < noise, 0.0, numbers), digits)
    return f"{text} {unit}" if unit else text


def digits_apart(first: ArrayLike | str, second: ArrayLike | str, least: int = DIGITS) -> int:
    """The digits with which `shown` tells two values apart; `least` if none does."""
    for digits in range(least, CLEAN_DIGITS + 1):
        if shown(first, digits=digits) != shown(second, digits=digits):
            return digits
    return least


def _bracketed(numbers: np.ndarray, digits: int) -> str:
    if numbers.ndim == 0:
        return written(numbers, digits)
    return f"[{', '.join(_bracketed(row, digits) for row in numbers)}]"
