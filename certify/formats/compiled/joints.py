"""Links with their joints."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np

from certify import spatial
from certify.formats.compiled.skeleton import Skeleton, word
from certify.mechanism.model import (
    POSITION_SIZE,
    SCALAR_JOINTS,
    VELOCITY_SIZE,
    Inertia,
    Link,
    Mount,
    Part,
    Value,
)

_LIMIT = (
    ("limit margin", "jnt_margin", ""),
    ("limit solref", "jnt_solref", ""),
    ("limit solimp", "jnt_solimp", ""),
)
_DOF = (
    ("damping", "dof_damping", ""),
    ("damping polynomial", "dof_dampingpoly", ""),
    ("friction loss", "dof_frictionloss", ""),
    ("armature", "dof_armature", ""),
)
_FRICTION = (("friction solref", "dof_solref", ""), ("friction solimp", "dof_solimp", ""))
_UNITS = {
    "turning": {"": "rad", "damping": "N m s/rad", "friction loss": "N m", "armature": "kg m^2"},
    "sliding": {"": "m", "damping": "N s/m", "friction loss": "N", "armature": "kg"},
}


def links(skeleton: Skeleton) -> tuple[Link, ...]:
    members: list[list[int]] = [[] for _ in skeleton.holders]
    for body, placed in enumerate(skeleton.bodies):
        members[placed.link].append(body)
    result = []
    for index, (body, joint) in enumerate(skeleton.holders):
        name, source = skeleton.bodies[body].name, skeleton.source("body", body)
        if joint >= 0:
            part = _joint(skeleton, index, joint)
        else:
            part = Part("joint", name, "kinematics", "mocap" if body else "world", source=source)
        scalar = part.type in SCALAR_JOINTS
        heaviest = max(members[index], key=skeleton["body_mass"].__getitem__, default=body)
        result.append(
            Link(
                name=name,
                parent=skeleton.parents[index],
                joint=part,
                parent_from_link=skeleton.placements[index],
                axis=np.array(skeleton["jnt_axis"][joint]) if scalar else spatial.ORIGIN,
                ref=skeleton["qpos0"][part.address["qpos"].start] if scalar else 0.0,
                inertia=Inertia.total([skeleton.inertia(member) for member in members[index]]),
                anchor_in_body=skeleton.anchor(joint),
                source=source,
                inertia_source=skeleton.source("body", heaviest, "inertial"),
                inertia_from_geoms=heaviest in skeleton.origins.inferred,
            )
        )
    return tuple(result)


def interval(layer: str, active: bool, bounds: list[float], unit: str, rule: Any) -> Value:
    """A range that the file may have switched off."""
    if not active:
        return Value(layer, "unlimited")
    return Value(layer, tuple(bounds), unit, rule)


def spring(skeleton: Skeleton, prefix: str, index: int) -> dict[str, Value]:
    """The stiffness of a joint (`jnt`) or `tendon`. An even term turns with the coordinate."""
    quadratic, cubic = skeleton[f"{prefix}_stiffnesspoly"][index]
    values = skeleton.values("passive", index, [("stiffness", f"{prefix}_stiffness", "")])
    values["quadratic stiffness"] = Value("passive", (quadratic,), "", "signed")
    values["cubic stiffness"] = Value("passive", (cubic,))
    if any(value.data != (0.0,) for value in values.values()):
        values["spring yield"] = Value("passive", (skeleton[f"{prefix}_springyield"][index],))
    return values


def _joint(skeleton: Skeleton, link: int, joint: int) -> Part:
    type_ = word(mujoco.mjtJoint, skeleton["jnt_type"][joint])
    position, dof = skeleton["jnt_qposadr"][joint], skeleton["jnt_dofadr"][joint]
    units = _UNITS["sliding" if type_ == "slide" else "turning"]
    scalar, limited = type_ in SCALAR_JOINTS, skeleton["jnt_limited"][joint] and type_ != "free"

    bounds, rule = skeleton["jnt_range"][joint], "position" if scalar else "fixed"
    values = {"range": interval("limits", limited, bounds, units[""], rule)}
    if limited:
        values |= skeleton.values("limits", joint, _LIMIT)
    values |= skeleton.values("passive", dof, [(q, f, units.get(q, "")) for q, f, _ in _DOF])
    if skeleton["dof_frictionloss"][dof]:
        values |= skeleton.values("passive", dof, _FRICTION)
    values |= spring(skeleton, "jnt", joint)
    sprung = "spring yield" in values
    if scalar:
        if sprung:
            rest = (skeleton["qpos_spring"][position],)
            values["spring rest"] = Value("passive", rest, units[""], "position")
        capped, forces = skeleton["jnt_actfrclimited"][joint], skeleton["jnt_actfrcrange"][joint]
        values["effort"] = interval("actuation", capped, forces, units["friction loss"], "signed")
    values |= skeleton.values(
        "actuation", joint, [("actuated gravity compensation", "jnt_actgravcomp", "")]
    )
    if link == skeleton.bodies[skeleton.holders[link][0]].link and _may_sleep(skeleton):
        tree = skeleton["dof_treeid"][dof]
        values |= skeleton.values("options", tree, [("sleep policy", "tree_sleep_policy", "")])
    mounts = [] if scalar else _orientation_dependence(skeleton, link, type_, values)
    address = {
        "qpos": range(position, position + POSITION_SIZE[type_]),
        "qvel": range(dof, dof + VELOCITY_SIZE[type_]),
    }
    name, source = skeleton.name("joint", joint), skeleton.source("joint", joint)
    return Part(
        "joint", name, "kinematics", type_, values, tuple(mounts), address=address, source=source
    )


def _may_sleep(skeleton: Skeleton) -> bool:
    return bool(skeleton.model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP))


def _orientation_dependence(
    skeleton: Skeleton, link: int, type_: str, values: dict[str, Value]
) -> list[Mount]:
    """What ties the frame of a ball or free joint down, and so stops it being a convention."""

    def any_of(*quantities: str) -> bool:
        return any(any(values[quantity].data) for quantity in quantities)

    mounts = []
    if any_of("friction loss", "damping polynomial"):  # These act on each coordinate separately.
        for owner in [link, 0] if type_ == "free" else [link]:
            mounts.append(Mount("passive", "friction axes", owner, None, spatial.EYE3, "lines"))
    forces = ("damping", "damping polynomial", "friction loss", "armature")
    if type_ == "free" and (any_of(*forces) or "spring yield" in values):
        mounts.append(Mount("passive", "origin", link, spatial.ORIGIN))
    if "spring yield" in values:
        values["rest pose"] = Value("passive", (), "", "law")
    if type_ == "ball" and values["range"].data != "unlimited":
        values["limit centre"] = Value("limits", (), "", "law")
    return mounts
