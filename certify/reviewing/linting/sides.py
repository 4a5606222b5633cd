"""A left side that is not the mirror image of the right.

Real robots are only nearly symmetric, so only gaps that no casting or cable explains are faults.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from certify import spatial
from certify.core.kernel.comparison import relative
from certify.core.model.link import Inertia, Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.parts import UNREAD_MESH
from certify.formats.description import Description
from certify.numerals import shown
from certify.reviewing.linting import limbs
from certify.reviewing.linting.fault import Fault
from certify.reviewing.linting.limbs import Twins
from certify.spatial import Array

#: Relative gaps. That of a centre of mass counts in radii of gyration.
_MASS, _CENTRE, _TENSOR, _RANGE = 0.1, 0.15, 0.2, 0.1

#: Below this share of the robot's mass, both sides often carry one part, such as a finger.
_LIGHT = 0.005

#: A gap is explained by a cause that leaves less than this share of it.
_EXPLAINED = 0.01

#: Another zero must leave less than this share of the gap between two centres of mass. Below the
#: rounding, in metres, there was no gap.
_BETTER, _ROUNDING = 0.3, 1e-5

#: How far a shape's centre may be from its twin's, relative to the link's size.
_SHAPES = 0.02

#: In square metres. A tensor below this, per kilogram, is that of a point.
_POINT = 1e-12

#: In radians. A copy that is turned by less than this is merely shifted across.
_TURNED = 0.1


@dataclass(frozen=True)
class _Reading:
    """Two limbs under one motion.

    Attributes:
        amounts: Faults in a mass or its moments, which no other motion would mend.
        placings: Faults in where a mass lies.
        shapes_astray: How many shapes have no twin at their image.
    """

    motion: Array
    links: int
    amounts: list[Fault]
    placings: list[Fault]
    ranges: list[Fault]
    shapes_astray: int

    @property
    def is_turned(self) -> bool:
        return spatial.angle_between(self.motion, spatial.EYE4) > _TURNED

    @property
    def faults(self) -> list[Fault]:
        return [*self.amounts, *self.placings, *self.ranges]


def faults(description: Description) -> Iterator[Fault]:
    """Names may offer a limb several twins. One that mirrors it exactly clears it."""
    sides = _Sides(description.mechanism)
    found = {pair: sides.faults(*pair) for pair in limbs.siblings(description.mechanism)}
    cleared = {link for pair, of_pair in found.items() if of_pair == [] for link in pair}
    for pair, of_pair in found.items():
        if of_pair and not cleared.issuperset(pair):
            yield from of_pair


class _Sides:
    def __init__(self, robot: Mechanism) -> None:
        self.robot = robot
        self.light = _LIGHT * sum(link.inertia.mass for link in robot.links)
        self.pieces = Counter(x.link for x in robot.bodies if x.inertia and x.inertia.mass)
        self.centres: dict[int, list[Array]] = {}
        for geom in robot.geoms:
            mount = geom.mounts[0]
            if geom.type != UNREAD_MESH and mount.point is not None:
                self.centres.setdefault(mount.link, []).append(mount.point)

    def faults(self, first: int, second: int) -> list[Fault] | None:
        """None if no plane pairs the limbs. The one that pairs the most joints is the mirror."""
        planes = limbs.reflections(self.robot, first, second)
        mirror = min(
            (self._reading(first, second, plane) for plane in planes),
            key=lambda x: (-x.links, x.shapes_astray, len(x.placings), len(x.ranges)),
        )
        if not mirror.links:
            return None
        if mirror.placings:
            for motion in limbs.rigid_motions(self.robot, first, second, mirror.motion):
                copy = self._reading(first, second, motion)
                if _are_the_same_parts(copy, mirror):
                    return _of_same_parts(copy, mirror)
        return mirror.faults

    def _reading(self, first: int, second: int, motion: Array) -> _Reading:
        paired = limbs.laid_onto(self.robot, first, second, motion)
        amounts, placings, ranges, astray = [], [], [], 0
        for twins in paired:
            link_a, link_b = self.robot.links[twins.first], self.robot.links[twins.second]
            twins = self._at_its_zero(twins)
            if self._are_comparable(twins):
                if gap := _amount_gap(link_a.inertia, link_b.inertia):
                    amounts.append(_inertia_fault(link_a, link_b, *gap))
                elif gap := self._placing_gap(twins):
                    placings.append(_inertia_fault(link_a, link_b, *gap))
            if fault := _range_fault(self.robot, twins):
                ranges.append(fault)
            astray += self._shapes_astray(twins)
        return _Reading(motion, len(paired), amounts, placings, ranges, astray)

    def _at_its_zero(self, twins: Twins) -> Twins:
        """The sides may count from different zeros. The centres of mass must then bear that out."""
        centre_a, centre_b = (self.robot.links[x].inertia.com for x in (twins.first, twins.second))

        def apart(candidate: Twins) -> float:
            return spatial.norm(spatial.apply(candidate.second_from_first, centre_a) - centre_b)

        for other in limbs.with_other_zeros(self.robot, twins):
            if apart(other) + _ROUNDING < _BETTER * apart(twins):
                return other
        return twins

    def _are_comparable(self, twins: Twins) -> bool:
        """A side with one more welded part, such as a camera or a tool, is meant to differ."""
        masses = [self.robot.links[x].inertia.mass for x in (twins.first, twins.second)]
        has_same_pieces = self.pieces[twins.first] == self.pieces[twins.second]
        return max(masses) > self.light and (has_same_pieces or not min(masses))

    def _placing_gap(self, twins: Twins) -> tuple[str, str] | None:
        """What differs, and the fix."""
        a, b = self.robot.links[twins.first].inertia, self.robot.links[twins.second].inertia
        image, size = a.moved(twins.second_from_first), max(a.tensor.trace(), b.tensor.trace())
        if a.mass <= 0 or size <= 0:
            return None
        apart = spatial.norm(image.com - b.com)
        if apart > _CENTRE * math.sqrt(size / 2 / a.mass):
            if spatial.norm(a.com - b.com) < _EXPLAINED * apart:
                axis = int(np.abs(image.com - b.com).argmax())
                words = f"its centre of mass has {'xyz'[axis]} = {a.com[axis]:g} m on both sides"
                return words, "the inertial was copied across: mirror it on one side"
            words = f"mirrored, its centre of mass is {shown(image.com, 'm', 3)}"
            return f"{words}, not {shown(b.com, digits=3)}", "check both centres of mass"
        is_turned = spatial.norm(image.tensor - b.tensor) > _TENSOR * spatial.norm(b.tensor)
        if is_turned and _has_moments(a) and _has_moments(b):
            words = "their principal moments agree, but lie along other axes"
            return words, "check the orientation of both inertias, or the signs of their products"
        return None

    def _shapes_astray(self, twins: Twins) -> int:
        centres_a, centres_b = self.centres.get(twins.first), self.centres.get(twins.second)
        if not centres_a or not centres_b:
            return 0
        images = spatial.apply(twins.second_from_first, np.array(centres_a))
        nearest = spatial.norms(images[:, None] - np.array(centres_b)).min(axis=1)
        return int((nearest > _SHAPES * self.robot.link_scales[twins.first]).sum())


def _are_the_same_parts(copy: _Reading, mirror: _Reading) -> bool:
    """Two arms of one make, or a gripper's two fingers, are copies and no mirror images.

    One inertial that is merely shifted across is the usual accident, unless its shapes agree.
    """
    if copy.links < mirror.links or copy.placings:
        return False
    if copy.shapes_astray != mirror.shapes_astray:
        return copy.shapes_astray < mirror.shapes_astray
    return len(mirror.placings) > 1 or (copy.is_turned and len(copy.ranges) <= len(mirror.ranges))


def _of_same_parts(copy: _Reading, mirror: _Reading) -> list[Fault]:
    """Such limbs may have the same ranges or mirrored ones."""
    also_as_copies = {fault.part for fault in copy.ranges}
    found = [*copy.amounts, *(fault for fault in mirror.ranges if fault.part in also_as_copies)]
    if not copy.is_turned and copy.shapes_astray == mirror.shapes_astray:
        fix = "if the two sides are not built of the same parts, mirror the inertials of one"
        found += [replace(fault, fix=fix, is_note=True) for fault in mirror.placings]
    return found


def _amount_gap(a: Inertia, b: Inertia) -> tuple[str, str] | None:
    if relative(a.mass, b.mass) > _MASS:
        return f"they weigh {a.mass:g} and {b.mass:g} kg", "check both masses"
    moments = a.principal[0], b.principal[0]
    are_apart = spatial.norm(moments[0] - moments[1]) > _TENSOR * spatial.norm(np.maximum(*moments))
    if are_apart and _has_moments(a) and _has_moments(b):
        listed = " and ".join(shown(side, digits=3) for side in moments)
        return f"their principal moments are {listed} kg m^2", "check both tensors"
    return None


def _has_moments(inertia: Inertia) -> bool:
    """Another rule reports a tensor that is zero."""
    return bool(inertia.tensor.trace() > _POINT * inertia.mass)


def _inertia_fault(link_a: Link, link_b: Link, words: str, fix: str) -> Fault:
    source_a, source_b = (link.inertia_source or link.source for link in (link_a, link_b))
    message = f"it is not the mirror image of {link_b.name} ({source_b}): {words}"
    return Fault("left-right", str(source_a), link_a.name, message, fix)


def _range_fault(robot: Mechanism, twins: Twins) -> Fault | None:
    joint_a, joint_b = robot.links[twins.first].joint, robot.links[twins.second].joint
    image = limbs.image_of_range(robot, twins)
    if image is None or joint_b.range is None or limbs.range_gap(robot, twins) <= _RANGE:
        return None
    message = (
        f"it is not the mirror image of {joint_b.name} ({joint_b.source}): mirrored, its range is"
        f" {shown(image, digits=4)}, not {shown(joint_b.range, digits=4)}"
    )
    fix = f"correct the range of {joint_a.name} or of {joint_b.name}"
    return Fault("left-right", str(joint_a.source), joint_a.name, message, fix)
