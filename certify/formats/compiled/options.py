"""Simulation options, and the loads that the medium and gravity compensation put on links."""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.formats.compiled.shapes import frame_mount
from certify.formats.compiled.skeleton import Skeleton, word
from certify.mechanism.model import Mount, Part, Value

LAYER = "options"
NUMBERS = (
    "timestep",
    "impratio",
    "tolerance",
    "ls_tolerance",
    "noslip_tolerance",
    "ccd_tolerance",
    "sleep_tolerance",
    "density",
    "viscosity",
)
COUNTS = ("iterations", "ls_iterations", "noslip_iterations", "ccd_iterations", "sdf_iterations")
CHOICES = {
    "integrator": mujoco.mjtIntegrator,
    "cone": mujoco.mjtCone,
    "jacobian": mujoco.mjtJacobian,
    "solver": mujoco.mjtSolver,
    "fricmix": mujoco.mjtFricMix,
    "solmix": mujoco.mjtSolMix,
}
OVERRIDES = ("o_margin", "o_solref", "o_solimp", "o_friction")


def flags(option: mujoco.MjOption) -> dict[str, bool]:
    """Whether each feature of the simulator is on."""
    return {
        name.split("_")[1].lower(): bool(bits & int(bit)) == on
        for enum, bits, on in (
            (mujoco.mjtDisableBit, option.disableflags, False),
            (mujoco.mjtEnableBit, option.enableflags, True),
        )
        for name, bit in enum.__members__.items()
        if "_" in name
    }


def in_fluid(model: mujoco.MjModel) -> bool:
    return bool(model.opt.density > 0 or model.opt.viscosity > 0)


def options(skeleton: Skeleton) -> Part:
    model, option = skeleton.model, skeleton.model.opt
    for count, what in ((model.nplugin, "plugins"), (model.nflex, "flexes")):
        if count:
            skeleton.unsupported.append(("kinematics", f"it has {what}"))
    values = {name: Value(LAYER, (getattr(option, name),)) for name in NUMBERS}
    values |= {name: Value(LAYER, str(getattr(option, name))) for name in COUNTS}
    for name, enum in CHOICES.items():
        values[name] = Value(LAYER, word(enum, getattr(option, name)))
    switches = flags(option)
    values |= {f"flag {name}": Value(LAYER, "on" if on else "off") for name, on in switches.items()}
    if switches["override"]:
        values |= {n: Value(LAYER, tuple(np.ravel(getattr(option, n)).tolist())) for n in OVERRIDES}
    values["gravity"] = Value(LAYER, (spatial.norm(option.gravity),), "m/s^2")
    felt = {
        "wind": in_fluid(model),
        "magnetic": int(mujoco.mjtSensor.mjSENS_MAGNETOMETER) in skeleton["sensor_type"],
    }
    mounts = tuple(
        Mount(LAYER, name, 0, None, np.array([getattr(option, name)]))
        for name, matters in felt.items()
        if matters and getattr(option, name).any()
    )
    source = skeleton.origins.sources.get(("options", ""))
    return Part("options", "option", LAYER, "options", values, mounts, source=source)


def loads(skeleton: Skeleton) -> tuple[Part, ...]:
    moving = [body for body, placed in enumerate(skeleton.bodies) if placed.link > 0]
    parts = _gravity_compensation(skeleton, moving)
    if in_fluid(skeleton.model):
        parts += [part for body in moving for part in _drag(skeleton, body)]
    return tuple(parts)


def _gravity_compensation(skeleton: Skeleton, bodies: list[int]) -> list[Part]:
    """One upward force per link, however many welded bodies share in it."""
    shares: dict[int, list[tuple[int, float]]] = {}
    for body in bodies:
        if mass := skeleton["body_gravcomp"][body] * skeleton["body_mass"][body]:
            shares.setdefault(skeleton.bodies[body].link, []).append((body, mass))
    parts = []
    for link, members in shares.items():
        mass = sum(share for _, share in members)
        moment = np.sum([share * skeleton.inertia(body).com for body, share in members], axis=0)
        at = (moment / mass, np.zeros((0, 3))) if mass else (None, moment[None])
        mount = Mount("passive", "compensation", link, *at)
        name, source = skeleton.bodies[members[0][0]].name, skeleton.source("body", members[0][0])
        values = {"compensated mass": Value("passive", (mass,), "kg")}
        parts.append(Part("load", name, "passive", "gravcomp", values, (mount,), source=source))
    return parts


def _drag(skeleton: Skeleton, body: int) -> list[Part]:
    """MuJoCo's fluid forces act per body and per geom, so there the split of a link matters."""
    mass, first = skeleton["body_mass"][body], skeleton["body_geomadr"][body]
    if mass < mujoco.mjMINVAL:
        return []
    parts = []
    for geom in range(first, first + skeleton["body_geomnum"][body]):
        if skeleton["geom_fluid"][geom][0]:
            table = [("size", "geom_size", "m"), ("fluid coefficients", "geom_fluid", "")]
            values = skeleton.values("passive", geom, [*table, ("shape", "geom_type", "")])
            mount = frame_mount("passive", "", *skeleton.frame("geom", geom))
            name, source = skeleton.name("geom", geom), skeleton.source("geom", geom)
            parts.append(
                Part("load", name, "passive", "ellipsoid", values, (mount,), source=source)
            )
    if parts:
        return parts
    link, frame = skeleton.frame("body", body)
    moments = np.array(skeleton["body_inertia"][body])
    half_sizes = np.sqrt(np.maximum(mujoco.mjMINVAL, moments.sum() - 2 * moments) / mass * 1.5)
    # The cube of the longest side dominates the drag, and a flat body's shortest is
    # ill-conditioned.
    half_sizes = np.hypot(half_sizes, 0.25 * half_sizes.max())
    edges = frame[:3, :3].T * half_sizes[:, None]
    mount = Mount("passive", "drag box", link, frame[:3, 3], edges, "lines")
    name, source = skeleton.bodies[body].name, skeleton.source("body", body)
    return [Part("load", name, "passive", "drag", {}, (mount,), source=source)]
