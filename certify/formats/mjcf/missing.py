"""What is unknown about a robot some of whose meshes are missing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism, Unsupported
from certify.core.model.part import Part, Source
from certify.core.model.parts import UNREAD_MESH, Geom
from certify.errors import FileError
from certify.formats.compiled import mechanism_of
from certify.formats.compiled.shapes import frame_mount
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description


def with_unread_meshes(
    description: Description, other: mujoco.MjModel, unread: Mapping[str, Source]
) -> Description:
    """`other` is the same robot with another solid standing in for each unread mesh."""
    mechanism, changed = description.mechanism, mechanism_of(other, description.origins)
    skeleton = Skeleton(description.model, description.origins)
    files = {
        mesh.get("name") or Path(mesh.get("file", "")).stem: mesh
        for mesh in description.root.iterfind("asset/mesh[@file]")
    }
    geoms, unsupported, names = [], [], ", ".join(sorted(unread)[:3])
    for geom, twin in zip(mechanism.geoms, changed.geoms, strict=True):
        if geom.type == "mesh" and _differ(geom, twin):
            asset = files[description.model.mesh(skeleton["geom_dataid"][geom.id]).name]
            geom = _unread(skeleton, geom, asset.attrib)
        elif _differ(geom, twin):
            unsupported.append(Unsupported(Layer.CONTACT, f"{geom.name!r} fits a missing mesh"))
        geoms.append(geom)
    for (ref, part), (_, twin_part) in zip(mechanism.all_parts(), changed.all_parts(), strict=True):
        if ref.kind != "geom" and _differ(part, twin_part):
            what = f"{ref.kind} {part.name!r} depends on a missing mesh"
            unsupported.append(
                Unsupported(Layer.PASSIVE if ref.kind == "joint" else part.home, what)
            )
    blocked = {}
    if link := _first_reweighed(mechanism, changed):
        cause = (
            f"the mass of {link!r} comes from a mesh, and the mesh file {names} does not exist. Add"
            " it, or leave out the layer inertia with --only."
        )
        place = unread[min(unread)]
        blocked[Layer.INERTIA] = FileError(place.file, cause, place.line)
        unsupported.append(Unsupported(Layer.INERTIA, f"the mass of {link!r} is unknown"))
    mechanism = replace(
        mechanism, geoms=tuple(geoms), unsupported=(*mechanism.unsupported, *unsupported)
    )
    note = f"{description.path.name}: {len(unread)} mesh files were not read, such as {min(unread)}"
    return replace(description, mechanism=mechanism, blocked=blocked, notes=(note,))


def _differ(part: Part, twin: Part) -> bool:
    def numbers(side: Part) -> list[Any]:
        mounts = [value for mount in side.mounts for value in (mount.point, mount.vectors)]
        return [*mounts, *(reading.value for reading in side.readings())]

    own, theirs = numbers(part), numbers(twin)
    return len(own) != len(theirs) or not all(map(np.array_equal, own, theirs))


def _first_reweighed(mechanism: Mechanism, changed: Mechanism) -> str | None:
    for link, twin in zip(mechanism.links, changed.links, strict=True):
        if link.moves and not np.array_equal(link.inertia.tensor, twin.inertia.tensor):
            return link.name
    return None


def _unread(skeleton: Skeleton, geom: Geom, attributes: dict[str, str]) -> Geom:
    """A mesh that was not read is known by its file's name and its frame as written."""
    mesh = skeleton["geom_dataid"][geom.id]
    link, centred = skeleton.frame("geom", geom.id)
    written = centred @ spatial.inverse(skeleton.local_pose("mesh_pos", "mesh_quat", mesh))
    reshaping = [key for key in ("refpos", "refquat", "maxhullvert") if key in attributes]
    return replace(
        geom,
        type=UNREAD_MESH,
        mounts=(frame_mount(Layer.CONTACT, "", link, written), *geom.mounts[1:]),
        file=Path(attributes["file"]).name,
        digest=" ".join(f"{key} {attributes[key]}" for key in reshaping) or None,
        scale=skeleton.numbers("mesh_scale", mesh),
    )
