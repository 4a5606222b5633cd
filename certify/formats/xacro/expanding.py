"""Run xacro. This module is for a process of its own, since it patches that library."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.parsers import expat

from certify.core.model.part import Source
from certify.errors import FileError, needing
from certify.files import PathLike
from certify.formats.packages import package_folder
from certify.formats.xacro.template import Template

with needing("xacro"):
    import xacro
    from xacro import substitution_args

_MARK = "certify-template"


def expanded(
    path: Path, arguments: Mapping[str, str], packages: Mapping[str, PathLike]
) -> tuple[bytes, list[Path], list[Template | None]]:
    """The text, every other file that was read for it, and the source of each of its elements."""

    def find(package: str) -> str:
        if (folder := package_folder(package, path.parent, packages)) is None:
            raise FileError(path, f"the package {package!r} was not found. Give it with --package.")
        return str(folder.resolve())

    def note_opened(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and sys._getframe(1).f_globals.get("__name__") == "xacro":
            opened.append(Path(os.path.abspath(details[0])))

    opened: list[Path] = []
    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    templates = _Templates()
    xacro.parse = templates.parse
    sys.addaudithook(note_opened)
    try:
        document = xacro.process_file(str(path), mappings=dict(arguments))
    except (FileError, MemoryError):
        raise
    except Exception as error:  # A file's expressions can raise anything.
        cause = " ".join(str(error).split())[:400].rstrip(".")
        way_out = " Give it with --arg NAME=VALUE." if "substitution argument" in cause else ""
        raise FileError(path, f"xacro cannot expand it: {cause}.{way_out}") from error
    sources = list(map(templates.unmark, document.getElementsByTagName("*")))
    return document.toprettyxml(indent="  ", encoding="utf-8"), opened, sources


class _Templates:
    """Marks each element as xacro parses it. Its copies carry the mark through every macro."""

    def __init__(self) -> None:
        self._parse, self._templates = xacro.parse, list[Template]()

    def parse(self, given: Any, filename: str | None = None) -> Any:
        document = self._parse(given, filename)
        if given is not None or filename is None:
            return document
        lines: list[int] = []
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda *_: lines.append(parser.CurrentLineNumber)
        parser.Parse(Path(filename).read_bytes(), True)
        for element, line in zip(document.getElementsByTagName("*"), lines, strict=True):
            if element.prefix != "xacro":  # Those refuse any attribute that they do not know.
                texts = [x.data for x in element.childNodes if x.nodeType == x.TEXT_NODE]
                written = dict(element.attributes.items()), "".join(texts).strip()
                element.setAttribute(_MARK, str(len(self._templates)))
                self._templates.append(Template(Source(filename, line), *written))
        return document

    def unmark(self, element: Any) -> Template | None:
        if not element.hasAttribute(_MARK):
            return None
        template = self._templates[int(element.getAttribute(_MARK))]
        element.removeAttribute(_MARK)
        return template
