"""Values and poses of prims, in SI units and with z up. It remembers what was read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import Source
from certify.errors import FileError, needing
from certify.formats.assembly.parts import Assembly
from certify.spatial import Array

with needing("usd"):
    from pxr import Usd, UsdGeom, UsdPhysics

Prim = Any

#: Single precision's largest numbers stand for no limit.
ENDLESS = 1e38

_MAX_PRIMS, _LARGEST = 500_000, 1e15

#: How far the axes of a frame may be from square, after rounding to single precision.
_SQUARE = 1e-5

#: Properties that say nothing of the mechanism: looks, the start state and tools' bookkeeping.
_COSMETIC = re.compile(
    r"(primvars|xformOp|material:binding|inputs|outputs|state|ui|omni|isaac|semantic|mjcf):?.*"
    r"|extent(sHint)?|purpose|visibility|doubleSided|normals|face.*|orientation|subdivisionScheme"
    r"|physics:(velocity|angularVelocity|simulationOwner|JointEquivalentInertia|tensor:.*)|mjc:group"
)


class Prims:
    """The prims of one stage, and the assembly that is being read from them.

    Attributes:
        metre, kilogram: The stage's units.
    """

    def __init__(self, stage: Any, path: Path) -> None:
        self.stage, self.path, self.assembly = stage, path, Assembly()
        self.metre = UsdGeom.GetStageMetersPerUnit(stage)
        self.kilogram = UsdPhysics.GetStageKilogramsPerUnit(stage)
        if not (0 < self.metre < _LARGEST and 0 < self.kilogram < _LARGEST):
            raise FileError(path, "its metersPerUnit and kilogramsPerUnit must be above zero.")
        self.all = list(self._traversed())
        self._read: dict[Prim, set[str]] = {}
        self._transforms = UsdGeom.XformCache()
        is_y_up = UsdGeom.GetStageUpAxis(stage) == "Y"
        self._upright = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]) if is_y_up else spatial.EYE3

    def _traversed(self) -> Iterator[Prim]:
        for count, prim in enumerate(self.stage.Traverse(Usd.TraverseInstanceProxies())):
            if count == _MAX_PRIMS:
                raise FileError(self.path, f"more prims than the limit of {_MAX_PRIMS:,}.")
            yield prim

    def source(self, prim: Prim) -> Source:
        return Source(str(self.path), 0, str(prim.GetPath()))

    def fault(self, prim: Prim, cause: str) -> FileError:
        return FileError(self.path, f"at {prim.GetPath()}, {cause}")

    def cannot(self, layer: Layer, prim: Prim, what: str) -> None:
        self.assembly.unsupported.append(Unsupported(layer, f"{prim.GetPath()} {what}"))

    def get(self, prim: Prim, name: str, default: Any = None) -> Any:
        """An attribute's value. Schemas of other makers have no fallbacks here, hence `default`."""
        self._read.setdefault(prim, set()).add(name)
        attribute = prim.GetAttribute(name)
        if attribute and attribute.GetNumTimeSamples():
            self.cannot(Layer.KINEMATICS, prim, f"changes its {name} over time")
        value = attribute.Get() if attribute else None
        return default if value is None else value

    def numbers(self, prim: Prim, name: str, default: Any = None) -> Array:
        value = self.get(prim, name, default)
        if hasattr(value, "GetImaginary"):
            value = value.GetReal(), *value.GetImaginary()
        try:
            numbers = np.array(value, dtype=float)
        except (TypeError, ValueError) as error:
            raise self.fault(prim, f"{name} does not hold numbers.") from error
        if np.isnan(numbers).any():
            raise self.fault(prim, f"{name} is missing, or is not a number.")
        return numbers

    def finite(self, prim: Prim, name: str, default: Any = None) -> Array:
        numbers = self.numbers(prim, name, default)
        if np.abs(numbers).max(initial=0.0) > _LARGEST:
            raise self.fault(prim, f"{name} is past the limit of {_LARGEST:g}.")
        return numbers

    def number(self, prim: Prim, name: str, default: float = 0.0) -> float:
        return float(self.finite(prim, name, default))

    def bound(self, prim: Prim, name: str, default: float = np.inf) -> float:
        """A number that may be infinite."""
        value = float(self.numbers(prim, name, default))
        return value if abs(value) < ENDLESS else np.copysign(np.inf, value)

    def targets(self, prim: Prim, name: str) -> list[Prim]:
        self._read.setdefault(prim, set()).add(name)
        relationship = prim.GetRelationship(name)
        paths = relationship.GetTargets() if relationship else []
        for path in (path for path in paths if not self.stage.GetPrimAtPath(path)):
            raise self.fault(prim, f"{name} names {path}, which does not exist.")
        return [self.stage.GetPrimAtPath(path) for path in paths]

    def frame(self, prim: Prim | None) -> tuple[Array, Array]:
        """A prim's rigid pose in the world, and the metres per unit along each of its axes."""
        if prim is None:
            return spatial.pose(self._upright), np.full(3, self.metre)
        matrix = np.array(self._transforms.GetLocalToWorldTransform(prim)).T
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        if not (np.abs(matrix).max() < _LARGEST and scale.all()):
            raise self.fault(prim, "the transform has a scale of zero, or is not finite.")
        scale *= np.sign(np.linalg.det(matrix[:3, :3])) or 1
        axes = matrix[:3, :3] / scale
        if spatial.norm(axes.T @ axes - spatial.EYE3) > _SQUARE:
            layer = Layer.KINEMATICS if has(prim, "PhysicsRigidBodyAPI") else Layer.CONTACT
            self.cannot(layer, prim, "is sheared")
        rotation = self._upright @ spatial.rotation_of(spatial.quaternion_of(axes))
        return spatial.pose(
            rotation, self._upright @ matrix[:3, 3] * self.metre
        ), scale * self.metre

    def unread(self) -> set[str]:
        """What else the prims that were read state, but for what is known to be cosmetic."""
        return {
            re.sub(r":(rot|trans)?[XYZ]:|:(angular|linear):", ":", name)
            for prim, read in self._read.items()
            for name in prim.GetAuthoredPropertyNames()
            if name not in read and not _COSMETIC.fullmatch(name)
        }


def schemas(prim: Prim) -> list[str]:
    """Those of other makers too, which `GetAppliedSchemas` hides."""
    return list(prim.GetPrimTypeInfo().GetAppliedAPISchemas())


def has(prim: Prim, schema: str) -> bool:
    return schema in schemas(prim)


def lineage(prim: Prim) -> Iterator[Prim]:
    """A prim, and each one above it."""
    while prim and not prim.IsPseudoRoot():
        yield prim
        prim = prim.GetParent()


def body_of(prim: Prim | None) -> Prim | None:
    return next((own for own in lineage(prim) if has(own, "PhysicsRigidBodyAPI")), None)


def names_of(prims: list[Prim]) -> dict[Prim, str]:
    """The name that each was given before it was made legal; its path, if several share that."""
    names = {
        prim: (prim.GetName().startswith("tn__") and prim.GetDisplayName()) or prim.GetName()
        for prim in prims
    }
    counts = Counter(names.values())
    return {
        prim: name if counts[name] == 1 else str(prim.GetPath()) for prim, name in names.items()
    }
