"""Words for the parts that a file leaves without a name. The JSON numbers them, as in `geom#3`."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from certify.core.model.mechanism import Mechanism
    from certify.core.model.part import Part, Ref

_NUMBERED = re.compile(r"\b(?:body|joint|geom|site|pair|tendon|equality|actuator|sensor)#\d+")


def is_unnamed(name: str) -> bool:
    return _NUMBERED.fullmatch(name) is not None


class Names:
    def __init__(self, robot: Mechanism) -> None:
        self.robot = robot

    def of(self, text: str) -> str:
        """A name or a sentence, with words in place of each numbered part."""
        return _NUMBERED.sub(lambda found: self._words.get(found[0], found[0]), text)

    @cached_property
    def _words(self) -> dict[str, str]:
        words: dict[str, str] = {}
        for body in self.robot.bodies:
            if is_unnamed(body.name) and body.source:
                words[body.name] = f"the body on line {body.source.line}"
        counts: Counter[tuple[str, str]] = Counter()
        for ref, part in self.robot.all_parts():
            holders = " and ".join(words.get(name, name) for name in self._holders(ref, part))
            counts[part.kind, holders] += 1
            if is_unnamed(part.name) and part.name not in words:
                words[part.name] = _described(part, holders, counts[part.kind, holders])
        return words

    def _holders(self, ref: Ref, part: Part) -> list[str]:
        """What a part acts on, or else the link that it is on."""
        if ref.kind == "joint":
            return [self.robot.links[ref.number].name]
        if part.refs:
            return [self.robot[target].name for target in part.refs[:2]]
        return [self.robot.links[mount.link].name for mount in part.mounts[:1]]


def _described(part: Part, holders: str, count: int) -> str:
    where = f" of {holders}" if holders else ""
    if part.kind == "geom" or count > 1:
        return f"{part.kind} {count}{where}"
    if part.kind in ("joint", "sensor"):
        return f"the {part.type} {part.kind}{where}"
    return f"the {part.kind}{where}"
