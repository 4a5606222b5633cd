"""The experiment with a function of the user's, from a MuJoCo model to a score."""

from __future__ import annotations

import copy
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import mujoco

from certify.bench.why.experiment import Kind
from certify.bench.why.hybrids import Variant
from certify.bench.why.runs import Outcome
from certify.errors import CertifyError

#: It takes a model, and the start's number if it has a parameter named `seed`.
Score = Callable[..., float]


def takes_seed(score: Score) -> bool:
    return "seed" in inspect.signature(score).parameters


@dataclass(frozen=True, eq=False)
class _Trial:
    score: Score
    model: mujoco.MjModel

    def __call__(self, seed: int) -> Outcome:
        model = copy.copy(self.model)  # The function may change it.
        result = self.score(model, seed=seed) if takes_seed(self.score) else self.score(model)
        try:
            value = float(result)
        except (TypeError, ValueError) as error:
            raise CertifyError(f"The score must be one number, not {result!r}.") from error
        if not math.isfinite(value):
            raise CertifyError(f"The score must be a finite number, not {value}.")
        return Outcome(value)


@dataclass
class Scoring:
    """The function gets each model as its file has it: nothing is supplied."""

    score: Score
    kind: Kind = "function"
    unit: str = ""
    notes: tuple[str, ...] = ()

    def trial(self, variant: Variant) -> _Trial:
        model = copy.copy(variant.description.model)
        variant.strip(model)
        return _Trial(self.score, model)

    def by_position(self, variant: Variant) -> None:
        return None
