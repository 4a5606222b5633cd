"""An MJCF as one file that works in another folder, with its layout and its comments."""

from __future__ import annotations

import os
from pathlib import Path

from lxml import etree

from certify.formats import xml
from certify.formats.description import Description, Reader
from certify.formats.mjcf.assets import FILE_ATTRIBUTES
from certify.formats.mjcf.includes import Tree
from certify.formats.patching import Patch, patched, text_of
from certify.formats.spans import spans
from certify.formats.writing import path_from
from certify.formats.xml import Element

_FOLDERS = ("meshdir", "texturedir", "assetdir")


def as_written(description: Description) -> Element:
    """The tree with its includes spliced in, and every path as the files have it."""
    reader = Reader(description.path, description.files.text, description.files.disk)
    return Tree(xml.parse(reader.text, reader.main), reader.main, reader).root


def asset_folder(root: Element, tag: str) -> str:
    """The folder that the compiler puts before the file of such an asset."""
    if tag == "model":
        return ""
    folder, key = "", "texturedir" if tag == "texture" else "meshdir"
    for compiler in root.iterfind("compiler"):
        folder = compiler.get(key, compiler.get("assetdir", folder))
    return folder


def moved(description: Description, folder: Path) -> bytes:
    text = _with_includes(description, description.path)
    root = xml.parse(text, description.path)
    elements = list(root.iter(etree.Element))
    patches = {element: Patch() for element in elements}
    if folder.resolve() != description.path.parent.resolve():
        _move_folders(root, description.path.parent, folder, patches)
    strips_paths = bool(root.xpath("compiler[@strippath='true']"))
    for element, resolved in zip(elements, description.root.iter(etree.Element), strict=True):
        for name in FILE_ATTRIBUTES:
            if not element.get(name):
                continue
            within, file = folder / asset_folder(root, str(element.tag)), Path(resolved.get(name))
            sought = within / (file.name if strips_paths else element.get(name))
            if os.path.realpath(sought) != os.path.realpath(file):
                patches[element].values[name] = path_from(within, file)
    numbered = {number: patch for number, patch in enumerate(patches.values()) if patch}
    return patched(text, numbered, description.path)


def _move_folders(root: Element, old: Path, new: Path, patches: dict[Element, Patch]) -> None:
    """Point the compiler's folders to where the assets are, so that each keeps its own path."""
    compilers = root.findall("compiler")
    for compiler in compilers:
        for name in _FOLDERS:
            if name in compiler.attrib and not os.path.isabs(compiler.get(name)):
                compiler.set(name, path_from(new, (old / compiler.get(name)).resolve()))
                patches[compiler].values[name] = compiler.get(name)
    tags = [str(asset.tag) for asset in root.xpath("asset/*[@file]") if asset.tag != "model"]
    if all(asset_folder(root, tag) for tag in tags):
        return
    if compilers:
        patches[compilers[0]].values["assetdir"] = path_from(new, old.resolve())
    else:
        compilers = [etree.Element("compiler")]
        root.insert(0, compilers[0])
        patches[root].children = compilers
    compilers[0].set("assetdir", path_from(new, old.resolve()))


def _with_includes(description: Description, file: Path) -> bytes:
    """A file's text, with what each included file holds in the place of its <include>."""
    text = text_of(description, file)
    elements = xml.parse(text, file).iter(etree.Element)
    for element, span in reversed(list(zip(elements, spans(text), strict=True))):
        if element.tag == "include":
            name = element.get("file", "")
            places = description.path.parent / name, file.parent / name
            included = _with_includes(description, next(filter(os.path.isfile, places)))
            top = spans(included)[0]
            notices = b"".join(b"<!--%b-->\n" % comment for comment in top.comments_before)
            inner = included[top.content : top.closing].strip()
            text = text[: span.start] + notices + inner + text[span.end :]
    return text
