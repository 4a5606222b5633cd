"""The values in SDFormat's elements. A file's ledger notes each one that is asked for."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from pathlib import Path

from lxml import etree

from certify import spatial
from certify.core.model.part import Source
from certify.errors import FileError
from certify.formats import xml
from certify.formats.account.markup import TEXT, Ledger
from certify.formats.xml import Element, tag_of
from certify.spatial import Array

_VERSIONS = (1, 4), (1, 12)
_LARGEST = 1e15


class File:
    """One parsed file. `sources` say where elements are written, if not in that text."""

    def __init__(
        self, path: Path, root: Element, sources: Mapping[Element, Source] | None = None
    ) -> None:
        self.path, self.root, self.ledger = path, root, Ledger(root)
        self._sources = sources or {}
        text = root.get("version", "")
        if root.tag != "sdf" or not re.fullmatch(r"\d{1,3}\.\d{1,3}", text):
            raise self.fault(root, 'expected SDFormat, which starts with <sdf version="1.7">.')
        self.version = tuple(map(int, text.split(".")))
        if not _VERSIONS[0] <= self.version <= _VERSIONS[1]:
            raise self.fault(root, f"SDFormat {text} is not read. Use a version from 1.4 to 1.12.")

    def fault(self, element: Element, cause: str) -> FileError:
        source = self.source(element)
        return FileError(source.file, cause, source.line or None)

    def source(self, element: Element) -> Source:
        return self._sources.get(element) or Source(str(self.path), element.sourceline or 0)

    def all(self, owner: Element | None, *tags: str) -> list[Element]:
        """The children with these tags, which now count as read."""
        children = () if owner is None else owner.iterchildren(etree.Element)
        found = [child for child in children if tag_of(child) in tags]
        for child in found:
            self.ledger.open(child)
        return found

    def find(self, owner: Element | None, path: str) -> Element | None:
        """Of an element that is repeated, libsdformat gives the first."""
        for tag in path.split("/"):
            children = () if owner is None else owner.iterchildren(etree.Element)
            owner = next((child for child in children if tag_of(child) == tag), None)
            if owner is not None:
                self.ledger.open(owner)
        return owner

    def attribute(self, element: Element | None, name: str, default: str = "") -> str:
        if element is None:
            return default
        self.ledger.take(element, name)
        return str(element.get(name, default))

    def name(self, element: Element) -> str:
        if not element.get("name"):
            raise self.fault(element, f"a <{element.tag}> has no name.")
        return str(element.get("name"))

    def text(self, owner: Element | None, path: str, default: str = "") -> str:
        element = self.find(owner, path)
        if element is None:
            return default
        self.ledger.take(element, TEXT)
        return (element.text or "").strip() or default

    def flag(self, owner: Element | None, path: str, default: bool = False) -> bool:
        return is_true(self.text(owner, path, str(default)))

    def numbers(self, owner: Element | None, path: str, default: str) -> list[float]:
        """As many as `default` has. Only limits may be endless."""
        text, element = self.text(owner, path, default), self.find(owner, path)
        is_limit = path.startswith("limit/")
        if is_limit and text.lstrip("+-").lower() in ("inf", "infinity"):
            return [float(text)]
        if fault := xml.number_fault(text):
            raise self.fault(element, f"in <{path}>, {fault}")
        values, count = [float(word) for word in text.split()], len(default.split())
        if len(values) != count:
            raise self.fault(element, f"<{path}> has {len(values)} numbers, not {count}.")
        if not is_limit and max(map(abs, values)) > _LARGEST:
            raise self.fault(element, f"<{path}> is past the limit of {_LARGEST:g}.")
        return values

    def number(self, owner: Element | None, path: str, default: str = "0") -> float:
        return self.numbers(owner, path, default)[0]

    def pose(self, owner: Element | None, may_name_frame: bool = True) -> tuple[Array, str]:
        """An element's pose, and the frame that it names, if any."""
        element = self.find(owner, "pose")
        if element is None:
            return spatial.EYE4, ""
        for attribute, since in (("relative_to", 7), ("degrees", 9), ("rotation_format", 9)):
            if element.get(attribute) and self.version < (1, since):
                raise self.fault(
                    element, f"{attribute} needs SDFormat 1.{since}. Raise the version."
                )
        form = self.attribute(element, "rotation_format", "euler_rpy")
        is_in_degrees = is_true(self.attribute(element, "degrees"))
        if form == "quat_xyzw":
            *position, x, y, z, w = self.numbers(owner, "pose", "0 0 0 0 0 0 1")
            if not any((x, y, z, w)):
                raise self.fault(element, "the pose's quaternion is zero.")
            rotation = spatial.rotation_of((w, x, y, z))
        elif form == "euler_rpy":
            numbers = self.numbers(owner, "pose", "0 0 0 0 0 0")
            unit = math.radians(1) if is_in_degrees else 1.0
            position, rotation = (
                numbers[:3],
                spatial.rotation_of_rpy(*(unit * x for x in numbers[3:])),
            )
        else:
            raise self.fault(element, f"no rotation_format {form!r}. Use euler_rpy or quat_xyzw.")
        self.ledger.take(element, *(x for x in ("frame", "relative_to") if not element.get(x)))
        naming = "frame" if self.version < (1, 7) else "relative_to"
        base = self.attribute(element, naming) if may_name_frame else ""
        return spatial.pose(rotation, position), base


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")
