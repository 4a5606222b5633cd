"""Two robots as the page's viewer takes them: links, shapes, sliders, and each finding's marks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

from certify import spatial
from certify.core.alignment import Alignment, View
from certify.core.model.link import Link
from certify.core.model.quantities import Interval
from certify.files import Json
from certify.formats.description import Description
from certify.report import marks
from certify.report.model import Report
from certify.report.names import Names
from certify.report.viewer.solids import Solids, flat
from certify.spatial import Array


class Drive(NamedTuple):
    """A joint's position is `sign` times that of a slider, plus `offset`."""

    slider: int
    sign: int = 1
    offset: float = 0.0


@dataclass
class Slider:
    """In B's terms, unless only A has the joint.

    Attributes:
        side: `a`, `b` or `both`.
        written: The position at which the file writes the joint.
    """

    name: str
    partner: str
    side: str
    unit: str
    low: float
    high: float
    start: float
    written: float


def scene(report: Report, alignment: Alignment, a: Description, b: Description) -> Json:
    """A stands in B's world."""
    sliders, drives_a, drives_b = _controls(report, alignment)
    poses_a = list(_poses_of_a(alignment, drives_a, sliders))
    poses_b = [link.parent_from_link for link in b.mechanism.links]
    solids, gravity = Solids(), b.mechanism.gravity
    robots = {
        "a": _driven(solids, a, poses_a, drives_a),
        "b": _driven(solids, b, poses_b, drives_b),
    }
    return {
        "robots": robots,
        "sliders": list(map(asdict, sliders)),
        "meshes": solids.meshes(),
        "up": [0, 0, 1] if gravity is None else (-gravity).tolist(),
        "captions": marks.CAPTIONS,
        "findings": [
            [marks.of(difference, alignment) for difference in finding]
            for finding in report.findings
        ],
    }


def _controls(
    report: Report, alignment: Alignment
) -> tuple[list[Slider], dict[int, Drive], dict[int, Drive]]:
    """The sliders, and for the links of A and of B the one that drives each."""
    scalars_a, scalars_b = (_scalar_links(view) for view in (alignment.a, alignment.b))
    names_a, names_b = Names(alignment.a.read), Names(alignment.b.read)
    partners = {joint.b: joint for joint in report.joints}
    sliders: list[Slider] = []
    drives_a, drives_b = {}, {}
    for name, index in scalars_b.items():
        drives_b[index] = Drive(len(sliders))
        if name not in partners:
            sliders.append(_slider(alignment.b, index, names_b.of(name), "b"))
            continue
        joint = partners[name]
        index_a = scalars_a[joint.a]
        drives_a[index_a] = Drive(len(sliders), joint.sign, -joint.sign * joint.offset)
        ends = [joint.sign * end + joint.offset for end in _travel(alignment.a.read.links[index_a])]
        slider = _slider(alignment.b, index, names_b.of(name), "both", (min(ends), max(ends)))
        slider.partner = names_a.of(joint.a)
        sliders.append(slider)
    for name, index in scalars_a.items():
        if index not in drives_a:
            drives_a[index] = Drive(len(sliders))
            sliders.append(_slider(alignment.a, index, names_a.of(name), "a"))
    return sliders, drives_a, drives_b


def _scalar_links(view: View) -> dict[str, int]:
    return {link.joint.name: index for index, link in enumerate(view.read.links) if link.is_scalar}


def _travel(link: Link) -> Interval:
    """Its range, cut down to two turns or two metres from the nearest end to the written pose."""
    reach = math.pi if link.type == "hinge" else 1.0
    if link.joint.range is None:
        return link.ref - reach, link.ref + reach
    low, high = link.joint.range
    nearest = min(max(link.ref, low), high)
    return max(low, nearest - 2 * reach), min(high, nearest + 2 * reach)


def _slider(view: View, index: int, name: str, side: str, other: Interval | None = None) -> Slider:
    """It spans both files' ranges, and starts within both if they overlap."""
    link = view.read.links[index]
    low, high = _travel(link)
    other_low, other_high = other or (low, high)
    shared = max(low, other_low), min(high, other_high)
    least, most = shared if shared[0] <= shared[1] else (low, high)
    start = min(max(view.held.get(index, link.ref), least), most)
    unit = "rad" if link.type == "hinge" else "m"
    return Slider(
        name, name, side, unit, min(low, other_low), max(high, other_high), start, link.ref
    )


def _poses_of_a(
    alignment: Alignment, drives: dict[int, Drive], sliders: list[Slider]
) -> Iterator[Array]:
    """Each link in its parent, with free bodies and ball joints laid on their partners."""
    partners, in_world_b = alignment.witness.links, alignment.b.read.world_poses()
    in_world = [partners[0].b_from_a]
    yield in_world[0]
    for index, link in enumerate(alignment.a.read.links[1:], 1):
        pose, above = link.parent_from_link, in_world[link.parent]
        if link.type in ("free", "ball") and index in partners:
            entry = partners[index]
            target = spatial.inverse(above) @ in_world_b[entry.b] @ entry.b_from_a
            pose = target if link.type == "free" else spatial.pose(target[:3, :3], pose[:3, 3])
        yield pose
        if link.is_scalar:
            slider, sign, offset = drives[index]
            pose = link.pose_at(sign * sliders[slider].written + offset)
        in_world.append(above @ pose)


def _driven(
    solids: Solids, side: Description, poses: list[Array], drives: dict[int, Drive]
) -> Json:
    robot = solids.robot(side)
    for index, (link, pose) in enumerate(zip(robot["links"], poses, strict=True)):
        link["pose"] = flat(pose)
        if index in drives:
            link["drive"] = drives[index]._asdict()
    return robot
