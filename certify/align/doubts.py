"""`different` needs a reason why no map exists. A search that merely gave up is no such reason."""

from __future__ import annotations

from collections.abc import Sequence

from certify.align.couplings import joints_behind
from certify.align.exact import Attempt
from certify.align.problem import Problem
from certify.core.kernel.obligations import Finding
from certify.core.model.invariants import first_differing

#: A fitted gap below this many tolerances might be closed by a frame that spreads it better.
_MARGIN = 2


def why_no_map(problem: Problem) -> str | None:
    """The invariant that rules out every map, if one does."""
    name = first_differing(problem.a, problem.b, problem.layers, problem.tolerance)
    return name and f"no convention changes {name}, and that differs"


def reason_to_doubt(
    problem: Problem, attempt: Attempt | None, failures: Sequence[Finding]
) -> str | None:
    """Why a map might exist after all.

    Args:
        attempt: The best of the complete search.
        failures: Those of the nearest map.
    """
    if all(failure.gap.blurred for failure in failures):
        gap = failures[0].gap
        return (
            f"the {gap.quantity} of a slender link is off by {gap.size:.2g} of itself, which"
            " rounding a tensor to 6 digits could explain. Write it with more digits"
        )
    for found in (failures, attempt.audit.failures if attempt else ()):
        reasons = [_doubt_about(failure, problem, attempt) for failure in found]
        if reasons and all(reasons):
            return None if why_no_map(problem) else reasons[0]
    return None


def _doubt_about(failure: Finding, problem: Problem, attempt: Attempt | None) -> str | None:
    gap = failure.gap
    if gap.fitted and gap.size < _MARGIN * problem.tolerance:
        return (
            f"the {gap.quantity} is off by {gap.size:.2g} of its scale, too near the tolerance to "
            "rule out a map that fits better. Pass a smaller or a larger --tol"
        )
    if attempt is None:
        return None
    search, outlines = attempt.search, problem.outlines
    spans = failure.a in outlines[0].spanning or failure.b in outlines[1].spanning
    is_target = any(ref.kind == "target" for ref in (failure.a, failure.b) if ref)
    names_other_parts = gap.field in ("refs", "groups") or (is_target and not gap.field)
    if not (spans or (search.ambiguous and names_other_parts) or gap.field == "collides"):
        return None
    if not attempt.counted or search.ambiguous:
        return "there are too many symmetric parts to try every way of pairing them"
    if failure.a is None or not gap.fitted:
        return None
    links, loose = problem.a.links, search.proposer.loose
    if gap.field == "relative_orientation":
        for index in {mount.link for mount in problem.a[failure.a].mounts} & loose - {0}:
            return f"nothing but a weld fixes the frame of the round link {links[index].name}"
    for joint in joints_behind(problem.a, failure.a):
        if not problem.marks[0].pins[joint] and _hangs_on_any(problem, joint, loose):
            return (
                f"nothing but a tendon or an equality fixes the zero of {links[joint].joint.name},"
                " and no zero that we tried suits it"
            )
    return None


def _hangs_on_any(problem: Problem, index: int, links: set[int]) -> bool:
    while index >= 0 and index not in links:
        link = problem.a.links[index]
        index = -1 if link.type == "free" else link.parent
    return index >= 0
