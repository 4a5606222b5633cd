"""Inertias that no body can have, that are missing, or that nobody measured."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia, Link
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description
from certify.formats.format import MJCF, URDF
from certify.formats.mjcf.quoting import element_of
from certify.numerals import shown
from certify.reviewing.linting import primitives
from certify.reviewing.linting.fault import Fault

#: Moments that are rounded to three digits may break the triangle inequality by this much.
_ROUNDING = 0.01

#: A stated moment is a placeholder only if it is off from the body's size by this factor.
_IMPLAUSIBLE = 10

#: A body below this share of the robot's mass is a marker, whose inertia changes nothing.
_NEGLIGIBLE = 1e-3

#: A welded body is minor below this share of the robot's mass, and of its link's tensor.
_MINOR = 0.01

#: In square metres. A tensor below this, per kilogram, is the rounding error of a zero.
_NOISE = 1e-12


def faults(description: Description) -> Iterator[Fault]:
    mechanism, skeleton = description.mechanism, Skeleton(description.model, description.origins)
    total = sum(link.inertia.mass for link in mechanism.links)
    shapes = primitives.by_body(description)
    for number, body in enumerate(mechanism.bodies):
        if not mechanism.has_inertia(body.link) or number in description.origins.inferred:
            continue
        inertia = _as_written(description, skeleton, number)
        source = skeleton.source("body", number, "inertial") or skeleton.source("body", number)
        found = _impossible(inertia, _NEGLIGIBLE * total)
        if not found and number:
            found = _placeholder(inertia, _reach(description, number, inertia), total)
        if not found and body.inertia and inertia.mass > _NEGLIGIBLE * total:
            wrong = primitives.contradiction(body.inertia, shapes.get(body.name, []))
            found = wrong and ("shape-inertia", *wrong)
        if found:
            rule, message, fix = found
            is_minor = _is_minor(inertia, mechanism.links[body.link].inertia, total)
            is_minor |= rule == "placeholder-inertia" and len(mechanism.links) == 1  # Scenery.
            place = str(source or description.path)
            yield Fault(rule, place, body.name, message, fix, is_note=is_minor)
    for index, link in enumerate(mechanism.links):
        if link.moves and not link.inertia.mass:
            yield from _weightless(description, link, bool(mechanism.children[index]))


def _is_minor(piece: Inertia, link: Inertia, total: float) -> bool:
    """Whether a body is a marker or a sensor, welded to a link that is sound with or without it."""
    is_point = not piece.tensor.any()  # A point mass on a larger part is a fair model of it.
    limit = link.mass / 2 if is_point else 0.0
    is_light = 0 <= piece.mass < min(max(_MINOR * total, limit), link.mass)
    adds_little = spatial.norm(piece.tensor) < _MINOR * spatial.norm(link.tensor)
    return is_light and adds_little and link.is_physical


def _weightless(description: Description, link: Link, has_children: bool) -> Iterator[Fault]:
    """An MJCF has such links wherever a body has several joints, and MuJoCo needs no mass there."""
    is_urdf_link = description.format == URDF and not link.joint.is_piece
    if not has_children and not (link.is_scalar and link.joint.armature):
        message = "it ends a chain, moves, and has no mass, so its acceleration is undefined"
        fix = "give it an inertial, or make its joint fixed"
        yield Fault("zero-inertia", str(link.source), link.name, message, fix)
    elif is_urdf_link and link.type != "free":
        has_inertial = description.root.xpath("link[@name=$name]/inertial", name=link.name)
        message = (
            f"it moves and has no {'mass' if has_inertial else '<inertial>'}, so Gazebo's converter"
            " drops it and every link below it"
        )
        fix = "give it an <inertial>, with a small mass if it only joins two axes"
        yield Fault("zero-inertia", str(link.source), link.name, message, fix)


def _as_written(description: Description, skeleton: Skeleton, body: int) -> Inertia:
    """With `balanceinertia`, MuJoCo replaces impossible moments by their mean.

    Only the moments of the result count, since their axes may be any.
    """
    inertia = description.origins.inertias.get(body) or skeleton.inertia(body)
    if description.format == MJCF and body:
        element = element_of(description, "body", skeleton.bodies[body].name)
        if element is not None and (text := element.xpath("string(inertial/@diaginertia)")):
            return Inertia(inertia.mass, inertia.com, np.diag(np.array(text.split(), dtype=float)))
    return inertia


def _impossible(inertia: Inertia, negligible: float) -> tuple[str, str, str] | None:
    low, middle, high = moments = inertia.principal[0].tolist()
    if inertia.mass < 0:
        return "impossible-inertia", f"its mass is {inertia.mass:g} kg", "make the mass positive"
    is_zero = max(map(abs, moments)) <= _NOISE * inertia.mass
    if not is_zero and min(low, low + middle - high) < -_ROUNDING * abs(high):
        why = (
            "one is negative"
            if low < -_ROUNDING * abs(high)
            else "the largest exceeds the sum of the others"
        )
        message = f"no body has the principal moments {shown(moments, 'kg m^2', 3)}: {why}"
        return "impossible-inertia", message, "export the tensor again, about the centre of mass"
    if inertia.mass > negligible and is_zero:
        message = f"it weighs {inertia.mass:g} kg and has no rotational inertia"
        return "zero-inertia", message, "work the tensor out from the part's shape"
    return None


def _reach(description: Description, body: int, inertia: Inertia) -> float:
    """How far the body's shapes extend from its centre of mass. Zero if it has none."""
    model, on_body = description.model, description.model.geom_bodyid == body
    centres = [spatial.norm(place - inertia.com) for place in model.geom_pos[on_body]]
    return float(max(centres + model.geom_rbound[on_body], default=0.0))


def _placeholder(inertia: Inertia, reach: float, total: float) -> tuple[str, str, str] | None:
    """The same round number on all three axes, which does not fit the body."""
    moment = float(inertia.tensor[0, 0])
    is_round = moment > 0 and math.isclose(moment, float(f"{moment:.1g}"))
    if not is_round or not np.allclose(inertia.tensor / moment, spatial.EYE3) or not inertia.mass:
        return None
    size = math.sqrt(moment / (0.4 * inertia.mass))  # The radius of such a solid ball.
    is_too_large = size**2 > _IMPLAUSIBLE * (reach or 1.0) ** 2
    is_too_small = _IMPLAUSIBLE**2 * size**2 < reach**2
    matters = inertia.mass > _NEGLIGIBLE * total
    if not matters or not (is_too_large or is_too_small):
        return None
    message = (
        f"its inertia is {moment:g} kg m^2 about every axis, which at {inertia.mass:g} kg is a"
        f" ball of radius {size:.2g} m" + (f"; its shapes reach {reach:.2g} m" if reach else "")
    )
    return "placeholder-inertia", message, "replace it with the part's own tensor"
