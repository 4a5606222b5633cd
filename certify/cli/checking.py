"""The commands that compare descriptions and handle certificates."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import certify
from certify import files, outputs
from certify.cli import common
from certify.cli.common import FILE, emit, say
from certify.report import github, markup, next_steps, terminal
from certify.report.model import Equivalent, Report

if TYPE_CHECKING:
    from certify.reviewing.accepting import Accepted


@click.command()
@click.argument("a", type=FILE)
@click.argument("b", type=FILE, required=False)
@common.formatting
@click.option(
    "-o",
    "--output",
    type=FILE,
    metavar="CERT",
    help="Where the certificate goes. [default: A--B.cert.json]",
)
@click.option("--no-certificate", is_flag=True, help="Write no certificate.")
@common.key_option
@common.comparing
@common.matching
@click.option(
    "--html", type=FILE, metavar="FILE", help="Also write the report as one offline page."
)
@click.option("--rev", metavar="REV", help="Compare A as of this git revision with A as it is now.")
@common.passing
def check(
    a: Path,
    b: Path | None,
    as_json: bool,
    output: Path | None,
    no_certificate: bool,
    key: Path | None,
    html: Path | None,
    rev: str | None,
    accept: Path | None,
    fail_on: list[str] | None,
    form: str,
    everything: bool,
    **choices: Any,
) -> None:
    """Decide whether A and B are the same mechanism, and certify it or say what differs."""
    from certify.reviewing import accepting

    if (b is None) == (rev is None):
        raise click.UsageError("Give two files, or one file and --rev.")
    if output and no_certificate:
        raise click.UsageError("Give -o or --no-certificate, not both.")
    kinds = accepting.kinds_of_change(fail_on or ())
    written = {"page": html} if html else {}
    with outputs.guard(certificate=output, page=html):
        accepted = accepting.Accepted.read(accept) if accept else None
        if key:
            files.read_bytes(key)  # A mistyped key should not cost the wait for the verdict.
        report = certify.check(a, b, rev=rev, html=html, **choices)
        if isinstance(report, Equivalent) and not no_certificate and (output or not rev):
            written |= _signed(report, output, key)
    is_accepted = _is_accepted(report, accepted)
    if as_json or form == "json":
        emit(report.to_json())
    elif form == "text":
        common.show(report, everything, every_change=bool(kinds))
        for line in terminal.forbidden(report, kinds):
            say(f"  {line}")
        common.show_written(written)
        if not rev and not is_accepted:
            for line in next_steps.lines(report, choices):
                say(f"  {line}")
    elif form == "markdown":
        click.echo("\n".join(markup.markdown(report, common.limit(everything))))
    else:
        for line in github.within_limits([github.of_report(report, kinds, is_accepted)]):
            click.echo(line)
        say(f"{report.verdict.upper()}: {terminal.headline(report)}")
    sys.exit(accepting.exit_code(report, is_accepted, kinds))


def _signed(report: Report, output: Path | None, key: Path | None) -> dict[str, Path]:
    """A certificate that nobody asked for must not cost the verdict, as in a read-only folder."""
    path = output or Path(
        f"{Path(report.a.path).stem[:100]}--{Path(report.b.path).stem[:100]}.cert.json"
    )
    try:
        certify.sign(report, path, key)
    except outputs.OutputError as error:
        if output or key:
            raise
        say(f"No certificate was written. {error} Choose a place with -o.", err=True)
        return {}
    return {"certificate": path}


def _is_accepted(report: Report, accepted: Accepted | None) -> bool:
    if accepted is None or report.verdict != "different":
        return False
    if left := accepted.leaves(report):
        say(f"Not accepted: {'; '.join(left[:5])}.", err=True)
    else:
        say("Every difference is accepted. No certificate is issued.", err=True)
    return not left


@click.command()
@click.argument("certificate", type=FILE, metavar="CERT")
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@common.trust_option
@click.option(
    "--recheck", is_flag=True, help="Repeat every check from the files and the certified map."
)
@common.package_option
@common.json_option
def verify(certificate: Path, a: Path, b: Path, as_json: bool, **choices: Any) -> None:
    """Check that CERT is from a trusted key and covers exactly A and B. Exits 0 or 1."""
    result = certify.verify(certificate, a, b, **choices)
    if as_json:
        emit(
            {
                "valid": result.valid,
                "reason": result.reason,
                "report": result.report or None,
                "notRepeated": list(result.not_repeated),
            }
        )
    elif result:
        report = result.report
        layers = [layer for layer, verdict in report["layers"].items() if verdict == "equivalent"]
        say(f"VALID: {a} and {b} are equivalent{', rechecked' if choices['recheck'] else ''}")
        say(f"  layers       {', '.join(layers)}")
        say(f"  grade        {report['grade']}, tolerance {report['tolerance']:g}")
        say(f"  signed by    {result.signer[:16]}")
        for label, key in (("not compared", "notCompared"), ("assumed", "assumptions")):
            for text in report[key]:
                say(f"  {label:<13}{text}")
        for text in result.not_repeated:
            say(f"  not repeated {text}")
    else:
        say(f"REJECTED: {result.reason}.")
    sys.exit(0 if result else 1)


@click.command()
@click.argument("key", type=FILE)
def keygen(key: Path) -> None:
    """Write a new signing key to KEY, and its public half to KEY.pub."""
    say(f"Wrote {key} (keep it private) and {certify.keygen(key)} (give it to those who verify).")


@click.command()
@click.argument("report", type=FILE)
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@common.package_option
def replay(report: Path, a: Path, b: Path, packages: dict[str, Path]) -> None:
    """Step A and B from the counterexample in a saved --json REPORT. Exits 0 if it recurs."""
    example, recurs = certify.replay(report, a, b, packages=packages)
    say(
        f"{'REPRODUCED' if recurs else 'NOT REPRODUCED'}: the {example['quantity']} of"
        f" {example['b']}"
    )
    say(f"  recorded for A, in B's terms  {example['valueA']}")
    say(f"  recorded for B                {example['valueB']}")
    sys.exit(0 if recurs else 1)


@click.command()
@click.argument("pairs", type=FILE)
@click.option(
    "--out",
    "folder",
    type=FILE,
    required=True,
    metavar="DIR",
    help="The folder for the certificates.",
)
@common.key_option
@common.comparing
@common.jobs_option
@common.json_option
def batch(
    pairs: Path, folder: Path, key: Path | None, jobs: int | None, as_json: bool, **choices: Any
) -> None:
    """Check many pairs on all cores. PAIRS is a CSV file with two paths in each row."""
    from certify.cli.progress import progress

    with progress("Checking") as advance:
        results = certify.batch(pairs, folder, key=key, jobs=jobs, progress=advance, **choices)
    verdicts = [result["verdict"] for result in results]
    if as_json:
        emit({"results": results})
    else:
        uncertified = [result for result in results if result["verdict"] != "equivalent"]
        for result in uncertified:
            say(f"{result['verdict'].upper()}: {result['a']} and {result['b']}: {result['reason']}")
        say(f"{verdicts.count('equivalent')} of {len(results)} pairs are certified, in {folder}.")
    sys.exit(max((common.EXIT.get(verdict, common.UNUSABLE) for verdict in verdicts), default=0))


@click.command()
def demo() -> None:
    """Certify a disguised twin of a built-in robot, then catch a real change in another."""
    import tempfile
    from contextlib import chdir
    from importlib import resources

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in ("arm.xml", "arm_twin.xml", "arm_changed.xml"):
            Path(name).write_bytes(
                resources.files("certify.descriptions").joinpath(name).read_bytes()
            )
        say("One arm, written twice with other names, axes, zeros, order and frames:")
        twin = certify.check("arm.xml", "arm_twin.xml")
        common.show(twin)
        public = certify.keygen("demo.pem")
        certify.sign(twin, "twin.cert.json", "demo.pem")
        valid = certify.verify("twin.cert.json", "arm.xml", "arm_twin.xml", trust=[public])
        say(
            "  certificate "
            f" {'signed with a throwaway key, and verified' if valid else valid.reason}"
        )
        click.echo("\nThe same twin, after someone reversed one more axis and forgot its range:")
        changed = certify.check("arm.xml", "arm_changed.xml")
        common.show(changed)
    sys.exit(0 if valid and changed.verdict == "different" else common.INTERNAL)


COMMANDS = [check, verify, keygen, demo, replay, batch]
