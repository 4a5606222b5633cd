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
from certify.core.model.quantities import Numbers
from certify.spatial import Array

#: Shifting a control leaves rounding of about this share of gain times offset in the bias.
_OFFSET_ROUNDING = 1e-6


def law_gaps(pair: Comparison, ref: Ref, reading: Reading, a: Part, b: Part) -> Gaps:
    """The gaps in one quantity whose rule is `LAW` or `POSE`. `a` is A's part, carried to B."""
    values = getattr(a, reading.declared.field), getattr(b, reading.declared.field)
    gap = Gap.of(reading.declared, math.inf, *values)
    return _LAWS[reading.declared.field](pair, ref, gap, a, b)


def _pose(pair: Comparison, ref: Ref, gap: Gap, _a: Part, _b: Part) -> Gaps:
    """A spring or a limit on a ball or free joint is centred on the pose as written."""
    pose_a, pose_b = np.asarray(gap.a), np.asarray(gap.b)
    link = ref.number if ref.kind == "joint" else pair.a[ref].refs[0].number
    size = spatial.angle_between(pose_a, pose_b)
    if pair.a.links[link].type == "free":
        size = max(size, spatial.norm(pose_a[:3, 3] - pose_b[:3, 3]) / pair.length(link))
    yield gap._replace(size=size, a=_flat(pose_a), b=_flat(pose_b), fitted=True)


def _flat(pose: Array) -> Array:
    return np.concatenate([pose[:3, 3], spatial.quaternion_of(pose[:3, :3])])


def _coefficients(_pair: Comparison, _ref: Ref, gap: Gap, a: Tendon, b: Tendon) -> Gaps:
    by_joint = dict(zip(a.refs, a.coefficients or (), strict=True))
    ordered = tuple(by_joint[joint] for joint in b.refs)
    yield gap._replace(size=max(map(relative, ordered, b.coefficients or ())), a=ordered)


def _gear(_pair: Comparison, _ref: Ref, gap: Gap, a: Actuator, b: Actuator) -> Gaps:
    yield gap._replace(size=relative(a.gear or 0.0, b.gear or 0.0))


def _gain(pair: Comparison, ref: Ref, gap: Gap, a: Actuator, b: Actuator) -> Gaps:
    return _affine_gaps(gap, a.gain or (), b.gain or (), pair.span(ref), noise=(0.0, 0.0, 0.0))


def _bias(pair: Comparison, ref: Ref, gap: Gap, a: Actuator, b: Actuator) -> Gaps:
    """Shifting the control moves gain times offset into the bias, with its rounding."""
    rounding = _OFFSET_ROUNDING * abs(pair.witness.parts[ref].control_offset)
    noise = tuple(rounding * abs(term) for term in a.gain or ())
    return _affine_gaps(gap, a.bias or (), b.bias or (), pair.span(ref), noise)


def _affine_gaps(gap: Gap, terms_a: Numbers, terms_b: Numbers, span: float, noise: Numbers) -> Gaps:
    """The terms are a constant, then the slopes in length and in speed.

    The constant is a position in disguise, so its scale is what the slope gives in a span.
    """
    constant_scale = abs(terms_a[1]) * span + noise[0]
    constant_gap = relative(terms_a[0], terms_b[0], constant_scale)
    slope_gap = max(map(relative, terms_a[1:], terms_b[1:], noise[1:]))
    yield gap._replace(size=constant_gap, fitted=constant_scale > 0)
    yield gap._replace(size=slope_gap)


def _coupling(pair: Comparison, ref: Ref, gap: Gap, a: Equality, b: Equality) -> Gaps:
    *terms_b, about = b.coupling or ()
    *terms_a, _ = apply.expanded_about(a.coupling or (), about)
    gap = gap._replace(a=tuple(terms_a), b=tuple(terms_b))
    follower, leader = pair.a[ref].refs[0], pair.a[ref].refs[-1]
    if pair.witness.parts[ref].turned:
        follower, leader = leader, follower
    # Shifting a polynomial mixes each term into the lower ones, and its rounding with it.
    reach, powers = pair.span(leader), range(len(terms_a))
    floors = [sum(abs(terms_b[n]) * reach ** (n - k) for n in powers[k + 1 :]) for k in powers]
    constant = abs(terms_a[0] - terms_b[0]) / (floors[0] + pair.span(follower))
    higher = max(map(relative, terms_a[1:], terms_b[1:], floors[1:]))
    yield gap._replace(size=max(constant, higher), fitted=True)
    degree = max((k for k in powers if terms_a[k] or terms_b[k]), default=0)
    if degree:  # No offset mends the highest term.
        yield gap._replace(size=relative(terms_a[degree], terms_b[degree]))


def _weld(_pair: Comparison, _ref: Ref, gap: Gap, _a: Part, _b: Part) -> Gaps:
    turn_a, turn_b = np.asarray(gap.a).reshape(3, 3), np.asarray(gap.b).reshape(3, 3)
    size = spatial.angle_between(turn_a, turn_b)
    first, second = spatial.quaternion_of(turn_a), spatial.quaternion_of(turn_b)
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
    yield Gap(actuator.home, "input convention", size, entry.control, (sign, offset), field="model")


def cutoff_gaps(pair: Comparison, sensor: Sensor) -> Gaps:
    """A sensor clips each output about zero, so its zero and its axes are no convention."""
    if sensor.cutoff <= 0:
        return
    for word, change in derive.readout(pair.a, pair.b, pair.witness, sensor):
        if "quaternion" not in word:
            turn = spatial.norm(change.matrix - np.rint(change.matrix))
            size = max(spatial.norm(change.offset) / sensor.cutoff, turn)
            zero = 0 * change.offset
            gap = Gap(sensor.home, "zero of the cutoff", size, change.offset, zero)
            yield gap._replace(fitted=True, field="cutoff")


def clock_gaps(pair: Comparison) -> Gaps:
    """Delays and sampling intervals snap to the time step, which then has no tolerance."""
    is_timed = any(part.delay for part in (*pair.a.actuators, *pair.a.sensors))
    is_timed |= any(sensor.interval[0] for sensor in pair.a.sensors)
    step_a, step_b = (side.options.numbers.get("timestep") for side in (pair.a, pair.b))
    if is_timed and step_a and step_b and step_a != step_b:
        gap = Gap(pair.a.options.home, "timestep", math.inf, repr(step_a), repr(step_b))
        yield gap._replace(field="numbers", key="timestep")


#: By field.
_LAWS: dict[str, Callable[[Comparison, Ref, Gap, Any, Any], Gaps]] = {
    "rest_pose": _pose,
    "limit_centre": _pose,
    "coefficients": _coefficients,
    "gear": _gear,
    "gain": _gain,
    "bias": _bias,
    "coupling": _coupling,
    "relative_orientation": _weld,
}
