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
    own, other = apply.part_of(pair.witness, pair.a, ref), pair.b[image]
    if own.type != other.type:
        yield Gap(own.home, "type", math.inf, own.type, other.type)
        return
    if not _same_targets(own, other):
        names = _names(pair.a, pair.a[ref].refs), _names(pair.b, other.refs)
        yield Gap(own.home, "target", math.inf, *names)
        return
    for declared in own.quantities:
        # A part that is in scope only because another acts on it is held to its laws alone.
        is_law = declared.rule in (Rule.LAW, Rule.POSE) and ref.kind != "joint"
        if is_law or declared.layer in pair.layers:
            yield from _quantity_gaps(pair, ref, declared, own, other)
    for gap in mount_gaps(pair, ref, own, other):
        if gap.layer in pair.layers or ref.kind != "joint":
            yield gap
    yield from _group_gaps(pair, ref, own, other)
    if isinstance(own, Actuator):
        yield from laws.input_gaps(pair, ref, own)
    written = pair.a[ref]
    if isinstance(written, Sensor):
        yield from laws.cutoff_gaps(pair, written)
    if ref == OPTIONS and Layer.OPTIONS in pair.layers:
        yield from laws.clock_gaps(pair)


def _names(mechanism: Mechanism, refs: Iterable[Ref]) -> str:
    return ", ".join(mechanism[ref].name for ref in refs) or "none"


def _same_targets(own: Part, other: Part) -> bool:
    """A fixed tendon is a sum, so the order of its joints is free."""
    return sorted(own.refs) == sorted(other.refs) if own.type == "fixed" else own.refs == other.refs


def _group_gaps(pair: Comparison, ref: Ref, own: Part, other: Part) -> Gaps:
    for role in sorted({*own.groups, *other.groups}):
        members = own.groups.get(role, frozenset()), other.groups.get(role, frozenset())
        kinds = {member.kind for side in members for member in side}
        needs = {"geom": Layer.CONTACT, "equality": Layer.CONSTRAINTS}
        if any(needs[kind] not in pair.layers for kind in kinds & needs.keys()):
            continue
        if members[0] != members[1]:
            written = sorted(pair.a[ref].groups.get(role, ()))
            names = _names(pair.a, written), _names(pair.b, sorted(members[1]))
            yield Gap(own.home, role, math.inf, *names)


def _quantity_gaps(pair: Comparison, ref: Ref, declared: Quantity, own: Part, other: Part) -> Gaps:
    first, second = getattr(own, declared.field), getattr(other, declared.field)
    if first is None and second is None:
        return
    has_array = isinstance(first, np.ndarray) or isinstance(second, np.ndarray)
    if declared.rule in (Rule.EXACT, Rule.FIXED, Rule.SIGNED) and not has_array and first == second:
        return
    theirs = {reading.label: reading for reading in other.readings_of(declared)}
    for reading in own.readings_of(declared):
        twin = theirs.pop(reading.label, None)
        if reading.value is None or twin is None or twin.value is None:
            yield _absence(reading, reading.value, twin.value if twin else None)
        elif declared.rule in (Rule.LAW, Rule.POSE):
            yield from laws.law_gaps(pair, ref, reading, own, other)
        else:
            yield from _value_gaps(pair, ref, reading, reading.value, twin.value)
    for reading in theirs.values():
        yield _absence(reading, None, reading.value)


def _absence(reading: Reading, own: Value | None, theirs: Value | None) -> Gap:
    """Only one side has the quantity."""

    def shown(value: Value | None) -> Value:
        if value is None:
            return reading.declared.absent
        return words_of(value) if reading.declared.rule is Rule.EXACT else value

    return Gap(reading.layer, reading.label, math.inf, shown(own), shown(theirs), reading.unit)


def _value_gaps(pair: Comparison, ref: Ref, reading: Reading, own: Value, theirs: Value) -> Gaps:
    declared = reading.declared
    gap = Gap(reading.layer, reading.label, math.inf, own, theirs, reading.unit)
    first, second = numbers_of(own), numbers_of(theirs)
    if declared.rule is Rule.EXACT:
        words = words_of(own), words_of(theirs)
        yield gap._replace(size=0.0 if words[0] == words[1] else math.inf, a=words[0], b=words[1])
    elif not first or len(first) != len(second):
        yield gap._replace(size=0.0) if isinstance(own, str) and own == theirs else gap
    elif declared.rule in (Rule.POSITION, Rule.CONTROL):
        place, spread = ranges.gaps(pair, ref, declared.rule, first, second)
        yield gap._replace(size=place, fitted=True)
        written = pair.a[ref].numbers_named(reading.label)
        yield gap._replace(size=max(spread, ranges.one_end_gap(pair, ref, written, second)))
    else:
        sizes = [relative(a, b, declared.floor) for a, b in zip(first, second, strict=True)]
        if isinstance(own, np.ndarray):  # Too many numbers to show, so show the worst.
            worst = sizes.index(max(sizes))
            gap = gap._replace(a=first[worst], b=second[worst])
        yield gap._replace(size=max(sizes))
