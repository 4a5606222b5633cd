"""The terms that observations and actions are made of.

On B a term holds the same quantity as on A, built the same way from B's own arrays: in B's order,
with B's signs and zeros. Names are A's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from certify.core.gauge.map import Block
from certify.errors import CertifyError, UnknownNameError
from certify.spatial import Array
from certify.transport.layout import Layout
from certify.transport.source import Source

#: A command turns with the base only if the base's z axis stays upright to within this.
_UPRIGHT = 1e-3


class Term:
    def layout(self, source: Source, action: Layout | None) -> Layout:
        """How the term's entries correspond, counted from its own start."""
        raise NotImplementedError


def joined(terms: Sequence[Term], source: Source, action: Layout | None) -> Layout:
    return Layout.joined(term.layout(source, action) for term in terms)


class _Slot(NamedTuple):
    """A block, or the default of an entry that only one robot has."""

    name: str
    place: int
    content: Block | float


def _packed(source: Source, array: str, names: Sequence[str] | None, scale: float) -> Layout:
    """The named entries side by side, with their offsets scaled. Without names, all are taken."""
    entries = source.entries(array)
    in_a = [_Slot(block.a, block.start_a, block) for block in entries.blocks]
    in_a += [_Slot(name, *extra) for name, extra in entries.only_a]
    in_a.sort(key=lambda slot: slot.place)
    if names is not None:
        in_a = _named(in_a, names, _ENTRY[array])
    shared = [slot.content for slot in in_a if isinstance(slot.content, Block)]
    in_b = [_Slot(block.b, block.start_b, block) for block in shared]
    in_b += [_Slot(name, *extra) for name, extra in entries.only_b if names is None]
    in_b.sort(key=lambda slot: slot.place)
    if names is not None and source.is_self_map:
        in_b = _named(in_b, names, f"image among these {array} for")
    (starts_a, only_a), (starts_b, only_b) = _laid_out(in_a, scale), _laid_out(in_b, scale)
    blocks = [
        replace(x, start_a=starts_a[x], start_b=starts_b[x], offset=x.offset * scale + 0.0)
        for x in shared
    ]
    return Layout(blocks, only_a, only_b)


_ENTRY = {"joints": "joint", "controls": "actuator", "sensors": "sensor"}


def _named(slots: list[_Slot], names: Sequence[str], what: str) -> list[_Slot]:
    known = list(dict.fromkeys(slot.name for slot in slots))
    for name in (name for name in names if name not in known):
        raise UnknownNameError(what, name, known)
    return [slot for name in dict.fromkeys(names) for slot in slots if slot.name == name]


def _laid_out(slots: list[_Slot], scale: float) -> tuple[dict[Block, int], dict[int, float]]:
    """Where each block starts, and the other entries' defaults by their places."""
    starts, defaults, at = dict[Block, int](), dict[int, float](), 0
    for _, _, content in slots:
        if isinstance(content, Block):
            starts[content] = at
        else:
            defaults[at] = content * scale
        at += len(content.offset) if isinstance(content, Block) else 1
    return starts, defaults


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

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "joints", self.joints, 0.0 if self.relative else self.scale)


@dataclass(frozen=True)
class JointVelocities(Term):
    """Hinge and slide velocities, at any scale."""

    joints: Sequence[str] | None = None

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "joints", self.joints, 0.0)


class JointTorques(JointVelocities):
    """Torques and forces on hinges and slides, at any scale."""


@dataclass(frozen=True)
class Controls(Term):
    """Entries of `ctrl` times `scale`. `relative`: a default control is subtracted."""

    actuators: Sequence[str] | None = None
    relative: bool = False
    scale: float = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "controls", self.actuators, 0.0 if self.relative else self.scale)


@dataclass(frozen=True)
class Sensor(Term):
    """One sensor's output times `scale`; with no name, all of `sensordata`."""

    name: str | None = None
    scale: float = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "sensors", None if self.name is None else [self.name], self.scale)


@dataclass(frozen=True)
class PreviousAction(Term):
    """The last action, as B received it."""

    def layout(self, source: Source, action: Layout | None) -> Layout:
        if action is None:
            raise CertifyError("An action cannot hold the previous action.")
        return action


@dataclass(frozen=True)
class Untouched(Term):
    """Entries that no convention changes: clocks, vectors in a sensor's frame."""

    size: int

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return Layout([Block("", "", n, n, np.eye(1), np.zeros(1)) for n in range(self.size)])


def _vector(turn: Array, is_angular: bool = False) -> Layout:
    """A mirror reverses the sense of an angular velocity."""
    sense = -1 if is_angular and np.linalg.det(turn) < 0 else 1
    return Layout([Block("", "", 0, 0, sense * turn, np.zeros(len(turn)))])


def _root(source: Source) -> Array:
    if source.root is None:
        raise CertifyError("RootVector and Command need a robot with a free joint.")
    return source.root


@dataclass(frozen=True)
class RootVector(Term):
    """A vector in the frame of the first free body, such as gravity or its velocity.

    Attributes:
        angular: It is an angular velocity or a torque, which matters to a reflection.
    """

    angular: bool = False

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _vector(_root(source), self.angular)


@dataclass(frozen=True)
class WorldVector(Term):
    """A vector in the world's frame. `angular` is as for `RootVector`."""

    angular: bool = False

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _vector(source.world, self.angular)


@dataclass(frozen=True)
class Command(Term):
    """A walking command in the base's frame: forward speed, sideways speed and rate of yaw."""

    def layout(self, source: Source, action: Layout | None) -> Layout:
        root = _root(source)
        if abs(root[2, 2]) < 1 - _UPRIGHT:
            raise CertifyError(
                "This map tilts the base's z axis. Declare the command Untouched(3)."
            )
        flat = np.linalg.svd(root[:2, :2])
        turn = flat.U @ flat.Vh
        return Layout.joined([_vector(turn), _vector(np.sign([[np.linalg.det(turn)]]))])


@dataclass(frozen=True)
class History(Term):
    """These terms, `length` times over."""

    terms: Sequence[Term]
    length: int

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return joined([*self.terms] * self.length, source, action)
