"""Give B A's values, edit by edit, until no chosen failure is left that B's files can take.

One edit is nearly always enough. A second follows where a new part needs another new part, or
where a value that the file derives did not come right by itself.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from certify import spatial
from certify.align import parts as pairing
from certify.align.match import match
from certify.align.problem import Problem
from certify.core.alignment import Alignment
from certify.core.gauge.witness import Witness
from certify.core.kernel.obligations import Finding, audit
from certify.core.model.layers import LAYERS, Layer
from certify.edit import drafting
from certify.edit.drafting import Drafted
from certify.edit.editors import editor_of
from certify.edit.taking import Taken, reordering, take
from certify.formats.description import Description
from certify.formats.edit import Edit, Reordering
from certify.formats.format import Settings
from certify.formats.load import reloaded
from certify.formats.pairing import Loaded, paired
from certify.verdict import accounting
from certify.verdict.deciding import problem_of
from certify.verdict.findings.unknowns import why_unknowable
from certify.verdict.request import Request

_MOST_EDITS = 12


class Topic(NamedTuple):
    """What a failure is about, in words that no edit of B changes.

    Attributes:
        name: The part's in A; or, if only B has it, its name there.
        field: Empty where it is about the whole part.
    """

    kind: str
    name: str
    field: str

    @staticmethod
    def of(alignment: Alignment, failure: Finding) -> Topic:
        ref, side = (failure.a, alignment.pair.a) if failure.a else (failure.b, alignment.pair.b)
        if ref is None:
            return Topic("", "", "")
        if ref.kind == "link":
            return Topic("link", side.links[ref.number].name, failure.gap.layer)
        field = failure.gap.field if failure.gap.field != "type" else ""
        if ref.kind == "options":
            field = f"{field} {failure.gap.key}"
        return Topic(ref.kind if failure.a else f"extra {ref.kind}", side[ref].name, field)


@dataclass(frozen=True)
class Choice:
    """The failures that are to be mended: all in some layers, or particular ones.

    Attributes:
        takes_order: Whether the joints of one body are to have A's order too.
    """

    layers: Collection[Layer] = ()
    topics: Collection[Topic] = ()
    takes_order: bool = False

    @staticmethod
    def of(alignment: Alignment, failures: Iterable[Finding]) -> Choice:
        return Choice(topics={Topic.of(alignment, failure) for failure in failures})

    def covers(self, alignment: Alignment, failure: Finding) -> bool:
        topic = Topic.of(alignment, failure)
        is_named = topic in self.topics or topic._replace(field="") in self.topics
        layer = failure.gap.layer
        return is_named or bool({layer, alignment.charged_to.get(layer)} & set(self.layers))

    def after_renumbering(self) -> Choice:
        """A part that only B has, and that goes by its number, cannot be told again."""
        numbered = ("#", " collision ")
        lost = [x for x in self.topics if x.kind.startswith("extra")]
        lost = [topic for topic in lost if any(mark in topic.name for mark in numbered)]
        return replace(self, topics=set(self.topics) - set(lost))


@dataclass
class Mended:
    """B with A's values, and why some of the chosen ones are not in it."""

    drafted: Drafted
    reasons: dict[Topic, str] = field(default_factory=dict)


def whole(b: Description, loaded: Loaded, settings: Settings) -> Drafted:
    """B with all that its format states, but mounted and with its meshes as it is compared."""
    compared = loaded.b.mechanism
    unread = frozenset(geom.file for geom in compared.geoms if geom.file)
    as_compared = replace(
        settings, unread=unread if any(map(b.meshes.get, unread)) else frozenset()
    )
    floats = [any(x.type == "free" for x in side.links[1:2]) for side in (b.mechanism, compared)]
    if floats[0] != floats[1]:
        as_compared = replace(as_compared, base="floating" if floats[1] else None)
    return Drafted(b if as_compared == settings else reloaded(b, as_compared), as_compared)


def mended(
    a: Description,
    b: Description,
    alignment: Alignment,
    choice: Choice,
    request: Request,
    settings: Settings,
    loaded: Loaded | None = None,
) -> Mended:
    """No file is written. `drafted.description.model` is B with those values, ready to simulate.

    Args:
        alignment: That of a check of A against B with this request.
        settings: What both were read with.
        loaded: The two as they were paired for that check, if that is at hand.
    """
    loaded = loaded or paired(a, b, settings)
    result = Mended(whole(b, loaded, settings))
    if choice.takes_order and (step := reordering(alignment)):
        result.drafted = _reordered(result.drafted, step, request)
        loaded = paired(a, result.drafted.description, settings)
        alignment = match(problem_of(loaded, request))
    for _ in range(_MOST_EDITS):
        outcome = _next_edit(loaded, alignment, choice, request.tolerance, result)
        if outcome is None:
            break
        result.drafted, choice = outcome.drafted, choice.after_renumbering()
        loaded = paired(a, outcome.drafted.description, settings)
        alignment = _realigned(loaded, request, alignment, outcome.frames)
    return result


def _reordered(start: Drafted, step: Reordering, request: Request) -> Drafted:
    """B with its joints in A's order, if nothing else about it changes by that."""
    old = start.description
    patches = editor_of(old).edited(old, Edit(request.tolerance, [step])).patches
    drafted = start.patched(patches)
    layers = tuple(layer for layer in LAYERS if layer not in old.blocked)
    problem = Problem(old.mechanism, drafted.description.mechanism, layers, request.tolerance)
    return start if audit(match(problem).pair, request.tolerance).failures else drafted


def taken_from(
    loaded: Loaded, alignment: Alignment, failures: list[Finding], b: Description, tolerance: float
) -> Taken:
    """`b` is as `whole` gives it."""
    if loaded.a.format.editor is None:
        return take(alignment, failures, b.mechanism, tolerance)
    mesh_of = partial(loaded.a.format.editor().mesh_of, loaded.a)
    return take(alignment, failures, b.mechanism, tolerance, mesh_of)


def chosen(alignment: Alignment, choice: Choice, tolerance: float) -> list[Finding]:
    """A value that was not read is no value to take, or to overwrite."""
    pair = alignment.pair
    return [
        failure
        for failure in audit(pair, tolerance).failures
        if choice.covers(alignment, failure)
        if not (why_unknowable(pair, failure) or accounting.why_unread_hides(pair, failure))
    ]


def _next_edit(
    loaded: Loaded, alignment: Alignment, choice: Choice, tolerance: float, result: Mended
) -> drafting.Outcome | None:
    """None if nothing more can be changed. The reasons go into `result`."""
    start = result.drafted
    for failures in _filters_last(chosen(alignment, choice, tolerance)):
        taken = taken_from(loaded, alignment, failures, start.description, tolerance)
        edit = Edit(tolerance, list(taken.steps))
        outcome = drafting.written(start, edit, alignment.b.read.lacks)
        left = [(x, why) for step, why in outcome.refused.items() for x in taken.steps[step]]
        for failure, reason in taken.left + left:
            result.reasons[Topic.of(alignment, failure)] = reason
        if outcome.drafted is not start:
            return outcome
    return None


def _filters_last(failures: list[Finding]) -> Iterator[list[Finding]]:
    """Which geoms touch follows from many other values, so those come first."""
    yield [failure for failure in failures if failure.gap.field != "collides"]
    yield [failure for failure in failures if failure.gap.field == "collides"]


def _realigned(
    loaded: Loaded, request: Request, old: Alignment, frames: dict[int, spatial.Array]
) -> Alignment:
    """The same links correspond after an edit, in their new frames."""
    problem = problem_of(loaded, request)
    if old.trees_differ or old.rearranged:
        return match(problem)
    links = {
        index: entry._replace(b_from_a=frames[entry.b] @ entry.b_from_a)
        for index, entry in old.witness.links.items()
    }
    return Alignment.of(pairing.completed(problem, Witness(links))[0])
