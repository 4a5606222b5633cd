"""The SymPy and Pinocchio tests of a witness."""

from __future__ import annotations

import sys

import numpy as np

from certify.core.kernel.comparison import Comparison
from certify.verdict.oracles import rigid, symbolic
from certify.verdict.oracles.answers import Dynamics


def tested(pair: Comparison, random: np.random.Generator) -> Dynamics:
    identities: dict[str, list[float]] = {"joints": [], "links": []}
    gaps: dict[str, float] = {}
    model_gap = 0.0
    for first, second in rigid.trees(pair):
        for name, values in symbolic.residuals(pair, first, second).items():
            identities[name] += values
        model_gap = max(symbolic.model_gap(pair, first, second, random), model_gap)
        for name, gap in rigid.gaps(pair, first, second, random).items():
            gaps[name] = max(gap, gaps.get(name, 0.0))
    versions = {name: sys.modules[name].__version__ for name in ("pinocchio", "sympy", "flint")}
    return Dynamics(identities, gaps, model_gap, rigid.SAMPLES, versions, random)
