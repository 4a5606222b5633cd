"""`certify.symmetries`: the reflections and rotations that carry a robot onto itself."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Unpack

from certify import spatial
from certify.align.given import Given
from certify.align.problem import Problem
from certify.align.symmetry import MIRROR, mirrored, self_maps
from certify.core.alignment import Alignment, joints_of
from certify.core.gauge.correspondence import Correspondence, Side
from certify.core.gauge.symmetry import Symmetry
from certify.core.gauge.witness import LinkMap
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import findings
from certify.core.model.layers import LAYERS, Layer
from certify.core.model.parts import Sensor
from certify.files import PathLike
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.numerals import rounded
from certify.transport.sides import frames_of, root_turn, side_of
from certify.verdict.findings.controls import shared_controls
from certify.verdict.request import Request

#: In radians.
_ROUNDING = 1e-4

#: The kernel cannot compare sensors under a mirror, and options are no part of the robot.
_LAYERS = tuple(layer for layer in LAYERS if layer not in (Layer.SENSORS, Layer.OPTIONS))


def symmetries(
    path: PathLike,
    *,
    order: str = "file",
    tolerance: float = 0.01,
    beyond_limits: bool = False,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    **reading: Unpack[Reading],
) -> list[Symmetry]:
    """The symmetries of a robot's kinematics, those that its limits and inertia share first.

    There is at most one reflection and one rotation for each way to permute the joints.

    Args:
        order: The layout of the joints, as for `map`.
        tolerance: How far from symmetric the kinematics may be, relative to each link's size,
            and how far a joint may be taken past a limit, relative to its range.
        beyond_limits: Also list the maps that take a joint past its limits.
        packages, base, reading: As in `check`.
    """
    Request.of(None, tolerance, base=base)
    description = load(path, Settings(packages or {}, base, **reading))
    mechanism, side = description.mechanism, side_of(description, order)
    layers = tuple(layer for layer in _LAYERS if layer not in description.blocked)
    found = []
    for kind, first in (("reflection", mirrored(mechanism)), ("rotation", mechanism)):
        problem = Problem(first, mechanism, layers, tolerance, Given(use_names=False))
        for pair in self_maps(problem, with_identity=kind == "reflection"):
            pair = _with_nearest_turns(pair)
            if beyond_limits or _keeps_limits(pair, tolerance):
                found.append(_symmetry(kind, pair, side))
    return sorted(found, key=_asymmetry)


def _asymmetry(symmetry: Symmetry) -> float:
    return symmetry.gaps.get(Layer.LIMITS, 0.0) + symmetry.gaps.get(Layer.INERTIA, 0.0)


def _with_nearest_turns(pair: Comparison) -> Comparison:
    """A hinge's offset is free by whole turns. Take the least, unless its limits ask for more."""
    links = dict(pair.witness.links)
    for index, entry in links.items():
        if pair.a.links[index].type != "hinge":
            continue
        least = entry._replace(offset=math.remainder(entry.offset, math.tau) + 0.0)
        if abs(entry.offset) > math.pi + _ROUNDING:
            overshoots = [_overshoot(pair, index, choice) for choice in (least, entry)]
            links[index] = least if overshoots[0] <= overshoots[1] + _ROUNDING else entry
    return Comparison(pair.a, pair.b, replace(pair.witness, links=links), pair.layers)


def _overshoot(pair: Comparison, index: int, entry: LinkMap) -> float:
    """How far the image of a joint's range leaves its partner's, as a share of that range."""
    target = pair.b.links[entry.b].joint.range
    if target is None:
        return 0.0
    source = pair.a.links[index].joint.range or (-math.inf, math.inf)
    low, high = sorted(map(entry.position.of, source))
    below = target[0] - low if low < target[0] else 0.0
    above = high - target[1] if high > target[1] else 0.0
    width = target[1] - target[0]
    return max(below, above) / (width if 0 < width < math.inf else 1.0)


def _keeps_limits(pair: Comparison, tolerance: float) -> bool:
    scalars = (item for item in pair.witness.links.items() if pair.a.links[item[0]].is_scalar)
    return all(_overshoot(pair, index, entry) <= tolerance for index, entry in scalars)


def _symmetry(kind: str, pair: Comparison, side: Side) -> Symmetry:
    sizes = {str(layer): 0.0 for layer in pair.layers}
    for _, _, gap in findings(pair):
        sizes[gap.layer] = max(sizes.get(gap.layer, 0.0), gap.size)
    sizes[Layer.SENSORS] = max((_sensor_gap(pair, sensor) for sensor in pair.a.sensors), default=0)
    gaps = {
        str(layer): rounded(size, 3) if math.isfinite(size) else 1.0
        for layer, size in sizes.items()
    }
    root, world = root_turn(pair), pair.witness.links[0].rotation
    if kind == "reflection":
        root, world = root @ MIRROR[:3, :3] + 0.0, world @ MIRROR[:3, :3] + 0.0
    frames = replace(frames_of(Alignment.of(pair)), links_move=True)
    controls = tuple(shared_controls(pair))
    found = Correspondence(side, side, joints_of(pair), controls, {}, root, world, frames=frames)
    return Symmetry(kind, found, gaps)


def _sensor_gap(pair: Comparison, sensor: Sensor) -> float:
    """How far a sensor's image is from the nearest of its type, in lengths of its link.

    Only places count: a frame has no mirror image, and any three axes read the same vector.
    """
    targets = tuple(map(pair.witness.image, sensor.refs))
    links = [pair.witness.links[mount.link].b for mount in sensor.mounts]
    gaps = [
        max(_distances(pair, sensor, twin), default=0.0)
        for twin in pair.b.sensors
        if (twin.type, twin.refs) == (sensor.type, targets)
        and [mount.link for mount in twin.mounts] == links
    ]
    return min(gaps, default=1.0)


def _distances(pair: Comparison, sensor: Sensor, twin: Sensor) -> Iterator[float]:
    for mount, twin_mount in zip(sensor.mounts, twin.mounts, strict=True):
        if mount.point is not None and twin_mount.point is not None:
            image = spatial.apply(pair.witness.links[mount.link].b_from_a, mount.point)
            yield spatial.norm(image - twin_mount.point) / pair.b.link_scales[twin_mount.link]
