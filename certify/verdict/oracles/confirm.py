"""Put a witness that the kernel accepts to three further tests: SymPy, Pinocchio and MuJoCo."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Residual
from certify.core.model.layers import LAYERS, Layer
from certify.files import Json
from certify.verdict.oracles import aside, rollout, steps
from certify.verdict.oracles.answers import Dynamics
from certify.verdict.oracles.twins import Models, simulated

_KINEMATICS = (Layer.KINEMATICS,)
_RIGID = (*_KINEMATICS, Layer.INERTIA)
_DYNAMIC = tuple(layer for layer in LAYERS if layer != Layer.SENSORS)

#: The layers that each gap depends on. Its limit comes from their residuals alone.
_TESTED = {
    **dict.fromkeys(("joints", "jacobian", "linkPoses"), _KINEMATICS),
    **dict.fromkeys(("links", "massMatrix", "biasForces"), _RIGID),
    "contactDepths": (*_KINEMATICS, Layer.CONTACT),
    "activations": (*_KINEMATICS, Layer.ACTUATION, Layer.CONSTRAINTS),
    "accelerations": _DYNAMIC,
    "sensors": LAYERS,
}

#: JSON holds no infinity, so this stands for it.
_HUGE = 1e99


class Allowance(NamedTuple):
    """How large a gap a test may show.

    Attributes:
        noise: What its own arithmetic leaves, even between exact files.
        geometry: How many times a residual in a place or a size it may show.
        coefficients: Likewise for any other number.
    """

    noise: float
    geometry: float
    coefficients: float

    def limit(self, residuals: Iterable[Residual]) -> float:
        shares = (
            self.geometry * r.geometry + self.coefficients * r.coefficients for r in residuals
        )
        return self.noise + max(shares, default=0.0)


#: An identity restates an obligation, entry by entry.
_SYMPY = Allowance(1e-9, 10, 10)

#: A gap at one joint reaches every link below it, so this grows with the root of their number.
_PINOCCHIO = Allowance(1e-8, 100, 100)

#: A contact or a limit is a stiff spring, which makes much of a small change in its depth. A
#: coefficient only scales a force, though that force may be most of a small balance.
_MUJOCO = Allowance(1e-6, 1000, 100)

#: The symbolic model and Pinocchio's are the same numbers, so only rounding may part them.
_SAME_MODEL = 1e-9


@dataclass(frozen=True)
class Confirmation:
    """The record of the three tests.

    Attributes:
        objections: Where a test found more than the residuals can explain.
        exact: Every residual is zero in exact arithmetic.
    """

    checks: Json
    simulators: Json
    objections: list[str]
    exact: bool
    versions: dict[str, str]


def confirm(
    pair: Comparison,
    models: Models,
    gauge: GaugeMap,
    residuals: Mapping[Layer, Residual],
    seed: int,
) -> Confirmation:
    """`residuals` are those that the kernel left."""
    random, pair = np.random.default_rng(seed), simulated(pair, gauge)
    largest = max((residual.largest for residual in residuals.values()), default=0.0)
    tested: Dynamics = aside.call(aside.DYNAMICS, pair, random)
    identities, dynamics, model_gap, states, versions, random = tested
    proved = {name: float(max(values, default=0.0)) for name, values in identities.items()}
    stepped = steps.compare(pair, models, gauge, largest, random)

    chain = len(pair.a.links) ** 0.5
    noise, geometry, coefficients = _PINOCCHIO
    checks: Json = {
        "sympy": _entry(proved, _SYMPY, residuals),
        "pinocchio": _entry(
            dynamics, Allowance(noise, chain * geometry, chain * coefficients), residuals
        ),
        "mujoco": _entry(stepped.gaps, _MUJOCO, residuals),
    }
    objections = [
        f"{name} finds a gap of {gap:.2g} in {what}, where the residuals allow {limit:.2g}"
        for name, check in checks.items()
        for (what, gap), limit in zip(check["gaps"].items(), check["limits"].values(), strict=True)
        if not gap <= limit
    ]
    if not model_gap < _SAME_MODEL:
        objections.append("the symbolic model is not Pinocchio's")
    checks["sympy"].update(identities=sum(map(len, identities.values())), gapToPinocchio=model_gap)
    checks["pinocchio"].update(states=states)
    checks["mujoco"].update(
        states=stepped.states,
        withContact=stepped.with_contact,
        atLimit=stepped.at_limit,
        withOtherContactPoints=stepped.with_other_points,
    )
    claim = {"claim": "none", "cause": "not every layer was compared"}
    if set(pair.layers) == set(LAYERS):
        claim = rollout.claim(models, gauge, largest, random)
    exact = not largest and not any(proved.values()) and _only_permutes(pair)
    return Confirmation(checks, {"mujoco": claim}, objections, exact, versions)


def _entry(
    gaps: dict[str, float], allowance: Allowance, residuals: Mapping[Layer, Residual]
) -> Json:
    limits = {
        name: allowance.limit(residuals[layer] for layer in _TESTED[name] if layer in residuals)
        for name in gaps
    }
    return {
        "gaps": {name: gap if gap < _HUGE else _HUGE for name, gap in gaps.items()},
        "limits": limits,
        "limit": max(limits.values(), default=allowance.noise),
    }


def _only_permutes(pair: Comparison) -> bool:
    """With only signs and permutations in the map, floating-point arithmetic is exact too."""
    return not any(
        entry.offset or entry.b_from_a[:3, 3].any() or (entry.b_from_a % 1).any()
        for entry in pair.witness.links.values()
    ) and not any(entry.control_offset for entry in pair.witness.parts.values())
