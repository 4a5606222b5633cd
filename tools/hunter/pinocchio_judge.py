"""Pinocchio's word on whether two URDFs are alike under a map."""

import numpy as np
import pinocchio as pin

#: A gap counts from this share of what it is in.
LARGE = 0.002

UNREAD = "whether urdfdom reads it"


def accepts(_text):
    """Any file may be tried: that Pinocchio reads one and refuses the other is a difference."""
    return True


def _read(path):
    try:
        return pin.buildModelFromUrdf(str(path))
    except (ValueError, RuntimeError):
        return None


def _differ(expected, found, floor=1e-6):
    expected, found = (np.clip(side, -1e30, 1e30) for side in (expected, found))
    return (np.abs(expected - found) > LARGE * np.maximum(np.abs(expected), floor)).any()


def _bounds(model, joint):
    if joint.nq > 1:
        return np.array([-np.inf, np.inf])
    return np.array([model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]])


def fault(paths, gauge):
    first, second = map(_read, paths)
    if first is None or second is None:
        return None if first is second else UNREAD
    if first.nv != second.nv:
        return "the number of joints"
    if not first.nv or first.njoints - 1 != first.nv or first.nv != len(gauge.joints):
        return None  # Planar and floating joints have other coordinates here.
    turn, shift = np.zeros((first.nv, first.nv)), np.zeros(first.nv)
    for a, b, sign, offset in gauge.joints:
        joint_a, joint_b = first.joints[first.getJointId(a)], second.joints[second.getJointId(b)]
        turn[joint_b.idx_v, joint_a.idx_v], shift[joint_b.idx_v] = sign, offset
        if _differ(
            (sign * _bounds(first, joint_a) + offset)[::sign], _bounds(second, joint_b), 0.5
        ):
            return "a range"
    for name in ("upperEffortLimit", "upperVelocityLimit", "damping", "upperDryFrictionLimit"):
        values = np.clip(getattr(first, name), -1e30, 1e30)
        if _differ(np.abs(turn) @ values, getattr(second, name)):
            return name
    for q, v, rate in np.random.default_rng(0).uniform(-1, 1, (5, 3, first.nv)):
        expected = turn @ _torques(first, q, v, rate)
        found = _torques(second, turn @ q + shift, turn @ v, turn @ rate)
        if _differ(expected, found, 1e-9 + np.abs(expected).max()):
            return "the dynamics"
    return None


def _torques(model, q, v, rate):
    positions = pin.integrate(model, pin.neutral(model), q)
    return np.atleast_1d(pin.rnea(model, model.createData(), positions, v, rate)).copy()
