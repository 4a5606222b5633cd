"""Changes to plant in a robot. Each takes a strength: harmless near 0.01, and harmful from 1 on."""

from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np


class Site(NamedTuple):
    """Where a change is planted: a joint of a leg with its default position, and a direction."""

    spec: mujoco.MjSpec
    model: mujoco.MjModel
    joint_name: str
    position: float
    direction: np.ndarray

    @property
    def joint(self):
        return self.spec.joint(self.joint_name)

    @property
    def body(self):
        return self.spec.body(self.model.body(self.model.joint(self.joint_name).bodyid[0]).name)

    @property
    def mass(self):
        return float(self.model.body_mass.sum())

    @property
    def actuator(self):
        return next(x for x in self.spec.actuators if x.target == self.joint_name)

    @property
    def floor(self):
        return next(x for x in self.spec.geoms if x.type == mujoco.mjtGeom.mjGEOM_PLANE)


class Kind(NamedTuple):
    """`plant` returns the part's name. A cause is right if its quantity has one of the `words`."""

    layer: str
    words: tuple[str, ...]
    plant: Callable[[Site, float], str]


def mass(site, strength):
    site.body.mass += 0.25 * strength * site.mass
    return site.body.name


def centre_of_mass(site, strength):
    base = site.spec.body(site.model.body(site.model.jnt_bodyid[0]).name)
    base.ipos = base.ipos + 0.12 * strength * site.direction
    return base.name


def joint_position(site, strength):
    site.body.pos = site.body.pos + 0.06 * strength * site.direction
    return site.joint_name


def joint_axis(site, strength):
    """It stays under a quarter turn, beyond which the axis would count as reversed."""
    axis = site.joint.axis / np.linalg.norm(site.joint.axis)
    across = np.cross(axis, site.direction)
    site.joint.axis = axis + min(0.5 * strength, 4) * across / np.linalg.norm(across)
    return site.joint_name


def joint_range(site, strength):
    low, high = site.joint.range
    if strength < 1:
        site.joint.range = low - 5 * strength, high + 5 * strength
    else:
        site.joint.range = low, max(site.position + 0.1 - 0.1 * strength, low + 0.02)
    return site.joint_name


def damping(site, strength):
    site.joint.damping[0] += 0.4 * strength * site.mass
    return site.joint_name


def friction_loss(site, strength):
    site.joint.frictionloss += 0.4 * strength * site.mass
    return site.joint_name


def armature(site, strength):
    site.joint.armature += 0.02 * strength * site.mass
    return site.joint_name


def spring(site, strength):
    site.joint.stiffness[0] += strength**1.5 * site.mass
    return site.joint_name


def force_range(site, strength):
    force = (0.3 / strength if strength >= 1 else 5 + strength) * site.mass
    site.actuator.forcerange = -force, force
    site.actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
    return site.actuator.name


def gain(site, strength):
    """It acts only where the policy's configuration states no gains."""
    site.actuator.gainprm[0] /= 1 + 2 * strength
    site.actuator.biasprm[:2] /= 1 + 2 * strength
    return site.actuator.name


def floor_friction(site, strength):
    site.floor.friction[0] /= 1 + 8 * strength
    return site.floor.name


def collider_size(site, strength):
    """That of the last primitive down the leg."""
    bodies = [site.body, *site.body.find_all("body")]
    geoms = [x for body in bodies for x in body.geoms if x.contype or x.conaffinity]
    geom = [x for x in geoms if x.type != mujoco.mjtGeom.mjGEOM_MESH][-1]
    geom.size[0] += 0.04 * strength
    return geom.name


def coupling(site, strength):
    """A joint is tied to the world, or in the harmless case tied by a switched-off equality."""
    tie = site.spec.add_equality(name=f"tie of {site.joint_name}", name1=site.joint_name)
    tie.type, tie.active = mujoco.mjtEq.mjEQ_JOINT, strength >= 1
    tie.data[:5] = site.position - site.joint.ref + 0.1 * (strength - 1), 0, 0, 0, 0
    return tie.name


def gravity(site, strength):
    site.spec.option.gravity[2] *= 1 + 0.6 * strength
    return ""


def iterations(site, strength):
    site.spec.option.iterations += max(1, round(1000 * strength))
    return ""


KINDS = {
    kind.plant.__name__: kind
    for kind in (
        Kind("inertia", ("mass",), mass),
        Kind("inertia", ("centre of mass",), centre_of_mass),
        Kind("kinematics", ("position", "origin"), joint_position),
        Kind("kinematics", ("axis",), joint_axis),
        Kind("limits", ("range",), joint_range),
        Kind("passive", ("damping",), damping),
        Kind("passive", ("friction loss",), friction_loss),
        Kind("passive", ("armature",), armature),
        Kind("passive", ("stiffness",), spring),
        Kind("actuation", ("force range",), force_range),
        Kind("actuation", ("gain",), gain),
        Kind("contact", ("friction",), floor_friction),
        Kind("contact", ("size", "radius"), collider_size),
        Kind("constraints", ("equality",), coupling),
        Kind("options", ("gravity",), gravity),
        Kind("options", ("iterations",), iterations),
    )
}
