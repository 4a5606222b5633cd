"""Why reversed description features harm a MetaMorph policy.

    python tools/description_features.py ../shared/unimals_100 metamorph-small

The state and the torques stay in the policy's own conventions, and only what it reads of the
description changes. Each row gives how far the changed inputs move, in standard deviations of
training, the share of them that reach the clip at 10, and the return.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from reproduction.tables import markdown

from certify.bench.unimal import policy
from certify.bench.unimal.herd import HORIZON, Herd, start_state
from certify.bench.unimal.networks import Robots, context_of
from certify.bench.unimal.policy import Weights, normalised
from certify.bench.unimal.robots import splits, walker
from certify.bench.unimal.scene import TOKENS
from certify.bench.unimal.view import AXIS, BODY, LIMITS, SLOTS, View

#: A change makes a view with another description.
Change = Callable[[View, np.random.Generator], View]

CLIP = 10


def standardised(view: View, weights: Weights) -> np.ndarray:
    return normalised(view.description, weights.moments.mean, weights.moments.var).numpy()


def changes(weights: Weights) -> dict[str, Change]:
    deviation = np.sqrt(weights.moments.var + 1e-8)

    def reversed_(view, random, columns=None):
        return view.described_as(view.randomised(["axis"], random), columns)

    def never_clipped(view, random):
        """Entries that would reach the clip keep their old values."""
        changed = reversed_(view, random)
        is_clipped = np.abs(standardised(changed, weights)) >= CLIP
        return replace(
            view, description=np.where(is_clipped, view.description, changed.description)
        )

    def elsewhere(view, random):
        """Each token moves as far as under a reversal, at random in its body's features."""
        step = standardised(reversed_(view, random), weights) - standardised(view, weights)
        direction = random.normal(size=view.description[:, BODY].shape)
        direction *= deviation[:, BODY] > 1e-3
        lengths = np.linalg.norm(direction, axis=1, keepdims=True) + 1e-12
        noise = direction / lengths * np.linalg.norm(step, axis=1, keepdims=True)
        description = view.description.copy()
        description[:, BODY] += noise * deviation[:, BODY]
        return replace(view, description=description)

    return {
        "Nothing": lambda view, _: view,
        "Axes and ranges reversed": reversed_,
        "Axes alone": lambda view, random: reversed_(view, random, AXIS),
        "Ranges alone": lambda view, random: reversed_(view, random, LIMITS),
        "Both, but for entries that would be clipped": never_clipped,
        "Noise of that size on the limbs' features": elsewhere,
        "Zeros shifted": lambda view, random: view.described_as(view.randomised(["zero"], random)),
    }


@torch.inference_mode()
def returns(weights: Weights, robots: list[Path], views: list[View]) -> np.ndarray:
    """Every call has the same starts and the same noise."""
    random, herd = np.random.default_rng(0), Herd(len(views))
    for place, (robot, view) in enumerate(zip(robots, views, strict=True)):
        model = walker(robot)[0]
        herd.reset(place, model, view, *start_state(model, random))
    contexts = np.array([context_of(view, weights.network.shape) for view in views])
    described = Robots(
        torch.tensor(contexts), torch.tensor(herd.tokens_used), torch.arange(len(views))
    )
    act = weights.network.actor(described)
    deviation = weights.network.log_std.exp().numpy().reshape(TOKENS, SLOTS)
    totals, alive = np.zeros(len(views)), np.ones(len(views), dtype=bool)
    for _ in range(HORIZON):
        mean = act(normalised(herd.observe(), weights.moments.mean, weights.moments.var)).numpy()
        actions = mean + deviation * random.standard_normal(mean.shape)
        rewards, fallen = herd.step(actions, np.flatnonzero(alive).tolist())
        totals += rewards
        alive &= ~fallen
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", type=Path)
    parser.add_argument("policy")
    parser.add_argument("--episodes", type=int, default=8, help="on each robot")
    options = parser.parse_args()
    torch.set_num_threads(1)
    weights = policy.load(policy.locate(options.policy))
    known = [path for path in splits(options.robots)[0] if path.stem in weights.about["robots"]]
    robots = [path for path in known for _ in range(options.episodes)]
    before = [walker(robot)[1] for robot in robots]
    old = np.array([standardised(view, weights) for view in before])
    rows = [["Changed in the description", "Step", "Clipped", "Return"]]
    for name, change in changes(weights).items():
        random = np.random.default_rng(1)
        after = [change(view, random) for view in before]
        new = np.array([standardised(view, weights) for view in after])
        moved = np.abs(new - old) > 1e-3
        step = f"{np.sqrt(np.mean((new - old)[moved] ** 2)):.1f}" if moved.any() else "-"
        clipped = f"{np.mean(np.abs(new[moved]) >= CLIP):.1%}" if moved.any() else "-"
        by_robot = returns(weights, robots, after).reshape(len(known), -1).mean(axis=1)
        error = by_robot.std(ddof=1) / np.sqrt(len(known))
        rows.append([name, step, clipped, f"{by_robot.mean():.0f} ± {error:.0f}"])
    print(markdown(rows))


if __name__ == "__main__":
    main()
