"""Give meaning to numbers by their names, and by `--positions`, `--velocities` and `--rates`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from certify.transport.recordings.claims import Claims
from certify.transport.recordings.fields import Field, Slot
from certify.transport.recordings.joints import Named
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.vocabulary import Mention, Role, role_of, role_of_array, words_of


class Recogniser:
    """Claims what it can of each field.

    Attributes:
        patterns: The text before and after a joint's name, in each label that it has claimed.
    """

    def __init__(self, claims: Claims) -> None:
        self.claims = claims
        options = claims.joints.options
        self.stated: dict[str, Role] = {}
        for role, names in (
            (Role.POSITION, options.positions),
            (Role.VELOCITY, options.velocities),
            (Role.RATE, options.rates),
        ):
            for name in names:
                if self.stated.setdefault(name, role) != role:
                    raise Refusal(f"{name} is given two meanings. Keep one.")
        self.unused = set(self.stated)
        self.patterns: set[tuple[str, str]] = set()
        self._spelt_out = dict(self._spelt_out_patterns())

    def claim(self, field: Field) -> None:
        stated = self.stated.get(field.name)
        self.unused.discard(field.name)
        free = [slot for slot in field.slots if slot not in self.claims.outputs]
        groups: dict[tuple[Role, str, str], list[Named]] = defaultdict(list)
        for slot in free:
            if found := self._of_label(slot, stated):
                role, mention = found
                pattern = mention.before.casefold(), mention.after.casefold()
                groups[role, *pattern].append(Named(slot, mention))
        if (groups or stated) and not field.holds_numbers:
            raise Refusal(
                f"{field.name} should hold numbers, and holds {field.instead}. Store it as plain"
                f" numbers, or leave it out with --drop {field.name}."
            )
        for (role, before, after), group in groups.items():
            self.claims.put([entry.slot for entry in group], self.claims.joints.named(group, role))
            self.patterns.add((before, after))
        if not groups and len(free) == field.width and field.holds_numbers:
            self._claim_array(field, stated)

    def refuse_unused(self) -> None:
        """A misspelt name must not give a file that only looks converted."""
        if self.unused:
            example = min(self.unused).replace("{}", next(iter(self.claims.joints.a.joints), ""))
            raise Refusal(f"it has nothing named {example!r}.")

    def _spelt_out_patterns(self) -> Iterator[tuple[str, tuple[str, Mention]]]:
        """Each label that a pattern stands for, as written and in lower case."""
        patterns = [name for name in self.stated if "{}" in name]
        for spelling in (str.casefold, str):
            for pattern in patterns:
                before, _, after = pattern.partition("{}")
                for joint in self.claims.joints.a.joints:
                    mention = Mention(joint, before, joint, after)
                    yield spelling(f"{before}{joint}{after}"), (pattern, mention)

    def _of_label(self, slot: Slot, stated: Role | None) -> tuple[Role, Mention] | None:
        spelt_out = self._spelt_out.get(slot.label) or self._spelt_out.get(slot.label.casefold())
        if spelt_out:
            pattern, known = spelt_out
            self.unused.discard(pattern)
            return stated or self.stated[pattern], known
        mention = self.claims.finder.find(slot.label)
        if mention is None:
            return None
        if slot.label == slot.field:
            role = stated or role_of(mention.words)
        elif stated:
            role = stated if role_of(mention.words) else None
        else:
            role = role_of(mention.words | words_of(slot.field))
        return (role, mention) if role else None

    def _claim_array(self, field: Field, stated: Role | None) -> None:
        """Labels that name no joint may name anything, so only the user's word overrides them."""
        claims = self.claims
        if field.name == "ctrl" and not stated and field.width == len(claims.joints.a.actuators):
            claims.put(field.slots, claims.joints.controls(field.slots))
            return
        role = stated
        if not role and not field.labels:
            role = role_of_array(field.name, joints_are_named=bool(claims.order))
        lacks_order = claims.joints.map.is_change and not claims.order and field.width > 1
        if role and (field.width == claims.joint_count or lacks_order):
            claims.put_joints(field.slots, role)
        elif stated:
            raise Refusal(
                f"{field.name} has {field.width} numbers in a row, for {claims.joint_count} joints."
                f" Say what they are with --columns {field.name}=TERM,..."
            )
