"""The choices of one check, known to be usable."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from certify import files
from certify.core.model.layers import LAYERS, Layer
from certify.errors import CertifyError, UnknownNameError
from certify.files import Json, PathLike

#: Accepts files that are rounded to 6 digits, and catches a change of 0.1%.
TOLERANCE = 1e-4

#: Below the first, floating-point noise would count. Above the second, the search may miss a map.
_TOLERANCES = (1e-12, 0.01)

MATCHING = ("auto", "names", "structure")
BASES = ("fixed", "floating")


@dataclass(frozen=True)
class Request:
    """`check` explains the fields. `joints` are the entries of its `map`."""

    layers: tuple[Layer, ...] = LAYERS
    tolerance: float = TOLERANCE
    matching: str = "auto"
    base: str | None = None
    seed: int = 0
    joints: tuple[Json, ...] = ()
    counterexample: bool = True

    @staticmethod
    def of(
        only: Iterable[str] | None,
        tolerance: float,
        matching: str = "auto",
        base: str | None = None,
        seed: int = 0,
        map: PathLike | Json | None = None,
    ) -> Request:
        chosen = list(
            LAYERS if only is None else only.split(",") if isinstance(only, str) else only
        )
        for word in chosen or [""]:
            _require("layer", word, LAYERS)
        _require("way of matching", matching, MATCHING)
        if base:
            _require("kind of base", base, BASES)
        if not _TOLERANCES[0] <= tolerance <= _TOLERANCES[1]:
            low, high = _TOLERANCES
            raise CertifyError(f"The tolerance must lie between {low} and {high}, not {tolerance}.")
        layers = tuple(layer for layer in LAYERS if layer in chosen or layer == Layer.KINEMATICS)
        joints = () if map is None else tuple(joint_entries(map))
        return Request(layers, tolerance, matching, base, seed, joints)


def _require(what: str, word: str, known: tuple[str, ...]) -> None:
    if word not in known:
        raise UnknownNameError(what, word, tuple(map(str, known)))


def joint_entries(map: PathLike | Json) -> list[Json]:
    """The joints of a change, a report or a saved gauge map, as in `schemas/change-v1.json`."""
    name = "the map" if isinstance(map, dict) else map
    document = map if isinstance(map, dict) else files.read_json(map, None)
    if isinstance(document, dict) and "positions" in document:
        from certify.core.gauge.map import GaugeMap

        files.validate(document, name, "gauge-map-v1")
        return [joint._asdict() for joint in GaugeMap.from_json(document, name).joints]
    files.validate(document, name, "change-v1")  # A saved `map` has this form too.
    entries: list[Json] = document["joints"]
    return entries
