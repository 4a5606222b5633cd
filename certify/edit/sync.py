"""`certify.sync`: edit B so that it agrees with A, in B's own conventions and style."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Unpack

from certify import files, outputs
from certify.core.model.layers import LAYERS, Layer
from certify.edit import advice, mending
from certify.edit.diffs import unified
from certify.edit.drafting import Drafted
from certify.edit.editors import editor_of, is_writable, require_fitting_name
from certify.edit.mending import Choice, Topic
from certify.edit.sharing import scenes_of
from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.formats.advice import Advice
from certify.formats.description import Description
from certify.formats.disk import Drafts
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.formats.pairing import Loaded, paired
from certify.formats.patching import text_of
from certify.report.model import Difference, Report, Undecided
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request

_OTHER_TREE = "only the joints of one body of an MJCF are put in another order"
_EXTRA_JOINTS = "extra joints are left alone"


class Left(NamedTuple):
    """Something that was asked for and is not in B: what differs, on which parts, and why."""

    what: str
    parts: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Sync:
    """What `certify.sync` returns.

    It is true if the edit holds all that was asked for, and the files could be compared in full.

    Attributes:
        report: That of a check of A against B as edited. If it is `Equivalent` and the edit was
            written, `sign` makes a certificate of it.
        diff: The edit, as a unified diff.
        written: The files that were written.
        left: What was asked for and still differs.
        advice: For a format that cannot be edited, the values to write by hand.
        guessed: The joints of A whose sign or zero nothing settled, when the values were taken.
    """

    report: Report
    diff: str = ""
    written: tuple[Path, ...] = ()
    left: tuple[Left, ...] = ()
    advice: tuple[Advice, ...] = ()
    guessed: tuple[str, ...] = ()

    @property
    def extra_joints(self) -> tuple[list[str], list[str]]:
        """The joints that only A has, and those that only B has. They are left alone."""
        if (alignment := self.report.alignment) is None:
            return [], []
        in_a, in_b = (
            [view.read.links[link].joint.name for link in view.extra]
            for view in (alignment.a, alignment.b)
        )
        return in_a, in_b

    def __bool__(self) -> bool:
        return not (self.left or self.advice or isinstance(self.report, Undecided))

    def to_json(self) -> Json:
        """The report, with the rest under `sync`, as in `schemas/sync-v1.json`."""
        job = {
            "complete": bool(self),
            "diff": self.diff,
            "written": [str(path) for path in self.written],
            "left": [{**entry._asdict(), "parts": list(entry.parts)} for entry in self.left],
            "guessed": list(self.guessed),
            "extraJoints": dict(zip("ab", self.extra_joints, strict=True)),
            "advice": [entry._asdict() for entry in self.advice],
        }
        return self.report.to_json() | {"sync": job}


def sync(
    a: PathLike,
    b: PathLike,
    output: PathLike | None = None,
    *,
    in_place: bool = False,
    only: Iterable[str] | None = None,
    findings: Iterable[int] | None = None,
    tolerance: float = TOLERANCE,
    match: str = "auto",
    map: PathLike | Json | None = None,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    force: bool = False,
    **reading: Unpack[Reading],
) -> Sync:
    """Give B A's physical values. Without `output` or `in_place`, nothing is written.

    Args:
        output: Write the edited B to this file.
        in_place: Edit B's own files. Either all of them change or none.
        only: The layers to take from A; all by default.
        findings: The findings to take, by the numbers that `check` gives them with these arguments.
        force: Let `output` replace a robot that certify did not write.
        tolerance, match, map, packages, base, reading: As in `check`.

    Raises:
        CertifyError: A file or an argument cannot be used.
    """
    if in_place and output is not None:
        raise CertifyError("Name a file to write, or ask for the change in place, not both.")
    layers = None if only is None else only.split(",") if isinstance(only, str) else list(only)
    request = replace(Request.of(layers, tolerance, match, base, 0, map), counterexample=False)
    settings = Settings(packages or {}, base, **reading)
    with outputs.guard(robot=output, force=force):
        source, target = load(a, settings), load(b, settings)
        if in_place or output is not None or target.engine:
            _require_writable(target)
        if output is not None:
            require_fitting_name(target, Path(output))
        job = _Job(source, target, request, settings)
        chosen = [layer for layer in LAYERS if layers is None or layer in layers]
        choice = Choice(chosen, takes_order=Layer.KINEMATICS in chosen)
        numbers = None if findings is None else list(findings)
        return job.run(choice, numbers, None if output is None else Path(output), in_place)


def _require_writable(description: Description) -> None:
    if description.engine:
        raise FileError(description.label, "is an engine's model. Name a file as B.")
    if not is_writable(description):
        cause = "only MJCF and URDF files can be edited. Leave out -o and --in-place"
        raise FileError(description.path, f"{cause} to see the values to write by hand.")


class _Job:
    def __init__(self, a: Description, b: Description, request: Request, settings: Settings):
        self.a, self.b, self.request, self.settings = a, b, request, settings
        self.loaded: Loaded = paired(a, b, settings)
        self.before = compare(self.loaded, request)

    def run(
        self, choice: Choice, numbers: list[int] | None, output: Path | None, in_place: bool
    ) -> Sync:
        alignment, tolerance = self.before.alignment, self.request.tolerance
        if alignment is None or (isinstance(self.before, Undecided) and not self.before.joints):
            return Sync(self.before)
        asked = [x for number in numbers or () for x in self.before.finding(number)]
        if numbers is not None:
            choice = Choice.of(alignment, [x for entry in asked for x in entry.failures])
            choice = replace(choice, takes_order=any(map(_is_about_order, asked)))
        lone = [x for x in asked if not x.failures and not _is_about_order(x)]
        extras = [Left("joints", (_name(x),), _EXTRA_JOINTS) for x in lone]
        if not is_writable(self.b):
            failures = mending.chosen(alignment, choice, tolerance)
            b = mending.whole(self.b, self.loaded, self.settings).description
            taken = mending.taken_from(self.loaded, alignment, failures, b, tolerance)
            values, reasons = advice.for_steps(b, taken, tolerance)
            by_topic = {Topic.of(alignment, failure): reason for failure, reason in reasons}
            left = _left(self.before, Choice((), by_topic, choice.takes_order), by_topic)
            return Sync(self.before, left=(*extras, *left), advice=tuple(values))

        mended = mending.mended(
            self.a, self.b, alignment, choice, self.request, self.settings, self.loaded
        )
        texts = mended.drafted.texts
        edited = mended.drafted.description if texts else self.b
        if output is not None:
            edited = self._saved_as(mended.drafted, output)
        report = self.before
        if edited is not self.b:
            report = compare(paired(self.a, edited, self.settings), self.request)
        if texts:
            choice = choice.after_renumbering()
        left = _left(report, choice, mended.reasons)
        changed = [path for path in self.b.files.paths if path.resolve() in texts]
        diff = "".join(unified(x, text_of(self.b, x), texts[x.resolve()]) for x in changed)
        written = [] if output is None else [output]
        if in_place and texts:
            self._save_in_place(texts)
            written = changed
        return Sync(report, diff, tuple(written), (*extras, *left), (), tuple(self.before.guesses))

    def _saved_as(self, drafted: Drafted, output: Path) -> Description:
        """The edit as one file, read as it will be from there."""
        description = drafted.description
        text = description.files.text
        stays = output.parent.resolve() == description.path.parent.resolve()
        if not stays or drafted.texts.keys() - {description.path.resolve()}:
            text = editor_of(description).moved(description, output.parent)
        files.make_folder(output.parent)  # Paths to meshes may lead through it.
        saved = load(output, self.settings, text)
        files.write_atomically(output, text)
        return saved

    def _save_in_place(self, texts: dict[Path, bytes]) -> None:
        for path in self.a.files.paths:
            if path.resolve() in texts:
                raise FileError(path, "would change, but A reads it too. Write a new file with -o.")
        for scene in scenes_of(self.b, texts, self.settings):
            load(scene.path, self.settings, disk=Drafts(texts))  # It may name a removed part.
        files.replace_together(texts)


def _name(difference: Difference) -> str:
    return difference.b or difference.a or ""


def _is_about_order(difference: Difference) -> bool:
    """The kernel judges trees of one shape, so no failure stands for a joint's place in it."""
    return not difference.failures and difference.kind == "joint"


def _left(report: Report, choice: Choice, reasons: Mapping[Topic, str]) -> list[Left]:
    """The chosen failures that a report still has, by what they are and why they stayed."""
    alignment, parts = report.alignment, dict[tuple[str, str], dict[str, None]]()
    if alignment is None:
        return []
    for difference in report.differences:
        if choice.takes_order and _is_about_order(difference):
            parts.setdefault((difference.quantity, _OTHER_TREE), {})[_name(difference)] = None
        for failure in difference.failures:
            if choice.covers(alignment, failure):
                reason = reasons.get(Topic.of(alignment, failure), "no edit of B was found for it")
                what = failure.gap.quantity if failure.gap.layer != "inertia" else "inertia"
                parts.setdefault((what, reason), {})[_name(difference)] = None
    return [Left(what, tuple(names), reason) for (what, reason), names in parts.items()]
