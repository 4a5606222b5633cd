"""Left and right limbs, and the ways in which one can be laid onto the other.

Names say which limbs belong together. The joints alone say how: where they sit and which way they
point. Inertias and ranges are what is to be judged, so they choose no plane.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from certify import spatial
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

#: How far two joints may be from each other's place, relative to the link's size, and direction.
_PLACE, _DIRECTION = 0.02, 0.02

#: In metres. Points that lie closer together than this fix no plane.
_APART = 1e-4

#: Two ranges agree if their ends lie within this share of their width.
_SAME_RANGE = 0.01


@dataclass(frozen=True)
class Twins:
    """Two links, where `second` at position `sign * q + offset` is the image of `first` at q."""

    first: int
    second: int
    second_from_first: Array
    sign: int
    offset: float


def siblings(robot: Mechanism) -> Iterator[tuple[int, int]]:
    """The first links of each two limbs that leave one link, and whose names differ by side."""
    for children in robot.children:
        by_name: dict[str, list[int]] = {}
        for child in children:
            link = robot.links[child]
            if link.type in ("hinge", "slide", "ball"):
                for name in _sideless_names(link):
                    by_name.setdefault(name, []).append(child)
        yield from sorted({pair for named in by_name.values() for pair in combinations(named, 2)})


def _sideless_names(link: Link) -> set[str]:
    names = f"link {link.name.lower()}", f"joint {link.joint.name.lower()}"
    return {name.replace("left", "l").replace("right", "l").replace("r", "l") for name in names}


def reflections(robot: Mechanism, first: int, second: int) -> Iterator[Array]:
    """In the parent's frame: the planes that may lie midway between two limbs."""
    link_a, link_b = robot.links[first], robot.links[second]
    pose_a, pose_b = link_a.parent_from_link, link_b.parent_from_link
    middle, apart = (pose_a[:3, 3] + pose_b[:3, 3]) / 2, pose_a[:3, 3] - pose_b[:3, 3]
    if spatial.norm(apart) > _APART:
        yield _reflection(apart, middle)
        if link_a.type == "hinge":  # Its anchor may be written anywhere on its axis.
            yield from (_reflection(normal, spatial.ORIGIN) for normal in spatial.EYE3)
        return
    axis_a, axis_b = pose_a[:3, :3] @ link_a.axis, pose_b[:3, :3] @ link_b.axis
    for normal in (axis_a - axis_b, axis_a + axis_b, *spatial.EYE3, *pose_a[:3, :3].T):
        if spatial.norm(normal) > _DIRECTION:
            yield _reflection(normal, middle)


def rigid_motions(robot: Mechanism, first: int, second: int, mirror: Array) -> Iterator[Array]:
    """Those that would put the same part on both sides: as written, shifted, or turned by half."""
    poses = [robot.links[index].parent_from_link for index in (first, second)]
    yield poses[1] @ spatial.inverse(poses[0])
    yield spatial.pose(position=poses[1][:3, 3] - poses[0][:3, 3])
    normal = np.linalg.eigh(mirror[:3, :3])[1][:, 0]
    axis = poses[0][:3, :3] @ robot.links[first].axis
    for across in (axis, spatial.cross(normal, axis), *spatial.EYE3):
        if spatial.norm(across) > 0.5 and abs(across @ normal) < _DIRECTION:
            yield mirror @ _reflection(across, poses[0][:3, 3])


def _reflection(normal: Array, point: Array) -> Array:
    unit = normal / spatial.norm(normal)
    return spatial.pose(spatial.EYE3 - 2 * np.outer(unit, unit), 2 * (point @ unit) * unit)


def laid_onto(robot: Mechanism, first: int, second: int, motion: Array) -> list[Twins]:
    """The links of two limbs that a motion in their parent's frame pairs, as far as joints fit."""
    root = _twins(robot, first, second, motion)
    found, waiting = [], [root] if root else []
    while waiting:
        twins = waiting.pop()
        zeros = [twins, *(_shifted(robot, twins, step) for step in _other_zeros(robot, twins))]
        if range_gap(robot, twins) < _SAME_RANGE:  # Then the zero is right, and the child is not.
            zeros = [zero for zero in zeros if range_gap(robot, zero) < _SAME_RANGE]
        with_children = [(zero, _children(robot, zero)) for zero in zeros]
        twins, children = max(with_children, key=lambda both: len(both[1]))
        found.append(twins)
        waiting += children
    return found


def image_of_range(robot: Mechanism, twins: Twins) -> Array | None:
    """The first joint's range in the second's terms, if both have one."""
    link_a, link_b = robot.links[twins.first], robot.links[twins.second]
    range_a, range_b = link_a.joint.range, link_b.joint.range
    if not (link_a.is_scalar and range_a and range_b and np.isfinite([range_a, range_b]).all()):
        return None
    image = np.sort(twins.sign * np.array(range_a) + twins.offset)
    if link_a.type == "hinge":  # A zero may lie whole turns away.
        image += math.tau * round((sum(range_b) - image.sum()) / 2 / math.tau)
    return image


def range_gap(robot: Mechanism, twins: Twins) -> float:
    """How far the ends of two ranges lie apart, relative to the width."""
    image, bounds = image_of_range(robot, twins), robot.links[twins.second].joint.range
    if image is None or bounds is None:
        return 0.0
    return float(np.abs(image - bounds).max()) / max(bounds[1] - bounds[0], _APART)


def _twins(robot: Mechanism, first: int, second: int, motion: Array) -> Twins | None:
    """`motion` leads from the frame of the first's parent to that of the second's."""
    link_a, link_b = robot.links[first], robot.links[second]
    if link_a.type != link_b.type:
        return None
    b_from_a = spatial.inverse(link_b.parent_from_link) @ motion @ link_a.parent_from_link
    axis, anchor = b_from_a[:3, :3] @ link_a.axis, b_from_a[:3, 3]
    direction = -1 if axis @ link_b.axis < 0 else 1
    size = max(robot.link_scales[first], robot.link_scales[link_a.parent])
    if link_a.type == "hinge":
        anchor = anchor - (anchor @ link_b.axis) * link_b.axis
    is_in_place = link_a.type == "slide" or spatial.norm(anchor) <= _PLACE * size
    if not is_in_place or spatial.norm(direction * axis - link_b.axis) > _DIRECTION:
        return None
    is_reversed = link_a.type == "hinge" and np.linalg.det(b_from_a) < 0
    sign = -direction if is_reversed else direction
    return Twins(first, second, b_from_a, sign, link_b.ref - sign * link_a.ref)


def _children(robot: Mechanism, twins: Twins) -> list[Twins]:
    """Where a link has several, names must agree too."""
    found, free = [], list(robot.children[twins.second])
    is_alone = len(free) == len(robot.children[twins.first]) == 1
    for first in robot.children[twins.first]:
        names = _sideless_names(robot.links[first])
        named = [x for x in free if is_alone or names & _sideless_names(robot.links[x])]
        fits = (_twins(robot, first, second, twins.second_from_first) for second in named)
        if child := min(filter(None, fits), key=_distance, default=None):
            found.append(child)
            free.remove(child.second)
    return found


def _distance(twins: Twins) -> float:
    return spatial.norm(twins.second_from_first[:3, 3])


def _other_zeros(robot: Mechanism, twins: Twins) -> Iterator[float]:
    """The sides may be written in different poses. These steps would line up a joint below."""
    link_b = robot.links[twins.second]
    if link_b.type != "hinge":
        return
    for first in robot.children[twins.first][:1]:
        image = twins.second_from_first @ robot.links[first].parent_from_link
        axis = image[:3, :3] @ robot.links[first].axis
        for second in robot.children[twins.second]:
            pose = robot.links[second].parent_from_link
            yield _angle_from(pose[:3, 3], image[:3, 3], link_b.axis)
            for sign in (1, -1):
                yield _angle_from(sign * pose[:3, :3] @ robot.links[second].axis, axis, link_b.axis)


def _angle_from(start: Array, end: Array, axis: Array) -> float:
    """The turn about a unit axis that brings one vector nearest to another."""
    across = start @ end - (start @ axis) * (end @ axis)
    return math.atan2(axis @ spatial.cross(start, end), across)


def _shifted(robot: Mechanism, twins: Twins, step: float) -> Twins:
    link_b = robot.links[twins.second]
    b_from_a = spatial.inverse(link_b.motion(link_b.ref + step)) @ twins.second_from_first
    return Twins(twins.first, twins.second, b_from_a, twins.sign, twins.offset + step)


def with_other_zeros(robot: Mechanism, twins: Twins) -> Iterator[Twins]:
    """Where no joint below fixes the zero: the one that lines up the ranges, or else the masses."""
    link_a, link_b = robot.links[twins.first], robot.links[twins.second]
    if not link_a.is_scalar:
        return
    steps = []
    if link_a.joint.range and link_b.joint.range:
        middle = twins.sign * sum(link_a.joint.range) / 2 + twins.offset
        steps.append(sum(link_b.joint.range) / 2 - middle)
    if link_a.type == "hinge" and not (link_a.joint.range or link_b.joint.range):
        image = spatial.apply(twins.second_from_first, link_a.inertia.com)
        steps.append(_angle_from(link_b.inertia.com, image, link_b.axis))
    for step in filter(math.isfinite, steps):
        other = _shifted(robot, twins, step)
        if len(_children(robot, other)) >= len(_children(robot, twins)):
            yield other
