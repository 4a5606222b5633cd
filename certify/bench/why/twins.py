"""A robot as one MJCF text in memory. Only that format can hold every value of the other robot."""

from __future__ import annotations

import copy
from pathlib import Path

import mujoco
from lxml import etree

from certify.errors import FileError
from certify.formats import xml
from certify.formats.compiled import UNNAMED, versions
from certify.formats.description import Description
from certify.formats.format import MJCF, Settings
from certify.formats.load import load
from certify.formats.mjcf.assets import FILE_ATTRIBUTES, STAND_INS
from certify.formats.xml import Element


def twin(description: Description, settings: Settings, is_whole: bool) -> Description:
    """It has the same physics, and its parts have the same numbers.

    Args:
        is_whole: Keep the sensors, the textures and the meshes that are only drawn. With them a
            hybrid takes longer to compile and to copy than to run.
    """
    if description.spec is None:
        raise FileError(description.label, "cannot be run. Name the file without an engine.")
    if description.format != MJCF:
        root = xml.parse(_as_mjcf(description, description.spec).encode(), description.path)
    elif is_whole:
        return description
    else:
        root = copy.deepcopy(description.root)
        etree.strip_elements(root, "sensor")
        _drop_looks(root, _drawn_meshes(description.spec, description.model))
    for element in root.xpath(f"//*[contains(@name, '{UNNAMED}')]"):
        if element.get("name") != f"{UNNAMED}world{UNNAMED}":
            del element.attrib["name"]
    return load(description.path, settings, etree.tostring(root))


def _as_mjcf(description: Description, spec: mujoco.MjSpec) -> str:
    spec = spec.copy()
    for link in description.mechanism.links:
        effort = link.joint.effort
        if link.is_scalar and effort and effort[0] < effort[1]:
            spec.joint(link.joint.name).actfrcrange = effort
    spec.compile()
    return versions.to_xml(spec)


def _drawn_meshes(spec: mujoco.MjSpec, model: mujoco.MjModel) -> set[str]:
    """The names of those that neither collide nor give a body its inertia."""
    paired = {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}
    always_weighs = (
        spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    )
    needed = set()
    for body in spec.bodies:
        for geom in body.geoms:
            collides = geom.contype or geom.conaffinity or geom.id in paired
            has_mass = geom.mass != 0 and (geom.mass > 0 or geom.density > 0)  # It may be NaN.
            weighs = has_mass and (always_weighs or not body.explicitinertial)
            if collides or weighs or geom.fluid_ellipsoid:
                needed.add(geom.meshname)
    return {mesh.name for mesh in spec.meshes} - needed


def _drop_looks(root: Element, drawn_meshes: set[str]) -> None:
    for asset in root.xpath("asset/mesh | asset/texture"):
        files = [asset.get(key) for key in FILE_ATTRIBUTES if asset.get(key)]
        name = asset.get("name") or (Path(files[0]).stem if files else "")
        if not files or (asset.tag == "mesh" and name not in drawn_meshes):
            continue
        kept = {key: asset.get(key) for key in ("type",) if asset.get(key)}
        asset.attrib.clear()
        if asset.tag == "mesh":
            asset.attrib.update({"name": name, "vertex": STAND_INS[0], "scale": "1 1 1"})
        else:
            asset.attrib.update({"name": name, "builtin": "flat", **kept})
