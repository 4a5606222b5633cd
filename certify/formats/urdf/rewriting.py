"""Rewrite a URDF within its tree. URDF has no `ref`, so zeros are always baked."""

from __future__ import annotations

import copy
import os
from pathlib import Path

import numpy as np
from lxml import etree

from certify import numerals, spatial
from certify.core.gauge.witness import LinkMap, Witness
from certify.formats.change import Change
from certify.formats.comments import with_comments
from certify.formats.description import Description
from certify.formats.in_place import needed_patches
from certify.formats.patching import Patch, Patches, numbers_in, patched_files
from certify.formats.urdf import meshes, statements
from certify.formats.urdf.elements import SCALAR_TYPES, Robot
from certify.formats.urdf.shorthands import put_shorthand, value_of
from certify.formats.writing import path_from, plain, put
from certify.formats.xml import Element
from certify.spatial import EYE4, Array


def put_origin(owner: Element, pose: Array) -> None:
    origin = owner.find("origin")
    if origin is None:
        owner.insert(0, origin := etree.Element("origin"))
    origin.attrib.clear()
    put(origin, "xyz", [plain(x) for x in pose[:3, 3].tolist()])
    put(origin, "rpy", [plain(x) for x in spatial.rpy_of(pose[:3, :3]).tolist()])


def rewritten(description: Description, change: Change, folder: Path) -> tuple[str, Witness]:
    """The new text, for a file in `folder`, and the witness for its joints."""
    elements, witness = _changed(description, change)
    for mesh in elements[0].iterfind("link/*/geometry/mesh"):
        mesh.set("filename", mesh_name(description, mesh.get("filename", ""), folder))
    copies = dict(zip(description.root.iter(etree.Element), elements, strict=True))
    return with_comments(description, copies), witness


def changed_in_place(description: Description, change: Change) -> tuple[Patches, Witness]:
    patches, witness = needed_patches(description, change, _changed, lambda element: [element])
    return {element: patch for element, (patch, _) in patches.items()}, witness


def moved(description: Description, folder: Path) -> bytes:
    patches = {}
    for mesh in description.root.iterfind("link/*/geometry/mesh[@filename]"):
        name = mesh_name(description, mesh.get("filename", ""), folder)
        if name != mesh.get("filename"):
            patches[mesh] = Patch(values={"filename": name})
    return next(iter(patched_files(description, patches).values()), description.files.text)


def _changed(description: Description, change: Change) -> tuple[list[Element], Witness]:
    """A copy of each element, in its old order, with the change applied."""
    robot = Robot(description.path, copy.deepcopy(description.root))
    elements, links = list(robot.root.iter(etree.Element)), description.mechanism.links
    frames = _frames(robot, change)
    coordinates = {links[index].joint.name: entry for index, entry in change.joints.items()}
    for joint, name in robot.descent:
        if name in frames:
            for owner in (
                e for e in robot.links[name] if e.tag in ("inertial", "visual", "collision")
            ):
                put_origin(owner, spatial.inverse(frames[name]) @ robot.origin(owner))
        if joint is not None:
            _joint(
                robot,
                joint,
                frames.get(robot.end(joint, "parent"), EYE4),
                frames.get(name, EYE4),
                coordinates,
            )
    if change.shuffle:
        joints = list(robot.joints.values())
        robot.root.extend(joints[n] for n in change.random.permutation(len(joints)).tolist())
        for joint, name in Robot(
            robot.path, robot.root
        ).descent:  # Some readers need parents first.
            robot.root.extend([robot.links[name]] if joint is None else [joint, robot.links[name]])
    witness = _witness(description, robot, change, frames)
    _rename(robot, change)
    return elements, witness


def mesh_name(description: Description, name: str, folder: Path) -> str:
    """A name under which a mesh is found from another folder; the old one if that still works."""
    places = meshes.places(name, description.path.parent, {})
    file = description.meshes.get(name) or next(filter(os.path.isfile, places), None)
    again = next(filter(os.path.isfile, meshes.places(name, folder, {})), None)
    if file is None or (again and again.samefile(file)):
        return name
    return path_from(folder, file.resolve())


def _frames(robot: Robot, change: Change) -> dict[str, Array]:
    """A link's origin must stay on its joint's axis, and the root stays upright."""
    frames = {}
    for body, (joint, name) in enumerate(robot.descent, 1):
        frame = change.frames.get(0 if joint is None else body)
        type_ = "fixed" if joint is None else joint.get("type")
        if frame is None or type_ in ("planar", "floating"):
            continue
        if joint is not None and type_ in ("revolute", "continuous"):
            axis = robot.axis(joint)
            frame = spatial.pose(frame[:3, :3], axis * (axis @ frame[:3, 3]))
        frames[name] = frame
    return frames


def _joint(
    robot: Robot,
    joint: Element,
    above: Array,
    frame: Array,
    coordinates: dict[str, tuple[int, float]],
) -> None:
    sign, offset = coordinates.get(joint.get("name", ""), (1, 0.0))
    origin = robot.origin(joint)
    if joint.get("type") in SCALAR_TYPES:
        axis = robot.axis(joint)
        if offset and joint.get("type") == "prismatic":
            origin = origin @ spatial.pose(position=-sign * offset * axis)
        elif offset:
            origin = origin @ spatial.pose(spatial.rotation_about(axis, -sign * offset))
        if sign < 0 or frame is not EYE4:
            element = joint.find("axis")
            written = np.array(robot.numbers(element, "xyz", "1 0 0", 3))
            put(
                etree.SubElement(joint, "axis") if element is None else element,
                "xyz",
                sign * written @ frame[:3, :3],
            )
        _coordinates(robot, joint, sign, offset, coordinates)
    if offset or above is not EYE4 or frame is not EYE4:
        put_origin(joint, spatial.inverse(above) @ origin @ frame)


def _coordinates(
    robot: Robot, joint: Element, sign: int, offset: float, all_: dict[str, tuple[int, float]]
) -> None:
    if (mimic := joint.find("mimic")) is not None:
        turn, shift = all_.get(mimic.get("joint", ""), (1, 0.0))
        multiplier = sign * turn * robot.number(mimic, "multiplier", "1")
        put(
            mimic,
            "offset",
            plain(sign * robot.number(mimic, "offset", "0") + offset - multiplier * shift),
        )
        put(mimic, "multiplier", multiplier)
    if (sign, offset) == (1, 0.0):
        return
    name = joint.get("name", "")
    if value_of(robot.root, name, "springStiffness") is not None:
        rest = numbers_in(value_of(robot.root, name, "springReference") or "0") or [0.0]
        text = numerals.written(plain(sign * rest[0] + offset))
        put_shorthand(robot.root, name, "springReference", text)
    spans = [(joint.find("safety_controller"), "soft_lower_limit", "soft_upper_limit")]
    if statements.travel(robot, joint):
        spans.append((joint.find("limit"), "lower", "upper"))
    for element, *keys in spans:
        if element is not None and (element.tag == "limit" or set(keys) & set(element.attrib)):
            ends = [sign * robot.number(element, key, "0") + offset for key in keys]
            for key, end in zip(keys, ends[::sign], strict=True):
                put(element, key, plain(end))
    if (calibration := joint.find("calibration")) is not None:
        edges = {
            key: robot.number(calibration, key)
            for key in ("rising", "falling")
            if key in calibration.attrib
        }
        for key in edges:
            del calibration.attrib[key]
        for key, edge in edges.items():
            put(
                calibration,
                key if sign > 0 else {"rising": "falling"}.get(key, "rising"),
                sign * edge + offset,
            )


def _witness(
    description: Description, robot: Robot, change: Change, frames: dict[str, Array]
) -> Witness:
    """Links are numbered depth first, in the new order of the joints."""
    links = description.mechanism.links
    order = {name: n for n, (_, name) in enumerate(Robot(robot.path, robot.root).descent)}
    ranked = sorted(range(1, len(links)), key=lambda index: order[links[index].name])
    witness = Witness({0: LinkMap(0, spatial.inverse(frames.get(robot.descent[0][1], EYE4)))})
    for new, index in enumerate(ranked, 1):
        frame = spatial.inverse(frames.get(links[index].name, EYE4))
        witness.links[index] = LinkMap(new, frame, *change.of(index))
    return witness


def _rename(robot: Robot, change: Change) -> None:
    """Extensions refer to parts too: transmissions, ros2_control and Gazebo."""
    change.number("link", [name for name in robot.links if name != "world"])
    change.number("joint", list(robot.joints))
    for element in robot.root.iter(etree.Element):
        kind = str(element.tag) if element.tag in ("link", "joint") else None
        for attribute, name in element.items():
            if attribute == "reference":
                element.set(
                    attribute, change.name("link" if name in robot.links else "joint", name)
                )
            elif attribute in ("link", "joint") or (attribute == "name" and kind):
                element.set(
                    attribute,
                    change.name(kind if attribute == "name" and kind else attribute, name),
                )
