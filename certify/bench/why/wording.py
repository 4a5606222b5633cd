"""An answer in words, which the terminal and the page each lay out in their way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from certify.bench.why.answer import Cause, Involved, Scores, Untried, Why
from certify.bench.why.pieces import Piece, Suspect
from certify.numerals import shown
from certify.report.details import Table, short
from certify.report.wording import counted, some

#: A shortened answer has this many causes, and this many rows of values for each difference.
CAUSES, ROWS = 6, 3

#: A smaller share that nothing explains is not mentioned.
_LEAST_UNEXPLAINED = 0.05


class Entry(NamedTuple):
    label: str
    text: str


def headline(answer: Why) -> tuple[str, str]:
    """A word or two, and a sentence."""
    if answer.verdict == "fails on A":
        return "FAILS ON A", "so the fault is in the layout or the configuration, and not in B"
    if answer.verdict == "explained":
        first = answer.causes[0]
        is_minor = answer.unexplained and answer.unexplained.value > first.share
        titles = " with ".join(involved.title for involved in first.differences)
        return "PART OF THE CAUSE" if is_minor else "CAUSE", titles
    if answer.verdict == "unexplained":
        return "UNEXPLAINED", "B acts unlike A, and no one difference accounts for that"
    within = f"a gap of {score(answer, abs(answer.gap))} is within the noise"
    if is_adapter_at_fault(answer):
        return "CONVENTIONS", f"the joints' order, signs or zeros; through the map, {within}"
    return "NO CAUSE", f"{within}, as is any up to {score(answer, answer.noise)}"


def is_adapter_at_fault(answer: Why) -> bool:
    """Whether B does otherwise by position than through the map."""
    if answer.by_position is None or answer.on_b is None:
        return False
    return abs(answer.by_position.mean - answer.on_b.mean) > answer.noise


def score(answer: Why, value: float) -> str:
    if answer.kind == "policy":
        return f"{value:.2f} {answer.unit}"
    if answer.kind == "motion" and value >= 100:
        return f"{value:.0f} {answer.unit}"
    return shown(value, answer.unit, 3 if answer.kind == "motion" else 4)


def percent(share: float) -> str:
    return f"{round(100 * share)}%"


def _outcome(answer: Why, scores: Scores) -> str:
    text, count = score(answer, scores.mean), len(scores.outcomes)
    if count > 1:
        text += f" ± {score(answer, scores.margin)}"
    if answer.kind == "policy":
        text += (
            f", {counted(scores.falls, 'fall') if scores.falls else 'no fall'} in {count} starts"
        )
    return text


def scores(answer: Why) -> Iterator[Entry]:
    if answer.kind == "motion" and answer.on_b:
        yield Entry("B from A", f"{_outcome(answer, answer.on_b)} in the standard motion")
        return
    yield Entry("on A", _outcome(answer, answer.on_a))
    if answer.by_position:
        label = "B as deployed" if answer.is_deployed else "B by position"
        yield Entry(label, _outcome(answer, answer.by_position))
    if answer.on_b:
        yield Entry("B through the map", _outcome(answer, answer.on_b))


def size(answer: Why, cause: Cause) -> str:
    """Its share with the interval, and in the standard motion its millimetres."""
    text = percent(cause.share)
    if len(answer.on_a.outcomes) > 1:
        text += f" ± {percent(cause.interval[1] - cause.share)}"
    if answer.kind == "motion" and cause.on_a is not None:
        return f"{score(answer, cause.on_a)}, {text}"
    return text


def title(involved: Involved) -> str:
    suspect = involved.suspect
    number = f", finding {suspect.finding}" if suspect.finding else ""
    return f"{involved.title} [{suspect.layer}{number}]"


def values(answer: Why, involved: Involved, most: int | None) -> Table:
    """A row for each two values, with the parts that have them and the lines of the first."""
    alike: dict[tuple[str, str], list[Piece]] = {}
    for piece in involved.pieces:
        alike.setdefault((piece.a.text, piece.b.text), []).append(piece)
    rows: list[tuple[str, ...]] = []
    for first, *others in list(alike.values())[:most]:
        label = some([piece.label for piece in (first, *others)], 1 if most else len(others) + 1)
        in_a = short(first.a.source, answer.report.a)
        in_b = short(first.b.source, answer.report.b)
        rows.append((label, first.a.text, in_a, first.b.text, in_b))
    return Table(("part", "A", "in A", "B", "in B"), rows)


def _listed(suspects: Sequence[Suspect]) -> str:
    """Findings by their numbers, in runs such as `5-9`, and anything else by its name."""
    runs: list[list[int]] = []
    for number in sorted(suspect.finding for suspect in suspects if suspect.finding):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    noun = "finding" if sum(map(len, runs)) == 1 else "findings"
    numbered = [f"{noun} {', '.join(spans)}"] if spans else []
    return "; ".join([*numbered, *(x.quantity for x in suspects if not x.finding)])


def _with_reasons(entries: Sequence[Untried]) -> Iterator[str]:
    by_reason: dict[str, list[Suspect]] = {}
    for suspect, reason in entries:
        by_reason.setdefault(reason, []).append(suspect)
    return (f"{_listed(suspects)}: {reason}" for reason, suspects in by_reason.items())


def configuration(answer: Why) -> Iterator[Entry]:
    for suspect in answer.configuration:
        first = suspect.pieces[0]
        yield Entry("configuration", f"{suspect.title()}: A {first.a.text}, B {first.b.text}")
    if answer.is_deployed and not answer.configuration:
        yield Entry("configuration", "the deployment's agrees with the training one under the map")


def closing(answer: Why) -> Iterator[Entry]:
    if answer.harmless:
        together = "" if answer.rest is None else f" ({percent(answer.rest)} of the gap in all)"
        yield Entry("do not matter", _listed(answer.harmless) + together)
    yield from (Entry("not swapped", text) for text in _with_reasons(answer.untried))
    left = answer.unexplained
    if left and abs(left.value) >= _LEAST_UNEXPLAINED:
        noise = ", which is within the noise" if left.may_be_zero else ""
        text = f"{percent(left.value)} of the gap stays with every difference swapped{noise}"
        yield Entry("unexplained", text)
    if answer.after_sync and answer.kind == "policy":
        yield Entry("without the causes", _outcome(answer, answer.after_sync))
    if answer.sync:
        yield Entry("to remove them", answer.sync)
    yield from (Entry("by hand", text) for text in _with_reasons(answer.unwritable))
    if answer.kind == "policy" and is_adapter_at_fault(answer):
        yield Entry("conventions", "certify map and certify export move the policy to B's")
    if answer.verdict == "fails on A":
        yield Entry(
            "next", "certify run shows each start. A must be the file that it was trained on"
        )
