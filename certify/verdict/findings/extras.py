"""Joints that only one file has, as one finding a file."""

from __future__ import annotations

from collections.abc import Iterator

from certify.align.given import Given
from certify.align.match import Rearranged
from certify.core.gauge.map import JointMap
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.report.model import Difference


def misplaced(rearranged: Rearranged, given: Given) -> list[JointMap]:
    """The joints that the user paired, and that hang in other places of the two trees."""
    scalars = [{link.joint.name for link in side if link.is_scalar} for side in rearranged.extra]
    return [
        JointMap(a, b, given.signs.get(a, 1), given.offsets.get(a, 0.0))
        for a, b in given.partners.items()
        if a in scalars[0] and b in scalars[1]
    ]


def findings(rearranged: Rearranged, given: Given) -> Iterator[Difference]:
    moved = misplaced(rearranged, given)
    for joint in moved:
        words = "among other joints", "than in A"
        yield Difference(
            str(Layer.KINEMATICS), "joint", joint.a, joint.b, "place in the tree", *words
        )
    paired = {joint.a for joint in moved}, {joint.b for joint in moved}
    own, theirs = (
        [link for link in side if link.joint.name not in names]
        for side, names in zip(rearranged.extra, paired, strict=True)
    )
    if own:
        yield _finding(own[0].name, None, _listed(own), "missing", _source(own[0]), None)
    if theirs:
        yield _finding(None, theirs[0].name, "missing", _listed(theirs), None, _source(theirs[0]))


def _finding(
    a: str | None, b: str | None, in_a: str, in_b: str, at_a: str | None, at_b: str | None
) -> Difference:
    layer = str(Layer.KINEMATICS)
    return Difference(layer, "link", a, b, "link", in_a, in_b, source_a=at_a, source_b=at_b)


def _listed(links: list[Link]) -> str:
    if len(links) == 1:
        return f"on a {links[0].type} joint"
    return f"{len(links)} extra joints: {', '.join(link.joint.name for link in links)}"


def _source(link: Link) -> str | None:
    return str(link.source) if link.source else None


def notes(rearranged: Rearranged) -> tuple[str, ...]:
    found = [f"{rearranged.how}, which was undone for this comparison"] if rearranged.how else []
    if any(rearranged.extra):
        how = "held still" if rearranged.whole else "held still or left out"
        found.append(f"the shared joints are compared with the extra ones {how}")
    return tuple(found)
