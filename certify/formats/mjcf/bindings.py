"""Where MJCF holds each quantity."""

from __future__ import annotations

import re

import mujoco

from certify.core.model.parts import Actuator, Buffered, Coordinate, Sensor, Tendon
from certify.core.model.quantities import Numbers, numbers_of
from certify.formats.bindings import Bindings, bind
from certify.formats.compiled.skeleton import word

#: The ways to write a rotation, other than `quat`.
TURNS = ("euler", "axisangle", "xyaxes", "zaxis")

#: The choices in <option> that are not written in lower case.
OPTION_SPELLINGS = {"euler": "Euler", "rk4": "RK4", "pgs": "PGS", "cg": "CG", "newton": "Newton"}

_ZERO = (0.0,)

#: A bias below this is what rounding leaves of a shifted zero.
_NO_BIAS = 1e-12

_RAY_DATA = ("dist", "dir", "origin", "point", "normal", "depth")


def _polynomial(*terms: float) -> Numbers:
    """Higher terms that are zero are left out, as older versions of MuJoCo need."""
    while len(terms) > 1 and not terms[-1]:
        terms = terms[:-1]
    return terms


def _damping(part: Coordinate | Actuator) -> Numbers:
    return _polynomial(part.damping, *part.damping_polynomial)


def _stiffness(part: Coordinate) -> Numbers:
    return _polynomial(part.stiffness, part.quadratic_stiffness, part.cubic_stiffness)


def _tension_reference(part: Tendon) -> str | None:
    if part.tension_reference is None:
        return None
    return word(mujoco.mjtTendonRef, part.tension_reference)


def _control_range(part: Actuator) -> Numbers | None:
    return part.control_range or part.input_ranges.get(1)


def _dynamics_parameters(part: Actuator) -> Numbers | None:
    return part.dynamics_parameters or numbers_of(part.time_constant) or None


def _gain_type(part: Actuator) -> str:
    if part.gain:
        return "affine" if any(part.gain[1:]) else "fixed"
    return re.findall(r"gain (\w+)", part.law or "")[0]


def _bias_type(part: Actuator) -> str:
    if part.bias:
        return "affine" if max(map(abs, part.bias)) > _NO_BIAS else "none"
    return re.findall(r"bias (\w+)", part.law or "")[0]


def _interpolation(part: Buffered) -> str:
    return ("zoh", "linear", "cubic")[part.history[1]]


def _ray_data(part: Sensor) -> str | None:
    if part.type != "rangefinder":
        return None
    return " ".join(name for bit, name in enumerate(_RAY_DATA) if part.settings[0] >> bit & 1)


_COORDINATE = (
    bind("range", "range", switch="limited", is_angle=True),
    bind("margin", "limit_margin", unstated=_ZERO),
    bind("solreflimit", "limit_solref"),
    bind("solimplimit", "limit_solimp"),
    bind("frictionloss", "friction_loss", unstated=_ZERO),
    bind("solreffriction", "friction_solref"),
    bind("solimpfriction", "friction_solimp"),
    bind("armature", "armature", unstated=_ZERO),
    bind("springyield", "spring_yield", unstated=_ZERO),
    bind("actuatorfrcrange", "effort", switch="actuatorfrclimited"),
    bind(
        "stiffness",
        *("stiffness", "quadratic_stiffness", "cubic_stiffness"),
        spell=_stiffness,
        rivals=("springdamper",),
        unstated=_ZERO,
    ),
    bind(
        "damping",
        *("damping", "damping_polynomial"),
        spell=_damping,
        rivals=("springdamper",),
        unstated=_ZERO,
    ),
)
_SOFTNESS = bind("solref", "solref"), bind("solimp", "solimp")
_SURFACE = (
    bind("condim", "condim"),
    bind("friction", "friction"),
    *_SOFTNESS,
    bind("margin", "margin"),
    bind("gap", "gap"),
    bind("adhesion", "adhesion", unstated=_ZERO),
)
_BUFFER = (
    bind("nsample", "history", spell=lambda part: part.history[:1], unstated=_ZERO),
    bind("interp", "history", spell=_interpolation, unstated="zoh"),
    bind("delay", "delay", is_exact=True, unstated=_ZERO),
)

#: Quantities that are written as a part's place and shape, and not as they are.
GEOMETRY = Bindings(
    {
        "link": (
            bind("mass", "mass", path="inertial"),
            bind("pos", "com", path="inertial"),
            bind("diaginertia", "tensor", path="inertial", rivals=("fullinertia",)),
            bind("quat", "tensor", path="inertial", rivals=TURNS),
            bind("pos", "parent_from_link"),
            bind("pos", "parent_from_link", path="joint"),
            bind("axis", "axis", path="joint"),
            bind("quat", "axis", rivals=TURNS),
        ),
        "geom": (
            bind("type", "type"),
            bind("size", "size", rivals=("fromto",)),
            bind("pos", "mounts", rivals=("fromto",)),
            bind("quat", "mounts", rivals=(*TURNS, "fromto")),
            bind("mesh", "mounts", "file", "digest", "scale"),
        ),
        "load": (bind("gravcomp", "compensated_mass", "mounts"),),
        "tendon": (bind("coef", "coefficients", path="joint"),),
        "equality": (
            bind("polycoef", "coupling"),
            bind("anchor", "mounts"),
            bind("relpose", "relative_orientation"),
        ),
        "options": (bind("gravity", "gravity"), bind("{}", "flags", path="flag")),
    }
)

#: Quantities that an attribute holds as they are.
VALUES = Bindings(
    {
        "joint": (
            *_COORDINATE,
            bind("springref", "spring_rest", is_angle=True),
            bind("actuatorgravcomp", "actuated_gravity", unstated="false"),
        ),
        "tendon": (
            *_COORDINATE,
            bind("springlength", "spring_rest", "pulls_only", spell=lambda part: part.spring_rest),
            bind("tensionref", "tension_reference", spell=_tension_reference),
        ),
        "geom": (
            bind("contype", "contype"),
            bind("conaffinity", "conaffinity"),
            _SURFACE[0],
            bind("priority", "priority"),
            bind("solmix", "solmix"),
            *_SURFACE[1:],
        ),
        "pair": (*_SURFACE[:3], bind("solreffriction", "friction_solref"), *_SURFACE[3:]),
        "equality": (*_SOFTNESS, bind("torquescale", "torque_scale"), bind("active", "active")),
        "actuator": (
            bind(
                "ctrlrange",
                *("control_range", "input_ranges"),
                spell=_control_range,
                rivals=("inheritrange",),
                switch="ctrllimited",
            ),
            bind("forcerange", "force_range", switch="forcelimited"),
            bind("actrange", "activation_range", rivals=("inheritrange",), switch="actlimited"),
            bind("velrange", "velocity_range"),
            bind("ffrange", "feedforward_range"),
            bind("lengthrange", "length_range"),
            bind("dyntype", "dynamics"),
            bind(
                "gainprm",
                *("gain", "gain_parameters"),
                spell=lambda part: part.gain or part.gain_parameters,
                rivals=("kp", "kv"),
            ),
            bind(
                "biasprm",
                *("bias", "bias_parameters"),
                spell=lambda part: part.bias or part.bias_parameters,
                rivals=("kp", "kv", "dampratio"),
            ),
            bind(
                "dynprm",
                *("dynamics_parameters", "time_constant"),
                spell=_dynamics_parameters,
                rivals=("timeconst",),
            ),
            bind("gear", "gear"),
            bind("cranklength", "crank_length"),
            *_BUFFER,
            bind("gaintype", "gain", "law", spell=_gain_type),
            bind("biastype", "bias", "law", spell=_bias_type),
            bind("damping", "damping", "damping_polynomial", spell=_damping, unstated=_ZERO),
            bind("armature", "armature", unstated=_ZERO),
            bind("actearly", "early_activation", unstated="false"),
        ),
        "sensor": (
            *_BUFFER,
            bind("interval", "interval", is_exact=True, unstated=(0.0, 0.0)),
            bind("cutoff", "cutoff", unstated=_ZERO),
            bind("noise", "noise", unstated=_ZERO),
            bind("data", "settings", spell=_ray_data),
        ),
        "options": (
            bind("{}", "numbers", is_exact=True),
            bind("{}", "choices"),
            bind("{}", "overrides"),
        ),
    }
)

BINDINGS = GEOMETRY + VALUES
