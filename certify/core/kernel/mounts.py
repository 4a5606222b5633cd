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


def mount_gaps(pair: Comparison, ref: Ref, a: Part, b: Part) -> Gaps:
    """`a` is A's part at `ref`, carried to B."""
    if list(map(_outline, a.mounts)) != list(map(_outline, b.mounts)):
        layer = (a.mounts or b.mounts)[0].layer
        yield Gap(
            layer, "geometry", math.inf, _labels(a), _labels(b), field="mounts", aspect="outline"
        )
        return
    written = pair.a[ref]
    if written.turned and pair.witness.parts[ref].turned:
        written = written.turned
    for source, mount, twin in zip(written.mounts, a.mounts, b.mounts, strict=True):
        if mount.link == twin.link:
            yield from _gaps(pair, source, mount, twin)
        else:
            names = pair.a.links[source.link].name, pair.b.links[twin.link].name
            label = f"{mount.label} link".strip()
            yield Gap(mount.layer, label, math.inf, *names, field="mounts", aspect="link")


def _outline(mount: Mount) -> tuple[str, str, bool, int]:
    rows = 0 if mount.holds_points else len(mount.vectors)
    return mount.label, mount.form, mount.point is None, rows


def _labels(part: Part) -> str:
    return ", ".join(mount.label or "shape" for mount in part.mounts) or "none"


def _gaps(pair: Comparison, source: Mount, a: Mount, b: Mount) -> Gaps:
    def gap(
        aspect: str, quantity: str, size: float, in_a: Array, in_b: Array, unit: str = ""
    ) -> Gap:
        label = f"{a.label} {quantity}".strip()
        return Gap(
            a.layer, label, size, in_a, in_b, unit, fitted=True, field="mounts", aspect=aspect
        )

    if source.point is not None and a.point is not None and b.point is not None:
        length = pair.length(source.link)
        written_at = min(spatial.norm(source.point), spatial.norm(b.point))
        blur = min(ROUNDING_SHARE * written_at, pair.a.widest_scale, pair.b.widest_scale)
        if a.holds_points:
            radius = float(spatial.norms(b.vectors - b.point).max())
            distance = _set_distance(a.vectors, b.vectors, a.form == "hull", radius)
            size = distance / (min(radius, length) + blur)
            yield gap("points", "mesh", size, _bounds(a.vectors), _bounds(b.vectors), "m")
            return
        if a.form == "plane":
            size = _plane_gap(pair, a, b, length)
        else:
            size = spatial.norm(a.point - b.point) / (length + blur)
        yield gap("point", "position", size, a.point, b.point, "m")
    if len(a.vectors):
        quantity = "direction" if a.form == "signed" else "orientation"
        yield gap("vectors", quantity, _direction_gap(a, b), a.vectors, b.vectors)


def _plane_gap(pair: Comparison, a: Mount, b: Mount, length: float) -> float:
    """Where a plane is written says nothing. Its height counts beneath what hangs on its link."""
    links, children = pair.b.links, pair.b.children[b.link]
    probes = [links[child].parent_from_link[:3, 3] for child in children if links[child].moves]
    sizes = []
    for probe in probes or [spatial.ORIGIN]:
        heights = [float((probe - side.point) @ side.vectors[0]) for side in (a, b)]
        blur = min(ROUNDING_SHARE * spatial.norm(probe - b.point), pair.b.widest_scale)
        sizes.append(abs(heights[0] - heights[1]) / (length + blur))
    return max(sizes)


def _direction_gap(a: Mount, b: Mount) -> float:
    vectors_a, vectors_b = a.vectors, b.vectors
    if a.form == "tensor":
        return spatial.norm(vectors_a - vectors_b) / (spatial.norm(vectors_b) or 1.0)
    if a.form == "lines":
        apart = np.minimum(
            *(spatial.norms(vectors_a[:, None] + sign * vectors_b) for sign in (1, -1))
        )
        return float((apart.min(axis=1) / spatial.norms(vectors_a)).max())
    lengths = np.maximum(spatial.norms(vectors_a), spatial.norms(vectors_b))
    return float((spatial.norms(vectors_a - vectors_b) / np.where(lengths, lengths, 1.0)).max())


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
    distance = max(float(away.max()) for away in to_corners)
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
