"""Choices that rounding cannot sway: an order with slack, and directions that robots avoid."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import cmp_to_key
from typing import TypeVar

import numpy as np

from certify import spatial
from certify.spatial import Array

T = TypeVar("T")
Key = Iterable[str | float]

#: Far from perpendicular to every axis and diagonal, and from the mirror planes between them.
OBLIQUE = np.array([0.2137, 0.3571, 0.9093])

#: Keys are compared with the first slack, and ties again with each finer one.
SLACKS = (3.7e-4, 2.3e-6, 1.3e-9)

_CUBE = np.array(
    [
        turn
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
        if np.linalg.det(turn := np.eye(3)[:, order] * signs) > 0
    ]
)
_TILT = spatial.rotation_about(OBLIQUE / spatial.norm(OBLIQUE), 0.0731)


def compare(
    first: Callable[[], Key], second: Callable[[], Key], slacks: Sequence[float] = SLACKS
) -> int:
    for slack in slacks:
        for a, b in itertools.zip_longest(first(), second(), fillvalue=""):
            if isinstance(a, str) or isinstance(b, str):
                a, b = (x if isinstance(x, str) else "#" for x in (a, b))
            elif abs(a - b) <= slack * max(abs(a), abs(b), 0.01):
                continue
            if a != b:
                return 1 if (a,) < (b,) else -1
    return 0


def ties(items: Iterable[T], key: Callable[[T], Key]) -> list[list[T]]:
    """Items in descending order, with equal ones together."""

    def order(a: T, b: T) -> int:
        return compare(lambda: key(a), lambda: key(b))

    runs: list[list[T]] = []
    for item in sorted(items, key=cmp_to_key(order)):
        if runs and not order(runs[-1][0], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def side(vector: Array) -> int:
    """The sign that makes a vector point the canonical way."""
    return -1 if vector @ OBLIQUE < 0 else 1


def along(axis: Array) -> Array:
    """The canonical rotation that takes z to an axis."""
    return spatial.rotation_between(spatial.EYE3[2], axis / spatial.norm(axis))


def squared_up(axes: Array) -> Array:
    """Of the 24 rotations with these three lines as columns, the one nearest to none at all."""
    choices = axes * np.linalg.det(axes) @ _CUBE
    return choices[np.einsum("nij,ij->n", choices, _TILT).argmax()]


def principal(tensor: Array) -> tuple[Array, Array]:
    """Eigenvalues and canonical eigenvectors.

    Where the former coincide, the frame's axes decide.
    """
    values, axes = np.linalg.eigh(tensor)
    size = np.abs(values).max()
    if np.diff(values).min() < 3e-6 * size:
        if values[2] - values[0] < 6e-6 * size:
            axes = spatial.EYE3
        else:
            lone = axes[:, 0 if values[1] - values[0] > values[2] - values[1] else 2]
            axes = along(side(lone) * lone)
    axes = squared_up(axes)
    return np.einsum("ij,ik,kj->j", axes, tensor, axes), axes
