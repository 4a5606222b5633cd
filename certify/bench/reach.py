"""The suite `reach`: a small task that needs no download, and the example for writing one's own.

An arm is to move from one random pose to another. The policy is a feedback law that was written
for the original's conventions.
"""

from __future__ import annotations

from functools import lru_cache
from importlib import resources
from pathlib import Path

import mujoco
import numpy as np

from certify.bench.suite import Episode, Suite
from certify.errors import UnknownNameError
from certify.spatial import Array

#: Stiffness and damping per unit of inertia.
POLICIES = {"stiff": (400.0, 40.0), "soft": (100.0, 20.0)}
STEPS = 300


@lru_cache(maxsize=64)
def _model(path: Path) -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_path(str(path))


def _poses(episode: Episode) -> tuple[Array, Array]:
    """The start and the goal, in the original's terms."""
    low, high = _model(episode.original).jnt_range.T
    start, goal = np.random.default_rng(episode.seed).uniform(0.7 * low, 0.7 * high, (2, len(low)))
    return start, goal


def _act(policy: str, original: mujoco.MjModel, goal: Array, qpos: Array, qvel: Array) -> Array:
    stiffness, damping = POLICIES[policy]
    torques = original.dof_M0 * (stiffness * (goal - qpos) - damping * qvel)
    return torques[original.actuator_trnid[:, 0]] / original.actuator_gear[:, 0]


class Reach(Suite):
    default_policy = "stiff"

    def robots(self, folder: Path | None, policy: str) -> tuple[list[Path], list[Path]]:
        return [Path(str(resources.files("certify.descriptions") / "reacher.xml"))], []

    def policy(self, folder: Path | None, name: str) -> str:
        if name not in POLICIES:
            raise UnknownNameError("policy", name, list(POLICIES))
        return name

    def score(self, policy: str, episodes: list[Episode]) -> list[float]:
        return [self._score(policy, episode) for episode in episodes]

    def _score(self, policy: str, episode: Episode) -> float:
        """100 times the share of the way to the goal that was covered."""
        model, (start, goal) = _model(episode.robot), _poses(episode)
        data, gauge, repair = mujoco.MjData(model), episode.gauge, episode.repair
        back = repair and repair.inverse()
        data.qpos = gauge.positions(start) if gauge else start
        for _ in range(0 if episode.treatment == "nothing" else STEPS):
            qpos, qvel = data.qpos, data.qvel
            if back:
                qpos, qvel = back.positions(qpos), back.velocities(qvel)
            action = _act(policy, _model(episode.original), goal, qpos, qvel)
            data.ctrl = repair.controls(action) if repair else action
            mujoco.mj_step(model, data)
        end = gauge.inverse().positions(data.qpos) if gauge else data.qpos
        return float(100 * (1 - np.linalg.norm(end - goal) / np.linalg.norm(start - goal)))
