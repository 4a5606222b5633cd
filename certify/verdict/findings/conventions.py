"""The conventions that a map changes. They leave the verdict alone, and break code downstream."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from certify import spatial
from certify.core.gauge.map import Block, GaugeMap, JointMap
from certify.core.kernel.comparison import Comparison
from certify.report.model import ConventionChange
from certify.report.wording import some
from certify.spatial import Array

#: In metres and radians. A smaller move of a frame is rounding.
_STILL = 1e-4

_ARRAYS = {"controls": ("actuators", "ctrl"), "sensors": ("sensors", "sensordata")}


def changes(
    pair: Comparison, joints: Sequence[JointMap], gauge: GaugeMap | None, most: int = 3
) -> Iterator[ConventionChange]:
    """Each lists at most `most` names. A recheck holds certificates to these very words."""
    places = [entry.b for _, entry in sorted(pair.witness.links.items())[1:]]
    if places != sorted(places):
        order = _listed(np.argsort(places).tolist(), most)
        yield ConventionChange("order", f"the joints are reordered: B has A's at {order}")
    yield from _of_entries("joints", joints, most)
    for array, (what, field) in _ARRAYS.items():
        blocks = gauge.blocks.get(array, ()) if gauge else ()
        in_b_order = sorted(blocks, key=lambda block: block.start_b)
        places = [index for block in in_b_order for index in _indices_in_a(block)]
        if places != sorted(places):
            order = _listed(places, most)
            text = f"the {what} are reordered: {field} of B = {field} of A at {order}"
            yield ConventionChange("order", text)
        yield from _of_entries(what, list(map(_entry, blocks)), most)
    yield from _of_links(pair, most)


def _indices_in_a(block: Block) -> range:
    return range(block.in_a.start, block.in_a.stop)


def _entry(block: Block) -> JointMap:
    """A reading of several numbers counts as reversed if it is turned in any way."""
    is_kept = np.allclose(block.matrix, np.eye(len(block.offset)), atol=_STILL)
    return JointMap(block.a, block.b, 1 if is_kept else -1, float(np.abs(block.offset).max()))


def _listed(numbers: list[int], most: int) -> str:
    return f"[{some(list(map(str, numbers)), 20 * most)}]"


def _of_entries(what: str, entries: Sequence[JointMap], most: int) -> Iterator[ConventionChange]:
    kinds = {
        ("sign", "reversed"): [entry.b for entry in entries if entry.sign < 0],
        ("zero", "shifted"): [entry.b for entry in entries if abs(entry.offset) > _STILL],
        ("names", "renamed"): [f"{x.a} to {x.b}" for x in entries if _is_renamed(x.a, x.b)],
    }
    for (kind, word), names in kinds.items():
        if names:
            yield ConventionChange(kind, f"{what} {word}: {some(list(dict.fromkeys(names)), most)}")


def _is_renamed(a: str, b: str) -> bool:
    """Nothing can refer to a part that had no name."""
    return a != b and "#" not in a


def _of_links(pair: Comparison, most: int) -> Iterator[ConventionChange]:
    if move := _in_words(pair.witness.links[0].b_from_a):
        yield ConventionChange("frame", f"the world frame is {move}")
    renamed: dict[str, None] = {}
    reframed = {}
    for index, entry in sorted(pair.witness.links.items())[1:]:
        link_a, link_b = pair.a.links[index], pair.b.links[entry.b]
        if _is_renamed(link_a.name, link_b.name):
            renamed[f"{link_a.name} to {link_b.name}"] = None
        link_from_body_a = spatial.pose(position=-link_a.anchor_in_body)
        body_from_link_b = spatial.pose(position=link_b.anchor_in_body)
        children = (pair.a.links[child] for child in pair.a.children[index])
        is_whole_body = all(child.name != link_a.name for child in children)
        move = _in_words(body_from_link_b @ entry.b_from_a @ link_from_body_a)
        if is_whole_body and move:
            reframed[link_b.name] = move
    if renamed:
        yield ConventionChange("names", f"links renamed: {some(list(renamed), most)}")
    if reframed:
        first, *others = reframed
        rest = f", and so are those of {some(others, most)}" if others else ""
        yield ConventionChange("frame", f"the frame of {first} is {reframed[first]}{rest}")


def _in_words(b_from_a: Array) -> str:
    scalar, *vector = spatial.quaternion_of(b_from_a[:3, :3])
    half_sine, words = spatial.norm(np.array(vector)), []
    if 2 * half_sine > _STILL:
        axis = np.array(vector) / half_sine * (-1 if scalar < 0 else 1)
        angle, nearest = math.degrees(2 * math.atan2(half_sine, abs(scalar))), np.abs(axis).argmax()
        about = str((axis.round(3) + 0.0).tolist())
        if abs(axis[nearest]) > 1 - _STILL**2:
            angle, about = angle * np.sign(axis[nearest]), "xyz"[nearest]
        words.append(f"turned {angle:.4g} degrees about {about}")
    if spatial.norm(b_from_a[:3, 3]) > _STILL:
        words.append(f"moved by [{', '.join(f'{x:g}' for x in b_from_a[:3, 3].round(5) + 0.0)}] m")
    return " and ".join(words)
