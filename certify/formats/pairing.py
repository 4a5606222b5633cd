"""Load two descriptions so that they can be compared, within one format or across the two."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from certify.files import PathLike
from certify.formats.compiled import mechanism_of
from certify.formats.description import Description
from certify.formats.load import Settings, load
from certify.mechanism.model import SCALAR_JOINTS, Mechanism, Part, Value

#: Layers that URDF has no notion of.
MJCF_LAYERS = ("sensors", "options")

_SOLVER_FIELDS = {
    "solref": (0.02, 1.0),
    "solimp": (0.9, 0.95, 0.001, 0.5, 2.0),
    "margin": 0.0,
}
_GEOM_FIELDS = {"condim": 3, "priority": 0, "friction": (1, 0.005, 0.0001), "gap": 0, "adhesion": 0}


@dataclass(frozen=True)
class Loaded:
    """Two descriptions, with what their comparison leaves out or takes on trust."""

    a: Description
    b: Description
    not_compared: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()

    @property
    def across(self) -> bool:
        return self.a.format != self.b.format


def load_both(a: PathLike, b: PathLike, settings: Settings) -> Loaded:
    return paired(load(a, settings), load(b, settings), settings)


def paired(a: Description, b: Description, settings: Settings) -> Loaded:
    """`settings` are those that both were loaded with."""
    if a.format != b.format:
        return _across(a, b, settings)
    missing = frozenset(name for side in (a, b) for name, file in side.meshes.items() if not file)
    a, b = (
        (
            load(side.path, replace(settings, unread=missing))
            if any(side.meshes.get(name) for name in missing)
            else side
        )
        for side in (a, b)
    )
    unread = {
        part.values["file"].data for part in a.mechanism.parts["geom"] if "file" in part.values
    }
    assumptions = [
        f"the mesh {name} was not found, and is taken to be the same"
        for name in sorted(unread, key=str)
    ]
    return Loaded(a, b, tuple(dict.fromkeys(a.ignored + b.ignored)), tuple(assumptions))


def _across(a: Description, b: Description, settings: Settings) -> Loaded:
    mjcf, urdf = (a, b) if a.format == "mjcf" else (b, a)
    model = mjcf.model
    floats = any(link.type == "free" for link in mjcf.mechanism.links[1:2])
    urdf = load(urdf.path, replace(settings, base="floating" if floats else "fixed"))
    links = tuple(
        replace(link, joint=replace(link.joint, values=_without_urdf_only(link.joint)))
        for link in urdf.mechanism.links
    )
    geoms = tuple(replace(g, values=_without_urdf_only(g)) for g in urdf.mechanism.parts["geom"])
    parts = {**urdf.mechanism.parts, "geom": geoms}
    urdf = replace(
        urdf,
        mechanism=replace(urdf.mechanism, links=links, parts=parts, gravity=None, collides=None),
    )
    left_out = {
        "servo models": model.nactuator,
        "sensors": model.nsensor,
        "solver options": True,
        "contact parameters and filters": True,
        "the scene's own geoms": 0 in model.geom_bodyid,
        "velocity limits": True,
    }
    how = "floats freely" if floats else "is fixed to the world"
    mjcf = _as_urdf_would_say(mjcf)
    return Loaded(
        *((mjcf, urdf) if a.format == "mjcf" else (urdf, mjcf)),
        (*(what for what, present in left_out.items() if present), *urdf.ignored),
        (f"the URDF's root {how}, as the MJCF's does",),
    )


def _without_urdf_only(part: Part) -> dict[str, Value]:
    own = ("velocity limit", "safety", "reduction", "surface", "part of")
    return {name: value for name, value in part.values.items() if not name.startswith(own)}


def _as_urdf_would_say(description: Description) -> Description:
    """Reset what URDF cannot state to what our URDF models have, and read the model again."""
    model, full = copy.copy(description.model), description.mechanism
    colliding = np.zeros(model.ngeom, dtype=int)
    colliding[[geom.address["geom"].start for geom in full.parts["geom"]]] = 1
    model.geom_contype = model.geom_conaffinity = colliding * (model.geom_bodyid != 0)
    model.body_contype = model.body_conaffinity = np.minimum(model.body_geomnum, 1)
    model.exclude_signature[:] = 0
    model.pair_margin[:] = -1e9
    for owner in ("jnt", "dof", "geom", "eq"):
        for name, value in (_SOLVER_FIELDS | (_GEOM_FIELDS if owner == "geom" else {})).items():
            if hasattr(model, f"{owner}_{name}"):
                getattr(model, f"{owner}_{name}")[:] = value
    model.jnt_actgravcomp[:] = 0
    drives: dict[int, list[Part]] = {}
    for actuator in (part for part in full.parts["actuator"] if part.type == "joint"):
        drives.setdefault(actuator.refs[0][1], []).append(actuator)
        dof = full[actuator.refs[0]].address["qvel"].start
        for name in ("armature", "damping"):
            reflected = actuator.numbers("gear")[0] ** 2 * actuator.numbers(name)[0]
            getattr(model, f"dof_{name}")[dof] += reflected
    gravity, model.opt = model.opt.gravity.copy(), mujoco.MjOption()
    model.opt.gravity = gravity
    mechanism = mechanism_of(model, description.origins)
    return replace(description, model=model, mechanism=_with_efforts(mechanism, drives))


def _with_efforts(mechanism: Mechanism, drives: dict[int, list[Part]]) -> Mechanism:
    """Drop the parts that URDF lacks. A joint's effort limit becomes the most that can reach it."""
    links = list(mechanism.links)
    for index, actuators in drives.items():
        joint = links[index].joint
        low, high = np.sum([_reach(actuator) for actuator in actuators], axis=0).tolist()
        own = joint.numbers("effort") or (-math.inf, math.inf)
        if joint.type in SCALAR_JOINTS and math.isfinite(min(high, own[1])):
            unit = joint.values["friction loss"].unit
            effort = Value("actuation", (max(low, own[0]), min(high, own[1])), unit, "signed")
            links[index] = replace(
                links[index], joint=replace(joint, values={**joint.values, "effort": effort})
            )
    parts = {**mechanism.parts, "actuator": (), "sensor": (), "target": (), "pair": ()}
    parts["geom"] = tuple(geom for geom in parts["geom"] if geom.values["contype"].data != "0")
    unsupported = tuple(u for u in mechanism.unsupported if u[0] not in (*MJCF_LAYERS, "actuation"))
    return replace(
        mechanism, links=tuple(links), parts=parts, collides=None, unsupported=unsupported
    )


def _reach(actuator: Part) -> list[float]:
    """The least and the most that an actuator can exert on its joint."""
    low, high = actuator.numbers("force range") or (-math.inf, math.inf)
    gain, controls = actuator.numbers("gain"), actuator.numbers("control range")
    direct = gain and not any((*gain[1:], *actuator.numbers("bias")))
    if direct and controls and actuator.values["dynamics"].data != "integrator":
        ends = sorted(gain[0] * control for control in controls)
        low, high = max(low, ends[0]), min(high, ends[1])
    gear = actuator.numbers("gear")[0]
    return sorted((gear * low, gear * high)) if gear else [0.0, 0.0]
