"""Points that are fixed to each link of A, and the same points on B or on a hybrid."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from certify import spatial
from certify.bench.why.hybrids import Checked, Variant
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Mechanism
from certify.spatial import Array

#: In metres, for a link without mass.
_LEAST_SIZE = 0.005


@dataclass(frozen=True, eq=False)
class Markers:
    """The first is on the base, if that floats.

    Attributes:
        points: Each in the frame of its body.
        a_from_world: From this robot's world to A's.
    """

    bodies: NDArray[np.int_]
    points: Array
    a_from_world: Array
    floats: bool

    def places(self, data: mujoco.MjData) -> Array:
        turns = data.xmat[self.bodies].reshape(-1, 3, 3)
        in_world = data.xpos[self.bodies] + np.einsum("nij,nj->ni", turns, self.points)
        return np.asarray(in_world @ self.a_from_world[:3, :3].T + self.a_from_world[:3, 3])

    def origin(self, first_places: Array, floor: float | None) -> Array:
        """What a motion is measured from. Where a file puts a floating robot does not count."""
        origin = first_places[0].copy() if self.floats else np.zeros(3)
        if floor is not None:
            origin[2] = floor
        return origin


def markers_of(checked: Checked, variant: Variant) -> Markers:
    """Four for each link that both robots have: its centre of mass in A, and three around that."""
    witness = checked.alignment.witness
    in_a, in_b = checked.alignment.a.read, checked.alignment.b.read
    bodies, points, floats = list[int](), list[Array](), False
    for index, entry in sorted(witness.links.items()):
        link = in_a.links[index]
        carriers = _carrier(in_a, index), _carrier(in_b, entry.b)
        if index == 0 or carriers[0] is None or carriers[1] is None:
            continue
        floats = floats or (link.type == "free" and not bodies)
        # An edit may move a link's frame within its body, so the file's frames are used.
        if variant.side == "A":
            body = carriers[0]
            body_from_a = spatial.inverse(in_a.bodies[body].link_from_body)
        else:
            body = carriers[1]
            body_from_a = spatial.inverse(in_b.bodies[body].link_from_body) @ entry.b_from_a
        for point in _points(link.inertia):
            bodies.append(body)
            points.append(spatial.apply(body_from_a, point))
    is_moved = variant.side == "B" and not floats
    a_from_world = spatial.inverse(witness.links[0].b_from_a) if is_moved else spatial.EYE4
    return Markers(np.array(bodies), np.array(points), a_from_world, floats)


def _carrier(mechanism: Mechanism, link: int) -> int | None:
    """None for a link between two joints of one body."""
    return next((n for n, body in enumerate(mechanism.bodies) if body.link == link), None)


def _points(inertia: Inertia) -> Array:
    size = np.sqrt(np.trace(inertia.tensor) / (2 * inertia.mass)) if inertia.mass > 0 else 0.0
    return np.asarray(inertia.com + max(size, _LEAST_SIZE) * np.vstack([np.zeros(3), np.eye(3)]))
