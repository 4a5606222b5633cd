"""Read MJCF. MuJoCo's compiler says what a file means; we track where each element came from."""

from __future__ import annotations

import re
from pathlib import Path

import mujoco
from lxml import etree

from certify.core.model.part import Source
from certify.errors import FileError
from certify.formats import xml
from certify.formats.compiled import UNNAMED, Origins, mechanism_of, versions
from certify.formats.description import Description, Reader, quiet_mujoco
from certify.formats.format import MJCF, Settings
from certify.formats.mjcf import assets, limits, missing
from certify.formats.mjcf.includes import Tree
from certify.formats.xml import Element

_KIND_BY_TAG = {tag: tag for tag in ("body", "joint", "geom", "site")} | {"freejoint": "joint"}
_KIND_BY_SECTION = {name: name for name in ("actuator", "tendon", "equality", "sensor")} | {
    "contact": "pair"
}


def read(root: Element, reader: Reader, settings: Settings) -> Description:
    """Compile the parsed main file."""
    tree = Tree(root, reader.main, reader)
    limits.check(tree)
    meshes = assets.resolve(tree, reader)
    unread = frozenset(name for name, file in meshes.items() if not file or name in settings.unread)
    origins, lines = _name_everything(tree), _one_element_a_line(tree)
    spec, model = compile_tree(assets.for_physics(root, settings.unread), tree.path, lines, origins)
    origins.inferred.update(body.id for body in spec.bodies if not body.explicitinertial)
    description = Description(
        format=MJCF,
        files=reader,
        model=model,
        spec=spec,
        mechanism=mechanism_of(model, origins),
        root=root,
        origins=origins,
        meshes=meshes,
        places=tree.places,
    )
    if not unread:
        return description
    other = compile_tree(assets.for_physics(root, settings.unread, 1), tree.path, lines, origins)[1]
    places = {Path(mesh.get("file", "")).name: tree.source(mesh) for mesh in root.iter("mesh")}
    return missing.with_unread_meshes(description, other, {name: places[name] for name in unread})


def first_generator(description: Description) -> Element | None:
    """The first element that makes parts which have no element of their own."""
    return next(description.root.iter("replicate", "attach", "composite", "flexcomp"), None)


def expanded(description: Description) -> Description:
    """The description with an element of its own for each part that the file generates."""
    if first_generator(description) is None:
        return description
    spec = compile_tree(description.root, description.path, [], Origins())[0]
    text = versions.to_xml(spec).encode()
    root = xml.parse(text, description.path)
    for element in root.xpath(f"//*[contains(@name, '{UNNAMED}')]"):
        del element.attrib["name"]
    for asset in root.xpath("asset/*[@file]"):
        asset.set("file", str(_attached_file(description, asset)))
    return read(root, Reader(description.path, text), Settings())


def _attached_file(description: Description, asset: Element) -> Path:
    """MuJoCo writes an attached model's assets without their folder. We know what it read."""
    name, root = Path(asset.get("file", "")), description.root
    ending = tuple(part for part in name.parts if part != "..")
    read = [path.resolve() for path in description.files.paths]
    found = [path for path in read if path.parts[-len(ending) :] == ending]
    for attach in root.iter("attach"):
        if asset.get("name", "").startswith(attach.get("prefix", "")):
            for file in root.xpath("asset/model[@name=$x]/@file", x=attach.get("model", "")):
                found = [x for x in found if x.is_relative_to(Path(file).parent)] or found
    return name if name.is_absolute() or not found else found[0]


def _name_everything(tree: Tree) -> Origins:
    """Give unnamed parts a marked name, which follows them into the compiled model."""
    origins, root = Origins(), tree.root
    for section in root.iterchildren(etree.Element):
        if section.tag == "worldbody":
            parts = [(_KIND_BY_TAG[str(e.tag)], e) for e in section.iter(*_KIND_BY_TAG)]
        elif section.tag in _KIND_BY_SECTION:
            parts = [(_KIND_BY_SECTION[str(section.tag)], e) for e in section.iterchildren("*")]
        else:
            continue
        for kind, element in parts:
            if element.getparent().tag in ("composite", "flexcomp"):
                continue
            if not element.get("name"):
                element.set("name", f"{UNNAMED}{len(origins.sources)}{UNNAMED}")
            name = element.get("name", "")
            origins.sources[kind, name] = tree.source(element)
            if (inertial := element.find("inertial")) is not None:
                origins.sources["inertial", name] = tree.source(inertial)
    if (option := root.find("option")) is not None:
        origins.sources["options", ""] = tree.source(option)
    return origins


def _one_element_a_line(tree: Tree) -> list[Source]:
    """Lay the tree out so that a line in one of MuJoCo's messages identifies an element."""
    lines = []
    for element in tree.root.iter(etree.Element):
        lines.append(tree.source(element))
        element.text, element.tail = "\n" if len(element) else None, None
        if element.getnext() is not None:
            element.tail = "\n"
    return lines


def compile_tree(
    root: Element, path: Path, lines: list[Source], origins: Origins
) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """Compile MJCF whose asset paths are absolute, or say where and why that fails."""
    try:
        with quiet_mujoco():
            spec = mujoco.MjSpec.from_string(etree.tostring(root, encoding="unicode"))
            return spec, spec.compile()
    except (ValueError, RuntimeError, mujoco.FatalError, MemoryError) as error:
        message = str(error)
        line = re.search(r"line (\d+)", message)
        named = re.search(r"Element name '([^']*)'", message)
        source = next(
            (s for (_, name), s in origins.sources.items() if named and name == named[1]),
            Source(str(path), 0),
        )
        if line and 0 < int(line[1]) <= len(lines):
            source = lines[int(line[1]) - 1]
        message = re.sub(rf"{UNNAMED}\d+{UNNAMED}|,? ?\b(line|id) \d+|(XML )?Error: ", "", message)
        message = "; ".join(filter(None, map(str.strip, message.splitlines())))
        raise FileError(source.file, f"MuJoCo rejects it: {message}.", source.line) from error
