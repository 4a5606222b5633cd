"""`certify.lint`: the faults that one file shows by itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Unpack

from certify.core.model.layers import Layer
from certify.files import PathLike
from certify.formats.format import Reading, Settings
from certify.formats.load import load
from certify.reviewing.keywords import require_reading
from certify.reviewing.linting import inertias, sides, statements
from certify.reviewing.linting.fault import Fault, merged


def lint(
    path: PathLike,
    *,
    notes: bool = False,
    packages: Mapping[str, PathLike] | None = None,
    **reading: Unpack[Reading],
) -> list[Fault]:
    """Find bad inertias, unequal sides, keyframes beyond limits, and URDF that engines dispute.

    Args:
        notes: Also return what may be meant or is too small to matter, marked with `is_note`.
        packages, reading: As in `check`.
    """
    require_reading("lint", reading)
    description = load(path, Settings(packages or {}, **reading))
    if error := description.blocked.get(Layer.INERTIA):
        raise error
    rules = (
        inertias.faults,
        sides.faults,
        statements.keyframes,
        statements.constructs,
        statements.actuator_order,
    )
    found = merged(fault for rule in rules for fault in rule(description))
    faults = [fault for fault in found if not fault.is_note]
    return faults + [fault for fault in found if fault.is_note and notes]
