"""The rigid-body obligations: one identity per joint and one per link."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.mechanism.model import SCALAR_JOINTS
from certify.verify.comparison import Comparison, Gap, Gaps, relative

LAYER = "kinematics"

#: No principal moment is held to a tighter scale than this share of the largest.
MOMENT_FLOOR = 0.02


def gravity_gaps(pair: Comparison) -> Gaps:
    """The world frame may move, but gravity keeps its direction."""
    if pair.a.gravity is not None and pair.b.gravity is not None:
        down = pair.witness.links[0].b_from_a[:3, :3] @ pair.a.gravity
        size = spatial.norm(down - pair.b.gravity)
        yield Gap(LAYER, "gravity direction", size, down, pair.b.gravity, "", True)


def joint_gaps(pair: Comparison, index: int) -> Gaps:
    """X_parent T_a(q) = T_b(sign q + offset) X_link, for every q.

    That holds if it does at one position and X_link carries A's axis onto B's.
    """
    link, entry = pair.a.links[index], pair.witness.links[index]
    other, frame = pair.b.links[entry.b], entry.b_from_a
    if link.type == "free":
        return
    from_a = pair.witness.links[link.parent].b_from_a @ link.parent_from_link
    placed = other.pose_at(entry.sign * link.ref + entry.offset)
    difference = from_a - placed @ frame
    shift, turn, origin = spatial.norm(difference[:3, 3]), 0.0, frame[:3, 3]
    if link.type == "ball":
        shift = max(spatial.norm(from_a[:3, 3] - placed[:3, 3]), spatial.norm(origin))
    else:
        turn = spatial.norm(difference[:3, :3]) / math.sqrt(2)
    if link.type in SCALAR_JOINTS:
        turn = max(turn, spatial.norm(frame[:3, :3] @ link.axis - entry.sign * other.axis))
    if link.type == "hinge":
        shift = max(shift, spatial.norm(origin - (origin @ other.axis) * other.axis))
    if turn:
        axes = entry.sign * from_a[:3, :3] @ link.axis, placed[:3, :3] @ other.axis
        if spatial.norm(axes[0] - axes[1]) > turn / 2:
            yield Gap(LAYER, "joint axis", turn, *axes, "", True)
        else:
            own, theirs = (spatial.quaternion_of(x[:3, :3]) for x in (from_a, placed @ frame))
            yield Gap(LAYER, "joint orientation", turn, own, theirs, "", True)
    if shift:
        size = shift / max(pair.length(index), pair.length(link.parent))
        anchor = (from_a @ spatial.inverse(frame))[:3, 3]
        yield Gap(LAYER, "joint position", size, anchor, placed[:3, 3], "m", True)


def inertia_gaps(pair: Comparison, index: int) -> Gaps:
    """X_link carries A's mass, centre of mass and inertia tensor onto B's."""
    entry = pair.witness.links[index]
    if "inertia" not in pair.layers:
        return
    if not (pair.a.has_inertia(index) and pair.b.has_inertia(entry.b)):
        return
    written, other = pair.a.links[index].inertia, pair.b.links[entry.b].inertia
    own, length = written.moved(entry.b_from_a), pair.length(index)
    yield Gap("inertia", "mass", relative(own.mass, other.mass), own.mass, other.mass, "kg")
    if own.mass and other.mass:
        size = spatial.norm(own.com - other.com) / length
        yield Gap("inertia", "centre of mass", size, own.com, other.com, "m", True)
    if not (own.tensor.any() or other.tensor.any()):
        return
    moments, others = written.principal[0], other.principal[0]
    largest = max(np.abs(moments).max(), np.abs(others).max(), 1e-9 * own.mass * length**2)
    pairs = zip(moments.tolist(), others.tolist(), strict=True)
    size = max(relative(a, b, MOMENT_FLOOR * largest) for a, b in pairs)
    yield Gap("inertia", "inertia", size, moments, others, "kg m^2")
    size = spatial.norm(own.tensor - other.tensor) / largest / math.sqrt(2)
    yield Gap("inertia", "inertia orientation", size, own.tensor, other.tensor, "kg m^2", True)
