"""A <link> with its inertia and its colliders."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from certify import files, spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.core.model.quantities import Numbers
from certify.core.model.unread import Anchor, Bearing
from certify.formats.account.catalogue import physical
from certify.formats.account.leftover import remark
from certify.formats.account.markup import Context
from certify.formats.assembly import solids
from certify.formats.assembly.parts import Assembly, Rigid, Shape
from certify.formats.gazebo.surface import SurfaceReader
from certify.formats.sdf.elements import File, is_true
from certify.formats.sdf.frames import Graph, Model
from certify.formats.urdf import meshes
from certify.formats.urdf.elements import TENSOR
from certify.formats.xml import Element, tag_of
from certify.spatial import Array

#: The shapes that are read.
_SHAPES = "box sphere ellipsoid cylinder capsule mesh drake:capsule drake:ellipsoid"


class Links:
    """Reads links into an assembly.

    Attributes:
        found: Where each mesh is, or None.
    """

    def __init__(self, graph: Graph, assembly: Assembly) -> None:
        self.graph, self.assembly = graph, assembly
        self.found: dict[str, Path | None] = {}
        self._hulls: dict[Path, Array | None] = {}

    def add(self, model: Model, link: Element) -> None:
        file = model.file
        name, source = model.prefix + file.name(link), file.source(link)
        file.ledger.open(link, Context("gz/link", (Anchor("body", name),), scope=model.prefix))
        collisions = link.findall("collision")
        shapes = [self._shape(model, name, x, number) for number, x in enumerate(collisions, 1)]
        self._surface_reader(model, link)  # Without colliders, these switches cannot matter.
        inertial = file.find(link, "inertial")
        if is_true(file.attribute(inertial, "auto")):
            inertia = self._from_shapes(file, name, inertial, shapes)
        else:
            inertia = _stated(file, inertial).moved(file.pose(inertial, may_name_frame=False)[0])
        body = Rigid(name=name, source=source, inertia=inertia, shapes=list(filter(None, shapes)))
        body.world_from_body = self.graph.pose(name, source)
        body.inertia_source = None if inertial is None else file.source(inertial)
        body.has_inertial = inertial is not None
        self.assembly.bodies.append(body)

    def _pose(self, model: Model, link: str, collision: Element) -> Array:
        """In the link's frame."""
        pose, base = model.file.pose(collision)
        if not base:
            return pose
        source = model.file.source(collision)
        world_from_link = self.graph.pose(link, source)
        return spatial.inverse(world_from_link) @ self.graph.pose(model.scoped(base), source) @ pose

    def _from_shapes(
        self, file: File, link: str, inertial: Element, shapes: list[Shape | None]
    ) -> Inertia:
        default, pieces, doubts = file.text(inertial, "density", "1000"), [], []
        if file.version < (1, 11) or inertial.find("mass") is not None:
            doubts.append("releases of libsdformat disagree on this <inertial auto>")
        for collision, shape in zip(inertial.getparent().findall("collision"), shapes, strict=True):
            if shape is None and collision.find("geometry/empty") is None:
                doubts.append(f"link {link!r} gets its mass from a shape that is not read")
            elif shape is not None:
                if shape.type == "mesh" or shape.spellings or not all(shape.size):
                    doubts.append(f"each engine weighs {shape.name} in its own way")
                density = file.number(collision, "density", default)
                pieces.append(solids.filled(shape, density).moved(shape.body_from_shape))
        if doubts:
            doubt = doubts[0]
            self.assembly.unsupported.append(Unsupported(Layer.INERTIA, doubt))
            effect = physical(Layer.INERTIA, bearing=Bearing.CHANGES)
            where = Anchor("body", link), file.source(inertial)
            self.assembly.leftovers.append(remark("inertial@auto", link, effect, *where, doubt))
        return Inertia.total(pieces)

    def _shape(self, model: Model, link: str, collision: Element, number: int) -> Shape | None:
        """A collider of another shape stays in the ledger as a whole."""
        file, name = model.file, f"{link} collision {number}"
        element = collision.find("geometry/*")
        if element is None:
            raise file.fault(collision, "a <collision> has no shape in its <geometry>.")
        if element.tag == "empty":
            file.ledger.dismiss(collision)
        if (tag := tag_of(element)) not in _SHAPES.split():
            return None
        context = Context("gz/link/collision", (Anchor("geom", name),), scope=model.prefix)
        file.ledger.open(collision, context)
        file.ledger.open(element)
        surface = self._surface_reader(model, collision.getparent())
        surface.read_collision(collision)
        shape = Shape(
            name=name,
            source=file.source(collision),
            type=tag.removeprefix("drake:"),
            body_from_shape=self._pose(model, link, collision),
            gazebo=surface.surface(),
        )
        if tag == "mesh":
            self._read_mesh(shape, file, element)
            return shape
        shape.size = _size(file, element)
        if min(shape.size) < 0:
            raise file.fault(element, f"<{tag}> has a negative size.")
        if element.prefix:
            shape.spellings["the shape"] = f"<{tag}>, which only Drake reads"
        if not all(shape.size):
            effect = physical(Layer.CONTACT, bearing=Bearing.CHANGES)
            why = "libsdformat takes its default for a size of 0"
            where, text = (Anchor("geom", name), shape.source), " ".join(map(str, shape.size))
            self.assembly.leftovers.append(remark(f"{tag}/size", text, effect, *where, why))
        return shape

    def _surface_reader(self, model: Model, link: Element) -> SurfaceReader:
        """With what a link and its model say of all their colliders."""
        reader = SurfaceReader(model.file.ledger, self.graph.settings)
        for owner in (model.element, link):
            if (switch := owner.find("self_collide")) is not None:
                reader.read("self_collide", switch)
        return reader

    def _read_mesh(self, shape: Shape, file: File, mesh: Element) -> None:
        graph, uri, scale = self.graph, file.text(mesh, "uri"), file.numbers(mesh, "scale", "1 1 1")
        if not all(scale):
            raise file.fault(mesh, "a mesh has a scale of zero.")
        path = self.found[uri] = None if uri in graph.settings.unread else graph.find(uri, file)
        if path and path not in self._hulls:
            self._hulls[path] = meshes.hull(path, graph.reader, meshes.is_pinned(uri))
        if path is None:
            shape.file, shape.scale = uri, tuple(scale)
        elif (corners := self._hulls[path]) is None:
            shape.digest = files.sha256(files.read_bytes(path, files.MAX_ASSET_BYTES))
            shape.scale = tuple(scale)
        else:
            shape.corners = corners * scale


def _stated(file: File, inertial: Element | None) -> Inertia:
    """Whatever is left out is that of 1 kg with a unit inertia."""
    tensor = [
        [file.number(inertial, f"inertia/{key}", "1" if key[1] == key[2] else "0") for key in row]
        for row in TENSOR
    ]
    return Inertia(file.number(inertial, "mass", "1"), spatial.ORIGIN, np.array(tensor))


def _size(file: File, shape: Element) -> Numbers:
    """In MuJoCo's terms."""
    tag = tag_of(shape)
    if tag == "box":
        return tuple(side / 2 for side in file.numbers(shape, "size", "1 1 1"))
    if tag == "sphere":
        return (file.number(shape, "radius", "1"),)
    if tag == "ellipsoid":
        return tuple(file.numbers(shape, "radii", "1 1 1"))
    if tag == "drake:ellipsoid":
        return tuple(file.number(shape, name, "1") for name in "abc")
    radius = file.number(shape, "radius", "1" if tag == "cylinder" else "0.5")
    return radius, file.number(shape, "length", "1") / 2
