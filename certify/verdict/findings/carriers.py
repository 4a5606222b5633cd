"""Find a welded body that moved, behind differences in all that it carries.

Welded bodies are merged before the kernel sees them. So when a fixed joint's origin changes, the
kernel blames the centre of mass, the shapes and the joints below it, whose lines are unchanged.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.part import Ref
from certify.formats.quotes import Place
from certify.report.wording import distance
from certify.spatial import Array
from certify.verdict.findings import accidents, placings, welds
from certify.verdict.findings.causes import Cause
from certify.verdict.findings.sides import Side, Sides

#: Distances within a rigid body are kept to this share of its link's scale.
_RIGID = 1e-3


class _Moved(NamedTuple):
    """Something on a link that has another place in B, and is otherwise the same.

    Attributes:
        what: A geom or a joint as compared, or a `body` as read, all of A.
        bodies: The body that carries it in A and in B.
        points: Where it is in A and in B, both in the frame of B's link.
    """

    what: Ref
    cause: Cause
    bodies: tuple[int, int]
    points: tuple[Array, Array]


def with_moved_bodies(sides: Sides, causes: list[Cause]) -> list[Cause]:
    """The causes, with those that one moved body accounts for made into one."""
    by_link: dict[int, list[_Moved]] = defaultdict(list)
    for cause in causes:
        for link, moved in _moved(sides, cause):
            by_link[link].append(moved)
    for link, things in by_link.items():
        for piece in sides[0].pieces(link)[1:]:  # A parent comes before its children.
            carried = [
                thing for thing in things if _hangs_on(sides[0], thing.bodies[0], piece.number)
            ]
            if carried and _accounts_for(sides, link, piece.number, carried, things):
                merged = _merged(sides, carried, piece.number)
                gone = {id(thing.cause) for thing in carried}
                causes = [*(cause for cause in causes if id(cause) not in gone), merged]
                things = [thing for thing in things if id(thing.cause) not in gone]
    return causes


def _moved(sides: Sides, cause: Cause) -> Iterator[tuple[int, _Moved]]:
    """With the link of A that it is on."""
    pair, failure = sides[0].pair, cause.direct[0]
    a, b, gap = failure
    if a is None or b is None:
        return
    if gap.layer == Layer.INERTIA:
        for piece_a, piece_b in welds.moved_pieces(sides, a.number, b.number):
            bodies, points = (
                (piece_a.number, piece_b.number),
                (piece_a.inertia.com, piece_b.inertia.com),
            )
            yield a.number, _Moved(Ref("body", piece_a.number), cause, bodies, points)
    elif a.kind == "geom" and _is_only_placed(sides, failure):
        mount_a, mount_b = pair.a[a].mounts[0], pair.b[b].mounts[0]
        if mount_a.point is not None and mount_b.point is not None:
            point_a = spatial.apply(pair.witness.links[mount_a.link].b_from_a, mount_a.point)
            bodies = _carrier(sides[0], a), _carrier(sides[1], b)
            yield mount_a.link, _Moved(a, cause, bodies, (point_a, mount_b.point))
    elif (
        gap.field in ("parent_from_link", "axis") and placings.what_moved(pair, failure) == "frame"
    ):
        link_a, link_b = pair.a.links[a.number], pair.b.links[b.number]
        pose_a = pair.witness.links[link_a.parent].b_from_a @ link_a.parent_from_link
        anchor_a = spatial.apply(
            pose_a, spatial.inverse(pair.witness.links[a.number].b_from_a)[:3, 3]
        )
        bodies = _carrier(sides[0], a), _carrier(sides[1], b)
        yield link_a.parent, _Moved(a, cause, bodies, (anchor_a, link_b.parent_from_link[:3, 3]))


def _is_only_placed(sides: Sides, failure: Finding) -> bool:
    if failure.gap.aspect == "points":
        return accidents.what_differs_of_a_mesh(sides[0].pair, failure) != "points"
    return failure.gap.aspect in ("point", "vectors")


def _carrier(side: Side, ref: Ref) -> int:
    """The body that a geom is on, or that a joint's body hangs on."""
    model, robot = side.description.model, side.view.read
    number = side.view.as_read(ref).number
    if ref.kind == "geom":
        return int(model.geom_bodyid[robot.geoms[number].id])
    names = [body.name for body in robot.bodies]
    return int(model.body_parentid[names.index(robot.links[number].name)])


def _ancestry(side: Side, body: int) -> list[int]:
    """The body, and all above it."""
    bodies = [body]
    while bodies[-1]:
        bodies.append(int(side.description.model.body_parentid[bodies[-1]]))
    return bodies


def _hangs_on(side: Side, body: int, carrier: int) -> bool:
    return carrier in _ancestry(side, body)


def _accounts_for(
    sides: Sides, link: int, body: int, carried: list[_Moved], things: list[_Moved]
) -> bool:
    """Whether all that the body carries has moved as one, and no cause is left half explained."""
    side, pair = sides[0], sides[0].pair
    moved = {thing.what for thing in carried}
    causes = {id(thing.cause) for thing in carried}
    if any(id(thing.cause) in causes and thing.what not in moved for thing in things):
        return False
    geoms = [Ref("geom", n) for n, geom in enumerate(pair.a.geoms) if geom.mounts[0].link == link]
    parts = [Ref("joint", child) for child in pair.a.children[link]]
    parts += geoms if Layer.CONTACT in pair.layers else []
    stayed = [
        ref for ref in parts if ref not in moved and _hangs_on(side, _carrier(side, ref), body)
    ]
    in_a, in_b = (np.array([thing.points[index] for thing in carried]) for index in (0, 1))
    stretch = spatial.norms(in_a[:, None] - in_a) - spatial.norms(in_b[:, None] - in_b)
    if np.abs(stretch).max() > _RIGID * pair.length(link):
        return False
    if (is_written := _is_placed_otherwise(sides, link, body)) is not None:
        return is_written
    return len(carried) > 1 + len(stayed) and body == _common(side, [x.bodies[0] for x in carried])


def _is_placed_otherwise(sides: Sides, link: int, body: int) -> bool | None:
    """Whether B places its namesake elsewhere. None unless the files have like frames above it."""
    entry, name = sides[0].pair.witness.links[link], sides[0].view.read.bodies[body].name
    poses_a = {piece.number: piece.pose for piece in sides[0].pieces(link)}
    poses_b = {piece.body.name: piece.pose for piece in sides[1].pieces(entry.b)}
    parent = _ancestry(sides[0], body)[1]
    parent_name = sides[0].view.read.bodies[parent].name
    if not {name, parent_name} <= poses_b.keys() or parent not in poses_a:
        return None
    if not np.allclose(poses_a[parent], poses_b[parent_name], atol=1e-5):
        return None
    return not np.allclose(poses_a[body], poses_b[name], atol=1e-5)


def _common(side: Side, bodies: list[int]) -> int:
    """The lowest body that all these hang on."""
    return max(set.intersection(*(set(_ancestry(side, body)) for body in bodies)))


def _merged(sides: Sides, carried: list[_Moved], body_a: int) -> Cause:
    causes = {id(thing.cause): thing.cause for thing in carried}.values()
    first, *rest = sorted(causes, key=lambda cause: cause.direct[0].gap.layer != Layer.KINEMATICS)
    consequences = [failure for cause in rest for failure in cause.failures]
    name = sides[0].view.read.bodies[body_a].name
    body_b = _common(sides[1], [thing.bodies[1] for thing in carried])
    above_b = _ancestry(sides[1], body_b)
    body_b = next((n for n in above_b if sides[1].view.read.bodies[n].name == name), body_b)
    shifts = np.array([thing.points[1] - thing.points[0] for thing in carried])
    shift = spatial.norm(shifts[0])
    is_turned = np.abs(shifts - shifts[0]).max() >= 0.01 * shift or any(
        failure.gap.field == "axis" or failure.gap.aspect == "vectors"
        for cause in causes
        for failure in cause.direct
    )
    how, field = (
        ("turned", "axis") if is_turned else (f"moved {distance(shift)}", "parent_from_link")
    )
    return Cause(
        first.direct,
        [*first.consequences, *consequences],
        hint=f"the welded {sides[0].names.of(name)} is {how}, with all that it carries",
        places=(
            Place(Ref("body", body_a), field, aspect="frame"),
            Place(Ref("body", body_b), field, aspect="frame"),
        ),
    )
