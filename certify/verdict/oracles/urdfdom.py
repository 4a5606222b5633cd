"""A second reading of a URDF, by Pinocchio's own parser, held against ours.

The other checks start from our reading of the file, so they cannot see a fault in it.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from certify import spatial
from certify.core.model.layers import Feature
from certify.core.model.link import Inertia, Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.parts import Geom
from certify.core.model.quantities import ENDLESS
from certify.verdict.oracles.answers import Kept, Reading

#: Both read the same digits, so only rounding may part them.
_SAME = 1e-9

#: The least size that a collider is given, so that MuJoCo can simulate it.
_LEAST_SIZE = 1e-9

_MESH = re.compile(r"<mesh\b[^>]*?(/>|>.*?</mesh>)", re.DOTALL)


class _Claim(NamedTuple):
    """A quantity as we read it and as Pinocchio does. Gaps are relative to `scale` at least."""

    what: str
    by_certify: ArrayLike
    by_pinocchio: ArrayLike
    scale: float = 0.0

    def holds(self) -> bool:
        by_certify, by_pinocchio = (
            np.clip(side, -ENDLESS, ENDLESS) for side in (self.by_certify, self.by_pinocchio)
        )
        if by_certify.shape != by_pinocchio.shape:
            return False
        size = max(np.abs(by_pinocchio).max(), self.scale)
        return bool(np.abs(by_certify - by_pinocchio).max() <= _SAME * size)


def second_reading(source: str, mechanism: Mechanism) -> Reading:
    """Compare the tree, inertias, limits, damping, friction, mimics and primitive colliders."""
    if any(link.joint.is_piece for link in mechanism.links):
        return Reading("not read: Pinocchio gives planar and floating joints other coordinates")
    with _captured_errors() as log:
        try:
            model = pin.buildModelFromXML(source, pin.JointModelFreeFlyer(), " root")
            without_meshes = _MESH.sub('<sphere radius="1"/>', source)
            colliders = pin.buildGeomFromUrdfString(model, without_meshes, pin.COLLISION)
        except (ValueError, RuntimeError) as error:
            return Reading(f"not read: {_first_error(log) or str(error).splitlines()[-1]}")
        if complaint := _first_error(log):  # It goes on without the element that it complains of.
            return Reading(f"not read: {complaint}", kept=_kept(model, colliders, mechanism))
        mimics = list(_mimic_claims(source, mechanism))
    claims = (*_claims(model, mechanism), *_collider_claims(model, colliders, mechanism), *mimics)
    wrong = next((claim.what for claim in claims if not claim.holds()), None)
    return (
        Reading("disagrees", f"Pinocchio reads {wrong} otherwise") if wrong else Reading("agrees")
    )


@contextmanager
def _captured_errors() -> Iterator[IO[bytes]]:
    """urdfdom reports only by printing."""
    with tempfile.TemporaryFile() as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def _first_error(log: IO[bytes]) -> str | None:
    log.seek(0)
    found = re.search(r"Error: +(.*)", log.read().decode(errors="replace"))
    return found[1].strip() if found else None


def _joint_ids(model: Any, mechanism: Mechanism) -> dict[int, int]:
    """Pinocchio's joint for each link. The file's root link is on its root joint."""
    ids = {index: model.getJointId(link.joint.name) for index, link in enumerate(mechanism.links)}
    return ids | {0: 0, mechanism.bodies[1].link: 1}


def _by_name(model: Any, colliders: Any) -> dict[str, Any]:
    """Pinocchio's colliders, under the names that our reader gives them."""
    found, counts = {}, Counter[str]()
    for collider in colliders.geometryObjects:
        link = model.frames[collider.parentFrame].name
        counts[link] += 1
        found[f"{link} collision {counts[link]}"] = collider
    return found


def _kept(model: Any, colliders: Any, mechanism: Mechanism) -> Kept:
    inertias = {}
    for index, joint in _joint_ids(model, mechanism).items():
        if 0 < joint < model.njoints:
            kept = model.inertias[joint]
            inertias[index] = Inertia(kept.mass, kept.lever.copy(), kept.inertia.copy())
    names = _by_name(model, colliders)
    geoms = (index for index, geom in enumerate(mechanism.geoms) if geom.name in names)
    return Kept(inertias, frozenset(geoms))


def _claims(model: Any, mechanism: Mechanism) -> Iterator[_Claim]:
    ids = _joint_ids(model, mechanism)
    yield _Claim("the joints", sorted(set(ids.values()) - {0}), range(1, model.njoints))
    for index, link in enumerate(mechanism.links):
        if not 0 < ids[index] < model.njoints:
            continue
        inertia, length = model.inertias[ids[index]], mechanism.link_scales[index]
        moment = link.inertia.mass * link.inertia.com
        yield _Claim(f"the mass of {link.name!r}", link.inertia.mass, inertia.mass)
        what, scale = f"the centre of mass of {link.name!r}", abs(inertia.mass) * length
        yield _Claim(what, moment, inertia.mass * inertia.lever, scale)
        yield _Claim(
            f"the inertia of {link.name!r}", link.inertia.tensor, inertia.inertia, scale * length
        )
        if ids[index] > 1:
            name, placement = link.joint.name, model.jointPlacements[ids[index]].homogeneous
            yield _Claim(f"the parent of {name!r}", ids[link.parent], model.parents[ids[index]])
            yield _Claim(f"the origin of {name!r}", link.parent_from_link, placement)
        if link.is_scalar:
            yield from _joint_claims(model, model.joints[ids[index]], link, mechanism)


def _joint_claims(model: Any, joint: Any, link: Link, mechanism: Mechanism) -> Iterator[_Claim]:
    part, name, at = link.joint, repr(link.joint.name), joint.idx_v
    twist = np.concatenate([link.axis, spatial.ORIGIN])
    motion = np.ravel(joint.createData().S)
    yield _Claim(
        f"the axis of {name}", twist if link.type == "slide" else np.roll(twist, 3), motion
    )
    if joint.nq == 1:
        bounds = model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]
        stated = part.range or (part.crossed_range or (ENDLESS, -ENDLESS))[::-1]
        yield _Claim(f"the lower limit of {name}", stated[0], bounds[0])
        yield _Claim(f"the upper limit of {name}", stated[1], bounds[1])
    else:
        yield _Claim(f"the range of {name}", float(part.range is None), 1.0)
    effort = part.effort[1] if part.effort else ENDLESS
    yield _Claim(f"the effort of {name}", effort, model.upperEffortLimit[at])
    if Feature.VELOCITY_LIMITS not in mechanism.lacks:
        speed = ENDLESS if part.velocity_limit is None else part.velocity_limit
        yield _Claim(f"the velocity limit of {name}", speed, model.upperVelocityLimit[at])
    yield _Claim(f"the damping of {name}", part.damping, model.damping[at])
    yield _Claim(f"the friction of {name}", part.friction_loss, model.upperDryFrictionLimit[at])


def _collider_claims(model: Any, colliders: Any, mechanism: Mechanism) -> Iterator[_Claim]:
    ours = {geom.name: geom for geom in mechanism.geoms}
    yield _Claim("the number of colliders", len(ours), colliders.ngeoms)
    for name, collider in _by_name(model, colliders).items():
        geom = ours.get(name)
        if geom and geom.size:
            yield from _shape_claims(geom, collider.geometry, collider.placement)


def _shape_claims(geom: Geom, shape: Any, placement: Any) -> Iterator[_Claim]:
    mount, name = geom.mounts[0], repr(geom.name)
    if hasattr(shape, "halfSide"):
        size, lines = np.sort(shape.halfSide), placement.rotation.T * shape.halfSide[:, None]
    elif hasattr(shape, "halfLength"):
        size, lines = np.array([shape.radius, shape.halfLength]), placement.rotation.T[2:]
    else:
        size, lines = np.array([shape.radius]), np.zeros((0, 3))
    yield _Claim(f"the size of {name}", geom.size or (), np.maximum(size, _LEAST_SIZE))
    yield _Claim(f"the position of {name}", np.asarray(mount.point), placement.translation, 1.0)
    yield _Claim(
        f"the orientation of {name}", mount.vectors.T @ mount.vectors, lines.T @ lines, 1.0
    )


def _mimic_claims(source: str, mechanism: Mechanism) -> Iterator[_Claim]:
    """Pinocchio refuses some mimics, such as those between unlike joints. Those go unchecked."""
    if "<mimic" not in source:
        return
    try:
        model = pin.buildModelFromXML(source, mimic=True)
    except (ValueError, RuntimeError):
        return
    ours = {mechanism[equality.refs[0]].name: equality for equality in mechanism.equalities}
    for follower, leader in zip(model.mimicking_joints, model.mimicked_joints, strict=True):
        name, joint = model.names[follower], model.joints[follower].extract()
        if leader not in model.mimicking_joints:
            law = (ours[name].coupling or ())[:2] if name in ours else ()
            yield _Claim(f"the mimic of {name!r}", law, (joint.offset, joint.scaling))
