"""A loaded robot description, and MuJoCo's compiler behind clear errors."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import mujoco

from certify import files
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
        notes: Things worth knowing that are no reason to refuse the file.
        assumptions: Things taken on trust, such as the content of a missing mesh.
        ignored: What the file states and is never compared, such as Gazebo settings.
    """

    path: Path
    format: str
    digests: Mapping[str, str]
    model: mujoco.MjModel
    mechanism: Mechanism
    root: Element
    notes: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()


@dataclass
class Reader:
    """Reads the files of one description and records their digests."""

    main: Path
    digests: dict[str, str] = field(default_factory=dict)

    def read(self, path: Path, limit: int = files.MAX_TEXT_BYTES, name: str = "") -> bytes:
        data = files.read_bytes(path, limit)
        name = name or Path(os.path.relpath(path, self.main.parent)).as_posix()
        self.digests[name] = files.sha256(data)
        return data

    def read_asset(self, path: Path) -> None:
        """Record a file that MuJoCo is about to read.

        MuJoCo caches assets by path and time stamp, which misses a quick edit.
        """
        digest = files.sha256(self.read(path, files.MAX_ASSET_BYTES))
        if _cached_assets.setdefault(os.path.abspath(path), digest) != digest:
            _cached_assets[os.path.abspath(path)] = digest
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
