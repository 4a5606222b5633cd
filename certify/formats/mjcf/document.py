"""An MJCF tree that is being edited, beside the model that it compiled to."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import mujoco
from lxml import etree

from certify import spatial
from certify.formats.compiled import Origins
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description
from certify.formats.mjcf import assets, reading
from certify.formats.writing import path_from, plain, put
from certify.formats.xml import Element
from certify.spatial import Array

ORIENTATIONS = ("quat", "euler", "axisangle", "xyaxes", "zaxis", "fromto")
SECTIONS = {"actuator": "actuator", "tendon": "tendon", "equality": "equality", "sensor": "sensor"}
_TAGS = {"body": ("body",), "joint": ("joint", "freejoint"), "geom": ("geom",), "site": ("site",)}


class Document:
    """Elements are found by their id in the compiled model.

    Attributes:
        copies: For each element of the description, its copy under `root`.
    """

    def __init__(self, description: Description) -> None:
        self.description, self.model = description, description.model
        self.mechanism, self.root = description.mechanism, copy.deepcopy(description.root)
        originals = description.root.iter(etree.Element)
        self.copies = dict(zip(originals, self.root.iter(etree.Element), strict=True))
        self.skeleton = Skeleton(self.model, description.origins)
        self.named: dict[str, dict[str, Element]] = {
            kind: {e.get("name", ""): e for world in self.worlds for e in world.iter(*tags)}
            for kind, tags in _TAGS.items()
        }
        for kind, path in (*((k, f"{k}/*") for k in SECTIONS), ("pair", "contact/pair")):
            self.named[kind] = {e.get("name", ""): e for e in self.root.iterfind(path)}

    @cached_property
    def worlds(self) -> list[Element]:
        return self.root.findall("worldbody")

    @cached_property
    def in_degrees(self) -> bool:
        return [c.get("angle") for c in self.root.iterfind("compiler[@angle]")][-1:] != ["radian"]

    def element(self, kind: str, index: int) -> Element:
        return self.named[kind][self.skeleton.written_name(kind, index)]

    def angles(self, radians: Iterable[float]) -> list[float]:
        """Angles in the file's unit; a round number of degrees stays round."""
        if not self.in_degrees:
            return list(radians)
        return [plain(math.degrees(angle)) for angle in radians]

    def merge_sections(self) -> None:
        """Make one section of those that includes have repeated."""
        for tag in ("worldbody", "asset", "contact", "keyframe", *SECTIONS):
            first, *others = self.root.findall(tag) or [None]
            for other in others:
                first.extend(other)
                self.root.remove(other)
        self.__dict__.pop("worlds", None)

    def compile(self) -> mujoco.MjModel:
        return reading.compile_tree(
            assets.for_physics(self.root), self.description.path, [], Origins()
        )[1]


def put_pose(element: Element, pose: Array) -> None:
    for name in ORIENTATIONS:
        element.attrib.pop(name, None)
    put(element, "pos", [plain(x) for x in pose[:3, 3].tolist()])
    quaternion = [plain(x) for x in spatial.quaternion_of(pose[:3, :3]).tolist()]
    if quaternion[0] != 1 or any(quaternion[1:]):
        put(element, "quat", quaternion)


def relocate_assets(root: Element, folder: Path) -> None:
    """Turn absolute asset paths into ones that work from the output's folder."""
    for key, tags in (("meshdir", ("mesh", "hfield", "skin")), ("texturedir", ("texture",))):
        uses = [(e, a) for e in root.iter(*tags) for a in assets.FILE_ATTRIBUTES if e.get(a)]
        if not uses:
            continue
        common = Path(os.path.commonpath([Path(e.get(a, "")).parent for e, a in uses]))
        for element, attribute in uses:
            element.set(attribute, Path(element.get(attribute, "")).relative_to(common).as_posix())
        if (compiler := root.find("compiler")) is None:
            root.insert(0, compiler := etree.Element("compiler"))
        compiler.set(key, path_from(folder, common))
