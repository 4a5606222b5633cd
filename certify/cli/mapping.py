"""The commands that pair the joints of two descriptions, or of one with itself."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import certify
from certify import outputs
from certify.cli import common
from certify.cli.common import FILE, emit, say
from certify.report import tables

ORDER = click.Choice(["file", "breadth-first", "alphabetical"])


@click.command("map")
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="MAP", help="Save the map as JSON.")
@click.option("--order-a", type=ORDER, default="file", help="The layout of A's joints.")
@click.option("--order-b", type=ORDER, default="file", help="The layout of B's joints.")
@common.matching
@common.base_option
@common.reading
@common.json_option
def map_command(a: Path, b: Path, output: Path | None, as_json: bool, **choices: Any) -> None:
    """Pair the joints and actuators of any two robots. One may be a .txt list of joint names."""
    with outputs.guard(map=output):
        found = certify.map(a, b, **choices)
        if output:
            found.save(output)
    if as_json:
        emit(found.to_json())
        return
    for line in tables.of_map(found):
        say(line)
    if output:
        say(f"  written      {output}")


@click.command()
@click.argument("path", type=FILE, metavar="FILE")
@click.option("--order", type=ORDER, default="file", help="The layout of the joints.")
@click.option(
    "--tol",
    "tolerance",
    type=float,
    default=0.01,
    show_default=True,
    help="How far from symmetric the kinematics may be.",
)
@click.option("--beyond-limits", is_flag=True, help="List maps that take joints past limits too.")
@common.base_option
@common.reading
@common.json_option
def symmetry(path: Path, as_json: bool, **choices: Any) -> None:
    """Find the reflections and rotations that carry a robot onto itself."""
    found = certify.symmetries(path, **choices)
    if as_json:
        emit({"symmetries": [entry.to_json() for entry in found]})
        return
    for line in tables.of_symmetries(found):
        say(line)


COMMANDS = [map_command, symmetry]
