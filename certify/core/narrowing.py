"""Take out of a mechanism what the other description's format cannot state.

This is trusted: the kernel judges what it returns. `verdict/oracles/narrowed.py` checks it.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from certify import spatial
from certify.core import efforts
from certify.core.model.layers import Feature, Layer
from certify.core.model.mechanism import PART_KINDS, Mechanism, Unsupported
from certify.core.model.part import AnyPart
from certify.core.model.parts import FRICTION_DIRECTION, Geom

#: The simulator's switches that take physics out of a layer that is still compared.
_SWITCHES = {
    "limit": Layer.LIMITS,
    "frictionloss": Layer.PASSIVE,
    "spring": Layer.PASSIVE,
    "damper": Layer.PASSIVE,
    "equality": Layer.CONSTRAINTS,
    "contact": Layer.CONTACT,
    "constraint": Layer.LIMITS,
}


class Side(NamedTuple):
    """A mechanism, with the ids of the geoms that are the world's own and no body's."""

    mechanism: Mechanism
    scenery: frozenset[int]


def uses(side: Side, feature: Feature) -> bool:
    """Whether a report should say that a feature which this side can state was left out."""
    mechanism = side.mechanism
    by_whole_parts = {
        Feature.SOLVER: True,
        Feature.CONTACT_PARAMETERS: True,
        Feature.VELOCITY_LIMITS: True,
        Feature.FILTERS: mechanism.excludes,
        Feature.SERVOS: bool(mechanism.actuators),
        Feature.SENSORS: bool(mechanism.sensors),
        Feature.SCENE: bool(side.scenery),
    }
    if feature in by_whole_parts:
        return by_whole_parts[feature]
    if feature is Feature.GAZEBO_SURFACES and any(map(_has_friction_direction, mechanism.geoms)):
        return True
    readings = (reading for _, part in mechanism.all_parts() for reading in part.readings())
    return any(x.declared.feature == feature and x.value is not None for x in readings)


def narrowed(side: Side, other: Side, lacking: frozenset[Feature]) -> Mechanism:
    """The mechanism of `side` without the features that it or `other` lacks."""
    mechanism = side.mechanism
    if Feature.SERVOS in lacking:
        mechanism = efforts.folded_into_joints(mechanism)
    if Feature.SENSORS in lacking:
        mechanism = replace(mechanism, sensors=(), targets=())
    if Feature.MASKS in lacking:
        mechanism = replace(mechanism, pairs=())
    if Feature.FILTERS in lacking:
        mechanism = replace(mechanism, collides=None, excludes=False)
    elif Feature.CONTACT_PARAMETERS in lacking and mechanism.collides is not None:
        # Only MuJoCo lets a base that is fixed to the world touch the next link.
        collides = mechanism.collides & ~mechanism.geoms_on_neighbours()
        mechanism = replace(mechanism, collides=collides)
    if Feature.SCENE in lacking and side.scenery:
        mechanism = _with_geoms(mechanism, _without_scene(side, other))
    if Feature.GAZEBO_SURFACES in lacking:
        mechanism = replace(mechanism, geoms=tuple(map(_without_direction, mechanism.geoms)))
    if Feature.SOLVER in lacking:
        mechanism = _without_options(mechanism)
    return mechanism.with_parts(
        {kind: [_cleared(part, lacking) for part in mechanism.parts(kind)] for kind in PART_KINDS},
        links=tuple(replace(link, joint=_cleared(link.joint, lacking)) for link in mechanism.links),
        lacks=lacking,
    )


def _cleared(part: AnyPart, lacking: Collection[Feature]) -> AnyPart:
    gone = [declared for declared in part.quantities if declared.feature in lacking]
    blanks: dict[str, object] = {q.field: {} if q.is_table else None for q in gone}
    return part.changed(**blanks, turned=part.turned and _cleared(part.turned, lacking))


def _has_friction_direction(geom: Geom) -> bool:
    return geom.mounts[-1].label == FRICTION_DIRECTION


def _without_direction(geom: Geom) -> Geom:
    return geom.changed(mounts=geom.mounts[:-1]) if _has_friction_direction(geom) else geom


def _with_geoms(mechanism: Mechanism, numbers: list[int]) -> Mechanism:
    collides = None if mechanism.collides is None else mechanism.collides[numbers][:, numbers]
    return replace(mechanism, geoms=tuple(mechanism.geoms[n] for n in numbers), collides=collides)


def _without_scene(side: Side, other: Side) -> list[int]:
    """The numbers of the geoms to keep. The world's own go, but for the other's fixed base.

    MuJoCo's importer fuses a base into the world, so its colliders may be among the scenery.
    """

    def unlikeness(geom: Geom) -> tuple[bool, float]:
        return min((geom.type != x.type, abs(_bulk(geom) - _bulk(x))) for x in wanted)

    wanted, geoms = _of_base(other), side.mechanism.geoms
    missing = max(len(wanted) - len(_of_base(side)), 0)
    solids = [x for x in geoms if x.id in side.scenery and x.type not in ("plane", "hfield")]
    kept = sorted(solids, key=unlikeness)[:missing] if missing else []
    return [n for n, geom in enumerate(geoms) if geom.id not in side.scenery or geom in kept]


def _of_base(side: Side) -> list[Geom]:
    geoms = side.mechanism.geoms
    return [geom for geom in geoms if geom.mounts[0].link == 0 and geom.id not in side.scenery]


def _bulk(geom: Geom) -> float:
    mount = geom.mounts[0]
    if mount.holds_points:
        return float(spatial.norms(mount.vectors - mount.vectors.mean(axis=0)).max())
    return sum(geom.size or ())


def _without_options(mechanism: Mechanism) -> Mechanism:
    """The simulator's settings that change a compared layer cannot be left out."""
    options = mechanism.options
    lost = [
        Unsupported(layer, f"it switches off `{name}`, which the other format cannot")
        for name, layer in _SWITCHES.items()
        if options.flags[name] == "off"
    ]
    if options.numbers["density"] > 0 or options.numbers["viscosity"] > 0:
        what = "it moves in a fluid, which the other format cannot"
        lost.append(Unsupported(Layer.PASSIVE, what))
    loads = tuple(load for load in mechanism.loads if load.type == "gravcomp")
    return replace(mechanism, loads=loads, unsupported=(*mechanism.unsupported, *lost))
