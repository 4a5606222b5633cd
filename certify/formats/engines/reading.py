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


def read(engine: str, own: Description, settings: Settings) -> Description:
    """`own` is our reading of the file, which has found its meshes and held it to the limits."""
    if engine == "mujoco" and own.format == MJCF:
        return replace(own, engine=engine)
    if own.format != URDF or own.choices:
        raise FileError(own.path, f"{engine}: takes a plain URDF, and this is not one.")
    text, missing = _for_engines(own)
    if engine == "mujoco":
        found = in_mujoco.imported(text, own)
    else:
        found = described(_assembly(engine, text, own), ENGINES[engine], own.files, settings)
    bare = tuple(
        str(x.get("name")) for x in own.root.iterfind("link") if x.find("inertial") is None
    )
    hints = [Hint(x.quantities, x.text, None if x.bodies is None else bare) for x in found.hints]
    found = replace(found, engine=engine, hints=tuple(hints))
    if not missing or engine == "pinocchio":
        return found
    what = f"{missing} collision meshes were not found, so {engine} loaded the file without them"
    lost = *found.mechanism.unsupported, Unsupported(Layer.INERTIA, what)
    return replace(
        found, mechanism=replace(found.mechanism, unsupported=lost), notes=(*found.notes, what)
    )


def _for_engines(own: Description) -> tuple[bytes, int]:
    """The URDF without visuals and with full paths to meshes; and how many are missing."""
    root, missing = copy.deepcopy(own.root), 0
    for visual in root.findall("link/visual"):
        visual.getparent().remove(visual)
    for collision in root.xpath("link/collision[geometry/mesh]"):
        mesh = collision.find("geometry/mesh")
        if file := own.meshes.get(mesh.get("filename", "")):
            mesh.set("filename", str(file.resolve()))
        else:
            collision.getparent().remove(collision)
            missing += 1
    for compiler in root.iterfind("mujoco/compiler"):
        compiler.set("strippath", "false")
    return etree.tostring(root), missing


def _assembly(engine: str, text: bytes, own: Description) -> Assembly:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "robot.urdf")
        path.write_bytes(text)
        try:
            function = f"certify.formats.engines.in_{engine}:loaded"
            assembly: Assembly = isolated.call(function, path, limits=_LIMITS)
        except FileError as error:
            raise FileError(own.path, error.cause.replace(str(path), own.path.name)) from error
    label, root = f"{engine}:{own.path}", own.root
    lines = {(x.tag, x.get("name")): x.sourceline for x in root.xpath("link | joint")}
    continuous = root.xpath("joint[@type='continuous']/@name")
    for body in assembly.bodies:
        body.source = Source(label, lines.get(("link", body.name), 0))
    for axis in (axis for connection in assembly.connections for axis in connection.axes):
        axis.source = Source(label, lines.get(("joint", axis.name), 0))
        if engine == "pybullet" and axis.name in continuous:
            axis.range = None  # It reports the <limit> of such a joint, and does not enforce it.
    if not own.states_mounting:
        assembly.connections = [x for x in assembly.connections if x.parent or x.axes]
    assembly.states_mounting = own.states_mounting
    return assembly
