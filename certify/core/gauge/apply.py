"""What a change of conventions does to a mechanism. This is stated here and nowhere else.

The kernel compares B with A carried across a witness, and the canonical form is a mechanism
carried across a witness that was chosen for it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certify import spatial
from certify.core.gauge.witness import Affine, PartMap, Witness
from certify.core.model.link import Link
from certify.core.model.mechanism import OPTIONS, PART_KINDS, Mechanism
from certify.core.model.part import AnyPart, Mount, Part, Ref
from certify.core.model.parts import Actuator, Equality, Tendon
from certify.core.model.quantities import Numbers, Rule
from certify.spatial import Array

#: The number of a link or a part to which the witness gives no counterpart.
UNPAIRED = -1

_UNCHANGED = PartMap(UNPAIRED)


def apply(witness: Witness, mechanism: Mechanism) -> Mechanism:
    """A mechanism in the conventions of a witness that numbers all its links and parts anew."""
    links = sorted(witness.links, key=lambda index: witness.links[index].b)
    order = {
        kind: sorted(
            (Ref(kind, number) for number in range(len(mechanism.parts(kind)))),
            key=lambda ref: witness.parts[ref].b,
        )
        for kind in PART_KINDS
    }
    geoms = [ref.number for ref in order["geom"]]
    gravity, collides = mechanism.gravity, mechanism.collides
    return mechanism.with_parts(
        {kind: [part_of(witness, mechanism, ref) for ref in refs] for kind, refs in order.items()},
        links=tuple(link_of(witness, mechanism, index) for index in links),
        options=carried(witness, mechanism, OPTIONS, mechanism.options),
        gravity=None if gravity is None else witness.links[0].rotation @ gravity,
        collides=None if collides is None else collides[np.ix_(geoms, geoms)],
        bodies=(),
        digests=(),
    )


def link_of(witness: Witness, mechanism: Mechanism, index: int) -> Link:
    """A link in its new frame. The witness must keep the origin on a hinge's axis."""
    link, entry = mechanism.links[index], witness.links[index]
    return replace(
        link,
        parent=witness.links[link.parent].b if index else -1,
        joint=carried(witness, mechanism, Ref("joint", index), link.joint),
        parent_from_link=pose_of(witness, mechanism, index, link.parent_from_link),
        axis=axis_of(witness, mechanism, index),
        ref=entry.position.of(link.ref),
        inertia=link.inertia.moved(entry.b_from_a),
        anchor_in_body=spatial.ORIGIN,
    )


def pose_of(witness: Witness, mechanism: Mechanism, index: int, parent_from_link: Array) -> Array:
    """A pose of a link in its parent, between their new frames."""
    if index == 0:
        return spatial.EYE4
    above = _frame(witness, mechanism.links[index].parent)
    pose: Array = above @ parent_from_link @ spatial.inverse(_frame(witness, index))
    return pose


def axis_of(witness: Witness, mechanism: Mechanism, index: int) -> Array:
    entry = witness.links[index]
    axis: Array = entry.sign * (entry.rotation @ mechanism.links[index].axis)
    return axis


def part_of(witness: Witness, mechanism: Mechanism, ref: Ref) -> Part:
    """A part in the new conventions, written from the end that the witness names."""
    part = mechanism[ref]
    if part.turned and witness.parts.get(ref, _UNCHANGED).turned:
        part = part.turned
    return carried(witness, mechanism, ref, part)


def carried(witness: Witness, mechanism: Mechanism, ref: Ref, part: AnyPart) -> AnyPart:
    """`part`, which stands at `ref`, in the new conventions."""
    length = coordinate(witness, mechanism, ref)
    control = witness.parts.get(ref, _UNCHANGED).control
    by_rule = {
        Rule.SIGNED: length.linear,
        Rule.POSITION: length,
        Rule.CONTROL: control,
        Rule.RATE: control.linear,
    }
    changes = _laws(witness, mechanism, part, length, control)
    for declared in part.quantities:
        if declared.rule is Rule.FIXED or declared.rule is Rule.EXACT:
            continue
        value = getattr(part, declared.field)
        if value is not None and declared.rule is Rule.POSE:
            link = ref.number if ref.kind == "joint" else part.refs[0].number
            changes[declared.field] = pose_of(witness, mechanism, link, value)
        elif value and declared.rule in by_rule:
            changes[declared.field] = _along(by_rule[declared.rule], value)
    return part.changed(
        **changes,
        mounts=tuple(mount_of(witness, mount, length.sign) for mount in part.mounts),
        refs=tuple(_image(witness, target) for target in part.refs),
        groups={
            role: frozenset(_image(witness, member) for member in members)
            for role, members in part.groups.items()
        },
        turned=None,
    )


def coordinate(witness: Witness, mechanism: Mechanism, ref: Ref) -> Affine:
    """The change of a joint's position, or of a tendon's or an actuator's length."""
    if ref.kind == "joint":
        entry = witness.links.get(ref.number)
        return Affine() if entry is None else entry.position
    sign, part = witness.parts.get(ref, _UNCHANGED).sign, mechanism[ref]
    offset = 0.0
    for weight, target in zip(weights_of(part), part.refs, strict=False):
        change = coordinate(witness, mechanism, target)
        offset += sign * change.sign * weight * change.offset
    return Affine(sign, offset)


def weights_of(part: Part) -> Numbers:
    """The factors by which the coordinates of a part's targets add up to its length."""
    if isinstance(part, Tendon):
        return part.coefficients or ()
    if isinstance(part, Actuator) and part.gear is not None:
        return (part.gear,)
    return ()


def mount_of(witness: Witness, mount: Mount, sign: int = 1) -> Mount:
    """`sign` is the direction of the part that has the mount."""
    entry = witness.links.get(mount.link)
    if entry is None:
        return replace(mount, link=UNPAIRED)
    return moved_mount(mount, entry.b, entry.b_from_a, sign)


def moved_mount(mount: Mount, link: int, new_from_old: Array, sign: int = 1) -> Mount:
    rotation = new_from_old[:3, :3]
    vectors = mount.vectors @ rotation.T
    if mount.form == "tensor":
        vectors = rotation @ vectors
    elif mount.form == "signed":
        vectors = sign * vectors
    elif mount.holds_points:
        vectors = vectors + new_from_old[:3, 3]
    point = None if mount.point is None else spatial.apply(new_from_old, mount.point)
    return Mount(mount.layer, mount.label, link, point, vectors, mount.form)


def force_law(
    gain: Sequence[float], bias: Sequence[float], length: Affine, control: Affine
) -> tuple[Numbers, Numbers]:
    """An affine actuator's gain and bias in a new length and control. The force turns with the
    length.
    """
    g0 = control.sign * length.sign * gain[0]
    g1 = control.sign * gain[1]
    g2 = control.sign * gain[2]
    b1 = bias[1] - g1 * control.offset
    b2 = bias[2] - g2 * control.offset
    b0 = length.sign * bias[0] - g0 * control.offset - b1 * length.offset
    return (g0 - g1 * length.offset, g1, g2), (b0, b1, b2)


def expanded_about(coupling: Numbers, about: float) -> Numbers:
    """The same coupling, in powers of (x - about)."""
    *terms, centre = coupling
    step = about - centre
    shifted = (
        sum(math.comb(n, k) * terms[n] * step ** (n - k) for n in range(k, len(terms)))
        for k in range(len(terms))
    )
    return (*shifted, about)


def _laws(
    witness: Witness, mechanism: Mechanism, part: Part, length: Affine, control: Affine
) -> dict[str, Any]:
    """New values for the quantities whose rule is `LAW`."""
    targets = [coordinate(witness, mechanism, target) for target in part.refs]
    laws: dict[str, Any] = {}
    if isinstance(part, Tendon) and part.coefficients is not None:
        terms = zip(part.coefficients, targets, strict=True)
        laws["coefficients"] = tuple(length.sign * joint.sign * weight for weight, joint in terms)
    if isinstance(part, Actuator) and part.gear is not None:
        laws["gear"] = length.sign * (targets[0].sign if targets else 1) * part.gear
    if isinstance(part, Actuator) and part.gain and part.bias:
        laws["gain"], laws["bias"] = force_law(part.gain, part.bias, length, control)
    if isinstance(part, Equality) and part.coupling:
        laws["coupling"] = _coupling(part.coupling, *targets)
    if isinstance(part, Equality) and part.relative_orientation:
        first, second = (_frame(witness, mount.link)[:3, :3] for mount in part.mounts)
        held = first @ np.reshape(part.relative_orientation, (3, 3)) @ second.T
        laws["relative_orientation"] = tuple(held.ravel().tolist())
    return laws


def _coupling(coupling: Numbers, y: Affine, x: Affine | None = None) -> Numbers:
    x = x or Affine()
    constant, *terms, centre = coupling
    turned = (y.sign * x.sign**power * term for power, term in enumerate(terms, 1))
    return (y.of(constant), *turned, x.of(centre))


def _along(change: Affine, value: Any) -> Any:
    """A number, ascending numbers or a table of either, in a new coordinate."""
    if isinstance(value, dict):
        return {key: _along(change, entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return tuple(sorted(map(change.of, value)))
    return change.of(value)


def _image(witness: Witness, ref: Ref) -> Ref:
    return witness.image(ref) or Ref(ref.kind, UNPAIRED)


def _frame(witness: Witness, link: int) -> Array:
    entry = witness.links.get(link)
    return spatial.EYE4 if entry is None else entry.b_from_a
