"""Decide what an export does to each input and output of a network besides the two main ones."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from certify.errors import FileError
from certify.transport.layout import Change
from certify.transport.networks.annotations import Annotations

#: The check runs this many random observations in a row.
SAMPLES = 16

_OF_JOINTS = re.compile("joint|dof|qpos|qvel|action|torque|target", re.IGNORECASE)
_OF_BODIES = re.compile(r"body_\w+_w")


@dataclass(frozen=True)
class Plan:
    """What to build into a network.

    Attributes:
        before, after: The observation from B to A, and the action from A to B.
        inputs, outputs: The same for each port in the layout, if it is an input, or an output.
        joint_counts: How many joints the policy sees, and how many it drives.
        moves_frames: Some link, or the world, has another frame in B.
        dropped: The methods to leave out.
    """

    policy: Path
    before: Change
    after: Change
    inputs: Mapping[str, Change]
    outputs: Mapping[str, Change]
    annotations: Annotations
    joint_counts: frozenset[int]
    moves_frames: bool
    dropped: Collection[str] = ()

    def require_harmless(self, name: str, width: int, is_input: bool, is_memory: bool) -> None:
        """Refuse a port that the layout does not describe, if it may hold joints or frames."""
        if _OF_BODIES.fullmatch(name):
            may_change = self.moves_frames
        elif is_identity(self.before) and is_identity(self.after):
            may_change = False
        else:
            widths = {width, width / 2, width - 6, width - 7}
            may_change = width > 1 and bool(_OF_JOINTS.search(name) or widths & self.joint_counts)
            if is_memory:
                may_change = width in self.joint_counts and bool(_OF_JOINTS.search(name))
            elif is_input:
                may_change |= width >= min(self.joint_counts)
        if may_change:
            joints = json.dumps({"ports": {name: [{"term": "JointPositions"}]}})
            other = json.dumps({"term": "Untouched", "size": width})
            raise FileError(
                self.policy,
                f"its {'input' if is_input else 'output'} {name!r} may hold values that differ"
                f" between the robots. Say what it holds in one more --config file, such as"
                f" {joints}. If no convention changes it, its term is {other}.",
            )

    def wrong_sizes(self, takes: int, gives: int) -> FileError:
        return FileError(
            self.policy,
            f"it takes {takes} observation entries and gives {gives} actions, but the layout has"
            f" {len(self.before.offset)} entries and {self.after.inputs} actions.",
        )


@dataclass(frozen=True)
class Wrapped:
    """An exported network.

    Attributes:
        gap: Its largest gap from the transported original on random inputs, relative to the output.
        carried, kept: Its other ports, methods and entries that were converted, or left alone.
    """

    data: bytes
    gap: float
    carried: tuple[str, ...]
    kept: tuple[str, ...]


def is_identity(change: Change) -> bool:
    size = change.inputs
    is_square = size == len(change.offset) and not change.offset.any()
    return is_square and bool(np.allclose(change.matrix, np.eye(size), rtol=0, atol=1e-12))


def gap_between(wanted: np.ndarray, found: np.ndarray) -> float:
    if wanted.shape != found.shape:
        return np.inf
    apart = np.abs(wanted.astype(float) - found.astype(float)).max(initial=0.0)
    return float(apart / max(np.abs(wanted.astype(float)).max(initial=0.0), 1.0))
