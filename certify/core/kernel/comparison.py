"""What every obligation is stated in: two mechanisms, a witness, and gaps relative to a scale."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from certify.core.gauge.apply import weights_of
from certify.core.gauge.witness import Witness
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.quantities import Quantity, Value

#: The scale in radians of a hinge position that has no range to go by.
ANGLE_SCALE = 0.2


class Gap(NamedTuple):
    """How far one quantity is from agreeing, relative to its scale; infinite for words.

    Attributes:
        quantity: The words that a report has for it. Code goes by `field`.
        field: The field of the link, its inertia, the part or the mechanism that holds the value,
            such as `mass`, `range`, `mounts` or `collides`. It is empty where a whole part is
            missing.
        key: The entry of that field, if it is a table. For `collides`, the other link of A.
        aspect: Which side of that field, if it has several. Of `tensor`: `moments`, `axes`,
            `least` or `about axis`. Of `axis`: `frame`, for a turn about it. Of `mounts`:
            `outline`, `link`, `point`, `vectors` or `points`.
        a: A's value, carried into B's conventions.
        fitted: It depends on a frame or an offset, which a better witness might improve.
        blurred: Rounding both files to 6 digits could have made it.
    """

    layer: Layer
    quantity: str
    size: float
    a: Value
    b: Value
    unit: str = ""
    fitted: bool = False
    blurred: bool = False
    field: str = ""
    key: Hashable = None
    aspect: str = ""

    @staticmethod
    def of(declared: Quantity, size: float, a: Value, b: Value, key: Hashable = None) -> Gap:
        """The gap in a declared quantity, which gives it its layer, its words and its unit."""
        layer, label = declared.layer or Layer.KINEMATICS, declared.label.format(key)
        return Gap(layer, label, size, a, b, str(declared.unit), False, False, declared.field, key)

    def exceeds(self, tolerance: float) -> bool:
        return not self.size <= tolerance  # Written so that NaN exceeds.


Gaps = Iterator[Gap]


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Mechanism
    b: Mechanism
    witness: Witness
    layers: Collection[Layer]

    def length(self, link: int) -> float:
        """The scale in metres of one of A's links. The smaller of the two files' counts."""
        return min(self.a.link_scales[link], self.b.link_scales[self.witness.links[link].b])

    def span(self, ref: Ref) -> float:
        """The scale of a joint's position, or of a tendon's or an actuator's length."""
        part = self.a[ref]
        if ref.kind == "joint":
            return self.a.link_scales[ref.number] if part.type == "slide" else ANGLE_SCALE
        terms = zip(weights_of(part), part.refs, strict=False)
        of_targets = sum(abs(weight) * self.span(target) for weight, target in terms)
        of_links = [self.a.link_scales[mount.link] for mount in part.mounts]
        return of_targets or max(of_links, default=ANGLE_SCALE)


def relative(a: float, b: float, floor: float = 0.0) -> float:
    """The gap between two numbers, relative to the larger of them and the floor."""
    if a == b:
        return 0.0
    gap = abs(a - b) / max(abs(a), abs(b), floor)
    return gap if gap >= 0 else float("inf")  # Infinity or NaN on one side.
