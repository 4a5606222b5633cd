"""Find UNIMAL robots, and load each with the view that a policy takes of it."""

from __future__ import annotations

import tempfile
from functools import lru_cache
from pathlib import Path

import mujoco

from certify.bench.unimal.scene import scene
from certify.bench.unimal.view import View
from certify.edit.writing import canon
from certify.errors import CertifyError, FileError
from certify.formats.load import load
from certify.report.model import Equivalent


def splits(folder: Path | None) -> tuple[list[Path], list[Path]]:
    """The robots in `train/xml`, and those in `test/xml` under other names.

    Or those in one folder.
    """
    if folder is None or not folder.is_dir():
        raise CertifyError("Give the folder of UNIMAL robots with --robots.")
    train, test, own, flat = (
        sorted(folder.glob(f"{place}*.xml")) for place in ("train/xml/", "test/xml/", "xml/", "")
    )
    train = train or own or flat
    return train, [robot for robot in test if robot.stem not in {other.stem for other in train}]


def walker(path: Path, canonical: bool = False) -> tuple[mujoco.MjModel, View]:
    """`canonical`: see it with the order, signs and zeros of its canonical description."""
    return _walker(path, path.stat().st_mtime_ns, canonical)


@lru_cache(maxsize=64)
def _walker(path: Path, stamp: int, canonical: bool) -> tuple[mujoco.MjModel, View]:
    if not canonical:
        model = scene(load(path))
        return model, View.of(model)
    model, view = _walker(path, stamp, False)
    with tempfile.TemporaryDirectory() as folder:
        report = canon(path, Path(folder, "canonical.xml"))
    if not isinstance(report, Equivalent):
        raise FileError(path, "its canonical description could not be certified.")
    return model, view.through(report.map)
