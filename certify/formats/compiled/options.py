"""Simulation options, and the loads that the medium and gravity compensation put on links."""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.part import NO_VECTORS, Mount
from certify.core.model.parts import Load, Options
from certify.formats.compiled import versions
from certify.formats.compiled.shapes import shape
from certify.formats.compiled.skeleton import Skeleton, word

LAYER = Layer.OPTIONS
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
    **versions.MIXING_RULES,
}
OVERRIDES = ("o_margin", "o_solref", "o_solimp", "o_friction")

#: The least arena in bytes that MuJoCo gives a model which states none.
_DEFAULT_ARENA = 13 << 20

#: The entries of `geom_fluid` that are stated. MuJoCo derives the rest from the shape.
_FLUID_COEFFICIENTS = 6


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


def may_sleep(model: mujoco.MjModel) -> bool:
    return bool(model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP))


def options(skeleton: Skeleton, colliding_pairs: int) -> Options:
    model, option = skeleton.model, skeleton.model.opt
    for count, what in ((model.nplugin, "plugins"), (model.nflex, "flexes")):
        if count:
            skeleton.cannot_compare(Layer.KINEMATICS, f"it has {what}")
    choices = {name: str(getattr(option, name)) for name in COUNTS}
    choices |= {name: word(enum, getattr(option, name)) for name, enum in CHOICES.items()}
    switches = flags(option)
    overrides = {name: tuple(np.ravel(getattr(option, name)).tolist()) for name in OVERRIDES}
    felt = {
        "wind": in_fluid(model),
        "magnetic": int(mujoco.mjtSensor.mjSENS_MAGNETOMETER) in skeleton["sensor_type"],
    }
    mounts = tuple(
        Mount(LAYER, name, 0, None, np.array([getattr(option, name)]))
        for name, matters in felt.items()
        if matters and getattr(option, name).any()
    )
    return Options(
        name="option",
        source=skeleton.origins.sources.get(("options", "")),
        type="options",
        mounts=mounts,
        numbers={name: getattr(option, name) for name in NUMBERS},
        choices=choices,
        flags={name: "on" if on else "off" for name, on in switches.items()},
        overrides=overrides if switches["override"] else {},
        gravity=spatial.norm(option.gravity),
        memory=model.narena if model.narena < _ample_arena(model, colliding_pairs) else None,
    )


def _ample_arena(model: mujoco.MjModel, colliding_pairs: int) -> int:
    """More bytes than a step needs with every constraint active, or MuJoCo's own default."""
    contacts = mujoco.mjMAXCONPAIR * colliding_pairs
    rows = 10 * contacts + 3 * (model.nv + model.ntendon) + 6 * model.neq
    numbers = (rows + 8 * model.nv + 100) * (rows + 8 * model.nv + 100)
    return int(min(8 * numbers + 1024 * contacts, _DEFAULT_ARENA))


def loads(skeleton: Skeleton) -> tuple[Load, ...]:
    moving = [body for body, placed in enumerate(skeleton.bodies) if placed.link > 0]
    parts = _gravity_compensation(skeleton, moving)
    if in_fluid(skeleton.model):
        parts += [part for body in moving for part in _drag(skeleton, body)]
    return tuple(parts)


def _gravity_compensation(skeleton: Skeleton, bodies: list[int]) -> list[Load]:
    """One upward force per link, however many welded bodies share in it."""
    shares: dict[int, list[tuple[int, float]]] = {}
    for body in bodies:
        if mass := skeleton["body_gravcomp"][body] * skeleton["body_mass"][body]:
            shares.setdefault(skeleton.bodies[body].link, []).append((body, mass))
    parts = []
    for link, members in shares.items():
        mass = sum(share for _, share in members)
        moment = np.sum([share * skeleton.inertia(body).com for body, share in members], axis=0)
        at = (moment / mass, NO_VECTORS) if mass else (None, moment[None])
        first = members[0][0]
        parts.append(
            Load(
                name=skeleton.bodies[first].name,
                source=skeleton.source("body", first),
                type="gravcomp",
                mounts=(Mount(Layer.PASSIVE, "compensation", link, *at),),
                compensated_mass=mass,
            )
        )
    return parts


def _drag(skeleton: Skeleton, body: int) -> list[Load]:
    """MuJoCo's fluid forces act per body and per geom, so there the split of a link matters."""
    mass, first = skeleton["body_mass"][body], skeleton["body_geomadr"][body]
    if mass < mujoco.mjMINVAL:
        return []
    geoms = range(first, first + skeleton["body_geomnum"][body])
    if wet := [geom for geom in geoms if skeleton["geom_fluid"][geom][0]]:
        return [_ellipsoid_drag(skeleton, geom) for geom in wet]
    link, frame = skeleton.frame("body", body)
    moments = np.array(skeleton["body_inertia"][body])
    half_sizes = np.sqrt(np.maximum(mujoco.mjMINVAL, moments.sum() - 2 * moments) / mass * 1.5)
    # The cube of the longest side dominates the drag, and a flat body's shortest is
    # ill-conditioned.
    half_sizes = np.hypot(half_sizes, 0.25 * half_sizes.max())
    edges = frame[:3, :3].T * half_sizes[:, None]
    mount = Mount(Layer.PASSIVE, "drag box", link, frame[:3, 3], edges, "lines")
    name, source = skeleton.bodies[body].name, skeleton.source("body", body)
    return [Load(name=name, source=source, type="drag", mounts=(mount,))]


def _ellipsoid_drag(skeleton: Skeleton, geom: int) -> Load:
    """The drag has the symmetries of the shape. A mesh stands in by its bounding box."""
    solid = shape(skeleton, "geom", geom, Layer.PASSIVE)
    mount, size = solid.mount, solid.size
    if mount.holds_points:
        link, frame = skeleton.frame("geom", geom)
        sides = np.array(skeleton["geom_size"][geom])
        mount = Mount(
            Layer.PASSIVE, "", link, frame[:3, 3], frame[:3, :3].T * sides[:, None], "lines"
        )
        size = tuple(sorted(sides.tolist()))
    return Load(
        name=skeleton.name("geom", geom),
        source=skeleton.source("geom", geom),
        type="ellipsoid",
        mounts=(mount,),
        size=size,
        shape=solid.type,
        fluid_coefficients=skeleton.numbers("geom_fluid", geom)[:_FLUID_COEFFICIENTS],
    )
