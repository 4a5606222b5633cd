"""Where USD holds each quantity, and new values in a stage's own units."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Body
from certify.core.model.part import Part, Source
from certify.core.model.parts import Actuator, Geom
from certify.core.model.quantities import Numbers
from certify.formats import isolated
from certify.formats.advice import Seat, numbers
from certify.formats.bindings import Bindings, bind
from certify.formats.canonical.order import principal
from certify.formats.description import Description
from certify.formats.edit import UnwritableError
from certify.spatial import Array

_LIMITS = isolated.Limits(seconds=120)

#: Where a prim authors one of the `rivals`, that is the attribute to change.
VALUES = Bindings(
    {
        "joint": (
            bind("physics:lowerLimit", "range", spell=lambda x: x.range and x.range[:1]),
            bind("physics:upperLimit", "range", spell=lambda x: x.range and x.range[1:]),
            bind("newton:damping", "damping", rivals=("mjc:damping",)),
            bind("newton:friction", "friction_loss", rivals=("mjc:frictionloss",)),
            bind("physxJoint:armature", "armature", rivals=("newton:armature", "mjc:armature")),
            bind("physxJoint:maxJointVelocity", "velocity_limit", rivals=("newton:velocityLimit",)),
            bind("mjc:stiffness", "stiffness"),
            bind("{}:maxForce", "effort", spell=lambda x: x.effort and x.effort[1:]),
        ),
        "actuator": (
            bind("{}:stiffness", "gain", "bias", spell=lambda x: (-x.bias[1],)),
            bind("{}:damping", "gain", "bias", spell=lambda x: (-x.bias[2],)),
            bind("{}:maxForce", "force_range", spell=lambda x: x.force_range and x.force_range[1:]),
        ),
    }
)


class Facts(NamedTuple):
    """A stage's units, its scaled prims, and the attributes that each prim authors."""

    metre: float
    kilogram: float
    scaled: frozenset[str]
    authored: Mapping[str, frozenset[str]]


def facts(path: Path, variants: Mapping[str, str]) -> Facts:
    """This is for a process of its own."""
    from pxr import Usd, UsdGeom, UsdPhysics

    stage = Usd.Stage.Open(str(path))
    stage.SetEditTarget(stage.GetSessionLayer())
    for prim in list(stage.Traverse()):
        for name in set(variants) & set(prim.GetVariantSets().GetNames() if prim else ()):
            prim.GetVariantSet(name).SetVariantSelection(variants[name])
    scaled, authored, poses = set(), {}, UsdGeom.XformCache()
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        name = str(prim.GetPath())
        authored[name] = frozenset(prim.GetAuthoredPropertyNames())
        axes = np.array(poses.GetLocalToWorldTransform(prim))[:3, :3]
        if not np.allclose(spatial.norms(axes), 1, atol=1e-5):
            scaled.add(name)
    units = UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
    return Facts(*units, frozenset(scaled), authored)


def _prim(source: Source | None) -> str:
    return source.prim if source else ""


def _line(attribute: str, values: ArrayLike) -> str:
    text = numbers(values).replace(" ", ", ")
    return f"{attribute} = ({text})" if "," in text else f"{attribute} = {text}"


class Adviser:
    def __init__(self, description: Description) -> None:
        self.mechanism, variants = description.mechanism, description.choices.get("variants", {})
        self.stage: Facts = isolated.call(
            f"{__name__}:facts", description.path, variants, limits=_LIMITS
        )

    def _require_unscaled(self, *names: str) -> None:
        for body in self.mechanism.bodies:
            if body.name in names and _prim(body.source) in self.stage.scaled:
                raise UnwritableError(f"the prim of {body.name} is scaled")

    def inertia(self, body: Body, inertia: Inertia) -> Iterator[str]:
        self._require_unscaled(body.name)
        metre, kilogram = self.stage.metre, self.stage.kilogram
        moments, axes = principal(inertia.tensor)
        yield _line("physics:mass", inertia.mass / kilogram)
        yield _line("physics:centerOfMass", inertia.com / metre)
        yield _line("physics:diagonalInertia", moments / (kilogram * metre**2))
        yield _line("physics:principalAxes", spatial.quaternion_of(axes))

    def seat(self, joint: Part, seat: Seat) -> Iterator[str]:
        self._require_unscaled(seat.parent, seat.child)
        turn = spatial.EYE3
        if seat.axis.any():
            turn = spatial.rotation_between(spatial.EYE3[0], seat.axis)
            yield 'physics:axis = "X"'
        in_child = spatial.pose(turn, seat.anchor)
        ends = (seat.parent, seat.parent_from_child @ in_child), (seat.child, in_child)
        for number, (body, pose) in enumerate(ends):
            yield f"physics:body{number} is {body}"
            yield _line(f"physics:localPos{number}", pose[:3, 3] / self.stage.metre)
            yield _line(f"physics:localRot{number}", spatial.quaternion_of(pose[:3, :3]))

    def value(self, part: Part, field: str) -> Iterator[str]:
        joint = self.mechanism[part.refs[0]] if isinstance(part, Actuator) and part.refs else part
        bindings = VALUES.of(part.kind, field)
        if not bindings or joint.type not in ("hinge", "slide") or not _is_a_drive(part, joint):
            raise UnwritableError("certify knows no USD attribute for it")
        authored = self.stage.authored.get(_prim(joint.source), frozenset())
        drive = f"drive:{'linear' if joint.type == 'slide' else 'angular'}:physics"
        for binding in bindings:
            names = [name for name in (binding.attribute, *binding.rivals) if name in authored]
            value = binding.value(part)
            for name in names or [binding.attribute.format(drive)]:
                if value is None or isinstance(value, str):
                    yield f"remove {name}"
                else:
                    yield _line(name, value[0] / self._unit(name, joint.type == "slide"))

    def _unit(self, attribute: str, slides: bool) -> float:
        """Its unit in SI. Angles are in degrees, but MuJoCo's own attributes are as in MuJoCo."""
        metre, kilogram = self.stage.metre, self.stage.kilogram
        step = metre if slides else math.radians(1)
        force = kilogram * metre if slides else kilogram * metre**2
        if attribute.startswith("mjc:"):
            return 1.0
        if attribute.endswith(("Limit", "Velocity")):
            return step
        if attribute.endswith(("damping", "stiffness")) or ("armature" in attribute and slides):
            return force / step
        return force

    def shape(self, body: Body, geom: Geom, pose: Array, size: Numbers) -> Iterator[str]:
        self._require_unscaled(body.name)
        sizes = np.array(size) / self.stage.metre
        prim = {"box": "Cube", "ellipsoid": "Sphere"}.get(geom.type, geom.type.capitalize())
        yield f"a {prim} with PhysicsCollisionAPI, directly under {body.name}"
        yield _line("xformOp:translate", pose[:3, 3] / self.stage.metre)
        yield _line("xformOp:orient", spatial.quaternion_of(pose[:3, :3]))
        if geom.type in ("box", "ellipsoid"):
            yield "size = 2" if geom.type == "box" else "radius = 1"
            yield _line("xformOp:scale", sizes)
        else:
            yield _line("radius", sizes[0])
        if geom.type in ("capsule", "cylinder"):
            yield _line("height", 2 * sizes[1])
            yield 'axis = "Z"'


def _is_a_drive(part: Part, joint: Part) -> bool:
    """Whether an actuator is its joint's drive, and has a law that a drive can have."""
    if not isinstance(part, Actuator):
        return True
    gain, bias = part.gain, part.bias
    if not (gain and bias) or _prim(part.source) != _prim(joint.source) or any(gain[1:]):
        return False
    return math.isclose(gain[0], -bias[1] or -bias[2] or 1.0, rel_tol=1e-6)
