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
    path: PathLike, *, packages: Mapping[str, PathLike] | None = None, **reading: Unpack[Reading]
) -> list[Fault]:
    """Find bad inertias, unequal sides, keyframes beyond limits, and URDF that engines dispute.

    The arguments are as in `check`.
    """
    require_reading("lint", reading)
    description = load(path, Settings(packages or {}, **reading))
    if error := description.blocked.get(Layer.INERTIA):
        raise error
    rules = inertias.faults, sides.faults, statements.keyframes, statements.constructs
    return merged(fault for rule in rules for fault in rule(description))
