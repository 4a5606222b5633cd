"""`View`: how a policy that was made for robot A sees the model of robot B."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import mujoco

from certify import spatial
from certify.core.gauge.correspondence import Correspondence
from certify.core.gauge.map import JointMap
from certify.spatial import Array
from certify.transport.simulation import parts
from certify.transport.source import AnyMap, Source, source_of


@dataclass(frozen=True, eq=False)
class View:
    """A joint of A that is not among `joints` reads as if it stood in its default pose.

    Attributes:
        joints: q_b = sign * q_a + offset, by A's name.
        root_b_from_a: From the frame of A's base to that of B's, 4 x 4.
        held: Where joints that only B has are held, if not where its file writes them.
    """

    joints: Mapping[str, JointMap]
    root_b_from_a: Array = field(default_factory=lambda: spatial.EYE4)
    held: Mapping[str, float] = field(default_factory=dict)

    @staticmethod
    def by_name(joints: Sequence[str]) -> View:
        """The model is the policy's own robot."""
        return View.by_position(joints, joints)

    @staticmethod
    def by_position(joints_a: Sequence[str], joints_b: Sequence[str]) -> View:
        """As code without a map does it: the first joint is the first, with its sign and zero."""
        return View({a: JointMap(a, b, 1, 0.0) for a, b in zip(joints_a, joints_b, strict=False)})

    @staticmethod
    def through(map: AnyMap | Source) -> View:
        """Across anything that `Transport` takes, but for a mirror."""
        source = map if isinstance(map, Source) else source_of(map)
        entries = source.entries("joints")
        joints = {
            block.a: JointMap(block.a, block.b, int(block.matrix[0, 0]), float(block.offset[0]))
            for block in entries.blocks
        }
        turn = spatial.EYE3 if source.root is None else source.root
        held = {name: extra.default for name, extra in entries.only_b}
        return View(joints, spatial.pose(turn, source.root_shift), held)


def between_bases(source: Source, a: mujoco.MjModel, b: mujoco.MjModel) -> Source:
    """Where a file fixes its base, a map relates the worlds. A run needs it for the bases."""
    found = source.map
    if not isinstance(found, Correspondence) or not found.frames or found.frames.base != "fixed":
        return source
    b_from_a = spatial.pose(found.world, found.frames.world_shift)
    change = spatial.inverse(parts.world_from_base(b)) @ b_from_a @ parts.world_from_base(a)
    return replace(
        source, root=spatial.tidy(change[:3, :3]), root_shift=spatial.tidy(change[:3, 3])
    )
