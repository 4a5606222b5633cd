"""A URDF's <collision> elements."""

from __future__ import annotations

from pathlib import Path

from certify import files
from certify.core.model.quantities import Numbers
from certify.core.model.unread import Anchor
from certify.formats.account.markup import Context
from certify.formats.assembly.parts import Shape
from certify.formats.description import Reader
from certify.formats.format import Settings
from certify.formats.urdf import dialects, meshes
from certify.formats.urdf.elements import Robot
from certify.formats.urdf.gazebo import Extensions
from certify.formats.xml import Element, tag_of
from certify.spatial import Array


class Colliders:
    """Reads each mesh once.

    Attributes:
        found: Where each mesh is, or None.
    """

    def __init__(
        self, robot: Robot, reader: Reader, settings: Settings, extensions: Extensions
    ) -> None:
        self.robot, self.reader, self.settings = robot, reader, settings
        self.extensions = extensions
        self.found: dict[str, Path | None] = {}
        self._hulls: dict[str, Array | None] = {}
        self._mesh_spellings: dict[str, dict[str, str]] = {}

    def of(self, name: str) -> list[Shape]:
        """The colliders of a link. If it has none, its contact settings cannot matter."""
        link = self.robot.links[name]
        in_bullet, in_gazebo = self._bullets_settings(link), self.extensions.surface(name)
        shapes = []
        for number, collision in enumerate(link.iterfind("collision"), 1):
            shape = self._shape(collision, f"{name} collision {number}")
            shape.surface, shape.gazebo = in_bullet, in_gazebo
            shapes.append(shape)
        return shapes

    def _bullets_settings(self, link: Element) -> dict[str, float]:
        """PyBullet reads the first of each name in <contact>. `inertia_scaling` is no surface's."""
        settings: dict[str, float] = {}
        if (contact := link.find("contact")) is None:
            return settings
        self.robot.ledger.open(contact)
        for entry in contact.iterfind("*"):
            if entry.tag != "inertia_scaling" and tag_of(entry) not in settings:
                settings[tag_of(entry)] = self.robot.number(entry, "value", "1")
        return settings

    def _shape(self, collision: Element, name: str) -> Shape:
        robot, element = self.robot, collision.find("geometry/*")
        if element is None:
            raise robot.fault(collision, "a <collision> has no shape in its <geometry>.")
        robot.ledger.open(collision, Context("link/collision", (Anchor("geom", name),)))
        shape = Shape(
            name=name,
            source=robot.source(collision),
            type=tag_of(element).removeprefix("drake:"),
            body_from_shape=robot.origin(collision),
        )
        if element.tag == "mesh":
            self._set_mesh(shape, element)
            return shape
        shape.size, shape.spellings = _size(robot, element), dialects.of_shape(robot, element)
        if min(shape.size) < 0:
            raise robot.fault(element, f"<{element.tag}> has a negative size.")
        return shape

    def _set_mesh(self, shape: Shape, mesh: Element) -> None:
        name, scale = mesh.get("filename", ""), self.robot.numbers(mesh, "scale", "1 1 1", 3)
        self.robot.ledger.take(mesh, "filename")
        if not all(scale):
            raise self.robot.fault(mesh, "a mesh has a scale of zero.")
        if name not in self._hulls:
            self._read_mesh(name)
        shape.spellings = self._mesh_spellings[name]
        if (corners := self._hulls[name]) is not None:
            shape.corners = corners * scale
        elif file := self.found[name]:
            shape.digest = files.sha256(files.read_bytes(file, files.MAX_ASSET_BYTES))
            shape.scale = tuple(scale)
        else:
            shape.file, shape.scale = name, tuple(scale)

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


def _size(robot: Robot, shape: Element) -> Numbers:
    """In MuJoCo's terms."""
    tag = tag_of(shape).removeprefix("drake:")
    if tag == "box":
        return tuple(side / 2 for side in robot.numbers(shape, "size", count=3))
    if tag == "sphere":
        return (robot.number(shape, "radius"),)
    if tag in ("cylinder", "capsule"):
        return robot.number(shape, "radius"), robot.number(shape, "length") / 2
    if tag_of(shape) == "drake:ellipsoid":
        return tuple(robot.number(shape, key) for key in "abc")
    cause = f"<{tag_of(shape)}> is no URDF shape. Use box, sphere, cylinder or mesh."
    raise robot.fault(shape, cause)
