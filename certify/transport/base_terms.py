"""The terms that describe the base, the command and the gait clock."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from certify import spatial
from certify.core.gauge.map import Block
from certify.errors import CertifyError, UnknownNameError
from certify.spatial import Array
from certify.transport.layout import Layout
from certify.transport.source import Source
from certify.transport.terms import Reading, Scale, unchanged

FRAMES = ("root", "world")
QUATERNION_ORDERS = ("wxyz", "xyzw")
WAVES = ("sin", "cos", "phase")

#: A command turns with the base only if the base's z axis stays upright to within this.
_UPRIGHT = 1e-3


def _require(what: str, choice: str | None, known: tuple[str, ...]) -> None:
    if choice is not None and choice not in known:
        raise UnknownNameError(what, choice, known)


def _turned(term: Reading, matrix: Array) -> Layout:
    """Entries that `matrix` mixes before they are scaled."""
    scales = term.scales(len(matrix))
    if np.ptp(scales):
        divisors = np.where(scales == 0, 1.0, scales)
        if np.abs(matrix[scales == 0][:, scales != 0]).max(initial=0.0) > 1e-9:
            raise CertifyError(f"This map turns {term.title}, part of which has the scale 0.")
        matrix = divisors[:, None] * matrix / divisors
    return Layout([Block("", "", 0, 0, matrix, np.zeros(len(matrix)))])


def _vector(term: Reading, turn: Array, is_angular: bool) -> Layout:
    """A mirror reverses the sense of an angular velocity."""
    is_reversed = is_angular and np.linalg.det(turn) < 0
    return _turned(term, -turn if is_reversed else turn)


def root_of(source: Source) -> Array:
    if source.root is None:
        raise CertifyError("The terms of the base and the command need a robot with a free joint.")
    return source.root


def tilts_the_base(source: Source) -> bool:
    return bool(abs(root_of(source)[2, 2]) < 1 - _UPRIGHT)


@dataclass(frozen=True, kw_only=True)
class BaseVector(Reading):
    """A vector of the first free body.

    Attributes:
        frame: The axes that it is given in: the `root` body's or the `world`'s.
        frame_b: The axes in which B's side supplies it, if they are others.
        site: It is given in the axes of this site on the base, as a sensor there reads it.
        axes: The same, as a quaternion (w, x, y, z) from those axes to the root body's.
    """

    frame: str = "root"
    frame_b: str | None = None
    site: str | None = None
    axes: Sequence[float] | None = None
    scale: Scale = 1.0

    def __post_init__(self) -> None:
        _require("frame", self.frame, FRAMES)
        _require("frame", self.frame_b, FRAMES)

    @property
    def is_angular(self) -> bool:
        return False

    def layout(self, source: Source, action: Layout | None) -> Layout:
        if self.frame_b not in (None, self.frame):
            raise CertifyError(
                f"The frame of {self.title} differs between the sides: {self.frame} on A and"
                f" {self.frame_b} on B. No fixed change converts one into the other. On B, turn the"
                f" vector into the {self.frame} frame with the base's orientation, and leave out"
                " frame_b."
            )
        if self.frame == "world":
            return _vector(self, source.world, self.is_angular)
        if self.site is None and self.axes is None:
            return _vector(self, root_of(source), self.is_angular)
        if not source.is_self_map:
            return unchanged(3)
        if self.axes is None:
            raise CertifyError(f"To mirror {self.title}, give the `axes` of the site {self.site}.")
        root_from_site = spatial.rotation_of(np.array(self.axes, dtype=float))
        return _vector(self, root_from_site.T @ root_of(source) @ root_from_site, self.is_angular)


@dataclass(frozen=True)
class RootVector(BaseVector):
    """Any vector in the frame of the first free body. It does not say which, so it cannot be run.

    Attributes:
        angular: It is an angular velocity or a torque, which matters to a reflection.
    """

    angular: bool = False

    @property
    def is_angular(self) -> bool:
        return self.angular


@dataclass(frozen=True)
class Gravity(BaseVector):
    """The unit vector that points down."""


@dataclass(frozen=True)
class AngularVelocity(BaseVector):
    """The base's angular velocity."""

    @property
    def is_angular(self) -> bool:
        return True


@dataclass(frozen=True)
class LinearVelocity(BaseVector):
    """The velocity of a point of the base.

    Attributes:
        at: The point in the root body's frame, or `com` for that body's centre of mass. By default
            it is the `site`, or else the origin.
    """

    at: Sequence[float] | str | None = None


@dataclass(frozen=True)
class WorldVector(Reading):
    """A vector in the world's frame. `angular` is as for `RootVector`."""

    angular: bool = False
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _vector(self, source.world, self.angular)


@dataclass(frozen=True)
class RootQuaternion(Reading):
    """The base's orientation in the world.

    Attributes:
        order: `wxyz` or `xyzw`, as the policy takes it.
        order_b: The order in which B's side supplies it, if that is the other one.
    """

    order: str | None = None
    order_b: str | None = None
    scale: Scale = 1.0

    def __post_init__(self) -> None:
        if self.order is None:
            raise CertifyError(
                "A RootQuaternion needs the quaternion's order for each side: `order` as the policy"
                " takes it, and `order_b` if B's side gives the other one. Each is wxyz (MuJoCo,"
                " Isaac Lab 2) or xyzw (Isaac Gym, Isaac Lab 3, ROS)."
            )
        _require("quaternion order", self.order, QUATERNION_ORDERS)
        _require("quaternion order", self.order_b, QUATERNION_ORDERS)

    def layout(self, source: Source, action: Layout | None) -> Layout:
        # Negating both mirrors leaves their product as it is, and makes rotations of them.
        sense = -1 if source.is_mirror else 1
        turn = spatial.quaternion_product(sense * source.world, sense * root_of(source).T)
        if np.trace(turn) < -1e-9 or (abs(np.trace(turn)) <= 1e-9 and turn[0, 0] < 0):
            turn = -turn
        order_b = self.order_b or self.order
        return _turned(self, from_wxyz(order_b) @ turn @ from_wxyz(self.order).T)


def from_wxyz(order: str | None) -> Array:
    """The matrix that puts a quaternion into this order."""
    return np.eye(4)[[1, 2, 3, 0]] if order == "xyzw" else np.eye(4)


@dataclass(frozen=True)
class Height(Reading):
    """The height of a point of the base over the floor, less `offset`, `size` times over.

    On a flat floor, that is what a scan of the terrain reads.

    Attributes:
        at: The point in the root body's frame. By default, the origin.
    """

    size: int = 1
    offset: float = 0.0
    at: Sequence[float] | None = None
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        if source.is_self_map and self.size > 1:
            raise CertifyError(f"The term {self.title} is a scan, whose points cannot be mirrored.")
        return unchanged(self.size)


@dataclass(frozen=True)
class Command(Reading):
    """A walking command in the base's frame: forward speed, sideways speed and rate of yaw."""

    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        if tilts_the_base(source):
            raise CertifyError(
                "This map tilts the base's z axis. Declare the command Untouched(3)."
            )
        root = root_of(source)
        flat = np.linalg.svd(root[:2, :2])
        turn = np.eye(3)
        turn[:2, :2] = flat.U @ flat.Vh
        turn[2, 2] = np.sign(np.linalg.det(turn))
        return _turned(self, turn)


@dataclass(frozen=True)
class GaitClock(Reading):
    """A clock that paces the steps. It holds the first wave of each phase, then the second.

    Attributes:
        period: Of one cycle, in seconds.
        waves: `sin`, `cos`, or `phase` for the share of the cycle itself.
        phases: Where each clock starts, as a share of the cycle: (0, 0.5) for two legs.
        mirror: A mirror exchanges the legs. That will `swap` the phases, first with second and
            third with fourth, or `negate` the waves of a single phase.
        still_below: The clock reads zero while the command's length is below this.
    """

    period: float | None = None
    waves: Sequence[str] = ("sin", "cos")
    phases: Sequence[float] = (0.0,)
    mirror: str | None = None
    still_below: float = 0.0
    scale: Scale = 1.0

    def __post_init__(self) -> None:
        for wave in self.waves:
            _require("wave", wave, WAVES)
        _require("way to mirror a clock", self.mirror, ("swap", "negate"))

    @property
    def size(self) -> int:
        return len(self.waves) * len(self.phases)

    def layout(self, source: Source, action: Layout | None) -> Layout:
        if not source.is_mirror:
            return unchanged(self.size)
        mirror = self.mirror or ("negate" if len(self.phases) == 1 else "swap")
        if mirror == "swap" and len(self.phases) % 2 == 0:
            return _turned(self, np.eye(self.size)[np.arange(self.size) ^ 1])
        if mirror == "negate" and "phase" not in self.waves:
            return _turned(self, -np.eye(self.size))
        raise CertifyError(
            f"A mirror cannot {mirror} {self.title}. It swaps pairs of phases, or negates sines and"
            " cosines."
        )
