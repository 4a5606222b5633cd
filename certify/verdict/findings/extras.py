"""Joints that only one file has, as one finding a file."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from certify.align.given import Given
from certify.core.alignment import Alignment, View
from certify.core.gauge.map import JointMap
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.part import Ref, Source
from certify.formats.format import URDF
from certify.formats.quotes import Place, Quote
from certify.formats.quoting import quotes
from certify.numerals import shown
from certify.report.model import Difference, Gloss
from certify.report.names import is_unnamed
from certify.verdict.findings.sides import Side, Sides


class _Half(NamedTuple):
    """What one file has of the extra joints."""

    name: str | None
    value: str
    source: Source | None
    words: str
    quote: str | None = None


def misplaced(alignment: Alignment, given: Given) -> list[JointMap]:
    """The joints that the user paired, and that hang in other places of the two trees."""
    extra_in_a = {link.joint.name for link in _extra_links(alignment.a) if link.is_scalar}
    extra_in_b = {link.joint.name for link in _extra_links(alignment.b) if link.is_scalar}
    return [
        JointMap(a, b, given.signs.get(a, 1), given.offsets.get(a, 0.0))
        for a, b in given.partners.items()
        if a in extra_in_a and b in extra_in_b
    ]


def findings(sides: Sides, alignment: Alignment, given: Given) -> Iterator[Difference]:
    moved = misplaced(alignment, given)
    for joint in moved:
        words = "among other joints", "than in A"
        yield Difference(
            str(Layer.KINEMATICS), "joint", joint.a, joint.b, "place in the tree", *words
        )
    for run in alignment.b.reordered:
        yield _reordering(sides, alignment, run)
    if links := _extra_links(alignment.a, but={joint.a for joint in moved}):
        yield _finding(sides[0], sides[1], links)
    if links := _extra_links(alignment.b, but={joint.b for joint in moved}):
        yield _finding(sides[1], sides[0], links)


def _reordering(sides: Sides, alignment: Alignment, run_b: tuple[int, ...]) -> Difference:
    """Hinges that follow one another in both files, but not in the same order."""
    run_a = sorted(a for a, entry in alignment.witness.links.items() if entry.b in run_b)
    joints_a = [alignment.a.read.links[index].joint for index in run_a]
    joints_b = [alignment.b.read.links[index].joint for index in run_b]
    names_a = [sides[0].names.of(joint.name) for joint in joints_a]
    names_b = [sides[1].names.of(joint.name) for joint in joints_b]
    partner = alignment.b.read.links[alignment.witness.links[run_a[0]].b].joint
    order = "the other order" if len(run_b) == 2 else "another order"
    return Difference(
        str(Layer.KINEMATICS),
        "joint",
        joints_a[0].name,
        partner.name,
        "order along the chain",
        ", then ".join(names_a),
        ", then ".join(names_b),
        source_a=str(joints_a[0].source) if joints_a[0].source else None,
        source_b=str(joints_b[0].source) if joints_b[0].source else None,
        heading=f"{' and '.join(names_a)} are in {order} along the chain",
    )


def _extra_links(view: View, but: Collection[str] = ()) -> list[Link]:
    links = (view.read.links[index] for index in view.extra)
    return [link for link in links if link.joint.name not in but]


def _finding(side: Side, other: Side, links: list[Link]) -> Difference:
    """`side` has the joints of these links, and `other` lacks them."""
    first = links[0]
    joints = ", ".join(link.joint.name for link in links)
    value = (
        f"on a {first.type} joint" if len(links) == 1 else f"{len(links)} extra joints: {joints}"
    )
    source = first.joint.source or first.source
    weld = _weld(other, first)
    present = _Half(first.name, value, source, _listing(side, links))
    absent = _Half(
        None, "missing", weld.source if weld else None, _lack(other, links), weld and weld.text
    )
    a, b = (present, absent) if side.letter == "A" else (absent, present)
    return Difference(
        str(Layer.KINEMATICS),
        "link",
        a.name,
        b.name,
        "link",
        a.value,
        b.value,
        source_a=str(a.source) if a.source else None,
        source_b=str(b.source) if b.source else None,
        quote_a=a.quote or None,
        quote_b=b.quote or None,
        gloss_a=Gloss(words=a.words),
        gloss_b=Gloss(words=b.words),
        heading=_heading(side, other, links),
        hint=_locked(side, links) or _dropped(side, other),
    )


def _weld(side: Side, link: Link) -> Quote | None:
    """Where this side fixes the body of that name, if it has one without a joint."""
    robot = side.view.read
    if is_unnamed(link.name) or any(moving.name == link.name for moving in robot.links):
        return None
    for number, body in enumerate(robot.bodies):
        if body.name == link.name and body.source:
            stated = quotes(side.description, Place(Ref("body", number), "type"))
            return stated[0] if stated else Quote(body.source, "")
    return None


def _sort(link: Link) -> str:
    if _is_locked(link):
        return f"a {link.type} locked at {shown(link.joint.range or ())}"
    return f"a {link.type}" if link.is_scalar else f"a {link.type} joint"


def _is_locked(link: Link) -> bool:
    return link.joint.range is not None and link.joint.range[0] == link.joint.range[1]


def _heading(side: Side, other: Side, links: list[Link]) -> str:
    first = links[0]
    joint = side.names.of(first.joint.name)
    subject = joint if is_unnamed(first.joint.name) else f"joint {joint}"
    if len(links) > 1:
        return f"{subject} and {len(links) - 1} more are only in {side.letter}"
    if _weld(other, first):
        return f"{subject} is fixed in {other.letter} and {_sort(first)} in {side.letter}"
    return f"{subject} is only in {side.letter}, with its link {side.names.of(first.name)}"


def _listing(side: Side, links: list[Link]) -> str:
    if len(links) == 1:
        return _sort(links[0])
    return f"{len(links)} joints: {', '.join(side.names.of(link.joint.name) for link in links)}"


def _lack(side: Side, links: list[Link]) -> str:
    welded = [link.name for link in links if _weld(side, link)]
    if len(welded) == len(links):
        return "fixed"
    return f"{len(welded)} fixed, {len(links) - len(welded)} missing" if welded else "missing"


def _locked(side: Side, links: list[Link]) -> str | None:
    if not all(map(_is_locked, links)):
        return None
    return f"a fixed joint became a locked one in {side.letter}, as converters do to keep its link"


def _dropped(side: Side, other: Side) -> str | None:
    """Converters drop a link that has no inertial, with all that hangs on it."""
    robot, cut_off = side.view.read, side.view.cut_off
    tops = [robot.links[n] for n in cut_off if robot.links[n].parent not in cut_off]
    is_converted = side.description.format == URDF and other.description.format != URDF
    if not (is_converted and tops and cut_off == side.view.extra):
        return None
    if any(link.inertia.mass for link in tops):
        return None
    names = [link.name for link in tops]
    below = [robot.links[n].name for n in cut_off if robot.links[n].name not in names]
    has, it = ("has", "it") if len(names) == 1 else ("have", "them")
    text = f"{', '.join(names)} {has} no <inertial>, which is why the converter dropped {it}"
    if len(below) == 1:
        return f"{text}; {below[0]} is lost too"
    return f"{text}; these are lost too: {', '.join(below)}" if below else text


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
                    f"{letter}'s {link.joint.name} is held at {shown(position, unit)},"
                    " where the two files line up"
                )
