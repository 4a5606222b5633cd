"""All obligations of a witness, gathered into residuals and failures."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.mechanism.model import SCALAR_JOINTS, Ref
from certify.verify import bodies
from certify.verify.comparison import Comparison, Gap, Gaps, parts_in_scope
from certify.verify.mounts import mount_gaps
from certify.verify.parts import part_gaps, value_gaps

OPTIONS: Ref = ("options", 0)


class Finding(NamedTuple):
    """A gap, and the parts that it lies between. The kind `link` stands for a link's own body."""

    a: Ref | None
    b: Ref | None
    gap: Gap


@dataclass
class Audit:
    """The outcome of every obligation.

    Attributes:
        residuals: The largest gap within the tolerance, by layer.
        failures: The gaps beyond it.
    """

    residuals: dict[str, float] = field(default_factory=dict)
    failures: list[Finding] = field(default_factory=list)


def audit(pair: Comparison, tolerance: float) -> Audit:
    result = Audit(dict.fromkeys(pair.layers, 0.0))
    for finding in findings(pair):
        layer, _, size = finding.gap[:3]
        if not size <= tolerance:  # Written so that NaN fails.
            result.failures.append(finding)
        elif size > result.residuals.get(layer, math.inf):
            result.residuals[layer] = float(size)
    return result


def findings(pair: Comparison) -> Iterator[Finding]:
    if fault := malformation(pair):
        yield Finding(None, None, Gap("kinematics", "map", math.inf, fault, "a gauge map"))
        return
    yield from _unpaired_links(pair)
    for index, entry in pair.witness.links.items():
        for kind, gap in link_gaps(pair, index):
            yield Finding((kind, index), (kind, entry.b), gap)
    uncovered = dict.fromkeys(parts_in_scope(pair.b, pair.layers))
    own = set(parts_in_scope(pair.a, pair.layers))
    for ref, part in pair.a.all_parts():
        image = pair.witness.image(ref)
        if ref in own and image is None:
            yield Finding(ref, None, Gap(part.layer, part.kind, math.inf, part.type, "missing"))
        elif image is not None and (ref in own or image in uncovered):
            uncovered.pop(image, None)
            yield from (Finding(ref, image, gap) for gap in part_gaps(pair, ref))
    for ref in uncovered:
        part = pair.b[ref]
        yield Finding(None, ref, Gap(part.layer, part.kind, math.inf, "missing", part.type))
    yield from _filter_findings(pair)
    yield from (Finding(OPTIONS, OPTIONS, gap) for gap in option_gaps(pair))


def link_gaps(pair: Comparison, index: int) -> Iterator[tuple[str, Gap]]:
    """The gaps of one link, each marked as its `joint`'s or the `link`'s own."""
    link, other = pair.a.links[index], pair.b.links[pair.witness.links[index].b]
    yield from (("link", gap) for gap in bodies.inertia_gaps(pair, index))
    if index == 0:
        yield from (("link", gap) for gap in bodies.gravity_gaps(pair))
        return
    yield from (("joint", gap) for gap in part_gaps(pair, ("joint", index)))
    if link.type == other.type:
        yield from (("joint", gap) for gap in bodies.joint_gaps(pair, index))


def option_gaps(pair: Comparison) -> Gaps:
    if "options" in pair.layers:
        yield from value_gaps(pair, OPTIONS, pair.a.options, pair.b.options)
        yield from mount_gaps(pair, pair.a.options, pair.b.options, 1)


def malformation(pair: Comparison) -> str | None:
    """Why the witness is no gauge map at all, or None."""
    a, b, links = pair.a, pair.b, pair.witness.links
    if 0 not in links or links[0].b != 0:
        return "the world is not paired with the world"
    images = [pair.witness.image(r) for r in (*(("joint", n) for n in links), *pair.witness.parts)]
    if len(set(images)) != len(images):
        return "two parts share a counterpart"
    for index, (other, frame, sign, offset) in links.items():
        if not (0 <= index < len(a.links) and 0 <= other < len(b.links)):
            return "a link does not exist"
        parent = links.get(a.links[index].parent)
        if index and (parent is None or parent.b != b.links[other].parent):
            return f"the parent of {a.links[index].name!r} is not kept"
        if not _is_rigid(frame):
            return f"the frame of {a.links[index].name!r} is stretched or mirrored"
        scalar = a.links[index].type in SCALAR_JOINTS
        if abs(sign) != 1 or not math.isfinite(offset) or not (scalar or (sign, offset) == (1, 0)):
            return f"the joint of {a.links[index].name!r} is rescaled"
    for (kind, index), entry in pair.witness.parts.items():
        counts = len(a.parts.get(kind, ())), len(b.parts.get(kind, ()))
        if not (0 <= index < counts[0] and 0 <= entry.b < counts[1]):
            return f"a {kind} does not exist"
        part = a.parts[kind][index]
        directed = kind == "actuator" or part.type == "fixed"
        signs = (1, -1) if directed and part.type != "body" and "so3" not in part.type else (1,)
        if entry.sign not in signs or abs(entry.control_sign) != 1:
            return f"the {kind} {part.name!r} is rescaled or reversed"
    return None


def _is_rigid(frame: spatial.Array) -> bool:
    rotation = frame[:3, :3]
    return bool(
        spatial.norm(rotation @ rotation.T - spatial.EYE3) < 1e-11
        and spatial.cross(rotation[0], rotation[1]) @ rotation[2] > 0
        and math.isfinite(spatial.norm(frame))
    )


def _unpaired_links(pair: Comparison) -> Iterator[Finding]:
    """One finding for each subtree that only one side has."""
    own, theirs = set(pair.witness.links), {entry.b for entry in pair.witness.links.values()}
    for index, link in enumerate(pair.a.links):
        if index not in own and link.parent in own:
            gap = Gap("kinematics", "link", math.inf, f"on a {link.type} joint", "missing")
            yield Finding(("link", index), None, gap)
    for index, link in enumerate(pair.b.links):
        if index not in theirs and link.parent in theirs:
            gap = Gap("kinematics", "link", math.inf, "missing", f"on a {link.type} joint")
            yield Finding(None, ("link", index), gap)


def _filter_findings(pair: Comparison) -> Iterator[Finding]:
    """The same pairs of geoms may touch. One finding for each pair of links."""
    if "contact" not in pair.layers or pair.a.collides is None or pair.b.collides is None:
        return
    paired = [(n, entry.b) for (kind, n), entry in pair.witness.parts.items() if kind == "geom"]
    own, theirs = np.array(paired, dtype=int).reshape(-1, 2).T
    allowed = pair.a.collides[np.ix_(own, own)]
    seen = set()
    for row, column in np.argwhere(allowed != pair.b.collides[np.ix_(theirs, theirs)]):
        geoms = [pair.a.parts["geom"][own[n]] for n in (row, column)]
        links = frozenset(geom.mounts[0].link for geom in geoms)
        if links not in seen:
            seen.add(links)
            partners = geoms[1].name, pair.b.parts["geom"][theirs[column]].name
            words = ("collides with", "ignores")[:: 1 if allowed[row, column] else -1]
            a, b = (f"{word} {name}" for word, name in zip(words, partners, strict=True))
            gap = Gap("contact", "collision filter", math.inf, a, b)
            yield Finding(("geom", int(own[row])), ("geom", int(theirs[row])), gap)
