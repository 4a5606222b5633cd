"""Read a URDF as urdfdom does. Links are numbered depth first, in the order of their joints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.part import Source
from certify.core.model.unread import WORLD, Anchor
from certify.formats import xml
from certify.formats.account.markup import Context
from certify.formats.assembly.building import described
from certify.formats.assembly.parts import Assembly, Connection, Rigid
from certify.formats.description import Description, Reader
from certify.formats.format import URDF, Settings
from certify.formats.urdf import dialects, joints
from certify.formats.urdf.catalogue import CATALOGUE
from certify.formats.urdf.colliders import Colliders
from certify.formats.urdf.elements import Robot
from certify.formats.urdf.gazebo import Extensions
from certify.formats.xacro.macros import unused_definitions
from certify.formats.xml import Element


def read(
    root: Element,
    reader: Reader,
    settings: Settings,
    label: Path | None = None,
    sources: Mapping[Element, Source] | None = None,
) -> Description:
    """If the text is not the main file's, `label` names it, and `sources` say where it is from."""
    robot = Robot(label or reader.main, root, sources or {})
    xml.check_size(root, robot.path, "link", "collision")
    base = robot.descent[0][1]
    floating = [joint for joint in robot.joints.values() if joint.get("type") == "floating"]
    is_grounded = base == "world" or any(robot.end(x, "parent") == base for x in floating)
    if is_grounded and floating and settings.base == "floating":
        settings = replace(settings, base="fixed")  # Its floating joints free it already.

    extensions = Extensions(robot, settings)
    colliders = Colliders(robot, reader, settings, extensions)
    assembly = Assembly(states_mounting=is_grounded, unsupported=[*dialects.unsupported(robot)])
    for _, name in robot.descent:
        assembly.bodies.append(_body(robot, name, colliders, assembly))
    _connect(robot, assembly, extensions, root_floats=settings.base == "floating")
    joints.add_mimics(robot, assembly)
    _open_extensions(robot, assembly)
    assembly.leftovers += robot.ledger.leftovers(Context("robot"), robot.source)

    found = described(assembly, URDF, reader, settings, CATALOGUE)
    return replace(
        found,
        root=root,
        notes=(*found.notes, *dialects.notes(robot, found.mechanism)),
        meshes=colliders.found,
        packages=settings.packages,
    )


def _body(robot: Robot, name: str, colliders: Colliders, assembly: Assembly) -> Rigid:
    link = robot.links[name]
    robot.ledger.open(link, Context("link", (Anchor("body", name),)))
    inertia, inertial = robot.inertia(link), link.find("inertial")
    if not _is_possible(inertia):
        assembly.notes.append(f"no real body has the inertia of link {name!r}")
    return Rigid(
        name=name,
        source=robot.source(link),
        inertia=inertia,
        shapes=colliders.of(name),
        inertia_source=None if inertial is None else robot.source(inertial),
        has_inertial=inertial is not None,
    )


def _is_possible(inertia: Inertia) -> bool:
    low, middle, high = inertia.principal[0].tolist()
    return inertia.mass >= 0 and min(low, low + middle - high) >= -1e-6 * abs(high)


def _connect(robot: Robot, assembly: Assembly, extensions: Extensions, root_floats: bool) -> None:
    """A floating joint on a link that is fixed to the world is a free joint."""
    root, pose = assembly.bodies[0], spatial.EYE4
    assembly.connections.append(
        Connection(
            name="", source=root.source, parent=None, child=root.name, parent_from_child=pose
        )
    )
    standing = {} if root_floats else {root.name: pose}
    for (element, _), body in zip(robot.descent, assembly.bodies, strict=True):
        if element is None:
            continue
        joint = joints.connection(robot, element, assembly)
        world_from_parent = standing.get(joint.parent or "")
        if world_from_parent is not None and element.get("type") == "floating":
            body.world_from_body = world_from_parent @ joint.parent_from_child
            body.free = replace(joint.axes[-1], name=joint.name, type="free", is_piece=False)
            continue
        if world_from_parent is not None and not joint.axes:
            standing[body.name] = world_from_parent @ joint.parent_from_child
        if len(joint.axes) == 1:
            extensions.add_spring(joint.axes[0])
        assembly.connections.append(joint)


def _open_extensions(robot: Robot, assembly: Assembly) -> None:
    """Balancing inertias does nothing where all of them are possible."""
    for transmission in robot.root.iterfind("transmission"):
        drives_a_joint = any(transmission in robot.transmissions.get(x, ()) for x in robot.joints)
        owners = () if drives_a_joint else (WORLD,)
        robot.ledger.keep_whole(transmission, Context("transmission", owners))
    robot.ledger.dismiss(*unused_definitions(robot.root))
    for compiler in robot.root.iterfind("mujoco/compiler"):
        robot.ledger.open(compiler)
        if all(_is_possible(body.inertia) for body in assembly.bodies):
            robot.ledger.take(compiler, "balanceinertia")
