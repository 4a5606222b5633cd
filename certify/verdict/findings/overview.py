"""How far apart two robots are as wholes, in kilograms and metres."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.core.kernel.comparison import Comparison
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.numerals import rounded
from certify.report.model import Overview

#: The tip error is the worst over this many random configurations within A's ranges.
_SAMPLES = 24


def of(pair: Comparison, a: Mechanism, b: Mechanism) -> Overview:
    """`a` and `b` are the whole robots, of which the pair may hold only a part."""
    return Overview(total_mass(a), total_mass(b), tip_error(pair), *map(joint_count, (a, b)))


def joint_count(mechanism: Mechanism) -> int:
    """A free joint is left out, since only some formats write it."""
    return sum(link.moves and link.type != "free" for link in mechanism.links)


def total_mass(mechanism: Mechanism) -> float:
    """Of the links whose inertia takes part in the dynamics."""
    links = enumerate(mechanism.links)
    return float(sum(link.inertia.mass for index, link in links if mechanism.has_inertia(index)))


def tip_error(pair: Comparison) -> float:
    """How far a link's centre of mass, carried by A's joints, lands from where B's put it.

    Free bodies are laid on each other, and ball joints stay as they are written.
    """
    random, worst, links = np.random.default_rng(0), 0.0, pair.witness.links
    for _ in range(_SAMPLES):
        poses_a, poses_b = {0: links[0].b_from_a}, {0: spatial.EYE4}
        for index, entry in sorted(links.items())[1:]:
            link, link_b = pair.a.links[index], pair.b.links[entry.b]
            position = _drawn(link, pair.a.link_scales[index], random)
            poses_a[index] = poses_a[link.parent] @ link.pose_at(position)
            poses_b[index] = poses_b[link.parent] @ link_b.pose_at(entry.position.of(position))
            back = spatial.inverse(entry.b_from_a)
            if link.type == "free":
                poses_b[index] = poses_a[index] @ back
            elif link.type == "ball":
                poses_b[index] = spatial.pose(
                    (poses_a[index] @ back)[:3, :3], poses_b[index][:3, 3]
                )
            tip = spatial.apply(poses_b[index] @ entry.b_from_a, link.inertia.com)
            worst = max(worst, spatial.norm(tip - spatial.apply(poses_a[index], link.inertia.com)))
    return rounded(worst, 3) if worst > 1e-9 else 0.0


def _drawn(link: Link, scale: float, random: np.random.Generator) -> float:
    """A position within the range, and within half a turn or ten lengths of the written one."""
    reach = 10 * scale if link.type == "slide" else math.pi
    position = link.ref + random.uniform(-reach, reach)
    low, high = link.joint.range or (position, position)
    return random.uniform(low, high) if high - low < 2 * reach else min(max(position, low), high)
