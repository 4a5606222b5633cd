"""A robot with one to four attributes edited, and whether the map shows just those edits."""

from pathlib import Path

import mujoco
import numpy as np

from certify.align import parts
from certify.align.match import match
from certify.align.problem import Problem
from certify.core.gauge.witness import LinkMap, Witness
from certify.core.kernel.obligations import audit
from certify.core.model.layers import LAYERS
from certify.formats.load import load
from certify.verdict.request import TOLERANCE
from soundness.cases import disguised
from soundness.many_edits import HINGE, SLIDE, plain, published, text_of
from soundness.trees import random_robot


def _scalar_joint(spec, random, needs=lambda joint: True):
    joints = [j for j in spec.joints if j.type in (HINGE, SLIDE) and needs(j)]
    return joints[random.integers(len(joints))] if joints else None


def _body(spec, random, needs=lambda body: body.mass):
    bodies = [body for body in spec.bodies[1:] if needs(body)]
    return bodies[random.integers(len(bodies))] if bodies else None


def _hangs_on_a_body(body):
    return body.parent.name != "world"


def _step(random, length):
    """A step along one coordinate, as an author would make it, or in any direction."""
    size = length * random.choice([0.02, 0.1, 0.5])
    return size * (
        np.eye(3)[random.integers(3)] if random.random() < 0.6 else random.normal(size=3)
    )


def _turned(quaternion, random):
    turn, result = np.zeros(4), np.zeros(4)
    angle = random.choice([0.02, 0.2, np.pi / 2])
    mujoco.mju_axisAngle2Quat(turn, np.eye(3)[random.integers(3)], angle)
    mujoco.mju_mulQuat(result, quaternion, turn)
    return result


def _radius(body):
    return max(np.sqrt(body.inertia.sum() / (body.mass or 1)), 0.01)


def mass(spec, random):
    if body := _body(spec, random):
        body.mass *= random.choice([1.01, 1.08, 2])


def centre(spec, random):
    if body := _body(spec, random):
        body.ipos = body.ipos + _step(random, _radius(body))


def principal_axes(spec, random):
    if body := _body(spec, random):
        inverted = body.iquat * [1, -1, -1, -1]
        body.iquat = inverted if random.random() < 0.5 else _turned(body.iquat, random)


def body_position(spec, random):
    if body := _body(spec, random, _hangs_on_a_body):
        body.pos = body.pos + _step(random, max(np.linalg.norm(body.pos), _radius(body)))


def body_orientation(spec, random):
    body = _body(spec, random, _hangs_on_a_body)
    if body and body.alt.type == mujoco.mjtOrientation.mjORIENTATION_QUAT:
        body.quat = _turned(body.quat, random)


def joint_axis(spec, random):
    if joint := _scalar_joint(spec, random):
        tilted = joint.axis / np.linalg.norm(joint.axis) + _step(random, 0.5)
        joint.axis = tilted if random.random() < 0.5 else np.roll(joint.axis, 1)


def joint_position(spec, random):
    if joint := _scalar_joint(spec, random, lambda joint: joint.type == HINGE):
        joint.pos = joint.pos + _step(random, _radius(joint.parent))


def joint_range(spec, random):
    if joint := _scalar_joint(spec, random, lambda joint: joint.range[0] < joint.range[1]):
        low, high = joint.range
        step = 0.1 * (high - low)
        joint.range = [(-high, -low), (low, high + step), (low + step, high + step)][
            random.integers(3)
        ]


def damping(spec, random):
    if joint := _scalar_joint(spec, random):
        joint.damping[0] += 0.1


EDITS = (
    mass,
    centre,
    principal_axes,
    body_position,
    body_orientation,
    joint_axis,
    joint_position,
    joint_range,
    damping,
)


def pair_of(seed, folder, robots):
    """A robot, its edited copy, the edits, and the links' true map. Two in three are disguised."""
    random = np.random.default_rng([seed, 13])
    if robots:
        text = published(robots[seed % len(robots)])
    else:
        text = plain(mujoco.MjSpec.from_string(random_robot(seed)))
    spec = mujoco.MjSpec.from_string(text)
    edits = [EDITS[n] for n in random.integers(len(EDITS), size=random.integers(1, 5))]
    for edit in edits:
        edit(spec, random)
    Path(folder, "a.xml").write_text(text)
    Path(folder, "edited.xml").write_text(text_of(spec))
    a, b = load(Path(folder, "a.xml")), load(Path(folder, "edited.xml"))
    links = {}
    for index, (link_a, link_b) in enumerate(
        zip(a.mechanism.links, b.mechanism.links, strict=True)
    ):
        links[index] = LinkMap(index, np.eye(4))
        links[index].b_from_a[:3, 3] = link_a.anchor_in_body - link_b.anchor_in_body
    if random.random() < 2 / 3:
        b, disguise = disguised(b, seed, Path(folder, "b.xml"))
        for index, entry in disguise.links.items():
            links[index] = entry._replace(b_from_a=entry.b_from_a @ links[index].b_from_a)
    return a, b, edits, Witness(links)


def faults(pair):
    """The fields of A's parts that differ under a map. A joint's axis and place are one."""
    fields = {"axis": "parent_from_link"}
    failures = audit(pair, TOLERANCE).failures
    return {(failure.a, fields.get(failure.gap.field, failure.gap.field)) for failure in failures}


def case(seed, folder, robots=()):
    """`true` if the map has the faults of the true one. Else `as short`, or `longer`."""
    a, b, edits, truth = pair_of(seed, folder, robots)
    problem = Problem(a.mechanism, b.mechanism, LAYERS, TOLERANCE)
    alignment = match(problem)
    planted, found = faults(parts.completed(problem, truth)[0]), faults(alignment.pair)
    outcome = "longer"
    if not alignment.has_extra_joints and len(found) <= len(planted):
        outcome = "true" if found == planted else "as short"
    return {
        "seed": seed,
        "robot": "published" if robots else "random",
        "edits": [edit.__name__ for edit in edits],
        "outcome": outcome,
        "detail": f"{len(planted)} faults planted, {len(found)} found",
        "blamed": [],
    }
