"""The suite `gym`: anyone's policy on a Gymnasium MuJoCo environment that takes an XML file."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from certify.bench.code import imported, own_code
from certify.bench.suite import Episode, Suite
from certify.core.gauge.map import GaugeMap
from certify.edit.writing import rewrite_for_a_task
from certify.errors import CertifyError, FileError
from certify.spatial import Array
from certify.transport import environments, networks

#: For an environment without a time limit.
_LONGEST = 1000

#: Two robots are compared over so few steps that contacts cannot amplify rounding.
_COMPARED_STEPS = 2

Policy = Callable[[Array], Any]


class Gym(Suite):
    def __init__(self, name: str) -> None:
        self.name, self._made = name, lru_cache(maxsize=4)(self._make)
        self.original = environments.robot_of(self._made(None))
        self.held_joints = tuple(environments.undriven_joints(self._made(None).unwrapped.model))
        if self._goes_by_names():
            self.kinds = tuple(kind for kind in self.kinds if kind != "names")

    def _make(self, path: Path | None) -> Any:
        return environments.made(self.name, path)

    def _goes_by_names(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.original.name)
            if not rewrite_for_a_task(self.original, path, ["names"], 0):
                raise FileError(self.original, "its rewrite could not be certified.")
            try:
                env = self._make(path)
                env.reset(seed=0)
                env.step(np.zeros(env.action_space.shape))
            except KeyError:
                return True
        return False

    def robots(self, folder: Path | None, policy: str) -> tuple[list[Path], list[Path]]:
        return [self.original], []

    def policy(self, folder: Path | None, name: str) -> str:
        policy = str(Path(name).absolute()) if Path(name).is_file() else name
        env, act = self._made(None), _loaded(policy)
        observation, wanted = env.reset(seed=0)[0], env.action_space.shape
        try:
            shape = np.shape(act(observation))
        except Exception as error:  # A user's policy fails in its own way.
            cause = f"it fails on an observation of {self.name}: {str(error).strip()[-200:]}"
            raise FileError(name, cause) from error
        if shape != wanted:
            raise FileError(name, f"its action has the shape {shape}; {self.name} takes {wanted}.")
        return policy

    def depends_on(self, policy: str) -> list[Path]:
        users = [type(self._made(None).unwrapped)]
        users += [] if Path(policy).is_file() else [imported(policy)]
        return own_code(sys.modules.get(user.__module__) for user in users)

    def _started(self, episode: Episode) -> Any:
        """The environment on the episode's robot, in the state that the original's resets to."""
        original, gauge = self._made(None), episode.gauge
        original.reset(seed=episode.seed)
        qpos, qvel = original.unwrapped.data.qpos.copy(), original.unwrapped.data.qvel.copy()
        env = self._made(episode.robot)
        env.reset(seed=episode.seed)
        mujoco.mj_resetData(env.unwrapped.model, env.unwrapped.data)
        state = (gauge.positions(qpos), gauge.velocities(qvel, qpos)) if gauge else (qpos, qvel)
        env.unwrapped.set_state(*state)
        return env

    def _steps(self, episode: Episode, act: Policy) -> Iterator[tuple[Array, float, bool]]:
        """After each step: what the policy sees, the reward, and whether the episode has ended."""
        env, repair = self._started(episode), episode.repair
        observe = env.unwrapped._get_obs
        if repair:
            observe = environments.Observer(env, self._made(None), repair.inverse())
        observation = observe()
        for _ in range(env.spec.max_episode_steps or _LONGEST):
            action = np.asarray(act(observation), dtype=float)
            seen, reward, ended, _, _ = env.step(repair.controls(action) if repair else action)
            observation = observe() if repair else seen
            yield observation, float(reward), bool(ended)
            if ended:
                return

    def score(self, policy: str, episodes: list[Episode]) -> list[float]:
        idle = np.zeros(self._made(None).action_space.shape)
        returns = []
        for episode in episodes:
            act = (lambda _: idle) if episode.treatment == "nothing" else _loaded(policy)
            returns.append(sum(reward for _, reward, _ in self._steps(episode, act)))
        return returns

    def _gaps(self, episode: Episode, gauge: GaugeMap) -> list[float]:
        """In observations, rewards and endings, when both robots take the same few actions."""
        space, runs = self._made(None).action_space, []
        for robot, known in ((episode.original, None), (episode.robot, gauge)):
            space.seed(episode.seed)
            driven = Episode(episode.original, robot, episode.seed, known, "transport", known)
            steps = self._steps(driven, lambda _: space.sample())
            runs.append([step for _, step in zip(range(_COMPARED_STEPS), steps, strict=False)])
        paired = list(zip(*runs, strict=False))
        return [max(_apart(a[column], b[column]) for a, b in paired) for column in range(3)]

    def interface_gap(self, episode: Episode, gauge: GaugeMap) -> float:
        return self._gaps(episode, gauge)[0]

    def reward_gap(self, policy: str, episode: Episode, gauge: GaugeMap) -> float:
        return max(self._gaps(episode, gauge)[1:])


def _apart(first: Any, second: Any) -> float:
    on_a, on_b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return float(np.abs(on_a - on_b).max() / max(np.abs(on_a).max(), 1.0))


def _loaded(policy: str) -> Policy:
    """The policy at the start of an episode, with no memory of an earlier one."""
    if not Path(policy).is_file():
        if ":" not in policy:
            raise CertifyError(f"The policy {policy} is neither a file nor MODULE:FUNCTION.")
        function: Policy = imported(policy)
        if hasattr(function, "reset"):
            function.reset()
        return function
    run = networks.load(policy).start(networks.NO_LAYOUT)
    return lambda observation: run(observation).copy()
