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
    pair: Comparison, joints: Sequence[JointMap], gauge: GaugeMap | None
) -> Iterator[ConventionChange]:
    places = [entry.b for _, entry in sorted(pair.witness.links.items())[1:]]
    if places != sorted(places):
        order = np.argsort(places).tolist()
        yield ConventionChange("order", f"the joints are reordered: B has A's at {_listed(order)}")
    yield from _of_entries("joints", joints)
    for array, (what, field) in _ARRAYS.items():
        blocks = gauge.blocks.get(array, ()) if gauge else ()
        order = [n for x in sorted(blocks, key=lambda x: x.start_b) for n in _indices_in_a(x)]
        if order != sorted(order):
            text = f"the {what} are reordered: {field} of B = {field} of A at {_listed(order)}"
            yield ConventionChange("order", text)
        yield from _of_entries(what, list(map(_entry, blocks)))
    yield from _of_links(pair)


def _indices_in_a(block: Block) -> range:
    return range(block.in_a.start, block.in_a.stop)


def _entry(block: Block) -> JointMap:
    """A reading of several numbers counts as reversed if it is turned in any way."""
    is_kept = np.allclose(block.matrix, np.eye(len(block.offset)), atol=_STILL)
    return JointMap(block.a, block.b, 1 if is_kept else -1, float(np.abs(block.offset).max()))


def _listed(numbers: list[int]) -> str:
    return f"[{some(list(map(str, numbers)), 60)}]"


def _of_entries(what: str, entries: Sequence[JointMap]) -> Iterator[ConventionChange]:
    kinds = {
        ("sign", "reversed"): [own.b for own in entries if own.sign < 0],
        ("zero", "shifted"): [own.b for own in entries if abs(own.offset) > _STILL],
        ("names", "renamed"): [f"{x.a} to {x.b}" for x in entries if _is_renamed(x.a, x.b)],
    }
    for (kind, word), names in kinds.items():
        if names:
            yield ConventionChange(kind, f"{what} {word}: {some(list(dict.fromkeys(names)), 3)}")


def _is_renamed(a: str, b: str) -> bool:
    """Nothing can refer to a part that had no name."""
    return a != b and "#" not in a


def _of_links(pair: Comparison) -> Iterator[ConventionChange]:
    if move := _in_words(pair.witness.links[0].b_from_a):
        yield ConventionChange("frame", f"the world frame is {move}")
    renamed, reframed = [], {}
    for index, entry in sorted(pair.witness.links.items())[1:]:
        link, other = pair.a.links[index], pair.b.links[entry.b]
        renamed += [f"{link.name} to {other.name}"] * _is_renamed(link.name, other.name)
        own, theirs = (spatial.pose(position=side.anchor_in_body) for side in (link, other))
        is_whole_body = all(pair.a.links[x].name != link.name for x in pair.a.children[index])
        if is_whole_body and (move := _in_words(theirs @ entry.b_from_a @ spatial.inverse(own))):
            reframed[other.name] = move
    if renamed:
        yield ConventionChange("names", f"links renamed: {some(list(dict.fromkeys(renamed)), 3)}")
    if reframed:
        (name, move), *others = reframed.items()
        rest = f", and so are those of {some([x for x, _ in others], 3)}" if others else ""
        yield ConventionChange("frame", f"the frame of {name} is {move}{rest}")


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
