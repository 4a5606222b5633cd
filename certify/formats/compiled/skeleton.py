"""Where MuJoCo's bodies, geoms and sites go when welded bodies are merged into links."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Body, Unsupported
from certify.core.model.part import Ref, Source
from certify.core.model.quantities import ENDLESS, Interval
from certify.formats.compiled import versions
from certify.spatial import Array

#: Brackets the name that the reader gives to a part which has none. An invisible separator.
UNNAMED = "\u2063"

#: A slide moves its body alike wherever it is anchored. A link's origin that far away would only
#: cost digits, so the body's origin is taken instead.
_FAR_ANCHOR_M = 1e3

_OBJECTS = {
    kind: getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
    for kind in (
        "body",
        "joint",
        "geom",
        "site",
        "pair",
        "tendon",
        "equality",
        "actuator",
        "sensor",
    )
}


@dataclass
class Origins:
    """What the compiled model does not remember about the file.

    Attributes:
        sources: File and line, by kind and name.
        inferred: Bodies whose inertia comes from their geoms.
        inertias: Inertias in body frames that stand in for the compiled ones, by body.
    """

    sources: dict[tuple[str, str], Source] = field(default_factory=dict)
    inferred: set[int] = field(default_factory=set)
    inertias: dict[int, Inertia] = field(default_factory=dict)


@cache
def word(enum: Any, number: int) -> str:
    """A member of one of MuJoCo's enums, as a lower-case word."""
    return str(enum(number).name).split("_", 1)[1].lower()


class Skeleton:
    """A compiled model, with one link for the world, each joint and each mocap body.

    Attributes:
        holders: Per link, the body that holds its joint and that joint's id (-1 for none).
    """

    def __init__(self, model: mujoco.MjModel, origins: Origins) -> None:
        self.model, self.origins = model, origins
        self.unsupported: list[Unsupported] = []
        self._lists: dict[str, list[Any]] = {}
        self.holders = [(0, -1)]
        self.parents = [-1]
        self.placements = [spatial.EYE4]
        self.bodies = [Body("world", 0, spatial.EYE4)]
        self.link_of_joint: list[int] = []
        for body in range(1, model.nbody):
            parent = self.bodies[self["body_parentid"][body]]
            link, link_from_parent = parent.link, parent.link_from_body
            link_from_body = link_from_parent @ self.local_pose("body_pos", "body_quat", body)
            first = self["body_jntadr"][body]
            joints = range(first, first + self["body_jntnum"][body])
            for joint in [-1] if self["body_mocapid"][body] >= 0 else joints:
                anchor = self.anchor(joint)
                self.holders.append((body, joint))
                self.parents.append(link)
                self.placements.append(link_from_body @ spatial.pose(position=anchor))
                link, link_from_body = len(self.holders) - 1, spatial.pose(position=-anchor)
                if joint >= 0:
                    self.link_of_joint.append(link)
            name, source = self.name("body", body), self.source("body", body)
            self.bodies.append(Body(name, link, link_from_body, self._in_body(body), source))

    def __getitem__(self, field: str) -> list[Any]:
        """A field of the model as nested lists, which are much quicker to index."""
        if field not in self._lists:
            self._lists[field] = versions.field(self.model, field).tolist()
        return self._lists[field]

    def anchor(self, joint: int) -> Array:
        if joint < 0 or self["jnt_type"][joint] == int(mujoco.mjtJoint.mjJNT_FREE):
            return spatial.ORIGIN
        anchor = np.array(self["jnt_pos"][joint])
        is_slide = self["jnt_type"][joint] == int(mujoco.mjtJoint.mjJNT_SLIDE)
        return spatial.ORIGIN if is_slide and spatial.norm(anchor) > _FAR_ANCHOR_M else anchor

    def local_pose(self, position: str, quaternion: str, index: int) -> Array:
        return spatial.pose(spatial.rotation_of(self[quaternion][index]), self[position][index])

    def written_name(self, kind: str, index: int) -> str:
        return mujoco.mj_id2name(self.model, _OBJECTS[kind], index) or ""

    def name(self, kind: str, index: int) -> str:
        """The part's name; for one without, its kind and id, as in `geom#3`."""
        name = self.written_name(kind, index).replace(f"{UNNAMED}world{UNNAMED}", "world")
        return name if name and UNNAMED not in name else f"{kind}#{index}"

    def source(self, kind: str, index: int, element: str = "") -> Source | None:
        name = self.written_name(kind, index)
        if marked := re.search(f"{UNNAMED}.*{UNNAMED}", name):
            name = marked[0]
        return self.origins.sources.get((element or kind, name))

    def optional(self, field: str, index: int) -> Any:
        """One entry of a field; None if this version of MuJoCo lacks the field."""
        return self[field][index] if versions.has(field) else None

    def numbers(self, field: str, index: int) -> tuple[Any, ...]:
        """One row of a field."""
        return tuple(self[field][index])

    def interval(self, switch: str, field: str, index: int) -> Interval | None:
        """A range that the file may have switched off. One without ends is none."""
        low, high = self[field][index]
        low, high = max(low, -ENDLESS), min(high, ENDLESS)
        is_endless = (low, high) == (-ENDLESS, ENDLESS)
        return (low, high) if self[switch][index] and not is_endless else None

    def buffer(self, kind: str, index: int, width: int) -> range:
        """An `actuator`'s or a `sensor`'s place in `history`, for samples of this width."""
        start, samples = self[f"{kind}_historyadr"][index], self[f"{kind}_history"][index][0]
        return range(start, start + 2 + samples * (1 + width)) if start >= 0 else range(0)

    def cannot_compare(self, layer: Layer, what: str) -> None:
        self.unsupported.append(Unsupported(layer, what))

    def frame(self, kind: str, index: int) -> tuple[int, Array]:
        """The link of a `site`, `geom`, `xbody` or `body` (its inertial frame), and its pose."""
        if kind == "xbody":
            return self.bodies[index].link, self.bodies[index].link_from_body
        if kind == "body":
            body, local = index, self.local_pose("body_ipos", "body_iquat", index)
        else:
            body = self[f"{kind}_bodyid"][index]
            local = self.local_pose(f"{kind}_pos", f"{kind}_quat", index)
        return self.bodies[body].link, self.bodies[body].link_from_body @ local

    def _in_body(self, body: int) -> Inertia:
        """A body's inertia in its own frame."""
        if body in self.origins.inertias:
            return self.origins.inertias[body]
        moments = np.diag(self["body_inertia"][body])
        principal = Inertia(self["body_mass"][body], spatial.ORIGIN, moments)
        return principal.moved(self.local_pose("body_ipos", "body_iquat", body))

    def inertia(self, body: int) -> Inertia:
        """A body's inertia in its link's frame."""
        if body in self.origins.inertias:
            return self.origins.inertias[body].moved(self.bodies[body].link_from_body)
        principal = np.diag(self["body_inertia"][body])
        in_principal_axes = Inertia(self["body_mass"][body], spatial.ORIGIN, principal)
        return in_principal_axes.moved(self.frame("body", body)[1])

    def subtree(self, root: int) -> range:
        """A body and all below it, which MuJoCo numbers consecutively."""
        end = root + 1
        while end < len(self.bodies) and self["body_parentid"][end] >= root:
            end += 1
        return range(root, end)

    @cached_property
    def colliders(self) -> dict[int, int]:
        """The geoms that can touch something: their index among the parts, by id."""
        paired = {*self["pair_geom1"], *self["pair_geom2"]}
        masks = zip(self["geom_contype"], self["geom_conaffinity"], strict=True)
        ids = [geom for geom, mask in enumerate(masks) if any(mask) or geom in paired]
        return {geom: index for index, geom in enumerate(ids)}

    def colliders_on(self, bodies: range) -> frozenset[Ref]:
        owner = self["geom_bodyid"]
        return frozenset(Ref("geom", at) for g, at in self.colliders.items() if owner[g] in bodies)
