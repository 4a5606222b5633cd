"""Offsets that only tendons and equalities fix, as for two round wheels geared together."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator

import numpy as np

from certify.core.gauge import apply
from certify.core.gauge.witness import Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.parts import SCALAR_JOINTS, Equality
from certify.core.model.pins import pins_of
from certify.spatial import Array

_MAX_JOINTS = 8

#: Newton's method on a polynomial of low degree: its rounds, and the step of its differences.
_ROUNDS, _STEP = 5, 1e-6


def joints_behind(mechanism: Mechanism, ref: Ref) -> set[int]:
    """The hinges and slides in whose coordinates a part is written."""
    if ref.kind == "joint":
        return {ref.number} if mechanism[ref].type in SCALAR_JOINTS else set()
    return {joint for target in mechanism[ref].refs for joint in joints_behind(mechanism, target)}


def mending_offsets(
    pair: Comparison, failures: Iterable[Finding], free: Container[int], tolerance: float
) -> Iterator[dict[int, float]]:
    """Offsets for a few `free` joints, fewest first, with which every coupling would hold."""
    involved = {
        joint
        for ref, _, gap in failures
        if gap.fitted and ref and ref.kind in ("tendon", "equality", "actuator")
        for joint in joints_behind(pair.a, ref)
    }
    movable = sorted(n for n in involved if n in pair.witness.links and n in free)[:_MAX_JOINTS]
    for count in sorted({1, 2, len(movable)} & set(range(1, len(movable) + 1))):
        for joints in itertools.combinations(movable, count):
            offsets = _solved(pair, joints)
            if np.abs(_misfits(pair, joints, offsets)).max() < tolerance:
                yield dict(zip(joints, offsets.tolist(), strict=True))


def _solved(pair: Comparison, joints: tuple[int, ...]) -> Array:
    offsets = np.array([pair.witness.links[joint].offset for joint in joints])
    for _ in range(_ROUNDS):
        misfit = _misfits(pair, joints, offsets)
        if np.abs(misfit).max() < 1e-13:
            break
        nudged = [_misfits(pair, joints, offsets + _STEP * unit) for unit in np.eye(len(joints))]
        slopes = (np.array(nudged) - misfit).T / _STEP
        offsets = offsets - np.linalg.lstsq(slopes, misfit, rcond=_STEP)[0]
    return offsets


def _misfits(pair: Comparison, joints: tuple[int, ...], offsets: Array) -> Array:
    links = dict(pair.witness.links)
    for joint, offset in zip(joints, offsets.tolist(), strict=True):
        links[joint] = links[joint]._replace(offset=offset)
    witness, misfits = Witness(links, pair.witness.parts), [0.0]
    for ref, entry in witness.parts.items():
        if joints_behind(pair.a, ref).isdisjoint(joints):
            continue
        part_a, part_b = apply.part_of(witness, pair.a, ref), pair.b[Ref(ref.kind, entry.b)]
        if part_a.type != part_b.type or sorted(part_a.refs) != sorted(part_b.refs):
            continue
        if isinstance(part_a, Equality) and isinstance(part_b, Equality):
            if part_a.coupling and part_b.coupling:
                coupling_a = apply.expanded_about(part_a.coupling, part_b.coupling[-1])
                misfits += np.subtract(coupling_a, part_b.coupling).tolist()
        elif part_a.type in ("fixed", "tendon"):
            pins_a, pins_b = pins_of(part_a), pins_of(part_b)
            misfits += [pins_a[name] - pins_b[name] for name in pins_a if name in pins_b]
    return np.array(misfits)
