"""The commands that run a policy or move it to another description."""

from __future__ import annotations

from pathlib import Path

import click

from certify.cli import common, running
from certify.cli.common import FILE, say


@click.command()
@click.argument("policy", type=FILE)
@common.saved_map_option
@click.option(
    "--layout", type=FILE, required=True, help="What the observation and the action hold, as JSON."
)
@common.output_option
def export(policy: Path, saved: Path, layout: Path, output: Path) -> None:
    """Write an ONNX or TorchScript POLICY for A as one for B."""
    from certify import transport

    gap = transport.export(policy, output, saved, layout)
    say(f"Wrote {output}. On random inputs it matches the transported original to {gap:.1g}.")


COMMANDS = [export, running.run]
