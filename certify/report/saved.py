"""Compare a value with one that a saved report holds."""

from __future__ import annotations

import math

#: Saved reports hold a switch in either spelling.
_AS_DIGIT = {"true": "1", "false": "0"}


def is_same(first: object, second: object) -> bool:
    """Whether two values in JSON agree, but for the rounding of a saved report."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-12)
    return _AS_DIGIT.get(str(first), first) == _AS_DIGIT.get(str(second), second)
