"""The paper's statistics, from one mean per policy, condition, robot and rewrite."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from certify import files
from certify.bench.jobs import Job
from certify.files import Json
from certify.spatial import Array

RESAMPLES = 2000
_PAIR = ["policy", "robot", "rewrite"]


def summary(outcomes: Iterable[tuple[Job, Json]], seed: int) -> Json:
    rows, refused, conditions = [], [], dict[str, set[str]]()
    for job, outcome in outcomes:
        conditions.setdefault(job.condition, set()).add(job.label)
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

    def by_condition(scored: pd.DataFrame, policy: str | None) -> Json:
        return {
            name: (
                _statistics(scored, name, seed)
                | {
                    "refused": sum(
                        r["condition"] == name and policy in (None, r["policy"]) for r in refused
                    )
                }
            )
            for name, labels in conditions.items()
            if policy is None or policy in labels
        }

    means = table.groupby(["policy", "condition", "robot"], sort=False).score.mean()
    return {
        "conditions": by_condition(table, None),
        "policies": {
            str(policy): {
                "conditions": by_condition(scored, str(policy)),
                "robots": {
                    name: means[policy][name].to_dict() for name in scored.condition.unique()
                },
            }
            for policy, scored in table.groupby("policy", sort=False)
        },
        "refused": refused,
    }


def _statistics(table: pd.DataFrame, condition: str, seed: int) -> Json:
    """Held-out robots have no partner, so they are set against the mean on the training robots."""
    scored = table[table.condition == condition]
    if scored.empty:
        return {"mean": None, "episodes": 0}
    paired = condition != "held-out"
    base = scored if paired else table[table.condition == "original"]
    span = base.original.mean() - base.idle.mean()
    draws = scored.groupby(["policy", "rewrite"]).score.mean()
    result = {
        "mean": scored.score.mean(),
        "retained": (scored.score.mean() - base.idle.mean()) / span if abs(span) > 0 else None,
        "percentile5": draws.quantile(0.05),
        "worst": draws.min(),
        "episodes": int(scored.episodes.sum()),
        "robots": int(scored.robot.nunique()),
    }
    unit = "robot" if scored.robot.nunique() > 1 else "rewrite"
    scores = _resampled(scored, unit, "score", seed)
    original, idle = (_resampled(base, unit, column, seed) for column in ("original", "idle"))
    with np.errstate(divide="ignore", invalid="ignore"):
        samples = {"interval": scores, "retainedInterval": (scores - idle) / (original - idle)}
    if paired and scored.original.notna().all():
        result["loss"] = (scored.original - scored.score).groupby(scored.robot).mean().mean()
        result["identical"] = int(scored.episodes[scored.digest == scored.original_digest].sum())
        samples["lossInterval"] = original - scores
    for name, values in samples.items():
        if scored[unit].nunique() > 1 and np.isfinite(values).all():
            result[name] = np.percentile(values, [2.5, 97.5]).tolist()
    return {
        key: float(value) if isinstance(value, np.floating) else value
        for key, value in result.items()
    }


def _resampled(table: pd.DataFrame, unit: str, column: str, seed: int) -> Array:
    """Bootstrap means. One seed draws the same units for every column, which pairs them."""
    means = table.groupby(unit)[column].mean().to_numpy()
    return np.random.default_rng(seed).choice(means, (RESAMPLES, len(means))).mean(axis=1)
