"""Score a modular policy on how well it follows six commanded velocities."""

from __future__ import annotations

import json
import math
import re
from functools import lru_cache
from importlib import import_module, metadata
from pathlib import Path

import numpy as np

from certify import files
from certify.bench.modular.network import Network
from certify.bench.modular.world import State, World
from certify.bench.suite import Episode, Suite
from certify.core.gauge.map import GaugeMap
from certify.errors import CertifyError, FileError, UnknownNameError
from certify.files import Json
from certify.spatial import Array
from certify.verdict.oracles.rollout import ROUNDING

STEPS, WINDOW = 40, 10
GOALS = np.concatenate([sign * np.diag([0.5233, 0.5233, 1.8333]) for sign in (1, -1)])
_WEIGHTS, _WANTED = np.array([110, 110, 25]) / 245, 10 / 19

_network = lru_cache(maxsize=2)(Network)


class Modular(Suite):
    simulator = "pybullet"
    deterministic = True
    default_policy = "with_tripod2"

    def __init__(self) -> None:
        import_module("pybullet_data")

    def version(self) -> str:
        return metadata.version("pybullet")

    def policy(self, folder: Path | None, name: str) -> str:
        known = {file.stem: file for file in sorted((folder or Path()).glob("weights/*.pt"))}
        if name not in known and not Path(name).is_file():
            raise UnknownNameError(
                "policy file or checkpoint under --robots named", name, list(known)
            )
        return str(known.get(name, Path(name)).absolute())

    def robots(self, folder: Path | None, policy: str) -> tuple[list[Path], list[Path]]:
        if folder is None:
            raise CertifyError("Give the folder with designs.json with --robots.")
        try:
            designs = json.loads(files.read_bytes(folder / "designs.json"))
            splits = [designs["train"], designs["held_out"]]
            if not all(re.fullmatch("[lwn]{6}", name) for names in splits for name in names):
                raise ValueError(splits)
        except (ValueError, LookupError, TypeError) as error:
            raise FileError(
                folder / "designs.json",
                "needs `train` and `held_out`: lists of six letters from l, w and n.",
            ) from error
        train, held_out = ([folder / "urdf" / f"{name}.urdf" for name in names] for names in splits)
        return train, held_out

    def score(self, policy: str, episodes: list[Episode]) -> list[float]:
        """One minus the error over the error of standing still."""
        firsts = {episode.robot: episode for episode in episodes}
        idle = np.linalg.norm(_WEIGHTS * _WANTED * GOALS, axis=1).mean()
        errors = {
            path: np.mean([_error(policy, episode, goal) for goal in GOALS])
            for path, episode in firsts.items()
        }
        return [float(1 - errors[episode.robot] / idle) for episode in episodes]

    def claim(self, episode: Episode) -> Json:
        """Drop both robots on the ground, and drive them alike for half a second."""
        gap = _gap(episode, settling=100, steps=6)
        word = (
            "bit-identical" if not gap else "matched to rounding" if gap < ROUNDING else "differing"
        )
        return {"claim": word, "gap": gap, "steps": 100 + 6 * 20}

    def interface_gap(self, episode: Episode, gauge: GaugeMap) -> float:
        return _gap(episode, settling=0, steps=1)

    def reward_gap(self, policy: str, episode: Episode, gauge: GaugeMap) -> float:
        """The score reads the chassis's pose, which is part of the state."""
        return self.interface_gap(episode, gauge)


@lru_cache(maxsize=16)
def _start(original: Path) -> tuple[list[str], Array]:
    world = World(original)
    return world.names, world.middle()


def _gap(episode: Episode, settling: int, steps: int) -> float:
    (names, start), ends = _start(episode.original), []
    for path, gauge in ((episode.original, None), (episode.robot, episode.gauge)):
        world, random = World(path), np.random.default_rng(episode.seed)
        world.seen_through(names, gauge)
        world.settle(start, settling)
        for _ in range(steps):
            world.drive(random.uniform(-0.5, 0.5, len(names)))
        ends.append(np.concatenate(world.state()))
    return float(np.abs(ends[0] - ends[1]).max())


def _error(policy: str, episode: Episode, goal: Array) -> float:
    """The policy always sees the state before the last step, as it did in training."""
    (names, start), design = _start(episode.original), episode.original.stem
    world = World(episode.robot)
    world.seen_through(names, episode.gauge)
    world.settle(start)
    world.seen_through(names if episode.repair else world.names, episode.repair)
    states = [world.state()]
    for _ in range(STEPS):
        inputs = _inputs(design, states[max(len(states) - 2, 0)], goal)
        world.drive(
            0 * start
            if episode.treatment == "nothing"
            else _network(Path(policy)).act(design, inputs)
        )
        states.append(world.state())
        if np.cos(states[-1].tilt).prod() < 0:
            break
    poses = np.array([state.pose for state in states])
    poses = np.concatenate([poses, np.repeat(poses[-1:], max(WINDOW + 1 - len(poses), 0), axis=0)])
    moved = poses[WINDOW:] - poses[:-WINDOW]
    moved[:, 2] = (moved[:, 2] + math.pi) % math.tau - math.pi
    return float(np.linalg.norm(_WEIGHTS * (moved - _WANTED * goal), axis=1).mean())


def _inputs(design: str, state: State, goal: Array) -> list[Array]:
    cosine, sine = math.cos(state.pose[2]), math.sin(state.pose[2])
    heading = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
    inputs = [np.concatenate([state.tilt, heading @ state.spin, heading @ goal])]
    joints, at = np.column_stack([state.angles, state.speeds]), 0
    for letter in design.replace("n", ""):
        limb = joints[at : at + (3 if letter == "l" else 2)]
        inputs.append(limb.ravel() if letter == "l" else limb.ravel()[[0, 1, 3]])
        at += len(limb)
    return inputs
