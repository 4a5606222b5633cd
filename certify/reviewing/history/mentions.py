"""Which descriptions may read a file, judged from their text alone.

Loading every robot of a repository is slow. This errs towards yes, and loading then settles it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from certify import files
from certify.errors import FileError
from certify.reviewing.history.past import Past

_USD = (".usd", ".usda", ".usdc", ".usdz")
_XML = (".xml", ".mjcf", ".urdf", ".xacro", ".sdf", ".world")
_ASSETS = (".stl", ".obj", ".dae", ".msh", ".glb", ".gltf", ".ply", ".yaml", ".yml", ".config")

_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_FIRST_TAG = re.compile(rb"<([A-Za-z_][\w.:-]*)")
_ROOTS = (b"mujoco", b"robot", b"sdf")

#: The part of a file's name that no escaping or encoding changes.
_PLAIN = re.compile(r"[A-Za-z0-9_.-]+")


class Mentions:
    """Knows today's files, and the removed ones as they were."""

    def __init__(self, past: Past, xacro: bool) -> None:
        paths = past.then | past.now
        self.texts = {
            path: _text(path if path in past.now else past.old(path))
            for path in paths
            if path.suffix.lower() in _XML
        }
        self.links = {path: path.resolve() for path in past.now if path.is_symlink()}
        self.descriptions = {path for path, text in self.texts.items() if _is_description(text)}
        for path in past.changed & past.then & self.texts.keys():  # It may be broken by now.
            if _is_description(_text(past.old(path))):
                self.descriptions.add(path)
        self.descriptions.update(path for path in paths if path.suffix.lower() in _USD)
        computed = (*_USD, ".sdf", ".world", *[".xacro"] * xacro)
        #: These name their files in binary, by model or by expression.
        self.opaque = {path for path in self.descriptions if path.suffix.lower() in computed}

    def users(self, paths: Iterable[Path]) -> set[Path]:
        """These files, and every file that may read one of them, directly or not."""
        found, fresh = set[Path](), set(paths)
        while fresh:
            found |= fresh
            words = {_word(path) for path in fresh}
            users = {path for path, text in self.texts.items() if any(x in text for x in words)}
            users.update(path for path, target in self.links.items() if target in fresh)
            if any(path.suffix.lower() in (*_USD, *_XML, *_ASSETS) for path in fresh):
                users |= self.opaque
            fresh = users - found
        return found


def _word(path: Path) -> bytes:
    if path.name == "package.xml":
        return b"package://"
    word: str = max(_PLAIN.findall(path.name), key=len, default="")
    return word.lower().encode()


def _text(file: Path) -> bytes:
    """In lower case and without comments. What cannot be read is left to the loader."""
    try:
        return _COMMENT.sub(b"", files.read_bytes(file).replace(b"\0", b"")).lower()
    except FileError:
        return b"<robot" if file.exists() else b""


def _is_description(text: bytes) -> bool:
    first = _FIRST_TAG.search(text)
    return first is not None and first[1] in _ROOTS
