"""`certify export`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from certify.cli import common, running
from certify.cli.common import FILE, say


@click.command()
@click.argument("policy", type=FILE)
@common.saved_map_option
@running.config_option
@click.option("--layout", type=FILE, help="What the observation and the action hold, as JSON.")
@common.output_option
@click.option("--trained-on", type=FILE, metavar="A", help="Robot A, if not where the map says.")
@click.option("--robot", type=FILE, metavar="B", help="Robot B, likewise.")
@click.option("--run/--no-run", default=True, help="Check that it walks on both robots.")
@click.option(
    "--drop", multiple=True, metavar="NAME", help="Leave out this metadata, extra file or method."
)
@common.force_option
@common.reading
def export(
    policy: Path,
    saved: Path,
    config: tuple[Path, ...],
    layout: Path | None,
    output: Path,
    **choices: Any,
) -> None:
    """Write an ONNX or TorchScript POLICY for A as one for B. Exit 1 if it falls."""
    from certify.transport.exporting import exported
    from certify.transport.trial import FailedRunError

    try:
        result = exported(policy, output, saved, [*config, *filter(None, [layout])], **choices)
    except FailedRunError as error:
        for line in str(error).splitlines():
            say(line)
        sys.exit(1)
    say(f"Wrote {', '.join(map(str, result.written))}")
    rows = [("network", f"matches the original through the map to {result.gap:.1g}")]
    for heading, names in (("converted", result.carried), ("unchanged", result.kept)):
        if names:
            rows.append((heading, ", ".join(names)))
    rows += [(f"on {side}", str(run)) for side, run in zip("AB", result.runs, strict=False)]
    if result.not_run:
        rows.append(("NOT RUN", f"nothing has checked the layout, since {result.not_run}"))
    rows += [("" if number else "assumed", note) for number, note in enumerate(result.notes)]
    for heading, text in rows:
        say(f"  {heading:<13}{text}")


COMMANDS = [export, running.run]
