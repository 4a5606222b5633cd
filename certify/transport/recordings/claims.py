"""The numbers of a recording that have been given a meaning so far."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from certify.report.wording import some
from certify.transport.recordings.fields import Content, Field, Slot
from certify.transport.recordings.joints import Joints, Named
from certify.transport.recordings.options import listed
from certify.transport.recordings.plan import Check, Linear, Output
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.vocabulary import JointFinder, Mention, Role, role_of, words_of


def matches(name: str, pattern: str) -> bool:
    """Letter case does not count, and `*` stands for any text."""
    literal = pattern.replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(name.casefold(), literal.casefold())


class Claims:
    """Each slot may be claimed once.

    Attributes:
        outputs: For each slot, what stands in its place in the output.
        order: The joints of arrays without labels, if the user or the recording names them.
    """

    def __init__(self, fields: Sequence[Field], joints: Joints) -> None:
        self.fields, self.joints = fields, joints
        self.finder = JointFinder(joints.a.joints)
        self.outputs: dict[Slot, list[Output]] = {}
        self.checks: list[Check] = []
        self.name_lists = [field for field in fields if self._lists_joints(field)]
        self.order = self._stated_order()

    @property
    def joint_count(self) -> int:
        return len(self.order or self.joints.a.joints)

    def is_free(self, field: Field) -> bool:
        return not any(slot in self.outputs for slot in field.slots)

    def put(self, slots: Sequence[Slot], outputs: Sequence[Output]) -> None:
        for slot in slots:
            if slot in self.outputs:
                raise Refusal(f"{slot} is given two meanings. Keep one.")
        spans_fields = len({slot.field for slot in slots}) > 1
        if len(outputs) > len(slots) and spans_fields:
            raise Refusal(f"B has more joints than the columns from {slots[0]} on can hold.")
        for at, slot in enumerate(slots):
            is_last = at == len(slots) - 1
            self.outputs[slot] = list(outputs[at:] if is_last else outputs[at : at + 1])

    def copy(self, slots: Sequence[Slot]) -> None:
        self.put(slots, [Output(Linear(slot), slot.label) for slot in slots])

    def put_joints(self, slots: Sequence[Slot], role: Role) -> None:
        """A run of all the joints, by their labels if those name them, and else by their order."""
        mentions = [self.finder.find(slot.label) for slot in slots]
        if any(mentions):
            outputs = self._by_mentions(slots, mentions, role)
        elif self.order:
            mentions = [self.finder.find(name) for name in self.order]
            outputs = _with_labels_of(slots, self._by_mentions(slots, mentions, role))
        elif self.joints.map.is_change:
            raise Refusal(
                f"{slots[0].field} does not name its joints, and a hand-written change gives no"
                " order. List them with --joints NAME,NAME,..."
            )
        else:
            outputs = _with_labels_of(slots, self.joints.in_order_of_a(slots, role))
        self.put(slots, outputs)

    def names_after(self, names: Sequence[str]) -> list[str]:
        """A list of joint names, as it describes the converted arrays."""
        slots = [Slot("the list of joints", at, name) for at, name in enumerate(names)]
        mentions = [self.finder.find(name) for name in names]
        return [output.label for output in self._by_mentions(slots, mentions, Role.MAGNITUDE)]

    def _by_mentions(
        self, slots: Sequence[Slot], mentions: Sequence[Mention | None], role: Role
    ) -> list[Output]:
        """A hand-written change leaves the joints that it does not name where and as they are."""
        named, others = [], []
        for slot, mention in zip(slots, mentions, strict=True):
            if mention and role_of(mention.words):
                named.append(Named(slot, mention))
            else:
                others.append(slot)
        if others and (not self.joints.map.is_change or self.joints.changes_units):
            names = [slot.label or (self.order or [])[slots.index(slot)] for slot in others]
            raise Refusal(f"the map has no joint named {some(names, 8)}.")
        outputs = self.joints.named(named, role)
        for slot in others:
            outputs.insert(slots.index(slot), Output(Linear(slot), slot.label))
        return outputs

    def _lists_joints(self, field: Field) -> bool:
        if field.content != Content.NAMES:
            return False
        words = words_of(field.name)
        if words & {"joint", "joints", "dof"}:
            return True
        is_of_bodies = words & {"body", "bodies", "link", "links"}
        return not is_of_bodies and any(name in self.joints.a.joints for name in field.labels)

    def _stated_order(self) -> list[str] | None:
        orders = {field.labels for field in self.name_lists}
        if self.joints.options.joints:
            orders.add(tuple(listed(self.joints.options.joints)))
        if len(orders) > 1:
            names = some([field.name for field in self.name_lists])
            raise Refusal(
                f"the joints are listed in two ways ({names}). Leave one out with --drop."
            )
        return list(orders.pop()) if orders else None


def _with_labels_of(slots: Sequence[Slot], outputs: Sequence[Output]) -> list[Output]:
    """Labels that name no joint, such as `q1`, stay in their places."""
    if len(outputs) > len(slots) and slots[0].label:
        return list(outputs)
    labels = [slot.label for slot in slots] + [""] * len(outputs)
    return [output._replace(label=label) for output, label in zip(outputs, labels, strict=False)]
