"""Find a moved joint origin behind differences in all that the joint carries.

A hinge's origin can move along its axis, and a slide's anywhere, without a change in kinematics.
So the kernel blames the centre of mass and the shapes, whose lines are the same in both files.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from certify import spatial
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding, audit
from certify.core.model.link import Link
from certify.core.model.part import Ref
from certify.formats.quotes import Place
from certify.report.wording import distance
from certify.spatial import Array
from certify.verdict.findings.causes import Cause
from certify.verdict.findings.sides import Sides

#: A shift lies along an axis if at most this share of it lies across.
_ACROSS = 2e-3

#: Each try costs one judgement of the whole pair.
_MOST_TRIES = 8


def with_moved_origins(sides: Sides, causes: list[Cause], tolerance: float) -> list[Cause]:
    """The causes, with those that one moved origin accounts for made into one."""
    pair = sides[0].pair
    shifts = dict(_free_shifts(pair, [cause.own[0] for cause in causes]))
    if not shifts:
        return causes
    failed = set(map(_key, audit(pair, tolerance).failures))
    for link in sorted(shifts)[:_MOST_TRIES]:
        if not any(_link_of(pair, cause.own[0]) == link and not cause.hint for cause in causes):
            continue
        moved = replace(pair, witness=_shifted(pair, link, shifts[link]))
        still_failed = set(map(_key, audit(moved, tolerance).failures))
        if still_failed - failed != {(Ref("joint", link), "parent_from_link", "", "")}:
            continue
        closed = [cause for cause in causes if still_failed.isdisjoint(map(_key, cause.own))]
        left_over = spatial.norm(moved.witness.links[link].b_from_a[:3, 3])
        is_as_written = left_over < _ACROSS * spatial.norm(shifts[link])
        if len(closed) > 1 or (closed and is_as_written):
            causes = [cause for cause in causes if all(cause is not other for other in closed)]
            causes.append(_merged(sides, closed, link, shifts[link]))
    return causes


def _key(failure: Finding) -> Hashable:
    gap = failure.gap
    return failure.a or failure.b, gap.field, gap.aspect, "" if failure.a else "only in B"


def _link_of(pair: Comparison, failure: Finding) -> int | None:
    if failure.a is None or failure.b is None:
        return None
    if failure.gap.field == "com":
        return failure.a.number
    is_placed = failure.a.kind == "geom" and failure.gap.aspect in ("point", "points")
    return pair.a[failure.a].mounts[0].link if is_placed else None


def _free_shifts(pair: Comparison, failures: Sequence[Finding]) -> Iterator[tuple[int, Array]]:
    """Links with something that is displaced in a way that their joint's origin could be."""
    for failure in failures:
        if link := _link_of(pair, failure):
            shift = np.atleast_2d(np.subtract(failure.gap.b, failure.gap.a))[0]
            if shift.any() and _is_free(pair.b.links[pair.witness.links[link].b], shift):
                yield link, shift


def _is_free(link: Link, shift: Array) -> bool:
    across = spatial.norm(spatial.cross(link.axis, shift))
    return link.type == "slide" or (link.type == "hinge" and across < _ACROSS * spatial.norm(shift))


def _shifted(pair: Comparison, top: int, shift: Array) -> Witness:
    """The witness with a link's frame shifted, and those below it as far as they can follow."""
    links, waiting = dict(pair.witness.links), [(top, shift)]
    while waiting:
        index, shift = waiting.pop()
        entry = links[index]
        links[index] = entry._replace(b_from_a=spatial.pose(position=shift) @ entry.b_from_a)
        for child in pair.a.children[index]:
            if child in links:
                child_b = pair.b.links[links[child].b]
                in_child = child_b.parent_from_link[:3, :3].T @ shift
                if _is_free(child_b, in_child):
                    waiting.append((child, in_child))
    return Witness(links, pair.witness.parts)


def _merged(sides: Sides, causes: list[Cause], link: int, shift: Array) -> Cause:
    pair = sides[0].pair
    first, *rest = sorted(causes, key=lambda cause: _link_of(pair, cause.own[0]) != link)
    consequences = [failure for cause in rest for failure in (*cause.own, *cause.consequences)]
    joint_a, joint_b = Ref("joint", link), Ref("joint", pair.witness.links[link].b)
    how = " along its axis" if pair.b[joint_b].type == "hinge" else ""
    name = sides[1].names.of(pair.b[joint_b].name)
    return Cause(
        first.own,
        [*first.consequences, *consequences],
        hint=f"the origin of joint {name} is moved {distance(spatial.norm(shift))}{how}",
        places=(
            Place(sides[0].view.as_read(joint_a), "parent_from_link"),
            Place(sides[1].view.as_read(joint_b), "parent_from_link"),
        ),
    )
