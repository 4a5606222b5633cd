"""The commands that take a diff further, written so that they read the pair as the check did."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from certify.numerals import written
from certify.report.model import Report

#: The options that assign values to names, by their keyword in `certify.check`.
_ASSIGNING = {"packages": "--package", "arguments": "--arg", "variants": "--variant"}

#: These go without saying.
_DEFAULTS = {"tolerance": 1e-4, "match": "auto"}


def lines(report: Report, choices: Mapping[str, Any]) -> Iterator[str]:
    """`choices` are the keywords that `certify.check` got."""
    if report.verdict != "different":
        return
    yield "To learn which findings matter, and to make B agree with A:"
    yield "  " + shlex.join(["certify", "why", *_pair(report, choices)])
    yield "  " + shlex.join(sync_command(report, choices))


def sync_command(report: Report, choices: Mapping[str, Any]) -> list[str]:
    return ["certify", "sync", *_pair(report, choices), *_comparing(_given(choices))]


def _given(choices: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in choices.items() if x and x != _DEFAULTS.get(name)}


def _pair(report: Report, choices: Mapping[str, Any]) -> list[str]:
    paths = [
        f"./{side.path}" if side.path[0] == "-" else side.path for side in (report.a, report.b)
    ]
    return [*paths, *_reading(_given(choices))]


def _reading(given: Mapping[str, Any]) -> Iterator[str]:
    if "xacro" in given:
        yield "--xacro"
    if "base" in given:
        yield from ("--base", given["base"])
    for keyword, option in _ASSIGNING.items():
        for name, value in given.get(keyword, {}).items():
            yield from (option, f"{name}={value}")


def _comparing(given: Mapping[str, Any]) -> Iterator[str]:
    """These decide the findings' numbers, which `sync --finding` takes."""
    if "only" in given:
        yield from ("--only", ",".join(given["only"]))
    if "tolerance" in given:
        yield from ("--tol", written(given["tolerance"]))
    for keyword in ("match", "map"):
        if keyword in given:
            yield from (f"--{keyword}", str(given[keyword]))
