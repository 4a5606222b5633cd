"""Let an engine load a file, and read its model back."""

from __future__ import annotations

import copy
import tempfile
from dataclasses import replace
from pathlib import Path

from lxml import etree

from certify.core.model.layers import Layer
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import Source
from certify.errors import FileError
from certify.formats import isolated
from certify.formats.assembly.building import described
from certify.formats.assembly.parts import Assembly, Hint
from certify.formats.description import Description
from certify.formats.engines import in_mujoco
from certify.formats.format import ENGINES, MJCF, URDF, Settings

#: Newton compiles its kernels on first use.
_LIMITS = isolated.Limits(seconds=300)


def read(engine: str, urdf: Description, settings: Settings) -> Description:
    """`urdf` is our reading of the file, which has found its meshes and held it to the limits."""
    if engine == "mujoco" and urdf.format == MJCF:
        return replace(urdf, engine=engine)
    if urdf.format != URDF or urdf.choices:
        raise FileError(urdf.path, f"{engine}: takes a plain URDF, and this is not one.")
    text, missing = _for_engines(urdf)
    if engine == "mujoco":
        found = in_mujoco.imported(text, urdf)
    else:
        found = described(_assembly(engine, text, urdf), ENGINES[engine], urdf.files, settings)
    bare = tuple(
        str(x.get("name")) for x in urdf.root.iterfind("link") if x.find("inertial") is None
    )
    hints = [Hint(x.fields, x.text, None if x.bodies is None else bare) for x in found.hints]
    found = replace(found, engine=engine, hints=tuple(hints))
    if not missing or engine == "pinocchio":
        return found
    what = f"{missing} collision meshes were not found, so {engine} loaded the file without them"
    lost = *found.mechanism.unsupported, Unsupported(Layer.INERTIA, what)
    return replace(
        found, mechanism=replace(found.mechanism, unsupported=lost), notes=(*found.notes, what)
    )


def _for_engines(urdf: Description) -> tuple[bytes, int]:
    """The URDF without visuals and with full paths to meshes; and how many are missing."""
    root, missing = copy.deepcopy(urdf.root), 0
    for visual in root.findall("link/visual"):
        visual.getparent().remove(visual)
    for collision in root.xpath("link/collision[geometry/mesh]"):
        mesh = collision.find("geometry/mesh")
        if file := urdf.meshes.get(mesh.get("filename", "")):
            mesh.set("filename", str(file.resolve()))
        else:
            collision.getparent().remove(collision)
            missing += 1
    for compiler in root.iterfind("mujoco/compiler"):
        compiler.set("strippath", "false")
    return etree.tostring(root), missing


def _assembly(engine: str, text: bytes, urdf: Description) -> Assembly:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "robot.urdf")
        path.write_bytes(text)
        try:
            function = f"certify.formats.engines.in_{engine}:loaded"
            assembly: Assembly = isolated.call(function, path, limits=_LIMITS)
        except FileError as error:
            raise FileError(urdf.path, error.cause.replace(str(path), urdf.path.name)) from error
    label, root = f"{engine}:{urdf.path}", urdf.root
    lines = {(x.tag, x.get("name")): x.sourceline for x in root.xpath("link | joint")}
    continuous = root.xpath("joint[@type='continuous']/@name")
    for body in assembly.bodies:
        body.source = Source(label, lines.get(("link", body.name), 0))
    for axis in (axis for connection in assembly.connections for axis in connection.axes):
        axis.source = Source(label, lines.get(("joint", axis.name), 0))
        if engine == "pybullet" and axis.name in continuous:
            axis.range = None  # It reports the <limit> of such a joint, and does not enforce it.
    if not urdf.states_mounting:
        assembly.connections = [x for x in assembly.connections if x.parent or x.axes]
    assembly.states_mounting = urdf.states_mounting
    return assembly
