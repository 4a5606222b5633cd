"""Recognise the usual ways in which a description is changed by mistake."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from certify import spatial
from certify.align.problem import Problem
from certify.align.symmetry import mirrored
from certify.align.tree import TreeSearch
from certify.core.kernel.comparison import Comparison, Gap
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator
from certify.core.model.quantities import Numbers, numbers_of
from certify.numerals import shown
from certify.spatial import Array
from certify.tasks import run
from certify.verdict.findings.glosses import hulls

#: By field, what must be changed together with a joint's axis.
_TURN_WITH_THE_AXIS = {
    "range": "its range",
    "spring_rest": "its spring's rest position",
    "effort": "its effort limits",
    "safety_range": "its safety limits",
    "coupling": "its mimic or coupling",
    "coefficients": "its coefficient in the tendon",
    "gear": "its actuator's gear",
    "control_range": "its actuator's gear or control range",
    "force_range": "its actuator's gear or force range",
}

#: The fields of joints and actuators whose unit has an angle in it.
_PER_ANGLE = (
    *("range", "safety_range", "spring_rest", "velocity_limit", "control_range"),
    *("damping", "stiffness", "armature", "gain", "bias"),
)

#: A guess at a cause must explain the numbers to this.
_EXPLAINS = 2e-3

#: In tolerances. A mirror image is only a hint, so it may be rough.
_MIRROR_SLACK = 10


def hint(pair: Comparison, failure: Finding) -> str | None:
    """The accident that accounts for a failure, if one does."""
    a, b, gap = failure
    if a is None or b is None or a.kind == "options":
        return None
    if gap.layer == Layer.INERTIA:
        return _of_inertia(pair, a.number, b.number, gap)
    if gap.field == "gravity":
        return (
            "the robot is mounted another way up; if a URDF's base moves freely, pass --base"
            " floating"
        )
    if a.kind == "link":
        return None
    if gap.field == "parent_from_link":
        return _of_origin(pair.b.links[b.number], gap)
    if gap.aspect == "points":
        return _of_mesh(pair, failure)
    if gap.field == "bias":
        servo_in_a, servo_in_b = (
            is_servo(pair.a.actuators[a.number]),
            is_servo(pair.b.actuators[b.number]),
        )
        if servo_in_a != servo_in_b:
            with_one, without = "AB" if servo_in_a else "BA"
            return f"{with_one} has a position servo where {without} has none"
    written_a, written_b = written(pair.a[a], gap), written(pair.b[b], gap)
    if isinstance(gap.a, str) or not written_a or len(written_a) != len(written_b):
        return None
    return _of_signs(pair, a, gap, written_a, written_b) or _of_degrees(gap, written_a, written_b)


def written(part: Part, gap: Gap) -> Numbers:
    """The numbers that a part has in the field of a gap, in its own file's conventions."""
    if all(declared.field != gap.field for declared in part.quantities):
        return ()
    value = getattr(part, gap.field)
    return numbers_of(value.get(gap.key) if isinstance(value, Mapping) else value)


def _of_origin(link_b: Link, gap: Gap) -> str | None:
    shift = np.subtract(gap.b, gap.a)
    across = spatial.norm(spatial.cross(link_b.parent_from_link[:3, :3] @ link_b.axis, shift))
    if link_b.type == "hinge" and across < _EXPLAINS * spatial.norm(shift):
        return "the joint's origin is moved along its axis, with all that the joint carries"
    return None


def _of_signs(pair: Comparison, a: Ref, gap: Gap, in_a: Numbers, in_b: Numbers) -> str | None:
    if gap.field not in _TURN_WITH_THE_AXIS:
        return None
    is_negated = gap.field == "range" and _is_near(sorted(np.negative(gap.a)), in_b)
    if _acts_on_a_reversed_joint(pair, a):
        if is_negated or _is_near(sorted(in_a), sorted(in_b)):
            return f"the axis was reversed without {_TURN_WITH_THE_AXIS[gap.field]}"
    elif is_negated:
        return "the range was negated, as for a reversed axis, but the axis is the same"
    return None


def _of_degrees(gap: Gap, in_a: Numbers, in_b: Numbers) -> str | None:
    if gap.field not in _PER_ANGLE:
        return None
    # Under a shifted zero, only the width of a range shows the factor.
    is_shifted = gap.field.endswith("range") and not _is_near(
        _sizes(numbers_of(gap.a)), _sizes(in_a)
    )
    for larger, small, large in (("B", in_a, in_b), ("A", in_b, in_a)):
        in_degrees = np.degrees(small).tolist()
        is_as_wide = is_shifted and _is_near([np.ptp(in_degrees)], [np.ptp(large)])
        if is_as_wide or _is_near(_sizes(in_degrees), _sizes(large)):
            return f"{larger}'s value is 57.3 times the other: degrees and radians were confused"
    return None


def _sizes(numbers: Sequence[float]) -> list[float]:
    return sorted(map(abs, numbers))


def _is_near(numbers: Sequence[float], others: Sequence[float]) -> bool:
    return np.allclose(numbers, others, rtol=_EXPLAINS, atol=0)


def is_servo(actuator: Actuator) -> bool:
    return bool(actuator.bias and actuator.bias[1])


def _of_mesh(pair: Comparison, failure: Finding) -> str | None:
    size_a, size_b = (np.ptp(np.array(box), axis=0) for box in (failure.gap.a, failure.gap.b))
    factor = float(size_b.max() / size_a.max())
    if abs(factor - 1) >= 0.01 and np.allclose(factor * size_a, size_b, rtol=1e-3):
        larger, factor = ("B", factor) if factor > 1 else ("A", 1 / factor)
        times = shown(factor, digits=4)
        return f"the mesh is {times} times larger in {larger}, so its scale or its unit differs"
    motions = {"point": "the same mesh is moved", "vectors": "the same mesh is turned"}
    return motions.get(what_differs_of_a_mesh(pair, failure))


def what_differs_of_a_mesh(pair: Comparison, failure: Finding) -> str:
    """The aspect `point` if it is only moved, `vectors` if it is turned, and else `points`."""
    centred = [vertices - vertices.mean(axis=0) for vertices in hulls(pair, failure)]
    radii = [np.sort(spatial.norms(vertices)) for vertices in centred]
    slack = 1e-4 * radii[0][-1]
    if len(radii[0]) != len(radii[1]) or np.abs(radii[0] - radii[1]).max() > slack:
        return "points"
    in_a, in_b = (np.sort(vertices, axis=0) for vertices in centred)
    return "point" if np.allclose(in_a, in_b, atol=slack) else "vectors"


def _acts_on_a_reversed_joint(pair: Comparison, ref: Ref) -> bool:
    if ref.kind != "joint":
        return any(_acts_on_a_reversed_joint(pair, target) for target in pair.a[ref].refs)
    return ref.number in pair.witness.links and pair.witness.links[ref.number].sign < 0


def _of_inertia(pair: Comparison, a: int, b: int, gap: Gap) -> str | None:
    link_a, link_b = pair.a.links[a], pair.b.links[b]
    if link_a.inertia_from_geoms != link_b.inertia_from_geoms:
        side = "A" if link_a.inertia_from_geoms else "B"
        return f"{side} has no <inertial> here, so the mass or density of its geoms sets this"
    if gap.field != "tensor":
        return None
    tensor_a = link_a.inertia.moved(pair.witness.links[a].b_from_a).tensor
    tensor_b = link_b.inertia.tensor
    if np.allclose(tensor_a.diagonal(), tensor_b.diagonal(), rtol=1e-4, atol=0):
        for (kept, lost), full, bare in (
            (("A", "B"), tensor_a, tensor_b),
            (("B", "A"), tensor_b, tensor_a),
        ):
            if _is_diagonal(bare) and not _is_diagonal(full):
                products = shown(full[[0, 0, 1], [1, 2, 2]])
                return (
                    f"the diagonal agrees, but ixy, ixz, iyz are {products} in {kept}"
                    f" and 0 in {lost}"
                )
    if gap.aspect != "axes":
        return None
    if _is_diagonal(tensor_a) and _is_diagonal(tensor_b):
        return "the principal moments agree, but are written in another order"
    for side, link in (("B", link_b), ("A", link_a)):
        if _is_diagonal(link.inertia.tensor):
            return (
                f"the principal moments agree, and {side}'s lie along its own axes: the inertia"
                " lost its orientation"
            )
    return None


def _is_diagonal(tensor: Array) -> bool:
    return spatial.norm(tensor - np.diag(tensor.diagonal())) < 1e-9 * spatial.norm(tensor)


def is_mirror_image(a: Mechanism, b: Mechanism, tolerance: float) -> bool:
    """Whether B has A's kinematics after a reflection, and not without one."""
    plain = [replace(side, gravity=None) for side in (a, b)]

    problem = Problem(plain[0], plain[1], (Layer.KINEMATICS,), _MIRROR_SLACK * tolerance)

    def fits(first: Mechanism) -> bool:
        return bool(run(TreeSearch(replace(problem, a=first)).fits(0, 0, None)))

    return not fits(plain[0]) and fits(mirrored(plain[0]))
