"""Features of a MuJoCo robot that no convention changes, and controls from vectors on its limbs.

A limb is a body. Axis directions, joint zeros, link frames and names change no feature, and another
order of the bodies only reorders the rows. Vectors are in the world's frame, and turn with it.

Rest is the pose with each hinge or slide at its spring's rest, or else in the middle of its range.
A joint with neither has no zero that is physical, and rests where its file writes it.
"""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np

from certify.formats.compiled import versions
from certify.spatial import Array

__all__ = ["controls", "features", "relations"]

#: The columns of a limb's features: its state, and then its description at rest.
STATE, DESCRIPTION = 25, 42

#: What one limb is to another, by the codes that `relations` gives.
RELATIONS = ("self", "parent", "child", "sibling", "torso", "other")

#: In metres. A shorter limb has no direction.
_SHORTEST = 1e-6

_UPPER = np.triu_indices(3)
_HINGE, _SLIDE, _BALL = map(
    int, (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_BALL)
)


class Rest(NamedTuple):
    """A robot at rest, by limb or by limb and joint. An empty place for a joint has a zero axis.

    Attributes:
        quaternion: Each body's orientation.
        limb: From the limb's anchor to its centre of mass.
        drive: The direction in which a joint's motors push it for a positive control.
        per_half_width: 2 over the width of a joint's range; 0 if it has none.
    """

    quaternion: Array
    limb: Array
    description: Array
    axes: Array
    drive: Array
    position: Array
    middle: Array
    per_half_width: Array


class Motion(NamedTuple):
    """A state, by limb or by limb and joint. `twist` is MuJoCo's `cvel`, about `pivot`."""

    com: Array
    quaternion: Array
    twist: Array
    pivot: Array
    position: Array
    speed: Array


def features(model: mujoco.MjModel, data: mujoco.MjData) -> Array:
    """A row of 67 numbers for each body but the world. `data` must have been through `mj_forward`.

    Body 1 is the torso. `docs/evaluator.md` lists the columns.
    """
    bodies, joints = _places(model)
    rest = rest_of(model, bodies, joints)
    return np.hstack([state_of(rest, _motion(model, data, bodies, joints))[0], rest.description])


def controls(model: mujoco.MjModel, data: mujoco.MjData, vectors: Array) -> Array:
    """`ctrl` from one vector for each limb: a joint's motor gets the part along its axis.

    Actuators that drive anything but a hinge or a slide get zero.
    """
    bodies, joints = _places(model)
    axes = state_of(rest_of(model, bodies, joints), _motion(model, data, bodies, joints))[1]
    along = np.zeros(model.njnt + 1)
    along[joints] = np.einsum("ljx,lx->lj", axes, vectors)
    ctrl = np.zeros(model.nu)
    for actuator, joint in _motors(model):
        sense = np.sign(model.actuator_gear[actuator, 0])
        ctrl[versions.field(model, "actuator_ctrladr")[actuator]] = sense * along[joint]
    return ctrl


def relations(model: mujoco.MjModel) -> Array:
    """What limb j is to limb i, as an index into `RELATIONS`."""
    return relations_among(np.arange(1, model.nbody), model.body_parentid[1:])


def relations_among(bodies: Array, parents: Array) -> Array:
    body, other = bodies[:, None], bodies[None, :]
    body_parent, other_parent = parents[:, None], parents[None, :]
    cases = [body == other, body_parent == other, other_parent == body, body_parent == other_parent]
    return np.select([*cases, other == 1], range(len(RELATIONS) - 1), len(RELATIONS) - 1)


def state_of(rest: Rest, motion: Motion, in_limb_frames: bool = False) -> tuple[Array, Array]:
    """The state columns, and the joints' axes. Any axes before the limbs' are a batch."""
    turn = _since(rest.quaternion, motion.quaternion)
    place = motion.com.copy()
    place[..., :2] -= motion.com[..., :1, :2]
    spin = motion.twist[..., :3]
    velocity = motion.twist[..., 3:] + np.cross(spin, motion.com - motion.pivot)
    if in_limb_frames:
        back = turn * [1, -1, -1, -1]
        velocity, spin = _turned(back, velocity), _turned(back, spin)
        limb, axes = rest.limb, rest.axes
    else:
        limb, axes = _turned(turn, rest.limb), _turned(turn[..., None, :], rest.axes)
    within_range = (motion.position - rest.middle) * rest.per_half_width
    amounts = np.stack([motion.speed, within_range, motion.position - rest.position], axis=-2)
    sums = (amounts @ axes).reshape(*place.shape[:-1], 9)
    return np.concatenate([place, velocity, spin, turn, limb, sums], axis=-1), axes


def rest_of(model: mujoco.MjModel, bodies: Array, joints: Array) -> Rest:
    """`joints` has a row of joint ids for each of `bodies`, with -1 in the empty places."""
    data, used = _at_rest(model), joints >= 0
    axes = data.xaxis[joints] * used[..., None]
    low, high = np.moveaxis(model.jnt_range[joints], -1, 0)
    is_limited = used & model.jnt_limited[joints].astype(bool) & (high > low)
    position = data.qpos[model.jnt_qposadr[joints]]
    middle, width = np.where(is_limited, (low + high) / 2, position), (high - low) * is_limited
    gears, strengths = np.zeros((2, model.njnt))
    for actuator, joint in _motors(model):
        gears[joint] += model.actuator_gear[actuator, 0]
        strengths[joint] += abs(model.actuator_gear[actuator, 0])
    com, anchors = data.xipos[bodies], np.array([_anchor(model, data, body) for body in bodies])
    limb, parents = com - anchors, model.body_parentid[bodies]
    squares = (axes[..., :, None] * axes[..., None, :])[..., _UPPER[0], _UPPER[1]]
    columns = [
        com - data.xipos[1],
        limb,
        limb / np.maximum(np.linalg.norm(limb, axis=1, keepdims=True), _SHORTEST),
        (anchors - data.xipos[parents]) * (parents > 0)[:, None],
        _bulk(model)[bodies],
        _lineage(model)[bodies],
        ((middle - position)[..., None] * axes).sum(axis=1),
        *((x[..., None] * squares).sum(axis=1) for x in (used, width, strengths[joints])),
    ]
    per_half_width = np.divide(2, width, out=np.zeros_like(width), where=is_limited)
    joint_fields = axes, np.sign(gears[joints]), position, middle, per_half_width
    return Rest(data.xquat[bodies], limb, np.hstack(columns), *joint_fields)


def _places(model: mujoco.MjModel) -> tuple[Array, Array]:
    joints = np.full((model.nbody, max(model.body_jntnum.max(), 1)), -1)
    for joint in np.flatnonzero(np.isin(model.jnt_type, (_HINGE, _SLIDE))):
        body = model.jnt_bodyid[joint]
        joints[body, joint - model.body_jntadr[body]] = joint
    return np.arange(1, model.nbody), joints[1:]


def _motion(model: mujoco.MjModel, data: mujoco.MjData, bodies: Array, joints: Array) -> Motion:
    return Motion(
        data.xipos[bodies],
        data.xquat[bodies],
        data.cvel[bodies],
        data.subtree_com[model.body_rootid[bodies]],
        data.qpos[model.jnt_qposadr[joints]],
        data.qvel[model.jnt_dofadr[joints]],
    )


def _motors(model: mujoco.MjModel) -> list[tuple[int, int]]:
    """Each actuator on a hinge or slide, with its joint."""
    on_joints = np.flatnonzero(model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT)
    pairs = [(int(actuator), int(model.actuator_trnid[actuator, 0])) for actuator in on_joints]
    return [pair for pair in pairs if model.jnt_type[pair[1]] in (_HINGE, _SLIDE)]


def _at_rest(model: mujoco.MjModel) -> mujoco.MjData:
    data = mujoco.MjData(model)
    for joint in np.flatnonzero(np.isin(model.jnt_type, (_HINGE, _SLIDE))):
        place = model.jnt_qposadr[joint]
        if model.jnt_stiffness[joint]:
            data.qpos[place] = model.qpos_spring[place]
        elif model.jnt_limited[joint]:
            data.qpos[place] = model.jnt_range[joint].mean()
    mujoco.mj_kinematics(model, data)
    return data


def _anchor(model: mujoco.MjModel, data: mujoco.MjData, body: int) -> Array:
    """Where a limb hangs. A hinge's anchor may slide on its axis, so take its nearest point."""
    com, points = data.xipos[body], []
    for joint in np.flatnonzero(model.jnt_bodyid == body):
        anchor, axis = data.xanchor[joint], data.xaxis[joint]
        if model.jnt_type[joint] == _HINGE:
            points.append(anchor + axis * (axis @ (com - anchor)))
        elif model.jnt_type[joint] == _BALL:
            points.append(anchor)
    return np.mean(points or [com], axis=0)


def _bulk(model: mujoco.MjModel) -> Array:
    """Mass, and the least and the largest radius of gyration."""
    mass = model.body_mass[:, None]
    moments = np.sort(model.body_inertia)[:, ::2]
    radii = np.sqrt(np.divide(moments, mass, out=np.zeros_like(moments), where=mass > 0))
    return np.hstack([mass, radii])


def _lineage(model: mujoco.MjModel) -> Array:
    """Depth, flags for the depths 0 to 2, the count of children and the size of the subtree."""
    parents = model.body_parentid
    depths, sizes = np.full(model.nbody, -1), np.ones(model.nbody)
    for body in range(1, model.nbody):
        depths[body] = depths[parents[body]] + 1
    for body in reversed(range(1, model.nbody)):
        sizes[parents[body]] += sizes[body]
    children = np.bincount(parents[1:], minlength=model.nbody)
    return np.column_stack([depths, depths == 0, depths == 1, depths == 2, children, sizes])


def _since(rest: Array, now: Array) -> Array:
    """The quaternion `now * conjugate(rest)`, with its first entry not negative."""
    scalar = (now * rest).sum(axis=-1, keepdims=True)
    vector = rest[..., :1] * now[..., 1:] - now[..., :1] * rest[..., 1:]
    vector += np.cross(rest[..., 1:], now[..., 1:])
    return np.concatenate([scalar, vector], axis=-1) * np.where(scalar < 0, -1.0, 1.0)


def _turned(quaternion: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(quaternion[..., 1:], vectors)
    return vectors + quaternion[..., :1] * twice + np.cross(quaternion[..., 1:], twice)
