"""Account for every field: it is converted, is known to be untouched, or stops the command."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence

from certify.report.wording import some
from certify.transport.recordings import statements
from certify.transport.recordings.claims import Claims, matches
from certify.transport.recordings.fields import WHOLE_ROW, Content, Field, Slot
from certify.transport.recordings.joints import Joints
from certify.transport.recordings.maps import RecordingMap
from certify.transport.recordings.options import Options, listed
from certify.transport.recordings.plan import Check, Conversion, Linear, Output, Plan
from certify.transport.recordings.ranges import RangeCheck
from certify.transport.recordings.recognising import Recogniser
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.vocabulary import is_bookkeeping, is_cartesian


def plan_for(fields: Sequence[Field], map: RecordingMap, options: Options) -> Plan:
    plan = Plan()
    keep, drop = listed(options.keep), listed(options.drop)
    _refuse_unmatched(fields, keep, drop)
    rest = []
    for field in fields:
        if any(matches(field.name, pattern) for pattern in drop):
            plan.dropped.append(field.name)
        elif any(matches(field.name, pattern) for pattern in keep):
            plan.kept.append(field.name)
        else:
            rest.append(field)

    claims = Claims(rest, Joints(map, options))
    for field in rest:
        if field.holds_numbers and field.labels:
            claims.copy([x for x in field.slots if any(matches(x.label, name) for name in keep)])
    statements.apply(claims)
    recogniser = Recogniser(claims)
    for field in rest:
        if field.content != Content.NAMES:
            recogniser.claim(field)
    recogniser.refuse_unused()
    _refuse_unknown(claims, recogniser)
    _refuse_absent_joints(claims)
    map.found.require_settled(claims.joints.used)

    for field in rest:
        if field in claims.name_lists:
            plan.names[field.name] = claims.names_after(field.labels)
        elif claims.is_free(field):
            plan.untouched.append(field.name)
        elif conversion := _conversion(field, claims):
            plan.conversions[field.name] = conversion
        else:
            plan.dropped.append(field.name)
    _refuse_clashes(fields, plan)
    return plan


def _conversion(field: Field, claims: Claims) -> Conversion | None:
    """None if nothing is left of it."""
    outputs = []
    for slot in field.slots:
        outputs += claims.outputs.get(slot, [Output(Linear(slot), slot.label)])
    if not outputs:
        return None
    checks: list[Check] = []
    if not claims.joints.options.ignore_ranges:
        ranges = claims.joints.ranges
        seen = [entry for entry in ranges.seen if entry.slot.field == field.name]
        checks = [check for check in claims.checks if check.inputs[0].field == field.name]
        checks.append(RangeCheck(ranges, seen))
    name = outputs[0].label if field.is_column and len(outputs) == 1 else field.name
    return Conversion(name or field.name, field.slots, outputs, checks)


def _refuse_unmatched(fields: Sequence[Field], keep: list[str], drop: list[str]) -> None:
    names = [field.name for field in fields]
    labels = [label for field in fields for label in field.labels]
    for flag, patterns, known in (("--keep", keep, names + labels), ("--drop", drop, names)):
        for pattern in patterns:
            if not any(matches(name, pattern) for name in known):
                raise Refusal(f"{flag} {pattern} matches nothing. It has {some(names, 12)}.")


def _is_untouched(slot: Slot, field: Field, claims: Claims, recogniser: Recogniser) -> bool:
    map, name = claims.joints.map, slot.label or field.name
    mention = claims.finder.find(name)
    if field.content in (Content.EMPTY, Content.TEXT, Content.NAMES):
        return True
    if is_bookkeeping(name):
        return True
    if is_cartesian(name):
        return map.keeps_frames
    if claims.joints.changes_units:
        return False
    if map.is_change:  # It leaves the other joints alone, and those are named like its own.
        label = slot.label.casefold()
        like_a_joint = (label.startswith(x) and label.endswith(y) for x, y in recogniser.patterns)
        return field.holds_numbers and bool(label) and not mention and any(like_a_joint)
    is_renamed = mention is not None and mention.joint not in claims.joints.b.joints
    return map.keeps_numbers and not is_renamed


def _refuse_unknown(claims: Claims, recogniser: Recogniser) -> None:
    unknown = [
        (slot, field)
        for field in claims.fields
        for slot in field.slots
        if slot not in claims.outputs and not _is_untouched(slot, field, claims, recogniser)
    ]
    if not unknown:
        return
    names = list(dict.fromkeys(str(slot) if slot.label else slot.field for slot, _ in unknown))
    slot, field = unknown[0]
    if field.name == WHOLE_ROW:
        raise Refusal(f"nothing names its columns. {_advice_on_array(field, claims)}")
    reason = f"the map may change {some(names, 20)}, and nothing says how."
    if claims.joints.map.moves_base and any(is_cartesian(x.label or x.field) for x, _ in unknown):
        reason += " It turns or moves the base's frame, so places and directions change too."
    kept = shlex.quote(slot.label or field.name)
    other_ways = f"Or copy each as it is with --keep {kept}"
    if claims.is_free(field):
        other_ways += f", or leave it out with --drop {shlex.quote(field.name)}"
    raise Refusal(f"{reason} {_advice(unknown, claims)} {other_ways}.")


def _advice(unknown: list[tuple[Slot, Field]], claims: Claims) -> str:
    slot, field = unknown[0]
    if not field.holds_numbers:
        return f"{field.name} is not in a form that can be converted. Store it as plain numbers."
    if mention := claims.finder.find(slot.label):
        pattern = f"{mention.before}{{}}{mention.after}" if field.is_column else field.name
        return (
            f"Say what they are with --positions, --velocities or --rates {shlex.quote(pattern)}."
        )
    places = list(dict.fromkeys(slot.label for slot, _ in unknown if is_cartesian(slot.label)))
    if len(places) >= 3:
        names = shlex.quote(",".join(places[:3]))
        return (
            f"Say what they are: --columns {names}=world_xyz for a point in the world, or root_xyz"
            " for the place of a floating root."
        )
    if field.is_column or not claims.is_free(field):
        return "Say what they are with --columns."
    return _advice_on_array(field, claims)


def _advice_on_array(field: Field, claims: Claims) -> str:
    order = "wxyz" if "qpos" in field.name else "xyzw"
    by_spare_numbers = {
        0: "joint_velocities" if "vel" in field.name else "joints",
        6: "root_lin_vel_w,root_ang_vel_b,joint_velocities",
        7: f"root_xyz,root_{order},joints",
    }
    terms = by_spare_numbers.get(field.width - claims.joint_count)
    sizes = f"A row has {field.width} numbers, for {claims.joint_count} joints."
    if terms is None:
        return f"{sizes} Say what they are with --columns."
    statement = terms if field.name == WHOLE_ROW else f"{field.name}={terms}"
    return f"{sizes} Say what they are, as in --columns {shlex.quote(statement)}."


def _refuse_absent_joints(claims: Claims) -> None:
    joints = claims.joints
    if not claims.outputs:
        raise Refusal("it has no column named after a joint of A. Name some with --positions.")
    if joints.map.is_change:
        changed = (x.a for x in joints.map.found.joints if x.sign != 1 or x.offset or x.a != x.b)
        absent = [name for name in changed if name not in joints.used]
        if absent:
            raise Refusal(f"the change names {some(absent)}, and the recording has no such joint.")


def _refuse_clashes(fields: Sequence[Field], plan: Plan) -> None:
    names = Counter(plan.name_of(x.name) for x in fields if x.name not in plan.dropped)
    for name, count in names.items():
        if count > 1:
            raise Refusal(f"two columns would be named {name}. Leave one out with --drop.")
