"""Turn a compiled MuJoCo model into a `Mechanism`."""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.formats.compiled import actuators, constraints, contact, joints, options, sensors
from certify.formats.compiled.skeleton import UNNAMED, Origins, Skeleton
from certify.mechanism.model import Mechanism

__all__ = ["UNNAMED", "Origins", "mechanism_of"]


def mechanism_of(model: mujoco.MjModel, origins: Origins | None = None) -> Mechanism:
    skeleton = Skeleton(model, origins or Origins())
    parts = {
        "geom": contact.geoms(skeleton),
        "load": options.loads(skeleton),
        "target": sensors.ray_targets(skeleton),
        "pair": contact.pairs(skeleton),
        "tendon": constraints.tendons(skeleton),
        "equality": constraints.equalities(skeleton),
        "actuator": actuators.actuators(skeleton),
        "sensor": sensors.sensors(skeleton),
    }
    gravity = np.array(model.opt.gravity)
    return Mechanism(
        links=joints.links(skeleton),
        parts=parts,
        options=options.options(skeleton),
        gravity=gravity / spatial.norm(gravity) if gravity.any() else None,
        collides=contact.collision_matrix(skeleton),
        bodies=tuple(skeleton.bodies),
        unsupported=tuple(dict.fromkeys(skeleton.unsupported)),
        excludes=bool(model.nexclude),
    )
