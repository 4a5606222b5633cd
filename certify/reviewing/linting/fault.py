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
        rule: `impossible-inertia`, `zero-inertia`, `placeholder-inertia`, `left-right`,
            `keyframe` or `dialect`.
        source: The file and the line, or the prim.
        part: The name of the part at fault.
        others: Further parts that have the same fault, each with its line.
    """

    rule: str
    source: str
    part: str
    message: str
    fix: str
    others: tuple[str, ...] = ()

    def to_json(self) -> Json:
        """This fault's entry in the output of `certify lint --json`."""
        return vars(self) | {"others": list(self.others)}


def merged(faults: Iterable[Fault]) -> list[Fault]:
    """Faults of one rule with the same fix become one. Each pair of limbs stays its own."""
    groups: dict[tuple[str, str], list[Fault]] = {}
    for fault in faults:
        cause = fault.part if fault.rule == "left-right" else fault.fix
        groups.setdefault((fault.rule, cause), []).append(fault)
    return [replace(own, others=tuple(map(_located, rest))) for own, *rest in groups.values()]


def _located(fault: Fault) -> str:
    return f"{fault.part} ({os.path.basename(fault.source)})"
