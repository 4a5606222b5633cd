"""The command that moves a recording to another description."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from certify.cli import common
from certify.cli.common import FILE, say
from certify.report.wording import some


def _repeated(flag: str, metavar: str, text: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar=metavar, help=text)


@click.command()
@click.argument("source", type=FILE, metavar="IN")
@common.saved_map_option
@common.output_option
@_repeated("--columns", "[NAME,...=]TERM,...", "What the numbers are: root_xyz,root_xyzw,joints.")
@_repeated("--positions", "NAME", "An array of positions, or columns with {} for a joint's name.")
@_repeated("--velocities", "NAME", "Likewise, of velocities in the positions' unit.")
@_repeated("--rates", "NAME", "Likewise, of torques or of velocities that keep their unit.")
@_repeated("--joints", "NAME,...", "The joints of arrays that do not name them, in order.")
@_repeated("--keep", "NAME,...", "Copy these as they are. * stands for any text.")
@_repeated("--drop", "NAME,...", "Leave these out.")
@click.option("--degrees", is_flag=True, help="Hinge positions are in degrees.")
@_repeated("--units", "[JOINT=]UNIT", "radians, degrees, metres, millimetres or LOW..HIGH.")
@_repeated("--to-units", "[JOINT=]UNIT", "The output's units. [default: the input's]")
@click.option(
    "--allow-unpaired", is_flag=True, help="Drop A's extra joints, and hold B's extra joints still."
)
@click.option("--ignore-ranges", is_flag=True, help="Convert values that A cannot take.")
@common.force_option
def convert(source: Path, saved: Path, output: Path, force: bool, **choices: Any) -> None:
    """Write a recording of A as one of B: CSV, NPZ, Parquet or a LeRobot data set."""
    from certify.transport import recordings

    plan = recordings.convert_with(source, output, saved, recordings.Options(**choices), force)
    say(f"Wrote {output}.")
    for fate, names in (
        ("converted", plan.converted),
        ("untouched", plan.untouched),
        ("kept", plan.kept),
        ("dropped", plan.dropped),
    ):
        if names:
            say(f"  {fate:<11}{some(names, 12)}")


COMMANDS = [convert]
