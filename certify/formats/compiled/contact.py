"""Colliding geoms, explicit pairs and contact filters."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np
from numpy.typing import NDArray

from certify.core.model.layers import Layer
from certify.core.model.part import Mount, Ref
from certify.core.model.parts import Geom, Pair
from certify.formats.compiled.shapes import shape
from certify.formats.compiled.skeleton import Skeleton

LAYER = Layer.CONTACT


def geoms(skeleton: Skeleton) -> tuple[Geom, ...]:
    return tuple(_geom(skeleton, geom) for geom in skeleton.colliders)


def _geom(skeleton: Skeleton, geom: int) -> Geom:
    solid = shape(skeleton, "geom", geom, LAYER)
    mounts = [solid.mount]
    if any(velocity := skeleton["geom_surfacevel"][geom]):
        link, link_from_geom = skeleton.frame("geom", geom)
        field = np.reshape(velocity, (2, 3)) @ link_from_geom[:3, :3].T
        centre = link_from_geom[:3, 3] if field[1].any() else None
        mounts.append(Mount(LAYER, "surface velocity", link, centre, field))
    return Geom(
        name=skeleton.name("geom", geom),
        source=skeleton.source("geom", geom),
        id=geom,
        type=solid.type,
        mounts=tuple(mounts),
        size=solid.size,
        grid=solid.grid,
        heights=solid.heights,
        contype=skeleton["geom_contype"][geom],
        conaffinity=skeleton["geom_conaffinity"][geom],
        condim=skeleton["geom_condim"][geom],
        priority=skeleton["geom_priority"][geom],
        solmix=skeleton.optional("geom_solmix", geom),
        friction=skeleton.numbers("geom_friction", geom),
        solref=skeleton.numbers("geom_solref", geom),
        solimp=skeleton.numbers("geom_solimp", geom),
        margin=skeleton["geom_margin"][geom],
        gap=skeleton["geom_gap"][geom],
        adhesion=skeleton.optional("geom_adhesion", geom),
    )


def pairs(skeleton: Skeleton) -> tuple[Pair, ...]:
    return tuple(_pair(skeleton, pair) for pair in range(skeleton.model.npair))


def _pair(skeleton: Skeleton, pair: int) -> Pair:
    ends = [Ref("geom", skeleton.colliders[skeleton[f"pair_geom{n}"][pair]]) for n in (1, 2)]
    slide, across, _, roll, tumble = skeleton["pair_friction"][pair]
    # MuJoCo lays the tangent directions out from the world's axes, so with unequal friction along
    # them, those axes become physical.
    uneven = slide != across or roll != tumble
    part = Pair(
        name=skeleton.name("pair", pair),
        source=skeleton.source("pair", pair),
        type="pair",
        mounts=(Mount(LAYER, "friction axes", 0, None, np.eye(3)),) if uneven else (),
        refs=tuple(ends),
        condim=skeleton["pair_dim"][pair],
        friction=skeleton.numbers("pair_friction", pair),
        solref=skeleton.numbers("pair_solref", pair),
        friction_solref=skeleton.numbers("pair_solreffriction", pair),
        solimp=skeleton.numbers("pair_solimp", pair),
        margin=skeleton["pair_margin"][pair],
        gap=skeleton["pair_gap"][pair],
        adhesion=skeleton.optional("pair_adhesion", pair),
    )
    return replace(part, turned=replace(part, refs=part.refs[::-1]))


def collision_matrix(skeleton: Skeleton) -> NDArray[np.bool_]:
    """Which geoms may touch. This is all that excludes and the parent filter amount to."""
    model, ids = skeleton.model, list(skeleton.colliders)
    body = model.geom_bodyid[ids]
    weld = model.body_weldid[body]
    allowed = (model.geom_contype[ids, None] & model.geom_conaffinity[ids]) != 0
    allowed |= allowed.T
    moving = np.array([skeleton.holders[skeleton.bodies[b].link][1] >= 0 for b in body], dtype=bool)
    allowed &= (weld[:, None] != weld) & (moving[:, None] | moving)
    if not model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT):
        child = (model.body_weldid[model.body_parentid[weld]][:, None] == weld) & (weld != 0)
        allowed &= ~(child | child.T)
    for signature in skeleton["exclude_signature"]:
        first, second = body == signature >> 16, body == signature & 0xFFFF
        allowed[np.ix_(first, second)] = allowed[np.ix_(second, first)] = False
    for pair in zip(skeleton["pair_geom1"], skeleton["pair_geom2"], strict=True):
        first, second = (skeleton.colliders[geom] for geom in pair)
        allowed[first, second] = allowed[second, first] = False  # Compared as a part of its own.
    return allowed
