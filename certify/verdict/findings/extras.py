"""Joints that only one file has, as one finding a file."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from certify.align.given import Given
from certify.core.alignment import Alignment, View
from certify.core.gauge.map import JointMap
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.report.model import Difference


def misplaced(alignment: Alignment, given: Given) -> list[JointMap]:
    """The joints that the user paired, and that hang in other places of the two trees."""
    extra_in_a = {link.joint.name for link in _extra_links(alignment.a) if link.is_scalar}
    extra_in_b = {link.joint.name for link in _extra_links(alignment.b) if link.is_scalar}
    return [
        JointMap(a, b, given.signs.get(a, 1), given.offsets.get(a, 0.0))
        for a, b in given.partners.items()
        if a in extra_in_a and b in extra_in_b
    ]


def findings(alignment: Alignment, given: Given) -> Iterator[Difference]:
    moved = misplaced(alignment, given)
    for joint in moved:
        words = "among other joints", "than in A"
        yield Difference(
            str(Layer.KINEMATICS), "joint", joint.a, joint.b, "place in the tree", *words
        )
    if links := _extra_links(alignment.a, but={joint.a for joint in moved}):
        yield _finding(links[0].name, None, _listed(links), "missing", _source(links[0]), None)
    if links := _extra_links(alignment.b, but={joint.b for joint in moved}):
        yield _finding(None, links[0].name, "missing", _listed(links), None, _source(links[0]))


def _extra_links(view: View, but: Collection[str] = ()) -> list[Link]:
    links = (view.read.links[index] for index in view.extra)
    return [link for link in links if link.joint.name not in but]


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


def notes(alignment: Alignment) -> Iterator[str]:
    """What was done to the mechanisms so that they could be compared."""
    if alignment.rearranged:
        yield f"{alignment.rearranged}, which was undone for this comparison"
    if alignment.a.cut_off or alignment.b.cut_off:
        yield "the shared joints are compared with the extra ones held still or left out"
    elif alignment.has_extra_joints:
        yield "the shared joints are compared with the extra ones held still"
    for letter, view in (("A", alignment.a), ("B", alignment.b)):
        for index, position in view.held.items():
            link = view.read.links[index]
            if link.is_scalar and position != link.ref:
                unit = "m" if link.type == "slide" else "rad"
                yield (
                    f"{letter}'s {link.joint.name} is held at {position:.6g} {unit},"
                    " where the two files line up"
                )
