"""How a policy sees a robot: which body is which token, and each joint's sign and zero."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from certify import spatial
from certify.bench.unimal.scene import TOKENS
from certify.core.gauge.map import GaugeMap
from certify.spatial import Array

FEATURES, SLOTS = 52, 2

#: The columns of a token: a body's state and description, then a block for each of two joints.
BODY_STATE, BODY, JOINTS = slice(0, 13), slice(13, 30), slice(30, 52)

#: Within a joint's block: angle, speed, anchor, limits, axis, gear.
ANGLE, SPEED, LIMITS, AXIS, BLOCK = 0, 1, slice(5, 7), slice(7, 10), 11


@dataclass(frozen=True, eq=False)
class View:
    """Arrays by token, and by token and slot.

    Attributes:
        body: The simulated body; 0 on unused tokens.
        parent: The simulated body's parent.
        joint: The simulated hinge, counted from 0; -1 on empty slots.
        motor: Its actuator.
        sign, offset: The policy's angle is sign * q + offset, and its torque turns likewise.
        limits: Of the policy's angle. They scale it, whatever the description columns say.
        description: The tokens with their state columns zero.
    """

    body: Array
    parent: Array
    joint: Array
    motor: Array
    sign: Array
    offset: Array
    limits: Array
    description: Array

    @staticmethod
    def of(model: mujoco.MjModel) -> View:
        """The view that MetaMorph's own code takes, without relying on names or motor order."""
        count = model.nbody - 1
        body, geom = np.arange(1, TOKENS + 1) * (np.arange(TOKENS) < count), model.body_geomadr[1:]
        joint, motor = np.full((TOKENS, SLOTS), -1), np.full((TOKENS, SLOTS), -1)
        description, blocks = np.zeros((TOKENS, FEATURES)), np.zeros((TOKENS, SLOTS, BLOCK))
        columns = [
            model.body_pos[1:],
            model.body_ipos[1:],
            model.body_iquat[1:],
            model.geom_quat[geom],
        ]
        description[:count, BODY] = np.column_stack(
            [*columns, model.body_mass[1:], model.geom_size[geom, :2]]
        )
        for actuator, hinge in enumerate(model.actuator_trnid[:, 0]):
            at = model.jnt_bodyid[hinge] - 1, _slot(model, hinge)
            joint[at], motor[at] = hinge - 1, actuator
            written = model.jnt_pos[hinge], model.jnt_range[hinge], model.jnt_axis[hinge]
            blocks[at][2:] = np.concatenate([*written, model.actuator_gear[actuator, :1]])
        description[:, JOINTS] = blocks.reshape(TOKENS, -1)
        limits = np.where((joint >= 0)[..., None], blocks[..., LIMITS], [0.0, 1.0])
        plain = np.ones((TOKENS, SLOTS)), np.zeros((TOKENS, SLOTS))
        return View(body, model.body_parentid[body], joint, motor, *plain, limits, description)

    def changed(self, order: Array, sign: Array, offset: Array) -> View:
        """The view under other conventions. `sign` and `offset` are by slot, before reordering."""
        used = self.joint >= 0
        sign, offset = np.where(used, sign, 1.0), offset * used
        fields = (
            *(self.body, self.parent, self.joint, self.motor),
            sign * self.sign,
            sign * self.offset + offset,
            np.sort(sign[..., None] * self.limits + offset[..., None]),
            turned(self.description, sign, offset),
        )
        return View(*(field[order] for field in fields))

    def change_to(self, gauge: GaugeMap) -> tuple[Array, Array, Array]:
        """The arguments of `changed` for a map from the simulated description to another."""
        hinges = sorted(gauge.blocks["positions"], key=lambda block: block.start_a)[1:]
        table = np.array([(b.start_b, b.matrix[0, 0], b.offset[0]) for b in hinges])[self.joint]
        places = np.where(self.joint >= 0, table[..., 0], np.inf).min(axis=1)
        return (
            np.concatenate([[0], 1 + np.argsort(places[1:], kind="stable")]),
            table[..., 1],
            table[..., 2],
        )

    def through(self, gauge: GaugeMap) -> View:
        return self.changed(*self.change_to(gauge))

    def in_slots_of(self, other: View) -> View:
        """With each lone hinge in the slot that another view of the robot has it in."""
        is_swapped = ((self.joint >= 0) != (other.joint >= 0)).any(axis=1, keepdims=True)
        fields = {name: getattr(self, name) for name in ("joint", "motor", "sign", "offset")}
        return replace(self, **{n: np.where(is_swapped, x[:, ::-1], x) for n, x in fields.items()})

    def described_as(self, other: View, within_joints: slice | None = None) -> View:
        """With another view's description: all of it, or some columns of each joint's block."""
        if within_joints is None:
            return replace(self, description=other.description)
        description = self.description.copy()
        for start in range(JOINTS.start, JOINTS.stop, BLOCK):
            columns = slice(start + within_joints.start, start + within_joints.stop)
            description[:, columns] = other.description[:, columns]
        return replace(self, description=description)

    def randomised(
        self, kinds: Collection[str], random: np.random.Generator, share: float = 1.0
    ) -> View:
        """What a random rewrite of these kinds would give, without writing one.

        `share` is the chance that it touches each joint, and that it reorders the limbs.
        """
        sign = random.choice([-1.0, 1.0] if "axis" in kinds else [1.0], (TOKENS, SLOTS))
        offset = random.uniform(-1, 1, (TOKENS, SLOTS)) * np.radians(30) * ("zero" in kinds)
        reorders = "order" in kinds
        if share < 1:
            is_kept = random.random((TOKENS, SLOTS)) >= share
            sign[is_kept], offset[is_kept] = 1.0, 0.0
            reorders = reorders and random.random() < share
        order, waiting = [], [0]
        while waiting:
            order.append(waiting.pop())
            children = np.flatnonzero((self.parent == self.body[order[-1]]) & (self.body > 0))
            waiting += (random.permutation(children) if reorders else children[::-1]).tolist()
        return self.changed(np.array([*order, *range(len(order), TOKENS)]), sign, offset)


def turned(tokens: Array, sign: Array, offset: Array) -> Array:
    """Tokens whose joints' description columns have changed sign and zero."""
    result = tokens.copy()
    blocks = tokens[:, JOINTS].reshape(TOKENS, SLOTS, BLOCK).copy()
    limits = np.where(sign[..., None] < 0, -blocks[..., LIMITS][..., ::-1], blocks[..., LIMITS])
    blocks[..., LIMITS] = limits + offset[..., None]
    blocks[..., AXIS] *= sign[..., None]
    result[:, JOINTS] = blocks.reshape(TOKENS, -1) + 0.0
    return result


def _slot(model: mujoco.MjModel, hinge: int) -> int:
    """UNIMAL's x and y hinges are where those axes go when -z is turned onto the limb."""
    body = model.jnt_bodyid[hinge]
    if model.body_jntnum[body] == 2:
        return int(hinge - model.body_jntadr[body])
    limb = model.body_ipos[body]
    frame = spatial.rotation_between(-spatial.EYE3[2], limb / (spatial.norm(limb) or 1.0))
    x, y, _ = np.abs(model.jnt_axis[hinge] @ frame)
    return int(y > x)
