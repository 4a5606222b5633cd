"""Write a link's gravity compensation into the bodies that it is made of."""

from __future__ import annotations

import numpy as np

from certify.core.model.parts import Load
from certify.formats.edit import UnwritableError
from certify.formats.mjcf.editing.draft import Draft


def compensate(draft: Draft, link: int, load: Load | None) -> None:
    """All bodies get one share if the force acts at the link's centre of mass.

    If not, their shares change as little as gives the force its size and its place.
    """
    whole = draft.mechanism.links[link].inertia
    if (load and load.compensated_mass is None) or not whole.mass:
        raise UnwritableError("it follows from other parts of the file")
    bodies = [n for n, body in enumerate(draft.mechanism.bodies) if body.link == link]
    inertias = {n: draft.skeleton.inertia(n) for n in bodies if draft.skeleton.inertia(n).mass}
    mass = (load.compensated_mass or 0.0) if load else 0.0
    shares = np.full(len(inertias), mass / whole.mass)
    point = load.mounts[0].point if load else None
    if point is not None and not np.allclose(point, whole.com):
        effects = np.array([[x.mass, *(x.mass * x.com)] for x in inertias.values()]).T
        shares = draft.model.body_gravcomp[list(inertias)]
        lacking = [mass, *(mass * point)] - effects @ shares
        shares = shares + np.linalg.lstsq(effects, lacking)[0]
    for body, share in zip(inertias, shares.tolist(), strict=True):
        draft.put(draft.numbered("body", body), "gravcomp", share, 1.0, unstated="0")
