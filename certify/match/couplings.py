"""Offsets that only tendons and equalities fix, as for two round wheels geared together."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from certify.gauge.laws import coupling_law
from certify.gauge.witness import Witness
from certify.mechanism.landmarks import Landmarks, pin_of
from certify.mechanism.model import SCALAR_JOINTS, Mechanism, Ref
from certify.spatial import Array
from certify.verify.comparison import Comparison
from certify.verify.obligations import Finding

_MAX_JOINTS = 8


def joints_behind(mechanism: Mechanism, ref: Ref) -> set[int]:
    """The hinges and slides in whose coordinates a part is written."""
    if ref[0] == "joint":
        return {ref[1]} if mechanism[ref].type in SCALAR_JOINTS else set()
    return {joint for other in mechanism[ref].refs for joint in joints_behind(mechanism, other)}


def mending_offsets(
    pair: Comparison, marks: list[Landmarks], failures: list[Finding], tolerance: float
) -> Iterator[dict[int, float]]:
    """Offsets for a few unpinned joints, fewest first, with which every coupling would hold."""
    involved = {
        joint
        for f in failures
        if f.gap.fitted and f.a and f.a[0] in ("tendon", "equality", "actuator")
        for joint in joints_behind(pair.a, f.a)
    }
    free = sorted(
        joint for joint in involved if joint in pair.witness.links and not marks[0].pins[joint]
    )[:_MAX_JOINTS]
    for count in sorted({1, 2, len(free)} & set(range(1, len(free) + 1))):
        for joints in itertools.combinations(free, count):
            offsets = np.array([pair.witness.links[joint].offset for joint in joints])
            for _ in range(5):
                misfit = _misfits(pair, joints, offsets)
                if np.abs(misfit).max() < 1e-13:
                    break
                slopes = np.array(
                    [
                        _misfits(pair, joints, offsets + 1e-6 * unit) - misfit
                        for unit in np.eye(count)
                    ]
                ).T
                offsets = offsets - np.linalg.lstsq(slopes / 1e-6, misfit, rcond=1e-6)[0]
            if np.abs(_misfits(pair, joints, offsets)).max() < tolerance:
                yield dict(zip(joints, offsets.tolist(), strict=True))


def _misfits(pair: Comparison, joints: tuple[int, ...], offsets: Array) -> Array:
    links = pair.witness.links | {
        j: pair.witness.links[j]._replace(offset=o)
        for j, o in zip(joints, offsets.tolist(), strict=True)
    }
    witness, misfits = Witness(links, pair.witness.parts), [0.0]
    for ref, entry in witness.parts.items():
        part, other = pair.a[ref], pair.b[ref[0], entry.b]
        part = part.turned if entry.turned and part.turned else part
        if (
            joints_behind(pair.a, ref).isdisjoint(joints)
            or part.type != other.type
            or not all(map(witness.image, part.refs))
        ):
            continue
        if "coupling" in part.values:
            y, x = [*(witness.coordinate(pair.a, pair.b, r) for r in part.refs), (1, 0.0)][:2]
            *theirs, about = other.numbers("coupling")
            misfits += np.subtract(
                coupling_law(part.numbers("coupling"), y, x, about), theirs
            ).tolist()
        elif part.type in ("fixed", "tendon"):
            sign, offset = witness.coordinate(
                pair.a, pair.b, ref if part.type == "fixed" else part.refs[0]
            )
            own, theirs_ = pin_of(part), pin_of(other)
            misfits += [
                sign * own[name] + offset - theirs_[name] for name in own if name in theirs_
            ]
    return np.array(misfits)
