"""`certify.map`: which joints and actuators correspond, whether or not two robots are the same."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from certify import files, spatial
from certify.core.gauge.correspondence import Correspondence, Side
from certify.core.gauge.map import JointMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import LAYERS, Layer
from certify.core.model.mechanism import Mechanism
from certify.errors import CertifyError, FileError, UnknownNameError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.formats.pairing import Loaded, paired
from certify.report.model import Report
from certify.report.wording import some
from certify.spatial import Array
from certify.transport.orders import ordered_links
from certify.verdict.deciding import decide
from certify.verdict.findings import overview
from certify.verdict.findings.controls import shared_controls
from certify.verdict.request import TOLERANCE, Request

Robot = PathLike | Sequence[str]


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
    other side's signs and zeros.

    Args:
        order_a, order_b: How a description's joints are laid out in its arrays: as in the `file`,
            `breadth-first` as Isaac Sim has them, or `alphabetical`.
        match, map, packages, base, reading: As in `check`.

    Raises:
        CertifyError: A file cannot be used, a name is unknown or repeated, or no joint was paired.
    """
    settings = Settings(packages or {}, base, **reading)
    request = Request.of(None, TOLERANCE, match, base, 0, map)
    first, second = (_names(robot) or load(_path(robot), settings) for robot in (a, b))
    if isinstance(first, Description) and isinstance(second, Description):
        found = _between(paired(first, second, settings), request)
        sides = side_of(first, order_a), side_of(second, order_b)
        return replace(found, a=sides[0], b=sides[1])
    if isinstance(first, Description) and isinstance(second, list):
        known = side_of(first, order_a)
        return Correspondence(known, _listed(second, b, known), _namesakes(second))
    if isinstance(first, list) and isinstance(second, Description):
        known = side_of(second, order_b)
        return Correspondence(_listed(first, a, known), known, _namesakes(first))
    raise CertifyError("One side must be a robot description, not a list of names.")


def _path(robot: Robot) -> str:
    return os.fspath(robot) if isinstance(robot, str | os.PathLike) else "a list of names"


def _names(robot: Robot) -> list[str] | None:
    """The joint names, if that is what a side is."""
    suffix = Path(_path(robot)).suffix.lower()
    names: object
    if not isinstance(robot, str | os.PathLike):
        names = list(robot)
    elif suffix == ".json":
        names = files.read_json(robot, None)
    elif suffix in (".txt", ".csv"):
        names = [name.strip() for name in re.split("[,\n]", files.read_text(robot)) if name.strip()]
    else:
        return None
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise FileError(_path(robot), "expected a list of joint names.")
    return names


def _listed(names: list[str], robot: Robot, known: Side) -> Side:
    for name, count in Counter(names).items():
        if name not in known.joints:
            raise UnknownNameError(
                f"hinge or slide in {known.path} named", name, list(known.joints)
            )
        if count > 1:
            raise FileError(_path(robot), f"names the joint {name!r} {count} times. Keep one.")
    slides = tuple(name for name in names if name in known.slides)
    return Side(_path(robot), {name: known.joints[name] for name in names}, slides)


def _namesakes(names: list[str]) -> tuple[JointMap, ...]:
    return tuple(JointMap(name, name, 1, 0.0) for name in names)


def side_of(description: Description, order: str = "file") -> Side:
    mechanism = description.mechanism
    links = ordered_links(mechanism, order)
    return Side(
        description.label,
        {link.joint.name: link.ref for link in links},
        tuple(link.joint.name for link in links if link.type == "slide"),
        tuple(actuator.name for actuator in mechanism.actuators for _ in actuator.ctrl),
    )


def _between(loaded: Loaded, request: Request) -> Correspondence:
    layers = tuple(x for x in LAYERS if x not in loaded.a.blocked and x not in loaded.b.blocked)
    report, pair = decide(loaded, replace(request, layers=layers, counterexample=False))
    if not report.joints:
        why = getattr(report, "reason", "neither has a hinge or a slide")
        raise CertifyError(f"No joints of {loaded.a.path} and {loaded.b.path} were paired: {why}.")
    controls = tuple(shared_controls(pair))
    differences = _differences(report, pair, loaded.a.mechanism, loaded.b.mechanism, controls)
    return Correspondence(
        side_of(loaded.a),
        side_of(loaded.b),
        report.joints,
        controls,
        report.guesses,
        root_turn(pair),
        pair.witness.links[0].rotation,
        tuple(differences),
    )


def root_turn(pair: Comparison) -> Array:
    """The turn of the first free body that has limbs, or else of the world."""
    links = pair.witness.links
    free = (n for n in sorted(links) if pair.a.links[n].type == "free" and pair.a.children[n])
    return spatial.tidy(links[next(free, 0)].rotation)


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
        "effort limits": ("effort", "force range"),
    }
    for topic, quantities in topics.items():
        names = [found.a for found in report.differences if found.quantity in quantities]
        if names:
            yield f"{topic} differ at {some(list(dict.fromkeys(filter(None, names))))}"
    of_joints = [found for found in report.differences if found.kind == "joint"]
    passive = [found.quantity for found in of_joints if found.layer == Layer.PASSIVE]
    if passive:
        yield f"the joints differ in {some(list(dict.fromkeys(passive)))}"
    paired_controls = {control.a for control in controls}
    if b.actuators and (
        lone := [own.name for own in a.actuators if own.name not in paired_controls]
    ):
        yield f"no control of B means the same as {some(lone)}"
    if report.symmetries > 1:
        yield f"{report.symmetries} symmetric maps fit as well. Check this one, or give --map"
