"""Make a `Description` of an `Assembly`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import mujoco

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.formats.account import subtraction
from certify.formats.account.catalogue import Catalogue
from certify.formats.assembly import dropped, specs, tree
from certify.formats.assembly.parts import Assembly, Axis, Cable, Connection, Drive, Shape
from certify.formats.assembly.restating import restated
from certify.formats.compiled import Origins, mechanism_of
from certify.formats.description import Description, Reader
from certify.formats.format import Format, Settings
from certify.spatial import Array

#: In metres. A hinge that closes a loop is held at two points, this far to either side.
_HINGE_REACH = 0.05


def described(
    assembly: Assembly,
    format_: Format,
    reader: Reader,
    settings: Settings,
    catalogue: Catalogue | None = None,
) -> Description:
    """Without a catalogue, whatever the reader left over may matter."""
    branches, loops = tree.descent(assembly, reader.main, settings.cuts)
    is_open = not assembly.states_mounting and settings.base is None
    builder = _Builder(assembly)
    builder.add_scene()
    builder.add_bodies(tree.mounted(branches, "fixed" if is_open else settings.base))
    for loop in loops:
        builder.add_loop(loop)
    builder.add_couplings()
    model = specs.compiled(builder.spec, reader.main)
    builder.origins.inertias.update(
        (builder.bodies[body.name].id, body.inertia) for body in assembly.bodies
    )
    mechanism = restated(mechanism_of(model, builder.origins), assembly)
    leftovers = *assembly.leftovers, *dropped.leftovers(assembly, mechanism)
    parts = subtraction.Parts(assembly, branches[0].body.name, loops)
    mechanism = replace(
        mechanism,
        unsupported=tuple(dict.fromkeys((*mechanism.unsupported, *builder.unsupported))),
        unread=subtraction.unread(leftovers, catalogue or Catalogue(), parts),
        root_may_float=is_open,
    )
    return Description(
        format=format_,
        files=reader,
        model=model,
        spec=builder.spec,
        mechanism=mechanism,
        origins=builder.origins,
        states_mounting=assembly.states_mounting,
        notes=tuple(f"{reader.main.name}: {note}" for note in dict.fromkeys(assembly.notes)),
        ignored=(specs.WITHIN_HULLS,) if builder.spec.meshes else (),
        hints=tuple(assembly.hints),
        more_features=frozenset(assembly.features),
        cuts=frozenset(loop.name for loop in loops if not loop.closes_loop),
    )


class _Builder:
    """One MuJoCo body for each of the assembly's."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly, self.spec, self.origins = assembly, specs.new_spec(), Origins()
        self.bodies: dict[str | None, Any] = {None: self.spec.worldbody}
        self.axes: dict[str, Axis] = {}
        self.unsupported = list(assembly.unsupported)
        self._hulls: dict[bytes, str] = {}

    def add_scene(self) -> None:
        for name in specs.set_options(self.spec, self.assembly.options, self.assembly.flags):
            what = f"this version of MuJoCo has no {name}"
            self.unsupported.append(Unsupported(Layer.OPTIONS, what))
        for shape in self.assembly.scenery:
            self._add_shape(self.spec.worldbody, shape)
        for first, second in self.assembly.excludes:
            self.spec.add_exclude(bodyname1=specs.label(first), bodyname2=specs.label(second))

    def add_bodies(self, branches: list[tree.Branch]) -> None:
        holders: dict[str | None, tuple[str, Array]] = {}
        pieces: dict[str, list[Inertia]] = {}
        for rigid, carrier in branches:
            name, label = rigid.name, specs.label(rigid.name)
            pose = carrier.parent_from_child if carrier else rigid.world_from_body
            above = self.bodies[carrier.parent if carrier else None]
            body = self.bodies[name] = above.add_body(name=label, **specs.placement(pose))
            self.origins.sources["body", label] = rigid.source
            self.origins.sources["inertial", label] = rigid.inertia_source or rigid.source
            holders[name] = name, spatial.EYE4
            if carrier is None and rigid.free:
                self._add_axis(body, rigid.free)
            elif carrier is None:
                body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE)
            elif carrier.parent is not None and not carrier.axes:
                holder, holder_from_parent = holders[carrier.parent]
                holders[name] = holder, holder_from_parent @ pose
            pieces.setdefault(holders[name][0], []).append(rigid.inertia.moved(holders[name][1]))
            for axis in carrier.axes if carrier else ():
                self._add_axis(body, axis)
            for shape in rigid.shapes:
                self._add_shape(body, shape)
        for name, welded_together in pieces.items():
            specs.set_inertia(self.bodies[name], Inertia.total(welded_together))

    def _add_axis(self, body: Any, axis: Axis) -> None:
        type_ = getattr(mujoco.mjtJoint, f"mjJNT_{axis.type.upper()}")
        joint = body.add_joint(name=axis.name, type=type_, pos=axis.anchor, axis=axis.direction)
        joint.damping[0], joint.stiffness[0] = axis.damping, axis.stiffness
        joint.frictionloss, joint.armature = axis.friction, axis.armature
        joint.ref, joint.springref = axis.ref, axis.spring_rest
        if axis.is_scalar:
            if axis.range and axis.range[0] < axis.range[1]:
                joint.range = axis.range
            if axis.effort is not None:
                joint.actfrcrange = specs.limits(-abs(axis.effort), abs(axis.effort))
            specs.assign(joint, axis.in_mujoco)
        self.axes[axis.name], self.origins.sources["joint", axis.name] = axis, axis.source

    def _add_shape(self, body: Any, shape: Shape) -> None:
        geom = body.add_geom(name=shape.name, **specs.placement(shape.body_from_shape))
        self.origins.sources["geom", shape.name] = shape.source
        specs.assign(geom, shape.in_mujoco)
        if shape.type == "mesh" and shape.corners is None:
            geom.size = specs.STAND_IN_SIZE
            return
        geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.type.upper()}")
        if shape.corners is None:
            geom.size = specs.geom_size(shape.size)
            return
        key = shape.corners.tobytes()
        if key not in self._hulls:
            self._hulls[key] = specs.add_hull(self.spec, shape.corners)
        geom.meshname = self._hulls[key]

    def add_loop(self, loop: Connection) -> None:
        if not loop.axes:
            self._tie(loop, loop.name, mujoco.mjtEq.mjEQ_WELD, spatial.ORIGIN)
            return
        axis, connect = loop.axes[0], mujoco.mjtEq.mjEQ_CONNECT
        is_driven = any(drive.target == axis.name for drive in self.assembly.drives)
        if len(loop.axes) > 1 or axis.type == "slide" or is_driven or axis.follows:
            what = f"joint {loop.name!r} closes a loop, and is no plain ball, hinge or weld"
            self.unsupported.append(Unsupported(Layer.CONSTRAINTS, what))
        elif axis.type == "ball":
            self._tie(loop, loop.name, connect, axis.anchor)
        else:
            for end, reach in enumerate((-_HINGE_REACH, _HINGE_REACH), 1):
                point = axis.anchor + reach * axis.direction
                self._tie(loop, f"{loop.name} end {end}", connect, point)

    def _tie(self, loop: Connection, name: str, type_: Any, point_in_child: Array) -> None:
        frame = spatial.pose(position=point_in_child)
        for end, pose in ((loop.parent, loop.parent_from_child @ frame), (loop.child, frame)):
            self.bodies[end].add_site(name=f"{name} on {end}", **specs.placement(pose))
        ends = {"name1": f"{name} on {loop.parent}", "name2": f"{name} on {loop.child}"}
        at_sites = mujoco.mjtObj.mjOBJ_SITE
        made = self.spec.add_equality(name=name, type=type_, objtype=at_sites, **ends)
        specs.assign(made, loop.in_mujoco)
        self.origins.sources["equality", name] = loop.source

    def add_couplings(self) -> None:
        for name in self.assembly.coupling_order or self.axes:
            self._add_mimic(self.axes[name])
        cables = {cable.name: cable for cable in self.assembly.cables}
        for cable in cables.values():
            self._add_cable(cable)
        for drive in self.assembly.drives:
            if drive.target in self.axes or drive.target in cables:
                self._add_drive(drive, drive.target in cables)
            else:
                what = f"the drive {drive.name!r} acts on no joint of the tree"
                self.unsupported.append(Unsupported(Layer.ACTUATION, what))

    def _add_mimic(self, axis: Axis) -> None:
        if axis.follows is None or not axis.is_scalar:
            return
        leader, multiplier, offset = axis.follows
        if leader and leader not in self.axes:
            what = f"joint {axis.name!r} mimics {leader!r}, which is not in the tree"
            self.unsupported.append(Unsupported(Layer.CONSTRAINTS, what))
            return
        # MuJoCo counts both joints from their refs.
        offset += (multiplier * self.axes[leader].ref if leader else 0.0) - axis.ref
        made = specs.add_mimic(self.spec, axis.name, axis.follows._replace(offset=offset))
        specs.assign(made, axis.coupling_in_mujoco)
        self.origins.sources["equality", made.name] = axis.coupling_source or axis.source

    def _add_cable(self, cable: Cable) -> None:
        tendon = self.spec.add_tendon(name=cable.name, range=cable.range or (0, 0))
        for joint, weight in cable.weights.items():
            tendon.wrap_joint(joint, weight)
        specs.assign(tendon, cable.in_mujoco)
        self.origins.sources["tendon", cable.name] = cable.source

    def _add_drive(self, drive: Drive, on_cable: bool) -> None:
        made = self.spec.add_actuator(name=drive.name, target=drive.target)
        made.trntype = mujoco.mjtTrn.mjTRN_TENDON if on_cable else mujoco.mjtTrn.mjTRN_JOINT
        made.gaintype, made.biastype = mujoco.mjtGain.mjGAIN_AFFINE, mujoco.mjtBias.mjBIAS_AFFINE
        made.gainprm[: len(drive.gain)], made.biasprm[: len(drive.bias)] = drive.gain, drive.bias
        made.gear[0], made.inheritrange = drive.gear, drive.inherits_range
        made.ctrlrange = drive.control_range or (0, 0)
        if not any(drive.gain[1:]):
            made.gaintype = mujoco.mjtGain.mjGAIN_FIXED
        if drive.force_range:
            made.forcerange = specs.limits(*drive.force_range)
        self.origins.sources["actuator", drive.name] = drive.source
