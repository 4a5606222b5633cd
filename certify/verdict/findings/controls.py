"""Which controls mean the same on two robots whose actuators may differ."""

from __future__ import annotations

import math
from collections.abc import Iterator

from certify.core.gauge import apply
from certify.core.gauge.map import JointMap
from certify.core.gauge.witness import Affine
from certify.core.kernel.comparison import Comparison
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator

#: Two servos' set points are in one unit if their factors agree to this.
_SAME_UNIT = 1e-3


def shared_controls(pair: Comparison) -> Iterator[JointMap]:
    """Two servos share a set point, and two motors a direction. One of each share nothing."""
    for number, actuator in enumerate(pair.a.actuators):
        ref = Ref("actuator", number)
        if (entry := pair.witness.parts.get(ref)) is None:
            continue
        other, carried = pair.b.actuators[entry.b], apply.part_of(pair.witness, pair.a, ref)
        if not isinstance(carried, Actuator) or (carried.type, carried.refs) != (
            other.type,
            other.refs,
        ):
            continue
        if len(actuator.ctrl) == len(other.ctrl) == 1 and (rest := _remaining(carried, other)):
            control = entry.control.linear if actuator.integrates else entry.control
            offset = 0.0 if actuator.integrates else round(rest.of(control.offset), 12) + 0.0
            yield JointMap(actuator.name, other.name, rest.sign * control.sign, offset)


def _remaining(own: Actuator, other: Actuator) -> Affine | None:
    """From the control of A's actuator, carried into B's conventions, to that of B's."""
    if not (own.gain and own.bias and other.gain and other.bias):
        return Affine() if own.model == other.model else None
    if own.integrates != other.integrates or bool(own.bias[1]) != bool(other.bias[1]):
        return None
    gears = own.gear or 1.0, other.gear or 1.0
    if not own.bias[1]:
        return Affine(-1 if own.gain[0] * other.gain[0] * gears[0] * gears[1] < 0 else 1)
    # A servo rests where its target is at slope * control + rest.
    stiffness, other_stiffness = own.bias[1] * gears[0], other.bias[1] * gears[1]
    slope, other_slope = -own.gain[0] / stiffness, -other.gain[0] / other_stiffness
    if not slope or not math.isclose(abs(slope), abs(other_slope), rel_tol=_SAME_UNIT):
        return None
    shift = other.bias[0] / other_stiffness - own.bias[0] / stiffness
    return Affine(-1 if slope * other_slope < 0 else 1, shift / other_slope)
