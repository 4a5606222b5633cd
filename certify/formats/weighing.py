"""Share a link's new inertia out among the welded bodies that it is made of."""

from __future__ import annotations

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Mechanism
from certify.formats.assembly.parts import WEIGHTLESS
from certify.formats.canonical.order import principal
from certify.formats.edit import Weighing


def shared_out(mechanism: Mechanism, step: Weighing, tolerance: float) -> dict[int, Inertia]:
    """The new inertia of each body that changes, by its number and in its own frame.

    One body takes the whole change: one that explains it by a single value, or else the first that
    stays physical, starting with the body that carries the joint. If none can, that body takes all
    the link's mass.
    """
    members = {
        number: (body.inertia or WEIGHTLESS).moved(body.link_from_body)
        for number, body in enumerate(mechanism.bodies)
        if number and body.link == step.link
    }
    carrier = min(members)
    weighed = [number for number, inertia in members.items() if inertia.mass] or [carrier]
    options = {}
    for number in weighed:
        others = [inertia for other, inertia in members.items() if other != number]
        options[number] = step.inertia.without(Inertia.total(others))
    physical = [number for number, inertia in options.items() if inertia.is_physical]
    explaining = [n for n in physical if _changes(members[n], options[n], tolerance) == 1]
    if len(weighed) == 1:
        shares = {weighed[0]: options[weighed[0]]}
    elif physical:
        chosen = (explaining or physical)[0]
        shares = {chosen: options[chosen]}
    else:
        shares = dict.fromkeys(weighed, WEIGHTLESS) | {carrier: step.inertia}
    return {
        number: inertia.moved(spatial.inverse(mechanism.bodies[number].link_from_body))
        for number, inertia in shares.items()
    }


def _changes(old: Inertia, new: Inertia, tolerance: float) -> int:
    """How many of mass, centre and tensor differ."""
    radius = np.sqrt(new.tensor.trace() / new.mass)
    gaps = (
        abs(new.mass - old.mass) / new.mass,
        spatial.norm(new.com - old.com) / radius,
        spatial.norm(new.tensor - old.tensor) / spatial.norm(new.tensor),
    )
    return sum(gap > tolerance for gap in gaps)


def nearest_axes(tensor: spatial.Array, old: spatial.Array) -> tuple[spatial.Array, spatial.Array]:
    """A tensor's principal moments, and its axes as the rotation that is nearest to an old one."""
    moments, turn = principal(old.T @ tensor @ old)
    return moments, old @ turn
