"""Rewrite an MJCF, keeping its defaults, visuals and layout."""

from __future__ import annotations

from pathlib import Path

import mujoco
import numpy as np
from lxml import etree

from certify import spatial
from certify.core.gauge.derive import gauge_map
from certify.core.gauge.map import GaugeMap
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.errors import FileError
from certify.formats.change import Change
from certify.formats.comments import with_comments
from certify.formats.compiled import UNNAMED, mechanism_of
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.description import Description
from certify.formats.in_place import needed_patches
from certify.formats.mjcf import derived, poses, skins
from certify.formats.mjcf.coordinates import Coordinates, rest_pose
from certify.formats.mjcf.defaults import with_defaults
from certify.formats.mjcf.document import SECTIONS, Document, relocate_assets
from certify.formats.mjcf.reading import expanded, first_generator
from certify.formats.patching import Patch, Patches
from certify.formats.writing import plain, put
from certify.formats.xml import Element

#: The attributes that name a part of each kind.
_REFERENCES = {
    "body": "body body1 body2 subtree1 subtree2 target",
    "joint": "joint joint1 joint2 jointinparent",
    "geom": "geom geom1 geom2",
    "site": "site site1 site2 sidesite refsite cranksite slidersite",
    "tendon": "tendon tendon1 tendon2",
    "actuator": "actuator",
}
_KIND_OF = {attribute: kind for kind, names in _REFERENCES.items() for attribute in names.split()}

_INHERITED_RANGES = ("ctrlrange", "actrange", "posrange")


def rewritten(description: Description, change: Change, folder: Path) -> tuple[str, Witness]:
    """The new text, for a file in `folder`, and the witness for its joints and actuators."""
    document = Document(expanded(description))
    document.merge_sections()
    frames, qpos = poses.movable_frames(document, change.frames), rest_pose(document, change)
    framed = next(document.root.iter("frame"), None) is not None
    if baked := (qpos != document.model.qpos0).any():
        derived.pin(document)
    if frames or framed or baked:
        poses.repose(document, frames, qpos)
    if frames or change.rename_all:
        skins.rebind(document, frames)
    coordinates = Coordinates(document, change)
    if any(entry != (1, 0.0) for entry in change.joints.values()):
        coordinates.apply()
    if change.shuffle:
        _shuffle(document, change.random)
    world = spatial.inverse(frames.get(0, spatial.EYE4))
    witness = _completed(document, coordinates, world, qpos)
    relocate_assets(document.root, folder)
    if document.description is not description:  # MuJoCo wrote its generated parts out afresh.
        return with_comments(description, {description.root: document.root}), witness
    return with_comments(description, document.copies), witness


def changed_in_place(description: Description, change: Change) -> tuple[Patches, Witness]:
    def holders_of(element: Element) -> list[Element]:
        return [element] if element is description.root else list(with_defaults(element))

    patches, witness = needed_patches(description, change, _changed, holders_of)
    for element, (patch, after) in patches.items():
        if element.getparent().tag == "actuator":
            _settle_inherited_range(patch, element, after, change)
    return {element: patch for element, (patch, _) in patches.items()}, witness


def _settle_inherited_range(patch: Patch, element: Element, after: Element, change: Change) -> None:
    """A servo's range may be its joint's. It follows by itself, if the servo's control does."""
    holders = [holder for holder in with_defaults(element) if "inheritrange" in holder.attrib]
    shares = [float(holder.get("inheritrange", "0")) for holder in holders]
    if not any(shares[:1]):
        return
    for name in _INHERITED_RANGES:
        patch.values.pop(name, None)
    if change.controls == "keep" or patch.tag:
        patch.values |= {x: after.get(x) for x in _INHERITED_RANGES if x in after.attrib}
        of_defaults = shares[1:] if holders[0] is element else shares
        patch.values["inheritrange"] = "0" if any(of_defaults[:1]) and not patch.tag else None


def _changed(description: Description, change: Change) -> tuple[list[Element], Witness]:
    """A copy of each element, in order, with new signs, zeros and names but its old pose."""
    if (generator := first_generator(description)) is not None:
        source = description.places[generator].source
        cause = f"<{generator.tag}> makes parts that no line holds. Write a new file with -o."
        raise FileError(source.file, cause, source.line)
    document = Document(description)
    document.merge_sections()
    coordinates = Coordinates(document, change)
    coordinates.apply()
    witness = _completed(document, coordinates, spatial.EYE4, document.model.qpos0)
    return list(document.copies.values()), witness


def _completed(
    document: Document, coordinates: Coordinates, world: spatial.Array, qpos: spatial.Array
) -> Witness:
    """Find the witness, carry the keyframes across by it, and give the new names."""
    description, change = document.description, coordinates.change
    keyframes = document.root.find("keyframe")
    if keyframes is not None:
        document.root.remove(keyframes)
    model = document.compile()
    new = mechanism_of(model)
    witness = _witness(document, Skeleton(model, description.origins), new, change, world, qpos)
    for index, entry in coordinates.actuators.items():
        ref = Ref("actuator", index)
        witness.parts[ref] = entry._replace(b=witness.parts[ref].b)
    if keyframes is not None:
        _map_keyframes(
            keyframes,
            description.model,
            gauge_map(document.mechanism, new, witness, [Layer.ACTUATION]),
        )
        document.root.append(keyframes)
    _rename(document, change)
    return witness


def _shuffle(document: Document, random: np.random.Generator) -> None:
    """The joints of one body stay in order, which is physical."""
    bodies = [*document.worlds, *document.named["body"].values()]
    groups = [body.findall(tag) for body in bodies for tag in ("geom", "body")]
    for group in groups + [document.root.findall(f"{section}/*") for section in SECTIONS]:
        if len(group) > 1 and (parent := group[0].getparent()) is not None:
            parent.extend(group[n] for n in random.permutation(len(group)).tolist())


def _witness(
    document: Document,
    skeleton: Skeleton,
    new: Mechanism,
    change: Change,
    world: spatial.Array,
    qpos: spatial.Array,
) -> Witness:
    """Every element still has its old name, and both robots stand in the same pose."""
    old, witness = document.mechanism, Witness()

    def labels(side: Skeleton) -> list[tuple[str, str]]:
        return [
            (side.written_name("body", b), side.written_name("joint", j) if j >= 0 else "")
            for b, j in side.holders
        ]

    links = {label: index for index, label in enumerate(labels(skeleton))}
    before, after = old.world_poses(qpos), new.world_poses()
    for index, label in enumerate(labels(document.skeleton)):
        frame = spatial.tidy(spatial.inverse(after[links[label]]) @ world @ before[index])
        witness.links[index] = LinkMap(links[label], frame, *change.of(index))
    for kind in ("actuator", "tendon", "equality", "sensor"):
        ids = {skeleton.written_name(kind, n): n for n in range(len(new.parts(kind)))}
        for index in range(len(old.parts(kind))):
            name = document.skeleton.written_name(kind, index)
            witness.parts[Ref(kind, index)] = PartMap(ids[name])
    return witness


def _map_keyframes(section: Element, model: mujoco.MjModel, gauge: GaugeMap) -> None:
    for index, key in enumerate(section):
        qpos = model.key_qpos[index]
        mapped = {
            "qpos": gauge.positions(qpos),
            "qvel": gauge.velocities(model.key_qvel[index], qpos),
            "act": gauge.activations(model.key_act[index]),
            "ctrl": gauge.controls(model.key_ctrl[index]),
        }
        for name, values in mapped.items():
            if name in key.attrib or values.any():
                put(key, name, [plain(value) for value in values.tolist()])
        if model.nmocap and {"mpos", "mquat"} & set(key.attrib):
            written = model.key_mpos[index].reshape(-1, 3), model.key_mquat[index].reshape(-1, 4)
            for name, values in zip(("mpos", "mquat"), gauge.mocap(*written), strict=True):
                put(key, name, [plain(value) for value in values.ravel().tolist()])


def _rename(document: Document, change: Change) -> None:
    for kind in ("body", "joint", "geom", "site", "pair", *SECTIONS):
        elements = document.named[kind]
        change.number(kind, [name for name in elements if UNNAMED not in name])
        for name, element in elements.items():
            if UNNAMED in name:
                del element.attrib["name"]
            else:
                element.set("name", change.name(kind, name))
    for element in document.root.iter(etree.Element):
        if element.tag == "exclude" and (change.rename_all or UNNAMED in element.get("name", "")):
            element.attrib.pop("name", None)
        for attribute, name in element.items():
            kind = _KIND_OF.get(attribute, "")
            if attribute in ("objname", "refname"):
                kind = element.get(attribute.replace("name", "type"), "").removeprefix("x")
            if kind:
                element.set(attribute, change.name(kind, name))
