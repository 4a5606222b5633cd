"""Make each joint's actuator the servo that a policy expects, within the joint's effort limit."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import mujoco
import numpy as np

from certify.errors import CertifyError
from certify.formats.compiled import versions
from certify.report.wording import counted, some
from certify.transport.simulation import parts
from certify.transport.simulation.stage import SUPPLIED

#: It holds a joint that the policy does not drive, as Menagerie's servos hold the G1's waist.
_HOLDING_STIFFNESS = 500.0

#: An actuator that gives way to another is put into this group, which is switched off.
_SILENT_GROUP = 30

Quantity = Literal["position", "velocity", "torque"]


class NoGainsError(CertifyError):
    """Some driven joints have gains neither in the layout nor in the robot's file."""


@dataclass(frozen=True)
class Drive:
    """What is asked of one joint, in the model's own signs and zeros.

    Attributes:
        rest: Where it is held, unless its `target` is a position.
        target: What the policy sets; None if it only holds still.
        stiffness, damping: None takes the gain of the file's servo.
        armature: It is used only if the file states none.
        spare_gains: The stiffness and damping to use if the file has no servo either.
    """

    rest: float
    target: Quantity | None = None
    stiffness: float | None = None
    damping: float | None = None
    effort_limit: float = math.inf
    armature: float = 0.0
    spare_gains: tuple[float, float] | None = None

    @property
    def has_gains(self) -> bool:
        return self.stiffness is not None or self.damping is not None


class Law(NamedTuple):
    """ctrl[control] = slope * target + intercept."""

    control: int
    slope: float
    intercept: float


class Fitted(NamedTuple):
    """A copy of a model with its servos in place, the law of each, and what was supplied."""

    model: mujoco.MjModel
    laws: dict[str, Law]
    supplied: tuple[str, ...]


class Affine(NamedTuple):
    """torque = gain * ctrl + constant - stiffness * position - damping * velocity."""

    gain: float
    constant: float
    stiffness: float
    damping: float


def affine_of(model: mujoco.MjModel, actuator: int) -> Affine:
    gear = float(model.actuator_gear[actuator, 0])
    has_bias = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
    bias = model.actuator_biasprm[actuator, :3].tolist() if has_bias else [0.0, 0.0, 0.0]
    gain = float(model.actuator_gainprm[actuator, 0])
    return Affine(gear * gain, gear * bias[0], -(gear**2) * bias[1], -(gear**2) * bias[2])


def servos_in(model: mujoco.MjModel) -> dict[str, tuple[float, float]]:
    """The stiffness and damping of each joint that has a position servo."""
    found = {}
    for joint, actuators in parts.actuators_by_joint(model).items():
        laws = [affine_of(model, number) for number in actuators if parts.is_plain(model, number)]
        for law in laws:
            if _follows(law, "position"):
                found[joint] = law.stiffness, law.damping
    return found


def fitted(model: mujoco.MjModel, drives: Mapping[str, Drive]) -> Fitted:
    """`model` has a plain actuator on each of these joints, as `staged` leaves it."""
    model, laws = copy.copy(model), {}
    actuators, followers = parts.actuators_by_joint(model), _followers(model)
    names = [model.actuator(number).name for number in range(versions.actuator_count(model))]
    has_actuators = not all(name.startswith(SUPPLIED) for name in names)
    made, lacking = dict[str, Drive](), list[str]()
    for joint, drive in drives.items():
        plain = [x for x in actuators.get(joint, []) if parts.is_plain(model, x)]
        if not plain and drive.target is None:
            continue
        if not plain:
            raise CertifyError(f"The model has no motor on the joint {joint!r}.")
        actuator = max(plain, key=lambda number: affine_of(model, number).stiffness)
        control = int(versions.field(model, "actuator_ctrladr")[actuator])
        present = affine_of(model, actuator)
        has_servo = _follows(present, drive.target or "position")
        if has_servo and not drive.has_gains:
            laws[joint] = _law_of_servo(control, present, drive)
            _limit(model, actuator, drive.effort_limit)
            continue
        is_unpowered = has_actuators and names[actuator].startswith(SUPPLIED)
        if drive.target is None and not drive.has_gains and (is_unpowered or joint in followers):
            continue
        gains = _gains(drive, present if has_servo else None, _holding_gains(model, joint))
        if gains is None:
            lacking.append(joint)
            continue
        _limit(model, actuator, drive.effort_limit)
        laws[joint] = _make_servo(model, actuator, control, drive, *gains)
        _silence(model, [other for other in actuators[joint] if other != actuator])
        made[joint] = drive
    if lacking:
        raise NoGainsError(
            f"Neither the configuration nor the robot's file has servo gains for {some(lacking)}."
            ' Give them in one more --config file, such as {"stiffness": 40, "damping": 1}.'
        )
    return Fitted(model, laws, (*_described(made), *_steady(model, made)))


def _followers(model: mujoco.MjModel) -> set[str]:
    """The joints that an equality moves along with another."""
    coupled = model.eq_obj1id[model.eq_type == int(mujoco.mjtEq.mjEQ_JOINT)]
    return {model.joint(number).name for number in coupled.tolist()}


def _follows(present: Affine, target: Quantity) -> bool:
    if target == "position":
        return bool(present.gain and present.stiffness > 0)
    return bool(target == "velocity" and present.gain and present.damping and not present.stiffness)


def _law_of_servo(control: int, present: Affine, drive: Drive) -> Law:
    per_target = present.damping if drive.target == "velocity" else present.stiffness
    slope, intercept = per_target / present.gain, -present.constant / present.gain
    if drive.target is None:
        return Law(control, 0.0, slope * drive.rest + intercept)
    return Law(control, slope, intercept)


def _holding_gains(model: mujoco.MjModel, joint: str) -> tuple[float, float]:
    """Critically damped, and no stiffer than the time step can follow on a light link."""
    inertia = float(model.dof_M0[model.joint(joint).dofadr[0]])
    stiffness = min(_HOLDING_STIFFNESS, inertia / (2 * model.opt.timestep) ** 2)
    return stiffness, 2 * math.sqrt(stiffness * inertia)


def _gains(
    drive: Drive, servo: Affine | None, holding: tuple[float, float]
) -> tuple[float, float] | None:
    """The stiffness and the damping, or None if one that is needed is stated nowhere."""
    fallbacks: dict[Quantity | None, tuple[float | None, float | None]] = {
        None: holding,
        "position": (None, None),
        "velocity": (0.0, None),
        "torque": (0.0, 0.0),
    }
    stiffness, damping = fallbacks[drive.target]
    if servo:
        stiffness, damping = servo.stiffness, servo.damping
    elif drive.spare_gains and drive.target in (None, "position"):
        stiffness, damping = drive.spare_gains
    if drive.stiffness is not None:
        stiffness = drive.stiffness
    if drive.damping is not None:
        damping = drive.damping
    return None if stiffness is None or damping is None else (stiffness, damping)


def _limit(model: mujoco.MjModel, actuator: int, effort: float) -> None:
    """Narrow its force range to `effort`, and to what the control range of a motor allows."""
    reach = effort / abs(model.actuator_gear[actuator, 0])
    ranges = [(-reach, reach)]
    if model.actuator_forcelimited[actuator]:
        ranges.append(tuple(model.actuator_forcerange[actuator]))
    control = versions.field(model, "actuator_ctrladr")[actuator]
    present = affine_of(model, actuator)
    is_motor = present.gain and not (present.stiffness or present.damping)
    if is_motor and model.actuator_ctrllimited[control]:
        torques = present.gain * model.actuator_ctrlrange[control] + present.constant
        ranges.append(tuple(sorted(torques / model.actuator_gear[actuator, 0])))
    low, high = max(ends[0] for ends in ranges), min(ends[1] for ends in ranges)
    if math.isfinite(low):
        model.actuator_forcelimited[actuator] = True
        model.actuator_forcerange[actuator] = low, high


def _make_servo(
    model: mujoco.MjModel,
    actuator: int,
    control: int,
    drive: Drive,
    stiffness: float,
    damping: float,
) -> Law:
    """Its control becomes the torque that it would exert at position zero and at rest."""
    gear = model.actuator_gear[actuator, 0]
    model.actuator_ctrllimited[control] = model.actuator_actlimited[actuator] = False
    model.actuator_biastype[actuator] = mujoco.mjtBias.mjBIAS_AFFINE
    model.actuator_gainprm[actuator, 0] = 1 / gear
    model.actuator_biasprm[actuator, :3] = 0.0, -stiffness / gear**2, -damping / gear**2
    if drive.target == "position":
        return Law(control, stiffness, 0.0)
    slope = {"velocity": damping, "torque": 1.0, None: 0.0}[drive.target]
    return Law(control, slope, stiffness * drive.rest)


def _silence(model: mujoco.MjModel, actuators: list[int]) -> None:
    if actuators:
        model.actuator_group[actuators] = _SILENT_GROUP
        model.opt.disableactuator |= 1 << _SILENT_GROUP


def _described(servos: Mapping[str, Drive]) -> list[str]:
    purposes = Counter[str]()
    for drive in servos.values():
        if drive.has_gains or drive.target in ("velocity", "torque"):
            purposes["with the configuration's gains"] += 1
        elif drive.spare_gains:
            purposes["with the gains of the robot that it was trained on"] += 1
        else:
            purposes["to hold the other joints still"] += 1
    return [f"{counted(count, 'servo')} {purpose}" for purpose, count in purposes.items()]


def _steady(model: mujoco.MjModel, servos: Mapping[str, Drive]) -> list[str]:
    """Keep the servos that were made from shaking their joints apart."""
    supplied = []
    if servos and model.opt.integrator == mujoco.mjtIntegrator.mjINT_EULER:
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        supplied.append("the integrator implicitfast, which keeps those servos stable")
    given = []
    for joint, drive in servos.items():
        number = model.joint(joint).dofadr[0]
        if drive.armature and not model.dof_armature[number]:
            model.dof_armature[number] = drive.armature
            given.append(joint)
    if given:
        mujoco.mj_setConst(model, mujoco.MjData(model))
        supplied.append(f"the configuration's armature on {counted(len(given), 'joint')}")
    return supplied


def start_filters(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """A servo with a filter starts from its control, and not from zero."""
    filtered = np.flatnonzero(model.actuator_actnum == 1)
    plain = [actuator for actuator in filtered.tolist() if parts.is_plain(model, actuator)]
    controls = versions.field(model, "actuator_ctrladr")[plain]
    data.act[model.actuator_actadr[plain]] = data.ctrl[controls]
