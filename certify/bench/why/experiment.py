"""What the three kinds of experiment share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, Protocol

from certify import spatial
from certify.bench.why.hybrids import Checked, Variant
from certify.bench.why.runs import Trial
from certify.bench.why.surplus import held_positions
from certify.core.gauge.map import JointMap
from certify.spatial import Array
from certify.transport.sides import frames_of, root_turn
from certify.transport.simulation import parts
from certify.transport.simulation.view import View

Kind = Literal["policy", "motion", "function"]


class Experiment(Protocol):
    """`unit` is that of its scores, and `notes` say what it has supplied or assumed so far."""

    kind: Kind
    unit: str

    @property
    def notes(self) -> Sequence[str]: ...

    def trial(self, variant: Variant) -> Trial:
        """It sees the robot through the map."""

    def by_position(self, variant: Variant) -> Trial | None:
        """It sees B as code without a map does. None if that makes no difference, or no sense."""


def _base_b_from_a(checked: Checked) -> Array:
    """Where a file fixes its base, the map relates the two worlds, and not the bases."""
    pair, frames = checked.alignment.pair, frames_of(checked.alignment)
    if frames.base != "fixed":
        return spatial.pose(root_turn(pair), frames.root_shift)
    world_from_a, world_from_b = (parts.world_from_base(x.model) for x in (checked.a, checked.b))
    return spatial.inverse(world_from_b) @ pair.witness.links[0].b_from_a @ world_from_a


def view_of(checked: Checked, variant: Variant) -> View:
    """How something that was made for A sees this robot."""
    alignment = checked.alignment
    if variant.side == "B":
        joints = {joint.a: joint for joint in alignment.joints}
        return View(joints, _base_b_from_a(checked), held_positions(alignment.b))
    is_held = any(surplus.suspect.finding for surplus in variant.removed)
    held = held_positions(alignment.a) if is_held else {}
    names = [link.joint.name for link in checked.a.mechanism.links if link.is_scalar]
    return View({x: JointMap(x, x, 1, 0.0) for x in names if x not in held}, held=held)
