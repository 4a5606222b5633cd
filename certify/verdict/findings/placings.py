"""Tell a joint that moved within its link from a link that moved with its joint."""

from __future__ import annotations

from certify import spatial
from certify.core.gauge import apply
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.spatial import Array

#: Below this share of a failure's size, what is left within the link is the rounding of a fit.
_NEGLIGIBLE = 0.1


def what_moved(pair: Comparison, failure: Finding) -> str:
    """The aspect `joint` if an axis or a position moved within its link, and else `frame`."""
    gap = failure.gap
    if failure.a is None or failure.b is None or gap.aspect == "frame":
        return "frame"
    index = failure.a.number
    if gap.field == "axis":
        axis_a = apply.axis_of(pair.witness, pair.a, index)
        within = spatial.norm(axis_a - pair.b.links[failure.b.number].axis)
    else:
        scale = max(pair.length(index), pair.length(pair.a.links[index].parent))
        within = spatial.norm(_off_the_axis(pair, index)) / scale
    return "joint" if within > _NEGLIGIBLE * gap.size else "frame"


def with_anchors(pair: Comparison, failure: Finding) -> Finding:
    """The kernel gives where each file puts B's link. If the joint moved in it, give the joints."""
    gap = failure.gap
    if gap.field != "parent_from_link" or failure.a is None or what_moved(pair, failure) == "frame":
        return failure
    index = failure.a.number
    pose = apply.pose_of(pair.witness, pair.a, index, pair.a.links[index].parent_from_link)
    return failure._replace(gap=gap._replace(a=spatial.apply(pose, _off_the_axis(pair, index))))


def _off_the_axis(pair: Comparison, index: int) -> Array:
    """From B's axis to A's anchor, in the frame of B's link. A slide has no anchor."""
    entry = pair.witness.links[index]
    link_b, anchor = pair.b.links[entry.b], entry.b_from_a[:3, 3]
    if link_b.type == "slide":
        return spatial.ORIGIN
    return anchor - (anchor @ link_b.axis) * link_b.axis
