"""Colliding geoms, explicit pairs and contact filters."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np
from numpy.typing import NDArray

from certify.formats.compiled.shapes import shape
from certify.formats.compiled.skeleton import Skeleton
from certify.mechanism.model import Mount, Part

GEOM_FIELDS = (
    ("contype", "geom_contype", ""),
    ("conaffinity", "geom_conaffinity", ""),
    ("condim", "geom_condim", ""),
    ("priority", "geom_priority", ""),
    ("friction", "geom_friction", ""),
    ("solref", "geom_solref", ""),
    ("solimp", "geom_solimp", ""),
    ("margin", "geom_margin", "m"),
    ("gap", "geom_gap", "m"),
    ("adhesion", "geom_adhesion", "N"),
)
PAIR_FIELDS = (
    ("condim", "pair_dim", ""),
    ("friction", "pair_friction", ""),
    ("solref", "pair_solref", ""),
    ("solreffriction", "pair_solreffriction", ""),
    ("solimp", "pair_solimp", ""),
    ("margin", "pair_margin", "m"),
    ("gap", "pair_gap", "m"),
    ("adhesion", "pair_adhesion", "N"),
)


def geoms(skeleton: Skeleton) -> tuple[Part, ...]:
    parts = []
    for geom in skeleton.colliders:
        values, mount = shape(skeleton, "geom", geom, "contact")
        type_ = str(values.pop("shape").data)
        values |= skeleton.values("contact", geom, GEOM_FIELDS)
        mounts = [mount]
        if any(velocity := skeleton["geom_surfacevel"][geom]):
            link, link_from_geom = skeleton.frame("geom", geom)
            field = np.reshape(velocity, (2, 3)) @ link_from_geom[:3, :3].T
            centre = link_from_geom[:3, 3] if field[1].any() else None
            mounts.append(Mount("contact", "surface velocity", link, centre, field))
        name, source = skeleton.name("geom", geom), skeleton.source("geom", geom)
        address = {"geom": range(geom, geom + 1)}
        parts.append(
            Part(
                "geom",
                name,
                "contact",
                type_,
                values,
                tuple(mounts),
                address=address,
                source=source,
            )
        )
    return tuple(parts)


def pairs(skeleton: Skeleton) -> tuple[Part, ...]:
    parts = []
    for pair in range(skeleton.model.npair):
        ends = tuple(("geom", skeleton.colliders[skeleton[f"pair_geom{n}"][pair]]) for n in (1, 2))
        values = skeleton.values("contact", pair, PAIR_FIELDS)
        slide, across, _, roll, tumble = skeleton["pair_friction"][pair]
        # MuJoCo lays the tangent directions out from the world's axes, so with unequal friction
        # along them, those axes become physical.
        uneven = slide != across or roll != tumble
        mounts = (Mount("contact", "friction axes", 0, None, np.eye(3)),) if uneven else ()
        name, source = skeleton.name("pair", pair), skeleton.source("pair", pair)
        part = Part("pair", name, "contact", "pair", values, mounts, ends, source=source)
        parts.append(replace(part, turned=replace(part, refs=ends[::-1])))
    return tuple(parts)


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
