"""Copies of two MuJoCo models, set up so that only the mechanism can tell their steps apart."""

from __future__ import annotations

import copy
from dataclasses import replace

import mujoco
import numpy as np

from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism

Models = tuple[mujoco.MjModel, mujoco.MjModel]

#: How to take each layer out of a model: the flags to set and the fields to clear.
_SWITCHES = {
    Layer.LIMITS: ("", "jnt_limited"),
    Layer.PASSIVE: (
        "",
        (
            "dof_damping dof_dampingpoly dof_frictionloss dof_armature jnt_stiffness "
            "jnt_stiffnesspoly body_gravcomp"
        ),
    ),
    Layer.ACTUATION: (
        "ACTUATION",
        "actuator_damping actuator_dampingpoly actuator_armature jnt_actgravcomp",
    ),
    Layer.CONSTRAINTS: (
        "EQUALITY",
        (
            "tendon_limited tendon_damping tendon_dampingpoly tendon_armature tendon_frictionloss "
            "tendon_stiffness tendon_stiffnesspoly"
        ),
    ),
    Layer.CONTACT: ("CONTACT", ""),
    Layer.SENSORS: ("SENSOR", ""),
}


def disable_bit(names: str) -> int:
    return sum(int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}")) for name in names.split())


def simulated(pair: Comparison, gauge: GaugeMap) -> Comparison:
    """Without a map of the controls, neither robot is driven by its actuators."""
    driven = "controls" in gauge.blocks
    return replace(pair, layers=[x for x in pair.layers if driven or x != Layer.ACTUATION])


def twins(pair: Comparison, models: Models) -> Models:
    """Leave out the layers not compared, and what makes MuJoCo's answer depend on conventions."""
    first, second = (copy.copy(model) for model in models)
    if Layer.OPTIONS not in pair.layers:
        for model in (first, second):
            mujoco.mj_defaultOption(model.opt)
            model.opt.timestep = models[0].opt.timestep
        first.opt.gravity = models[0].opt.gravity
        second.opt.gravity = pair.witness.links[0].b_from_a[:3, :3] @ first.opt.gravity
    for model in (first, second):
        option = model.opt
        option.solver, option.cone = mujoco.mjtSolver.mjSOL_NEWTON, mujoco.mjtCone.mjCONE_ELLIPTIC
        option.tolerance, option.iterations, option.ls_iterations = 1e-13, 100, 50
        option.noslip_iterations = 0
        option.enableflags &= int(mujoco.mjtEnableBit.mjENBL_OVERRIDE)
        option.disableflags |= disable_bit("WARMSTART AUTORESET")
        # The compiler takes frames within 1e-6 for the same, which depends on how they are written.
        model.body_sameframe[:], model.geom_sameframe[:], model.site_sameframe[:] = 0, 0, 0
        model.actuator_delay[:], model.sensor_delay[:], model.sensor_interval[:] = 0, 0, 0
        for layer in _SWITCHES.keys() - set(pair.layers):
            option.disableflags |= disable_bit(_SWITCHES[layer][0])
            for field in _SWITCHES[layer][1].split():
                getattr(model, field)[:] = 0
        if Layer.PASSIVE not in pair.layers:
            option.density = option.viscosity = 0
    _share_weights(pair, first, second)
    for model, original in zip((first, second), models, strict=True):
        model.dof_M0 += model.dof_armature - original.dof_armature  # A lone body's M is read here.
        model.dof_M0 = np.maximum(model.dof_M0, 1e-15)
    return first, second


def _share_weights(pair: Comparison, first: mujoco.MjModel, second: mujoco.MjModel) -> None:
    """MuJoCo softens constraints by inertias in the pose as written, which is a convention."""
    links = [np.array([body.link for body in side.bodies]) for side in (pair.a, pair.b)]
    weights = np.zeros((len(pair.a.links), 2))
    np.maximum.at(weights, links[0], first.body_invweight0)
    # A weight of zero, as for a wheel on its axle, would make contacts rigid and forces endless.
    least = np.array([1.0, first.stat.extent**-2]) / max(first.body_subtreemass[0], 1e-9)
    weights[1:] = np.maximum(weights[1:], least)
    order = sorted(pair.witness.links, key=lambda index: pair.witness.links[index].b)
    first.body_invweight0, second.body_invweight0 = weights[links[0]], weights[order][links[1]]
    for index, entry in pair.witness.links.items():
        dofs_a, dofs_b = _dofs(pair.a, index), _dofs(pair.b, entry.b)
        second.dof_invweight0[dofs_b] = first.dof_invweight0[dofs_a]
        if pair.a.links[index].is_scalar:
            # Massless links and point masses would leave the mass matrix all but singular.
            extra = 1e-3 * first.dof_M0[dofs_a] + 1e-7 * first.stat.meaninertia
            first.dof_armature[dofs_a] += extra
            second.dof_armature[dofs_b] += extra
    for (kind, index), part in pair.witness.parts.items():
        if kind == "tendon":
            weight = max(first.tendon_invweight0[index], least[0])
            first.tendon_invweight0[index] = second.tendon_invweight0[part.b] = weight


def _dofs(mechanism: Mechanism, link: int) -> slice:
    place = mechanism.links[link].joint.qvel
    return slice(place.start, place.stop)
