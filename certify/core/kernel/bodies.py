"""The rigid-body obligations: one identity per joint and one per link."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.core.gauge import apply
from certify.core.kernel.comparison import Comparison, Gap, Gaps, relative
from certify.core.model.layers import Layer
from certify.core.model.link import AXIS, CENTRE, MASS, PLACEMENT, TENSOR, Link
from certify.core.model.mechanism import Mechanism

#: A tensor written with 6 digits in a turned frame blurs every moment by a few millionths of the
#: largest. At the default tolerance, a scale of this share of the largest allows for that.
MOMENT_FLOOR = 0.02

#: A tensor smaller than this share of mass times scale squared is a point mass.
POINT_MASS = 1e-9


def gravity_gaps(pair: Comparison) -> Gaps:
    """The world frame may move, but gravity keeps its direction."""
    if pair.a.gravity is None or pair.b.gravity is None:
        return
    down_a, down_b = pair.witness.links[0].rotation @ pair.a.gravity, pair.b.gravity
    gap = Gap(Layer.KINEMATICS, "gravity direction", spatial.norm(down_a - down_b), down_a, down_b)
    yield gap._replace(fitted=True, field="gravity")


def joint_gaps(pair: Comparison, index: int) -> Gaps:
    """X_parent T_a(q) = T_b(sign q + offset) X_link, for every q.

    That holds if it does at one position and X_link carries A's axis onto B's.
    """
    link_a, entry = pair.a.links[index], pair.witness.links[index]
    if link_a.type == "free":
        return
    link_b = pair.b.links[entry.b]
    anchor_a_in_link = entry.b_from_a[:3, 3]

    # Both poses are in B's frames, with the joint where A's file writes it.
    parent_from_link_a = apply.pose_of(pair.witness, pair.a, index, link_a.parent_from_link)
    parent_from_link_b = link_b.pose_at(entry.position.of(link_a.ref))
    axis_a = apply.axis_of(pair.witness, pair.a, index)

    turn = spatial.norm(axis_a - link_b.axis)
    if link_a.type != "ball":
        turn = max(turn, spatial.angle_between(parent_from_link_a, parent_from_link_b))
    if turn:
        rotation_a, rotation_b = parent_from_link_a[:3, :3], parent_from_link_b[:3, :3]
        in_parent_a, in_parent_b = rotation_a @ axis_a, rotation_b @ link_b.axis
        gap = Gap.of(AXIS, turn, in_parent_a, in_parent_b)._replace(fitted=True)
        if spatial.norm(in_parent_a - in_parent_b) <= turn / 2:
            turns = spatial.quaternion_of(rotation_a), spatial.quaternion_of(rotation_b)
            gap = gap._replace(quantity="joint orientation", aspect="frame", a=turns[0], b=turns[1])
        yield gap

    anchor_by_a = spatial.apply(parent_from_link_a, anchor_a_in_link)
    anchor_by_b = spatial.apply(parent_from_link_b, anchor_a_in_link)
    shift_m = spatial.norm(anchor_by_a - anchor_by_b)
    if link_a.type in ("hinge", "ball"):  # A's anchor must lie on B's axis, or at B's centre.
        along_the_axis = (anchor_a_in_link @ link_b.axis) * link_b.axis
        shift_m = max(shift_m, spatial.norm(anchor_a_in_link - along_the_axis))
    if shift_m:
        size = shift_m / max(pair.length(index), pair.length(link_a.parent))
        gap = Gap.of(PLACEMENT, size, parent_from_link_a[:3, 3], parent_from_link_b[:3, 3])
        yield gap._replace(fitted=True)


def inertia_gaps(pair: Comparison, index: int) -> Gaps:
    """X_link carries A's mass, centre of mass and inertia tensor onto B's."""
    entry = pair.witness.links[index]
    both_have_one = pair.a.has_inertia(index) and pair.b.has_inertia(entry.b)
    if Layer.INERTIA not in pair.layers or not both_have_one:
        return
    link_a, link_b, length = pair.a.links[index], pair.b.links[entry.b], pair.length(index)
    a, b = link_a.inertia.moved(entry.b_from_a), link_b.inertia
    yield Gap.of(MASS, relative(a.mass, b.mass), a.mass, b.mass)
    if a.mass and b.mass:
        size = spatial.norm(a.com - b.com) / length
        yield Gap.of(CENTRE, size, a.com, b.com)._replace(fitted=True)
    if not (a.tensor.any() or b.tensor.any()):
        return

    moments_a, moments_b = link_a.inertia.principal[0], b.principal[0]
    of_a_point = POINT_MASS * a.mass * length**2
    largest = max(np.abs(moments_a).max(), np.abs(moments_b).max(), of_a_point)
    floor = MOMENT_FLOOR * largest
    size = max(map(relative, moments_a.tolist(), moments_b.tolist(), [floor] * 3))
    yield Gap.of(TENSOR, size, moments_a, moments_b)._replace(aspect="moments")

    size = spatial.norm(a.tensor - b.tensor) / largest / math.sqrt(2)
    gap = Gap.of(TENSOR, size, a.tensor, b.tensor)
    yield gap._replace(quantity="inertia orientation", aspect="axes", fitted=True)
    if link_a.moves and link_a.type == link_b.type and abs(moments_a).min() < floor:
        yield from _slender_gaps(pair.a, link_a, link_b, POINT_MASS * largest)


def _slender_gaps(a: Mechanism, link_a: Link, link_b: Link, least: float) -> Gaps:
    """A slender link's smallest moment counts in full where nothing heavier must turn with it."""

    def gap(size: float, moment_a: float, moment_b: float) -> Gap:
        return Gap.of(TENSOR, size, moment_a, moment_b)._replace(aspect="least", blurred=True)

    moment_a, moment_b = (float(link.inertia.principal[0][0]) for link in (link_a, link_b))
    carrier = a.links[link_a.parent]
    if link_a.type in ("ball", "free"):
        yield gap(relative(moment_a, moment_b, least), moment_a, moment_b)
    elif carrier.moves:
        floor = max(least, float(carrier.inertia.principal[0][0]))
        yield gap(relative(moment_a, moment_b, floor), moment_a, moment_b)
    if link_a.type == "hinge":
        moment_a, moment_b = link_a.inertia.about(link_a.axis), link_b.inertia.about(link_b.axis)
        size = relative(moment_a, moment_b, least) / 2  # It is quadratic in the centre's distance.
        about_axis = gap(size, moment_a, moment_b)
        yield about_axis._replace(quantity="inertia about the axis", aspect="about axis")
