"""The settings of a training run."""

from __future__ import annotations

from dataclasses import dataclass, replace

from certify.bench.unimal.networks import Shape
from certify.files import Json

#: The kinds of convention that are drawn afresh in each episode.
CONVENTIONS = {"fixed": (), "axis": ("axis",), "all": ("axis", "zero", "order"), "canonical": ()}


@dataclass(frozen=True)
class Recipe:
    """The defaults are MetaMorph's published ones.

    Attributes:
        steps: The budget in control steps.
        rollout: Control steps per environment between updates.
        stop_at: End an update once a minibatch's mean fall in log-probability exceeds this.
        balance_after: From this update on, draw robots inversely to their episodes' length.
        ramp: The share of the budget over which randomised conventions are phased in.
        bfloat16: Compute updates in half precision on a CPU that has the instructions.
        input_scale: Scales MetaMorph's first weights and their learning rate, so that they do not
            drown out a narrow network's blocks and position embedding.
        fall_cost: Taken from the reward at a fall, in training only. Without it a dive forward
            pays more than a slow gait, and a short run settles for that.
        saturation_cost: Weighs a loss on mean actions far outside the control range.
        optimiser: `adam`, or `soap`, which needs about half the steps on a narrow network.
    """

    shape: Shape
    steps: int = 100_000_000
    environments: int = 32
    rollout: int = 2560
    epochs: int = 8
    minibatch: int = 5120
    rate: float = 3e-4
    warm_up: int = 5
    discount: float = 0.99
    smoothing: float = 0.95
    clip: float = 0.2
    stop_at: float = 0.2
    balance_after: int = 30
    ramp: float = 0.0
    bfloat16: bool = False
    input_scale: float = 1.0
    fall_cost: float = 0.0
    saturation_cost: float = 0.0
    optimiser: str = "adam"


def preset(name: str, family: str) -> Recipe:
    """`paper` is the published recipe; `small` trains a walking policy in minutes on one core."""
    modular = family == "modumorph"
    shape = Shape(family, mlp=family == "invariant", bias=family == "invariant")
    if name == "paper":
        return Recipe(
            replace(shape, dropout=0.0 if modular else 0.1), stop_at=0.05 if modular else 0.2
        )
    small = Recipe(replace(shape, width=32, layers=2, heads=1, hidden=64, shared=True))
    sizes: Json = {
        "steps": 2_000_000 if modular else 4_000_000,
        "environments": 128,
        "rollout": 32,
        "epochs": 2,
        "minibatch": 512,
    }
    return replace(
        small,
        rate=1.2e-3,
        input_scale=1.0 if modular else 0.18,
        smoothing=0.9,
        bfloat16=True,
        fall_cost=50.0,
        saturation_cost=0.05,
        optimiser="soap",
        **sizes,
    )
