"""Links with their joints."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia, Link
from certify.core.model.part import Mount
from certify.core.model.parts import SCALAR_JOINTS, Coordinate, Joint
from certify.formats.compiled.options import may_sleep
from certify.formats.compiled.skeleton import Skeleton, word

C = TypeVar("C", bound=Coordinate)

_POSITIONS = {"hinge": 1, "slide": 1, "ball": 4, "free": 7}
_VELOCITIES = {"hinge": 1, "slide": 1, "ball": 3, "free": 6}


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
            part = Joint(name=name, type="mocap" if body else "world", source=source)
        scalar = part.type in SCALAR_JOINTS
        heaviest = max(members[index], key=skeleton["body_mass"].__getitem__, default=body)
        result.append(
            Link(
                name=name,
                parent=skeleton.parents[index],
                joint=part,
                parent_from_link=skeleton.placements[index],
                axis=np.array(skeleton["jnt_axis"][joint]) if scalar else spatial.ORIGIN,
                ref=skeleton["qpos0"][part.qpos.start] if scalar else 0.0,
                inertia=Inertia.total([skeleton.inertia(member) for member in members[index]]),
                anchor_in_body=skeleton.anchor(joint),
                source=source,
                inertia_source=skeleton.source("body", heaviest, "inertial"),
                inertia_from_geoms=heaviest in skeleton.origins.inferred,
            )
        )
    return tuple(result)


def with_spring(part: C, skeleton: Skeleton, prefix: str, index: int) -> C:
    """Add the stiffness of a joint (`jnt`) or a `tendon`."""
    linear = skeleton[f"{prefix}_stiffness"][index]
    quadratic, cubic = skeleton[f"{prefix}_stiffnesspoly"][index]
    if not (linear or quadratic or cubic):
        return part
    return replace(
        part,
        stiffness=linear,
        quadratic_stiffness=quadratic,
        cubic_stiffness=cubic,
        spring_yield=skeleton.optional(f"{prefix}_springyield", index),
    )


def _joint(skeleton: Skeleton, link: int, joint: int) -> Joint:
    type_ = word(mujoco.mjtJoint, skeleton["jnt_type"][joint])
    position, dof = skeleton["jnt_qposadr"][joint], skeleton["jnt_dofadr"][joint]
    dofs = range(dof, dof + _VELOCITIES[type_])
    bounds = None if type_ == "free" else skeleton.interval("jnt_limited", "jnt_range", joint)
    friction, sleeps = skeleton["dof_frictionloss"][dof], may_sleep(skeleton.model)
    effort = skeleton.interval("jnt_actfrclimited", "jnt_actfrcrange", joint)
    part = Joint(
        name=skeleton.name("joint", joint),
        source=skeleton.source("joint", joint),
        type=type_,
        qpos=range(position, position + _POSITIONS[type_]),
        qvel=dofs,
        range=bounds,
        limit_margin=skeleton["jnt_margin"][joint] if bounds else None,
        limit_solref=skeleton.numbers("jnt_solref", joint) if bounds else None,
        limit_solimp=skeleton.numbers("jnt_solimp", joint) if bounds else None,
        damping=skeleton["dof_damping"][dof],
        damping_polynomial=skeleton.numbers("dof_dampingpoly", dof),
        armature=skeleton["dof_armature"][dof],
        friction_loss=friction,
        friction_solref=skeleton.numbers("dof_solref", dof) if friction else None,
        friction_solimp=skeleton.numbers("dof_solimp", dof) if friction else None,
        effort=effort if type_ in SCALAR_JOINTS else None,
        actuated_gravity=bool(skeleton["jnt_actgravcomp"][joint]),
        sleep_policy=skeleton["tree_sleep_policy"][skeleton["dof_treeid"][dof]] if sleeps else None,
        sleep_length=tuple(skeleton["dof_length"][n] for n in dofs) if sleeps else None,
    )
    part = with_spring(part, skeleton, "jnt", joint)
    if type_ not in SCALAR_JOINTS:
        return _tied_down(part, link, skeleton.placements[link])
    if part.has_spring:
        return replace(part, spring_rest=(skeleton["qpos_spring"][position],))
    return part


def _tied_down(joint: Joint, link: int, parent_from_link: spatial.Array) -> Joint:
    """Add what ties the frame of a ball or free joint down, and so stops it being a convention."""
    mounts, is_free = [], joint.type == "free"
    # These act on each coordinate separately, as does the test for sleep.
    per_axis = joint.friction_loss or any(joint.damping_polynomial)
    for layer, applies in ((Layer.PASSIVE, per_axis), (Layer.OPTIONS, joint.sleep_length)):
        for owner in ([link, 0] if is_free else [link]) if applies else []:
            mounts.append(Mount(layer, "friction axes", owner, None, spatial.EYE3, "lines"))
    if is_free and (per_axis or joint.damping or joint.armature or joint.has_spring):
        mounts.append(Mount(Layer.PASSIVE, "origin", link, spatial.ORIGIN))
    return replace(
        joint,
        mounts=tuple(mounts),
        rest_pose=parent_from_link if joint.has_spring else None,
        limit_centre=parent_from_link if joint.range else None,
    )
