"""Build a MuJoCo model and a `Mechanism` from a URDF."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco

from certify import files, spatial
from certify.core.model.link import Inertia
from certify.formats import xml
from certify.formats.assembly import specs
from certify.formats.compiled import Origins, mechanism_of
from certify.formats.description import Description, Reader
from certify.formats.format import URDF, Settings
from certify.formats.urdf import dialects, meshes, statements
from certify.formats.urdf.elements import SCALAR_TYPES, Robot, tag_of
from certify.formats.urdf.statements import Collider
from certify.formats.xml import Element
from certify.spatial import Array

_J, _G = mujoco.mjtJoint, mujoco.mjtGeom


def read(
    root: Element, reader: Reader, settings: Settings, label: Path | None = None
) -> Description:
    """`label` names the text in messages, if it is not the main file's."""
    robot = Robot(label or reader.main, root)
    xml.check_size(root, robot.path, "link", "collision")
    builder, base = _Builder(robot, reader, settings), robot.descent[0][1]
    floating = [joint for joint in robot.joints.values() if joint.get("type") == "floating"]
    grounded = base == "world" or any(robot.end(joint, "parent") == base for joint in floating)
    builder.add_links(settings.base == "floating" and not (grounded and floating))
    builder.add_mimics()
    model = specs.compiled(builder.spec, robot.path)
    builder.origins.inertias.update((body.id, inertia) for body, inertia in builder.inertias)
    mechanism = statements.restated(mechanism_of(model, builder.origins), robot, builder.colliders)
    mechanism = replace(
        mechanism,
        root_may_float=settings.base is None and not grounded,
        unsupported=(*mechanism.unsupported, *dialects.unsupported(robot)),
    )
    hulls = (specs.WITHIN_HULLS,) if builder.spec.meshes else ()
    return Description(
        format=URDF,
        files=reader,
        model=model,
        spec=builder.spec,
        mechanism=mechanism,
        root=root,
        origins=builder.origins,
        states_mounting=grounded,
        notes=(*builder.notes, *dialects.notes(robot, mechanism)),
        meshes=builder.found,
        packages=settings.packages,
        ignored=dialects.not_compared(robot) + hulls,
    )


class _Builder:
    """One MuJoCo body per link.

    Attributes:
        inertias: Each body's inertia as written. The model has them merged, and made possible.
        colliders: By the name of each geom, what the model cannot hold of it.
        found: Where each mesh is, or None.
    """

    def __init__(self, robot: Robot, reader: Reader, settings: Settings) -> None:
        self.robot, self.reader, self.settings = robot, reader, settings
        self.found: dict[str, Path | None] = {}
        self.spec, self.origins = specs.new_spec(), Origins()
        self.inertias: list[tuple[Any, Inertia]] = []
        self.colliders: dict[str, Collider] = {}
        self.notes: list[str] = []
        self._hulls: dict[str, Array | None] = {}
        self._mesh_spellings: dict[str, dict[str, str]] = {}
        self._assets: dict[tuple[str, tuple[float, ...]], str] = {}

    def add_links(self, floats: bool) -> None:
        robot = self.robot
        bodies: dict[str, Any] = {}
        holders: dict[str, tuple[str, Array]] = {}
        pieces: dict[str, list[Inertia]] = {}
        for joint, name in robot.descent:
            link, root = robot.links[name], robot.descent[0][1]
            parent = root if joint is None else robot.end(joint, "parent")
            pose = spatial.EYE4 if joint is None else robot.origin(joint)
            type_ = "fixed" if joint is None else joint.get("type")
            free = type_ == "floating" and not floats and holders[parent][0] == root
            above = self.spec.worldbody if joint is None or free else bodies[parent]
            placed = holders[parent][1] @ pose if free else pose
            label = specs.label(name)
            body = bodies[name] = above.add_body(name=label, **specs.placement(placed))
            welded = joint is not None and type_ == "fixed"
            holders[name] = (
                (holders[parent][0], holders[parent][1] @ pose) if welded else (name, spatial.EYE4)
            )
            if joint is not None:
                self._add_joint(body, joint, free)
            elif floats:
                body.add_joint(type=_J.mjJNT_FREE)
            inertia = robot.inertia(link)
            self._note_impossible(name, inertia)
            self.inertias.append((body, inertia))
            pieces.setdefault(holders[name][0], []).append(inertia.moved(holders[name][1]))
            self.origins.sources["body", label] = robot.source(link)
            if (inertial := link.find("inertial")) is not None:
                self.origins.sources["inertial", label] = robot.source(inertial)
            for number, collision in enumerate(link.iterfind("collision"), 1):
                self._add_geom(body, collision, f"{name} collision {number}", link)
        for name, welded_together in pieces.items():
            specs.set_inertia(bodies[name], Inertia.total(welded_together))

    def _note_impossible(self, name: str, inertia: Inertia) -> None:
        low, middle, high = inertia.principal[0].tolist()
        if inertia.mass < 0 or min(low, low + middle - high) < -1e-6 * abs(high):
            self.notes.append(
                f"{self.robot.path.name}: no real body has the inertia of link {name!r}"
            )

    def _add_joint(self, body: Any, joint: Element, free: bool) -> None:
        robot, name, type_ = self.robot, joint.get("name", ""), joint.get("type")
        axes: list[tuple[str, Any, Array]] = []
        if type_ in SCALAR_TYPES:
            axes = [
                (
                    name,
                    _J.mjJNT_SLIDE if type_ == "prismatic" else _J.mjJNT_HINGE,
                    robot.axis(joint),
                )
            ]
        elif type_ == "planar":
            normal = robot.axis(joint)
            second = spatial.perpendicular(normal)
            slides = spatial.cross(second, normal), second
            axes = [
                (f"{name}:{c}", _J.mjJNT_SLIDE, axis) for c, axis in zip("xy", slides, strict=True)
            ]
            axes.append((f"{name}:angle", _J.mjJNT_HINGE, normal))
        elif free:
            axes = [(name, _J.mjJNT_FREE, spatial.EYE3[2])]
        elif type_ == "floating":
            axes = [
                (f"{name}:{c}", _J.mjJNT_SLIDE, axis)
                for c, axis in zip("xyz", spatial.EYE3, strict=True)
            ]
            axes.append((f"{name}:angle", _J.mjJNT_BALL, spatial.EYE3[2]))
        for label, kind, axis in axes:
            made = body.add_joint(name=label, type=kind, axis=axis)
            self.origins.sources["joint", label] = robot.source(joint)
            made.damping[0] = robot.number(joint.find("dynamics"), "damping", "0")
            made.frictionloss = robot.number(joint.find("dynamics"), "friction", "0")
            made.armature = statements.rotor_inertia(robot, label)
            bounds = statements.travel(robot, joint)
            if bounds and bounds[0] < bounds[1]:
                made.range = bounds

    def _add_geom(self, body: Any, collision: Element, name: str, link: Element) -> None:
        robot, shape = self.robot, collision.find("geometry/*")
        if shape is None:
            raise robot.fault(collision, "a <collision> has no shape in its <geometry>.")
        self.origins.sources["geom", name] = robot.source(collision)
        self.colliders[name] = Collider(statements.surface(robot, link))
        geom = body.add_geom(name=name, **specs.placement(robot.origin(collision)))
        if shape.tag == "mesh":
            self._set_mesh(geom, shape)
            return
        tag = tag_of(shape).removeprefix("drake:")
        if tag == "box":
            geom.type, size = (
                _G.mjGEOM_BOX,
                [side / 2 for side in robot.numbers(shape, "size", count=3)],
            )
        elif tag == "sphere":
            geom.type, size = _G.mjGEOM_SPHERE, [robot.number(shape, "radius")]
        elif tag in ("cylinder", "capsule"):
            geom.type = _G.mjGEOM_CYLINDER if tag == "cylinder" else _G.mjGEOM_CAPSULE
            size = [robot.number(shape, "radius"), robot.number(shape, "length") / 2]
        elif tag_of(shape) == "drake:ellipsoid":
            geom.type, size = _G.mjGEOM_ELLIPSOID, [robot.number(shape, key) for key in "abc"]
        else:
            raise robot.fault(
                shape, f"<{tag_of(shape)}> is no URDF shape. Use box, sphere, cylinder or mesh."
            )
        self.colliders[name].spellings |= dialects.of_shape(robot, shape)
        if min(size) < 0:
            raise robot.fault(shape, f"<{shape.tag}> has a negative size.")
        geom.size = specs.geom_size(size)

    def _set_mesh(self, geom: Any, shape: Element) -> None:
        name, scale = (
            shape.get("filename", ""),
            tuple(self.robot.numbers(shape, "scale", "1 1 1", 3)),
        )
        if not all(scale):
            raise self.robot.fault(shape, "a mesh has a scale of zero.")
        collider = self.colliders[geom.name]
        if name not in self._hulls:
            self._read_mesh(name)
        collider.spellings |= self._mesh_spellings[name]
        if (corners := self._hulls[name]) is None:
            file, geom.size, collider.scale = self.found[name], specs.STAND_IN_SIZE, scale
            if file:
                collider.digest = files.sha256(files.read_bytes(file, files.MAX_ASSET_BYTES))
            else:
                collider.file = name
            return
        if (name, scale) not in self._assets:
            self._assets[name, scale] = specs.add_hull(self.spec, corners * scale)
        geom.type, geom.meshname = _G.mjGEOM_MESH, self._assets[name, scale]

    def _read_mesh(self, name: str) -> None:
        file = in_mujoco = None
        if name not in self.settings.unread:
            file = meshes.find(name, self.reader, self.settings.packages)
            in_mujoco = meshes.as_mujoco_finds(name, self.reader, self.robot.root)
        self._mesh_spellings[name] = {}
        if file and in_mujoco and not file.samefile(in_mujoco):
            digest = files.sha256(self.reader.read(in_mujoco, files.MAX_ASSET_BYTES))
            self._mesh_spellings[name] = {"the mesh": f"another file for MuJoCo ({digest[:16]})"}
        self.found[name] = file = file or in_mujoco
        self._hulls[name] = meshes.hull(file, self.reader, meshes.is_pinned(name)) if file else None

    def add_mimics(self) -> None:
        robot = self.robot
        for name, joint in robot.joints.items():
            mimic = joint.find("mimic")
            if mimic is None or joint.get("type") not in SCALAR_TYPES:
                continue
            law = statements.mimicry(robot, joint)
            if law is None:
                self.notes.append(
                    f"{robot.path.name}: joint {name!r} mimics no other joint that exists"
                )
                continue
            made = specs.add_mimic(self.spec, name, law)
            self.origins.sources["equality", made] = robot.source(mimic)
