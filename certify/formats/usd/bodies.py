"""Rigid bodies, with their colliders and their mass."""

from __future__ import annotations

import numpy as np
from pxr import UsdGeom, UsdShade

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.formats.assembly import solids
from certify.formats.assembly.parts import Hint, Rigid, Shape
from certify.formats.usd.prims import Prim, Prims, body_of, has, lineage
from certify.spatial import Array

#: In kg/m^3, where nothing states another.
_DENSITY = 1000.0

#: Single precision leaves two equal scales this far apart.
_EVEN = 1e-5

#: The frames whose z axis is the given one.
_ALONG = {
    axis: spatial.pose(np.roll(spatial.EYE3, shift, axis=0))
    for axis, shift in (("X", 1), ("Y", 2), ("Z", 0))
}


def add_all(prims: Prims, names: dict[Prim, str]) -> None:
    colliders: dict[Prim, list[tuple[Prim, Prim]]] = {body: [] for body in names}
    for prim in (prim for prim in prims.all if prim.IsA(UsdGeom.Gprim)):
        # Isaac Sim marks the transform above a mesh as the collider.
        owner = next((x for x in lineage(prim) if has(x, "PhysicsCollisionAPI")), None)
        if owner is None or not prims.get(owner, "physics:collisionEnabled", True):
            continue
        if (body := body_of(prim)) is None:
            prims.assembly.ignored.add("the scene's own geoms")
        else:
            colliders[body].append((prim, owner))
    from_density = []
    for body, name in names.items():
        if prims.get(body, "physics:kinematicEnabled") or not prims.get(
            body, "physics:rigidBodyEnabled"
        ):
            prims.cannot(Layer.KINEMATICS, body, "is a kinematic or a disabled body")
        found = [(_shape(prims, body, *pair), pair[1]) for pair in colliders[body]]
        shapes = [(shape, owner) for shape, owner in found if shape]
        if shapes and not _has_mass(prims, body):
            from_density.append(name)
        rigid = Rigid(name=name, source=prims.source(body), inertia=_inertia(prims, body, shapes))
        rigid.world_from_body, rigid.shapes = prims.frame(body)[0], [shape for shape, _ in shapes]
        prims.assembly.bodies.append(rigid)
    cause = "USD works out the mass from the colliders where a body states none"
    prims.assembly.hints.append(Hint(("mass", "inertia"), cause, tuple(from_density)))


def _shape(prims: Prims, body: Prim, prim: Prim, owner: Prim) -> Shape | None:
    (world_from_shape, scale), type_ = prims.frame(prim), str(prim.GetTypeName()).lower()
    shape = Shape(
        name=str(prim.GetPath()),
        source=prims.source(prim),
        type="box" if type_ == "cube" else type_,
        body_from_shape=spatial.inverse(prims.frame(body)[0]) @ world_from_shape,
        surface=_surface(prims, prim),
    )
    stretch = np.abs(scale)
    if type_ == "mesh":
        shape.corners = solids.hull_corners(prims.finite(prim, "points").reshape(-1, 3) * scale)
        if (how := prims.get(owner, "physics:approximation", "none")) != "convexHull":
            shape.surface[f"approximation {how}"] = 1.0
        if shape.corners is None:
            prims.cannot(Layer.CONTACT, prim, "is a mesh without volume")
            return None
    elif type_ == "cube":
        shape.size = tuple((prims.number(prim, "size") / 2 * stretch).tolist())
    elif type_ in ("sphere", "cylinder", "capsule"):
        along = _ALONG[prims.get(prim, "axis", "Z")]
        across, stretch = 2 if type_ == "cylinder" else 3, stretch @ along[:3, :3]
        if np.ptp(stretch[:across]) > _EVEN * stretch.max():
            prims.cannot(Layer.CONTACT, prim, "is scaled unevenly, which engines treat differently")
        shape.size = (prims.number(prim, "radius") * float(stretch[0]),)
        if type_ != "sphere":
            shape.size += (prims.number(prim, "height") / 2 * float(stretch[2]),)
            shape.body_from_shape = shape.body_from_shape @ along
    else:
        for layer in (Layer.CONTACT, *([] if _has_mass(prims, body) else [Layer.INERTIA])):
            prims.cannot(layer, prim, f"is a {type_}, which is not read")
        return None
    if min(shape.size, default=0.0) < 0:
        raise prims.fault(prim, "a size is negative.")
    return shape


def _material(prim: Prim) -> Prim | None:
    material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")[0].GetPrim()
    return material if material and has(material, "PhysicsMaterialAPI") else None


def _surface(prims: Prims, prim: Prim) -> dict[str, float]:
    if (material := _material(prim)) is None:
        return {}
    names = "staticFriction", "dynamicFriction", "restitution"
    return {name: prims.number(material, f"physics:{name}") for name in names}


def _has_mass(prims: Prims, prim: Prim) -> bool:
    return has(prim, "PhysicsMassAPI") and prims.number(prim, "physics:mass") > 0


def _inertia(prims: Prims, body: Prim, shapes: list[tuple[Shape, Prim]]) -> Inertia:
    """What a body states takes the place of what its colliders give."""
    by_owner: dict[Prim, list[Inertia]] = {}
    is_complete = _has_mass(prims, body) and _tensor(prims, body) is not None
    for shape, owner in () if is_complete and _centre(prims, body) is not None else shapes:
        if any(key.startswith("approximation") for key in shape.surface):
            prims.cannot(Layer.INERTIA, owner, "is weighed as a mesh that is not its convex hull")
        piece = solids.filled(shape, _density(prims, owner, body))
        by_owner.setdefault(owner, []).append(piece.moved(shape.body_from_shape))
    pieces = []
    for owner, own in by_owner.items():
        body_from_owner = spatial.inverse(prims.frame(body)[0]) @ prims.frame(owner)[0]
        piece = Inertia.total(own).moved(spatial.inverse(body_from_owner))
        pieces.append(_overridden(prims, owner, piece).moved(body_from_owner))
    if not pieces and _has_mass(prims, body) and not is_complete:
        prims.cannot(Layer.INERTIA, body, "has a mass but no inertia, which each engine makes up")
    return _overridden(prims, body, Inertia.total(pieces))


def _density(prims: Prims, collider: Prim, body: Prim) -> float:
    stating = [prim for prim in (collider, body) if has(prim, "PhysicsMassAPI")]
    for prim in (*stating, *filter(None, [_material(collider)])):
        if (density := prims.number(prim, "physics:density")) > 0:
            return density * prims.kilogram / prims.metre**3
    return _DENSITY


def _overridden(prims: Prims, prim: Prim, inertia: Inertia) -> Inertia:
    if not has(prim, "PhysicsMassAPI"):
        return inertia
    prims.get(prim, "physics:density")
    if _has_mass(prims, prim):
        mass = prims.number(prim, "physics:mass") * prims.kilogram
        inertia = Inertia(mass, inertia.com, inertia.tensor * (mass / (inertia.mass or mass)))
    centre, tensor = _centre(prims, prim), _tensor(prims, prim)
    if centre is not None and tensor is None and inertia.tensor.any():
        prims.cannot(Layer.INERTIA, prim, "states a centre of mass but no inertia about it")
    centre = inertia.com if centre is None else centre
    return Inertia(inertia.mass, centre, inertia.tensor if tensor is None else tensor)


def _centre(prims: Prims, prim: Prim) -> Array | None:
    centre = prims.numbers(prim, "physics:centerOfMass")
    return centre * prims.frame(prim)[1] if np.isfinite(centre).all() else None


def _tensor(prims: Prims, prim: Prim) -> Array | None:
    """Zero moments, and a zero quaternion for their axes, mean that none are stated."""
    unit = prims.kilogram * prims.metre**2
    moments = prims.finite(prim, "physics:diagonalInertia")
    quaternion = prims.finite(prim, "physics:principalAxes")
    axes = spatial.rotation_of(quaternion) if quaternion.any() else spatial.EYE3
    tensor: Array = axes @ np.diag(moments) @ axes.T * unit
    if len(newton := prims.finite(prim, "newton:inertia", [])) == 6:
        full: Array = newton[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]] * unit
        if not moments.any() or spatial.norm(full - tensor) > _EVEN * spatial.norm(full):
            prims.cannot(Layer.INERTIA, prim, "has one inertia for Newton and another for the rest")
        return full
    return tensor if moments.any() else None
