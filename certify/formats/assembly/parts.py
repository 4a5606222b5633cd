"""A robot as loose parts, in metres, kilograms and radians. The joints need not form a tree."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from certify import spatial
from certify.core.model.layers import Feature
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import Source
from certify.core.model.parts import SCALAR_JOINTS
from certify.core.model.quantities import ENDLESS, Interval, Numbers
from certify.formats.account.leftover import Leftover
from certify.spatial import Array

WEIGHTLESS = Inertia(0.0, spatial.ORIGIN, np.zeros((3, 3)))


class Mimicry(NamedTuple):
    """q = multiplier * q_leader + offset. The leader has no name if it is a fixed joint."""

    leader: str
    multiplier: float
    offset: float


class Hint(NamedTuple):
    """The likely cause of a difference on some bodies or on any part.

    Attributes:
        fields: Those of the gaps that it explains, or the kind of a part that is missing.
    """

    fields: tuple[str, ...]
    text: str
    bodies: tuple[str, ...] | None = None


#: Attributes of an element of MuJoCo's spec, for what only MuJoCo has a notion of.
InMujoco = dict[str, Any]


@dataclass(kw_only=True)
class GazeboSurface:
    """The contact settings of SDFormat that are not at their defaults, by their paths there.

    Attributes:
        switches: Those that are compared exactly, such as bit masks.
        friction_direction: A unit vector in the shape's frame.
    """

    numbers: dict[str, float] = field(default_factory=dict)
    switches: dict[str, str] = field(default_factory=dict)
    friction_direction: Array | None = None


@dataclass(kw_only=True)
class Shape:
    """A collider. Types and sizes are MuJoCo's.

    Attributes:
        corners: Of a mesh's convex hull; None if it was not read.
        file: With `digest` and `scale`, what is known of a mesh that was not read.
        surface: Contact parameters, by the format's own names.
        spellings: Constructs that engines read differently, by what they are about.
    """

    name: str
    source: Source
    type: str
    body_from_shape: Array
    size: Numbers = ()
    corners: Array | None = None
    file: str | None = None
    digest: str | None = None
    scale: Numbers | None = None
    surface: dict[str, float] = field(default_factory=dict)
    gazebo: GazeboSurface = field(default_factory=GazeboSurface)
    spellings: dict[str, str] = field(default_factory=dict)
    in_mujoco: InMujoco = field(default_factory=dict)


@dataclass(kw_only=True)
class Rigid:
    """A body. `world_from_body` only counts if no joint carries it.

    Attributes:
        free: The free joint of a body that nothing carries, if the file names one.
    """

    name: str
    source: Source
    inertia: Inertia
    world_from_body: Array = field(default_factory=lambda: spatial.EYE4)
    shapes: list[Shape] = field(default_factory=list)
    inertia_source: Source | None = None
    has_inertial: bool = True
    free: Axis | None = None


@dataclass(kw_only=True)
class Axis:
    """A `hinge`, a `slide` or a `ball`, in the frame of its connection's child.

    Attributes:
        ref: Its position in the pose that the connection gives.
        range: It may be crossed.
        coupling_source: Where `follows` is written, if that is not at `source`.
        load_friction: This and the fields after it are those of `Joint`.
    """

    name: str
    source: Source
    type: str
    anchor: Array
    direction: Array
    ref: float = 0.0
    range: Interval | None = None
    damping: float = 0.0
    friction: float = 0.0
    armature: float = 0.0
    stiffness: float = 0.0
    spring_rest: float = 0.0
    effort: float | None = None
    velocity: float | None = None
    follows: Mimicry | None = None
    coupling_source: Source | None = None
    coupling_in_mujoco: InMujoco = field(default_factory=dict)
    in_mujoco: InMujoco = field(default_factory=dict)
    load_friction: float | None = None
    safety_gains: Numbers | None = None
    safety_range: Interval | None = None
    reductions: Numbers | str | None = None
    spellings: dict[str, str] = field(default_factory=dict)
    is_piece: bool = False

    @property
    def is_scalar(self) -> bool:
        return self.type in SCALAR_JOINTS


@dataclass(kw_only=True)
class Connection:
    """All the joints between two bodies, from the parent on. Without any, they are welded.

    Attributes:
        parent: None for the world.
        closes_loop: It is a constraint, and no part of the tree.
        yields: If it lies on a loop, it closes that loop rather than a connection that does not.
        child_from_joint: The joint's own frame, in a format that has one.
        in_mujoco: Of the constraints that close the loop.
    """

    name: str
    source: Source
    parent: str | None
    child: str
    parent_from_child: Array
    axes: list[Axis] = field(default_factory=list)
    closes_loop: bool = False
    yields: bool = False
    child_from_joint: Array | None = None
    in_mujoco: InMujoco = field(default_factory=dict)

    def reversed(self) -> Connection:
        """The same motion and coordinates, with the parent carried by the child."""
        if self.parent is None:
            raise ValueError("Nothing carries the world.")
        pose = self.parent_from_child
        axes = [
            replace(x, anchor=spatial.apply(pose, x.anchor), direction=-pose[:3, :3] @ x.direction)
            for x in reversed(self.axes)
        ]
        back = spatial.inverse(pose)
        return replace(
            self, parent=self.child, child=self.parent, parent_from_child=back, axes=axes
        )


@dataclass(kw_only=True)
class Drive:
    """An actuator on a joint or a cable, whose force is gain * u + bias . (1, length, speed).

    Attributes:
        set_point: With `set_speed`, the input that it holds until it is given another.
    """

    name: str
    source: Source
    target: str
    gain: Numbers = (1.0,)
    bias: Numbers = ()
    gear: float = 1.0
    control_range: Interval | None = None
    force_range: Interval | None = None
    inherits_range: float = 0.0
    set_point: float | None = None
    set_speed: float | None = None


@dataclass(kw_only=True)
class Cable:
    """A fixed tendon: a weighted sum of joint positions."""

    name: str
    source: Source
    weights: dict[str, float]
    range: Interval | None = None
    in_mujoco: InMujoco = field(default_factory=dict)


class Filter(NamedTuple):
    """No shape of the first group touches one of the second. Shapes go by their names."""

    first: frozenset[str]
    second: frozenset[str]


@dataclass(kw_only=True)
class Assembly:
    """Names are unique among bodies, among axes and cables, and among shapes.

    Attributes:
        states_mounting: If not, the first body that nothing carries is attached as a URDF's root.
        scenery: The world's own shapes.
        coupling_order: The axes that follow others, if they are not numbered in the tree's order.
        excludes: Pairs of bodies that the simulator must keep from touching too.
        filters_as_mujoco: Whether a link never touches its parent, unless that is fixed to the
            world. If not, only the two bodies of each joint never touch.
        options: With `flags`, the settings of MuJoCo's simulator, by its names.
        features: What the file states beyond what every file of its format can.
        leftovers: What the file states and the reader has not taken.
    """

    bodies: list[Rigid] = field(default_factory=list)
    connections: list[Connection] = field(default_factory=list)
    drives: list[Drive] = field(default_factory=list)
    cables: list[Cable] = field(default_factory=list)
    scenery: list[Shape] = field(default_factory=list)
    coupling_order: list[str] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    excludes: list[tuple[str, str]] = field(default_factory=list)
    filters_as_mujoco: bool = True
    options: InMujoco = field(default_factory=dict)
    flags: dict[str, bool] = field(default_factory=dict)
    features: set[Feature] = field(default_factory=set)
    states_mounting: bool = True
    unsupported: list[Unsupported] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)


def bounds(low: float, high: float, endless: float) -> Interval | None:
    """A range, in a format whose numbers of this size or more stand for no limit."""
    low, high = (-ENDLESS if low <= -endless else low), (ENDLESS if high >= endless else high)
    return None if (low, high) == (-ENDLESS, ENDLESS) else (low, high)
