"""Turn the kernel's failures into ranked differences: one edit, one finding."""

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
from certify.core.model.part import Ref, Source
from certify.core.model.quantities import UNLIMITED, UNSTATED, Rule, Value
from certify.numerals import rounded
from certify.report.model import Difference
from certify.verdict.findings import accidents, carriers, derived, glosses, placings, sources, zeros
from certify.verdict.findings.causes import Cause, causes_of, kind_of
from certify.verdict.findings.sides import Side, Sides
from certify.verdict.findings.sources import Quotes

#: The fields in which the two trees themselves differ. A missing link has no field.
_STRUCTURAL = ("witness", "", "type")

#: The model holds these in another form than files do, so it cannot show them as written.
_REWRITTEN = ("coupling", "relative_orientation", "heights")

#: A gap is minor beside one this many times larger, if it is also below this size.
_DWARFED, _MINOR = 2.5, 0.01

#: Past this many differences, the rest keep the line of their part.
_MOST_TRACED = 400


def of_failures(sides: Sides, failures: list[Finding], tolerance: float) -> list[Difference]:
    causes = carriers.with_moved_bodies(sides, causes_of(sides[0].pair, failures))
    causes = zeros.with_moved_zeros(sides, causes, tolerance)
    causes = derived.with_derived_values(sides, causes)
    found = [_of_cause(sides, cause, n < _MOST_TRACED) for n, cause in enumerate(causes)]
    largest = max((difference.gap or 0.0 for difference in found), default=0.0)
    return sorted(found, key=partial(_rank, min(largest / _DWARFED, _MINOR)))


def mirror_image(pair: Comparison, tolerance: float) -> list[Difference]:
    """The one finding that B is A's mirror image, if it is."""
    if not accidents.is_mirror_image(pair.a, pair.b, tolerance):
        return []
    hint = "B is a mirror image of A, and no rigid motion turns one into the other"
    values = "as written", "mirrored"
    found = Difference("kinematics", "link", "world", "world", "handedness", *values, hint=hint)
    return [replace(found, heading="handedness of the robot")]


def _rank(minor: float, difference: Difference) -> tuple[bool, bool, bool, int, float]:
    """Structure first, and what only one file states last. Within those, by layer.

    A small gap beside a large one may be its echo, and goes after it.
    """
    size = math.inf if difference.gap is None else difference.gap
    is_structural = difference.failures[0].gap.field in _STRUCTURAL
    return (
        not (is_structural and difference.layer == Layer.KINEMATICS),
        difference.unstated is not None,
        size < minor,
        RANKED.index(Layer(difference.layer)),
        -size,
    )


def _of_cause(sides: Sides, cause: Cause, is_traced: bool) -> Difference:
    first, *others = _distinct(cause.direct)
    following = list(_distinct([first, *others, *cause.consequences]))[1 + len(others) :]
    tracer = sources.Tracer(sides, cause) if is_traced else None
    described = [
        _described(sides, failure, tracer.quotes(failure) if tracer else (None, None))
        for failure in (first, *others)
    ]
    consequences = [_described(sides, failure, (None, None)) for failure in following]
    also = dict.fromkeys(other.gap.quantity for other in others)
    also.pop(first.gap.quantity, None)
    hint = tracer.hint(described[0]) if tracer else accidents.hint(sides[0].pair, first)
    return replace(
        described[0],
        hint=hint,
        also=tuple(also),
        others=tuple(described[1:]),
        consequences=tuple(consequences),
        failures=tuple(cause.failures),
    )


def _distinct(failures: list[Finding]) -> Iterator[Finding]:
    """The kernel may fail one value twice, for its place and for its spread. It is shown once."""
    seen = set()
    for failure in failures:
        gap = failure.gap
        key = failure.a, failure.b, gap.field, gap.key, str(_plain(gap.a)), str(_plain(gap.b))
        if key not in seen:
            seen.add(key)
            yield failure


def _described(sides: Sides, failure: Finding, quotes: Quotes) -> Difference:
    pair = sides[0].pair
    failure = placings.with_anchors(pair, failure)
    gap = failure.gap
    name_a, source_a = _located(sides[0], failure.a, gap.layer)
    name_b, source_b = _located(sides[1], failure.b, gap.layer)
    quote_a, quote_b = (quote.text if quote else None for quote in quotes)
    source_a = quotes[0].source if quotes[0] else source_a
    source_b = quotes[1].source if quotes[1] else source_b
    return Difference(
        str(gap.layer),
        kind_of(failure),
        name_a,
        name_b,
        gap.quantity,
        _plain(gap.a),
        _plain(gap.b),
        unit=gap.unit,
        gap=float(gap.size) if math.isfinite(gap.size) else None,
        written_a=_written_in_a(pair, failure),
        source_a=str(source_a) if source_a else None,
        source_b=str(source_b) if source_b else None,
        unstated=_silent_side(sides, failure, quotes),
        quote_a=quote_a,
        quote_b=quote_b,
        gloss_a=glosses.gloss(sides[0], failure, name_a),
        gloss_b=glosses.gloss(sides[1], failure, name_b),
        caption=glosses.caption(sides[1], failure, (quote_a, quote_b)),
        apart=_plain(glosses.apart(pair, failure)),
        failures=(failure,),
    )


def _written_in_a(pair: Comparison, failure: Finding) -> Any:
    """A's value before a sign or an offset carried it, if that is another."""
    gap = failure.gap
    if failure.a is None or failure.a.kind in ("link", "options") or isinstance(gap.a, str):
        return None
    part = pair.a[failure.a]
    poses = [declared.field for declared in part.quantities if declared.rule is Rule.POSE]
    if gap.field in (*_REWRITTEN, *poses):
        return None
    written = _plain(accidents.written(part, gap) or None)
    return None if written == _plain(gap.a) else written


def _silent_side(sides: Sides, failure: Finding, quotes: Quotes) -> str | None:
    """Across formats, a zero or an unlimited effort is what a file says by saying nothing."""
    is_across = sides[0].description.format != sides[1].description.format
    is_force = failure.gap.layer in (Layer.PASSIVE, Layer.ACTUATION)
    for letter, value, quote in zip("ab", (failure.gap.a, failure.gap.b), quotes, strict=True):
        plain = _plain(value)
        is_nothing = is_across and is_force and plain in (0.0, [0.0, 0.0], UNLIMITED)
        if plain == UNSTATED or (is_nothing and quote is None):
            return letter
    return None


def _located(side: Side, ref: Ref | None, layer: Layer) -> tuple[str | None, Source | None]:
    """A part's name, and its file and line."""
    robot = side.robot
    if ref is None:
        return None, None
    if ref.kind != "link":
        return robot[ref].name, robot[ref].source
    link = robot.links[ref.number]
    name = link.name if ref.number or not robot.root_may_float else robot.bodies[1].name
    return name, (link.inertia_source if layer == Layer.INERTIA else None) or link.source


def _plain(value: Value | None) -> Any:
    """Numbers as JSON holds them, without floating-point noise. One number stands alone."""
    if value is None or isinstance(value, str):
        return value
    array = np.nan_to_num(np.squeeze(np.asarray(value, dtype=float)), posinf=1e299, neginf=-1e299)
    array = np.where(np.abs(array) < 1e-13 * np.abs(array).max(initial=0.0), 0.0, array)
    return np.reshape([rounded(number) for number in array.ravel()], array.shape).tolist()
