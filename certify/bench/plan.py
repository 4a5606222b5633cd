"""The conditions, and the settings of a run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

KINDS = ("axis", "zero", "order", "names")


class Condition(NamedTuple):
    """`rewrite` is a kind, `combined`, `repaired` or nothing.

    `source` is where a repair's map comes from.
    """

    rewrite: str = ""
    treatment: str = "plain"
    source: str = ""


CONDITIONS = {
    "original": Condition(),
    "held-out": Condition(),
    "do-nothing": Condition(treatment="nothing"),
    **{kind: Condition(kind) for kind in (*KINDS, "combined")},
    "state-only": Condition("axis", "state-only", "known"),
    "features-only": Condition("axis", "features-only", "known"),
    "transport": Condition("repaired", "transport", "known"),
    "transport-names": Condition("repaired", "transport", "names"),
    "transport-structure": Condition("repaired", "transport", "structure"),
    "normalisation": Condition("repaired", "normalisation", "known"),
    "canonical": Condition("repaired", "canonical"),
}


@dataclass(frozen=True)
class Plan:
    """The settings of `certify bench`.

    Attributes:
        suite: A built-in suite's name, or `module:Class`.
        conditions: By default all that the suite offers. `original` and `do-nothing` always run.
        rewrites, episodes: Rewrites of each robot, and episodes on each rewrite.
        limit: Use only the first so many robots, and as many held out.
        repaired: The kinds of rewrite that the repairs face; by default those of `combined`.
        flip_chance, max_shift: As in `certify.rewrite`.
        given: A folder of rewrites and certificates made earlier. None are made then.
        key, trust: The key that signs new certificates, and public keys to accept besides it.
    """

    suite: str
    out: Path
    policies: Sequence[str] = ()
    robots: Path | None = None
    conditions: Sequence[str] | None = None
    rewrites: int = 10
    episodes: int = 4
    limit: int | None = None
    seed: int = 0
    repaired: Sequence[str] | None = None
    flip_chance: float = 0.5
    max_shift: float = math.radians(30)
    given: Path | None = None
    key: Path | None = None
    trust: Sequence[Path] = ()
