"""`certify.rewrite` and `certify.canon`: write an equivalent description, certified first."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from certify import files, outputs
from certify.align.match import completed
from certify.core.gauge.witness import Witness
from certify.edit.canonical import canonical
from certify.edit.editors import editor_of, require_fitting_name
from certify.edit.sharing import scenes_of
from certify.errors import CertifyError, FileError, UnknownNameError
from certify.files import Json, PathLike
from certify.formats import change as changes
from certify.formats.change import KINDS, Change
from certify.formats.description import Description
from certify.formats.disk import Drafts
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.formats.patching import patched_files
from certify.report.model import Report
from certify.verdict.deciding import compare, problem_of
from certify.verdict.request import Request, joint_entries

#: Unread content is copied as it is, whatever the change. The report names it as left out.
_NOT_CARRIED = ("*",)


def rewrite(
    source: PathLike,
    output: PathLike | None = None,
    *,
    in_place: bool = False,
    kinds: Iterable[str] = KINDS,
    seed: int = 0,
    map: PathLike | Json | None = None,
    controls: str = "follow",
    bake: bool = False,
    flip_chance: float = 0.5,
    max_shift: float = math.radians(30),
    packages: Mapping[str, PathLike] | None = None,
    force: bool = False,
) -> Report:
    """Write `source` under other conventions. Nothing is written unless the result is `Equivalent`.

    Args:
        in_place: In place of `output`: apply `map` to the files of `source` themselves. Only the
            attributes that must change do, and either all the files change or none.
        kinds: Which of `axis`, `zero`, `order`, `names` and `frames` to draw at random.
        map: Signs, offsets and names to apply instead, as in `schemas/change-v1.json`.
        controls: `follow`: controls turn and shift with their joints. `keep`: they mean what they
            did.
        bake: Move an MJCF's zeros into its bodies' poses rather than into `ref`.
        flip_chance: The chance that each axis is reversed. At least one is.
        max_shift: The largest zero shift in radians; for a slide, in lengths of its link.
        packages: As in `check`.
        force: Let `output` replace a robot that certify did not write.
    """
    if controls not in ("follow", "keep"):
        raise UnknownNameError("setting for controls", controls, ("follow", "keep"))
    if seed < 0 or not 0 <= flip_chance <= 1 or not 0 <= max_shift < 1e3:
        raise CertifyError(
            "The seed and the largest shift must be 0 or more, and the chance between 0 and 1."
        )
    if in_place == (output is not None):
        raise CertifyError("Name a file to write, or ask for the change in place.")
    if in_place and (map is None or bake):
        raise CertifyError("A change in place needs a map, and cannot bake zeros into poses.")
    with outputs.guard(robot=output, force=force):
        settings = Settings(packages or {}, ignore=_NOT_CARRIED)
        description = _writable(source, settings)
        if map is None:
            kinds = kinds.split(",") if isinstance(kinds, str) else list(kinds)
            change = changes.random_change(description, kinds, seed, flip_chance, max_shift)
        else:
            change = changes.written_change(description, joint_entries(map))
        change = replace(change, controls=controls, bake=bake)
        if output is None:
            return _edit_if_certified(description, change, settings)
        return apply_change(description, change, Path(output), settings)


def rewrite_for_a_task(
    source: Path,
    output: Path,
    kinds: Collection[str],
    seed: int,
    hold: Collection[str] = (),
    flip_chance: float = 0.5,
    max_shift: float = math.radians(30),
) -> Report:
    """A random rewrite that leaves alone what a reward reads: the world, and the held joints."""
    settings = Settings(ignore=_NOT_CARRIED)
    description = _writable(source, settings)
    change = changes.random_change(description, kinds, seed, flip_chance, max_shift, hold)
    change.frames.pop(0, None)
    return apply_change(description, change, output, settings)


def _writable(source: PathLike, settings: Settings) -> Description:
    description = load(source, settings)
    editor_of(description)
    return description


def apply_change(
    description: Description, change: Change, output: Path, settings: Settings
) -> Report:
    require_fitting_name(description, output)
    text, witness = editor_of(description).rewritten(description, change, output.parent)
    return _write_if_certified(description, text, witness, output, settings)


def canon(
    source: PathLike,
    output: PathLike,
    *,
    packages: Mapping[str, PathLike] | None = None,
    force: bool = False,
) -> Report:
    """Write the one description that every file equivalent to `source` gives, in the same format.

    Nothing is written unless the result is `Equivalent`; its `map` leads from `source` to `output`.
    The options are as in `rewrite`.
    """
    with outputs.guard(robot=output, force=force):
        settings = Settings(packages or {}, ignore=(*_NOT_CARRIED, "gazebo"))
        description, output = _writable(source, settings), Path(output)
        require_fitting_name(description, output)
        text, witness = canonical(description, output.parent)
        return _write_if_certified(description, text, witness, output, settings)


def _write_if_certified(
    description: Description, text: str, witness: Witness, output: Path, settings: Settings
) -> Report:
    files.make_folder(output.parent)  # Paths to meshes may lead through it.
    try:
        written = load(output, settings, text.encode())
    except FileError as error:
        raise FileError(output, error.cause) from error
    if report := _judged(description, written, witness, settings):
        files.write_atomically(output, text)
    return report


def _edit_if_certified(description: Description, change: Change, settings: Settings) -> Report:
    """Each scene that includes the robot is changed along with it, and is certified too."""
    texts, witness = _changed_files(description, change)
    scenes = []
    for scene in scenes_of(description, texts, settings):
        scene_texts, scene_witness = _changed_files(scene, change.for_scene(description, scene))
        for path, text in scene_texts.items():
            if texts.setdefault(path, text) != text:
                cause = f"{scene.path} needs other changes in it. Write a new file with -o."
                raise FileError(path, cause)
        scenes.append((scene, scene_witness))
    report = _judged_in_place(description, texts, witness, settings)
    if not report:
        return report
    for scene, scene_witness in scenes:
        if not _judged_in_place(scene, texts, scene_witness, settings):
            cause = "includes this robot, and would not stay the same. Write a new file with -o."
            raise FileError(scene.path, cause)
    files.replace_together(texts)
    return report


def _changed_files(description: Description, change: Change) -> tuple[dict[Path, bytes], Witness]:
    patches, witness = editor_of(description).changed_in_place(description, change)
    return patched_files(description, patches), witness


def _judged_in_place(
    old: Description, texts: dict[Path, bytes], witness: Witness, settings: Settings
) -> Report:
    return _judged(old, load(old.path, settings, disk=Drafts(texts)), witness, settings)


def _judged(old: Description, new: Description, witness: Witness, settings: Settings) -> Report:
    """The verdict under the very map that the writer meant."""
    loaded, request = paired(old, replace(new, notes=()), settings), Request()
    return compare(loaded, request, completed(problem_of(loaded, request), witness))
