"""Geoms and sites as geometry, described so that a shape's own symmetries do not show."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.part import Mount
from certify.core.model.quantities import Numbers
from certify.formats.compiled.skeleton import Skeleton, word
from certify.spatial import Array


class Shape(NamedTuple):
    """A geom's or a site's type, place and size, and a height field's grid and heights."""

    type: str
    mount: Mount
    size: Numbers | None = None
    grid: Numbers | None = None
    heights: Array | None = None


def frame_mount(layer: Layer, label: str, link: int, link_from_frame: Array) -> Mount:
    """A whole frame: its origin and all three axes matter."""
    return Mount(layer, label, link, link_from_frame[:3, 3], link_from_frame[:3, :3].T)


def point_mount(layer: Layer, label: str, link: int, link_from_frame: Array) -> Mount:
    return Mount(layer, label, link, link_from_frame[:3, 3])


def shape(
    skeleton: Skeleton, kind: str, index: int, layer: Layer, label: str = "", surface: bool = False
) -> Shape:
    """The shape of a `geom` or `site`.

    Args:
        surface: Describe what a ray hits. Otherwise a mesh is its convex hull and a plane has no
            edge, as in collisions.
    """
    link, link_from_shape = skeleton.frame(kind, index)
    axes = link_from_shape[:3, :3].T
    name = word(mujoco.mjtGeom, skeleton[f"{kind}_type"][index])
    size, asset = skeleton.numbers(f"{kind}_size", index), skeleton[f"{kind}_dataid"][index]
    at = partial(Mount, layer, label, link, link_from_shape[:3, 3])
    if name == "sphere":
        return Shape(name, at(), size[:1])
    if name in ("capsule", "cylinder"):
        return Shape(name, at(axes[2:], "lines"), size[:2])
    if name == "box":
        return Shape(name, at(axes * np.array(size)[:, None], "lines"), tuple(sorted(size)))
    if name == "ellipsoid":
        return Shape(name, at(axes.T @ np.diag(size) @ axes, "tensor"), tuple(sorted(size)))
    if name == "plane" and surface and any(size[:2]):
        return Shape(name, at(axes), size[:2])
    if name == "plane":
        return Shape(name, at(axes[2:], "plane"))
    if name == "mesh":
        vertices = _surface(skeleton.model, asset) if surface else _hull(skeleton.model, asset)
        points = spatial.apply(link_from_shape, vertices.astype(float))
        return Shape(name, at(points, "cloud" if surface else "hull"))
    if name == "hfield":
        rows, columns = skeleton["hfield_nrow"][asset], skeleton["hfield_ncol"][asset]
        start = skeleton["hfield_adr"][asset]
        heights = skeleton.model.hfield_data[start : start + rows * columns].astype(float)
        heights.flags.writeable = False
        size = skeleton.numbers("hfield_size", asset)
        return Shape(name, at(axes), size, (rows, columns), heights)
    skeleton.cannot_compare(layer, f"{skeleton.name(kind, index)!r} has the shape {name}")
    return Shape(name, at(axes), size)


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
