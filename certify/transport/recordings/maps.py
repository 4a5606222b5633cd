"""The maps that `convert` takes, in one form."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from certify import files, spatial
from certify.core.gauge.correspondence import Correspondence, Frames, Side
from certify.core.gauge.map import GaugeMap, JointMap
from certify.core.gauge.symmetry import Symmetry
from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.transport.source import AnyMap, source_of
from certify.transport.written import written_joints

#: A hand-written offset of this size is an angle: nobody moves a slide's zero by a metre.
_SURELY_AN_ANGLE = 1.0

#: Turns that agree to this are the same but for the rounding of published files.
_SAME_TURN = 2e-5


@dataclass(frozen=True, eq=False)
class RecordingMap:
    """A map, with what its kind leaves unsaid.

    Attributes:
        is_change: It is hand-written, and names only the joints that change.
        of_unknown_type: The joints of A that may be hinges or slides.
    """

    found: Correspondence
    is_change: bool = False
    of_unknown_type: frozenset[str] = frozenset()

    @cached_property
    def partners(self) -> dict[str, JointMap]:
        return {joint.a: joint for joint in self.found.joints}

    @property
    def moves_base(self) -> bool:
        """Whether the frame of the root or of the world is known to change."""
        found, frames = self.found, self.found.frames or Frames()
        gaps = [found.root - spatial.EYE3, found.world - spatial.EYE3]
        gaps += [frames.root_shift, frames.world_shift]
        return any(np.abs(gap).max() > _SAME_TURN for gap in gaps)

    @property
    def keeps_frames(self) -> bool:
        frames = self.found.frames
        return frames is not None and not frames.links_move and not self.moves_base

    @property
    def keeps_numbers(self) -> bool:
        """Whether it does no more than rename."""
        found = self.found
        return (
            self.keeps_frames
            and _keeps(found.joints, list(found.a.joints), list(found.b.joints))
            and _keeps(found.actuators, list(found.a.actuators), list(found.b.actuators))
        )


def _keeps(pairs: tuple[JointMap, ...], order_a: list[str], order_b: list[str]) -> bool:
    kept = {(pair.a, pair.b) for pair in pairs if pair.sign == 1 and not pair.offset}
    return len(order_a) == len(order_b) and kept == set(zip(order_a, order_b, strict=True))


def recording_map(given: AnyMap | Json) -> RecordingMap:
    if isinstance(given, dict):
        return _of_document(given, "the map")
    if isinstance(given, str | os.PathLike):
        document = files.read_json(given, None)
        if Symmetry.is_in(document):
            return RecordingMap(Symmetry.load(given).map)
        return _of_document(document, given)
    found = source_of(given).map
    return _of_gauge_map(found) if isinstance(found, GaugeMap) else RecordingMap(found)


def _of_document(document: Json, path: PathLike) -> RecordingMap:
    keys = set(document) if isinstance(document, dict) else set()
    if "positions" in keys:
        files.validate(document, path, "gauge-map-v1")
        return _of_gauge_map(GaugeMap.from_json(document, path))
    if "certified" in keys:
        found = Correspondence.from_json(document, path)
        return RecordingMap(found if found.frames else _completed(found, Path(path).parent))
    if keys & {"verdict", "payload"}:
        raise FileError(path, "is a report or a certificate. Save a map with `certify map -o`.")
    files.validate(document, path, "change-v1")
    return _of_change(document["joints"], os.fspath(path))


def _of_change(entries: list[Json], path: str) -> RecordingMap:
    joints = tuple(written_joints(entries))
    side_a = Side(path, {joint.a: 0.0 for joint in joints})
    side_b = Side(path, {joint.b: joint.offset for joint in joints})
    doubtful = (
        entry["a"] for entry in entries if 0 < abs(entry.get("offset", 0)) < _SURELY_AN_ANGLE
    )
    found = Correspondence(side_a, side_b, joints, frames=Frames())
    return RecordingMap(found, is_change=True, of_unknown_type=frozenset(doubtful))


def _of_gauge_map(gauge: GaugeMap) -> RecordingMap:
    joints = [block for block in gauge.blocks["positions"] if len(block.offset) == 1]
    controls = gauge.blocks.get("controls", ())
    side_a = Side(
        "A",
        {block.a: 0.0 for block in sorted(joints, key=lambda block: block.start_a)},
        actuators=tuple(block.a for block in sorted(controls, key=lambda block: block.start_a)),
    )
    side_b = Side(
        "B",
        {block.b: 0.0 for block in sorted(joints, key=lambda block: block.start_b)},
        actuators=tuple(block.b for block in sorted(controls, key=lambda block: block.start_b)),
    )
    actuators = tuple(JointMap(x.a, x.b, int(x.matrix[0, 0]), float(x.offset[0])) for x in controls)
    world, world_shift = gauge.world[:3, :3], gauge.world[:3, 3]
    root, frames = world, Frames("fixed", world_shift, world_shift, links_move=True)
    poses = [block for block in gauge.blocks["positions"] if len(block.offset) == 7]
    twists = [block for block in gauge.blocks["velocities"] if len(block.offset) == 6]
    if len(poses) == 1:
        root = twists[0].matrix[3:, 3:]
        frames = Frames("floating", -root @ poses[0].lever, world_shift, links_move=True)
    found = Correspondence(
        side_a, side_b, tuple(gauge.joints), actuators, {}, root, world, frames=frames
    )
    return RecordingMap(found, of_unknown_type=frozenset(side_a.joints))


def _completed(saved: Correspondence, folder: Path) -> Correspondence:
    """Add the ranges and frames that a saved map lacks, if the files that it names still fit it."""
    for place in (folder, Path()):
        paths = place / saved.a.path, place / saved.b.path
        fresh = _made_again(saved, *paths) if all(map(os.path.isfile, paths)) else None
        if fresh and _agree(saved, fresh):
            side_a = replace(saved.a, ranges=fresh.a.ranges, up=fresh.a.up)
            side_b = replace(saved.b, ranges=fresh.b.ranges, up=fresh.b.up)
            return replace(saved, a=side_a, b=side_b, frames=fresh.frames)
    return saved


def _made_again(saved: Correspondence, a: Path, b: Path) -> Correspondence | None:
    try:
        from certify.transport import mapping

        return mapping.map(a, b, map={"joints": [joint._asdict() for joint in saved.joints]})
    except (CertifyError, ImportError):  # A saved map must work without its files, or MuJoCo.
        return None


def _agree(saved: Correspondence, fresh: Correspondence) -> bool:
    return (
        saved.a.joints == fresh.a.joints
        and saved.b.joints == fresh.b.joints
        and np.allclose([saved.root, saved.world], [fresh.root, fresh.world], atol=_SAME_TURN)
    )
