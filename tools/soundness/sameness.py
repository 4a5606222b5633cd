"""Whether two files are the same text, but for the rounding of their numbers."""

import math
import re
from pathlib import Path


def same_to_rounding(first, second, tolerance=1e-5):
    words = [re.split(r'[\s"]+', Path(path).read_text()) for path in (first, second)]
    return len(words[0]) == len(words[1]) and all(
        _same(a, b, tolerance) for a, b in zip(*words, strict=True)
    )


def _same(a, b, tolerance):
    try:
        return a == b or math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=tolerance)
    except ValueError:
        return False
