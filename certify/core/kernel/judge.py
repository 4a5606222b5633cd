"""`judge`, the only maker of the `Proof` that a certificate needs."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import InitVar, dataclass

from certify.core.gauge.derive import gauge_map
from certify.core.gauge.map import GaugeMap
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding, Residual, audit
from certify.core.kernel.unread import unsettled
from certify.core.model.layers import LAYERS, Layer
from certify.core.model.mechanism import Mechanism, Unsupported
from certify.files import Json

_SEAL = object()


@dataclass(frozen=True)
class Proof:
    """Every obligation of a witness holds. It is kept as text, so that nothing can change it.

    Attributes:
        digests: Of the files that A and B were read from.
    """

    seal: InitVar[object]
    digests: tuple[tuple[str, ...], tuple[str, ...]]
    _claims: str
    _report: str = "{}"

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("Only `judge` makes a proof.")

    def claims(self) -> Json:
        """What a report may say on the strength of this proof, under the report's own keys."""
        claims: Json = json.loads(self._claims)
        return claims

    def reported_as(self, report: Json) -> Proof:
        """The same proof, with a record of the whole report that was made of it."""
        return Proof(_SEAL, self.digests, self._claims, json.dumps(report))

    def report(self) -> Json:
        """That record; empty if there is none."""
        report: Json = json.loads(self._report)
        return report


@dataclass(frozen=True)
class Judgement:
    """The outcome of every obligation.

    Attributes:
        pair: What was judged, with the kernel's own copy of the witness.
        residuals: The largest gaps within the tolerance, by layer.
        failures: The gaps beyond it.
        unsupported: Physics in the compared layers that no obligation covers.
        proof: None if there is a failure, or anything unsupported.
    """

    pair: Comparison
    residuals: Mapping[Layer, Residual]
    failures: tuple[Finding, ...]
    unsupported: tuple[Unsupported, ...]
    gauge: GaugeMap | None = None
    proof: Proof | None = None


def judge(
    a: Mechanism, b: Mechanism, witness: Witness, layers: Collection[Layer], tolerance: float
) -> Judgement:
    """Whether the witness carries A onto B on these layers. Kinematics is always among them."""
    layers = tuple(layer for layer in LAYERS if layer in layers or layer == Layer.KINEMATICS)
    stated = witness.to_json()
    pair = Comparison(a, b, Witness.from_json(stated), layers)
    result = audit(pair, tolerance)
    unsupported = tuple(u for u in (*a.unsupported, *b.unsupported) if u.layer in layers)
    unsupported += tuple(unsettled(pair, tolerance))
    if result.failures or unsupported:
        return Judgement(pair, result.residuals, tuple(result.failures), unsupported)
    gauge = gauge_map(a, b, pair.witness, layers)
    claims = {
        "layers": {layer: "equivalent" if layer in layers else "not compared" for layer in LAYERS},
        "tolerance": tolerance,
        "joints": [joint._asdict() for joint in gauge.joints],
        "residuals": {layer: residual.largest for layer, residual in result.residuals.items()},
        "map": gauge.to_json(),
        "witness": stated,
    }
    proof = Proof(_SEAL, (a.digests, b.digests), json.dumps(claims))
    return Judgement(pair, result.residuals, (), (), gauge, proof)
