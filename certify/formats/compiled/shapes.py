"""Geoms and sites as geometry, described so that a shape's own symmetries do not show."""

from __future__ import annotations

from functools import partial

import mujoco
import numpy as np

from certify import files, spatial
from certify.formats.compiled.skeleton import Skeleton, word
from certify.mechanism.model import Mount, Value
from certify.spatial import Array


def frame_mount(layer: str, label: str, link: int, link_from_frame: Array) -> Mount:
    """A whole frame: its origin and all three axes matter."""
    return Mount(layer, label, link, link_from_frame[:3, 3], link_from_frame[:3, :3].T)


def point_mount(layer: str, label: str, link: int, link_from_frame: Array) -> Mount:
    return Mount(layer, label, link, link_from_frame[:3, 3])


def shape(
    skeleton: Skeleton, kind: str, index: int, layer: str, label: str = "", surface: bool = False
) -> tuple[dict[str, Value], Mount]:
    """The type, size and pose of a `geom` or `site`.

    Args:
        surface: Describe what a ray hits. Otherwise a mesh is its convex hull and a plane has no
            edge, as in collisions.
    """
    link, link_from_shape = skeleton.frame(kind, index)
    axes = link_from_shape[:3, :3].T
    name = word(mujoco.mjtGeom, skeleton[f"{kind}_type"][index])
    size, asset = skeleton[f"{kind}_size"][index], skeleton[f"{kind}_dataid"][index]
    at = partial(Mount, layer, label, link, link_from_shape[:3, 3])
    values = {"shape": Value(layer, name)}
    if name == "sphere":
        size, mount = size[:1], at()
    elif name in ("capsule", "cylinder"):
        size, mount = size[:2], at(axes[2:], "lines")
    elif name == "box":
        size, mount = sorted(size), at(axes * np.array(size)[:, None], "lines")
    elif name == "ellipsoid":
        size, mount = sorted(size), at(axes.T @ np.diag(size) @ axes, "tensor")
    elif name == "plane":
        bounded = surface and any(size[:2])
        size, mount = (size[:2], at(axes)) if bounded else ([], at(axes[2:], "plane"))
    elif name == "mesh":
        vertices = _surface(skeleton.model, asset) if surface else _hull(skeleton.model, asset)
        points = spatial.apply(link_from_shape, vertices.astype(float))
        size, mount = [], at(points, "cloud" if surface else "hull")
    elif name == "hfield":
        model = skeleton.model
        rows, columns, start = model.hfield_nrow[asset], model.hfield_ncol[asset], model.hfield_adr
        heights = model.hfield_data[start[asset] : start[asset] + rows * columns]
        values["heights"] = Value(layer, f"{rows} x {columns}, {files.sha256(heights.tobytes())}")
        size, mount = skeleton["hfield_size"][asset], at(axes)
    else:
        skeleton.unsupported.append((layer, f"{skeleton.name(kind, index)!r} has the shape {name}"))
        mount = at(axes)
    if size:
        values["size"] = Value(layer, tuple(size), "m")
    return {f"{label} {quantity}".strip(): value for quantity, value in values.items()}, mount


def mesh_of(model: mujoco.MjModel, mesh: int) -> tuple[Array, Array]:
    """Vertices in the geom's frame, and triangles."""
    vertex, face = model.mesh_vertadr[mesh], model.mesh_faceadr[mesh]
    return (
        model.mesh_vert[vertex : vertex + model.mesh_vertnum[mesh]],
        model.mesh_face[face : face + model.mesh_facenum[mesh]],
    )


def hull_ids(model: mujoco.MjModel, mesh: int) -> Array:
    """The vertices of the hull that MuJoCo collides with, which `maxhullvert` may have cut down."""
    start = model.mesh_graphadr[mesh]
    if start < 0:
        return np.arange(model.mesh_vertnum[mesh])
    count = model.mesh_graph[start]
    return np.sort(model.mesh_graph[start + 2 + count : start + 2 + 2 * count])


def _hull(model: mujoco.MjModel, mesh: int) -> Array:
    return mesh_of(model, mesh)[0][hull_ids(model, mesh)]


def _surface(model: mujoco.MjModel, mesh: int) -> Array:
    vertices, faces = mesh_of(model, mesh)
    return np.concatenate([vertices, vertices[faces].mean(axis=1)])
