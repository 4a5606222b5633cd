"""Values and poses of prims, in SI units and with z up. A ledger notes what is asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Unsupported
from certify.core.model.part import Source
from certify.core.model.unread import Anchor, Effect
from certify.errors import FileError
from certify.formats import xml
from certify.formats.assembly.parts import Assembly
from certify.formats.format import Settings
from certify.formats.usd.ledger import Ledger, Prim, authored_schemas, kind_of
from certify.spatial import Array

#: Single precision's largest numbers stand for no limit.
ENDLESS = 1e38

_MAX_PRIMS, _LARGEST = 500_000, 1e15

#: How far the axes of a frame may be from square, after rounding to single precision.
_SQUARE = 1e-5

#: How the names begin of the properties that can be left out on purpose, though they are read.
_EXTENSIONS = "mjc:", "newton:", "physx", "urdf:", "physics:filteredPairs"


class Prims:
    """The prims of one stage, and the assembly that is being read from them.

    Attributes:
        metre, kilogram: The stage's units.
        bodies: The prims that are rigid bodies.
        is_for_mujoco: Its colliders or its scene have MuJoCo's schemas, and so MuJoCo's defaults.
        is_for_physx: It has some schema of PhysX.
        mujoco_has_degrees: The angles in MuJoCo's attributes are in degrees.
    """

    def __init__(self, stage: Any, path: Path, settings: Settings) -> None:
        self.stage, self.path, self.settings = stage, path, settings
        self.assembly, self.ledger = Assembly(), Ledger(path)
        self.metre = UsdGeom.GetStageMetersPerUnit(stage)
        self.kilogram = UsdPhysics.GetStageKilogramsPerUnit(stage)
        if not (0 < self.metre < _LARGEST and 0 < self.kilogram < _LARGEST):
            raise FileError(path, "its metersPerUnit and kilogramsPerUnit must be above zero.")
        self.all = list(self._traversed())
        self.bodies = [prim for prim in self.all if has(prim, "PhysicsRigidBodyAPI")]
        if len(self.bodies) > xml.MAX_BODIES:
            raise FileError(path, f"more bodies than the limit of {xml.MAX_BODIES:,}.")
        if sum(has(prim, "PhysicsCollisionAPI") for prim in self.all) > xml.MAX_GEOMS:
            raise FileError(path, f"more colliders than the limit of {xml.MAX_GEOMS:,}.")
        used = {schema for prim in self.all for schema in authored_schemas(prim)}
        self.is_for_mujoco = bool(used & {"MjcSceneAPI", "MjcCollisionAPI"})
        self.is_for_physx = any(schema.startswith("Physx") for schema in used)
        self.mujoco_has_degrees = False
        self._transforms = UsdGeom.XformCache()
        is_y_up = UsdGeom.GetStageUpAxis(stage) == "Y"
        self._upright = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]) if is_y_up else spatial.EYE3

    def _traversed(self) -> Iterator[Prim]:
        for count, prim in enumerate(self.stage.Traverse(Usd.TraverseInstanceProxies())):
            if count == _MAX_PRIMS:
                raise FileError(self.path, f"more prims than the limit of {_MAX_PRIMS:,}.")
            yield prim

    def source(self, prim: Prim) -> Source:
        return self.ledger.source(prim)

    def fault(self, prim: Prim, cause: str) -> FileError:
        return FileError(self.path, f"at {prim.GetPath()}, {cause}")

    def cannot(self, layer: Layer, prim: Prim, what: str) -> None:
        self.assembly.unsupported.append(Unsupported(layer, f"{prim.GetPath()} {what}"))

    def remark(
        self,
        prim: Prim,
        kind: str,
        text: str,
        effect: Effect,
        why: str = "",
        owner: Anchor | None = None,
    ) -> None:
        """Leave over what was looked at and cannot be used. `text` is all that it says."""
        self.ledger.remark(prim, kind, text, effect, why, owner)

    def _is_hidden(self, name: str) -> bool:
        return name.startswith(_EXTENSIONS) and self.settings.hides(kind_of(name))

    def states(self, prim: Prim, name: str) -> bool:
        """Whether the stage gives an attribute a value of its own."""
        attribute = prim.GetAttribute(name)
        return bool(attribute and attribute.HasAuthoredValue()) and not self._is_hidden(name)

    def get(self, prim: Prim, name: str, default: Any = None) -> Any:
        """An attribute's value. Schemas of other makers have no fallbacks here, hence `default`."""
        if self._is_hidden(name):
            return default
        self.ledger.take(prim, name)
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
        return self._one(prim, name, self.finite(prim, name, default))

    def _one(self, prim: Prim, name: str, numbers: Array) -> float:
        if numbers.size != 1:
            raise self.fault(prim, f"{name} has {numbers.size} numbers, not 1.")
        return float(numbers.item())

    def bound(self, prim: Prim, name: str, default: float = np.inf) -> float:
        """A number that may be infinite."""
        value = self._one(prim, name, self.numbers(prim, name, default))
        return value if abs(value) < ENDLESS else np.copysign(np.inf, value)

    def targets(self, prim: Prim, name: str) -> list[Prim]:
        if self._is_hidden(name):
            return []
        self.ledger.take(prim, name)
        relationship = prim.GetRelationship(name)
        paths = relationship.GetTargets() if relationship else []
        found = [self.stage.GetPrimAtPath(path) for path in paths]
        for path, target in zip(paths, found, strict=True):
            if not target:
                raise self.fault(prim, f"{name} names {path}, which does not exist.")
            if not (target.IsActive() and target.IsDefined()) or target.IsAbstract():
                state = "is not defined" if target.IsActive() else "is deactivated"
                raise self.fault(
                    prim, f"{name} names {path}, which {state}. Remove one of the two."
                )
        return found

    def matrix(self, prim: Prim) -> Array:
        """From a prim's coordinates to the stage's."""
        matrix: Array = np.array(self._transforms.GetLocalToWorldTransform(prim)).T
        return matrix

    def is_sheared(self, prim: Prim) -> bool:
        axes = self.matrix(prim)[:3, :3]
        axes = axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-300)
        return spatial.norm(axes.T @ axes - spatial.EYE3) > _SQUARE

    def moves_on(self, prim: Prim, body: Prim | None) -> bool:
        """Whether a transform between the two is animated."""
        between = takewhile(lambda above: above != body, lineage(prim))
        return any(
            UsdGeom.Xformable(above).GetTimeSamples()
            for above in between
            if above.IsA(UsdGeom.Xformable)
        )

    def frame(self, prim: Prim | None) -> tuple[Array, Array]:
        """A prim's rigid pose in the world, and the metres per unit along each of its axes."""
        if prim is None:
            return spatial.pose(self._upright), np.full(3, self.metre)
        matrix = self.matrix(prim)
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        if not (np.abs(matrix).max() < _LARGEST and scale.all()):
            raise self.fault(prim, "the transform has a scale of zero, or is not finite.")
        scale *= np.sign(np.linalg.det(matrix[:3, :3])) or 1
        axes = matrix[:3, :3] / scale
        rotation = self._upright @ spatial.rotation_of(spatial.quaternion_of(axes))
        position = self._upright @ matrix[:3, 3] * self.metre
        return spatial.pose(rotation, position), scale * self.metre


@cache
def schemas(prim: Prim) -> list[str]:
    """Those that it names, and those that these imply."""
    return list(dict.fromkeys((*authored_schemas(prim), *prim.GetAppliedSchemas())))


def has(prim: Prim, schema: str) -> bool:
    return schema in schemas(prim)


def lineage(prim: Prim) -> Iterator[Prim]:
    """A prim, and each one above it."""
    while prim and not prim.IsPseudoRoot():
        yield prim
        prim = prim.GetParent()


def body_of(prim: Prim | None) -> Prim | None:
    return next((above for above in lineage(prim) if has(above, "PhysicsRigidBodyAPI")), None)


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
