"""Find the base, the joints, the actuators and the IMU in a MuJoCo model."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

from certify import spatial
from certify.errors import CertifyError, UnknownNameError
from certify.formats.compiled import UNNAMED, versions
from certify.spatial import Array

_SCALAR = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))
_ON_A_JOINT = (int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT))
_PLAIN_BIAS = (int(mujoco.mjtBias.mjBIAS_NONE), int(mujoco.mjtBias.mjBIAS_AFFINE))
_PLAIN_DYNAMICS = (
    int(mujoco.mjtDyn.mjDYN_NONE),
    int(mujoco.mjtDyn.mjDYN_FILTER),
    int(mujoco.mjtDyn.mjDYN_FILTEREXACT),
)


def scalar_joints(model: mujoco.MjModel) -> dict[str, int]:
    """The number of each hinge and slide, by its name."""
    numbers = np.flatnonzero(np.isin(model.jnt_type, _SCALAR)).tolist()
    return {model.joint(number).name: number for number in numbers}


def base_body(model: mujoco.MjModel) -> int:
    """The child of the world that carries the most hinges and slides."""
    bodies = model.jnt_bodyid[np.isin(model.jnt_type, _SCALAR)]
    if not len(bodies):
        raise CertifyError("The robot has no hinge or slide for a policy to drive.")
    return int(np.bincount(model.body_rootid[bodies]).argmax())


def free_joint(model: mujoco.MjModel) -> int | None:
    """The base's, if it has one."""
    joint = int(model.body_jntadr[base_body(model)])
    return joint if joint >= 0 and model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE else None


def actuators_by_joint(model: mujoco.MjModel) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for actuator in np.flatnonzero(np.isin(model.actuator_trntype, _ON_A_JOINT)).tolist():
        found.setdefault(model.joint(model.actuator_trnid[actuator, 0]).name, []).append(actuator)
    return found


def is_plain(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether its force is affine in one control, the joint's position and its velocity."""
    return bool(
        versions.field(model, "actuator_ctrlnum")[actuator] == 1
        and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
        and int(model.actuator_biastype[actuator]) in _PLAIN_BIAS
        and int(model.actuator_dyntype[actuator]) in _PLAIN_DYNAMICS
        and model.actuator_plugin[actuator] < 0
        and model.actuator_gear[actuator, 0] != 0
    )


def world_from_base(model: mujoco.MjModel) -> Array:
    """Where the file puts the base."""
    base = base_body(model)
    return spatial.pose(spatial.rotation_of(model.body_quat[base]), model.body_pos[base])


def _posed(model: mujoco.MjModel) -> tuple[mujoco.MjData, Array]:
    """The robot as its file writes it, and the transform from the world to its base."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return data, spatial.inverse(world_from_base(model))


def place_on_base(model: mujoco.MjModel, body: str) -> tuple[float, ...] | None:
    """Where a body stands in the base's frame, if the model has such a body."""
    number = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, body)
    if number < 0:
        return None
    data, base_from_world = _posed(model)
    place = spatial.apply(base_from_world, data.xpos[number]).round(9)
    return tuple(place.tolist()) if place.any() else None


def sites_on_base(model: mujoco.MjModel) -> dict[str, int]:
    on_base = model.body_weldid[model.site_bodyid] == model.body_weldid[base_body(model)]
    return {model.site(number).name: number for number in np.flatnonzero(on_base).tolist()}


def base_from_site(model: mujoco.MjModel, name: str) -> Array:
    sites = sites_on_base(model)
    if name not in sites:
        named = [site for site in sites if site and UNNAMED not in site]
        raise UnknownNameError("site on the base named", name, named)
    data, base_from_world = _posed(model)
    site = sites[name]
    return base_from_world @ spatial.pose(data.site_xmat[site].reshape(3, 3), data.site_xpos[site])


def imu_site(model: mujoco.MjModel) -> str | None:
    """The site on the base that has a velocimeter, or else the first one named like an IMU."""
    sites = sites_on_base(model)
    measured = model.sensor_objid[model.sensor_type == int(mujoco.mjtSensor.mjSENS_VELOCIMETER)]
    with_sensor = [name for name, number in sites.items() if number in measured]
    return next(iter(with_sensor or [name for name in sites if "imu" in name.lower()]), None)


def keyframe(model: mujoco.MjModel, name: str) -> dict[str, float]:
    """The position of each hinge and slide in a keyframe."""
    names = [model.key(number).name for number in range(model.nkey)]
    if name not in names:
        raise UnknownNameError("keyframe", name, names)
    return positions(model, model.key_qpos[names.index(name)])


def positions(model: mujoco.MjModel, qpos: Array) -> dict[str, float]:
    joints = scalar_joints(model)
    return {name: float(qpos[model.jnt_qposadr[number]]) for name, number in joints.items()}


def colliding_geoms(model: mujoco.MjModel) -> NDArray[np.bool_]:
    """For each geom, whether its masks or a contact pair let it touch anything."""
    collides = (model.geom_contype | model.geom_conaffinity) != 0
    collides[model.pair_geom1] = collides[model.pair_geom2] = True
    return np.asarray(collides)
