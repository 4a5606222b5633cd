"""Where the limbs of a link sit, if some joints on the way to them may be extra."""

from __future__ import annotations

from typing import NamedTuple

from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

#: Links that hang on nothing. They are paired with their own type alone.
LOOSE = ("free", "mocap")


class Seat(NamedTuple):
    """A link in the frame of an ancestor, with the joints between them held as written."""

    link: int
    pose: Array
    held: frozenset[int] = frozenset()

    def excludes(self, other: Seat) -> bool:
        """Whether one lies on the way to the other, so that only one of them can be paired."""
        return self.link == other.link or self.link in other.held or other.link in self.held


def seats_of(mechanism: Mechanism, parent: int, depth: int) -> list[Seat]:
    """The children, and the links below them down to a depth."""
    links = mechanism.links
    seats = [Seat(child, links[child].parent_from_link) for child in mechanism.children[parent]]
    for seat in seats:  # The list grows as it is read.
        if len(seat.held) < depth and links[seat.link].type not in LOOSE:
            held = seat.held | {seat.link}
            for child in mechanism.children[seat.link]:
                seats.append(Seat(child, seat.pose @ links[child].parent_from_link, held))
    return seats
