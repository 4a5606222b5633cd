"""What a format declares about itself, and the settings that its reader may use."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from certify.core.model.layers import Feature, Layer
from certify.files import PathLike


@dataclass(frozen=True)
class Format:
    """A format of robot descriptions.

    Attributes:
        package: Its folder under `formats`, with the module `reading` and perhaps `rewriting`.
        features: What it can state, beyond what every format can.
        root_tag: The root element of its files, if they are XML.
        unread: The layers that its reader leaves out, and that are never compared.
    """

    name: str
    package: str
    features: frozenset[Feature]
    root_tag: str | None = None
    unread: tuple[Layer, ...] = ()


_OF_MUJOCO = Feature.SENSORS, Feature.SOLVER, Feature.CONTACT_PARAMETERS, Feature.SCENE
_OF_URDF = Feature.SAFETY_LIMITS, Feature.REDUCTIONS, Feature.SPELLINGS
_OF_MOST = Feature.VELOCITY_LIMITS, Feature.SURFACES
_BEYOND_THE_ROBOT = Layer.SENSORS, Layer.OPTIONS

MJCF = Format("mjcf", "certify.formats.mjcf", frozenset({Feature.SERVOS, *_OF_MUJOCO}), "mujoco")
URDF = Format("urdf", "certify.formats.urdf", frozenset({*_OF_MOST, *_OF_URDF}), "robot")
SDF = Format("sdf", "certify.formats.sdf", frozenset(_OF_MOST), "sdf", _BEYOND_THE_ROBOT)
USD = Format(
    "usd", "certify.formats.usd", frozenset({Feature.SERVOS, *_OF_MOST}), None, _BEYOND_THE_ROBOT
)
FORMATS = (MJCF, URDF, SDF, USD)

#: What each engine holds of a URDF. Only MuJoCo's colliders are read back.
ENGINES = {
    "mujoco": Format("mujoco", "certify.formats.engines", frozenset(_OF_MUJOCO)),
    **{
        name: Format(
            name,
            "certify.formats.engines",
            frozenset({Feature.VELOCITY_LIMITS}),
            unread=(Layer.CONTACT, *_BEYOND_THE_ROBOT),
        )
        for name in ("pinocchio", "pybullet", "newton")
    },
}


def engine_and_file(path: PathLike) -> tuple[str | None, Path]:
    """Split `ENGINE:FILE`. A plain path has no engine."""
    engine, _, file = os.fspath(path).partition(":")
    return (engine, Path(file)) if engine in ENGINES and file else (None, Path(path))


class Reading(TypedDict, total=False):
    """The choices that only some formats need. `Settings` explains them."""

    xacro: bool
    arguments: Mapping[str, str]
    variants: Mapping[str, str]


@dataclass(frozen=True)
class Settings:
    """What a description leaves to its reader.

    Attributes:
        packages: Folders for `package://` and `model://` paths and for `$(find)`, by name.
        base: `fixed` or `floating`, for a robot whose file does not say how it is mounted. By
            default the base is held still and its inertia counts.
        unread: Meshes to treat as missing, since the other description lacks them.
        xacro: Whether a xacro file may be expanded, which runs its code.
        arguments: For xacro.
        variants: For USD, the variant to choose in each of these sets.
    """

    packages: Mapping[str, PathLike] = field(default_factory=dict)
    base: str | None = None
    unread: frozenset[str] = frozenset()
    xacro: bool = False
    arguments: Mapping[str, str] = field(default_factory=dict)
    variants: Mapping[str, str] = field(default_factory=dict)
