"""Score MetaMorph, ModuMorph and invariant policies on UNIMAL robots."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import mujoco
import numpy as np
import torch

from certify.bench.suite import Episode, Suite
from certify.bench.unimal import policy as policies
from certify.bench.unimal.herd import HORIZON, Herd, start_state
from certify.bench.unimal.invariant_herd import InvariantHerd
from certify.bench.unimal.networks import Robots, context_of
from certify.bench.unimal.policy import Moments, Weights, normalised
from certify.bench.unimal.robots import splits, walker
from certify.bench.unimal.scene import TOKENS
from certify.bench.unimal.view import ANGLE, AXIS, BLOCK, JOINTS, LIMITS, SLOTS, SPEED, View, turned
from certify.core.gauge.map import GaugeMap
from certify.spatial import Array


@lru_cache(maxsize=2)
def _weights(path: str, _stamp: int) -> Weights:
    torch.set_num_threads(1)
    return policies.load(Path(path))


#: How many of the first invariant features are a limb's place and its velocity.
_TRANSLATION = 6

#: The treatments that show the rewrite in the description alone, and in which of its columns.
_FEATURES = {"features-only": None, "axes-only": AXIS, "ranges-only": LIMITS}


class Unimal(Suite):
    treatments = (*Suite.treatments, "state-only", *_FEATURES, "normalisation", "canonical")
    default_policy = "metamorph-small"
    kinds = (*Suite.kinds, "frames")

    def _loaded(self, policy: str) -> Weights:
        return _weights(policy, Path(policy).stat().st_mtime_ns)

    def treatments_for(self, policy: str) -> tuple[str, ...]:
        """A policy that never sees a file's own conventions needs no repair."""
        weights = self._loaded(policy)
        return ("plain", "nothing") if weights.invariant or weights.canonical else self.treatments

    def policy(self, folder: Path | None, name: str) -> str:
        return str(policies.locate(name).absolute())

    def robots(self, folder: Path | None, policy: str) -> tuple[list[Path], list[Path]]:
        train, test = splits(folder)
        known = self._loaded(policy).about.get("robots", ())
        return [robot for robot in train if robot.stem in known] or train, [
            r for r in test if r.stem not in known
        ]

    @torch.inference_mode()
    def score(self, policy: str, episodes: list[Episode]) -> list[float]:
        """Actions are sampled, as in the authors' evaluation, with noise that the seed fixes."""
        weights = self._loaded(policy)
        shape = weights.network.shape
        herd = policies.herd_for(shape, len(episodes))
        randoms = [np.random.default_rng(episode.seed) for episode in episodes]
        views = [_view(episode, weights.canonical) for episode in episodes]
        for place, episode in enumerate(episodes):
            herd.reset(
                place, walker(episode.robot)[0], views[place], *_start(episode, randoms[place])
            )
        width = int(herd.tokens_used.sum(axis=1).max())
        moments = np.array([_moments(episode, weights.moments) for episode in episodes])
        mean, var = moments.swapaxes(0, 1)[:, :, :width]
        contexts = torch.from_numpy(np.array([context_of(view, shape)[:width] for view in views]))
        act = weights.network.actor(
            Robots(contexts, torch.tensor(herd.tokens_used[:, :width]), torch.arange(len(views)))
        )
        deviation = weights.network.log_std.exp().numpy().reshape(TOKENS, SLOTS)
        noise = np.array(
            [random.standard_normal((HORIZON, TOKENS, SLOTS), np.float32) for random in randoms]
        )
        returns, alive = np.zeros(len(episodes)), np.ones(len(episodes), dtype=bool)
        for step in range(HORIZON):
            actions = noise[:, step] * deviation * (episodes[0].treatment != "nothing")
            if episodes[0].treatment != "nothing":
                actions[:, :width] += act(normalised(herd.observe()[:, :width], mean, var)).numpy()
            rewards, fallen = herd.step(actions, np.flatnonzero(alive).tolist())
            returns += rewards
            alive &= ~fallen
            if not alive.any():
                break
        return returns.tolist()

    def interface_gap(self, episode: Episode, gauge: GaugeMap) -> float:
        return self._gaps(episode, gauge)[0]

    def reward_gap(self, policy: str, episode: Episode, gauge: GaugeMap) -> float:
        return self._gaps(episode, gauge)[1]

    def _gaps(self, episode: Episode, gauge: GaugeMap) -> tuple[float, float]:
        """Take both robots through a few of the same actions, and compare tokens and rewards.

        MetaMorph's features hold link frames, which no view undoes. Where those changed, the
        invariant features of the same limbs are compared. The integrator's error in the root's
        path then depends on its origin, so places and velocities count only before the steps.
        """
        (first, own), (second, theirs) = walker(episode.original), walker(episode.robot)
        carried, root = theirs.through(gauge.inverse()), gauge.blocks["positions"][0]
        is_reframed = not np.allclose(root.matrix, np.eye(7)) or root.lever.any()
        if is_reframed:
            carried = carried.in_slots_of(own)
        herd = InvariantHerd(2) if is_reframed else Herd(2)
        random = np.random.default_rng(episode.seed)
        qpos, qvel = start_state(first, random)
        qpos[2] += 1  # In the air, where no contact can amplify rounding.
        herd.reset(0, first, own, qpos, qvel)
        herd.reset(1, second, carried, gauge.positions(qpos), gauge.velocities(qvel, qpos))
        before = np.ptp(herd.observe(), axis=0)
        for _ in range(2):
            actions = np.repeat(random.uniform(-0.3, 0.3, (1, TOKENS, SLOTS)), 2, axis=0)
            rewards, _ = herd.step(actions, [0, 1])
        after = np.ptp(herd.observe(), axis=0)[:, _TRANSLATION * is_reframed :]
        return float(max(before.max(), after.max())), float(np.ptp(rewards))


def _start(episode: Episode, random: np.random.Generator) -> tuple[Array, Array]:
    model: mujoco.MjModel = walker(episode.original)[0]
    qpos, qvel = start_state(model, random)
    gauge = episode.gauge
    return (gauge.positions(qpos), gauge.velocities(qvel, qpos)) if gauge else (qpos, qvel)


def _view(episode: Episode, canonical: bool) -> View:
    """A policy trained on canonical descriptions always sees one, and needs no repair."""
    if canonical or episode.treatment == "canonical":
        return walker(episode.robot, True)[1]
    written = walker(episode.robot)[1]
    if episode.repair is None or episode.treatment == "normalisation":
        return written
    carried = written.through(episode.repair.inverse())
    if episode.treatment == "state-only":
        return written.described_as(carried)
    if episode.treatment in _FEATURES:
        return carried.described_as(written, _FEATURES[episode.treatment])
    return carried


def _moments(episode: Episode, moments: Moments) -> tuple[Array, Array]:
    """For `normalisation`, the statistics that training on the rewrite would have gathered."""
    if episode.treatment != "normalisation" or episode.repair is None:
        return np.atleast_2d(moments.mean), np.atleast_2d(moments.var)
    view = walker(episode.original)[1]
    order, sign, offset = view.change_to(episode.repair)
    sign, offset = np.where(view.joint >= 0, sign, 1.0), offset * (view.joint >= 0)
    mean, var = turned(moments.mean, sign, offset), np.abs(turned(moments.var, sign, 0 * offset))
    angles = mean[:, JOINTS.start + ANGLE :: BLOCK]
    angles[...] = np.where(sign < 0, 1 - angles, angles)
    mean[:, JOINTS.start + SPEED :: BLOCK] *= sign
    return mean[order], var[order]
