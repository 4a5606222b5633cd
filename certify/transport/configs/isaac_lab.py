"""Isaac Lab's `params/env.yaml`. It names joints by regular expressions, and states no order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from certify.report.wording import some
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
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation.parts import place_on_base
from certify.transport.terms import (
    JointPositions,
    JointTorques,
    JointVelocities,
    PreviousAction,
    Reference,
    Term,
    Untouched,
)

NAME = "Isaac Lab's env.yaml"

#: The terms of the base, by their function. Isaac Lab takes the velocity at the centre of mass.
BASE_TERMS: dict[str, Term] = {
    "base_lin_vel": LinearVelocity(at="com"),
    "base_ang_vel": AngularVelocity(),
    "projected_gravity": Gravity(),
    "root_lin_vel_w": LinearVelocity(at="com", frame="world"),
    "root_ang_vel_w": AngularVelocity(frame="world"),
    "base_pos_z": Height(),
}

#: The terms of motion tracking that give the reference's anchor, seen from the robot's.
ANCHOR_TERMS: dict[str, Term] = {
    "motion_anchor_pos_b": Reference((Untouched(3),)),
    "motion_anchor_ori_b": Reference((Untouched(6),)),
}

_ACTIONS = {
    "JointPositionAction": JointPositions,
    "JointVelocityAction": JointVelocities,
    "JointEffortAction": JointTorques,
}
_PLAIN_SERVOS = ("ImplicitActuator", "IdealPDActuator")
_DEFAULT_SCAN_OFFSET = 0.5


def fits(document: Entry) -> bool:
    return bool(document["scene"]["robot"] and document["observations"] and document["sim"])


def read(document: Entry, context: Context) -> PolicyLayout:
    joints = context.stated_order or context.order("breadth-first")
    if not context.stated_order:
        context.notes.append("Isaac Sim's joint order: breadth first, with siblings sorted by name")
    robot = document["scene"]["robot"]
    pose = dict.fromkeys(joints, 0.0) | context.table(robot["init_state"]["joint_pos"], joints)
    actions = Actions(pose)
    for _, action in document["actions"].items():
        driven = selected(action, joints, context)
        is_default = action["use_default_offset"].value is True
        actions.add(_tail(action["class_type"]), action, driven, context, is_default)
    layout = replace(
        actions.layout(joints),
        period=document["sim"]["dt"].positive() * document["decimation"].positive(),
    )
    layout = _with_servos(layout, robot["actuators"], context)
    if "observation" in context.stated_keys:
        return layout
    return replace(layout, observation=_observation(document, layout, context))


@dataclass
class Actions:
    """Collects action terms as Isaac Lab defines them. Its other files use the same fields."""

    pose: dict[str, float]
    terms: list[Term] = field(default_factory=list)
    scale: dict[str, float] = field(default_factory=dict)
    offset: dict[str, float] = field(default_factory=dict)
    clip: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add(
        self,
        kind: str,
        entry: Entry,
        joints: tuple[str, ...],
        context: Context,
        has_default_offset: bool = False,
    ) -> None:
        if kind not in _ACTIONS:
            raise entry.fault(f"is a {kind}, and certify knows only {', '.join(_ACTIONS)}.")
        if entry["chunk_length"].value not in (None, 1) or entry["interpolate"].value:
            raise entry.fault("chunks or interpolates its actions, which certify cannot do.")
        is_position = _ACTIONS[kind] is JointPositions
        self.terms.append(JointPositions(joints, True) if is_position else _ACTIONS[kind](joints))
        self.scale |= dict.fromkeys(joints, 1.0) | context.table(_unbatched(entry["scale"]), joints)
        self.clip |= context.intervals(entry["clip"], joints)
        if has_default_offset:
            return
        offsets = dict.fromkeys(joints, 0.0) | context.table(_unbatched(entry["offset"]), joints)
        for name, offset in offsets.items():
            if not math.isclose(offset, self.pose[name] if is_position else 0.0, abs_tol=1e-9):
                self.offset[name] = offset

    def layout(self, joints: tuple[str, ...]) -> PolicyLayout:
        return PolicyLayout(
            observation=(),
            action=tuple(self.terms),
            joints=joints,
            default_pose=self.pose,
            action_scale=self.scale,
            action_offset=self.offset,
            target_clip=self.clip,
        )


def _unbatched(entry: Entry) -> Entry:
    """A descriptor may hold a list as the one row of a batch."""
    is_batch = isinstance(entry.value, list) and entry.value and isinstance(entry.value[0], list)
    return entry.entries()[0] if is_batch else entry


def _tail(entry: Entry) -> str:
    """The name in `module:name`."""
    return entry.text().rpartition(":")[2]


def selected(entry: Entry, joints: Sequence[str], context: Context) -> tuple[str, ...]:
    """The joints of an action or an `asset_cfg`: in the engine's order, unless it keeps its own."""
    patterns = entry["joint_names"]
    if not patterns:
        numbers = entry["joint_ids"]
        if type(numbers.value) is list:
            return tuple(joints[number.whole(len(joints))] for number in numbers.entries())
        return tuple(joints)
    found = [name for x in patterns.texts() for name in context.matching(x, joints, patterns)]
    context.known(found, patterns)
    if entry["preserve_order"].value is True:
        return tuple(found)
    return tuple(name for name in joints if name in found)


def _with_servos(layout: PolicyLayout, groups: Entry, context: Context) -> PolicyLayout:
    tables: dict[str, dict[str, float]] = {
        name: {} for name in ("stiffness", "damping", "effort_limit", "armature")
    }
    for _, group in groups.items():
        kind, patterns = _tail(group["class_type"]), group["joint_names_expr"]
        joints = [y for x in patterns.texts() for y in context.matching(x, layout.joints, patterns)]
        is_learned = kind.startswith("ActuatorNet")
        if is_learned and not {"stiffness", "damping"} <= context.stated_keys:
            raise group.fault(
                f"is a {kind}, a learned motor model, which certify cannot run. Give servo gains"
                ' that stand in for it in one more --config file: {"stiffness": 40, "damping": 5}.'
            )
        if kind not in _PLAIN_SERVOS:
            context.notes.append(f"the {kind} of {some(joints, 2)} is run as a plain servo")
        for name in ("stiffness", "damping", "armature"):
            if group[name]:
                tables[name] |= dict.fromkeys(joints, 0.0) | context.table(group[name], joints)
        for key in ("effort_limit", "effort_limit_sim"):
            if group[key].value == math.inf:
                continue
            for name, limit in context.table(group[key], joints).items():
                tables["effort_limit"][name] = min(limit, tables["effort_limit"].get(name, limit))
    return replace(layout, **tables)  # type: ignore[arg-type]


def _observation(document: Entry, layout: PolicyLayout, context: Context) -> tuple[Term, ...]:
    group = document["observations"]["policy"]
    if group["concatenate_terms"].value is False:
        raise group.fault("keeps its terms apart, and certify runs only a flat observation.")
    found: list[Term] = []
    for name, entry in group.items():
        if not entry["func"]:
            continue
        terms = context.stated_terms.get(name) or _terms(name, entry, document, layout, context)
        frames = group["history_length"] or entry["history_length"]
        finish = Finish(name, entry["scale"], entry["clip"], frames.whole(1001) if frames else 0)
        found += finish.applied(terms, layout.joints, len(layout.driven))
    return tuple(found)


def joint_terms(function: str, joints: tuple[str, ...]) -> list[Term]:
    """What one of Isaac Lab's functions reads of these joints; nothing if it is another one."""
    terms: dict[str, list[Term]] = {
        "joint_pos_rel": [JointPositions(joints, relative=True)],
        "joint_pos": [JointPositions(joints)],
        "joint_vel_rel": [JointVelocities(joints)],
        "joint_vel": [JointVelocities(joints)],
        "joint_effort": [JointTorques(joints)],
    }
    return terms.get(function, [])


def motion_command(joints: tuple[str, ...]) -> Term:
    return Reference((JointPositions(joints), JointVelocities(joints)))


def _terms(
    name: str, entry: Entry, document: Entry, layout: PolicyLayout, context: Context
) -> Sequence[Term]:
    function, parameters = _tail(entry["func"]), entry["params"]
    if entry["modifiers"].value:
        raise unknown_term(name, entry, ", which has modifiers")
    if parameters["asset_cfg"]["name"].value not in (None, "robot"):
        raise unknown_term(name, entry, ", which reads something other than the robot")
    if function in BASE_TERMS | ANCHOR_TERMS:
        return [(BASE_TERMS | ANCHOR_TERMS)[function]]
    joints = selected(parameters["asset_cfg"], layout.joints, context)
    if terms := joint_terms(function, joints):
        return terms
    if function == "joint_pos_rel_without_wheel":
        wheels = selected(parameters["wheel_asset_cfg"], layout.joints, context)
        return [JointPositions(joints, True, tuple(float(x not in wheels) for x in joints))]
    if function == "last_action" and (len(layout.action) == 1 or not parameters["action_name"]):
        return [PreviousAction()]
    if function == "generated_commands":
        kind = _tail(document["commands"][parameters["command_name"].text()]["class_type"])
        if kind == "MotionCommand":
            return [motion_command(layout.joints)]
        if kind.endswith("VelocityCommand"):
            return [Command()]
        raise unknown_term(name, entry, f", which is a {kind}")
    period = parameters["period"] or parameters["cycle_time"]
    if function in ("gait_phase", "phase") and period:
        return [GaitClock(period.positive())]
    if function == "height_scan":
        return [_height_scan(name, entry, document["scene"], context)]
    raise unknown_term(name, entry, f" (the function {function})")


def _height_scan(name: str, entry: Entry, scene: Entry, context: Context) -> Term:
    scanner = scene[entry["params"]["sensor_cfg"]["name"].text()]
    pattern = scanner["pattern_cfg"]
    if not (pattern["resolution"] and pattern["size"]):
        raise unknown_term(name, entry, ", whose rays form no grid")
    step = pattern["resolution"].positive()
    rays = math.prod(math.floor(side / step + 1e-6) + 1 for side in pattern["size"].numbers(2))
    if not 0 < rays <= 100_000:
        raise pattern.fault("must give from 1 to 100,000 rays.")
    offset = entry["params"]["offset"]
    context.notes.append(f"{name} sees a flat floor")
    at = _place_on_base(scanner["prim_path"].text().rpartition("/")[2], context)
    return Height(rays, offset.number() if offset else _DEFAULT_SCAN_OFFSET, at)


def _place_on_base(body: str, context: Context) -> tuple[float, ...] | None:
    """Where a body stands in the root body's frame. A body that the file lacks is the root."""
    return place_on_base(context.robot("the height scanner").model, body)
