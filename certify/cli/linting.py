"""The command that finds the faults of one file."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

import certify
from certify import files
from certify.cli import common
from certify.cli.common import FILE, emit, say
from certify.errors import FileError
from certify.report.wording import counted, some


@click.command()
@click.argument("paths", type=FILE, nargs=-1, required=True, metavar="FILE...")
@common.reading
@common.json_option
def lint(paths: tuple[Path, ...], as_json: bool, **reading: Any) -> None:
    """Find the faults that a file shows by itself. Exits 1 if there are any."""
    results: list[files.Json] = []
    for path in paths:
        result: files.Json = {"path": str(path), "faults": [], "notes": [], "error": None}
        results.append(result)
        try:
            faults = certify.lint(path, notes=True, **reading)
        except FileError as error:
            say(f"Error: {error}", err=True)
            result["error"] = str(error)
            continue
        for fault in faults:
            result["notes" if fault.is_note else "faults"].append(fault.to_json())
            if not as_json:
                _show(fault)
    count = sum(len(result["faults"]) for result in results)
    read = sum(not result["error"] for result in results)
    if as_json:
        emit({"files": results})
    else:
        say(f"{counted(count, 'fault')} in {counted(read, 'file')}.")
    sys.exit(common.UNUSABLE if read < len(results) else int(count > 0))


def _show(fault: certify.Fault) -> None:
    label = f"note: {fault.rule}" if fault.is_note else fault.rule
    say(f"{fault.source}: [{label}] {fault.part}: {fault.message}.")
    if fault.others:
        say(f"  Likewise at {some(fault.others, 6)}.")
    say(f"  {'To be safe' if fault.is_note else 'Likely fix'}: {fault.fix}.")


COMMANDS = [lint]
