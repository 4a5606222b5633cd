"""The obligation on geometry: a link's frame change carries each mount onto its counterpart."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.core.kernel.comparison import Comparison, Gap, Gaps
from certify.core.model.part import Mount, Part, Ref
from certify.core.model.scales import ROUNDING_SHARE
from certify.spatial import Array

#: Meshes are stored in single precision. Closer than this share of their size, they are not
#: searched for a better pairing of their vertices.
_SAME_POINTS = 1e-5
_LARGEST_TOLERANCE = 0.01

#: How many vertices are held against a hull's faces at once, which bounds the memory.
_BATCH = 256


def mount_gaps(pair: Comparison, ref: Ref, own: Part, other: Part) -> Gaps:
    """`own` is A's part at `ref`, carried to B."""
    if list(map(_outline, own.mounts)) != list(map(_outline, other.mounts)):
        layer = (own.mounts or other.mounts)[0].layer
        yield Gap(layer, "geometry", math.inf, _labels(own), _labels(other))
        return
    written = pair.a[ref]
    if written.turned and pair.witness.parts[ref].turned:
        written = written.turned
    for source, mount, twin in zip(written.mounts, own.mounts, other.mounts, strict=True):
        if mount.link == twin.link:
            yield from _gaps(pair, source, mount, twin)
        else:
            names = pair.a.links[source.link].name, pair.b.links[twin.link].name
            yield Gap(mount.layer, f"{mount.label} link".strip(), math.inf, *names)


def _outline(mount: Mount) -> tuple[str, str, bool, int]:
    rows = 0 if mount.holds_points else len(mount.vectors)
    return mount.label, mount.form, mount.point is None, rows


def _labels(part: Part) -> str:
    return ", ".join(mount.label or "shape" for mount in part.mounts) or "none"


def _gaps(pair: Comparison, source: Mount, own: Mount, other: Mount) -> Gaps:
    def gap(quantity: str, size: float, a: Array, b: Array, unit: str = "") -> Gap:
        return Gap(own.layer, f"{own.label} {quantity}".strip(), size, a, b, unit, fitted=True)

    if source.point is not None and own.point is not None and other.point is not None:
        length = pair.length(source.link)
        written_at = min(spatial.norm(source.point), spatial.norm(other.point))
        blur = min(ROUNDING_SHARE * written_at, pair.a.widest_scale, pair.b.widest_scale)
        if own.holds_points:
            radius = float(spatial.norms(other.vectors - other.point).max())
            distance = _set_distance(own.vectors, other.vectors, own.form == "hull", radius)
            size = distance / (min(radius, length) + blur)
            yield gap("mesh", size, _bounds(own.vectors), _bounds(other.vectors), "m")
            return
        if own.form == "plane":
            size = _plane_gap(pair, own, other, length)
        else:
            size = spatial.norm(own.point - other.point) / (length + blur)
        yield gap("position", size, own.point, other.point, "m")
    if len(own.vectors):
        quantity = "direction" if own.form == "signed" else "orientation"
        yield gap(quantity, _direction_gap(own, other), own.vectors, other.vectors)


def _plane_gap(pair: Comparison, own: Mount, other: Mount, length: float) -> float:
    """Where a plane is written says nothing. Its height counts beneath what hangs on its link."""
    links, children = pair.b.links, pair.b.children[other.link]
    probes = [links[child].parent_from_link[:3, 3] for child in children if links[child].moves]
    sizes = []
    for probe in probes or [spatial.ORIGIN]:
        heights = [float((probe - side.point) @ side.vectors[0]) for side in (own, other)]
        blur = min(ROUNDING_SHARE * spatial.norm(probe - other.point), pair.b.widest_scale)
        sizes.append(abs(heights[0] - heights[1]) / (length + blur))
    return max(sizes)


def _direction_gap(own: Mount, other: Mount) -> float:
    vectors, theirs = own.vectors, other.vectors
    if own.form == "tensor":
        return spatial.norm(vectors - theirs) / (spatial.norm(theirs) or 1.0)
    if own.form == "lines":
        apart = np.minimum(*(spatial.norms(vectors[:, None] + sign * theirs) for sign in (1, -1)))
        return float((apart.min(axis=1) / spatial.norms(vectors)).max())
    lengths = np.maximum(spatial.norms(vectors), spatial.norms(theirs))
    return float((spatial.norms(vectors - theirs) / np.where(lengths, lengths, 1.0)).max())


def _bounds(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _set_distance(first: Array, second: Array, convex: bool, radius: float) -> float:
    """How far either set of points reaches beyond the other, or beyond the other's hull."""
    distance = math.inf
    if first.shape == second.shape:
        distance = float(spatial.norms(first - second).max())
    if distance < _SAME_POINTS * radius:
        return distance
    boxes = float(np.abs(_bounds(first) - _bounds(second)).max())
    if boxes > _LARGEST_TOLERANCE * radius:  # A lower bound, but already too large.
        return max(boxes, min(distance, radius))

    from scipy.spatial import ConvexHull, KDTree, QhullError

    ways = (first, second), (second, first)
    to_corners = [KDTree(to).query(points)[0] for points, to in ways]
    distance = max(float(own.max()) for own in to_corners)
    if not convex or distance < _SAME_POINTS * radius:
        return distance
    try:
        hulls = [ConvexHull(to).equations for _, to in ways]
    except QhullError:
        return distance
    beyond = boxes
    for (points, _), faces, away in zip(ways, hulls, to_corners, strict=True):
        farthest_first = np.argsort(-away)
        for at in range(0, len(points), _BATCH):
            batch = farthest_first[at : at + _BATCH]
            if away[batch[0]] <= beyond:  # No point is farther from a hull than from its corners.
                break
            beyond = max(beyond, float((points[batch] @ faces[:, :3].T + faces[:, 3]).max()))
    return beyond
