"""An MJCF's tree with its includes spliced in, and the file and line of each element."""

from __future__ import annotations

import os
from pathlib import Path

from lxml import etree

from certify.core.model.part import Source
from certify.errors import FileError
from certify.formats import xml
from certify.formats.description import Place, Reader
from certify.formats.xml import Element

_MAX_INCLUDES = 1_000


class Tree:
    """Like MuJoCo, it seeks an include beside the main file, then beside the including one."""

    def __init__(self, root: Element, path: Path, reader: Reader) -> None:
        self.root, self.path = root, path
        self.places: dict[Element, Place] = {}
        self._note_sources(root, path)
        seen = {path.resolve()}
        while (include := next(root.iter("include"), None)) is not None:
            name = include.get("file", "")
            places = [path.parent / name, Path(self.source(include).file).parent / name]
            file = reader.find(places, os.path.isabs(name))
            if file is None:
                cause = f"the included file {name!r} does not exist. Check its path."
                raise self.fault(include, cause)
            if file.resolve() in seen:
                cause = f"{name!r} is included twice, or in a circle. Include it once."
                raise self.fault(include, cause)
            if len(seen) > _MAX_INCLUDES:
                raise self.fault(include, f"more includes than the limit of {_MAX_INCLUDES:,}.")
            seen.add(file.resolve())
            included = xml.parse(reader.read(file, pinned=os.path.isabs(name)), file)
            self._note_sources(included, file)
            for child in list(included):
                include.addprevious(child)
            include.getparent().remove(include)

    def _note_sources(self, root: Element, file: Path) -> None:
        name = str(file)
        for number, element in enumerate(root.iter(etree.Element)):
            self.places[element] = Place(Source(name, element.sourceline or 0), number)

    def source(self, element: Element) -> Source:
        return self.places[element].source

    def fault(self, element: Element, cause: str) -> FileError:
        source = self.source(element)
        return FileError(source.file, cause, source.line)
