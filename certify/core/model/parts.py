"""The kinds of part, with their quantities. None stands for a quantity that does not apply."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from certify.core.model.layers import Feature, Layer
from certify.core.model.part import Part
from certify.core.model.quantities import (
    UNLIMITED,
    Interval,
    Numbers,
    Quantity,
    Rule,
    Units,
    quantity,
)
from certify.spatial import Array

EXACT, FIXED, SIGNED, POSITION = Rule.EXACT, Rule.FIXED, Rule.SIGNED, Rule.POSITION
CONTROL, RATE, POSE, LAW = Rule.CONTROL, Rule.RATE, Rule.POSE, Rule.LAW
LIMITS, PASSIVE, ACTUATION = Layer.LIMITS, Layer.PASSIVE, Layer.ACTUATION
SOLVER, CONTACTS = Feature.SOLVER, Feature.CONTACT_PARAMETERS

LENGTH, FORCE = Units("rad", "m"), Units("N m", "N")
SPEED, DAMPING, MASS = Units("rad/s", "m/s"), Units("N m s/rad", "N s/m"), Units("kg m^2", "kg")

SCALAR_JOINTS = ("hinge", "slide")

#: The type of a geom whose mesh was not found, or has no volume.
UNREAD_MESH = "unread mesh"

#: The label of the mount that gives the first direction of a geom's friction, in Gazebo.
FRICTION_DIRECTION = "friction direction"

#: A part's entries in one of the simulator's arrays.
Place = range
NOWHERE = Place(0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Coordinate(Part):
    """What a joint and a tendon share: a position with limits, friction and a spring."""

    range: Interval | None = quantity("range", POSITION, LENGTH, layer=LIMITS, absent=UNLIMITED)
    limit_margin: float | None = quantity("limit margin", layer=LIMITS)
    limit_solref: Numbers | None = quantity("limit solref", layer=LIMITS, feature=SOLVER)
    limit_solimp: Numbers | None = quantity("limit solimp", layer=LIMITS, feature=SOLVER)
    damping: float = quantity("damping", FIXED, DAMPING, layer=PASSIVE, default=0.0)
    damping_polynomial: Numbers = quantity("damping polynomial", layer=PASSIVE, default=(0.0, 0.0))
    friction_loss: float = quantity("friction loss", FIXED, FORCE, layer=PASSIVE, default=0.0)
    armature: float = quantity("armature", FIXED, MASS, layer=PASSIVE, default=0.0)
    friction_solref: Numbers | None = quantity("friction solref", layer=PASSIVE, feature=SOLVER)
    friction_solimp: Numbers | None = quantity("friction solimp", layer=PASSIVE, feature=SOLVER)
    stiffness: float = quantity("stiffness", layer=PASSIVE, default=0.0)
    quadratic_stiffness: float = quantity("quadratic stiffness", SIGNED, layer=PASSIVE, default=0.0)
    cubic_stiffness: float = quantity("cubic stiffness", layer=PASSIVE, default=0.0)
    spring_yield: float | None = quantity("spring yield", layer=PASSIVE)
    spring_rest: Numbers | None = quantity("spring rest", POSITION, LENGTH, layer=PASSIVE)
    effort: Interval | None = quantity("effort", SIGNED, FORCE, layer=ACTUATION, absent=UNLIMITED)

    @property
    def has_spring(self) -> bool:
        return any((self.stiffness, self.quadratic_stiffness, self.cubic_stiffness))


@dataclass(frozen=True, eq=False, kw_only=True)
class Joint(Coordinate):
    """Its type is `world`, `mocap`, `hinge`, `slide`, `ball` or `free`.

    Attributes:
        is_piece: It is one of the joints that stand for a URDF's planar or floating joint.
        load_friction: PhysX's friction, as a share of the load that the joint carries.
        crossed_range: A URDF's bounds, if the lower lies above the upper.
        reductions: The sizes of the reductions in the joint's transmission.
        spellings: Constructs that engines read differently, by what they are about.
    """

    kind = "joint"
    home = Layer.KINEMATICS

    qpos: Place = NOWHERE
    qvel: Place = NOWHERE
    is_piece: bool = False

    actuated_gravity: bool | None = quantity(
        "actuated gravity compensation", EXACT, layer=ACTUATION, feature=Feature.SERVOS
    )
    sleep_policy: int | None = quantity("sleep policy", EXACT, layer=Layer.OPTIONS)
    sleep_length: Numbers | None = quantity("sleep length", FIXED, "m", layer=Layer.OPTIONS)
    rest_pose: Array | None = quantity("rest pose", POSE, layer=PASSIVE)
    limit_centre: Array | None = quantity("limit centre", POSE, layer=LIMITS)
    load_friction: float | None = quantity("friction per load", layer=PASSIVE)
    crossed_range: Interval | None = quantity("crossed range", POSITION, LENGTH, layer=LIMITS)
    velocity_limit: float | None = quantity(
        "velocity limit", FIXED, SPEED, layer=LIMITS, feature=Feature.VELOCITY_LIMITS
    )
    safety_gains: Numbers | None = quantity(
        "safety gains", layer=LIMITS, feature=Feature.SAFETY_LIMITS
    )
    safety_range: Interval | None = quantity(
        "safety range", POSITION, LENGTH, layer=LIMITS, feature=Feature.SAFETY_LIMITS
    )
    reductions: Numbers | str | None = quantity(
        "reduction", layer=ACTUATION, feature=Feature.REDUCTIONS
    )
    spellings: Mapping[str, str] = quantity(
        "spelling of {}", EXACT, layer=ACTUATION, feature=Feature.SPELLINGS
    )

    @property
    def motion(self) -> Literal["turning", "sliding"]:
        return "sliding" if self.type == "slide" else "turning"


@dataclass(frozen=True, eq=False, kw_only=True)
class Tendon(Coordinate):
    """Its type is `fixed`, with joints as its `refs`, or `spatial`, with a path as its `mounts`."""

    kind = "tendon"
    home = Layer.CONSTRAINTS

    coefficients: Numbers | None = quantity("coefficients", LAW)
    pulls_only: bool | None = quantity("pulls only", EXACT)
    tension_reference: int | None = quantity("tension reference", EXACT)
    path: str | None = quantity("path", EXACT)
    capstans: Mapping[int, float] = quantity("step {} capstan")
    divisors: Mapping[int, float] = quantity("step {} divisor")
    radii: Mapping[int, float] = quantity("step {} radius", FIXED, "m")

    @property
    def motion(self) -> Literal["sliding"] | None:
        return "sliding" if self.type == "spatial" else None

    def adjusted(self, declared: Quantity) -> Quantity:
        return declared if declared.layer == ACTUATION else replace(declared, layer=self.home)


@dataclass(frozen=True, eq=False, kw_only=True)
class Solid(Part):
    """A shape. Its type names the shape, and its first mount places it."""

    size: Numbers | None = quantity("size", FIXED, "m")
    grid: Numbers | None = quantity("grid", EXACT)
    heights: Array | None = quantity("heights", floor=1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface(Part):
    """The parameters of a contact."""

    home = Layer.CONTACT

    condim: int | None = quantity("condim", EXACT, feature=CONTACTS)
    friction: Numbers | None = quantity("friction", feature=CONTACTS)
    solref: Numbers | None = quantity("solref", feature=CONTACTS)
    solimp: Numbers | None = quantity("solimp", feature=CONTACTS)
    margin: float | None = quantity("margin", FIXED, "m", feature=CONTACTS)
    gap: float | None = quantity("gap", FIXED, "m", feature=CONTACTS)
    adhesion: float | None = quantity("adhesion", FIXED, "N", feature=CONTACTS)


@dataclass(frozen=True, eq=False, kw_only=True)
class Geom(Surface, Solid):
    """A shape that collides. An unread mesh is known by its `file` or `digest`, and its `scale`.

    Attributes:
        id: Its id in the simulator's model.
        surface: Contact parameters, by the names that its format has for them.
        gazebo_surface: With `gazebo_switches`, those of SDFormat's that are not at their defaults.
    """

    kind = "geom"

    id: int

    contype: int | None = quantity("contype", EXACT, feature=Feature.MASKS)
    conaffinity: int | None = quantity("conaffinity", EXACT, feature=Feature.MASKS)
    priority: int | None = quantity("priority", EXACT, feature=CONTACTS)
    solmix: float | None = quantity("solmix", feature=CONTACTS)
    surface: Mapping[str, float] = quantity("surface {}", feature=Feature.SURFACES)
    gazebo_surface: Mapping[str, float] = quantity(
        "surface {}", absent="the default", feature=Feature.GAZEBO_SURFACES
    )
    gazebo_switches: Mapping[str, str] = quantity(
        "surface {}", EXACT, absent="the default", feature=Feature.GAZEBO_SURFACES
    )
    spellings: Mapping[str, str] = quantity("spelling of {}", EXACT, feature=Feature.SPELLINGS)
    file: str | None = quantity("file", EXACT)
    digest: str | None = quantity("digest", EXACT)
    scale: Numbers | None = quantity("scale")


@dataclass(frozen=True, eq=False, kw_only=True)
class Pair(Surface):
    """A contact between two particular geoms."""

    kind = "pair"

    friction_solref: Numbers | None = quantity("solreffriction")


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(Solid):
    """A surface that a rangefinder can see."""

    kind = "target"
    home = Layer.SENSORS


@dataclass(frozen=True, eq=False, kw_only=True)
class Load(Solid):
    """A force on one link: `gravcomp`, or the medium's `drag` on a body or on an `ellipsoid`."""

    kind = "load"
    home = Layer.PASSIVE

    compensated_mass: float | None = quantity("compensated mass", FIXED, "kg")
    shape: str | None = quantity("shape", EXACT)
    fluid_coefficients: Numbers | None = quantity("fluid coefficients")


@dataclass(frozen=True, eq=False, kw_only=True)
class Equality(Part):
    """Its type is `joint` or `tendon`, with a `coupling`, or `connect` or `weld`.

    Attributes:
        coupling: a0 to a4 and then x0, for y = a0 + a1 (x - x0) + ... + a4 (x - x0)^4.
        relative_orientation: The rotation, row by row, from the second link's frame to the first's.
    """

    kind = "equality"
    home = Layer.CONSTRAINTS

    active: bool = quantity("active", EXACT, default=True)
    solref: Numbers | None = quantity("solref", feature=SOLVER)
    solimp: Numbers | None = quantity("solimp", feature=SOLVER)
    torque_scale: float | None = quantity("torque scale", FIXED, "m")
    relative_orientation: Numbers | None = quantity("relative orientation", LAW)
    coupling: Numbers | None = quantity("coupling", LAW)


@dataclass(frozen=True, eq=False, kw_only=True)
class Buffered(Part):
    """A part whose signal may pass through a buffer of samples.

    Its times are compared exactly. They snap to the time step, so the least change can move a
    sample by a whole step.

    Attributes:
        buffer: Its place in the simulator's `history`.
        history: The number of samples, and the order of interpolation.
    """

    buffer: Place = NOWHERE

    delay: float = quantity("delay", EXACT, "s", default=0.0)
    history: tuple[int, int] = quantity("history", EXACT, default=(0, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Actuator(Buffered):
    """A transmission, which its type names, and a force law.

    Attributes:
        model: `affine`, `pid`, or `rigid`: one whose input and direction are physical.
        gain: With `bias`, the force is (g0 + g1 length + g2 speed) u + b0 + b1 length + b2 speed.
        target: The input that a USD drive holds until it is given another.
        wraps: Set where MuJoCo may take the set point modulo a turn.
        zero_of_length: Set where the force law reads the length in a way that no bias can shift.
    """

    kind = "actuator"
    home = Layer.ACTUATION

    ctrl: Place = NOWHERE
    act: Place = NOWHERE
    force: Place = NOWHERE

    damping: float = quantity("damping", default=0.0)
    damping_polynomial: Numbers = quantity("damping polynomial", default=(0.0, 0.0))
    armature: float = quantity("armature", default=0.0)
    dynamics: str = quantity("dynamics", EXACT, default="none")
    model: str = quantity("model", EXACT, default="affine")
    gain: Numbers | None = quantity("gain", LAW)
    bias: Numbers | None = quantity("bias", LAW)
    time_constant: float | None = quantity("time constant", FIXED, "s")
    law: str | None = quantity("law", EXACT)
    length_range: Interval | None = quantity("length range", POSITION)
    zero_of_length: Numbers | None = quantity("zero of length", POSITION)
    gain_parameters: Numbers | None = quantity("gain parameters")
    bias_parameters: Numbers | None = quantity("bias parameters")
    dynamics_parameters: Numbers | None = quantity("dynamics parameters")
    control_range: Interval | None = quantity("control range", CONTROL, absent=UNLIMITED)
    target: Numbers | None = quantity("target position", CONTROL, feature=Feature.DRIVE_TARGETS)
    target_speed: Numbers | None = quantity("target speed", RATE, feature=Feature.DRIVE_TARGETS)
    velocity_range: Interval | None = quantity("velocity range", RATE, absent=UNLIMITED)
    feedforward_range: Interval | None = quantity("ff range", RATE, absent=UNLIMITED)
    input_ranges: Mapping[int, Interval] = quantity("range of input {}", absent=UNLIMITED)
    early_activation: bool | None = quantity("early activation", EXACT)
    states: int | None = quantity("states", EXACT)
    force_range: Interval | None = quantity("force range", SIGNED, absent=UNLIMITED)
    activation_range: Interval | None = quantity("activation range", CONTROL, absent=UNLIMITED)
    enabled: bool = quantity("enabled", EXACT, default=True)
    gear: float | None = quantity("gear", LAW)
    site_gears: Mapping[int, float] = quantity("gear {}", SIGNED)
    crank_length: float | None = quantity("crank length", FIXED, "m")
    rest_pose: Array | None = quantity("rest pose", POSE)
    wraps: str | None = quantity("set point wrapping", EXACT, absent="off")

    @property
    def integrates(self) -> bool:
        return self.dynamics == "integrator"

    @property
    def set_point_range(self) -> Interval | None:
        """The range of what the gain multiplies."""
        return self.activation_range if self.integrates else self.control_range

    @property
    def is_directed(self) -> bool:
        """Whether its length may be counted the other way."""
        return self.type != "body" and "so3" not in self.type

    @property
    def variant(self) -> Hashable:
        return self.integrates

    def adjusted(self, declared: Quantity) -> Quantity:
        """An integrator's input is a rate."""
        is_rate = self.integrates and declared.label == "control range"
        return replace(declared, rule=RATE) if is_rate else declared


@dataclass(frozen=True, eq=False, kw_only=True)
class Sensor(Buffered):
    """Its type is MuJoCo's name for it.

    Attributes:
        readout: What each block of its output is. `gauge.derive` lists the words.
        covers: How much of the link at the top of its subtree it takes in.
    """

    kind = "sensor"
    home = Layer.SENSORS

    data: Place = NOWHERE
    readout: tuple[str, ...] = ()

    cutoff: float = quantity("cutoff", default=0.0)
    noise: float = quantity("noise", default=0.0)
    interval: Numbers = quantity("interval", EXACT, "s", default=(0.0, 0.0))
    settings: tuple[int, ...] = quantity("settings", EXACT, default=())
    outputs: int = quantity("outputs", EXACT, default=0)
    shapes: Mapping[str, str] = quantity("{} shape", EXACT)
    sizes: Mapping[str, Numbers] = quantity("{} size", FIXED, "m")
    covers: str | None = quantity("covers", EXACT)
    covered_mass: float | None = quantity("covered mass", FIXED, "kg")


@dataclass(frozen=True, eq=False, kw_only=True)
class Options(Part):
    """The simulator's settings, by MuJoCo's names.

    Attributes:
        memory: The arena's size in bytes, where it is small enough to drop contacts.
    """

    kind = "options"
    home = Layer.OPTIONS

    numbers: Mapping[str, float] = quantity("{}")
    choices: Mapping[str, str] = quantity("{}", EXACT)
    flags: Mapping[str, str] = quantity("flag {}", EXACT)
    overrides: Mapping[str, Numbers] = quantity("{}")
    gravity: float = quantity("gravity", FIXED, "m/s^2", default=0.0)
    memory: int | None = quantity("memory", EXACT, "bytes", absent="ample")
