"""Tendons and equality constraints."""

from __future__ import annotations

from dataclasses import replace

import mujoco

from certify import spatial
from certify.core.model.layers import Layer
from certify.core.model.part import NO_VECTORS, Mount, Ref
from certify.core.model.parts import Equality, Tendon
from certify.formats.compiled import versions
from certify.formats.compiled.joints import with_spring
from certify.formats.compiled.shapes import point_mount
from certify.formats.compiled.skeleton import Skeleton, word

LAYER = Layer.CONSTRAINTS


def tendons(skeleton: Skeleton) -> tuple[Tendon, ...]:
    return tuple(_tendon(skeleton, tendon) for tendon in range(skeleton.model.ntendon))


def _tendon(skeleton: Skeleton, tendon: int) -> Tendon:
    bounds = skeleton.interval("tendon_limited", "tendon_range", tendon)
    friction = skeleton["tendon_frictionloss"][tendon]
    part = Tendon(
        name=skeleton.name("tendon", tendon),
        source=skeleton.source("tendon", tendon),
        type="fixed" if versions.is_fixed_tendon(skeleton.model, tendon) else "spatial",
        range=bounds,
        limit_margin=skeleton["tendon_margin"][tendon] if bounds else None,
        limit_solref=skeleton.numbers("tendon_solref_lim", tendon) if bounds else None,
        limit_solimp=skeleton.numbers("tendon_solimp_lim", tendon) if bounds else None,
        damping=skeleton["tendon_damping"][tendon],
        damping_polynomial=skeleton.numbers("tendon_dampingpoly", tendon),
        armature=skeleton["tendon_armature"][tendon],
        friction_loss=friction,
        friction_solref=skeleton.numbers("tendon_solref_fri", tendon) if friction else None,
        friction_solimp=skeleton.numbers("tendon_solimp_fri", tendon) if friction else None,
        effort=skeleton.interval("tendon_actfrclimited", "tendon_actfrcrange", tendon),
    )
    part = with_spring(part, skeleton, "tendon", tendon)
    rest = skeleton.numbers("tendon_lengthspring", tendon)
    if part.has_spring:
        part = replace(part, spring_rest=rest)
    first = skeleton["tendon_adr"][tendon]
    wraps = range(first, first + skeleton["tendon_num"][tendon])
    if part.type == "fixed":
        return _summed(skeleton, part, wraps)
    part = replace(part, pulls_only=versions.CABLES_ONLY_PULL and rest[0] == 0 < rest[1])
    steps = {word(mujoco.mjtWrap, skeleton["wrap_type"][wrap]) for wrap in wraps}
    for step in sorted(steps - {"site", "pulley", "sphere", "cylinder"}):
        skeleton.cannot_compare(LAYER, f"tendon {part.name!r} winds on a {step}")
    if rubs := any(skeleton["wrap_capstan"][wrap] for wrap in wraps):
        part = replace(part, tension_reference=skeleton["tendon_tensionref"][tendon])
    turned = None if rubs or "pulley" in steps else _routed(skeleton, part, wraps[::-1])
    return replace(_routed(skeleton, part, wraps), turned=turned)


def _summed(skeleton: Skeleton, part: Tendon, wraps: range) -> Tendon:
    """Add a fixed tendon's joints."""
    terms: dict[Ref, float] = {}
    for wrap in wraps:
        joint = Ref("joint", skeleton.link_of_joint[skeleton["wrap_objid"][wrap]])
        terms[joint] = terms.get(joint, 0.0) + skeleton["wrap_prm"][wrap]
    return replace(part, refs=tuple(terms), coefficients=tuple(terms.values()))


def _routed(skeleton: Skeleton, part: Tendon, wraps: range) -> Tendon:
    """Add a spatial tendon's path."""
    mounts, path, capstans, divisors, radii = [], [], {}, {}, {}
    for number, wrap in enumerate(wraps, 1):
        step = word(mujoco.mjtWrap, skeleton["wrap_type"][wrap])
        target, parameter = skeleton["wrap_objid"][wrap], skeleton["wrap_prm"][wrap]
        label = f"step {number}"
        path.append(step)
        capstans[number] = skeleton["wrap_capstan"][wrap]
        if step == "pulley":
            divisors[number] = parameter
        elif step == "site":
            mounts.append(point_mount(LAYER, label, *skeleton.frame("site", target)))
        else:
            link, frame = skeleton.frame("geom", target)
            radii[number] = skeleton["geom_size"][target][0]
            axis = frame[:3, 2][None] if step != "sphere" else NO_VECTORS
            mounts.append(Mount(LAYER, label, link, frame[:3, 3], axis, "lines"))
            if step != "spool" and parameter >= 0:
                side = skeleton.frame("site", round(parameter))
                mounts.append(point_mount(LAYER, f"{label} side", *side))
    return replace(
        part,
        mounts=tuple(mounts),
        path=" ".join(path),
        capstans=capstans,
        divisors=divisors,
        radii=radii,
    )


def equalities(skeleton: Skeleton) -> tuple[Equality, ...]:
    return tuple(_equality(skeleton, index) for index in range(skeleton.model.neq))


def _equality(skeleton: Skeleton, index: int) -> Equality:
    part = Equality(
        name=skeleton.name("equality", index),
        source=skeleton.source("equality", index),
        type=word(mujoco.mjtEq, skeleton["eq_type"][index]),
        active=bool(skeleton["eq_active0"][index]),
        solref=skeleton.numbers("eq_solref", index),
        solimp=skeleton.numbers("eq_solimp", index),
    )
    if part.type in ("connect", "weld"):
        return _attachment(skeleton, index, part)
    if part.type in ("joint", "tendon"):
        return _coupling(skeleton, index, part)
    skeleton.cannot_compare(LAYER, f"equality {part.name!r} is of type {part.type}")
    return part


def attached_bodies(skeleton: Skeleton, index: int) -> list[int]:
    """The bodies that a connect or a weld holds together. Other equalities hold none."""
    if word(mujoco.mjtEq, skeleton["eq_type"][index]) not in ("connect", "weld"):
        return []
    ends = [skeleton["eq_obj1id"][index], skeleton["eq_obj2id"][index]]
    on_sites = word(mujoco.mjtObj, skeleton["eq_objtype"][index]) == "site"
    return [skeleton["site_bodyid"][site] for site in ends] if on_sites else ends


def _attachment(skeleton: Skeleton, index: int, part: Equality) -> Equality:
    data = skeleton["eq_data"][index]
    ends = [skeleton["eq_obj1id"][index], skeleton["eq_obj2id"][index]]
    if word(mujoco.mjtObj, skeleton["eq_objtype"][index]) == "site":
        frames = [skeleton.frame("site", site) for site in ends]
    else:
        local = [spatial.pose(position=data[:3]), spatial.pose(position=data[3:6])]
        if part.type == "weld":
            local = [spatial.pose(spatial.rotation_of(data[6:10]), data[3:6]), local[0]]
        placed = [skeleton.bodies[body] for body in ends]
        frames = [
            (body.link, body.link_from_body @ body_from_anchor)
            for body, body_from_anchor in zip(placed, local, strict=True)
        ]

    def between(first: tuple[int, spatial.Array], second: tuple[int, spatial.Array]) -> Equality:
        mounts = point_mount(LAYER, "first anchor", *first), point_mount(LAYER, "anchor", *second)
        if part.type == "connect":
            return replace(part, mounts=mounts)
        first_from_second = first[1][:3, :3] @ second[1][:3, :3].T
        held = tuple(first_from_second.ravel().tolist())
        return replace(part, mounts=mounts, torque_scale=data[10], relative_orientation=held)

    return replace(between(*frames), turned=between(*frames[::-1]))


def _coupling(skeleton: Skeleton, index: int, part: Equality) -> Equality:
    ends = [end for end in (skeleton["eq_obj1id"][index], skeleton["eq_obj2id"][index]) if end >= 0]
    if part.type == "joint":
        refs = tuple(Ref("joint", skeleton.link_of_joint[end]) for end in ends)
        starts = [skeleton["qpos0"][skeleton["jnt_qposadr"][end]] for end in ends]
    else:
        refs = tuple(Ref("tendon", end) for end in ends)
        starts = [skeleton["tendon_length0"][end] for end in ends]
    constant, slope, *higher = skeleton["eq_data"][index][:5]
    constant += starts[0]
    if len(ends) == 1:
        return replace(part, refs=refs, coupling=(constant, 0.0, 0.0, 0.0, 0.0, 0.0))
    turned = None
    if abs(slope) == 1 and not any(higher):  # With any other slope, the softness would change.
        turned = replace(part, refs=refs[::-1], coupling=(starts[1], slope, *higher, constant))
    return replace(part, refs=refs, coupling=(constant, slope, *higher, starts[1]), turned=turned)
