"""What a reader has not taken from a file."""

from __future__ import annotations

from dataclasses import dataclass

from certify.core.model.part import Source
from certify.core.model.unread import UNKNOWN, Anchor, Effect


@dataclass(frozen=True, kw_only=True)
class Leftover:
    """An element, an attribute, a prim or a schema.

    Attributes:
        kind: Its name in reports.
        path: Where it stands, in the terms of its format's catalogue.
        values: The path and the text of everything in it, in order.
        owners: What it belongs to. A joint goes by the name of its connection.
        effect: What it may do, if the reader knows better than the catalogue.
        fallback: What it may do, if the catalogue does not list it.
        scope: What the names that it mentions are prefixed with.
    """

    kind: str
    path: str
    values: tuple[tuple[str, str], ...]
    owners: tuple[Anchor, ...]
    source: Source
    effect: Effect | None = None
    fallback: Effect = UNKNOWN
    scope: str = ""
    why: str = ""


def remark(
    kind: str, text: str, effect: Effect, owner: Anchor, source: Source, why: str = ""
) -> Leftover:
    """Something that a reader has looked at and could not use. `text` is all that it says."""
    values = ((f"unused {kind}", text),)
    return Leftover(
        kind=kind, path="", values=values, owners=(owner,), source=source, effect=effect, why=why
    )
