"""Numbers as text: `shown` for a reader, and `written` for a file.

It takes NumPy's arrays without importing NumPy, which `--help` and `verify` do not wait for.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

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


def flattened(numbers: Any) -> list[float]:
    """A number, or the numbers of nested lists or of an array, as one list."""
    numbers = _as_lists(numbers)
    if isinstance(numbers, list):
        return [number for entry in numbers for number in flattened(entry)]
    return [numbers]


def written(numbers: Any, digits: int | None = None) -> str:
    """Numbers with spaces between. Without `digits`, each reads back as exactly what it was."""
    if digits is None:
        return " ".join(repr(number + 0.0).removesuffix(".0") for number in flattened(numbers))
    return " ".join(f"{number + 0.0:.{digits}g}" for number in flattened(numbers))


def shown(value: Any, unit: str = "", digits: int = DIGITS) -> str:
    """A number, or a list in brackets, with its unit. Words stay as they are."""
    if isinstance(value, str):
        return value
    largest = max((abs(x) for x in flattened(value) if abs(x) < _HUGE), default=0.0)
    noise = _NOISE ** max(1.0, digits / DIGITS) * largest
    text = _bracketed(_as_lists(value), digits, noise)
    return f"{text} {unit}" if unit else text


def digits_apart(first: Any, second: Any, least: int = DIGITS) -> int:
    """The digits with which `shown` tells two values apart; `least` if none does."""
    for digits in range(least, CLEAN_DIGITS + 1):
        if shown(first, digits=digits) != shown(second, digits=digits):
            return digits
    return least


def _as_lists(numbers: Any) -> Any:
    numbers = numbers.tolist() if hasattr(numbers, "tolist") else numbers
    if isinstance(numbers, Iterable) and not isinstance(numbers, str):
        return [_as_lists(entry) for entry in numbers]
    return float(numbers)


def _bracketed(numbers: list[Any] | float, digits: int, noise: float) -> str:
    if isinstance(numbers, list):
        return f"[{', '.join(_bracketed(entry, digits, noise) for entry in numbers)}]"
    return written(0.0 if abs(numbers) < noise else numbers, digits)
