"""A claim that one mechanism is another under other conventions. The kernel judges it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.model.part import Ref
from certify.files import Json
from certify.spatial import Array


class Affine(NamedTuple):
    """A change of one coordinate: x_b = sign * x_a + offset."""

    sign: int = 1
    offset: float = 0.0

    def of(self, value: float) -> float:
        return self.sign * value + self.offset

    @property
    def linear(self) -> Affine:
        """The change of the coordinate's rate, and of a force along it."""
        return Affine(self.sign)

    def inverse(self) -> Affine:
        return Affine(self.sign, 0.0 - self.sign * self.offset)


class LinkMap(NamedTuple):
    """Where a link of A is in B. For a hinge or slide, q_b = sign * q_a + offset."""

    b: int
    b_from_a: Array
    sign: int = 1
    offset: float = 0.0

    @property
    def position(self) -> Affine:
        return Affine(self.sign, self.offset)

    @property
    def rotation(self) -> Array:
        return self.b_from_a[:3, :3]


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

    @property
    def control(self) -> Affine:
        return Affine(self.control_sign, self.control_offset)


@dataclass(frozen=True, eq=False)
class Witness:
    """Keyed by A's links and parts. What has no counterpart is absent."""

    links: dict[int, LinkMap] = field(default_factory=dict)
    parts: dict[Ref, PartMap] = field(default_factory=dict)

    def image(self, ref: Ref) -> Ref | None:
        """A part's counterpart in B."""
        entry = self.links.get(ref.number) if ref.kind == "joint" else self.parts.get(ref)
        return None if entry is None else Ref(ref.kind, entry.b)

    def inverse(self) -> Witness:
        """The same claim, from B to A."""
        inverse = Witness()
        for a, link in sorted(self.links.items(), key=lambda item: item[1].b):
            a_from_b = spatial.inverse(link.b_from_a)
            inverse.links[link.b] = LinkMap(a, a_from_b, *link.position.inverse())
        for (kind, a), part in self.parts.items():
            offset = part.control.inverse().offset
            inverse.parts[Ref(kind, part.b)] = part._replace(b=a, control_offset=offset)
        return inverse

    def to_json(self) -> Json:
        links = [
            {
                "a": int(a),
                "b": int(entry.b),
                "bFromA": entry.b_from_a[:3].ravel().tolist(),
                "sign": entry.sign,
                "offset": float(entry.offset),
            }
            for a, entry in sorted(self.links.items())
        ]
        parts = [
            {
                "kind": kind,
                "a": int(a),
                "b": int(entry.b),
                "sign": entry.sign,
                "controlSign": entry.control_sign,
                "controlOffset": float(entry.control_offset),
                "turned": bool(entry.turned),
            }
            for (kind, a), entry in sorted(self.parts.items())
        ]
        return {"links": links, "parts": parts}

    @staticmethod
    def from_json(document: Json) -> Witness:
        witness = Witness()
        for link in document["links"]:
            frame = np.array([*link["bFromA"], 0, 0, 0, 1], dtype=float).reshape(4, 4)
            witness.links[int(link["a"])] = LinkMap(
                int(link["b"]), frame, link["sign"], float(link["offset"])
            )
        for part in document["parts"]:
            witness.parts[Ref(part["kind"], int(part["a"]))] = PartMap(
                int(part["b"]),
                part["sign"],
                part["controlSign"],
                float(part["controlOffset"]),
                part["turned"],
            )
        return witness
