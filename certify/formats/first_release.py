"""How to read files for a certificate of the first release, 0.2.0.

That release read less, and listed what it skipped. Its certificates are statements about the rest.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from certify.core.model.layers import Feature
from certify.formats.account.kinds import ALL_UNREAD
from certify.formats.format import USD, Format

#: Its words for content that is read now.
_KINDS = {
    "the physics scene's settings": "PhysicsScene",
    "collision groups": "PhysicsCollisionGroup",
}

_NEVER_IN_USD = frozenset(
    {
        *(Feature.SOLVER, Feature.CONTACT_PARAMETERS, Feature.FILTERS, Feature.MASKS),
        *(Feature.SCENE, Feature.DRIVE_TARGETS, Feature.SAFETY_LIMITS),
    }
)


def kinds_to_ignore(not_compared: Iterable[str]) -> list[str]:
    """What a certificate lists as not compared, and all that is still not read."""
    kinds = [ALL_UNREAD]
    for words in not_compared:
        if element := re.fullmatch(r"<(.*)> elements", words):
            kinds.append(element[1])
        elif words in _KINDS:
            kinds.append(_KINDS[words])
        elif re.fullmatch(r"\w+:[\w:]+", words):
            kinds.append(words)
    return kinds


def never_compared(a: Format, b: Format) -> frozenset[Feature]:
    """The features that it left out between these two formats, which can both state them now."""
    if USD in (a, b):
        return _NEVER_IN_USD
    return frozenset() if a == b else frozenset({Feature.GAZEBO_SURFACES})
