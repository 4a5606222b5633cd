"""The per-joint and per-link identities, in SymPy's exact rational arithmetic.

A joint's transform is a polynomial of degree one with matrix coefficients: in (cos q, sin q) for a
hinge, in q for a slide. Two such transforms agree for every q if their coefficients do, so the
coefficients of the difference are the residuals. `proofs/` lifts these identities to J and M.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pinocchio as pin
from sympy.polys.domains import QQ
from sympy.polys.matrices import DomainMatrix

from certify import spatial
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.spatial import Array
from certify.verdict.oracles import rigid
from certify.verdict.oracles.rigid import Tree


def rational(number: float) -> Any:
    """The rational that a float stands for, exactly."""
    return QQ.dtype(*float(number).as_integer_ratio())


def exact(matrix: Array) -> DomainMatrix:
    return _exact(tuple(map(tuple, matrix.tolist())))


@lru_cache(maxsize=256)
def _exact(rows: tuple[tuple[float, ...], ...]) -> DomainMatrix:
    return DomainMatrix([list(map(rational, row)) for row in rows], (len(rows), len(rows[0])), QQ)


def _floats(matrix: DomainMatrix) -> Array:
    entries = [int(x.numerator) / int(x.denominator) if x else 0.0 for x in matrix.to_list_flat()]
    return np.array(entries).reshape(matrix.shape)


_CORNER = exact(np.diag([0.0, 0.0, 0.0, 1.0]))


@lru_cache(maxsize=2 * rigid.WHOLE)
def coefficients(tree: Tree, index: int, type_: str) -> list[DomainMatrix]:
    """A joint's transform from its parent: the coefficients of 1, cos and sin, or of 1 and q."""
    joint = tree.ids[index]
    placement = exact(tree.model.jointPlacements[joint].homogeneous)
    if type_ not in ("hinge", "slide"):
        return [placement]
    axis, generator = tree.model.joints[joint].extract().axis, np.zeros((4, 4))
    if type_ == "slide":
        generator[:3, 3] = axis
        return [placement, placement * exact(generator)]
    generator[:3, :3] = spatial.skew(axis)
    turn = exact(generator)
    sine = placement * turn
    cosine = -(sine * turn)
    return [placement - cosine, cosine, sine]


def joint_residuals(pair: Comparison, first: Tree, second: Tree, index: int) -> list[DomainMatrix]:
    """The coefficients of X_parent T_a(q) - T_b(sign q + offset) X_link."""
    link, entry = pair.a.links[index], pair.witness.links[index]
    terms_a, terms_b = (
        coefficients(first, index, link.type),
        coefficients(second, entry.b, link.type),
    )
    above, frame = exact(pair.witness.links[link.parent].b_from_a), exact(entry.b_from_a)
    if link.type == "ball":  # Any rotation has an image, so only the centres must agree.
        return [(above * terms_a[0] - terms_b[0]) * _CORNER, frame * _CORNER - _CORNER]
    sign = QQ(entry.sign)
    shift = sign * rational(link.ref) + rational(entry.offset) - rational(pair.b.links[entry.b].ref)
    if link.type == "slide":
        terms_b = [terms_b[0] + terms_b[1] * shift, terms_b[1] * sign]
    else:
        angle = int(shift.numerator) / int(shift.denominator)
        c, s = rational(math.cos(angle)), rational(math.sin(angle))
        terms_b = [
            terms_b[0],
            terms_b[1] * c + terms_b[2] * s,
            (terms_b[2] * c - terms_b[1] * s) * sign,
        ]
    return [above * a - b * frame for a, b in zip(terms_a, terms_b, strict=True)]


def _inertia_residual(pair: Comparison, first: Tree, second: Tree, index: int) -> float:
    """X_link carries the mass, its centre and the tensor about that centre across."""
    entry = pair.witness.links[index]
    inertia_a, inertia_b = (
        first.model.inertias[first.ids[index]],
        second.model.inertias[second.ids[entry.b]],
    )
    frame, turn = exact(entry.b_from_a), exact(entry.b_from_a[:3, :3])
    mass, length = max(abs(inertia_a.mass), abs(inertia_b.mass)), pair.length(index)
    centres = [exact(np.append(side.lever, 1.0)[:, None]) for side in (inertia_a, inertia_b)]
    tensor = _floats(turn * exact(inertia_a.inertia) * turn.transpose() - exact(inertia_b.inertia))
    largest = max(
        spatial.norm(inertia_a.inertia), spatial.norm(inertia_b.inertia), 1e-9 * mass * length**2
    )
    return max(
        abs(float(rational(inertia_a.mass) - rational(inertia_b.mass))) / mass if mass else 0.0,
        spatial.norm(_floats(frame * centres[0] - centres[1])) / length if mass else 0.0,
        spatial.norm(tensor) / largest if largest else 0.0,
    )


def residuals(pair: Comparison, first: Tree, second: Tree) -> dict[str, list[float]]:
    """The relative residual of each identity. Zero means zero in exact arithmetic."""
    result: dict[str, list[float]] = {"joints": [], "links": []}
    for index in first.ids:
        if index in first.carriers:
            continue
        link = pair.a.links[index]
        if link.type not in ("world", "free"):
            scale = max(pair.length(index), pair.length(link.parent))
            scale += spatial.norm(pair.witness.links[index].b_from_a[:3, 3])
            columns = np.array([1.0, 1.0, 1.0, 1 / scale])
            terms = [np.abs(_floats(term)) for term in joint_residuals(pair, first, second, index)]
            weights = [columns, np.ones(4) if link.type == "slide" else columns, columns]
            result["joints"].append(
                max((t * w).max() for t, w in zip(terms, weights, strict=False))
            )
        image = pair.witness.links[index].b
        if Layer.INERTIA in pair.layers and pair.a.has_inertia(index) and pair.b.has_inertia(image):
            result["links"].append(_inertia_residual(pair, first, second, index))
    return result


def model_gap(pair: Comparison, first: Tree, second: Tree, random: np.random.Generator) -> float:
    """Check that the symbolic model is Pinocchio's: J and M from it agree at a random state."""
    model = first.model
    if not model.nv:
        return 0.0
    position = rigid.sample(pair, first, second, random)[0]
    poses, jacobians = {0: spatial.EYE4}, {0: np.zeros((6, model.nv))}
    mass, columns = np.zeros((model.nv, model.nv)), np.zeros((6, model.nv))
    for index, joint in list(first.ids.items())[1:]:
        type_ = "free" if index in first.carriers else pair.a.links[index].type
        local, motion = _evaluated(first, index, type_, position[model.idx_qs[joint] :])
        parent, rates = model.parents[joint], first.velocity(index)
        poses[joint] = poses[parent] @ local
        jacobians[joint] = _adjoint(spatial.inverse(local)) @ jacobians[parent]
        jacobians[joint][:, rates] = motion
        columns[:, rates] = _adjoint(poses[joint]) @ motion
        mass += jacobians[joint].T @ model.inertias[joint].matrix() @ jacobians[joint]
    data = model.createData()
    jacobian = pin.computeJointJacobians(model, data, position).reshape(6, -1).copy()
    return max(
        float(np.abs(symbolic - numeric).max() / (np.abs(numeric).max() or 1.0))
        for symbolic, numeric in ((columns, jacobian), (mass, pin.crba(model, data, position)))
    )


def _evaluated(tree: Tree, index: int, type_: str, position: Array) -> tuple[Array, Array]:
    """A joint's transform at a position, and its twists per unit velocity (linear part first)."""
    terms = list(map(_floats, coefficients(tree, index, type_)))
    if type_ == "free":
        return spatial.pose(spatial.rotation_of(position[[6, 3, 4, 5]]), position[:3]), np.eye(6)
    if type_ == "ball":
        return (
            terms[0] @ spatial.pose(spatial.rotation_of(position[[3, 0, 1, 2]])),
            np.eye(6)[:, 3:],
        )
    q = position[0]
    if type_ == "slide":
        local, slope = terms[0] + q * terms[1], terms[1]
    else:
        local = terms[0] + math.cos(q) * terms[1] + math.sin(q) * terms[2]
        slope = math.cos(q) * terms[2] - math.sin(q) * terms[1]
    twist = spatial.inverse(local) @ slope
    return local, twist[[0, 1, 2, 2, 0, 1], [3, 3, 3, 1, 2, 0]][:, None]


def _adjoint(pose: Array) -> Array:
    result = np.zeros((6, 6))
    result[:3, :3] = result[3:, 3:] = pose[:3, :3]
    result[:3, 3:] = spatial.skew(pose[:3, 3]) @ pose[:3, :3]
    return result
