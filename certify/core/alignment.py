"""`Alignment`: how two mechanisms correspond, whether or not they are the same.

The kernel compares trees of one shape. So where one file has joints that the other lacks, each
mechanism is compared through a `View`, in which those joints are held still or cut off. That gives
two numberings of links and parts:

- **as read**, in `view.read`, `alignment.witness` and every argument that is not named `compared`;
- **as compared**, in `view.compared`, `alignment.pair` and the kernel's findings.

Without extra joints the two are the same. An alignment proves nothing: the kernel judges it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from certify import spatial
from certify.core.gauge import apply
from certify.core.gauge.map import JointMap
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import OPTIONS, Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Equality, Joint
from certify.spatial import Array


@dataclass(frozen=True, eq=False)
class View:
    """One mechanism as it was read, and as it is compared.

    Attributes:
        placing: Where each link's body and each part went. A held link shares its number with the
            link that carries it. What was cut off, or acts on an extra joint, is absent.
        joints: The number, as compared, of each joint that is not an extra one.
        held: The extra joints that are held still, each with its position.
        rearranged: What else was done to the tree, as a clause, such as giving it another root.
            Then a joint and the body that it carries as read may go to different links.
        reordered: Runs of hinges, from the top, that the other mechanism has in another order.
    """

    read: Mechanism
    compared: Mechanism
    placing: Witness
    joints: Mapping[int, int]
    held: Mapping[int, float] = field(default_factory=dict)
    rearranged: str | None = None
    reordered: tuple[tuple[int, ...], ...] = ()

    @staticmethod
    def of(mechanism: Mechanism) -> View:
        """The view that changes nothing."""
        joints = {index: index for index in range(len(mechanism.links))}
        links = {index: LinkMap(index, spatial.EYE4) for index in joints}
        parts = {
            ref: PartMap(ref.number) for ref, _ in mechanism.all_parts() if ref.kind != "joint"
        }
        return View(mechanism, mechanism, Witness(links, parts), joints)

    @property
    def extra(self) -> list[int]:
        """The links whose joints the other mechanism lacks, held or cut off."""
        return [index for index in range(len(self.read.links)) if index not in self.joints]

    @property
    def cut_off(self) -> list[int]:
        """The links that the other mechanism seems to lack altogether."""
        return [index for index in range(len(self.read.links)) if index not in self.placing.links]

    def as_compared(self, ref: Ref) -> Ref | None:
        """The number of a part, a `joint` or a `link` as compared; None if it takes no part."""
        if ref == OPTIONS:
            return ref
        if ref.kind == "joint":
            return Ref("joint", self.joints[ref.number]) if ref.number in self.joints else None
        if ref.kind == "link":
            entry = self.placing.links.get(ref.number)
            return None if entry is None else Ref("link", entry.b)
        return self.placing.image(ref)

    def as_read(self, compared: Ref) -> Ref:
        """The number as read of what a finding names. For a `link`, the first of its `members`."""
        return self._numbers_as_read[compared]

    @cached_property
    def _numbers_as_read(self) -> dict[Ref | None, Ref]:
        refs = [OPTIONS, *self.placing.parts]
        refs += [Ref("joint", index) for index in self.joints]
        refs += [Ref("link", index) for index in sorted(self.placing.links, reverse=True)]
        return {self.as_compared(ref): ref for ref in refs}

    def members(self, compared: int) -> dict[int, Array]:
        """The links that are compared as one, each with its pose in that one's frame."""
        entries = sorted(self.placing.links.items())
        return {index: entry.b_from_a for index, entry in entries if entry.b == compared}

    def followed_by(self, later: View) -> View:
        """This view and then `later`, which was made from the mechanism as compared here."""
        links = {}
        for index, first in self.placing.links.items():
            if second := later.placing.links.get(first.b):
                links[index] = LinkMap(second.b, second.b_from_a @ first.b_from_a)
        parts = {}
        for ref, entry in self.placing.parts.items():
            if image := later.placing.image(Ref(ref.kind, entry.b)):
                parts[ref] = PartMap(image.number)
        joints = {index: later.joints[n] for index, n in self.joints.items() if n in later.joints}
        held = {index: later.held[n] for index, n in self.joints.items() if n in later.held}
        return View(
            self.read,
            later.compared,
            Witness(links, parts),
            joints,
            {**self.held, **held},
            later.rearranged or self.rearranged,
            self.reordered,
        )


@dataclass(frozen=True, eq=False)
class Alignment:
    """Which link and part of A is which of B, and under which conventions.

    Attributes:
        pair: What the kernel judges: both mechanisms as compared, and the witness between those.
        guesses: For some links of A, which of `sign` and `zero` nothing settles.
        symmetries: How many discrete maps do as well, this one included.
        symmetries_complete: False if there were too many to try, so that there may be more.
        doubt: Why a map might exist although this one fails.
        charged_to: For a layer in which this map fails although another lets it agree, the later
            layer in which that other map fails instead. One moved joint is a shorter story than a
            moved body with all its shapes, even where kinematics alone cannot see the move.
    """

    a: View
    b: View
    pair: Comparison
    guesses: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    symmetries: int = 1
    symmetries_complete: bool = True
    doubt: str | None = None
    charged_to: Mapping[Layer, Layer] = field(default_factory=dict)

    @staticmethod
    def of(pair: Comparison) -> Alignment:
        """The alignment of two mechanisms that are compared as they were read."""
        return Alignment(View.of(pair.a), View.of(pair.b), pair)

    @property
    def has_extra_joints(self) -> bool:
        return bool(self.a.extra or self.b.extra)

    @property
    def trees_differ(self) -> bool:
        """Whether joints are extra or in another order. That is a difference by itself."""
        return self.has_extra_joints or bool(self.a.reordered or self.b.reordered)

    @property
    def rearranged(self) -> str | None:
        """What was done to either tree besides holding joints, as a clause."""
        return self.a.rearranged or self.b.rearranged

    @cached_property
    def witness(self) -> Witness:
        """The witness between the numbers as read. Extra joints are absent from it."""
        links, parts = {}, {}
        for index, entry in self.pair.witness.links.items():
            joint_a = self.a.as_read(Ref("joint", index))
            joint_b = self.b.as_read(Ref("joint", entry.b))
            links[joint_a.number] = entry._replace(b=joint_b.number)
        for ref, part_entry in self.pair.witness.parts.items():
            part_b = self.b.as_read(Ref(ref.kind, part_entry.b))
            parts[self.a.as_read(ref)] = part_entry._replace(b=part_b.number)
        return Witness(links, parts)

    @property
    def joints(self) -> tuple[JointMap, ...]:
        """Every hinge and slide that has a counterpart of its type, by name."""
        return joints_of(self.pair)

    def inverse(self) -> Alignment:
        """The same correspondence, from B to A."""
        pair = Comparison(self.pair.b, self.pair.a, self.pair.witness.inverse(), self.pair.layers)
        guesses = {self.witness.links[index].b: words for index, words in self.guesses.items()}
        return replace(self, a=self.b, b=self.a, pair=pair, guesses=guesses)

    def part_for_b(self, ref_a: Ref) -> Part:
        """A joint or other part of A, as B would state it: in B's conventions and numbers as read.

        Where B compares several links as one, a mount goes to the link that has it in B.

        Raises:
            KeyError: The part acts on an extra joint, or was cut off.
        """
        compared_a = self._compared(ref_a)
        if ref_a == OPTIONS:
            return apply.carried(self.pair.witness, self.pair.a, OPTIONS, self.pair.a.options)
        part = apply.part_of(self.pair.witness, self.pair.a, compared_a)
        if self.b.compared is self.b.read:
            return part
        ref_b = self.witness.image(ref_a)
        preferred = [mount.link for mount in self.b.read[ref_b].mounts] if ref_b else []
        return _as_read(self.b, part, preferred)

    def link_for_b(self, link_a: int) -> Link:
        """A paired link of A, in the frames of its counterpart in B and of that one's parent.

        Its inertia takes in A's held links, so it answers to all of B's `members` together.

        Raises:
            KeyError: Its joint is an extra one.
            ValueError: A tree was rearranged, so that the links have other parents.
        """
        if self.rearranged:
            raise ValueError(f"The links do not correspond one by one: {self.rearranged}.")
        joint_a = Ref("joint", link_a)
        link = apply.link_of(self.pair.witness, self.pair.a, self._compared(joint_a).number)
        parent_b = self.b.read.links[self.witness.links[link_a].b].parent
        if parent_b < 0:
            return link
        parent_from_compared = spatial.inverse(self.b.placing.links[parent_b].b_from_a)
        return replace(
            link,
            parent=parent_b,
            parent_from_link=parent_from_compared @ link.parent_from_link,
            joint=cast(Joint, self.part_for_b(joint_a)),
        )

    def _compared(self, ref_a: Ref) -> Ref:
        compared = self.a.as_compared(ref_a)
        if compared is None:
            raise KeyError(ref_a)
        return compared


def _as_read(view: View, part: Part, preferred_links: list[int]) -> Part:
    """A part that is given in a view's numbers and frames as compared, in those as read."""
    links = {}
    for index in (*sorted(view.placing.links, reverse=True), *preferred_links):
        entry = view.placing.links[index]
        links[entry.b] = LinkMap(index, spatial.inverse(entry.b_from_a))

    def number(ref: Ref) -> Ref:
        return ref if ref.number == apply.UNPAIRED else view.as_read(ref)

    groups = {role: frozenset(map(number, members)) for role, members in part.groups.items()}
    mounts = tuple(apply.mount_of(Witness(links), mount) for mount in part.mounts)
    moved = part.changed(refs=tuple(map(number, part.refs)), groups=groups, mounts=mounts)
    if isinstance(part, Equality) and part.relative_orientation:
        first, second = (links[mount.link].rotation for mount in part.mounts)
        held = first @ np.reshape(part.relative_orientation, (3, 3)) @ second.T
        moved = moved.changed(relative_orientation=tuple(held.ravel().tolist()))
    return moved


def joints_of(pair: Comparison) -> tuple[JointMap, ...]:
    """Every hinge and slide that the witness pairs with one of its type."""
    joints = []
    for index, entry in sorted(pair.witness.links.items()):
        link_a, link_b = pair.a.links[index], pair.b.links[entry.b]
        if link_a.is_scalar and link_a.type == link_b.type:
            offset = entry.offset + 0.0  # Never a negative zero.
            joints.append(JointMap(link_a.joint.name, link_b.joint.name, entry.sign, offset))
    return tuple(joints)
