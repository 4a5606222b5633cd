"""The files behind an MJCF's meshes, and assets for the meshes that an edit brings."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
from lxml import etree

from certify import files, numerals, spatial
from certify.core.model.parts import UNREAD_MESH, Geom
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description
from certify.formats.edit import Mesh, UnwritableError
from certify.formats.mjcf.defaults import holder_of, stated
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.mjcf.moving import as_written, asset_folder
from certify.formats.writing import is_same_file, path_from
from certify.formats.xml import Element
from certify.spatial import Array

#: With one of these, a mesh is no longer what its file holds.
_RESHAPING = ("refpos", "refquat", "maxhullvert")

#: MuJoCo reads an STL file if it is binary, and has no more faces than this.
_STL_HEADER, _STL_FACE, _MOST_FACES = 84, 50, 200_000

#: The digits of a number in single precision, in which MuJoCo keeps vertices.
_SINGLE = 8


def mesh_of(description: Description, geom: Geom) -> Mesh | None:
    skeleton = Skeleton(description.model, description.origins)
    index = skeleton["geom_dataid"][geom.id]
    asset = _assets(description.root).get(description.model.mesh(index).name)
    if asset is None or holder_of(asset, *_RESHAPING) is not None:
        return None
    file = Path(asset.get("file", ""))
    centred = skeleton.local_pose("mesh_pos", "mesh_quat", index)
    link_from_file = skeleton.frame("geom", geom.id)[1] @ spatial.inverse(centred)
    scale = skeleton.numbers("mesh_scale", index)
    return Mesh(file.name, file if file.is_file() else None, scale, link_from_file)


def _assets(root: Element) -> dict[str, Element]:
    """The meshes that come from files, by name."""
    meshes = root.iterfind("asset/mesh[@file]")
    return {mesh.get("name") or Path(mesh.get("file", "")).stem: mesh for mesh in meshes}


class Assets:
    """Finds or adds the asset for each new mesh."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.known = _assets(draft.root)
        self.added: dict[tuple[Path, tuple[float, ...]], str] = {}
        inline = {mesh.get("name"): mesh for mesh in draft.root.iterfind("asset/mesh[@name]")}
        draft.named["mesh"] = inline | self.known

    def for_geom(self, geom: Geom, mesh: Mesh | None, link_from_body: Array) -> tuple[str, Array]:
        """The asset's name, and the geom's pose in its link. Without a file, the hull goes in."""
        unread = {other.file for other in self.draft.mechanism.geoms}
        if geom.type == UNREAD_MESH and geom.file not in unread:
            raise UnwritableError("its mesh was not found. Give its package with --package")
        if mesh and (name := self._of_file(mesh)):
            return name, mesh.link_from_file
        corners = spatial.apply(spatial.inverse(link_from_body), geom.mounts[0].vectors)
        asset = self._add(Path(mesh.name).stem if mesh else "hull", (1.0, 1.0, 1.0))
        asset.set("vertex", numerals.written(corners, _SINGLE))
        return str(asset.get("name")), link_from_body

    def _of_file(self, mesh: Mesh) -> str | None:
        for name, asset in self.known.items():
            scale = np.array((stated(asset, "scale") or "1 1 1").split(), dtype=float)
            is_scaled_alike = np.allclose(scale, mesh.scale, rtol=self.draft.slack, atol=0)
            is_plain = holder_of(asset, *_RESHAPING) is None
            if is_scaled_alike and is_plain and _holds(Path(asset.get("file", "")), mesh):
                return name
        paths = (Path(asset.get("file", "")) for asset in self.known.values())
        file = next((path for path in paths if _holds(path, mesh)), mesh.file)
        if file is None or (file.is_file() and not _is_readable(file)):
            return None
        if (file, mesh.scale) not in self.added:
            root = as_written(self.draft.description)
            if root.xpath("compiler[@strippath='true']"):
                return None
            folder = self.draft.description.path.parent / asset_folder(root, "mesh")
            asset = self._add(file.stem, mesh.scale)
            asset.set("file", path_from(folder, file.resolve()))
            self.added[file, mesh.scale] = str(asset.get("name"))
        return self.added[file, mesh.scale]

    def _add(self, wish: str, scale: tuple[float, ...]) -> Element:
        name = self.draft.free_name("mesh", wish)
        asset = etree.SubElement(self.draft.section("asset"), "mesh", name=name)
        self.draft.put(asset, "scale", scale, unstated="1 1 1")
        if stated(asset, "maxhullvert"):
            asset.set("maxhullvert", "-1")
        return asset


def _holds(path: Path, mesh: Mesh) -> bool:
    if mesh.file is None or not path.is_file():
        return path.name == Path(mesh.name).name
    return is_same_file(path, mesh.file)


def _is_readable(file: Path) -> bool:
    """Whether MuJoCo reads it."""
    if file.suffix.lower() != ".stl":
        return file.suffix.lower() == ".obj"
    header = files.read_bytes(file, files.MAX_ASSET_BYTES)[:_STL_HEADER]
    faces = int.from_bytes(header[-4:], "little")
    return faces <= _MOST_FACES and os.path.getsize(file) == _STL_HEADER + _STL_FACE * faces
