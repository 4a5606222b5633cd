import json
from pathlib import Path

import mujoco
import pytest
from conftest import ROOT

import certify
from certify.numerals import written

URDF = """<robot name="r"><link name="base"/>
<link name="arm">
<inertial><mass value="2"/><inertia ixx="0.011" iyy="0.012" izz="0.013" ixy="0" ixz="0" iyz="0"/>
</inertial><collision><geometry><box size=".2 .2 .2"/></geometry></collision></link>
<joint name="j" type="revolute"><parent link="base"/><child link="arm"/>
<limit lower="-1" upper="1" effort="1" velocity="1"/></joint></robot>"""
MOMENTS = 'ixx="0.011" iyy="0.012" izz="0.013"'


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("0.013", "0.5", "impossible-inertia", 3),
        (MOMENTS, 'ixx="0" iyy="0" izz="0"', "zero-inertia", 3),
        ('value="2"', 'value="0"', "zero-inertia", 2),
        (MOMENTS, 'ixx="1" iyy="1" izz="1"', "placeholder-inertia", 3),
        (MOMENTS, 'ixx="1e-6" iyy="1e-6" izz="1e-6"', "placeholder-inertia", 3),
        ('lower="-1" upper="1"', "", "dialect", 5),
        ('effort="1"', 'effort="-1"', "dialect", 5),
    ],
)
def test_each_fault_has_its_line(cli, old, new, rule, line):
    Path("r.urdf").write_text(URDF)
    assert "0 faults in 1 file" in cli("lint", "r.urdf").stdout
    Path("r.urdf").write_text(URDF.replace(old, new))
    (fault,) = json.loads(cli("lint", "r.urdf", "--json", code=1).stdout)["files"][0]["faults"]
    assert (fault["rule"], fault["source"]) == (rule, f"r.urdf:{line}")


def test_mjcf_is_judged_as_written():
    Path("r.xml").write_text(
        """<mujoco><compiler balanceinertia="true"/><worldbody><body><joint name="j" range="0 90"/>
        <inertial pos="0 0 0" mass="1" diaginertia=".01 .02 .5"/></body></worldbody>
        <keyframe><key name="home" qpos="90"/></keyframe></mujoco>"""
    )
    found = [(fault.rule, fault.source) for fault in certify.lint("r.xml")]
    assert found == [("impossible-inertia", "r.xml:2"), ("keyframe", "r.xml:3")]


def test_an_unreadable_file_does_not_stop_the_rest(cli):
    result = cli("lint", "missing.xml", "arm.xml", code=2)
    assert "missing.xml" in result.stderr and "0 faults in 1 file" in result.stdout


def test_the_talos_hip_is_found_from_the_old_file_alone(shared):
    old, new = (
        {fault.part for fault in certify.lint(shared / "robots/pal_talos" / name)}
        for name in ("talos_bf04290.xml", "talos.xml")
    )
    assert old - new == {"leg_left_1_link"}


def limb(side, y, centre="0.02 {y} -0.2", mass=2, bounds="-0.2 0.8"):
    """A hip and a knee. `{y}` in the centre is 0.05 on the left, and -0.05 on the right."""
    inertial = '<inertial pos="{}" mass="{}" diaginertia="0.02 0.025 0.01"/>'
    return f"""<body name="{side}_thigh" pos="0 {y} 0">
      <joint name="{side}_hip" axis="1 0 0" range="{bounds}"/>
      {inertial.format(centre.format(y=y / 2), mass)}
      <body name="{side}_shin" pos="0 0 -0.4"><joint name="{side}_knee" axis="0 1 0" range="0 2"/>
        {inertial.format(f"0.04 {y / 2} -0.2", 1)}</body></body>"""


def biped(**right):
    legs = limb("left", 0.1) + limb("right", -0.1, **{"bounds": "-0.8 0.2"} | right)
    Path("biped.xml").write_text(
        '<mujoco><compiler angle="radian"/><worldbody><body><freejoint/>'
        f'<geom size="0.1"/>{legs}</body></worldbody></mujoco>'
    )
    return "biped.xml"


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ({}, None),
        ({"mass": 3}, "weigh 2 and 3 kg"),
        ({"centre": "0.02 0.05 -0.2"}, "centre of mass"),
        ({"centre": "-0.05 {y} -0.2"}, "centre of mass"),
        ({"bounds": "-0.2 0.8"}, "its range"),
    ],
)
def test_left_and_right_are_judged_alike_in_any_frames_axes_and_zeros(right, words):
    paths = [biped(**right)]
    for seed in range(3):
        paths.append(f"disguised{seed}.xml")
        kinds = ["axis", "zero", "order", "frames"]
        certify.rewrite(paths[0], paths[-1], kinds=kinds, seed=seed, bake=seed > 0)
    for path in paths:
        messages = [fault.message.replace("3 and 2", "2 and 3") for fault in certify.lint(path)]
        assert [words in message for message in messages] == ([True] if words else []), messages


@pytest.mark.parametrize("joint", ['type="slide" axis="0 1 0" range="0 0.04"', 'range="0 40"'])
def test_fingers_that_are_one_part_turned_by_half_are_no_fault(joint):
    finger = """<body name="{0}_finger" pos="0 {1} 0.1" euler="0 0 {2}"><joint name="{0}" {3}/>
      <inertial pos="0.01 0.01 0.03" mass="0.1" diaginertia="1e-5 2e-5 2.5e-5"/></body>"""
    fingers = finger.format("left", 0.02, 0, joint) + finger.format("right", -0.02, 180, joint)
    Path("hand.xml").write_text(
        f'<mujoco><default><joint axis="1 0 0"/></default><worldbody><body euler="0 0 45">{fingers}'
        "</body></worldbody></mujoco>"
    )
    assert certify.lint("hand.xml", notes=True) == []


@pytest.mark.parametrize(
    ("case", "found"),
    [
        ("lint_skips_arms", {"left_hand": "0.4 and 1 kg", "left_ankle": "its range"}),
        ("sdf_massless_link", {"cross": "has no <inertial>"}),
        ("wheel_inertia_axis", {"left_wheel": "fits the cylinder with y and z swapped"}),
    ],
)
def test_faults_of_the_kinds_in_public_reports(case, found):
    faults = certify.lint(ROOT / f"tests/data/lint/{case}.urdf")
    assert {fault.part for fault in faults} == found.keys()
    assert all(found[fault.part] in fault.message for fault in faults)


@pytest.mark.parametrize(
    ("shape", "moments", "words"),
    [
        ('<box size=".1 .2 .3"/>', (0.021667, 0.016667, 0.008333), None),
        ('<box size=".1 .2 .3"/>', (0.008333, 0.016667, 0.021667), "x and z swapped"),
        ('<box size=".1 .2 .3"/>', (0.016667, 0.008333, 0.021667), "its axes rotated"),
        ('<box size=".1 .2 .3"/>', (0.021667, 0.016667, 0.015), "that about z does not"),
        ('<box size=".1 .2 .3"/>', (0.011, 0.018, 0.015), None),
        ('<cylinder radius=".2" length=".1"/>', (0.03, 0.03, 0.055), None),
        ('<cylinder radius=".2" length=".1"/>', (0.03, 0.055, 0.03), "y and z swapped"),
    ],
)
@pytest.mark.parametrize("role", ["collision", "visual"])
def test_a_tensor_is_held_against_the_shape_that_it_came_from(shape, moments, words, role):
    text = URDF.replace('<box size=".2 .2 .2"/>', shape).replace("collision", role)
    Path("r.urdf").write_text(text.replace(MOMENTS, 'ixx="{}" iyy="{}" izz="{}"'.format(*moments)))
    found = [(fault.rule, words in fault.message) for fault in certify.lint("r.urdf")]
    assert found == ([("shape-inertia", True)] if words else [])


@pytest.mark.parametrize("shape", ["capsule", "cylinder", "ellipsoid", "box"])
def test_mujocos_own_tensor_of_a_shape_passes_until_its_frame_is_dropped(shape):
    geom = f'<geom type="{shape}" size="0.03 0.2 0.08" euler="90 0 0"/>'
    text = "<mujoco><worldbody><body><freejoint/>{}</body></worldbody></mujoco>"
    body = mujoco.MjModel.from_xml_string(text.format(geom)).body(1)
    stated = f'pos="0 0 0" mass="{body.mass[0]}" diaginertia="{written(body.inertia)}"'
    for frame, rules in ((f'quat="{written(body.iquat)}"', []), ("", ["shape-inertia"])):
        Path("r.xml").write_text(text.format(f"<inertial {stated} {frame}/>{geom}"))
        assert [fault.rule for fault in certify.lint("r.xml")] == rules


def test_actuators_out_of_order_are_a_note_and_no_fault(cli):
    path = ROOT / "tests/data/lint/actuators_out_of_joint_order.xml"
    assert "the actuators are not in the order of their joints" in cli("lint", path).stdout
    (result,) = json.loads(cli("lint", path, "--json").stdout)["files"]
    assert not result["faults"] and result["notes"][0]["rule"] == "actuator-order"
    assert certify.lint(path) == certify.lint("arm.xml", notes=True) == []


def test_a_bad_tensor_on_a_welded_marker_is_a_note():
    marker = """<link name="tag"><inertial><mass value="1e-6"/><inertia ixx="1e-6" iyy="1e-6"
      izz="1e-6" ixy="1e-6" ixz="1e-6" iyz="1e-6"/></inertial></link>
      <joint name="f" type="fixed"><parent link="arm"/><child link="tag"/></joint></robot>"""
    Path("r.urdf").write_text(URDF.replace("</robot>", marker))
    (note,) = certify.lint("r.urdf", notes=True)
    assert note.is_note and note.rule == "impossible-inertia"
