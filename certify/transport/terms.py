"""The terms that observations and actions are made of.

On B a term holds the same quantity as on A, built the same way from B's own arrays: in B's order,
with B's signs and zeros. Names are A's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from certify.errors import CertifyError, UnknownNameError
from certify.gauge.map import Block, GaugeMap
from certify.spatial import Array


class Term:
    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        """How the term's entries change from A to B, counted from its own start."""
        raise NotImplementedError


def joined(terms: Sequence[Term], gauge: GaugeMap, action: list[Block]) -> list[Block]:
    result, start = [], 0
    for term in terms:
        own = term.blocks(gauge, action)
        result += [replace(b, start_a=b.start_a + start, start_b=b.start_b + start) for b in own]
        start += sum(len(block.offset) for block in own)
    return result


def _packed(
    blocks: Sequence[Block], what: str, names: Sequence[str] | None, scale: float
) -> list[Block]:
    """The named blocks side by side, with their offsets scaled. In B they come in B's order."""
    known = list(dict.fromkeys(block.a for block in blocks))
    for name in (name for name in names or () if name not in known):
        raise UnknownNameError(what, name, known)
    chosen = [
        block
        for name in dict.fromkeys(known if names is None else names)
        for block in blocks
        if block.a == name
    ]

    def starts(order: list[Block]) -> dict[Block, int]:
        return dict(
            zip(order, np.cumsum([0, *(len(b.offset) for b in order)]).tolist(), strict=False)
        )

    in_a, in_b = starts(chosen), starts(sorted(chosen, key=lambda block: block.start_b))
    return [
        replace(b, start_a=in_a[b], start_b=in_b[b], offset=b.offset * scale + 0.0) for b in chosen
    ]


def _scalar_joints(gauge: GaugeMap) -> list[Block]:
    return [block for block in gauge.blocks["positions"] if len(block.offset) == 1]


@dataclass(frozen=True)
class JointPositions(Term):
    """Hinge and slide positions times `scale`.

    Attributes:
        joints: Which joints, in the policy's order; by default all, in A's order.
        relative: A default pose is subtracted. On B use `Transport.pose` of A's default pose.
    """

    joints: Sequence[str] | None = None
    relative: bool = False
    scale: float = 1.0

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return _packed(
            _scalar_joints(gauge), "joint", self.joints, 0.0 if self.relative else self.scale
        )


@dataclass(frozen=True)
class JointVelocities(Term):
    """Hinge and slide velocities, at any scale."""

    joints: Sequence[str] | None = None

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return _packed(_scalar_joints(gauge), "joint", self.joints, 0.0)


class JointTorques(JointVelocities):
    """Torques and forces on hinges and slides, at any scale."""


@dataclass(frozen=True)
class Controls(Term):
    """Entries of `ctrl` times `scale`. `relative`: a default control is subtracted."""

    actuators: Sequence[str] | None = None
    relative: bool = False
    scale: float = 1.0

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return _packed(
            gauge.of("controls"), "actuator", self.actuators, 0.0 if self.relative else self.scale
        )


@dataclass(frozen=True)
class Sensor(Term):
    """One sensor's output times `scale`; with no name, all of `sensordata`."""

    name: str | None = None
    scale: float = 1.0

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return _packed(
            gauge.of("sensors"), "sensor", None if self.name is None else [self.name], self.scale
        )


@dataclass(frozen=True)
class PreviousAction(Term):
    """The last action, as B received it."""

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        if not action:
            raise CertifyError("An action cannot hold the previous action.")
        return action


@dataclass(frozen=True)
class Untouched(Term):
    """Entries that no convention changes: commands, clocks, vectors in a sensor's frame."""

    size: int

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return [Block("", "", n, n, np.eye(1), np.zeros(1)) for n in range(self.size)]


def _vector(rotation: Array) -> list[Block]:
    return [Block("", "", 0, 0, rotation, np.zeros(3))]


@dataclass(frozen=True)
class RootVector(Term):
    """A direction or an angular velocity in the frame of the first free body, such as gravity."""

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        free = [block for block in gauge.blocks["velocities"] if len(block.offset) == 6]
        if not free:
            raise CertifyError("RootVector needs a robot with a free joint.")
        return _vector(free[0].matrix[3:, 3:])


@dataclass(frozen=True)
class WorldVector(Term):
    """A direction in the world's frame."""

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return _vector(gauge.world[:3, :3])


@dataclass(frozen=True)
class History(Term):
    """These terms, `length` times over."""

    terms: Sequence[Term]
    length: int

    def blocks(self, gauge: GaugeMap, action: list[Block]) -> list[Block]:
        return joined([*self.terms] * self.length, gauge, action)
