"""Find a joint's zero that moved, behind differences in all that is stated in its position.

Turning a body about its own hinge changes nothing but that hinge's zero. So the kernel blames the
range, the spring and the servo's control range, whose lines are unchanged.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from certify.align import parts
from certify.align.couplings import joints_behind
from certify.align.problem import Problem
from certify.align.story import fault_of
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding, audit
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.quantities import numbers_of
from certify.formats.quotes import Place
from certify.report.wording import angle, distance, some
from certify.verdict.findings.causes import Cause
from certify.verdict.findings.sides import Sides

#: The fields of a joint that hold its positions.
_POSITIONS = ("range", "spring_rest", "safety_range")


def with_moved_zeros(sides: Sides, causes: list[Cause], tolerance: float) -> list[Cause]:
    """The causes, with those that one moved zero accounts for made into one."""
    pair = sides[0].pair
    shifts = dict(_shifts(pair, causes, tolerance))
    if not shifts:
        return causes
    before = {fault_of(failure) for cause in causes for failure in cause.failures}
    after = _failures_with(pair, shifts, tolerance)
    remaining = set(map(fault_of, after))
    new = [x for x in after if fault_of(x) not in before and x.gap.layer != Layer.KINEMATICS]
    for link, shift in shifts.items():
        if any(_acts_on(pair.a, failure.a, link) for failure in new):
            continue  # Something else agrees with the zero as it is.
        mended = [cause for cause in causes if _is_mended(pair.a, cause, link, remaining)]
        entry = pair.witness.links[link]
        is_written_alike = abs(entry.offset + shift) <= tolerance * pair.span(Ref("joint", link))
        if len(mended) > 1 or (mended and is_written_alike):
            causes = [cause for cause in causes if not any(cause is x for x in mended)]
            causes.append(_merged(sides, mended, link, shift))
    return causes


def _shifts(pair: Comparison, causes: list[Cause], tolerance: float) -> Iterator[tuple[int, float]]:
    """The links of A whose zero is another in B, and whose positions are all off by one step."""
    for cause in causes:
        a, b, gap = cause.direct[0]
        if a is None or b is None or a.kind != "joint" or gap.field not in _POSITIONS:
            continue
        in_a, in_b = numbers_of(gap.a), numbers_of(gap.b)
        if not pair.witness.links[a.number].offset or not in_a or len(in_a) != len(in_b):
            continue
        steps = np.subtract(in_b, in_a)
        if np.ptp(steps) <= tolerance * pair.span(a):
            yield a.number, float(steps.mean())


def _failures_with(pair: Comparison, shifts: dict[int, float], tolerance: float) -> list[Finding]:
    """What would differ if the map had these zeros where the positions put them."""
    links = {
        link: entry._replace(offset=entry.offset + shifts.get(link, 0.0))
        for link, entry in pair.witness.links.items()
    }
    problem = Problem(pair.a, pair.b, tuple(pair.layers), tolerance)
    return audit(parts.completed(problem, Witness(links))[0], tolerance).failures


def _acts_on(robot: Mechanism, ref: Ref | None, link: int) -> bool:
    if ref is None or ref.kind in ("link", "options"):
        return False
    return link in joints_behind(robot, ref)


def _is_mended(robot: Mechanism, cause: Cause, link: int, remaining: set[Hashable]) -> bool:
    is_gone = remaining.isdisjoint(map(fault_of, cause.direct))
    return is_gone and not cause.places and _acts_on(robot, cause.direct[0].a, link)


def _merged(sides: Sides, causes: list[Cause], link: int, shift: float) -> Cause:
    pair = sides[0].pair
    first, *rest = sorted(causes, key=lambda cause: cause.direct[0].a != Ref("joint", link))
    is_hinge = pair.a.links[link].type == "hinge"
    step = angle(abs(shift)) if is_hinge else distance(abs(shift))
    left = some(list(dict.fromkeys(cause.direct[0].gap.quantity for cause in (first, *rest))))
    field = "axis" if is_hinge else "parent_from_link"
    joint_a = sides[0].view.as_read(Ref("joint", link))
    joint_b = sides[1].view.as_read(Ref("joint", pair.witness.links[link].b))
    return replace(
        first,
        consequences=[*first.consequences, *(x for cause in rest for x in cause.failures)],
        hint=f"the quoted pose moves the joint's zero by {step}, and leaves behind: {left}",
        places=(Place(joint_a, field, aspect="frame"), Place(joint_b, field, aspect="frame")),
    )
