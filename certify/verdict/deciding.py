"""From two loaded descriptions to a report: search, let the kernel judge, confirm or explain."""

from __future__ import annotations

import math
from dataclasses import replace

from certify.align import given
from certify.align.match import match
from certify.align.problem import Problem
from certify.core.alignment import Alignment, joints_of
from certify.core.kernel.judge import judge
from certify.core.model.layers import LAYERS
from certify.errors import CertifyError
from certify.files import Json
from certify.formats.pairing import Loaded
from certify.report.model import Equivalent, Report, Undecided
from certify.verdict import accounting, evidence
from certify.verdict.case import Case
from certify.verdict.certificate import seal
from certify.verdict.findings.unknowns import why_unknowable
from certify.verdict.request import Request


def compare(loaded: Loaded, request: Request, alignment: Alignment | None = None) -> Report:
    """The verdict, with its `alignment`. Giving an alignment spares the search."""
    return _verdict(_judged(loaded, request, alignment))


def problem_of(loaded: Loaded, request: Request) -> Problem:
    a, b = loaded.a.mechanism, loaded.b.mechanism
    if request.joints and request.matching == "names":
        raise CertifyError("Give a map or match by names, not both.")
    if request.matching == "names":
        fixed = given.by_names(a, b)
    else:
        entries = [
            (entry["a"], entry.get("b") or entry["a"], entry.get("sign"), _offset(entry))
            for entry in request.joints
        ]
        fixed = given.by_entries(a, b, entries, use_names=request.matching != "structure")
    return Problem(a, b, loaded.comparable(request.layers), request.tolerance, fixed)


def _offset(entry: Json) -> float | None:
    degrees = entry.get("offsetDegrees")
    return entry.get("offset") if degrees is None else math.radians(degrees)


def _judged(loaded: Loaded, request: Request, alignment: Alignment | None) -> Case:
    problem = problem_of(loaded, request)
    blocked = {**loaded.a.blocked, **loaded.b.blocked}
    for layer in problem.layers:
        if layer in blocked:
            raise blocked[layer]
    if alignment is None:
        readable = loaded.comparable(layer for layer in LAYERS if layer not in blocked)
        alignment = match(problem, readable)
    pair = alignment.pair
    judgement = judge(pair.a, pair.b, pair.witness, problem.layers, request.tolerance)
    return Case(loaded, request, problem, replace(alignment, pair=judgement.pair), judgement)


def _verdict(case: Case) -> Report:
    """Only the kernel's proof about the mechanisms as read leads to `equivalent`."""
    alignment, judgement = case.alignment, case.judgement
    if not case.is_map:
        return _undecided(case, f"the search returned no map: {judgement.failures[0].gap.a}")
    if judgement.proof and case.is_as_read:
        return _confirmed(case)
    if reason := _objection_to_names(case):
        report = _undecided(case, f"{reason}. Use --match auto to go by structure")
        return replace(report, joints=(), guesses={}, changes=())
    if reason := accounting.why_trees_may_differ(case.loaded, judgement, alignment.trees_differ):
        return _undecided(case, reason)

    certain, unknowable = [], []
    for failure in judgement.failures:
        reason = why_unknowable(case.pair, failure)
        if reason := reason or accounting.why_unread_hides(case.pair, failure):
            unknowable.append(reason)
        else:
            certain.append(failure)
    if certain and alignment.doubt:
        return _undecided(case, alignment.doubt)
    if certain or alignment.trees_differ:
        from certify.verdict.explaining import different

        return different(case, certain)
    if unknowable:
        return _undecided(case, unknowable[0])
    if reason := evidence.unsupported(case.loaded, case.problem.layers):
        return _undecided(case, reason)
    if judgement.unsupported and case.is_as_read:
        return _undecided(case, judgement.unsupported[0].what)
    remainder = "But for that, nothing differs; a map of signs and offsets cannot certify it"
    return _undecided(case, f"{alignment.rearranged}. {remainder}")


def _confirmed(case: Case) -> Report:
    """Every obligation holds. The pair is equivalent if the independent checks agree."""
    try:
        found = evidence.gathered(case.loaded, case.judgement, case.request.seed)
    except evidence.SimulationError as error:
        return _undecided(case, f"every obligation holds, but MuJoCo cannot run it: {error}")
    if found.objections:
        reason = f"the checks disagree: every obligation holds, but {found.objections[0]}"
        return _undecided(case, reason)
    residuals = case.judgement.residuals
    report = Equivalent(
        layers=case.by_layer("equivalent"),
        residuals={str(layer): residual.largest for layer, residual in residuals.items()},
        map=found.gauge,
        grade=found.grade,
        evidence=found.evidence,
        proof=case.judgement.proof,
        **case.report_fields(),
    )
    return seal.sealed(report)


def _undecided(case: Case, reason: str) -> Undecided:
    return Undecided(layers=case.by_layer("undecided"), reason=reason, **case.report_fields())


def _objection_to_names(case: Case) -> str | None:
    """Names that pair nothing, or that hide a map which holds, show no difference."""
    if case.request.matching != "names":
        return None
    fixed = case.problem.given
    if fixed.binds and not fixed.partners:
        return "names do not settle the correspondence: no joint name is in both files"
    if pair := case.map_by_structure():
        for joint in joints_of(pair):
            if not fixed.allows(joint.a, joint.b):
                return f"names and structure disagree: A's {joint.a!r} is where B has {joint.b!r}"
    return None
