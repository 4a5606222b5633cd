"""Load two descriptions so that they can be compared, on what both their formats can state."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from certify.core.model.layers import Feature, Layer
from certify.files import PathLike
from certify.formats import narrowing
from certify.formats.description import Description
from certify.formats.format import URDF, Settings
from certify.formats.load import load, reloaded

#: The layers that hold nothing but one feature.
_LAYER_OF = {Feature.SENSORS: Layer.SENSORS, Feature.SOLVER: Layer.OPTIONS}


@dataclass(frozen=True)
class Loaded:
    """Two descriptions, with what their comparison leaves out or takes on trust.

    Attributes:
        unshared: The features that only one of their formats has.
    """

    a: Description
    b: Description
    not_compared: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    unshared: frozenset[Feature] = frozenset()

    def comparable(self, layers: Iterable[Layer]) -> tuple[Layer, ...]:
        """Those of the layers that both formats have a notion of."""
        lacking = {layer for feature, layer in _LAYER_OF.items() if feature in self.unshared}
        lacking.update(self.a.format.unread, self.b.format.unread)
        return tuple(layer for layer in layers if layer not in lacking)


def load_both(a: PathLike, b: PathLike, settings: Settings) -> Loaded:
    return paired(load(a, settings), load(b, settings), settings)


def paired(a: Description, b: Description, settings: Settings) -> Loaded:
    """`settings` are those that both were loaded with."""
    unread = frozenset(geom.file for side in (a, b) for geom in side.mechanism.geoms if geom.file)
    if a.format == b.format:
        settings = replace(settings, unread=unread)
        a, b = (reloaded(s, settings) if any(map(s.meshes.get, unread)) else s for s in (a, b))
        return Loaded(a, b, tuple(dict.fromkeys(a.ignored + b.ignored)), _unread_meshes(a))
    a, assumed_of_a = _mounted(a, b, settings)
    b, assumed_of_b = _mounted(b, a, settings)
    unshared = a.format.features ^ b.format.features
    if Feature.SURFACES in a.format.features:  # Each format has its own names for these.
        unshared |= {Feature.SURFACES}
    left_out = [
        feature.value
        for feature in Feature
        if feature in unshared and (narrowing.uses(a, feature) or narrowing.uses(b, feature))
    ]
    return Loaded(
        narrowing.narrowed(a, b, unshared),
        narrowing.narrowed(b, a, unshared),
        tuple(dict.fromkeys((*left_out, *a.ignored, *b.ignored))),
        assumed_of_a + assumed_of_b + tuple(x for x in _unread_meshes(a) if x in _unread_meshes(b)),
        unshared,
    )


def _unread_meshes(description: Description) -> tuple[str, ...]:
    names = sorted({geom.file for geom in description.mechanism.geoms if geom.file})
    return tuple(f"the mesh {name} was not found, and is taken to be the same" for name in names)


def _mounted(
    own: Description, other: Description, settings: Settings
) -> tuple[Description, tuple[str, ...]]:
    """Attach a root as the other's is, unless its file says how. Returns what that assumes, too."""
    if own.states_mounting and own.format == URDF and settings.base:
        return reloaded(own, replace(settings, base=None)), ()
    if own.states_mounting or not other.states_mounting:
        return own, ()
    floats = any(link.type == "free" for link in other.mechanism.links[1:2])
    own = reloaded(own, replace(settings, base="floating" if floats else "fixed"))
    how = "floats freely" if floats else "is fixed to the world"
    names = own.format.name.upper(), other.format.name.upper()
    assumption = f"the {names[0]}'s root {how}, as the {names[1]}'s does"
    return replace(own, mechanism=replace(own.mechanism, gravity=None)), (assumption,)
