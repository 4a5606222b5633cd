"""A loaded robot description, and MuJoCo's compiler behind clear errors."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import mujoco

from certify import files
from certify.formats.compiled import Origins
from certify.formats.xml import Element
from certify.mechanism.model import Mechanism


@dataclass(frozen=True, eq=False)
class Description:
    """One file, read.

    Attributes:
        path: The main file, as the user named it.
        digests: SHA-256 of every file read, by path from the main file's folder, itself first.
        model: What MuJoCo simulates.
        root: The file's XML with includes or macros expanded.
        origins: Where in the files each part is written.
        notes: Things worth knowing that are no reason to refuse the file.
        meshes: For a URDF, where each mesh that it names was found, or None.
        ignored: What the file states and is never compared, such as Gazebo settings.
    """

    path: Path
    format: str
    digests: Mapping[str, str]
    model: mujoco.MjModel
    mechanism: Mechanism
    root: Element
    origins: Origins
    notes: tuple[str, ...] = ()
    meshes: Mapping[str, Path | None] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()


@dataclass
class Reader:
    """Reads the files of one description and records their digests."""

    main: Path
    digests: dict[str, str] = field(default_factory=dict)

    def read(self, path: Path, limit: int = files.MAX_TEXT_BYTES, pinned: bool = False) -> bytes:
        """`pinned`: the description gives an absolute path, so this file does not move with it."""
        data = files.read_bytes(path, limit)
        folder = self.main.parent
        within = not pinned and path.is_relative_to(folder)
        name = path.relative_to(folder) if within else path.absolute()
        self.digests[name.as_posix()] = files.sha256(data)
        return data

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
