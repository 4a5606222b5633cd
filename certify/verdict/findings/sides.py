"""One file of a pair, as the explanation looks at it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from certify import spatial
from certify.core.alignment import View
from certify.core.kernel.comparison import Comparison
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Body, Mechanism
from certify.formats.description import Description
from certify.report.names import Names
from certify.spatial import Array


class Piece(NamedTuple):
    """One body of a link, in the frame of B's link."""

    number: int
    body: Body
    pose: Array

    @property
    def inertia(self) -> Inertia:
        return (self.body.inertia or Inertia.total([])).moved(self.pose)


@dataclass(frozen=True, eq=False)
class Side:
    """Links and parts are numbered as compared, unless a name says otherwise."""

    letter: str
    description: Description
    view: View
    pair: Comparison

    @property
    def robot(self) -> Mechanism:
        return self.view.compared

    @cached_property
    def names(self) -> Names:
        return Names(self.view.read)

    def pieces(self, link: int) -> list[Piece]:
        """The bodies that are welded or held together as this link."""
        into_b = self.pair.witness.links[link].b_from_a if self.letter == "A" else spatial.EYE4
        return [piece._replace(pose=into_b @ piece.pose) for piece in self._by_link.get(link, ())]

    @cached_property
    def _by_link(self) -> dict[int, list[Piece]]:
        """In the frame of this side's link."""
        pieces: dict[int, list[Piece]] = {}
        for number, body in enumerate(self.view.read.bodies):
            if entry := self.view.placing.links.get(body.link):
                piece = Piece(number, body, entry.b_from_a @ body.link_from_body)
                pieces.setdefault(entry.b, []).append(piece)
        return pieces

    def weighed_pieces(self, link: int) -> list[Piece]:
        """Those with an inertia, the heaviest first."""
        inertias = [(piece, piece.inertia) for piece in self.pieces(link)]
        weighed = [piece for piece, inertia in inertias if inertia.mass or inertia.tensor.any()]
        return sorted(weighed, key=lambda piece: -piece.inertia.mass)

    def mention(self, body: Body) -> str:
        """A body with the line of its inertia, for a sentence. The file goes by its short name."""
        name = self.names.of(body.name)
        source = self.description.origins.sources.get(("inertial", body.name), body.source)
        return f"{name} ({source._replace(file=PurePath(source.file).name)})" if source else name


Sides = tuple[Side, Side]
