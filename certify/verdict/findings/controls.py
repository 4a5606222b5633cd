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


def _remaining(a: Actuator, b: Actuator) -> Affine | None:
    """From the control of A's actuator, carried into B's conventions, to that of B's."""
    if not (a.gain and a.bias and b.gain and b.bias):
        return Affine() if a.model == b.model else None
    if a.integrates != b.integrates or bool(a.bias[1]) != bool(b.bias[1]):
        return None
    gears = a.gear or 1.0, b.gear or 1.0
    if not a.bias[1]:
        return Affine(-1 if a.gain[0] * b.gain[0] * gears[0] * gears[1] < 0 else 1)
    # A servo rests where its target is at slope * control + rest.
    stiffness_a, stiffness_b = a.bias[1] * gears[0], b.bias[1] * gears[1]
    slope_a, slope_b = -a.gain[0] / stiffness_a, -b.gain[0] / stiffness_b
    if not slope_a or not math.isclose(abs(slope_a), abs(slope_b), rel_tol=_SAME_UNIT):
        return None
    shift = b.bias[0] / stiffness_b - a.bias[0] / stiffness_a
    return Affine(-1 if slope_a * slope_b < 0 else 1, shift / slope_b)
