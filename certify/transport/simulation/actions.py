"""From a policy's action to the model's controls."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from certify.spatial import Array
from certify.transport.policy_layout import Bounds, PolicyLayout
from certify.transport.simulation import parts
from certify.transport.simulation.servos import Drive, Law, Quantity
from certify.transport.simulation.view import View
from certify.transport.terms import JointPositions, JointTerm, JointTorques


def targets_of(layout: PolicyLayout) -> dict[str, tuple[Quantity, float]]:
    """For each driven joint, what the action sets, and the offset of that target."""
    targets: dict[str, tuple[Quantity, float]] = {}
    for term in layout.action:
        assert isinstance(term, JointTerm)
        for name in layout.joints_of(term):
            quantity: Quantity = "torque" if isinstance(term, JointTorques) else "velocity"
            offset = 0.0
            if isinstance(term, JointPositions):
                quantity = "position"
                offset = layout.default_pose[name] if term.relative else 0.0
            targets[name] = quantity, layout.action_offset.get(name, offset)
    return targets


def drives_of(model: mujoco.MjModel, layout: PolicyLayout, view: View) -> dict[str, Drive]:
    """For every hinge and slide of the robot, by the model's name for it."""
    on_robot = model.body_rootid[model.jnt_bodyid] == parts.base_body(model)
    drives = {
        name: Drive(view.held.get(name, float(model.qpos0[model.jnt_qposadr[number]])))
        for name, number in parts.scalar_joints(model).items()
        if on_robot[number]
    }
    targets = targets_of(layout)
    for name, pair in view.joints.items():
        if pair.b in drives and name in layout.default_pose:
            drives[pair.b] = Drive(
                pair.sign * layout.default_pose[name] + pair.offset,
                targets[name][0] if name in targets and layout.action_scale[name] else None,
                layout.stiffness.get(name),
                layout.damping.get(name),
                layout.effort_limit.get(name, math.inf),
                layout.armature.get(name, 0.0),
                layout.file_servos.get(name),
            )
    return drives


class Actions:
    """ctrl = matrix @ target + constant, where target = offset + scale * action.

    Attributes:
        clip: The lower and the upper bounds of the action, if it has any.
    """

    def __init__(
        self, model: mujoco.MjModel, layout: PolicyLayout, view: View, laws: Mapping[str, Law]
    ) -> None:
        targets = targets_of(layout)
        self._matrix, self._constant = np.zeros((model.nu, len(targets))), np.zeros(model.nu)
        for law in laws.values():
            self._constant[law.control] = law.intercept
        for column, (name, (quantity, _)) in enumerate(targets.items()):
            pair = view.joints.get(name)
            if pair is not None and pair.b in laws:
                law = laws[pair.b]
                self._matrix[law.control, column] = law.slope * pair.sign
                if quantity == "position":
                    self._constant[law.control] += law.slope * pair.offset
        self.clip = _bounds(layout.action_clip, list(targets))
        self._target_clip = _bounds(layout.target_clip, list(targets))
        self._scale = np.array([layout.action_scale[name] for name in targets])
        self._offset = np.array([offset for _, offset in targets.values()])
        rest = self._matrix @ self._offset + self._constant
        self._unclipped = np.column_stack([self._matrix * self._scale, rest])

    def apply(self, action_and_one: Array, ctrl: Array) -> None:
        """Fill in `ctrl`. The 1 after the action lets a single product add the constants."""
        if self._target_clip is None:
            self._unclipped.dot(action_and_one, ctrl)
            return
        low, high = self._target_clip
        target = np.minimum(np.maximum(self._offset + self._scale * action_and_one[:-1], low), high)
        ctrl[:] = self._matrix.dot(target) + self._constant


def _bounds(bounds: Bounds, joints: Sequence[str]) -> tuple[Array, Array] | None:
    if not bounds:
        return None
    low, high = np.array([bounds.get(name, (-math.inf, math.inf)) for name in joints]).T.copy()
    return low, high
