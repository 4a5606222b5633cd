"""The conditions, and the settings of a run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

KINDS = ("axis", "zero", "order", "names")


class Condition(NamedTuple):
    """`rewrite` is a kind, `combined`, `all`, `repaired` or nothing.

    `source` is where a repair's map comes from.
    """

    rewrite: str = ""
    treatment: str = "plain"
    source: str = ""


CONDITIONS = {
    "original": Condition(),
    "held-out": Condition(),
    "do-nothing": Condition(treatment="nothing"),
    **{kind: Condition(kind) for kind in (*KINDS, "combined", "frames", "all")},
    "state-only": Condition("axis", "state-only", "known"),
    "features-only": Condition("axis", "features-only", "known"),
    "axes-only": Condition("axis", "axes-only", "known"),
    "ranges-only": Condition("axis", "ranges-only", "known"),
    "transport": Condition("repaired", "transport", "known"),
    "transport-names": Condition("repaired", "transport", "names"),
    "transport-structure": Condition("repaired", "transport", "structure"),
    "normalisation": Condition("repaired", "normalisation", "known"),
    "canonical": Condition("repaired", "canonical"),
}

MEANINGS = {
    "original": "The robots that the policy was made for",
    "held-out": "Robots that it never saw",
    "do-nothing": "The original robots, with no action at all",
    "axis": "The same robots, with joint axes reversed",
    "zero": "The same robots, with joint zeros shifted",
    "order": "The same robots, with their parts in another order",
    "names": "The same robots, with every part renamed",
    "combined": "The same robots, with those conventions changed together",
    "frames": "The same robots, with each link's frame moved and turned",
    "all": "The combined rewrite, with link frames too",
    "state-only": "Reversed axes, in the state and the torques alone",
    "features-only": "Reversed axes, in the description's features alone",
    "axes-only": "Reversed axes, in the features that give the axes alone",
    "ranges-only": "Reversed axes, in the features that give the joints' ranges alone",
    "transport": "The rewrite, with the policy carried across the known map",
    "transport-names": "Likewise, across a map that is recovered from joint names",
    "transport-structure": "Likewise, across a map that is recovered from structure",
    "normalisation": "The rewrite, with only the observation statistics carried across",
    "canonical": "The rewrite, seen in its canonical order, signs and zeros",
}


@dataclass(frozen=True)
class Plan:
    """The settings of `certify bench`.

    Attributes:
        suite: A built-in suite's name, `gym:ENVIRONMENT`, or `module:Class`.
        conditions: By default all that apply. `original` and `do-nothing` always run.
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
