"""Many walkers stepped together: MetaMorph's flat-terrain task."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import mujoco
import numpy as np

from certify import spatial
from certify.bench.unimal.scene import FLOOR_TOP, TOKENS
from certify.bench.unimal.view import ANGLE, BLOCK, FEATURES, JOINTS, SLOTS, SPEED, View
from certify.spatial import Array

SUBSTEPS, HORIZON, NOISE = 4, 1000, 0.005
_HINGES = TOKENS * SLOTS


def start_state(model: mujoco.MjModel, random: np.random.Generator) -> tuple[Array, Array]:
    return model.qpos0 + random.uniform(-NOISE, NOISE, model.nq), random.uniform(
        -NOISE, NOISE, model.nv
    )


class Herd:
    """A fixed number of places, each with its own robot, view and episode.

    Attributes:
        tokens_used, slots_used: The padding masks, true where something is there.
        steps: Per place, the control steps since its reset.
        threads: How many simulate at once. The results do not depend on it.
    """

    def __init__(self, size: int) -> None:
        self.threads = 1
        self.models: list[mujoco.MjModel] = [None] * size
        self.data: list[mujoco.MjData] = [None] * size
        self._copies: list[list[tuple[Array, Array]]] = [[] for _ in range(size)]
        self._controls: list[tuple[Array, Array]] = [(np.zeros(0), np.zeros(0))] * size
        self.steps, self._lowest = np.zeros(size, dtype=int), np.zeros(size)
        self._ctrl = np.zeros(
            (size, _HINGES + 1)
        )  # The last column takes the empty slots' actions.
        self._state = {
            "xpos": np.zeros((size, TOKENS + 1, 3)),
            "xipos": np.zeros((size, TOKENS + 1, 3)),
            "xquat": np.zeros((size, TOKENS + 1, 4)),
            "cvel": np.zeros((size, TOKENS + 1, 6)),
            "subtree_com": np.zeros((size, TOKENS + 1, 3)),
            "qpos": np.zeros((size, 7 + _HINGES)),
            "qvel": np.zeros((size, 6 + _HINGES)),
        }
        self._body = np.zeros((size, TOKENS), dtype=int)
        self._joint, self._motor = (np.zeros((size, TOKENS, SLOTS), dtype=int) for _ in range(2))
        self._sign, self._offset, self._low, self._width = np.ones((4, size, TOKENS, SLOTS))
        self._description = np.zeros((size, TOKENS, FEATURES))
        self.tokens_used = np.zeros((size, TOKENS), dtype=bool)
        self.slots_used = np.zeros((size, TOKENS, SLOTS), dtype=bool)

    def reset(
        self, place: int, model: mujoco.MjModel, view: View, qpos: Array, qvel: Array
    ) -> None:
        if self.models[place] is not model:
            data = self.data[place] = mujoco.MjData(model)
            self.models[place], self._controls[place] = (
                model,
                (data.ctrl, self._ctrl[place, : model.nu]),
            )
            sources = {name: getattr(data, name) for name in self._state}
            self._copies[place] = [(self._state[n][place, : len(s)], s) for n, s in sources.items()]
        data = self.data[place]
        mujoco.mj_resetData(model, data)
        data.qpos, data.qvel = qpos, qvel
        mujoco.mj_forward(model, data)
        for target, source in self._copies[place]:
            target[...] = source
        height = model.qpos0[2] + spatial.rotation_of(model.qpos0[3:7])[2] @ model.body_ipos[1]
        self.steps[place], self._lowest[place] = 0, 0.5 * (height - FLOOR_TOP - 0.2)
        self._body[place], self._joint[place], self._motor[place] = (
            view.body,
            view.joint,
            view.motor,
        )
        self.tokens_used[place], self.slots_used[place] = view.body > 0, view.joint >= 0
        self._sign[place], self._offset[place] = view.sign * self.slots_used[place], view.offset
        self._low[place], self._width[place] = view.limits[..., 0], np.diff(view.limits)[..., 0]
        self._description[place] = view.description

    def observe(self) -> Array:
        """Tokens by place, before normalisation."""
        state, rows = self._state, np.arange(len(self.steps))[:, None]
        tokens, used = self._description.copy(), self.tokens_used[..., None]
        position, twist = state["xpos"][rows, self._body], state["cvel"][rows, self._body]
        spin, arm = twist[..., :3], position - state["subtree_com"][:, 1:2]
        swing = (
            spin[..., [1, 2, 0]] * arm[..., [2, 0, 1]] - spin[..., [2, 0, 1]] * arm[..., [1, 2, 0]]
        )
        position[..., 0] -= state["xpos"][:, 1:2, 0]
        columns = position, twist[..., 3:] + swing, spin, state["xquat"][rows, self._body]
        tokens[..., :13] = np.concatenate(columns, axis=-1) * used
        angle = state["qpos"][rows[..., None], 7 + self._joint] * self._sign + self._offset
        tokens[..., JOINTS.start + ANGLE :: BLOCK] = (angle - self._low) / self._width
        tokens[..., JOINTS.start + SPEED :: BLOCK] = (
            state["qvel"][rows[..., None], 6 + self._joint] * self._sign
        )
        return tokens

    def step(self, actions: Array, places: list[int] | range) -> tuple[Array, Array]:
        """Advance these places. Returns every place's reward, and whether it has fallen."""
        self._ctrl[np.arange(len(self.steps))[:, None, None], self._motor] = actions * self._sign
        torso = self._state["xipos"][:, 1]  # A UNIMAL's origin, wherever a rewrite puts its frame.
        before = torso[:, 0].copy()
        for place in places:
            ctrl, wanted = self._controls[place]
            ctrl[...] = wanted
        self._simulate_together(places)
        for place in places:
            # The new velocities, on the poses of the last substep.
            mujoco.mj_comVel(self.models[place], self.data[place])
            for target, source in self._copies[place]:
                target[...] = source
        self.steps[places] += 1
        period = SUBSTEPS * self.models[0].opt.timestep
        return (torso[:, 0] - before) / period, np.round(torso[:, 2] - FLOOR_TOP, 3) <= self._lowest

    def _simulate_together(self, places: Sequence[int]) -> None:
        """MuJoCo lets go of Python's lock while it steps, so threads run on separate cores."""
        shares = [places[start :: self.threads] for start in range(self.threads)]
        others = [_pool(self.threads - 1).submit(self._simulate, share) for share in shares[1:]]
        self._simulate(shares[0])
        for other in others:
            other.result()

    def _simulate(self, places: Sequence[int]) -> None:
        for place in places:
            mujoco.mj_step(self.models[place], self.data[place], SUBSTEPS)


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="herd")
