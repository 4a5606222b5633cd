"""Whether names settle a correspondence, for users who want to rely on them."""

from __future__ import annotations

from certify.mechanism.model import Mechanism
from certify.verify.comparison import Comparison


def _names(mechanism: Mechanism) -> list[str]:
    """Per link, its joint's name or, failing that, its body's."""
    return [
        link.name if link.joint.name.startswith("joint#") else link.joint.name
        for link in mechanism.links[1:]
    ]


def unsettled(a: Mechanism, b: Mechanism) -> str | None:
    """Why the joints cannot be paired by name, or None."""
    own, theirs = _names(a), _names(b)
    if unnamed := [name for name in own + theirs if name.startswith("body#")]:
        return f"names do not settle the correspondence: {unnamed[0]} and its joint have no name"
    if lone := sorted(set(own) ^ set(theirs)):
        return (
            f"names do not settle the correspondence: {len(lone)} joint names, such as {lone[0]!r},"
            " are in one file only"
        )
    return None


def contradicted(pair: Comparison) -> str | None:
    """Why the correspondence that fits best is not the one that the names give, or None."""
    own, theirs = _names(pair.a), _names(pair.b)
    for index, name in enumerate(own, 1):
        entry = pair.witness.links.get(index)
        if entry and theirs[entry.b - 1] != name:
            return (
                f"names and structure disagree: A's {name!r} is where B has {theirs[entry.b - 1]!r}"
            )
    return None
