"""Put a witness whose obligations hold to three further tests: SymPy, Pinocchio and MuJoCo."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from certify.files import Json
from certify.gauge.map import GaugeMap
from certify.mechanism.model import LAYERS
from certify.verify import rigid, rollout, steps, symbolic
from certify.verify.comparison import Comparison
from certify.verify.twins import Models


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


def confirm(
    pair: Comparison, models: Models, gauge: GaugeMap, residual: float, seed: int
) -> Confirmation:
    """`residual` is the largest relative gap that the obligations left."""
    random = np.random.default_rng(seed)
    identities: dict[str, list[float]] = {"joints": [], "links": []}
    dynamics: dict[str, float] = {}
    model_gap = 0.0
    for first, second in rigid.trees(pair):
        for name, values in symbolic.residuals(pair, first, second).items():
            identities[name] += values
        model_gap = max(symbolic.model_gap(pair, first, second, random), model_gap)
        for name, gap in rigid.gaps(pair, first, second, random).items():
            dynamics[name] = max(gap, dynamics.get(name, 0.0))
    proved = {name: float(max(values, default=0.0)) for name, values in identities.items()}
    stepped = steps.compare(pair, models, gauge, residual, random)

    # Each test may show the residuals amplified, and no more: exact files get no slack.
    chain = len(pair.a.links) ** 0.5
    checks: Json = {
        "sympy": (
            _entry(proved, 1e-9 + 10 * residual)
            | {
                "identities": sum(map(len, identities.values())),
                "gapToPinocchio": model_gap,
            }
        ),
        "pinocchio": _entry(dynamics, 1e-8 + 100 * chain * residual) | {"states": rigid.SAMPLES},
        "mujoco": (
            _entry(stepped.gaps, 1e-6 + 1000 * residual)
            | {
                "states": stepped.states,
                "withContact": stepped.with_contact,
                "atLimit": stepped.at_limit,
                "withOtherContactPoints": stepped.with_other_points,
            }
        ),
    }
    objections = [
        f"{name} finds a gap of {gap:.2g} in {what}, where the residuals allow {check['limit']:.2g}"
        for name, check in checks.items()
        for what, gap in check["gaps"].items()
        if not gap <= check["limit"]
    ]
    if not model_gap < 1e-9:
        objections.append("the symbolic model is not Pinocchio's")
    claim = {"claim": "none", "cause": "not every layer was compared"}
    if set(pair.layers) == set(LAYERS):
        claim = rollout.claim(models, gauge, residual, random)
    exact = not residual and not any(proved.values()) and _only_permutes(pair)
    return Confirmation(checks, {"mujoco": claim}, objections, exact)


def _entry(gaps: dict[str, float], limit: float) -> Json:
    return {
        "gaps": {name: gap if gap < 1e99 else 1e99 for name, gap in gaps.items()},
        "limit": limit,
    }


def _only_permutes(pair: Comparison) -> bool:
    """With only signs and permutations in the map, floating-point arithmetic is exact too."""
    return not any(
        entry.offset or entry.b_from_a[:3, 3].any() or (entry.b_from_a % 1).any()
        for entry in pair.witness.links.values()
    ) and not any(entry.control_offset for entry in pair.witness.parts.values())
