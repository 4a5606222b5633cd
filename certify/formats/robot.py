"""`certify.load`: one description, read as `check` reads it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import mujoco

from certify.core.model.mechanism import Mechanism
from certify.errors import UnknownNameError
from certify.files import PathLike
from certify.formats.format import Reading, Settings
from certify.formats.load import load as load_description


@dataclass(frozen=True)
class Robot:
    """What `certify.load` returns.

    Attributes:
        format: `mjcf`, `urdf`, `sdf`, `usd`, or the name of an engine.
        mechanism: The links and parts, as typed values in metres, kilograms and radians.
        model: The MuJoCo model that certify simulates. It has no visuals unless the file is MJCF.
        files: Every file that was read, the main one first.
        notes: What is worth knowing about the file, and is no reason to refuse it.
    """

    format: str
    mechanism: Mechanism = field(repr=False)
    model: mujoco.MjModel = field(repr=False)
    files: tuple[Path, ...]
    notes: tuple[str, ...]


def load(
    path: PathLike,
    *,
    packages: Mapping[str, PathLike] | None = None,
    base: str | None = None,
    **reading: Unpack[Reading],
) -> Robot:
    """Read a description of any format. The arguments are as in `check`.

    Raises:
        CertifyError: The file cannot be used, or a mass depends on a mesh that is missing.
    """
    if base not in (None, "fixed", "floating"):
        raise UnknownNameError("kind of base", str(base), ("fixed", "floating"))
    found = load_description(path, Settings(packages or {}, base, **reading))
    if found.blocked:
        raise next(iter(found.blocked.values()))
    paths = tuple(found.files.paths)
    return Robot(found.format.name, found.mechanism, found.model, paths, found.notes)
