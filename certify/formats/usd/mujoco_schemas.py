"""The actuators and fixed tendons that MuJoCo's converter writes. They are in MuJoCo's units."""

from __future__ import annotations

from certify.core.model.layers import Layer
from certify.core.model.quantities import Interval
from certify.formats.assembly.parts import Cable, Drive
from certify.formats.usd.prims import Prim, Prims, names_of


def add_all(prims: Prims, targets: dict[Prim, str]) -> None:
    """`targets` names the joints and the tendons."""
    for prim in (prim for prim in targets if prim.GetTypeName() == "MjcTendon"):
        _add_tendon(prims, prim, targets)
    actuators = [prim for prim in prims.all if prim.GetTypeName() == "MjcActuator"]
    for prim, name in names_of(actuators).items():
        _add_actuator(prims, prim, name, targets)


def _range(prims: Prims, prim: Prim, name: str, switch: str) -> Interval | None:
    low, high = (prims.number(prim, f"mjc:{name}:{end}") for end in ("min", "max"))
    return (low, high) if prims.get(prim, f"mjc:{switch}") != "false" and low < high else None


def _add_tendon(prims: Prims, prim: Prim, targets: dict[Prim, str]) -> None:
    path, weights = (
        prims.targets(prim, "mjc:path"),
        prims.finite(prim, "mjc:path:coef", []).tolist(),
    )
    in_order = list(range(len(path)))
    is_plain = list(prims.get(prim, "mjc:path:indices", in_order)) == in_order
    is_fixed = prims.get(prim, "mjc:type") == "fixed" and all(joint in targets for joint in path)
    if not (is_fixed and is_plain and len(weights) == len(path)):
        prims.cannot(Layer.CONSTRAINTS, prim, "is no plain sum of joints")
        return
    cable = Cable(
        name=targets[prim],
        source=prims.source(prim),
        weights={targets[joint]: weight for joint, weight in zip(path, weights, strict=True)},
        range=_range(prims, prim, "range", "limited"),
    )
    prims.assembly.cables.append(cable)


def _add_actuator(prims: Prims, prim: Prim, name: str, targets: dict[Prim, str]) -> None:
    target = next(iter(prims.targets(prim, "mjc:target")), None)
    gain_type = prims.get(prim, "mjc:gainType", "fixed")
    bias_type = prims.get(prim, "mjc:biasType", "none")
    is_affine = gain_type in ("fixed", "affine") and bias_type in ("none", "affine")
    if target not in targets or not is_affine or prims.get(prim, "mjc:dynType", "none") != "none":
        prims.cannot(Layer.ACTUATION, prim, "is no affine actuator on a joint or a tendon")
        return
    gain = prims.finite(prim, "mjc:gainPrm", [1.0]).tolist()[: 3 if gain_type == "affine" else 1]
    bias = prims.finite(prim, "mjc:biasPrm", []).tolist()[: 3 if bias_type == "affine" else 0]
    drive = Drive(
        name=name,
        source=prims.source(prim),
        target=targets[target],
        gain=tuple(gain),
        bias=tuple(bias),
        gear=float(prims.finite(prim, "mjc:gear", [1.0])[0]),
        control_range=_range(prims, prim, "ctrlRange", "ctrlLimited"),
        force_range=_range(prims, prim, "forceRange", "forceLimited"),
        inherits_range=prims.number(prim, "mjc:inheritRange"),
    )
    prims.assembly.drives.append(drive)
