"""Checks the code that adapts two descriptions to each other: `pairing`, `narrowing`, `efforts`.

The kernel sees only what that code returns. This holds it against the descriptions as they were
read, and shares none of its logic.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from certify.core.model.layers import Feature, Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part
from certify.core.model.parts import UNREAD_MESH
from certify.formats import first_release
from certify.formats.description import Description
from certify.formats.pairing import Loaded
from certify.verdict.oracles import saturation

#: The kinds of part that a feature takes with it.
_GO_WITH = {
    "actuator": Feature.SERVOS,
    "sensor": Feature.SENSORS,
    "target": Feature.SENSORS,
    "pair": Feature.MASKS,
    "load": Feature.SOLVER,
}

#: What actuators add to their joints. MuJoCo's steps and `saturation` check these.
_FOLDED = ("effort", "armature", "damping")


def objections(loaded: Loaded, layers: Collection[Layer]) -> Iterator[str]:
    if not loaded.as_read:
        return
    read_a, read_b = loaded.as_read
    for letter, read, other, compared in (
        ("A", read_a, read_b, loaded.a),
        ("B", read_b, read_a, loaded.b),
    ):
        if compared is read:
            continue
        faults = [*_of_description(loaded, read, other, compared)]
        if Feature.SERVOS in compared.mechanism.lacks and Layer.ACTUATION in layers:
            faults += saturation.disagreements(read.model, read.mechanism, compared.mechanism)
        yield from (f"in adapting {letter} to the other file, {fault}" for fault in faults)


def _of_description(
    loaded: Loaded, read: Description, other: Description, compared: Description
) -> Iterator[str]:
    before, after = read.mechanism, compared.mechanism
    if compared.files.text != read.files.text or compared.engine != read.engine:
        yield "another file took its place"
    may_lack = set(Feature) - (read.features & other.features) | {Feature.SURFACES}
    if read.format == other.format:
        may_lack = set()
    if loaded.settings.as_in_first_release:
        may_lack |= first_release.never_compared(read.format, other.format)
    yield from (f"{x.value} were left out, which both can state" for x in after.lacks - may_lack)
    if read.states_mounting and not loaded.settings.base and _mounting(before) != _mounting(after):
        yield "its mounting or its gravity was changed"
    if set(before.unsupported) - set(after.unsupported):
        yield "physics that cannot be compared was dropped"
    kept = {item.text for item in after.unread}
    for item in before.unread:
        if item.text not in kept and item.effect.dialect in (None, *other.format.dialects):
            yield f"the unread {item.kind} was dropped"
    if (
        after.collides is None
        and before.collides is not None
        and Feature.FILTERS not in after.lacks
    ):
        yield "its collision filters were dropped"
    if compared.cuts == read.cuts:
        yield from _of_parts(read, after)


def _mounting(mechanism: Mechanism) -> tuple[int, list[float] | None]:
    gravity = None if mechanism.gravity is None else mechanism.gravity.tolist()
    return sum(link.type == "free" for link in mechanism.links), gravity


def _of_parts(read: Description, after: Mechanism) -> Iterator[str]:
    """Each part is still there and still has its values, but for the features that are lacking."""
    kept = {(part.kind, part.name): part for _, part in after.all_parts()}
    for (kind, number), part in read.mechanism.all_parts():
        twin = kept.get((kind, part.name))
        if kind == "joint" and part.type not in ("hinge", "slide", "ball"):
            continue  # Mounting a root renames and renumbers these.
        if twin is not None:
            yield from (
                f"the {x} of {part.name!r} was changed" for x in _changes(part, twin, after)
            )
            continue
        if kind == "tendon" and Feature.SERVOS in after.lacks and _is_inert(read, number):
            continue
        is_scenery = kind == "geom" and not read.model.geom_bodyid[read.mechanism.geoms[number].id]
        if (Feature.SCENE if is_scenery else _GO_WITH.get(kind)) not in after.lacks:
            yield f"the {kind} {part.name!r} was dropped"


def _is_inert(read: Description, tendon: int) -> bool:
    """By MuJoCo's own model. An equality that uses it would show in MuJoCo's steps."""
    fields = "limited stiffness stiffnesspoly damping dampingpoly frictionloss armature"
    return not any(getattr(read.model, f"tendon_{x}")[tendon].any() for x in fields.split())


def _changes(part: Part, twin: Part, after: Mechanism) -> Iterator[str]:
    for declared in part.quantities:
        if declared.feature in after.lacks:
            continue
        if Feature.SERVOS in after.lacks and part.kind == "joint" and declared.field in _FOLDED:
            continue
        if twin.type == UNREAD_MESH != part.type and declared.feature in (None, Feature.SPELLINGS):
            continue  # The other file lacks the mesh, which the report lists as an assumption.
        if not np.array_equal(getattr(part, declared.field), getattr(twin, declared.field)):
            yield declared.label.format("values")
