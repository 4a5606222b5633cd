"""A run's results as one offline page."""

from __future__ import annotations

import base64
from collections import Counter

from certify.bench import figures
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
    return (
        "-"
        if value is None
        else (
            f"{value:z.0f}"
            if abs(value) >= 100
            else f"{value:z.1f}"
            if abs(value) >= 3
            else f"{value:z.3f}"
        )
    )


def rows(conditions: Json) -> list[list[str]]:
    """One row of text under `HEADINGS` for each condition."""

    def span(ends: list[float] | None) -> str:
        return " to ".join(map(number, ends)) if ends else "-"

    return [
        [
            name,
            number(own["mean"]),
            span(own.get("interval")),
            "-" if own.get("retained") is None else f"{own['retained']:z.1%}",
            *(number(own.get(key)) for key in ("percentile5", "worst", "loss")),
            span(own.get("lossInterval")),
            str(own["episodes"]),
            str(own["refused"]),
        ]
        for name, own in conditions.items()
    ]


def page(results: Json) -> str:
    policies = results["policies"]
    drawings = {
        "Figure 2. A rewrite against a held-out robot, and transport.": figures.overview,
        "Figure 3. Each robot, and each convention.": figures.by_robot,
        "Figure 4. The repairs.": figures.repairs,
    }
    means = [
        [
            name,
            *(number(p["conditions"][name]["mean"]) for p in policies.values()),
            number(own["mean"]),
        ]
        for name, own in results["conditions"].items()
    ]
    tables = [("Table I. Mean return by policy", ["Condition", *policies, "All"], means)]
    tables.append(
        ("Table II. Each condition, over all policies", list(HEADINGS), rows(results["conditions"]))
    )
    if len(policies) > 1:
        shares = [
            [label, *(row[3] for row in rows(p["conditions"]))] for label, p in policies.items()
        ]
        tables.append(
            (
                "Table III. Retained share by policy",
                ["Condition", *policies],
                [
                    list(r)
                    for r in zip(results["conditions"], *(s[1:] for s in shares), strict=True)
                ],
            )
        )
    return render(
        "bench.html",
        results=results,
        tables=tables,
        figures={
            caption: base64.b64encode(figures.png(draw(policies))).decode()
            for caption, draw in drawings.items()
            if policies
        },
        reasons=Counter(entry["condition"] for entry in results["refused"]),
    )
