"""The suite `walk`: a real robot's velocity-commanded policy, as its training framework left it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from certify.bench.suite import Episode, Suite
from certify.core.gauge.map import GaugeMap
from certify.errors import CertifyError
from certify.files import PathLike
from certify.formats.description import Description
from certify.transport import networks
from certify.transport.configs.context import Context
from certify.transport.configs.reading import Config, documents_of, read_layout
from certify.transport.orders import joint_order
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation.runnable import runnable
from certify.transport.simulation.stage import Stage, load_floating, staged
from certify.transport.simulation.view import View
from certify.transport.simulation.walk import COMMAND, SECONDS, Task
from certify.transport.simulation.walker import Walker

#: Two robots are compared over so few control steps that contacts cannot amplify rounding.
_COMPARED_STEPS = 2


@dataclass(frozen=True)
class Trained:
    """A network with its layout, in the conventions of the robot that it was trained on."""

    policy: Path
    layout: PolicyLayout
    notes: tuple[str, ...] = ()

    def task(self, command: Sequence[float] | None = None, seconds: float = SECONDS) -> Task:
        if command is None:
            command = self.layout.command or COMMAND
        return Task(tuple(map(float, command)), seconds)


def trained(policy: PathLike, configs: Sequence[Config], robot: Description) -> Trained:
    """Read a policy's configuration against the robot that it was trained on."""
    network = networks.load(policy)
    layout = read_layout(documents_of(configs), Context.of(robot), network.metadata, policy)
    return Trained(Path(policy), runnable(layout, robot), (*network.notes, *layout.notes))


class Walking(Suite):
    """The score is the distance walked in 10 s, up to any fall.

    A policy is named by its network and its configuration files, joined by commas.
    """

    def robots(self, folder: Path | None, policy: str) -> tuple[list[Path], list[Path]]:
        if folder is None or not folder.exists():
            raise CertifyError(
                "The suite walk needs --robots: a robot's file, or a folder of them."
            )
        found = [folder] if folder.is_file() else [*folder.glob("*.xml"), *folder.glob("*.urdf")]
        for robot in found:
            _walker(policy, Episode(robot, robot, 0))
        return sorted(found), []

    def policy(self, folder: Path | None, name: str) -> str:
        return ",".join(str(Path(file).absolute()) for file in name.split(","))

    def depends_on(self, policy: str) -> list[Path]:
        network, *configs = policy.split(",")
        return [*networks.load(network).paths, *map(Path, configs)]

    def score(self, policy: str, episodes: list[Episode]) -> list[float]:
        return [
            _walker(policy, episode).walk(_trained(policy, episode).task(), episode.seed).score
            for episode in episodes
        ]

    def reward_gap(self, policy: str, episode: Episode, gauge: GaugeMap) -> float:
        """How far the base's velocities are apart after a few steps, on both robots."""
        velocities = []
        for robot, known in ((episode.original, None), (episode.robot, gauge)):
            walker = _walker(policy, Episode(episode.original, robot, 0, known, "transport", known))
            walk = walker.walk(Task(seconds=_COMPARED_STEPS * walker.period), episode.seed)
            velocities.append(walk.velocity)
        return float(np.abs(np.subtract(velocities[0], velocities[1])).max())


def _version(path: PathLike) -> tuple[int, int] | None:
    """It changes with the file, so that nothing stale is taken from a cache."""
    return (os.stat(path).st_ctime_ns, os.stat(path).st_size) if os.path.isfile(path) else None


@lru_cache(maxsize=2)
def _robot(path: Path, _of_version: object) -> tuple[Description, Stage]:
    description = load_floating(path)
    return description, staged(description)


def _trained(policy: str, episode: Episode) -> Trained:
    network, *configs = policy.split(",")
    return trained(network, configs, _robot(episode.original, _version(episode.original))[0])


def _walker(policy: str, episode: Episode) -> Walker:
    made = _trained(policy, episode)
    original = _robot(episode.original, _version(episode.original))[0]
    robot, stage = _robot(episode.robot, _version(episode.robot))
    true_view = View.through(episode.gauge) if episode.gauge else None
    if episode.treatment == "transport" and episode.repair:
        view = View.through(episode.repair)
    elif episode.treatment == "nothing" and true_view:
        view = true_view
    else:
        view = View.by_position(*(joint_order(x.mechanism, "file") for x in (original, robot)))
    network = None if episode.treatment == "nothing" else made.policy
    return Walker(stage, network, made.layout, view, true_view)
