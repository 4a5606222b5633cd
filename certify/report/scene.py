"""Two robots as the page's viewer takes them: links, sliders, and shapes with their meshes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from certify import spatial
from certify.core.kernel.comparison import Comparison
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.files import Json
from certify.formats.description import Description
from certify.report.model import Difference, Report
from certify.report.viewer.solids import Solids, flat
from certify.spatial import Array


def scene(report: Report, pair: Comparison, a: Description, b: Description) -> Json:
    """A stands in B's world, and starts in the pose that B is written in."""
    sliders = {link.joint.name: _slider(link, "b") for link in b.mechanism.links if link.is_scalar}
    numbers = {name: number for number, name in enumerate(sliders)}
    drives_b = {name: (number, 1, 0.0) for name, number in numbers.items()}
    drives_a = {
        joint.a: (numbers[joint.b], joint.sign, -joint.sign * joint.offset)
        for joint in report.joints
        if joint.b in numbers
    }
    for joint in (joint for joint in report.joints if joint.b in sliders):
        sliders[joint.b] |= {"side": "both", "partner": joint.a}
    listed = list(sliders.values())
    for link in a.mechanism.links:
        if link.is_scalar and link.joint.name not in drives_a:
            drives_a[link.joint.name] = len(listed), 1, 0.0
            listed.append(_slider(link, "a"))
    poses_a = _poses_of_a(pair, a.mechanism, b.mechanism, drives_a, listed)
    poses_b = [link.parent_from_link for link in b.mechanism.links]
    solids = Solids()
    robots = [_driven(solids, a, poses_a, drives_a), _driven(solids, b, poses_b, drives_b)]
    gravity = b.mechanism.gravity
    return {
        "robots": robots,
        "sliders": listed,
        "meshes": solids.meshes(),
        "up": [0, 0, 1] if gravity is None else (-gravity).tolist(),
        "findings": [
            [_lit(a.mechanism, finding, "a"), _lit(b.mechanism, finding, "b")]
            for finding in report.findings
        ],
    }


#: A slider's number, and the factor and the offset that lead from it to a joint's position.
Drive = tuple[int, int, float]


def _slider(link: Link, side: str) -> Json:
    reach = math.pi if link.type == "hinge" else 1.0
    low, high = link.joint.range or (-math.inf, math.inf)
    return {
        "name": link.joint.name,
        "side": side,
        "low": min(max(low, link.ref - (2 if link.joint.range else 1) * reach), link.ref),
        "high": max(min(high, link.ref + (2 if link.joint.range else 1) * reach), link.ref),
        "start": link.ref,
    }


def _poses_of_a(
    pair: Comparison, a: Mechanism, b: Mechanism, drives: dict[str, Drive], sliders: list[Json]
) -> list[Array]:
    """Each link in its parent, with free bodies and ball joints laid on their partners."""
    in_b = dict(zip((link.joint.name for link in b.links), b.world_poses(), strict=True))
    targets = {
        pair.a.links[index].joint.name: in_b[name] @ entry.b_from_a
        for index, entry in pair.witness.links.items()
        if (name := pair.b.links[entry.b].joint.name) in in_b
    }
    local = [pair.witness.links[0].b_from_a]
    in_world = list(local)
    for link in a.links[1:]:
        pose, above = link.parent_from_link, in_world[link.parent]
        if link.type in ("free", "ball") and link.joint.name in targets:
            target = spatial.inverse(above) @ targets[link.joint.name]
            pose = target if link.type == "free" else spatial.pose(target[:3, :3], pose[:3, 3])
        local.append(pose)
        if link.is_scalar:
            slider, sign, offset = drives[link.joint.name]
            pose = link.pose_at(sign * sliders[slider]["start"] + offset)
        in_world.append(above @ pose)
    return local


def _driven(
    solids: Solids, side: Description, poses: list[Array], drives: dict[str, Drive]
) -> Json:
    robot = solids.robot(side)
    for link, drawn, pose in zip(side.mechanism.links, robot["links"], poses, strict=True):
        drawn["pose"] = flat(pose)
        if link.is_scalar:
            slider, sign, offset = drives[link.joint.name]
            drawn["drive"] = {"slider": slider, "sign": sign, "offset": offset}
    return robot


def _lit(robot: Mechanism, finding: Sequence[Difference], side: str) -> list[int]:
    """The links that a finding's parts are on, or act on."""
    named = {(own.kind, getattr(own, side)) for own in finding}
    links = {body.link for body in robot.bodies if ("link", body.name) in named}
    for index, link in enumerate(robot.links):
        if {("link", link.name), ("joint", link.joint.name)} & named:
            links.add(index)
    for ref, part in robot.all_parts():
        if ref.kind != "joint" and (ref.kind, part.name) in named:
            links.update(mount.link for mount in part.mounts)
            links.update(other.number for other in part.refs if other.kind == "joint")
    return sorted(links)
