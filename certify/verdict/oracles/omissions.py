"""urdfdom leaves out a faulty element and goes on. Two files must lose the same parts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from certify.core.kernel.bodies import inertia_gaps
from certify.core.kernel.comparison import Comparison
from certify.core.model.mechanism import Mechanism
from certify.verdict.oracles.answers import Kept, Reading


def objections(pair: Comparison, a: Reading, b: Reading, tolerance: float) -> Iterator[str]:
    """Why two files that are the same as we read them are not so as urdfdom does."""
    if a.kept and b.kept:
        for name in _unevenly_kept(pair, a.kept, b.kept, tolerance):
            yield f"urdfdom leaves different parts of A and B out, at {name!r}"
        return
    for letter, reading in (("A", a), ("B", b)):
        if reading.kept:
            complaint = reading.outcome.removeprefix("not read: ")
            yield f"urdfdom leaves part of {letter} out ({complaint})"


def _unevenly_kept(pair: Comparison, a: Kept, b: Kept, tolerance: float) -> Iterator[str]:
    as_kept = replace(pair, a=_with_inertias(pair.a, a), b=_with_inertias(pair.b, b))
    for index in a.inertias:
        if any(gap.exceeds(tolerance) for gap in inertia_gaps(as_kept, index)):
            yield pair.a.links[index].name
    for ref, entry in pair.witness.parts.items():
        if ref.kind == "geom" and (ref.number in a.geoms) != (entry.b in b.geoms):
            yield pair.a[ref].name


def _with_inertias(mechanism: Mechanism, kept: Kept) -> Mechanism:
    links = (
        replace(link, inertia=kept.inertias.get(index, link.inertia))
        for index, link in enumerate(mechanism.links)
    )
    return replace(mechanism, links=tuple(links))
