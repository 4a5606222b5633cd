"""Newton's attributes that say something although they hold their defaults.

Newton takes its own attribute wherever that is written, and PhysX's only where it is not. So a
default that is written out cancels the PhysX value beside it.
"""

from __future__ import annotations

import re

from certify.core.model.layers import Layer
from certify.formats.account.catalogue import foreign
from certify.formats.format import USD_TOOLS
from certify.formats.usd.ledger import statements, text_of
from certify.formats.usd.prims import Prims

#: Each with its layer, and the names that it prevails over. The readers of the other such
#: attributes take a written default for a value, and notice the conflict themselves.
_PREVAILING = {
    "newton:contactMargin": (Layer.CONTACT, "physxCollision:restOffset"),
    "newton:contactGap": (Layer.CONTACT, "physxCollision:contactOffset"),
    "newton:maxHullVertices": (Layer.CONTACT, "physxConvexHullCollision:hullVertexLimit"),
    "newton:velocityLimit": (Layer.LIMITS, "physxJoint.*:maxJointVelocity"),
}

#: The texts with which a stage leaves a value to the engine.
_UNSET = (None, "inf", "-inf")


def note_all(prims: Prims) -> None:
    for prim in prims.all:
        for name, (layer, pattern) in _PREVAILING.items():
            if not prims.states(prim, name) or text_of(prim, name) not in _UNSET:
                continue
            for other, text in statements(prim):
                if re.fullmatch(pattern, other) and text not in (*_UNSET, "0"):
                    why = f"its default is written out, which in Newton cancels {other}"
                    prims.remark(prim, name, "default", foreign(USD_TOOLS, layer), why)
