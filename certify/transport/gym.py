"""A Gymnasium wrapper that makes an environment built on B look like the one built on A."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from certify.errors import CertifyError, needing
from certify.spatial import Array
from certify.transport.carrier import Transport

with needing("gym"):
    import gymnasium
    from gymnasium.spaces import Box

__all__ = ["Transported"]


class Transported(gymnasium.Wrapper[Array, Array, Array, Array]):
    """Both spaces must be flat boxes."""

    def __init__(self, env: gymnasium.Env[Array, Array], transport: Transport) -> None:
        super().__init__(env)
        self.transport = transport
        self.observation_space = _image(env.observation_space, transport.observation, inverse=False)
        self.action_space = _image(env.action_space, transport.action, inverse=True)

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        return self.transport.observation(observation), info

    def step(self, action: Array) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        observation, reward, ended, cut_off, info = self.env.step(self.transport.action(action))
        return self.transport.observation(observation), reward, ended, cut_off, info


def _image(space: gymnasium.Space[Any], change: Callable[[Array], Array], inverse: bool) -> Box:
    """The least box around a box's image under an affine change, or under its inverse."""
    if not isinstance(space, Box) or len(space.shape) != 1:
        raise CertifyError(f"Transport needs flat Box spaces, not {space}.")
    shift = change(np.zeros(space.shape))
    matrix = (change(np.eye(len(shift))) - shift).T.round(12)
    if inverse:
        matrix, shift = matrix.T, -matrix.T @ shift
    low, high = (
        (np.where(matrix > 0, first, np.where(matrix < 0, second, 0.0)) * matrix).sum(axis=1)
        + shift
        for first, second in ((space.low, space.high), (space.high, space.low))
    )
    return Box(low.astype(space.dtype), high.astype(space.dtype), dtype=space.dtype.type)
