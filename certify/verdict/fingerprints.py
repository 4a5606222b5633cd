"""A digest of what a difference stands for, where its values do not show all of that.

"Geom tail is only in B" does not give the geom's size, and a mesh is shown by its bounds alone.
Without the digest, accepting such a difference would accept any later edit of the part.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from certify import files
from certify.core.alignment import Alignment, View
from certify.core.kernel.obligations import Finding
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Ref
from certify.report.model import Difference

#: The fields in which a gap ends the comparison of a part. The empty one is a missing part.
_ENDS_COMPARISON = ("", "type", "refs")

#: Numbers are cut to this, so that another machine's last digits give the same digest.
_DIGITS, _NOISE = 6, 1e-12


def with_digest(difference: Difference, alignment: Alignment) -> Difference:
    content: list[object] = []
    for failure in difference.failures:
        content += _unshown(failure, alignment.pair.a, failure.a)
        content += _unshown(failure, alignment.pair.b, failure.b)
    if not difference.failures and alignment.has_extra_joints:
        content += [*_of_extras(alignment.a), *_of_extras(alignment.b)]
    if not content:
        return difference
    return replace(difference, digest=files.sha256(json.dumps(content).encode())[:16])


def _unshown(failure: Finding, robot: Mechanism, ref: Ref | None) -> Iterator[object]:
    field = failure.gap.field
    if ref is None:
        return
    if ref.kind in ("link", "joint"):
        if field in _ENDS_COMPARISON:
            yield _of_link(robot, robot.links[ref.number])
        return
    part = robot[ref]
    if field in _ENDS_COMPARISON:
        yield _of_part(robot, part)
    elif field == "mounts":
        if np.isinf(failure.gap.size) or any(mount.holds_points for mount in part.mounts):
            yield _of_mounts(robot, part)
    elif field == "collides" and robot.collides is not None:
        yield sorted(
            robot.geoms[index].name for index in np.flatnonzero(robot.collides[ref.number])
        )
    elif isinstance(value := getattr(part, field, None), np.ndarray):
        yield _plain(value)


def _of_extras(view: View) -> Iterator[object]:
    """The links that the other robot lacks, and the parts that were left out with them."""
    robot = view.read
    for index in view.extra:
        yield _of_link(robot, robot.links[index])
    for ref, part in robot.all_parts():
        if ref.kind != "joint" and ref not in view.placing.parts:
            yield _of_part(robot, part)


def _of_link(robot: Mechanism, link: Link) -> object:
    inertia = link.inertia
    numbers = link.parent_from_link, link.axis, link.ref, inertia.mass, inertia.com, inertia.tensor
    return [*map(_plain, numbers), _of_part(robot, link.joint)]


def _of_part(robot: Mechanism, part: Part) -> object:
    values = {x.label: _plain(x.value) for x in part.readings() if x.value is not None}
    targets = [robot[ref].name for ref in part.refs]
    return [part.type, sorted(values.items()), targets, _of_mounts(robot, part)]


def _of_mounts(robot: Mechanism, part: Part) -> object:
    return [
        [robot.links[mount.link].name, _plain(mount.point), _plain(mount.vectors)]
        for mount in part.mounts
    ]


def _plain(value: object) -> str:
    if value is None or isinstance(value, str):
        return str(value)
    numbers = np.ravel(np.asarray(value, dtype=float)).tolist()
    return " ".join(f"{x:.{_DIGITS}g}" if abs(x) > _NOISE else "0" for x in numbers)
