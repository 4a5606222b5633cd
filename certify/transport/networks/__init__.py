"""Trained networks as files: ONNX, TorchScript, and the weights of an rsl_rl actor as `.npz`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from certify import outputs
from certify.errors import FileError
from certify.files import PathLike
from certify.transport.policy_layout import PolicyLayout

#: From one observation to one action, which the next call may overwrite. It keeps any memory.
Act = Callable[[NDArray[Any]], NDArray[Any]]

ONNX, TORCHSCRIPT = "onnx_network", "torchscript"
SUFFIXES = {
    ".onnx": ONNX,
    ".npz": ONNX,
    ".pt": TORCHSCRIPT,
    ".pth": TORCHSCRIPT,
    ".jit": TORCHSCRIPT,
}

#: For a caller that knows nothing of the observation: the first input and the first output.
NO_LAYOUT = PolicyLayout(observation=(), action=())


class Network(Protocol):
    """`paths` are its file and any files of weights. `notes` say what was assumed about it."""

    paths: list[Path]
    metadata: Mapping[str, str]
    notes: tuple[str, ...]

    def start(self, layout: PolicyLayout) -> Act:
        """The network with no memory of an earlier run."""

    def sizes(self, layout: PolicyLayout, observed: int) -> tuple[int, int]:
        """Of its observation and its action. If its file states none, `observed` is tried."""


def kind_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise FileError(path, f"a policy's name must end in one of {', '.join(SUFFIXES)}.")
    return SUFFIXES[suffix]


def load(path: PathLike | Network) -> Network:
    """Loaded once in a process, for as long as the file stays as it is."""
    if not isinstance(path, str | os.PathLike):
        return path
    kind = kind_of(path)
    try:
        status = os.stat(path)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}.") from error
    version = status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
    network = _loaded(kind, Path(path), version)
    for file in network.paths:
        outputs.note_read(file)
    return network


@lru_cache(maxsize=8)
def _loaded(kind: str, path: Path, _version: tuple[int, ...]) -> Network:
    network: Network = import_module(f"{__name__}.{kind}").load(path)
    return network


def require_sizes(network: Network, layout: PolicyLayout, observed: int, actions: int) -> None:
    takes, gives = network.sizes(layout, observed)
    if (takes, gives) == (observed, actions):
        return
    cause = (
        f"it takes {takes} observation entries and gives {gives} actions, but the layout has"
        f" {observed} entries and {actions} actions."
    )
    if gives == actions and takes > observed and takes % observed == 0:
        cause += f" It may need a history of {takes // observed} frames."
    else:
        cause += " Check that the configuration and the robot are those that it was trained with."
    raise FileError(network.paths[0], cause)
