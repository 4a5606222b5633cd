"""How soft MuJoCo makes a body's contacts, which depends on how its link is split into bodies.

A contact is as soft as its body's centre of mass is easy to push. So a foot that is a welded body
at the end of a shank sinks in far more than the same shape on the shank's own body.
"""

from __future__ import annotations

from collections.abc import Iterable

import mujoco
import numpy as np

from certify.spatial import Array
from certify.transport.simulation import parts

#: A body that is this many times softer or harder than its link counts as set apart from it.
_APART = 1.5


def _of_links(model: mujoco.MjModel) -> Array:
    """For each body, MuJoCo's `body_invweight0` had its whole link been one body."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    mujoco.mj_makeM(model, data)
    mujoco.mj_factorM(model, data)
    weights = model.body_invweight0[:, 0].copy()
    jacobian, solved = np.zeros((3, model.nv)), np.zeros((3, model.nv))
    for carrier in np.unique(model.body_weldid).tolist():
        members = model.body_weldid == carrier
        if members.sum() == 1 or not weights[carrier] or not model.body_mass[members].any():
            continue
        centre = np.average(data.xipos[members], axis=0, weights=model.body_mass[members])
        mujoco.mj_jac(model, data, jacobian, None, centre, carrier)
        mujoco.mj_solveM(model, data, solved, jacobian)
        weights[members] = (jacobian * solved).sum() / 3
    return weights


def merge(model: mujoco.MjModel, bodies: Iterable[int] | None = None) -> None:
    """Make the contacts of these bodies, or of all, as soft as if each link were one body."""
    chosen = slice(None) if bodies is None else list(bodies)
    model.body_invweight0[chosen, 0] = _of_links(model)[chosen]


def set_apart(model: mujoco.MjModel) -> list[int]:
    """The colliding bodies whose contacts `merge` would change by much."""
    of_bodies, of_links = model.body_invweight0[:, 0], _of_links(model)
    is_apart = (of_bodies > _APART * of_links) | (of_links > _APART * of_bodies)
    collides = parts.colliding_geoms(model)
    return [body for body in np.unique(model.geom_bodyid[collides]).tolist() if is_apart[body]]
