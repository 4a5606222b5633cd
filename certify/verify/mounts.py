"""The obligation on geometry: a link's frame change carries each mount onto its counterpart."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.mechanism.model import Mount, Part
from certify.spatial import Array
from certify.verify.comparison import Comparison, Gap, Gaps


def mount_gaps(pair: Comparison, part: Part, other: Part, sign: int) -> Gaps:
    forms = [[_form(mount) for mount in side.mounts] for side in (part, other)]
    if forms[0] != forms[1]:
        layer = (part.mounts or other.mounts)[0].layer
        labels = (", ".join(m.label or "shape" for m in side.mounts) for side in (part, other))
        yield Gap(layer, "geometry", math.inf, next(labels) or "none", next(labels) or "none")
        return
    for own, theirs in zip(part.mounts, other.mounts, strict=True):
        entry = pair.witness.links.get(own.link)
        if entry is None or entry.b != theirs.link:
            names = pair.a.links[own.link].name, pair.b.links[theirs.link].name
            yield Gap(own.layer, f"{own.label} link".strip(), math.inf, *names)
        else:
            yield from _gaps(own, theirs, entry.b_from_a, pair.length(own.link), sign)


def _form(mount: Mount) -> tuple[str, str, bool, int]:
    rows = 0 if mount.shape in ("hull", "cloud") else len(mount.vectors)
    return mount.label, mount.shape, mount.point is None, rows


def _gaps(own: Mount, other: Mount, b_from_a: Array, length: float, sign: int) -> Gaps:
    def gap(quantity: str, size: float, a: Array, b: Array, unit: str = "") -> Gap:
        return Gap(own.layer, f"{own.label} {quantity}".strip(), size, a, b, unit, True)

    rotation, solid = b_from_a[:3, :3], own.shape in ("hull", "cloud")
    if own.point is not None and other.point is not None:
        point = rotation @ own.point + b_from_a[:3, 3]
        blur = 0.1 * min(spatial.norm(own.point), spatial.norm(other.point))
        away = point - other.point
        if solid:
            points = spatial.apply(b_from_a, own.vectors)
            radius = float(spatial.norms(other.vectors - other.point).max())
            size = _set_distance(points, other.vectors, own.shape == "hull", radius)
            size /= min(radius, length) + blur
            yield gap("mesh", size, _bounds(points), _bounds(other.vectors), "m")
            return
        distance = abs(away @ other.vectors[0]) if own.shape == "plane" else spatial.norm(away)
        yield gap("position", distance / (length + blur), point, other.point, "m")
    if not len(own.vectors):
        return
    vectors, theirs = own.vectors @ rotation.T, other.vectors
    if own.shape == "tensor":
        vectors = rotation @ vectors
        size = spatial.norm(vectors - theirs) / (spatial.norm(theirs) or 1.0)
    elif own.shape == "lines":
        apart = np.minimum(*(spatial.norms(vectors[:, None] + s * theirs) for s in (1, -1)))
        size = float((apart.min(axis=1) / spatial.norms(vectors)).max())
    else:
        vectors = sign * vectors if own.shape == "signed" else vectors
        lengths = np.maximum(spatial.norms(vectors), spatial.norms(theirs))
        size = float((spatial.norms(vectors - theirs) / np.maximum(lengths, 1e-300)).max())
    yield gap("direction" if own.shape == "signed" else "orientation", size, vectors, theirs)


def _bounds(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _set_distance(first: Array, second: Array, convex: bool, radius: float) -> float:
    """How far either set of points reaches beyond the other, or beyond the other's hull."""
    distance = math.inf
    if first.shape == second.shape:
        distance = float(spatial.norms(first - second).max())
    if distance < 1e-5 * radius:
        return distance
    boxes = float(np.abs(_bounds(first) - _bounds(second)).max())
    if boxes > 0.01 * radius:  # A lower bound, but already far past any usable tolerance.
        return max(boxes, min(distance, radius))

    from scipy.spatial import ConvexHull, KDTree, QhullError

    ways = (first, second), (second, first)
    distance = max(float(KDTree(to).query(points)[0].max()) for points, to in ways)
    if not convex or distance < 1e-5 * radius:
        return distance
    try:
        planes = [(points, ConvexHull(to).equations) for points, to in ways]
    except QhullError:
        return distance
    beyond = max(
        float((points[at : at + 256] @ faces[:, :3].T + faces[:, 3]).max())
        for points, faces in planes
        for at in range(0, len(points), 256)
    )
    return max(beyond, boxes)
