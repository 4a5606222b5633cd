"""Actuators: a transmission and a force law each."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.formats.compiled.joints import interval
from certify.formats.compiled.shapes import frame_mount, point_mount
from certify.formats.compiled.skeleton import Skeleton, word
from certify.mechanism.model import Mount, Part, Value

LAYER = "actuation"
ACTUATOR_FIELDS = (
    ("damping", "actuator_damping", ""),
    ("damping polynomial", "actuator_dampingpoly", ""),
    ("armature", "actuator_armature", ""),
    ("delay", "actuator_delay", "s"),
    ("history", "actuator_history", ""),
)
_STATE = (("early activation", "actuator_actearly", ""), ("states", "actuator_actnum", ""))
_PID_INPUTS = (
    (1, "control range", "control"),
    (2, "velocity range", "rate"),
    (4, "ff range", "rate"),
)


def actuators(skeleton: Skeleton) -> tuple[Part, ...]:
    parts = []
    for index in range(skeleton.model.nactuator):
        address = {
            array: range(start, start + skeleton[f"actuator_{prefix}num"][index])
            for array, prefix in (("ctrl", "ctrl"), ("act", "act"), ("force", "out"))
            if (start := skeleton[f"actuator_{prefix}adr"][index]) >= 0
        }
        name, source = skeleton.name("actuator", index), skeleton.source("actuator", index)
        part = Part("actuator", name, LAYER, "", address=address, source=source)
        parts.append(_transmission(skeleton, index, _force_law(skeleton, index, part)))
    return tuple(parts)


def _force_law(skeleton: Skeleton, index: int, part: Part) -> Part:
    """The `model` is `affine`, `pid`, or `rigid`: one whose input and direction are physical."""
    dynamics = word(mujoco.mjtDyn, skeleton["actuator_dyntype"][index])
    gain_type = word(mujoco.mjtGain, skeleton["actuator_gaintype"][index])
    bias_type = word(mujoco.mjtBias, skeleton["actuator_biastype"][index])
    gain, bias, time = (skeleton[f"actuator_{key}prm"][index] for key in ("gain", "bias", "dyn"))
    types, output = {dynamics, gain_type, bias_type}, part.address["force"].start
    if "user" in types or skeleton["actuator_plugin"][index] >= 0:
        skeleton.unsupported.append((LAYER, f"actuator {part.name!r} runs user code"))

    values = skeleton.values(LAYER, index, ACTUATOR_FIELDS)
    values["dynamics"] = Value(LAYER, dynamics)
    controls = part.address.get("ctrl", range(0))
    inputs = [("control range", "rate" if dynamics == "integrator" else "control")]
    affine_bias = tuple(bias[:3]) if bias_type == "affine" else (0.0, 0.0, 0.0)
    if types <= {"none", "fixed", "affine", "integrator", "filter", "filterexact"}:
        values["model"] = Value(LAYER, "affine")
        affine_gain = tuple(gain[:3]) if gain_type == "affine" else (gain[0], 0.0, 0.0)
        values["gain"] = Value(LAYER, affine_gain, "", "law")
        values["bias"] = Value(LAYER, affine_bias, "", "law")
        if dynamics.startswith("filter"):
            values["time constant"] = Value(LAYER, (time[0],), "s")
    else:
        signature = skeleton["actuator_ctrlspec"][index]
        is_pid = types <= {"none", "pid", "affine"} and signature & 1 and not bias[0]
        values["model"] = Value(LAYER, "pid" if is_pid else "rigid")
        values["law"] = Value(LAYER, f"gain {gain_type}, bias {bias_type}, inputs {signature}")
        if is_pid:
            inputs = [(quantity, rule) for bit, quantity, rule in _PID_INPUTS if signature & bit]
        else:
            inputs = [(f"range of input {n + 1}", "fixed") for n in range(len(controls))]
        if "muscle" in types:
            lengths = tuple(skeleton["actuator_lengthrange"][output])
            values["length range"] = Value(LAYER, lengths, "", "position")
            acceleration = max(skeleton["actuator_acc0"][output], mujoco.mjMINVAL)
            gain, bias = (
                (
                    [*p[:2], p[2] if p[2] >= 0 else p[3] / acceleration, 1.0, *p[4:]]
                    if type_ == "muscle"
                    else p
                )
                for p, type_ in ((gain, gain_type), (bias, bias_type))
            )
        if not is_pid and not (
            gain_type in ("muscle", "fixed") and bias_type in ("muscle", "none")
        ):
            values["zero of length"] = Value(LAYER, (0.0,), "", "position")
        for quantity, numbers in (("gain", gain), ("bias", bias), ("dynamics", time)):
            values[f"{quantity} parameters"] = Value(LAYER, tuple(numbers))
    for control, (quantity, rule) in zip(controls, inputs, strict=True):
        limited, bounds = (skeleton[f"actuator_ctrl{key}"][control] for key in ("limited", "range"))
        values[quantity] = interval(LAYER, limited, bounds, "", rule)
    ranges = [("force range", "force", "signed")]
    if "act" in part.address:
        values |= skeleton.values(LAYER, index, _STATE)
        ranges.append(("activation range", "act", "control"))
        if values["model"].data == "pid" and skeleton["actuator_actlimited"][index]:
            skeleton.unsupported.append((LAYER, f"the PID actuator {part.name!r} has an actrange"))
    for quantity, key, rule in ranges:
        limited, bounds = (skeleton[f"actuator_{key}{end}"][index] for end in ("limited", "range"))
        values[quantity] = interval(LAYER, limited, bounds, "", rule)
    group = skeleton["actuator_group"][index]
    off = 0 <= group <= 30 and skeleton.model.opt.disableactuator >> group & 1
    values["enabled"] = Value(LAYER, str(not off).lower())
    return replace(part, values=values)


def _transmission(skeleton: Skeleton, index: int, part: Part) -> Part:
    type_ = word(mujoco.mjtTrn, skeleton["actuator_trntype"][index])
    target, other = skeleton["actuator_trnid"][index]
    gear = skeleton["actuator_gear"][part.address["force"].start]
    values = dict(part.values)
    part = replace(part, type=type_, values=values)
    if type_ == "body":
        return replace(part, groups={"geoms": skeleton.colliders_on(range(target, target + 1))})
    if type_ == "tendon":
        values["gear"] = Value(LAYER, (gear[0],), "", "law")
        return replace(part, refs=(("tendon", target),))
    if type_ == "slidercrank":
        values["gear"] = Value(LAYER, (gear[0],), "", "signed")
        values["crank length"] = Value(LAYER, (skeleton["actuator_cranklength"][index],), "m")
        link, slider = skeleton.frame("site", other)
        rail = Mount(LAYER, "slider", link, slider[:3, 3], slider[:3, 2][None])
        crank = point_mount(LAYER, "crank", *skeleton.frame("site", target))
        return replace(part, mounts=(crank, rail))
    if type_ == "site" or (type_ == "so3" and other >= 0):
        link, site = skeleton.frame("site", target)
        if other < 0:
            wrench = np.reshape(gear, (2, 3)) @ site[:3, :3].T
            point = site[:3, 3] if any(gear[:3]) else None
            return replace(part, mounts=(Mount(LAYER, "gear", link, point, wrench, "signed"),))
        values |= {f"gear {n + 1}": Value(LAYER, (g,), "", "signed") for n, g in enumerate(gear)}
        reference = frame_mount(LAYER, "reference site", *skeleton.frame("site", other))
        return replace(part, mounts=(frame_mount(LAYER, "site", link, site), reference))
    return _on_joint(skeleton, skeleton.link_of_joint[target], gear, part, values)


def _on_joint(
    skeleton: Skeleton, link: int, gear: list[float], part: Part, values: dict[str, Value]
) -> Part:
    joint = word(mujoco.mjtJoint, skeleton["jnt_type"][skeleton.holders[link][1]])
    part = replace(part, refs=(("joint", link),))
    if joint in ("hinge", "slide"):
        values["gear"] = Value(LAYER, (gear[0],), "", "law")
        return replace(part, type="joint")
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
    reads_length = values["model"].data != "affine" or any(
        part.numbers(law)[1] for law in ("gain", "bias")
    )
    if joint == "ball" and reads_length:
        values["rest pose"] = Value(LAYER, (), "", "law")
    return replace(part, type=f"{joint} {part.type}", mounts=tuple(mounts))
