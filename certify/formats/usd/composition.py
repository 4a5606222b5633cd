"""What the process that reads a stage hands back."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from certify.formats.assembly.parts import Assembly
from certify.formats.usd.second_opinion import Parsed


class Composition(NamedTuple):
    """A stage, read.

    Attributes:
        layers: The file of each layer that was used.
        variants: The variant that was chosen in each set.
        parsed: What USD's own parser finds.
    """

    assembly: Assembly
    layers: list[Path]
    variants: dict[str, str]
    parsed: Parsed
