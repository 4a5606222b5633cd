"""`certify.map`: which joints and actuators correspond, whether or not two robots are the same."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from certify.core.gauge.correspondence import Correspondence
from certify.core.gauge.map import JointMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import LAYERS, Layer
from certify.core.model.mechanism import Mechanism
from certify.errors import CertifyError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.formats.pairing import Loaded, paired
from certify.report.model import Report
from certify.report.wording import some
from certify.transport.name_lists import NameList, Robot, from_names, names_in, path_of, to_names
from certify.transport.sides import frames_of, root_turn, side_of
from certify.verdict.deciding import compare
from certify.verdict.findings import overview
from certify.verdict.findings.controls import shared_controls
from certify.verdict.request import TOLERANCE, Request


def map(
    a: Robot,
    b: Robot,
    *,
    order_a: str = "file",
    order_b: str = "file",
    match: str = "auto",
    map: PathLike | Json | None = None,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    **reading: Unpack[Reading],
) -> Correspondence:
    """Pair the joints and actuators of any two descriptions. The result is never a certificate.

    One side may be a list of joint names, or a `.txt` or `.json` file of them. Its joints have the
    other side's names, signs and zeros, but for those in `map`.

    Args:
        order_a, order_b: How a description's joints are laid out in its arrays: as in the `file`,
            `breadth-first` as Isaac Sim has them, or `alphabetical`.
        match, map, packages, base, reading: As in `check`.

    Raises:
        CertifyError: A file cannot be used, a name is unknown or repeated, or no joint was paired.
    """
    settings = Settings(packages or {}, base, **reading)
    request = Request.of(None, TOLERANCE, match, base, 0, map)
    first, second = (names_in(robot) or load(path_of(robot), settings) for robot in (a, b))
    if isinstance(first, Description) and isinstance(second, Description):
        return _between(paired(first, second, settings), request, order_a, order_b)
    if isinstance(first, Description) and isinstance(second, list):
        return to_names(first, order_a, NameList(path_of(b), second), request.joints)
    if isinstance(first, list) and isinstance(second, Description):
        return from_names(NameList(path_of(a), first), second, order_b, request.joints)
    raise CertifyError("One side must be a robot description, not a list of names.")


def _between(loaded: Loaded, request: Request, order_a: str, order_b: str) -> Correspondence:
    sides = side_of(loaded.a, order_a), side_of(loaded.b, order_b)
    layers = tuple(x for x in LAYERS if x not in loaded.a.blocked and x not in loaded.b.blocked)
    report = compare(loaded, replace(request, layers=layers, counterexample=False))
    if not report.joints or report.alignment is None:
        why = getattr(report, "reason", "neither has a hinge or a slide")
        raise CertifyError(f"No joints of {loaded.a.path} and {loaded.b.path} were paired: {why}.")
    pair = report.alignment.pair
    controls = tuple(shared_controls(pair))
    differences = _differences(report, pair, loaded.a.mechanism, loaded.b.mechanism, controls)
    return Correspondence(
        *sides,
        report.joints,
        controls,
        _unsettled(report.guesses, request.joints),
        root_turn(pair),
        pair.witness.links[0].rotation,
        tuple(differences),
        frames_of(report.alignment),
    )


def _unsettled(
    guesses: Mapping[str, tuple[str, ...]], given: Sequence[Json]
) -> dict[str, tuple[str, ...]]:
    """What the user has stated is no guess."""
    stated = {(entry["a"], "sign") for entry in given if "sign" in entry}
    stated |= {(entry["a"], "zero") for entry in given if {"offset", "offsetDegrees"} & set(entry)}
    remaining = {
        joint: tuple(word for word in words if (joint, word) not in stated)
        for joint, words in guesses.items()
    }
    return {joint: words for joint, words in remaining.items() if words}


def _differences(
    report: Report, pair: Comparison, a: Mechanism, b: Mechanism, controls: tuple[JointMap, ...]
) -> Iterator[str]:
    if report:
        return
    yield f"total mass: {overview.total_mass(a):.4g} kg in A, {overview.total_mass(b):.4g} kg in B"
    yield f"worst tip error: {1000 * overview.tip_error(pair):.3g} mm"
    topics = {
        "ranges": ("range",),
        "gains": ("gain", "bias", "gear"),
        "effort limits": ("effort", "force_range"),
    }
    leading = [(found.a, x.gap.field) for found in report.differences for x in found.failures[:1]]
    for topic, fields in topics.items():
        names = [name for name, field in leading if field in fields]
        if names:
            yield f"{topic} differ at {some(list(dict.fromkeys(filter(None, names))))}"
    of_joints = [found for found in report.differences if found.kind == "joint"]
    passive = [found.quantity for found in of_joints if found.layer == Layer.PASSIVE]
    if passive:
        yield f"the joints differ in {some(list(dict.fromkeys(passive)))}"
    paired_controls = {control.a for control in controls}
    lone = [actuator.name for actuator in a.actuators if actuator.name not in paired_controls]
    if b.actuators and lone:
        yield f"no control of B means the same as {some(lone)}"
    if report.symmetries > 1:
        yield f"{report.symmetries} symmetric maps fit as well. Check this one, or give --map"
