"""A rigorous bound, over all configurations within the limits, on the gaps in positions, J and M.

`proofs/README.md` derives the recurrences. The inputs are taken as exact, and everything computed
from them is a ball that holds the true value.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from flint import arb, arb_mat

from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.files import Json
from certify.spatial import Array

ZERO, ONE = arb(0), arb(1)
EYE = arb_mat([[1, 0, 0], [0, 1, 0], [0, 0, 1]])

#: Covers the distance of rounded rotations and axes from true ones: at most 1e-11, as checked.
_INFLATION = 1 + arb(1) / 10**9


def _ball(values: Array) -> arb_mat:
    return arb_mat(values.reshape(len(values), -1).tolist())


def _norm(matrix: arb_mat) -> arb:
    """An upper bound on the Frobenius norm, and so on the spectral norm."""
    return sum((x * x for x in matrix.entries()), ZERO).abs_upper().sqrt().abs_upper()


def _skew(axis: Array) -> arb_mat:
    x, y, z = axis.tolist()
    return arb_mat([[0, -z, y], [z, 0, -x], [-y, x, 0]])


@dataclass
class _Residual:
    """Bounds at one joint, over all its positions.

    Attributes:
        turn, shift: The rotation and translation parts of X_parent T_a - T_b X_link.
        reach: The distance from the parent's origin to the link's.
        axis, anchor: How far X_link takes A's axis from B's, in direction and in moment.
    """

    turn: arb
    shift: arb
    reach: arb
    axis: arb = ZERO
    anchor: arb = ZERO


def _residual(pair: Comparison, index: int) -> _Residual | None:
    """None for a slide without limits."""
    link, entry = pair.a.links[index], pair.witness.links[index]
    link_b = pair.b.links[entry.b]
    above, frame = pair.witness.links[link.parent].b_from_a, entry.b_from_a
    spin, origin = _ball(frame[:3, :3]), _ball(frame[:3, 3])
    if link.type == "free":  # B's pose is defined as the image of A's, up to the rounding of X.
        return _Residual(_norm(spin.transpose() * spin - EYE), ZERO, ZERO)
    turn_a, turn_b = (
        _ball(above[:3, :3]) * _ball(link.parent_from_link[:3, :3]),
        _ball(link_b.parent_from_link[:3, :3]),
    )
    seat = _ball(link.parent_from_link[:3, 3])
    apart = (
        _ball(above[:3, :3]) * seat + _ball(above[:3, 3]) - _ball(link_b.parent_from_link[:3, 3])
    )
    if link.type == "ball":
        rounding = _norm(spin.transpose() * spin - EYE) + _norm(turn_b * turn_b.transpose() - EYE)
        return _Residual(
            rounding, _norm(apart) + _norm(origin), _norm(seat), rounding, _norm(origin)
        )
    delta = entry.sign * arb(link.ref) + arb(entry.offset) - arb(link_b.ref)
    axis_a, axis_b = _ball(link.axis), _ball(link_b.axis) * entry.sign
    tilt = _norm(spin * axis_a - axis_b)
    if link.type == "hinge":
        cross_a, cross_b = _skew(link.axis), _skew(link_b.axis)
        cosine, sine = -(cross_b * cross_b), cross_b
        terms_a = EYE + cross_a * cross_a, -(cross_a * cross_a), cross_a
        terms_b = (
            EYE - cosine,
            cosine * delta.cos() + sine * delta.sin(),
            (sine * delta.cos() - cosine * delta.sin()) * entry.sign,
        )
        turns = [turn_a * a - turn_b * b * spin for a, b in zip(terms_a, terms_b, strict=True)]
        shifts = [turn_b * b * origin for b in terms_b]
        shifts[0] = apart - shifts[0]
        sizes = [
            (_norm(a) + (_norm(b) ** 2 + _norm(c) ** 2).abs_upper().sqrt())
            for a, b, c in (turns, shifts)
        ]
        return _Residual(sizes[0], sizes[1], _norm(seat), tilt, _norm(cross_b * origin))
    travel = _travel(link)
    if travel is None:
        return None
    apart -= turn_b * (origin + axis_b * entry.sign * delta)
    shift = _norm(apart) + travel * _norm(turn_a * axis_a - turn_b * axis_b)
    return _Residual(_norm(turn_a - turn_b * spin), shift, _norm(seat) + travel, tilt)


def _travel(link: Link) -> arb | None:
    if link.type != "slide":
        return ZERO
    ends = [abs(arb(end) - arb(link.ref)) for end in link.joint.range or ()]
    return ends[0].max(ends[1]) if ends else None


def bounds(pair: Comparison) -> Json:
    """Bounds on any link origin (m), any column of any link's J, and any entry of M (SI units)."""
    links = pair.a.links
    residuals = [_Residual(ZERO, ZERO, ZERO)]
    for index in range(1, len(links)):
        if (residual := _residual(pair, index)) is None:
            reason = f"the slide {links[index].joint.name!r} has no limits"
            return {"position": None, "jacobian": None, "massMatrix": None, "unbounded": reason}
        residuals.append(residual)
    # Down the tree: the gap in each link's pose, and its distance from the first joint above it.
    turn, shift, reach = ([ZERO] * len(links) for _ in range(3))
    column = [(ZERO, ZERO)] * len(links)
    may_slide = [False] * len(links)
    jacobian = mass = ZERO
    for index, link in enumerate(links[1:], 1):
        residual, parent = residuals[index], link.parent
        turn[index] = (turn[parent] + residual.turn) * _INFLATION
        shift[index] = (shift[parent] + turn[parent] * residual.reach + residual.shift) * _INFLATION
        reach[index] = reach[parent] + residual.reach if parent else ZERO
        column[index] = (
            column[parent][0].max(turn[index] + residual.axis),
            column[parent][1].max(shift[index] + residual.anchor),
        )
        may_slide[index] = may_slide[parent] or link.type in ("slide", "free")
        angular = column[index][0]
        linear = angular * reach[index] + shift[index] + column[index][1]
        jacobian = jacobian.max(angular.max(linear))
        if Layer.INERTIA in pair.layers and link.type != "mocap":
            slides = ONE if may_slide[index] else ZERO  # A slide's column is its unit axis.
            mass += _mass_gap(pair, index, turn[index], angular, linear, reach[index], slides)
    position = max(shift, key=_upper)
    result = {"position": position, "jacobian": jacobian, "massMatrix": mass * _INFLATION}
    return {name: _upper(value) for name, value in result.items()} | (
        {} if Layer.INERTIA in pair.layers else {"massMatrix": None}
    )


def _mass_gap(
    pair: Comparison, index: int, turn: arb, angular: arb, linear: arb, reach: arb, slides: arb
) -> arb:
    """One link's share in the gap of any entry: m v_i . v_j + w_i . I w_j at its centre of mass."""
    entry = pair.witness.links[index]
    inertia_a, inertia_b = pair.a.links[index].inertia, pair.b.links[entry.b].inertia
    spin, centre = _ball(entry.b_from_a[:3, :3]), _ball(inertia_a.com)
    apart = _norm(spin * centre + _ball(entry.b_from_a[:3, 3]) - _ball(inertia_b.com))
    speed = (reach + _norm(centre)).max(slides)
    gap = (linear + (angular + turn) * _norm(centre) + apart).max(slides * angular)
    tensor = _norm(spin * _ball(inertia_a.tensor) * spin.transpose() - _ball(inertia_b.tensor))
    mass, spread = abs(arb(inertia_b.mass)), angular + turn
    return (
        abs(arb(inertia_a.mass) - arb(inertia_b.mass)) * speed**2
        + mass * gap * (2 * speed + gap)
        + tensor
        + _norm(_ball(inertia_b.tensor)) * spread * (2 + spread)
    )


def _upper(value: arb) -> float:
    number = float(value.abs_upper())
    return math.nextafter(number, math.inf) if number else 0.0
