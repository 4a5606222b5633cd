"""Work out what a witness does to the simulator's arrays."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.gauge.apply import coordinate
from certify.core.gauge.map import Block, GaugeMap
from certify.core.gauge.witness import Affine, PartMap, Witness
from certify.core.model.layers import Feature, Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator, Buffered, Sensor
from certify.spatial import Array

#: A mocap body's entries in `GaugeMap.mocap`: a position and a quaternion.
_POSE_SIZE = 7


class Change(NamedTuple):
    """What happens to consecutive entries of an array. `Block` explains the fields."""

    matrix: Array
    offset: Array
    lever: Array = spatial.ORIGIN
    unless_zero: bool = False


def gauge_map(a: Mechanism, b: Mechanism, witness: Witness, layers: Collection[Layer]) -> GaugeMap:
    """The map of a witness that pairs every joint, and every part of these layers."""
    blocks = _of_joints(a, b, witness)
    history: list[Block] = []
    if Layer.ACTUATION in layers and Feature.SERVOS not in a.lacks:
        blocks["controls"], blocks["activations"] = [], []
        for number, actuator in enumerate(a.actuators):
            entry = witness.parts[Ref("actuator", number)]
            other = b.actuators[entry.b]
            controls, activations = _inputs(actuator, entry)
            blocks["controls"] += _blocks(actuator, other, actuator.ctrl, other.ctrl, controls)
            blocks["activations"] += _blocks(actuator, other, actuator.act, other.act, activations)
            history += _buffer(actuator, other, controls)
    if Layer.SENSORS in layers:
        blocks["sensors"] = []
        for number, sensor in enumerate(a.sensors):
            twin = b.sensors[witness.parts[Ref("sensor", number)].b]
            readings = [change for _, change in readout(a, b, witness, sensor)]
            blocks["sensors"] += _blocks(sensor, twin, sensor.data, twin.data, readings)
            history += _buffer(sensor, twin, readings)
    mapped = sum(len(block.offset) for block in history)
    if mapped and mapped == _history_size(a) == _history_size(b):
        blocks["history"] = history
    return GaugeMap(
        {name: tuple(entries) for name, entries in blocks.items()}, witness.links[0].b_from_a
    )


def _of_joints(a: Mechanism, b: Mechanism, witness: Witness) -> dict[str, list[Block]]:
    blocks: dict[str, list[Block]] = {"positions": [], "velocities": []}
    places_a, places_b = _mocap_places(a), _mocap_places(b)
    for index, link in enumerate(a.links[1:], 1):
        image = witness.links[index].b
        joint_a, joint_b = link.joint, b.links[image].joint
        position, velocity = joint_motion(a, b, witness, index)
        if link.moves:
            blocks["positions"] += _blocks(joint_a, joint_b, joint_a.qpos, joint_b.qpos, [position])
            blocks["velocities"] += _blocks(
                joint_a, joint_b, joint_a.qvel, joint_b.qvel, [velocity]
            )
        else:
            pose = _blocks(joint_a, joint_b, places_a[index], places_b[image], [position])
            blocks.setdefault("mocap", []).extend(pose)
    return blocks


def _mocap_places(mechanism: Mechanism) -> dict[int, range]:
    links = [index for index, link in enumerate(mechanism.links) if link.type == "mocap"]
    return {link: range(_POSE_SIZE * n, _POSE_SIZE * (n + 1)) for n, link in enumerate(links)}


def _blocks(a: Part, b: Part, in_a: range, in_b: range, changes: list[Change]) -> list[Block]:
    blocks, at = [], 0
    for change in changes:
        blocks.append(Block(a.name, b.name, in_a.start + at, in_b.start + at, *change))
        at += len(change.offset)
    return blocks


def _history_size(mechanism: Mechanism) -> int:
    return sum(len(part.buffer) for part in (*mechanism.actuators, *mechanism.sensors))


def _buffer(a: Buffered, b: Buffered, sample: list[Change]) -> list[Block]:
    """MuJoCo's buffer holds two counters and the samples' times, then the samples."""
    if not a.buffer or len(a.buffer) != len(b.buffer):
        return []
    count = a.history[0]
    return _blocks(a, b, a.buffer, b.buffer, [_scalar(Affine())] * (2 + count) + sample * count)


def _scalar(change: Affine) -> Change:
    return Change(np.array([[float(change.sign)]]), np.array([change.offset + 0.0]))


def _linear(*matrices: Array) -> Change:
    size, at = sum(map(len, matrices)), 0
    whole = np.zeros((size, size))
    for matrix in matrices:
        whole[at : at + len(matrix), at : at + len(matrix)] = matrix
        at += len(matrix)
    return Change(spatial.tidy(whole), np.zeros(size))


def joint_motion(a: Mechanism, b: Mechanism, witness: Witness, index: int) -> tuple[Change, Change]:
    """How a joint's position and its velocity change."""
    link, entry = a.links[index], witness.links[index]
    if link.is_scalar:
        return _scalar(entry.position), _scalar(entry.position.linear)
    parent, spin = witness.links[link.parent], entry.rotation
    if link.type == "ball":
        mounted = b.links[entry.b].parent_from_link[:3, :3]
        left = mounted.T @ parent.rotation @ link.parent_from_link[:3, :3]
        return _linear(spatial.quaternion_product(left, spin.T)), _linear(spin)
    turn = parent.rotation
    matrix = _linear(turn, spatial.quaternion_product(turn, spin.T)).matrix
    shift = np.concatenate([parent.b_from_a[:3, 3], np.zeros(4)])
    lever = spatial.inverse(entry.b_from_a)[:3, 3] + 0.0
    return Change(matrix, shift, lever), _linear(turn, spin)


def _inputs(actuator: Actuator, entry: PartMap) -> tuple[list[Change], list[Change]]:
    """The changes of the controls and the activations. Only a position has an offset."""
    shifted, turned = _scalar(entry.control), _scalar(entry.control.linear)
    if actuator.model != "pid":
        control = turned if actuator.integrates else shifted
        return [control] * len(actuator.ctrl), [shifted] * len(actuator.act)
    slews = bool(actuator.dynamics_parameters and actuator.dynamics_parameters[1])
    controls = [shifted if at == 0 else turned for at in range(len(actuator.ctrl))]
    return controls, [shifted if at == 0 and slews else turned for at in range(len(actuator.act))]


def readout(
    a: Mechanism, b: Mechanism, witness: Witness, sensor: Sensor
) -> Iterator[tuple[str, Change]]:
    """How each block of a sensor's output changes."""
    world = witness.links[0].b_from_a
    for word in sensor.readout:
        if word in ("coordinate", "rate"):
            change = coordinate(witness, a, sensor.refs[0])
            yield word, _scalar(change if word == "coordinate" else change.linear)
        elif word in ("ball quaternion", "ball velocity"):
            position, velocity = joint_motion(a, b, witness, sensor.refs[0].number)
            yield word, position if word == "ball quaternion" else velocity
        elif word in ("vector", "point", "hit point"):
            shift = spatial.ORIGIN if word == "vector" else world[:3, 3]
            yield word, Change(world[:3, :3], shift, unless_zero=word == "hit point")
        elif word in ("quaternion", "own quaternion"):
            turn = world[:3, :3] if word == "quaternion" else spatial.EYE3
            yield word, _linear(spatial.quaternion_product(turn, spatial.EYE3))
        else:
            yield word, _scalar(Affine())
