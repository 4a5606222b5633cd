"""Pinocchio's account: Jacobians, mass matrices and bias forces agree under the map."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio as pin

from certify import spatial
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

SAMPLES = 3

#: Pinocchio's workspace grows with the cube of the joint count, so larger robots go in pieces.
WHOLE, _PIECE = 64, 24


@dataclass(frozen=True, eq=False)
class Tree:
    """Links of a mechanism as a Pinocchio model, whose joint positions count from `ref`.

    Attributes:
        ids: The joint that carries each link.
        carriers: Links that only hold the others up. They float freely and have no mass.
    """

    model: Any
    ids: dict[int, int]
    carriers: frozenset[int]

    def velocity(self, link: int) -> slice:
        joint = self.model.joints[self.ids[link]]
        return slice(joint.idx_v, joint.idx_v + joint.nv)


def tree(mechanism: Mechanism, members: set[int]) -> Tree:
    """The model of a set of links that holds every link between any two of them."""
    members = {n for n in members if mechanism.links[n].type not in ("world", "mocap")}
    below: dict[int, list[int]] = {}
    for index in sorted(members):
        below.setdefault(mechanism.links[index].parent, []).append(index)
    carriers = frozenset(below) - members - {0}
    model, ids = pin.Model(), {0: 0}
    waiting = [*sorted(carriers), *below.get(0, [])][::-1]
    while waiting:
        index = waiting.pop()
        link = mechanism.links[index]
        if index in carriers or link.type == "free":
            parent, joint, placement = 0, pin.JointModelFreeFlyer(), spatial.EYE4
        else:
            parent, placement = ids[link.parent], link.parent_from_link
            joint = _JOINTS[link.type](*link.axis.tolist())
        ids[index] = model.addJoint(parent, joint, pin.SE3(np.array(placement)), str(index))
        waiting += below.get(index, [])[::-1]
    for index in members | ({0} if mechanism.root_may_float else set()):
        inertia, body = mechanism.links[index].inertia, pin.Inertia.Zero()
        # Set piece by piece, since the constructor refuses an inertia that no real body has.
        body.mass, body.lever = inertia.mass, np.array(inertia.com)
        body.inertia = (inertia.tensor + inertia.tensor.T) / 2
        model.inertias[ids[index]] = body
    return Tree(model, ids, carriers)


_JOINTS = {
    "hinge": pin.JointModelRevoluteUnaligned,
    "slide": pin.JointModelPrismaticUnaligned,
    "ball": lambda *_: pin.JointModelSpherical(),
}


def trees(pair: Comparison) -> Iterator[tuple[Tree, Tree]]:
    """Models of A and of B that between them cover every link."""
    count = len(pair.a.links)
    step = count if count <= WHOLE else _PIECE
    for start in range(0, count, step):
        members = set(range(start, min(start + step, count)))
        yield tree(pair.a, members), tree(pair.b, {pair.witness.links[n].b for n in members})


def sample(
    pair: Comparison, first: Tree, second: Tree, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """A random configuration of A, the same of B, and the matrix from A's velocities to B's."""
    position_a, position_b = np.zeros(first.model.nq), np.zeros(second.model.nq)
    rates = np.zeros((second.model.nv, first.model.nv))
    for index in list(first.ids)[1:]:
        link, entry = pair.a.links[index], pair.witness.links[index]
        link_b, frame = pair.b.links[entry.b], entry.b_from_a
        at, to = first.model.idx_qs[first.ids[index]], second.model.idx_qs[second.ids[entry.b]]
        block = second.velocity(entry.b), first.velocity(index)
        floats = index in first.carriers or link.type == "free"
        if link.is_scalar and not floats:
            position_a[at] = random.uniform(-3, 3) * (
                1 if link.type == "hinge" else pair.length(index)
            )
            position_b[to] = entry.sign * (position_a[at] + link.ref) + entry.offset - link_b.ref
            rates[block] = entry.sign
            continue
        pose = spatial.pose(spatial.random_rotation(random), random.normal(size=3) * 0.1 * floats)
        left = pair.witness.links[0 if floats else link.parent].b_from_a
        if not floats:
            left = spatial.inverse(link_b.parent_from_link) @ left @ link.parent_from_link
        for vector, start, value in (
            (position_a, at, pose),
            (position_b, to, left @ pose @ spatial.inverse(frame)),
        ):
            numbers = pin.SE3ToXYZQUAT(pin.SE3(value))[0 if floats else 3 :]
            vector[start : start + len(numbers)] = numbers
        rates[block] = pin.SE3(np.array(frame)).action if floats else frame[:3, :3]
    return position_a, position_b, rates


def gaps(
    pair: Comparison, first: Tree, second: Tree, random: np.random.Generator
) -> dict[str, float]:
    """The largest relative gaps over a few random states."""
    result = {"jacobian": 0.0}
    if not first.model.nv:
        return result
    world = pin.SE3(np.array(pair.witness.links[0].b_from_a))
    size = sum(pair.length(index) for index in first.ids) / len(first.ids) ** 0.5
    first.model.gravity.linear = (
        -9.81 * spatial.EYE3[2] if pair.a.gravity is None else 9.81 * pair.a.gravity
    )
    second.model.gravity.linear = world.rotation @ first.model.gravity.linear
    data_a, data_b = first.model.createData(), second.model.createData()
    floor = _inertia_floor(pair, first)
    for _ in range(SAMPLES):
        position_a, position_b, rates = sample(pair, first, second, random)
        jacobian = _columns(pin.computeJointJacobians(first.model, data_a, position_a))
        jacobian_b = _columns(pin.computeJointJacobians(second.model, data_b, position_b))
        apart = np.abs(world.actionInverse @ jacobian_b @ rates - jacobian)
        lever = size + np.abs(jacobian[:3]).max()
        found = {"jacobian": max(apart[:3].max() / lever, apart[3:].max())}
        if Layer.INERTIA in pair.layers:
            mass = np.atleast_2d(pin.crba(first.model, data_a, position_a))
            mass_b = rates.T @ np.atleast_2d(pin.crba(second.model, data_b, position_b)) @ rates
            weight = np.sqrt(np.abs(mass.diagonal()) + floor)
            found["massMatrix"] = (np.abs(mass - mass_b) / np.outer(weight, weight)).max()
            speed = random.normal(size=len(weight))
            bias = pin.nonLinearEffects(first.model, data_a, position_a, speed) / weight
            bias_b = rates.T @ pin.nonLinearEffects(second.model, data_b, position_b, rates @ speed)
            found["biasForces"] = np.abs(bias - bias_b / weight).max() / (
                np.abs(bias).max() + weight.max()
            )
        result = {key: float(np.maximum(found[key], result.get(key, 0.0))) for key in found}
    return result


def _columns(jacobian: Array) -> Array:
    return jacobian.reshape(6, -1)


def _inertia_floor(pair: Comparison, first: Tree) -> Array:
    """Per coordinate, an inertia below which the mass matrix's diagonal is no useful scale."""
    model, floor = first.model, np.full(first.model.nv, 1e-30)
    masses = [abs(inertia.mass) for inertia in model.inertias]
    for index, joint in list(first.ids.items())[:0:-1]:
        masses[model.parents[joint]] += masses[joint]
        floor[first.velocity(index)] += 0.1 * masses[joint] * pair.length(index) ** 2
    return floor
