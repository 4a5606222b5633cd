"""Obligations on quantities whose scale depends on several parts."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from certify import spatial
from certify.core.gauge import apply, derive
from certify.core.kernel.comparison import Comparison, Gap, Gaps, relative
from certify.core.model.part import Part, Reading, Ref
from certify.core.model.parts import Actuator, Equality, Sensor, Tendon
from certify.spatial import Array

#: Shifting a control leaves rounding of about this share of gain times offset in the bias.
_OFFSET_ROUNDING = 1e-6


def law_gaps(pair: Comparison, ref: Ref, reading: Reading, own: Part, other: Part) -> Gaps:
    """The gaps in one quantity whose rule is `LAW` or `POSE`. `own` is A's part, carried to B."""
    values = getattr(own, reading.declared.field), getattr(other, reading.declared.field)
    gap = Gap(reading.layer, reading.label, math.inf, *values)
    return _LAWS[reading.label](pair, ref, gap, own, other)


def _pose(pair: Comparison, ref: Ref, gap: Gap, _own: Part, _other: Part) -> Gaps:
    """A spring or a limit on a ball or free joint is centred on the pose as written."""
    own, theirs = np.asarray(gap.a), np.asarray(gap.b)
    link = ref.number if ref.kind == "joint" else pair.a[ref].refs[0].number
    size = spatial.angle_between(own, theirs)
    if pair.a.links[link].type == "free":
        size = max(size, spatial.norm(own[:3, 3] - theirs[:3, 3]) / pair.length(link))
    yield gap._replace(size=size, a=_flat(own), b=_flat(theirs), fitted=True)


def _flat(pose: Array) -> Array:
    return np.concatenate([pose[:3, 3], spatial.quaternion_of(pose[:3, :3])])


def _coefficients(_pair: Comparison, _ref: Ref, gap: Gap, own: Tendon, other: Tendon) -> Gaps:
    by_joint = dict(zip(own.refs, own.coefficients or (), strict=True))
    ordered = tuple(by_joint[joint] for joint in other.refs)
    yield gap._replace(size=max(map(relative, ordered, other.coefficients or ())), a=ordered)


def _gear(_pair: Comparison, _ref: Ref, gap: Gap, own: Actuator, other: Actuator) -> Gaps:
    yield gap._replace(size=relative(own.gear or 0.0, other.gear or 0.0))


def _force(pair: Comparison, ref: Ref, gap: Gap, own: Actuator, _other: Actuator) -> Gaps:
    """A constant term is a position in disguise, so its scale is what the slope gives in a span."""
    first, second = np.asarray(gap.a).tolist(), np.asarray(gap.b).tolist()
    floors = [abs(first[1]) * pair.span(ref), 0.0, 0.0]
    if gap.quantity == "bias":
        rounding = _OFFSET_ROUNDING * abs(pair.witness.parts[ref].control_offset)
        floors = [f + rounding * abs(g) for f, g in zip(floors, own.gain or (), strict=True)]
    constant, *slopes = map(relative, first, second, floors)
    yield gap._replace(size=constant, fitted=bool(floors[0]))
    yield gap._replace(size=max(slopes))


def _coupling(pair: Comparison, ref: Ref, gap: Gap, own: Equality, other: Equality) -> Gaps:
    *theirs, about = other.coupling or ()
    *terms, _ = apply.expanded_about(own.coupling or (), about)
    gap = gap._replace(a=tuple(terms), b=tuple(theirs))
    follower, leader = pair.a[ref].refs[0], pair.a[ref].refs[-1]
    if pair.witness.parts[ref].turned:
        follower, leader = leader, follower
    # Shifting a polynomial mixes each term into the lower ones, and its rounding with it.
    reach, powers = pair.span(leader), range(len(terms))
    floors = [sum(abs(theirs[n]) * reach ** (n - k) for n in powers[k + 1 :]) for k in powers]
    constant = abs(terms[0] - theirs[0]) / (floors[0] + pair.span(follower))
    higher = max(map(relative, terms[1:], theirs[1:], floors[1:]))
    yield gap._replace(size=max(constant, higher), fitted=True)
    degree = max((k for k in powers if terms[k] or theirs[k]), default=0)
    if degree:  # No offset mends the highest term.
        yield gap._replace(size=relative(terms[degree], theirs[degree]))


def _weld(_pair: Comparison, _ref: Ref, gap: Gap, _own: Part, _other: Part) -> Gaps:
    own, theirs = np.asarray(gap.a).reshape(3, 3), np.asarray(gap.b).reshape(3, 3)
    size = spatial.angle_between(own, theirs)
    first, second = spatial.quaternion_of(own), spatial.quaternion_of(theirs)
    yield gap._replace(size=size, a=first, b=second, fitted=True)


def input_gaps(pair: Comparison, ref: Ref, actuator: Actuator) -> Gaps:
    """The input of a PID or of a wrapping servo follows its length. A rigid one's cannot change."""
    if actuator.model == "affine" and not actuator.wraps:
        return
    entry = pair.witness.parts[ref]
    length = apply.coordinate(pair.witness, pair.a, ref)
    sign, offset = (1, 0.0) if actuator.model == "rigid" else length
    size = abs(entry.control_offset - offset) / pair.span(ref)
    if not entry.sign == entry.control_sign == sign:
        size = math.inf
    yield Gap(actuator.home, "input convention", size, entry.control, (sign, offset))


def cutoff_gaps(pair: Comparison, sensor: Sensor) -> Gaps:
    """A sensor clips each output about zero, so its zero and its axes are no convention."""
    if sensor.cutoff <= 0:
        return
    for word, change in derive.readout(pair.a, pair.b, pair.witness, sensor):
        if "quaternion" not in word:
            turn = spatial.norm(change.matrix - np.rint(change.matrix))
            size = max(spatial.norm(change.offset) / sensor.cutoff, turn)
            zero = 0 * change.offset
            yield Gap(sensor.home, "zero of the cutoff", size, change.offset, zero, fitted=True)


def clock_gaps(pair: Comparison) -> Gaps:
    """Delays and sampling intervals snap to the time step, which then has no tolerance."""
    is_timed = any(part.delay for part in (*pair.a.actuators, *pair.a.sensors))
    is_timed |= any(sensor.interval[0] for sensor in pair.a.sensors)
    own, theirs = (side.options.numbers.get("timestep") for side in (pair.a, pair.b))
    if is_timed and own and theirs and own != theirs:
        yield Gap(pair.a.options.home, "timestep", math.inf, repr(own), repr(theirs))


_LAWS: dict[str, Callable[[Comparison, Ref, Gap, Any, Any], Gaps]] = {
    "rest pose": _pose,
    "limit centre": _pose,
    "coefficients": _coefficients,
    "gear": _gear,
    "gain": _force,
    "bias": _force,
    "coupling": _coupling,
    "relative orientation": _weld,
}
