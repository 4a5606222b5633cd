"""What a format must offer so that its files can be written."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple, Protocol

from certify.core.gauge.witness import Witness
from certify.core.model.parts import Geom
from certify.formats.canonical.form import Form
from certify.formats.change import Change
from certify.formats.description import Description
from certify.formats.edit import Edit, Mesh, Step
from certify.formats.patching import Patches
from certify.formats.xml import Element


class Edited(NamedTuple):
    """What happens to a description's elements, and the steps that are not among that.

    Attributes:
        refused: The steps that cannot be made, each with the reason.
        postponed: Steps on values that the file derives from others, which are changing. They may
            well come right by themselves.
    """

    patches: Patches
    refused: dict[Step, str]
    postponed: tuple[Step, ...] = ()


class Editor(Protocol):
    """A format's module `editor`."""

    #: Whether a part may be written from its other end.
    MAY_TURN: bool

    def rewritten(
        self, description: Description, change: Change, folder: Path
    ) -> tuple[str, Witness]:
        """The text under other conventions, for a file in `folder`."""

    def changed_in_place(self, description: Description, change: Change) -> tuple[Patches, Witness]:
        """New signs, zeros and names, in as few attributes as may be."""

    def canonical(
        self, description: Description, form: Form, folder: Path
    ) -> tuple[Element, Witness]:
        """The canonical form, for a file in `folder`."""

    def edited(self, description: Description, edit: Edit) -> Edited:
        """New physical values, in as few attributes as may be."""

    def moved(self, description: Description, folder: Path) -> bytes:
        """The description as one file that works in `folder`, with its layout and its comments."""

    def mesh_of(self, description: Description, geom: Geom) -> Mesh | None:
        """The file that holds a collider's mesh, if scaling and placing it gives that collider."""
