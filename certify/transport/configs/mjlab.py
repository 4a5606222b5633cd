"""The metadata that mjlab and BeyondMimic write into an ONNX file, and mjlab's `env.yaml`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from certify.transport.base_terms import (
    AngularVelocity,
    Command,
    GaitClock,
    Gravity,
    Height,
    LinearVelocity,
)
from certify.transport.configs.context import Context, Finish, unknown_term
from certify.transport.configs.documents import Entry
from certify.transport.configs.isaac_lab import ANCHOR_TERMS, joint_terms, motion_command, selected
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation.parts import actuators_by_joint, imu_site
from certify.transport.terms import JointPositions, JointVelocities, PreviousAction, Term

NAME = "mjlab's ONNX metadata"

#: The period of mjlab's own tasks, which the metadata leaves out.
_PERIOD = 0.02

#: The velocity task scans 1.6 m by 1 m, every 0.1 m.
_SCAN_RAYS = 17 * 11

_BY_FUNCTION: dict[str, Term] = {
    "base_lin_vel": LinearVelocity(),
    "base_ang_vel": AngularVelocity(),
    "projected_gravity": Gravity(),
    "last_action": PreviousAction(),
}


def fits(metadata: Mapping[str, str]) -> bool:
    return "joint_names" in metadata and "observation_names" in metadata


def is_environment(document: Entry) -> bool:
    return bool(document["sim"]["mujoco"] and document["decimation"])


def as_document(metadata: Mapping[str, str], path: str) -> Entry:
    """Lists are joined by commas, and lists within them by semicolons."""
    lists = {
        key: [word.split(";") if ";" in word else word for word in text.split(",")]
        for key, text in metadata.items()
    }
    return Entry(lists, path)


def read(document: Entry, environment: Entry | None, context: Context) -> PolicyLayout:
    """`environment` is the run's `env.yaml`, which has what the metadata lacks."""
    joints = context.known(document["joint_names"].texts(), document["joint_names"])
    driven = _driven(document, joints, context)
    scale = document["action_scale"]
    layout = PolicyLayout(
        observation=(),
        action=(JointPositions(driven, relative=True),),
        joints=joints,
        default_pose=document["default_joint_pos"].by_joint(joints),
        action_scale=(scale.entries()[0] if len(scale.entries()) == 1 else scale).by_joint(driven),
        stiffness=document["joint_stiffness"].by_joint(driven),
        damping=document["joint_damping"].by_joint(driven),
        period=_period(environment, context),
    )
    if environment:
        layout = _with_action_settings(layout, environment["actions"]["joint_pos"], context)
    if "observation" in context.stated_keys:
        return layout
    names, observation = document["observation_names"].texts(), list[Term]()
    for number, name in enumerate(names):
        settings = _settings(name, environment)
        terms = context.stated_terms.get(name) or _terms(name, document, settings, layout, context)
        finish = _finish(name, number, len(names), document, settings)
        observation += finish.applied(terms, joints, len(driven))
    return replace(layout, observation=tuple(observation))


def _with_action_settings(layout: PolicyLayout, action: Entry, context: Context) -> PolicyLayout:
    offsets = {}
    if action["use_default_offset"].value is False:
        offsets = dict.fromkeys(layout.driven, 0.0) | context.table(action["offset"], layout.driven)
    clip = context.intervals(action["clip"], layout.driven)
    return replace(layout, action_offset=offsets, target_clip=clip)


def _is_tracking(document: Entry) -> bool:
    return bool(document["anchor_body_name"]) or document["command_names"].value == ["motion"]


def _driven(document: Entry, joints: tuple[str, ...], context: Context) -> tuple[str, ...]:
    """The gains skip the joints that have no actuator."""
    if len(document["joint_stiffness"].entries()) == len(joints):
        return joints
    actuated = actuators_by_joint(context.robot("the joints that have actuators").model)
    return tuple(name for name in joints if name in actuated)


def _period(environment: Entry | None, context: Context) -> float:
    if environment:
        timestep = environment["sim"]["mujoco"]["timestep"].positive()
        return timestep * environment["decimation"].positive()
    if "period" not in context.stated_keys:
        context.notes.append(f"a control period of {_PERIOD} s, as in mjlab's own tasks")
    return _PERIOD


def _settings(name: str, environment: Entry | None) -> Entry:
    """A term's entry in `env.yaml`, with the history of its group."""
    if not environment:
        return Entry(None, "")
    group = environment["observations"]["actor"] or environment["observations"]["policy"]
    term = group["terms"][name]
    if not term:
        raise term.fault("is missing, but the policy observes it. Is this the same run's file?")
    if group["history_length"]:
        return replace(term, value=term.value | {"history_length": group["history_length"].value})
    return term


def _finish(name: str, number: int, count: int, document: Entry, settings: Entry) -> Finish:
    def of_term(column: Entry) -> Entry:
        if not column:
            return column
        if len(column.entries()) != count:
            raise column.fault(f"has {len(column.entries())} entries for {count} terms.")
        return column.entries()[number]

    lengths = (
        document["observation_terms_history_length"] or document["observation_history_lengths"]
    )
    frames = settings["history_length"] or of_term(lengths)
    return Finish(
        name,
        settings["scale"] or of_term(document["observation_terms_scale"]),
        settings["clip"] or of_term(document["observation_terms_clip"]),
        frames.whole(1001) if frames else 0,
    )


def _terms(
    name: str, document: Entry, settings: Entry, layout: PolicyLayout, context: Context
) -> Sequence[Term]:
    """A term's name is the user's choice. `env.yaml` has its function, which is surer."""
    function = str(settings["func"].value).replace(":", ".").rpartition(".")[2]
    if function in _BY_FUNCTION:
        return [_BY_FUNCTION[function]]
    joints = selected(settings["params"]["asset_cfg"], layout.joints, context)
    if terms := joint_terms(function, joints):
        return terms
    if name in ("base_lin_vel", "base_ang_vel"):
        kind = LinearVelocity if name == "base_lin_vel" else AngularVelocity
        return [kind(site=_imu(context))]
    if name == "height_scan" and (settings or document["observation_terms_scale"]):
        context.notes.append(f"{name} has mjlab's {_SCAN_RAYS} rays, and sees a flat floor")
        offset = settings["params"]["offset"]
        return [Height(_SCAN_RAYS, offset.number() if offset else 0.0)]
    if name in ("command", "velocity_commands"):
        return [motion_command(layout.joints) if _is_tracking(document) else Command()]
    if name == "phase" and settings["params"]["period"]:
        return [GaitClock(settings["params"]["period"].positive(), still_below=0.1)]
    by_name: dict[str, Term] = {
        "projected_gravity": Gravity(),
        "joint_pos": JointPositions(layout.joints, relative=True),
        "joint_vel": JointVelocities(layout.joints),
        "actions": PreviousAction(),
        "last_action": PreviousAction(),
        **ANCHOR_TERMS,
    }
    if name not in by_name:
        raise unknown_term(name, document)
    return [by_name[name]]


def _imu(context: Context) -> str | None:
    """mjlab reads both velocities at the IMU on the base, which the metadata does not name."""
    site = imu_site(context.description.model) if context.description else None
    note = f"the base's velocities are read at {f'the site {site}' if site else 'its origin'}"
    if note not in context.notes:
        context.notes.append(note)
    return site
