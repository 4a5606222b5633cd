"""Stand a robot on the floor in its default pose, with a little seeded noise."""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.errors import CertifyError
from certify.spatial import Array
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation import parts
from certify.transport.simulation.stage import Stage
from certify.transport.simulation.view import View

#: At most this is added to each driven hinge (rad), and to the base's speed along the floor (m/s).
JOINT_NOISE, SPEED_NOISE = 0.05, 0.1

#: In metres. The robot is lowered from this height in steps of this size, and then by halving, so
#: finely that two files of one robot start alike to a nanometre.
_HIGHEST, _STRIDE, _HALVINGS = 4.0, 0.25, 30

#: A missing mesh this close to the floor is part of a foot, in metres.
_FOOT_HEIGHT = 0.06


class CannotStandError(CertifyError):
    """`cause` says why, as a clause."""

    def __init__(self, cause: str, way_out: str) -> None:
        self.cause, self.way_out = cause, way_out
        super().__init__(f"{cause[0].upper()}{cause[1:]}. {way_out}")

    def __reduce__(self) -> tuple[type[CannotStandError], tuple[str, str]]:
        return type(self), (self.cause, self.way_out)


def travel_axes(layout: PolicyLayout) -> Array:
    """Forward, left and up, as columns in the frame of the policy's base."""
    forward, up = np.array(layout.forward, dtype=float), np.array(layout.up, dtype=float)
    left = np.cross(up, forward)
    if spatial.norm(left) < 1e-6:
        raise CertifyError("The layout's `forward` and `up` must be two different directions.")
    axes = np.column_stack([np.cross(left, up), left, up])
    return np.asarray(axes / np.linalg.norm(axes, axis=0))


def started(
    stage: Stage, layout: PolicyLayout, view: View, seed: int | None
) -> tuple[mujoco.MjData, float]:
    """The state at the start, and the floor's height. The robot faces along the world's x axis."""
    model, data = stage.model, mujoco.MjData(stage.model)
    if model.opt.gravity[:2].any() or model.opt.gravity[2] >= 0:
        raise CannotStandError(
            "gravity does not point down the world's z axis", "A robot can only be run if it does."
        )
    random, size = np.random.default_rng(seed or 0), 0.0 if seed is None else 1.0
    push = size * random.uniform(-SPEED_NOISE, SPEED_NOISE, 2)
    driven = sorted(layout.driven)
    noise = dict(zip(driven, size * random.uniform(-1, 1, len(driven)), strict=True))
    joints = parts.scalar_joints(model)
    for name, position in view.held.items():
        if name in joints:
            data.qpos[model.jnt_qposadr[joints[name]]] = position
    for name, pair in view.joints.items():
        if name in layout.default_pose and pair.b in joints:
            joint, position = joints[pair.b], layout.default_pose[name]
            if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE:
                position += JOINT_NOISE * noise.get(name, 0.0)
            data.qpos[model.jnt_qposadr[joint]] = pair.sign * position + pair.offset
    free = parts.free_joint(model)
    root = data.qpos[model.jnt_qposadr[free] :][:7]
    root[3:] = spatial.quaternion_of((view.root_b_from_a[:3, :3] @ travel_axes(layout)).T)
    floor = _lower_onto_floor(model, data, root)
    data.qvel[model.jnt_dofadr[free] :][:2] = push
    mujoco.mj_kinematics(model, data)
    for geom, file in stage.stand_ins:
        if data.geom_xpos[geom, 2] < floor + _FOOT_HEIGHT:
            raise CannotStandError(
                f"the robot would stand on the mesh {file}, which was not found",
                "Add the file, or name its folder with --package.",
            )
    return data, floor


def _lower_onto_floor(model: mujoco.MjModel, data: mujoco.MjData, root: Array) -> float:
    """Leave the robot just clear of what is below it, and return the height of that."""
    on_robot = model.body_rootid[model.geom_bodyid] == parts.base_body(model)

    def touch(height: float) -> float | None:
        root[2] = height
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        if not data.ncon:
            return None
        contacts = data.contact
        touching = (on_robot[contacts.geom].sum(axis=1) == 1) & (contacts.dist < 0)
        return float(contacts.pos[touching][0, 2]) if touching.any() else None

    written = float(root[2])
    clear = written + _HIGHEST
    while (floor := touch(clear - _STRIDE)) is None:
        clear -= _STRIDE
        if clear < written - _HIGHEST:
            raise CannotStandError(
                "the robot falls through the floor: none of its shapes collides with what is below",
                "If its contacts are listed in a scene file, run that file.",
            )
    sunk = clear - _STRIDE
    for _ in range(_HALVINGS):
        middle = (clear + sunk) / 2
        height = touch(middle)
        if height is None:
            clear = middle
        else:
            sunk, floor = middle, height
    root[2] = clear
    return floor
