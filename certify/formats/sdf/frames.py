"""Flatten nested and included models, and resolve the graph of their frames."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from certify import spatial
from certify.core.model.part import Source
from certify.core.model.unread import Anchor
from certify.errors import FileError
from certify.formats import xml
from certify.formats.account.markup import Context
from certify.formats.description import Reader
from certify.formats.format import Settings
from certify.formats.sdf.elements import File, is_true
from certify.formats.urdf import meshes
from certify.formats.xml import Element
from certify.spatial import Array

WORLD = "world"
_MAX_MODELS, _MAX_NESTING = 1_000, 32


@dataclass(frozen=True)
class Model:
    """One use of a <model>. `frame` names its own frame, and `prefix` scopes its other names."""

    file: File
    element: Element
    prefix: str
    frame: str
    is_static: bool

    def scoped(self, name: str) -> str:
        if name == WORLD:
            return WORLD
        return self.frame if name in ("", "__model__") else self.prefix + name


class Frame(NamedTuple):
    """`attached_to` is None for a link. With a `placement`, the pose is that other frame's."""

    source: Source
    pose: Array
    relative_to: str
    attached_to: str | None
    placement: str | None = None


class _Added(NamedTuple):
    """A model's frame; and, if it is merged into its outer model, its first link."""

    frame: str
    first_link: str | None


class Graph:
    """Every model of a file, and their frames by scoped name."""

    def __init__(self, main: File, reader: Reader, settings: Settings) -> None:
        self.reader, self.settings = reader, settings
        self.files, self.models = [main], list[Model]()
        self.frames: dict[str, Frame] = {}
        self._uses: list[tuple[Model, File, Element]] = []
        worlds = main.all(main.root, "world")
        tops = [x for owner in (main.root, *worlds) for x in main.all(owner, "model", "include")]
        if len(tops) != 1:
            raise main.fault(main.root, f"it holds {len(tops)} models. Name the robot's own file.")
        self._add(main, tops[0], None, 0)
        self._open_models()

    def find(self, uri: str, file: File, *inside: str) -> Path | None:
        """A file that an address names, or one `inside` a folder. Nothing is fetched."""
        address = uri.replace("model://", "package://", 1)
        if "://" in address and not address.startswith(("package://", "file://")):
            return None
        folder = self.reader.main.parent if file is self.files[0] else file.path.parent
        places = meshes.places(address, folder, self.settings.packages)
        every = [place / name for place in places for name in ("", *inside)]
        return self.reader.find(every, meshes.is_pinned(address))

    def _add(self, file: File, element: Element, outer: Model | None, depth: int) -> _Added:
        """`element` is a <model>, or an <include>, which may override the model's placing."""
        if len(self.models) >= _MAX_MODELS or depth > _MAX_NESTING:
            limits = f"{_MAX_MODELS:,} models, nested {_MAX_NESTING} deep"
            raise file.fault(element, f"past the limit of {limits}. Does a model include itself?")
        include = element if element.tag == "include" else None
        home, written = (file, element) if include is None else self._included(file, include)
        name = file.text(include, "name") or home.name(written)
        above = outer.prefix if outer else ""
        is_merged = is_true(file.attribute(include, "merge")) or outer is None
        prefix = above if is_merged else f"{above}{name}::"
        frame = f"{above}__model__ {len(self.models)}" if is_merged else above + name
        is_static = file.flag(include, "static", home.flag(written, "static"))
        model = Model(home, written, prefix, frame, is_static or bool(outer and outer.is_static))
        self.models.append(model)
        self._uses.append((model, file, element))
        pose, base = home.pose(written, may_name_frame=outer is not None)
        if file.find(include, "pose") is not None:
            pose, base = file.pose(include, may_name_frame=outer is not None)
        placement = home.attribute(written, "placement_frame")
        placement = file.text(include, "placement_frame") or placement

        self._add_frames(model)
        first_link, canonical = self._add_inner_models(model, depth)
        source = file.source(element)
        relative_to = outer.scoped(base) if outer else WORLD
        placed_by = model.scoped(placement) if placement else None
        self._register(frame, Frame(source, pose, relative_to, canonical, placed_by))
        if not is_merged:
            self._register(f"{prefix}__model__", Frame(source, spatial.EYE4, frame, frame))
        return _Added(frame, first_link if is_merged else None)

    def _add_inner_models(self, model: Model, depth: int) -> tuple[str | None, str]:
        """The model's first link, and what its frame moves with. Merged links count as its own."""
        file, links, frames = model.file, [], []
        for child in file.all(model.element, "link", "model", "include"):
            if child.tag == "link":
                links.append(model.prefix + file.name(child))
                continue
            inner = self._add(file, child, model, depth + 1)
            frames.append(inner.frame)
            if inner.first_link:
                links.append(inner.first_link)
        stated = file.attribute(model.element, "canonical_link")
        if not (stated or links or frames or model.is_static):
            raise file.fault(model.element, "the model has no link, and is not static.")
        canonical = model.scoped(stated) if stated else [*links, *frames, WORLD][0]
        return next(iter(links), None), canonical

    def _open_models(self) -> None:
        """What a model holds besides its parts belongs to the link that its frame moves with."""
        for number, (model, file, use) in enumerate(self._uses):
            link = self.link(model.frame, file.source(use))
            owner = Anchor("body", link) if link and number else Anchor("world")
            context = Context("gz/model", (owner,), scope=model.prefix)
            model.file.ledger.open(model.element, context)
            file.ledger.open(use, context)

    def check_frames(self) -> None:
        """libsdformat refuses a file with a frame that leads nowhere, even if nothing uses it."""
        for name, frame in self.frames.items():
            if frame.attached_to is not None:
                self.link(name, frame.source)
                self._chain(name, "relative_to", WORLD, frame.source)

    def _included(self, file: File, include: Element) -> tuple[File, Element]:
        uri = file.text(include, "uri")
        if any(str(child.tag).endswith("params") for child in include):
            raise file.fault(include, "<experimental:params> is not read. Edit the model itself.")
        path = self.find(uri, file, "model.config", "model.sdf")
        if path is None:
            way_out = "Nothing is downloaded: give its folder with --package"
            raise file.fault(include, f"the model {uri!r} was not found. {way_out}.")
        if path.name == "model.config":
            listed = xml.parse(self.reader.read(path), path).findall("sdf")
            if not listed:
                raise FileError(path, "it names no <sdf> file.")
            newest = max(listed, key=lambda x: (len(x.get("version", "")), x.get("version", "")))
            path = path.parent / (newest.text or "").strip()
        self.files.append(found := File(path, xml.parse(self.reader.read(path), path)))
        if (model := found.find(found.root, "model")) is None:
            raise found.fault(found.root, "it holds no <model>.")
        return found, model

    def _add_frames(self, model: Model) -> None:
        """Before SDFormat 1.7 a joint or a frame may have the name of a link, which then wins."""
        file = model.file
        for element in (
            *file.all(model.element, "link"),
            *file.all(model.element, "joint", "frame"),
        ):
            name = model.prefix + file.name(element)
            file.ledger.take(element, "name")
            pose, base = file.pose(element)
            holder = None
            if element.tag == "joint":
                holder = file.text(element, "child")
            elif element.tag == "frame":
                holder = file.attribute(element, "attached_to")
            if holder is not None and file.version < (1, 7) and name in self.frames:
                continue
            attached_to = None if holder is None else model.scoped(holder)
            relative_to = model.scoped(base or holder or "")
            self._register(name, Frame(file.source(element), pose, relative_to, attached_to))

    def _register(self, name: str, frame: Frame) -> None:
        if name == WORLD or self.frames.setdefault(name, frame) is not frame:
            raise _fault(frame.source, f"the name {name!r} is taken. Rename one of its uses.")

    def _chain(self, name: str, field: str, end: str, asker: Source) -> list[str]:
        """The frames from this one on, each named by a field of the last, and short of `end`."""
        chain: dict[str, None] = {}
        onward: str | None = name
        while onward is not None and onward != end:
            if onward not in self.frames:
                raise _fault(asker, f"there is no link or frame {onward!r}.")
            if onward in chain:
                raise _fault(asker, f"the frames {', '.join(list(chain)[:8])} form a cycle.")
            chain[onward], asker = None, self.frames[onward].source
            onward = getattr(self.frames[onward], field)
        return list(chain)

    def pose(self, name: str, asker: Source, base: str = WORLD) -> Array:
        """A frame's pose in the world, or in the frame of a model that it is part of."""
        pose = spatial.EYE4
        for step in self._chain(name, "relative_to", base, asker):
            frame = self.frames[step]
            if frame.placement:
                pose = spatial.inverse(self.pose(frame.placement, frame.source, step)) @ pose
            pose = frame.pose @ pose
        return pose

    def link(self, name: str, asker: Source) -> str | None:
        """The link that a frame moves with; None for the world."""
        chain = self._chain(name, "attached_to", WORLD, asker)
        return chain[-1] if chain and self.frames[chain[-1]].attached_to is None else None


def _fault(source: Source, cause: str) -> FileError:
    return FileError(source.file, cause, source.line)
