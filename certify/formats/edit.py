"""An `Edit`: new physical values for one robot, in its own numbers, frames and zeros.

A format's editor writes an edit into that robot's files.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from certify.core.model.link import Inertia
from certify.core.model.part import AnyPart, Part, Ref
from certify.core.model.parts import Geom
from certify.core.model.quantities import Numbers
from certify.spatial import Array

#: A number that is within this share of the tolerance of the written one stays as it is written.
_NEGLIGIBLE = 0.02


@dataclass(frozen=True, eq=False)
class Mesh:
    """The file that a collider's mesh comes from.

    Attributes:
        name: As the description writes it.
        file: None if it was not found.
        link_from_file: The pose of the file's coordinates, after scaling.
    """

    name: str
    file: Path | None
    scale: Numbers
    link_from_file: Array


@dataclass(frozen=True, eq=False)
class Placing:
    """A joint's new place. All that is on its link stays where it is in the link's frame.

    Attributes:
        axis, anchor: The joint's direction, and a point of its axis, in that frame.
    """

    link: int
    parent_from_link: Array
    axis: Array
    anchor: Array


@dataclass(frozen=True, eq=False)
class Weighing:
    """The new inertia of a link with all its welded bodies."""

    link: int
    inertia: Inertia


@dataclass(frozen=True, eq=False)
class Setting:
    """One quantity of the part at `ref` takes the value that `part` has.

    Attributes:
        is_keeping: It only keeps a value from moving, and gives way to any other setting of it.
    """

    ref: Ref
    part: Part
    field: str
    key: Hashable = None
    is_keeping: bool = False


@dataclass(frozen=True, eq=False)
class Reshaping:
    """A collider takes the shape and the place of `geom`, and keeps its contact parameters."""

    ref: Ref
    geom: Geom
    mesh: Mesh | None = None


@dataclass(frozen=True, eq=False)
class Replacement:
    """The part at `ref` keeps its name and its number, and is `part` in all else."""

    ref: Ref
    part: Part


@dataclass(frozen=True, eq=False)
class Addition:
    part: Part
    mesh: Mesh | None = None


@dataclass(frozen=True, eq=False)
class Removal:
    ref: Ref


@dataclass(frozen=True, eq=False)
class Filtering:
    """These pairs of geoms, all between the same two links, now collide or now do not."""

    collides: dict[tuple[int, int], bool]


@dataclass(frozen=True, eq=False)
class Tilt:
    """The new direction of gravity."""

    down: Array


@dataclass(frozen=True, eq=False)
class Reordering:
    """Joints of one body trade places. `places` gives, by each one's link, the link it goes to.

    It renumbers the links, so it is the only step of its edit.
    """

    places: dict[int, int]


Step = (
    Reordering
    | Placing
    | Weighing
    | Setting
    | Reshaping
    | Replacement
    | Addition
    | Removal
    | Filtering
    | Tilt
)
AnyStep = TypeVar("AnyStep", bound=Step)


@dataclass
class Edit:
    """Steps that are made together. `tolerance` is that of the check that will judge them."""

    tolerance: float
    steps: list[Step] = field(default_factory=list)

    @property
    def slack(self) -> float:
        """How far a written number may be from the wanted one, relative to its size."""
        return _NEGLIGIBLE * self.tolerance

    def of(self, kind: type[AnyStep]) -> list[AnyStep]:
        return [step for step in self.steps if isinstance(step, kind)]

    def settings_by_part(self) -> dict[Ref, list[Setting]]:
        grouped: dict[Ref, list[Setting]] = {}
        for setting in self.of(Setting):
            grouped.setdefault(setting.ref, []).append(setting)
        return grouped


def after(part: AnyPart, settings: Iterable[Setting]) -> AnyPart:
    """A part with the values that these settings give it."""
    for setting in sorted(settings, key=lambda setting: not setting.is_keeping):
        value = getattr(setting.part, setting.field)
        if setting.key is not None:
            entries = {k: x for k, x in getattr(part, setting.field).items() if k != setting.key}
            value = entries | {k: x for k, x in value.items() if k == setting.key}
        part = part.changed(**{setting.field: value}, turned=None)
    return part


class UnwritableError(Exception):
    """A step that a file cannot take. The message says why."""


class Refusals(dict[Step, str]):
    """The steps that could not be made, each with the reason."""

    @contextmanager
    def of(self, *steps: Step) -> Iterator[None]:
        """Try to make these steps. An editor must raise before it changes anything."""
        try:
            yield
        except UnwritableError as error:
            self.update(dict.fromkeys(steps, str(error)))
