"""The commands that write descriptions or sort them."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

import certify
from certify import outputs
from certify.cli import common
from certify.cli.common import FILE, say
from certify.report.model import Equivalent, Report

_writing = common.options(
    click.argument("source", type=FILE, metavar="IN"),
    click.option("--certificate", type=FILE, metavar="CERT", help="Also write a certificate."),
    common.key_option,
    click.option(
        "--save-map", type=FILE, metavar="FILE", help="Also write the gauge map from IN to OUT."
    ),
    common.package_option,
    common.force_option,
    common.json_option,
)


def _write(
    job: Callable[[], Report],
    output: Path | None,
    certificate: Path | None,
    key: Path | None,
    save_map: Path | None,
    force: bool,
    as_json: bool,
) -> NoReturn:
    """Run a job that writes a robot, and write all of the command's files or none."""
    with outputs.guard(robot=output, certificate=certificate, map=save_map, force=force) as paths:
        named = set(paths)
        report = job()
        if isinstance(report, Equivalent) and certificate:
            certify.sign(report, certificate, key)
        if isinstance(report, Equivalent) and save_map:
            report.map.save(save_map)
    if not report:
        say("Nothing was written, since the result could not be certified.", err=True)
    if as_json:
        common.emit(report.to_json())
        raise SystemExit(common.EXIT[report.verdict])
    common.show(report)
    edited = [Path(os.path.relpath(path)) for path in paths if path not in named]
    written = [("written", path) for path in (output, *edited)]
    for what, path in (*written, ("certificate", certificate), ("map", save_map)):
        if report and path:
            common.show_written({what: path})
    raise SystemExit(common.EXIT[report.verdict])


@click.command()
@click.option("-o", "--output", type=FILE, metavar="OUT", help="The file to write.")
@click.option("--in-place", is_flag=True, help="Apply --map to IN and its includes themselves.")
@_writing
@click.option(
    "--kinds",
    callback=common.words,
    metavar="KIND,...",
    help="Of axis, zero, order, names, frames. [default: all]",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
@click.option(
    "--map",
    type=FILE,
    metavar="FILE",
    help="Apply these signs, offsets and names, not random ones.",
)
@click.option(
    "--controls",
    type=click.Choice(["follow", "keep"]),
    default="follow",
    show_default=True,
    help="Whether controls turn and shift with their joints, or keep their meaning.",
)
@click.option("--bake", is_flag=True, help="Move an MJCF's zeros into its poses, not into ref.")
@click.option(
    "--flip-chance",
    type=float,
    default=0.5,
    show_default=True,
    help="The chance that an axis is reversed.",
)
@click.option(
    "--max-shift",
    type=float,
    default=30,
    show_default=True,
    help="The largest zero shift, in degrees.",
)
def rewrite(
    source: Path,
    output: Path | None,
    certificate: Path | None,
    key: Path | None,
    save_map: Path | None,
    force: bool,
    as_json: bool,
    kinds: list[str] | None,
    max_shift: float,
    **choices: Any,
) -> None:
    """Write IN under other conventions, certified before it is handed over."""
    if kinds is not None:
        if choices["map"]:
            raise click.UsageError("Give --map or --kinds, not both.")
        choices["kinds"] = kinds
    choices |= {"max_shift": math.radians(max_shift), "force": force}
    job = partial(certify.rewrite, source, output, **choices)
    _write(job, output, certificate, key, save_map, force, as_json)


@click.command()
@click.option("-o", "--output", type=FILE, required=True, metavar="OUT", help="The file to write.")
@_writing
def canon(source: Path, output: Path, packages: dict[str, Path], **rest: Any) -> None:
    """Write the one description that every file equivalent to IN gives."""
    job = partial(certify.canon, source, output, packages=packages, force=rest["force"])
    _write(job, output, **rest)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE...")
@common.comparing
@common.jobs_option
@common.json_option
def group(paths: tuple[str, ...], as_json: bool, **choices: Any) -> None:
    """Sort files into classes of the same mechanism."""
    result = certify.group(paths, **choices)
    if as_json:
        common.emit({"groups": result.groups, "undecided": result.undecided})
    else:
        shared = [members for members in result.groups if len(members) > 1]
        for number, members in enumerate(shared, 1):
            say(f"Group {number}:")
            for path in members:
                say(f"  {path}")
        for a, b, reason in result.undecided:
            say(f"UNDECIDED: {a} and {b}: {reason}")
        alone = len(result.groups) - len(shared)
        say(
            f"{sum(map(len, result.groups))} files, {len(result.groups)} mechanisms; {alone} files"
            " have no twin."
        )
    raise SystemExit(common.EXIT["undecided"] if result.undecided else 0)


@click.command()
@click.argument("path", type=FILE, metavar="FILE")
@click.option("-o", "--output", type=FILE, required=True, metavar="OUT", help="The file to write.")
@common.reading
def graph(path: Path, output: Path, **reading: Any) -> None:
    """Write the canonical graph of FILE as GraphML."""
    found = certify.graph(path, graphml=output, **reading)
    say(f"Wrote {output}: {found.number_of_nodes()} nodes, {found.number_of_edges()} edges.")


COMMANDS = [rewrite, canon, group, graph]
