"""Gymnasium wrappers that present an environment in other conventions."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from certify.errors import CertifyError, FileError, UnknownNameError, needing
from certify.report.model import Equivalent
from certify.spatial import Array
from certify.transport.carrier import Transport, change_of
from certify.transport.layout import Change

with needing("gym"):
    import gymnasium
    from gymnasium.spaces import Box
    from gymnasium.utils import RecordConstructorArgs

if TYPE_CHECKING:
    from certify.transport.environments import Observer

__all__ = ["RandomConventions", "Transported"]

_KINDS = ("axis", "zero", "order")


class Transported(gymnasium.Wrapper[Array, Array, Array, Array], RecordConstructorArgs):
    """An environment built on B, as the one built on A. Both spaces must be flat boxes."""

    def __init__(self, env: gymnasium.Env[Array, Array], transport: Transport) -> None:
        RecordConstructorArgs.__init__(self, transport=transport)
        gymnasium.Wrapper.__init__(self, env)
        self.transport = transport
        self.observation_space = _image(env.observation_space, change_of(transport, "observation"))
        self.action_space = _image(env.action_space, change_of(transport, "action", backwards=True))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self.transport.observation(observation), info

    def step(self, action: Array) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        observation, reward, ended, cut_off, info = self.env.step(self.transport.action(action))
        return self.transport.observation(observation), reward, ended, cut_off, info


def _image(space: gymnasium.Space[Any], change: Change) -> Box:
    """The least box around a box's image, widened by the rounding that an offset brings."""
    if not isinstance(space, Box) or space.shape != (change.inputs,):
        raise CertifyError(f"Transport needs a flat Box of {change.inputs} entries, not {space}.")
    weight, ends = change.weight.round(12), (space.low[change.index], space.high[change.index])
    low, high = (
        (np.where(weight > 0, first, np.where(weight < 0, second, 0.0)) * weight).sum(axis=1)
        for first, second in (ends, ends[::-1])
    )
    slack = 4 * np.finfo(space.dtype).eps * np.abs(change.offset)
    low, high = low + change.offset - slack, high + change.offset + slack
    return Box(low.astype(space.dtype), high.astype(space.dtype), dtype=space.dtype.type)


class RandomConventions(gymnasium.Wrapper[Array, Array, Array, Array], RecordConstructorArgs):
    """At each reset, a MuJoCo environment takes the conventions of another certified rewrite.

    Only observations and actions change: the simulation and the reward stay the original's. Put it
    directly around what `gymnasium.make` returns. Joints that no actuator drives are left alone.

    Args:
        kinds: Of `axis`, `zero` and `order`.
        count: How many rewrites to draw from. Each is made when it is first drawn.

    Attributes:
        map: From the original robot to this episode's.
    """

    def __init__(
        self, env: gymnasium.Env[Array, Array], kinds: Sequence[str] = _KINDS, count: int = 64
    ) -> None:
        RecordConstructorArgs.__init__(self, kinds=kinds, count=count)
        gymnasium.Wrapper.__init__(self, env)
        for kind in kinds:
            if kind not in _KINDS:
                raise UnknownNameError("kind of convention", kind, _KINDS)
        self._kinds, self._count, self._random = kinds, count, np.random.default_rng()
        self._observers: dict[int, Observer] = {}
        self._choose(0)

    def _choose(self, number: int) -> None:
        if number not in self._observers:
            self._observers[number] = self._observer(number)
        self._observe = self._observers[number]
        self.map, self._back = self._observe.gauge, self._observe.gauge.inverse()

    def _observer(self, seed: int) -> Observer:
        from certify.edit.writing import rewrite_for_a_task
        from certify.transport import environments

        inner: Any = self.env.unwrapped
        robot, held = environments.robot_of(inner), environments.undriven_joints(inner.model)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, robot.name)
            report = rewrite_for_a_task(robot, path, self._kinds, seed, held)
            if not isinstance(report, Equivalent):
                raise FileError(robot, "its rewrite could not be certified.")
            return environments.Observer(inner, environments.made(inner.spec, path), report.map)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._choose(int(self._random.integers(self._count)))
        _, info = self.env.reset(seed=seed, options=options)
        return self._observe(), info

    def step(self, action: Array) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        _, reward, ended, cut_off, info = self.env.step(self._back.controls(action))
        return self._observe(), reward, ended, cut_off, info
