"""`certify.why`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Unpack

from certify import files, outputs
from certify.bench.walking import trained
from certify.bench.why import gaps, ranking
from certify.bench.why.answer import Why
from certify.bench.why.deployment import Deployment, deployed
from certify.bench.why.experiment import Experiment
from certify.bench.why.hybrids import Checked
from certify.bench.why.inquiry import Inquiry
from certify.bench.why.remedy import with_remedy
from certify.bench.why.runs import Runs
from certify.bench.why.scoring import Score, Scoring, takes_seed
from certify.bench.why.sweeps import Sweeping
from certify.bench.why.walks import Walking
from certify.errors import CertifyError
from certify.files import Json, PathLike
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.report.model import Undecided
from certify.report.wording import some
from certify.transport.configs.reading import Config, configs_of
from certify.transport.simulation.walk import SECONDS
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request
from certify.workers import Progress

_STARTS = {"policy": 4, "motion": 3, "function": 4}
_MOST_STARTS = 1000


def why(
    a: PathLike,
    b: PathLike,
    policy: PathLike | Score | None = None,
    config: Config | Sequence[Config] = (),
    *,
    config_b: Config | Sequence[Config] = (),
    score: Score | None = None,
    command: Sequence[float] | None = None,
    seconds: float | None = None,
    starts: int | None = None,
    seed: int = 0,
    html: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    match: str = "auto",
    map: PathLike | Json | None = None,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    **reading: Unpack[Reading],
) -> Why:
    """Find which of the differences between A and B change what the robot does.

    With neither a policy nor a score, servos sweep the joints, and each difference is ranked by
    how far it moves the robot.

    Args:
        policy: A walking policy that was trained on A, as in `run`. A function counts as `score`.
        config: Its training configuration, which refers to A.
        config_b: The deployment's configuration, which refers to B.
        score: A function from a `mujoco.MjModel` with A's names, signs and zeros to a number. If it
            has a parameter named `seed`, it is called once for each start.
        command, seconds: As in `run`.
        starts: Of each robot. By default there are a few, and more while the gap is unclear.
        seed: The first start's.
        html: Write a page with a chart of the shares, and a replay of both robots.
        jobs: Worker processes. By default all cores, but a `score` runs in this process.
        scheduler: A Dask scheduler's address. Its workers must see the policy at the same path.
        progress: It is called with the runs made, and about how many there will be.
        match, map, packages, base, reading: As in `check`.

    Raises:
        CertifyError: A file or an argument cannot be used, or no joints could be paired.
    """
    if callable(policy) and score is None:
        policy, score = None, policy
    if callable(policy) or (policy is not None and score is not None):
        raise CertifyError("Give a policy or a score, not both.")
    configs = configs_of(config), configs_of(config_b)
    if policy is None and (any(configs) or command is not None or seconds is not None):
        raise CertifyError(
            "A configuration, a command and seconds are for a policy. Give --policy."
        )
    if starts is not None and not 2 <= starts <= _MOST_STARTS:
        raise CertifyError(f"Telling a gap from noise takes from 2 to {_MOST_STARTS:,} starts.")
    if policy is not None and base == "fixed":
        raise CertifyError("A walking policy needs a floating base. Leave out --base.")
    if score is not None and jobs is None:
        jobs = 1

    settings = Settings(packages or {}, "floating" if policy is not None else base, **reading)
    request = Request.of(None, TOLERANCE, match, settings.base, 0, map)
    with outputs.guard(page=html), closing(Runs(seed, jobs, scheduler, progress)) as runs:
        checked = _checked(a, b, settings, request)
        experiment: Experiment = Sweeping(checked) if score is None else Scoring(score)
        deployment = None
        if policy is not None:
            made = trained(policy, configs[0], checked.a)
            task = made.task(command, SECONDS if seconds is None else seconds)
            layout_b = deployed(made, configs[1], checked) if configs[1] else None
            if layout_b is not None:
                deployment = Deployment(made.layout, layout_b, checked, configs)
            experiment = Walking(checked, made, task, deployment, layout_b)
        changed_settings = tuple(deployment.suspects) if deployment else ()
        inquiry = Inquiry(checked, experiment, runs, changed_settings)
        count = starts or _STARTS[experiment.kind]
        if isinstance(experiment, Sweeping):
            answer = ranking.ranked(inquiry, experiment, count)
        else:
            is_random = score is None or takes_seed(score)
            answer = gaps.shared_out(inquiry, count if is_random else 1, is_random and not starts)
        answer = replace(
            answer,
            is_deployed=deployment is not None,
            configuration=changed_settings,
            warnings=(*answer.warnings, *_warnings(checked)),
            supplied=tuple(experiment.notes),
            runs=len(runs),
        )
        if not (checked.a.states_mounting or checked.b.states_mounting):
            base = settings.base
        choices = {"match": match, "map": map, "packages": packages, "base": base, **reading}
        answer = with_remedy(answer, checked, choices)
        if html is not None:
            from certify.bench.why.page import page

            files.write_atomically(html, page(answer, inquiry))
    return answer


def _checked(a: PathLike, b: PathLike, settings: Settings, request: Request) -> Checked:
    first, second = load(a, settings), load(b, settings)
    loaded = paired(first, second, settings)
    request = replace(request, counterexample=False)
    report = compare(loaded, request)
    if report.alignment is None or not report.joints:
        reason = getattr(report, "reason", "neither has a hinge or a slide")
        raise CertifyError(f"No joints of {first.label} and {second.label} were paired: {reason}.")
    return Checked(first, second, settings, request, loaded, report, report.alignment)


def _warnings(checked: Checked) -> list[str]:
    report, notes = checked.report, []
    if isinstance(report, Undecided):
        notes.append(f"check cannot list the differences: {report.reason}")
    if report.guesses:
        joints = some(list(report.guesses))
        notes.append(f"the map guesses a sign or a zero at {joints}; settle it with --map")
    return notes
