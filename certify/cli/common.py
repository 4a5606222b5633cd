"""Options and output that several commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from certify.files import Json
from certify.report import terminal
from certify.report.model import Report

EXIT = {"equivalent": 0, "different": 1, "undecided": 3}
UNUSABLE, INTERNAL = 2, 4

FILE = click.Path(path_type=Path, readable=False)


def words(_context: object, _option: object, text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",") if word.strip()]


def _packages(_context: object, _option: object, entries: tuple[str, ...]) -> dict[str, Path]:
    packages = {}
    for entry in entries:
        name, separator, folder = entry.partition("=")
        path = Path(folder if separator else entry)
        if not path.is_dir():
            raise click.BadParameter(f"{path} is not a folder.")
        packages[name if separator else path.resolve().name] = path
    return packages


def _assignments(_context: object, _option: object, entries: tuple[str, ...]) -> dict[str, str]:
    for entry in entries:
        if "=" not in entry:
            raise click.BadParameter(f"{entry!r} is not of the form NAME=VALUE.")
    pairs = (entry.partition("=") for entry in entries)
    return {name.removesuffix(":"): value for name, _, value in pairs}


def _kinds(_context: object, _option: object, entries: tuple[str, ...]) -> list[str]:
    return [kind.strip() for entry in entries for kind in entry.split(",") if kind.strip()]


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)
key_option = click.option(
    "--key", type=FILE, metavar="KEY", help="Sign with this key, not your own."
)
trust_option = click.option(
    "--trust",
    multiple=True,
    type=FILE,
    metavar="PUB",
    help="Trust this public key besides your own.",
)
saved_map_option = click.option(
    "--map", "saved", type=FILE, required=True, metavar="MAP", help="A saved map from A to B."
)
output_option = click.option(
    "-o", "--output", type=FILE, required=True, metavar="OUT", help="The file to write."
)
force_option = click.option(
    "--force", is_flag=True, help="Replace OUT even if it is not an unchanged earlier output."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Worker processes. [default: all cores]"
)
package_option = click.option(
    "--package",
    "packages",
    multiple=True,
    callback=_packages,
    metavar="[NAME=]DIR",
    help="The folder of a package or model that a file names.",
)
base_option = click.option(
    "--base", type=click.Choice(["fixed", "floating"]), help="How a root is attached, but in MJCF."
)
reading = options(
    package_option,
    click.option("--xacro", is_flag=True, help="Expand xacro files, which runs their code."),
    click.option(
        "--arg",
        "arguments",
        multiple=True,
        callback=_assignments,
        metavar="NAME=VALUE",
        help="An argument for xacro.",
    ),
    click.option(
        "--variant",
        "variants",
        multiple=True,
        callback=_assignments,
        metavar="SET=NAME",
        help="A variant of a USD stage.",
    ),
    click.option(
        "--ignore",
        multiple=True,
        callback=_kinds,
        metavar="KIND,...",
        help="Leave out this kind of unread content, such as gazebo/plugin. '*' is all of it.",
    ),
)
matching = options(
    click.option(
        "--match",
        type=click.Choice(["auto", "names", "structure"]),
        default="auto",
        help="How parts are paired.",
    ),
    click.option(
        "--map", type=FILE, metavar="FILE", help="Fix these joints' partners, signs and offsets."
    ),
)
comparing = options(
    click.option(
        "--only", callback=words, metavar="LAYER,...", help="Compare these layers, and kinematics."
    ),
    click.option(
        "--tol",
        "tolerance",
        type=float,
        default=1e-4,
        show_default=True,
        help="Relative tolerance.",
    ),
    base_option,
    reading,
)
passing = options(
    click.option(
        "--accept",
        type=FILE,
        metavar="FILE",
        help="Exit 0 if every difference is in this saved --json output.",
    ),
    click.option(
        "--fail-on",
        callback=words,
        metavar="KIND,...",
        help="Exit 1 if one of these conventions changed: order, sign, zero, names, frame, any."
        " For review, also: removed.",
    ),
)
formatting = options(
    json_option,
    click.option(
        "--format",
        "form",
        type=click.Choice(["text", "json", "markdown", "github"]),
        default="text",
        help="Markdown suits a comment; github prints annotations.",
    ),
    click.option("--all", "everything", is_flag=True, help="Shorten no list."),
)


def limit(everything: bool) -> int:
    return sys.maxsize if everything else terminal.SHOWN


def emit(document: Json) -> None:
    click.echo(json.dumps(document, indent=1, allow_nan=False))


def say(text: str, err: bool = False) -> None:
    click.echo(terminal.printable(text), err=err)


def show(report: Report, everything: bool = False, every_change: bool = False) -> None:
    verdict = click.style(report.verdict.upper(), fg=terminal.COLOURS[report.verdict], bold=True)
    click.echo(f"{verdict}: {terminal.printable(terminal.headline(report))}")
    for line in terminal.lines(report, limit(everything), every_change):
        say(f"  {line}")


def show_written(written: dict[str, Path]) -> None:
    for what, path in written.items():
        say(f"  {what:<13}{path}")
