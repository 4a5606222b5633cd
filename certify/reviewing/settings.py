"""The rules of a review: `certify.toml` at the top of the repository, and what the caller gives.

A change must not choose the rules by which it is judged. So the file counts as it was at the
revision, and today's counts only where it is stricter, or names the file of accepted differences.
"""

from __future__ import annotations

import json
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from certify import files
from certify.core.model.layers import LAYERS
from certify.errors import CertifyError, FileError
from certify.files import Json
from certify.formats.format import Reading, Settings
from certify.report.model import CHANGES
from certify.reviewing import accepting
from certify.reviewing.history.past import Past
from certify.verdict.request import TOLERANCE, Request

NAME = "certify.toml"

#: What `--fail-on` can forbid in a review.
KINDS = (*CHANGES, "removed")

_TABLES = ("packages", "arguments", "variants")


@dataclass(frozen=True)
class Pair:
    """Two files that must stay equivalent.

    Attributes:
        is_dropped: It is no longer listed.
    """

    a: Path
    b: Path
    request: Request
    is_dropped: bool = False


@dataclass(frozen=True)
class Rules:
    """What a review compares, and what it lets pass.

    Attributes:
        old_settings: Those for the files as they were, when a package may have lain elsewhere.
        exclusions: Lists of patterns. A file is left out if every list names it.
        accept: The file that `accepted` came from.
        notes: What a reader of the review must know about the rules.
    """

    request: Request
    settings: Settings
    old_settings: Settings
    accepted: accepting.Accepted
    accept: Path | None
    fail_on: tuple[str, ...]
    exclusions: tuple[Sequence[str], ...]
    pairs: tuple[Pair, ...]
    notes: tuple[str, ...]

    def excludes(self, path_from_top: Path) -> bool:
        names = [place.as_posix() for place in (path_from_top, *path_from_top.parents)]
        return all(
            any(fnmatch(name, pattern.rstrip("/")) for name in names for pattern in patterns)
            for patterns in self.exclusions
        )


def rules_of(past: Past, choices: Json) -> Rules:
    """`choices` are arguments of `certify.review`, and override the file."""
    top, given = past.top, {name: x for name, x in choices.items() if x is not None}
    today = _read(top / NAME)
    then, notes = _as_it_was(past, today)
    chosen: dict[str, Any] = _stricter(then, today) | given
    for name in _TABLES:
        chosen[name] = {**then.get(name, {}), **given.get(name, {})}
    base = chosen.get("base")
    request = Request.of(chosen["only"], chosen["tolerance"], base=base)
    reading = {name: chosen[name] for name in Reading.__annotations__ if name in chosen}
    listed = {name: top / x for name, x in today.get("packages", {}).items()}
    old_packages = listed | {name: top / x for name, x in then.get("packages", {}).items()}
    packages = listed | {name: x for name, x in old_packages.items() if x.is_dir()}
    settings = Settings(packages | dict(given.get("packages", {})), base, **reading)
    accept = given.get("accept") or (top / today["accept"] if "accept" in today else None)
    return Rules(
        request=request,
        settings=settings,
        old_settings=replace(settings, packages=old_packages | dict(given.get("packages", {}))),
        accepted=accepting.Accepted.read(accept, top) if accept else accepting.Accepted(),
        accept=Path(accept).resolve() if accept else None,
        fail_on=accepting.kinds_of_change(chosen["fail_on"], KINDS),
        exclusions=(then.get("exclude", ()), today.get("exclude", ())),
        pairs=tuple(_pairs(then, today, top, chosen)),
        notes=tuple(notes),
    )


def _read(path: Path) -> Json:
    """No setting here can let xacro run code."""
    if not path.exists():
        return {}
    try:
        settings = tomllib.loads(files.read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise FileError(path, f"not valid TOML: {error}.") from error
    files.validate(settings, path, "settings-v1")
    try:
        accepting.kinds_of_change(settings.get("fail-on", ()), KINDS)
        for table in (settings, *settings.get("pairs", ())):
            Request.of(table.get("only"), table.get("tolerance", TOLERANCE))
    except CertifyError as error:
        raise FileError(path, str(error)) from error
    return settings


def _as_it_was(past: Past, today: Json) -> tuple[Json, list[str]]:
    """The settings at the revision, and what to say about them."""
    try:
        then = _read(past.locate(past.top / NAME))
    except FileError as error:
        return {}, [f"{NAME} was unusable at {past.revision}, so the defaults count: {error.cause}"]
    names = [name for name in {**then, **today} if then.get(name) != today.get(name)]
    if not names:
        return then, []
    changes = (f"{x} was {_shown(then.get(x))} and is {_shown(today.get(x))}" for x in names)
    note = f"{NAME} changed: {'; '.join(changes)}"
    if names != ["accept"]:
        note += ". What is stricter counts now, and the rest once this change is in the revision"
    return then, [note]


def _shown(value: object) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)


def _stricter(then: Json, today: Json) -> Json:
    both = then, today
    return {
        "only": [layer for table in both for layer in table.get("only", LAYERS)],
        "tolerance": min(table.get("tolerance", TOLERANCE) for table in both),
        "fail_on": list(dict.fromkeys(x for table in both for x in table.get("fail-on", ()))),
        "base": then.get("base"),
        "ignore": [kind for kind in then.get("ignore", ()) if kind in today.get("ignore", ())],
    }


def _pairs(then: Json, today: Json, top: Path, chosen: Json) -> Iterator[Pair]:
    """What a pair does not state is as for the whole review."""
    old, new = then.get("pairs", []), today.get("pairs", [])
    for names in dict.fromkeys((table["a"], table["b"]) for table in (*old, *new)):
        tables = [table for table in (*old, *new) if (table["a"], table["b"]) == names]
        stated = [chosen | table for table in tables]
        layers = [x for table in stated for x in Request.of(table["only"], TOLERANCE).layers]
        tolerance = min(table["tolerance"] for table in stated)
        yield Pair(
            top / names[0],
            top / names[1],
            Request.of(layers, tolerance, base=stated[0]["base"]),
            is_dropped=not any(table in new for table in tables),
        )
