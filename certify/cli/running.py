"""`certify run`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from certify.cli import common
from certify.cli.common import FILE, say

if TYPE_CHECKING:
    from certify.bench.running import Run

#: Of so many starts each gets a line.
_SHOWN_STARTS = 8


def _command(_context: object, _option: object, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        forward, sideways, yaw = map(float, text.split(","))
    except ValueError as error:
        raise click.BadParameter("give three numbers, such as 0.5,0,0.") from error
    return forward, sideways, yaw


config_option = click.option(
    "--config",
    multiple=True,
    type=FILE,
    metavar="FILE",
    help="The training framework's configuration, or a layout. Give it once for each file.",
)
command_option = click.option(
    "--command",
    callback=_command,
    metavar="VX,VY,YAW",
    help="Forward and sideways in m/s, and yaw in rad/s. [default: 0.5,0,0]",
)


@click.command()
@click.argument("robot", type=FILE)
@click.option("--policy", type=FILE, required=True, metavar="FILE", help="ONNX or TorchScript.")
@config_option
@click.option(
    "--trained-on", type=FILE, metavar="A", help="The robot that the configuration refers to."
)
@command_option
@click.option("--seconds", type=float, default=10, show_default=True, help="Of each run.")
@click.option("--starts", type=click.IntRange(1), default=4, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--html", type=FILE, metavar="FILE", help="Write a page that replays the run.")
@common.matching
@common.reading
@common.json_option
def run(robot: Path, as_json: bool, **choices: Any) -> None:
    """Run a walking policy on ROBOT in MuJoCo. Exit 1 if it falls."""
    from certify.bench import running

    result = running.run(robot, **choices)
    if as_json:
        common.emit(result.to_json())
    else:
        _show(result)
        if choices["html"]:
            common.show_written({"page": choices["html"]})
    sys.exit(0 if result else 1)


def _show(result: Run) -> None:
    say(result.headline)
    say(f"  {'':<13}{'forward':>8}{'sideways':>10}{'yaw':>8}")
    say(_row("command", result.task.command))
    numbered = list(enumerate(result.walks, 1))
    numbered.sort(key=lambda entry: len(numbered) > _SHOWN_STARTS and entry[1].fall is None)
    for number, walk in numbered[:_SHOWN_STARTS]:
        fall = f"  {walk.fall} after {walk.seconds:.3g} s" if walk.fall else ""
        say(_row(f"start {number}", walk.velocity) + fall)
    for heading, lines in (("supplied", result.supplied), ("assumed", result.notes)):
        for number, line in enumerate(lines):
            say(f"  {'' if number else heading:<13}{line}")
    if result and result.follows_command:
        return
    if result.trained_on:
        say("  Run it on the robot that it was trained on. If it walks there, `certify why` finds")
        say("  the difference that matters.")
    else:
        say("  Check the joint order, the default pose and the order of a history. If the policy")
        say("  was trained on another file, name that one with --trained-on.")


def _row(label: str, velocity: tuple[float, ...]) -> str:
    forward, sideways, yaw = (round(value, 2) + 0.0 for value in velocity)
    return f"  {label:<13}{forward:8.2f}{sideways:10.2f}{yaw:8.2f}"


COMMANDS = [run]
