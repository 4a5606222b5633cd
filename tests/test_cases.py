"""Small pairs that each show one fault. `cases/README.md` explains their labels."""

import json
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest
from click.testing import CliRunner

import certify
from certify.cli.main import commands

CASES = sorted(path.parent for path in Path(__file__).parent.glob("cases/*/case.json"))
EXITS = {"equivalent": 0, "different": 1, "refused": 2, "undecided": 3}


def pair(name):
    """Copy a case into the working folder, and name its two files."""
    shutil.copytree(Path(__file__).parent / "cases" / name, name)
    return [next(Path(name).glob(f"{side}.*")) for side in "ab"]


@pytest.mark.parametrize(
    "backwards", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["ab", "ba"]
)
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_each_case_gets_its_verdict(folder, backwards):
    case = json.loads((folder / "case.json").read_text())
    files = pair(folder.name)[:: -1 if backwards else 1]
    arguments = ["check", *map(str, files), "--no-certificate", *case.get("flags", [])]
    result = CliRunner().invoke(commands, arguments, catch_exceptions=False)
    assert result.exit_code == EXITS[case["expected"]], result.output


#: The words in which certify says what each case's `mustSay` asks for.
SAYS = {
    "actuator_order": ["actuators are reordered: ctrl of B = ctrl of A at [3, 4, 1, 2, 0]"],
    "base_turned": ["world frame is turned 180 degrees about z and moved by [0.2, 0, 0.5] m"],
    "drake_capsule": ["size of geom l1 collision 1", 'radius="0.03"', 'radius="0.06"'],
    "drake_no_xmlns": ["EQUIVALENT", "alike in both (transmission)"],
    "drake_rotor": ["armature of joint j1", "A  2 kg m^2", "B  20 kg m^2"],
    "euler_order": ["joint j2", "same three angles are read in another order", "kinematics\n"],
    "fused_rotation": ["l1 includes the welded tool", "a.urdf:11), whose rotation B left out"],
    "inertia_group_range": ["mass of link mug", "0.1152 kg", "a.xml:2  <compiler inertiagroup"],
    "mesh_scale": ["1000 times larger in B", 'scale="0.001 0.001 0.001"', "[[0, 0, 0], [200,"],
    "placeholder_inertia": ["1. [inertia] inertia of link base", "[0.001, 0.001,", "1.7, 2.05]"],
    "products_dropped": ["diagonal agrees", "are [0.001, 0.002, -0.0005] in A and 0 in B"],
    "rerooted": ["UNDECIDED", "l2"],
    "round_wheels_slow": ["damping of joint j1", "The same at j2"],
    "stale_keyframe": ["keyframe stand", "r_knee: the actuators were reordered, and its ctrl was"],
    "urdf_collision_extension": ["--ignore drake:proximity_properties"],
    "missing_visual_in_millimetres": ["mass of link l4"],
    "urdf_tipped_against_gravity": ["turned by 90 degrees against gravity"],
    "usd_frame_gets_mass": ["body sole states no mass", "the engine supplies"],
    "usd_physx_undamped": ["swing states its damping and friction for Newton", "PhysX has none"],
    "usd_two_dampings": ["newton:damping", "57.3", "degrees"],
    "usd_two_inertias": ["arm has one inertia for Newton", "principalAxes is the inverse"],
}


@pytest.mark.parametrize("name", SAYS)
def test_each_case_is_told_in_the_right_words(name):
    flags = json.loads((CASES[0].parent / name / "case.json").read_text()).get("flags", [])
    result = CliRunner().invoke(commands, ["check", *map(str, pair(name)), *flags])
    assert all(words in result.stdout for words in SAYS[name]), result.stdout
    assert "\n  2. " not in result.stdout


@pytest.mark.parametrize(("name", "kind"), [("actuator_order", "order"), ("base_turned", "frame")])
def test_a_changed_convention_fails_only_when_asked(cli, name, kind):
    a, b = pair(name)
    cli("check", a, b, "--fail-on", "sign,zero,names")
    assert "EQUIVALENT" in cli("check", a, b, "--fail-on", kind, code=1).stdout


def test_one_file_shows_that_its_left_is_not_its_right():
    (fault,) = certify.lint(pair("left_right")[0])
    assert fault.part == "left_thigh" and "y = -0.015 m on both sides" in fault.message


def started(files):
    models = [mujoco.MjModel.from_xml_path(str(file)) for file in files]
    return certify.check(*files), [mujoco.MjData(model) for model in models]


def test_a_contact_sensor_that_reads_the_other_way_is_not_certified():
    assert not certify.check(*pair("contact_order"))


def test_the_map_covers_a_delay_buffer():
    report, (a, b) = started(pair("delay_offset"))
    b.qpos, b.history = report.map.positions(a.qpos), report.map.history(a.history)
    b.ctrl = report.map.controls(a.ctrl)
    for data in (a, b):
        mujoco.mj_step(data.model, data, 80)
    assert np.allclose(report.map.positions(a.qpos), b.qpos, atol=1e-9)


def test_the_map_carries_a_mocap_pose():
    report, (a, b) = started(pair("mocap_frame"))
    a.mocap_pos, a.mocap_quat = [[1, 2, 3]], [[0.6, 0, 0.8, 0]]
    b.mocap_pos, b.mocap_quat = report.map.mocap(a.mocap_pos, a.mocap_quat)
    for data in (a, b):
        mujoco.mj_kinematics(data.model, data)
    assert np.allclose(a.geom_xpos[0], b.geom_xpos[0])


def test_a_file_that_shadows_an_include_voids_the_certificate():
    a, b = pair("verify_shadow")
    shadow = Path("verify_shadow/k.xml").rename("k.xml")
    certify.sign(certify.check(a, a), "cert.json")
    assert certify.verify("cert.json", a, a)
    shadow.rename(b.with_name("k.xml"))
    assert not certify.verify("cert.json", a, a)
