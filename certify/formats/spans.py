"""Where each element and each comment lies in the bytes of a well-formed XML file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_MARKUP = re.compile(
    rb"""<!--(?P<comment>.*?)-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![^<>]*|(?P<closing></[^<>]*>)"""
    rb"""|<(?P<name>[^\s/>]+)(?:"[^"]*"|'[^']*'|[^>"'])*>""",
    re.DOTALL,
)


@dataclass
class Span:
    """One element, by its offsets in the file.

    Attributes:
        content: Where its start tag ends.
        closing: Where its end tag starts.
        comments_before: Those that lead up to it.
        comments_within: Those after its last child.
        comments_after: Those that follow it on its line, or, for the root, to the file's end.
    """

    name: bytes
    start: int
    content: int
    closing: int
    end: int
    comments_before: list[bytes] = field(default_factory=list)
    comments_within: list[bytes] = field(default_factory=list)
    comments_after: list[bytes] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        """Whether it is one tag that closes itself."""
        return self.content == self.end


def spans(data: bytes) -> list[Span]:
    """Every element, in the order of the file."""
    found: list[Span] = []
    unclosed: list[Span] = []
    comments: list[bytes] = []
    last: Span | None = None
    for markup in _MARKUP.finditer(data):
        if markup["comment"] is not None:
            if last and b"\n" not in data[last.end : markup.start()]:
                last.comments_after.append(markup["comment"])
            else:
                comments.append(markup["comment"])
        elif markup["closing"]:
            last = unclosed.pop()
            last.closing, last.end = markup.span()
            last.comments_within, comments = comments, []
        elif markup["name"]:
            end = markup.end()
            found.append(Span(markup["name"], markup.start(), end, end, end, comments))
            comments, last = [], found[-1] if markup[0].endswith(b"/>") else None
            if last is None:
                unclosed.append(found[-1])
    if found:
        found[0].comments_after += comments
    return found
