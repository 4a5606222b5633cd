"""Whether a report may pass: differences that a user accepts, and conventions that they forbid."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from certify import files
from certify.errors import UnknownNameError
from certify.files import Json, PathLike
from certify.formats.format import engine_and_file
from certify.report import terminal
from certify.report.model import CHANGES, Difference, Different, Report
from certify.report.saved import is_same

_COMPARED = ("layer", "a", "b", "quantity", "valueA", "valueB", "digest")

#: What a report's `a` and `b` hold besides the path.
_CONTENT = ("arguments", "variants")

_SOURCE = re.compile(r"(.*?)( \(expanded\))?:(\d+|/.*)")


@dataclass(frozen=True)
class _Entry:
    """One accepted difference.

    Attributes:
        robot: The file that it was saved for, as written. None if it names none.
        report: The report that it was saved in, if that is known.
    """

    stated: Json
    robot: str | None
    report: Json | None


@dataclass(frozen=True)
class Accepted:
    """The differences that may pass. `folders` are where their paths may count from."""

    entries: tuple[_Entry, ...] = ()
    folders: tuple[Path, ...] = ()

    @staticmethod
    def read(path: PathLike, top: Path | None = None) -> Accepted:
        """In a repository, paths count from its `top`."""
        data = files.read_bytes(path)
        if not data:  # A shell empties the file before `--json > FILE` saves it anew.
            return Accepted()
        entries = tuple(_entries(files.parse_json(data, path, "accepted-v1")))
        return Accepted(entries, (top or Path(), Path(path).parent, Path()))

    def leaves(self, report: Report) -> list[str]:
        """What in a `different` report is not accepted."""
        main = engine_and_file(report.b.path)[1]
        places = {(main.parent / name).resolve() for name in report.b.files}
        robots = {entry.robot: entry for entry in self.entries}
        is_its = {name: self._is_for(entry, report, places) for name, entry in robots.items()}
        entries = [entry for entry in self.entries if is_its[entry.robot]]
        others = [entry for entry in self.entries if not is_its[entry.robot]]
        left = []
        for difference in report.differences:
            if uncovered := _uncovered(difference, entries, report):
                title = terminal.title(uncovered[0])
                named = (x.robot for x in others if _covers(x.stated, uncovered[0]))
                if robot := next(named, None):
                    title += f", which was accepted for {robot} only"
                left.append(title)
        left += [f"the layer {layer} is undecided" for layer in _open_layers(report)]
        return left if report.differences else ["a difference that has no name"]

    def _is_for(self, entry: _Entry, report: Report, places: set[Path]) -> bool:
        if entry.robot is None:
            return True
        saved = engine_and_file(entry.robot)[1]
        for place in self._places(saved):
            if os.path.isfile(place):
                return place.resolve() in places
        # The path counts from an unknown folder. The name and one side's content must then agree.
        is_named_so = saved.name == engine_and_file(report.b.path)[1].name
        return is_named_so and any(_is_same_side(entry, report, side) for side in "ab")

    def _places(self, saved: Path) -> Iterator[Path]:
        """An absolute path may be of another machine, where the repository lay elsewhere."""
        starts = range(len(saved.parts)) if saved.is_absolute() else [0]
        for start in starts:
            yield from (folder.joinpath(*saved.parts[start:]) for folder in self.folders)


def _open_layers(report: Report) -> list[str]:
    """Extra joints leave every layer undecided, though the rest was compared and they are bound."""
    has_extras = report.alignment is not None and report.alignment.has_extra_joints
    undecided = [layer for layer, word in report.layers.items() if word == "undecided"]
    known = report.open_layers if isinstance(report, Different) else ()
    return list(dict.fromkeys(known if has_extras else (*known, *undecided)))


def _entries(document: Json) -> Iterator[_Entry]:
    """A saved review holds the reports of its robots, and a saved report is one itself."""
    reviewed = document.get("robots") if document.get("format") == "certify.review/1" else []
    reports = [robot["report"] for robot in reviewed or () if robot["report"]]
    for stated in document["differences"]:
        homes = [report for report in reports if stated in report["differences"]]
        if "robot" in stated:
            yield _Entry(stated, stated["robot"], None)
        elif document.get("format") == "certify.report/1" and "b" in document:
            yield _Entry(stated, document["b"]["path"], document)
        elif homes:
            yield from (_Entry(stated, report["b"]["path"], report) for report in homes)
        else:
            source = _SOURCE.fullmatch(stated.get("sourceB") or "")
            yield _Entry(stated, source[1] if source else None, None)


def _uncovered(difference: Difference, entries: list[_Entry], report: Report) -> list[Difference]:
    """The values of a difference that no entry states.

    An entry of an earlier release states only the first. It covers the rest on the very files that
    it was saved for.
    """
    for entry in entries:
        is_earlier = "others" not in entry.stated
        is_same_pair = is_earlier and all(_is_same_side(entry, report, side) for side in "ab")
        if is_same_pair and _covers(entry.stated, difference):
            return []
    stated = [value for entry in entries for value in _stated_values(entry.stated)]
    return [x for x in _values(difference) if not any(_covers(value, x) for value in stated)]


def _values(difference: Difference) -> Iterator[Difference]:
    yield difference
    for inner in (*difference.others, *difference.consequences):
        yield from _values(inner)


def _stated_values(stated: Json) -> Iterator[Json]:
    yield stated
    for inner in (*stated.get("others", ()), *stated.get("consequences", ())):
        yield from _stated_values(inner)


def _covers(stated: Json, difference: Difference) -> bool:
    if (stated["a"], stated["b"]) != (difference.a, difference.b):
        return False
    found = difference.to_json()
    keys = [key for key in _COMPARED if key in stated]
    if stated.get("digest") is None and "digest" in keys:
        keys.remove("digest")
    return all(is_same(stated[key], found[key]) for key in keys)


def _is_same_side(entry: _Entry, report: Report, side: str) -> bool:
    if entry.report is None or side not in entry.report:
        return False
    saved, found = entry.report[side], getattr(report, side).to_json()
    has_same_files = sorted(saved["files"].values()) == sorted(found["files"].values())
    return has_same_files and all(saved.get(key) == found.get(key) for key in _CONTENT)


def kinds_of_change(words: Iterable[str], known: Sequence[str] = CHANGES) -> tuple[str, ...]:
    """`any` stands for every kind."""
    kinds = tuple(words.split(",") if isinstance(words, str) else words)
    for kind in kinds:
        if kind not in (*known, "any"):
            raise UnknownNameError("kind of change", kind, (*known, "any"))
    return tuple(known) if "any" in kinds else kinds


def exit_code(report: Report, is_accepted: bool, fail_on: Sequence[str]) -> int:
    """0 if the report passes, 3 if it is undecided, and 1 otherwise."""
    if report.verdict == "undecided":
        return 3
    if report.verdict == "different" and not is_accepted:
        return 1
    return int(any(change.kind in fail_on for change in report.changes))
