"""Trace each difference to the text that causes it, and to what a reader knows of its format."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from certify.core.model.link import Inertia
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description
from certify.formats.format import MJCF, URDF
from certify.formats.mjcf import quoting as in_mjcf
from certify.formats.quotes import Quote
from certify.formats.urdf import quoting as in_urdf
from certify.report.model import Difference
from certify.report.wording import some

Sides = tuple[Description, Description]

#: The compiler's settings that can change each layer while every other line stays the same.
_SETTINGS = {
    "kinematics": ("eulerseq", "angle"),
    "inertia": (
        *("inertiagrouprange", "inertiafromgeom", "settotalmass"),
        *("boundmass", "boundinertia", "balanceinertia"),
    ),
    "limits": ("angle", "autolimits"),
    "contact": ("eulerseq", "angle", "fitaabb"),
}

#: A guess at a cause must explain the numbers to this.
_EXPLAINS = 1e-3

#: Past this many differences, the rest keep the line of their part.
_MOST_TRACED = 400


def traced(found: list[Difference], a: Description, b: Description) -> list[Difference]:
    return [_traced(own, (a, b)) for own in found[:_MOST_TRACED]] + found[_MOST_TRACED:]


def _traced(difference: Difference, sides: Sides) -> Difference:
    names = difference.a, difference.b
    values = difference.value_a, difference.value_b
    quotes = [_quote(difference, *each) for each in zip(sides, names, values, strict=True)]
    hints = [*_of_readers(difference, sides), difference.hint]
    if setting := _changed_setting(difference, sides, quotes):
        quotes = [in_mjcf.setting(side, setting) for side in sides]
        hints.insert(0, f"the compiler's setting {setting} differs")
    if difference.layer == "inertia":
        hints += _of_welds(difference, sides)
    hints.append(_of_angles(quotes))
    changes: dict[str, Any] = {"hint": next(filter(None, hints), None)}
    for letter, quote in zip("ab", quotes, strict=True):
        if quote:
            changes |= {f"source_{letter}": str(quote.source), f"quote_{letter}": quote.text}
    return replace(difference, **changes)


def _quote(difference: Difference, side: Description, name: str | None, value: Any) -> Quote | None:
    if name is None or side.format not in (MJCF, URDF):
        return None
    if difference.quantity == "collision filter":
        return in_mjcf.exclusion(side, (name, value.removeprefix("ignores ")))
    reader = in_mjcf if side.format == MJCF else in_urdf
    if difference.layer == "inertia" and (weighed := _weighed_bodies(side, name)):
        name = side.mechanism.bodies[max(weighed, key=partial(_mass, side))].name
    return reader.quote(side, difference.kind, name, difference.quantity)


def _changed_setting(
    difference: Difference, sides: Sides, quotes: list[Quote | None]
) -> str | None:
    """A setting that differs, where what the two files write for the part does not."""
    if any(side.format != MJCF for side in sides) or None in (difference.a, difference.b):
        return None
    if len({quote and quote.text for quote in quotes}) > 1:
        return None
    if difference.layer != "inertia" and quotes[0] is None:
        return None
    for name in _SETTINGS.get(difference.layer, ()):
        if len({own and own.text for own in (in_mjcf.setting(side, name) for side in sides)}) > 1:
            return name
    return None


def _members(side: Description, name: str | None) -> list[int]:
    """The bodies that are welded into one link with this one."""
    bodies = side.mechanism.bodies
    links = {body.link for body in bodies if body.name == name}
    return [number for number, body in enumerate(bodies) if body.link in links]


def _weighed_bodies(side: Description, name: str | None) -> list[int]:
    return [body for body in _members(side, name) if _mass(side, body)]


def _mass(side: Description, body: int) -> float:
    stated = side.origins.inertias
    return float(stated[body].mass if body in stated else side.model.body_mass[body])


def _of_readers(difference: Difference, sides: Sides) -> Iterator[str]:
    """A reader knows what its format or engine does unasked."""
    named = zip(sides, (difference.a, difference.b), strict=True)
    members = {side.mechanism.bodies[n].name for side, name in named for n in _members(side, name)}
    for hint in (hint for side in sides for hint in side.hints):
        culprits = [name for name in hint.bodies or () if name in members]
        if difference.quantity in hint.quantities and (hint.bodies is None or culprits):
            yield f"{hint.text}; here {some(culprits)}" if culprits else hint.text


def _of_welds(difference: Difference, sides: Sides) -> Iterator[str]:
    """A link's inertia is that of all its bodies, which no one line holds."""
    names = difference.a, difference.b
    bodies = [_weighed_bodies(side, name) for side, name in zip(sides, names, strict=True)]
    for own in sorted((0, 1), key=lambda own: -len(bodies[own])):
        if len(bodies[own]) < 2:
            return
        skeleton, welded = Skeleton(sides[own].model, sides[own].origins), []
        for body in bodies[own][1:]:
            source = skeleton.source("body", body, "inertial") or skeleton.source("body", body)
            welded.append(f"{skeleton.bodies[body].name} ({source or 'generated'})")
        text = f"in {'AB'[own]}, {names[own]} includes the welded {some(welded, 2)}"
        theirs = (difference.value_a, difference.value_b)[1 - own]
        if difference.quantity == "inertia" and isinstance(theirs, list):
            unturned = Inertia.total([_unturned(skeleton, body) for body in bodies[own]])
            if np.allclose(unturned.principal[0], theirs, rtol=_EXPLAINS, atol=0):
                text += f", whose rotation {'BA'[own]} left out"
        yield text


def _unturned(skeleton: Skeleton, body: int) -> Inertia:
    inertia, turn = skeleton.inertia(body), skeleton.bodies[body].link_from_body[:3, :3]
    return Inertia(inertia.mass, inertia.com, turn.T @ inertia.tensor @ turn)


def _of_angles(quotes: list[Quote | None]) -> str | None:
    """URDF's rpy turns about fixed axes, and MJCF's euler by default about moving ones."""
    found = [re.search(r'(rpy|euler)="([^"]*)"', quote.text) for quote in quotes if quote]
    written = {own[1]: np.array(own[2].split(), dtype=float) for own in found if own}
    if len(written) == 2 and np.count_nonzero(written["rpy"]) > 1:
        for unit in (1.0, math.radians(1)):
            if np.allclose(written["rpy"], unit * written["euler"], atol=_EXPLAINS):
                return 'the same three angles are read in another order. rpy is eulerseq="XYZ"'
    return None
