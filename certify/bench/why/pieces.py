"""What can be swapped between A and B: pieces, gathered into suspects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from certify.core.kernel.obligations import Finding
from certify.report import details
from certify.report.model import Difference, Report

Letter = Literal["A", "B"]

#: The layer of the differences between two configurations.
CONFIGURATION = "configuration"


class Value(NamedTuple):
    """What one side has, in words, with its file and line."""

    text: str
    source: str | None = None


@dataclass(frozen=True, eq=False)
class Piece:
    """One quantity of one part.

    Attributes:
        names_in_b: The part's name in B, or in A if B lacks it. Extra joints are several.
        label: What a reader calls the part.
        difference: The one of `check` that it stands for, if any.
    """

    label: str
    names_in_b: tuple[str, ...]
    a: Value
    b: Value
    difference: Difference | None = None

    @property
    def failures(self) -> tuple[Finding, ...]:
        return self.difference.failures if self.difference else ()


#: The pieces in which a hybrid is like A. In the others it is like B.
Mix = frozenset[Piece]


@dataclass(frozen=True, eq=False)
class Suspect:
    """One finding of `check`, or a difference that `check` does not look at.

    Attributes:
        finding: Its number in `check`.
        pieces: The largest gap first.
        by_hand: Why `sync` cannot remove it, if it is no finding.
    """

    layer: str
    quantity: str
    pieces: tuple[Piece, ...]
    finding: int | None = None
    by_hand: str | None = None

    @property
    def is_one_statement(self) -> bool:
        """Whether all its parts have the same two values, and one line of B gives them B's."""
        statements = {(piece.a.text, piece.b) for piece in self.pieces}
        return len(self.pieces) == 1 or (len(statements) == 1 and bool(self.pieces[0].b.source))

    def title(self, pieces: Iterable[Piece] | None = None) -> str:
        """For some of its pieces, or for all."""
        first, *others = self.pieces if pieces is None else pieces
        if first.difference:
            return details.title(first.difference, len(others))
        more = f" and {len(others)} more" if others else ""
        return f"{self.quantity} of {first.label}{more}" if first.label else self.quantity


def mix_of(suspects: Iterable[Suspect]) -> Mix:
    return frozenset(piece for suspect in suspects for piece in suspect.pieces)


def of_findings(report: Report) -> Iterator[Suspect]:
    for number, finding in enumerate(report.findings, 1):
        pieces = tuple(_piece(report, difference) for difference in finding)
        yield Suspect(finding[0].layer, finding[0].quantity, pieces, number)


def _piece(report: Report, difference: Difference) -> Piece:
    in_a, in_b = details.brief(difference)
    names: tuple[str, ...] = (difference.b or difference.a or "",)
    if (letter := side_with_extra_joints(difference)) and report.alignment:
        view = report.alignment.a if letter == "A" else report.alignment.b
        names = tuple(view.read.links[index].joint.name for index in view.extra)
    return Piece(
        details.names(difference),
        tuple(filter(None, names)),
        Value(in_a, difference.source_a),
        Value(in_b, difference.source_b),
        difference,
    )


def side_with_extra_joints(difference: Difference) -> Letter | None:
    """If this is the finding that lists one side's extra joints."""
    if difference.failures or difference.kind != "link":
        return None
    return "B" if difference.a is None else "A"
