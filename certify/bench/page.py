"""A run's results as one offline page."""

from __future__ import annotations

import base64
from collections import Counter

from certify.bench import figures
from certify.bench.plan import CONDITIONS, MEANINGS
from certify.files import Json
from certify.report.html import render

HEADINGS = (
    "Condition",
    "Mean",
    "95% interval",
    "Retained",
    "5th percentile",
    "Worst case",
    "Same-robot loss",
    "Its interval",
    "Episodes",
    "Refused",
)


def number(value: float | None) -> str:
    if value is None:
        return "-"
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 3 else 3
    return f"{value:z.{decimals}f}"


def share(scores: Json) -> str:
    """The retained share, with its interval where there is one."""
    if scores.get("retained") is None:
        return "-"
    ends = " to ".join(f"{100 * end:z.0f}" for end in scores.get("retainedInterval", ()))
    return f"{scores['retained']:z.0%}" + (f" ({ends})" if ends else "")


def finding(conditions: Json) -> str:
    """One policy's result, as a sentence without its subject."""
    scored = {
        name: scores for name, scores in conditions.items() if scores.get("retained") is not None
    }
    if "original" not in scored or scored["original"]["mean"] <= scored["do-nothing"]["mean"]:
        return "does no better than doing nothing, so no share of its return means much."
    plain = [x for x in scored if CONDITIONS[x].rewrite and CONDITIONS[x].treatment == "plain"]
    widest: list[str] = [name for name in ("all", "combined") if name in plain]
    worst = min(widest[:1] or plain, key=lambda name: scored[name]["retained"], default="")
    places = {worst: f"under the {worst} rewrite", "all": "with all five conventions rewritten"}
    places |= {"transport": "with transport", "held-out": "on held-out robots"}
    shown = [name for name in (worst, "transport", "held-out") if name in scored]
    parts = [f"{share(scored[name])} {places[name]}" for name in shown]
    is_negative = any(round(scored[name]["retained"], 2) < 0 for name in shown)
    remark = " A negative share is worse than doing nothing." if is_negative else ""
    kept = f", and keeps {', '.join(parts)}" if parts else ""
    return f"scores {number(scored['original']['mean'])}{kept}.{remark}"


def rows(conditions: Json) -> list[list[str]]:
    """One row of text under `HEADINGS` for each condition."""

    def span(ends: list[float] | None) -> str:
        return " to ".join(map(number, ends)) if ends else "-"

    return [
        [
            name,
            number(scores["mean"]),
            span(scores.get("interval")),
            "-" if scores.get("retained") is None else f"{scores['retained']:z.1%}",
            *(number(scores.get(key)) for key in ("percentile5", "worst", "loss")),
            span(scores.get("lossInterval")),
            str(scores["episodes"]),
            str(scores["refused"]),
        ]
        for name, scores in conditions.items()
    ]


def page(results: Json) -> str:
    policies = results["policies"]
    drawings = {"Retained under each condition, with 95% intervals": figures.retained}
    if any(len(scores["robots"].get("original", ())) > 1 for scores in policies.values()):
        drawings["Each robot, and each convention"] = figures.by_robot
    return render(
        "bench.html",
        results=results,
        findings={label: finding(scores["conditions"]) for label, scores in policies.items()},
        meanings={name: MEANINGS[name] for name in results["conditions"]},
        headings=HEADINGS,
        tables={label: rows(scores["conditions"]) for label, scores in policies.items()},
        pooled=rows(results["conditions"]),
        share=share,
        figures=[
            (caption, base64.b64encode(figures.png(draw(policies))).decode())
            for caption, draw in drawings.items()
            if policies
        ],
        reasons=Counter(entry["condition"] for entry in results["refused"]),
    )
