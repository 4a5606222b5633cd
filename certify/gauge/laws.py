"""How the coefficients of force laws and couplings follow a change of coordinates."""

from __future__ import annotations

import math
from collections.abc import Sequence


def affine_law(
    gain: Sequence[float],
    bias: Sequence[float],
    length: tuple[int, float],
    control: tuple[int, float],
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Gain and bias after the length and the control each change by a sign and an offset.

    The force is (g0 + g1 length + g2 speed) control + b0 + b1 length + b2 speed, and it turns with
    the length.
    """
    (turn, shift), (sign, offset) = length, control
    g0, g1, g2 = sign * turn * gain[0], sign * gain[1], sign * gain[2]
    b1, b2 = bias[1] - g1 * offset, bias[2] - g2 * offset
    return (g0 - g1 * shift, g1, g2), (turn * bias[0] - g0 * offset - b1 * shift, b1, b2)


def coupling_law(
    numbers: Sequence[float], y: tuple[int, float], x: tuple[int, float], about: float
) -> list[float]:
    """The coefficients of y(x) in powers of (x - about), after y and x each change convention."""
    *terms, centre = numbers
    step = about - (x[0] * centre + x[1])
    turned = [y[0] * x[0] ** power * term for power, term in enumerate(terms)]
    result = [
        sum(math.comb(n, k) * turned[n] * step ** (n - k) for n in range(k, 5)) for k in range(5)
    ]
    result[0] += y[1]
    return result
