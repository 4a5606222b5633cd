"""The rigid-body obligations: one identity per joint and one per link."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.core.gauge import apply
from certify.core.kernel.comparison import Comparison, Gap, Gaps, relative
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism

KINEMATICS, INERTIA = Layer.KINEMATICS, Layer.INERTIA

#: A tensor written with 6 digits in a turned frame blurs every moment by a few millionths of the
#: largest. At the default tolerance, a scale of this share of the largest allows for that.
MOMENT_FLOOR = 0.02

#: A tensor smaller than this share of mass times scale squared is a point mass.
POINT_MASS = 1e-9


def gravity_gaps(pair: Comparison) -> Gaps:
    """The world frame may move, but gravity keeps its direction."""
    if pair.a.gravity is not None and pair.b.gravity is not None:
        down = pair.witness.links[0].rotation @ pair.a.gravity
        size = spatial.norm(down - pair.b.gravity)
        yield Gap(KINEMATICS, "gravity direction", size, down, pair.b.gravity, fitted=True)


def joint_gaps(pair: Comparison, index: int) -> Gaps:
    """X_parent T_a(q) = T_b(sign q + offset) X_link, for every q.

    That holds if it does at one position and X_link carries A's axis onto B's.
    """
    link, entry = pair.a.links[index], pair.witness.links[index]
    if link.type == "free":
        return
    other, origin = pair.b.links[entry.b], entry.b_from_a[:3, 3]
    own = apply.pose_of(pair.witness, pair.a, index, link.parent_from_link)
    theirs = other.pose_at(entry.position.of(link.ref))
    axis = apply.axis_of(pair.witness, pair.a, index)

    turn = 0.0 if link.type == "ball" else spatial.angle_between(own, theirs)
    turn = max(turn, spatial.norm(axis - other.axis))
    if turn:
        axes = own[:3, :3] @ axis, theirs[:3, :3] @ other.axis
        if spatial.norm(axes[0] - axes[1]) > turn / 2:
            yield Gap(KINEMATICS, "joint axis", turn, axes[0], axes[1], fitted=True)
        else:
            first, second = (spatial.quaternion_of(pose[:3, :3]) for pose in (own, theirs))
            yield Gap(KINEMATICS, "joint orientation", turn, first, second, fitted=True)

    shift = spatial.norm(spatial.apply(own, origin) - spatial.apply(theirs, origin))
    if link.type in ("hinge", "ball"):  # A's anchor must lie on B's axis, or at B's centre.
        shift = max(shift, spatial.norm(origin - (origin @ other.axis) * other.axis))
    if shift:
        size = shift / max(pair.length(index), pair.length(link.parent))
        yield Gap(KINEMATICS, "joint position", size, own[:3, 3], theirs[:3, 3], "m", fitted=True)


def inertia_gaps(pair: Comparison, index: int) -> Gaps:
    """X_link carries A's mass, centre of mass and inertia tensor onto B's."""
    entry = pair.witness.links[index]
    if INERTIA not in pair.layers or not (
        pair.a.has_inertia(index) and pair.b.has_inertia(entry.b)
    ):
        return
    link, other = pair.a.links[index], pair.b.links[entry.b]
    own, theirs, length = link.inertia.moved(entry.b_from_a), other.inertia, pair.length(index)
    yield Gap(INERTIA, "mass", relative(own.mass, theirs.mass), own.mass, theirs.mass, "kg")
    if own.mass and theirs.mass:
        size = spatial.norm(own.com - theirs.com) / length
        yield Gap(INERTIA, "centre of mass", size, own.com, theirs.com, "m", fitted=True)
    if not (own.tensor.any() or theirs.tensor.any()):
        return
    moments, others = link.inertia.principal[0], theirs.principal[0]
    largest = max(np.abs(moments).max(), np.abs(others).max(), POINT_MASS * own.mass * length**2)
    pairs = list(zip(moments.tolist(), others.tolist(), strict=True))
    floor = MOMENT_FLOOR * largest
    coarse = max(relative(a, b, floor) for a, b in pairs)
    yield Gap(INERTIA, "inertia", coarse, moments, others, "kg m^2")
    size = spatial.norm(own.tensor - theirs.tensor) / largest / math.sqrt(2)
    yield Gap(
        INERTIA, "inertia orientation", size, own.tensor, theirs.tensor, "kg m^2", fitted=True
    )
    if link.moves and link.type == other.type and abs(moments).min() < floor:
        yield from _slender_gaps(pair.a, link, other, POINT_MASS * largest)


def _slender_gaps(mechanism: Mechanism, link: Link, other: Link, least: float) -> Gaps:
    """A slender link's smallest moment counts in full where nothing heavier must turn with it."""
    own, theirs = (float(side.inertia.principal[0][0]) for side in (link, other))
    carrier = mechanism.links[link.parent]
    if link.type in ("ball", "free"):
        yield Gap(
            INERTIA, "inertia", relative(own, theirs, least), own, theirs, "kg m^2", blurred=True
        )
    elif carrier.moves:
        size = relative(own, theirs, max(least, float(carrier.inertia.principal[0][0])))
        yield Gap(INERTIA, "inertia", size, own, theirs, "kg m^2", blurred=True)
    if link.type == "hinge":
        own, theirs = link.inertia.about(link.axis), other.inertia.about(other.axis)
        size = relative(own, theirs, least) / 2  # It is quadratic in the centre's distance.
        yield Gap(INERTIA, "inertia about the axis", size, own, theirs, "kg m^2", blurred=True)
