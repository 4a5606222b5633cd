"""Colliders, with their materials."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np
from pxr import UsdGeom, UsdShade

from certify import spatial
from certify.core.model.layers import Feature, Layer
from certify.core.model.unread import Anchor, Bearing
from certify.formats.account.catalogue import foreign, physical
from certify.formats.assembly import solids
from certify.formats.assembly.parts import Shape
from certify.formats.format import USD_TOOLS
from certify.formats.usd import mujoco_schemas
from certify.formats.usd.catalogue import HOLDERS
from certify.formats.usd.ledger import Prim, authored_schemas, statements, words_of
from certify.formats.usd.prims import Prims, body_of, has, lineage
from certify.spatial import Array

#: Single precision leaves two equal scales this far apart.
EVEN = 1e-5

#: The frames whose z axis is the given one.
_ALONG = {
    axis: spatial.pose(np.roll(spatial.EYE3, shift, axis=0))
    for axis, shift in (("X", 1), ("Y", 2), ("Z", 0))
}

_SHAPES = ("Mesh", "Cube", "Sphere", "Cylinder", "Capsule")

#: Engines' own contact parameters. They are compared by name, as they are written.
_PARAMETERS = re.compile(r"physx(Collision|Material):\w+|newton:(contact\w+|\w+Friction)")

#: What PhysX takes where these are not stated. Minus infinity, too, leaves one to the engine.
_PHYSX_DEFAULTS = {
    **dict.fromkeys((f"{x}CombineMode" for x in ("friction", "restitution", "damping")), "average"),
    **dict.fromkeys(("torsionalPatchRadius", "minTorsionalPatchRadius"), 0),
    **dict.fromkeys(("compliantContactStiffness", "compliantContactDamping"), 0),
    "compliantContactAccelerationSpring": False,
    "improvePatchFriction": True,
}

#: Only USD's engines can tell these apart.
_DETAIL = foreign(USD_TOOLS, Layer.CONTACT)


@dataclass
class Collider:
    """One shape that is marked as a collider.

    Attributes:
        marked: The prim that has the mark. Isaac Sim marks the transform above a mesh.
        body: None for the world.
        shape: None if it is switched off, or is not read.
        doubts: Why engines may weigh it otherwise than `shape`, with all that this depends on.
    """

    prim: Prim
    marked: Prim
    body: Prim | None
    shape: Shape | None = None
    doubts: dict[str, str] = field(default_factory=dict)


def read_all(prims: Prims) -> list[Collider]:
    found = []
    for prim in prims.all:
        if prim.IsA(UsdGeom.Gprim) and (marked := _marked(prim)) is not None:
            found.append(Collider(prim, marked, body_of(prim)))
            _read(prims, found[-1])
    _dismiss_unused_materials(prims, found)
    _take_idle_marks(prims)
    return found


def _take_idle_marks(prims: Prims) -> None:
    """A mark on a transform either stands for the shapes below it, or for nothing."""
    for prim in prims.all:
        if prim.GetTypeName() in HOLDERS and has(prim, "PhysicsCollisionAPI"):
            prims.ledger.take(prim, "PhysicsCollisionAPI", "physics:approximation")


def _marked(prim: Prim) -> Prim | None:
    """A shape that collides does not hand its mark down to the shapes below it."""
    marked = next((above for above in lineage(prim) if has(above, "PhysicsCollisionAPI")), None)
    if marked is None or (marked != prim and marked.IsA(UsdGeom.Gprim)):
        return None
    return marked


def _read(prims: Prims, collider: Collider) -> None:
    prim, marked, type_ = collider.prim, collider.marked, str(collider.prim.GetTypeName())
    prims.ledger.take(marked, "PhysicsCollisionAPI")
    if not prims.get(marked, "physics:collisionEnabled", True):
        collider.doubts["it is switched off"] = _description(prims, collider)
        _set_aside(prims, collider)
    elif collider.body is None and not _is_scenery_for_mujoco(prims, type_):
        prims.remark(prim, "scenery", _description(prims, collider), _DETAIL, "it is on no body")
        _set_aside(prims, collider)
    elif (shape := _shape(prims, collider)) is None:
        context = _description(prims, collider)
        collider.doubts["its shape is not read"] = context
        why = "it has no volume" if type_ == "Mesh" else ""
        prims.remark(prim, type_, context, physical(Layer.CONTACT), why)
        _set_aside(prims, collider)
    else:
        collider.shape = shape
        _read_surface(prims, collider, shape)
        if collider.body is None:
            prims.assembly.scenery.append(shape)
            prims.assembly.features.add(Feature.SCENE)


def _set_aside(prims: Prims, collider: Collider) -> None:
    """Wherever it can matter, its `_description` stands for all that its prims say."""
    for prim in (collider.prim, collider.marked):
        if prim == collider.body:
            prims.ledger.take(prim, "physics:approximation", *_parameter_names(prim))
        else:
            prims.ledger.dismiss(prim)


def _is_scenery_for_mujoco(prims: Prims, type_: str) -> bool:
    is_wanted = not prims.settings.hides("scenery") and not prims.settings.as_in_first_release
    return prims.is_for_mujoco and is_wanted and type_ in (*_SHAPES, "Plane")


def _description(prims: Prims, collider: Collider) -> str:
    """All that a collider says of its shape, its place and its material."""
    world_from_shape, scale = prims.frame(collider.prim)
    pose = spatial.inverse(prims.frame(collider.body)[0]) @ world_from_shape
    words = [words_of(pose.round(6) + 0.0), words_of(scale), str(collider.prim.GetTypeName())]
    for prim in dict.fromkeys(
        filter(None, (collider.prim, collider.marked, material(collider.prim)))
    ):
        words += sorted(authored_schemas(prim))
        words += [f"{name} {text}" for name, text in statements(prim) if _is_of_collider(name)]
    return " ".join(words)


def _is_of_collider(name: str) -> bool:
    return not re.match(
        r"primvars|xformOp|material|inputs|outputs|normals|extent|purpose|vis", name
    )


def _shape(prims: Prims, collider: Collider) -> Shape | None:
    prim, type_ = collider.prim, str(collider.prim.GetTypeName()).lower()
    world_from_shape, scale = prims.frame(prim)
    world_from_body = spatial.EYE4 if collider.body is None else prims.frame(collider.body)[0]
    shape = Shape(
        name=str(prim.GetPath()),
        source=prims.source(prim),
        type="box" if type_ == "cube" else type_,
        body_from_shape=spatial.inverse(world_from_body) @ world_from_shape,
    )
    if type_ == "mesh":
        shape.corners = solids.hull_corners(prims.finite(prim, "points").reshape(-1, 3) * scale)
        if shape.corners is None:
            return None
    elif type_ == "cube":
        shape.size = tuple((prims.number(prim, "size") / 2 * np.abs(scale)).tolist())
    elif type_ == "plane" and collider.body is None:
        shape.size = 1.0, 1.0, 1.0
        shape.body_from_shape = shape.body_from_shape @ _along(prims, prim)
    elif type_ in ("sphere", "cylinder", "capsule"):
        _set_round(prims, collider, shape, np.abs(scale))
    else:
        return None
    if min(shape.size, default=0.0) < 0:
        raise prims.fault(prim, "a size is negative.")
    if prims.is_sheared(prim):
        _doubt(prims, collider, shape, "it is sheared", words_of(prims.matrix(prim)[:3, :3]))
    if prims.moves_on(prim, collider.body):
        prims.cannot(Layer.CONTACT, prim, "changes its place over time")
    return shape


def _along(prims: Prims, prim: Prim) -> Array:
    axis = prims.get(prim, "axis", "Z")
    if axis not in _ALONG:
        raise prims.fault(prim, f"axis is {axis!r}. Choose from: X, Y, Z.")
    return _ALONG[axis]


def _set_round(prims: Prims, collider: Collider, shape: Shape, scale: Array) -> None:
    prim, along = collider.prim, _along(prims, collider.prim)
    stretch = scale @ along[:3, :3]
    shape.size = (prims.number(prim, "radius") * float(stretch[0]),)
    if shape.type != "sphere":
        shape.size += (prims.number(prim, "height") / 2 * float(stretch[2]),)
        shape.body_from_shape = shape.body_from_shape @ along
    across = stretch[:2] if shape.type == "cylinder" else stretch
    if np.ptp(across) > EVEN * stretch.max():
        _doubt(prims, collider, shape, "it is scaled unevenly", words_of(stretch))


def _doubt(prims: Prims, collider: Collider, shape: Shape, why: str, text: str) -> None:
    collider.doubts[why] = text
    effect, owner = physical(Layer.CONTACT, bearing=Bearing.CHANGES), Anchor("geom", shape.name)
    why += ", which engines treat differently"
    prims.remark(collider.prim, "collider@scale", text, effect, why, owner)


def _read_surface(prims: Prims, collider: Collider, shape: Shape) -> None:
    prim, marked, owner = collider.prim, collider.marked, Anchor("geom", shape.name)
    bound = material(prim)
    for holder in dict.fromkeys(filter(None, (prim, marked, bound))):
        prims.ledger.open(holder, owner)
        for name in _parameter_names(holder):
            _read_parameter(prims, holder, name, shape)
    if bound is not None:
        for name in ("staticFriction", "dynamicFriction", "restitution"):
            shape.surface[name] = prims.number(bound, f"physics:{name}")
        if not has(prim, "MaterialBindingAPI"):
            why = "only some engines bind a material to a shape without MaterialBindingAPI"
            prims.remark(prim, "material:binding", "inherited", _DETAIL, why, owner)
    mujoco_schemas.read_contact(prims, marked, bound, shape)
    if marked != prim:
        why = "only Isaac Sim takes the shapes below such a mark for colliders"
        prims.remark(marked, "Xform/PhysicsCollisionAPI", "inherited", _DETAIL, why, owner)
    how = prims.get(marked, "physics:approximation", "none")
    if shape.type == "mesh" and how != "none" and not has(marked, "PhysicsMeshCollisionAPI"):
        why = "without PhysicsMeshCollisionAPI, engines may ignore it"
        prims.remark(marked, "physics:approximation", "without its schema", _DETAIL, why, owner)
    if shape.type == "mesh":
        _set_mesh_aside(prims, collider, shape, how)


def _parameter_names(prim: Prim) -> list[str]:
    return [name for name, _ in statements(prim) if _PARAMETERS.fullmatch(name)]


def _read_parameter(prims: Prims, prim: Prim, name: str, shape: Shape) -> None:
    """Written alike, lengths and forces mean the same only in the same units."""
    value = prims.get(prim, name)
    if value is None or value in (-np.inf, _PHYSX_DEFAULTS.get(name.partition(":")[2])):
        return
    if isinstance(value, str):
        shape.surface[f"{name} {value}"] = 1.0
    elif isinstance(value, float | int) and np.isfinite(value) and name not in shape.surface:
        is_length = name.endswith(("Offset", "Margin", "Gap", "Radius", "alFriction", "ngFriction"))
        shape.surface[name] = value * prims.metre if is_length else float(value)
        if name.endswith(("Stiffness", "Damping", "Gain")):
            shape.surface[name] *= prims.kilogram
    else:
        prims.ledger.give_back(prim, name, "")


def _set_mesh_aside(prims: Prims, collider: Collider, shape: Shape, how: str) -> None:
    """Only a mesh's convex hull and its one material are read."""
    prim, owner = collider.prim, Anchor("geom", shape.name)
    if how != "convexHull":
        shape.surface[f"approximation {how}"] = 1.0
        arrays = (
            prims.get(prim, x, ()) for x in ("points", "faceVertexCounts", "faceVertexIndices")
        )
        text = " ".join(map(words_of, (prims.frame(prim)[1], *arrays)))
        collider.doubts["it is a mesh that is not taken for its convex hull"] = text
        why = "only its convex hull is compared"
        prims.remark(prim, "Mesh/points", text, _DETAIL, why, owner)
    for subset in prim.GetChildren():
        if subset.IsA(UsdGeom.Subset) and (bound := material(subset)) not in (None, material(prim)):
            words = [f"{name} {text}" for name, text in statements(bound) if _is_of_collider(name)]
            text = " ".join([words_of(prims.get(subset, "indices", ())), *words])
            why = "it gives a part of a collider a material of its own"
            prims.remark(subset, "GeomSubset", text, _DETAIL, why, owner)


def material(prim: Prim) -> Prim | None:
    bound = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")[0].GetPrim()
    return bound if bound and has(bound, "PhysicsMaterialAPI") else None


def _dismiss_unused_materials(prims: Prims, colliders: list[Collider]) -> None:
    """Those of the colliders that are not read are part of what is left over of them."""
    used = {material(collider.prim) for collider in colliders if collider.shape}
    for prim in prims.all:
        if prim.IsA(UsdShade.Material) and prim not in used:
            prims.ledger.dismiss(prim)
