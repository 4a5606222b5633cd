"""Repeat what a certificate claims, from its files and its witness, with no search."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from certify.core.gauge.witness import Witness
from certify.core.kernel.judge import judge
from certify.core.model.layers import LAYERS, Layer
from certify.files import Json, PathLike
from certify.formats.format import Settings
from certify.formats.load import load, load_expanded
from certify.formats.pairing import Loaded, paired
from certify.verdict import evidence
from certify.verdict.findings.conventions import changes

#: What one machine's arithmetic may leave against another's: relative, and absolute.
_ROUNDING = (1e-9, 1e-10)

_FROM_THE_SEARCH = "the count of symmetric maps, which only a search can give"


class Recheck(NamedTuple):
    """Why the report does not follow from the files, if so; and the claims that were left."""

    objection: str | None
    not_repeated: tuple[str, ...] = ()


def loaded_as_reported(
    report: Json, a: PathLike, b: PathLike, packages: Mapping[str, PathLike]
) -> Loaded:
    """With the report's base and variants. For xacro, the report's expansion is read."""
    sides, variants = [], report["a"].get("variants", {}) | report["b"].get("variants", {})
    settings = Settings(packages, report["base"], variants=variants)
    for path, subject in ((a, report["a"]), (b, report["b"])):
        if "expanded" in subject:
            sides.append(load_expanded(path, subject["expanded"], settings))
        else:
            sides.append(load(path, replace(settings, variants=subject.get("variants", {}))))
    return paired(sides[0], sides[1], settings)


def recheck(report: Json, a: PathLike, b: PathLike, packages: Mapping[str, PathLike]) -> Recheck:
    loaded = loaded_as_reported(report, a, b, packages)
    for side, description in (("a", loaded.a), ("b", loaded.b)):
        read = description.files.digests
        if {d for name, d in read.items() if not name.endswith("package.xml")} - set(
            report[side]["files"].values()
        ):
            return Recheck(f"{description.path} now reads other files than those certified")
        if description.format.name != report[side]["format"]:
            return Recheck(f"{description.path} is not of the format that it names")
        if description.choices.get("variants") != report[side].get("variants"):
            return Recheck(f"{description.path} does not have the variants that it names")
    layers = [layer for layer in LAYERS if report["layers"][layer] == "equivalent"]
    if Layer.KINEMATICS not in layers:
        return Recheck("it does not cover the kinematics")
    if vouched := [layer for layer in layers if layer not in loaded.comparable(layers)]:
        return Recheck(f"it claims the layer {vouched[0]}, which one of the formats lacks")
    witness = Witness.from_json(report["witness"])
    judgement = judge(loaded.a.mechanism, loaded.b.mechanism, witness, layers, report["tolerance"])
    for _, _, gap in judgement.failures[:1]:
        return Recheck(
            f"its map does not hold: the {gap.quantity} differs, in the layer {gap.layer}"
        )
    if judgement.proof is None:
        return Recheck(evidence.unsupported(loaded, layers))
    try:
        found = evidence.gathered(loaded, judgement, int(report["seed"]))
    except evidence.SimulationError as error:
        return Recheck(f"MuJoCo cannot run it: {error}")
    if found.objections:
        return Recheck(found.objections[0])
    changed = changes(judgement.pair, found.gauge.joints, found.gauge)
    own = {"grade": found.grade, "changes": [change._asdict() for change in changed]}
    return _compared(report, loaded, judgement.proof.claims() | found.evidence | own)


def _compared(report: Json, loaded: Loaded, own: Json) -> Recheck:
    """Hold each of the report's claims against the one that was just worked out."""
    left = [_FROM_THE_SEARCH]
    left += [
        f"the expansion of {side.path}, which would run its code"
        for side in (loaded.a, loaded.b)
        if "expanded" in side.choices
    ]
    claims = {
        "verdict": "equivalent",
        "differences": [],
        "assumptions": list(loaded.assumptions),
        **{name: own[name] for name in ("layers", "joints", "grade", "bounds")},
    }
    identities = (side["checks"]["sympy"].get("identities") for side in (own, report))
    wrong = [name for name, value in claims.items() if not _agree(value, report[name])]
    wrong += ["count of identities"] * (len(set(identities)) > 1)
    if own["versions"]["certify"] == report["versions"].get("certify"):
        claims = {"map": own["map"], "residuals": own["residuals"]}
        claims["notCompared"] = list(loaded.not_compared)
        claims |= {"changes": own["changes"]} if "changes" in report else {}
        wrong += [name for name, value in claims.items() if not _agree(value, report[name])]
    else:
        wrong += _wrong_for_any_release(report, own)
        left.append("the residuals, which another release measured; ours are within the tolerance")
        unlisted = [text for text in loaded.not_compared if text not in report["notCompared"]]
        if unlisted:
            left.append(f"its list of what is not compared, to which we add: {', '.join(unlisted)}")
    if _agree(own["versions"], report["versions"]):
        wrong += _wrong_simulations(report, own)
    else:
        claim = own["simulators"]["mujoco"]["claim"]
        left.append(
            "the simulators' claims and the counts of states, which other versions of the libraries"
            f" gave; here the checks pass, and the claim on rollouts is `{claim}`"
        )
    if wrong:
        return Recheck(f"what it says of the {wrong[0]} does not follow from its files and witness")
    return Recheck(None, tuple(left))


def _wrong_for_any_release(report: Json, own: Json) -> list[str]:
    """A later release may map more arrays, and work offsets out from the other file's numbers."""
    arrays = {name: own["map"].get(name) for name in report["map"]}
    return [] if _agree(arrays, report["map"], report["tolerance"]) else ["map"]


def _wrong_simulations(report: Json, own: Json) -> list[str]:
    """With the same libraries, sampled states and rollouts repeat. Gaps are noise, and may not."""

    def counts(document: Json) -> Json:
        return {
            check: {
                key: value
                for key, value in entry.items()
                if not isinstance(value, float) and key not in ("gaps", "limits")
            }
            for check, entry in document["checks"].items()
        }

    def words(document: Json) -> Json:
        return {name: entry["claim"] for name, entry in document["simulators"].items()}

    wrong = ["counts of its checks"] * (counts(own) != counts(report))
    return wrong + ["simulators"] * (words(own) != words(report))


def _agree(own: object, claimed: object, relative: float = _ROUNDING[0]) -> bool:
    """Equal but for the rounding that another machine may do otherwise."""
    if isinstance(own, dict) and isinstance(claimed, dict):
        same_keys = own.keys() == claimed.keys()
        return same_keys and all(_agree(v, claimed[key], relative) for key, v in own.items())
    if isinstance(own, list) and isinstance(claimed, list):
        pairs = zip(own, claimed, strict=False)
        return len(own) == len(claimed) and all(_agree(*pair, relative) for pair in pairs)
    if isinstance(own, float) and isinstance(claimed, int | float):
        return bool(np.isclose(own, float(claimed), rtol=relative, atol=_ROUNDING[1]))
    return own == claimed
