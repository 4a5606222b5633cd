"""What differs between the versions of MuJoCo that we support, from 3.8 on.

The rest of the code is written for the newest version, and asks here for what an older one lacks.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

VERSION = tuple(int(number) for number in mujoco.__version__.split(".")[:2])

#: Whether the damper of a tendon whose spring rests anywhere from zero to some length only pulls.
CABLES_ONLY_PULL = VERSION >= (4, 1)

#: Whether a position servo on a rotation takes its set point modulo a turn.
WRAPS_SET_POINTS = VERSION >= (3, 11)

#: Whether `MjSpec.to_xml` can write more than 6 digits.
WRITES_ALL_DIGITS = VERSION >= (3, 16)

#: The options that say how two geoms' parameters combine, with their enums. They came with 4.1.
MIXING_RULES = (
    {"fricmix": mujoco.mjtFricMix, "solmix": mujoco.mjtSolMix} if VERSION >= (4, 1) else {}
)

_FIXED_TENDON, _SPATIAL_TENDON = 0, 1


def _tendon_types(model: mujoco.MjModel) -> NDArray[Any]:
    starts_on_joint = model.wrap_type[model.tendon_adr] == int(mujoco.mjtWrap.mjWRAP_JOINT)
    return np.where(starts_on_joint, _FIXED_TENDON, _SPATIAL_TENDON)


#: Each field that some version lacks, with the value that describes what that version does.
_STAND_INS: dict[str, Callable[[mujoco.MjModel], NDArray[Any]]] = {
    # Added in 3.11. Before, each actuator has one input and one output.
    "actuator_ctrladr": lambda model: np.arange(model.nu),
    "actuator_ctrlnum": lambda model: np.ones(model.nu, dtype=int),
    "actuator_ctrlspec": lambda model: np.zeros(model.nu, dtype=int),
    "actuator_outadr": lambda model: np.arange(model.nu),
    "actuator_outnum": lambda model: np.ones(model.nu, dtype=int),
    "geom_adhesion": lambda model: np.zeros(model.ngeom),
    "geom_surfacevel": lambda model: np.zeros((model.ngeom, 6)),
    "pair_adhesion": lambda model: np.zeros(model.npair),
    # Added in 3.13.
    "site_dataid": lambda model: np.full(model.nsite, -1),
    # Added in 4.0.
    "jnt_springyield": lambda model: np.zeros(model.njnt),
    "tendon_springyield": lambda model: np.zeros(model.ntendon),
    "tendon_type": _tendon_types,
    # Removed in 4.1.
    "geom_solmix": lambda model: np.ones(model.ngeom),
    # Added in 4.2.
    "tendon_tensionref": lambda model: np.zeros(model.ntendon, dtype=int),
    "wrap_capstan": lambda model: np.zeros(model.nwrap),
}


def has(name: str) -> bool:
    """Whether this version's model has a field. If not, its MJCF has no way to state it."""
    return hasattr(mujoco.MjModel, name)


def field(model: mujoco.MjModel, name: str) -> NDArray[Any]:
    """An array of the model. Where this version lacks it, a stand-in, which is no part of it."""
    if name in _STAND_INS and not has(name):
        return _STAND_INS[name](model)
    array: NDArray[Any] = getattr(model, name)
    return array


def actuator_count(model: mujoco.MjModel) -> int:
    """`nactuator`, which was `nu` before 3.11."""
    return len(model.actuator_trntype)


def is_fixed_tendon(model: mujoco.MjModel, tendon: int) -> bool:
    return bool(field(model, "tendon_type")[tendon] == _FIXED_TENDON)


def to_xml(spec: mujoco.MjSpec) -> str:
    """A compiled spec as MJCF, with all the digits that this version can write."""
    if WRITES_ALL_DIGITS:
        spec.compiler.savecompiled = False
    return str(spec.to_xml())
