"""The MuJoCo model that the oracles simulate, where one format lacks features of the other.

It is made from the model of the whole file, and from nothing that `core/narrowing.py` worked out.
So where narrowing takes too much out of a mechanism, the two models still differ.
"""

from __future__ import annotations

import copy
from collections.abc import Collection

import mujoco
import numpy as np

from certify.core.model.layers import Feature
from certify.formats.compiled import versions

_SOLREF, _SOLIMP = (0.02, 1.0), (0.9, 0.95, 0.001, 0.5, 2.0)

#: What stands in for each feature in the simulator: MuJoCo's defaults, by the model's fields.
_DEFAULTS: dict[Feature, dict[str, object]] = {
    Feature.SERVOS: {"jnt_actgravcomp": 0},
    Feature.SOLVER: {
        **dict.fromkeys(("jnt_solref", "dof_solref", "eq_solref"), _SOLREF),
        **dict.fromkeys(("jnt_solimp", "dof_solimp", "eq_solimp"), _SOLIMP),
        **dict.fromkeys(("tendon_solref_lim", "tendon_solref_fri"), _SOLREF),
        **dict.fromkeys(("tendon_solimp_lim", "tendon_solimp_fri"), _SOLIMP),
    },
    Feature.CONTACT_PARAMETERS: {
        **dict.fromkeys(("geom_priority", "geom_margin", "geom_gap", "geom_adhesion"), 0),
        "geom_condim": 3,
        "geom_friction": (1, 0.005, 0.0001),
        "geom_solref": _SOLREF,
        "geom_solimp": _SOLIMP,
        "geom_solmix": 1,
    },
    # A pair cannot be taken out of a compiled model, so it never acts.
    Feature.MASKS: {"pair_margin": -1e9},
}


def levelled(
    whole: mujoco.MjModel, lacking: Collection[Feature], scenery_left_out: Collection[int]
) -> mujoco.MjModel:
    """A copy with MuJoCo's defaults for what is lacking. Only the world's own geoms can go."""
    model = copy.copy(whole)
    if Feature.SERVOS in lacking:
        _move_rotors_to_joints(model)
    if Feature.FILTERS in lacking or Feature.CONTACT_PARAMETERS in lacking:
        _let_all_collide(model)
    gone = [geom for geom in scenery_left_out if model.geom_bodyid[geom] == 0]
    model.geom_contype[gone] = model.geom_conaffinity[gone] = 0
    if Feature.SOLVER in lacking:
        mujoco.mj_defaultOption(model.opt)
        model.opt.gravity = whole.opt.gravity
    for feature in lacking:
        for field, value in _DEFAULTS.get(feature, {}).items():
            versions.field(model, field)[:] = value
    return model


def _move_rotors_to_joints(model: mujoco.MjModel) -> None:
    """The oracles run no actuators then, but their armature and damping still act."""
    outputs = versions.field(model, "actuator_outadr")
    on_joints = mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT
    for actuator in np.flatnonzero(np.isin(model.actuator_trntype, list(map(int, on_joints)))):
        dof = model.jnt_dofadr[model.actuator_trnid[actuator, 0]]
        square = model.actuator_gear[outputs[actuator], 0] ** 2
        model.dof_armature[dof] += square * model.actuator_armature[actuator]
        model.dof_M0[dof] += square * model.actuator_armature[actuator]
        model.dof_damping[dof] += square * model.actuator_damping[actuator]


def _let_all_collide(model: mujoco.MjModel) -> None:
    colliding = (model.geom_contype != 0) | (model.geom_conaffinity != 0)
    colliding[model.pair_geom1] = colliding[model.pair_geom2] = True
    model.geom_contype = model.geom_conaffinity = colliding.astype(int)
    model.body_contype = model.body_conaffinity = np.minimum(model.body_geomnum, 1)
    model.exclude_signature[:] = 0
