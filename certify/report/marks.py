"""What the page draws for a difference: axes, centres of mass, ranges, or the shapes themselves.

A mark belongs to one link of one side, numbered as read, and `marks.js` gives it its size.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.alignment import Alignment, View
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.files import Json
from certify.report.model import Difference
from certify.report.names import Names
from certify.report.viewer.solids import flat
from certify.spatial import Array

#: What the view's caption says of each type of mark.
CAPTIONS = {
    "axis": "An arrow is a joint's axis, and its dot the joint's origin.",
    "frame": "The three rods are the link's frame, under the map.",
    "inertia": "A dot is a centre of mass, and its ellipsoid a solid with that inertia.",
    "range": "A band is a joint's range, and the needle its position. A faint one has no limits.",
    "collider": "The solid shapes are the colliders that differ.",
    "point": "A dot is where the part is attached.",
}

#: The fields of a joint that are drawn as a range.
_RANGES = ("range", "safety_range")


class _Part(NamedTuple):
    """What a failure is about on one side. `ref` is numbered as compared."""

    side: str
    view: View
    ref: Ref

    @property
    def as_read(self) -> Ref:
        return self.view.as_read(self.ref)


def of(difference: Difference, alignment: Alignment) -> list[Json]:
    if not difference.failures:
        return list(_of_the_trees(difference, alignment))
    failure = difference.failures[0]
    sides = ("a", alignment.a, failure.a), ("b", alignment.b, failure.b)
    parts = [_Part(side, view, ref) for side, view, ref in sides if ref]
    return [{"side": part.side} | mark for part in parts for mark in _of(part, failure, alignment)]


def _of_the_trees(difference: Difference, alignment: Alignment) -> Iterator[Json]:
    """The joints that only one file has, or that the two have in another order, named."""
    in_a = alignment.a.extra if difference.a else []
    in_b = alignment.b.extra if difference.b else []
    for run in alignment.b.reordered:
        if difference.b in [alignment.b.read.links[index].joint.name for index in run]:
            in_a = [index for index, entry in alignment.witness.links.items() if entry.b in run]
            in_b = list(run)
    for side, robot, links in (("a", alignment.a.read, in_a), ("b", alignment.b.read, in_b)):
        names = Names(robot)
        for index in links:
            label = names.of(robot.links[index].joint.name)
            yield {"side": side, "label": label} | _axis(robot, index)


def _of(part: _Part, failure: Finding, alignment: Alignment) -> Iterator[Json]:
    gap, robot, (kind, number) = failure.gap, part.view.read, part.as_read
    if kind == "link" and gap.layer == Layer.INERTIA:
        yield _inertia(part)
    elif kind == "joint" and gap.field in _RANGES and robot.links[number].is_scalar:
        yield _range(part, failure, alignment)
    elif kind == "joint" and failure.a:
        entry = alignment.pair.witness.links[failure.a.number]
        yield _axis(robot, number, entry.sign if part.side == "a" else 1)
        if gap.aspect == "frame":
            turn = entry.rotation.T if part.side == "a" else spatial.EYE3
            yield {"type": "frame", "link": number, "pose": flat(spatial.pose(turn))}
    elif kind == "link" and number:
        yield _axis(robot, number)
    elif kind not in ("link", "options"):
        yield from _of_attached(robot, part.as_read)


def _of_attached(robot: Mechanism, ref: Ref) -> Iterator[Json]:
    """A collider is shown itself, and another part by where it is and by what it acts on."""
    part = robot[ref]
    if ref.kind == "joint":
        yield _axis(robot, ref.number)
    elif ref.kind == "geom":
        yield {"type": "collider", "link": part.mounts[0].link, "name": part.name}
    else:
        for mount in part.mounts:
            point = spatial.ORIGIN if mount.point is None else mount.point
            yield {"type": "point", "link": mount.link, "pose": flat(spatial.pose(position=point))}
        for target in part.refs:
            yield from _of_attached(robot, target)


def _axis(robot: Mechanism, index: int, sign: int = 1) -> Json:
    """Along z. A ball or free joint has only its origin."""
    link = robot.links[index]
    if not link.is_scalar:
        return {"type": "point", "link": index, "pose": flat(spatial.EYE4)}
    pose = _along(sign * link.axis, spatial.perpendicular(link.axis))
    return {"type": "axis", "link": index, "pose": flat(pose)}


def _along(z: Array, towards_x: Array) -> Array:
    y = spatial.cross(z, towards_x)
    y = y / spatial.norm(y) if spatial.norm(y) > 1e-9 else spatial.perpendicular(z)
    return spatial.pose(np.column_stack([spatial.cross(y, z), y, z]))


def _inertia(part: _Part) -> Json:
    """The uniform ellipsoid with this mass and tensor. One that cannot exist is drawn flat."""
    index = part.as_read.number
    link_from_compared = spatial.inverse(part.view.members(part.ref.number)[index])
    inertia = part.view.compared.links[part.ref.number].inertia.moved(link_from_compared)
    moments, axes = inertia.principal
    squares = (
        2.5 * (moments.sum() - 2 * moments) / inertia.mass if inertia.mass > 0 else 0 * moments
    )
    pose = spatial.pose(axes * np.sign(np.linalg.det(axes)), inertia.com)
    radii = np.sqrt(np.maximum(squares, 0.0))
    return {"type": "inertia", "link": index, "pose": flat(pose), "radii": radii.tolist()}


def _range(part: _Part, failure: Finding, alignment: Alignment) -> Json:
    """About or along z, from the pose as written. On both sides, x is the same line of the link."""
    link = part.view.read.links[part.as_read.number]
    entry = alignment.pair.witness.links[(failure.a or part.ref).number]
    pointer = _pointer(alignment.pair.b.links[entry.b])
    if part.side == "a":
        pointer = entry.rotation.T @ pointer
    ends = getattr(link.joint, failure.gap.field)
    reach = math.tau if link.type == "hinge" else 10.0
    return {
        "type": "range",
        "link": part.as_read.number,
        "pose": flat(_along(link.axis, pointer)),
        "ends": ends and np.clip(np.subtract(ends, link.ref), -reach, reach).tolist(),
    }


def _pointer(link: Link) -> Array:
    """Towards the centre of mass, if that lies off the axis."""
    is_off_axis = spatial.norm(spatial.cross(link.axis, link.inertia.com)) > 1e-4
    return link.inertia.com if is_off_axis else spatial.perpendicular(link.axis)
