"""The values to write by hand, for a format whose files certify does not edit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Body, Mechanism
from certify.core.model.part import Part
from certify.core.model.parts import Geom
from certify.core.model.quantities import Numbers
from certify.formats.edit import Placing, UnwritableError
from certify.formats.values import settled
from certify.spatial import Array

#: Values are given to about 7 digits.
_SLACK = 1e-5


class Advice(NamedTuple):
    """What to write for a part, and where: a file with a line, or with a USD prim."""

    place: str
    part: str
    text: str


class Seat(NamedTuple):
    """A joint between two bodies of the file, with the joint at zero.

    Attributes:
        anchor, axis: In the child's frame.
    """

    parent: str
    child: str
    parent_from_child: Array
    anchor: Array
    axis: Array


class Adviser(Protocol):
    """Words each value in its format's names and units. It may raise `UnwritableError`."""

    def inertia(self, body: Body, inertia: Inertia) -> Iterator[str]:
        """`inertia` is in the body's frame."""

    def seat(self, joint: Part, seat: Seat) -> Iterator[str]: ...

    def value(self, part: Part, field: str) -> Iterator[str]: ...

    def shape(self, body: Body, geom: Geom, pose: Array, size: Numbers) -> Iterator[str]:
        """A primitive, with its pose in the body's frame and MuJoCo's sizes."""


def numbers(values: ArrayLike) -> str:
    """Short numbers, without the noise that a change of frames leaves."""
    return settled(values, None, _SLACK, 1e-3 * float(np.abs(values).max()))


def seat_of(mechanism: Mechanism, step: Placing, parent_of: list[int]) -> Seat:
    """`parent_of` gives each body's parent."""
    link, bodies = mechanism.links[step.link], mechanism.bodies
    child = next((number for number, body in enumerate(bodies) if body.link == step.link), None)
    if child is None or bodies[parent_of[child]].link != link.parent or link.ref:
        raise UnwritableError("only a single joint that is written at its zero can be placed")
    parent, link_from_child = bodies[parent_of[child]], bodies[child].link_from_body
    pose = spatial.inverse(parent.link_from_body) @ step.parent_from_link @ link_from_child
    anchor = spatial.apply(spatial.inverse(link_from_child), step.anchor)
    return Seat(parent.name, bodies[child].name, pose, anchor, step.axis)
