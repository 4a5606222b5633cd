"""The `deploy.yaml` of unitree_rl_lab and unitree_rl_mjlab. It names no joints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from certify.transport.base_terms import Command, GaitClock, LinearVelocity
from certify.transport.configs.context import OTHER_ROBOT, Context, Finish, unknown_term
from certify.transport.configs.documents import Entry
from certify.transport.configs.isaac_lab import (
    ANCHOR_TERMS,
    BASE_TERMS,
    Actions,
    joint_terms,
    motion_command,
)
from certify.transport.policy_layout import PolicyLayout
from certify.transport.terms import History, PreviousAction, Term

NAME = "Unitree's deploy.yaml"

#: The order of the motors in the SDK of every Unitree quadruped.
QUADRUPED = tuple(
    f"{leg}_{joint}_joint" for leg in ("FR", "FL", "RR", "RL") for joint in ("hip", "thigh", "calf")
)

#: unitree_rl_mjlab stops its gait clock below this command. unitree_rl_lab never does.
_STANDING = 0.1


def fits(document: Entry) -> bool:
    return bool(document["joint_ids_map"])


def motors_of(document: Entry) -> list[int]:
    """For each of the policy's joints, its place in the lists of gains."""
    motors = [entry.whole() for entry in document["joint_ids_map"].entries()]
    if len(set(motors)) < len(motors):
        raise document["joint_ids_map"].fault("names a motor twice.")
    if len(document["stiffness"].numbers()) == len(motors):
        return [sorted(motors).index(motor) for motor in motors]  # They skip unused motors.
    return motors


def read(document: Entry, context: Context) -> PolicyLayout:
    motors = motors_of(document)
    joints, is_from_isaac = _order(document, motors, context)
    actions = Actions(document["default_joint_pos"].by_joint(joints))
    for kind, action in document["actions"].items():
        actions.add(kind, action, _selected(action["joint_ids"], joints), context)
    gains = {}
    for key in ("stiffness", "damping"):
        by_motor = document[key].numbers()
        if len(by_motor) <= max(motors):
            raise document[key].fault(f"has no entry for the motor {max(motors)}.")
        gains[key] = {name: by_motor[motor] for name, motor in zip(joints, motors, strict=True)}
    layout = replace(
        actions.layout(joints),
        stiffness=gains["stiffness"],
        damping=gains["damping"],
        period=document["step_dt"].positive(),
    )
    if "observation" in context.stated_keys:
        return layout
    return replace(layout, observation=_observation(document, layout, is_from_isaac, context))


def _order(document: Entry, motors: list[int], context: Context) -> tuple[tuple[str, ...], bool]:
    """The policy's joints, and whether they are in Isaac Sim's order.

    They are in Isaac Sim's order or in the MJCF's. The SDK numbers the motors along each limb, so
    the right order is the one under which more consecutive motors follow each other on a limb.
    """
    joints = context.stated_order or context.joints
    if len(joints) != len(motors):
        raise document["joint_ids_map"].fault(
            f"has {len(motors)} joints, but {context.label} has {len(joints)}. {OTHER_ROBOT} Or"
            ' list the policy\'s joints in one more --config file: {"joints": [...]}.'
        )
    if context.stated_order:
        return joints, motors != sorted(motors)
    links = context.robot("the policy's joint order").mechanism.links
    parents = {link.joint.name: links[link.parent].joint.name for link in links if link.is_scalar}

    def neighbours(order: Sequence[str]) -> int:
        by_motor = [name for _, name in sorted(zip(motors, order, strict=True))]
        return sum(parents[second] == first for first, second in pairwise(by_motor))

    in_isaac, in_file = context.order("breadth-first"), context.order("file")
    is_from_isaac = neighbours(in_isaac) > neighbours(in_file)
    if set(joints) == set(QUADRUPED) and max(motors) < len(QUADRUPED):
        return tuple(QUADRUPED[motor] for motor in motors), is_from_isaac
    if is_from_isaac:
        context.notes.append("Isaac Sim's joint order: breadth first, with siblings sorted by name")
        return in_isaac, True
    context.notes.append("the policy's joints are in the order of the robot's file")
    return in_file, False


def _selected(numbers: Entry, joints: tuple[str, ...]) -> tuple[str, ...]:
    """Null, or a slice of everything, stands for all joints."""
    if not numbers or numbers.value == [None, None, None]:
        return joints
    return tuple(joints[number.whole(len(joints))] for number in numbers.entries())


def _observation(
    document: Entry, layout: PolicyLayout, is_from_isaac: bool, context: Context
) -> tuple[Term, ...]:
    group = document["observations"]
    is_by_frame = group["use_gym_history"].value is True
    found: list[Term] = []
    lengths = []
    for name, entry in group.items():
        if name in ("use_gym_history", "scale_first"):
            continue
        terms = context.stated_terms.get(name) or _terms(name, entry, layout, is_from_isaac)
        lengths.append(entry["history_length"].whole(1001) if entry["history_length"] else 0)
        history, scales_first = (
            0 if is_by_frame else lengths[-1],
            group["scale_first"].value is True,
        )
        finish = Finish(name, entry["scale"], entry["clip"], history, scales_first)
        found += finish.applied(terms, layout.joints, len(layout.driven))
    if is_by_frame and lengths and lengths[0] > 1:
        return (History(tuple(found), lengths[0]),)
    return tuple(found)


def _terms(name: str, entry: Entry, layout: PolicyLayout, is_from_isaac: bool) -> Sequence[Term]:
    joints = _selected(entry["params"]["asset_cfg"]["joint_ids"], layout.joints)
    if terms := joint_terms(name, joints):
        return terms
    if name == "gait_phase":
        period = entry["params"]["period"].positive()
        return [GaitClock(period, still_below=0.0 if is_from_isaac else _STANDING)]
    known: dict[str, Term] = {
        **BASE_TERMS,
        **ANCHOR_TERMS,
        "base_lin_vel": LinearVelocity(at="com" if is_from_isaac else None),
        "velocity_commands": Command(),
        "keyboard_velocity_commands": Command(),
        "last_action": PreviousAction(),
        "motion_command": motion_command(layout.joints),
    }
    if name not in known:
        raise unknown_term(name, entry)
    return [known[name]]
