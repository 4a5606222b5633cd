"""`Correspondence`: the joints and actuators that two robots share. It proves nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from certify import files, spatial
from certify.core.gauge.map import JointMap
from certify.errors import FileError
from certify.files import Json, PathLike
from certify.spatial import Array

FORMAT = "certify.map/1"


@dataclass(frozen=True)
class Side:
    """One robot's arrays.

    Attributes:
        joints: Its hinges and slides in their order, each with its position as the file writes it.
        slides: Which of those slide.
        actuators: In the order of their controls, one name for each control.
    """

    path: str
    joints: Mapping[str, float]
    slides: tuple[str, ...] = ()
    actuators: tuple[str, ...] = ()

    def to_json(self) -> Json:
        return {
            "path": self.path,
            "joints": list(self.joints),
            "defaults": list(self.joints.values()),
            "slides": list(self.slides),
            "actuators": list(self.actuators),
        }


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
    """

    a: Side
    b: Side
    joints: tuple[JointMap, ...]
    actuators: tuple[JointMap, ...] = ()
    guesses: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    root: Array = field(default_factory=lambda: spatial.EYE3)
    world: Array = field(default_factory=lambda: spatial.EYE3)
    differences: tuple[str, ...] = ()

    def to_json(self) -> Json:
        """As in `schemas/map-v1.json`."""
        return {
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

    def save(self, path: PathLike) -> None:
        """Write the map as a JSON file."""
        files.write_json(path, self.to_json())

    @staticmethod
    def load(path: PathLike) -> Correspondence:
        """Read a file that `save` or `certify map` wrote."""
        document = files.read_json(path, "map-v1")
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
        )


def _side(entry: Json, path: PathLike) -> Side:
    if len(entry["joints"]) != len(entry["defaults"]):
        raise FileError(path, "each joint needs one default.")
    joints = dict(zip(entry["joints"], entry["defaults"], strict=True))
    return Side(entry["path"], joints, tuple(entry["slides"]), tuple(entry["actuators"]))


def _pairs(document: Json, key: str, path: PathLike) -> tuple[JointMap, ...]:
    for side in "ab":
        unused = set(document[side][key])
        for name in (entry[side] for entry in document[key]):
            if name not in unused:
                raise FileError(path, f"{name!r} is paired twice, or is not among the {key}.")
            unused.remove(name)
    return tuple(JointMap(e["a"], e["b"], int(e["sign"]), e["offset"]) for e in document[key])
