"""The commands that measure and train policies. They need the extra `bench`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import click

from certify.cli import common
from certify.cli.common import FILE, say
from certify.errors import needing

_COUNT = click.IntRange(1)
_POSITIVE = click.FloatRange(0, 1000, min_open=True)


@click.command()
@click.argument("suite")
@click.argument("more_policies", nargs=-1, metavar="")
@click.option("--robots", type=FILE, metavar="DIR", help="The suite's robots.")
@click.option("--env", metavar="ID", help="For the suite gym: the environment, such as Ant-v5.")
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="P...",
    help="Policies to score: files, shipped names or MODULE:FUNCTION.",
)
@click.option(
    "--out", type=FILE, required=True, metavar="DIR", help="Where results go. Run again to resume."
)
@click.option("--conditions", callback=common.words, metavar="C,...", help="[default: all]")
@click.option(
    "--rewrites", type=_COUNT, default=10, show_default=True, help="Rewrites of each robot."
)
@click.option(
    "--episodes", type=_COUNT, default=4, show_default=True, help="Episodes on each rewrite."
)
@click.option("--limit", type=_COUNT, metavar="N", help="Use the first N robots, and N held out.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--repaired",
    callback=common.words,
    metavar="KIND,...",
    help="The rewrite that repairs face. [default: combined]",
)
@click.option("--flip-chance", type=click.FloatRange(0, 1), default=0.5, show_default=True)
@click.option(
    "--max-shift", type=click.FloatRange(0, 360), default=30, show_default=True, help="In degrees."
)
@click.option(
    "--given", type=FILE, metavar="DIR", help="Use these rewrites and certificates, and make none."
)
@common.key_option
@common.trust_option
@common.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
@common.json_option
def bench(
    more_policies: tuple[str, ...],
    env: str | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score policies on certified rewrites.

    SUITE is gym, reach, walk, unimal, modular or MODULE:CLASS. For walk, a policy is
    NETWORK,CONFIG,... and --robots may be one file.
    """
    from certify.cli.progress import progress

    with needing("bench"):
        from certify.bench import Plan, run
        from certify.bench.page import HEADINGS, finding, rows
    if (settings["suite"] == "gym") != (env is not None):
        raise click.UsageError("The suite gym needs --env, and no other takes it.")
    settings["suite"] += f":{env}" if env else ""
    settings["policies"] += more_policies
    settings["max_shift"] = math.radians(settings["max_shift"])
    plan = Plan(**settings)
    with progress("Scoring") as advance:
        results = run(plan, jobs=jobs, scheduler=scheduler, progress=advance)
    if as_json:
        common.emit(results)
        return
    for label, policy in results["policies"].items():
        say(f"{label} {finding(policy['conditions'])}")
        table = [
            [row[n] for n in (0, 1, 2, 3, 8, 9)]
            for row in (list(HEADINGS), *rows(policy["conditions"]))
        ]
        for name, *cells in table:
            say(
                f"  {name:<20}"
                + "".join(
                    cell.rjust(width) for cell, width in zip(cells, (8, 20, 10, 10, 9), strict=True)
                )
            )
    for condition, reason in {
        entry["condition"]: entry["reason"] for entry in results["refused"]
    }.items():
        say(f"Refused under {condition}, for example: {reason}")
    say(f"The report, with every refused case, is {plan.out / 'report.html'}")


@click.command()
@click.argument("family", type=click.Choice(["metamorph", "modumorph", "invariant"]))
@click.option("--robots", type=FILE, required=True, metavar="DIR", help="The UNIMAL robots.")
@click.option(
    "--out",
    type=FILE,
    required=True,
    metavar="DIR",
    help="Where the policy goes. Run again to resume.",
)
@click.option("--preset", type=click.Choice(["small", "paper"]), default="small", show_default=True)
@click.option(
    "--conventions",
    type=click.Choice(["fixed", "axis", "all", "canonical"]),
    default="fixed",
    show_default=True,
    help="Those of the files, randomised axes, all randomised, or the canonical ones.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--limit", type=_COUNT, metavar="N", help="Train on the first N robots.")
@click.option("--steps", type=_COUNT, help="The budget in control steps.")
@click.option("--environments", type=_COUNT, help="Episodes that run side by side.")
@click.option("--rollout", type=_COUNT, help="Steps of each between updates.")
@click.option(
    "--ramp",
    type=click.FloatRange(0, 1),
    help="Phase randomised conventions in over this share of the budget.",
)
@click.option("--optimiser", type=click.Choice(["adam", "soap"]), help="As published: adam.")
@click.option("--rate", type=_POSITIVE, help="The highest learning rate, as published: 0.0003.")
@click.option(
    "--input-scale",
    type=_POSITIVE,
    help="Scales the first weights and their rate, as published: 1.",
)
@click.option("--dropout", type=click.FloatRange(0, 1), help="On the embedding, as published: 0.1.")
@click.option("--mlp/--no-mlp", default=None, help="Embed each description with a small network.")
@click.option("--bias/--no-bias", default=None, help="Bias attention by how limbs are related.")
@click.option("--frame", type=click.Choice(["world", "limb"]), help="Of the invariant vectors.")
@click.option("--from", "start_from", metavar="POLICY", help="Fine-tune this policy.")
@click.option(
    "--teacher",
    metavar="POLICY",
    help="Also imitate this policy, across the change of conventions.",
)
@click.option(
    "--jobs", type=_COUNT, help="Cores that step the environments. [default: 1; for paper, all]"
)
@click.option("--threads", type=_COUNT, help="Likewise, for PyTorch on a CPU.")
@click.option("--device", help="Where to learn, such as cuda:1. [default: a GPU if there is one]")
@common.json_option
def train(as_json: bool, out: Path, **settings: Any) -> None:
    """Train a policy for the suite unimal with PPO, on a GPU if there is one."""
    from certify.cli.progress import progress

    with needing("bench"):
        from certify.bench.training import command
    with progress("Training") as advance:
        result = command.train(advance, out=out, **settings)
    if as_json:
        common.emit(result)
    else:
        say(
            f"Trained for {result['steps']:,} steps: {result['policy']}. The learning curve is"
            f" {out / 'curve.png'}."
        )


COMMANDS = [bench, train]
