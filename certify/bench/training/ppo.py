"""The training loop. It saves as it goes, and resumes from what it saved."""

from __future__ import annotations

import io
import math
import time
from dataclasses import asdict
from pathlib import Path

import mujoco
import numpy as np
import torch
from pytorch_optimizer import SOAP

from certify.bench.training.experience import Batch, Gatherer, log_probability
from certify.bench.training.hardware import Hardware
from certify.bench.training.recipe import CONVENTIONS, Recipe
from certify.bench.training.teacher import Teacher
from certify.bench.unimal.networks import ActorCritic, Robots, Shape
from certify.bench.unimal.policy import Moments, Weights, load_with_extra
from certify.bench.unimal.view import View
from certify.errors import FileError
from certify.files import Json
from certify.workers import Progress

CHECKPOINT, RESULT = "checkpoint.safetensors", "policy.safetensors"
_SECONDS_BETWEEN_SAVES, _CURVE_POINTS = 30, 40

#: Controls are clipped to 1, so around a mean past this the noise hardly explores.
_SATURATED = 1.5


def train(
    robots: dict[str, tuple[mujoco.MjModel, View]],
    recipe: Recipe,
    conventions: str,
    seed: int,
    folder: Path,
    start: Weights | None,
    advance: Progress,
    teacher: Teacher | None = None,
    hardware: Hardware | None = None,
) -> Weights:
    """Train to the recipe's budget.

    A teacher's actions are imitated too, with a weight that falls from 1 to 0 over the budget.
    A resumed run starts new episodes, so it is not bit for bit the same.
    """
    hardware = hardware or Hardware()
    torch.set_num_threads(hardware.threads)
    torch.manual_seed(seed)
    settings = {
        "robots": list(robots),
        "conventions": conventions,
        "seed": seed,
        "recipe": asdict(recipe),
        "taught": teacher is not None,
    }
    progress: Json = {
        "steps": 0,
        "seconds": 0.0,
        "curve": [],
        "startedFrom": start.about.get("steps") if start else None,
    }
    weights = start or _untrained(recipe)
    weights.about, extra = settings | progress, dict[str, torch.Tensor]()
    if (folder / CHECKPOINT).exists():
        weights, extra = load_with_extra(folder / CHECKPOINT)
        if "recipe" in weights.about:  # A stored shape may leave out fields at their defaults.
            weights.about["recipe"]["shape"] = asdict(Shape(**weights.about["recipe"]["shape"]))
        if any(weights.about.get(key, False) != value for key, value in settings.items()):
            raise FileError(folder, "holds a run with other settings. Choose another folder.")
    network, about = weights.network.to(hardware.device).train(), weights.about
    optimiser = _optimiser(network, recipe)
    random = np.random.default_rng([seed, about["steps"]])
    torch.manual_seed(int(random.integers(2**62)))
    gatherer = Gatherer(list(robots.values()), CONVENTIONS[conventions], recipe, random)
    gatherer.herd.threads = min(hardware.jobs, recipe.environments)
    if extra:
        _restore(extra, optimiser, gatherer)

    size = recipe.environments * recipe.rollout
    updates, returns = max(1, recipe.steps // size), []
    saved = time.monotonic()
    for update in range(about["steps"] // size, updates):
        clock = time.process_time()
        warmth = min(1.0, 0.1 + 0.9 * update / recipe.warm_up)
        for group in optimiser.param_groups:
            group["lr"] = (
                group["scale"]
                * recipe.rate
                * warmth
                * (1 + math.cos(math.pi * update / updates))
                / 2
            )
        gatherer.balanced = update >= recipe.balance_after
        gatherer.randomness = min(1.0, update / updates / recipe.ramp) if recipe.ramp else 1.0
        batch = gatherer.gather(weights, teacher)
        _improve(network, optimiser, batch, recipe, 1 - update / updates)
        about["steps"] += size
        about["seconds"] += time.process_time() - clock
        returns += gatherer.finished
        points_before, points_after = (n * _CURVE_POINTS // updates for n in (update, update + 1))
        if returns and points_after > points_before:
            about["curve"].append(_point(about["steps"], returns))
            returns = []
        if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES or update + 1 == updates:
            weights.save(folder / CHECKPOINT, _snapshot(optimiser, gatherer))
            saved = time.monotonic()
        advance(update + 1, updates)
    weights.save(folder / RESULT)
    return weights


def _untrained(recipe: Recipe) -> Weights:
    weights = Weights.untrained(recipe.shape)
    for name, value in weights.network.state_dict().items():
        value *= recipe.input_scale if "limb_embed" in name else 1
    return weights


def _optimiser(network: ActorCritic, recipe: Recipe) -> torch.optim.Optimizer:
    learned = [(name, value) for name, value in network.named_parameters() if value.requires_grad]
    groups = [
        {
            "params": [value for name, value in learned if ("limb_embed" in name) == first],
            "scale": scale,
        }
        for first, scale in ((False, 1.0), (True, recipe.input_scale))
    ]
    if recipe.optimiser == "adam":
        return torch.optim.Adam(groups, eps=1e-5, fused=True)
    return SOAP(
        groups,
        betas=(0.9, 0.99),
        weight_decay=0.0,
        precondition_frequency=32,
        max_precondition_dim=128,
        eps=1e-6,
    )


def _point(steps: int, finished: list[tuple[int, float]]) -> Json:
    """Each robot counts once, or one that falls at once and often would decide the mean."""
    robots, returns = np.array(finished).T
    mean = np.mean([returns[robots == robot].mean() for robot in np.unique(robots)])
    return {"steps": steps, "return": round(float(mean), 1), "episodes": len(finished)}


def _improve(
    network: ActorCritic,
    optimiser: torch.optim.Optimizer,
    batch: Batch,
    recipe: Recipe,
    imitation: float,
) -> None:
    targets = batch.values + batch.advantages
    advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-5)
    halves = recipe.bfloat16 and torch.cpu.get_capabilities().get("avx512_bf16", False)
    for _ in range(recipe.epochs):
        for chosen in torch.randperm(len(targets), device=targets.device).split(recipe.minibatch):
            index, order = batch.robots.index[chosen].sort(stable=True)
            chosen = chosen[order]
            with torch.autocast("cpu", enabled=halves):
                outputs = network(
                    batch.tokens[chosen], Robots(batch.robots.context, batch.robots.used, index)
                )
            mean, value = (output.float() for output in outputs)
            gain = log_probability(
                batch.actions[chosen], mean, network.log_std, batch.slots[chosen]
            )
            gain = gain - batch.log_probabilities[chosen]
            if -gain.mean() > recipe.stop_at:
                return
            ratio, advantage, old = gain.exp(), advantages[chosen], batch.values[chosen]
            surrogate = torch.min(
                ratio * advantage, ratio.clamp(1 - recipe.clip, 1 + recipe.clip) * advantage
            )
            held = old + (value - old).clamp(-recipe.clip, recipe.clip)
            error = torch.max((value - targets[chosen]) ** 2, (held - targets[chosen]) ** 2)
            excess = (mean.abs() - _SATURATED).relu() ** 2 * batch.slots[chosen]
            loss = 0.25 * error.mean() - surrogate.mean() + recipe.saturation_cost * excess.mean()
            if batch.lessons is not None:
                lessons, slots = batch.lessons[chosen], batch.slots[chosen]
                loss -= imitation * log_probability(lessons, mean, network.log_std, slots).mean()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5, foreach=True)
            optimiser.step()


def _snapshot(optimiser: torch.optim.Optimizer, gatherer: Gatherer) -> dict[str, torch.Tensor]:
    state = io.BytesIO()
    torch.save(optimiser.state_dict(), state)
    rewards = [float(number) for number in asdict(gatherer.rewards).values()]
    return {
        "optimiser": torch.frombuffer(state.getbuffer(), dtype=torch.uint8),
        "rewards": torch.tensor(rewards, dtype=torch.float64),
        "lengths": torch.tensor(gatherer.lengths),
    }


def _restore(
    extra: dict[str, torch.Tensor], optimiser: torch.optim.Optimizer, gatherer: Gatherer
) -> None:
    gatherer.rewards = Moments(*extra["rewards"].tolist())
    gatherer.lengths = extra["lengths"].numpy()
    state = io.BytesIO(extra["optimiser"].numpy().tobytes())
    optimiser.load_state_dict(torch.load(state, map_location="cpu", weights_only=True))
