"""The physics scene: gravity, and the settings of MuJoCo's simulator."""

from __future__ import annotations

import numpy as np
from pxr import UsdPhysics

from certify import spatial
from certify.core.model.layers import Feature
from certify.formats.usd.ledger import Prim
from certify.formats.usd.prims import Prims, has

_EARTH = 9.81

_NUMBERS = (
    "timestep impratio tolerance ls_tolerance noslip_tolerance ccd_tolerance density viscosity"
)
_COUNTS = "iterations ls_iterations noslip_iterations ccd_iterations sdf_iterations"
_CHOICES = "integrator cone jacobian solver"


def read(prims: Prims) -> None:
    """Any scene but the first stays in the ledger."""
    scenes = [prim for prim in prims.all if prim.IsA(UsdPhysics.Scene)]
    if not scenes or prims.settings.hides("PhysicsScene"):
        return
    scene = scenes[0]
    prims.ledger.open(scene)
    _read_gravity(prims, scene)
    if has(scene, "MjcSceneAPI"):
        _read_options(prims, scene)


def _read_gravity(prims: Prims, scene: Prim) -> None:
    """A direction of zero is down along the up axis, and a negative magnitude is the Earth's."""
    direction = prims.frame(None)[0][:3, :3] @ prims.finite(scene, "physics:gravityDirection")
    direction = direction / spatial.norm(direction) if direction.any() else -spatial.EYE3[2]
    stated = prims.bound(scene, "physics:gravityMagnitude")
    if stated == np.inf:
        raise prims.fault(scene, "physics:gravityMagnitude is endless.")
    magnitude = _EARTH if stated < 0 else stated * prims.metre
    prims.assembly.options["gravity"] = magnitude * direction


def _read_options(prims: Prims, scene: Prim) -> None:
    """The converter writes the time step and the iterations under Newton's names."""
    options = prims.assembly.options
    prims.assembly.features.add(Feature.SOLVER)
    prims.mujoco_has_degrees = prims.get(scene, "mjc:compiler:angle", "degree") == "degree"
    for names, type_ in ((_NUMBERS, float), (_COUNTS, int)):
        for name in names.split():
            if prims.states(scene, f"mjc:option:{name}"):
                options[name] = type_(prims.number(scene, f"mjc:option:{name}"))
    for name in _CHOICES.split():
        if prims.states(scene, f"mjc:option:{name}"):
            options[name] = str(prims.get(scene, f"mjc:option:{name}"))
    if "timestep" not in options and prims.states(scene, "newton:timeStepsPerSecond"):
        rate = prims.number(scene, "newton:timeStepsPerSecond")
        if rate <= 0:
            raise prims.fault(scene, "newton:timeStepsPerSecond must be above zero.")
        options["timestep"] = 1 / rate
    if (
        "iterations" not in options
        and (most := prims.number(scene, "newton:maxSolverIterations", -1)) >= 0
    ):
        options["iterations"] = int(most)
    for name in scene.GetAuthoredPropertyNames():
        if name.startswith("mjc:flag:") and prims.states(scene, name):
            prims.assembly.flags[name.removeprefix("mjc:flag:")] = bool(prims.get(scene, name))
    states_masses = any(prims.states(body, "physics:mass") for body in prims.bodies)
    if scene.HasAttribute("mjc:compiler:inertiaFromGeom"):
        how = prims.get(scene, "mjc:compiler:inertiaFromGeom")
        if how != "true" or states_masses:
            prims.ledger.give_back(scene, "mjc:compiler:inertiaFromGeom", "")
