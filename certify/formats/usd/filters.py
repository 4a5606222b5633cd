"""Which colliders may not touch: filtered pairs, collision groups, and a robot against itself."""

from __future__ import annotations

from itertools import combinations_with_replacement

from networkx.utils import UnionFind
from pxr import UsdPhysics

from certify.core.model.layers import Layer
from certify.formats.account.catalogue import foreign
from certify.formats.assembly.parts import Filter
from certify.formats.format import USD_TOOLS
from certify.formats.usd.colliders import Collider
from certify.formats.usd.ledger import Prim
from certify.formats.usd.prims import Prims, body_of, has

_SELF_COLLISION = "physxArticulation:enabledSelfCollisions", "newton:selfCollisionEnabled"


class Filters:
    def __init__(self, prims: Prims, bodies: dict[Prim, str], colliders: list[Collider]) -> None:
        self.prims, self.bodies, self.colliders = prims, bodies, colliders

    def add_all(self) -> None:
        prims = self.prims
        prims.assembly.filters_as_mujoco = prims.is_for_mujoco
        for prim in prims.all:
            if has(prim, "PhysicsFilteredPairsAPI"):
                self._add_pairs(prim)
            if has(prim, "PhysicsArticulationRootAPI"):
                self._add_articulation(prim)
        if not prims.settings.hides("PhysicsCollisionGroup"):
            self._add_groups([prim for prim in prims.all if prim.IsA(UsdPhysics.CollisionGroup)])

    def _add(self, holder: Prim, first: list[Collider], second: list[Collider]) -> None:
        """A filter between the robot and scenery that is not read is left over with it."""
        names = [frozenset(x.shape.name for x in side if x.shape) for side in (first, second)]
        self.prims.assembly.filters.append(Filter(*names))
        for side, others in ((first, second), (second, first)):
            scenery = [str(x.prim.GetPath()) for x in side if x.body is None and not x.shape]
            bodies = sorted({str(x.body.GetPath()) for x in others if x.body is not None})
            if scenery and bodies:
                text, why = " ".join((*scenery, "ignores", *bodies)), "it filters the scenery"
                self.prims.remark(holder, "scenery", text, foreign(USD_TOOLS, Layer.CONTACT), why)

    def _of(self, prim: Prim) -> list[Collider]:
        """Those of a body; or else those at or below a prim."""
        if prim in self.bodies:
            return [collider for collider in self.colliders if collider.body == prim]
        return [x for x in self.colliders if x.prim.GetPath().HasPrefix(prim.GetPath())]

    def _add_pairs(self, prim: Prim) -> None:
        for other in self.prims.targets(prim, "physics:filteredPairs"):
            self._add(prim, self._of(prim), self._of(other))
            if self.prims.is_for_mujoco and prim in self.bodies and other in self.bodies:
                self.prims.assembly.excludes.append((self.bodies[prim], self.bodies[other]))

    def _add_articulation(self, root: Prim) -> None:
        prims = self.prims
        stated = {
            name: prims.get(root, name) for name in _SELF_COLLISION if prims.states(root, name)
        }
        if len(set(stated.values())) > 1:
            prims.ledger.give_back(root, _SELF_COLLISION[1], f"{_SELF_COLLISION[0]} disagrees")
        if stated and not next(iter(stated.values())):
            members = self._members(root)
            within = [x for x in self.colliders if self.bodies.get(x.body) in members]
            self._add(root, within, within)

    def _members(self, root: Prim) -> set[str]:
        """The bodies that are joined to those at, below or beside an articulation's root."""
        joined = UnionFind()
        for joint in self.prims.assembly.connections:
            if joint.parent is not None and not joint.closes_loop:
                joined.union(joint.parent, joint.child)
        starts = [body for body in self.bodies if body.GetPath().HasPrefix(root.GetPath())]
        if root.IsA(UsdPhysics.Joint):
            ends = (x for n in (0, 1) for x in self.prims.targets(root, f"physics:body{n}"))
            starts += filter(None, map(body_of, ends))
        groups = {joined[self.bodies[body]] for body in starts}
        return {name for name in self.bodies.values() if joined[name] in groups}

    def _add_groups(self, groups: list[Prim]) -> None:
        """An inverted group also ignores what is in no group, on which engines disagree."""
        if not groups or any(self.prims.get(x, "physics:invertFilteredGroups") for x in groups):
            return
        table = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(self.prims.stage)
        members = {}
        for group in groups:
            self.prims.ledger.open(group)
            self.prims.ledger.take(group, "physics:filteredGroups", "physics:mergeGroup")
            collection = UsdPhysics.CollisionGroup(group).GetCollidersCollectionAPI()
            query = collection.ComputeMembershipQuery()
            members[group] = [x for x in self.colliders if query.IsPathIncluded(x.marked.GetPath())]
        for first, second in combinations_with_replacement(groups, 2):
            if not table.IsCollisionEnabled(first.GetPath(), second.GetPath()):
                self._add(first, members[first], members[second])
