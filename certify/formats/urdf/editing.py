"""Write new physical values into a URDF."""

from __future__ import annotations

import copy
from pathlib import Path

import numpy as np
from lxml import etree
from numpy.typing import ArrayLike

from certify import numerals, spatial
from certify.core.model.link import Inertia
from certify.core.model.part import Part, Ref
from certify.core.model.parts import UNREAD_MESH, Equality, Geom, Joint
from certify.core.model.quantities import ENDLESS
from certify.formats.description import Description
from certify.formats.edit import (
    Addition,
    Edit,
    Mesh,
    Placing,
    Refusals,
    Removal,
    Replacement,
    Reshaping,
    Setting,
    Step,
    UnwritableError,
    Weighing,
    after,
)
from certify.formats.editor import Edited
from certify.formats.patching import numbers_in, patches_between
from certify.formats.shaping import nearest_shape
from certify.formats.urdf import gazebo
from certify.formats.urdf.bindings import VALUES
from certify.formats.urdf.elements import Robot
from certify.formats.urdf.shorthands import put_shorthand
from certify.formats.urdf.statements import collision_of
from certify.formats.values import settled
from certify.formats.weighing import shared_out
from certify.formats.writing import descendant, is_same_file, path_from
from certify.formats.xml import Element
from certify.spatial import Array

_CANNOT_STATE = "a URDF cannot state it"
_DIGITS = 9
_NO_LIMIT = numerals.written(ENDLESS)


def mesh_of(description: Description, geom: Geom) -> Mesh | None:
    robot = Robot(description.path, description.root)
    collision, _, link_from_file = collision_of(robot, description.mechanism, geom)
    mesh = collision.find("geometry/mesh")
    name, scale = mesh.get("filename", ""), tuple(robot.numbers(mesh, "scale", "1 1 1", 3))
    return Mesh(name, description.meshes.get(name), scale, link_from_file)


def edited(description: Description, edit: Edit) -> Edited:
    draft, refused = _Draft(description, edit), Refusals()
    settings = edit.settings_by_part()
    for step in edit.steps:
        with refused.of(step):
            if isinstance(step, Setting):
                draft.set(step, after(description.mechanism[step.ref], settings[step.ref]))
            else:
                draft.make(step)
    for step in edit.of(Placing):
        if step not in refused:
            draft.move_frame(step)
    return Edited(patches_between(draft.copies, draft.robot.root), refused)


class _Draft:
    def __init__(self, description: Description, edit: Edit) -> None:
        self.description, self.mechanism, self.edit = description, description.mechanism, edit
        self.robot = Robot(description.path, copy.deepcopy(description.root))
        originals = description.root.iter(etree.Element)
        self.copies = dict(zip(originals, self.robot.root.iter(etree.Element), strict=True))
        geoms = self.mechanism.geoms
        self.collisions = [collision_of(self.robot, self.mechanism, geom) for geom in geoms]

    def make(self, step: Step) -> None:
        if isinstance(step, Placing):
            self._place(step)
        elif isinstance(step, Weighing):
            for body, inertia in shared_out(self.mechanism, step, self.edit.tolerance).items():
                self._weigh(body, inertia)
        elif isinstance(step, Reshaping):
            collision, _, link_from_old = self.collisions[step.ref.number]
            self._shape(collision, collision.getparent(), step.geom, step.mesh, link_from_old)
        elif isinstance(step, Addition) and isinstance(step.part, Geom):
            self._add_collision(step.part, step.mesh)
        elif isinstance(step, Addition) and isinstance(step.part, Equality):
            self._put_mimic(step.part, None)
        elif isinstance(step, Replacement) and isinstance(step.part, Equality):
            self._put_mimic(step.part, self._element(step.ref))
        elif isinstance(step, Removal):
            element = self._element(step.ref)
            element.getparent().remove(element)
        else:
            raise UnwritableError(_CANNOT_STATE)

    def _element(self, ref: Ref) -> Element:
        """The <collision>, the <mimic> or the <joint> of a part."""
        part = self.mechanism[ref]
        if ref.kind == "geom":
            return self.collisions[ref.number][0]
        if ref.kind == "equality":
            mimic = self._element(part.refs[0]).find("mimic")
            if mimic is not None:
                return mimic
        elif isinstance(part, Joint) and part.name in self.robot.joints and not part.is_piece:
            return self.robot.joints[part.name]
        raise UnwritableError(_CANNOT_STATE)

    def _put(
        self,
        owner: Element,
        path: str,
        attribute: str,
        value: ArrayLike,
        scale: float = 0.0,
        unstated: str = "",
    ) -> None:
        """Set an attribute, unless it has that value. The arguments are as for `settled`."""
        element = owner.find(path)
        old = numbers_in(unstated if element is None else element.get(attribute, unstated))
        text = settled(value, old, self.edit.slack, scale)
        if numbers_in(text) != old:
            if element is None and path == "origin":
                owner.insert(0, etree.Element("origin"))
            descendant(owner, path).set(attribute, text)

    def _put_origin(self, owner: Element, pose: Array, link: int) -> None:
        length = self.mechanism.link_scales[link]
        is_turned = spatial.angle_between(self.robot.origin(owner), pose) > self.edit.slack
        self._put(owner, "origin", "xyz", pose[:3, 3], length, "0 0 0")
        if is_turned and owner.find("origin[@quat_xyzw]") is not None:
            w, *xyz = spatial.quaternion_of(pose[:3, :3])
            self._put(owner, "origin", "quat_xyzw", [*xyz, w], 1.0)
        elif is_turned:
            old = numbers_in(owner.xpath("string(origin/@rpy)")) or [0.0, 0.0, 0.0]
            angles = spatial.rpy_near(pose[:3, :3], np.array(old))
            self._put(owner, "origin", "rpy", angles, 1.0, "0 0 0")

    def _body(self, link: Element) -> Array:
        """A <link>'s pose in the rigid link that it is welded into."""
        bodies = self.mechanism.bodies[1:]
        return next(body.link_from_body for body in bodies if body.name == link.get("name"))

    def _place(self, step: Placing) -> None:
        joint = self._element(Ref("joint", step.link))
        above_from_parent = self._body(self.robot.links[self.robot.end(joint, "parent")])
        self._put_origin(
            joint, spatial.inverse(above_from_parent) @ step.parent_from_link, step.link
        )
        if spatial.norm(step.axis - self.mechanism.links[step.link].axis) > self.edit.slack:
            self._put(joint, "axis", "xyz", step.axis, 1.0, "1 0 0")

    def move_frame(self, step: Placing) -> None:
        """A link's origin lies on its joint's axis. So it moves there, and leaves the rest."""
        if not step.anchor.any():
            return
        joint = self._element(Ref("joint", step.link))
        old_from_new, name = spatial.pose(position=step.anchor), self.robot.end(joint, "child")
        self._put_origin(joint, self.robot.origin(joint) @ old_from_new, step.link)
        carried = self.robot.links[name].xpath("inertial | visual | collision")
        carried += self.robot.root.xpath("joint[parent/@link=$name]", name=name)
        for owner in carried:
            pose = spatial.inverse(old_from_new) @ self.robot.origin(owner)
            self._put_origin(owner, pose, step.link)

    def _weigh(self, number: int, inertia: Inertia) -> None:
        body = self.mechanism.bodies[number]
        link = self.robot.links[body.name]
        if not inertia.mass and not inertia.tensor.any():
            link[:] = [child for child in link if child.tag != "inertial"]
            return
        is_new = link.find("inertial") is None
        if is_new:
            link.insert(0, etree.Element("inertial"))
        axes = self.robot.origin(link.find("inertial"))[:3, :3]
        written = Inertia(inertia.mass, inertia.com, axes.T @ inertia.tensor @ axes)
        scales = {
            "com": self.mechanism.link_scales[body.link],
            "tensor": abs(inertia.principal[0][0]),
        }
        for binding, value in VALUES.stated("link", written):
            scale = scales.get(binding.fields[0], 0.0)
            owner, path = link.find("inertial"), binding.path.removeprefix("inertial/")
            self._put(
                owner, path, binding.attribute, value, scale, "0 0 0" if path == "origin" else ""
            )

    def set(self, step: Setting, part: Part) -> None:
        """`part` has all its new values."""
        bindings = VALUES.of(part.kind, step.field)
        if not bindings:
            self._set_for_gazebo(step, part)
            return
        element = self._element(step.ref)
        if isinstance(part, Equality):
            self._put_mimic(part, element)
            return
        if isinstance(part, Joint) and step.field == "effort":
            low, high = part.effort or (0.0, 0.0)
            if abs(low + high) > self.edit.tolerance * (high - low):
                raise UnwritableError("a URDF's effort limit is the same both ways")
        for binding in bindings:
            if (value := binding.value(part)) is not None:
                self._put(element, binding.path, binding.attribute, value)
            elif (holder := element.find(binding.path)) is not None:
                holder.attrib.pop(binding.attribute, None)
        if isinstance(part, Joint):
            _settle_limit(element, part)

    def _set_for_gazebo(self, step: Setting, part: Part) -> None:
        """A link's contact settings hold for all its colliders."""
        value = getattr(part, step.field)
        if isinstance(part, Geom) and step.field in ("gazebo_surface", "gazebo_switches"):
            owner, value = self._element(step.ref).getparent(), value.get(step.key)
            tags = [tag for tag, path in gazebo.SETTINGS.items() if path == step.key]
        elif isinstance(part, Joint) and self._has_spring(step.ref):
            owner = self._element(step.ref)
            tags = [tag for tag, field in gazebo.SPRING.items() if field == step.field]
        else:
            tags = []
        if not tags:
            declared = next(x for x in part.quantities if x.field == step.field)
            is_extension = declared.feature in self.description.format.features
            raise UnwritableError("it must be edited by hand" if is_extension else _CANNOT_STATE)
        text = value if isinstance(value, str | None) else numerals.written(value, _DIGITS)
        put_shorthand(self.robot.root, owner.get("name"), tags[0], text)

    def _has_spring(self, joint: Ref) -> bool:
        """Only Gazebo reads a URDF's spring, so none is added to a file that has none."""
        return self.mechanism.links[joint.number].joint.has_spring

    def _put_mimic(self, part: Equality, old: Element | None) -> None:
        is_linear = part.type == "joint" and len(part.refs) == 2 and not any(_higher_terms(part))
        if not (is_linear and part.active):
            raise UnwritableError("a URDF ties two joints only by a linear <mimic>")
        follower, leader = map(self._element, part.refs)
        if follower.find("mimic") not in (None, old):
            raise UnwritableError("its joint mimics another one already")
        if old is not None and old.getparent() is not follower:
            old.getparent().remove(old)
        descendant(follower, "mimic").set("joint", leader.get("name"))
        for binding, value in VALUES.stated("equality", part):
            unstated = "1" if binding.attribute == "multiplier" else "0"
            self._put(follower, binding.path, binding.attribute, value, 1.0, unstated)

    def _add_collision(self, geom: Geom, mesh: Mesh | None) -> None:
        bodies = [body for body in self.mechanism.bodies[1:] if body.link == geom.mounts[0].link]
        if not bodies:
            raise UnwritableError(_CANNOT_STATE)
        body = next((body for body in bodies if body.name != "world"), bodies[0])
        link, collision = self.robot.links[body.name], etree.Element("collision")
        self._shape(collision, link, geom, mesh, body.link_from_body)
        link.append(collision)

    def _shape(
        self, collision: Element, link: Element, geom: Geom, mesh: Mesh | None, link_from_old: Array
    ) -> None:
        old, values = collision.find("geometry/*"), dict[str, ArrayLike]()
        if geom.type in ("mesh", UNREAD_MESH):
            if mesh is None:
                raise UnwritableError("a URDF needs a file for a mesh, and this one has none")
            tag, pose, file = "mesh", mesh.link_from_file, self._file_name(mesh, old)
            values["scale"] = mesh.scale
        else:
            tag, (pose, size) = geom.type, nearest_shape(geom, link_from_old)
            if tag == "box":
                values["size"] = [2 * side for side in size]
            elif tag in ("sphere", "cylinder") or (
                tag == "capsule" and self.robot.version >= (1, 1)
            ):
                values = dict(
                    zip(("radius", "length"), (size[0], 2 * size[-1])[: len(size)], strict=False)
                )
            else:
                raise UnwritableError(f"a URDF has no {tag}")
        self._put_origin(collision, spatial.inverse(self._body(link)) @ pose, geom.mounts[0].link)
        if old is not None and old.tag != tag:
            old.getparent().remove(old)
        shape = descendant(collision, f"geometry/{tag}")
        if tag == "mesh":
            shape.set("filename", file)
        for name, value in values.items():
            self._put(shape, ".", name, value, unstated="1 1 1" if name == "scale" else "")

    def _file_name(self, mesh: Mesh, old: Element | None) -> str:
        """The name under which this file has such a mesh already, or else a path to it."""
        known = dict(self.description.meshes)
        if old is not None and (name := old.get("filename")) in known:
            known = {name: known[name], **known}
        for name, file in known.items():
            if file and mesh.file and is_same_file(file, mesh.file):
                return name
            if not (file and mesh.file) and Path(name).name == Path(mesh.name).name:
                return name
        if mesh.file is None:
            raise UnwritableError("its mesh was not found")
        return path_from(self.description.path.parent, mesh.file.resolve())


def _higher_terms(part: Equality) -> tuple[float, ...]:
    return (part.coupling or ())[2:5]


def _settle_limit(element: Element, joint: Joint) -> None:
    """A joint's type follows its range, and urdfdom wants every <limit> to be complete."""
    is_bounded = bool(joint.range or joint.crossed_range)
    if joint.type == "hinge":
        element.set("type", "revolute" if is_bounded else "continuous")
    limit = element.find("limit")
    if limit is None:
        return
    if joint.type == "slide" and not is_bounded:
        limit.attrib.update({"lower": f"-{_NO_LIMIT}", "upper": _NO_LIMIT})
    for name in ("effort", "velocity"):
        limit.set(name, limit.get(name, _NO_LIMIT))
