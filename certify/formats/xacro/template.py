"""Where an element of an expansion comes from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from certify.core.model.part import Source


class Template(NamedTuple):
    """An element as a xacro file writes it, with its expressions."""

    source: Source
    attributes: Mapping[str, str]
    text: str
