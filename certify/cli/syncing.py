"""The command that makes one description agree with another."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import certify
from certify import outputs
from certify.cli import common
from certify.cli.common import FILE, say
from certify.report import terminal
from certify.report.model import Equivalent, Undecided
from certify.report.wording import counted, some

if TYPE_CHECKING:
    from certify.edit.sync import Sync

_INCOMPLETE = 1


def _numbers(_context: object, _option: object, entries: tuple[str, ...]) -> list[int] | None:
    words = [word.strip() for entry in entries for word in entry.split(",")]
    if not all(word.isdecimal() for word in words):
        raise click.BadParameter("give the numbers that `certify check` prints, such as 1,3.")
    return list(map(int, words)) or None


@click.command()
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="OUT", help="Write the edited B to this file.")
@click.option("--in-place", is_flag=True, help="Edit B and its includes themselves.")
@click.option(
    "--finding",
    "findings",
    multiple=True,
    callback=_numbers,
    metavar="N,...",
    help="Take only these findings, by the numbers that check prints.",
)
@common.comparing
@common.matching
@click.option("--certificate", type=FILE, metavar="CERT", help="Also write a certificate.")
@common.key_option
@common.force_option
@common.json_option
def sync(
    a: Path,
    b: Path,
    output: Path | None,
    in_place: bool,
    certificate: Path | None,
    key: Path | None,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Edit B so that it agrees with A. Without -o or --in-place, print the edit as a diff.

    It takes every finding, or those of the layers in --only. Exits 1 if one cannot be written.
    """
    if output and in_place:
        raise click.UsageError("Give -o or --in-place, not both.")
    if certificate and not (output or in_place):
        raise click.UsageError("A certificate is about files. Give -o or --in-place too.")
    with outputs.guard(robot=output, certificate=certificate, force=force):
        result = certify.sync(a, b, output, in_place=in_place, force=force, **choices)
        is_signed = certificate is not None and isinstance(result.report, Equivalent)
        if certificate and is_signed:
            certify.sign(result.report, certificate, key)
    if as_json:
        common.emit(result.to_json())
    else:
        is_preview = not (output or in_place)
        if is_preview:
            _show_diff(result.diff)
        _show(result, is_preview)
        if certificate and is_signed:
            say(f"  certificate  {certificate}")
    if certificate and not is_signed:
        say("No certificate was written, since the files are not equivalent.", err=True)
    if result.report.verdict == "undecided":
        sys.exit(common.EXIT["undecided"])
    sys.exit(0 if result and is_signed == bool(certificate) else _INCOMPLETE)


def _show_diff(diff: str) -> None:
    """A terminal gets colours and no control characters. A pipe gets a patch that applies."""
    if not sys.stdout.isatty():
        click.echo(diff, nl=False)
        return
    for line in diff.splitlines():
        colour = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
        click.secho(terminal.printable(line.expandtabs()), fg=colour)


def _show(result: Sync, is_preview: bool) -> None:
    """Beside a diff, the summary goes to standard error."""
    report, aside = result.report, is_preview and bool(result.diff)
    say(_headline(result, is_preview), aside)
    for advice in result.advice:
        say(f"  {advice.place}  {advice.part}: {advice.text}")
    for what, parts, reason in result.left:
        where = f" of {some(parts)}" if parts else ""
        say(f"  not written  {what}{where}: {reason}", aside)
    if isinstance(report, Undecided):
        say(f"  reason       {report.reason}.", aside)
    for letter, joints in zip("AB", result.extra_joints, strict=True):
        if joints:
            say(f"  left alone   only {letter} has the joints {some(joints)}", aside)
    if result.diff and result.guessed:
        say(f"  guessed      nothing settles the sign or zero of {some(result.guessed)}.", aside)
        say("               Check those lines, or settle it with --map.", aside)
    if report.verdict == "different" and not result.advice and not is_preview:
        command = shlex.join(["certify", "check", report.a.path, report.b.path])
        say(f"  remaining    {counted(len(report.findings), 'finding')}; see: {command}")
    for path in result.written:
        say(f"  written      {path}")


def _headline(result: Sync, is_preview: bool) -> str:
    report = result.report
    if result.advice:
        return f"{report.b.path} cannot be edited. Write these values by hand:"
    state = f"{report.verdict.upper()}: {terminal.headline(report)}"
    if not result.diff:
        return f"Nothing {'to change' if result else 'was changed'}. {state}"
    if is_preview:
        return f"Nothing was written; use -o or --in-place. With this edit, {state}"
    return f"{'Synced in part' if result.left else 'Synced'}. {state}"


COMMANDS = [sync]
