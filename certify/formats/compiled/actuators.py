"""Actuators: a transmission and a force law each."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.part import Mount, Ref
from certify.core.model.parts import NOWHERE, Actuator
from certify.core.model.quantities import Interval, Numbers
from certify.formats.compiled import versions
from certify.formats.compiled.shapes import frame_mount, point_mount
from certify.formats.compiled.skeleton import Skeleton, word

LAYER = Layer.ACTUATION
_AFFINE = {"none", "fixed", "affine", "integrator", "filter", "filterexact"}

#: The bits of `actuator_ctrlspec` for a PID's inputs, in the order that they take in `ctrl`.
_POSITION, _VELOCITY, _FEEDFORWARD = 1, 2, 4

#: `actuatorgroupdisable` is a bit field that covers the groups up to this one.
_LAST_GROUP = 30


def actuators(skeleton: Skeleton) -> tuple[Actuator, ...]:
    count = versions.actuator_count(skeleton.model)
    return tuple(_actuator(skeleton, index) for index in range(count))


def _actuator(skeleton: Skeleton, index: int) -> Actuator:
    def place(array: str) -> range:
        start = skeleton[f"actuator_{array}adr"][index]
        return (
            range(start, start + skeleton[f"actuator_{array}num"][index]) if start >= 0 else NOWHERE
        )

    group, has_state = skeleton["actuator_group"][index], bool(place("act"))
    is_off = 0 <= group <= _LAST_GROUP and skeleton.model.opt.disableactuator >> group & 1
    activations = skeleton.interval("actuator_actlimited", "actuator_actrange", index)
    part = Actuator(
        name=skeleton.name("actuator", index),
        source=skeleton.source("actuator", index),
        type=word(mujoco.mjtTrn, skeleton["actuator_trntype"][index]),
        ctrl=place("ctrl"),
        act=place("act"),
        force=place("out"),
        buffer=skeleton.buffer("actuator", index, len(place("ctrl"))),
        damping=skeleton["actuator_damping"][index],
        damping_polynomial=skeleton.numbers("actuator_dampingpoly", index),
        armature=skeleton["actuator_armature"][index],
        delay=skeleton["actuator_delay"][index],
        history=skeleton.numbers("actuator_history", index),
        dynamics=word(mujoco.mjtDyn, skeleton["actuator_dyntype"][index]),
        early_activation=bool(skeleton["actuator_actearly"][index]) if has_state else None,
        states=skeleton["actuator_actnum"][index] if has_state else None,
        activation_range=activations if has_state else None,
        force_range=skeleton.interval("actuator_forcelimited", "actuator_forcerange", index),
        enabled=not is_off,
    )
    return _with_transmission(skeleton, index, _with_force_law(skeleton, index, part))


def _with_force_law(skeleton: Skeleton, index: int, part: Actuator) -> Actuator:
    gain_type = word(mujoco.mjtGain, skeleton["actuator_gaintype"][index])
    bias_type = word(mujoco.mjtBias, skeleton["actuator_biastype"][index])
    gain, bias, times = (
        skeleton.numbers(f"actuator_{key}prm", index) for key in ("gain", "bias", "dyn")
    )
    types = {part.dynamics, gain_type, bias_type}
    if "user" in types or skeleton["actuator_plugin"][index] >= 0:
        skeleton.cannot_compare(LAYER, f"actuator {part.name!r} runs user code")
    ranges = [skeleton.interval("actuator_ctrllimited", "actuator_ctrlrange", n) for n in part.ctrl]
    if types <= _AFFINE:
        return replace(
            part,
            gain=gain[:3] if gain_type == "affine" else (gain[0], 0.0, 0.0),
            bias=bias[:3] if bias_type == "affine" else (0.0, 0.0, 0.0),
            time_constant=times[0] if part.dynamics.startswith("filter") else None,
            control_range=ranges[0],
        )
    inputs = skeleton["actuator_ctrlspec"][index]
    part = replace(
        part,
        law=f"gain {gain_type}, bias {bias_type}, inputs {inputs}",
        gain_parameters=_with_muscle_force(skeleton, part, gain) if gain_type == "muscle" else gain,
        bias_parameters=_with_muscle_force(skeleton, part, bias) if bias_type == "muscle" else bias,
        dynamics_parameters=times,
    )
    if types <= {"none", "pid", "affine"} and inputs & _POSITION and not bias[0]:
        return _as_pid(skeleton, part, inputs, ranges)
    lengths = skeleton.numbers("actuator_lengthrange", part.force.start)
    follows_range = gain_type in ("muscle", "fixed") and bias_type in ("muscle", "none")
    return replace(
        part,
        model="rigid",
        input_ranges={number: ends for number, ends in enumerate(ranges, 1) if ends},
        length_range=lengths if "muscle" in types else None,
        zero_of_length=None if follows_range else (0.0,),
    )


def _as_pid(
    skeleton: Skeleton, part: Actuator, inputs: int, ranges: list[Interval | None]
) -> Actuator:
    if part.activation_range:
        skeleton.cannot_compare(LAYER, f"the PID actuator {part.name!r} has an actrange")
    present = [bit for bit in (_POSITION, _VELOCITY, _FEEDFORWARD) if inputs & bit]
    by_input = dict(zip(present, ranges, strict=True))
    return replace(
        part,
        model="pid",
        control_range=by_input[_POSITION],
        velocity_range=by_input.get(_VELOCITY),
        feedforward_range=by_input.get(_FEEDFORWARD),
    )


def _with_muscle_force(skeleton: Skeleton, part: Actuator, parameters: Numbers) -> Numbers:
    """A negative force asks for `scale` over the acceleration that a unit force gives."""
    shortest, longest, force, scale, *rest = parameters
    if force < 0:
        force = scale / max(skeleton["actuator_acc0"][part.force.start], mujoco.mjMINVAL)
    return (shortest, longest, force, 1.0, *rest)


def _with_transmission(skeleton: Skeleton, index: int, part: Actuator) -> Actuator:
    target, other = skeleton["actuator_trnid"][index]
    gear = skeleton["actuator_gear"][part.force.start]
    if part.type == "body":
        return replace(part, groups={"geoms": skeleton.colliders_on(range(target, target + 1))})
    if part.type == "tendon":
        return replace(part, gear=gear[0], refs=(Ref("tendon", target),))
    if part.type == "slidercrank":
        link, slider = skeleton.frame("site", other)
        rail = Mount(LAYER, "slider", link, slider[:3, 3], slider[:3, 2][None])
        crank = point_mount(LAYER, "crank", *skeleton.frame("site", target))
        length = skeleton["actuator_cranklength"][index]
        return replace(part, gear=gear[0], crank_length=length, mounts=(crank, rail))
    if part.type == "site" and other < 0:
        link, site = skeleton.frame("site", target)
        wrench = np.reshape(gear, (2, 3)) @ site[:3, :3].T
        point = site[:3, 3] if any(gear[:3]) else None
        return replace(part, mounts=(Mount(LAYER, "gear", link, point, wrench, "signed"),))
    if part.type in ("site", "so3") and other >= 0:
        moved = frame_mount(LAYER, "site", *skeleton.frame("site", target))
        reference = frame_mount(LAYER, "reference site", *skeleton.frame("site", other))
        part = replace(part, site_gears=dict(enumerate(gear, 1)), mounts=(moved, reference))
        return part if any(gear[:3]) else _on_a_circle(skeleton, index, part)
    if part.type not in ("joint", "jointinparent", "so3"):
        skeleton.cannot_compare(LAYER, f"actuator {part.name!r} has the transmission {part.type}")
        return part
    link = skeleton.link_of_joint[target]
    joint = word(mujoco.mjtJoint, skeleton["jnt_type"][target])
    part = replace(part, refs=(Ref("joint", link),))
    if joint in ("hinge", "slide"):
        return replace(part, type="joint", gear=gear[0])
    part = _on_ball_or_free(skeleton, part, joint, gear)
    return _on_a_circle(skeleton, index, part) if joint == "ball" else part


def _on_a_circle(skeleton: Skeleton, index: int, part: Actuator) -> Actuator:
    """On a rotation, MuJoCo wraps the set point of what it takes for a position servo.

    It goes by the types of the law, and by the gain being exactly the stiffness.
    """
    if not versions.WRAPS_SET_POINTS:
        return part
    if not (part.gain and part.bias and part.gain[0] and part.gain[0] == -part.bias[1]):
        return part
    gain_type = word(mujoco.mjtGain, skeleton["actuator_gaintype"][index])
    return replace(part, wraps=f"as a servo with a {gain_type} gain")


def _on_ball_or_free(skeleton: Skeleton, part: Actuator, joint: str, gear: list[float]) -> Actuator:
    link = part.refs[0].number
    torque = np.array([gear[3:] if joint == "free" else gear[:3]])
    if part.type == "so3":
        mounts = [Mount(LAYER, "axes", link, None, spatial.EYE3)]
    elif part.type == "joint":
        mounts = [Mount(LAYER, "gear", link, None, torque, "signed")]
    else:
        in_parent = torque if joint == "free" else torque @ skeleton.placements[link][:3, :3].T
        mounts = [Mount(LAYER, "gear", skeleton.parents[link], None, in_parent, "signed")]
    if joint == "free" and any(gear[:3]):
        mounts.append(Mount(LAYER, "force", 0, None, np.array([gear[:3]]), "signed"))
        mounts.append(Mount(LAYER, "origin", link, spatial.ORIGIN))
    reads_length = not (part.gain and part.bias) or part.gain[1] or part.bias[1]
    rest = skeleton.placements[link] if joint == "ball" and reads_length else None
    return replace(part, type=f"{joint} {part.type}", mounts=tuple(mounts), rest_pose=rest)
