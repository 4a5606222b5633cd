"""Recognise the usual ways in which a description is changed by mistake."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from certify import spatial
from certify.align.problem import Problem
from certify.align.symmetry import mirrored
from certify.align.tree import TreeSearch
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator
from certify.spatial import Array
from certify.tasks import run

_TURN_WITH_THE_AXIS = {
    "range": "its range",
    "spring rest": "its spring's rest position",
    "effort": "its effort limits",
    "safety range": "its safety limits",
    "coupling": "its mimic or coupling",
    "coefficients": "its coefficient in the tendon",
    "gear": "its actuator's gear",
    "control range": "its actuator's gear or control range",
    "force range": "its actuator's gear or force range",
}

#: In tolerances. A mirror image is only a hint, so it may be rough.
_MIRROR_SLACK = 10


def hint(pair: Comparison, finding: Finding) -> str | None:
    if finding.a is None or finding.b is None or finding.a.kind == "options":
        return None
    quantity = finding.gap.quantity
    if finding.gap.layer == Layer.INERTIA:
        return _inertia_hint(pair, finding.a.number, finding.b.number, quantity)
    if quantity == "gravity direction":
        return (
            "the robot is mounted another way up; if a URDF's base moves freely, pass --base"
            " floating"
        )
    if finding.a.kind == "link":
        return None
    if quantity == "mesh":
        return _scale_hint(np.array(finding.gap.a), np.array(finding.gap.b))
    if finding.a.kind == "actuator":
        servos = [
            is_servo(pair.a.actuators[finding.a.number]),
            is_servo(pair.b.actuators[finding.b.number]),
        ]
        if quantity == "bias" and sum(servos) == 1:
            return f"{'AB'[servos[1]]} has a position servo where {'BA'[servos[1]]} has none"
    own, theirs = (
        pair.a[finding.a].numbers_named(quantity),
        pair.b[finding.b].numbers_named(quantity),
    )
    if isinstance(finding.gap.a, str) or not own or len(own) != len(theirs):
        return None
    unturned = [own, np.negative(finding.gap.a) if quantity == "range" else own]
    if quantity in _TURN_WITH_THE_AXIS and any(
        np.allclose(sorted(x), sorted(theirs), rtol=1e-4) for x in unturned
    ):
        for name in _reversed_joints(pair, finding.a):
            return f"the axis of {name} was reversed without {_TURN_WITH_THE_AXIS[quantity]}"
    if quantity in ("range", "spring rest", "control range") and any(own):
        spreads = [side[-1] - side[0] or abs(side[0]) for side in (own, theirs)]
        for side, (small, large) in (("B", spreads), ("A", spreads[::-1])):
            if math.isclose(math.degrees(small), large, rel_tol=2e-3):
                return f"{side}'s value is 57.3 times the other: degrees and radians were confused"
    return None


def is_servo(actuator: Actuator) -> bool:
    return bool(actuator.bias and actuator.bias[1])


def _scale_hint(own_box: Array, their_box: Array) -> str | None:
    sizes = [np.ptp(box, axis=0) for box in (own_box, their_box)]
    factor = float(sizes[1].max() / sizes[0].max())
    if abs(factor - 1) < 0.01 or not np.allclose(factor * sizes[0], sizes[1], rtol=1e-3):
        return None
    larger, factor = ("B", factor) if factor > 1 else ("A", 1 / factor)
    return f"the mesh is {factor:.4g} times larger in {larger}, so its scale or its unit differs"


def _reversed_joints(pair: Comparison, ref: Ref) -> list[str]:
    if ref.kind != "joint":
        return [name for other in pair.a[ref].refs for name in _reversed_joints(pair, other)]
    entry = pair.witness.links.get(ref.number)
    return [pair.b.links[entry.b].joint.name] if entry and entry.sign < 0 else []


def _inertia_hint(pair: Comparison, a: int, b: int, quantity: str) -> str | None:
    links = pair.a.links[a], pair.b.links[b]
    if links[0].inertia_from_geoms != links[1].inertia_from_geoms:
        side = "A" if links[0].inertia_from_geoms else "B"
        return (
            f"{side} has no <inertial> here, so its mass comes from the density of its geoms or"
            " meshes"
        )
    if quantity in ("inertia", "inertia orientation"):
        tensors = (
            links[0].inertia.moved(pair.witness.links[a].b_from_a).tensor,
            links[1].inertia.tensor,
        )
        products = [tensor[[0, 0, 1], [1, 2, 2]].round(12) for tensor in tensors]
        is_alike = np.allclose(tensors[0].diagonal(), tensors[1].diagonal(), rtol=1e-4, atol=0)
        if is_alike and products[0].any() != products[1].any():
            kept = int(products[1].any())
            stated = ", ".join(f"{product:.6g}" for product in products[kept])
            return (
                f"the diagonal agrees, but ixy, ixz, iyz are [{stated}] in {'AB'[kept]}"
                f" and 0 in {'BA'[kept]}"
            )
    if quantity == "inertia orientation":
        for side, link in (("B", links[1]), ("A", links[0])):
            tensor = link.inertia.tensor
            if spatial.norm(tensor - np.diag(tensor.diagonal())) < 1e-9 * spatial.norm(tensor):
                return (
                    f"the principal moments agree, and {side}'s lie along its own axes: the inertia"
                    " lost its orientation"
                )
    return None


def is_mirror_image(a: Mechanism, b: Mechanism, tolerance: float) -> bool:
    """Whether B has A's kinematics after a reflection, and not without one."""
    plain = [replace(side, gravity=None) for side in (a, b)]

    problem = Problem(plain[0], plain[1], (Layer.KINEMATICS,), _MIRROR_SLACK * tolerance)

    def fits(first: Mechanism) -> bool:
        return bool(run(TreeSearch(replace(problem, a=first)).fits(0, 0, None)))

    return not fits(plain[0]) and fits(mirrored(plain[0]))
