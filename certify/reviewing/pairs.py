"""The pairs in `certify.toml`, such as a robot's URDF and its MJCF, must stay equivalent."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from certify.core.model.layers import LAYERS
from certify.errors import FileError
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.report.review import Reviewed
from certify.reviewing import judging
from certify.reviewing.history.past import real_place
from certify.reviewing.history.scope import Scope
from certify.reviewing.settings import NAME, Pair
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE


def judged(scope: Scope, named: set[Path]) -> Iterator[Reviewed]:
    """Those of which a side changed, or all if the settings or the accepted differences did."""
    past, rules = scope.past, scope.rules
    has_new_rules = bool({past.top / NAME, rules.accept} & past.changed)
    wanted = scope.wanted(named) if rules.pairs else set()
    for pair in rules.pairs:
        sides = real_place(pair.a), real_place(pair.b)
        if pair.is_dropped and not all(map(os.path.exists, sides)):
            continue
        changed = [x for x in sides if x in wanted and scope.is_concerned(scope.load(x), named)]
        has_history = all(side in past.now for side in sides)
        if changed or has_new_rules or not has_history:
            result = _judge(pair, changed, scope)
            yield replace(result, against=os.path.relpath(pair.a))


def _judge(pair: Pair, changed: list[Path], scope: Scope) -> Reviewed:
    rules = replace(scope.rules, fail_on=())  # Two files may differ in conventions.
    settings = replace(rules.settings, base=pair.request.base)
    a, b = os.path.relpath(pair.a), os.path.relpath(pair.b)
    try:
        for side in changed:
            judging.require_no_unseen_change(scope.load(side))
        report = compare(paired(load(a, settings), load(b, settings), settings), pair.request)
    except FileError as error:
        return judging.unreadable(b, error)
    result = judging.of_report(report, pair.b, scope.past, rules)
    if result.status != "different":
        return result
    source, target = (b, a) if changed == [real_place(pair.b)] else (a, b)
    is_editable = (report.a if target == a else report.b).format in ("mjcf", "urdf")
    words = ["certify", "sync", _as_argument(source), _as_argument(target)]
    words += _options(pair, settings)
    if is_editable and not target.lower().endswith(".xacro"):
        words.append("--in-place")
    return replace(result, mend=shlex.join(words))


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _options(pair: Pair, settings: Settings) -> Iterator[str]:
    request = pair.request
    if request.layers != LAYERS:
        yield from ("--only", ",".join(request.layers))
    if request.tolerance != TOLERANCE:
        yield from ("--tol", f"{request.tolerance:g}")
    if request.base:
        yield from ("--base", request.base)
    if settings.ignore:
        yield from ("--ignore", ",".join(settings.ignore))
    if settings.xacro:
        yield "--xacro"
    packages = {name: os.path.relpath(folder) for name, folder in settings.packages.items()}
    tables = {"--package": packages, "--arg": settings.arguments, "--variant": settings.variants}
    for option, table in tables.items():
        for name, value in table.items():
            yield from (option, f"{name}={value}")
