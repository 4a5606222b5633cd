"""A claim that one mechanism is another under other conventions. `verify` checks it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from certify.files import Json
from certify.mechanism.model import SCALAR_JOINTS, Mechanism, Ref
from certify.spatial import Array


class LinkMap(NamedTuple):
    """Where a link of A is in B. For a hinge or slide, q_b = sign * q_a + offset."""

    b: int
    b_from_a: Array
    sign: int = 1
    offset: float = 0.0


class PartMap(NamedTuple):
    """Where a part of A is in B.

    Attributes:
        sign: The direction of a tendon's or an actuator's length and force.
        control_sign: With `control_offset`, u_b = control_sign * u_a + control_offset.
        turned: B writes the part from its other end.
    """

    b: int
    sign: int = 1
    control_sign: int = 1
    control_offset: float = 0.0
    turned: bool = False


@dataclass(frozen=True, eq=False)
class Witness:
    """Keyed by A's links and parts. What has no counterpart is absent."""

    links: dict[int, LinkMap] = field(default_factory=dict)
    parts: dict[Ref, PartMap] = field(default_factory=dict)

    def image(self, ref: Ref) -> Ref | None:
        entry = self.links.get(ref[1]) if ref[0] == "joint" else self.parts.get(ref)
        return None if entry is None else (ref[0], entry.b)

    def coordinate(self, a: Mechanism, b: Mechanism, ref: Ref) -> tuple[int, float]:
        """Sign and offset of a joint's position, or of a tendon's or an actuator's length."""
        if ref[0] == "joint":
            return self.links[ref[1]][2:] if a[ref].type in SCALAR_JOINTS else (1, 0.0)
        entry = self.parts[ref]
        other = b[ref[0], entry.b]
        weights = other.numbers("coefficients") or (other.numbers("gear") if other.refs else ())
        offsets = {self.image(r): self.coordinate(a, b, r)[1] for r in a[ref].refs if self.image(r)}
        terms = zip(weights, other.refs, strict=False)
        return entry.sign, sum((weight * offsets.get(r, 0.0) for weight, r in terms), 0.0)

    def to_json(self) -> Json:
        return {
            "links": [
                {"a": a, "b": b, "bFromA": frame[:3].ravel().tolist(), "sign": s, "offset": offset}
                for a, (b, frame, s, offset) in sorted(self.links.items())
            ],
            "parts": [
                dict(zip(_PART_FIELDS, (*ref, *entry), strict=True))
                for ref, entry in sorted(self.parts.items())
            ],
        }

    @staticmethod
    def from_json(document: Json) -> Witness:
        links = {
            int(link["a"]): LinkMap(
                int(link["b"]),
                np.array([*link["bFromA"], 0, 0, 0, 1], dtype=float).reshape(4, 4),
                int(link["sign"]),
                float(link["offset"]),
            )
            for link in document["links"]
        }
        parts = {
            (part["kind"], int(part["a"])): PartMap(
                int(part["b"]), *(part[key] for key in _PART_FIELDS[3:])
            )
            for part in document["parts"]
        }
        return Witness(links, parts)


_PART_FIELDS = ("kind", "a", "b", "sign", "controlSign", "controlOffset", "turned")
