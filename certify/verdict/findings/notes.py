"""Disagreements under the map that never change the verdict."""

from __future__ import annotations

from collections.abc import Iterator

import mujoco
import numpy as np

from certify import spatial
from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison, relative
from certify.core.model.mechanism import Mechanism
from certify.formats.description import Description
from certify.formats.format import MJCF, URDF
from certify.numerals import shown
from certify.report.names import Names
from certify.report.wording import some
from certify.spatial import Array

_SLACK = 1e-3


def notes(pair: Comparison, a: Description, b: Description, gauge: GaugeMap) -> Iterator[str]:
    """They call joints and actuators as B does."""
    return map(Names(pair.b).of, _notes(pair, a, b, gauge))


def _notes(pair: Comparison, a: Description, b: Description, gauge: GaugeMap) -> Iterator[str]:
    masses = pair.a.links[0].inertia.mass, pair.b.links[0].inertia.mass
    if not (pair.a.root_may_float and pair.b.root_may_float) and relative(*masses) > _SLACK:
        in_a, in_b = (shown(mass, "kg") for mass in masses)
        yield f"parts welded to the world weigh {in_a} in A and {in_b} in B"
    if a.format == b.format == URDF:
        counts = [len(side.root.findall("link/visual")) for side in (a, b)]
        if counts[0] != counts[1]:
            yield f"A has {counts[0]} visuals and B has {counts[1]}"
    if not a.format == b.format == MJCF:
        return
    if apart := _apart(gauge, a.model.qpos0, b.model.qpos0):
        yield f"the start pose differs at {some(apart)}"
    yield from _keyframes(a.model, b.model, gauge)
    reversed_ = [block.b for block in gauge.blocks.get("controls", ()) if block.matrix[0, 0] < 0]
    if reversed_:
        yield (
            f"the controls of {some(reversed_)} act the other way, as when an axis is reversed"
            " without its gear"
        )
    for kind, word in (("geom", "visual geoms"), ("cam", "cameras"), ("light", "lights")):
        places_a, places_b = _places(pair.a, a.model, kind), _places(pair.b, b.model, kind)
        moved = [
            (entry.b, *spatial.apply(entry.b_from_a, place))
            for link, place in places_a
            for entry in [pair.witness.links[link]]
        ]
        if not _same_points(
            moved, [(link, *place) for link, place in places_b], _SLACK * b.model.stat.extent
        ):
            yield f"the {word} differ in number or place"
    if not _same_points(_colours(a.model), _colours(b.model), _SLACK):
        yield "the colours differ"


def _apart(gauge: GaugeMap, qpos_a: Array, qpos_b: Array) -> list[str]:
    """The joints of B at which two poses disagree."""
    mapped, names = gauge.positions(qpos_a), []
    for block in gauge.blocks["positions"]:
        first, second = mapped[block.in_b], qpos_b[block.in_b]
        if len(first) > 1 and first[-4:] @ second[-4:] < 0:
            first[-4:] *= -1
        names += [block.b] if np.abs(first - second).max() > _SLACK else []
    return names


def _keyframes(a: mujoco.MjModel, b: mujoco.MjModel, gauge: GaugeMap) -> Iterator[str]:
    if a.nkey != b.nkey:
        yield f"A has {a.nkey} keyframes and B has {b.nkey}"
        return
    flipped = {joint.b for joint in gauge.joints if joint.sign < 0}
    for key in range(a.nkey):
        name = b.key(key).name or f"#{key}"
        if apart := _apart(gauge, a.key_qpos[key], b.key_qpos[key]):
            cause = ": the axis was reversed without the keyframe" if flipped >= set(apart) else ""
            yield f"keyframe {name} differs at {some(apart)}{cause}"
        elif "controls" in gauge.blocks:
            ctrl_a, ctrl_b = a.key_ctrl[key], b.key_ctrl[key]
            moved = np.abs(gauge.controls(ctrl_a) - ctrl_b) > _SLACK
            names = [block.b for block in gauge.blocks["controls"] if moved[block.in_b].any()]
            is_reordered = any(block.start_a != block.start_b for block in gauge.blocks["controls"])
            is_stale = is_reordered and np.array_equal(ctrl_a, ctrl_b)
            cause = ": the actuators were reordered, and its ctrl was not" if is_stale else ""
            if names:
                yield f"keyframe {name} differs in its controls, at {some(names, 8)}{cause}"


def _places(mechanism: Mechanism, model: mujoco.MjModel, kind: str) -> list[tuple[int, Array]]:
    physical = {geom.id for geom in mechanism.geoms} if kind == "geom" else ()
    placed = zip(getattr(model, f"{kind}_bodyid"), getattr(model, f"{kind}_pos"), strict=True)
    return [
        (
            mechanism.bodies[body].link,
            spatial.apply(mechanism.bodies[body].link_from_body, position),
        )
        for index, (body, position) in enumerate(placed)
        if index not in physical
    ]


def _colours(model: mujoco.MjModel) -> list[tuple[float, ...]]:
    return list({tuple(rgba) for rgba in (*model.geom_rgba.tolist(), *model.mat_rgba.tolist())})


def _same_points(
    first: list[tuple[float, ...]], second: list[tuple[float, ...]], slack: float
) -> bool:
    """Compare two unordered sets by their shadows on one oblique line."""
    shadows = [
        np.sort(np.reshape(side, (-1, 4)) @ [0.83, 0.41, 0.29, 0.23]) for side in (first, second)
    ]
    return len(first) == len(second) and np.allclose(shadows[0], shadows[1], rtol=0, atol=slack)
