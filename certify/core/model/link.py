"""Rigid links and their inertias."""

from __future__ import annotations

from dataclasses import MISSING, dataclass
from functools import cached_property

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.part import Source
from certify.core.model.parts import SCALAR_JOINTS, Joint
from certify.core.model.quantities import Rule, declarations, quantity
from certify.spatial import Array


@dataclass(frozen=True, eq=False)
class Inertia:
    """Mass, centre of mass, and the inertia tensor about that centre."""

    mass: float = quantity("mass", Rule.FIXED, "kg", layer=Layer.INERTIA, default=MISSING)
    com: Array = quantity("centre of mass", Rule.POINT, "m", layer=Layer.INERTIA, default=MISSING)
    tensor: Array = quantity("inertia", Rule.TENSOR, "kg m^2", layer=Layer.INERTIA, default=MISSING)

    def __post_init__(self) -> None:
        self.com.flags.writeable = self.tensor.flags.writeable = False

    def moved(self, new_from_old: Array) -> Inertia:
        rotation = new_from_old[:3, :3]
        com = spatial.apply(new_from_old, self.com)
        return Inertia(self.mass, com, rotation @ self.tensor @ rotation.T)

    @staticmethod
    def total(pieces: list[Inertia]) -> Inertia:
        """The inertia of pieces welded together, all given in one frame."""
        pieces = [piece for piece in pieces if piece.mass or piece.tensor.any()]
        if len(pieces) == 1 and pieces[0].mass:
            return pieces[0]
        mass = sum(piece.mass for piece in pieces)
        com, tensor = np.zeros(3), np.zeros((3, 3))
        for piece in pieces if mass else ():
            com += piece.mass / mass * piece.com
        for piece in pieces:
            arm = spatial.skew(piece.com - com)
            tensor += piece.tensor - piece.mass * arm @ arm
        return Inertia(mass, com, tensor)

    def without(self, piece: Inertia) -> Inertia:
        """What is left when a piece, given in the same frame, is taken away."""
        return Inertia.total([self, Inertia(-piece.mass, piece.com, -piece.tensor)])

    @property
    def is_physical(self) -> bool:
        """Whether a real body can have it: positive, with no moment above the sum of the others."""
        low, middle, high = self.principal[0].tolist()
        return self.mass > 0 and low > 0 and low + middle >= high

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """Principal moments in ascending order, and their axes as columns."""
        moments, axes = np.linalg.eigh(self.tensor)
        return moments, axes

    def about(self, axis: Array) -> float:
        """The moment of inertia about a unit axis through the origin."""
        arm = spatial.cross(axis, self.com)
        return float(axis @ self.tensor @ axis + self.mass * arm @ arm)


@dataclass(frozen=True, eq=False, kw_only=True)
class Link:
    """A rigid link with the one joint that carries it. Link 0 is the world.

    The link's frame has the orientation of the body that holds the joint, and its origin at the
    joint's anchor.

    Attributes:
        parent_from_link: The pose at joint position `ref`. For a free joint, only a start pose.
        axis: Unit vector in the link's frame; zero unless the joint is a hinge or a slide.
        anchor_in_body: The link's origin in the frame of the body that holds the joint.
        inertia_source: Where the inertia is written, if one element gives it.
        inertia_from_geoms: Whether the compiler worked the inertia out from geoms.
    """

    name: str
    parent: int
    joint: Joint
    parent_from_link: Array = quantity(
        "joint position", Rule.POSE, "m", layer=Layer.KINEMATICS, default=MISSING
    )
    axis: Array = quantity("joint axis", Rule.AXIS, layer=Layer.KINEMATICS, default=MISSING)
    ref: float
    inertia: Inertia
    anchor_in_body: Array
    source: Source | None = None
    inertia_source: Source | None = None
    inertia_from_geoms: bool = False

    def __post_init__(self) -> None:
        self.parent_from_link.flags.writeable = self.axis.flags.writeable = False

    @property
    def type(self) -> str:
        return self.joint.type

    @property
    def is_scalar(self) -> bool:
        """Whether its joint is a hinge or a slide."""
        return self.joint.type in SCALAR_JOINTS

    @property
    def moves(self) -> bool:
        """Whether forces move it."""
        return self.joint.type not in ("world", "mocap")

    def motion(self, position: float) -> Array:
        """The link's pose, with a hinge or slide at this position, in its own frame at `ref`."""
        step = position - self.ref
        if step == 0 or not self.is_scalar:
            return spatial.EYE4
        if self.type == "slide":
            return spatial.pose(position=step * self.axis)
        return spatial.pose(spatial.rotation_about(self.axis, step))

    def pose_at(self, position: float) -> Array:
        """`parent_from_link` with a hinge or slide at this position."""
        motion = self.motion(position)
        return self.parent_from_link if motion is spatial.EYE4 else self.parent_from_link @ motion


MASS, CENTRE, TENSOR = declarations(Inertia).values()
PLACEMENT, AXIS = declarations(Link).values()
