"""`certify.check`: from two files to a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from certify.api import proving
from certify.errors import CertifyError, UnknownNameError
from certify.files import PathLike
from certify.formats.description import Description, quiet_mujoco
from certify.formats.load import Settings
from certify.formats.pairing import MJCF_LAYERS, Loaded, load_both
from certify.gauge.derive import gauge_map
from certify.gauge.map import GaugeMap, JointMap
from certify.match import names
from certify.match.notes import notes
from certify.match.search import Match
from certify.match.search import match as search
from certify.mechanism.model import LAYERS, SCALAR_JOINTS
from certify.report.model import Difference, Different, Equivalent, Report, Subject, Undecided
from certify.spatial import Array
from certify.verify.comparison import Comparison
from certify.verify.obligations import Finding
from certify.verify.rollout import gaps_over_time

TOLERANCE = 1e-4
MATCHING = ("auto", "names", "structure")


@dataclass(frozen=True)
class Request:
    """The choices of one check, known to be usable."""

    layers: tuple[str, ...] = LAYERS
    tolerance: float = TOLERANCE
    matching: str = "auto"
    base: str | None = None
    seed: int = 0
    counterexample: bool = True

    @staticmethod
    def of(
        only: Iterable[str] | None,
        tolerance: float,
        matching: str = "auto",
        base: str | None = None,
        seed: int = 0,
    ) -> Request:
        chosen = (
            LAYERS if only is None else only.split(",") if isinstance(only, str) else list(only)
        )
        for what, words, known in (
            ("layer", chosen or [""], LAYERS),
            ("way of matching", [matching], MATCHING),
            ("kind of base", [base] if base else [], ("fixed", "floating")),
        ):
            for word in (word for word in words if word not in known):
                raise UnknownNameError(what, word, known)
        if not 1e-12 <= tolerance <= 0.01:
            raise CertifyError(f"The tolerance must lie between 1e-12 and 0.01, not {tolerance}.")
        layers = tuple(layer for layer in LAYERS if layer in chosen or layer == "kinematics")
        return Request(layers, tolerance, matching, base, seed)


def check(
    a: PathLike,
    b: PathLike,
    *,
    only: Iterable[str] | None = None,
    tolerance: float = TOLERANCE,
    match: str = "auto",
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    seed: int = 0,
) -> Report:
    """Decide whether two MJCF or URDF files describe the same mechanism.

    Args:
        only: The layers to compare; all by default. `kinematics` is always compared.
        tolerance: The largest gap allowed, relative to each quantity's scale.
        match: `auto` goes by structure, and among symmetric maps prefers the one that keeps names.
            `structure` never looks at names. `names` declines unless they settle every joint.
        packages: Folders for a URDF's `package://` paths, by package name.
        base: For two URDFs, `fixed` or `floating`. By default the base is held upright and its
            inertia counts, which covers both uses.
        seed: For the sampled states of the Pinocchio and MuJoCo checks.

    Raises:
        CertifyError: A file or an argument cannot be used.
    """
    request = Request.of(only, tolerance, match, base, seed)
    return decide(load_both(a, b, Settings(packages or {}, base)), request)[0]


def decide(
    loaded: Loaded, request: Request, found: Match | None = None
) -> tuple[Report, Comparison]:
    """The verdict, and the correspondence behind it. `found` spares the search."""
    layers = tuple(x for x in request.layers if not (loaded.across and x in MJCF_LAYERS))
    a, b = loaded.a.mechanism, loaded.b.mechanism
    found = found or search(a, b, layers, request.tolerance, request.matching != "structure")
    pair = found.pair
    common: dict[str, Any] = {
        "a": _subject(loaded.a),
        "b": _subject(loaded.b),
        "tolerance": request.tolerance,
        "base": request.base,
        "joints": _joints(pair),
        "symmetries": min(found.symmetries, 10**300),
        "symmetries_complete": found.counted and found.symmetries <= 10**300,
        "not_compared": loaded.not_compared,
        "assumptions": loaded.assumptions,
        "notes": tuple(dict.fromkeys(loaded.a.notes + loaded.b.notes)),
    }

    def undecided(reason: str) -> tuple[Report, Comparison]:
        return Undecided(layers=_by_layer(layers, "undecided"), reason=reason, **common), pair

    if request.matching == "names" and (
        reason := names.unsettled(a, b) or names.contradicted(pair)
    ):
        common["joints"] = ()
        return undecided(reason + ". Use --match auto to go by structure")
    unknown = {id(f): reason for f in found.audit.failures if (reason := _unknowable(pair, f))}
    failures = [failure for failure in found.audit.failures if id(failure) not in unknown]
    gauge = _partial_map(loaded, pair)
    if gauge:
        common["notes"] += tuple(notes(pair, loaded.a, loaded.b, gauge))
    if failures and found.doubt:
        return undecided(found.doubt)
    if failures:
        verdicts = _by_layer(layers, "equivalent" if gauge else "undecided")
        open_ = [f.gap.layer for f in found.audit.failures] + [
            u[0] for m in (a, b) for u in m.unsupported
        ]
        verdicts |= {layer: "undecided" for layer in open_ if layer in layers}
        verdicts |= {f.gap.layer: "different" for f in failures if f.gap.layer in layers}
        return (
            _different(
                loaded,
                pair,
                failures,
                gauge if request.counterexample else None,
                common | {"layers": verdicts},
            ),
            pair,
        )
    if reason := next(iter(unknown.values()), None) or proving.unsupported(loaded, layers):
        return undecided(reason)
    proof = proving.prove(loaded, pair, found.audit, request.seed)
    if proof.objections:
        return undecided(f"the checks disagree: every obligation holds, but {proof.objections[0]}")
    common |= {"map": proof.gauge, "grade": proof.grade, "evidence": proof.evidence}
    verdicts = _by_layer(layers, "equivalent")
    return Equivalent(layers=verdicts, residuals=found.audit.residuals, **common), pair


def rollout(loaded: Loaded, pair: Comparison) -> tuple[Array, Array] | None:
    """Times and position gaps of a free rollout; None unless all the joints are paired."""
    gauge = _partial_map(loaded, pair)
    if gauge is None:
        return None
    with quiet_mujoco():
        return gaps_over_time(
            (loaded.a.model, loaded.b.model), gauge, np.random.default_rng(0), 100
        )


def _by_layer(layers: tuple[str, ...], verdict: str) -> dict[str, str]:
    return {layer: verdict if layer in layers else "not compared" for layer in LAYERS}


def _subject(description: Description) -> Subject:
    return Subject(str(description.path), description.format, dict(description.digests))


def _joints(pair: Comparison) -> tuple[JointMap, ...]:
    return tuple(
        JointMap(link.joint.name, other.joint.name, entry.sign, entry.offset)
        for index, entry in sorted(pair.witness.links.items())
        for link, other in [(pair.a.links[index], pair.b.links[entry.b])]
        if link.type == other.type and link.type in SCALAR_JOINTS
    )


def _unknowable(pair: Comparison, failure: Finding) -> str | None:
    """Why a failure is no evidence of a difference, or None if it is."""
    parts = [
        m[r]
        for m, r in zip((pair.a, pair.b), failure[:2], strict=True)
        if r and r[0] in ("geom", "joint")
    ]
    types = {part.type for part in parts}
    opaque = failure.gap.quantity in ("type", "file", "digest") and types <= {"mesh", "unread mesh"}
    if "unread mesh" in types and opaque:
        return (
            f"the mesh of {parts[0].name} was not found or has no volume, so its shape is unknown. "
            "Give its package with --package, or leave out the layer contact with --only"
        )
    if failure.gap.quantity == "joint axis" and any("part of" in part.values for part in parts):
        return (
            f"the coordinates of {parts[0].name} are turned, which a sign and an offset cannot"
            " express"
        )
    return None


def _partial_map(loaded: Loaded, pair: Comparison) -> GaugeMap | None:
    """As much of a map as the correspondence gives; None unless all the joints are paired."""
    links = [
        (pair.a.links[index], pair.b.links[entry.b]) for index, entry in pair.witness.links.items()
    ]
    if not len(links) == len(pair.a.links) == len(pair.b.links) or any(
        a.type != b.type for a, b in links
    ):
        return None

    def is_paired(kind: str) -> bool:
        images = [pair.witness.image((kind, index)) for index in range(len(pair.a.parts[kind]))]
        return len(images) == len(pair.b.parts[kind]) and all(
            image is not None
            and all(map(pair.witness.image, part.refs))
            and (part.type, *map(len, part.address.values()))
            == (pair.b[image].type, *map(len, pair.b[image].address.values()))
            for part, image in zip(pair.a.parts[kind], images, strict=True)
        )

    kinds = {"actuation": "actuator", "sensors": "sensor"}
    layers = [
        x for x in proving.simulated(loaded, pair).layers if x in kinds and is_paired(kinds[x])
    ]
    return gauge_map(pair.a, pair.b, pair.witness, layers)


def _different(
    loaded: Loaded,
    pair: Comparison,
    failures: list[Finding],
    gauge: GaugeMap | None,
    common: dict[str, Any],
) -> Different:
    from certify.match import accidents
    from certify.match.differences import causes
    from certify.verify import counterexample

    differences = [_marked(loaded, difference) for difference in causes(pair, failures)]
    layers = {failure.gap.layer for failure in failures}
    if "kinematics" in layers and accidents.is_mirror_image(pair.a, pair.b, common["tolerance"]):
        hint = "B is a mirror image of A, and no rigid motion turns one into the other"
        mirror = Difference(
            "kinematics",
            "link",
            "world",
            "world",
            "handedness",
            "as written",
            "mirrored",
            hint=hint,
        )
        differences.insert(0, mirror)
    example = None
    if gauge:
        with quiet_mujoco():
            example = counterexample.find(
                proving.simulated(loaded, pair), (loaded.a.model, loaded.b.model), gauge, layers
            )
    return Different(differences=tuple(differences), counterexample=example, **common)


def _marked(loaded: Loaded, difference: Difference) -> Difference:
    """Across formats, a zero or an unlimited effort is what a file says by saying nothing."""
    if loaded.across and difference.layer in ("passive", "actuation"):
        for side, value in (("a", difference.value_a), ("b", difference.value_b)):
            if value in (0.0, [0.0, 0.0], "unlimited"):
                return replace(difference, unstated=side)
    return difference
