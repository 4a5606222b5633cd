"""Run a TorchScript policy. A memory is kept in the module's own buffers."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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


@contextmanager
def undeprecated() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        yield


def load(path: Path) -> TorchNetwork:
    return TorchNetwork(files.read_bytes(path, files.MAX_ASSET_BYTES), path)


def last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [""])[-1][:200]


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
        self.arguments = [x.name for x in schema.arguments[1:] if not x.has_default_value()]

    def module(self) -> Any:
        """As it was saved."""
        with undeprecated():
            return torch.jit.load(io.BytesIO(self._data), map_location="cpu").eval()

    def start(self, layout: PolicyLayout) -> Act:
        if len(self.arguments) != 1:
            raise FileError(
                self.paths[0],
                f"its forward takes {', '.join(self.arguments)}, and TorchScript does not say what"
                " shapes those have. Export the policy as ONNX, or with its memory inside.",
            )
        module, place = self.module(), action_place(layout, self.paths[0])
        for parameter in module.parameters():
            parameter.requires_grad_(False)
        for name in RESETS:
            if hasattr(module, name) and len(getattr(module, name).schema.arguments) == 1:
                getattr(module, name)()
        forward = module.forward

        def act(observation: NDArray[Any]) -> NDArray[Any]:
            try:
                result = forward(torch.from_numpy(observation[None]))
                action = result if isinstance(result, torch.Tensor) else result[place]
                return np.asarray(action.detach().numpy()).reshape(-1)
            except (*FAULTS, LookupError, AttributeError, TypeError) as error:
                entries = f"{len(observation)} observation entries"
                raise FileError(
                    self.paths[0], f"cannot be run on the layout's {entries}: {last_line(error)}"
                ) from error

        return act

    def sizes(self, layout: PolicyLayout, observed: int) -> tuple[int, int]:
        return observed, len(self.start(layout)(np.zeros(observed, dtype=np.float32)))


def action_place(layout: PolicyLayout, path: Path) -> int:
    """Which of a tuple of outputs is the action."""
    if layout.output is not None and not re.fullmatch(r"\d+", layout.output):
        raise FileError(path, 'its outputs have no names. Give the output by number, such as "0".')
    return int(layout.output or 0)
