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
from certify.formats import first_release
from certify.formats.account.listing import kinds_left_out
from certify.formats.format import Settings
from certify.formats.load import load, load_expanded
from certify.formats.pairing import Loaded, paired
from certify.verdict import accounting, evidence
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
    """With the report's base, variants and ignored content. For xacro, its expansion is read."""
    sides, variants = [], report["a"].get("variants", {}) | report["b"].get("variants", {})
    settings = Settings(packages, report["base"], variants=variants)
    if _is_of_first_release(report):
        ignore = first_release.kinds_to_ignore(report["notCompared"])
        settings = replace(settings, ignore=ignore, as_in_first_release=True)
    else:
        settings = replace(settings, ignore=report["a"]["ignored"])
    for path, subject in ((a, report["a"]), (b, report["b"])):
        if "expanded" in subject:
            sides.append(load_expanded(path, subject["expanded"], settings))
        else:
            sides.append(load(path, replace(settings, variants=subject.get("variants", {}))))
    return paired(sides[0], sides[1], settings)


def _is_of_first_release(report: Json) -> bool:
    """Every later one records what was ignored, even if that is nothing."""
    return "ignored" not in report["a"]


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
    if judgement.failures:
        gap = judgement.failures[0].gap
        return Recheck(
            f"its map does not hold: the {gap.quantity} differs, in the layer {gap.layer}"
        )
    if judgement.proof is None:
        return Recheck(evidence.unsupported(loaded, layers) or judgement.unsupported[0].what)
    try:
        found = evidence.gathered(loaded, judgement, int(report["seed"]))
    except evidence.SimulationError as error:
        return Recheck(f"MuJoCo cannot run it: {error}")
    if found.objections:
        return Recheck(found.objections[0])
    changed = changes(judgement.pair, found.gauge.joints, found.gauge)
    repeated = {"grade": found.grade, "changes": [change._asdict() for change in changed]}
    repeated["assumptions"] = list(accounting.assumptions(loaded, judgement.pair))
    return _compared(report, loaded, judgement.proof.claims() | found.evidence | repeated)


def _compared(report: Json, loaded: Loaded, repeated: Json) -> Recheck:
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
        **{name: repeated[name] for name in ("assumptions", "layers", "joints")},
    }
    # Each version of MuJoCo rounds in its own way when it compiles a file.
    is_compiled_alike = repeated["versions"]["mujoco"] == report["versions"].get("mujoco")
    if is_compiled_alike:
        claims |= {name: repeated[name] for name in ("grade", "bounds")}
    else:
        left.append(
            "the grade, the residuals and the bounds, which another version of MuJoCo gave; here"
            f" the grade is `{repeated['grade']}`, and the largest residual"
            f" {max(repeated['residuals'].values()):.1g}"
        )
    identities = (side["checks"]["sympy"].get("identities") for side in (repeated, report))
    wrong = [name for name, value in claims.items() if not _agree(value, report[name])]
    if len(set(identities)) > 1:
        wrong.append("count of identities")
    is_of_this_release = repeated["versions"]["certify"] == report["versions"].get("certify")
    is_of_this_release &= not _is_of_first_release(report)
    if is_of_this_release:
        claims = {"notCompared": list(loaded.not_compared)}
        if is_compiled_alike:
            claims |= {"map": repeated["map"], "residuals": repeated["residuals"]}
        elif not _agree(repeated["map"], report["map"], report["tolerance"]):
            wrong.append("map")
        claims |= {"changes": repeated["changes"]} if "changes" in report else {}
        wrong += [name for name, value in claims.items() if not _agree(value, report[name])]
    else:
        wrong += _wrong_for_any_release(report, repeated)
        left.append("the residuals, which another release measured; ours are within the tolerance")
        left += _not_covered(report, loaded)
    if is_of_this_release and _agree(repeated["versions"], report["versions"]):
        wrong += _wrong_simulations(report, repeated)
    else:
        claim = repeated["simulators"]["mujoco"]["claim"]
        left.append(
            "the simulators' claims and the counts of states, which other versions of the libraries"
            f" gave; here the checks pass, and the claim on rollouts is `{claim}`"
        )
    if wrong:
        return Recheck(f"what it says of the {wrong[0]} does not follow from its files and witness")
    return Recheck(None, tuple(left))


def _not_covered(report: Json, loaded: Loaded) -> list[str]:
    """What the files hold beyond that which another release read."""
    if _is_of_first_release(report):
        kinds = ", ".join(kinds_left_out(loaded.a, loaded.b))
        return [f"content that its release did not read: {kinds}"] if kinds else []
    unlisted = ", ".join(text for text in loaded.not_compared if text not in report["notCompared"])
    return [f"its list of what is not compared, to which we add: {unlisted}"] if unlisted else []


def _wrong_for_any_release(report: Json, repeated: Json) -> list[str]:
    """A later release may map more arrays, and work offsets out from the other file's numbers."""
    arrays = {name: repeated["map"].get(name) for name in report["map"]}
    return [] if _agree(arrays, report["map"], report["tolerance"]) else ["map"]


def _wrong_simulations(report: Json, repeated: Json) -> list[str]:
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

    if counts(repeated) != counts(report):
        return ["counts of its checks"]
    return ["simulators"] if words(repeated) != words(report) else []


def _agree(repeated: object, claimed: object, relative: float = _ROUNDING[0]) -> bool:
    """Equal but for the rounding that another machine may do otherwise."""
    if isinstance(repeated, dict) and isinstance(claimed, dict):
        same_keys = repeated.keys() == claimed.keys()
        return same_keys and all(_agree(v, claimed[key], relative) for key, v in repeated.items())
    if isinstance(repeated, list) and isinstance(claimed, list):
        pairs = zip(repeated, claimed, strict=False)
        return len(repeated) == len(claimed) and all(_agree(*pair, relative) for pair in pairs)
    if isinstance(repeated, float) and isinstance(claimed, int | float):
        return bool(np.isclose(repeated, float(claimed), rtol=relative, atol=_ROUNDING[1]))
    return repeated == claimed
