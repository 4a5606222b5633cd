"""Flatten nested and included models, and resolve the graph of their frames."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from certify import spatial
from certify.core.model.part import Source
from certify.errors import FileError
from certify.formats import xml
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


class Graph:
    """Every model of a file, and their frames by scoped name."""

    def __init__(self, main: File, reader: Reader, settings: Settings) -> None:
        self.reader, self.settings = reader, settings
        self.files, self.models = [main], list[Model]()
        self.frames: dict[str, Frame] = {}
        worlds = main.all(main.root, "world")
        tops = [x for owner in (main.root, *worlds) for x in main.all(owner, "model", "include")]
        if len(tops) != 1:
            raise main.fault(main.root, f"it holds {len(tops)} models. Name the robot's own file.")
        self._add(main, tops[0], None, 0)

    def find(self, uri: str, file: File, *inside: str) -> Path | None:
        """A file that an address names, or one `inside` a folder. Nothing is fetched."""
        address = uri.replace("model://", "package://", 1)
        if "://" in address and not address.startswith(("package://", "file://")):
            return None
        places = meshes.places(address, file.path.parent, self.settings.packages)
        every = [place / name for place in places for name in ("", *inside)]
        return self.reader.find(every, meshes.is_pinned(address))

    def _add(self, file: File, element: Element, outer: Model | None, depth: int) -> None:
        """`element` is a <model>, or an <include>, which may override the model's placing."""
        if len(self.models) >= _MAX_MODELS or depth > _MAX_NESTING:
            limits = f"{_MAX_MODELS:,} models, nested {_MAX_NESTING} deep"
            raise file.fault(element, f"past the limit of {limits}. Does a model include itself?")
        include = element if element.tag == "include" else None
        own_file, own = self._included(file, element) if include is not None else (file, element)
        name = file.text(include, "name") or own_file.name(own)
        above = outer.prefix if outer else ""
        is_merged = outer is None or (include is not None and is_true(include.get("merge", "")))
        prefix = above if is_merged else f"{above}{name}::"
        frame = f"{above}__model__ {len(self.models)}" if is_merged else above + name
        is_static = file.flag(include, "static", own_file.flag(own, "static"))
        model = Model(own_file, own, prefix, frame, is_static or bool(outer and outer.is_static))
        self.models.append(model)
        pose, base = own_file.pose(own)
        placement = own.get("placement_frame")
        if file.find(include, "pose") is not None:
            pose, base = file.pose(include)
        placement = file.text(include, "placement_frame") or placement
        self._add_frames(model)
        for inner in own_file.all(own, "model", "include"):
            self._add(own_file, inner, model, depth + 1)
        links = (
            x for x, f in self.frames.items() if f.attached_to is None and x.startswith(prefix)
        )
        canonical = own.get("canonical_link")
        self._register(
            frame,
            Frame(
                file.source(element),
                pose,
                outer.scoped(base) if outer else WORLD,
                model.scoped(canonical) if canonical else next(links, WORLD),
                model.scoped(placement) if placement else None,
            ),
        )
        if not is_merged:
            self._register(
                f"{prefix}__model__", Frame(file.source(element), spatial.EYE4, frame, frame)
            )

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
        """Before SDFormat 1.7 only links are frames, and a joint may have the name of one."""
        file = model.file
        tags = ("link", "joint", "frame") if file.version >= (1, 7) else ("link",)
        for element in file.all(model.element, *tags):
            pose, base = file.pose(element)
            holder = file.text(element, "child") if element.tag == "joint" else None
            holder = element.get("attached_to", "") if element.tag == "frame" else holder
            attached_to = None if holder is None else model.scoped(holder)
            frame = Frame(
                file.source(element), pose, model.scoped(base or holder or ""), attached_to
            )
            self._register(model.prefix + file.name(element), frame)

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
