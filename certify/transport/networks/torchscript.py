"""Run a TorchScript policy. Its memory lies in its buffers, or is passed in and out."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certify import files
from certify.errors import FileError, needing
from certify.transport.networks import Act
from certify.transport.policy_layout import PolicyLayout

with needing("bench"):
    import torch

#: What an unusable network raises.
FAULTS = (RuntimeError, ValueError, torch.jit.Error)

#: What legged_gym and Isaac Lab call the method that clears a memory.
RESETS = ("reset_memory", "reset")

_MOST_STATES = 16


@contextmanager
def undeprecated() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        yield


def load(path: Path) -> TorchNetwork:
    return TorchNetwork(files.read_bytes(path, files.MAX_ASSET_BYTES), path)


def last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [""])[-1][:200]


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, tuple | list):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [value] if isinstance(value, torch.Tensor) else []


class TorchNetwork:
    """`extra_files` are those that were saved with the module, by name."""

    notes: tuple[str, ...] = ()

    def __init__(self, data: bytes, path: Path) -> None:
        self._data, self.paths = data, [path]
        self.metadata: Mapping[str, str] = {}
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                places = {name.partition("/")[2]: name for name in archive.namelist()}
                self.extra_files = {
                    place.removeprefix("extra/"): archive.read(name)
                    for place, name in places.items()
                    if place.startswith("extra/")
                }
            schema = self.module().forward.schema
        except (zipfile.BadZipFile, AttributeError, *FAULTS) as error:
            raise FileError(
                path,
                "is not TorchScript. If it is a training checkpoint, export the policy first: the"
                " framework's play script does.",
            ) from error
        self.arguments = [x for x in schema.arguments[1:] if not x.has_default_value()]
        if not 1 <= len(self.arguments) <= _MOST_STATES / 2:
            raise FileError(path, f"its forward takes {len(self.arguments)} arguments.")

    def module(self) -> Any:
        """As it was saved."""
        with undeprecated():
            return torch.jit.load(io.BytesIO(self._data), map_location="cpu").eval()

    def calls(self, observed: int) -> Callable[[NDArray[Any]], Any]:
        """From an observation of this size to all that `forward` returns, with a fresh memory."""
        module = self.module()
        for parameter in module.parameters():
            parameter.requires_grad_(False)
        state = self._first_state(module, observed)
        for name in RESETS:
            if hasattr(module, name) and len(getattr(module, name).schema.arguments) == 1:
                getattr(module, name)()
        forward = module.forward

        def call(observation: NDArray[Any]) -> Any:
            try:
                result = forward(torch.from_numpy(observation[None].astype(np.float32)), *state)
            except FAULTS as error:
                entries = f"{len(observation)} observation entries"
                cause = f"cannot be run on the layout's {entries}: {last_line(error)}"
                raise FileError(self.paths[0], cause) from error
            if state:
                state[:] = self._arguments(tensors_in(result)[-len(tensors_in(state)) :])
            return result

        return call

    def _arguments(self, tensors: list[Any]) -> list[Any]:
        """The memory's tensors, grouped as `forward` takes them."""
        waiting, arguments = iter(tensors), list[Any]()
        for argument in self.arguments[1:]:
            if isinstance(argument.type, torch.TupleType):
                arguments.append(tuple(next(waiting) for _ in argument.type.elements()))
            else:
                arguments.append(next(waiting))
        return arguments

    def _first_state(self, module: Any, observed: int) -> list[Any]:
        """Zeros for a memory that `forward` takes and returns. Its recurrent layer has the size."""
        if len(self.arguments) == 1:
            return []
        widths = [x.shape[1] for name, x in module.named_parameters() if "weight_hh" in name]
        for shape in ((len(widths), 1, *widths[:1]), (1, *widths[:1])):
            state = self._arguments([torch.zeros(shape) for _ in range(_MOST_STATES)])
            with suppress(*FAULTS):
                returned = tensors_in(module.forward(torch.zeros(1, observed), *state))[1:]
                count = len(tensors_in(state))
                if [tensor.shape for tensor in returned[-count:]] == [shape] * count:
                    return state
        names = ", ".join(argument.name for argument in self.arguments)
        raise FileError(
            self.paths[0],
            f"its forward takes {names}. That must be the layout's {observed} observation entries,"
            " and then the memory of an LSTM or a GRU, which it returns after the action.",
        )

    def start(self, layout: PolicyLayout) -> Act:
        place, call = action_place(layout, self.paths[0]), None

        def act(observation: NDArray[Any]) -> NDArray[Any]:
            nonlocal call
            call = call or self.calls(len(observation))
            action = call(observation)
            if isinstance(action, tuple | list) and place < len(action):
                action = action[place]
            if not isinstance(action, torch.Tensor):
                raise FileError(self.paths[0], f"its output {place} is no tensor.")
            return np.asarray(action.detach().numpy()).reshape(-1)

        return act

    def sizes(self, layout: PolicyLayout, observed: int) -> tuple[int, int]:
        return observed, len(self.start(layout)(np.zeros(observed, dtype=np.float32)))


def action_place(layout: PolicyLayout, path: Path) -> int:
    """Which of a tuple of outputs is the action."""
    if layout.output is not None and not re.fullmatch(r"\d+", layout.output):
        raise FileError(path, 'its outputs have no names. Give the output by number, such as "0".')
    return int(layout.output or 0)
