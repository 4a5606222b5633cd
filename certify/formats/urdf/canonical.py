"""Write a canonical form as URDF. Visuals and extensions are no part of the mechanism, and are left
out.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from lxml import etree

from certify import spatial
from certify.core.gauge.witness import Witness
from certify.core.model.link import Inertia, Link
from certify.core.model.parts import Geom
from certify.errors import FileError
from certify.formats.canonical.form import Form
from certify.formats.canonical.markup import add, exactly, shape_of, text_of
from certify.formats.description import Description
from certify.formats.urdf.bindings import VALUES
from certify.formats.urdf.elements import Robot
from certify.formats.urdf.rewriting import mesh_name
from certify.formats.urdf.statements import collision_of
from certify.formats.writing import descendant
from certify.formats.xml import Element
from certify.spatial import Array

#: A mimic has a leader and a follower, which cannot trade places.
MAY_TURN = False

_DRAKE = "http://drake.mit.edu"


def written(description: Description, form: Form, folder: Path) -> tuple[Element, Witness]:
    root, mechanism = etree.Element("robot", name="canonical"), form.mechanism
    if any(geom.type == "capsule" and not geom.spellings for geom in mechanism.geoms):
        root.set("version", "1.1")
    names = [f"link{index}" for index in range(len(mechanism.links))]
    names[0] = names[0] if mechanism.root_may_float else "world"
    links, joints = [], {}
    for index, link in enumerate(mechanism.links):
        if link.type == "ball":
            cause = (
                f"has no canonical form: the floating joint {link.joint.name!r} is not at the root."
            )
            raise FileError(description.path, cause)
        links.append(add(root, "link", name=names[index]))
        if mechanism.has_inertia(index) and (link.inertia.mass or link.inertia.tensor.any()):
            _inertial(links[-1], link.inertia)
        if index:
            joints[index] = _joint(root, link, index, names)
    for number, geom in enumerate(mechanism.geoms):
        _collision(links[geom.mounts[0].link], geom, description, form, number, folder)
    for equality in mechanism.equalities:
        (_, follower), *leader = equality.refs
        if not leader:
            raise FileError(
                description.path, f"has no canonical form: {equality.name!r} follows a fixed joint."
            )
        add(joints[follower], "mimic", joint=f"joint{leader[0].number}")
        _add_values(joints[follower], "equality", equality)
    etree.cleanup_namespaces(root, top_nsmap={"drake": _DRAKE})
    return root, Witness(dict(form.links))


def _origin(owner: Element, pose: Array) -> None:
    """Angles of a half turn are written as +pi, on whichever side rounding left them."""
    angles = spatial.rpy_of(spatial.tidy(pose[:3, :3]).round(13) + 0.0)
    add(
        owner,
        "origin",
        xyz=pose[:3, 3],
        rpy=[-angle if angle < -3.14159265 else angle for angle in angles],
    )


def _add_values(owner: Element, kind: str, part: object) -> None:
    for binding, value in VALUES.stated(kind, part):
        text = exactly(value) if binding.fields[0] in ("mass", "tensor") else text_of(value)
        descendant(owner, binding.path).set(binding.attribute, text)


def _inertial(element: Element, inertia: Inertia) -> None:
    is_noise = abs(inertia.tensor) <= 1e-13 * abs(inertia.tensor).max()
    _origin(add(element, "inertial"), spatial.pose(position=inertia.com))
    _add_values(element, "link", replace(inertia, tensor=np.where(is_noise, 0.0, inertia.tensor)))


def _joint(root: Element, link: Link, index: int, names: list[str]) -> Element:
    part = link.joint
    bounds = part.range or part.crossed_range
    types = {
        "free": "floating",
        "slide": "prismatic",
        "hinge": "revolute" if bounds else "continuous",
    }
    joint = add(root, "joint", name=f"joint{index}", type=types[link.type])
    _origin(joint, link.parent_from_link)
    add(joint, "parent", link=names[link.parent])
    add(joint, "child", link=names[index])
    if link.is_scalar:
        add(joint, "axis", xyz=link.axis)
    _add_values(joint, "joint", part)
    if part.reductions or part.armature:
        _transmission(root, link, index)
    return joint


def _transmission(root: Element, link: Link, index: int) -> None:
    transmission = add(root, "transmission", name=f"transmission{index}")
    add(transmission, "joint", name=f"joint{index}")
    actuator, reductions = (
        add(transmission, "actuator", name=f"actuator{index}"),
        link.joint.reductions,
    )
    for text in (reductions if isinstance(reductions, str) else exactly(reductions or ())).split():
        add(actuator, "mechanicalReduction").text = text
    if link.joint.armature:
        add(actuator, f"{{{_DRAKE}}}rotor_inertia", value=exactly(link.joint.armature))


def _collision(
    link: Element, geom: Geom, description: Description, form: Form, number: int, folder: Path
) -> None:
    if geom.surface:  # These hold for a whole link, so the geom gets a welded link of its own.
        root, name = next(link.iterancestors()), f"{link.get('name')}_{number}"
        weld = add(root, "joint", name=f"{name}_weld", type="fixed")
        add(weld, "parent", link=link.get("name"))
        add(weld, "child", link=name)
        contact = add(link := add(root, "link", name=name), "contact")
        for tag, value in sorted(geom.surface.items()):
            add(contact, tag, value=value)
    collision = add(link, "collision")
    pose, size = shape_of(geom.mounts[0], geom.size or ())
    attributes: dict[str, object]
    if "mesh" in geom.type:
        robot = Robot(description.path, description.root)
        element, old, frame = collision_of(robot, description.mechanism, geom)
        mesh, pose = element.findall("geometry/mesh")[0], form.links[old].b_from_a @ frame
        name = mesh_name(description, mesh.get("filename", ""), folder)
        tag, attributes = (
            "mesh",
            {"filename": name, "scale": robot.numbers(mesh, "scale", "1 1 1", 3)},
        )
    elif geom.type == "box":
        tag, attributes = "box", {"size": [2 * side for side in size]}
    elif geom.type == "ellipsoid":
        tag, attributes = geom.type, dict(zip("abc", size, strict=True))
    else:
        tag = geom.type
        attributes = {"radius": size[0], "length": 2 * size[1] if size[1:] else None}
    if "drake:" in geom.spellings.get("the shape", ""):
        tag = f"{{{_DRAKE}}}{tag}"
    _origin(collision, pose)
    add(add(collision, "geometry"), tag, **attributes)
