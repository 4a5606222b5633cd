"""The terms that observations and actions are made of. Those of the base are in `base_terms`.

On B a term holds the same quantity as on A, built the same way from B's own arrays: in B's order,
with B's signs and zeros. Names are A's.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from certify.core.gauge.map import Block
from certify.errors import CertifyError, UnknownNameError
from certify.spatial import Array
from certify.transport.layout import Layout
from certify.transport.source import Source

#: One factor for all of a term's entries, or one for each.
Scale = float | Sequence[float]

#: One lower and upper bound for all of a term's entries, or one pair for each.
Clip = Sequence[float] | Sequence[Sequence[float]]

#: Histories within histories multiply.
_MOST_STRETCHES = 100_000


@dataclass(frozen=True)
class Term:
    """`label` is what the configuration calls the term. It only appears in messages."""

    label: str = field(default="", kw_only=True, compare=False, repr=False)

    @property
    def title(self) -> str:
        return self.label or type(self).__name__

    def layout(self, source: Source, action: Layout | None) -> Layout:
        """How the term's entries correspond, counted from its own start."""
        raise NotImplementedError


@dataclass(frozen=True)
class Reading(Term):
    """A term with a value of its own. The value is clipped first, and then scaled."""

    clip: Clip | None = field(default=None, kw_only=True)

    def scales(self, size: int) -> Array:
        """One for each of `size` entries."""
        return self._for_each("scale", getattr(self, "scale", 1.0), (size,))

    def bounds(self, size: int) -> Array:
        """A row with the lower and the upper bound for each of `size` entries."""
        clip = (-np.inf, np.inf) if self.clip is None else self.clip
        return self._for_each("clip", clip, (size, 2))

    def _for_each(self, what: str, values: Scale | Clip, shape: tuple[int, ...]) -> Array:
        try:
            return np.broadcast_to(np.array(values, dtype=float), shape)
        except ValueError as error:
            raise CertifyError(
                f"The term {self.title} has {shape[0]} entries, but its {what} has"
                f" {np.shape(values)[0]}."
            ) from error


def joined(terms: Sequence[Term], source: Source, action: Layout | None) -> Layout:
    return Layout.joined(term.layout(source, action) for term in terms)


def readings(terms: Sequence[Term]) -> Iterator[Reading]:
    """Each term that has a value, once, however it is grouped."""
    for term in terms:
        if isinstance(term, History | Reference):
            yield from readings(term.terms)
        elif isinstance(term, Reading):
            yield term


class _Slot(NamedTuple):
    """A block, or the default of an entry that only one robot has."""

    name: str
    place: int
    content: Block | float


def _slots(source: Source, array: str, names: Sequence[str] | None) -> tuple[list[_Slot], ...]:
    """The named entries as A and as B have them. Without names, all are taken."""
    entries = source.entries(array)
    in_a = [_Slot(block.a, block.start_a, block) for block in entries.blocks]
    in_a += [_Slot(name, *extra) for name, extra in entries.only_a]
    in_a.sort(key=lambda slot: slot.place)
    if names is not None:
        in_a = _named(in_a, names, _ENTRY[array])
    shared = [slot.content for slot in in_a if isinstance(slot.content, Block)]
    in_b = [_Slot(block.b, block.start_b, block) for block in shared]
    if names is None:
        in_b += [_Slot(name, *extra) for name, extra in entries.only_b]
    in_b.sort(key=lambda slot: slot.place)
    if names is not None and source.is_self_map:
        in_b = _named(in_b, names, f"image among these {array} for")
    return in_a, in_b


def names_on_b(source: Source, array: str, names: Sequence[str] | None) -> tuple[str, ...]:
    """What a term with these `joints`, `controls` or `sensors` of A holds on B, in order."""
    return tuple(slot.name for slot in _slots(source, array, names)[1])


def _packed(
    source: Source, array: str, names: Sequence[str] | None, absolute: Reading | None
) -> Layout:
    """The named entries side by side. Offsets count only in an `absolute` term, at its scale."""
    in_a, in_b = _slots(source, array, names)
    (starts_a, only_a), (starts_b, only_b) = _laid_out(in_a), _laid_out(in_b)
    size = len(only_a) + sum(len(block.offset) for block in starts_a)
    scales = absolute.scales(size) if absolute else np.zeros(size)
    blocks = []
    for block, start in starts_a.items():
        offset = block.offset * scales[start : start + len(block.offset)] + 0.0
        blocks.append(replace(block, start_a=start, start_b=starts_b[block], offset=offset))
    if only_b and np.ptp(scales):
        raise CertifyError("A term with a scale for each joint must name its joints.")
    return Layout(
        blocks,
        {at: default * scales[at] for at, default in only_a.items()},
        {at: default * scales[0] for at, default in only_b.items()},
    )


_ENTRY = {"joints": "joint", "controls": "actuator", "sensors": "sensor"}


def _named(slots: list[_Slot], names: Sequence[str], what: str) -> list[_Slot]:
    known = list(dict.fromkeys(slot.name for slot in slots))
    for name in names:
        if name not in known:
            raise UnknownNameError(what, name, known)
    return [slot for name in dict.fromkeys(names) for slot in slots if slot.name == name]


def _laid_out(slots: list[_Slot]) -> tuple[dict[Block, int], dict[int, float]]:
    """Where each block starts, and the other entries' defaults by their places."""
    starts, defaults, at = dict[Block, int](), dict[int, float](), 0
    for _, _, content in slots:
        if isinstance(content, Block):
            starts[content] = at
            at += len(content.offset)
        else:
            defaults[at] = content
            at += 1
    return starts, defaults


@dataclass(frozen=True)
class JointPositions(Reading):
    """Hinge and slide positions times `scale`.

    Attributes:
        joints: Which joints, in the policy's order; by default all, in A's order.
        relative: A default pose is subtracted. On B use `Transport.pose` of A's default pose.
    """

    joints: Sequence[str] | None = None
    relative: bool = False
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "joints", self.joints, None if self.relative else self)


@dataclass(frozen=True)
class JointVelocities(Reading):
    """Hinge and slide velocities times `scale`."""

    joints: Sequence[str] | None = None
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "joints", self.joints, None)


class JointTorques(JointVelocities):
    """Torques and forces on hinges and slides, times `scale`."""


JointTerm = JointPositions | JointVelocities


@dataclass(frozen=True)
class Controls(Reading):
    """Entries of `ctrl` times `scale`. `relative`: a default control is subtracted."""

    actuators: Sequence[str] | None = None
    relative: bool = False
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "controls", self.actuators, None if self.relative else self)


@dataclass(frozen=True)
class Sensor(Reading):
    """One sensor's output times `scale`; with no name, all of `sensordata`."""

    name: str | None = None
    scale: float = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return _packed(source, "sensors", None if self.name is None else [self.name], self)


@dataclass(frozen=True)
class PreviousAction(Reading):
    """The last action, as B received it, times `scale`."""

    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        if action is None:
            raise CertifyError("An action cannot hold the previous action.")
        scales = self.scales(action.sizes[0])
        if (scales == 1).all():
            return action
        return Layout(
            [replace(block, offset=block.offset * scales[block.in_a]) for block in action.blocks],
            {at: default * scales[at] for at, default in action.only_a.items()},
            {at: default * scales[0] for at, default in action.only_b.items()},
        )


def unchanged(size: int) -> Layout:
    return Layout([Block("", "", n, n, np.eye(1), np.zeros(1)) for n in range(size)])


@dataclass(frozen=True)
class Untouched(Reading):
    """Entries that no convention changes. They do not say what they hold, so they cannot be run."""

    size: int
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return unchanged(self.size)


@dataclass(frozen=True)
class Constant(Reading):
    """Fixed `values` times `scale`, such as a commanded height."""

    values: Sequence[float]
    scale: Scale = 1.0

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return unchanged(len(self.values))


@dataclass(frozen=True)
class History(Term):
    """These terms, `length` times over: all of the oldest frame first.

    Attributes:
        ages: Another order of the frames. 0 is the newest.
    """

    terms: Sequence[Term]
    length: int
    ages: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if self.ages is not None and len(self.ages) != self.length:
            raise CertifyError(f"A History of length {self.length} needs as many ages.")
        if _stretches(self) > _MOST_STRETCHES:
            raise CertifyError(f"A History may repeat at most {_MOST_STRETCHES:,} terms in all.")

    def layout(self, source: Source, action: Layout | None) -> Layout:
        return joined([*self.terms] * self.length, source, action)


def _stretches(term: Term) -> int:
    if not isinstance(term, History | Reference):
        return 1
    return sum(map(_stretches, term.terms)) * (term.length if isinstance(term, History) else 1)


@dataclass(frozen=True)
class Reference(Term):
    """These terms, taken from a motion that the policy tracks and not from the robot."""

    terms: Sequence[Term]

    def layout(self, source: Source, action: Layout | None) -> Layout:
        is_rigid = source.root is None or np.allclose(source.root, np.eye(3), atol=1e-6)
        if not is_rigid and any(isinstance(term, Untouched) for term in self.terms):
            raise CertifyError(
                f"This map turns or mirrors the robot's frames, and the term {self.title} is given"
                " in a frame that the map says nothing of."
            )
        return joined(self.terms, source, action)
