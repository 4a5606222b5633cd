"""What unread content, and an open mounting, mean for a verdict.

The kernel gives no proof while unread content is unsettled. Here, a failure that such content could
explain is kept from being reported as a difference.
"""

from __future__ import annotations

import math

import numpy as np

from certify.core.kernel.comparison import Comparison
from certify.core.kernel.judge import Judgement
from certify.core.kernel.obligations import Finding
from certify.core.kernel.unread import Places, in_words
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.quantities import UNLIMITED, UNSTATED, Value, numbers_of
from certify.core.model.unread import Bearing, Unread
from certify.formats.pairing import Loaded

_ABSENT = UNSTATED, UNLIMITED, "missing", "the default"

#: In degrees. Less than this is rounding.
_LEAST_TURN = 0.05


def why_trees_may_differ(loaded: Loaded, judgement: Judgement, has_extras: bool) -> str | None:
    """Why neither the joints that were read nor anything on them can be held against each other."""
    a, b = loaded.a, loaded.b
    for side, other in ((a, b), (b, a)):
        for item in _unlike(side.mechanism, other.mechanism):
            if item.effect.bearing is Bearing.CHANGES and Layer.KINEMATICS in item.effect.layers:
                return in_words(item, "it may change the joints")
    differs = has_extras or any(x.gap.layer == Layer.KINEMATICS for x in judgement.failures)
    if differs and a.cuts != b.cuts and _has_loops(a.mechanism) and _has_loops(b.mechanism):
        joint = min(a.cuts ^ b.cuts)
        return (
            f"a loop is opened at the joint {joint!r} in one file, and may be opened elsewhere in"
            " the other. Give the joints of the loop the same names in both"
        )
    return None


def _has_loops(mechanism: Mechanism) -> bool:
    return any(equality.type in ("connect", "weld") for equality in mechanism.equalities)


def why_unread_hides(pair: Comparison, failure: Finding) -> str | None:
    """Why a failure may only be content that was not read. None if it shows a difference."""
    if not any(side.unread or side.left_out or side.unsupported for side in (pair.a, pair.b)):
        return None
    gap = failure.gap
    links_a, links_b = _links_of_both(pair, failure)
    for side, other, value, links in (
        (pair.a, pair.b, gap.a, links_a),
        (pair.b, pair.a, gap.b, links_b),
    ):
        places, is_absent = Places(side), _is_absent(value)
        for item in _unlike(side, other):
            bearing = item.effect.bearing
            could = bearing is Bearing.CHANGES or (bearing is Bearing.SUPPLIES and is_absent)
            if could and gap.layer in item.effect.layers and _is_on(item, places, links):
                cause = f"it may hold the {gap.quantity} that seems to differ"
                return in_words(item, cause, _way_out(gap.layer))
        if isinstance(value, str) and value == "missing":
            for layer, what in side.unsupported:
                if layer == gap.layer:
                    return f"the {gap.quantity} that seems to be missing may not be: {what}"
    return None


def _way_out(layer: Layer) -> str:
    if layer == Layer.KINEMATICS:
        return ""
    return f"Leave out the layer {layer} with --only"


def _unlike(side: Mechanism, other: Mechanism) -> list[Unread]:
    """Content that both files state can be the cause of no difference between them.

    What was left out on purpose is not absent either, where we know what it is about.
    """
    texts = {item.text for item in (*other.unread, *other.left_out)}
    known = [item for item in side.left_out if Layer.KINEMATICS not in item.effect.layers]
    return [item for item in (*side.unread, *known) if item.text not in texts]


def _is_absent(value: Value) -> bool:
    return value in _ABSENT if isinstance(value, str) else not any(numbers_of(value))


def _is_on(item: Unread, places: Places, links: set[int]) -> bool:
    if not item.anchors or any(anchor.kind == "world" for anchor in item.anchors):
        return True
    return any(places.link_of(anchor) in links for anchor in item.anchors)


def _links_of_both(pair: Comparison, failure: Finding) -> tuple[set[int], set[int]]:
    """The links that a failure is about, in A's numbers and in B's."""
    in_a, in_b = _links(pair.a, failure.a), _links(pair.b, failure.b)
    paired = [(a, entry.b) for a, entry in pair.witness.links.items()]
    return in_a | {a for a, b in paired if b in in_b}, in_b | {b for a, b in paired if a in in_a}


def _links(mechanism: Mechanism, ref: Ref | None) -> set[int]:
    if ref is None:
        return set()
    if ref.kind in ("link", "joint"):
        return {ref.number}
    part = mechanism[ref]
    return {mount.link for mount in part.mounts}.union(*(_links(mechanism, x) for x in part.refs))


def assumptions(loaded: Loaded, pair: Comparison) -> tuple[str, ...]:
    """Those of the files, and any turn against gravity of a root that is mounted as the other's."""
    world = pair.witness.links.get(0)
    is_open = loaded.a.mechanism.gravity is None or loaded.b.mechanism.gravity is None
    if world is None or not is_open or not loaded.as_read or loaded.settings.as_in_first_release:
        return loaded.assumptions
    down_a, down_b = (side.mechanism.gravity for side in loaded.as_read)
    if down_a is None or down_b is None:
        return loaded.assumptions
    degrees = math.degrees(math.acos(np.clip(world.rotation @ down_a @ down_b, -1.0, 1.0)))
    if not degrees > _LEAST_TURN:
        return loaded.assumptions
    name = (loaded.a if loaded.a.mechanism.gravity is None else loaded.b).path.name
    turn = f"the root of {name} is mounted turned by {degrees:.3g} degrees against gravity"
    return (*loaded.assumptions, f"{turn}; upright, as it is written, it would be loaded otherwise")
