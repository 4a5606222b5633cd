"""Tendons and equality constraints."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.formats.compiled.joints import interval, spring
from certify.formats.compiled.shapes import point_mount
from certify.formats.compiled.skeleton import Skeleton, word
from certify.mechanism.model import Mount, Part, Value

LAYER = "constraints"
TENDON_FIELDS = (
    ("damping", "tendon_damping", ""),
    ("damping polynomial", "tendon_dampingpoly", ""),
    ("armature", "tendon_armature", ""),
    ("friction loss", "tendon_frictionloss", ""),
)
_LIMIT = (
    ("limit margin", "tendon_margin", ""),
    ("limit solref", "tendon_solref_lim", ""),
    ("limit solimp", "tendon_solimp_lim", ""),
)
_FRICTION = (
    ("friction solref", "tendon_solref_fri", ""),
    ("friction solimp", "tendon_solimp_fri", ""),
)
_EQUALITY = (("active", "eq_active0", ""), ("solref", "eq_solref", ""), ("solimp", "eq_solimp", ""))


def tendons(skeleton: Skeleton) -> tuple[Part, ...]:
    return tuple(_tendon(skeleton, tendon) for tendon in range(skeleton.model.ntendon))


def _tendon(skeleton: Skeleton, tendon: int) -> Part:
    type_ = word(mujoco.mjtTendon, skeleton["tendon_type"][tendon])
    unit, limited = "m" if type_ == "spatial" else "", skeleton["tendon_limited"][tendon]
    values = {"range": interval(LAYER, limited, skeleton["tendon_range"][tendon], unit, "position")}
    if limited:
        values |= skeleton.values(LAYER, tendon, _LIMIT)
    values |= skeleton.values(LAYER, tendon, TENDON_FIELDS)
    if skeleton["tendon_frictionloss"][tendon]:
        values |= skeleton.values(LAYER, tendon, _FRICTION)
    values |= {q: v._replace(layer=LAYER) for q, v in spring(skeleton, "tendon", tendon).items()}
    rest = skeleton["tendon_lengthspring"][tendon]
    if "spring yield" in values:
        values["spring rest"] = Value(LAYER, tuple(rest), unit, "position")
    if type_ == "spatial":
        values["pulls only"] = Value(LAYER, str(rest[0] == 0 < rest[1]).lower())
    capped, forces = (
        skeleton["tendon_actfrclimited"][tendon],
        skeleton["tendon_actfrcrange"][tendon],
    )
    values["effort"] = interval("actuation", capped, forces, "", "signed")

    first = skeleton["tendon_adr"][tendon]
    wraps = range(first, first + skeleton["tendon_num"][tendon])
    name, source = skeleton.name("tendon", tendon), skeleton.source("tendon", tendon)
    part = Part("tendon", name, LAYER, type_, values, source=source)
    if type_ == "fixed":
        terms: dict[int, float] = {}
        for wrap in wraps:
            link = skeleton.link_of_joint[skeleton["wrap_objid"][wrap]]
            terms[link] = terms.get(link, 0.0) + skeleton["wrap_prm"][wrap]
        values["coefficients"] = Value(LAYER, tuple(terms.values()), "", "law")
        return replace(part, refs=tuple(("joint", link) for link in terms))
    steps = {word(mujoco.mjtWrap, skeleton["wrap_type"][wrap]) for wrap in wraps}
    if "spool" in steps:
        skeleton.unsupported.append((LAYER, f"tendon {name!r} winds on a spool"))
    if rubs := any(skeleton["wrap_capstan"][wrap] for wrap in wraps):
        values |= skeleton.values(LAYER, tendon, [("tension reference", "tendon_tensionref", "")])
    turned = None if rubs or "pulley" in steps else _routed(skeleton, part, wraps[::-1])
    return replace(_routed(skeleton, part, wraps), turned=turned)


def _routed(skeleton: Skeleton, part: Part, wraps: range) -> Part:
    """Add a spatial tendon's path."""
    values, mounts, path = dict(part.values), [], []
    for number, wrap in enumerate(wraps, 1):
        step = word(mujoco.mjtWrap, skeleton["wrap_type"][wrap])
        target, parameter = skeleton["wrap_objid"][wrap], skeleton["wrap_prm"][wrap]
        label = f"step {number}"
        path.append(step)
        values[f"{label} capstan"] = Value(LAYER, (skeleton["wrap_capstan"][wrap],))
        if step == "pulley":
            values[f"{label} divisor"] = Value(LAYER, (parameter,))
        elif step == "site":
            mounts.append(point_mount(LAYER, label, *skeleton.frame("site", target)))
        else:
            link, frame = skeleton.frame("geom", target)
            values[f"{label} radius"] = Value(LAYER, (skeleton["geom_size"][target][0],), "m")
            axis = frame[:3, 2][None] if step != "sphere" else np.zeros((0, 3))
            mounts.append(Mount(LAYER, label, link, frame[:3, 3], axis, "lines"))
            if step != "spool" and parameter >= 0:
                side = skeleton.frame("site", round(parameter))
                mounts.append(point_mount(LAYER, f"{label} side", *side))
    values["path"] = Value(LAYER, " ".join(path))
    return replace(part, values=values, mounts=tuple(mounts))


def equalities(skeleton: Skeleton) -> tuple[Part, ...]:
    parts = []
    for index in range(skeleton.model.neq):
        type_ = word(mujoco.mjtEq, skeleton["eq_type"][index])
        name, source = skeleton.name("equality", index), skeleton.source("equality", index)
        values = skeleton.values(LAYER, index, _EQUALITY)
        part = Part("equality", name, LAYER, type_, values, source=source)
        if type_ in ("connect", "weld"):
            part = _attachment(skeleton, index, part)
        elif type_ in ("joint", "tendon"):
            part = _coupling(skeleton, index, part)
        else:
            skeleton.unsupported.append((LAYER, f"equality {name!r} is of type {type_}"))
        parts.append(part)
    return tuple(parts)


def _attachment(skeleton: Skeleton, index: int, part: Part) -> Part:
    data = skeleton["eq_data"][index]
    ends = [skeleton["eq_obj1id"][index], skeleton["eq_obj2id"][index]]
    if word(mujoco.mjtObj, skeleton["eq_objtype"][index]) == "site":
        frames = [skeleton.frame("site", site) for site in ends]
    else:
        local = [spatial.pose(position=data[:3]), spatial.pose(position=data[3:6])]
        if part.type == "weld":
            local = [spatial.pose(spatial.rotation_of(data[6:10]), data[3:6]), local[0]]
        placed = [skeleton.bodies[body] for body in ends]
        frames = [(b.link, b.link_from_body @ own) for b, own in zip(placed, local, strict=True)]

    def between(first: tuple[int, spatial.Array], second: tuple[int, spatial.Array]) -> Part:
        values = dict(part.values)
        if part.type == "weld":
            values["torque scale"] = Value(LAYER, (data[10],), "m")
            first_from_second = first[1][:3, :3] @ second[1][:3, :3].T
            held = tuple(first_from_second.ravel().tolist())
            values["relative orientation"] = Value(LAYER, held, "", "law")
        mounts = point_mount(LAYER, "first anchor", *first), point_mount(LAYER, "anchor", *second)
        return replace(part, values=values, mounts=mounts)

    return replace(between(*frames), turned=between(*frames[::-1]))


def _coupling(skeleton: Skeleton, index: int, part: Part) -> Part:
    """y = a0 + a1 (x - x0) + ... + a4 (x - x0)^4, stored as a0 to a4 and then x0."""
    ends = [end for end in (skeleton["eq_obj1id"][index], skeleton["eq_obj2id"][index]) if end >= 0]
    if part.type == "joint":
        refs = tuple(("joint", skeleton.link_of_joint[end]) for end in ends)
        starts = [skeleton["qpos0"][skeleton["jnt_qposadr"][end]] for end in ends]
    else:
        refs = tuple(("tendon", end) for end in ends)
        starts = [skeleton["tendon_length0"][end] for end in ends]

    def law(*numbers: float) -> dict[str, Value]:
        return {**part.values, "coupling": Value(LAYER, numbers, "", "law")}

    constant, slope, *higher = skeleton["eq_data"][index][:5]
    constant += starts[0]
    if len(ends) == 1:
        return replace(part, refs=refs, values=law(constant, 0.0, 0.0, 0.0, 0.0, 0.0))
    turned = None
    if abs(slope) == 1 and not any(higher):  # With any other slope, the softness would change.
        turned = replace(part, refs=refs[::-1], values=law(starts[1], slope, *higher, constant))
    return replace(part, refs=refs, values=law(constant, slope, *higher, starts[1]), turned=turned)
