"""Canonical directions for parts, and the key that orders them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from certify.core.gauge import apply
from certify.core.gauge.witness import PartMap, Witness
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import AnyPart, Mount, Part, Ref
from certify.core.model.parts import Actuator, Equality, Tendon
from certify.core.model.quantities import UNLIMITED, Rule, numbers_of, words_of
from certify.formats.canonical.order import OBLIQUE, compare, side

_NOISE = 1e-12


def direct(witness: Witness, mechanism: Mechanism, ref: Ref, may_turn: bool = True) -> Part:
    """Put a part's canonical directions into the witness, and return the part so restated.

    Gears, leading coefficients and gains become positive, and a servo's bias zero. The witness must
    already hold the parts that this one refers to.
    """
    if ref.kind == "joint":
        return tidied(apply.part_of(witness, mechanism, ref))
    witness.parts[ref] = PartMap(0)
    part = tidied(apply.part_of(witness, mechanism, ref))
    if isinstance(part, Tendon) and part.coefficients:
        witness.parts[ref] = PartMap(0, _sign_of(list(part.coefficients)))
    elif isinstance(part, Actuator):
        _direct_actuator(witness, mechanism, ref, part)
    elif may_turn and mechanism[ref].turned:
        witness.parts[ref] = PartMap(0, turned=True)
        turned = tidied(apply.part_of(witness, mechanism, ref))
        witness.parts[ref] = PartMap(0, turned=compare(lambda: key(part), lambda: key(turned)) > 0)
    else:
        return part
    return tidied(apply.part_of(witness, mechanism, ref))


def _direct_actuator(witness: Witness, mechanism: Mechanism, ref: Ref, part: Actuator) -> None:
    """`part` is the actuator with its own directions unchanged."""
    if part.model == "rigid":
        return
    signed = [mount.vectors @ OBLIQUE for mount in part.mounts if mount.form == "signed"]
    directions = [*np.concatenate([[], *signed]).tolist(), *part.site_gears.values()]
    sign = _sign_of([part.gear] if part.gear is not None else directions)
    witness.parts[ref] = PartMap(0, sign)
    length, written = apply.coordinate(witness, mechanism, ref), mechanism.actuators[ref.number]
    if part.wraps or not (written.gain and written.bias):
        witness.parts[ref] = PartMap(0, sign, sign, length.offset)
        return
    gain, _ = apply.force_law(written.gain, written.bias, length, PartMap(0).control)
    entry = PartMap(0, sign, _sign_of(list(gain[::-1])))
    gain, bias = apply.force_law(written.gain, written.bias, length, entry.control)
    offset = next((b / g for g, b in zip(gain[::-1], bias[::-1], strict=True) if g), 0.0)
    witness.parts[ref] = entry._replace(control_offset=offset)


def tidied(part: AnyPart) -> AnyPart:
    """One spelling for what a restated part leaves open. Mounts on other links are dropped."""
    mounts = tuple(_tidied(mount) for mount in part.mounts if mount.link != apply.UNPAIRED)
    changes: dict[str, object] = {"mounts": mounts}
    if isinstance(part, Tendon) and part.coefficients:
        terms = sorted(zip(part.refs, part.coefficients, strict=True))
        changes["refs"], changes["coefficients"] = zip(*terms, strict=True)
    if isinstance(part, Equality) and part.coupling:
        changes["coupling"] = apply.expanded_about(part.coupling, 0.0)
    return part.changed(**changes)


def _tidied(mount: Mount) -> Mount:
    if mount.form == "plane":
        return replace(mount, point=mount.vectors[0] * (mount.vectors[0] @ mount.point))
    if mount.form == "lines":
        vectors = np.array([side(vector) * vector for vector in mount.vectors]).reshape(-1, 3)
        return replace(mount, vectors=vectors)
    return mount


def _sign_of(numbers: list[float]) -> int:
    return next((1 if number > 0 else -1 for number in numbers if abs(number) > _NOISE), 1)


def key(part: Part) -> Iterator[str | float]:
    """Everything about a restated part but its name."""
    yield from (part.kind, part.type)
    yield from (-float(ref.number) for ref in part.refs)
    for mount in part.mounts:
        yield from _key_of(mount)
    for reading in sorted(part.readings(), key=lambda reading: reading.label):
        if reading.value is None:
            yield from (reading.label, UNLIMITED) if reading.declared.absent == UNLIMITED else ()
            continue
        yield reading.label
        if reading.declared.rule is Rule.EXACT or isinstance(reading.value, str):
            yield words_of(reading.value)
        elif reading.declared.rule is not Rule.POSE:
            yield from numbers_of(reading.value)
    for role in sorted(part.groups):
        yield role
        yield from sorted(float(ref.number) for ref in part.groups[role])


def _key_of(mount: Mount) -> Iterator[str | float]:
    yield from (mount.label, -float(mount.link))
    yield from () if mount.point is None else mount.point.tolist()
    if mount.holds_points:
        directions = np.array([OBLIQUE, np.roll(OBLIQUE, 1), -np.roll(OBLIQUE, 2)])
        yield from np.max(mount.vectors @ directions.T, axis=0).tolist()
    elif mount.form == "lines":
        yield from np.ravel(sorted(mount.vectors.tolist(), key=OBLIQUE.dot)).tolist()
    else:
        yield from mount.vectors.ravel().tolist()
