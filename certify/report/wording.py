"""Phrases that several reports share."""

from __future__ import annotations

import math
from collections.abc import Sequence

from certify.numerals import shown


def some(names: Sequence[str], most: int = 4) -> str:
    """The first few names, and a count of the rest."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def abridged(text: str, most: int) -> str:
    """A sentence that ends in a colon and a list, with at most so many entries of that."""
    opening, colon, entries = text.rpartition(": ")
    return opening + colon + some(entries.split(", "), most) if colon else text


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count} {noun if count == 1 else plural or f'{noun}s'}"


def distance(metres: float) -> str:
    return shown(metres, "m", 3) if metres >= 0.9995 else shown(1000 * metres, "mm", 3)


def angle(radians: float) -> str:
    return shown(math.degrees(radians), "degrees", 3)
