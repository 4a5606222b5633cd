"""Find the files that an MJCF names where MuJoCo would, and stand in for those that are missing."""

from __future__ import annotations

import copy
import os
from pathlib import Path

from certify.formats import xml
from certify.formats.description import Reader
from certify.formats.mjcf import defaults, limits
from certify.formats.mjcf.includes import Tree
from certify.formats.xml import Element

FILE_ATTRIBUTES = ("file", "fileright", "fileleft", "fileup", "filedown", "filefront", "fileback")
_MAX_ATTACHED_DEPTH = 16

#: A robot can be compared without these, in part or in full.
_DISPENSABLE = ("mesh", "texture", "skin")

#: Two unlike solids. Whatever changes between them depends on the mesh that they stand in for.
STAND_INS = ("0 0 0  .01 0 0  0 .01 0  0 0 .01", ".01 0 0  .05 0 0  0 .03 0  0 0 .02")


def resolve(tree: Tree, reader: Reader, depth: int = 0) -> dict[str, Path | None]:
    """Make every asset's path absolute, so that the files we digest are those MuJoCo reads.

    Returns where each mesh was found, by the name of its file.
    """
    folders, strip = {"meshdir": "", "texturedir": ""}, False
    for compiler in tree.root.iterfind("compiler"):
        shared = compiler.attrib.pop("assetdir", None)
        for key in folders:
            given = compiler.attrib.pop(key, shared)
            folders[key] = folders[key] if given is None else given
        strip = compiler.attrib.pop("strippath", str(strip).lower()) == "true"
    meshes: dict[str, Path | None] = {}
    for element in tree.root.iter("mesh", "hfield", "skin", "texture", "model", "flexcomp"):
        within = folders["texturedir" if element.tag == "texture" else "meshdir"]
        for attribute in FILE_ATTRIBUTES:
            if not (name := element.get(attribute, "").replace("\\", "/")):
                continue
            name = Path(name).name if strip else name
            beside = Path(tree.source(element).file).parent / name
            places = [tree.path.parent / within / name, beside]
            if element.tag == "model":
                places = [beside, tree.path.parent / name]
            pinned = Path("" if element.tag == "model" else within, name).is_absolute()
            file = reader.find(places, pinned, as_is=depth > 0)
            if file is None and (depth or element.tag not in _DISPENSABLE):
                raise tree.fault(element, f"the {element.tag} file {places[0]} does not exist.")
            if element.tag == "mesh" and meshes.get(Path(name).name, True):
                meshes[Path(name).name] = file
            _point_at(tree, element, attribute, file or places[0])
            if file:
                reader.read_asset(file, pinned)
            if file and element.tag == "model":
                _attach(tree, element, file, reader, depth)
    return meshes


def _point_at(tree: Tree, element: Element, attribute: str, file: Path) -> None:
    try:
        element.set(attribute, str(file.parent.resolve() / file.name))
    except ValueError as error:
        cause = f"MuJoCo cannot open {file}, whose path is not UTF-8. Rename its folder."
        raise tree.fault(element, cause) from error


def _attach(tree: Tree, element: Element, file: Path, reader: Reader, depth: int) -> None:
    """MuJoCo reads an attached model by itself. We only check it, and digest what it names."""
    if depth > _MAX_ATTACHED_DEPTH:
        raise tree.fault(element, f"the model {file.name!r} attaches itself.")
    attached = Tree(xml.parse(reader.read(file), file), file, reader)
    limits.check(attached)
    resolve(attached, reader, depth + 1)


def for_physics(root: Element, unread: frozenset[str] = frozenset(), stand_in: int = 0) -> Element:
    """A tree that compiles quickly, and without the files that are missing or `unread`.

    Generating built-in textures can take ten times as long as all the physics.
    """
    root = copy.deepcopy(root)
    for asset in root.xpath("asset/* | deformable/skin"):
        paths = [Path(asset.get(key, "")) for key in FILE_ATTRIBUTES if asset.get(key)]
        is_missing = not all(map(os.path.isfile, paths))
        if asset.tag == "mesh" and paths and (is_missing or paths[0].name in unread):
            _strip_files(asset, paths[0]).set("vertex", _stand_in(asset, STAND_INS[stand_in]))
        elif asset.tag == "texture" and is_missing:
            for key in ("gridsize", "gridlayout"):
                asset.attrib.pop(key, None)
            _strip_files(asset, paths[0]).set("builtin", "flat")
        elif asset.tag == "skin" and is_missing:
            asset.tag, asset.attrib["name"] = "material", f"skin {paths[0]}"
            for key in set(asset.attrib) - {"name"}:
                del asset.attrib[key]
        if asset.tag == "texture" and asset.get("builtin", "none") != "none":
            asset.attrib.update({"width": "2", "height": "2"})
    return root


def _stand_in(mesh: Element, vertices: str) -> str:
    """Larger for a mesh that is scaled down, as from millimetres, or it would have no volume."""
    scale = defaults.stated(mesh, "scale") or "1"
    if xml.number_fault(scale):
        return vertices
    least = min((abs(float(word)) for word in scale.split()), default=1.0)
    factor = 1 / least if 0 < least < 0.01 else 1.0
    return " ".join(repr(float(word) * factor) for word in vertices.split())


def _strip_files(asset: Element, path: Path) -> Element:
    """An asset without a name is named after its file."""
    asset.set("name", asset.get("name") or path.stem)
    for key in (*FILE_ATTRIBUTES, "content_type"):
        asset.attrib.pop(key, None)
    return asset
