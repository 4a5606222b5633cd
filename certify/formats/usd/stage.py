"""Compose a stage, and read its physics into an assembly."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from certify.core.model.layers import Layer
from certify.errors import FileError, needing
from certify.formats.assembly.parts import Assembly
from certify.formats.usd import bodies, mujoco_schemas
from certify.formats.usd.joints import Joints
from certify.formats.usd.prims import Prims, has, names_of, schemas

with needing("usd"):
    from pxr import Tf, Usd, UsdPhysics

#: Schemas and types of prim whose names hold one of these are physics that is not read.
_NOT_READ = ("Deformable", "Particle", "Vehicle", "Tendon", "PhysxPhysics", "PhysxForce", "Cloth")


def composed(
    path: Path, variants: Mapping[str, str]
) -> tuple[Assembly, list[Path], dict[str, str]]:
    """The assembly, the file of each layer that was used, and the variant chosen in each set."""
    try:
        stage = Usd.Stage.Open(str(path.absolute()))
    except Tf.ErrorException as error:
        cause = " ".join(str(error).split(" : ")[1].partition("\n")[0].split())[:300]
        raise FileError(path, f"USD cannot open it: {cause}.") from error
    prims = Prims(_with_variants(stage, path, variants), path)
    for fault in stage.GetCompositionErrors():
        raise FileError(path, f"the stage is incomplete: {' '.join(str(fault).split())[:400]}")
    _read_physics(prims)
    used = [layer.realPath.partition("[")[0] for layer in stage.GetUsedLayers() if layer.realPath]
    chosen = {
        f"{prim.GetPath()}{{{name}}}": variant
        for prim in prims.all
        for name, variant in prim.GetVariantSets().GetAllVariantSelections().items()
    }
    return prims.assembly, sorted(map(Path, set(used))), chosen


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
        for own in (own for own in sets if own.GetVariantSelection() != variant):
            if variant not in own.GetVariantNames():
                choices = ", ".join(own.GetVariantNames())
                raise FileError(path, f"{name} has no variant {variant!r}. Choose from: {choices}.")
            own.SetVariantSelection(variant)
    return stage


def _read_physics(prims: Prims) -> None:
    names = names_of([prim for prim in prims.all if has(prim, "PhysicsRigidBodyAPI")])
    bodies.add_all(prims, names)
    joints = Joints(prims, names)
    joints.add_all()
    mujoco_schemas.add_all(prims, joints.names)
    for prim in prims.all:
        if prim.IsA(UsdPhysics.Scene):
            prims.assembly.ignored.add("the physics scene's settings")
        elif prim.IsA(UsdPhysics.CollisionGroup):
            prims.assembly.ignored.add("collision groups")
        elif has(prim, "PhysicsArticulationRootAPI"):
            prims.get(prim, "purpose")  # So that its other properties are listed.
        for schema in (str(prim.GetTypeName()), *schemas(prim)):
            if schema != "MjcTendon" and any(word in schema for word in _NOT_READ):
                prims.cannot(Layer.CONSTRAINTS, prim, f"has {schema}, which is not read")
    prims.assembly.ignored |= prims.unread()
