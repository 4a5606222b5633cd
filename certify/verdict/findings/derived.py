"""Values that MuJoCo's compiler works out from the rest of the robot, and that change with it."""

from __future__ import annotations

import re

from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.part import Ref
from certify.core.model.quantities import numbers_of
from certify.formats.quotes import Place
from certify.formats.quoting import quotes
from certify.verdict.findings.causes import Cause
from certify.verdict.findings.sides import Sides


def with_derived_values(sides: Sides, causes: list[Cause]) -> list[Cause]:
    """The causes, with each derived value made a consequence of what it is derived from."""
    moved = next((x for x in causes if x.places or x.direct[0].gap.layer == Layer.KINEMATICS), None)
    reweighed = next(filter(_changes_what_is_moved, causes), None)
    kept = []
    for cause in causes:
        if reweighed and all(_follows_a_ratio(sides, failure) for failure in cause.direct):
            reweighed.consequences += cause.failures
        elif moved and len(cause.direct) == 1 and _is_second_anchor(sides, cause.direct[0]):
            moved.consequences += cause.failures
        else:
            kept.append(cause)
    return kept


def _is_second_anchor(sides: Sides, failure: Finding) -> bool:
    """A <connect> that states one anchor gets its other one from the pose as written."""
    a, b, gap = failure
    if a is None or b is None or a.kind != "equality" or gap.aspect != "point":
        return False
    return any('anchor="' in text for text in _stated(sides, (a, b), "mounts", "point"))


def _stated(sides: Sides, refs: tuple[Ref, Ref], field: str, aspect: str = "") -> list[str]:
    """All that each file writes for a field."""
    texts = []
    for side, ref in zip(sides, refs, strict=True):
        found = quotes(side.description, Place(side.view.as_read(ref), field, aspect=aspect))
        texts.append(" ".join(quote.text for quote in found))
    return texts


def _changes_what_is_moved(cause: Cause) -> bool:
    gaps = [failure.gap for failure in cause.failures]
    return any(x.layer in (Layer.KINEMATICS, Layer.INERTIA) or x.field == "armature" for x in gaps)


def _follows_a_ratio(sides: Sides, failure: Finding) -> bool:
    """A servo with a damping ratio gets its damping from the inertia that it moves."""
    a, b, gap = failure
    if a is None or b is None or gap.field != "bias":
        return False
    if numbers_of(gap.a)[1:2] != numbers_of(gap.b)[1:2]:
        return False
    found = [re.search(r'dampratio="([^"]+)"', text) for text in _stated(sides, (a, b), "bias")]
    ratios = [float(match[1]) if match else None for match in found]
    return ratios[0] is not None and ratios[0] == ratios[1]
