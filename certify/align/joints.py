"""The relation between a joint's offset and its link's frame, once the parent's frame is known."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from certify import spatial
from certify.core.model.link import Link
from certify.spatial import EYE3, Array

#: The shares of the tolerance that an offset may use up in moving. Rounding needs the rest.
_TO_A_PIN, _TO_A_PLAIN_NUMBER = 0.6, 0.1


@dataclass(frozen=True, eq=False)
class Seating:
    """Two links on parents that are paired already.

    Attributes:
        pose_a, pose_b: Their poses as written, both in the frame of B's parent.
    """

    link_a: Link
    link_b: Link
    pose_a: Array
    pose_b: Array

    @property
    def lean(self) -> float:
        """The cosine between the two axes."""
        return float(
            (self.pose_a[:3, :3] @ self.link_a.axis) @ (self.pose_b[:3, :3] @ self.link_b.axis)
        )

    @property
    def is_scalar(self) -> bool:
        return self.link_a.is_scalar and self.link_a.type == self.link_b.type

    def axes(self, sign: int) -> tuple[Array, Array] | None:
        """A's axis, and the vector in B's link that it must become."""
        return (self.link_a.axis, sign * self.link_b.axis) if self.is_scalar else None

    def written_offset(self, sign: int) -> float:
        """The offset with which the two poses as written correspond."""
        return self.link_b.ref - sign * self.link_a.ref if self.is_scalar else 0.0

    def frame_at(self, sign: int, offset: float) -> Array:
        """The frame change that an offset implies, as nearly as the joint allows."""
        placed = self.pose_b @ self.link_b.motion(sign * self.link_a.ref + offset)
        frame = spatial.inverse(placed) @ self.pose_a
        rotation, position = spatial.rotation_of(spatial.quaternion_of(frame[:3, :3])), frame[:3, 3]
        if axes := self.axes(sign):
            rotation = spatial.rotation_between(rotation @ axes[0], axes[1]) @ rotation
        if self.link_a.type == self.link_b.type and self.link_a.type in ("hinge", "ball"):
            position = (np.outer(axes[1], axes[1]) if axes else 0 * EYE3) @ position
        return spatial.pose(rotation, position)

    def offset_of(self, frame: Array, sign: int, near: float | None = None) -> float:
        """The offset that a frame change implies. Of a hinge's, the one nearest to `near`."""
        if not self.is_scalar:
            return 0.0
        motion = spatial.inverse(self.pose_b) @ self.pose_a @ spatial.inverse(frame)
        written = self.written_offset(sign)
        if self.link_a.type == "slide":
            return written + float(self.link_b.axis @ motion[:3, 3])
        offset = written + spatial.angle_about(self.link_b.axis, motion[:3, :3])
        return offset + math.tau * round(((written if near is None else near) - offset) / math.tau)


def plainest(offset: float, seating: Seating, sign: int, pins: list[float], slack: float) -> float:
    """Zero, the written offset or a pin, if one is as good as an offset that a frame implies.

    Args:
        slack: How far the offset may move before the joint's identity fails.
    """
    pinned = [pin for pin in pins if abs(pin - offset) < _TO_A_PIN * slack]
    margin = _TO_A_PLAIN_NUMBER * slack
    if pinned and (bounds := seating.link_a.joint.range):  # A narrow range is held more tightly.
        margin *= min(bounds[1] - bounds[0], 1.0)
    for plain in (0.0, seating.written_offset(sign)):
        if abs(plain - (pinned or [offset])[0]) < margin:
            return plain + 0.0
    return (pinned or [offset])[0]
