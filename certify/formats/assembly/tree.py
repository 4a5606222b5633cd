"""Hang an assembly's bodies into a tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from certify.errors import FileError
from certify.formats import xml
from certify.formats.assembly.parts import Assembly, Connection, Rigid


class Branch(NamedTuple):
    """A body with what carries it. Nothing carries one that floats."""

    body: Rigid
    carrier: Connection | None


def descent(
    assembly: Assembly, path: Path, cuts: Collection[str] = ()
) -> tuple[list[Branch], list[Connection]]:
    """The bodies, depth first, and the connections that close loops.

    Args:
        cuts: Where the file leaves open which connection closes a loop, choose among these.
    """
    _check(assembly, path)
    bodies = {body.name: body for body in assembly.bodies}
    joined = _joined(assembly.connections, cuts)
    touching: dict[str | None, list[Connection]] = {name: [] for name in (None, *bodies)}
    for connection in joined:
        touching[connection.parent].append(connection)
        touching[connection.child].append(connection)
    carried = {connection.child for connection in joined}
    starts = [Branch(bodies[joint.child], joint) for joint in touching[None]]
    starts += [
        Branch(body, None) for body in sorted(bodies.values(), key=lambda x: x.name in carried)
    ]
    found: dict[str, Branch] = {}
    waiting, used = [(branch, 0) for branch in reversed(starts)], set()
    while waiting:
        branch, depth = waiting.pop()
        if branch.body.name in found:
            continue
        if depth > xml.MAX_DEPTH:
            raise FileError(
                path, f"a chain of links is longer than the limit of {xml.MAX_DEPTH:,}."
            )
        found[branch.body.name] = branch
        used.add(branch.carrier and branch.carrier.name)
        for joint in reversed(touching[branch.body.name]):
            if joint.parent is not None:
                onward = joint if joint.parent == branch.body.name else joint.reversed()
                waiting.append((Branch(bodies[onward.child], onward), depth + 1))
    loops = [joint for joint in assembly.connections if joint.closes_loop or joint.name not in used]
    return list(found.values()), loops


def _joined(connections: list[Connection], cuts: Collection[str]) -> list[Connection]:
    """Those that the tree may use. One that yields is kept only if the tree needs it."""
    candidates = [joint for joint in connections if not joint.closes_loop]
    if not any(joint.yields or joint.name in cuts for joint in candidates):
        return candidates

    from networkx.utils import UnionFind  # It is slow to import, and most files have no loop.

    groups, left_out = UnionFind(), set()
    for joint in sorted(candidates, key=lambda joint: (joint.name in cuts, joint.yields)):
        if groups[joint.parent] == groups[joint.child] and (joint.yields or joint.name in cuts):
            left_out.add(joint.name)
        groups.union(joint.parent, joint.child)
    return [joint for joint in candidates if joint.name not in left_out]


def mounted(branches: list[Branch], base: str | None) -> list[Branch]:
    """With the first body `fixed` or `floating`, unless a joint that moves carries it."""
    (body, carrier), *rest = branches
    if base == "floating" and carrier and not carrier.axes:
        return [Branch(replace(body, world_from_body=carrier.parent_from_child), None), *rest]
    if base == "fixed" and carrier is None:
        pose = body.world_from_body
        weld = Connection(
            name="", source=body.source, parent=None, child=body.name, parent_from_child=pose
        )
        return [Branch(body, weld), *rest]
    return branches


def _check(assembly: Assembly, path: Path) -> None:
    if not assembly.bodies:
        raise FileError(path, "it holds no rigid body.")
    shapes = sum(len(body.shapes) for body in assembly.bodies)
    sizes = ("bodies", len(assembly.bodies), xml.MAX_BODIES), ("colliders", shapes, xml.MAX_GEOMS)
    for what, count, limit in sizes:
        if count > limit:
            raise FileError(path, f"more {what} than the limit of {limit:,}.")
    for what, parts in (("links", assembly.bodies), ("joints", assembly.connections)):
        for name, count in Counter(part.name for part in parts).items():
            if count > 1:
                raise FileError(path, f"two {what} are named {name!r}. Rename one.")
    for connection in assembly.connections:
        if connection.parent == connection.child:
            raise FileError(path, f"joint {connection.name!r} joins a body to itself.")
