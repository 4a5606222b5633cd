"""Make certified rewrites, and admit only those whose certificates hold."""

from __future__ import annotations

import math
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from certify.api import check
from certify.bench.plan import KINDS, Plan
from certify.bench.suite import Episode, Suite, suite_named
from certify.core.gauge.map import GaugeMap
from certify.edit.writing import rewrite_for_a_task
from certify.errors import CertifyError, FileError
from certify.files import Json
from certify.report.model import Equivalent, Undecided
from certify.verdict.certificate import seal
from certify.verdict.certificate.envelope import sign
from certify.verdict.verification import verify

#: Observations and actions must agree this closely under the map.
INTERFACE_TOLERANCE = 1e-6

#: Rewards add up over whole episodes, and their rounding with them.
_REWARD_TOLERANCE = 1e-3
_PRESERVED = ("bit-identical", "matched to rounding")


class RefusedError(Exception):
    """A case that may not be scored. The message is the reason."""


def seed_of(*labels: object) -> int:
    return zlib.crc32(repr(labels).encode())


@dataclass(frozen=True)
class Case:
    """One rewrite of one robot."""

    plan: Plan
    original: Path
    kinds: tuple[str, ...]
    number: int

    @property
    def path(self) -> Path:
        plan, name = self.plan, f"{'+'.join(self.kinds)}-{self.number}{self.original.suffix}"
        draw = f"seed{plan.seed}-flip{plan.flip_chance:g}-shift{math.degrees(plan.max_shift):g}"
        if held := suite_named(plan.suite).held_joints:
            draw += f"-hold{seed_of(*held):08x}"
        return (plan.given or plan.out / "rewrites" / draw) / self.original.stem / name

    @property
    def certificate(self) -> Path:
        return self.path.with_suffix(".cert.json")


def _rewritten(case: Case, path: Path) -> tuple[Equivalent, Json | None]:
    plan, seed = case.plan, seed_of(case.plan.seed, case.original.stem, case.number)
    held = suite_named(plan.suite).held_joints
    report = rewrite_for_a_task(
        case.original, path, case.kinds, seed, held, plan.flip_chance, plan.max_shift
    )
    if not isinstance(report, Equivalent):
        raise RefusedError(
            f"its rewrite is {report.verdict}: {getattr(report, 'reason', 'it differs')}"
        )
    return report, suite_named(plan.suite).claim(Episode(case.original, path, seed, report.map))


def make(case: Case) -> str | None:
    """Write the rewrite and its certificate unless both exist.

    Returns why that failed, if it did.
    """
    if case.path.exists() and case.certificate.exists():
        return None
    suite = suite_named(case.plan.suite)
    try:
        report, claim = _rewritten(case, case.path)
    except (RefusedError, CertifyError) as error:
        return str(error)
    if claim is not None:
        if claim["claim"] not in _PRESERVED:
            return (
                f"{suite.simulator} does not preserve this rewrite: its rollouts part by"
                f" {claim['gap']:.2g}"
            )
        additions = {"simulators": claim, "versions": suite.version()}
        amended = {
            key: report.evidence[key] | {suite.simulator: value} for key, value in additions.items()
        }
        report = seal.amended(report, evidence=report.evidence | amended)
    sign(report, case.certificate, case.plan.key)
    return None


def measure_kinds(plan: Plan, robots: list[Path]) -> dict[str, Json]:
    """For a simulator other than MuJoCo, each kind of rewrite's worst claim on a few robots."""
    if type(suite_named(plan.suite)).claim is Suite.claim:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        return {
            kind: max(
                (
                    _rewritten(Case(plan, robot, (kind,), 0), Path(folder, robot.name))[1] or {}
                    for robot in robots[:3]
                ),
                key=lambda claim: claim["gap"],
            )
            for kind in KINDS
        }


def preserved(suite: Suite, claims: dict[str, Json]) -> tuple[str, ...]:
    return tuple(x for x in suite.kinds if x not in claims or claims[x]["claim"] in _PRESERVED)


def admitted(case: Case, policy: str) -> GaugeMap:
    """The certified map of a case that may be scored."""
    plan, suite = case.plan, suite_named(case.plan.suite)
    for what, path in (("rewrite", case.path), ("certificate", case.certificate)):
        if not path.is_file():
            raise RefusedError(f"its {what} is missing: {path}")
    try:
        verified = verify(
            case.certificate,
            case.original,
            case.path,
            trust=[*plan.trust, *([f"{plan.key}.pub"] if plan.key else [])],
        )
    except CertifyError as error:
        raise RefusedError(f"its certificate cannot be read: {error}") from error
    if not verified:
        raise RefusedError(f"its certificate is rejected: {verified.reason}")
    report, gauge = verified.report, verified.map
    if left_out := [
        layer for layer, verdict in report["layers"].items() if verdict != "equivalent"
    ]:
        raise RefusedError(f"its certificate leaves out the layers {', '.join(left_out)}")
    claim = report["simulators"].get(suite.simulator, {}).get("claim", "none")
    if claim == "none" or (suite.simulator != "mujoco" and claim not in _PRESERVED):
        raise RefusedError(f"its certificate does not cover {suite.simulator}")
    if (version := report["versions"].get(suite.simulator)) != suite.version():
        raise RefusedError(
            f"its certificate is for {suite.simulator} {version}, and this is {suite.version()}"
        )
    try:
        _require_the_same_task(suite, policy, Episode(case.original, case.path, case.number, gauge))
    except FileError as error:
        raise RefusedError(f"the suite cannot use it: {error}") from error
    return gauge


def _require_the_same_task(suite: Suite, policy: str, episode: Episode) -> None:
    gauge = cast(GaugeMap, episode.gauge)
    if not (gap := suite.interface_gap(episode, gauge)) <= INTERFACE_TOLERANCE:
        raise RefusedError(
            f"the policy's interface is not preserved: under the map it differs by {gap:.2g}"
        )
    if not (gap := suite.reward_gap(policy, episode, gauge)) <= _REWARD_TOLERANCE:
        raise RefusedError(
            f"the reward changes under it, by {gap:.2g}. Name the joints that the reward reads in"
            " the suite's `held_joints`, and carry the start state across `Episode.gauge`"
        )


def recovered(case: Case, matching: str) -> GaugeMap:
    """The map that `check` finds from the two files alone."""
    report = check(case.original, case.path, match=matching)
    if isinstance(report, Equivalent):
        return report.map
    raise RefusedError(
        f"matching by {matching} declined:"
        f" {report.reason if isinstance(report, Undecided) else 'they differ'}"
    )
