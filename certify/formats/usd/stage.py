"""Compose a stage, and read its physics into an assembly."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from certify.errors import FileError, needing

with needing("usd"):
    import_module("newton_usd_schemas")  # It registers them, which must come before any stage.
    from pxr import Tf, Usd

from certify.formats.format import Settings
from certify.formats.usd import bodies, colliders, mujoco_schemas, overrides, scene, second_reader
from certify.formats.usd.composition import Composition
from certify.formats.usd.filters import Filters
from certify.formats.usd.joints import Joints
from certify.formats.usd.prims import Prims, names_of


def composed(path: Path, settings: Settings) -> Composition:
    try:
        stage = Usd.Stage.Open(str(path.absolute()))
    except Tf.ErrorException as error:
        cause = " ".join(str(error).split(" : ")[1].partition("\n")[0].split())[:300]
        raise FileError(path, f"USD cannot open it: {cause}.") from error
    prims = Prims(_with_variants(stage, path, settings.variants), path, settings)
    if faults := stage.GetCompositionErrors():
        raise FileError(path, f"the stage is incomplete: {' '.join(str(faults[0]).split())[:400]}")
    _read_physics(prims)
    used = [layer.realPath.partition("[")[0] for layer in stage.GetUsedLayers() if layer.realPath]
    chosen = {
        f"{prim.GetPath()}{{{name}}}": variant
        for prim in prims.all
        for name, variant in prim.GetVariantSets().GetAllVariantSelections().items()
    }
    layers, parsed = sorted(map(Path, set(used))), second_reader.parsed(stage)
    return Composition(prims.assembly, layers, chosen, parsed)


def _with_variants(stage: Any, path: Path, variants: Mapping[str, str]) -> Any:
    """A choice holds for every set of that name, or for one that is named as `/prim{set}`."""
    stage.SetEditTarget(stage.GetSessionLayer())
    for key, variant in variants.items():
        place, _, name = key.removesuffix("}").rpartition("{")
        holders = [stage.GetPrimAtPath(place)] if place else list(stage.Traverse())
        sets = [
            x.GetVariantSet(name) for x in holders if x and x.GetVariantSets().HasVariantSet(name)
        ]
        if not sets and not place:
            raise FileError(path, f"it has no variant set {name!r}.")
        for choice in sets:
            if choice.GetVariantSelection() == variant:
                continue
            if variant not in choice.GetVariantNames():
                choices = ", ".join(choice.GetVariantNames())
                raise FileError(path, f"{name} has no variant {variant!r}. Choose from: {choices}.")
            choice.SetVariantSelection(variant)
    return stage


def _read_physics(prims: Prims) -> None:
    names = names_of(prims.bodies)
    scene.read(prims)
    found = colliders.read_all(prims)
    bodies.add_all(prims, names, found)
    joints = Joints(prims, names)
    joints.add_all()
    mujoco_schemas.add_all(prims, joints.names)
    Filters(prims, names, found).add_all()
    overrides.note_all(prims)
    prims.assembly.leftovers += prims.ledger.leftovers(prims.all)
