"""The paper's statistics, from one mean per policy, condition, robot and rewrite."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from certify import files
from certify.bench.jobs import Job
from certify.files import Json

RESAMPLES = 2000
_PAIR = ["policy", "robot", "rewrite"]


def summary(outcomes: Iterable[tuple[Job, Json]], seed: int) -> Json:
    rows, refused, conditions = [], [], dict[str, None]()
    for job, outcome in outcomes:
        conditions[job.condition] = None
        where = {"policy": job.label, "condition": job.condition, "robot": job.robot.stem}
        refused += [
            where | {"rewrite": int(n), "reason": reason}
            for n, reason in outcome["refused"].items()
        ]
        rows += [
            where
            | {
                "rewrite": n,
                "score": np.mean(scores),
                "episodes": len(scores),
                "digest": files.sha256(repr(scores).encode()),
            }
            for n, scores in enumerate(outcome["returns"])
            if scores
        ]
    table = pd.DataFrame(rows, columns=[*_PAIR, "condition", "score", "episodes", "digest"])
    for name, column in (("original", "original"), ("do-nothing", "idle")):
        base = table[table.condition == name][[*_PAIR, "score", "digest"]]
        table = table.merge(
            base.rename(columns={"score": column, "digest": f"{column}_digest"}), "left", on=_PAIR
        )

    def by_condition(own: pd.DataFrame, policy: str | None) -> Json:
        return {
            name: (
                _statistics(own, name, seed)
                | {
                    "refused": sum(
                        r["condition"] == name and policy in (None, r["policy"]) for r in refused
                    )
                }
            )
            for name in conditions
        }

    means = table.groupby(["policy", "condition", "robot"], sort=False).score.mean()
    return {
        "conditions": by_condition(table, None),
        "policies": {
            str(policy): {
                "conditions": by_condition(own, str(policy)),
                "robots": {name: means[policy][name].to_dict() for name in own.condition.unique()},
            }
            for policy, own in table.groupby("policy", sort=False)
        },
        "refused": refused,
    }


def _statistics(table: pd.DataFrame, condition: str, seed: int) -> Json:
    """Held-out robots have no partner, so they are set against the mean on the training robots."""
    own = table[table.condition == condition]
    if own.empty:
        return {"mean": None, "episodes": 0}
    paired = condition != "held-out"
    base = own if paired else table[table.condition == "original"]
    span, draws = (
        base.original.mean() - base.idle.mean(),
        own.groupby(["policy", "rewrite"]).score.mean(),
    )
    result = {
        "mean": own.score.mean(),
        "interval": _interval(own.groupby("robot").score.mean(), seed),
        "retained": (own.score.mean() - base.idle.mean()) / span if abs(span) > 0 else None,
        "percentile5": draws.quantile(0.05),
        "worst": draws.min(),
        "episodes": int(own.episodes.sum()),
        "robots": int(own.robot.nunique()),
    }
    if paired and own.original.notna().all():
        losses = (own.original - own.score).groupby(own.robot).mean()
        identical = own.episodes[own.digest == own.original_digest].sum()
        result |= {
            "loss": losses.mean(),
            "lossInterval": _interval(losses, seed),
            "identical": int(identical),
        }
    return {
        key: float(value) if isinstance(value, np.floating) else value
        for key, value in result.items()
    }


def _interval(by_robot: pd.Series, seed: int) -> list[float]:
    """The 95% percentile bootstrap interval of a mean, resampling robots."""
    resampled = np.random.default_rng(seed).choice(by_robot.to_numpy(), (RESAMPLES, len(by_robot)))
    return np.percentile(resampled.mean(axis=1), [2.5, 97.5]).tolist()
