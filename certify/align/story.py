"""A map tells a story: the edits that would turn A into B. The shortest story wins.

A story's length is counted in edits. A quantity that differs is about one edit, and up to one more
the larger its gap. A changed convention is about half of one, in files that otherwise keep their
conventions. Where most signs, zeros or frames differ anyway, changing one more only breaks ties.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

#: A joint's place or axis counts for more than a body's centre, since kinematics ranks first. It
#: counts for less than a centre and a moved frame together, which an edit to a joint would invent.
JOINT, QUANTITY = 1.3, 1.0

#: A joint that is both turned and shifted may still be one edit, so its lesser gap counts less.
SECOND_GAP = 0.3

#: A range, or anything else that pins a zero, counts for less than a reversed axis and its frame.
#: The size of its gap adds at most the second number.
PIN, PIN_BY_SIZE = 0.7, 0.25

#: A joint of A and one of B without a partner are two large edits: more than one turned axis.
EXTRA_JOINTS = 4.0

#: An inertia that is worked out from the link's colliders counts for this share: it repeats them.
DERIVED = 0.4

#: Stories whose lengths differ by less than this are close.
CLOSE = 0.3

#: A gap within the tolerance adds up to this much, so that the closest fit wins a tie.
WITHIN_TOLERANCE = 0.02

#: The shapes and sites of a link count for this much if any differs, and this much more each time
#: that their number doubles. Authors move and redraw them together.
_SHAPES, _TWICE_THE_SHAPES = 0.7, 0.4

#: The relative gap whose size adds half an edit.
_HALF_AN_EDIT = 0.15

#: Files keep a convention if the map changes it for no more than this share of the links.
_MOST_CHANGED = 0.4

Size = TypeVar("Size", Array, float)


class Conventions(NamedTuple):
    """A number for each convention: how often a map changes it, or what one change counts for."""

    signs: float
    zeros: float
    frames: float

    def length(self, prices: Conventions) -> float:
        return float(np.dot(self, prices))


#: What one change counts for where the files keep that convention, and where they do not.
KEPT, SCRAMBLED = Conventions(0.5, 0.7, 0.5), Conventions(0.002, 0.02, 0.001)


def prices_for(changes: Conventions, joints: int) -> Conventions:
    """What a change counts for, between files whose best map makes these changes."""
    most = max(_MOST_CHANGED * joints, 1)
    keeps_zeros = changes.zeros <= most
    keeps_signs = keeps_zeros and changes.signs <= most
    keeps_frames = changes.frames <= most
    return Conventions(
        KEPT.signs if keeps_signs else SCRAMBLED.signs,
        KEPT.zeros if keeps_zeros else SCRAMBLED.zeros,
        KEPT.frames if keeps_frames else SCRAMBLED.frames,
    )


def by_size(gap: Size) -> Size:
    """From 0 towards 1, steeply at first, so that near agreement counts for much."""
    return 1 - _HALF_AN_EDIT / (gap + _HALF_AN_EDIT)


def edits(gaps: Array, tolerance: float, weight: float = QUANTITY) -> Array:
    """What each of some relative gaps adds to a story."""
    return np.where(gaps > tolerance, weight + by_size(gaps), WITHIN_TOLERANCE / tolerance * gaps)


def shapes_edits(count: Size, largest_gap: Size) -> Size:
    """What the shapes and sites of one link add, if some of them differ."""
    length: Size = _SHAPES + _TWICE_THE_SHAPES * np.log2(1 + count) + by_size(largest_gap)
    return length


def faults_length(pair: Comparison, failures: Iterable[Finding]) -> float:
    """What the kernel's failures add to a story."""
    lengths: dict[Hashable, float] = {}
    shapes: dict[tuple[int, bool], list[Finding]] = {}
    derived_a, derived_b = derived_inertias(pair.a), derived_inertias(pair.b)
    for failure in failures:
        gap, link = failure.gap, _link_of_shape(pair, failure)
        if link is not None and failure.a and failure.a.kind == "load":
            continue  # A load's place only repeats the inertia.
        if link is not None:
            shapes.setdefault((link, gap.field == "mounts"), []).append(failure)
            continue
        size = by_size(_size_for_a_story(pair, failure))
        key: Hashable
        if gap.layer == Layer.KINEMATICS:
            key, length = (failure.a, failure.b, "place"), JOINT + size
        elif gap.layer == Layer.INERTIA:
            key, length = fault_of(failure), QUANTITY + size
            a, b = (ref and ref.number for ref in (failure.a, failure.b))
            if a in derived_a or b in derived_b:
                length *= DERIVED
        else:
            key, length = fault_of(failure), PIN + PIN_BY_SIZE * size
        lengths[key] = max(length, lengths.get(key, 0.0))
    for (link, is_moved), group in shapes.items():
        count = len({(failure.a, failure.b) for failure in group})
        largest = max(_size_for_a_story(pair, failure) for failure in group) if is_moved else 0.0
        lengths[link, is_moved] = shapes_edits(count, largest)
    return sum(lengths.values())


def derived_inertias(mechanism: Mechanism) -> set[int]:
    """The links whose inertia is worked out from shapes, of which some are compared too."""
    with_colliders = {geom.mounts[0].link for geom in mechanism.geoms}
    return {link for link in with_colliders if mechanism.links[link].inertia_from_geoms}


def _size_for_a_story(pair: Comparison, failure: Finding) -> float:
    """A joint's shift counts against its link's size, as that link's centre does."""
    if failure.a and failure.gap.field == "parent_from_link":
        link = failure.a.number
        reach = max(pair.length(link), pair.length(pair.a.links[link].parent))
        return failure.gap.size * reach / pair.length(link)
    return failure.gap.size if failure.gap.size >= 0 else float("inf")


def fault_of(failure: Finding) -> Hashable:
    """Failures are one fault if they are about one field of one part."""
    return failure.a, failure.b, failure.gap.field, failure.gap.key


def _link_of_shape(pair: Comparison, failure: Finding) -> int | None:
    """The link of B that carries the collider or the site that a failure is about, if it is."""
    if failure.gap.layer != Layer.CONTACT and failure.gap.field != "mounts":
        return None
    if failure.b and (mounts := pair.b[failure.b].mounts):
        return mounts[0].link
    if failure.a and (mounts := pair.a[failure.a].mounts):
        return pair.witness.links[mounts[0].link].b
    return None
