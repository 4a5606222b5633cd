"""Turn failed obligations into ranked causes: one edit, one finding."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import RANKED, Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref, Source
from certify.core.model.quantities import UNLIMITED, UNSTATED
from certify.report.model import Difference
from certify.verdict.findings import accidents
from certify.verdict.findings.causes import Cause, causes_of, kind_of

_STRUCTURAL = ("map", "link", "type")

#: The model holds these in another form than files do, so it cannot show them as written.
_REWRITTEN = ("coupling", "relative orientation", "rest pose", "limit centre", "heights")


#: A gap is minor beside one this many times larger, if it is also below this size.
_DWARFED, _MINOR = 2.5, 0.01


def causes(pair: Comparison, failures: list[Finding], across: bool) -> list[Difference]:
    """`across`: the files are of two formats."""
    if not failures:
        return []
    kept = [_of_cause(pair, cause) for cause in causes_of(pair, failures)]
    largest = max(difference.gap or 0.0 for difference in kept)
    kept = list(map(_marked, kept)) if across else kept
    return sorted(kept, key=partial(_rank, min(largest / _DWARFED, _MINOR)))


def mirror_image(pair: Comparison, tolerance: float) -> list[Difference]:
    """The one finding that B is A's mirror image, if it is."""
    if not accidents.is_mirror_image(pair.a, pair.b, tolerance):
        return []
    hint = "B is a mirror image of A, and no rigid motion turns one into the other"
    values = "as written", "mirrored"
    return [Difference("kinematics", "link", "world", "world", "handedness", *values, hint=hint)]


def _marked(difference: Difference) -> Difference:
    """Across formats, a zero or an unlimited effort is what a file says by saying nothing."""
    if difference.layer in (Layer.PASSIVE, Layer.ACTUATION):
        for side, value in (("a", difference.value_a), ("b", difference.value_b)):
            if value in (0.0, [0.0, 0.0], UNLIMITED):
                return replace(difference, unstated=side)
    return difference


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _rank(minor: float, difference: Difference) -> tuple[bool, bool, int, float]:
    """Structure first, then by layer.

    A small gap beside a large one may be its echo, and goes last.
    """
    size = math.inf if difference.gap is None else difference.gap
    return (
        difference.quantity not in _STRUCTURAL or difference.layer != Layer.KINEMATICS,
        size < minor,
        RANKED.index(Layer(difference.layer)),
        -size,
    )


def _of_cause(pair: Comparison, cause: Cause) -> Difference:
    """The kernel may fail one value twice, for its place and for its spread. It is shown once."""
    seen = set()

    def distinct(failures: list[Finding]) -> Iterator[Difference]:
        for failure in failures:
            difference = _described(pair, failure)
            values = str(difference.value_a), str(difference.value_b)
            key = failure.a, failure.b, difference.quantity, values
            if key not in seen:
                seen.add(key)
                yield difference

    first, *others = distinct(cause.own)
    also = dict.fromkeys(other.quantity for other in others if other.quantity != first.quantity)
    return replace(
        first,
        also=tuple(also),
        others=tuple(others),
        consequences=tuple(distinct(cause.consequences)),
        failures=(*cause.own, *cause.consequences),
    )


def _described(pair: Comparison, finding: Finding) -> Difference:
    gap = finding.gap
    (a, source_a), (b, source_b) = (
        _located(pair.a, finding.a, gap.layer),
        _located(pair.b, finding.b, gap.layer),
    )
    kind = kind_of(finding)
    values = _plain(gap.a), _plain(gap.b)
    written = None
    if finding.a and kind not in ("link", "options") and gap.quantity not in _REWRITTEN:
        written = _plain(pair.a[finding.a].numbers_named(gap.quantity) or None)
    return Difference(
        str(gap.layer),
        kind,
        a,
        b,
        gap.quantity,
        *values,
        unit=gap.unit,
        gap=float(gap.size) if math.isfinite(gap.size) else None,
        written_a=written if written != values[0] and not isinstance(values[0], str) else None,
        source_a=source_a,
        source_b=source_b,
        unstated=next(
            (s for s, value in zip("ab", values, strict=True) if _is(value, UNSTATED)), None
        ),
        hint=accidents.hint(pair, finding),
    )


def _located(mechanism: Mechanism, ref: Ref | None, layer: Layer) -> tuple[str | None, str | None]:
    """A part's name, and its file and line."""
    if ref is None:
        return None, None
    source: Source | None
    if ref.kind == "link":
        link = mechanism.links[ref.number]
        name = link.name if ref.number or not mechanism.root_may_float else mechanism.bodies[1].name
        source = (link.inertia_source if layer == Layer.INERTIA else None) or link.source
    else:
        part = mechanism[ref]
        name, source = part.name, part.source
    return name, str(source) if source else None


def _plain(value: Any) -> Any:
    """Numbers as JSON holds them, without floating-point noise. One number stands alone."""
    if value is None or isinstance(value, str):
        return value
    array = np.nan_to_num(np.squeeze(np.asarray(value, dtype=float)), posinf=1e299, neginf=-1e299)
    array = np.where(np.abs(array) < 1e-13 * np.abs(array).max(initial=0.0), 0.0, array)
    return np.reshape([float(f"{x:.12g}") for x in array.ravel()], array.shape).tolist()
