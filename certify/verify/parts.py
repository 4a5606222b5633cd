"""The obligation on each part: same type, same attachments, and values that follow the map."""

from __future__ import annotations

import math
from collections.abc import Iterable

from certify.mechanism.model import Mechanism, Part, Ref, Value
from certify.verify import laws
from certify.verify.comparison import Comparison, Gap, Gaps, relative
from certify.verify.mounts import mount_gaps

UNSTATED = "not stated"


def part_gaps(pair: Comparison, ref: Ref) -> Gaps:
    """The gaps between a joint or other part of A and the counterpart that the witness gives it."""
    part, image = pair.a[ref], pair.witness.image(ref)
    if image is None:
        raise KeyError(ref)
    other, sign = pair.b[image], 1
    if ref[0] != "joint":
        entry = pair.witness.parts[ref]
        sign = entry.sign
        part = part.turned if entry.turned and part.turned else part
    if part.type != other.type:
        yield Gap(part.layer, "type", math.inf, part.type, other.type)
    elif not _same_targets(pair, part, other):
        names = _names(pair.a, part.refs), _names(pair.b, other.refs)
        yield Gap(part.layer, "target", math.inf, *names)
    else:
        yield from value_gaps(pair, ref, part, other)
        for gap in mount_gaps(pair, part, other, sign):
            if gap.layer in pair.layers or ref[0] != "joint":
                yield gap
        yield from _group_gaps(pair, part, other)
        if part.kind == "actuator":
            yield from laws.input_gaps(pair, ref, part)
        elif part.kind == "sensor":
            yield from laws.cutoff_gaps(pair, ref, part)


def _names(mechanism: Mechanism, refs: Iterable[Ref]) -> str:
    return ", ".join(mechanism[ref].name for ref in refs) or "none"


def _same_targets(pair: Comparison, part: Part, other: Part) -> bool:
    images = tuple(map(pair.witness.image, part.refs))
    return set(images) == set(other.refs) if part.type == "fixed" else images == other.refs


def _group_gaps(pair: Comparison, part: Part, other: Part) -> Gaps:
    for role in sorted({*part.groups, *other.groups}):
        if role.endswith("geoms") and "contact" not in pair.layers:
            continue
        own, theirs = (side.groups.get(role, frozenset()) for side in (part, other))
        if set(map(pair.witness.image, own)) != theirs:
            names = _names(pair.a, sorted(own)), _names(pair.b, sorted(theirs))
            yield Gap(part.layer, role, math.inf, *names)


def value_gaps(pair: Comparison, ref: Ref, part: Part, other: Part) -> Gaps:
    """A part that is in scope only because another acts on it is held to its laws alone."""
    for quantity, own in part.values.items():
        theirs = other.values.get(quantity)
        if own.rule == "fixed" and own == theirs:
            continue
        if own.layer not in pair.layers and (own.rule != "law" or ref[0] == "joint"):
            continue
        if theirs is None:
            yield Gap(own.layer, quantity, math.inf, own.data, UNSTATED, own.unit)
        elif own.rule == theirs.rule == "law":
            yield from laws.law_gaps(pair, ref, part, other, quantity)
        else:
            yield from _value_gaps(pair, ref, quantity, own, theirs)
    for quantity, theirs in other.values.items():
        if quantity not in part.values and theirs.layer in pair.layers:
            yield Gap(theirs.layer, quantity, math.inf, UNSTATED, theirs.data, theirs.unit)


def _value_gaps(pair: Comparison, ref: Ref, quantity: str, own: Value, theirs: Value) -> Gaps:
    unit = own.unit or theirs.unit
    if isinstance(own.data, str):
        size = 0.0 if own.data == theirs.data else math.inf
        yield Gap(own.layer, quantity, size, own.data, theirs.data, unit)
        return
    data, placed = own.data, own.rule in ("position", "control")
    if own.rule != "fixed":
        if own.rule in ("control", "rate"):
            sign, offset = pair.witness.parts[ref][2:4]
        else:
            sign, offset = pair.witness.coordinate(pair.a, pair.b, ref)
        data = tuple(sorted(sign * x + (offset if placed else 0.0) for x in data))
    if isinstance(theirs.data, str) or len(data) != len(theirs.data) or own.rule != theirs.rule:
        size = math.inf
    elif placed:
        shift, size = _position_gaps(data, theirs.data, pair.span(ref))
        yield Gap(own.layer, quantity, shift, data, theirs.data, unit, True)
    else:
        size = max(map(relative, data, theirs.data))
    yield Gap(own.layer, quantity, size, data, theirs.data, unit)


def _position_gaps(
    own: tuple[float, ...], theirs: tuple[float, ...], span: float
) -> tuple[float, float]:
    """The gaps in the place and the spread of points, whose scale comes from that spread.

    Rounding grows with the distance from zero, and so does the scale, up to a cap.
    """
    apart = max(abs(a - b) for a, b in zip(own, theirs, strict=True))
    if not apart:
        return 0.0, 0.0
    widths = own[-1] - own[0], theirs[-1] - theirs[0]
    width = min(widths)
    scale = 0.1 * width + min(width, 0.1) if width else span
    scale += min(0.1 * max(map(abs, (*own, *theirs))), 2 * scale)
    return apart / scale, relative(*widths, scale)
