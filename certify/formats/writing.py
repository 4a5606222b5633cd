"""Numbers and paths as every writer puts them into a file."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterable
from pathlib import Path

from lxml import etree

from certify import numerals
from certify.formats.xml import Element


def plain(number: float) -> float:
    """Drop floating-point noise from a number that is otherwise short."""
    short = float(f"{number:.12g}") if abs(number) > 1e-15 else 0.0
    return short if abs(short - number) <= max(4e-16 * abs(number), 1e-15) else number


def put(element: Element, name: str, numbers: Iterable[float] | float) -> None:
    element.set(name, numerals.written(numbers))


def descendant(owner: Element, path: str) -> Element:
    """The element at a path of tags. What is missing of the path is added."""
    for tag in path.split("/"):
        found = owner.find(tag)
        owner = etree.SubElement(owner, tag) if found is None else found
    return owner


def path_from(folder: Path, file: Path) -> str:
    """Relative where the two share a folder below the top, so that they can move together."""
    folder, file = folder.resolve(), file.absolute()
    shared = folder.parts[:2] == file.parts[:2]
    return Path(os.path.relpath(file, folder) if shared else file).as_posix()


def is_same_file(first: Path, second: Path) -> bool:
    """Whether two files hold the same."""
    return filecmp.cmp(first, second, shallow=False)
