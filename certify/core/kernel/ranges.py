"""The scales of points along a coordinate: the ends of a range, or a spring's rest."""

from __future__ import annotations

import math

import numpy as np

from certify.core.gauge import apply
from certify.core.kernel.comparison import Comparison, relative
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator
from certify.core.model.quantities import Numbers, Rule
from certify.core.model.scales import ROUNDING_SHARE

#: A range's scale is this share of its width, so that 0.1% of the width is caught,
_WIDTH_SHARE = 0.1

#: plus its width up to this much, so that a narrow range is not held tighter than geometry is.
_NARROW = 0.1

#: However far off the other end lies, an end's scale is at most this many spans of its coordinate,
_SPANS = 5.0

#: plus this share of its own distance from zero.
_OWN_SHARE = 0.5


def gaps(
    pair: Comparison, ref: Ref, rule: Rule, points_a: Numbers, points_b: Numbers
) -> tuple[float, float]:
    """The gaps in the place of ascending points, and in their spread, which no offset changes."""
    if any(math.isinf(a - b) and a != b for a, b in zip(points_a, points_b, strict=True)):
        return math.inf, math.inf
    ends = [(a, b) for a, b in zip(points_a, points_b, strict=True) if a != b]
    if not ends:
        return 0.0, 0.0
    widths = points_a[-1] - points_a[0], points_b[-1] - points_b[0]
    width, span = min(widths), pair.span(ref)
    shared = _WIDTH_SHARE * width + min(width, _NARROW) if width else span
    farthest = max(map(abs, (*points_a, *points_b)))
    shared += min(ROUNDING_SHARE * farthest, 2 * shared)
    if rule is Rule.CONTROL:
        offset = pair.witness.parts[ref].control_offset
        natural = max(_SPANS * _control_span(pair, ref), _WIDTH_SHARE * min(width, 1.0))
    else:
        offset = apply.coordinate(pair.witness, pair.a, ref).offset
        natural = _SPANS * span
    places = (
        abs(a - b) / min(shared, natural + _OWN_SHARE * max(abs(a), abs(b), abs(offset)))
        for a, b in ends
    )
    return max(places), relative(widths[0], widths[1], shared)


def one_end_gap(pair: Comparison, ref: Ref, written: Numbers, points_b: Numbers) -> float:
    """The gap at one end of a joint's range, if all else about the joint is written alike.

    A far end would round an offset away, so a moved near end could pass as a moved zero.
    """
    if ref.kind != "joint" or len(written) != 2:
        return 0.0
    link, other = pair.a.links[ref.number], pair.b.links[pair.witness.links[ref.number].b]
    moved = [(a, b) for a, b in zip(written, points_b, strict=True) if a != b]
    is_placed_alike = (
        link.ref == other.ref
        and np.array_equal(link.axis, other.axis)
        and np.array_equal(link.parent_from_link, other.parent_from_link)
    )
    if len(moved) != 1 or not is_placed_alike:
        return 0.0
    return relative(*moved[0], floor=_SPANS * pair.span(ref))


def _control_span(pair: Comparison, ref: Ref) -> float:
    """The control that moves a servo by one span of its length. A motor has none."""
    actuator = pair.a[ref]
    if not isinstance(actuator, Actuator) or not (actuator.gain and actuator.bias):
        return pair.span(ref)
    gain, stiffness = actuator.gain[0], actuator.bias[1]
    return pair.span(ref) * abs(stiffness / gain) if gain else 0.0
