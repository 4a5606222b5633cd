"""A loaded robot description, and MuJoCo's compiler behind clear errors."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import mujoco

from certify import files
from certify.core.model.layers import Feature, Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Source
from certify.errors import FileError
from certify.files import Json, PathLike
from certify.formats.assembly.parts import Hint
from certify.formats.compiled import Origins
from certify.formats.disk import DISK, Disk
from certify.formats.format import Format
from certify.formats.xacro.template import Template
from certify.formats.xml import Element


class Place(NamedTuple):
    """Where an element is written. `number` counts the elements before it in its file."""

    source: Source
    number: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Description:
    """One file, read.

    Attributes:
        model: What MuJoCo simulates.
        spec: What `model` was compiled from. Copy it before you add to it.
        root: The XML of any format but USD. An MJCF's includes are spliced in.
        origins: Where in the files each part is written.
        states_mounting: Whether the file says how the robot is attached to the world.
        notes: Things worth knowing that are no reason to refuse the file.
        meshes: Where each mesh that it names was found, or None.
        ignored: What no check ever compares, such as the inside of a mesh's hull.
        more_features: What it states beyond what every file of its format can.
        cuts: The joints that close loops, where the file leaves that choice to its reader.
        templates: For xacro, each element of `root` as its source writes it.
        second_reading: For a USD stage, how much of our reading USD's own parser confirms.
        blocked: The layers that cannot be read, each with the error for a check that needs it.
        places: For an MJCF, where each element of `root` is written.
        packages: For a URDF, the folders that its packages were sought in.
        hints: The likely causes of differences, which the reader knows of.
        engine: The simulator whose reading of the file this is, if it is not ours.
        choices: What a certificate must record to read it again, such as variants.
    """

    format: Format
    files: Reader
    model: mujoco.MjModel
    spec: mujoco.MjSpec | None = None
    mechanism: Mechanism
    root: Element = None
    origins: Origins
    states_mounting: bool = True
    notes: tuple[str, ...] = ()
    meshes: Mapping[str, Path | None] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    blocked: Mapping[Layer, FileError] = field(default_factory=dict)
    places: Mapping[Element, Place] = field(default_factory=dict)
    packages: Mapping[str, PathLike] = field(default_factory=dict)
    hints: tuple[Hint, ...] = ()
    engine: str | None = None
    choices: Json = field(default_factory=dict)
    more_features: frozenset[Feature] = frozenset()
    cuts: frozenset[str] = frozenset()
    templates: Mapping[Element, Template] = field(default_factory=dict)
    second_reading: str | None = None

    @property
    def features(self) -> frozenset[Feature]:
        return self.format.features | self.more_features

    def source_of(self, element: Element) -> Source:
        """Where an element of `root` is written: for xacro, in the source and not the expansion."""
        if element in self.templates:
            return self.templates[element].source
        if element in self.places:
            return self.places[element].source
        file = f"{self.path} (expanded)" if "expanded" in self.choices else str(self.path)
        return Source(file, element.sourceline or 0)

    @property
    def path(self) -> Path:
        """The main file, as the user named it."""
        return self.files.main

    @property
    def label(self) -> str:
        """The main file with its engine, as `load` takes it."""
        return f"{self.engine}:{self.path}" if self.engine else str(self.path)


class Reader:
    """Reads the files of one description, and records what it opened and what it sought in vain.

    Attributes:
        text: The main file's content.
        is_saved: Whether that came from the file, and was not handed in.
        digests: SHA-256 of every file read, by path from the main file's folder, itself first.
        absent: Likewise, the paths at which a file would have changed what was read.
    """

    def __init__(self, main: Path, text: bytes | None = None, disk: Disk = DISK) -> None:
        self.main, self.is_saved, self.disk = main, text is None, disk
        self.text = disk.read(main, files.limit_for(main)) if text is None else text
        self.digests = {main.name: files.sha256(self.text)}
        self.absent: dict[str, None] = {}

    @property
    def paths(self) -> list[Path]:
        """Every file read."""
        return [self.main.parent / name for name in self.digests]

    def find(
        self, places: Iterable[Path], pinned: bool = False, as_is: bool = False
    ) -> Path | None:
        """The first of these that is a file. `as_is`: a library will open it by this very path."""
        for place in places if as_is else map(self.disk.locate, places):
            if os.path.isfile(place):
                return place
            self.absent[self._name(place, pinned)] = None
        return None

    def read(self, path: Path, limit: int = files.MAX_TEXT_BYTES, pinned: bool = False) -> bytes:
        """`pinned`: the description gives an absolute path, so this file does not move with it."""
        data = self.disk.read(path, limit)
        self.digests[self._name(path, pinned)] = files.sha256(data)
        return data

    def _name(self, path: Path, pinned: bool) -> str:
        folder = self.main.parent
        within = not pinned and path.is_relative_to(folder)
        return (path.relative_to(folder) if within else path.absolute()).as_posix()

    def read_asset(self, path: Path, pinned: bool = False) -> None:
        """Record a file that MuJoCo is about to read.

        MuJoCo caches assets by path and time stamp, which misses a quick edit.
        """
        digest = files.sha256(self.read(path, files.MAX_ASSET_BYTES, pinned))
        if _cached_assets.setdefault(os.path.realpath(path), digest) != digest:
            _cached_assets[os.path.realpath(path)] = digest
            mujoco.mj_clearCache(mujoco.mj_getCache())


_cached_assets: dict[str, str] = {}


@contextmanager
def quiet_mujoco() -> Iterator[list[str]]:
    """Collect MuJoCo's warnings, which it would print and log in the working directory."""
    import warnings

    messages: list[str] = []
    previous = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(messages.append)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield messages
    finally:
        mujoco.set_mju_user_warning(previous)
