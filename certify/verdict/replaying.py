"""`certify.replay`: step two robots from the counterexample in a saved report."""

from __future__ import annotations

from collections.abc import Mapping

from certify import files
from certify.errors import FileError
from certify.files import Json, PathLike
from certify.formats.description import quiet_mujoco
from certify.report.saved import is_same
from certify.verdict.oracles.counterexample import outcome
from certify.verdict.recheck import loaded_as_reported


def replay(
    path: PathLike, a: PathLike, b: PathLike, *, packages: Mapping[str, PathLike] | None = None
) -> tuple[Json, bool]:
    """A saved report's counterexample, and whether both robots do again what it records."""
    report = files.read_json(path, "report-v1")
    if not (example := report.get("counterexample")):
        raise FileError(path, "this report has no counterexample.")
    loaded, recurs = loaded_as_reported(report, a, b, packages or {}), True
    for side, description in (("A", loaded.a), ("B", loaded.b)):
        model, state = description.model, example[f"state{side}"]
        sizes = {
            "qpos": model.nq,
            "qvel": model.nv,
            "act": model.na,
            "ctrl": model.nu,
            "qfrcApplied": model.nv,
        }
        if any(len(state[name]) != size for name, size in sizes.items()):
            raise FileError(description.path, "is not the robot that the report is about.")
        with quiet_mujoco():
            recurs &= is_same(
                outcome(model, state)[example["array"]].tolist(), example[f"outcome{side}"]
            )
    return example, recurs
