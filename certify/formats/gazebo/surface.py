"""The contact settings of one collider."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from lxml import etree

from certify import spatial
from certify.formats import xml
from certify.formats.account.markup import TEXT, Ledger, kind_of
from certify.formats.assembly.parts import GazeboSurface
from certify.formats.format import GAZEBO, Settings
from certify.formats.xml import Element, tag_of

_SOLVER = {"soft_cfm": 0, "soft_erp": 0.2, "kp": 1e12, "kd": 1}

#: The specification's defaults, by the path below <surface>. The last is a child of <collision>.
_NUMBERS: dict[str, float] = {
    "bounce/restitution_coefficient": 0,
    "bounce/threshold": 1e5,
    "friction/torsional/coefficient": 1,
    "friction/torsional/patch_radius": 0,
    "friction/torsional/surface_radius": 0,
    "friction/torsional/ode/slip": 0,
    "friction/ode/mu": 1,
    "friction/ode/mu2": 1,
    "friction/ode/slip1": 0,
    "friction/ode/slip2": 0,
    "friction/bullet/friction": 1,
    "friction/bullet/friction2": 1,
    "friction/bullet/rolling_friction": 1,
    "contact/poissons_ratio": 0.3,
    "contact/elastic_modulus": -1,
    **{f"contact/{engine}/{x}": _SOLVER[x] for engine in ("ode", "bullet") for x in _SOLVER},
    "contact/ode/max_vel": 0.01,
    "contact/ode/min_depth": 0,
    "contact/bullet/split_impulse_penetration_threshold": -0.01,
    "laser_retro": 0,
}

_COLLIDES, _CATEGORY = "contact/collide_bitmask", "contact/category_bitmask"

#: Likewise for switches, masks and counts. A category that is not stated is the collision mask.
_WHOLE_NUMBERS = {
    "friction/torsional/use_patch_radius": 1,
    "contact/collide_without_contact": 0,
    "contact/collide_without_contact_bitmask": 1,
    _COLLIDES: 0xFFFF,
    _CATEGORY: 0xFFFF,
    "contact/bullet/split_impulse": 1,
    "max_contacts": 10,
    "self_collide": 0,
}

DIRECTION = "friction/ode/fdir1"
_PATHS = (*_NUMBERS, *_WHOLE_NUMBERS, DIRECTION)


class SurfaceReader:
    """Collects settings. One that it does not understand stays in the ledger."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger, self._settings = ledger, settings
        self._stated: dict[str, float | tuple[float, ...]] = {}

    def read_collision(self, collision: Element) -> None:
        for child in collision.iterchildren("max_contacts", "laser_retro"):
            self.read(child.tag, child)
        self._read_below(collision, None)

    def _read_below(self, holder: Element, prefix: str | None) -> None:
        """Of an element that is repeated, libsdformat gives the first."""
        seen = set()
        for child in holder.iterchildren("surface" if prefix is None else etree.Element):
            path = "" if prefix is None else prefix + tag_of(child)
            below = f"{path}/" if path else ""
            if path in seen:
                self._ledger.dismiss(child)
            elif path in _PATHS:
                self.read(path, child)
            elif any(known.startswith(below) for known in _PATHS):
                self._ledger.open(child)
                self._read_below(child, below)
            else:
                continue
            seen.add(path)

    def read(self, path: str, element: Element, attribute: str = TEXT) -> None:
        """A setting that was stated otherwise before is not read."""
        if self._settings.hides(kind_of(element)) or GAZEBO in self._settings.ignore:
            return
        text = (element.get(attribute) if attribute else element.text) or ""
        value = _parsed(path, text.strip())
        if not text.strip() or (value is not None and self._agrees(path, value)):
            self._ledger.take(element, attribute)

    def _agrees(self, path: str, value: float | tuple[float, ...]) -> bool:
        if path == "self_collide":  # The link's own switch, or its model's, turns it on.
            self._stated[path] = 1 if value or self._stated.get(path) else 0
            return True
        return self._stated.setdefault(path, value) == value

    def surface(self) -> GazeboSurface:
        surface = GazeboSurface()
        defaults = _NUMBERS | _WHOLE_NUMBERS | {_CATEGORY: self._stated.get(_COLLIDES, 0xFFFF)}
        for path, value in self._stated.items():
            if isinstance(value, tuple):
                if any(value):
                    surface.friction_direction = np.array(value) / spatial.norm(np.array(value))
            elif value == defaults[path]:
                continue
            elif path in _WHOLE_NUMBERS:
                surface.switches[path] = str(value)
            else:
                surface.numbers[path] = value
        return surface


def _parsed(path: str, text: str) -> float | tuple[float, ...] | None:
    if path in _WHOLE_NUMBERS:
        digits = {"true": "1", "false": "0"}.get(text.lower(), text.lower())
        with suppress(ValueError):
            return int(digits, 16 if digits.startswith("0x") else 10)
        return None
    if xml.number_fault(text) or len(text.split()) != (3 if path == DIRECTION else 1):
        return None
    return tuple(map(float, text.split())) if path == DIRECTION else float(text)
