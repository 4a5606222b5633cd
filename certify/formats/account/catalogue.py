"""A format's reviewed lists: what cannot matter, and what is known of content that is not read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from certify.core.model.layers import Layer
from certify.core.model.unread import Bearing, Effect


def foreign(dialect: str, *layers: Layer, has_direction: bool = False) -> Effect:
    """The effect of content that only some tools read, and that holds no compared quantity."""
    return Effect(frozenset(layers), dialect, has_direction, Bearing.NONE)


def physical(
    *layers: Layer, has_direction: bool = True, bearing: Bearing = Bearing.SUPPLIES
) -> Effect:
    """The effect of content that may change compared quantities, whatever the other format."""
    return Effect(frozenset(layers), None, has_direction, bearing)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Content goes by its path, such as `joint/limit@effort`. Patterns are regular expressions.

    Attributes:
        cosmetic: Patterns of what cannot matter, with all that it holds.
        defaults: By path, the value that means the same as leaving it out.
        effects: By pattern, what content may do. The first pattern that fits counts.
        aliases: By path, the path under which another format says the same.
    """

    cosmetic: tuple[str, ...] = ()
    defaults: Mapping[str, str] = field(default_factory=dict)
    effects: Mapping[str, Effect] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)

    def is_cosmetic(self, path: str) -> bool:
        return bool(self._cosmetic.match(path))

    def can_matter(self, path: str, value: str) -> bool:
        if self.is_cosmetic(path):
            return False
        if not value and path in self._holders_of_defaults:
            return False
        return path not in self.defaults or normal(self.defaults[path]) != normal(value)

    def effect_of(self, path: str) -> Effect | None:
        for pattern, effect in self.effects.items():
            if re.match(f"({pattern})($|[/@])", path):
                return effect
        return None

    @cached_property
    def _cosmetic(self) -> re.Pattern[str]:
        return re.compile(f"({'|'.join(self.cosmetic) or '(?!)'})($|[/@])")

    @cached_property
    def _holders_of_defaults(self) -> set[str]:
        """Being there and empty, these say nothing."""
        steps = [path.split("/") for path in self.defaults]
        return {"/".join(path[:end]) for path in steps for end in range(1, len(path) + 1)}


def normal(value: str) -> str:
    """One spelling for each list of words, numbers and switches."""
    return " ".join(map(_normal_word, value.split()))


def _normal_word(word: str) -> str:
    try:
        return repr(float({"true": "1", "false": "0"}.get(word.lower(), word)) + 0.0)
    except ValueError:
        return word
