"""Write a configuration that holds plain arrays anew, in its own format, for robot B."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import yaml

from certify import files
from certify.errors import CertifyError
from certify.files import Json
from certify.transport.configs import descriptors, rl_gym, rl_sar, unitree_deploy
from certify.transport.configs.context import Context, size_of
from certify.transport.configs.documents import Entry, Slice
from certify.transport.configs.reading import kind_of, read_layout
from certify.transport.moving import Mover
from certify.transport.policy_layout import MAGNITUDES, POSES, RANGES, PolicyLayout
from certify.transport.source import Source
from certify.transport.terms import History, JointTerm, Reading, Reference, Term, readings


@dataclass(frozen=True)
class Move:
    """A policy's layouts on both robots, with the map, the new policy's path and robot B."""

    source: Source
    a: PolicyLayout
    b: PolicyLayout
    policy: str
    robot_b: Context

    @property
    def pose(self) -> list[float]:
        """The default pose on B, in the new policy's order."""
        return [self.b.default_pose[name] for name in self.b.joints]

    def mover(self, names: Sequence[str] | None = None) -> Mover:
        return Mover(self.source, self.a.joints if names is None else names)


def rewritten(documents: Sequence[Entry], move: Move) -> dict[str, str] | None:
    """The new text of each file that has plain arrays, by its path.

    None if their format cannot state the new layout. They are read back to find that out.
    """
    chosen = [document for document in documents if kind_of(document) in _WRITERS]
    if not chosen:
        return {}
    if any(document["observation"] or document["action"] for document in documents):
        return None  # A layout of the user's has replaced their terms.
    try:
        moved = [replace(x, value=_WRITERS[kind_of(x)](x, move, chosen)) for x in chosen]
        context = replace(move.robot_b, stated_order=move.b.joints)
        is_right = _alike(read_layout(moved, context, {}, move.policy), move.b)
    except CertifyError:  # A value that another file supplied, or one that B's order breaks.
        return None
    return {document.path: _text(document) for document in moved} if is_right else None


def _alike(found: PolicyLayout, wanted: PolicyLayout) -> bool:
    """In all that these formats have a place for, and in the directions, which they cannot turn."""
    for key in (*POSES, *MAGNITUDES, *RANGES):
        table, other = getattr(found, key), getattr(wanted, key)
        if table.keys() != other.keys():
            return False
        if not np.allclose([table[x] for x in table], [other[x] for x in table], atol=1e-6):
            return False
    return (
        _outline(found.observation, found) == _outline(wanted.observation, wanted)
        and _outline(found.action, found) == _outline(wanted.action, wanted)
        and found.period == wanted.period
        and np.allclose([found.forward, found.up], [wanted.forward, wanted.up], atol=1e-3)
    )


def _outline(terms: Iterable[Term], layout: PolicyLayout) -> list[object]:
    found: list[object] = []
    for term in terms:
        if isinstance(term, Reading):
            size = size_of(term, layout.joints, len(layout.driven))
            numbers = np.column_stack([term.scales(size), term.bounds(size)]).round(6).tolist()
            joints = layout.joints_of(term) if isinstance(term, JointTerm) else ()
            found.append((type(term), joints, numbers))
        elif isinstance(term, History | Reference):
            frames = (term.length, term.ages) if isinstance(term, History) else ()
            found.append((frames, _outline(term.terms, layout)))
    return found


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    Slice,
    lambda dumper, ends: dumper.represent_sequence(
        "tag:yaml.org,2002:python/object/apply:builtins.slice", ends
    ),
)


def _text(document: Entry) -> str:
    """The comments at the top stay, since they may be a licence."""
    lines = files.read_text(document.path).splitlines()
    header = "".join(f"{line}\n" for line in takewhile(lambda line: line.startswith("#"), lines))
    body = yaml.dump(document.value, Dumper=_Dumper, default_flow_style=None, sort_keys=False)
    return header + body


def _change(table: Json, key: str, rule: Callable[[Any], Any], count: int) -> None:
    """If it is a list with an entry for each joint. One number for all stays as it is."""
    if isinstance(table.get(key), list) and len(table[key]) == count:
        table[key] = rule(table[key])


def _move_action(entry: Json, mover: Mover, is_position: bool) -> None:
    """An action term as Isaac Lab's exporters write it."""
    count = len(mover.names_a)
    for key in ("scale", "offset"):
        if isinstance(entry.get(key), list) and isinstance(entry[key][0], list):
            entry[key] = entry[key][0]
    if not isinstance(entry.get("offset"), list):
        entry["offset"] = [entry.get("offset") or 0.0] * count
    _change(entry, "scale", mover.plain, count)
    _change(entry, "offset", mover.positions if is_position else mover.rates, count)
    _change(entry, "clip", lambda rows: mover.bounds(rows, is_position), count)


def _scales_on_b(name: str, layout: PolicyLayout) -> list[float]:
    """Of the observation term with this name."""
    terms = [term for term in readings(layout.observation) if term.label == name]
    sizes = [size_of(term, layout.joints, len(layout.driven)) for term in terms]
    return [x for term, size in zip(terms, sizes, strict=True) for x in term.scales(size).tolist()]


def _motors(motors: list[int], move: Move) -> list[int]:
    """The number of the motor for each joint of the new policy."""
    mover, joints = move.mover(), move.b.joints
    if move.source.is_self_map:
        return motors
    if mover.keeps_values and mover.plain(mover.names_a) == list(joints):
        return mover.plain(motors)
    if set(joints) == set(unitree_deploy.QUADRUPED):
        return [unitree_deploy.QUADRUPED.index(name) for name in joints]
    return [move.robot_b.order("file").index(name) for name in joints]


def _deploy(document: Entry, move: Move, _all: Sequence[Entry]) -> Json:
    table, joints = copy.deepcopy(document.value), move.b.joints
    table["joint_ids_map"] = _motors(table["joint_ids_map"], move)
    for key in ("stiffness", "damping"):
        table[key] += [0.0] * (max(table["joint_ids_map"]) + 1 - len(table[key]))
        for name, motor in zip(joints, table["joint_ids_map"], strict=True):
            table[key][motor] = getattr(move.b, key)[name]
    table["default_joint_pos"] = move.pose
    actions = {kind: entry for kind, entry in table["actions"].items() if entry is not None}
    for (kind, entry), term in zip(actions.items(), move.a.action, strict=False):
        assert isinstance(term, JointTerm)
        driven = move.mover(term.joints)
        _move_action(entry, driven, kind == "JointPositionAction")
        if driven.names_b != joints or type(entry.get("joint_ids")) is list:
            entry["joint_ids"] = [joints.index(name) for name in driven.names_b]
        if entry.get("joint_names") != [".*"]:
            entry["joint_names"] = list(driven.names_b)
    for name, entry in table["observations"].items():
        if not isinstance(entry, dict):
            continue
        entry["scale"] = _scales_on_b(name, move.b)
        chosen = (entry.get("params") or {}).get("asset_cfg") or {}
        if type(chosen.get("joint_ids")) is list:
            names = move.mover([move.a.joints[number] for number in chosen["joint_ids"]]).names_b
            chosen |= {"joint_ids": [joints.index(x) for x in names], "joint_names": list(names)}
    return dict(table)


def _rl_gym(document: Entry, move: Move, _all: Sequence[Entry]) -> Json:
    table, mover = copy.deepcopy(document.value), move.mover()
    others = [x.a for x in move.source.entries("joints").blocks if x.a not in move.a.joints]
    if "arm_waist_target" in table and not move.mover(others).keeps_values:
        raise document["arm_waist_target"].fault("is for joints that the file does not name.")
    for key in ("kps", "kds", "action_scale"):
        _change(table, key, mover.plain, len(mover.names_a))
    if not move.source.is_self_map:
        _change(table, "leg_joint2motor_idx", mover.plain, len(mover.names_a))
    table["default_angles"] = move.pose
    table["num_obs"] += 3 * (len(mover.names_b) - table["num_actions"])
    table["num_actions"] = len(mover.names_b)
    for key, path in (("policy_path", move.policy), ("xml_path", move.robot_b.label)):
        if key in table:
            table[key] = path
    return dict(table)


def _rl_sar(document: Entry, move: Move, documents: Sequence[Entry]) -> Json:
    """`base.yaml` keeps the hardware's order, and `config.yaml` leads from the new one to it."""
    settings, ((title, table),) = rl_sar.Settings(documents), document.value.items()
    if settings["command_mapping"]:
        raise settings["command_mapping"].fault("belongs to an older rl_sar.")
    table = copy.deepcopy(table)
    is_config = rl_sar.is_config(document)
    if "joint_names" in table and not move.source.is_self_map:
        one_by_one = [move.mover([name]) for name in table["joint_names"]]
        if not all(mover.names_b for mover in one_by_one):
            raise settings["joint_names"].fault("has joints that B lacks.")
        table["joint_names"] = [mover.names_b[0] for mover in one_by_one]
        if "default_dof_pos" in table and not is_config:
            poses = zip(one_by_one, table["default_dof_pos"], strict=False)
            table["default_dof_pos"] = [mover.positions([value])[0] for mover, value in poses]
    if not is_config:
        return {title: table}
    mover, count = move.mover(), len(move.a.joints)
    if not move.source.is_self_map:
        table["joint_mapping"] = mover.plain(settings["joint_mapping"].value or range(count))
    for key in ("rl_kp", "rl_kd", "fixed_kp", "fixed_kd", "action_scale", "torque_limits"):
        if settings[key]:
            table[key] = settings[key].value
            _change(table, key, mover.plain, count)
    table["default_dof_pos"] = move.pose
    if move.b.action_clip:
        lower, upper = zip(*(move.b.action_clip[name] for name in mover.names_b), strict=True)
        table["clip_actions_lower"], table["clip_actions_upper"] = list(lower), list(upper)
    wheels = settings["wheel_indices"].value or ()
    table["wheel_indices"] = [new for new, old in enumerate(mover.sources) if old in wheels]
    table["model_name"] = move.policy.rpartition("/")[2]
    return {title: table}


def _descriptors(document: Entry, move: Move, _all: Sequence[Entry]) -> Json:
    table = copy.deepcopy(document.value)
    robot = table["articulations"]["robot"]
    mover = move.mover(robot["joint_names"])
    rules: dict[str, Callable[[Any], Any]] = {
        "joint_names": lambda _: list(mover.names_b),
        "default_joint_pos": mover.positions,
        "default_joint_vel": mover.rates,
        "default_joint_pos_limits": lambda rows: mover.bounds(rows, True),
    }
    for key in robot:
        _change(robot, key, rules.get(key, mover.plain), len(mover.names_a))
    for entry in table["actions"]:
        driven = move.mover(entry["joint_names"])
        _move_action(entry, driven, entry["full_path"].endswith("JointPositionAction"))
        entry |= {"joint_names": list(driven.names_b), "shape": [len(driven.names_b)]}
    for entry in table["observations"]["policy"]:
        scales = _scales_on_b(entry["name"], move.b)
        entry["shape"] = [len(scales)]
        if isinstance((entry.get("overloads") or {}).get("scale"), list):
            entry["overloads"]["scale"] = scales
        if entry.get("joint_names"):
            seen = move.mover(entry["joint_names"])
            _change(entry, "joint_pos_offsets", seen.positions, len(seen.names_a))
            _change(entry, "joint_vel_offsets", seen.rates, len(seen.names_a))
            entry["joint_names"] = list(seen.names_b)
    return dict(table)


_WRITERS: dict[str, Callable[[Entry, Move, Sequence[Entry]], Json]] = {
    unitree_deploy.NAME: _deploy,
    rl_gym.NAME: _rl_gym,
    rl_sar.NAME: _rl_sar,
    descriptors.NAME: _descriptors,
}
