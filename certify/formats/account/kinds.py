"""The names by which users leave content out."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

#: The pattern that leaves out all unread content, and nothing that is read.
ALL_UNREAD = "*"


def is_named(kind: str, patterns: Iterable[str]) -> bool:
    """Whether one of a user's patterns fits a kind of content, or one of the steps of its name."""
    names = kind, *re.split("[/@]", kind), kind.partition(":")[0]
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in names)
