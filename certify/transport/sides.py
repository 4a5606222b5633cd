"""What a map records of each robot's arrays, and of the frames that change between the two."""

from __future__ import annotations

import numpy as np

from certify import spatial
from certify.core.alignment import Alignment, View
from certify.core.gauge.correspondence import Base, Frames, Side
from certify.core.kernel.comparison import Comparison
from certify.core.model.mechanism import Mechanism
from certify.formats.description import Description
from certify.spatial import Array
from certify.transport.orders import ordered_links

#: Frames closer than this, in metres and radians, differ only by the rounding of published files.
SAME_FRAME = 2e-5


def side_of(description: Description, order: str = "file") -> Side:
    mechanism = description.mechanism
    links = ordered_links(mechanism, order)
    ranges = {}
    for link in links:
        if link.joint.range and np.isfinite(link.joint.range).all():
            low, high = link.joint.range
            ranges[link.joint.name] = float(low), float(high)
    world_from_root = mechanism.links[_root(mechanism)].parent_from_link
    return Side(
        description.label,
        {link.joint.name: link.ref for link in links},
        tuple(link.joint.name for link in links if link.type == "slide"),
        tuple(actuator.name for actuator in mechanism.actuators for _ in actuator.ctrl),
        ranges,
        order,
        tuple(world_from_root[2, :3].tolist()),
    )


def root_turn(pair: Comparison) -> Array:
    """The turn of the first free body that has limbs, or else of the world."""
    return spatial.tidy(_root_change(pair)[:3, :3])


def frames_of(alignment: Alignment) -> Frames:
    pair = alignment.pair
    world_shift = pair.witness.links[0].b_from_a[:3, 3]
    root_shift = _root_change(pair)[:3, 3]
    links_move = any(is_moved(_body_change(pair, index)) for index in pair.witness.links)
    return Frames(_base(alignment), spatial.tidy(root_shift), spatial.tidy(world_shift), links_move)


def is_moved(b_from_a: Array) -> bool:
    return not np.allclose(b_from_a, spatial.EYE4, rtol=0, atol=SAME_FRAME)


def _root(mechanism: Mechanism) -> int:
    """The first free link that has limbs, or else the world."""
    free = (index for index, link in enumerate(mechanism.links) if link.type == "free")
    return next((index for index in free if mechanism.children[index]), 0)


def _root_change(pair: Comparison) -> Array:
    links = pair.witness.links
    return links.get(_root(pair.a), links[0]).b_from_a


def _body_change(pair: Comparison, index: int) -> Array:
    """A link's frame sits at its joint, and a body's need not."""
    entry = pair.witness.links[index]
    link_from_body_a = spatial.pose(position=-pair.a.links[index].anchor_in_body)
    body_from_link_b = spatial.pose(position=pair.b.links[entry.b].anchor_in_body)
    return body_from_link_b @ entry.b_from_a @ link_from_body_a


def _base(alignment: Alignment) -> Base:
    if alignment.rearranged and not (alignment.a.reordered or alignment.b.reordered):
        return "fixed"
    if _has_another_root(alignment.a) or _has_another_root(alignment.b):
        return "fixed"
    pair = alignment.pair
    root = _root(pair.a)
    if root and root in pair.witness.links:
        return "floating"
    if alignment.rearranged:  # A chain that hangs from its other end looks like this too.
        return "fixed"
    return "unattached" if pair.a.root_may_float and pair.b.root_may_float else "fixed"


def _has_another_root(view: View) -> bool:
    """Whether it was compared from another link than its file's root, or with that held still."""
    read, compared = view.read, view.compared
    return read.links[_root(read)].name != compared.links[_root(compared)].name
