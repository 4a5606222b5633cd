"""What a format declares about itself, and the settings that its reader may use."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from certify.core.model.layers import Feature, Layer
from certify.files import PathLike
from certify.formats.account.kinds import ALL_UNREAD, is_named

if TYPE_CHECKING:
    from certify.formats.advice import Adviser
    from certify.formats.description import Description, Reader
    from certify.formats.editor import Editor
    from certify.formats.xml import Element

#: A format's reader. It gets the root element of the file, or None if the format is not XML.
Read = Callable[["Element", "Reader", "Settings"], "Description"]


#: Dialects: families of content that is not read, and that only some formats can hold.
GAZEBO, DRAKE, URDF_TOOLS, SDF_WORLDS, USD_TOOLS = "gazebo", "drake", "urdf", "sdf", "usd"

#: The dialect of servo models and of collision filters, which simulators' own formats have.
SIMULATORS = "simulators"


@dataclass(frozen=True)
class Format:
    """A format of robot descriptions.

    Attributes:
        title: Its name in sentences.
        reader: Imports its reader, which is slow enough to be put off until a file needs it.
        editor: Imports its editor, if its files can be written.
        adviser: If not, imports what tells users the values to write.
        features: What it can state, beyond what every format can.
        dialects: The families of unread content that it can state.
        suffixes: The endings of file names that stand for this format alone.
        root_tag: The root element of its files, if they are XML.
        signatures: How its files begin, if they are not.
        unread: The layers that are not read back from an engine, and are never compared.
    """

    name: str
    title: str
    features: frozenset[Feature]
    reader: Callable[[], Read] | None = None
    editor: Callable[[], Editor] | None = None
    adviser: Callable[[], Callable[[Description], Adviser]] | None = None
    dialects: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    root_tag: str | None = None
    signatures: tuple[bytes, ...] = ()
    unread: tuple[Layer, ...] = ()


def _mjcf_reader() -> Read:
    from certify.formats.mjcf.reading import read

    return read


def _urdf_reader() -> Read:
    from certify.formats.urdf.reading import read

    return read


def _sdf_reader() -> Read:
    from certify.formats.sdf.reading import read

    return read


def _usd_reader() -> Read:
    from certify.formats.usd.reading import read

    return read


def _mjcf_editor() -> Editor:
    from certify.formats.mjcf import editor

    return editor


def _urdf_editor() -> Editor:
    from certify.formats.urdf import editor

    return editor


def _sdf_adviser() -> Callable[[Description], Adviser]:
    from certify.formats.sdf.advice import Adviser

    return Adviser


def _usd_adviser() -> Callable[[Description], Adviser]:
    from certify.formats.usd.advice import Adviser

    return Adviser


_CONTACTS = Feature.CONTACT_PARAMETERS, Feature.FILTERS, Feature.MASKS, Feature.SCENE
_OF_MUJOCO = Feature.SENSORS, Feature.SOLVER, *_CONTACTS
_OF_SDF = Feature.VELOCITY_LIMITS, Feature.GAZEBO_SURFACES
_OF_URDF = Feature.SURFACES, Feature.SAFETY_LIMITS, Feature.REDUCTIONS, Feature.SPELLINGS
_OF_DRIVES = Feature.SERVOS, Feature.DRIVE_TARGETS

MJCF = Format(
    name="mjcf",
    title="MJCF",
    reader=_mjcf_reader,
    editor=_mjcf_editor,
    features=frozenset({Feature.SERVOS, *_OF_MUJOCO}),
    dialects=(SIMULATORS,),
    suffixes=(".mjcf",),
    root_tag="mujoco",
)
URDF = Format(
    name="urdf",
    title="URDF",
    reader=_urdf_reader,
    editor=_urdf_editor,
    features=frozenset({*_OF_SDF, *_OF_URDF}),
    dialects=(GAZEBO, DRAKE, URDF_TOOLS),
    suffixes=(".urdf",),
    root_tag="robot",
)
SDF = Format(
    name="sdf",
    title="SDFormat",
    reader=_sdf_reader,
    adviser=_sdf_adviser,
    features=frozenset(_OF_SDF),
    dialects=(GAZEBO, DRAKE, SDF_WORLDS),
    suffixes=(".sdf",),
    root_tag="sdf",
)
USD = Format(
    name="usd",
    title="USD",
    reader=_usd_reader,
    adviser=_usd_adviser,
    features=frozenset({*_OF_DRIVES, Feature.VELOCITY_LIMITS, Feature.SURFACES, Feature.FILTERS}),
    dialects=(USD_TOOLS, SIMULATORS),
    suffixes=(".usd", ".usda", ".usdc", ".usdz"),
    signatures=(b"#usda", codecs.BOM_UTF8 + b"#usda", b"PXR-USDC"),
)
FORMATS = (MJCF, URDF, SDF, USD)

#: What each engine holds of a URDF. Only MuJoCo's colliders are read back.
ENGINES = {
    "mujoco": Format("mujoco", "MuJoCo's importer", frozenset(_OF_MUJOCO)),
    **{
        title.lower(): Format(
            name=title.lower(),
            title=title,
            features=frozenset({Feature.VELOCITY_LIMITS}),
            unread=(Layer.CONTACT, Layer.SENSORS, Layer.OPTIONS),
        )
        for title in ("Pinocchio", "PyBullet", "Newton")
    },
}


def engine_and_file(path: PathLike) -> tuple[str | None, Path]:
    """Split `ENGINE:FILE`. A plain path has no engine."""
    engine, _, file = os.fspath(path).partition(":")
    return (engine, Path(file)) if engine in ENGINES and file else (None, Path(path))


class Reading(TypedDict, total=False):
    """The choices that only some formats need. `Settings` explains them."""

    xacro: bool
    arguments: Mapping[str, str]
    variants: Mapping[str, str]
    ignore: Sequence[str]


@dataclass(frozen=True)
class Settings:
    """What a description leaves to its reader.

    Attributes:
        packages: Folders for `package://` and `model://` paths and for `$(find)`, by name.
        base: `fixed` or `floating`, for a robot whose file does not say how it is mounted. By
            default the base is held still and its inertia counts.
        unread: Meshes to treat as missing, since the other description lacks them.
        xacro: Whether a xacro file may be expanded, which runs its code.
        arguments: For xacro.
        variants: For USD, the variant to choose in each of these sets.
        ignore: Kinds of content to leave out on purpose, as reports name them. They may hold `*`.
        cuts: The joints that close the other description's loops.
        as_in_first_release: Read no more than the first release did, for its certificates.
    """

    packages: Mapping[str, PathLike] = field(default_factory=dict)
    base: str | None = None
    unread: frozenset[str] = frozenset()
    xacro: bool = False
    arguments: Mapping[str, str] = field(default_factory=dict)
    variants: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    cuts: frozenset[str] = frozenset()
    as_in_first_release: bool = False

    def __post_init__(self) -> None:
        kinds = self.ignore.split(",") if isinstance(self.ignore, str) else self.ignore
        object.__setattr__(self, "ignore", tuple(sorted({kind.strip() for kind in kinds})))

    def hides(self, kind: str) -> bool:
        """Whether an extension that could be read is to be left out."""
        return is_named(kind, (pattern for pattern in self.ignore if pattern != ALL_UNREAD))
