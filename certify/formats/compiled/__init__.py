"""Turn a compiled MuJoCo model into a `Mechanism`."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.mechanism import Mechanism
from certify.formats.compiled import actuators, constraints, contact, joints, options, sensors
from certify.formats.compiled.skeleton import UNNAMED, Origins, Skeleton

__all__ = ["UNNAMED", "Origins", "mechanism_of"]


def mechanism_of(model: mujoco.MjModel, origins: Origins | None = None) -> Mechanism:
    skeleton = Skeleton(model, origins or Origins())
    gravity, collides = np.array(model.opt.gravity), contact.collision_matrix(skeleton)
    mechanism = Mechanism(
        links=joints.links(skeleton),
        geoms=contact.geoms(skeleton),
        loads=options.loads(skeleton),
        targets=sensors.ray_targets(skeleton),
        pairs=contact.pairs(skeleton),
        tendons=constraints.tendons(skeleton),
        equalities=constraints.equalities(skeleton),
        actuators=actuators.actuators(skeleton),
        sensors=sensors.sensors(skeleton),
        options=options.options(skeleton, int(collides.sum()) // 2 + model.npair),
        gravity=gravity / spatial.norm(gravity) if gravity.any() else None,
        collides=collides,
        bodies=tuple(skeleton.bodies),
        excludes=bool(model.nexclude),
    )
    return replace(mechanism, unsupported=tuple(dict.fromkeys(skeleton.unsupported)))
