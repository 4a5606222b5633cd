"""What the oracles add to a judgement: confirmations, bounds, counterexamples and rollouts."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import mujoco
import numpy as np
from lxml import etree

import certify
from certify import files
from certify.core.gauge.derive import gauge_map
from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.judge import Judgement
from certify.core.model.layers import Layer
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator, Sensor
from certify.files import Json
from certify.formats import xml
from certify.formats.compiled import novelty
from certify.formats.description import Description, quiet_mujoco
from certify.formats.format import MJCF, URDF
from certify.formats.pairing import Loaded
from certify.formats.xml import Element
from certify.spatial import Array
from certify.verdict.oracles import aside, narrowed, omissions
from certify.verdict.oracles.answers import Reading
from certify.verdict.oracles.twins import simulated

#: How many controls the rollout on a page lasts for.
_PLOTTED_CONTROLS = 100


@dataclass(frozen=True)
class Evidence:
    """`evidence` goes into a report, and `objections` say where a check disagrees."""

    gauge: GaugeMap
    grade: str
    evidence: Json
    objections: list[str]


class SimulationError(Exception):
    """MuJoCo gave up on a model, as it does when the file's `<size memory>` is too small."""


@contextmanager
def _simulating() -> Iterator[None]:
    try:
        with quiet_mujoco():
            yield
    except mujoco.FatalError as error:
        raise SimulationError(" ".join(str(error).split())) from error


def unsupported(loaded: Loaded, layers: Collection[Layer]) -> str | None:
    """The first piece of physics in these layers that cannot be compared."""
    for side in (loaded.a, loaded.b):
        for layer, what in side.mechanism.unsupported:
            if layer in layers:
                reason = f"{side.path} cannot be compared in full: {what}"
                if layer != Layer.KINEMATICS:
                    reason += f". Leave out the layer {layer} with --only"
                return reason
    return None


def gathered(loaded: Loaded, judgement: Judgement, seed: int) -> Evidence:
    """Confirm a judgement that has a proof."""
    from certify.verdict.oracles.confirm import confirm

    pair, gauge = judgement.pair, judgement.gauge
    if gauge is None or judgement.proof is None:
        raise ValueError("Only a judgement with a proof can be confirmed.")
    for letter, side in (("A", loaded.a), ("B", loaded.b)):
        if np.abs(side.model.qpos0).max(initial=0.0) > mujoco.mjMAXVAL:
            raise SimulationError(f"{letter} starts at a position past {mujoco.mjMAXVAL:g}")
    with _simulating():
        found = confirm(pair, (loaded.a.model, loaded.b.model), gauge, judgement.residuals, seed)
    readings = {
        letter: _second_reading(side)
        for letter, side in (("a", loaded.a), ("b", loaded.b))
        if side.format == URDF
    }
    if readings:
        found.checks["pinocchio"]["parser"] = {
            side: reading.outcome for side, reading in readings.items()
        }
    misread = [
        f"in {side.upper()}, {reading.objection}"
        for side, reading in readings.items()
        if reading.objection
    ]
    if len(readings) == 2:
        tolerance = judgement.proof.claims()["tolerance"]
        misread += omissions.objections(pair, readings["a"], readings["b"], tolerance)
    if unknown := novelty.objection(loaded.a.model, loaded.b.model, _mjcf_documents(loaded)):
        misread.append(unknown)
    misread += narrowed.objections(loaded, pair.layers)
    versions = {"mujoco": mujoco.__version__, **found.versions, "numpy": np.__version__}
    evidence = {
        "witness": pair.witness.to_json(),
        "checks": found.checks,
        "bounds": None if found.exact else aside.call(aside.BOUNDS, pair),
        "simulators": found.simulators,
        "seed": seed,
        "versions": {"certify": certify.__version__, **versions},
    }
    stages = {"a": loaded.a.second_reading, "b": loaded.b.second_reading}
    if any(stages.values()):
        evidence["usdParser"] = {side: outcome for side, outcome in stages.items() if outcome}
    grade = "exact" if found.exact else "bounded"
    return Evidence(gauge, grade, evidence, [*misread, *found.objections])


def _mjcf_documents(loaded: Loaded) -> Iterator[Element]:
    """The XML that MuJoCo's parser may have read. Attached models are no part of a `root`."""
    for side in (loaded.a, loaded.b):
        if side.root is not None:
            yield side.root
        for path in side.files.paths[1:] if side.format == MJCF else ():
            text = side.files.disk.read(path, files.MAX_ASSET_BYTES)
            if b"<mujoco" in text:
                yield xml.parse(text, path)


def _second_reading(side: Description) -> Reading:
    text = etree.tostring(side.root, encoding="unicode")
    return aside.call(aside.SECOND_READING, text, side.mechanism)


def partial_map(pair: Comparison) -> GaugeMap | None:
    """As much of a map as a witness that fails gives; None unless all the joints are paired."""
    links = [(pair.a.links[n], pair.b.links[entry.b]) for n, entry in pair.witness.links.items()]
    if not len(links) == len(pair.a.links) == len(pair.b.links):
        return None
    if any(link.type != other.type for link, other in links):
        return None
    kinds = {Layer.ACTUATION: "actuator", Layer.SENSORS: "sensor"}
    layers = [layer for layer in pair.layers if layer in kinds and _are_paired(pair, kinds[layer])]
    return gauge_map(pair.a, pair.b, pair.witness, layers)


def _are_paired(pair: Comparison, kind: str) -> bool:
    """Whether every part of a kind has a counterpart whose arrays are laid out alike."""
    for number, part in enumerate(pair.a.parts(kind)):
        image = pair.witness.image(Ref(kind, number))
        if image is None or not all(map(pair.witness.image, part.refs)):
            return False
        if (part.type, _widths(part)) != (pair.b[image].type, _widths(pair.b[image])):
            return False
    return len(pair.a.parts(kind)) == len(pair.b.parts(kind))


def _widths(part: object) -> tuple[int, ...]:
    if isinstance(part, Actuator):
        return len(part.ctrl), len(part.act), len(part.force)
    return (len(part.data),) if isinstance(part, Sensor) else ()


def counterexample(
    loaded: Loaded, pair: Comparison, gauge: GaugeMap, layers: set[Layer]
) -> Json | None:
    from certify.verdict.oracles.counterexample import find

    with suppress(SimulationError), _simulating():
        return find(simulated(pair, gauge), (loaded.a.model, loaded.b.model), gauge, layers)
    return None


def rollout(loaded: Loaded, pair: Comparison) -> tuple[Array, Array] | None:
    """Times and position gaps of a free rollout; None unless all the joints are paired."""
    from certify.verdict.oracles.rollout import gaps_over_time

    as_read = pair.a is loaded.a.mechanism and pair.b is loaded.b.mechanism
    if (gauge := partial_map(pair) if as_read else None) is None:
        return None
    with suppress(SimulationError), _simulating():
        models = loaded.a.model, loaded.b.model
        return gaps_over_time(models, gauge, np.random.default_rng(0), _PLOTTED_CONTROLS)
    return None
