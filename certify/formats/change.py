"""An explicit change of conventions, drawn at random or written by a user."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from certify import spatial
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.errors import CertifyError, UnknownNameError
from certify.files import Json
from certify.formats.description import Description
from certify.spatial import Array

KINDS = ("axis", "zero", "order", "names", "frames")


@dataclass
class Change:
    """What to change. Whatever is absent stays as it is.

    Attributes:
        joints: Sign and offset by link: q_new = sign * q + offset.
        frames: By body, the pose of its new frame in its old one. Body 0 is the world.
        names: New names, by kind and old name.
        rename_all: Number every part afresh.
        shuffle: Reorder siblings, geoms, actuators, sensors, tendons and equalities.
        controls: `follow`: controls turn and shift with their joints. `keep`: they mean what they
            did.
        bake: Move zeros into the bodies' poses rather than into `ref`.
    """

    random: np.random.Generator
    joints: dict[int, tuple[int, float]] = field(default_factory=dict)
    frames: dict[int, Array] = field(default_factory=dict)
    names: dict[tuple[str, str], str] = field(default_factory=dict)
    rename_all: bool = False
    shuffle: bool = False
    controls: str = "follow"
    bake: bool = False

    def of(self, link: int) -> tuple[int, float]:
        return self.joints.get(link, (1, 0.0))

    def for_scene(self, robot: Description, scene: Description) -> Change:
        """The same signs, zeros and names, for another description that holds the same robot."""
        by_name = {robot.mechanism.links[link].joint.name: x for link, x in self.joints.items()}
        names = [link.joint.name for link in scene.mechanism.links]
        return replace(self, joints={n: by_name[x] for n, x in enumerate(names) if x in by_name})

    def number(self, kind: str, names: list[str]) -> None:
        """With `rename_all`, give these parts names that say nothing of the old ones or their
        order.
        """
        if self.rename_all:
            prefix = f"{kind[0]}{self.random.integers(16**3):03x}_"
            for name, number in zip(
                names, self.random.permutation(len(names)).tolist(), strict=True
            ):
                self.names[kind, name] = f"{prefix}{number}"

    def name(self, kind: str, name: str) -> str:
        return self.names.get((kind, name), name)


def random_change(
    description: Description,
    kinds: Collection[str],
    seed: int,
    flip_chance: float = 0.5,
    max_shift: float = math.radians(30),
    hold: Collection[str] = (),
) -> Change:
    """Each kind draws from its own stream, so it does the same whichever others are chosen.

    The joints named in `hold` keep their signs and zeros.
    """
    for kind in kinds:
        if kind not in KINDS:
            raise UnknownNameError("kind of rewrite", kind, KINDS)
    axis, zero, frames, rest = (np.random.default_rng([seed, n]) for n in range(4))
    mechanism = description.mechanism
    change = Change(rest, rename_all="names" in kinds, shuffle="order" in kinds)
    known = [link.joint.name for link in mechanism.links[1:]]
    for name in hold:
        if name not in known:
            raise UnknownNameError("joint to hold named", name, known)
    joints = [
        index
        for index, link in enumerate(mechanism.links)
        if link.is_scalar and not link.joint.is_piece and link.joint.name not in hold
    ]
    flips = axis.random(len(joints)) < flip_chance
    if len(joints) and flip_chance and not flips.any():
        flips[axis.integers(len(joints))] = True
    held = _held_zeros(mechanism)
    for index, flip in zip(joints, flips, strict=True):
        unit = 1.0 if mechanism.links[index].type == "hinge" else mechanism.link_scales[index]
        shift = zero.uniform(-max_shift, max_shift) * unit
        if "zero" not in kinds or index in held:
            shift = 0.0
        change.joints[index] = -1 if flip and "axis" in kinds else 1, shift + 0.0
    if "frames" in kinds:
        for body, placed in enumerate(mechanism.bodies):
            rotation = spatial.random_rotation(frames)
            if body == 0 and mechanism.gravity is not None:
                rotation = spatial.rotation_about(
                    mechanism.gravity, frames.uniform(-math.pi, math.pi)
                )
            position = frames.uniform(-0.5, 0.5, 3) * mechanism.link_scales[placed.link]
            change.frames[body] = spatial.pose(rotation, position)
    return change


def _held_zeros(mechanism: Mechanism) -> set[int]:
    """Joints whose zero is physical: a sensor clips about it, or a force law is tied to it."""
    waiting: list[Ref] = []
    for actuator in mechanism.actuators:
        waiting += actuator.refs if actuator.zero_of_length else ()
    for sensor in mechanism.sensors:
        waiting += sensor.refs if sensor.cutoff and "coordinate" in sensor.readout else ()
    held = set()
    while waiting:
        ref = waiting.pop()
        held |= {ref.number} if ref.kind == "joint" else set()
        waiting += mechanism[ref].refs
    return held


def written_change(description: Description, entries: list[Json]) -> Change:
    """`entries` are the joints of a document that follows the schema `change-v1`."""
    change = Change(np.random.default_rng(0))
    links = description.mechanism.links
    known = {link.joint.name: n for n, link in enumerate(links) if link.is_scalar}
    for entry in entries:
        name = entry["a"]
        if name not in known:
            raise UnknownNameError("hinge or slide", name, tuple(known))
        if known[name] in change.joints:
            raise CertifyError(f"The map names joint {name!r} twice. Keep one entry.")
        if "offsetDegrees" in entry and links[known[name]].type == "slide":
            raise CertifyError(f"Joint {name!r} slides. Give its offset in metres, as `offset`.")
        offset = entry.get("offset", math.radians(entry.get("offsetDegrees", 0)))
        change.joints[known[name]] = int(entry.get("sign", 1)), float(offset)
        if entry.get("b", name) != name:
            change.names["joint", name] = entry["b"]
    renamed = [change.name("joint", link.joint.name) for link in links if link.moves]
    if len(set(renamed)) != len(renamed):
        raise CertifyError("The map gives two joints the same name.")
    return change
