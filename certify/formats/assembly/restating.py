"""Put back into a mechanism what the MuJoCo model of its assembly could not hold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from certify.core.model.layers import Layer
from certify.core.model.mechanism import Body, Mechanism
from certify.core.model.part import Mount
from certify.core.model.parts import FRICTION_DIRECTION, UNREAD_MESH, Actuator, Geom, Joint
from certify.formats.assembly.parts import Assembly, Axis, Drive, Shape
from certify.formats.compiled.shapes import frame_mount


def restated(mechanism: Mechanism, assembly: Assembly) -> Mechanism:
    axes = {axis.name: axis for joint in assembly.connections for axis in joint.axes}
    links = [mechanism.links[0]]
    for link in mechanism.links[1:]:
        links.append(replace(link, joint=_joint(link.joint, axes.get(link.joint.name))))

    world, *placed = mechanism.bodies
    rigids = {rigid.name: rigid for rigid in assembly.bodies}
    bodies = [body._replace(has_inertial=rigids[body.name].has_inertial) for body in placed]
    shapes = {shape.name: (shape, world) for shape in assembly.scenery}
    shapes |= {shape.name: (shape, body) for body in bodies for shape in rigids[body.name].shapes}
    drives = {drive.name: drive for drive in assembly.drives}
    mechanism = replace(
        mechanism,
        links=tuple(links),
        bodies=(world, *bodies),
        geoms=tuple(_geom(geom, *shapes[geom.name]) for geom in mechanism.geoms),
        actuators=tuple(_actuator(part, drives[part.name]) for part in mechanism.actuators),
    )
    return _filtered(mechanism, assembly)


def _joint(joint: Joint, axis: Axis | None) -> Joint:
    if axis is None:
        return joint
    joint = replace(joint, is_piece=axis.is_piece, load_friction=axis.load_friction)
    if not axis.is_scalar:
        return replace(joint, velocity_limit=axis.velocity)
    joint = replace(
        joint,
        effort=joint.effort if axis.effort is None else (-axis.effort, axis.effort),
        velocity_limit=axis.velocity,
        safety_gains=axis.safety_gains,
        safety_range=axis.safety_range,
        reductions=axis.reductions,
        spellings=axis.spellings,
    )
    if axis.range and axis.range[0] > axis.range[1]:
        return replace(joint, crossed_range=axis.range[::-1])
    return replace(joint, range=axis.range)


def _geom(geom: Geom, shape: Shape, body: Body) -> Geom:
    """A mesh that was not read is known by its name and its whole frame."""
    link_from_shape = body.link_from_body @ shape.body_from_shape
    geom = replace(
        geom,
        surface=shape.surface,
        gazebo_surface=shape.gazebo.numbers,
        gazebo_switches=shape.gazebo.switches,
        spellings=shape.spellings,
    )
    if shape.type == "mesh" and shape.corners is None:
        mount = frame_mount(Layer.CONTACT, "", body.link, link_from_shape)
        geom = replace(geom, type=UNREAD_MESH, size=None, mounts=(mount,))
        geom = replace(geom, file=shape.file, digest=shape.digest, scale=shape.scale)
    if shape.gazebo.friction_direction is not None:
        direction = link_from_shape[:3, :3] @ shape.gazebo.friction_direction
        mount = Mount(Layer.CONTACT, FRICTION_DIRECTION, body.link, None, direction[None], "lines")
        geom = replace(geom, mounts=(*geom.mounts, mount))
    return geom


def _actuator(actuator: Actuator, drive: Drive) -> Actuator:
    return replace(
        actuator,
        target=None if drive.set_point is None else (drive.set_point,),
        target_speed=None if drive.set_speed is None else (drive.set_speed,),
    )


def _filtered(mechanism: Mechanism, assembly: Assembly) -> Mechanism:
    if mechanism.collides is None:
        return mechanism
    collides = mechanism.collides.copy()
    numbers = {geom.name: number for number, geom in enumerate(mechanism.geoms)}
    if not assembly.filters_as_mujoco:
        links = np.array([geom.mounts[0].link for geom in mechanism.geoms], dtype=int)
        collides = links[:, None] != links
        on_body = {x.name: [numbers[shape.name] for shape in x.shapes] for x in assembly.bodies}
        for joint in assembly.connections:
            first, second = on_body.get(joint.parent or "", []), on_body[joint.child]
            collides[np.ix_(first, second)] = collides[np.ix_(second, first)] = False
    unfiltered = int(collides.sum())
    for groups in assembly.filters:
        first, second = ([numbers[name] for name in group] for group in groups)
        collides[np.ix_(first, second)] = collides[np.ix_(second, first)] = False
    excludes = mechanism.excludes or int(collides.sum()) < unfiltered
    return replace(mechanism, collides=collides, excludes=excludes)
