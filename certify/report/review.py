"""What `certify.review` returns, and its three forms as text."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from certify.errors import FileError
from certify.files import Json
from certify.report import github as annotating
from certify.report import markup, terminal
from certify.report.model import Report
from certify.report.wording import counted, some

FORMAT = "certify.review/1"

#: The exit code for a file that cannot be read.
UNUSABLE = 2

#: GitHub refuses a job's summary of more than 1 MiB, and a comment of more than 65,536 characters.
SUMMARY_BYTES, COMMENT_BYTES = 1_000_000, 65_000

_NOTE_LENGTH = 2000
_CUT = "The rest does not fit here. `certify review --all` prints everything."


@dataclass(frozen=True)
class Reviewed:
    """One robot that changed, or one pair that must stay equivalent.

    Attributes:
        status: A verdict, or `accepted`, `new`, `removed` or `unreadable`.
        exit_code: 0 if it passes; otherwise as for `certify check`.
        report: The robot as it was (A) against the robot as it is (B).
        error: Why one of the two cannot be read.
        path_from_top: Its path from the top of the repository, which an acceptance names.
        not_accepted: Where some differences are accepted, those that are not.
        against: For a pair, its A. `path` is its B.
        mend: For a pair that differs, the command that makes it agree again.
    """

    path: str
    status: str
    exit_code: int = 0
    report: Report | None = None
    error: FileError | None = None
    path_from_top: str = ""
    not_accepted: tuple[str, ...] = ()
    against: str | None = None
    mend: str | None = None

    def to_json(self) -> Json:
        document = {
            "path": self.path,
            "status": self.status,
            "passes": not self.exit_code,
            "report": None if self.report is None else self.report.to_json(),
            "error": self.error and str(self.error),
        }
        return document | ({"against": self.against, "mend": self.mend} if self.against else {})


@dataclass(frozen=True)
class Review:
    """The robots that changed since a revision. It is true if all of them pass.

    Attributes:
        unchanged: How many other descriptions lie under the given paths.
        fail_on: The kinds of changed convention that do not pass.
        pairs: Those of the pairs in `certify.toml` that the change concerns.
        notes: What bears on the whole review, such as a change to its settings.
    """

    revision: str
    robots: tuple[Reviewed, ...]
    unchanged: int
    fail_on: tuple[str, ...] = ()
    pairs: tuple[Reviewed, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def results(self) -> tuple[Reviewed, ...]:
        """The robots, and then the pairs."""
        return (*self.robots, *self.pairs)

    @property
    def exit_code(self) -> int:
        """0 if all pass, 2 if a file is unreadable, and otherwise the highest of the robots'."""
        codes = [robot.exit_code for robot in self.results]
        return UNUSABLE if UNUSABLE in codes else max(codes, default=0)

    def __bool__(self) -> bool:
        return not self.exit_code

    def to_json(self) -> Json:
        """The review as in `schemas/review-v1.json`. `--accept` reads it too."""
        differences = [
            {"robot": robot.path_from_top} | difference.to_json()
            for robot in self.results
            if robot.report is not None
            for difference in robot.report.differences
        ]
        return {
            "format": FORMAT,
            "revision": self.revision,
            "passes": bool(self),
            "unchanged": self.unchanged,
            "robots": [robot.to_json() for robot in self.robots],
            "pairs": [pair.to_json() for pair in self.pairs],
            "notes": list(self.notes),
            "differences": differences,
        }


def _counts(review: Review) -> str:
    counts = Counter(robot.status for robot in review.robots)
    parts = [f"{count} {status}" for status, count in counts.items()]
    parts.append(f"{counted(review.unchanged, 'file')} unchanged")
    of_pairs = Counter(pair.status for pair in review.pairs)
    parts += [f"{counted(count, 'pair')} {status}" for status, count in of_pairs.items()]
    reports = [robot.report for robot in review.results if robot.report is not None]
    if partly := sum(map(_is_partial, reports)):
        parts.append(f"{partly} not compared in full")
    return f"{', '.join(parts)}."


def _is_partial(report: Report) -> bool:
    return bool(report.not_compared) or "not compared" in report.layers.values()


def conclusion(review: Review) -> str:
    return f"{'Passed' if review else 'Failed'} against {review.revision}: {_counts(review)}"


def _body(review: Review, robot: Reviewed, limit: int) -> Iterator[str]:
    """What passes only because it is accepted is never shortened."""
    if robot.error:
        yield str(robot.error)
    if robot.report is not None:
        limit = sys.maxsize if _is_accepted(robot) else limit
        yield from terminal.lines(robot.report, limit, every_change=not robot.against)
        yield from terminal.forbidden(robot.report, _fail_on(review, robot))
    if robot.status == "removed" and robot.exit_code:
        yield "failed       no robot may be removed"
    if robot.not_accepted:
        yield f"not accepted {some(robot.not_accepted, 3)}"
    if robot.mend:
        yield f"to mend      {robot.mend}"


def _is_accepted(robot: Reviewed) -> bool:
    return robot.status == "accepted"


def _fail_on(review: Review, robot: Reviewed) -> tuple[str, ...]:
    return () if robot.against else review.fail_on


def _status(robot: Reviewed) -> str:
    return f"{robot.status} pair" if robot.against else robot.status


def _subject(robot: Reviewed) -> str:
    if robot.report is not None:
        return terminal.headline(robot.report)
    return f"{robot.against} and {robot.path}" if robot.against else robot.path


def text(review: Review, limit: int = terminal.SHOWN) -> Iterator[str]:
    for robot in review.results:
        yield f"{_status(robot).upper()}: {_subject(robot)}"
        yield from (f"  {line}" for line in _body(review, robot, limit))
    yield from (f"Note: {_sentence(note)}" for note in review.notes)
    yield conclusion(review)


def _sentence(note: str) -> str:
    return note if note.endswith(".") else f"{note}."


def markdown(
    review: Review, limit: int = terminal.SHOWN, size: int = COMMENT_BYTES
) -> Iterator[str]:
    """For a comment, in at most `size` bytes. What fails or is accepted comes first."""
    lines = [
        f"### certify: {'passed' if review else 'failed'} against {markup.code(review.revision)}",
        "",
        _counts(review),
    ]
    for note in review.notes:
        lines += ["", f"**Note**: {markup.code(_sentence(note)[:_NOTE_LENGTH])}"]
    ranked = sorted(review.results, key=lambda x: (not x.exit_code, not _is_accepted(x)))
    headings = [
        ["", f"**{_status(robot).capitalize()}**: {markup.code(_subject(robot))}"]
        for robot in ranked
    ]
    room, left_out = size - _size(lines) - len(_CUT) - 2, False
    while headings and _size(line for heading in headings for line in heading) > room:
        del headings[len(headings) * 3 // 4 :]
        left_out = True
    room -= sum(map(_size, headings))
    for robot, heading in zip(ranked, headings, strict=False):
        details = _details(review, robot, limit)
        lines += heading
        if _size(details) <= room:
            lines += details
            room -= _size(details)
        else:
            left_out = True
    yield from lines
    if left_out:
        yield from ("", _CUT)


def _details(review: Review, robot: Reviewed, limit: int) -> list[str]:
    body = list(_body(review, robot, limit))
    tag = "<details open>" if robot.exit_code or _is_accepted(robot) else "<details>"
    if not body:
        return []
    return ["", f"{tag}<summary>Details</summary>", "", *markup.block(body), "", "</details>"]


def _size(lines: Iterable[str]) -> int:
    return sum(len(line.encode(errors="backslashreplace")) + 1 for line in lines)


def github(review: Review, limit: int = terminal.SHOWN) -> Iterator[str]:
    """Workflow commands, which GitHub shows beside the lines of a pull request."""
    notes = [[markup.annotation("warning", "", "certify", _sentence(x))] for x in review.notes]
    robots = [_annotations(review, robot) for robot in review.results]
    yield from annotating.within_limits([*notes, *robots])
    yield conclusion(review)


def _annotations(review: Review, robot: Reviewed) -> Iterator[str]:
    if robot.mend:
        message = f"It must agree with {robot.against}. To mend that, run: {robot.mend}"
        yield markup.annotation("error", robot.path, _status(robot), message)
    if robot.report is not None:
        # The two files of a pair have always had conventions of their own.
        report = replace(robot.report, changes=()) if robot.against else robot.report
        yield from annotating.of_report(report, review.fail_on, _is_accepted(robot))
        return
    error = robot.error
    level = "warning" if robot.status == "removed" else "notice"
    level = "error" if robot.exit_code else level
    source = f"{error.path}:{error.line}" if error and error.line else robot.path
    yield markup.annotation(level, source, _status(robot), str(error or robot.path))
