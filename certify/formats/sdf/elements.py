"""The values in SDFormat's elements. A file remembers which of its elements were read."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from certify import spatial
from certify.core.model.part import Source
from certify.errors import FileError
from certify.formats import xml
from certify.formats.urdf.elements import tag_of
from certify.formats.xml import Element
from certify.spatial import Array

_VERSIONS = (1, 4), (1, 12)
_LARGEST = 1e15

#: Elements that change no physics, with all that they hold.
_COSMETIC = ("visual", "light", "projector", "particle_emitter", "audio_source", "audio_sink")


class File:
    """One parsed file."""

    def __init__(self, path: Path, root: Element) -> None:
        self.path, self.root, self._read = path, root, {root}
        text = root.get("version", "")
        if root.tag != "sdf" or not re.fullmatch(r"\d{1,3}\.\d{1,3}", text):
            raise self.fault(root, 'expected SDFormat, which starts with <sdf version="1.7">.')
        self.version = tuple(map(int, text.split(".")))
        if not _VERSIONS[0] <= self.version <= _VERSIONS[1]:
            raise self.fault(root, f"SDFormat {text} is not read. Use a version from 1.4 to 1.12.")

    def fault(self, element: Element, cause: str) -> FileError:
        return FileError(self.path, cause, element.sourceline)

    def source(self, element: Element) -> Source:
        return Source(str(self.path), element.sourceline or 0)

    def all(self, owner: Element | None, *tags: str) -> list[Element]:
        """The children with these tags, which now count as read."""
        children = () if owner is None else owner.iterchildren(etree.Element)
        found = [child for child in children if tag_of(child) in tags]
        self._read.update(found)
        return found

    def find(self, owner: Element | None, path: str) -> Element | None:
        for tag in path.split("/"):
            owner, *others = self.all(owner, tag) or [None]
            if others:
                raise self.fault(others[0], f"a second <{tag}>. Keep one.")
        return owner

    def name(self, element: Element) -> str:
        if not element.get("name"):
            raise self.fault(element, f"a <{element.tag}> has no name.")
        return str(element.get("name"))

    def text(self, owner: Element | None, path: str, default: str = "") -> str:
        element = self.find(owner, path)
        return default if element is None else (element.text or "").strip() or default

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

    def pose(self, owner: Element | None) -> tuple[Array, str]:
        """An element's pose, and the frame that it names, if any."""
        element = self.find(owner, "pose")
        if element is None:
            return spatial.EYE4, ""
        for attribute, since in (("relative_to", 7), ("degrees", 9), ("rotation_format", 9)):
            if element.get(attribute) and self.version < (1, since):
                raise self.fault(
                    element, f"{attribute} needs SDFormat 1.{since}. Raise the version."
                )
        form = element.get("rotation_format", "euler_rpy")
        if form == "quat_xyzw":
            *position, x, y, z, w = self.numbers(owner, "pose", "0 0 0 0 0 0 1")
            if not any((x, y, z, w)):
                raise self.fault(element, "the pose's quaternion is zero.")
            rotation = spatial.rotation_of((w, x, y, z))
        elif form == "euler_rpy":
            numbers = self.numbers(owner, "pose", "0 0 0 0 0 0")
            unit = math.radians(1) if is_true(element.get("degrees", "")) else 1.0
            position, rotation = (
                numbers[:3],
                spatial.rotation_of_rpy(*(unit * x for x in numbers[3:])),
            )
        else:
            raise self.fault(element, f"no rotation_format {form!r}. Use euler_rpy or quat_xyzw.")
        old_frame = element.get("frame", "") if self.version < (1, 7) else ""
        return spatial.pose(rotation, position), element.get("relative_to", old_frame)

    def leaves(self, owner: Element | None, prefix: str = "") -> Iterator[tuple[str, Element]]:
        """Every element below this one that holds a value, by its path."""
        for child in () if owner is None else owner.iterchildren(etree.Element):
            self._read.add(child)
            if (child.text or "").strip():
                yield prefix + tag_of(child), child
            yield from self.leaves(child, f"{prefix}{tag_of(child)}/")

    def unread(self) -> set[str]:
        """What nothing has read, and is not known to be cosmetic."""
        return {
            f"<{tag_of(child)}> elements"
            for element in self._read
            for child in element.iterchildren(etree.Element)
            if child not in self._read and child.tag not in _COSMETIC
        }


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")
