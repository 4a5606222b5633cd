"""A left side that is not the mirror image of the right.

Real robots are only nearly symmetric, so only gaps that no casting or cable explains are faults.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from certify import spatial
from certify.align.given import Given
from certify.align.problem import Problem
from certify.align.symmetry import mirrored, self_maps
from certify.core.gauge.witness import LinkMap
from certify.core.kernel.comparison import Comparison, relative
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia, Link
from certify.formats.description import Description
from certify.report.terminal import value
from certify.reviewing.linting.fault import Fault

#: How far from symmetric the kinematics may be, relative to each link's size.
_KINEMATICS = 0.01

#: Relative gaps. That of a centre of mass counts in radii of gyration.
_MASS, _CENTRE, _TENSOR, _RANGE = 0.1, 0.15, 0.2, 0.1

#: Below this share of the robot's mass, both sides often carry one part, such as a finger.
_LIGHT = 0.005

#: A gap is explained by a cause that leaves less than this share of it.
_EXPLAINED = 0.1


def faults(description: Description) -> Iterator[Fault]:
    robot = description.mechanism
    layers = Layer.KINEMATICS, Layer.LIMITS  # With inertia, the map would bend to hide its faults.
    problem = Problem(mirrored(robot), robot, layers, _KINEMATICS, Given(use_names=False))
    found = [
        list(_of_reflection(pair))
        for pair in self_maps(problem, with_identity=False)
        if _is_sideways(pair)
    ]
    yield from min(found, key=len, default=[])


def _is_sideways(pair: Comparison) -> bool:
    """Front and hind legs may share their kinematics, and nothing else."""
    swapped = [
        (pair.b.links[index].name.lower(), pair.b.links[entry.b].name.lower())
        for index, entry in pair.witness.links.items()
        if entry.b != index
    ]
    return all(_without_side(own) == _without_side(other) for own, other in swapped)


def _without_side(name: str) -> str:
    return name.replace("left", "l").replace("right", "l").replace("r", "l")


def _of_reflection(pair: Comparison) -> Iterator[Fault]:
    total = sum(link.inertia.mass for link in pair.b.links)
    for index, entry in sorted(pair.witness.links.items()):
        if index >= entry.b:
            continue
        own, image, other = pair.b.links[index], pair.a.links[index], pair.b.links[entry.b]
        gap = _inertia_gap(own.inertia, image.inertia.moved(entry.b_from_a), other.inertia)
        if gap and max(own.inertia.mass, other.inertia.mass) > _LIGHT * total:
            sources = [link.inertia_source or link.source for link in (own, other)]
            message = f"it is not the mirror image of {other.name} ({sources[1]}): {gap[0]}"
            yield Fault("left-right", str(sources[0]), own.name, message, gap[1])
        if words := _range_gap(own, entry, other):
            message = f"it is not the mirror image of {other.joint.name} ({other.joint.source})"
            fix = f"correct the range of {own.joint.name} or of {other.joint.name}"
            source = str(own.joint.source)
            yield Fault("left-right", source, own.joint.name, f"{message}: {words}", fix)


def _inertia_gap(own: Inertia, image: Inertia, other: Inertia) -> tuple[str, str] | None:
    """What differs, and the fix. `image` is the mirror image of `own`, in the frame of `other`."""
    if relative(own.mass, other.mass) > _MASS:
        return f"they weigh {own.mass:g} and {other.mass:g} kg", "check both masses"
    size = max(float(own.tensor.trace()), float(other.tensor.trace()))
    if not own.mass or size <= 0:
        return None
    apart = spatial.norm(image.com - other.com)
    if apart > _CENTRE * math.sqrt(size / 2 / own.mass):
        if spatial.norm(own.com - other.com) < _EXPLAINED * apart:
            axis = int(np.abs(image.com - other.com).argmax())
            words = f"its centre of mass has {'xyz'[axis]} = {own.com[axis]:g} m on both sides"
            return words, "the inertial was copied across: mirror it on one side"
        words = f"mirrored, its centre of mass is {value(image.com.tolist(), 3)} m"
        return f"{words}, not {value(other.com.tolist(), 3)}", "check both centres of mass"
    moments = [side.principal[0] for side in (own, other)]
    if spatial.norm(moments[0] - moments[1]) > _TENSOR * spatial.norm(np.maximum(*moments)):
        listed = " and ".join(value(side.tolist(), 3) for side in moments)
        return f"their principal moments are {listed} kg m^2", "check both tensors"
    if spatial.norm(image.tensor - other.tensor) > _TENSOR * spatial.norm(other.tensor):
        words = "their principal moments agree, but lie along other axes"
        return words, "check the orientation of both inertias, or the signs of their products"
    return None


def _range_gap(own: Link, entry: LinkMap, other: Link) -> str | None:
    if not own.is_scalar or not own.joint.range or not other.joint.range:
        return None
    image, theirs = sorted(map(entry.position.of, own.joint.range)), list(other.joint.range)
    if np.abs(np.subtract(image, theirs)).max() <= _RANGE * (theirs[1] - theirs[0]):
        return None
    return f"mirrored, its range is {value(image, 4)}, not {value(theirs, 4)}"
