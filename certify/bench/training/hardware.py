"""Where a training run computes. A run may be resumed on other hardware."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from certify.errors import CertifyError
from certify.workers import cores


@dataclass(frozen=True)
class Hardware:
    """The defaults are one core.

    Attributes:
        jobs: Threads that step the environments.
        threads: Threads for PyTorch on the CPU.
        device: Where the network acts and learns, by PyTorch's name.
    """

    jobs: int = 1
    threads: int = 1
    device: str = "cpu"

    @staticmethod
    def of(preset: str, jobs: int | None, threads: int | None, device: str | None) -> Hardware:
        """`paper` takes the whole machine. The small network gains nothing from more threads."""
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        _require(device)
        usual = cores() if preset == "paper" else 1
        return Hardware(jobs or usual, threads or (usual if device == "cpu" else 1), device)


def _require(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        raise CertifyError(f"PyTorch cannot use the device {device!r}: {cause}") from error
