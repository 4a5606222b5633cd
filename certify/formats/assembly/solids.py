"""The inertia of a shape that is filled evenly."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.formats.assembly.parts import WEIGHTLESS, Shape
from certify.spatial import Array


def scaled(inertia: Inertia, factor: float) -> Inertia:
    return Inertia(factor * inertia.mass, inertia.com, factor * inertia.tensor)


def filled(shape: Shape, density: float) -> Inertia:
    """In the shape's own frame. A mesh counts as its convex hull."""
    if shape.type == "mesh":
        return WEIGHTLESS if shape.corners is None else scaled(_hull(shape.corners), density)
    volume, squares = _primitive(shape)
    mass = density * volume
    return Inertia(mass, spatial.ORIGIN, mass * np.diag(squares.sum() - squares))


def _primitive(shape: Shape) -> tuple[float, Array]:
    """The volume, and the mean of x^2, y^2 and z^2 over it."""
    if shape.type == "box":
        return 8 * math.prod(shape.size), np.square(shape.size) / 3
    if shape.type in ("sphere", "ellipsoid"):
        radii = np.broadcast_to(shape.size, 3)
        return 4 / 3 * math.pi * math.prod(radii), radii**2 / 5
    radius, half = shape.size
    tube, of_tube = 2 * math.pi * radius**2 * half, np.array([radius**2 / 4] * 2 + [half**2 / 3])
    if shape.type == "cylinder" or not radius:
        return tube, of_tube
    caps, of_caps = 4 / 3 * math.pi * radius**3, np.full(3, radius**2 / 5)
    of_caps[2] += half**2 + 3 / 4 * half * radius
    return tube + caps, (tube * of_tube + caps * of_caps) / (tube + caps)


def _hull(corners: Array) -> Inertia:
    import trimesh

    hull = trimesh.convex.convex_hull(corners)
    return Inertia(float(hull.volume), np.array(hull.center_mass), np.array(hull.moment_inertia))


def hull_corners(points: Array) -> Array | None:
    """The corners of a convex hull, or None if it has no volume."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return np.unique(points[ConvexHull(points).vertices], axis=0)
    except (QhullError, ValueError):
        return None
