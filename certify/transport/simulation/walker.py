"""`Walker`: one policy on one model, ready to run from any start."""

from __future__ import annotations

import math
from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.errors import CertifyError
from certify.files import PathLike
from certify.formats.description import quiet_mujoco
from certify.spatial import Array
from certify.transport import networks
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation import parts, servos, softness, starts
from certify.transport.simulation.actions import Actions, drives_of
from certify.transport.simulation.observer import Observer
from certify.transport.simulation.stage import Stage
from certify.transport.simulation.view import View
from certify.transport.simulation.walk import Task, Trajectory, Walk

#: A robot has fallen once its base leans by 60 degrees, or its centre of mass has sunk by half.
_LEAST_UPRIGHTNESS, _LEAST_HEIGHT = 0.5, 0.5

_MOST_STEPS, _MOST_SUBSTEPS = 100_000, 1000


class Walker:
    """It can be pickled. Each process then loads the network for itself.

    Args:
        stage: What `staged` returns, or any model with a floor, a free base and joint actuators.
        policy: The network's file; None applies the action zero.
        layout: What `runnable` returns, with any of its values replaced.
        view: How the policy sees the model. By default the joints have the layout's names.
        true_view: The right map, if `view` is a wrong one on purpose. The start and the measured
            speeds then follow this one.

    Attributes:
        model: The model with its servos in place.
        supplied: All that was added to the robot's file, in words.
    """

    def __init__(
        self,
        stage: Stage | mujoco.MjModel,
        policy: PathLike | networks.Network | None,
        layout: PolicyLayout,
        view: View | None = None,
        true_view: View | None = None,
    ) -> None:
        stage = stage if isinstance(stage, Stage) else Stage(stage)
        view = view or View.by_name(list(layout.default_pose))
        self.policy, self.layout, self._true_view = policy, layout, true_view or view
        self.model, laws, supplied = servos.fitted(
            stage.model, drives_of(stage.model, layout, view)
        )
        if stage.merges_welds:
            softness.merge(self.model)
        self.period = float(layout.period or 0.0)
        self.substeps = _fit_timestep(self.model, layout)
        self.supplied = (*stage.supplied, *supplied)
        self._stage = replace(stage, model=self.model)
        self._observer = Observer(self.model, layout, view)
        self._actions = Actions(self.model, layout, view, laws)
        self._root_from_travel = self._true_view.root_b_from_a[:3, :3] @ starts.travel_axes(layout)
        if policy is not None:
            sizes = len(self._observer.picks), len(layout.driven)
            networks.require_sizes(networks.load(policy), layout, *sizes)

    def walk(self, task: Task, seed: int | None, record: bool = False) -> Walk:
        """The same seed gives the same start on every model of the robot. None adds no noise."""
        steps = round(task.seconds / self.period)
        if not 1 <= steps <= _MOST_STEPS:
            raise CertifyError(f"A run must take from 1 to {_MOST_STEPS:,} control steps.")
        with quiet_mujoco():
            data, floor = starts.started(self._stage, self.layout, self._true_view, seed)
            log = self._observer.blank_log(steps + 1, self.period, task.command, floor)
            done, cause = self._run(data, log, floor)
        log, features = log[: done + 1], self._observer.features
        finite = np.isfinite(log[:, features.action]).all(axis=1)
        if not finite.all():
            log, cause = log[: finite.argmin()], "got an action that is not a number"
        velocities, trajectory = self._velocities(log), None
        if record:
            actions = log[1:, features.action].copy()
            trajectory = Trajectory(log[:, features.qpos].copy(), velocities, actions, floor)
        return Walk.of(task, self.period, velocities, cause, trajectory)

    def _run(self, data: mujoco.MjData, log: Array, floor: float) -> tuple[int, str | None]:
        """Fill the log. Returns the last step, and how the robot fell there if it did.

        This loop is all that a run adds to MuJoCo and the network, so it does little.
        """
        model, observer, actions = self.model, self._observer, self._actions
        at, width, oldest = observer.features, len(observer.matrix), observer.oldest
        frames = np.zeros((len(log) + oldest, width))
        recent = frames.reshape(-1)
        act = None if self.policy is None else networks.load(self.policy).start(self.layout)
        qpos, qvel, ctrl = data.qpos, data.qvel, data.ctrl
        actions.apply(log[0, at.action_and_one], ctrl)
        servos.start_filters(model, data)
        mujoco.mj_forward(model, data)
        free = parts.free_joint(model)
        quaternion = qpos[model.jnt_qposadr[free] + 3 :][:4]
        world_velocity = qvel[model.jnt_dofadr[free] :][:3]
        centre = data.subtree_com[parts.base_body(model)]
        lowest = floor + _LEAST_HEIGHT * (centre[2] - floor)
        up, rotation = self._root_from_travel[:, 2].copy(), np.zeros((3, 3))
        flat_rotation, upward, last = rotation.reshape(-1), rotation[2], len(log) - 1
        for step, row in enumerate(log):
            if data.time < (step - 1e-3) * self.period:  # MuJoCo has reset the state.
                return step - 1, "made the simulation unstable"
            mujoco.mju_quat2Mat(flat_rotation, quaternion)
            row[at.qpos], row[at.qvel], row[at.rotation] = qpos, qvel, flat_rotation
            row[at.velocity] = world_velocity.dot(rotation)
            if upward.dot(up) < _LEAST_UPRIGHTNESS:
                return step, "tipped over"
            if centre[2] < lowest:
                return step, "collapsed"
            if step == last:
                break
            for place, in_root in observer.in_world:
                row[place] = rotation.dot(in_root.dot(row[: in_root.shape[1]]))
            if observer.torques:
                row[observer.torques] = data.qfrc_actuator
            seen = observer.matrix.dot(row)
            if observer.is_clipped:
                seen = np.minimum(np.maximum(seen, observer.low), observer.high)
            if not observer.is_one_frame:
                frames[step + oldest] = seen
                if step == 0:
                    frames[:oldest] = seen
                seen = recent[step * width :].take(observer.picks)
            action = log[step + 1, at.action_and_one]
            if act is not None and actions.clip is None:
                action[:-1] = act(seen)
            elif act is not None and actions.clip is not None:
                action[:-1] = np.minimum(np.maximum(act(seen), actions.clip[0]), actions.clip[1])
            actions.apply(action, ctrl)
            mujoco.mj_step(model, data, self.substeps)
        return last, None

    def _velocities(self, log: Array) -> Array:
        """Forward speed, sideways speed and rate of yaw of the policy's base, at each step."""
        at, axes = self._observer.features, self._root_from_travel
        spin = log[:, at.spin]
        linear = log[:, at.velocity] + spin @ spatial.skew(self._true_view.root_b_from_a[:3, 3])
        return np.column_stack([linear @ axes[:, :2], spin @ axes[:, 2]])


def _fit_timestep(model: mujoco.MjModel, layout: PolicyLayout) -> int:
    """Shorten the step until a whole number of them makes a period, and return that number."""
    period = layout.period or 0.0
    substeps = math.ceil(period / (layout.timestep or model.opt.timestep) - 1e-6)
    if not 1 <= substeps <= _MOST_SUBSTEPS:
        raise CertifyError(
            f"A control period of {period:g} s is {substeps:,} steps of MuJoCo. It must be from 1"
            f" to {_MOST_SUBSTEPS:,}. The period is in seconds."
        )
    model.opt.timestep = period / substeps
    return substeps
