"""Repeat a certificate's obligations from its files and its witness, with no search."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from certify.api import proving
from certify.files import Json, PathLike
from certify.formats.load import Settings
from certify.formats.pairing import load_both
from certify.gauge.witness import Witness
from certify.verify.comparison import Comparison
from certify.verify.obligations import audit


def objection(
    report: Json, a: PathLike, b: PathLike, packages: Mapping[str, PathLike]
) -> str | None:
    """Why the report does not follow from the files, or None if it does."""
    loaded = load_both(a, b, Settings(packages, report["base"]))
    for side, description in (("a", loaded.a), ("b", loaded.b)):
        if list(description.digests.values()) != list(report[side]["files"].values()):
            return f"{description.path} now reads other files than those certified"
    layers = tuple(layer for layer, verdict in report["layers"].items() if verdict == "equivalent")
    if "kinematics" not in layers:
        return "it does not cover the kinematics"
    pair = Comparison(
        loaded.a.mechanism, loaded.b.mechanism, Witness.from_json(report["witness"]), layers
    )
    result = audit(pair, report["tolerance"])
    if result.failures:
        gap = result.failures[0].gap
        return f"its map does not hold: the {gap.quantity} differs, in the layer {gap.layer}"
    if reason := proving.unsupported(loaded, layers):
        return reason
    proof = proving.prove(loaded, pair, result, int(report["seed"]))
    if proof.objections:
        return proof.objections[0]
    claims = {
        "map": proof.gauge.to_json(),
        "joints": [joint._asdict() for joint in proof.gauge.joints],
        "grade": proof.grade,
        "residuals": result.residuals,
        "bounds": proof.evidence["bounds"],
        "assumptions": list(loaded.assumptions),
    }
    wrong = [name for name, value in claims.items() if not _agree(value, report[name])]
    return f"what it says of the {wrong[0]} does not follow from its witness" if wrong else None


def _agree(own: object, claimed: object) -> bool:
    """Equal but for the rounding that another machine may do otherwise."""
    if isinstance(own, dict) and isinstance(claimed, dict):
        return own.keys() == claimed.keys() and all(_agree(v, claimed[k]) for k, v in own.items())
    if isinstance(own, list) and isinstance(claimed, list):
        return len(own) == len(claimed) and all(map(_agree, own, claimed))
    if isinstance(own, float) and isinstance(claimed, int | float):
        return bool(np.isclose(own, claimed, rtol=1e-9, atol=1e-10))
    return own == claimed
