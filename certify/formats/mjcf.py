"""Read MJCF. MuJoCo's compiler says what a file means; we track where each element came from."""

from __future__ import annotations

import copy
import math
import os
import re
from pathlib import Path

import mujoco
from lxml import etree

from certify.errors import FileError
from certify.formats import xml
from certify.formats.compiled import UNNAMED, Origins, mechanism_of
from certify.formats.description import Description, Reader, quiet_mujoco
from certify.formats.xml import Element
from certify.mechanism.model import Source

_ORIGIN = "certify-origin"
_MAX_INCLUDES = 1_000
_KIND_BY_TAG = {tag: tag for tag in ("body", "joint", "geom", "site")} | {"freejoint": "joint"}
_KIND_BY_SECTION = {name: name for name in ("actuator", "tendon", "equality", "sensor")} | {
    "contact": "pair"
}
FILE_ATTRIBUTES = ("file", "fileright", "fileleft", "fileup", "filedown", "filefront", "fileback")
_NUMERIC_START = re.compile(r"\s*[-+]?([\d.,]|nan\b|inf)", re.IGNORECASE)
_SUSPECT = re.compile(r",|nan|inf|[eE]\+?\d{3}", re.IGNORECASE)
_TEXT_ATTRIBUTES = re.compile(
    r"(obj|ref)?name|model|(child)?class|file.*|.*dir|material|texture|mesh|hfield|target|prefix"
    r"|suffix|sep|data|value|key|instance|plugin|.*(body|joint|site|geom|tendon|subtree|flex)[12]?"
    r"|actuator|camera|jointinparent"
)


def read(path: Path, root: Element, reader: Reader) -> Description:
    """Compile the parsed main file."""
    _expand_includes(root, path, reader)
    xml.check_size(root, path, "body", "geom")
    _check_numbers(root)
    _check_copies(root)
    _resolve_assets(root, path.parent, reader)
    origins = _name_everything(root)
    lines = _one_element_a_line(root)
    spec, model = compile_tree(without_large_textures(root), path, lines, origins)
    origins.inferred.update(body.id for body in spec.bodies if not body.explicitinertial)
    mechanism = mechanism_of(model, origins)
    return Description(path, "mjcf", reader.digests, model, mechanism, root, origins)


def expanded(description: Description) -> Description:
    """The description with an element of its own for each part that the file generates."""
    if next(description.root.iter("replicate", "attach", "composite", "flexcomp"), None) is None:
        return description
    spec = compile_tree(description.root, description.path, [], Origins())[0]
    spec.compiler.savecompiled = False
    root = xml.parse(spec.to_xml().encode(), description.path)
    for element in root.xpath(f"//*[contains(@name, '{UNNAMED}')]"):
        del element.attrib["name"]
    return read(description.path, root, Reader(description.path))


def _source(element: Element) -> Source:
    file, _, line = element.get(_ORIGIN, "").rpartition(":")
    return Source(file, int(line))


def _fault(element: Element, cause: str) -> FileError:
    source = _source(element)
    return FileError(source.file, cause, source.line)


def _expand_includes(root: Element, path: Path, reader: Reader) -> None:
    """Splice included files in. Like MuJoCo, look beside the main file, then the including one."""

    def stamp(tree: Element, file: Path) -> None:
        for element in tree.iter(etree.Element):
            element.set(_ORIGIN, f"{file}:{element.sourceline}")

    stamp(root, path)
    seen = {path.resolve()}
    while (include := next(root.iter("include"), None)) is not None:
        name = include.get("file", "")
        places = [path.parent / name, Path(_source(include).file).parent / name]
        file = next((place for place in places if os.path.isfile(place)), None)
        if file is None:
            raise _fault(include, f"the included file {name!r} does not exist. Check its path.")
        if file.resolve() in seen:
            raise _fault(include, f"{name!r} is included twice, or in a circle. Include it once.")
        if len(seen) > _MAX_INCLUDES:
            raise _fault(include, f"more includes than the limit of {_MAX_INCLUDES:,}.")
        seen.add(file.resolve())
        included = xml.parse(reader.read(file, pinned=os.path.isabs(name)), file)
        stamp(included, file)
        for child in list(included):
            include.addprevious(child)
        parent = include.getparent()
        if parent is not None:
            parent.remove(include)


def _check_numbers(root: Element) -> None:
    """MuJoCo lets NaN through, and its message for a decimal comma does not name the cause."""
    for element in root.iter(etree.Element):
        for name, text in element.items():
            if (
                name != _ORIGIN
                and _SUSPECT.search(text)
                and _NUMERIC_START.match(text)
                and not _TEXT_ATTRIBUTES.fullmatch(name)
                and (fault := xml.number_fault(text))
            ):
                raise _fault(element, f"in {name} of <{element.tag}>, {fault}")


def _check_copies(root: Element) -> None:
    """A few lines can generate more parts than fit in memory."""
    total = 0
    for element in root.iter("replicate", "composite", "flexcomp"):
        counts = (e.get("count", "") for e in (element, *element.iterancestors("replicate")))
        total += math.prod(int(n[:12]) for count in counts for n in count.split() if n.isdecimal())
        if total > xml.MAX_BODIES:
            raise _fault(element, f"more generated copies than the limit of {xml.MAX_BODIES:,}.")


def _resolve_assets(root: Element, folder: Path, reader: Reader, depth: int = 0) -> None:
    """Make every asset's path absolute, so that the files we digest are those MuJoCo reads."""
    folders = {"meshdir": "", "texturedir": ""}
    strip = False
    for compiler in root.iterfind("compiler"):
        shared = compiler.attrib.pop("assetdir", None)
        for key in folders:
            given = compiler.attrib.pop(key, shared)
            folders[key] = folders[key] if given is None else given
        strip = compiler.attrib.pop("strippath", str(strip).lower()) == "true"
    for element in root.iter("mesh", "hfield", "skin", "texture", "model", "flexcomp"):
        within = folders["texturedir" if element.tag == "texture" else "meshdir"]
        for attribute in FILE_ATTRIBUTES:
            if not (name := element.get(attribute, "").replace("\\", "/")):
                continue
            name = Path(name).name if strip else name
            places = [
                folder / ("" if element.tag == "model" else within) / name,
                Path(_source(element).file).parent / name,
            ]
            file = next((place for place in places if os.path.isfile(place)), None)
            if file is None:
                raise _fault(element, f"the {element.tag} file {places[0]} does not exist.")
            reader.read_asset(file, Path(within, name).is_absolute())
            element.set(attribute, str(file.parent.resolve() / file.name))
            if element.tag == "model":
                if depth > 16:
                    raise _fault(element, f"the model {name!r} attaches itself.")
                attached = xml.parse(reader.read(file), file)
                _expand_includes(attached, file, reader)
                _check_numbers(attached)
                _check_copies(attached)
                _resolve_assets(attached, file.parent, reader, depth + 1)


def _name_everything(root: Element) -> Origins:
    """Give unnamed parts a marked name, which follows them into the compiled model."""
    origins = Origins()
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
            origins.sources[kind, name] = _source(element)
            if (inertial := element.find("inertial")) is not None:
                origins.sources["inertial", name] = _source(inertial)
    if (option := root.find("option")) is not None:
        origins.sources["options", ""] = _source(option)
    return origins


def _one_element_a_line(root: Element) -> list[Source]:
    """Lay the tree out so that a line in one of MuJoCo's messages identifies an element."""
    lines = []
    for element in root.iter(etree.Element):
        lines.append(_source(element))
        del element.attrib[_ORIGIN]
        element.text, element.tail = "\n" if len(element) else None, None
        if element.getnext() is not None:
            element.tail = "\n"
    return lines


def without_large_textures(root: Element) -> Element:
    """Generating built-in textures can take ten times as long as all the physics."""
    if root.find("asset/texture[@builtin]") is None:
        return root
    root = copy.deepcopy(root)
    for texture in root.iterfind("asset/texture[@builtin]"):
        if texture.get("builtin") != "none":
            texture.attrib.update({"width": "2", "height": "2"})
    return root


def compile_tree(
    root: Element, path: Path, lines: list[Source], origins: Origins
) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """Compile MJCF whose asset paths are absolute, or say where and why that fails."""
    try:
        with quiet_mujoco():
            spec = mujoco.MjSpec.from_string(etree.tostring(root, encoding="unicode"))
            return spec, spec.compile()
    except (ValueError, mujoco.FatalError, MemoryError) as error:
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
