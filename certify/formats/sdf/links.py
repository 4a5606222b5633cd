"""A <link> with its inertia and its colliders."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from certify import files, spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Unsupported
from certify.core.model.quantities import Numbers
from certify.formats import xml
from certify.formats.assembly import solids
from certify.formats.assembly.parts import Assembly, Rigid, Shape
from certify.formats.sdf.elements import File, is_true
from certify.formats.sdf.frames import Graph, Model
from certify.formats.urdf import meshes
from certify.formats.urdf.elements import TENSOR
from certify.formats.xml import Element
from certify.spatial import Array

_SURFACE_DEFAULTS = {"friction/ode/mu": 1.0, "friction/ode/mu2": 1.0}


class Links:
    """Reads links into an assembly.

    Attributes:
        found: Where each mesh is, or None.
        without_inertial: The links that weigh 1 kg only by default.
    """

    def __init__(self, graph: Graph, assembly: Assembly) -> None:
        self.graph, self.assembly = graph, assembly
        self.found: dict[str, Path | None] = {}
        self.without_inertial: list[str] = []
        self._hulls: dict[Path, Array | None] = {}

    def add(self, model: Model, link: Element) -> None:
        file = model.file
        name, source = model.prefix + file.name(link), file.source(link)
        if file.flag(link, "kinematic") or not file.flag(link, "gravity", True):
            self._cannot(Layer.INERTIA, f"link {name!r} is kinematic, or feels no gravity")
        collisions = file.all(link, "collision")
        shapes = [self._shape(model, name, own, n) for n, own in enumerate(collisions, 1)]
        inertial = file.find(link, "inertial")
        if inertial is None:
            self.without_inertial.append(name)
        if inertial is not None and is_true(inertial.get("auto", "")):
            inertia = self._from_shapes(file, inertial, collisions, shapes)
        else:
            inertia = _stated(file, inertial).moved(self._pose(model, name, inertial))
        body = Rigid(name=name, source=source, inertia=inertia, shapes=list(filter(None, shapes)))
        body.world_from_body = self.graph.pose(name, source)
        body.inertia_source = None if inertial is None else file.source(inertial)
        self.assembly.bodies.append(body)

    def _cannot(self, layer: Layer, what: str) -> None:
        self.assembly.unsupported.append(Unsupported(layer, what))

    def _pose(self, model: Model, link: str, element: Element | None) -> Array:
        """In the link's frame."""
        pose, base = model.file.pose(element)
        if not base:
            return pose
        source = model.file.source(element)
        world_from_link = self.graph.pose(link, source)
        return spatial.inverse(world_from_link) @ self.graph.pose(model.scoped(base), source) @ pose

    def _from_shapes(
        self, file: File, inertial: Element, collisions: list[Element], shapes: list[Shape | None]
    ) -> Inertia:
        default, pieces = file.text(inertial, "density", "1000"), []
        if file.version < (1, 11) or file.find(inertial, "mass") is not None:
            self._cannot(Layer.INERTIA, "releases of libsdformat disagree on this <inertial auto>")
        for collision, shape in zip(collisions, shapes, strict=True):
            if shape is None or shape.type == "mesh":
                self._cannot(Layer.INERTIA, "each engine weighs a mesh in its own way")
            if shape is not None:
                density = file.number(collision, "density", default)
                pieces.append(solids.filled(shape, density).moved(shape.body_from_shape))
        return Inertia.total(pieces)

    def _shape(self, model: Model, link: str, collision: Element, number: int) -> Shape | None:
        file, geometry = model.file, model.file.find(collision, "geometry")
        if geometry is None or not len(geometry):
            raise file.fault(collision, "a <collision> has no shape in its <geometry>.")
        element = file.find(geometry, tag := str(geometry[0].tag))
        shape = Shape(
            name=f"{link} collision {number}",
            source=file.source(collision),
            type=tag,
            body_from_shape=self._pose(model, link, collision),
            surface=self._surface(file, collision),
        )
        if tag == "mesh":
            self._read_mesh(shape, file, element)
        elif size := _size(file, element):
            shape.size = size
        else:
            if tag != "empty":
                self._cannot(Layer.CONTACT, f"link {link!r} has a shape that is not read, <{tag}>")
            return None
        if min(shape.size, default=0.0) < 0:
            raise file.fault(geometry, f"<{tag}> has a negative size.")
        return shape

    def _surface(self, file: File, collision: Element) -> dict[str, float]:
        surface = {}
        for path, leaf in file.leaves(file.find(collision, "surface")):
            text = {"true": "1", "false": "0"}.get(leaf.text.strip().lower(), leaf.text)
            if len(text.split()) > 1 or xml.number_fault(text):
                self.assembly.ignored.add(f"<{path.rpartition('/')[2]}> elements")
            elif float(text) != _SURFACE_DEFAULTS.get(path):
                surface[path] = float(text)
        return surface

    def _read_mesh(self, shape: Shape, file: File, mesh: Element) -> None:
        graph, uri, scale = self.graph, file.text(mesh, "uri"), file.numbers(mesh, "scale", "1 1 1")
        if not all(scale):
            raise file.fault(mesh, "a mesh has a scale of zero.")
        if file.find(mesh, "submesh") is not None:
            self._cannot(Layer.CONTACT, f"{shape.name} uses only part of its mesh")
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


def _size(file: File, shape: Element) -> Numbers | None:
    if shape.tag == "box":
        return tuple(side / 2 for side in file.numbers(shape, "size", "1 1 1"))
    if shape.tag == "sphere":
        return (file.number(shape, "radius", "1"),)
    if shape.tag == "ellipsoid":
        return tuple(file.numbers(shape, "radii", "1 1 1"))
    if shape.tag in ("cylinder", "capsule"):
        radius = file.number(shape, "radius", "1" if shape.tag == "cylinder" else "0.5")
        return radius, file.number(shape, "length", "1") / 2
    return None
