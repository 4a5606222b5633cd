"""How the entries of one array correspond on two robots, and the change that follows from that."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certify.core.gauge.map import Block
from certify.errors import CertifyError
from certify.spatial import Array


@dataclass(frozen=True)
class Layout:
    """Entries that both robots have, and the defaults of those that only one has, by position."""

    blocks: list[Block]
    only_a: dict[int, float] = field(default_factory=dict)
    only_b: dict[int, float] = field(default_factory=dict)

    @property
    def sizes(self) -> tuple[int, int]:
        shared = sum(len(block.offset) for block in self.blocks)
        return shared + len(self.only_a), shared + len(self.only_b)

    @staticmethod
    def joined(layouts: Iterable[Layout]) -> Layout:
        result, a, b = Layout([]), 0, 0
        for part in layouts:
            moved = (replace(x, start_a=x.start_a + a, start_b=x.start_b + b) for x in part.blocks)
            result.blocks.extend(moved)
            result.only_a.update({at + a: value for at, value in part.only_a.items()})
            result.only_b.update({at + b: value for at, value in part.only_b.items()})
            a, b = a + part.sizes[0], b + part.sizes[1]
        return result

    def inverse(self) -> Layout:
        return Layout([_inverted(block) for block in self.blocks], self.only_b, self.only_a)


def _inverted(block: Block) -> Block:
    """A turned vector with a scale for each entry is no longer turned back by the transpose."""
    if len(block.offset) == 1 or np.allclose(
        block.matrix @ block.matrix.T, np.eye(len(block.offset))
    ):
        return block.inverse()
    back = np.linalg.inv(block.matrix)
    return replace(block.inverse(), matrix=back, offset=-back @ block.offset + 0.0)


class Change:
    """From A's array to B's: out[i] = sum over k of weight[i, k] * in[index[i, k]], plus offset[i].

    Attributes:
        gated: The entries whose offset is left out when all their inputs are zero.
    """

    def __init__(self, layout: Layout, what: str) -> None:
        self.what, (self.inputs, outputs) = what, layout.sizes
        width = max((len(block.offset) for block in layout.blocks), default=1)
        self.index: NDArray[np.int_] = np.zeros((outputs, width), dtype=int)
        self.weight, self.offset = np.zeros((outputs, width)), np.zeros(outputs)
        self.gated = np.zeros(outputs)
        for block in layout.blocks:
            size = len(block.offset)
            self.index[block.in_b] = block.start_a + np.arange(width).clip(max=size - 1)
            self.weight[block.in_b, :size], self.offset[block.in_b] = block.matrix, block.offset
            self.gated[block.in_b] = block.unless_zero and block.offset.any()
        self.offset[list(layout.only_b)] = list(layout.only_b.values())

    def __call__(self, values: Any) -> Any:
        """A NumPy, PyTorch or JAX array keeps its type, its device and its gradients."""
        values = _floating(values)
        if tuple(values.shape[-1:]) != (self.inputs,):
            shape = tuple(values.shape)
            raise CertifyError(
                f"Expected {self.inputs} {self.what} along the last axis, not {shape}."
            )
        taken, offset = values[..., self.index], _like(self.offset, values)
        if self.gated.any():
            offset = offset - offset * _like(self.gated, values) * (taken == 0).all(-1)
        return (taken * _like(self.weight, values)).sum(-1) + offset

    @property
    def matrix(self) -> Array:
        """The same change as out = in @ matrix + offset."""
        if self.gated.any():
            raise CertifyError(f"The {self.what} hold a reading whose zero means 'nothing there'.")
        matrix = np.zeros((self.inputs, len(self.offset)))
        np.add.at(matrix, (self.index, np.arange(len(self.offset))[:, None]), self.weight)
        return matrix


def _is_tensor(values: object) -> bool:
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def _floating(values: Any) -> Any:
    if _is_tensor(values):
        return values if values.is_floating_point() else values.float()
    if "jax" not in sys.modules or not isinstance(values, sys.modules["jax"].Array):
        values = np.asarray(values)
    return values * 1.0 if values.dtype.kind in "biu" else values


def _like(constant: Array, values: Any) -> Any:
    return values.new_tensor(constant) if _is_tensor(values) else constant.astype(values.dtype)
