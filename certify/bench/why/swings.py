"""Plan the standard motion from A alone: where each joint rests, how far it swings, its gains."""

from __future__ import annotations

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from certify.core.model.part import Ref
from certify.formats.compiled import versions
from certify.formats.description import Description
from certify.transport.simulation import parts
from certify.transport.simulation.servos import servos_in
from certify.transport.simulation.stage import SUPPLIED

#: A joint swings this part of the way to each limit, and at most so many radians or metres.
_REACH, _MOST_TURN, _MOST_SLIDE = 0.75, 0.6, 0.2

#: A supplied servo has at least this natural frequency, in rad/s, and sags under the weight that
#: it carries by at most so many radians or metres.
_BANDWIDTH, _SAG = 20.0, {"hinge": 0.1, "slide": 0.01}

#: In seconds. With this much damping for its stiffness, a servo is stable at any usual time step.
_LEAST_LAG = 0.02

_GRAVITY = 9.81


@dataclass(frozen=True)
class Swing:
    """The positions of a joint, or the controls of an actuator.

    Attributes:
        is_in_file: A's file has a servo for it.
        hanging_gains, standing_gains: Stiffness and damping, for a robot that has no servo there.
    """

    rest: float
    lower: float
    upper: float
    is_in_file: bool = True
    hanging_gains: tuple[float, float] = (0.0, 0.0)
    standing_gains: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Swings:
    """`pose` has every hinge and slide. `actuators` are those that are no plain motor or servo."""

    pose: dict[str, float]
    joints: dict[str, Swing]
    actuators: dict[Ref, Swing]


def swings_of(model: mujoco.MjModel, description: Description, has_actuators: bool) -> Swings:
    """`model` is the staged one. With `has_actuators`, joints that have none stay passive."""
    pose, data = _rest_pose(model), mujoco.MjData(model)
    numbers, servos = parts.scalar_joints(model), servos_in(model)
    for name, position in pose.items():
        data.qpos[model.jnt_qposadr[numbers[name]]] = position
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    mujoco.mj_crb(model, data)
    joints = {}
    for name in _driven(model, has_actuators):
        number, rest = numbers[name], pose[name]
        most = _MOST_SLIDE if _is_slide(model, number) else _MOST_TURN
        low, high = model.jnt_range[number] if model.jnt_limited[number] else (-math.inf, math.inf)
        lower, upper = (
            rest - min(most, _REACH * (rest - low)),
            rest + min(most, _REACH * (high - rest)),
        )
        if name in servos:
            gains = [servos[name]] * 2
        else:
            gains = [_gains(model, data, number, stands) for stands in (False, True)]
        joints[name] = Swing(rest, lower, upper, name in servos, *gains)
    return Swings(pose, joints, _swings_of_others(description) if has_actuators else {})


def _is_slide(model: mujoco.MjModel, joint: int) -> bool:
    return bool(model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE)


def _rest_pose(model: mujoco.MjModel) -> dict[str, float]:
    """The first keyframe, or else as written. A joint beyond its range goes to the middle."""
    pose = parts.positions(model, model.key_qpos[0] if model.nkey else model.qpos0)
    for name, number in parts.scalar_joints(model).items():
        low, high = model.jnt_range[number].tolist()
        if model.jnt_limited[number] and not low <= pose[name] <= high:
            pose[name] = (low + high) / 2
    return pose


def _driven(model: mujoco.MjModel, has_actuators: bool) -> list[str]:
    """The joints with a plain actuator, or in a file without any, those that follow no other."""
    numbers = range(versions.actuator_count(model))
    in_file = {n for n in numbers if not model.actuator(n).name.startswith(SUPPLIED)}
    by_joint = parts.actuators_by_joint(model)
    joints = [name for name in parts.scalar_joints(model) if name in by_joint]
    if in_file and has_actuators:
        plain = in_file - set(other_actuators(model))
        return [name for name in joints if plain & set(by_joint[name])]
    followers = model.eq_obj1id[model.eq_type == int(mujoco.mjtEq.mjEQ_JOINT)]
    return [name for name in joints if model.joint(name).id not in followers]


def other_actuators(model: mujoco.MjModel) -> list[int]:
    """Those that are no plain motor or servo of one joint."""
    on_joints = {n for numbers in parts.actuators_by_joint(model).values() for n in numbers}
    numbers = range(versions.actuator_count(model))
    return [n for n in numbers if not (n in on_joints and parts.is_plain(model, n))]


def _gains(
    model: mujoco.MjModel, data: mujoco.MjData, joint: int, stands: bool
) -> tuple[float, float]:
    """Standing, any joint may have to carry the whole robot."""
    body, freedom = model.jnt_bodyid[joint], model.jnt_dofadr[joint]
    unit, row = np.eye(1, model.nv, freedom)[0], np.zeros(model.nv)
    mujoco.mj_mulM(model, data, row, unit)
    inertia, kind = float(row[freedom]), "slide" if _is_slide(model, joint) else "hinge"
    carried = model.body_rootid[body] if stands else body
    lever = (
        np.linalg.norm(data.subtree_com[carried] - data.xanchor[joint]) if kind == "hinge" else 1
    )
    load = _GRAVITY * model.body_subtreemass[carried] * lever
    stiffness = float(max(inertia * _BANDWIDTH**2, load / _SAG[kind]))
    resistance = model.dof_frictionloss[freedom] / _SAG[kind]
    stiffness = max(stiffness, float(resistance + _BANDWIDTH * model.dof_damping[freedom]))
    return stiffness, max(2 * math.sqrt(stiffness * inertia), _LEAST_LAG * stiffness)


def _swings_of_others(description: Description) -> dict[Ref, Swing]:
    """Each sweeps the middle of its control range. One without a range is left at zero."""
    model, swings = description.model, {}
    for number in other_actuators(model):
        actuator = description.mechanism.actuators[number]
        if len(actuator.ctrl) != 1:
            continue
        control = actuator.ctrl[0]
        if model.actuator_ctrllimited[control]:
            low, high = model.actuator_ctrlrange[control].tolist()
            rest, reach = (low + high) / 2, _REACH * (high - low) / 2
            swings[Ref("actuator", number)] = Swing(rest, rest - reach, rest + reach)
    return swings
