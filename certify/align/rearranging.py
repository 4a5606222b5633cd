"""The same bodies under another tree: with joints held still, another root, or slides reordered.

A rearranged mechanism serves to explain a difference. It has no files, so it is never certified.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.alignment import View
from certify.core.gauge import apply
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.model.link import Inertia, Link
from certify.core.model.mechanism import PART_KINDS, Mechanism
from certify.core.model.part import Part, Ref
from certify.spatial import Array


class Piece(NamedTuple):
    """A link of the new tree, by the old links that it takes each thing from.

    Attributes:
        parent: The new parent's number.
        sign: -1 if the joint now carries what used to carry it.
    """

    parent: int
    joint: int
    frame: int
    bodies: list[int]
    sign: int = 1


def holding(mechanism: Mechanism, held: Mapping[int, float], dropped: Collection[int] = ()) -> View:
    """Weld some links to their parents, each at a position, and leave others out."""
    if not held and not dropped:
        return View.of(mechanism)
    pieces, numbers = list[Piece](), {-1: -1}
    for index, link in enumerate(mechanism.links):
        if index in held:
            numbers[index] = numbers[link.parent]
            pieces[numbers[index]].bodies.append(index)
        elif index not in dropped:
            numbers[index] = len(pieces)
            pieces.append(Piece(numbers[link.parent], index, index, [index]))
    return _rebuilt(mechanism, pieces, held)


def rerooted(mechanism: Mechanism, root: int) -> View | None:
    """A floating robot with another link as its root; None if a ball joint lies between."""
    path = [root]
    while mechanism.links[path[-1]].is_scalar:
        path.append(mechanism.links[path[-1]].parent)
    if mechanism.links[path[-1]].type != "free":
        return None
    pieces, numbers = [Piece(-1, 0, 0, [0]), Piece(0, path[-1], root, [root])], {0: 0, root: 1}
    for below, body in itertools.pairwise(path):
        numbers[body] = len(pieces)
        pieces.append(Piece(numbers[below], below, below, [body], -1))
    for index, link in enumerate(mechanism.links):
        if index not in numbers:
            numbers[index] = len(pieces)
            pieces.append(Piece(numbers[link.parent], index, index, [index]))
    return _rebuilt(mechanism, pieces, {})


def slide_runs(mechanism: Mechanism) -> Iterator[list[int]]:
    """Slides in a row with nothing between them. Their order changes no motion."""
    mounted = {mount.link for _, part in mechanism.all_parts() for mount in part.mounts}
    runs: dict[int, list[int]] = {}
    for index, link in enumerate(mechanism.links):
        if link.type == "slide":
            above = link.parent
            is_bare = not (mechanism.links[above].inertia.mass or above in mounted)
            joins = above in runs and is_bare and len(mechanism.children[above]) == 1
            runs[index] = [*runs.pop(above), index] if joins else [index]
    return (run for run in runs.values() if len(run) > 1)


def reordered(mechanism: Mechanism, run: list[int], order: tuple[int, ...]) -> View:
    """The joints of a run of slides in another order."""
    joints = dict(zip(run, order, strict=True))
    pieces = [
        Piece(link.parent, joints.get(index, index), joints.get(index, index), [index])
        for index, link in enumerate(mechanism.links)
    ]
    return _rebuilt(mechanism, pieces, {})


def _rebuilt(mechanism: Mechanism, pieces: list[Piece], positions: Mapping[int, float]) -> View:
    poses = [spatial.EYE4]
    for index, link in enumerate(mechanism.links[1:], 1):
        poses.append(poses[link.parent] @ link.pose_at(positions.get(index, link.ref)))
    witness = Witness()
    for number, piece in enumerate(pieces):
        for body in piece.bodies:
            frame = spatial.inverse(poses[piece.frame]) @ poses[body]
            witness.links[body] = LinkMap(number, spatial.EYE4 if body == piece.frame else frame)
    links = tuple(_link(mechanism, witness, pieces, piece, poses) for piece in pieces)
    joints = {piece.joint: number for number, piece in enumerate(pieces)}
    parts = _parts(mechanism, witness, joints)
    geoms = [ref.number for ref in witness.parts if ref.kind == "geom"]
    collides = None if mechanism.collides is None else mechanism.collides[np.ix_(geoms, geoms)]
    if collides is not None:
        collides = collides & ~_neighbours(links, parts["geom"], mechanism)
    bodies = tuple(
        body._replace(link=entry.b, link_from_body=entry.b_from_a @ body.link_from_body)
        for body in mechanism.bodies
        if (entry := witness.links.get(body.link))
    )
    rebuilt = mechanism.with_parts(parts, links=links, collides=collides, bodies=bodies, digests=())
    return View(mechanism, rebuilt, witness, joints, dict(positions))


def _link(
    mechanism: Mechanism, witness: Witness, pieces: list[Piece], piece: Piece, poses: list[Array]
) -> Link:
    carrier, body = mechanism.links[piece.joint], mechanism.links[piece.bodies[0]]
    placement = spatial.EYE4
    if piece.parent >= 0:
        placement = spatial.inverse(poses[pieces[piece.parent].frame]) @ poses[piece.frame]
    shares = [mechanism.links[n].inertia.moved(witness.links[n].b_from_a) for n in piece.bodies]
    number = witness.links[piece.bodies[0]].b
    mounts = tuple(replace(m, link=number if m.link else 0) for m in carrier.joint.mounts)
    return replace(
        body,
        parent=piece.parent,
        joint=replace(carrier.joint, mounts=mounts),
        parent_from_link=spatial.tidy(placement),
        axis=piece.sign * carrier.axis,
        ref=carrier.ref,
        inertia=Inertia.total(shares),
    )


def _parts(mechanism: Mechanism, witness: Witness, joints: dict[int, int]) -> dict[str, list[Part]]:
    """The parts whose links and targets are all still there, numbered into the witness."""
    kept: dict[str, list[Part]] = {kind: [] for kind in PART_KINDS}

    def image(ref: Ref) -> Ref | None:
        if ref.kind == "joint":
            return Ref("joint", joints[ref.number]) if ref.number in joints else None
        return witness.image(ref)

    def carried(ref: Ref, part: Part) -> Part:
        return apply.carried(witness, mechanism, ref, part).changed(
            refs=tuple(map(image, part.refs)),
            groups={
                role: frozenset(filter(None, map(image, members)))
                for role, members in part.groups.items()
            },
            turned=part.turned and carried(ref, part.turned),
        )

    for ref, part in mechanism.all_parts():
        is_mounted = all(mount.link in witness.links for mount in part.mounts)
        if ref.kind != "joint" and is_mounted and all(map(image, part.refs)):
            witness.parts[ref] = PartMap(len(kept[ref.kind]))
            kept[ref.kind].append(carried(ref, part))
    return kept


def _neighbours(links: tuple[Link, ...], geoms: list[Part], mechanism: Mechanism) -> Array:
    """The pairs of geoms that the new tree keeps from colliding: on one link, or across a joint."""
    owners = np.array([geom.mounts[0].link for geom in geoms], dtype=int)
    carriers = []
    for owner in owners.tolist():
        parent = links[owner].parent
        while parent > 0 and links[parent].name == links[owner].name:  # Joints of one body.
            parent = links[parent].parent
        carriers.append(parent)
    adjacent = (np.array(carriers, dtype=int)[:, None] == owners) & (owners != 0)
    if mechanism.options.flags["filterparent"] == "off":
        adjacent[:] = False
    neighbours: Array = (owners[:, None] == owners) | adjacent | adjacent.T
    return neighbours
