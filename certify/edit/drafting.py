"""Write an edit into drafts of a description's files, and read them back until they hold it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from certify import spatial
from certify.core.alignment import Alignment
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import LAYERS, Feature
from certify.edit.editors import editor_of
from certify.edit.expecting import Expectation, expectation
from certify.edit.taking import take
from certify.errors import FileError
from certify.formats.description import Description
from certify.formats.disk import Drafts
from certify.formats.edit import Edit, Step
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.patching import Patches, patched_files

#: How often the values that moved with an edit are written back. One round nearly always does.
_REPAIRS = 3

_UNFAITHFUL = "the file does not read back with it"


@dataclass(frozen=True, eq=False)
class Drafted:
    """A description as it would be with new contents in some of its files.

    Attributes:
        texts: Those contents, by each file's real path.
        settings: What it is read with.
    """

    description: Description
    settings: Settings
    texts: dict[Path, bytes] = field(default_factory=dict)

    def patched(self, patches: Patches) -> Drafted:
        new_texts = patched_files(self.description, patches)
        if not new_texts:
            return self
        texts, reader = self.texts | new_texts, self.description.files
        text = None if reader.is_saved else texts.get(reader.main.resolve(), reader.text)
        return Drafted(load(reader.main, self.settings, text, Drafts(texts)), self.settings, texts)


@dataclass(frozen=True, eq=False)
class Outcome:
    """An edit that was made, but for the `refused` steps. `frames` are each link's new from old."""

    drafted: Drafted
    frames: dict[int, spatial.Array]
    refused: dict[Step, str]


class _UnfaithfulError(Exception):
    """The drafts do not hold the edit. `steps` are those to blame, if that is known."""

    def __init__(self, reason: str, steps: list[Step]) -> None:
        self.reason, self.steps = reason, steps


def written(start: Drafted, edit: Edit, lacks: Collection[Feature] = ()) -> Outcome:
    """Make as many of an edit's steps as the files can hold. Nothing else moves.

    Args:
        lacks: The features that the edit's new parts come without.
    """
    refused: dict[Step, str] = {}
    while steps := [step for step in edit.steps if step not in refused]:
        try:
            outcome = _attempted(start, replace(edit, steps=steps), lacks)
        except _UnfaithfulError as error:
            if not error.steps:
                return _in_halves(start, replace(edit, steps=steps), lacks, error.reason, refused)
            refused |= dict.fromkeys(error.steps, error.reason)
        else:
            return replace(outcome, refused=refused | outcome.refused)
    return Outcome(start, {}, refused)


def _in_halves(
    start: Drafted, edit: Edit, lacks: Collection[Feature], reason: str, refused: dict[Step, str]
) -> Outcome:
    """With no step to blame, make a half that holds. The rest is for the caller's next edit."""
    if len(edit.steps) == 1:
        return Outcome(start, {}, refused | {edit.steps[0]: reason})
    middle = len(edit.steps) // 2
    first = written(start, replace(edit, steps=edit.steps[:middle]), lacks)
    refused = refused | first.refused
    if first.drafted is not start:
        return replace(first, refused=refused)
    second = written(start, replace(edit, steps=edit.steps[middle:]), lacks)
    return replace(second, refused=refused | second.refused)


def _attempted(start: Drafted, edit: Edit, lacks: Collection[Feature]) -> Outcome:
    editor = editor_of(start.description)
    patches, refused, postponed = editor.edited(start.description, edit)
    drafted = _read_back(start, patches)
    if drafted is start and not postponed:
        return Outcome(start, {}, refused)
    made = replace(edit, steps=[step for step in edit.steps if step not in refused])
    expected = expectation(start.description.mechanism, made, postponed, lacks)
    layers = [layer for layer in LAYERS if layer not in start.description.blocked]
    for repairs_left in reversed(range(_REPAIRS + 1)):
        actual = drafted.description.mechanism
        pair, failures = expected.departures(actual, layers, edit.tolerance)
        if not failures:
            return Outcome(drafted, expected.frames, refused)
        if not repairs_left:
            break
        taken = take(Alignment.of(pair), failures, actual, edit.tolerance)
        repair = editor.edited(drafted.description, Edit(edit.tolerance, list(taken.steps)))
        if not repair.patches:
            break
        drafted = _read_back(drafted, repair.patches)
    raise _UnfaithfulError(_UNFAITHFUL, _blamed(expected, failures))


def _read_back(start: Drafted, patches: Patches) -> Drafted:
    try:
        return start.patched(patches)
    except FileError as error:
        raise _UnfaithfulError(error.cause.rstrip("."), []) from error


def _blamed(expected: Expectation, failures: list[Finding]) -> list[Step]:
    return [step for failure in failures if failure.a for step in expected.steps.get(failure.a, [])]
