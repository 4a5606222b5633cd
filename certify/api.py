"""`certify.check`: from two files to a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from certify import files, outputs
from certify.core.kernel.comparison import Comparison
from certify.errors import CertifyError
from certify.files import Json, PathLike
from certify.formats.format import Reading, Settings, engine_and_file
from certify.formats.load import load
from certify.formats.pairing import Loaded, load_both, paired
from certify.report.model import Report
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request


def check(
    a: PathLike,
    b: PathLike | None = None,
    *,
    only: Iterable[str] | None = None,
    tolerance: float = TOLERANCE,
    match: str = "auto",
    map: PathLike | Json | None = None,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    seed: int = 0,
    rev: str | None = None,
    html: PathLike | None = None,
    **reading: Unpack[Reading],
) -> Report:
    """Decide whether two files describe the same mechanism.

    Each is MJCF, URDF, SDFormat, USD or xacro, or `ENGINE:FILE` for what an engine loads.

    Args:
        only: The layers to compare; all by default. `kinematics` is always compared.
        tolerance: The largest gap allowed, relative to each quantity's scale.
        match: `auto` goes by structure, and among symmetric maps prefers the one that keeps names.
            `structure` never looks at names. `names` pairs the joints that have the same name.
        map: Fixes the partners of some joints, and their signs and offsets where it gives them. A
            file or a dictionary: a change as for `rewrite`, a saved report, or a saved gauge map.
        packages: Folders for a URDF's `package://` paths, by package name.
        base: For two URDFs, `fixed` or `floating`. By default the base is held upright and its
            inertia counts, which covers both uses. It also frees or fixes an SDFormat or USD root.
        seed: For the sampled states of the Pinocchio and MuJoCo checks.
        rev: In place of `b`: compare `a` as of this git revision with `a` as it is now.
        html: Also write the report to this file, as one offline page.
        reading: `xacro=True` lets xacro files be expanded, with `arguments` by name. `variants`
            chooses a USD stage's variants, by the name of their set. `ignore` names kinds of
            unread content to leave out on purpose, such as `gazebo/plugin`.

    Raises:
        CertifyError: A file or an argument cannot be used.
    """
    if (b is None) == (rev is None):
        raise CertifyError("Give two files, or one file and a revision.")
    request = Request.of(only, tolerance, match, base, seed, map)
    settings = Settings(packages or {}, base, **reading)
    with outputs.guard(page=html), ExitStack() as stack:
        if rev is None:
            loaded = load_both(a, b or a, settings)
            report = compare(loaded, request)
        else:
            from certify.reviewing.history import git
            from certify.reviewing.history.past import as_of

            past = stack.enter_context(as_of(git.top(engine_and_file(a)[1]), rev))
            loaded = paired(past.load(Path(a), settings), load(a, settings), settings)
            report = compare(loaded, request)
            report = past.relabelled(report, loaded.a)
        if html is not None and report.alignment:
            _write_page(html, report, report.alignment.pair, loaded)
    return report


def _write_page(path: PathLike, report: Report, pair: Comparison, loaded: Loaded) -> None:
    from certify.report.page import page
    from certify.verdict.evidence import rollout

    files.write_atomically(path, page(report, pair, loaded, rollout(loaded, pair)))
