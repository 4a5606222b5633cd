"""Take out of a description what another format cannot state.

Both the mechanism and the MuJoCo model lose it, so that the kernel and the simulator see the same.
"""

from __future__ import annotations

import copy
from collections.abc import Collection
from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Feature, Layer
from certify.core.model.mechanism import PART_KINDS, Mechanism, Unsupported
from certify.core.model.part import AnyPart
from certify.core.model.parts import Geom
from certify.formats import efforts
from certify.formats.compiled import options, versions
from certify.formats.description import Description

#: What stands in for each feature in the simulator: MuJoCo's defaults, by the model's fields.
_SOLREF, _SOLIMP = (0.02, 1.0), (0.9, 0.95, 0.001, 0.5, 2.0)
_DEFAULTS: dict[Feature, dict[str, object]] = {
    Feature.SERVOS: {"jnt_actgravcomp": 0},
    Feature.SOLVER: {
        **dict.fromkeys(("jnt_solref", "dof_solref", "eq_solref"), _SOLREF),
        **dict.fromkeys(("jnt_solimp", "dof_solimp", "eq_solimp"), _SOLIMP),
    },
    Feature.CONTACT_PARAMETERS: {
        **dict.fromkeys(("geom_priority", "geom_margin", "geom_gap", "geom_adhesion"), 0),
        "geom_condim": 3,
        "geom_friction": (1, 0.005, 0.0001),
        "geom_solref": _SOLREF,
        "geom_solimp": _SOLIMP,
        "exclude_signature": 0,
        "pair_margin": -1e9,  # A pair cannot be taken out of a compiled model, so it never acts.
    },
}

#: The simulator's switches that take physics out of a layer that is still compared.
_SWITCHES = {
    "limit": Layer.LIMITS,
    "frictionloss": Layer.PASSIVE,
    "spring": Layer.PASSIVE,
    "damper": Layer.PASSIVE,
    "equality": Layer.CONSTRAINTS,
    "contact": Layer.CONTACT,
    "constraint": Layer.LIMITS,
}


def uses(description: Description, feature: Feature) -> bool:
    """Whether a report should say that a feature of this description was left out."""
    mechanism = description.mechanism
    if feature not in description.format.features:
        return False
    if feature in (Feature.SOLVER, Feature.CONTACT_PARAMETERS, Feature.VELOCITY_LIMITS):
        return True
    whole_parts = {
        Feature.SERVOS: bool(mechanism.actuators),
        Feature.SENSORS: bool(mechanism.sensors),
        Feature.SCENE: 0 in description.model.geom_bodyid,
    }
    if feature in whole_parts:
        return whole_parts[feature]
    readings = (reading for _, part in mechanism.all_parts() for reading in part.readings())
    return any(own.declared.feature == feature and own.value is not None for own in readings)


def narrowed(own: Description, other: Description, lacking: frozenset[Feature]) -> Description:
    """`own` without the features that it or `other` lacks."""
    model, mechanism = copy.copy(own.model), own.mechanism
    if Feature.SERVOS in lacking:
        mechanism = efforts.folded_into_joints(mechanism, model)
    if Feature.SENSORS in lacking:
        mechanism = replace(mechanism, sensors=(), targets=())
    if Feature.SCENE in lacking:
        mechanism = replace(mechanism, geoms=_without_scene(own, other))
    if Feature.CONTACT_PARAMETERS in lacking:
        mechanism = replace(mechanism, pairs=(), collides=None, excludes=False)
        _let_all_collide(model, mechanism.geoms)
    if Feature.SOLVER in lacking:
        mechanism = _without_options(mechanism, model)
    for feature in lacking:
        for field, value in _DEFAULTS.get(feature, {}).items():
            versions.field(model, field)[:] = value
    mechanism = mechanism.with_parts(
        {kind: [_cleared(part, lacking) for part in mechanism.parts(kind)] for kind in PART_KINDS},
        links=tuple(replace(link, joint=_cleared(link.joint, lacking)) for link in mechanism.links),
        lacks=lacking,
    )
    return replace(own, model=model, mechanism=mechanism)


def _cleared(part: AnyPart, lacking: Collection[Feature]) -> AnyPart:
    gone = [declared for declared in part.quantities if declared.feature in lacking]
    blanks: dict[str, object] = {q.field: {} if q.is_table else None for q in gone}
    return part.changed(**blanks, turned=part.turned and _cleared(part.turned, lacking))


def _without_scene(own: Description, other: Description) -> tuple[Geom, ...]:
    """Leave out the world's own geoms, but for those that stand for the other's fixed base.

    MuJoCo's importer fuses a base into the world, so its colliders may be among the scenery.
    """

    def is_scenery(side: Description, geom: Geom) -> bool:
        return bool(side.model.geom_bodyid[geom.id] == 0)

    def of_base(side: Description) -> list[Geom]:
        return [
            g for g in side.mechanism.geoms if g.mounts[0].link == 0 and not is_scenery(side, g)
        ]

    def unlikeness(geom: Geom) -> tuple[bool, float]:
        return min((geom.type != g.type, abs(_bulk(geom) - _bulk(g))) for g in wanted)

    wanted, geoms = of_base(other), own.mechanism.geoms
    missing = max(len(wanted) - len(of_base(own)), 0)
    scenery = [g for g in geoms if is_scenery(own, g) and g.type not in ("plane", "hfield")]
    kept = sorted(scenery, key=unlikeness)[:missing] if missing else []
    return tuple(geom for geom in geoms if not is_scenery(own, geom) or geom in kept)


def _bulk(geom: Geom) -> float:
    mount = geom.mounts[0]
    if mount.holds_points:
        return float(spatial.norms(mount.vectors - mount.vectors.mean(axis=0)).max())
    return sum(geom.size or ())


def _let_all_collide(model: mujoco.MjModel, geoms: tuple[Geom, ...]) -> None:
    colliding = np.zeros(model.ngeom, dtype=int)
    colliding[[geom.id for geom in geoms]] = 1
    model.geom_contype = model.geom_conaffinity = colliding
    model.body_contype = model.body_conaffinity = np.minimum(model.body_geomnum, 1)


def _without_options(mechanism: Mechanism, model: mujoco.MjModel) -> Mechanism:
    """Reset the simulator's settings. Those that change a compared layer cannot be left out."""
    switches = options.flags(model.opt)
    lost = [
        Unsupported(layer, f"it switches off `{name}`, which the other format cannot")
        for name, layer in _SWITCHES.items()
        if not switches[name]
    ]
    if options.in_fluid(model):
        lost.append(
            Unsupported(Layer.PASSIVE, "it moves in a fluid, which the other format cannot")
        )
    gravity = model.opt.gravity.copy()
    mujoco.mj_defaultOption(model.opt)
    model.opt.gravity = gravity
    loads = tuple(load for load in mechanism.loads if load.type == "gravcomp")
    return replace(mechanism, loads=loads, unsupported=(*mechanism.unsupported, *lost))
