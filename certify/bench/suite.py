"""What the evaluator asks of a task."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import mujoco
import numpy as np

from certify.bench.code import imported, own_code, search_the_working_folder
from certify.bench.plan import KINDS
from certify.core.gauge.map import GaugeMap
from certify.errors import CertifyError, UnknownNameError, needing
from certify.files import Json
from certify.formats.load import load

BUILT_IN = {
    "reach": ("certify.bench.reach:Reach", "bench"),
    "unimal": ("certify.bench.unimal.suite:Unimal", "bench"),
    "modular": ("certify.bench.modular.suite:Modular", "modular"),
    "walk": ("certify.bench.walking:Walking", "onnx"),
}

#: A return below this is rounding.
_NO_RETURN = 1e-6


@dataclass(frozen=True)
class Episode:
    """One episode to score.

    Attributes:
        original: The description that the policy was made for.
        robot: The description to simulate: the original, or a certified rewrite of it.
        seed: Equal in all the episodes that are paired with each other.
        gauge: The certified map from `original` to `robot`; None if they are one file. Use it to
            carry the start state across, and never show it to the policy.
        treatment: `plain`: run the policy as it is. `nothing`: apply no action. `transport`: carry
            the policy across `repair`. Suites may offer `state-only`, `features-only`,
            `normalisation` and `canonical` too.
        repair: The map from `original` to `robot` that the treatment may use.
    """

    original: Path
    robot: Path
    seed: int
    gauge: GaugeMap | None = None
    treatment: str = "plain"
    repair: GaugeMap | None = None


class Suite:
    """A task with its robots. Each worker process makes its own instance, without arguments.

    Attributes:
        simulator: The certificate must hold a claim for it, at the version in use.
        treatments: Those that `score` understands.
        kinds: The kinds of rewrite that the task can face. It may add `frames`.
        held_joints: Joints that the reward reads, whose signs and zeros no rewrite may change.
        default_policy: Used when none is named.
        deterministic: Seeds change nothing, so one episode of each robot is enough.
    """

    simulator = "mujoco"
    treatments: tuple[str, ...] = ("plain", "nothing", "transport")
    kinds: tuple[str, ...] = KINDS
    held_joints: tuple[str, ...] = ()
    default_policy: str | None = None
    deterministic = False

    def robots(self, folder: Path | None, policy: str) -> tuple[list[Path], list[Path]]:
        """The descriptions that the policy was trained on, and those held out.

        Stems must differ.
        """
        raise NotImplementedError

    def policy(self, folder: Path | None, name: str) -> str:
        """What `score` is given for a `--policy`.

        If it is a file, results depend on its content.
        """
        return name

    def score(self, policy: str, episodes: list[Episode]) -> list[float]:
        """The return of each episode. They share their original and their treatment."""
        raise NotImplementedError

    def treatments_for(self, policy: str) -> tuple[str, ...]:
        """Those of `treatments` that mean something for this policy."""
        return self.treatments

    def depends_on(self, policy: str) -> list[Path]:
        """Files whose edit makes saved scores stale. By default, the suite's own code."""
        return own_code(sys.modules.get(kind.__module__) for kind in type(self).__mro__)

    def interface_gap(self, episode: Episode, gauge: GaugeMap) -> float:
        """How far the rewrite's observations and actions are from the original's, once mapped.

        By default, how far the forces of the same random controls are apart.
        """
        on_a, on_b = (mujoco.MjData(load(path).model) for path in (episode.original, episode.robot))
        on_a.ctrl = np.random.default_rng(episode.seed).uniform(-1, 1, on_a.ctrl.shape)
        on_b.qpos, on_b.ctrl = gauge.positions(on_a.qpos), gauge.controls(on_a.ctrl)
        on_b.act = gauge.activations(on_a.act)
        for data in (on_a, on_b):
            mujoco.mj_forward(data.model, data)
        forces = gauge.torques(on_a.qfrc_actuator, on_a.qpos)
        return float(np.abs(forces - on_b.qfrc_actuator).max() / max(1, np.abs(forces).max()))

    def reward_gap(self, policy: str, episode: Episode, gauge: GaugeMap) -> float:
        """How far the same motion's reward on the rewrite is from that on the original.

        By default, the least relative gap among a few episodes without action, of which contacts
        may set some apart. A reward that such episodes never earn needs a check of its own.
        """
        original, returns = episode.original, []
        for robot, known in ((original, None), (episode.robot, gauge)):
            idle = [Episode(original, robot, seed, known, "nothing") for seed in range(3)]
            returns.append(np.array(self.score(policy, idle)))
        return float((np.abs(returns[0] - returns[1]) / (np.abs(returns[0]) + _NO_RETURN)).min())

    def version(self) -> str:
        """Of the simulator."""
        return str(mujoco.__version__)

    def claim(self, episode: Episode) -> Json | None:
        """For a simulator other than MuJoCo: the `claim` and `gap` of matched rollouts in it."""
        return None


@cache
def suite_named(name: str) -> Suite:
    """A built-in suite, `gym:ENVIRONMENT`, or a user's `module:Class`."""
    target, extra = BUILT_IN.get(name, (name, ""))
    module, separator, attribute = target.partition(":")
    if not (module and separator):
        raise UnknownNameError("suite", name, [*BUILT_IN, "gym:ENVIRONMENT", "MODULE:CLASS"])
    if module == "gym":
        search_the_working_folder()
        return import_module("certify.bench.gym").Gym(attribute)
    if extra:
        with needing(extra):
            return getattr(import_module(module), attribute)()
    found = imported(name)
    if not (isinstance(found, type) and issubclass(found, Suite)):
        raise CertifyError(f"{name} is not a subclass of certify.bench.Suite.")
    if found.score is Suite.score or found.robots is Suite.robots:
        raise CertifyError(f"The suite {name} must define `robots` and `score`.")
    return found()
