"""The lemmas, the closed forms, the bounds, and a slice of the soundness campaign."""

from pathlib import Path

import bounds
import mujoco
import numpy as np
import pytest
import sympy
from certify.proofs.lemmas import LEMMAS, holds
from soundness.cases import both_cases
from soundness.trees import random_robot

import certify
from certify.formats.load import load


@pytest.mark.slow
@pytest.mark.parametrize("name", LEMMAS)
def test_each_lemma_holds_and_its_wrong_variant_does_not(name):
    assert holds(LEMMAS[name]())
    assert not holds(LEMMAS[name](wrong=True))


def test_the_closed_form_is_mujocos_mass_matrix():
    form, model = certify.closed_form("arm.xml"), mujoco.MjModel.from_xml_path("arm.xml")
    data = mujoco.MjData(model)
    data.qpos = [0.3, -0.2, 1.1, 0.01, 0.02]
    mujoco.mj_forward(model, data)
    columns = np.zeros((5, 5))
    for column, unit in zip(columns, np.eye(5), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    mass, jacobian = sympy.lambdify(form.q, [form.mass_matrix, form.jacobian])(*data.qpos)
    assert mass + np.diag(model.dof_armature) == pytest.approx(columns, abs=1e-12)
    assert pytest.approx(data.xaxis[:3]) == jacobian[3:, :3].T
    with pytest.raises(certify.CertifyError, match="hinges or slides"):
        certify.closed_form("everything.xml")


def largest_coefficient(form):
    entries = [*form.mass_matrix, *form.jacobian]
    return max(abs(c) for entry in entries for c in entry.as_coefficients_dict().values())


def test_closed_forms_agree_under_the_map(edited):
    assert (
        largest_coefficient(
            certify.closed_form_gap(certify.rewrite("arm.xml", "b.xml", kinds="axis,order,names"))
        )
        == 0
    )
    report = certify.rewrite("reacher.xml", "b.xml", bake=True)
    assert largest_coefficient(certify.closed_form_gap(report)) < 1e-9
    edited("b.xml", 'size="0.015"', 'size="0.015" density="1001"', to="b.xml")
    assert largest_coefficient(certify.closed_form_gap(report)) > 1e-7


@pytest.mark.parametrize("robot", ["everything.xml", "gripper.urdf", "arm.xml", *range(10)])
def test_the_bound_is_never_exceeded(robot, tmp_path):
    if isinstance(robot, int):
        Path("tree.xml").write_text(random_robot(robot))
        robot = "tree.xml"
    limits, worst = bounds.worst_gaps(robot, bounds.resaved(robot, tmp_path), 50)
    if "unbounded" in limits:
        assert "slide" in limits["unbounded"] and limits["position"] is None
    else:
        assert all(worst[name] <= limits[name] + 1e-13 for name in worst)
        assert limits["position"] < 1e-3 and worst["massMatrix"] > 0
        jointed = any(link.type != "free" for link in load(robot).mechanism.links[1:])
        assert (limits["position"] > 0) == jointed


@pytest.mark.parametrize("seed", [239, 458, 2285, 100964, 101181, 101685, 201590, 202345, 202429])
def test_awkward_gauged_pairs(seed, tmp_path):
    """Coincident twins, tiny links on huge robots, and frames that geometry barely fixes."""
    assert both_cases(seed, tmp_path)[0]["verdict"] == "equivalent"


@pytest.mark.slow
@pytest.mark.parametrize("start", range(0, 200, 50))
def test_campaign_slice(start, tmp_path):
    gauged, changed = zip(
        *(both_cases(seed, tmp_path) for seed in range(start, start + 50)), strict=True
    )
    assert [row for row in gauged if row["verdict"] != "equivalent"] == []
    assert [row for row in changed if row["verdict"] == "equivalent"] == []
    assert sum(row["verdict"] == "different" and row.get("named", True) for row in changed) >= 48
