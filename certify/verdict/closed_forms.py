"""M(q) and J(q) of small robots in closed form: a check independent of the local proof."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy.polys.rings import ring

from certify.core.model.mechanism import Mechanism
from certify.errors import CertifyError
from certify.files import PathLike
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.pairing import load_both
from certify.report.model import Equivalent

#: The terms of M grow fivefold with each joint of a chain.
MAX_JOINTS, MAX_CHAIN = 12, 5


@dataclass(frozen=True)
class ClosedForm:
    """Matrices of exact rationals in the sines and cosines of hinges and the positions of slides.

    Attributes:
        q: One symbol per joint, in the file's order, counted from the pose as written.
        mass_matrix: Without armature.
        jacobian: Column k is joint k's twist in the world frame, linear part first. A link's
            Jacobian has the columns of the joints above it.
    """

    q: tuple[sympy.Symbol, ...]
    mass_matrix: sympy.Matrix
    jacobian: sympy.Matrix


def closed_form(path: PathLike, *, packages: Mapping[str, PathLike] | None = None) -> ClosedForm:
    """M(q) and J(q) of a robot with up to 12 hinges and slides, at most 5 of them in a row."""
    mechanism = load(path, Settings(packages or {})).mechanism
    algebra = _Algebra(mechanism)
    return algebra.expressions(*algebra.dynamics(mechanism, algebra.variables))


def closed_form_gap(
    report: Equivalent, *, packages: Mapping[str, PathLike] | None = None
) -> ClosedForm:
    """B's M and J, carried back along the report's map, minus A's.

    Both are zero matrices for an `exact` report. For a `bounded` one the coefficients are small.
    """
    loaded = load_both(report.a.path, report.b.path, Settings(packages or {}, report.base))
    a, b = loaded.a.mechanism, loaded.b.mechanism
    algebra = _Algebra(a)
    places = {link.joint.name: index for index, link in enumerate(b.links[1:])}
    order, signs = (
        [places[joint.b] for joint in report.joints],
        np.array([j.sign for j in report.joints], dtype=object),
    )
    variables = list(algebra.variables)
    for link, joint, place, (c, s, x) in zip(
        a.links[1:], report.joints, order, algebra.variables, strict=True
    ):
        shift = joint.sign * link.ref + joint.offset - b.links[place + 1].ref
        cosine, sine, slide = _exact([np.cos(shift), np.sin(shift), shift])
        variables[place] = (
            c * cosine - s * sine * joint.sign,
            s * cosine * joint.sign + c * sine,
            x * joint.sign + slide,
        )
    (mass_a, jacobian_a), (mass_b, jacobian_b) = (
        algebra.dynamics(a, algebra.variables),
        algebra.dynamics(b, variables),
    )
    carried = np.array([_moved(_exact(report.map.world), column) for column in jacobian_a.T]).T
    return algebra.expressions(
        mass_b[np.ix_(order, order)] * np.outer(signs, signs) - mass_a,
        jacobian_b[:, order] * signs - carried,
    )


_exact = np.vectorize(lambda number: sympy.QQ(*float(number).as_integer_ratio()), otypes=[object])


def _cross(a: Any, b: Any) -> Any:
    return a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]


def _moved(pose: Any, twist: Any) -> Any:
    spin = pose[:3, :3] @ twist[3:]
    return np.concatenate([pose[:3, :3] @ twist[:3] + _cross(pose[:3, 3], spin), spin])


class _Algebra:
    """Polynomials in a cosine, a sine and a position per joint, reduced by c^2 = 1 - s^2."""

    def __init__(self, mechanism: Mechanism) -> None:
        links, depths = mechanism.links[1:], [0]
        for link in links:
            depths.append(depths[link.parent] + 1)
        if (
            not 0 < len(links) <= MAX_JOINTS
            or max(depths) > MAX_CHAIN
            or any(not link.is_scalar for link in links)
        ):
            raise CertifyError(
                f"Closed forms need 1 to {MAX_JOINTS} joints, all hinges or slides, at most"
                f" {MAX_CHAIN} in a row."
            )
        self.q = tuple(sympy.Symbol(link.joint.name, real=True) for link in links)
        self.ring, *generators = ring(
            [f"{name}{n}" for n in range(len(links)) for name in "csx"], sympy.QQ
        )
        self.variables = [tuple(generators[n : n + 3]) for n in range(0, len(generators), 3)]

    def _reduced(self, polynomial: Any) -> Any:
        polynomial = self.ring(polynomial)
        for c, s, _ in self.variables:
            square = polynomial.coeff_wrt(c, 2)
            polynomial += square * (1 - s**2 - c**2) if square else 0
        return polynomial

    def dynamics(self, mechanism: Mechanism, variables: list[tuple[Any, ...]]) -> tuple[Any, Any]:
        """M from the twists of each link in its own frame, and J."""
        size = len(variables)
        mass, jacobian = np.full((size, size), self.ring.zero), np.full((6, size), self.ring.zero)
        poses, twists = [_exact(np.eye(4))], [dict[int, Any]()]
        for joint, (link, (c, s, x)) in enumerate(zip(mechanism.links[1:], variables, strict=True)):
            axis, motion, still = _exact(link.axis), _exact(np.eye(4)), _exact(np.zeros(3))
            if link.type == "hinge":
                turn = np.array([_cross(unit, axis) for unit in motion[:3, :3]])
                motion[:3, :3] += turn * _boxed(s) + turn @ turn * _boxed(1 - c)
            else:
                motion[:3, 3] = axis * _boxed(x)
            local, back = _exact(link.parent_from_link) @ motion, _exact(np.eye(4))
            back[:3, :3], back[:3, 3] = local[:3, :3].T, -local[:3, :3].T @ local[:3, 3]
            poses.append(poses[link.parent] @ local)
            in_link = {
                above: self._all(_moved(back, twist))
                for above, twist in twists[link.parent].items()
            }
            in_link[joint] = np.concatenate(
                [still, axis] if link.type == "hinge" else [axis, still]
            )
            twists.append(in_link)
            jacobian[:, joint] = _moved(poses[-1], in_link[joint])
            centre, tensor, weight = (
                _exact(link.inertia.com),
                _exact(link.inertia.tensor),
                _exact(link.inertia.mass),
            )
            speeds = {k: twist[:3] + _cross(twist[3:], centre) for k, twist in in_link.items()}
            for i, j in ((i, j) for i in in_link for j in in_link if i <= j):
                mass[i, j] += speeds[i] @ (speeds[j] * weight) + in_link[i][3:] @ (
                    (tensor + tensor.T) / 2 @ in_link[j][3:]
                )
                mass[j, i] = mass[i, j]
        return self._all(mass), self._all(jacobian)

    def _all(self, array: Any) -> Any:
        result = np.empty(array.shape, dtype=object)
        for place in np.ndindex(array.shape):
            result[place] = self._reduced(array[place])
        return result

    def expressions(self, mass: Any, jacobian: Any) -> ClosedForm:
        symbols = [form for q in self.q for form in (sympy.cos(q), sympy.sin(q), q)]
        matrices = (
            sympy.Matrix([[self.ring(entry).as_expr(*symbols) for entry in row] for row in matrix])
            for matrix in (mass, jacobian)
        )
        return ClosedForm(self.q, *matrices)


def _boxed(polynomial: Any) -> Any:
    """A polynomial is a dict, which NumPy must be kept from unpacking."""
    box = np.empty((), dtype=object)
    box[()] = polynomial
    return box
