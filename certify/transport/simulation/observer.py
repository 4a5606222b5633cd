"""Build a policy's observations from the simulator's state.

Every term is linear in a vector of features, so one product gives a whole frame.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from certify import spatial
from certify.errors import CertifyError
from certify.spatial import Array
from certify.transport import base_terms, terms
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation import parts
from certify.transport.simulation.view import View
from certify.transport.terms import History, Reading, Term


class Features:
    """The places in the vector of features. Those that few layouts need are taken later.

    Attributes:
        rotation: From the root body to the world, row by row.
        upward: The last of those rows: the world's z axis in the root body's frame.
        velocity, spin: The root body's linear and angular velocity, in its own axes.
        one, floor: The constant 1, and the floor's height.
    """

    def __init__(self, model: mujoco.MjModel, actions: int) -> None:
        self.size = 0
        self.qpos, self.qvel = self.take(model.nq), self.take(model.nv)
        self.rotation, self.velocity = self.take(9), self.take(3)
        self.action, self.one = self.take(actions), self.take(1).start
        self.action_and_one = slice(self.action.start, self.one + 1)
        self.command, self.floor = self.take(3), self.take(1).start
        joint = parts.free_joint(model)
        if joint is None:
            raise CertifyError("The model's base has no free joint.")
        position = self.qpos.start + int(model.jnt_qposadr[joint])
        velocity = self.qvel.start + int(model.jnt_dofadr[joint])
        self.height = position + 2
        self.quaternion = slice(position + 3, position + 7)
        self.spin = slice(velocity + 3, velocity + 6)
        self.upward = slice(self.rotation.stop - 3, self.rotation.stop)

    def take(self, count: int) -> slice:
        self.size += count
        return slice(self.size - count, self.size)


class Observer:
    """A frame is (matrix @ features) within its bounds. An observation picks from recent frames.

    Attributes:
        picks: Each entry's place in the frames from the oldest that is kept, laid end to end.
        oldest: The age of that frame.
        clocks: Each gait clock, with its features.
        in_world: Features that hold a vector in the world's axes, each with the matrix that gives
            it in the root body's.
        torques: The features for the actuators' torques, if they are observed.
    """

    def __init__(self, model: mujoco.MjModel, layout: PolicyLayout, view: View) -> None:
        self._model, self._layout, self._view = model, layout, view
        self.features = Features(model, len(layout.driven))
        self.clocks: list[tuple[base_terms.GaitClock, slice]] = []
        self.in_world: list[tuple[slice, Array]] = []
        self.torques: slice | None = None
        aged = list(_aged(layout.observation, 0))
        distinct = {id(term): term for term, _ in aged}
        blocks, bounds, places = list[Array](), [], {}
        for key, term in distinct.items():
            rows = self._rows(term)
            scales = term.scales(len(rows))[:, None]
            start = sum(map(len, blocks))
            places[key] = np.arange(start, start + len(rows))
            blocks.append(rows * scales)
            bounds.append(np.sort(term.bounds(len(rows)) * np.where(scales, scales, 1.0)))
        widened = [np.pad(x, [(0, 0), (0, self.features.size - x.shape[1])]) for x in blocks]
        self.matrix: Array = np.concatenate(widened)
        self.low, self.high = np.concatenate(bounds).T.copy()
        self.is_clipped = bool(np.isfinite([self.low, self.high]).any())
        self.oldest = max(age for _, age in aged)
        width = len(self.matrix)
        picks = [places[id(term)] + (self.oldest - age) * width for term, age in aged]
        self.picks = np.concatenate(picks)
        self.is_one_frame = np.array_equal(self.picks, np.arange(width)) and not self.oldest

    def _blank(self, count: int) -> Array:
        return np.zeros((count, self.features.size))

    def _picking(self, place: slice, matrix: Array | None = None) -> Array:
        matrix = np.eye(place.stop - place.start) if matrix is None else matrix
        rows = self._blank(len(matrix))
        rows[:, place] = matrix
        return rows

    def _rows(self, term: Reading) -> Array:
        features, b_from_a = self.features, self._view.root_b_from_a
        if isinstance(term, terms.JointTerm):
            return self._joint_rows(term)
        if isinstance(term, terms.PreviousAction):
            return self._picking(features.action)
        if isinstance(term, base_terms.Command):
            return self._picking(features.command)
        if isinstance(term, base_terms.BaseVector):
            return self._vector_rows(term)
        if isinstance(term, base_terms.RootQuaternion):
            turn = spatial.quaternion_product(spatial.EYE3, b_from_a[:3, :3])
            return self._picking(features.quaternion, base_terms.from_wxyz(term.order) @ turn)
        if isinstance(term, base_terms.GaitClock):
            self.clocks.append((term, features.take(term.size)))
            return self._picking(self.clocks[-1][1])
        if isinstance(term, base_terms.Height):
            rows = self._blank(term.size)
            rows[:, features.upward] = self._point(term.at)
            rows[:, [features.height, features.floor, features.one]] = 1.0, -1.0, -term.offset
            return rows
        if isinstance(term, terms.Constant):
            rows = self._blank(len(term.values))
            rows[:, features.one] = term.values
            return rows
        raise CertifyError(f"The term {term.title} cannot be run.")

    def _point(self, on_a: Sequence[float] | str | None) -> Array:
        point = spatial.ORIGIN if on_a is None else np.array(on_a, dtype=float)
        return spatial.apply(self._view.root_b_from_a, point)

    def _joint_rows(self, term: terms.JointTerm) -> Array:
        features, names = self.features, self._layout.joints_of(term)
        rates = features.qvel
        if isinstance(term, terms.JointTorques):
            rates = self.torques = self.torques or features.take(self._model.nv)
        rows = self._blank(len(names))
        for row, name in zip(rows, names, strict=True):
            pair, default = self._view.joints.get(name), self._layout.default_pose[name]
            if isinstance(term, terms.JointPositions):
                row[features.one] = default if pair is None else -pair.sign * pair.offset
                if term.relative:
                    row[features.one] -= default
                if pair is not None:
                    row[features.qpos.start + self._model.joint(pair.b).qposadr[0]] = pair.sign
            elif pair is not None:
                row[rates.start + self._model.joint(pair.b).dofadr[0]] = pair.sign
        return rows

    def _vector_rows(self, term: base_terms.BaseVector) -> Array:
        features = self.features
        if isinstance(term, base_terms.Gravity):
            in_root = -self._picking(features.upward)
        elif isinstance(term, base_terms.LinearVelocity):
            swing = self._picking(features.spin, -spatial.skew(self._point(term.at)))
            in_root = self._picking(features.velocity) + swing
        else:
            in_root = self._picking(features.spin)
        if term.frame == "world":
            self.in_world.append((features.take(3), in_root))
            return self._picking(self.in_world[-1][0])
        a_from_term = spatial.rotation_of(np.array(term.axes or (1.0, 0.0, 0.0, 0.0), dtype=float))
        return np.asarray((self._view.root_b_from_a[:3, :3] @ a_from_term).T @ in_root)

    def blank_log(self, steps: int, period: float, command: Sequence[float], floor: float) -> Array:
        """A row of features for each step, with those filled in that do not depend on the state."""
        features, log = self.features, self._blank(steps)
        log[:, features.one], log[:, features.floor], log[:, features.command] = 1.0, floor, command
        times = period * np.arange(steps)
        for clock, place in self.clocks:
            if np.linalg.norm(command) >= clock.still_below:
                shares = (times[:, None] / (clock.period or 1.0) + clock.phases) % 1.0
                angles = 2 * np.pi * shares
                waves = {"sin": np.sin(angles), "cos": np.cos(angles), "phase": shares}
                log[:, place] = np.hstack([waves[wave] for wave in clock.waves])
        return log


def _aged(group: Sequence[Term], age: int) -> Iterator[tuple[Reading, int]]:
    """Each stretch of the observation, as its term and the age of its frame."""
    for term in group:
        if isinstance(term, History):
            for older in term.ages or range(term.length - 1, -1, -1):
                yield from _aged(term.terms, age + older)
        elif isinstance(term, Reading):
            yield term, age
