"""Which joints of a map between differing mechanisms have a sign or a zero that nothing settles."""

from __future__ import annotations

import numpy as np

from certify import spatial
from certify.align.counterparts import CLOSED
from certify.align.joints import Seating
from certify.align.registration import Evidence
from certify.align.rough import RoughSearch
from certify.core.gauge.witness import Witness
from certify.spatial import Array

#: Below this cosine between two axes, their directions say little.
_ASKEW = 0.7

#: A landmark settles a zero if the joint moves it by this much a radian, relative to its link.
_SENSITIVE = 0.02

#: In radians, or in lengths of the link.
_NUDGE = 0.1

#: In tolerances: an offset this close to a pin is settled by it.
_AT_PIN = 2


def unsettled(rough: RoughSearch, witness: Witness) -> dict[int, set[str]]:
    """For links of A, which of `sign` and `zero` nothing that agrees speaks for."""
    problem, found = rough.problem, dict[int, set[str]]()
    for a, entry in witness.links.items():
        link_a, link_b = problem.a.links[a], problem.b.links[entry.b]
        if not link_a.is_scalar or link_a.type != link_b.type:
            continue
        pose_a = witness.links[link_a.parent].b_from_a @ link_a.parent_from_link
        lean = Seating(link_a, link_b, pose_a, link_b.parent_from_link).lean
        if problem.given_sign(a) is None and entry.sign * lean < _ASKEW:
            found.setdefault(a, set()).add("sign")
        if not _zero_is_settled(rough, witness, a):
            found.setdefault(a, set()).add("zero")
    return found


def _zero_is_settled(rough: RoughSearch, witness: Witness, a: int) -> bool:
    """Either a pin agrees, or something that agrees holds the link, and something its parent."""
    problem, entry, link = rough.problem, witness.links[a], rough.problem.a.links[a]
    pins = problem.pinned_offsets(a, entry.b, entry.sign)
    if any(abs(pin - entry.offset) <= _AT_PIN * problem.offset_slack(a) for pin in pins):
        return True
    motion = link.motion(link.ref + _NUDGE * problem.offset_slack(a) / problem.tolerance)
    in_parent = link.parent_from_link @ motion @ spatial.inverse(link.parent_from_link)
    if not _is_held(rough, witness, a, motion):
        return False
    carrier = problem.a.links[link.parent]
    turned_axis = in_parent[:3, :3] @ carrier.axis - carrier.axis
    moves_carrier = spatial.norm(turned_axis) + spatial.norm(in_parent[:3, 3]) > _NUDGE * _SENSITIVE
    return (carrier.type == "hinge" and moves_carrier) or _is_held(
        rough, witness, link.parent, in_parent
    )


def _is_held(rough: RoughSearch, witness: Witness, a: int, motion: Array) -> bool:
    """Whether a nudge of a joint's motion would move a landmark that is carried across."""
    entry = witness.links[a]
    registration = rough.registration(a, entry.b, entry.sign, with_parts=True)
    before, after = registration.distances(np.array([entry.b_from_a, entry.b_from_a @ motion]))
    is_closed = (before < CLOSED * rough.problem.tolerance) & (
        registration.evidence != Evidence.HINT
    )
    return bool((after[is_closed] > _NUDGE * _SENSITIVE).any())
