"""What makes one map of two differing mechanisms better than another."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from certify.core.kernel.comparison import Gap
from certify.core.model.layers import Layer


def fault_of(gap: Gap) -> tuple[Layer, str]:
    """Gaps of one part count once for each quantity. A joint's place, or a body, is one thing."""
    is_rigid = gap.layer in (Layer.KINEMATICS, Layer.INERTIA)
    return gap.layer, "" if is_rigid or gap.layer == Layer.CONTACT else gap.quantity


class Cost(NamedTuple):
    """Ordered: a later field only chooses among maps that are equal in the earlier ones.

    Attributes:
        stray_landmarks: Landmarks of parts that the map does not carry across.
        misfit: How far landmarks lie apart, and how much of what the files state is changed.
    """

    kinematic_faults: int = 0
    inertial_faults: int = 0
    limit_faults: int = 0
    other_faults: int = 0
    contact_faults: int = 0
    stray_landmarks: int = 0
    misfit: float = 0.0

    @staticmethod
    def of(faults: Counter[Layer], stray_landmarks: int = 0, misfit: float = 0.0) -> Cost:
        """`faults` counts what differs in each layer."""
        kinematic, inertial = faults[Layer.KINEMATICS], faults[Layer.INERTIA]
        limits, contact = faults[Layer.LIMITS], faults[Layer.CONTACT]
        others = faults.total() - kinematic - inertial - limits - contact
        return Cost(kinematic, inertial, limits, others, contact, stray_landmarks, misfit)

    def plus(self, other: Cost) -> Cost:
        return Cost._make(own + theirs for own, theirs in zip(self, other, strict=True))
