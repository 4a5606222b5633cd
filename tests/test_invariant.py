"""No convention reaches the invariant features, or the torques that come from them."""

import mujoco
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from certify import invariant
from certify.edit.writing import rewrite_for_a_task
from certify.formats.change import KINDS


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("robot", ["walker.xml", "reacher.xml"])
def test_features_are_invariant_and_controls_equivariant(tmp_path, robot, seed):
    paths, random = (tmp_path / robot, tmp_path / "b.xml"), np.random.default_rng(seed)
    gauge = rewrite_for_a_task(*paths, KINDS, seed).map
    a, b = (mujoco.MjData(mujoco.MjModel.from_xml_path(str(path))) for path in paths)
    mujoco.mj_integratePos(a.model, a.qpos, random.normal(size=a.model.nv), 0.5)
    a.qvel = random.normal(size=a.model.nv)
    b.qpos, b.qvel = gauge.positions(a.qpos), gauge.velocities(a.qvel, a.qpos)
    for data in (a, b):
        mujoco.mj_forward(data.model, data)
    own, theirs = (invariant.features(data.model, data) for data in (a, b))
    order = linear_sum_assignment(cdist(own, theirs))[1]
    assert own == pytest.approx(theirs[order], abs=1e-8)
    assert (invariant.relations(a.model) == invariant.relations(b.model)[order][:, order]).all()
    weights = random.normal(size=(own.shape[1], 3))
    ctrl = [invariant.controls(x.model, x, rows @ weights) for x, rows in ((a, own), (b, theirs))]
    assert gauge.controls(ctrl[0]) == pytest.approx(ctrl[1], abs=1e-6) and ctrl[0].any()
