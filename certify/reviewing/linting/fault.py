"""One fault, and how several of a kind are told as one."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from certify.files import Json


@dataclass(frozen=True)
class Fault:
    """Something in one file that its author is unlikely to have meant.

    Attributes:
        rule: `impossible-inertia`, `zero-inertia`, `placeholder-inertia`, `shape-inertia`,
            `left-right`, `keyframe`, `dialect` or `actuator-order`.
        source: The file and the line, or the prim.
        part: The name of the part at fault.
        others: Further parts that have the same fault, each with its line.
        is_note: It may be meant, or is too small to change the dynamics.
    """

    rule: str
    source: str
    part: str
    message: str
    fix: str
    others: tuple[str, ...] = ()
    is_note: bool = False

    def to_json(self) -> Json:
        """This fault's entry in the output of `certify lint --json`."""
        names = "rule", "source", "part", "message", "fix"
        return {name: getattr(self, name) for name in names} | {"others": list(self.others)}


def merged(faults: Iterable[Fault]) -> list[Fault]:
    """Faults of one rule with the same fix become one. Each pair of links stays apart."""
    groups: dict[tuple[str, str, bool], list[Fault]] = {}
    for fault in faults:
        cause = fault.part + fault.fix if fault.rule == "left-right" else fault.fix
        if fault.rule == "shape-inertia":
            cause = fault.message.partition(":")[0]
        groups.setdefault((fault.rule, cause, fault.is_note), []).append(fault)
    return [replace(first, others=tuple(map(_located, rest))) for first, *rest in groups.values()]


def _located(fault: Fault) -> str:
    return f"{fault.part} ({os.path.basename(fault.source)})"
