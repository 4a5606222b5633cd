"""Isaac Lab's IO descriptors, which name every joint in its order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from certify.transport.base_terms import Command
from certify.transport.configs.context import Context, Finish, size_of, unknown_term
from certify.transport.configs.documents import Entry
from certify.transport.configs.isaac_lab import BASE_TERMS, Actions, joint_terms
from certify.transport.policy_layout import PolicyLayout
from certify.transport.terms import PreviousAction, Term, readings

NAME = "Isaac Lab's IO descriptors"

#: A term's offsets are the default pose, written in single precision.
_ROUNDING = 1e-6


def fits(document: Entry) -> bool:
    return bool(document["articulations"] and document["observations"])


def order_in(document: Entry, context: Context) -> tuple[str, ...]:
    names = document["articulations"]["robot"]["joint_names"]
    return context.known(names.texts(), names)


def read(document: Entry, context: Context) -> PolicyLayout:
    robot, joints = document["articulations"]["robot"], order_in(document, context)
    actions = Actions(robot["default_joint_pos"].by_joint(joints))
    for action in document["actions"].entries():
        driven = context.known(action["joint_names"].texts(), action["joint_names"])
        actions.add(action["full_path"].text().rpartition(".")[2], action, driven, context)
    stiffness = robot["default_joint_stiffness"].by_joint(joints)
    damping = robot["default_joint_damping"].by_joint(joints)
    if not any(stiffness.values()):
        if not {"stiffness", "damping"} <= context.stated_keys:
            raise robot["default_joint_stiffness"].fault(
                "is all zero, as Isaac Lab writes it for explicit motor models. Add the run's"
                " env.yaml with one more --config, or a file such as"
                ' {"stiffness": 40, "damping": 5}.'
            )
        stiffness, damping = {}, {}
    layout = replace(
        actions.layout(joints),
        stiffness=stiffness,
        damping=damping,
        armature=context.table(robot["default_joint_armature"], joints),
        period=document["scene"]["dt"].positive(),
    )
    if "observation" in context.stated_keys:
        return layout
    observation: list[Term] = []
    for entry in document["observations"]["policy"].entries():
        name, overloads = entry["name"].text(), entry["overloads"]
        terms = context.stated_terms.get(name) or _terms(name, entry, layout, context)
        size = sum(size_of(term, joints, len(layout.driven)) for term in readings(terms))
        if entry["shape"].numbers() != (size,):
            raise unknown_term(name, entry, f" with the shape {entry['shape'].value}")
        frames = overloads["history_length"]
        history = frames.whole(1001) if frames else 0
        finish = Finish(name, overloads["scale"], overloads["clip"], history)
        observation += finish.applied(terms, joints, len(layout.driven))
    return replace(layout, observation=tuple(observation))


def _terms(name: str, entry: Entry, layout: PolicyLayout, context: Context) -> Sequence[Term]:
    if entry["extras"]["modifiers"].value:
        raise unknown_term(name, entry, ", which has modifiers")
    if name in BASE_TERMS:
        return [BASE_TERMS[name]]
    if name == "last_action":
        return [PreviousAction()]
    if entry["observation_type"].value == "Command":
        return [Command()]
    joints = layout.joints
    if entry["joint_names"]:
        joints = context.known(entry["joint_names"].texts(), entry["joint_names"])
    for joint, offset in context.table(entry["joint_pos_offsets"], joints).items():
        if abs(offset - layout.default_pose.get(joint, 0.0)) > _ROUNDING:
            raise entry["joint_pos_offsets"].fault(f"is not the default pose at {joint}.")
    if terms := joint_terms(name, joints):
        return terms
    raise unknown_term(name, entry)
