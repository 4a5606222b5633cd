"""The command that moves a recording to another description."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from certify.cli import common
from certify.cli.common import FILE, say
from certify.report.wording import some


@click.command()
@click.argument("source", type=FILE, metavar="IN")
@common.saved_map_option
@common.output_option
@click.option(
    "--positions",
    multiple=True,
    metavar="NAME",
    help="An array of positions, or columns with {} for a joint's name.",
)
@click.option("--rates", multiple=True, metavar="NAME", help="Likewise, of velocities or torques.")
@click.option("--degrees", is_flag=True, help="Hinge positions are in degrees.")
def convert(source: Path, saved: Path, output: Path, **choices: Any) -> None:
    """Write a CSV, NPZ or Parquet recording of A as one of B."""
    from certify import transport

    done = transport.convert(source, output, saved, **choices)
    say(f"Wrote {output}. Converted: {some(done, 12)}. Everything else is as it was.")


COMMANDS = [convert]
