"""Measure effort limits in MuJoCo, by driving each joint's actuators as hard as they can go."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from itertools import product

import mujoco
import numpy as np

from certify.core.model.mechanism import Mechanism
from certify.formats.compiled import versions
from certify.spatial import Array

#: Two sizes of input. A force that is the same for both is at its limit. MuJoCo takes up to 1e10.
_HARD, _HARDER = 1e8, 1e9

#: The signs of a control, a length and a speed.
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))

_SAME = 1e-9


def disagreements(model: mujoco.MjModel, read: Mechanism, folded: Mechanism) -> Iterator[str]:
    """`folded` has effort limits in place of the actuators of `read`, whose model is given."""
    claimed = {link.joint.name: link.joint.effort for link in folded.links}
    rig = _Rig(model) if read.actuators else None
    for link in read.links:
        joint = link.joint
        if not link.is_scalar or joint.name not in claimed:
            continue
        limits, dof = claimed[joint.name], joint.qvel.start
        if rig is None or not rig.moment[:, dof].any():
            holds = limits == joint.effort
        else:
            holds = rig.confirms(dof, limits or (-math.inf, math.inf))
        if not holds:
            yield f"the effort limit of {joint.name!r} became one that MuJoCo does not find"


class _Rig:
    """Sets the actuators' inputs, lengths and speeds directly, whatever the joints do."""

    def __init__(self, whole: mujoco.MjModel) -> None:
        self.model = model = copy.copy(whole)
        model.jnt_actgravcomp[:], model.actuator_delay[:], model.actuator_history[:] = 0, 0, 0
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        self.data = data = mujoco.MjData(model)
        mujoco.mj_fwdPosition(model, data)
        self.moment = np.zeros((len(data.actuator_force), model.nv))
        sparse = data.actuator_moment, data.moment_rownnz, data.moment_rowadr, data.moment_colind
        mujoco.mju_sparse2dense(self.moment, *sparse)
        self.controls = versions.field(model, "actuator_ctrladr")
        self.outputs = versions.field(model, "actuator_outadr")
        count = len(self.outputs)
        self.forces = np.array([self._run(np.tile(x, (count, 1)) * _HARDER) for x in _CORNERS])

    def _run(self, inputs: Array) -> Array:
        """`inputs` has a control, a length and a speed for each actuator. Returns their forces."""
        model, data = self.model, self.data
        data.ctrl[self.controls] = inputs[:, 0]
        data.actuator_length[self.outputs] = inputs[:, 1]
        data.actuator_velocity[self.outputs] = inputs[:, 2]
        for actuator in np.flatnonzero(model.actuator_actnum == 1).tolist():
            data.act[model.actuator_actadr[actuator]] = self._settled(actuator, inputs[actuator, 0])
        mujoco.mj_fwdActuation(model, data)
        return np.array(data.actuator_force[self.outputs])

    def _settled(self, actuator: int, control: float) -> float:
        """The activation that a control leads to, if it is held for long."""
        model, place = self.model, self.controls[actuator]
        integrates = model.actuator_dyntype[actuator] == int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
        clamps = not model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL)
        if model.actuator_ctrllimited[place] and clamps and not integrates:
            control = float(np.clip(control, *model.actuator_ctrlrange[place]))
        if model.actuator_actlimited[actuator]:
            control = float(np.clip(control, *model.actuator_actrange[actuator]))
        return control

    def confirms(self, dof: int, limits: tuple[float, float]) -> bool:
        """Muscles and other laws that are not affine have no corners to try, and go unchecked."""
        arms = self.moment[self.outputs, dof]
        if not self._are_affine()[arms != 0].all():
            return True
        for direction, limit in zip((-1, 1), limits, strict=True):
            corners = _CORNERS[(direction * arms * self.forces).argmax(axis=0)]
            hard, harder = (self._effort(dof, corners * size) for size in (_HARD, _HARDER))
            if _are_close(hard, harder) and not _are_close(harder, limit):
                return False
            if direction * limit < direction * harder and not _are_close(harder, limit):
                return False
        return True

    def _effort(self, dof: int, inputs: Array) -> float:
        self._run(inputs)
        return float(self.data.qfrc_actuator[dof])

    def _are_affine(self) -> Array:
        gains = int(mujoco.mjtGain.mjGAIN_FIXED), int(mujoco.mjtGain.mjGAIN_AFFINE)
        biases = int(mujoco.mjtBias.mjBIAS_NONE), int(mujoco.mjtBias.mjBIAS_AFFINE)
        model = self.model
        return np.isin(model.actuator_gaintype, gains) & np.isin(model.actuator_biastype, biases)


def _are_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_SAME, abs_tol=_SAME)
