"""Rigid bodies, with their mass."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.unread import Anchor, Bearing
from certify.formats.account.catalogue import foreign, physical
from certify.formats.assembly import solids
from certify.formats.assembly.parts import WEIGHTLESS, Hint, Rigid
from certify.formats.format import USD_TOOLS
from certify.formats.usd.colliders import EVEN, Collider, material
from certify.formats.usd.ledger import Prim, words_of
from certify.formats.usd.prims import Prims, body_of, has
from certify.spatial import Array

#: In kg/m^3, where nothing states another.
_DENSITY = 1000.0

#: What says how to weigh a shape.
_OF_WEIGHING = (
    *(
        f"physics:{x}"
        for x in ("mass", "density", "centerOfMass", "diagonalInertia", "principalAxes")
    ),
    *("newton:massModel", "newton:shellThickness", "mjc:inertia", "mjc:shellinertia"),
)


def add_all(prims: Prims, names: dict[Prim, str], colliders: list[Collider]) -> None:
    on_body: dict[Prim, list[Collider]] = defaultdict(list)
    for collider in colliders:
        on_body[collider.body].append(collider)
    from_density, weighed = [], set()
    for body, name in names.items():
        _read_switches(prims, body, name)
        if not _states_it_all(prims, body):
            weighed.add(body)
        if on_body[body] and not _has_mass(prims, body):
            from_density.append(name)
        inertia = _weighed(prims, body, name, on_body[body]) if body in weighed else WEIGHTLESS
        rigid = Rigid(
            name=name, source=prims.source(body), inertia=_overridden(prims, body, inertia)
        )
        rigid.world_from_body = prims.frame(body)[0]
        rigid.shapes = [collider.shape for collider in on_body[body] if collider.shape]
        prims.assembly.bodies.append(rigid)
    for prim in prims.all:
        if body_of(prim) not in weighed:  # A material's density was taken wherever it counts.
            prims.ledger.take(prim, *_OF_WEIGHING)
    cause = "USD works out the mass from the colliders where a body states none"
    prims.assembly.hints.append(Hint(("mass", "tensor"), cause, tuple(from_density)))


def _read_switches(prims: Prims, body: Prim, name: str) -> None:
    prims.ledger.open(body, Anchor("body", name))
    prims.ledger.take(body, "PhysicsRigidBodyAPI")
    is_kinematic = prims.get(body, "physics:kinematicEnabled")
    if not prims.get(body, "physics:rigidBodyEnabled") or is_kinematic:
        prims.cannot(Layer.KINEMATICS, body, "is a kinematic or a disabled body")
    if prims.is_sheared(body):
        prims.cannot(Layer.KINEMATICS, body, "is sheared")
    drag = "physxRigidBody:angularDamping"
    if body.HasAttribute(drag) and body.GetAttribute(drag).Get() == 0:
        prims.ledger.take(body, drag)  # No other format has such drag, though PhysX does unasked.
        prims.remark(body, drag, "0", foreign(USD_TOOLS, Layer.PASSIVE))


def _has_mass(prims: Prims, prim: Prim) -> bool:
    return has(prim, "PhysicsMassAPI") and prims.number(prim, "physics:mass") > 0


def _states_it_all(prims: Prims, body: Prim) -> bool:
    if not _has_mass(prims, body):
        return False
    return _centre(prims, body) is not None and _tensor(prims, body) is not None


def _weighed(prims: Prims, body: Prim, name: str, colliders: list[Collider]) -> Inertia:
    """What a body's colliders give."""
    by_mark: dict[Prim, list[Inertia]] = defaultdict(list)
    for collider in colliders:
        density = _density(prims, collider, body)
        for why, text in collider.doubts.items():
            effect = physical(Layer.INERTIA, bearing=Bearing.CHANGES)
            why = f"{name} is weighed by this collider, and {why}"
            prims.remark(collider.prim, "collider@mass", f"{density} {text}", effect, why)
        if shape := collider.shape:
            piece = solids.filled(shape, density)
            by_mark[collider.marked].append(piece.moved(shape.body_from_shape))
    pieces = []
    for marked, shares in by_mark.items():
        body_from_marked = spatial.inverse(prims.frame(body)[0]) @ prims.frame(marked)[0]
        piece = Inertia.total(shares).moved(spatial.inverse(body_from_marked))
        pieces.append(_overridden(prims, marked, piece).moved(body_from_marked))
    if not colliders:
        _note_what_is_made_up(prims, body, name)
    return Inertia.total(pieces)


def _note_what_is_made_up(prims: Prims, body: Prim, name: str) -> None:
    """Without colliders, each engine has its own stand-in for what a body does not state."""
    effect = physical(Layer.INERTIA, has_direction=False)
    if not _has_mass(prims, body):
        why = f"body {name} states no mass and has no collider, so the engine supplies a mass"
        if not prims.is_for_physx:  # Newton and MuJoCo leave it massless.
            effect = foreign(USD_TOOLS, Layer.INERTIA)
        prims.remark(body, "body@mass", "none", effect, why)
    elif _tensor(prims, body) is None:
        why = f"body {name} has a mass but no inertia, so the engine supplies one"
        prims.remark(body, "body@inertia", "none", effect, why)


def _density(prims: Prims, collider: Collider, body: Prim) -> float:
    stating = [prim for prim in (collider.marked, body) if has(prim, "PhysicsMassAPI")]
    stating += filter(None, [material(collider.prim)])
    for density in [prims.number(prim, "physics:density") for prim in stating]:
        if density > 0:
            return density * prims.kilogram / prims.metre**3
    return _DENSITY


def _overridden(prims: Prims, prim: Prim, inertia: Inertia) -> Inertia:
    """What a prim states takes the place of what its shapes give."""
    if not has(prim, "PhysicsMassAPI"):
        return inertia
    prims.get(prim, "physics:density")
    if _has_mass(prims, prim):
        mass = prims.number(prim, "physics:mass") * prims.kilogram
        inertia = Inertia(mass, inertia.com, inertia.tensor * (mass / (inertia.mass or mass)))
    centre, tensor = _centre(prims, prim), _tensor(prims, prim)
    if centre is not None and tensor is None and inertia.tensor.any():
        effect = physical(Layer.INERTIA, bearing=Bearing.CHANGES)
        why = "it states a centre of mass, but no inertia about it"
        prims.remark(prim, "physics:centerOfMass", words_of(inertia.com.round(6)), effect, why)
    products = inertia.tensor - np.diag(inertia.tensor.diagonal())
    is_oblique = spatial.norm(products) > 1e-6 * spatial.norm(inertia.tensor)
    if tensor is None and is_oblique and prims.finite(prim, "physics:principalAxes").any():
        # Engines put the colliders' moments on the stated axes, even if those are not turned.
        effect = physical(Layer.INERTIA, bearing=Bearing.CHANGES)
        why = "it states principal axes that are not its colliders', and no moments"
        prims.remark(
            prim, "physics:principalAxes", words_of(products.round(9).ravel()), effect, why
        )
    centre = inertia.com if centre is None else centre
    return Inertia(inertia.mass, centre, inertia.tensor if tensor is None else tensor)


def _centre(prims: Prims, prim: Prim) -> Array | None:
    centre = prims.numbers(prim, "physics:centerOfMass")
    return centre * prims.frame(prim)[1] if np.isfinite(centre).all() else None


def _tensor(prims: Prims, prim: Prim) -> Array | None:
    """Zero moments, and a zero quaternion for their axes, mean that none are stated."""
    unit = prims.kilogram * prims.metre**2
    moments = prims.finite(prim, "physics:diagonalInertia") * unit
    quaternion = prims.finite(prim, "physics:principalAxes")
    axes = spatial.rotation_of(quaternion) if quaternion.any() else spatial.EYE3
    if not moments.any() and quaternion[1:].any():
        prims.ledger.give_back(prim, "physics:principalAxes", "it has no physics:diagonalInertia")
    tensor: Array = axes @ np.diag(moments) @ axes.T
    newton = prims.finite(prim, "newton:inertia", [])
    if len(newton) != 6:
        if len(newton):
            prims.ledger.give_back(prim, "newton:inertia", "it has not 6 numbers")
        return tensor if moments.any() else None
    full: Array = newton[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]] * unit
    if not _agree(full, tensor):
        what = "has one inertia for Newton, in newton:inertia, and another for the rest"
        if _agree(full, axes.T @ np.diag(moments) @ axes):
            what += ": its physics:principalAxes is the inverse of the rotation that would agree"
        prims.cannot(Layer.INERTIA, prim, what)
        prims.assembly.notes.append(f"{prim.GetName()} {what}")
    return full


def _agree(tensor: Array, other: Array) -> bool:
    return spatial.norm(tensor - other) <= EVEN * spatial.norm(tensor)
