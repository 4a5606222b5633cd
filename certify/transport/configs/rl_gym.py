"""The YAML files of unitree_rl_gym, for MuJoCo or for the robot. Their layout is fixed in code."""

from __future__ import annotations

from dataclasses import replace

from certify.report.wording import some
from certify.transport.base_terms import AngularVelocity, Command, GaitClock, Gravity
from certify.transport.configs.context import OTHER_ROBOT, Context, one_or_each
from certify.transport.configs.documents import Entry
from certify.transport.policy_layout import PolicyLayout
from certify.transport.terms import JointPositions, JointVelocities, PreviousAction, Term

NAME = "unitree_rl_gym's YAML"

_CLOCK_PERIOD = 0.8


def fits(document: Entry) -> bool:
    return bool(document["kps"] and document["num_obs"])


def read(document: Entry, context: Context) -> PolicyLayout:
    joints = _joints(document["num_actions"], context)
    timestep = None
    if document["control_dt"]:
        period = document["control_dt"].positive()
    else:
        timestep = document["simulation_dt"].positive()
        period = timestep * document["control_decimation"].positive()
    if document["arm_waist_target"]:
        context.notes.append("arm_waist_* name motors and no joints, so they are not used")
    command = document["cmd_init"].numbers(3) if document["cmd_init"] else ()
    layout = PolicyLayout(
        observation=(),
        action=(JointPositions(joints, relative=True),),
        joints=joints,
        default_pose=document["default_angles"].by_joint(joints),
        action_scale=document["action_scale"].by_joint(joints),
        stiffness=document["kps"].by_joint(joints),
        damping=document["kds"].by_joint(joints),
        period=period,
        timestep=timestep,
        command=command if any(command) else None,
    )
    if "observation" in context.stated_keys:
        return layout
    return replace(layout, observation=_observation(document, joints))


def _joints(count: Entry, context: Context) -> tuple[str, ...]:
    """These policies drive the legs, which come first in Unitree's files."""
    joints = context.stated_order or context.order("file")
    if len(joints) < count.whole():
        raise count.fault(f"is {count.whole()}, but {context.label} has {len(joints)} joints.")
    if context.stated_order is None:
        which = "joints" if len(joints) == count.whole() else f"first {count.whole()} joints"
        context.notes.append(f"the policy drives the {which} in the order of the robot's file")
    joints, rest = joints[: count.whole()], joints[count.whole() :]
    if rest and context.description and not context.stated_order:
        links = context.description.mechanism.links
        below = [x.joint.name for x in links[1:] if links[x.parent].joint.name in joints]
        if left_out := [name for name in rest if name in below]:
            raise count.fault(
                f"is {count.whole()}, and the first so many joints of {context.label} leave out"
                f" {some(left_out)} on the same limbs. {OTHER_ROBOT}"
            )
    return joints


def _observation(document: Entry, joints: tuple[str, ...]) -> tuple[Term, ...]:
    terms: tuple[Term, ...] = (
        AngularVelocity(scale=document["ang_vel_scale"].number()),
        Gravity(),
        Command(one_or_each(document["cmd_scale"].numbers(3))),
        JointPositions(joints, True, document["dof_pos_scale"].number()),
        JointVelocities(joints, document["dof_vel_scale"].number()),
        PreviousAction(),
        GaitClock(_CLOCK_PERIOD),
    )
    size = 11 + 3 * len(joints)
    if document["num_obs"].whole() != size:
        raise document["num_obs"].fault(
            f"is {document['num_obs'].whole()}, but unitree_rl_gym's own code builds {size}"
            " entries. Give the observation of your code in one more --config file:"
            ' {"observation": [...]}. docs/running.md lists the terms.'
        )
    return terms
