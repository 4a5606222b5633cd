"""Gather experience with the current policy."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np
import torch
from torch import Tensor

from certify.bench.training.recipe import Recipe
from certify.bench.training.teacher import Teacher
from certify.bench.unimal.herd import HORIZON, start_state
from certify.bench.unimal.networks import Robots, context_of
from certify.bench.unimal.policy import Moments, Weights, herd_for, normalised
from certify.bench.unimal.view import SLOTS, View


@dataclass(frozen=True)
class Batch:
    """One rollout, flattened. `robots.index` runs over its samples.

    `lessons` are a teacher's mean actions, where there is one.
    """

    tokens: Tensor
    robots: Robots
    slots: Tensor
    actions: Tensor
    log_probabilities: Tensor
    values: Tensor
    advantages: Tensor
    lessons: Tensor | None


def log_probability(actions: Tensor, mean: Tensor, log_std: Tensor, slots: Tensor) -> Tensor:
    """Up to a constant, since the deviation is fixed."""
    deviation = log_std.view(-1, SLOTS)[: mean.shape[1]].exp()
    return -0.5 * (((actions - mean) / deviation) ** 2 * slots).sum((1, 2))


class Gatherer:
    """Keeps a herd running across rollouts.

    Attributes:
        finished: The robot and the return of each episode that ended in the last rollout.
        lengths: Per robot, a moving average of its episodes' length.
        randomness: The chance that a joint's conventions are randomised in an episode. A robot
            with one reversed joint still walks, so the policy can learn from it.
    """

    def __init__(
        self,
        robots: list[tuple[mujoco.MjModel, View]],
        kinds: tuple[str, ...],
        recipe: Recipe,
        random: np.random.Generator,
    ) -> None:
        self.robots, self.kinds, self.recipe, self.random = robots, kinds, recipe, random
        size = recipe.environments
        self.herd, self.rewards = herd_for(recipe.shape, size), Moments.fresh()
        self.width = max(model.nbody for model, _ in robots) - 1
        self.finished: list[tuple[int, float]] = []
        self.lengths, self.balanced = np.full(len(robots), 100.0), False
        self.randomness = 0.0 if recipe.ramp else 1.0
        self._returns, self._discounted = np.zeros(size), np.zeros(size)
        self._robot, self._view = np.zeros(size, dtype=int), np.zeros(size, dtype=int)
        self._views = [view for _, view in robots]
        self._contexts = [context_of(view, recipe.shape) for view in self._views]
        for place in range(size):
            self._reset(place, place % len(robots) if size >= len(robots) else None)

    def _reset(self, place: int, robot: int | None = None) -> None:
        if robot is None:
            odds = 1 / self.lengths if self.balanced else np.ones(len(self.robots))
            robot = int(self.random.choice(len(odds), p=odds / odds.sum()))
        model, view = self.robots[robot]
        self._robot[place] = self._view[place] = robot
        if self.kinds and self.randomness:
            view = view.randomised(self.kinds, self.random, self.randomness)
            self._view[place] = len(self._views)
            self._views.append(view)
            self._contexts.append(context_of(view, self.recipe.shape))
        self.herd.reset(place, model, view, *start_state(model, self.random))
        self._returns[place] = self._discounted[place] = 0.0

    def _table(self, device: torch.device) -> tuple[Tensor, Tensor]:
        used = np.array([view.body > 0 for view in self._views])
        contexts = torch.from_numpy(np.array(self._contexts)[:, : self.width])
        return contexts.to(device), torch.from_numpy(used[:, : self.width]).to(device)

    @torch.no_grad()
    def gather(self, weights: Weights, teacher: Teacher | None) -> Batch:
        herd, network, device = self.herd, weights.network, weights.network.log_std.device
        kept = np.unique([*range(len(self.robots)), *self._view])
        self._views, self._contexts = (
            [self._views[n] for n in kept],
            [self._contexts[n] for n in kept],
        )
        self._view, self.finished = np.searchsorted(kept, self._view), []
        table, rows, outcomes, lessons = self._table(device), [], [], []
        for step in range(self.recipe.rollout + 1):
            raw = herd.observe()
            weights.update_moments(raw, herd.tokens_used)
            tokens = normalised(raw, weights.moments.mean, weights.moments.var)[:, : self.width].to(
                device
            )
            table = table if len(table[0]) == len(self._views) else self._table(device)
            index = torch.tensor(self._view, device=device)
            mean, value = network(tokens, Robots(*table, index))
            if step == self.recipe.rollout:
                break
            deviation = network.log_std.view(-1, SLOTS)[: self.width].exp()
            action = mean + deviation * torch.randn_like(mean)
            slots = torch.tensor(herd.slots_used[:, : self.width], device=device)
            rows.append(
                (
                    tokens,
                    index,
                    slots,
                    action,
                    log_probability(action, mean, network.log_std, slots),
                    value,
                )
            )
            if teacher:
                views = [self._views[n] for n in self._view]
                lessons.append(teacher.actions(raw, views, self._robot)[:, : self.width])
            outcomes.append(self._step(action.cpu().numpy()))
        tokens, index, slots, actions, chances, values = (
            torch.stack(column) for column in zip(*rows, strict=True)
        )
        advantages = self._advantages(
            np.array(outcomes), torch.cat([values, value[None]]).cpu().numpy()
        )
        slots, actions, chances, values, gains = (
            x.flatten(0, 1)
            for x in (slots, actions, chances, values, torch.from_numpy(advantages).to(device))
        )
        robots = Robots(*table, index.flatten())
        taught = torch.from_numpy(np.concatenate(lessons)).to(actions) if teacher else None
        return Batch(tokens.flatten(0, 1), robots, slots, actions, chances, values, gains, taught)

    def _step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Scaled rewards, whether each episode ended, and whether it was the time limit."""
        padded = np.zeros(self.herd.slots_used.shape)
        padded[:, : self.width] = actions
        reward, fallen = self.herd.step(padded, range(len(padded)))
        self._returns += reward
        reward = reward - self.recipe.fall_cost * fallen
        self._discounted = self._discounted * self.recipe.discount + reward
        self.rewards.update(self._discounted)
        timed_out = (self.herd.steps >= HORIZON) & ~fallen
        for place in np.flatnonzero(fallen | timed_out).tolist():
            self.finished.append((int(self._robot[place]), float(self._returns[place])))
            self.lengths[self._robot[place]] += 0.1 * (
                self.herd.steps[place] - self.lengths[self._robot[place]]
            )
            self._reset(place)
        return (
            np.clip(reward / np.sqrt(self.rewards.var + 1e-8), -10, 10),
            fallen | timed_out,
            timed_out,
        )

    def _advantages(self, outcomes: np.ndarray, values: np.ndarray) -> np.ndarray:
        discount, result, ahead = self.recipe.discount, np.zeros_like(values[:-1]), 0.0
        for step in reversed(range(len(outcomes))):
            reward, ended, timed_out = outcomes[step]
            error = (reward + discount * values[step + 1] * (1 - ended) - values[step]) * (
                1 - timed_out
            )
            ahead = result[step] = error + discount * self.recipe.smoothing * (1 - ended) * ahead
        return result
