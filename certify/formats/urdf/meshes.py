"""Find and read the meshes that a URDF names."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from certify import files
from certify.errors import FileError
from certify.files import PathLike
from certify.formats.description import Reader
from certify.spatial import Array


def find(name: str, folder: Path, packages: Mapping[str, PathLike]) -> Path | None:
    """A package that `packages` lacks is sought among the URDF's folder and those above it."""
    name = name.replace("\\", "/")
    places = [folder / name.removeprefix("file://")]
    if name.startswith("package://"):
        package, _, rest = name.removeprefix("package://").partition("/")
        if package in packages:
            places = [
                folder / os.path.relpath(Path(packages[package], rest).resolve(), folder.resolve())
            ]
        else:
            real = folder.resolve()
            above = [
                (folder.joinpath(*[".."] * n), f.name) for n, f in enumerate([real, *real.parents])
            ]
            places = [place / rest for place, own in above if own == package]
            places += [place / package / rest for place, _ in above]
    return next((place for place in places if os.path.isfile(place)), None)


def hull(path: Path, reader: Reader, pinned: bool) -> Array | None:
    """The corners of a mesh's convex hull in metres, or None if it has no volume."""
    import trimesh
    from scipy.spatial import ConvexHull, QhullError

    data = reader.read(path, files.MAX_ASSET_BYTES, pinned)
    kind = path.suffix.lower().lstrip(".")
    try:
        scene = trimesh.load_scene(io.BytesIO(data), kind, process=False, skip_materials=True)
        pieces: list[Any] = [piece for piece in scene.dump() if len(getattr(piece, "vertices", ()))]
        vertices = np.concatenate([piece.vertices for piece in pieces])
        if kind == "dae" and pieces[0].units:
            vertices *= trimesh.units.unit_conversion(pieces[0].units, "meters")
    except Exception as error:  # Each of the library's readers fails in its own way.
        raise FileError(path, f"not a readable STL, OBJ or DAE mesh ({error}).") from error
    if not np.isfinite(vertices).all():
        raise FileError(path, "the mesh has a vertex that is not a finite number.")
    try:
        return np.unique(vertices[ConvexHull(vertices).vertices], axis=0)
    except QhullError:
        return None
