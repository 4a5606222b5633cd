"""A report as one offline page."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from certify.core.alignment import Alignment
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.formats.pairing import Loaded
from certify.numerals import shown
from certify.report import details, summary, terminal, trees, viewer
from certify.report.html import render
from certify.report.model import Difference, Report
from certify.report.scene import scene
from certify.spatial import Array

#: The plot's corners in its own units, and the decades that it spans.
_LEFT, _RIGHT, _TOP, _BOTTOM, _DECADES = 60, 620, 10, 190, range(-16, 3, 3)

#: No list on the page is cut short.
_ALL = 10**9


class _Finding(NamedTuple):
    """`brief` holds A's and B's first values, and `blocks` each block after its type's name."""

    layer: str
    title: str
    brief: tuple[str, str]
    parts: list[str]
    shows_all: bool
    blocks: list[tuple[str, details.Block]]


def page(
    report: Report, pair: Comparison, loaded: Loaded, rollout: tuple[Array, Array] | None
) -> str:
    """`rollout` holds times and the gaps then, if the two robots could be driven alike."""
    alignment = report.alignment or Alignment.of(pair)
    in_full = details.Details(report, in_full=True)
    findings = [
        _Finding(
            finding[0].layer,
            details.title(finding[0], len(finding) - 1),
            details.brief(finding[0]),
            [details.names(difference) for difference in finding],
            not _is_geometric(finding[0]),
            [(type(block).__name__, block) for block in in_full.of(finding)],
        )
        for finding in report.findings
    ]
    changes = zip(summary.changes(report, False), summary.changes(report, True), strict=True)
    return render(
        "check.html",
        report=report,
        scope=terminal.scope(report).removeprefix(";").strip(),
        files=details.file_names(report),
        overview=[*summary.opening(report)][:1],
        outcome=list(summary.outcome(report)),
        findings=findings,
        pairing=list(summary.joint_map(report, _ALL, one_a_line=True)),
        changes=[(kind, text, whole) for (kind, text), (_, whole) in changes],
        grounds=[*summary.guesses(report, _ALL), *summary.grounds(report, _ALL, in_full=True)],
        rows=trees.rows(report, alignment),
        scene=scene(report, alignment, loaded.a, loaded.b),
        scripts=viewer.scripts("marks.js", "overlay.js", "check.js"),
        plot=rollout and _plot(*rollout),
    )


def _is_geometric(difference: Difference) -> bool:
    """Whether it takes a close look at one part to see it."""
    is_shaped = difference.layer in (Layer.KINEMATICS, Layer.INERTIA, Layer.LIMITS, Layer.CONTACT)
    return is_shaped and None not in (difference.a, difference.b)


def _plot(times: Array, gaps: Array) -> dict[str, Any]:
    def height(exponent: float) -> float:
        share = (exponent - _DECADES[0]) / (_DECADES[-1] - _DECADES[0])
        return round(_BOTTOM + (_TOP - _BOTTOM) * min(max(share, 0.0), 1.0), 1)

    def across(time: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * time / times[-1], 1)

    points = zip(times.tolist(), gaps.tolist(), strict=True)
    return {
        "line": " ".join(
            f"{across(t)},{height(math.log10(gap) if gap else -99)}" for t, gap in points
        ),
        "rows": [(height(exponent), f"1e{exponent}") for exponent in _DECADES],
        "columns": [(across(t), shown(t, "s", 3)) for t in (times[-1] * n / 4 for n in range(5))],
        "largest": shown(gaps.max(), digits=2),
    }
