"""A link's inertia is that of all its bodies. Find the bodies that make it differ."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.numerals import shown
from certify.verdict.findings.sides import Piece, Side, Sides

#: Two bodies are the same if they agree to this, as files of 6 digits do.
_SAME = 1e-4

#: A guess at a cause must explain the numbers to this.
_EXPLAINS = 1e-3


class Culprits(NamedTuple):
    """The body of each side to quote, and what sets the two apart.

    Attributes:
        aspects: Each field that differs between those two, with its aspect, if they alone differ.
    """

    a: Piece | None
    b: Piece | None
    aspects: tuple[tuple[str, str], ...] = ()
    hint: str | None = None

    def added_at(self, piece: Piece) -> tuple[float, ...] | None:
        """The centre of the mass that one of the two has more of, in the frame of either."""
        if self.a is None or self.b is None:
            return None
        a, b = self.a.inertia, self.b.inertia
        if math.isclose(a.mass, b.mass, rel_tol=_SAME):
            return None
        centre = (b.mass * b.com - a.mass * a.com) / (b.mass - a.mass)
        return tuple(spatial.apply(spatial.inverse(piece.pose), centre).tolist())


class _Link(NamedTuple):
    """One side's bodies, and those of them that the other side does not have alike."""

    side: Side
    pieces: list[Piece]
    odd: list[Piece]


def culprits(sides: Sides, link_a: int, link_b: int) -> Culprits:
    pieces = sides[0].weighed_pieces(link_a), sides[1].weighed_pieces(link_b)
    heaviest = [next(iter(of_side), None) for of_side in pieces]
    length = sides[0].pair.length(link_a)
    odd = _without_counterpart(pieces[0], pieces[1], length)
    links = [_Link(*of_side) for of_side in zip(sides, pieces, odd, strict=True)]
    hint = _left_out(links[0], links[1]) or _left_out(links[1], links[0])
    if len(odd[0]) == 1 and not odd[1]:
        odd = odd[0], _weightless_at(sides[1].pieces(link_b), odd[0][0], length)
    elif len(odd[1]) == 1 and not odd[0]:
        odd = _weightless_at(sides[0].pieces(link_a), odd[1][0], length), odd[1]
    if len(odd[0]) == len(odd[1]) == 1:
        a, b = odd[0][0].inertia, odd[1][0].inertia
        of_tensor = "axes" if _has_moments_of(a, b) else "moments"
        fields = _differing(a, b, length)
        aspects = tuple((field, of_tensor if field == "tensor" else "") for field in fields)
        return Culprits(odd[0][0], odd[1][0], aspects, hint)
    return Culprits(next(iter(odd[0]), heaviest[0]), next(iter(odd[1]), heaviest[1]), hint=hint)


def _weightless_at(pieces: list[Piece], other: Piece, length: float) -> list[Piece]:
    """The body whose inertial states only zeros, where the other file has one with an inertia."""
    found = [
        piece
        for piece in pieces
        if piece.body.has_inertial
        and not (piece.inertia.mass or piece.inertia.tensor.any())
        and spatial.norm(piece.inertia.com - other.inertia.com) <= _SAME * length
    ]
    namesakes = [piece for piece in found if piece.body.name == other.body.name]
    return (namesakes or found)[:1]


def moved_pieces(sides: Sides, link_a: int, link_b: int) -> list[tuple[Piece, Piece]]:
    """The bodies that differ, with their counterparts, if each of them only has another pose."""
    pieces_a, pieces_b = sides[0].weighed_pieces(link_a), sides[1].weighed_pieces(link_b)
    odd_a, odd_b = _without_counterpart(pieces_a, pieces_b, sides[0].pair.length(link_a))
    moved = []
    for piece in odd_a:
        alike = [other for other in odd_b if _is_moved(piece.inertia, other.inertia)]
        if not alike:
            return []
        nearest = min(alike, key=lambda other: spatial.norm(other.inertia.com - piece.inertia.com))
        odd_b = [other for other in odd_b if other is not nearest]
        moved.append((piece, nearest))
    return [] if odd_b else moved


def _is_moved(a: Inertia, b: Inertia) -> bool:
    return math.isclose(a.mass, b.mass, rel_tol=_SAME) and _has_moments_of(a, b)


def _has_moments_of(a: Inertia, b: Inertia) -> bool:
    return spatial.norm(a.principal[0] - b.principal[0]) <= _SAME * spatial.norm(a.tensor)


def _without_counterpart(
    pieces_a: list[Piece], pieces_b: list[Piece], length: float
) -> tuple[list[Piece], list[Piece]]:
    odd_a, left_b = [], {piece.number: (piece, piece.inertia) for piece in pieces_b}
    for piece in pieces_a:
        inertia = piece.inertia
        alike = (n for n, (_, other) in left_b.items() if not _differing(inertia, other, length))
        number = next(alike, None)
        if number is None:
            odd_a.append(piece)
        else:
            del left_b[number]
    odd_b = [piece for piece, _ in left_b.values()]
    return _that_count(odd_a, pieces_a), _that_count(odd_b, pieces_b)


def _that_count(odd: list[Piece], pieces: list[Piece]) -> list[Piece]:
    """Leave out the token inertias that frames are given."""
    whole = _total(pieces)
    least_mass, least_tensor = _SAME**1.5 * whole.mass, _SAME * spatial.norm(whole.tensor)
    return [
        piece
        for piece in odd
        if piece.inertia.mass > least_mass or spatial.norm(piece.inertia.tensor) > least_tensor
    ]


def _differing(a: Inertia, b: Inertia, length: float) -> tuple[str, ...]:
    is_apart = {
        "mass": not math.isclose(a.mass, b.mass, rel_tol=_SAME),
        "com": spatial.norm(a.com - b.com) > _SAME * length,
        "tensor": spatial.norm(a.tensor - b.tensor) > _SAME * spatial.norm(a.tensor),
    }
    return tuple(field for field, differs in is_apart.items() if differs)


def _total(pieces: list[Piece]) -> Inertia:
    return Inertia.total([piece.inertia for piece in pieces])


def _left_out(link: _Link, other: _Link) -> str | None:
    """What `other` left out of the bodies of `link`, if that accounts for the gap."""
    if len(link.pieces) < 2:
        return None
    whole, other_whole = _total(link.pieces), _total(other.pieces)
    carrier, *welded = sorted(link.pieces, key=lambda piece: piece.number)
    subject = f"in {link.side.letter}, {link.side.names.of(carrier.body.name)}"
    unturned = Inertia.total([_unturned(piece, carrier) for piece in link.pieces]).principal[0]
    if _is_near(unturned, other_whole.principal[0]) and not _is_near(unturned, whole.principal[0]):
        names = _listed(link.side, welded)
        return f"{subject} includes the welded {names}, whose rotation {other.side.letter} left out"
    lost = _lost(link, other, whole.mass - other_whole.mass)
    if not lost:
        return None
    mass, names = _total(lost).mass, _listed(link.side, lost)
    amount = shown(mass, "kg", 4) if mass else "an inertia"
    return f"{subject} includes {amount} that {other.side.letter} leaves out: {names}"


def _lost(link: _Link, other: _Link, surplus_kg: float) -> list[Piece]:
    """The bodies that `other` lacks. If it has merged the rest, only the mass can tell."""
    if not other.odd:
        return link.odd
    if len(link.odd) > 1 and surplus_kg > _SAME * _total(link.pieces).mass:
        for pieces in (link.odd[1:], *([piece] for piece in link.odd)):
            if math.isclose(_total(pieces).mass, surplus_kg, rel_tol=_EXPLAINS):
                return pieces
    return []


def _is_near(moments: np.ndarray, others: np.ndarray) -> bool:
    return np.allclose(moments, others, rtol=_EXPLAINS, atol=0)


def _listed(side: Side, pieces: list[Piece]) -> str:
    return ", ".join(side.mention(piece.body) for piece in pieces)


def _unturned(piece: Piece, carrier: Piece) -> Inertia:
    """A body's inertia, had its tensor been added to its carrier's without being turned."""
    inertia, turn = piece.inertia, carrier.pose[:3, :3] @ piece.pose[:3, :3].T
    return Inertia(inertia.mass, inertia.com, turn @ inertia.tensor @ turn.T)
