"""`GaugeMap`: carries states, controls and sensor data from one description to another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from certify import files, spatial
from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.spatial import Array

FORMAT = "certify.gauge-map/1"
_ARRAYS = ("positions", "velocities", "controls", "activations", "sensors", "history", "mocap")


class JointMap(NamedTuple):
    """A hinge or slide: q_b = sign * q_a + offset."""

    a: str
    b: str
    sign: int
    offset: float

    def to_json(self, guesses: Mapping[str, tuple[str, ...]]) -> Json:
        """This joint's entry in a report, with what is a guess about it."""
        return self._asdict() | ({"guess": list(guesses[self.a])} if self.a in guesses else {})


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive entries of one array: x_b = matrix @ x_a + offset.

    Attributes:
        lever: For a free or mocap body, B's body origin in A's body frame. It is added first.
        unless_zero: A reading of all zeros means "nothing there", and stays zero.
    """

    a: str
    b: str
    start_a: int
    start_b: int
    matrix: Array
    offset: Array
    lever: Array = field(default_factory=lambda: spatial.ORIGIN)
    unless_zero: bool = False

    @property
    def in_a(self) -> slice:
        return slice(self.start_a, self.start_a + len(self.offset))

    @property
    def in_b(self) -> slice:
        return slice(self.start_b, self.start_b + len(self.offset))

    def inverse(self) -> Block:
        back = self.matrix.T
        lever = -_spin(self) @ self.lever if self.lever.any() else self.lever
        ends = self.b, self.a, self.start_b, self.start_a
        return Block(*ends, back, -back @ self.offset + 0.0, lever, self.unless_zero)


@dataclass(frozen=True, eq=False)
class GaugeMap:
    """A change of conventions from description A to description B.

    Arrays are laid out as in MuJoCo, along the last axis; any axes before it are a batch.

    Attributes:
        blocks: By array: `positions`, `velocities`, and, where their layers were compared,
            `controls`, `activations` and `sensors`. Robots that have them add `history` and
            `mocap`.
        world: B's world frame from A's, 4 x 4.
    """

    blocks: Mapping[str, tuple[Block, ...]]
    world: Array

    @property
    def joints(self) -> list[JointMap]:
        """Every hinge and slide, in A's order."""
        return [
            JointMap(block.a, block.b, int(block.matrix[0, 0]), float(block.offset[0]))
            for block in self.blocks["positions"]
            if len(block.offset) == 1
        ]

    def positions(self, qpos: ArrayLike) -> Array:
        """Map `qpos`."""
        return self.apply("positions", qpos)

    def velocities(self, qvel: ArrayLike, qpos: ArrayLike | None = None) -> Array:
        """Map `qvel`. A's `qpos` is needed only if the origin of a free body moved."""
        values = self._checked("velocities", qvel)
        for position, start in self._levers:
            swing = np.cross(values[..., start + 3 : start + 6], position.lever)
            values[..., start : start + 3] += _rotated(self._pose(position, qpos), swing)
        return self._apply("velocities", values)

    def torques(self, qfrc: ArrayLike, qpos: ArrayLike | None = None) -> Array:
        """Map generalised forces, keeping their power. `qpos` is as for `velocities`."""
        values = self._checked("velocities", qfrc)
        for position, start in self._levers:
            conjugate = self._pose(position, qpos) * [1, 1, 1, 1, -1, -1, -1]
            force = _rotated(conjugate, values[..., start : start + 3])
            values[..., start + 3 : start + 6] -= np.cross(position.lever, force)
        return self._apply("velocities", values)

    def controls(self, ctrl: ArrayLike) -> Array:
        """Map `ctrl`."""
        return self.apply("controls", ctrl)

    def activations(self, act: ArrayLike) -> Array:
        """Map `act`."""
        return self.apply("activations", act)

    def sensors(self, sensordata: ArrayLike) -> Array:
        """Map `sensordata`. A quaternion may come out negated, which is the same rotation."""
        return self.apply("sensors", sensordata)

    def history(self, history: ArrayLike) -> Array:
        """Map `history`, which holds the past samples of delayed controls and sensors."""
        return self.apply("history", history)

    def mocap(self, mocap_pos: ArrayLike, mocap_quat: ArrayLike) -> tuple[Array, Array]:
        """Map `mocap_pos` and `mocap_quat`, which have a row for each mocap body."""
        poses = np.concatenate([np.asarray(mocap_pos), np.asarray(mocap_quat)], axis=-1)
        mapped = self.apply("mocap", poses.reshape(*poses.shape[:-2], -1)).reshape(poses.shape)
        return mapped[..., :3], mapped[..., 3:]

    def apply(self, array: str, values: ArrayLike) -> Array:
        """Map an array other than velocities, by its name in `blocks`."""
        checked = self._checked(array, values)
        for block in self._plans[array][3]:
            if block.lever.any():
                start = block.start_a
                checked[..., start : start + 3] += _rotated(checked[..., block.in_a], block.lever)
        return self._apply(array, checked)

    def inverse(self) -> GaugeMap:
        """The map from B to A."""
        return GaugeMap(
            {
                array: tuple(sorted(map(Block.inverse, blocks), key=lambda block: block.start_a))
                for array, blocks in self.blocks.items()
            },
            spatial.inverse(self.world),
        )

    def then(self, other: GaugeMap) -> GaugeMap:
        """This map from A to B, followed by one from B to C."""
        result = {}
        for array in (array for array in self.blocks if array in other.blocks):
            onward = {(b.a, b.start_a, len(b.offset)): b for b in other.blocks[array]}
            ends = [(b.b, b.start_b, len(b.offset)) for b in self.blocks[array]]
            if set(ends) != set(onward):
                raise CertifyError(f"The second map does not start where the first ends: {array}.")
            pairs = zip(self.blocks[array], ends, strict=True)
            result[array] = tuple(self._joined(first, onward[end]) for first, end in pairs)
        return GaugeMap(result, other.world @ self.world)

    def of(self, array: str) -> tuple[Block, ...]:
        """The blocks of one array."""
        if array not in self.blocks:
            why = "the robot has none, or " if array in ("history", "mocap") else ""
            raise CertifyError(
                f"This map says nothing of {array}: {why}that layer was not compared."
            )
        return self.blocks[array]

    def to_json(self) -> Json:
        """As in `schemas/gauge-map-v1.json`."""
        arrays = {array: list(map(_block_json, blocks)) for array, blocks in self.blocks.items()}
        return {"format": FORMAT, "world": self.world.tolist(), **arrays}

    def save(self, path: PathLike) -> None:
        """Write the map as a JSON file."""
        files.write_json(path, self.to_json())

    @staticmethod
    def load(path: PathLike) -> GaugeMap:
        """Read a file that `save` wrote."""
        return GaugeMap.from_json(files.read_json(path, "gauge-map-v1"), path)

    @staticmethod
    def from_json(document: Json, path: PathLike = "gauge map") -> GaugeMap:
        """Read a document that follows the schema `gauge-map-v1`."""
        arrays = [array for array in _ARRAYS if array in document]
        blocks = {array: tuple(_block(e, path) for e in document[array]) for array in arrays}
        for array, entries in blocks.items():
            for places in ([b.in_a for b in entries], [b.in_b for b in entries]):
                places.sort(key=lambda place: place.start)
                if [p.start for p in places] != [0, *(p.stop for p in places)][:-1]:
                    raise FileError(path, f"its {array} overlap or leave gaps.")
        free = [(b.a, 6) for b in blocks["positions"] if len(b.offset) == 7]
        moving = {(b.a, len(b.offset)) for b in blocks["velocities"]}
        if not moving.issuperset(free):
            raise FileError(path, "a free joint has positions but no velocities.")
        return GaugeMap(blocks, np.array(document["world"], dtype=float))

    def _joined(self, first: Block, second: Block) -> Block:
        lever = first.lever
        if second.lever.any():
            lever = lever + _spin(first).T @ second.lever
        matrix, offset = second.matrix @ first.matrix, second.matrix @ first.offset + second.offset
        ends: dict[str, Any] = {"b": second.b, "start_b": second.start_b}
        return replace(first, matrix=matrix, offset=offset, lever=lever, **ends)

    def _velocity_block(self, position: Block) -> Block:
        return next(b for b in self.blocks["velocities"] if (b.a, len(b.offset)) == (position.a, 6))

    @cached_property
    def _levers(self) -> list[tuple[Block, int]]:
        moved = [block for block in self.blocks["positions"] if block.lever.any()]
        return [(block, self._velocity_block(block).start_a) for block in moved]

    def _pose(self, position: Block, qpos: ArrayLike | None) -> Array:
        if qpos is None:
            raise CertifyError(f"The origin of the free joint {position.a!r} moved. Pass qpos too.")
        return self._checked("positions", qpos)[..., position.in_a]

    def _checked(self, array: str, values: ArrayLike) -> Array:
        self.of(array)
        result, size = np.array(values, dtype=float), len(self._plans[array][0])
        if result.shape[-1:] != (size,):
            raise CertifyError(f"Expected {size} {array} along the last axis, not {result.shape}.")
        return result

    @cached_property
    def _plans(self) -> dict[str, tuple[Any, Array, Array, list[Block]]]:
        """Per array: index, sign and offset for the single entries, then the larger blocks."""
        plans = {}
        for array, blocks in self.blocks.items():
            size = sum(len(block.offset) for block in blocks)
            index, sign, offset = np.zeros(size, dtype=int), np.ones(size), np.zeros(size)
            for block in blocks:
                at = block.start_b
                index[at], sign[at], offset[at] = block.start_a, block.matrix[0, 0], block.offset[0]
            plans[array] = index, sign, offset, [b for b in blocks if len(b.offset) > 1]
        return plans

    def _apply(self, array: str, values: Array) -> Array:
        index, sign, offset, larger = self._plans[array]
        result: Array = values[..., index] * sign + offset
        for block in larger:
            entries = values[..., block.in_a]
            present = entries.any(axis=-1, keepdims=True) if block.unless_zero else 1.0
            result[..., block.in_b] = entries @ block.matrix.T + block.offset * present
        return result


def _spin(pose: Block) -> Array:
    """The rotation from a free or mocap body's frame in A to its frame in B."""
    unturned_in_b = spatial.rotation_of(pose.matrix[3:, 3])
    spin: Array = unturned_in_b.T @ pose.matrix[:3, :3]
    return spin


def _rotated(pose: Array, vector: Array) -> Array:
    """Turn vectors by the quaternions of free-joint positions."""
    quaternion = pose[..., 3:] / np.linalg.norm(pose[..., 3:], axis=-1, keepdims=True)
    twice = 2 * np.cross(quaternion[..., 1:], vector)
    return vector + quaternion[..., :1] * twice + np.cross(quaternion[..., 1:], twice)


def _block_json(block: Block) -> Json:
    entry: Json = {"a": block.a, "b": block.b, "startA": block.start_a, "startB": block.start_b}
    if len(block.offset) == 1:
        return entry | {"sign": int(block.matrix[0, 0]), "offset": float(block.offset[0])}
    entry |= {"matrix": block.matrix.tolist(), "shift": block.offset.tolist()}
    if block.lever.any():
        entry["lever"] = block.lever.tolist()
    return entry | ({"unlessZero": True} if block.unless_zero else {})


def _block(entry: Json, path: PathLike) -> Block:
    single = "matrix" not in entry
    rows = [[entry["sign"]]] if single else entry["matrix"]
    shift = [entry["offset"]] if single else entry["shift"]
    if {len(rows), *map(len, rows)} != {len(shift)} or ("lever" in entry and len(shift) != 7):
        raise FileError(path, f"the sizes in the block for {entry['a']!r} do not agree.")
    matrix = np.array(rows, dtype=float)
    if np.abs(matrix).max() > 2 or not np.allclose(matrix @ matrix.T, np.eye(len(rows))):
        raise FileError(path, f"the block for {entry['a']!r} rescales, which no convention does.")
    return Block(
        entry["a"],
        entry["b"],
        int(entry["startA"]),
        int(entry["startB"]),
        matrix,
        np.array(shift, dtype=float),
        np.array(entry.get("lever", spatial.ORIGIN), dtype=float),
        entry.get("unlessZero", False),
    )
