"""A report as one offline page."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from certify.core.kernel.comparison import Comparison
from certify.formats.pairing import Loaded
from certify.report import summary, terminal, viewer
from certify.report.details import Details, title_of
from certify.report.html import render
from certify.report.model import Report
from certify.report.scene import scene
from certify.spatial import Array

#: The plot's corners in its own units, and the decades that it spans.
_LEFT, _RIGHT, _TOP, _BOTTOM, _DECADES = 60, 620, 10, 190, range(-16, 3, 3)


def page(
    report: Report, pair: Comparison, loaded: Loaded, rollout: tuple[Array, Array] | None
) -> str:
    """`rollout` holds times and the gaps then, if the two robots could be driven alike."""
    marked = {(side, d.kind, getattr(d, side)) for d in report.differences for side in "ab"}
    overview = [*summary.opening(report)][:1]
    closing = [x for x in summary.closing(report, 10**9, True, True) if x[0] not in ("joints", "")]
    details = Details(report, in_full=True)
    findings = [
        (x[0].layer, title_of(x), [y for block in details.of(x) for y in terminal.laid_out(block)])
        for x in report.findings
    ]
    return render(
        "check.html",
        report=report,
        headline=terminal.headline(report),
        findings=findings,
        overview=overview,
        summary=closing,
        rows=list(_rows(pair, marked)),
        scene=scene(report, pair, loaded.a, loaded.b),
        scripts=viewer.scripts("check.js"),
        plot=rollout and _plot(*rollout),
    )


def _rows(pair: Comparison, marked: set[tuple[str, str, str]]) -> Iterator[dict[str, Any]]:
    """The two trees in A's order, with the links that only B has under their parents."""
    images = {entry.b for entry in pair.witness.links.values()}
    waiting: list[tuple[int | None, int | None, int]] = [(0, 0, 0)]
    while waiting:
        a, b, depth = waiting.pop()
        links = [None if n is None else side.links[n] for side, n in ((pair.a, a), (pair.b, b))]
        entry = None if a is None else pair.witness.links.get(a)
        change = "missing" if None in links else ""
        if entry and links[0] and links[0].axis.any():
            change = ("-q" if entry.sign < 0 else "q") + (
                f" {entry.offset:+.6g}" if entry.offset else ""
            )
        differs = None in links or any(
            (side, kind, name) in marked
            for side, link in zip("ab", links, strict=True)
            if link
            for kind, name in (("link", link.name), ("joint", link.joint.name))
        )
        yield {"links": links, "depth": min(depth, 20), "change": change, "differs": differs}
        own = [] if a is None else pair.a.children[a]
        below = [(n, e.b if (e := pair.witness.links.get(n)) else None, depth + 1) for n in own]
        extra = [
            (None, n, depth + 1)
            for n in ([] if b is None else pair.b.children[b])
            if n not in images
        ]
        waiting += [*below, *extra][::-1]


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
        "columns": [(across(t), f"{t:.3g} s") for t in (times[-1] * n / 4 for n in range(5))],
        "largest": f"{gaps.max():.2g}",
    }
