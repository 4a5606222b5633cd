"""Carry what a network's file says of the robot: ONNX metadata, and TorchScript's extra files."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from certify import numerals
from certify.errors import FileError
from certify.transport.configs.context import size_of
from certify.transport.moving import Mover
from certify.transport.policy_layout import PolicyLayout
from certify.transport.source import Source
from certify.transport.terms import readings

#: The keys that mjlab, BeyondMimic and Holosoma write, by what they hold.
_NAMES = ("joint_names", "dof_names")
_POSES = ("default_joint_pos", "default_dof_pos", "action_offset")
_MAGNITUDES = ("joint_stiffness", "joint_damping", "action_scale", "kp", "kd", "effort_limit")
_BODIES = ("body_names", "anchor_body_name")
_OF_TERMS = "observation_"


@dataclass(frozen=True)
class Annotations:
    """Carries entries by their names, and refuses any other that is about joints.

    Attributes:
        body_on_b: B's name for a body of A; None if that is not known.
        dropped: The entries to leave out.
    """

    policy: Path
    source: Source
    a: PolicyLayout
    b: PolicyLayout
    body_on_b: Callable[[str], str | None]
    dropped: Collection[str] = ()

    def carried(self, texts: Mapping[str, str]) -> dict[str, str]:
        """Each text is JSON, or a list joined by commas or by line breaks, or anything else."""
        values = {key: _parsed(text) for key, text in texts.items() if key not in self.dropped}
        moved = self._table(values)
        return {
            key: texts[key] if value == values[key] else _formatted(value, texts[key])
            for key, value in moved.items()
        }

    def _table(self, table: Mapping[str, Any]) -> dict[str, Any]:
        known = self._joints()
        lists = [table[key] for key in _NAMES if key in table]
        is_usable = lists and isinstance(lists[0], list) and set(map(str, lists[0])) <= known
        order = tuple(lists[0]) if is_usable else self.a.joints
        return {key: self._value(key, value, order) for key, value in table.items()}

    def _joints(self) -> set[str]:
        entries = self.source.entries("joints")
        return {block.a for block in entries.blocks} | {name for name, _ in entries.only_a}

    def _value(self, key: str, value: Any, order: tuple[str, ...]) -> Any:
        if isinstance(value, dict) and not self._joints() & value.keys():
            return self._table(value)
        words = value if isinstance(value, list) else [value]
        if key in _BODIES:
            bodies = [self.body_on_b(str(word)) for word in words]
            if None in bodies:
                raise self._refusal(key, "names bodies of A that cannot be found in B")
            return bodies if isinstance(value, list) else bodies[0]
        if key == "observation_terms_scale":
            return self._term_scales(words)
        if key.startswith(_OF_TERMS) or Mover(self.source, order).is_identity:
            return value
        if len(words) > 1 and set(map(str, words)) <= self._joints():
            return list(Mover(self.source, words).names_b)
        driven = tuple(name for name in order if name in self.a.driven)
        joints = next((x for x in (order, driven) if len(x) == len(words) > 1), None)
        if joints and all(map(_is_number, words)):
            mover = Mover(self.source, joints)
            if key in _POSES:
                return mover.positions(words)
            if key in _MAGNITUDES:
                return mover.plain(words)
            raise self._refusal(key, "has a number for each joint, of a kind that is not known")
        if len(self._joints() & set(re.findall(r"[\w/-]+", str(value)))) > 1:
            raise self._refusal(key, "speaks of A's joints in a form that is not known")
        return value

    def _term_scales(self, entries: list[Any]) -> list[Any]:
        """A term with a scale for each entry has them joined by semicolons."""
        by_name: dict[str, list[float]] = {}
        for term in readings(self.b.observation):
            size = size_of(term, self.b.joints, len(self.b.driven))
            by_name.setdefault(term.label, []).extend(term.scales(size).tolist())
        if not any(";" in str(entry) for entry in entries):
            return entries
        if len(by_name) != len(entries):
            raise self._refusal("observation_terms_scale", "is not for the layout's terms")
        return [
            ";".join(map(numerals.written, scales)) if ";" in str(entry) else entry
            for entry, scales in zip(entries, by_name.values(), strict=True)
        ]

    def _refusal(self, key: str, cause: str) -> FileError:
        return FileError(
            self.policy, f"its entry {key!r} {cause}. Leave it out with --drop {key}, if it may go."
        )


def _is_number(word: Any) -> bool:
    with suppress(TypeError, ValueError):
        float(word)
        return True
    return False


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), list | dict)
    return False


def _separator(text: str) -> str:
    return "," if "," in text else "\n"


def _parsed(text: str) -> Any:
    if _is_json(text):
        return json.loads(text)
    words = [word.strip() for word in text.strip().split(_separator(text))]
    return words if len(words) > 1 else text


def _formatted(value: Any, like: str) -> str:
    if _is_json(like):
        return json.dumps(value)
    words = value if isinstance(value, list) else [value]
    return _separator(like).join(x if isinstance(x, str) else numerals.written(x) for x in words)
