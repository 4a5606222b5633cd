"""The orders in which simulators lay out a robot's hinges and slides."""

from __future__ import annotations

from collections import deque

from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.errors import UnknownNameError

ORDERS = ("file", "breadth-first", "alphabetical")


def joint_order(mechanism: Mechanism, order: str) -> list[str]:
    """The names of the hinges and slides, in one of `ORDERS`."""
    return [link.joint.name for link in ordered_links(mechanism, order)]


def ordered_links(mechanism: Mechanism, order: str) -> list[Link]:
    """The links that a hinge or a slide carries, in one of `ORDERS`."""
    if order not in ORDERS:
        raise UnknownNameError("order", order, ORDERS)
    links = list(mechanism.links)
    if order == "breadth-first":
        links = _breadth_first(mechanism)
    elif order == "alphabetical":
        links.sort(key=_joint_name)
    return [link for link in links if link.is_scalar]


def _breadth_first(mechanism: Mechanism) -> list[Link]:
    """Isaac Sim's order: level by level, with the joints on one link sorted by name.

    Isaac Sim documents no rule. This one gives the published orders of the G1, the T1 and ANYmal.
    """
    visited, waiting = [], deque([0])
    while waiting:
        index = waiting.popleft()
        visited.append(mechanism.links[index])
        children = mechanism.children[index]
        waiting.extend(sorted(children, key=lambda child: _joint_name(mechanism.links[child])))
    return visited


def _joint_name(link: Link) -> str:
    return link.joint.name
