"""Run a plan: make the rewrites, score the jobs that are not done yet, and write the results."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import certify
from certify import files
from certify.bench import jobs as work
from certify.bench import rewrites
from certify.bench.jobs import Job
from certify.bench.plan import CONDITIONS, KINDS, Plan
from certify.bench.suite import Suite, suite_named
from certify.errors import CertifyError, UnknownNameError, needing
from certify.files import Json
from certify.verdict.certificate import keys
from certify.workers import Progress, WorkerDiedError, spread

FORMAT = "certify.bench/1"
COLUMNS = ("policy", "condition", "robot", "rewrite", "episode", "score")


def run(
    plan: Plan,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Json:
    """Write `results.json`, `episodes.csv` and `report.html` into `plan.out`, and return the
    results.

    Args:
        jobs: Worker processes; None for all cores.
        scheduler: A Dask scheduler's address. Its workers must see the same paths and keys.
        progress: Called with the work done and the total.
    """
    with needing("bench"):
        from certify.bench import statistics
        from certify.bench.page import page
    is_chosen = bool(plan.conditions)
    plan, suite, advance = _checked(plan), suite_named(plan.suite), progress or (lambda *_: None)
    policies = {label: suite.policy(plan.robots, label) for label in plan.policies}
    robots = {label: _robots(plan, suite, policy) for label, policy in policies.items()}
    claims = rewrites.measure_kinds(plan, robots[plan.policies[0]][0])
    kept = rewrites.preserved(suite, claims)
    groups = {
        "": (),
        **{kind: (kind,) for kind in suite.kinds},
        "combined": tuple(kind for kind in KINDS if kind in kept),
        "all": kept,
        "repaired": tuple(kind for kind in KINDS if kind in (plan.repaired or kept)),
    }
    every = [
        Job(plan, label, policy, name, robot, groups[CONDITIONS[name].rewrite])
        for label, policy in policies.items()
        for name in plan.conditions or ()
        if is_chosen or CONDITIONS[name].treatment in ("nothing", *suite.treatments_for(policy))
        for robot in robots[label][name == "held-out"]
    ]
    unscored = {
        job: work.refusal(job, f"{suite.simulator} does not preserve this kind of rewrite")
        for job in every
        if CONDITIONS[job.condition].rewrite and not (job.kinds and set(job.kinds) <= set(kept))
    }
    cases = list(
        dict.fromkeys(
            case for job in every if job not in unscored and not plan.given for case in job.cases
        )
    )
    cases = [case for case in cases if not (case.path.exists() and case.certificate.exists())]
    total, unmade = len(cases) + len(every), {}
    for done, (case, reason) in enumerate(spread(rewrites.make, cases, jobs, scheduler), 1):
        unmade[case] = reason and str(reason)
        advance(done, total)
    waiting = [job for job in every if job not in unscored and not job.file.exists()]
    for done, (job, outcome) in enumerate(
        spread(work.perform, waiting, jobs, scheduler), total - len(waiting) + 1
    ):
        if isinstance(outcome, WorkerDiedError):
            unscored[job] = work.refusal(job, str(outcome))
        else:
            outcome["refused"] |= {
                str(case.number): unmade[case] for case in job.cases if unmade.get(case)
            }
            files.write_json(job.file, outcome)
        advance(done, total)

    def outcomes() -> Iterator[tuple[Job, Json]]:
        return (
            (job, unscored.get(job) or files.read_json(job.file, "bench-job-v1")) for job in every
        )

    files.write_atomically(plan.out / "episodes.csv", _table(outcomes()))
    settings = {
        name: getattr(plan, name)
        for name in ("suite", "rewrites", "episodes", "seed", "flip_chance", "max_shift")
    }
    results = {
        "format": FORMAT,
        "settings": settings | {name: list(groups[name]) for name in ("combined", "repaired")},
        "versions": {"certify": certify.__version__, suite.simulator: suite.version()},
        "kinds": claims,
        **statistics.summary(outcomes(), plan.seed),
    }
    files.write_json(plan.out / "results.json", results)
    files.write_atomically(plan.out / "report.html", page(results))
    return results


def _checked(plan: Plan) -> Plan:
    """The plan with its defaults filled in and its paths absolute, as workers need them."""
    suite = suite_named(plan.suite)
    rewritten = {"", "combined", "repaired", *suite.kinds}
    if "frames" in suite.kinds:
        rewritten.add("all")
    offered = [
        name
        for name, condition in CONDITIONS.items()
        if condition.treatment in suite.treatments and condition.rewrite in rewritten
    ]
    for what, names, known in (
        (f"condition in the suite {plan.suite} named", plan.conditions, offered),
        ("kind of rewrite", plan.repaired, KINDS),
    ):
        for name in names or ():
            if name not in known:
                raise UnknownNameError(what, name, list(known))
    policies = tuple(dict.fromkeys(plan.policies or filter(None, [suite.default_policy])))
    if not policies or min(plan.rewrites, plan.episodes, plan.limit or 1) < 1:
        raise CertifyError("A run needs a --policy, and at least one rewrite and one episode.")
    if not plan.given:
        keys.private_key(plan.key)
    for public in (*plan.trust, *([Path(f"{plan.key}.pub")] if plan.key else [])):
        keys.public_key(public)
    wanted = {"original", "do-nothing", *(plan.conditions or offered)}
    paths: Json = {
        name: Path(path).absolute()
        for name in ("out", "robots", "given", "key")
        if (path := getattr(plan, name))
    }
    return replace(
        plan,
        policies=policies,
        conditions=tuple(name for name in offered if name in wanted),
        repaired=plan.repaired and tuple(plan.repaired),
        trust=tuple(Path(path).absolute() for path in plan.trust),
        **paths,
    )


def _robots(plan: Plan, suite: Suite, policy: str) -> tuple[list[Path], list[Path]]:
    trained, held_out = (robots[: plan.limit] for robots in suite.robots(plan.robots, policy))
    if not trained or len({robot.stem for robot in trained}) < len(trained):
        raise CertifyError(
            f"The suite {plan.suite} needs robots with different file names in"
            f" {plan.robots or '--robots'}."
        )
    return trained, held_out


def _as_text(name: str) -> str:
    """A name that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{name}" if name.startswith(tuple("=+-@\t\r")) else name


def _table(outcomes: Iterator[tuple[Job, Json]]) -> Iterator[bytes]:
    yield (",".join(COLUMNS) + "\r\n").encode()
    for job, outcome in outcomes:
        text = io.StringIO()
        names = [_as_text(name) for name in (job.label, job.condition, job.robot.stem)]
        for number, scores in enumerate(outcome["returns"]):
            csv.writer(text).writerows([*names, number, *row] for row in enumerate(scores or ()))
        yield text.getvalue().encode(errors="replace")
