"""Steps that every reader takes to make a MuJoCo model of what it read."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.errors import FileError
from certify.formats.assembly.parts import InMujoco, Mimicry
from certify.formats.compiled import UNNAMED
from certify.formats.compiled.options import CHOICES
from certify.formats.description import quiet_mujoco
from certify.spatial import Array

#: Stands in for the mass and moments of a massless link, which MuJoCo cannot move.
_TRACE = 1e-12

#: The least size that MuJoCo takes for a geom, and the radius of one that stands for a mesh.
_LEAST_SIZE, STAND_IN_SIZE = 1e-9, (1e-3, 0.0, 0.0)

WITHIN_HULLS = "what lies within a mesh's convex hull"


def new_spec() -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    return spec


def label(name: str) -> str:
    """A body's name as MuJoCo may have it."""
    return f"{UNNAMED}world{UNNAMED}" if name == "world" else name


def placement(pose: Array) -> dict[str, Array]:
    return {"pos": pose[:3, 3].copy(), "quat": spatial.quaternion_of(pose[:3, :3])}


def geom_size(size: list[float] | tuple[float, ...]) -> list[float]:
    return [max(side, _LEAST_SIZE) for side in size] + [0.0] * (3 - len(size))


def add_hull(spec: mujoco.MjSpec, corners: Array) -> str:
    """Returns the name of the new mesh."""
    mesh = spec.add_mesh(name=f"mesh {len(spec.meshes)}", uservert=corners.ravel().tolist())
    mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
    return str(mesh.name)


def add_mimic(spec: mujoco.MjSpec, joint: str, law: Mimicry) -> Any:
    type_ = mujoco.mjtEq.mjEQ_JOINT
    made = spec.add_equality(name=f"{joint} mimic", type=type_, name1=joint, name2=law.leader)
    made.data[:] = 0
    made.data[:2] = law.offset, law.multiplier
    return made


def assign(element: Any, attributes: InMujoco) -> None:
    """Numbers that are given for an array fill it from its start."""
    for name, value in attributes.items():
        if isinstance(getattr(element, name), np.ndarray):
            getattr(element, name)[: np.size(value)] = value
        else:
            setattr(element, name, value)


def set_options(spec: mujoco.MjSpec, options: InMujoco, flags: dict[str, bool]) -> list[str]:
    """Returns the choices and the flags that MuJoCo does not know."""
    option, unknown = spec.option, []
    for name, value in options.items():
        if name not in CHOICES:
            assign(option, {name: value})
        elif (member := _member(CHOICES[name], value)) is not None:
            setattr(option, name, member)
        else:
            unknown.append(f"{name} {value}")
    for name, is_on in flags.items():
        if (bit := _member(mujoco.mjtDisableBit, name)) is not None:
            option.disableflags |= 0 if is_on else int(bit)
        elif (bit := _member(mujoco.mjtEnableBit, name)) is not None:
            option.enableflags |= int(bit) if is_on else 0
        else:
            unknown.append(f"flag {name}")
    return unknown


def _member(enum: Any, word: str) -> Any:
    members = {name.partition("_")[2].lower(): x for name, x in enum.__members__.items()}
    return members.get(word.lower()) if word else None


def limits(low: float, high: float) -> tuple[float, float]:
    """MuJoCo would take a range without width for none."""
    return low, max(high, float(np.nextafter(low, np.inf)))


def set_inertia(body: Any, inertia: Inertia) -> None:
    """Raise all three moments alike until they are possible, which favours no frame."""
    moments, axes = inertia.principal
    low, middle, high = moments.tolist()
    lack = max(1e-9 * abs(high) - low, (1 + 1e-12) * high - low - middle, _TRACE - low, 0.0)
    body.explicitinertial = True
    body.mass, body.ipos, body.inertia = max(inertia.mass, _TRACE), inertia.com, moments + lack
    body.iquat = spatial.quaternion_of(axes * np.linalg.det(axes))


def compiled(spec: mujoco.MjSpec, path: Path) -> mujoco.MjModel:
    try:
        with quiet_mujoco():
            return spec.compile()
    except (ValueError, mujoco.FatalError) as error:
        cause = " ".join(str(error).replace(UNNAMED, "").split())
        raise FileError(path, f"MuJoCo cannot simulate it: {cause}.") from error
