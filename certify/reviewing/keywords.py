"""Report a misspelt keyword as Python does, under the name of the function that the user called."""

from __future__ import annotations

from collections.abc import Iterable

from certify.formats.format import Reading


def require_reading(function: str, keywords: Iterable[str]) -> None:
    for keyword in keywords:
        if keyword not in Reading.__annotations__:
            raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}")
