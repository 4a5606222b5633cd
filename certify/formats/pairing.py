"""Load two descriptions so that they can be compared, on what both their formats can state."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from certify.core import narrowing
from certify.core.model.layers import Feature, Layer
from certify.files import PathLike
from certify.formats import first_release
from certify.formats.account import listing
from certify.formats.description import Description
from certify.formats.format import GAZEBO, URDF, Settings
from certify.formats.levelling import levelled
from certify.formats.load import load, reloaded

#: Where neither description has one of these features, there is nothing to take out.
_PARTS = frozenset({Feature.SERVOS, Feature.SENSORS, Feature.FILTERS})


@dataclass(frozen=True)
class Loaded:
    """Two descriptions, with what their comparison leaves out or takes on trust.

    Attributes:
        unshared: The features that were taken out, since one of them cannot state them.
        as_read: Both descriptions before they were adapted to each other, for the oracles.
    """

    a: Description
    b: Description
    not_compared: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    unshared: frozenset[Feature] = frozenset()
    as_read: tuple[Description, ...] = ()
    settings: Settings = field(default_factory=Settings)

    def comparable(self, layers: Iterable[Layer]) -> tuple[Layer, ...]:
        """Those of the layers that both descriptions have a notion of."""
        formats = self.a.format, self.b.format
        lacking = {*formats[0].unread, *formats[1].unread}
        if Feature.SOLVER in self.unshared:
            lacking.add(Layer.OPTIONS)
        have_sensors = Feature.SENSORS in self.a.features & self.b.features
        are_for_gazebo = all(GAZEBO in format_.dialects for format_ in formats)
        if formats[0] != formats[1] and not have_sensors and not are_for_gazebo:
            lacking.add(Layer.SENSORS)
        return tuple(layer for layer in layers if layer not in lacking)


def load_both(a: PathLike, b: PathLike, settings: Settings) -> Loaded:
    return paired(load(a, settings), load(b, settings), settings)


def paired(a: Description, b: Description, settings: Settings) -> Loaded:
    """`settings` are those that both were loaded with."""
    return replace(_adapted(a, b, settings), as_read=(a, b), settings=settings)


def _adapted(a: Description, b: Description, settings: Settings) -> Loaded:
    if a.cuts and b.cuts and a.cuts != b.cuts and not settings.as_in_first_release:
        settings = replace(settings, cuts=a.cuts)
        b = reloaded(b, settings)
    if a.format == b.format:
        settings = replace(settings, unread=_unread_meshes(a) | _unread_meshes(b))
        a, b = (_with_meshes_unread(side, settings) for side in (a, b))
        assumptions = _same_meshes(_unread_meshes(a))
    else:
        a, assumed_of_a = _mounted(a, b, settings)
        b, assumed_of_b = _mounted(b, a, settings)
        meshes = _unread_meshes(a) & _unread_meshes(b)
        assumptions = (*assumed_of_a, *assumed_of_b, *_same_meshes(meshes))
    unshared = _unshared(a, b)
    if settings.as_in_first_release:
        unshared |= first_release.never_compared(a.format, b.format)
    left_out = *_in_words(unshared, a, b), *listing.not_compared(a, b), *a.ignored, *b.ignored
    if unshared:
        a, b = _narrowed(a, b, unshared), _narrowed(b, a, unshared)
    a, b = listing.within_reach_of(b.format, a), listing.within_reach_of(a.format, b)
    return Loaded(a, b, tuple(dict.fromkeys(left_out)), assumptions, unshared)


def _unshared(a: Description, b: Description) -> frozenset[Feature]:
    """Each format has its own names for `SURFACES`, so no two share them."""
    if a.format == b.format:
        return frozenset()
    shared = (a.features & b.features) - {Feature.SURFACES}
    return frozenset(Feature) - shared - (_PARTS - a.features - b.features)


def _in_words(unshared: frozenset[Feature], a: Description, b: Description) -> list[str]:
    """The features that either description uses. Masks are among the contact parameters."""
    used = [
        feature
        for feature in Feature
        if feature in unshared
        and any(feature in x.features and narrowing.uses(_side(x), feature) for x in (a, b))
    ]
    words = {feature: feature.value for feature in used}
    if Feature.CONTACT_PARAMETERS in words:
        words.pop(Feature.MASKS, None)
        if Feature.FILTERS in unshared:
            words.pop(Feature.FILTERS, None)
            words[Feature.CONTACT_PARAMETERS] += " and filters"
    return list(words.values())


def _side(description: Description) -> narrowing.Side:
    scenery = np.flatnonzero(description.model.geom_bodyid == 0).tolist()
    return narrowing.Side(description.mechanism, frozenset(scenery))


def _narrowed(
    description: Description, other: Description, lacking: frozenset[Feature]
) -> Description:
    side = _side(description)
    mechanism = narrowing.narrowed(side, _side(other), lacking)
    scenery_left_out = side.scenery - {geom.id for geom in mechanism.geoms}
    model = levelled(description.model, lacking, scenery_left_out)
    return replace(description, mechanism=mechanism, model=model)


def _unread_meshes(description: Description) -> frozenset[str]:
    return frozenset(geom.file for geom in description.mechanism.geoms if geom.file)


def _with_meshes_unread(description: Description, settings: Settings) -> Description:
    """Without the meshes that the other description has not found."""
    if any(description.meshes.get(name) for name in settings.unread):
        return reloaded(description, settings)
    return description


def _same_meshes(names: frozenset[str]) -> tuple[str, ...]:
    return tuple(f"the mesh {x} was not found, and is taken to be the same" for x in sorted(names))


def _mounted(
    description: Description, other: Description, settings: Settings
) -> tuple[Description, tuple[str, ...]]:
    """Attach a root as the other's is, unless its file says how. Returns what that assumes, too."""
    if description.states_mounting and description.format == URDF and settings.base:
        return reloaded(description, replace(settings, base=None)), ()
    if description.states_mounting or not other.states_mounting:
        return description, ()
    floats = any(link.type == "free" for link in other.mechanism.links[1:2])
    mounted = reloaded(description, replace(settings, base="floating" if floats else "fixed"))
    how = "floats freely" if floats else "is fixed to the world"
    names = mounted.format.name.upper(), other.format.name.upper()
    assumption = f"the {names[0]}'s root {how}, as the {names[1]}'s does"
    return replace(mounted, mechanism=replace(mounted.mechanism, gravity=None)), (assumption,)
