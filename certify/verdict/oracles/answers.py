"""What SymPy and Pinocchio answer, in types that need neither library."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from certify.core.model.link import Inertia


class Dynamics(NamedTuple):
    """What the two tests of a witness found.

    Attributes:
        identities: SymPy's residuals, of the joints and of the links.
        gaps: Pinocchio's largest, over `states` samples.
        model_gap: How far the symbolic model is from Pinocchio's.
        random: The generator, as the tests left it.
    """

    identities: dict[str, list[float]]
    gaps: dict[str, float]
    model_gap: float
    states: int
    versions: dict[str, str]
    random: np.random.Generator


class Kept(NamedTuple):
    """What urdfdom has of a file when it leaves out the elements that it complains of.

    Attributes:
        inertias: By the index of our link.
        geoms: The indices of our geoms.
    """

    inertias: dict[int, Inertia]
    geoms: frozenset[int]


class Reading(NamedTuple):
    """The outcome of a second reading of a URDF.

    Attributes:
        outcome: For the certificate: `agrees`, or why the file could not be read.
        objection: The first quantity that Pinocchio reads otherwise, if any.
        kept: Given if urdfdom loads only part of the file.
    """

    outcome: str
    objection: str | None = None
    kept: Kept | None = None
