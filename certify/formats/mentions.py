"""Which files may read another, judged from their text alone.

Loading every robot of a repository is slow. This errs towards yes, and loading then settles it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from certify import files
from certify.errors import FileError

USD = (".usd", ".usda", ".usdc", ".usdz")
XML = (".xml", ".mjcf", ".urdf", ".xacro", ".sdf", ".world")
MESHES = (".stl", ".obj", ".dae", ".msh", ".glb", ".gltf", ".ply")
PARAMETERS = (".yaml", ".yml", ".json")

_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_FIRST_TAG = re.compile(rb"<([A-Za-z_][\w.:-]*)")
_ROOTS = (b"mujoco", b"robot", b"sdf")

#: The part of a file's name that no escaping or encoding changes.
_PLAIN = re.compile(r"[A-Za-z0-9_.-]+")

_NAMED = re.compile(r"""<(?:\w+:)?(include|mesh)\s[^>]*?file(?:name)?\s*=\s*(["'])(.*?)\2""")
_EXPRESSION = re.compile(r"\$\{.*?\}|\$\((?:[^()]|\([^()]*\))*\)")
_LOADS_BY_EXPRESSION = re.compile(rb"""load_yaml\((?!\s*(['"])[^'"$]*\1\s*\))""")


class Mentions:
    """The texts of some files that may name others.

    Attributes:
        descriptions: Those that start as a robot description does. Some may be fragments.
    """

    def __init__(self, paths: Iterable[Path], locate: Callable[[Path], Path] = Path) -> None:
        """`locate` gives the file to read for a path."""
        unread = set(paths)
        self.links = {path: path.resolve() for path in unread if path.is_symlink()}
        self.descriptions = {path for path in unread if path.suffix.lower() in USD}
        self.texts: dict[Path, bytes] = {}
        self.patterns: dict[Path, set[str]] = {}
        fresh = {path for path in unread if path.suffix.lower() in XML}
        while fresh:  # An include may have any suffix.
            unread -= fresh
            included = {name for path in fresh for name in self._add(path, text_of(locate(path)))}
            fresh = {path for path in unread if path.name.lower() in included}
        of_xml = (path for path in self.texts if path.suffix.lower() in XML)
        self.descriptions.update(path for path in of_xml if is_description(self.texts[path]))

    def _add(self, path: Path, text: bytes) -> list[str]:
        """Returns the names of the files that it includes."""
        self.texts[path] = text
        patterns, included = set[str](), []
        if _LOADS_BY_EXPRESSION.search(text):
            patterns.update(f"*{suffix}" for suffix in PARAMETERS)
        for tag, _, written in _NAMED.findall(text.decode(errors="replace")):
            pieces = _EXPRESSION.split(written)
            name = "*".join(piece if "*" in piece else escape(piece) for piece in pieces)
            name = name.rpartition("/")[2]
            if name.endswith("*"):
                patterns.update(name + suffix for suffix in (XML if tag == "include" else MESHES))
            elif "*" in name:
                patterns.add(name)
            elif tag == "include":
                included.append(name)
        if patterns:
            self.patterns[path] = patterns
        return included

    def users(self, paths: Iterable[Path]) -> set[Path]:
        """These files, and every file that may read one of them, directly or not."""
        found, fresh = set[Path](), set(paths)
        while fresh:
            found |= fresh
            words = {_word(path) for path in fresh}
            names = {path.name.lower() for path in fresh if not _is_for_tools(path)}
            users = {path for path, text in self.texts.items() if any(x in text for x in words)}
            users.update(path for path, target in self.links.items() if target in fresh)
            for path, patterns in self.patterns.items():
                if any(fnmatchcase(name, pattern) for pattern in patterns for name in names):
                    users.add(path)
            fresh = users - found
        return found


def _is_for_tools(path: Path) -> bool:
    """A robot that computes a file's name does not arrive at a workflow or a hidden file."""
    return path.name.startswith(".") or ".github" in path.parts


def _word(path: Path) -> bytes:
    if path.name == "package.xml":
        return b"package://"
    word: str = max(_PLAIN.findall(path.name), key=len, default="")
    return word.lower().encode()


def text_of(file: Path) -> bytes:
    """In lower case and without comments. What cannot be read is left to the loader."""
    try:
        return _COMMENT.sub(b"", files.read_bytes(file).replace(b"\0", b"")).lower()
    except FileError:
        return b"<robot" if file.exists() else b""


def is_description(text: bytes) -> bool:
    first = _FIRST_TAG.search(text)
    return first is not None and first[1] in _ROOTS
