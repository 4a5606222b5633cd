"""What a recording holds, whatever its container."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from certify.spatial import Array

#: The name of the one field of a file that names nothing.
WHOLE_ROW = "each row"

#: How many rows are converted at a time.
BATCH_ROWS = 8192


class Content(Enum):
    NUMBERS = auto()
    #: No row has a value.
    EMPTY = auto()
    #: Words, flags or pictures.
    TEXT = auto()
    #: A list of strings, which may be joint names.
    NAMES = auto()
    #: Numbers in a form that cannot be converted, or content that cannot be looked into.
    OPAQUE = auto()


@dataclass(frozen=True)
class Field:
    """A column or an array.

    Attributes:
        width: The numbers in each row: 1 for a column, the last axis for an array.
        labels: The names of those numbers, if the recording gives them. For `NAMES`, the strings.
        instead: What it holds in place of numbers, for a message.
    """

    name: str
    content: Content
    width: int = 1
    labels: tuple[str, ...] = ()
    instead: str = "something else"

    @property
    def holds_numbers(self) -> bool:
        return self.content in (Content.NUMBERS, Content.EMPTY)

    @property
    def is_column(self) -> bool:
        return self.width == 1 and not self.labels

    @property
    def slots(self) -> list[Slot]:
        if self.is_column or self.content == Content.NAMES:
            return [Slot(self.name, 0, self.name)]
        labels = self.labels or ("",) * self.width
        return [Slot(self.name, at, label) for at, label in enumerate(labels)]


class Slot(NamedTuple):
    """One number of each row. Its label is its column's name or its name in an array, if any."""

    field: str
    at: int
    label: str

    def __str__(self) -> str:
        if self.label == self.field:
            return self.field
        if self.field == WHOLE_ROW:
            return f"column {self.at + 1}"
        return f"{self.field}[{self.label or self.at}]"


#: Gives the current rows of a field by its name, as floats of shape (rows, width). A gap is NaN.
Rows = Callable[[str], Array]
