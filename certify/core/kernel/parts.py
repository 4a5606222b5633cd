"""The obligation on each part: same type, same attachments, and values that follow the map."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from certify.core.gauge import apply
from certify.core.kernel import laws, ranges
from certify.core.kernel.comparison import Comparison, Gap, Gaps, relative
from certify.core.kernel.mounts import mount_gaps
from certify.core.model.layers import Layer
from certify.core.model.mechanism import OPTIONS, Mechanism
from certify.core.model.part import Part, Reading, Ref
from certify.core.model.parts import Actuator, Sensor
from certify.core.model.quantities import Quantity, Rule, Value, numbers_of, words_of


def part_gaps(pair: Comparison, ref: Ref) -> Gaps:
    """The gaps between a part of A, carried across the witness, and its counterpart in B."""
    image = ref if ref == OPTIONS else pair.witness.image(ref)
    if image is None:
        raise KeyError(ref)
    a, b = apply.part_of(pair.witness, pair.a, ref), pair.b[image]
    if a.type != b.type:
        yield Gap(a.home, "type", math.inf, a.type, b.type, field="type")
        return
    if not _same_targets(a, b):
        names = _names(pair.a, pair.a[ref].refs), _names(pair.b, b.refs)
        yield Gap(a.home, "target", math.inf, *names, field="refs")
        return
    for declared in a.quantities:
        # A part that is in scope only because another acts on it is held to its laws alone.
        is_law = declared.rule in (Rule.LAW, Rule.POSE) and ref.kind != "joint"
        if is_law or declared.layer in pair.layers:
            yield from _quantity_gaps(pair, ref, declared, a, b)
    for gap in mount_gaps(pair, ref, a, b):
        if gap.layer in pair.layers or ref.kind != "joint":
            yield gap
    yield from _group_gaps(pair, ref, a, b)
    if isinstance(a, Actuator):
        yield from laws.input_gaps(pair, ref, a)
    written = pair.a[ref]
    if isinstance(written, Sensor):
        yield from laws.cutoff_gaps(pair, written)
    if ref == OPTIONS and Layer.OPTIONS in pair.layers:
        yield from laws.clock_gaps(pair)


def _names(mechanism: Mechanism, refs: Iterable[Ref]) -> str:
    return ", ".join(mechanism[ref].name for ref in refs) or "none"


def _same_targets(a: Part, b: Part) -> bool:
    """A fixed tendon is a sum, so the order of its joints is free."""
    return sorted(a.refs) == sorted(b.refs) if a.type == "fixed" else a.refs == b.refs


def _group_gaps(pair: Comparison, ref: Ref, a: Part, b: Part) -> Gaps:
    for role in sorted({*a.groups, *b.groups}):
        members = a.groups.get(role, frozenset()), b.groups.get(role, frozenset())
        kinds = {member.kind for side in members for member in side}
        needs = {"geom": Layer.CONTACT, "equality": Layer.CONSTRAINTS}
        if any(needs[kind] not in pair.layers for kind in kinds & needs.keys()):
            continue
        if members[0] != members[1]:
            written = sorted(pair.a[ref].groups.get(role, ()))
            names = _names(pair.a, written), _names(pair.b, sorted(members[1]))
            yield Gap(a.home, role, math.inf, *names, field="groups", key=role)


def _quantity_gaps(pair: Comparison, ref: Ref, declared: Quantity, a: Part, b: Part) -> Gaps:
    value_a, value_b = getattr(a, declared.field), getattr(b, declared.field)
    if value_a is None and value_b is None:
        return
    has_array = isinstance(value_a, np.ndarray) or isinstance(value_b, np.ndarray)
    if (
        declared.rule in (Rule.EXACT, Rule.FIXED, Rule.SIGNED)
        and not has_array
        and value_a == value_b
    ):
        return
    readings_b = {reading.label: reading for reading in b.readings_of(declared)}
    for reading in a.readings_of(declared):
        twin = readings_b.pop(reading.label, None)
        if reading.value is None or twin is None or twin.value is None:
            yield _absence(reading, reading.value, twin.value if twin else None)
        elif declared.rule in (Rule.LAW, Rule.POSE):
            yield from laws.law_gaps(pair, ref, reading, a, b)
        else:
            yield from _value_gaps(pair, ref, reading, reading.value, twin.value)
    for reading in readings_b.values():
        yield _absence(reading, None, reading.value)


def _absence(reading: Reading, a: Value | None, b: Value | None) -> Gap:
    """Only one side has the quantity."""

    def shown(value: Value | None) -> Value:
        if value is None:
            return reading.declared.absent
        return words_of(value) if reading.declared.rule is Rule.EXACT else value

    return Gap.of(reading.declared, math.inf, shown(a), shown(b), reading.key)


def _value_gaps(pair: Comparison, ref: Ref, reading: Reading, a: Value, b: Value) -> Gaps:
    declared = reading.declared
    gap = Gap.of(declared, math.inf, a, b, reading.key)
    numbers_a, numbers_b = numbers_of(a), numbers_of(b)
    if declared.rule is Rule.EXACT:
        words = words_of(a), words_of(b)
        yield gap._replace(size=0.0 if words[0] == words[1] else math.inf, a=words[0], b=words[1])
    elif not numbers_a or len(numbers_a) != len(numbers_b):
        yield gap._replace(size=0.0) if isinstance(a, str) and a == b else gap
    elif declared.rule in (Rule.POSITION, Rule.CONTROL):
        place, spread = ranges.gaps(pair, ref, declared.rule, numbers_a, numbers_b)
        yield gap._replace(size=place, fitted=True)
        written = pair.a[ref].numbers_named(reading.label)
        yield gap._replace(size=max(spread, ranges.one_end_gap(pair, ref, written, numbers_b)))
    else:
        sizes = [relative(*both, declared.floor) for both in zip(numbers_a, numbers_b, strict=True)]
        if isinstance(a, np.ndarray):  # Too many numbers to show, so show the worst.
            worst = sizes.index(max(sizes))
            gap = gap._replace(a=numbers_a[worst], b=numbers_b[worst])
        yield gap._replace(size=max(sizes))
