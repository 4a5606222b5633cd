"""A value as its file writes it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from certify.core.model.part import Ref, Source

_LONGEST = 160


class Place(NamedTuple):
    """A value that a file may state, named as a `Gap` names it.

    Attributes:
        ref: A part or a `link` of the description's mechanism, or one of its `body` entries.
        key: As in a `Gap`. For a body's inertia, the centre of the mass that the files differ by.
        aspect: As in a `Gap`. An axis or a position also has `joint`, for where the joint is within
            its link, and `frame`, for where that link is. A size has `first`, for its first number.
    """

    ref: Ref
    field: str
    key: Hashable = None
    aspect: str = ""


class Quote(NamedTuple):
    source: Source
    text: str


def attributes(stated: Mapping[str, str], names: Iterable[str]) -> str:
    """Those of the attributes that an element states."""
    present = [name for name in dict.fromkeys(names) if name in stated]
    return shortened(" ".join(f'{name}="{stated[name].strip()}"' for name in present))


def shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
