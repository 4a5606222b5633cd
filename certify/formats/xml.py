"""Read and write XML text, within stated limits and without following entities."""

from __future__ import annotations

import codecs
import math
import re
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from certify.errors import FileError

Element: TypeAlias = etree._Element

MAX_ELEMENTS = 500_000
MAX_NESTING = 495  # MuJoCo's XML parser stops at 500,
MAX_DEPTH = 1_020  # and its compiler at a chain of 1,024 bodies.
MAX_BODIES = 5_000
MAX_GEOMS = 10_000

_WEB_PAGE = "a web page, not a robot description. Download the raw file instead."

_COMMENT = re.compile(rb"(?<=<!--)(.*?)(-->|\Z)", re.DOTALL)
_DECLARATION = re.compile(rb"""<\?xml(\s+)version=["'][\d.]*["']""")
_PREFIXES = re.compile(rb"[<\s]([A-Za-z_][\w.-]*):[A-Za-z_]")
_DECLARED = re.compile(rb"xmlns:([\w.-]+)")
_ROOT_TAG = re.compile(rb"<(robot|mujoco|mujocoinclude|sdf)(?=[\s>/])")


def parse(data: bytes, path: Path) -> Element:
    """The root element, without comments."""
    head = data[:400].removeprefix(codecs.BOM_UTF8).lstrip().lower()
    if not head:
        raise FileError(path, "the file is empty.")
    if head.startswith((b"<!doctype html", b"<html")):
        raise FileError(path, _WEB_PAGE)
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,
    )
    if data.count(b"<") > 2 * MAX_ELEMENTS:
        raise FileError(path, f"more XML elements than the limit of {MAX_ELEMENTS:,}.")
    try:
        root = _parsed(_well_formed(data), parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+$", "", error.msg).strip()
        if "Excessive depth" in cause:
            raise FileError(path, _too_deep(), error.lineno) from error
        if "Premature end" in cause or b"</" not in data[data.rfind(b"<") :]:
            cause += ". Is the file cut off?"
        raise FileError(path, f"not well-formed XML: {cause}", error.lineno) from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and any(True for _ in declarations.iterentities()):
        raise FileError(path, "declares XML entities, which are not expanded. Write them out.")
    root.getroottree().docinfo.clear()  # No simulator takes default attributes from a DTD.
    _drop_default_namespace(root)
    if etree.QName(root).localname.lower() == "html":
        raise FileError(path, _WEB_PAGE)
    return root


def _parsed(data: bytes, parser: etree.XMLParser) -> Element:
    """Simulators know nothing of namespaces, so published files use prefixes undeclared."""
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if not error.msg.startswith("Namespace prefix"):
            raise
    prefixes = sorted({*_PREFIXES.findall(data)} - {b"xml", b"xmlns", *_DECLARED.findall(data)})
    declarations = b"".join(b' xmlns:%b="urn:%b"' % (prefix, prefix) for prefix in prefixes)
    return etree.fromstring(_ROOT_TAG.sub(lambda tag: tag[0] + declarations, data, count=1), parser)


def _drop_default_namespace(root: Element) -> None:
    if None in root.nsmap:
        for element in root.iter(etree.Element):
            if element.prefix is None:
                element.tag = etree.QName(element).localname
        etree.cleanup_namespaces(root)


def _well_formed(data: bytes) -> bytes:
    """Mend what XML forbids but simulators read, and published robots have. Lines keep their place.

    That is `--` in a comment, and a declaration that is not first or has a version such as 0.0.
    """
    start = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
    data = _COMMENT.sub(lambda found: re.sub(rb"[-<]", b" ", found[1]) + found[2], data)
    return _DECLARATION.sub(
        lambda found: (
            b'<?%s%sversion="1.0"' % (b"xml" if found.start() == start else b"late", found[1])
        ),
        data,
    )


def tag_of(element: Element) -> str:
    """An element's tag as written, with its prefix."""
    name = etree.QName(element).localname
    return f"{element.prefix}:{name}" if element.prefix else str(name)


def _too_deep() -> str:
    return f"elements are nested deeper than the limit of {MAX_NESTING}."


def check_size(root: Element, path: Path, body_tag: str, geom_tag: str) -> None:
    """Refuse a description that is past a limit, before any slow work on it."""
    for tag, limit in ((body_tag, MAX_BODIES), (geom_tag, MAX_GEOMS)):
        if sum(1 for _ in root.iter(tag)) > limit:
            raise FileError(path, f"more <{tag}> elements than the limit of {limit:,}.")
    depth = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_NESTING:
            raise FileError(path, _too_deep(), element.sourceline)


def number_fault(text: str) -> str | None:
    """Why a list of numbers cannot be used, or None if it can."""
    for word in text.split():
        try:
            if not math.isfinite(float(word)):
                return f"{word!r} is not a finite number."
        except ValueError:
            if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", word):
                return f"{word!r} has a decimal comma. Write {word.replace(',', '.')}."
            return f"{word!r} is not a number. Separate numbers with spaces."
    return None


def serialise(root: Element) -> str:
    etree.indent(root)
    return etree.tostring(root, encoding="unicode") + "\n"
