"""Newton's reading of a USD stage, as its `ModelBuilder` holds it. `pip install newton`."""

import warnings

import newton
import newton_usd_schemas  # noqa: F401  It registers the schemas.
import numpy as np
from newton.usd import SchemaResolverNewton, SchemaResolverPhysx
from pxr import Usd, UsdGeom, UsdPhysics

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.part import NO_SOURCE
from certify.formats.assembly.parts import (
    Assembly,
    Axis,
    Connection,
    Mimicry,
    Rigid,
    Shape,
    bounds,
)
from hunter.readings import Reading, RefusedError

#: The layers on which its reading of one file must be ours.
LAYERS = ("inertia", "limits")

#: Its numbers for no limit on a position, and on an effort or a speed.
ENDLESS, AMPLE = 1e10, 1e6

#: How many of a shape's three sizes count.
SOLIDS = {"box": 3, "sphere": 1, "capsule": 2, "cylinder": 2}

#: The builder's lists that no convention changes but for their order and signs.
OF_JOINTS = ("target_ke", "target_kd", "limit_ke", "limit_kd")
OF_SHAPES = ("margin", "gap", "material_ke", "material_kd", "material_kf")
OF_SHAPES += ("material_ka", "material_mu", "material_restitution", "material_mu_torsional")
OF_SHAPES += ("material_mu_rolling",)
COMPLIANCE = ("material_ke", "material_kd")


def _opened(path):
    """The stage, unless it has something that Newton is known to read against USD's rules."""
    stage = Usd.Stage.Open(str(path))
    units = UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
    if units != (1, 1):
        raise RefusedError("it converts no units")
    scenes = [UsdPhysics.Scene(prim) for prim in stage.Traverse() if prim.IsA(UsdPhysics.Scene)]
    if any(-np.inf < scene.GetGravityMagnitudeAttr().Get() < 0 for scene in scenes):
        raise RefusedError("it does not take a negative gravity for the default")
    return stage


def read(path):
    stage, builder = _opened(path), newton.ModelBuilder()
    builder.balance_inertia = False
    resolvers = [SchemaResolverNewton(), SchemaResolverPhysx()]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            builder.add_usd(
                stage,
                schema_resolvers=resolvers,
                load_visual_shapes=False,
                skip_mesh_approximation=True,
            )
    except Exception as error:  # Its importer has no errors of its own.
        raise RefusedError(str(error)) from error
    if len(set(builder.joint_label)) < builder.joint_count:
        raise RefusedError("it loads a joint twice, as it does under two articulation roots")
    reading = Reading(Assembly(), {})
    _add_bodies(builder, reading)
    _add_shapes(builder, reading)
    for joint, type_ in enumerate(builder.joint_type):
        if type_ != newton.JointType.FREE:
            reading.assembly.connections.append(_connection(builder, joint))
    for name in OF_JOINTS:
        reading.others[name] = [value for value in getattr(builder, f"joint_{name}") if value]
    reading.others["gravity"] = [np.linalg.norm(builder.gravity)]
    if not any(reading.others["gravity"]):
        reading.assembly.options["gravity"] = np.zeros(3)
    return reading


def _pose(transform):
    numbers = np.array(transform, dtype=float)
    return spatial.pose(spatial.rotation_of(np.roll(numbers[3:], 1)), numbers[:3])


def _add_bodies(builder, reading):
    for body, name in enumerate(builder.body_label):
        tensor = np.array(builder.body_inertia[body], dtype=float).reshape(3, 3)
        centre = np.array(builder.body_com[body], dtype=float)
        inertia = Inertia(float(builder.body_mass[body]), centre, tensor)
        pose = _pose(builder.body_q[body])
        reading.assembly.bodies.append(
            Rigid(name=name, source=NO_SOURCE, inertia=inertia, world_from_body=pose)
        )
    kinematic = [flags for flags in builder.body_flags if flags & newton.BodyFlags.KINEMATIC]
    reading.others["kinematic bodies"] = [len(kinematic)]


def _add_shapes(builder, reading):
    colliding = [
        shape
        for shape, flags in enumerate(builder.shape_flags)
        if flags & newton.ShapeFlags.COLLIDE_SHAPES and builder.shape_body[shape] >= 0
    ]
    for shape in colliding:
        type_, size = builder.shape_type[shape].name.lower(), builder.shape_scale[shape]
        if type_ not in SOLIDS:
            reading.others.setdefault(f"shapes of the type {type_}", []).append(1.0)
            continue
        reading.assembly.bodies[builder.shape_body[shape]].shapes.append(
            Shape(
                name=builder.shape_label[shape],
                source=NO_SOURCE,
                type=type_,
                body_from_shape=_pose(builder.shape_transform[shape]),
                size=tuple(abs(float(side)) for side in size)[: SOLIDS[type_]],
            )
        )
    for name in OF_SHAPES:
        values = getattr(builder, f"shape_{name}")
        # PhysX writes zero for "no compliant contact", which Newton takes for a stiffness.
        unset = getattr(builder.default_shape_cfg, name[-2:]) if name in COMPLIANCE else 0.0
        reading.others[name] = [float(values[shape] or unset) for shape in colliding]
    filtered = {
        frozenset(pair)
        for pair in builder.shape_collision_filter_pairs
        if set(pair) <= set(colliding) and len({builder.shape_body[end] for end in pair}) == 2
    }
    reading.others["filtered pairs"] = [len(filtered)]


def _connection(builder, joint):
    parent, child = builder.joint_parent[joint], builder.joint_child[joint]
    child_from_joint = _pose(builder.joint_X_c[joint])
    connection = Connection(
        name=f"joint {joint}",
        source=NO_SOURCE,
        parent=builder.body_label[parent] if parent >= 0 else None,
        child=builder.body_label[child],
        parent_from_child=_pose(builder.joint_X_p[joint]) @ spatial.inverse(child_from_joint),
    )
    slides, hinges = builder.joint_dof_dim[joint]
    types = ["slide"] * slides + ["hinge"] * hinges
    if builder.joint_type[joint] == newton.JointType.BALL:
        types = ["ball"]
    for number, type_ in enumerate(types):
        dof = builder.joint_qd_start[joint] + number
        name = f"joint {joint} axis {number}"
        connection.axes.append(_axis(builder, name, type_, dof, child_from_joint))
    if (leader := builder.joint_mimic_joint[joint]) >= 0 and connection.axes:
        offset, multiplier = builder.joint_mimic_coeffs[joint]
        connection.axes[0].follows = Mimicry(f"joint {leader} axis 0", multiplier, offset)
    return connection


def _axis(builder, name, type_, dof, child_from_joint):
    def value(field):
        return float(getattr(builder, f"joint_{field}")[dof])

    effort, velocity = value("effort_limit"), value("velocity_limit")
    limits = bounds(value("limit_lower"), value("limit_upper"), ENDLESS)
    return Axis(
        name=name,
        source=NO_SOURCE,
        type=type_,
        anchor=child_from_joint[:3, 3],
        direction=child_from_joint[:3, :3] @ np.array(builder.joint_axis[dof], dtype=float),
        range=None if type_ == "ball" else limits,
        damping=value("damping"),
        friction=value("friction"),
        armature=value("armature"),
        effort=effort if effort < AMPLE else None,
        velocity=velocity if velocity < AMPLE else None,
    )
