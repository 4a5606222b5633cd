"""What every obligation is stated in: two mechanisms, a witness, and gaps relative to a scale."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from certify.gauge.witness import Witness
from certify.mechanism.model import Mechanism, Ref

#: The scale in radians of a hinge position that has no range to go by.
ANGLE_SCALE = 0.2


class Gap(NamedTuple):
    """How far one quantity is from agreeing, relative to its scale; infinite for words.

    Attributes:
        a: A's value, carried into B's conventions.
        fitted: It depends on a frame or an offset, which a better witness might improve.
    """

    layer: str
    quantity: str
    size: float
    a: Any
    b: Any
    unit: str = ""
    fitted: bool = False


Gaps = Iterator[Gap]


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Mechanism
    b: Mechanism
    witness: Witness
    layers: Collection[str]

    def length(self, link: int) -> float:
        """The scale in metres of one of A's links. The smaller of the two files' counts."""
        return min(self.a.link_scales[link], self.b.link_scales[self.witness.links[link].b])

    def span(self, ref: Ref) -> float:
        """The scale of a joint's position, or of a tendon's or an actuator's length."""
        part = self.a[ref]
        if ref[0] == "joint":
            return self.a.link_scales[ref[1]] if part.type == "slide" else ANGLE_SCALE
        weights = part.numbers("coefficients") or part.numbers("gear")
        terms = sum(abs(w) * self.span(r) for w, r in zip(weights, part.refs, strict=False))
        return terms or max((self.a.link_scales[m.link] for m in part.mounts), default=ANGLE_SCALE)


def relative(a: float, b: float, floor: float = 0.0) -> float:
    """The gap between two numbers, relative to the larger of them and the floor."""
    return 0.0 if a == b else abs(a - b) / max(abs(a), abs(b), floor)


def parts_in_scope(mechanism: Mechanism, layers: Collection[str]) -> list[Ref]:
    """The parts, joints aside, that these layers are about or that those act on."""
    wanted: set[Ref] = set()
    for ref, part in reversed(list(mechanism.all_parts())):
        if (
            part.layer in layers
            or ref in wanted
            or any(v.layer in layers and v.data != "unlimited" for v in part.values.values())
        ):
            wanted.update((ref, *part.refs))
    return [ref for ref, _ in mechanism.all_parts() if ref in wanted and ref[0] != "joint"]
