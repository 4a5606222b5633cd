"""A robot as `robot.js` takes it: its links, its looks and its colliders, with small meshes."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from certify import files, spatial
from certify.core.model.link import Link
from certify.core.model.parts import UNREAD_MESH
from certify.files import Json
from certify.formats.compiled.shapes import mesh_of
from certify.formats.compiled.skeleton import word
from certify.formats.description import Description
from certify.formats.format import MJCF, URDF
from certify.formats.urdf.visuals import visual_meshes
from certify.spatial import Array

#: For all the meshes of a page, which then stays within a few megabytes.
_TRIANGLES = 300_000

#: Both vertices and their numbers are written in 16 bits.
_LEVELS = 65_535

#: MuJoCo's viewer hides the groups from this one up, where colliders are usually put.
_HIDDEN_GROUP = 3

_DRAWN = ("sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh")

_SurfaceOf = Callable[[mujoco.MjModel, int], tuple[Array, NDArray[Any]]]


class Mesh(NamedTuple):
    vertices: Array
    faces: NDArray[np.integer]


class Solids:
    """Collects the shapes of a page's robots, with each mesh held once."""

    def __init__(self) -> None:
        self._meshes: dict[str, Mesh] = {}

    def robot(self, description: Description) -> Json:
        """Its links are those of the mechanism, in order, so `world_poses` can place them."""
        return {
            "links": [_link(link) for link in description.mechanism.links],
            "shapes": self._looks(description),
            "colliders": list(self._colliders(description)),
        }

    def meshes(self) -> dict[str, Json]:
        """The meshes of all robots so far. Small ones leave their share to the larger ones."""
        packed, left = {}, _TRIANGLES
        keys = sorted(self._meshes, key=lambda key: len(self._meshes[key].faces))
        for done, key in enumerate(keys):
            mesh = _coarsened(self._meshes[key], min(left // (len(keys) - done), _LEVELS // 3))
            left -= len(mesh.faces)
            packed[key] = _packed(mesh)
        return packed

    def _looks(self, description: Description) -> list[Json]:
        """A body's visual shapes where it has them, and else its colliders."""
        model, bodies = description.model, description.mechanism.bodies
        by_name = {body.name: body for body in bodies}
        shapes, dressed = [], set()
        if description.format == URDF:
            for name, body_from_mesh, vertices, faces in visual_meshes(description):
                dressed.add(name)
                pose = by_name[name].link_from_body @ body_from_mesh
                shapes.append(_shape(by_name[name].link, pose, "mesh", self._kept(vertices, faces)))
        is_hidden = model.geom_group >= _HIDDEN_GROUP
        visible = set(model.geom_bodyid[~is_hidden].tolist()) if description.format == MJCF else ()
        for geom, owner in enumerate(model.geom_bodyid.tolist()):
            is_covered = bodies[owner].name in dressed or (is_hidden[geom] and owner in visible)
            if _type(model, geom) in _DRAWN and not is_covered:
                shapes.append(self._geom(description, geom, mesh_of))
        return shapes

    def _colliders(self, description: Description) -> Iterator[Json]:
        for geom in description.mechanism.geoms:
            if geom.type != UNREAD_MESH and _type(description.model, geom.id) in (*_DRAWN, "plane"):
                yield self._geom(description, geom.id, _hull_of) | {"name": geom.name}

    def _geom(self, description: Description, geom: int, surface_of: _SurfaceOf) -> Json:
        model = description.model
        body = description.mechanism.bodies[model.geom_bodyid[geom]]
        in_body = spatial.pose(spatial.rotation_of(model.geom_quat[geom]), model.geom_pos[geom])
        form: str | list[float] = model.geom_size[geom].tolist()
        if _type(model, geom) == "mesh":
            form = self._kept(*surface_of(model, model.geom_dataid[geom]))
        return _shape(body.link, body.link_from_body @ in_body, _type(model, geom), form)

    def _kept(self, vertices: Array, faces: NDArray[Any]) -> str:
        key = files.sha256(vertices.tobytes() + faces.tobytes())[:12]
        self._meshes[key] = Mesh(vertices, faces)
        return key


def flat(pose: Array) -> list[float]:
    """A pose as 16 numbers, row by row."""
    return list(pose.round(7).ravel().tolist())


def _link(link: Link) -> Json:
    return {
        "parent": link.parent,
        "pose": flat(link.parent_from_link),
        "type": link.type,
        "axis": link.axis.tolist(),
        "ref": link.ref,
        "com": link.inertia.com.tolist(),
    }


def _type(model: mujoco.MjModel, geom: int) -> str:
    return word(mujoco.mjtGeom, int(model.geom_type[geom]))


def _shape(link: int, pose: Array, type_: str, form: str | list[float]) -> Json:
    return {"link": link, "pose": flat(pose), "type": type_, "form": form}


def _hull_of(model: mujoco.MjModel, mesh: int) -> tuple[Array, NDArray[Any]]:
    """The convex hull that MuJoCo collides with. Its triangles end the mesh's graph."""
    vertices, faces = mesh_of(model, mesh)
    start = model.mesh_graphadr[mesh]
    if start < 0:
        return vertices, faces
    vertex_count, face_count = model.mesh_graph[start : start + 2]
    first = start + 2 + 3 * vertex_count + 3 * face_count
    corners, faces = np.unique(
        model.mesh_graph[first : first + 3 * face_count], return_inverse=True
    )
    return vertices[corners], faces.reshape(-1, 3)


def _coarsened(mesh: Mesh, most: int) -> Mesh:
    """Merge the vertices in each cell of a grid, fine enough to leave at most `most` triangles."""
    low, size = mesh.vertices.min(axis=0), spatial.norm(np.ptp(mesh.vertices, axis=0)) or 1.0
    cells = 1024.0 if len(mesh.faces) <= most else 2 * most**0.5
    while True:
        places = ((mesh.vertices - low) * (cells / size)).astype(np.int64) @ [1, 1 << 16, 1 << 32]
        _, merged, counts = np.unique(places, return_inverse=True, return_counts=True)
        faces = merged[mesh.faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        if max(len(faces), len(counts) / 3) <= most or cells < 2:
            sums = [np.bincount(merged, weights=column) for column in mesh.vertices.T]
            return Mesh(np.transpose(sums) / counts[:, None], faces)
        cells *= 0.75


def _packed(mesh: Mesh) -> Json:
    low = mesh.vertices.min(axis=0)
    step = float(np.ptp(mesh.vertices, axis=0).max() or 1.0) / _LEVELS
    arrays = {"vertices": ((mesh.vertices - low) / step).round(), "faces": mesh.faces}
    packed = {
        name: base64.b64encode(x.astype("<u2").tobytes()).decode() for name, x in arrays.items()
    }
    return {"low": low.tolist(), "step": step, **packed}
