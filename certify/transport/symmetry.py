"""`certify.symmetries`: the reflections and rotations that carry a robot onto itself."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Unpack

from certify.align.given import Given
from certify.align.problem import Problem
from certify.align.symmetry import MIRROR, mirrored, self_maps
from certify.core.gauge.correspondence import Correspondence, Side
from certify.core.gauge.symmetry import Symmetry
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import findings
from certify.core.model.layers import LAYERS, Layer
from certify.files import PathLike
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.transport.mapping import root_turn, side_of
from certify.verdict.deciding import joints_of
from certify.verdict.findings.controls import shared_controls
from certify.verdict.request import Request

#: A sensor's frame has no mirror image, and options are no part of the robot.
_LAYERS = tuple(layer for layer in LAYERS if layer not in (Layer.SENSORS, Layer.OPTIONS))


def symmetries(
    path: PathLike,
    *,
    order: str = "file",
    tolerance: float = 0.01,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    **reading: Unpack[Reading],
) -> list[Symmetry]:
    """The symmetries of a robot's kinematics, those that its limits and inertia share first.

    There is at most one reflection and one rotation for each way to permute the joints.

    Args:
        order: The layout of the joints, as for `map`.
        tolerance: How far from symmetric the kinematics may be, relative to each link's size.
        packages, base, reading: As in `check`.
    """
    Request.of(None, tolerance, base=base)
    description = load(path, Settings(packages or {}, base, **reading))
    mechanism, side = description.mechanism, side_of(description, order)
    layers = tuple(layer for layer in _LAYERS if layer not in description.blocked)
    found = []
    for kind, first in (("reflection", mirrored(mechanism)), ("rotation", mechanism)):
        problem = Problem(first, mechanism, layers, tolerance, Given(use_names=False))
        pairs = self_maps(problem, with_identity=kind == "reflection")
        found += [_symmetry(kind, pair, side) for pair in pairs]
    return sorted(found, key=lambda own: sum(own.gaps.get(x, 0.0) for x in ("limits", "inertia")))


def _symmetry(kind: str, pair: Comparison, side: Side) -> Symmetry:
    gaps = {str(layer): 0.0 for layer in pair.layers}
    for _, _, gap in findings(pair):
        size = float(f"{gap.size:.3g}") if math.isfinite(gap.size) else 1.0
        gaps[gap.layer] = max(gaps.get(gap.layer, 0.0), size)
    root, world = root_turn(pair), pair.witness.links[0].rotation
    if kind == "reflection":
        root, world = root @ MIRROR[:3, :3] + 0.0, world @ MIRROR[:3, :3] + 0.0
    controls = tuple(shared_controls(pair))
    found = Correspondence(side, side, joints_of(pair), controls, root=root, world=world)
    return Symmetry(kind, found, gaps)
