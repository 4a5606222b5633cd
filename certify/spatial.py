"""Rigid transforms as 4 x 4 matrices, named `a_from_b`. Quaternions have w first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Numbers = Array | Sequence[float]

EYE3, EYE4, ORIGIN = np.eye(3), np.eye(4), np.zeros(3)
for _constant in (EYE3, EYE4, ORIGIN):
    _constant.flags.writeable = False


def norm(values: Array) -> float:
    """The Euclidean norm of a vector, or the Frobenius norm of a matrix."""
    return math.hypot(*values.ravel().tolist())


def norms(rows: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows))


def skew(vector: Array) -> Array:
    x, y, z = vector.tolist()
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def cross(first: Array, second: Array) -> Array:
    return skew(first) @ second


def pose(rotation: Array = EYE3, position: Numbers = ORIGIN) -> Array:
    result = EYE4.copy()
    result[:3, :3] = rotation
    result[:3, 3] = position
    return result


def inverse(transform: Array) -> Array:
    rotation = transform[:3, :3].T
    return pose(rotation, -rotation @ transform[:3, 3])


def apply(transform: Array, points: Array) -> Array:
    """Transform one point, or points in rows."""
    return points @ transform[:3, :3].T + transform[:3, 3]


def rotation_about(axis: Array, angle: float) -> Array:
    """The right-handed rotation about a unit axis."""
    x, y, z = axis.tolist()
    s = math.sin(angle / 2)
    return rotation_of((math.cos(angle / 2), s * x, s * y, s * z))


def rotation_between(start: Array, end: Array) -> Array:
    """The shortest rotation that turns one unit vector into another."""
    middle = start + end
    if norm(middle) < 1e-3:  # Nearly a half turn, where the direct formula loses its axis.
        half_turn = rotation_about(perpendicular(start), math.pi)
        return rotation_between(-start, end) @ half_turn
    return rotation_of((float(start @ middle), *cross(start, end).tolist()))


def perpendicular(axis: Array) -> Array:
    other = cross(axis, EYE3[np.argmin(np.abs(axis))])
    return other / norm(other)


def angle_about(axis: Array, rotation: Array) -> float:
    """The angle in (-pi, pi] of the rotation about `axis` that is nearest to `rotation`."""
    sine = -float(np.vdot(skew(axis).T, rotation))
    return math.atan2(sine, float(rotation.trace() - axis @ rotation @ axis))


def angle_between(first: Array, second: Array) -> float:
    """The chord between the rotations of two poses, which for small angles is the angle."""
    return norm(first[:3, :3] - second[:3, :3]) / math.sqrt(2)


def rotation_of(quaternion: Numbers) -> Array:
    """The rotation of a quaternion of any length."""
    w, x, y, z = quaternion.tolist() if isinstance(quaternion, np.ndarray) else quaternion
    k = 2 / (w * w + x * x + y * y + z * z)
    return np.array(
        [
            [1 - k * (y * y + z * z), k * (x * y - w * z), k * (x * z + w * y)],
            [k * (x * y + w * z), 1 - k * (x * x + z * z), k * (y * z - w * x)],
            [k * (x * z - w * y), k * (y * z + w * x), 1 - k * (x * x + y * y)],
        ]
    )


def quaternion_of(rotation: Array) -> Array:
    """The unit quaternion whose largest entry is positive."""
    (a, b, c), (d, e, f), (g, h, i) = rotation.tolist()
    rows = [
        [1 + a + e + i, h - f, c - g, d - b],
        [h - f, 1 + a - e - i, b + d, c + g],
        [c - g, b + d, 1 - a + e - i, f + h],
        [d - b, c + g, f + h, 1 - a - e + i],
    ]
    row = rows[max(range(4), key=lambda k: rows[k][k])]
    return np.array(row) / math.hypot(*row)


def quaternion_product(left: Array, right: Array) -> Array:
    """The 4 x 4 matrix that takes a quaternion q to left * q * right, both given as rotations."""
    a, b, c, d = quaternion_of(left).tolist()
    w, x, y, z = quaternion_of(right).tolist()
    on_left = np.array([[a, -b, -c, -d], [b, a, -d, c], [c, d, a, -b], [d, -c, b, a]])
    on_right = np.array([[w, -x, -y, -z], [x, w, z, -y], [y, -z, w, x], [z, y, -x, w]])
    return on_left @ on_right


def rotation_of_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """Rotations about the fixed x, y and z axes in turn, as in URDF."""
    x, y, z = EYE3
    return rotation_about(z, yaw) @ rotation_about(y, pitch) @ rotation_about(x, roll)


def rpy_of(rotation: Array) -> Array:
    """Invert `rotation_of_rpy`, to full precision even at a pitch of 90 degrees."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0]) if norm(rotation[:2, 0]) > 1e-14 else 0.0
    rest = rotation_about(EYE3[2], -yaw) @ rotation
    roll, pitch = math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0])
    return np.array([roll, pitch, yaw])


def rpy_near(rotation: Array, near: Array) -> Array:
    """Of the angles that give a rotation, those that differ least from some others."""
    roll, pitch, yaw = rpy_of(rotation)
    ways = np.array([[roll, pitch, yaw], [roll + math.pi, math.pi - pitch, yaw + math.pi]])
    ways += math.tau * np.round((near - ways) / math.tau)
    nearest: Array = ways[np.abs(ways - near).sum(axis=1).argmin()]
    return nearest


def random_rotation(random: np.random.Generator) -> Array:
    return rotation_of(random.normal(size=4))


def tidy(values: Array) -> Array:
    """Replace entries that are whole numbers but for floating-point noise."""
    whole = np.rint(values)
    return np.where(np.abs(values - whole) < 1e-14, whole + 0.0, values)


def travel(seen: Array, apart: Array) -> float:
    """How far to move along an axis to best close a gap, where only `seen` of the axis counts."""
    return float((seen @ apart) / (seen @ seen)) if norm(seen) > 1e-3 else 0.0
