"""The maps that `Transport` takes, in one form."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from certify import files, spatial
from certify.core.gauge.correspondence import FORMAT, Correspondence
from certify.core.gauge.map import Block, GaugeMap, JointMap
from certify.core.gauge.symmetry import Symmetry
from certify.errors import CertifyError, UnknownNameError
from certify.files import PathLike
from certify.report.model import Equivalent, Report
from certify.spatial import Array
from certify.verdict.verification import Verification

AnyMap = Verification | Report | GaugeMap | Correspondence | Symmetry | PathLike


class Extra(NamedTuple):
    """An entry that only one robot has: its place in its own array, and its default."""

    place: int
    default: float


@dataclass(frozen=True)
class Entries:
    """One of the robots' arrays."""

    blocks: Sequence[Block]
    only_a: Sequence[tuple[str, Extra]] = ()
    only_b: Sequence[tuple[str, Extra]] = ()


@dataclass(frozen=True, eq=False)
class Source:
    """A map as the terms read it.

    Attributes:
        arrays: `joints`, and where the map has them, `controls` and `sensors`.
        root: The turn of the base's frame; None if the robot has no free joint.
        is_self_map: It is a symmetry, so that B's arrays are laid out as A's are.
        root_shift: The origin of A's base in the frame of B's.
    """

    map: GaugeMap | Correspondence
    world: Array
    root: Array | None
    arrays: Mapping[str, Entries] = field(default_factory=dict)
    is_self_map: bool = False
    root_shift: Array = field(default_factory=lambda: spatial.ORIGIN)

    @property
    def is_mirror(self) -> bool:
        return bool(np.linalg.det(self.world) < 0)

    def entries(self, array: str) -> Entries:
        if array not in self.arrays:
            raise CertifyError(
                f"This map says nothing of {array}: they differ, or were not compared."
            )
        return self.arrays[array]


def source_of(given: AnyMap) -> Source:
    if isinstance(given, str | os.PathLike):
        document = files.read_json(given, None)
        if Symmetry.is_in(document):
            given = Symmetry.load(given)
        elif isinstance(document, dict) and document.get("format") == FORMAT:
            given = Correspondence.load(given)
        else:
            given = GaugeMap.load(given)
    if isinstance(given, Verification | Equivalent):
        given = given.map
    if isinstance(given, GaugeMap):
        return _of_gauge_map(given)
    if isinstance(given, Correspondence):
        return _of_correspondence(given, is_self_map=False)
    if isinstance(given, Symmetry):
        return _of_correspondence(given.map, is_self_map=True)
    raise CertifyError(
        "Transport needs a verified certificate, an `equivalent` report or a map. For robots that"
        " differ, use certify.map."
    )


def with_defaults(source: Source, defaults: Mapping[str, float]) -> Source:
    """With other positions for some of the joints that only one robot has."""
    joints = source.arrays["joints"]
    known = [name for name, _ in (*joints.only_a, *joints.only_b)]
    for name in defaults:
        if name not in known:
            raise UnknownNameError("joint on one robot alone named", name, known)
    only_a, only_b = (
        [(name, Extra(extra.place, defaults.get(name, extra.default))) for name, extra in side]
        for side in (joints.only_a, joints.only_b)
    )
    changed = Entries(joints.blocks, only_a, only_b)
    return replace(source, arrays={**source.arrays, "joints": changed})


def _of_gauge_map(gauge: GaugeMap) -> Source:
    arrays = {x: Entries(gauge.blocks[x]) for x in ("controls", "sensors") if x in gauge.blocks}
    arrays["joints"] = Entries([b for b in gauge.blocks["positions"] if len(b.offset) == 1])
    free = (block.matrix[3:, 3:] for block in gauge.blocks["velocities"] if len(block.offset) == 6)
    root = next(free, None)
    source = Source(gauge, gauge.world[:3, :3], root, arrays)
    if root is None:
        return source
    lever = next(block.lever for block in gauge.blocks["positions"] if len(block.offset) == 7)
    return replace(source, root_shift=-root @ lever + 0.0)


def _of_correspondence(found: Correspondence, is_self_map: bool) -> Source:
    joints = [list(side.joints.items()) for side in (found.a, found.b)]
    arrays = {"joints": _entries(found.joints, *joints)}
    if found.actuators:
        controls = [[(name, 0.0) for name in side.actuators] for side in (found.a, found.b)]
        arrays["controls"] = _entries(found.actuators, *controls)
    shift = found.frames.root_shift if found.frames else spatial.ORIGIN
    return Source(found, found.world, found.root, arrays, is_self_map, shift)


def _entries(
    pairs: Sequence[JointMap], in_a: list[tuple[str, float]], in_b: list[tuple[str, float]]
) -> Entries:
    """`in_a` and `in_b` hold every entry's name and default."""
    place_a, place_b = ({name: at for at, (name, _) in enumerate(side)} for side in (in_a, in_b))
    blocks = [
        Block(a, b, place_a[a], place_b[b], np.array([[float(sign)]]), np.array([float(offset)]))
        for a, b, sign, offset in pairs
    ]

    def extras(side: list[tuple[str, float]], shared: set[str]) -> list[tuple[str, Extra]]:
        return [(x[0], Extra(at, x[1])) for at, x in enumerate(side) if x[0] not in shared]

    return Entries(blocks, extras(in_a, {p.a for p in pairs}), extras(in_b, {p.b for p in pairs}))
