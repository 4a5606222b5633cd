"""Mass matrices as Pinocchio reads them from a URDF and MuJoCo from an MJCF, without certify."""

import mujoco
import numpy as np
import pinocchio


def mass_matrix(path, positions):
    """The block of the named hinges and slides, without armature, at these positions."""
    if str(path).endswith(".urdf"):
        return _of_urdf(path, positions)
    model = mujoco.MjModel.from_xml_path(str(path))
    data, joints = mujoco.MjData(model), [model.joint(name) for name in positions]
    model.dof_armature[:] = 0
    data.qpos[[joint.qposadr[0] for joint in joints]] = list(positions.values())
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    mujoco.mj_crb(model, data)
    columns = np.zeros((model.nv, model.nv))
    for column, unit in zip(columns, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    dofs = [joint.dofadr[0] for joint in joints]
    return columns[np.ix_(dofs, dofs)]


def _of_urdf(path, positions):
    model = pinocchio.buildModelFromUrdf(str(path))
    dofs = [model.joints[model.getJointId(name)].idx_v for name in positions]
    step = np.zeros(model.nv)
    step[dofs] = list(positions.values())
    configuration = pinocchio.integrate(model, pinocchio.neutral(model), step)
    upper = np.triu(pinocchio.crba(model, model.createData(), configuration))
    return (upper + np.triu(upper, 1).T)[np.ix_(dofs, dofs)]


def mass_matrix_gap(a, b, report):
    """The largest gap at one random pose, relative to the diagonal, as text."""
    joints = report.joints
    drawn = np.random.default_rng(0).uniform(-0.5, 0.5, len(joints))
    in_a = {joint.a: q for joint, q in zip(joints, drawn, strict=True)}
    in_b = {joint.b: joint.sign * in_a[joint.a] + joint.offset for joint in joints}
    try:
        matrix_a, matrix_b = mass_matrix(a, in_a), mass_matrix(b, in_b)
    except (ValueError, KeyError) as error:
        return f"(a simulator cannot read the file: {str(error).splitlines()[0][:60]})"
    signs, scale = np.array([joint.sign for joint in joints]), np.sqrt(matrix_a.diagonal())
    gaps = np.abs(matrix_a - np.outer(signs, signs) * matrix_b) / np.outer(scale, scale)
    return f"{gaps.max():.0e}"
