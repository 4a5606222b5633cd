"""All obligations of a witness, gathered into residuals and failures."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from certify.core.kernel import bodies
from certify.core.kernel.comparison import Comparison, Gap, Gaps
from certify.core.kernel.form import malformation
from certify.core.kernel.parts import part_gaps
from certify.core.model.layers import Layer
from certify.core.model.mechanism import OPTIONS
from certify.core.model.part import Ref


class Finding(NamedTuple):
    """A gap, and the parts that it lies between. The kind `link` stands for a link's body."""

    a: Ref | None
    b: Ref | None
    gap: Gap


class Residual(NamedTuple):
    """The largest gaps that the tolerance let pass: in places and sizes, and in other numbers."""

    geometry: float = 0.0
    coefficients: float = 0.0

    @property
    def largest(self) -> float:
        return max(self)

    def including(self, gap: Gap) -> Residual:
        if gap.fitted or gap.unit in ("m", "rad"):
            return Residual(max(self.geometry, float(gap.size)), self.coefficients)
        return Residual(self.geometry, max(self.coefficients, float(gap.size)))


@dataclass
class Audit:
    residuals: dict[Layer, Residual]
    failures: list[Finding] = field(default_factory=list)

    @property
    def largest_residual(self) -> float:
        return max(residual.largest for residual in self.residuals.values())


def audit(pair: Comparison, tolerance: float) -> Audit:
    result = Audit(dict.fromkeys(pair.layers, Residual()))
    for finding in findings(pair):
        gap = finding.gap
        if gap.exceeds(tolerance):
            result.failures.append(finding)
        elif gap.size and gap.layer in result.residuals:
            result.residuals[gap.layer] = result.residuals[gap.layer].including(gap)
    return result


def findings(pair: Comparison) -> Iterator[Finding]:
    if fault := malformation(pair):
        yield Finding(
            None,
            None,
            Gap(Layer.KINEMATICS, "map", math.inf, fault, "a gauge map", field="witness"),
        )
        return
    yield from _unpaired_links(pair)
    for index, entry in pair.witness.links.items():
        for kind, gap in link_gaps(pair, index):
            yield Finding(Ref(kind, index), Ref(kind, entry.b), gap)
    yield from _part_findings(pair)
    yield from _filter_findings(pair)
    yield from (Finding(OPTIONS, OPTIONS, gap) for gap in option_gaps(pair))


def link_gaps(pair: Comparison, index: int) -> Iterator[tuple[str, Gap]]:
    """The gaps of one link, each marked as its `joint`'s or the `link`'s own."""
    link, other = pair.a.links[index], pair.b.links[pair.witness.links[index].b]
    yield from (("link", gap) for gap in bodies.inertia_gaps(pair, index))
    if index == 0:
        yield from (("link", gap) for gap in bodies.gravity_gaps(pair))
        return
    yield from (("joint", gap) for gap in part_gaps(pair, Ref("joint", index)))
    if link.type == other.type:
        yield from (("joint", gap) for gap in bodies.joint_gaps(pair, index))


def option_gaps(pair: Comparison) -> Gaps:
    if Layer.OPTIONS in pair.layers:
        yield from part_gaps(pair, OPTIONS)


def _unpaired_links(pair: Comparison) -> Iterator[Finding]:
    """One finding for each subtree that only one side has."""
    paired_a, paired_b = set(pair.witness.links), {entry.b for entry in pair.witness.links.values()}
    for index, link in enumerate(pair.a.links):
        if index not in paired_a and link.parent in paired_a:
            gap = Gap(Layer.KINEMATICS, "link", math.inf, f"on a {link.type} joint", "missing")
            yield Finding(Ref("link", index), None, gap)
    for index, link in enumerate(pair.b.links):
        if index not in paired_b and link.parent in paired_b:
            gap = Gap(Layer.KINEMATICS, "link", math.inf, "missing", f"on a {link.type} joint")
            yield Finding(None, Ref("link", index), gap)


def _part_findings(pair: Comparison) -> Iterator[Finding]:
    """Every part that is in scope on either side has a counterpart that agrees with it."""
    in_scope, uncovered = (
        set(pair.a.in_scope(pair.layers)),
        dict.fromkeys(pair.b.in_scope(pair.layers)),
    )
    for ref, part in pair.a.all_parts():
        image = pair.witness.image(ref)
        if ref in in_scope and image is None:
            yield Finding(ref, None, Gap(part.home, part.kind, math.inf, part.type, "missing"))
        elif image is not None and (ref in in_scope or image in uncovered):
            uncovered.pop(image, None)
            yield from (Finding(ref, image, gap) for gap in part_gaps(pair, ref))
    for ref in uncovered:
        part = pair.b[ref]
        yield Finding(None, ref, Gap(part.home, part.kind, math.inf, "missing", part.type))


def _filter_findings(pair: Comparison) -> Iterator[Finding]:
    """The same pairs of geoms may touch. One finding for each pair of links."""
    if Layer.CONTACT not in pair.layers or pair.a.collides is None or pair.b.collides is None:
        return
    geoms_a = [ref.number for ref in pair.witness.parts if ref.kind == "geom"]
    geoms_b = [pair.witness.parts[Ref("geom", number)].b for number in geoms_a]
    allowed = pair.a.collides[np.ix_(geoms_a, geoms_a)]
    seen = set()
    for row, column in np.argwhere(allowed != pair.b.collides[np.ix_(geoms_b, geoms_b)]).tolist():
        geom, partner = pair.a.geoms[geoms_a[row]], pair.a.geoms[geoms_a[column]]
        links = frozenset((geom.mounts[0].link, partner.mounts[0].link))
        if links in seen:
            continue
        seen.add(links)
        in_a, in_b = "collides with", "ignores"
        if not allowed[row, column]:
            in_a, in_b = in_b, in_a
        words = f"{in_a} {partner.name}", f"{in_b} {pair.b.geoms[geoms_b[column]].name}"
        gap = Gap(
            Layer.CONTACT,
            "collision filter",
            math.inf,
            *words,
            field="collides",
            key=partner.mounts[0].link,
        )
        yield Finding(Ref("geom", geoms_a[row]), Ref("geom", geoms_b[row]), gap)
