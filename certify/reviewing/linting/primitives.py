"""A tensor that was worked out from the body's own box or cylinder, and then written down wrong.

A real part need not be a solid primitive. So a tensor is at fault only where it shows that it came
from the shape: its moments are the shape's on other axes, or two of the three are the shape's.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.errors import FileError
from certify.formats.compiled.skeleton import word
from certify.formats.description import Description
from certify.formats.format import URDF
from certify.formats.urdf.elements import Robot
from certify.numerals import shown
from certify.spatial import Array

#: Relative gaps between moments: from one formula, of one shape roughly, and clearly another.
_SAME, _ALIKE, _OFF = 0.01, 0.1, 0.2

#: A hollow or a loosely fitted shape has moments within this factor of the solid one's.
_SCALE = 2.0


class Primitive(NamedTuple):
    """`moments` are those of a solid of 1 kg, about the axes that are the columns of `axes`."""

    type: str
    moments: Array
    axes: Array


def by_body(description: Description) -> dict[str, list[Primitive]]:
    """The colliders, and the shapes that are only drawn."""
    model, found = description.model, dict[str, list[Primitive]]()
    for geom in range(model.ngeom):
        type_ = word(mujoco.mjtGeom, int(model.geom_type[geom]))
        moments = _unit_moments(type_, model.geom_size[geom])
        if moments is not None:
            name = description.mechanism.bodies[model.geom_bodyid[geom]].name
            axes = spatial.rotation_of(model.geom_quat[geom])
            found.setdefault(name, []).append(Primitive(type_, moments, axes))
    for name, primitive in _visuals(description):
        found.setdefault(name, []).append(primitive)
    return found


def _visuals(description: Description) -> Iterator[tuple[str, Primitive]]:
    if description.format != URDF:
        return
    robot = Robot(description.path, description.root)
    for shape in robot.root.xpath("link/visual/geometry/*[self::box or self::cylinder]"):
        visual = shape.getparent().getparent()
        try:
            if shape.tag == "box":
                size = np.array(robot.numbers(shape, "size", None, 3)) / 2
            else:
                size = np.array([robot.number(shape, "radius"), robot.number(shape, "length") / 2])
            axes = robot.origin(visual)[:3, :3]
        except FileError:  # A visual is never compared, so the reader lets a broken one pass.
            continue
        if (moments := _unit_moments(shape.tag, size)) is not None:
            yield visual.getparent().get("name"), Primitive(shape.tag, moments, axes)


def _unit_moments(type_: str, size: Array) -> Array | None:
    """Sizes are MuJoCo's: radii and half lengths."""
    if not size.any():
        return None
    if type_ in ("box", "ellipsoid"):
        return (size @ size - size**2) / (3 if type_ == "box" else 5)
    radius, half = size[:2]
    along, across = radius**2 / 2, radius**2 / 4 + half**2 / 3
    if type_ == "capsule":
        caps = 2 * radius / (2 * radius + 3 * half)  # Their share of the mass.
        along = (1 - caps) * along + caps * 0.4 * radius**2
        across = (1 - caps) * across + caps * (0.4 * radius**2 + 0.75 * radius * half + half**2)
    return np.array([across, across, along]) if type_ in ("cylinder", "capsule") else None


def contradiction(inertia: Inertia, shapes: list[Primitive]) -> tuple[str, str] | None:
    """What is wrong, and the fix. Nothing is, if any of the body's shapes bears the tensor out."""
    found = []
    for shape in shapes:
        tensor, solid = shape.axes.T @ inertia.tensor @ shape.axes, inertia.mass * shape.moments
        stated = np.diag(tensor)
        if stated.min() <= 0 or solid.min() <= 0:
            continue
        if _gaps(stated * solid.sum() / stated.sum(), solid).max() < _OFF:
            return None
        is_aligned = spatial.norm(tensor - np.diag(stated)) < _ALIKE * spatial.norm(tensor)
        if is_aligned and (cause := _cause(stated, solid, shape)):
            found.append(_told(cause, inertia, shape))
    return next(iter(found), None)


def _gaps(stated: Array, solid: Array) -> Array:
    return np.abs(stated - solid) / np.maximum(stated, solid)


def _cause(stated: Array, solid: Array, shape: Primitive) -> str | None:
    letters = _letters(shape)
    scale = stated.sum() / solid.sum()
    is_round = shape.type in ("cylinder", "capsule")
    for order in sorted(permutations(range(3)), key=_moved):
        permuted = stated[list(order)]
        is_exact = _gaps(permuted, solid).max() < _SAME
        has_round_form = is_round and _gaps(permuted[:1], permuted[1:2])[0] < _SAME
        is_alike = 1 / _SCALE < scale < _SCALE and _gaps(permuted / scale, solid).max() < _ALIKE
        if is_exact or (has_round_form and is_alike):
            moved = sorted(letters[axis] for axis in range(3) if order[axis] != axis)
            how = f"{moved[0]} and {moved[1]} swapped" if len(moved) == 2 else "its axes rotated"
            return f"the tensor fits the {shape.type} with {how}"
    gaps = _gaps(stated, solid)
    if np.sort(gaps)[1] < _SAME:
        return f"two moments fit the {shape.type}, and that about {letters[gaps.argmax()]} does not"
    return None


def _moved(order: tuple[int, ...]) -> int:
    return sum(axis != image for axis, image in enumerate(order))


def _letters(shape: Primitive) -> list[str]:
    """For each of the shape's axes, the body's axis that lies nearest."""
    return ["xyz"[int(np.abs(column).argmax())] for column in shape.axes.T]


def _told(cause: str, inertia: Inertia, shape: Primitive) -> tuple[str, str]:
    solid = shape.axes @ np.diag(inertia.mass * shape.moments) @ shape.axes.T
    message = (
        f"{cause}: about the body's x, y and z it is {shown(np.diag(inertia.tensor), digits=4)},"
        f" and a solid {shape.type} of this mass has {shown(np.diag(solid), 'kg m^2', 4)}"
    )
    return message, f"write the moments along the axes of the {shape.type} as it is placed"
