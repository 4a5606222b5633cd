"""rl_sar's `base.yaml` for a robot, with the `config.yaml` of one policy over it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from certify.errors import FileError
from certify.transport.base_terms import (
    AngularVelocity,
    Command,
    GaitClock,
    Gravity,
    LinearVelocity,
)
from certify.transport.configs.context import (
    Context,
    clipped_after_scale,
    one_or_each,
    size_of,
    unknown_term,
)
from certify.transport.configs.documents import Entry
from certify.transport.configs.isaac_lab import ANCHOR_TERMS, motion_command
from certify.transport.policy_layout import PolicyLayout, changed_terms
from certify.transport.terms import (
    History,
    JointPositions,
    JointVelocities,
    PreviousAction,
    Reading,
    Term,
    readings,
)

NAME = "rl_sar's base.yaml and config.yaml"

_G1_CLOCK_PERIOD = 0.8


def body_of(document: Entry) -> Entry:
    """Each file has one key at its top, which names the robot or the policy."""
    if not isinstance(document.value, dict) or len(document.value) != 1:
        return Entry(None, document.path)
    return document[next(iter(document.value))]


def fits(document: Entry) -> bool:
    return bool(body_of(document)["num_of_dofs"] or body_of(document)["rl_kp"])


def is_config(document: Entry) -> bool:
    return bool(body_of(document)["observations"])


class Settings:
    """A key of `config.yaml`, or else of `base.yaml`."""

    def __init__(self, documents: Sequence[Entry]) -> None:
        configs = [body_of(document) for document in documents if is_config(document)]
        bases = [body_of(document) for document in documents if not is_config(document)]
        if len(configs) != 1 or len(bases) > 1:
            raise FileError(
                documents[-1].path,
                "rl_sar describes a policy in one base.yaml and one config.yaml. Give each with"
                " its own --config.",
            )
        self.config, self.base = configs[0], bases[0] if bases else None

    def __getitem__(self, key: str) -> Entry:
        if self.config[key] or self.base is None:
            return self.config[key]
        return self.base[key] or self.config[key]

    def needed(self, key: str) -> Entry:
        if not self[key] and self.base is None:
            raise self[key].fault("is missing. Add the robot's base.yaml with one more --config.")
        return self[key]


def read(documents: Sequence[Entry], context: Context) -> PolicyLayout:
    settings = Settings(documents)
    joints = context.stated_order or _joints(settings, context)
    numbers = settings["wheel_indices"].entries() if settings["wheel_indices"] else []
    wheels = {joints[number.whole(len(joints))] for number in numbers}
    action: list[Term] = []
    for is_wheel, run in groupby(joints, wheels.__contains__):
        names = tuple(run)
        action.append(JointVelocities(names) if is_wheel else JointPositions(names, relative=True))
    layout = PolicyLayout(
        observation=(),
        action=tuple(action),
        joints=joints,
        default_pose=settings["default_dof_pos"].by_joint(joints),
        action_scale=settings["action_scale"].by_joint(joints),
        action_clip=_action_clip(settings, joints),
        stiffness=settings["rl_kp"].by_joint(joints),
        damping=settings["rl_kd"].by_joint(joints),
        effort_limit=context.table(settings["torque_limits"], joints),
        period=settings.needed("dt").positive() * settings.needed("decimation").positive(),
    )
    if "observation" in context.stated_keys:
        return layout
    return replace(layout, observation=_observation(settings, joints, wheels, context))


def _joints(settings: Settings, context: Context) -> tuple[str, ...]:
    """Older files name the policy's joints in `config.yaml`, and have no `joint_mapping`."""
    entry = settings.needed("joint_names")
    names = entry.texts()
    if settings["joint_mapping"]:
        numbers = settings["joint_mapping"].entries()
        names = tuple(names[number.whole(len(names))] for number in numbers)
    return context.known(names, entry)


def _action_clip(settings: Settings, joints: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    lower, upper = settings["clip_actions_lower"], settings["clip_actions_upper"]
    if not (lower.value and upper.value):
        return {}
    bounds = zip(lower.numbers(len(joints)), upper.numbers(len(joints)), strict=True)
    return dict(zip(joints, bounds, strict=True))


def _observation(
    settings: Settings, joints: tuple[str, ...], wheels: set[str], context: Context
) -> tuple[Term, ...]:
    def clipped(term: Term) -> Term:
        """rl_sar clips after it scales."""
        assert isinstance(term, Reading)
        limit = settings["clip_obs"].positive()
        return clipped_after_scale(term, -limit, limit, size_of(term, joints, len(joints)))

    groups = []
    for name in settings["observations"].texts():
        terms = context.stated_terms.get(name) or (_term(name, settings, joints, wheels),)
        terms = tuple(replace(term, label=name) for term in terms)
        groups.append(changed_terms(terms, clipped) if settings["clip_obs"] else terms)
    frame = tuple(term for group in groups for term in group)
    size = sum(size_of(term, joints, len(joints)) for term in readings(frame))
    if settings["num_observations"].whole() != size:
        raise settings["num_observations"].fault(f"must be {size}, which its terms add up to.")
    if not settings["observations_history"].value:
        return frame
    ages = tuple(age.whole(1001) for age in settings["observations_history"].entries())
    priority = settings["observations_history_priority"]
    if priority.value not in (None, "time", "term"):
        raise priority.fault("must be time or term.")
    stacks = groups if priority.value == "term" else [frame]
    return tuple(History(terms, len(ages), ages) for terms in stacks)


def _term(name: str, settings: Settings, joints: tuple[str, ...], wheels: set[str]) -> Term:
    if name == "lin_vel":
        return LinearVelocity(scale=settings["lin_vel_scale"].number())
    # The older two names say what the simulator reports. The policy sees the base's frame.
    if name in ("ang_vel", "ang_vel_body", "ang_vel_world"):
        return AngularVelocity(scale=settings["ang_vel_scale"].number())
    if name == "commands":
        return Command(one_or_each(settings["commands_scale"].numbers(3)))
    if name == "dof_pos":
        scale = settings["dof_pos_scale"].number()
        scales = [0.0 if joint in wheels else scale for joint in joints]
        return JointPositions(joints, True, one_or_each(scales))
    if name == "dof_vel":
        return JointVelocities(joints, settings["dof_vel_scale"].number())
    terms: dict[str, Term] = {
        "gravity_vec": Gravity(),
        "actions": PreviousAction(),
        "g1_phase": GaitClock(_G1_CLOCK_PERIOD),
        "whole_body_tracking/motion_command": motion_command(joints),
        "whole_body_tracking/motion_anchor_ori_b": ANCHOR_TERMS["motion_anchor_ori_b"],
    }
    if name not in terms:
        raise unknown_term(name, settings["observations"])
    return terms[name]
