"""Content that a file states, that may matter, and that did not reach its mechanism."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from certify.core.model.layers import LAYERS, Layer
from certify.core.model.part import Source


class Anchor(NamedTuple):
    """A body, a joint or a geom that content belongs to or mentions, or the `world` as a whole."""

    kind: Literal["world", "body", "joint", "geom"]
    name: str = ""


WORLD = Anchor("world")


class Bearing(Enum):
    """What unread content can mean for the quantities that were read beside it."""

    #: Nothing: it is about something else.
    NONE = auto()
    #: It may hold a part or a value that seems to be absent or zero.
    SUPPLIES = auto()
    #: Any of those values may be another.
    CHANGES = auto()


@dataclass(frozen=True)
class Effect:
    """What a kind of content may do. The default is what must be feared of an unknown kind.

    Attributes:
        layers: Those that it may change. It does not count in a check that has none of them.
        dialect: A format without this dialect has no way to state it. None if any format might.
        has_direction: Its meaning may depend on a frame, or on a joint's direction or zero.
    """

    layers: frozenset[Layer] = frozenset(LAYERS)
    dialect: str | None = None
    has_direction: bool = True
    bearing: Bearing = Bearing.SUPPLIES


UNKNOWN = Effect()


@dataclass(frozen=True)
class Unread:
    """One element, attribute, prim or schema.

    Attributes:
        kind: Its name in reports, by which users can leave it out.
        text: All that it says, in a form that is the same where two files state it alike. It has
            no names of parts: those are its `anchors`.
        why: More on why it is not read, if its kind does not say enough.
    """

    kind: str
    text: str
    effect: Effect
    anchors: tuple[Anchor, ...]
    source: Source
    why: str = ""
