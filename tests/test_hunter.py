"""The hunter, and the faults that it has found."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hunter import mujoco_judge, pairs, pinocchio_judge

import certify

WILD = """<mujoco><option><flag clampctrl="disable"/></option><compiler angle="radian"/>
<worldbody><geom type="plane" size="1 1 .1"/><site name="s0" pos=".1 .2 .6"/>
<body pos="0 0 .4"><freejoint/><geom name="g1" type="box" size=".1 .06 .04" pos=".05 0 0"/>
<body pos=".2 .03 0"><geom name="g2" type="capsule" size=".02 .08" pos=".1 0 .01"/>
<site name="s2" pos=".15 0 .02"/><joint name="j2" type="ball" damping=".05"/></body></body>
</worldbody><contact><pair geom1="g1" geom2="g2" gap="1.1" solimp="100 0 -1 1 .01"
friction="1 1 .005 .0001 -.0001"/></contact>
<tendon><spatial name="t1"><site site="s0"/><site site="s2"/></spatial></tendon>
<actuator><general joint="j2"/><intvelocity joint="j2" lengthrange="-1 .05" site="s2" tendon="t1"
ctrlrange="-.3 0" dampratio="2"/></actuator></mujoco>"""


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")  # MuJoCo's, about the wilder models.
@pytest.mark.parametrize("seed", range(60))
def test_the_hunter_finds_no_false_certificate(seed, tmp_path):
    assert "fault" not in pairs.case(seed, tmp_path)


@pytest.mark.parametrize(
    ("judge", "name", "old", "new"),
    [
        (mujoco_judge, "arm.xml", re.compile(r'(?<= range=")[^"]*'), "-1 1"),
        (pinocchio_judge, "gripper.urdf", re.compile(r'(?<= upper=")'), "1"),
    ],
)
def test_each_judge_sees_a_difference_under_a_map(edited, judge, name, old, new):
    identity = certify.check(name, name).map
    assert judge.fault((name, name), identity) is None
    assert judge.fault((name, edited(name, old, new)), identity)


def test_an_inertial_that_urdfdom_drops_is_not_certified_against_one_that_it_reads():
    link = '<link name="{}"><inertial><mass value="1"/><inertia {}/></inertial></link>'
    moments = 'ixx="1" iyy="1" izz="1"'
    whole = f'{moments} ixy="0" ixz="0" iyz="0"'
    joint = '<joint name="j" type="continuous"><parent link="p"/><child link="c"/></joint>'
    for name, inertia in (("whole", whole), ("partial", moments)):
        links = link.format("p", whole) + link.format("c", inertia)
        Path(f"{name}.urdf").write_text(f'<robot name="r">{links}{joint}</robot>')
    assert not certify.check("whole.urdf", "partial.urdf")


def chain(name, faults):
    """A URDF of three links. `faults` has, by link, a text to replace and its replacement."""
    inside = """<inertial><mass value="1"/>
    <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius="2"/></geometry></visual>
    <collision><geometry><sphere radius=".1"/></geometry></collision>"""
    joint = """<joint name="{1}" type="continuous"><parent link="{0}"/><child link="{1}"/>
    <origin xyz="0 1 0"/></joint>"""
    links = [f'<link name="{x}">{inside.replace(*faults.get(x, ("", "")))}</link>' for x in "pqr"]
    joints = joint.format("p", "q") + joint.format("q", "r")
    Path(name).write_text(f'<robot name="r">{"".join(links)}{joints}</robot>')
    return name


@pytest.mark.parametrize("fault", [('ixz="0"', ""), ('radius="2"', "")])
def test_two_files_that_urdfdom_reads_in_part_must_lose_the_same_parts(fault):
    one = chain("one.urdf", {"r": fault})
    assert certify.check(one, chain("same.urdf", {"r": fault}))
    for places in ("q", "qr"):
        report = certify.check(one, chain("other.urdf", dict.fromkeys(places, fault)))
        assert "leaves different parts of A and B out" in report.reason


def test_a_start_that_mujoco_takes_for_a_divergence_is_not_certified():
    model = """<mujoco><worldbody><body pos="0 {} 1"><freejoint/><geom size=".1"/></body>
    </worldbody></mujoco>"""
    for name, distance in (("near", 0), ("far", 1e6), ("lost", 1e16)):
        Path(f"{name}.xml").write_text(model.format(distance))
    assert certify.check("near.xml", "far.xml")
    assert "B starts at a position past" in certify.check("near.xml", "lost.xml").reason


def test_a_far_offset_hides_no_change():
    model = """<mujoco><worldbody><body><joint axis="0 1 0"/><geom size=".1"/>
    <body pos="{} 1e6 0"><joint/><geom size=".1"/></body></body></worldbody></mujoco>"""
    Path("a.xml").write_text(model.format(0.2))
    Path("b.xml").write_text(model.format(3))
    assert certify.check("a.xml", "b.xml").verdict == "different"


def test_a_far_anchor_hides_no_shift_of_a_slide():
    model = """<mujoco><worldbody><body><joint axis="0 1 0"/><geom size=".1"/><body>
    <joint type="slide" pos="2000 0 0" ref="{}"/><geom size=".1"/></body></body></worldbody>
    </mujoco>"""
    Path("a.xml").write_text(model.format(0))
    Path("b.xml").write_text(model.format(0.001))
    assert certify.check("a.xml", "b.xml").map.positions([0, 0]) == pytest.approx([0, 0.001])


TIMED = """<mujoco><option timestep="{step}"/><worldbody><body><joint name="j"/>
<geom size=".1" pos=".1 0 0"/></body></worldbody>
<actuator><motor joint="j" nsample="9" delay="{control_delay}"/></actuator>
<sensor><jointvel joint="j" nsample="9" delay="{delay}" interval="{period} {phase}"/></sensor>
</mujoco>"""
TIMES = {"step": 0.002, "control_delay": 0.004, "delay": 0.006, "period": 0.01, "phase": -0.002}


@pytest.mark.parametrize("time", TIMES)
def test_times_that_snap_to_steps_have_no_tolerance(time):
    Path("a.xml").write_text(TIMED.format(**TIMES))
    Path("b.xml").write_text(TIMED.format(**TIMES | {time: TIMES[time] * 1.000001}))
    report = certify.check("a.xml", "b.xml")
    assert report.verdict == "different"
    assert len(report.findings) == 1


@pytest.mark.parametrize("write", [certify.rewrite, certify.canon])
def test_odd_times_are_written_in_full(write):
    Path("a.xml").write_text(TIMED.format(**{name: time / 3 for name, time in TIMES.items()}))
    write("a.xml", "b.xml")
    assert certify.check("a.xml", "b.xml")


def test_an_endless_search_for_a_length_range_is_refused(edited):
    slow = '<compiler><lengthrange inttotal="1e9"/></compiler></mujoco>'
    with pytest.raises(certify.CertifyError, match="inttotal"):
        certify.check("arm.xml", edited("arm.xml", "</mujoco>", slow))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("name", ["arm.xml", "gripper.urdf"])
def test_a_path_that_is_not_utf8_is_no_internal_error(name):
    odd = shutil.copy(name, os.fsdecode(b"caf\xe9-") + name)
    command = [sys.executable, "-m", "certify", "check", name, odd]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == 0 or (done.returncode == 2 and b"UTF-8" in done.stderr)


def test_a_model_without_a_file_is_refused_before_mujoco_sees_it(edited):
    asset = '<asset><model name="m" content_type="m"/></asset></mujoco>'
    with pytest.raises(certify.CertifyError, match="needs a file"):
        certify.check("arm.xml", edited("arm.xml", "</mujoco>", asset))


def test_a_run_that_blows_up_does_not_crash_the_process():
    Path("wild.xml").write_text(WILD)
    command = [sys.executable, "-m", "certify", "check", "wild.xml", "wild.xml"]
    assert subprocess.run(command, capture_output=True, check=False).returncode in (0, 3)


def test_a_sensor_that_reads_nothing_hides_no_difference():
    text = """<mujoco><worldbody><body><joint damping="{}"/><geom size=".1"/></body></worldbody>
    <sensor><user dim="0"/></sensor></mujoco>"""
    Path("a.xml").write_text(text.format(1))
    Path("b.xml").write_text(text.format(2))
    assert certify.check("a.xml", "b.xml").verdict == "different"


@pytest.mark.parametrize("anchor", ["999 0 0", "1e6 0 0", "1e9 1e9 0"])
def test_where_a_slide_is_anchored_does_not_matter(edited, anchor):
    Path("near.xml").write_text(
        """<mujoco><worldbody><body><joint axis="0 1 0"/><geom size=".1" pos=".2 0 0"/>
        <body pos=".3 0 0"><joint type="slide" axis="1 0 0" pos="0 0 0" range="-.1 .2"/>
        <geom type="box" size=".05 .06 .07"/></body></body></worldbody></mujoco>"""
    )
    far = edited("near.xml", 'pos="0 0 0"', f'pos="{anchor}"')
    assert certify.check(far, far) and certify.check("near.xml", far)
    assert not certify.check(far, edited(far, 'pos=".3 0 0"', 'pos=".3 .001 0"', to="moved.xml"))
