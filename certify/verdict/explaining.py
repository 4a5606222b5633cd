"""The report on a pair that differs: its findings, a counterexample, and why no map exists."""

from __future__ import annotations

from dataclasses import replace

from certify.align import doubts
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.report.model import Difference, Different
from certify.report.wording import counted
from certify.verdict import evidence, fingerprints
from certify.verdict.case import Case
from certify.verdict.findings import differences, extras, overview
from certify.verdict.findings.sides import Side


def different(case: Case, failures: list[Finding]) -> Different:
    """`failures` are those of the kernel that show a difference for certain."""
    fields = case.report_fields()
    misplaced = extras.misplaced(case.alignment, case.problem.given)
    fields["joints"] += tuple(misplaced)
    fields["guesses"] |= {joint.a: ("sign", "zero") for joint in misplaced}
    fields["notes"] += tuple(extras.notes(case.alignment))
    fields["notes"] += tuple(
        f"findings in {layer} are listed under {later}, since another map would let {layer} agree"
        f" and {later} differ instead"
        for layer, later in case.alignment.charged_to.items()
    )
    if case.request.joints and case.map_by_structure():
        fields["notes"] += ("the files are equivalent under another map than the given one",)
    example = None
    if case.gauge and case.request.counterexample:
        layers = {failure.gap.layer for failure in failures}
        example = evidence.counterexample(case.loaded, case.pair, case.gauge, layers)
    return Different(
        layers=_verdicts_by_layer(case, failures),
        differences=tuple(
            fingerprints.with_digest(_charged(difference, case), case.alignment)
            for difference in _differences(case, failures)
        ),
        counterexample=example,
        reason=_why_no_map(case),
        open_layers=_open_layers(case, failures),
        overview=overview.of(case.pair, case.problem.a, case.problem.b),
        **fields,
    )


def _differences(case: Case, failures: list[Finding]) -> list[Difference]:
    sides = (
        Side("A", case.loaded.a, case.alignment.a, case.pair),
        Side("B", case.loaded.b, case.alignment.b, case.pair),
    )
    found = differences.of_failures(sides, failures, case.problem.tolerance)
    if not case.is_as_read:
        return [*extras.findings(sides, case.alignment, case.problem.given), *found]
    if any(failure.gap.layer == Layer.KINEMATICS for failure in failures):
        return [*differences.mirror_image(case.pair, case.problem.tolerance), *found]
    return found


def _charged(difference: Difference, case: Case) -> Difference:
    """A layer that some map lets agree is never blamed. Its findings go to a later layer."""
    layer = Layer(difference.layer)
    return replace(difference, layer=str(case.alignment.charged_to.get(layer, layer)))


def _verdicts_by_layer(case: Case, failures: list[Finding]) -> dict[str, str]:
    alignment, judgement = case.alignment, case.judgement
    if case.is_as_read:
        is_whole = case.gauge is not None
    else:
        is_whole = not alignment.a.cut_off and not alignment.b.cut_off
    charged = alignment.charged_to
    differing = {charged.get(failure.gap.layer, failure.gap.layer) for failure in failures}
    unsettled = {failure.gap.layer for failure in judgement.failures} - charged.keys()
    unsettled |= {piece.layer for piece in judgement.unsupported}
    if alignment.trees_differ:
        differing.add(Layer.KINEMATICS)
    elif alignment.rearranged:
        unsettled.add(Layer.KINEMATICS)
    verdicts = case.by_layer("equivalent" if is_whole else "undecided")
    for layer in case.problem.layers:
        if layer in differing:
            verdicts[layer] = "different"
        elif layer in unsettled:
            verdicts[layer] = "undecided"
    return verdicts


def _open_layers(case: Case, failures: list[Finding]) -> tuple[str, ...]:
    certain = set(map(id, failures))
    layers = {x.gap.layer for x in case.judgement.failures if id(x) not in certain}
    layers |= {piece.layer for piece in case.judgement.unsupported}
    return tuple(str(layer) for layer in case.problem.layers if layer in layers)


def _why_no_map(case: Case) -> str:
    count_a, count_b = overview.joint_count(case.problem.a), overview.joint_count(case.problem.b)
    if count_a != count_b:
        return f"A has {counted(count_a, 'joint')} and B has {count_b}"
    among = " that keeps the given joints" if case.problem.given.binds else ""
    return doubts.why_no_map(case.problem) or f"every map{among} was tried, and none holds"
