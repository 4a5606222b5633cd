"""The formulas for numbers that belong to joints."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from certify.errors import CertifyError
from certify.report.wording import some
from certify.transport.recordings.fields import Slot
from certify.transport.recordings.maps import RecordingMap
from certify.transport.recordings.options import Options
from certify.transport.recordings.plan import Linear, Output
from certify.transport.recordings.ranges import Ranges, Seen
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.units import Scale, Units, scale_of
from certify.transport.recordings.vocabulary import Mention, Role, unit_in

#: Two ranges that agree to this are one unit for a velocity.
_SAME_UNIT = 1e-4

#: What arithmetic leaves of a zero, in the recording's units.
_NOISE = 1e-11


class Named(NamedTuple):
    """A number, and the joint that its label or its place gives it."""

    slot: Slot
    mention: Mention


class Joints:
    """Makes formulas, and remembers for which joints."""

    def __init__(self, map: RecordingMap, options: Options) -> None:
        self.map, self.options = map, options
        self.a, self.b = map.found.a, map.found.b
        stated = [*options.units, "degrees"] if options.degrees else options.units
        self.units = Units.parse(stated, list(self.a.joints))
        self.to_units = Units.parse(options.to_units, [*self.b.joints, *self.a.joints])
        self.ranges = Ranges(self.a)
        self.used: set[str] = set()

    @property
    def changes_units(self) -> bool:
        return bool(self.options.to_units) and self.to_units != self.units

    def in_order_of_a(self, slots: Sequence[Slot], role: Role) -> list[Output]:
        """An array of all of A's joints becomes one of all of B's."""
        pairs = dict(zip(self.a.joints, slots, strict=True))
        sources = {joint.b: joint.a for joint in self.map.found.joints}
        self._allow_unpaired([name for name in pairs if name not in self.map.partners], "A")
        self._allow_unpaired([name for name in self.b.joints if name not in sources], "B")
        outputs = []
        for name in self.b.joints:
            if name in sources:
                formula = self._formula(pairs[sources[name]], sources[name], role)
            else:
                formula = self._held(name, role)
            outputs.append(Output(formula, name))
        return outputs

    def named(self, entries: Sequence[Named], role: Role) -> list[Output]:
        by_joint = {entry.mention.joint: entry for entry in entries}
        if len(by_joint) < len(entries):
            raise Refusal(f"{entries[0].slot.field} names one joint twice.")
        outputs = []
        for joint in self.order_after(list(by_joint)):
            slot, mention = by_joint[joint]
            self._check_unit_in_name(slot, mention)
            label = mention.renamed(self.map.partners[joint].b)
            outputs.append(Output(self._formula(slot, joint, role), label))
        return outputs

    def order_after(self, joints: list[str]) -> list[str]:
        """Joints in A's order come out in B's. An order of the recording's own stays."""
        partners = self.map.partners
        self._allow_unpaired([name for name in joints if name not in partners], "A")
        paired = [name for name in joints if name in partners]
        is_in_order_of_a = joints == [name for name in self.a.joints if name in joints]
        if is_in_order_of_a and not self.map.is_change:
            return sorted(paired, key=lambda name: list(self.b.joints).index(partners[name].b))
        if {partners[name].b for name in paired} == set(paired):  # The map only swaps these names.
            return sorted(paired, key=lambda name: paired.index(partners[name].b))
        return paired

    def controls(self, slots: Sequence[Slot]) -> list[Output]:
        """MuJoCo's `ctrl`, which stays in the simulator's units."""
        pairs = {pair.b: pair for pair in self.map.found.actuators}
        if not len(pairs) == len(self.a.actuators) == len(self.b.actuators):
            raise Refusal(
                f"{slots[0].field} holds controls, and the map does not pair all the actuators."
                f" If they are joint targets, say --positions {slots[0].field}."
            )
        self.used.update(self.a.joints)
        sources = dict(zip(self.a.actuators, slots, strict=True))
        in_order = (pairs[name] for name in self.b.actuators)
        return [Output(Linear(sources[x.a], x.sign, x.offset), x.b) for x in in_order]

    def _allow_unpaired(self, names: list[str], side: str) -> None:
        if names and not self.options.allow_unpaired:
            raise Refusal(
                f"only {side} has {some(names, 8)}. With --allow-unpaired, joints that only A has"
                " are left out, and those that only B has stand where its file puts them."
            )

    def _held(self, joint_b: str, role: Role) -> Linear:
        if role == Role.MAGNITUDE:
            raise Refusal(f"a gain or the like is needed for {joint_b}, which only B has.")
        if role != Role.POSITION:
            return Linear(None)
        is_slide = joint_b in self.b.slides
        unit = self.to_units.of(joint_b, is_slide=is_slide) or self.units.of(is_slide=is_slide)
        scale = scale_of(unit or _natural(is_slide), joint_b, self.b)
        return Linear(None, offset=scale.value_of(self.b.joints[joint_b]))

    def _formula(self, slot: Slot, name: str, role: Role) -> Linear:
        joint = self.map.partners[name]
        if role == Role.MAGNITUDE:
            return Linear(slot)
        self.used.add(name)
        if role == Role.RATE:
            return Linear(slot, joint.sign)
        before, after = self._scales(name)
        ratio = before.factor / after.factor
        if role == Role.VELOCITY:
            return Linear(slot, joint.sign * ratio)
        if role == Role.ANY_VELOCITY:
            if not math.isclose(ratio, 1, rel_tol=_SAME_UNIT):
                raise Refusal(_velocity_question(slot, before, after))
            return Linear(slot, joint.sign)
        offset = after.value_of(joint.sign * before.zero + joint.offset)
        formula = Linear(slot, joint.sign * ratio, offset if abs(offset) > _NOISE else 0.0)
        is_stated = self.units.of(name, is_slide=name in self.a.slides) is not None
        self.ranges.seen.append(Seen(slot, name, before, is_stated, not formula.is_copy))
        return formula

    def _scales(self, name: str) -> tuple[Scale, Scale]:
        """A joint's unit in the input, and in the output."""
        name_b, is_slide = self.map.partners[name].b, name in self.a.slides
        unit = self.units.of(name, is_slide=is_slide) or _natural(is_slide)
        to_unit = self.to_units.of(name_b, name, is_slide=is_slide) or unit
        is_assumed = name in self.map.of_unknown_type and name not in self.units.by_joint
        if is_assumed and "degrees" in (unit, to_unit):
            raise CertifyError(
                f"This map does not say whether {name} turns or slides. Make one with `certify"
                f" map`, or say --units {name}=degrees or --units {name}=metres."
            )
        if unit.endswith("metres") and not to_unit.endswith("metres") and ".." not in to_unit:
            to_unit = unit  # Only its unit shows that this joint slides.
        return scale_of(unit, name, self.a), scale_of(to_unit, name_b, self.b)

    def _check_unit_in_name(self, slot: Slot, mention: Mention) -> None:
        unit = unit_in(mention.words)
        if unit is None:
            return
        before, after = self._scales(mention.joint)
        if before.unit != unit:
            raise Refusal(f"{slot} is in {unit}, by its name. Say --units {unit}.")
        if after.unit != unit:
            raise Refusal(f"{slot} would be in {after.unit}, against its name. Rename it first.")


def _natural(is_slide: bool) -> str:
    return "metres" if is_slide else "radians"


def _velocity_question(slot: Slot, before: Scale, after: Scale) -> str:
    return (
        f"{slot} is a velocity, and its joint's positions go from {before.unit} to {after.unit}."
        " Name the velocities with --velocities if their unit changes too, or else with --rates."
    )
