"""From a witness whose obligations hold to the evidence that a certificate carries."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace

import certify
from certify.files import Json
from certify.formats.description import quiet_mujoco
from certify.formats.pairing import Loaded
from certify.gauge.derive import gauge_map
from certify.gauge.map import GaugeMap
from certify.verify.comparison import Comparison
from certify.verify.obligations import Audit


@dataclass(frozen=True)
class Proof:
    gauge: GaugeMap
    grade: str
    evidence: Json
    objections: list[str]


def simulated(loaded: Loaded, pair: Comparison) -> Comparison:
    """Across formats only one side has actuators, so neither is driven by them."""
    layers = tuple(layer for layer in pair.layers if layer != "actuation" or not loaded.across)
    return replace(pair, layers=layers)


def unsupported(loaded: Loaded, layers: tuple[str, ...]) -> str | None:
    """The first piece of physics in these layers that cannot be compared."""
    for side in (loaded.a, loaded.b):
        for layer, what in side.mechanism.unsupported:
            if layer in layers:
                way_out = (
                    "" if layer == "kinematics" else f". Leave out the layer {layer} with --only"
                )
                return f"{side.path} cannot be compared in full: {what}{way_out}"
    return None


def prove(loaded: Loaded, pair: Comparison, audit: Audit, seed: int) -> Proof:
    from certify.verify.bounds import bounds
    from certify.verify.confirm import confirm

    pair = simulated(loaded, pair)
    gauge = gauge_map(pair.a, pair.b, pair.witness, pair.layers)
    with quiet_mujoco():
        found = confirm(
            pair, (loaded.a.model, loaded.b.model), gauge, max(audit.residuals.values()), seed
        )
    libraries = ("mujoco", "pinocchio", "sympy", "flint", "numpy")
    versions = {name: sys.modules[name].__version__ for name in libraries}
    evidence = {
        "witness": pair.witness.to_json(),
        "checks": found.checks,
        "bounds": None if found.exact else bounds(pair),
        "simulators": found.simulators,
        "seed": seed,
        "versions": {"certify": certify.__version__, **versions},
    }
    return Proof(gauge, "exact" if found.exact else "bounded", evidence, found.objections)
