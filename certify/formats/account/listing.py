"""Sets aside the unread content that the other format cannot state, and names all of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from certify.core.model.unread import Unread
from certify.formats.description import Description
from certify.formats.format import Format

#: More properties than this of one USD namespace are named by the namespace.
_MOST_OF_A_NAMESPACE = 2


def _can_state(format_: Format, item: Unread) -> bool:
    return item.effect.dialect is None or item.effect.dialect in format_.dialects


def within_reach_of(other: Format, description: Description) -> Description:
    """With only the unread content that a file of the other format could state too."""
    kept = tuple(item for item in description.mechanism.unread if _can_state(other, item))
    if len(kept) == len(description.mechanism.unread):
        return description
    return replace(description, mechanism=replace(description.mechanism, unread=kept))


def not_compared(a: Description, b: Description) -> Iterator[str]:
    """One phrase for each reason, with the kinds of content that it holds for."""
    counted: list[list[Unread]] = []
    for side, other in ((a, b.format), (b, a.format)):
        beyond = (item.kind for item in side.mechanism.unread if not _can_state(other, item))
        yield from _phrase(f"what {other.title} cannot state", beyond)
        counted.append([item for item in side.mechanism.unread if _can_state(other, item)])
    texts_a, texts_b = (Counter(item.text for item in items) for items in counted)
    items = [*counted[0], *counted[1]]
    unlike = {item.kind for item in items if texts_a[item.text] != texts_b[item.text]}
    yield from _phrase("unread content that differs", unlike)
    yield from _phrase("unread content that is alike in both", {x.kind for x in items} - unlike)
    yield from _phrase("left out on request", kinds_left_out(a, b))


def kinds_left_out(a: Description, b: Description) -> list[str]:
    return sorted({item.kind for item in (*a.mechanism.left_out, *b.mechanism.left_out)})


def _phrase(reason: str, kinds: Iterable[str]) -> list[str]:
    names = set(kinds)
    spaces = Counter(
        name.partition(":")[0] for name in names if name.count(":") and "/" not in name
    )
    crowded = {space for space, count in spaces.items() if count > _MOST_OF_A_NAMESPACE}
    names = {f"{x.partition(':')[0]}:*" if x.partition(":")[0] in crowded else x for x in names}
    return [f"{reason} ({', '.join(sorted(names))})"] if names else []
