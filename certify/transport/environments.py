"""Gymnasium's MuJoCo environments on other descriptions of their robots.

No layout is declared. One environment's simulation is carried across the map into the other's,
whose own code then makes the observation.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from certify.core.gauge.map import GaugeMap
from certify.errors import CertifyError, needing
from certify.formats.description import quiet_mujoco
from certify.spatial import Array

with needing("gym"):
    import gymnasium

#: By kind of part: the arrays in the world's frame. The first tells the parts apart.
_IN_THE_WORLD = {
    "body": "xipos xpos xquat xmat ximat subtree_com cinert cvel cacc cfrc_ext cfrc_int",
    "geom": "geom_xpos geom_xmat",
    "site": "site_xpos site_xmat",
}
_FORCES = ("qfrc_actuator", "qfrc_constraint", "qfrc_passive", "qfrc_bias")


def made(spec: Any, path: Path | None = None) -> Any:
    """The environment of an id or a spec, on its own robot or on this one."""
    choices: dict[str, Any] = {"xml_file": str(path.absolute())} if path else {}
    try:
        with quiet_mujoco():  # Or each rewrite repeats the warnings about the original.
            env: Any = gymnasium.make(spec, **choices)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise CertifyError(f"The environment cannot be made: {error}") from error
    robot_of(env)
    return env


def robot_of(env: Any) -> Path:
    if not all(hasattr(env.unwrapped, name) for name in ("fullpath", "set_state", "_get_obs")):
        raise CertifyError(f"{env.unwrapped} is no MujocoEnv with a method `_get_obs`.")
    return Path(env.unwrapped.fullpath)


def undriven_joints(model: mujoco.MjModel) -> list[str]:
    """Such as a planar robot's root. They stand for the task, whose reward reads them."""
    on_joints = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    driven = {*model.actuator_trnid[on_joints, 0].tolist()}
    driven.update(model.wrap_objid[model.wrap_type == mujoco.mjtWrap.mjWRAP_JOINT].tolist())
    return [model.joint(n).name or f"joint#{n}" for n in range(model.njnt) if n not in driven]


class Observer:
    """What the environment `target` would observe in the state of `source`.

    `gauge` leads from the source's robot to the target's, and must keep every frame.
    """

    def __init__(self, source: Any, target: Any, gauge: GaugeMap) -> None:
        self.source, self.target, self.gauge = source.unwrapped, target.unwrapped, gauge
        source, target = mujoco.MjData(self.source.model), mujoco.MjData(self.target.model)
        speeds = np.random.default_rng(0).normal(size=source.model.nv)
        # In a random pose, few parts coincide by chance.
        mujoco.mj_integratePos(source.model, source.qpos, speeds, 1.0)
        target.qpos = gauge.positions(source.qpos)
        for data in (source, target):
            mujoco.mj_kinematics(data.model, data)
        self.orders = {kind: _order(source, target, kind) for kind in _IN_THE_WORLD}

    def __call__(self) -> Array:
        source, target, gauge = self.source.data, self.target.data, self.gauge
        target.time, target.qpos = source.time, gauge.positions(source.qpos)
        target.qvel = gauge.velocities(source.qvel, source.qpos)
        target.qacc = gauge.velocities(source.qacc, source.qpos)
        target.ctrl, target.act = gauge.controls(source.ctrl), gauge.activations(source.act)
        target.sensordata = gauge.sensors(source.sensordata)
        for name in _FORCES:
            setattr(target, name, gauge.torques(getattr(source, name), source.qpos))
        for kind, names in _IN_THE_WORLD.items():
            for name in names.split():
                setattr(target, name, getattr(source, name)[self.orders[kind]])
        observation: Array = self.target._get_obs()
        return observation


def _order(source: mujoco.MjData, target: mujoco.MjData, kind: str) -> NDArray[np.intp]:
    """For each part of the second robot, the part of the first that stands in its place."""
    placing = _IN_THE_WORLD[kind].split()[:3]
    places = [np.hstack([getattr(data, name) for name in placing]) for data in (target, source)]
    return np.asarray(linear_sum_assignment(cdist(*places))[1])
