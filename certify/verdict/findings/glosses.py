"""What a reader must know to make sense of two values: their frame, their form, their distance."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from certify import spatial
from certify.core.gauge import apply
from certify.core.kernel.comparison import Comparison, Gap
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator, Joint
from certify.core.model.quantities import Value, numbers_of
from certify.formats.format import URDF
from certify.numerals import digits_apart, numbers_in, shown
from certify.report.model import Gloss
from certify.report.wording import counted
from certify.spatial import Array
from certify.verdict.findings.sides import Side

#: The entries of a tensor, in the order of MJCF's fullinertia.
_TENSOR = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]

#: What the numbers are, by field and aspect.
_FORMS = {
    ("tensor", "moments"): "principal moments",
    ("tensor", "least"): "the least principal moment",
    ("tensor", "axes"): "[ixx, iyy, izz, ixy, ixz, iyz]",
    ("axis", "frame"): "quaternions",
    ("mounts", "points"): "the corners of a bounding box",
    ("relative_orientation", ""): "quaternions",
    ("rest_pose", ""): "positions and quaternions",
    ("limit_centre", ""): "positions and quaternions",
    ("mounts", "vectors"): "directions of axes",
    ("coupling", ""): "polynomial coefficients",
}
_SIZES = {
    "box": "half sizes, least first",
    "ellipsoid": "half sizes, least first",
    "capsule": "radius and half length",
    "cylinder": "radius and half length",
}

#: Two hulls are measured along this many directions.
_DIRECTIONS = 400

#: A body below this share of its link's mass is only a frame with a token inertia.
_TOKEN = 1e-6

#: In radians. A smaller turn is rounding.
_UNTURNED = 1e-4


def gloss(side: Side, failure: Finding, name: str | None) -> Gloss:
    """For the side that calls the part `name`."""
    gap = failure.gap
    ref, value = (failure.a, gap.a) if side.letter == "A" else (failure.b, gap.b)
    if ref is None or name is None:
        return Gloss()
    label = side.names.of(name)
    words, remark = _words(side, ref, failure, value), _remark(side, ref, gap, value)
    return Gloss(label if label != name else None, words, remark)


def _words(side: Side, ref: Ref, failure: Finding, value: Value) -> str | None:
    """A value in other words, where its numbers would be hard to read."""
    if isinstance(value, str):
        return side.names.of(value) if side.names.of(value) != value else None
    gap = failure.gap
    digits = digits_apart(gap.a, gap.b)
    if _has_one_box(gap):
        corner_a, corner_b = _farthest_corners(*hulls(side.pair, failure))[1:]
        return f"reaches {shown((corner_a if side.letter == 'A' else corner_b).round(7))}"
    if gap.aspect == "points":  # Meshes are stored in single precision.
        return shown(np.round(value, 7))
    if (gap.field, gap.aspect) == ("tensor", "axes"):
        return shown(np.asarray(value)[_TENSOR], digits=digits)
    if gap.field in ("gain", "bias") and isinstance(part := side.robot[ref], Actuator):
        constant, per_length, per_speed = numbers_of(value)
        if gap.field == "gain" and not (per_length or per_speed):
            return shown(constant, digits=digits)
        if gap.field == "bias" and not any(part.bias or ()):
            return "none"
        if gap.field == "bias" and not constant:
            return f"kp {shown(-per_length, digits=digits)}, kv {shown(-per_speed, digits=digits)}"
    return None


def _has_one_box(gap: Gap) -> bool:
    """Whether two meshes differ within the same bounds."""
    if gap.aspect != "points":
        return False
    return np.allclose(gap.a, gap.b, rtol=0, atol=1e-4 * np.ptp(gap.a, axis=0).max())


def _remark(side: Side, ref: Ref, gap: Gap, value: Value) -> str | None:
    if gap.field == "range" and isinstance(value, str) and _is_continuous(side, ref):
        return "since the joint is continuous"
    if gap.layer != Layer.INERTIA:
        return None
    masses = [piece.inertia.mass for piece in side.weighed_pieces(ref.number)]
    welded = sum(mass > _TOKEN * sum(masses) for mass in masses) - 1
    return f"with {counted(welded, 'welded body', 'welded bodies')}" if welded > 0 else None


def caption(side_b: Side, failure: Finding, quotes: Sequence[str | None]) -> str | None:
    """What both values are, and in which frame, unless they are what the quotations say."""
    gap = failure.gap
    if failure.b is None or isinstance(gap.a, str) or isinstance(gap.b, str):
        return None
    is_quoted = _is_in(quotes[0], gap.a) and _is_in(quotes[1], gap.b)
    words = []
    if _has_one_box(gap):
        words.append("corners where the hulls part most")
    elif (gap.field, gap.aspect) in _FORMS:
        words.append(_FORMS[gap.field, gap.aspect])
    elif gap.field == "size" and not is_quoted and side_b.robot[failure.b].type in _SIZES:
        words.append(_SIZES[side_b.robot[failure.b].type])
    link = frame_of(side_b.pair, failure)
    if link is not None and not is_quoted:
        words.append(f"in the frame of B's {_frame_name(side_b, link)}")
    return ", ".join(words) or None


def _is_continuous(side: Side, ref: Ref) -> bool:
    joint = side.robot[ref]
    is_urdf = side.description.format == URDF
    return (
        is_urdf and isinstance(joint, Joint) and joint.type == "hinge" and not joint.crossed_range
    )


def frame_of(pair: Comparison, failure: Finding) -> int | None:
    """The link of B in whose frame a failure's values are; None if they have no frame."""
    gap, ref = failure.gap, failure.b
    if ref is None or failure.a is None:
        return None
    if gap.field in ("parent_from_link", "axis"):
        return pair.b.links[ref.number].parent
    if ref.kind == "link" and (gap.field in ("com", "gravity") or gap.aspect == "axes"):
        return ref.number
    if gap.aspect in ("point", "points", "vectors"):
        mounts = pair.b[ref].mounts
        with_value = (m for m in mounts if any(x is gap.b for x in (m.point, m.vectors)))
        return next(with_value, mounts[0]).link
    return None


def _frame_name(side: Side, index: int) -> str:
    link = side.robot.links[index]
    is_base = index == 0 and side.robot.root_may_float
    name = side.names.of(side.robot.bodies[1].name if is_base else link.name)
    return f"{name}, from its joint" if link.anchor_in_body.any() else name


def _is_in(quote: str | None, value: Value) -> bool:
    """Whether a quotation holds these very numbers, one after the other."""
    written = numbers_in(quote or "")
    numbers = np.array(numbers_of(value))
    slack = 1e-5 * np.abs(numbers).max(initial=0.0) + 1e-12
    starts = range(len(written) - len(numbers) + 1)
    return any(np.abs(written[at : at + len(numbers)] - numbers).max() <= slack for at in starts)


def apart(pair: Comparison, failure: Finding) -> float | None:
    """The distance in metres, or the angle in radians, between two geometric values."""
    gap = failure.gap
    if failure.a is None or failure.b is None or isinstance(gap.a, str) or isinstance(gap.b, str):
        return None
    if gap.field == "parent_from_link":
        scale = max(map(pair.length, (failure.a.number, pair.a.links[failure.a.number].parent)))
        return gap.size * scale
    if gap.field == "com" or gap.aspect == "point":
        return spatial.norm(np.subtract(gap.a, gap.b))
    if gap.field == "axis" or (gap.field == "gravity" and failure.a.kind == "link"):
        return 2 * math.asin(min(gap.size / 2, 1.0))
    if gap.aspect == "points":
        return _farthest_corners(*hulls(pair, failure))[0]
    forms = {mount.form for mount in pair.b[failure.b].mounts} if gap.aspect == "vectors" else ()
    if "lines" in forms:
        return _between_lines(np.asarray(gap.a), np.asarray(gap.b))
    if "tensor" in forms:  # Two ellipsoids have the same axes if their matrices commute.
        product = np.asarray(gap.a) @ np.asarray(gap.b)
        return (
            None if spatial.norm(product - product.T) > _UNTURNED * spatial.norm(product) else 0.0
        )
    return None


def _between_lines(lines_a: Array, lines_b: Array) -> float:
    """How far a shape is turned. A box's lines also fail where only its size differs."""
    units_a, units_b = (lines / spatial.norms(lines)[:, None] for lines in (lines_a, lines_b))
    angle = math.acos(min(float(np.abs(units_a @ units_b.T).max(axis=1).min()), 1.0))
    return angle if angle > _UNTURNED else 0.0


def hulls(pair: Comparison, failure: Finding) -> tuple[Array, Array]:
    """The vertices of two meshes, both in the frame of B's link."""
    if failure.a is None or failure.b is None:
        raise ValueError("Only a part that both files have has two hulls.")
    parts = apply.part_of(pair.witness, pair.a, failure.a), pair.b[failure.b]
    in_a, in_b = (next(m.vectors for m in part.mounts if m.holds_points) for part in parts)
    return in_a, in_b


def _farthest_corners(vertices_a: Array, vertices_b: Array) -> tuple[float, Array, Array]:
    """How far either hull reaches beyond the other, and the corner of each in that direction."""
    directions = np.random.default_rng(0).normal(size=(_DIRECTIONS, 3))
    directions = np.vstack([directions / spatial.norms(directions)[:, None], np.eye(3), -np.eye(3)])
    reach_a, reach_b = vertices_a @ directions.T, vertices_b @ directions.T
    gaps = np.abs(reach_a.max(axis=0) - reach_b.max(axis=0))
    worst = gaps.argmax()
    corner_a, corner_b = reach_a[:, worst].argmax(), reach_b[:, worst].argmax()
    return float(gaps[worst]), vertices_a[corner_a], vertices_b[corner_b]
