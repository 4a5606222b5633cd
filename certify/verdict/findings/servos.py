"""A servo with a damping ratio gets its damping from the inertia that it moves."""

from __future__ import annotations

import re

from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.quantities import numbers_of
from certify.formats.quotes import Place
from certify.formats.quoting import quotes
from certify.verdict.findings.causes import Cause
from certify.verdict.findings.sides import Sides


def with_damping_ratios(sides: Sides, causes: list[Cause]) -> list[Cause]:
    """Where both files state one ratio, the damping follows from a change in what is moved."""
    source = next(filter(_changes_what_is_moved, causes), None)
    if source is None:
        return causes
    kept = []
    for cause in causes:
        if all(_follows_a_ratio(sides, failure) for failure in cause.direct):
            source.consequences += [*cause.direct, *cause.consequences]
        else:
            kept.append(cause)
    return kept


def _changes_what_is_moved(cause: Cause) -> bool:
    gaps = [failure.gap for failure in (*cause.direct, *cause.consequences)]
    return any(x.layer in (Layer.KINEMATICS, Layer.INERTIA) or x.field == "armature" for x in gaps)


def _follows_a_ratio(sides: Sides, failure: Finding) -> bool:
    a, b, gap = failure
    if a is None or b is None or gap.field != "bias":
        return False
    if numbers_of(gap.a)[1:2] != numbers_of(gap.b)[1:2]:
        return False
    ratios = []
    for side, ref in zip(sides, (a, b), strict=True):
        stated = quotes(side.description, Place(side.view.as_read(ref), "bias"))
        found = re.search(r'dampratio="([^"]+)"', " ".join(quote.text for quote in stated))
        ratios.append(float(found[1]) if found else None)
    return ratios[0] is not None and ratios[0] == ratios[1]
