"""`Correspondence`: the joints and actuators that two robots share. It proves nothing."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from certify import files, spatial
from certify.core.gauge.map import JointMap
from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.spatial import Array

FORMAT = "certify.map/1"


#: `floating`: both robots have a free root. `unattached`: neither file says how its root is
#: mounted, so that the root stands for the world. `fixed`: the roots' poses do not correspond.
Base = Literal["floating", "unattached", "fixed"]


@dataclass(frozen=True)
class Side:
    """One robot's arrays.

    Attributes:
        joints: Its hinges and slides in their order, each with its position as the file writes it.
        slides: Which of those slide.
        actuators: In the order of their controls, one name for each control.
        ranges: The limits of the joints that have some. None if the map does not know them.
        order: The rule that put the joints in their order.
        up: The world's z axis in the root's frame, where the file puts the root.
    """

    path: str
    joints: Mapping[str, float]
    slides: tuple[str, ...] = ()
    actuators: tuple[str, ...] = ()
    ranges: Mapping[str, tuple[float, float]] | None = None
    order: str = "file"
    up: tuple[float, ...] = (0.0, 0.0, 1.0)

    def to_json(self) -> Json:
        document: Json = {
            "path": self.path,
            "joints": list(self.joints),
            "defaults": list(self.joints.values()),
            "slides": list(self.slides),
            "actuators": list(self.actuators),
            "order": self.order,
            "up": list(self.up),
        }
        if self.ranges is not None:
            document["ranges"] = {name: list(limits) for name, limits in self.ranges.items()}
        return document


@dataclass(frozen=True, eq=False)
class Frames:
    """What a pose needs beside the turns `root` and `world`: point_b = turn @ point_a + shift.

    Attributes:
        links_move: Some link has another frame in B than in A.
    """

    base: Base = "floating"
    root_shift: Array = field(default_factory=lambda: spatial.ORIGIN)
    world_shift: Array = field(default_factory=lambda: spatial.ORIGIN)
    links_move: bool = False

    def to_json(self) -> Json:
        return {
            "base": self.base,
            "rootShift": self.root_shift.tolist(),
            "worldShift": self.world_shift.tolist(),
            "linksMove": self.links_move,
        }

    @staticmethod
    def from_json(entry: Json) -> Frames:
        shifts = (np.array(entry[key], dtype=float) for key in ("rootShift", "worldShift"))
        root_shift, world_shift = shifts
        return Frames(entry["base"], root_shift, world_shift, entry["linksMove"])


@dataclass(frozen=True, eq=False)
class Correspondence:
    """What `certify.map` returns. Either robot may have joints and actuators that the other lacks.

    Attributes:
        joints: q_b = sign * q_a + offset, for each shared hinge and slide.
        actuators: Likewise for the controls that mean the same on both robots.
        guesses: For some joints of A, which of `sign` and `zero` nothing settles.
        root: Turns a vector in the frame of A's base into the frame of B's, 3 x 3.
        world: Likewise for the world's frame.
        differences: What differs that matters to a policy, in words.
        frames: None for a saved map that holds only the turns.
        saved_as: The file that it was read from.
    """

    a: Side
    b: Side
    joints: tuple[JointMap, ...]
    actuators: tuple[JointMap, ...] = ()
    guesses: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    root: Array = field(default_factory=lambda: spatial.EYE3)
    world: Array = field(default_factory=lambda: spatial.EYE3)
    differences: tuple[str, ...] = ()
    frames: Frames | None = None
    saved_as: str | None = None

    def require_settled(self, joints: Collection[str] | None = None) -> None:
        """Refuse to go on if a sign or a zero is a guess, among these joints of A or among all."""
        guessed = [joint for joint in self.joints if joint.a in self.guesses]
        guessed = [joint for joint in guessed if joints is None or joint.a in joints]
        if not guessed:
            return
        doubts = "; ".join(
            f"the {' and '.join(self.guesses[joint.a])} of {joint.a}"
            f" (sign {joint.sign:+}, offset {joint.offset:.6g})"
            for joint in guessed
        )
        saved = self.saved_as or "map.json"
        command = ["certify", "map", self.a.path, self.b.path, "--map", saved]
        for flag, side in (("--order-a", self.a), ("--order-b", self.b)):
            if side.order != "file":
                command += [flag, side.order]
        place = saved if self.saved_as else f"the map, saved as {saved},"
        raise CertifyError(
            f"The map only guesses {doubts}. Correct {place} where it is wrong, and use the map"
            f" that this line writes:\n  {shlex.join([*command, '-o', 'settled.json'])}"
        )

    def to_json(self) -> Json:
        """As in `schemas/map-v1.json`."""
        document = {
            "format": FORMAT,
            "certified": False,
            "a": self.a.to_json(),
            "b": self.b.to_json(),
            "joints": [joint.to_json(self.guesses) for joint in self.joints],
            "actuators": [actuator._asdict() for actuator in self.actuators],
            "root": self.root.tolist(),
            "world": self.world.tolist(),
            "differences": list(self.differences),
        }
        if self.frames:
            document["frames"] = self.frames.to_json()
        return document

    def save(self, path: PathLike) -> None:
        """Write the map as a JSON file."""
        files.write_json(path, self.to_json())

    @staticmethod
    def load(path: PathLike) -> Correspondence:
        """Read a file that `save` or `certify map` wrote."""
        return Correspondence.from_json(files.read_json(path, None), path)

    @staticmethod
    def from_json(document: Json, path: PathLike) -> Correspondence:
        files.validate(document, path, "map-v1")
        a, b = (_side(document[side], path) for side in "ab")
        guesses = {e["a"]: tuple(e["guess"]) for e in document["joints"] if "guess" in e}
        root, world = (np.array(document[key], dtype=float) for key in ("root", "world"))
        if not all(np.allclose(turn @ turn.T, spatial.EYE3, atol=1e-6) for turn in (root, world)):
            raise FileError(path, "its root or its world is no rotation.")
        return Correspondence(
            a,
            b,
            _pairs(document, "joints", path),
            _pairs(document, "actuators", path),
            guesses,
            root,
            world,
            tuple(document["differences"]),
            Frames.from_json(document["frames"]) if "frames" in document else None,
            os.fspath(path),
        )


def _side(entry: Json, path: PathLike) -> Side:
    if len(entry["joints"]) != len(entry["defaults"]):
        raise FileError(path, "each joint needs one default.")
    side = Side(
        entry["path"],
        dict(zip(entry["joints"], entry["defaults"], strict=True)),
        tuple(entry["slides"]),
        tuple(entry["actuators"]),
        order=entry.get("order", Side.order),
        up=tuple(entry.get("up", Side.up)),
    )
    if "ranges" not in entry:
        return side
    return replace(
        side, ranges={name: (low, high) for name, (low, high) in entry["ranges"].items()}
    )


def _pairs(document: Json, key: str, path: PathLike) -> tuple[JointMap, ...]:
    for side in "ab":
        unused = set(document[side][key])
        for name in (entry[side] for entry in document[key]):
            if name not in unused:
                raise FileError(path, f"{name!r} is paired twice, or is not among the {key}.")
            unused.remove(name)
    return tuple(JointMap(e["a"], e["b"], int(e["sign"]), e["offset"]) for e in document[key])
