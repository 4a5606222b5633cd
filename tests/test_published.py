"""Published robots and pairs. The pairs' labels are model-labelled."""

import json
import math

import published
import pytest
import walk
from survey import faults_of

import certify

pytestmark = pytest.mark.slow


def pair(shared, name, **options):
    paths = json.loads((shared / "robots/pairs" / name / "pair.json").read_text())
    return certify.check(*(shared / "robots" / paths[side] for side in "ab"), **options)


def found(report):
    return {(difference.a, difference.quantity) for difference in report.differences}


def test_harmless_changes(shared):
    flips = pair(shared, "shadow_right_axis_flip")
    assert (flips.grade, {j.a for j in flips.joints if j.sign < 0}) == (
        "exact",
        {"rh_RFJ4", "rh_LFJ4"},
    )
    assert not any(joint.offset for joint in flips.joints)
    assert pair(shared, "cassie_reformat").grade == "exact"


def test_real_changes(shared):
    assert found(pair(shared, "shadow_left_thumb_flip")) == {("lh_THJ4", "range")}
    assert found(pair(shared, "talos_hip_inertia_fix")) == {("leg_left_1_link", "centre of mass")}


def test_a_left_hand_is_not_a_right_hand(shared):
    report = certify.check(
        *(shared / f"robots/shadow_hand/{side}_hand.xml" for side in ("left", "right"))
    )
    assert "mirror" in report.differences[0].hint


def test_so101_calibrations(shared):
    rigid = pair(shared, "so101_old_vs_new_calibration", only=["kinematics", "inertia"])
    offsets = {joint.a: joint.offset for joint in rigid.joints if joint.offset}
    assert rigid and offsets == pytest.approx(
        {"shoulder_lift": math.pi / 2, "elbow_flex": -math.pi / 2, "wrist_roll": 0.04868}, abs=1e-5
    )
    whole = pair(shared, "so101_old_vs_new_calibration")
    assert found(whole) == {("elbow_flex", "range"), *((joint.a, "gain") for joint in whole.joints)}


@pytest.mark.parametrize(
    "names",
    [
        (
            "google_barkour_vb/barkour_vb_rev_1_0_head_straight.urdf",
            "google_barkour_vb/barkour_vb.xml",
        ),
        ("so101/so101_old_calib.urdf", "so101/so101_old_calib.xml"),
        ("so101/so101_new_calib.urdf", "so101/so101_new_calib.xml"),
    ],
)
def test_urdf_against_mjcf(shared, names):
    a, b = published.robots(shared, names)
    report = certify.check(a, b, only=["kinematics", "inertia", "limits"])
    assert report and all((j.a, j.sign, j.offset) == (j.b, 1, 0) for j in report.joints)
    differences = certify.check(a, b, only=["passive", "actuation"]).differences
    assert {(d.layer, d.quantity, d.unstated) for d in differences} == {
        *(("passive", quantity, "a") for quantity in ("damping", "friction loss", "armature")),
        ("actuation", "effort", None),
    }


@pytest.mark.parametrize("name", published.MJCF + published.URDF)
def test_each_robot_certifies_against_a_disguise(shared, name):
    assert faults_of(shared / "robots" / name, rewrites=1) == []


def test_unimal_duplicates_are_found(shared):
    groups = [
        {path.split("/")[-1] for path in members}
        for members in certify.group(published.unimals(shared)).groups
        if len(members) > 1
    ]
    shared_names = {p.name for p in published.unimals(shared, "train")}
    shared_names &= {p.name for p in published.unimals(shared, "test")}
    assert len(shared_names) == 4 and shared_names <= set().union(*groups)
    assert any("floor-5506-2-0-01-11-27-44.xml" in names and len(names) == 2 for names in groups)


@pytest.mark.parametrize("robot", [walk.Go1, walk.G1])
def test_released_policies_walk_again_with_transport(shared, robot):
    robot = robot(shared / "policies")
    original, _, transported = walk.distances(robot, shared / "policies", "axis")
    assert transported == original > 4
    _, rewritten, transported = walk.distances(robot, shared / "policies", "axis,zero,order,names")
    assert transported == pytest.approx(original, rel=0.02) and rewritten < original / 2


def test_g1s_policy_walks_on_another_authors_file_scrambled(shared, tmp_path):
    deploy = pytest.importorskip("deploy", reason="needs PyTorch")
    own, unscrambled, scrambled = deploy.g1_distances(shared, tmp_path)
    assert min(own, unscrambled) > 4 and scrambled == pytest.approx(unscrambled, rel=0.02)
    (forward, _), (mirrored, _) = deploy.go1_moves(shared)
    assert mirrored == pytest.approx(forward, rel=0.02) and forward > 9
