"""MuJoCo's schemas: actuators, fixed tendons and solver parameters. They are in MuJoCo's units."""

from __future__ import annotations

import math

from certify.core.model.layers import Feature, Layer
from certify.core.model.quantities import Interval
from certify.core.model.unread import Anchor
from certify.formats.assembly.parts import Axis, Cable, Drive, InMujoco, Shape
from certify.formats.usd.ledger import Prim
from certify.formats.usd.prims import Prims, names_of

#: By the name of a property, the attribute of MuJoCo's spec and the most numbers that it holds.
Table = dict[str, tuple[str, int]]

_SOLVER: Table = {"mjc:solref": ("solref", 2), "mjc:solimp": ("solimp", 5)}
_OF_COORDINATES: Table = {
    "mjc:solreflimit": ("solref_limit", 2),
    "mjc:solimplimit": ("solimp_limit", 5),
    "mjc:solreffriction": ("solref_friction", 2),
    "mjc:solimpfriction": ("solimp_friction", 5),
}
_MARGIN: Table = {"mjc:margin": ("margin", 1)}
_OF_TENDONS: Table = {
    f"mjc:{name}": (name, 1) for name in ("stiffness", "damping", "frictionloss", "armature")
}
_OF_CONTACTS: Table = _SOLVER | _MARGIN | {"mjc:gap": ("gap", 1)}


def _stated(prims: Prims, prim: Prim, table: Table, feature: Feature | None = None) -> InMujoco:
    """A stage that states one of them can state the whole `feature`."""
    found: InMujoco = {}
    for name, (attribute, most) in table.items():
        if not prims.states(prim, name):
            continue
        numbers = prims.finite(prim, name).ravel().tolist()
        if not 0 < len(numbers) <= most:
            raise prims.fault(prim, f"{name} has {len(numbers)} numbers, not {most}.")
        found[attribute] = numbers if most > 1 else numbers[0]
    if found and feature:
        prims.assembly.features.add(feature)
    return found


def solver_of(prims: Prims, prim: Prim) -> InMujoco:
    """Of the constraint that a prim stands for."""
    return _stated(prims, prim, _SOLVER, Feature.SOLVER)


def read_axis(prims: Prims, joint: Prim, axis: Axis) -> None:
    unit = math.radians(1) if axis.type != "slide" and prims.mujoco_has_degrees else 1.0
    axis.ref = prims.number(joint, "mjc:ref") * unit
    axis.spring_rest = prims.number(joint, "mjc:springref") * unit
    axis.stiffness = prims.number(joint, "mjc:stiffness")
    if axis.ref and axis.range:
        prims.cannot(Layer.LIMITS, joint, "has limits and mjc:ref, which only MuJoCo reads")
    axis.in_mujoco = _stated(prims, joint, _OF_COORDINATES, Feature.SOLVER)
    axis.in_mujoco |= _stated(prims, joint, _MARGIN)
    if axis.effort is None and (
        cap := _range(prims, joint, "actuatorfrcrange", "actuatorfrclimited")
    ):
        axis.in_mujoco["actfrcrange"] = cap
    if axis.follows:
        axis.coupling_in_mujoco = solver_of(prims, joint)


def read_contact(prims: Prims, collider: Prim, material: Prim | None, shape: Shape) -> None:
    """The converter writes the margin, the gap and the friction under Newton's and USD's names."""
    stated = _stated(prims, collider, _OF_CONTACTS, Feature.CONTACT_PARAMETERS)
    for name in ("condim", "priority"):
        if prims.states(collider, f"mjc:{name}"):
            stated[name] = int(prims.number(collider, f"mjc:{name}"))
            prims.assembly.features.add(Feature.CONTACT_PARAMETERS)
    if prims.is_for_mujoco:
        prims.assembly.features.add(Feature.CONTACT_PARAMETERS)
    for attribute, name in (("margin", "newton:contactMargin"), ("gap", "newton:contactGap")):
        stated.setdefault(attribute, max(shape.surface.get(name, 0.0), 0.0))
    if material is not None:
        twisting = shape.surface.get("newton:torsionalFriction", 0.005)
        rolling = shape.surface.get("newton:rollingFriction", 0.0001)
        stated["friction"] = [
            shape.surface["dynamicFriction"],
            prims.number(material, "mjc:torsionalfriction", twisting),
            prims.number(material, "mjc:rollingfriction", rolling),
        ]
    shape.in_mujoco = stated


def add_all(prims: Prims, targets: dict[Prim, str]) -> None:
    """`targets` names the joints and the tendons."""
    for prim in targets:
        if prim.GetTypeName() == "MjcTendon":
            _add_tendon(prims, prim, targets)
    actuators = [prim for prim in prims.all if prim.GetTypeName() == "MjcActuator"]
    for prim, name in names_of(actuators).items():
        _add_actuator(prims, prim, name, targets)


def _range(prims: Prims, prim: Prim, name: str, switch: str) -> Interval | None:
    low, high = (prims.number(prim, f"mjc:{name}:{end}") for end in ("min", "max"))
    is_limited = prims.get(prim, f"mjc:{switch}") != "false"
    return (low, high) if is_limited and low < high else None


def _add_tendon(prims: Prims, prim: Prim, targets: dict[Prim, str]) -> None:
    path = prims.targets(prim, "mjc:path")
    weights = prims.finite(prim, "mjc:path:coef", []).tolist()
    in_order = list(range(len(path)))
    is_plain = list(prims.get(prim, "mjc:path:indices", in_order)) == in_order
    is_fixed = prims.get(prim, "mjc:type") == "fixed" and set() < set(path) <= targets.keys()
    if not (is_fixed and is_plain and len(weights) == len(path)):
        prims.ledger.give_up(prim, "it is no plain sum of joints")
        return
    prims.ledger.open(prim, Anchor("joint", targets[path[0]]))
    cable = Cable(
        name=targets[prim],
        source=prims.source(prim),
        weights={targets[joint]: weight for joint, weight in zip(path, weights, strict=True)},
        range=_range(prims, prim, "range", "limited"),
        in_mujoco=_stated(prims, prim, _OF_TENDONS | _MARGIN)
        | _stated(prims, prim, _OF_COORDINATES, Feature.SOLVER),
    )
    prims.assembly.cables.append(cable)


def _add_actuator(prims: Prims, prim: Prim, name: str, targets: dict[Prim, str]) -> None:
    target, *others = prims.targets(prim, "mjc:target") or [None]
    gain_type = prims.get(prim, "mjc:gainType", "fixed")
    bias_type = prims.get(prim, "mjc:biasType", "none")
    is_affine = gain_type in ("fixed", "affine") and bias_type in ("none", "affine")
    has_state = prims.get(prim, "mjc:dynType", "none") != "none"
    gears = prims.finite(prim, "mjc:gear", [1.0]).ravel()
    if target not in targets or others or has_state or not is_affine or gears[1:].any():
        prims.ledger.give_up(prim, "it is no affine actuator on one joint or tendon")
        return
    is_on_joint = target.GetTypeName() != "MjcTendon"
    prims.ledger.open(prim, Anchor("joint", targets[target]) if is_on_joint else None)
    gain = prims.finite(prim, "mjc:gainPrm", [1.0]).tolist()[: 3 if gain_type == "affine" else 1]
    bias = prims.finite(prim, "mjc:biasPrm", []).tolist()[: 3 if bias_type == "affine" else 0]
    drive = Drive(
        name=name,
        source=prims.source(prim),
        target=targets[target],
        gain=tuple(gain),
        bias=tuple(bias),
        gear=float(gears[:1].sum()),
        control_range=_range(prims, prim, "ctrlRange", "ctrlLimited"),
        force_range=_range(prims, prim, "forceRange", "forceLimited"),
        inherits_range=prims.number(prim, "mjc:inheritRange"),
    )
    prims.assembly.drives.append(drive)
