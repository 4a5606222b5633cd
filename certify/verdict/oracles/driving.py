"""Drive a MuJoCo model through states that press on its limits and contacts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

EPISODES, STATES_PER_EPISODE, STEPS_BETWEEN = 3, 4, 5
_CONTACT_TRIES = 20

#: Controls go no farther than this into a range that is all but endless.
_FAR = 1e4

#: A state this fast says nothing about a robot.
_BLOWN_UP = 1e3


class State(NamedTuple):
    qpos: Array
    qvel: Array
    act: Array
    ctrl: Array
    force: Array


def load(model: mujoco.MjModel, data: mujoco.MjData, state: State) -> None:
    mujoco.mj_resetData(model, data)
    data.qpos, data.qvel, data.act, data.ctrl, data.qfrc_applied = state


def random_controls(model: mujoco.MjModel, random: np.random.Generator) -> Array:
    """Controls that cover each range and sometimes overshoot it."""
    low, high = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, [-1, 1]).T
    low, high = (
        np.maximum(low, np.minimum(high, 0) - _FAR),
        np.minimum(high, np.maximum(low, 0) + _FAR),
    )
    return low + (high - low) * random.uniform(-0.1, 1.1, model.nu)


def states(
    mechanism: Mechanism, model: mujoco.MjModel, random: np.random.Generator
) -> Iterator[State]:
    """States along short driven rollouts, from the pose as written, any pose, and the limits."""
    data = mujoco.MjData(model)
    for episode in range(EPISODES):
        mujoco.mj_resetData(model, data)
        for attempt in range(_CONTACT_TRIES if episode == 1 else 1):
            pose = random_pose(mechanism, model, random, episode == 2, attempt)
            # The pose as written is often singular, with axes or sites that coincide, so leave it a
            # little.
            data.qpos = pose if episode else 0.98 * model.qpos0 + 0.02 * pose
            mujoco.mj_normalizeQuat(model, data.qpos)
            if not _may_touch(mechanism, model) or _touch(mechanism, model, data, random):
                break
        data.qvel = random.normal(size=model.nv) * 0.3
        for visit in range(STATES_PER_EPISODE if model.nv < 200 else 1):
            if visit and not _stepped(model, data):
                break
            data.ctrl = random_controls(model, random)
            data.qfrc_applied = random.normal(size=model.nv) * model.dof_M0
            fields = data.qpos, data.qvel, data.act, data.ctrl, data.qfrc_applied
            yield State(*(field.copy() for field in fields))


def _stepped(model: mujoco.MjModel, data: mujoco.MjData) -> bool:
    """Step to the next state, unless the run blows up. MuJoCo can crash on the step after that."""
    for _ in range(STEPS_BETWEEN):
        mujoco.mj_step(model, data)
        if not np.abs(data.qvel).max(initial=0) < mujoco.mjMAXVAL:
            return False
    return bool(np.abs(data.qvel).max(initial=0) < _BLOWN_UP)


def random_pose(
    mechanism: Mechanism,
    model: mujoco.MjModel,
    random: np.random.Generator,
    at_limits: bool = False,
    boldness: int = 0,
) -> Array:
    qpos: Array = model.qpos0.copy()
    for index, link in enumerate(mechanism.links):
        place = link.joint.qpos
        if not place:
            continue
        if not link.is_scalar:
            qpos[place.stop - 4 : place.stop] = spatial.quaternion_of(
                spatial.random_rotation(random)
            )
            continue
        reach = 2.0 if link.type == "hinge" else mechanism.link_scales[index] * (1 + boldness)
        low, high = link.joint.range or (link.ref - reach, link.ref + reach)
        low, high = (
            max(low, min(high, link.ref) - 20 * reach),
            min(high, max(low, link.ref) + 20 * reach),
        )
        share = random.uniform(-0.02, 0.02) if at_limits else random.uniform()
        share += at_limits and share > 0
        qpos[place.start] = low + share * (high - low)
    return qpos


def _may_touch(mechanism: Mechanism, model: mujoco.MjModel) -> bool:
    if model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT):
        return False
    if mechanism.collides is None:
        return len(mechanism.geoms) > 1
    return bool(model.npair or mechanism.collides.any())


def _touch(
    mechanism: Mechanism, model: mujoco.MjModel, data: mujoco.MjData, random: np.random.Generator
) -> bool:
    """Move a free body up to a geom that it can hit. Say whether anything is in contact."""
    mujoco.mj_kinematics(model, data)
    free = [link.joint for link in mechanism.links if link.type == "free"]
    if free and mechanism.collides is not None:
        joint = free[random.integers(len(free))]
        ids = np.array([geom.id for geom in mechanism.geoms], dtype=int)
        root = model.dof_bodyid[joint.qvel.start]
        on_body = model.body_rootid[model.geom_bodyid[ids]] == root
        targets = np.flatnonzero(mechanism.collides[on_body].any(axis=0) & ~on_body)
        if len(targets):
            target, ends = random.choice(targets), np.zeros(6)
            nearest, line = np.inf, ends
            for geom in ids[on_body & mechanism.collides[target]]:
                distance = mujoco.mj_geomDistance(model, data, geom, ids[target], 1e3, ends)
                if distance < nearest:
                    nearest, line = distance, ends.copy()
            if 1e-9 < abs(nearest) < 1e3:
                start, depth = joint.qpos.start, 2e-3 * model.stat.extent
                data.qpos[start : start + 3] += (line[3:] - line[:3]) * (1 + depth / nearest)
                mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return bool(data.ncon)
