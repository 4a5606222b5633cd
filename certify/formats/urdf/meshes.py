"""Find and read the meshes that a URDF names."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certify import files
from certify.errors import FileError
from certify.files import PathLike
from certify.formats.assembly.solids import hull_corners
from certify.formats.description import Reader
from certify.formats.packages import above, name_in
from certify.formats.xml import Element
from certify.spatial import Array

_NO_FACES = np.zeros((0, 3), dtype=int)

#: By a file's digest and suffix. One command reads a robot several times: mounted as the other
#: file's is, or after an edit.
_hulls: dict[tuple[str, str], Array | None] = {}
_MOST_HULLS = 512


def places(name: str, folder: Path, packages: Mapping[str, PathLike]) -> list[Path]:
    """Where a mesh may be. A package that `packages` lacks is sought from `folder` upwards."""
    name = name.replace("\\", "/")
    if not name.startswith("package://"):
        return [folder / name.removeprefix("file://")]
    package, _, rest = name.removeprefix("package://").partition("/")
    if package in packages:
        return [folder / os.path.relpath(Path(packages[package], rest).resolve(), folder.resolve())]
    folders = above(folder)
    named = [place / rest for place, own_name in folders if own_name == package]
    return named + [place / package / rest for place, _ in folders]


def find(name: str, reader: Reader, packages: Mapping[str, PathLike]) -> Path | None:
    """A package's manifest names it, whatever its folder is called."""
    folder = reader.main.parent
    candidates = places(name, folder, packages)
    package, _, rest = name.removeprefix("package://").partition("/")
    if name.startswith("package://") and package not in packages:
        manifests = (place / "package.xml" for place, _ in above(folder))
        manifest = next(filter(os.path.isfile, manifests), None)
        if manifest and manifest.parent.resolve().name != package == name_in(manifest):
            reader.read(manifest)
            candidates.insert(0, manifest.parent / rest)
    return reader.find(candidates, is_pinned(name))


def as_mujoco_finds(name: str, reader: Reader, root: Element) -> Path | None:
    """MuJoCo follows the `meshdir` of a <mujoco> element, which other engines skip."""
    compiler = root.find("mujoco/compiler")
    folder = None if compiler is None else compiler.get("meshdir", compiler.get("assetdir"))
    if compiler is None or folder is None or "://" in folder:
        return None
    name = Path(name).name if compiler.get("strippath") == "true" else name
    return None if "://" in name else reader.find([reader.main.parent / folder / name])


def is_pinned(name: str) -> bool:
    return Path(name.removeprefix("file://")).is_absolute()


def hull(path: Path, reader: Reader, pinned: bool) -> Array | None:
    """The corners of a mesh's convex hull in metres, or None if it has no volume."""
    data = reader.read(path, files.MAX_ASSET_BYTES, pinned)
    key = files.sha256(data), path.suffix.lower()
    if key not in _hulls:
        if len(_hulls) >= _MOST_HULLS:
            _hulls.clear()
        _hulls[key] = hull_corners(surface(path, data)[0])
    return _hulls[key]


def _is_binary_stl(data: bytes, path: Path) -> bool:
    """A binary STL has a header of 80 bytes, a count, and 50 bytes for each triangle."""
    if len(data) == 84 + 50 * int.from_bytes(data[80:84], "little"):
        return True
    if b"endsolid" in data.lower():
        return False
    cause = "its length does not fit its count of triangles, and it has no `endsolid`"
    raise FileError(path, f"not a readable STL mesh: {cause}. Is it cut short?")


def surface(path: Path, data: bytes) -> tuple[Array, NDArray[np.integer]]:
    """The vertices in metres, and the triangles."""
    import trimesh

    kind = path.suffix.lower().lstrip(".")
    if kind == "obj" or (kind == "stl" and not _is_binary_stl(data, path)):
        data = data.decode(errors="replace").encode()  # Only names and comments hold other bytes.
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
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    faces = [getattr(x, "faces", _NO_FACES) + n for x, n in zip(pieces, starts, strict=False)]
    return vertices, np.concatenate(faces)
