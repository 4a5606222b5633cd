"""Read the one model of an SDFormat file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from certify.core.model.part import Source
from certify.formats import xml
from certify.formats.account.markup import Context
from certify.formats.assembly.building import described
from certify.formats.assembly.parts import Assembly, Connection, Hint, Rigid
from certify.formats.description import Description, Reader
from certify.formats.format import SDF, Settings
from certify.formats.sdf import joints
from certify.formats.sdf.catalogue import CATALOGUE
from certify.formats.sdf.elements import File
from certify.formats.sdf.frames import Graph
from certify.formats.sdf.links import Links
from certify.formats.xacro.macros import unused_definitions
from certify.formats.xml import Element

_GRAVITY = "0 0 -9.8"


def read(
    root: Element,
    reader: Reader,
    settings: Settings,
    label: Path | None = None,
    sources: Mapping[Element, Source] | None = None,
) -> Description:
    """If the text is not the main file's, `label` names it, and `sources` say where it is from."""
    xml.check_size(root, reader.main, "link", "collision")
    main = File(label or reader.main, root, sources)
    graph, assembly = Graph(main, reader, settings), Assembly()
    links = Links(graph, assembly)
    for model in graph.models:
        for link in model.file.all(model.element, "link"):
            links.add(model, link)
            if model.is_static:
                assembly.connections.append(_standing(assembly.bodies[-1]))
    for model in graph.models:
        for joint in model.file.all(model.element, "joint"):
            if model.is_static:
                model.file.ledger.dismiss(joint)
            else:
                joints.add(graph, model, joint, assembly)
    graph.check_frames()
    assembly.options["gravity"] = _gravity(main, settings)
    main.ledger.dismiss(*unused_definitions(root))
    for file in graph.files:
        assembly.leftovers += file.ledger.leftovers(Context("sdf"), file.source)
    if bare := tuple(body.name for body in assembly.bodies if not body.has_inertial):
        cause = "SDFormat gives 1 kg and a unit inertia to each link without an <inertial>"
        assembly.hints.append(Hint(("mass", "tensor"), cause, bare))
    found = described(assembly, SDF, reader, settings, CATALOGUE)
    return replace(found, root=root, meshes=links.found)


def _gravity(main: File, settings: Settings) -> list[float]:
    """Before SDFormat 1.6 it stands in <physics>, and is not read."""
    world = None if settings.hides("gravity") else main.find(main.root, "world")
    return main.numbers(world, "gravity", _GRAVITY)


def _standing(body: Rigid) -> Connection:
    name, pose = f"{body.name} is static", body.world_from_body
    return Connection(
        name=name, source=body.source, parent=None, child=body.name, parent_from_child=pose
    )
