"""Trace a cause to the text that states it, and to what a reader knows of its format."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath

import numpy as np

from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.part import Ref
from certify.core.model.quantities import numbers_of
from certify.formats.format import MJCF
from certify.formats.mjcf import quoting as in_mjcf
from certify.formats.quotes import Place, Quote
from certify.formats.quoting import quotes
from certify.numerals import numbers_in, rounded
from certify.report.model import Difference
from certify.report.wording import some
from certify.verdict.findings import accidents, glosses, placings, welds
from certify.verdict.findings.causes import Cause, kind_of
from certify.verdict.findings.sides import Side, Sides

Quotes = tuple[Quote | None, Quote | None]

#: The compiler's settings that can change each layer while every other line stays the same.
_SETTINGS = {
    Layer.KINEMATICS: ("eulerseq", "angle"),
    Layer.INERTIA: (
        *("inertiagrouprange", "inertiafromgeom", "settotalmass"),
        *("boundmass", "boundinertia", "balanceinertia"),
    ),
    Layer.LIMITS: ("angle", "autolimits"),
    Layer.CONTACT: ("eulerseq", "angle", "fitaabb"),
}

#: A guess at a cause must explain the numbers to this.
_EXPLAINS = 1e-3

#: A quotation names at most this many other elements that have a say in the value.
_MOST_BESIDE = 2


class Tracer:
    """Finds the lines behind one cause."""

    def __init__(self, sides: Sides, cause: Cause) -> None:
        self.sides, self.cause, self.first = sides, cause, cause.direct[0]

    def quotes(self, failure: Finding) -> Quotes:
        """What each file writes for one of the cause's direct failures."""
        if self._setting is None:
            return self._of_part(failure)
        if failure is not self.first:
            return None, None
        side_a, side_b = self.sides
        return (
            in_mjcf.setting(side_a.description, self._setting),
            in_mjcf.setting(side_b.description, self._setting),
        )

    def hint(self, difference: Difference) -> str | None:
        """The likeliest cause that accounts for the first failure, which `difference` describes."""
        if self._setting:
            return f"the compiler's setting {self._setting} differs"
        return (
            self.cause.hint
            or next(self._of_readers(), None)
            or (self._culprits and self._culprits.hint)
            or accidents.hint(self.sides[0].pair, self.first)
            or _of_angles(difference)
        )

    @cached_property
    def _culprits(self) -> welds.Culprits | None:
        a, b, gap = self.first
        if a is None or b is None or gap.layer != Layer.INERTIA:
            return None
        return welds.culprits(self.sides, a.number, b.number)

    def _of_part(self, failure: Finding) -> Quotes:
        found_a, found_b = (
            _candidates(side, place, failure) if place else []
            for side, place in zip(self.sides, self._places(failure), strict=True)
        )
        return _joined(found_a, found_b), _joined(found_b, found_a)

    def _places(self, failure: Finding) -> tuple[Place | None, ...]:
        """None for a value that only follows from the first."""
        gap, pair = failure.gap, self.sides[0].pair
        if self.cause.places:
            return self.cause.places if failure is self.first else (None, None)
        if self._culprits:
            return self._of_bodies(failure, self._culprits)
        if failure is not self.first and glosses.apart(pair, failure) == 0:
            return None, None
        if gap.field == "coefficients":
            return self._of_terms(failure)
        aspect = gap.aspect
        if gap.field in ("parent_from_link", "axis"):
            aspect = placings.what_moved(pair, failure)
        elif aspect == "points":
            aspect = accidents.what_differs_of_a_mesh(pair, failure)
        elif gap.field == "size" and numbers_of(gap.a)[1:] == numbers_of(gap.b)[1:]:
            aspect = "first"
        return tuple(
            ref and Place(side.view.as_read(ref), gap.field, gap.key, aspect)
            for side, ref in zip(self.sides, (failure.a, failure.b), strict=True)
        )

    def _of_terms(self, failure: Finding) -> tuple[Place | None, ...]:
        """The term of a tendon that differs most, by the name of its joint."""
        (a, b, gap), pair = failure, self.sides[0].pair
        if a is None or b is None:
            return None, None
        joint_b = pair.b[b].refs[int(np.abs(np.subtract(gap.a, gap.b)).argmax())]
        joint_a = next(ref for ref in pair.a[a].refs if pair.witness.image(ref) == joint_b)
        return (
            Place(self.sides[0].view.as_read(a), gap.field, pair.a[joint_a].name),
            Place(self.sides[1].view.as_read(b), gap.field, pair.b[joint_b].name),
        )

    def _of_bodies(self, failure: Finding, culprits: welds.Culprits) -> tuple[Place | None, ...]:
        """An inertia is quoted for what sets its two bodies apart."""
        field, aspect = failure.gap.field, failure.gap.aspect
        differing = dict(culprits.aspects)
        if differing and field not in differing:
            if failure is not self.first:
                return None, None
            field = next(iter(differing))
        aspect = differing.get(field, aspect)
        return tuple(
            piece and Place(Ref("body", piece.number), field, culprits.added_at(piece), aspect)
            for piece in (culprits.a, culprits.b)
        )

    @cached_property
    def _setting(self) -> str | None:
        """A setting of the compiler that differs, where what is written for the part does not."""
        descriptions, layer = [side.description for side in self.sides], self.first.gap.layer
        if any(description.format != MJCF for description in descriptions):
            return None
        if self.first.a is None or self.first.b is None:
            return None
        found = self._of_part(self.first)
        if _differ(found) or (layer != Layer.INERTIA and found[0] is None):
            return None
        for name in _SETTINGS.get(layer, ()):
            if _differ([in_mjcf.setting(description, name) for description in descriptions]):
                return name
        return None

    def _of_readers(self) -> Iterator[str]:
        """A reader knows what its format or engine does unasked."""
        field, members = self.first.gap.field or kind_of(self.first), set()
        for side, ref in zip(self.sides, (self.first.a, self.first.b), strict=True):
            if ref and ref.kind == "link" and self.first.a and self.first.b:
                members |= {piece.body.name for piece in side.pieces(ref.number)}
        for hint in (hint for side in self.sides for hint in side.description.hints):
            culprits = [name for name in hint.bodies or () if name in members]
            if field in hint.fields and (hint.bodies is None or culprits):
                yield f"{hint.text}; here {some(culprits)}" if culprits else hint.text


def _differ(found: Quotes | list[Quote | None]) -> bool:
    return len({quote.text if quote else None for quote in found}) > 1


def _candidates(side: Side, place: Place, failure: Finding) -> list[Quote]:
    if place.field == "collides":
        return _exclusions(side, place, failure)
    found = quotes(side.description, place)
    if not found and place.ref.kind == "joint" and place.aspect == "frame":
        # The file turns no frame, so only the joint's own attribute can say it.
        found = quotes(side.description, place._replace(aspect="joint"))
    return [_with_owner(side, place, quote) for quote in found]


def _exclusions(side: Side, place: Place, failure: Finding) -> list[Quote]:
    if side.description.format != MJCF:
        return []
    value = failure.gap.a if side.letter == "A" else failure.gap.b
    geoms = side.view.read[place.ref].name, str(value).removeprefix("ignores ")
    found = in_mjcf.exclusion(side.description, geoms)
    return [found] if found else []


def _with_owner(side: Side, place: Place, quote: Quote) -> Quote:
    """Of a link's several bodies, a quotation says which one it is about."""
    if place.ref.kind != "body" or place.aspect == "frame":
        return quote
    body = side.view.read.bodies[place.ref.number]
    if len(side.weighed_pieces(side.view.placing.links[body.link].b)) < 2:
        return quote
    return quote._replace(text=f"{quote.text} of {side.names.of(body.name)}")


def _joined(candidates: list[Quote], of_other_file: list[Quote]) -> Quote | None:
    """As one quotation. An element with a number that the other file does not have comes first."""
    if not candidates:
        return None
    known = {rounded(abs(x), 5) for quote in of_other_file for x in numbers_in(quote.text)}

    def is_known(quote: Quote) -> bool:
        return all(rounded(abs(number), 5) in known for number in numbers_in(quote.text))

    first, *rest = sorted(dict.fromkeys(candidates), key=is_known)
    text = first.text
    for quote in [quote for quote in rest if any(numbers_in(quote.text))][:_MOST_BESIDE]:
        if quote.source == first.source:
            text += f" {quote.text}"
        elif quote.source.file == first.source.file:
            text += f"; line {quote.source.line}: {quote.text}"
        else:
            text += f"; {PurePath(quote.source.file).name}:{quote.source.line}: {quote.text}"
    return Quote(first.source, text)


def _of_angles(difference: Difference) -> str | None:
    """URDF's rpy turns about fixed axes, and MJCF's euler by default about moving ones."""
    texts = difference.quote_a, difference.quote_b
    found = [re.search(r'(rpy|euler)="([^"$]*)"', text or "") for text in texts]
    angles = {match[1]: np.array(match[2].split(), dtype=float) for match in found if match}
    if len(angles) == 2 and np.count_nonzero(angles["rpy"]) > 1:
        for unit in (1.0, math.radians(1)):
            if np.allclose(angles["rpy"], unit * angles["euler"], atol=_EXPLAINS):
                return 'the same three angles are read in another order. rpy is eulerseq="XYZ"'
    return None
