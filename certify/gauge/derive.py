"""Work out what a witness does to the simulator's arrays."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from certify import spatial
from certify.gauge.map import Block, GaugeMap
from certify.gauge.witness import Witness
from certify.mechanism.model import SCALAR_JOINTS, Mechanism, Part, Ref
from certify.spatial import Array

#: The matrix and the offset of one block.
Affine = tuple[Array, Array]


def gauge_map(a: Mechanism, b: Mechanism, witness: Witness, layers: Collection[str]) -> GaugeMap:
    """The map of a witness that pairs every joint, and every part of these layers."""
    blocks: dict[str, list[Block]] = {"positions": [], "velocities": []}
    for index, link in enumerate(a.links):
        if "qpos" in link.joint.address:
            other = b.links[witness.links[index].b].joint
            position, velocity, lever = joint_motion(a, b, witness, index)
            blocks["positions"].append(_block(link.joint, other, "qpos", 0, position, lever))
            blocks["velocities"].append(_block(link.joint, other, "qvel", 0, velocity))
    if "actuation" in layers:
        blocks["controls"], blocks["activations"] = [], []
        for index, part in enumerate(a.parts["actuator"]):
            other = b.parts["actuator"][witness.parts["actuator", index].b]
            for array, name in (("ctrl", "controls"), ("act", "activations")):
                for at in range(len(part.address.get(array, ()))):
                    change = _input(part, witness, index, array, at)
                    blocks[name].append(_block(part, other, array, at, change))
    if "sensors" in layers:
        blocks["sensors"] = []
        for index, part in enumerate(a.parts["sensor"]):
            other, at = b.parts["sensor"][witness.parts["sensor", index].b], 0
            for word, change in readout(a, b, witness, ("sensor", index)):
                absent = word == "hit point"
                blocks["sensors"].append(
                    _block(part, other, "sensordata", at, change, unless_zero=absent)
                )
                at += len(change[1])
    return GaugeMap({k: tuple(v) for k, v in blocks.items()}, witness.links[0].b_from_a)


def _block(
    a: Part,
    b: Part,
    array: str,
    at: int,
    change: Affine,
    lever: Array = spatial.ORIGIN,
    unless_zero: bool = False,
) -> Block:
    starts = a.address[array].start + at, b.address[array].start + at
    return Block(a.name, b.name, *starts, *change, lever, unless_zero)


def _scalar(sign: int, offset: float = 0.0) -> Affine:
    return np.array([[float(sign)]]), np.array([offset + 0.0])


def _linear(*matrices: Array) -> Affine:
    size, at = sum(map(len, matrices)), 0
    whole = np.zeros((size, size))
    for matrix in matrices:
        whole[at : at + len(matrix), at : at + len(matrix)] = matrix
        at += len(matrix)
    return spatial.tidy(whole), np.zeros(size)


def joint_motion(
    a: Mechanism, b: Mechanism, witness: Witness, index: int
) -> tuple[Affine, Affine, Array]:
    """How a joint's position and velocity change, and the lever of a free joint."""
    link, entry = a.links[index], witness.links[index]
    if link.type in SCALAR_JOINTS:
        return _scalar(entry.sign, entry.offset), _scalar(entry.sign), spatial.ORIGIN
    parent, spin = witness.links[link.parent].b_from_a, entry.b_from_a[:3, :3]
    if link.type == "ball":
        mounted = b.links[entry.b].parent_from_link[:3, :3]
        left = mounted.T @ parent[:3, :3] @ link.parent_from_link[:3, :3]
        return _linear(spatial.quaternion_product(left, spin.T)), _linear(spin), spatial.ORIGIN
    turn = parent[:3, :3]
    matrix, _ = _linear(turn, spatial.quaternion_product(turn, spin.T))
    lever = spatial.inverse(entry.b_from_a)[:3, 3] + 0.0
    return (matrix, np.concatenate([parent[:3, 3], np.zeros(4)])), _linear(turn, spin), lever


def _input(part: Part, witness: Witness, index: int, array: str, at: int) -> Affine:
    """Only what stands for a position has an offset: not an integrator's input, nor a rate."""
    entry = witness.parts["actuator", index]
    if part.values["model"].data == "pid":
        slews = any(part.numbers("dynamics parameters")[1:2])
        shifted = at == 0 and (array == "ctrl" or slews)
    else:
        shifted = array == "act" or part.values["dynamics"].data != "integrator"
    return _scalar(entry.control_sign, entry.control_offset if shifted else 0.0)


def readout(a: Mechanism, b: Mechanism, witness: Witness, ref: Ref) -> Iterator[tuple[str, Affine]]:
    """How each block of a sensor's output changes."""
    part, world = a[ref], witness.links[0].b_from_a
    for word in part.readout:
        if word in ("coordinate", "rate"):
            sign, offset = witness.coordinate(a, b, part.refs[0])
            yield word, _scalar(sign, offset if word == "coordinate" else 0.0)
        elif word in ("ball quaternion", "ball velocity"):
            position, velocity, _ = joint_motion(a, b, witness, part.refs[0][1])
            yield word, position if word == "ball quaternion" else velocity
        elif word in ("vector", "point", "hit point"):
            yield word, (world[:3, :3], spatial.ORIGIN if word == "vector" else world[:3, 3])
        elif word in ("quaternion", "own quaternion"):
            turn = world[:3, :3] if word == "quaternion" else spatial.EYE3
            yield word, _linear(spatial.quaternion_product(turn, spatial.EYE3))
        else:
            yield word, _scalar(1)
