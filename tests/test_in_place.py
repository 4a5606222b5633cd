"""`rewrite --in-place` edits a file as its author would."""

import difflib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import certify


def flip(*names, **more):
    return {"joints": [{"a": name, "sign": -1, **more} for name in names]}


def changed_lines(old, new):
    return sum(line.startswith("+ ") for line in difflib.ndiff(old.splitlines(), new.splitlines()))


@pytest.fixture
def split():
    """A robot in two files, with defaults, comments, odd quotes and Windows line ends."""
    Path("motors.xml").write_bytes(
        b"<mujoco>\r\n<!-- <motor joint='j'/> -->\r\n<actuator>\r\n"
        b"\t<position joint='j'  ctrlrange='-.50 1.0' kp='3'></position>\r\n"
        b"\t<position joint='k' inheritrange='1'/>\r\n</actuator>\r\n</mujoco>\r\n"
    )
    Path("robot.xml").write_text(
        """<?xml version="1.0"?>
<mujoco>
  <default><joint axis="0 1 0" range="-10 80"/></default>
  <worldbody>
    <body><joint name="j"/><geom size="1" pos="1 0 0"/>
      <body pos="2 0 0"><joint name="k"/><geom size="1" pos="1 0 1"/></body>
    </body>
  </worldbody>
  <include file="motors.xml"/>
  <keyframe><key qpos="0.250
                       0.5"/></keyframe>
</mujoco>
"""
    )
    return {path: path.read_bytes() for path in (Path("robot.xml"), Path("motors.xml"))}


def test_only_what_must_change_does(split):
    robot, motors = split
    motors.chmod(0o640)
    assert certify.rewrite(robot, in_place=True, map=flip("j"))
    joint = b'<joint name="j" axis="0 -1 0" range="-80 10"/>'
    expected = split[robot].replace(b'<joint name="j"/>', joint).replace(b"0.250", b"-0.250")
    assert robot.read_bytes() == expected
    assert motors.read_bytes() == split[motors].replace(b"-.50 1.0", b"-1.0 .50")
    assert motors.stat().st_mode & 0o777 == 0o640


def test_all_files_change_or_none(split, monkeypatch):
    calls, replace = [], os.replace

    def fails_once(draft, target):
        calls.append(target)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")
        replace(draft, target)

    monkeypatch.setattr(os, "replace", fails_once)
    with pytest.raises(certify.CertifyError, match="No space"):
        certify.rewrite("robot.xml", in_place=True, map=flip("j"))
    assert {path: path.read_bytes() for path in split} == split


def test_nothing_is_written_unless_it_is_certified(split, monkeypatch):
    monkeypatch.setattr("certify.formats.patching.patched", lambda data, *_: data)
    assert not certify.rewrite("robot.xml", in_place=True, map=flip("j"))
    assert {path: path.read_bytes() for path in split} == split


@pytest.mark.slow
@pytest.mark.parametrize("controls", ["follow", "keep"])
@pytest.mark.parametrize("name", ["robot.xml", "everything.xml", "arm.xml", "gripper.urdf"])
def test_any_map_can_be_applied(split, name, controls):
    joints = [joint.a for joint in certify.check(name, name).joints]
    entries = [{"a": x, "b": f"<{x}é>", "sign": -1, "offset": 0.125} for x in joints[::2]]
    entries += [{"a": x, "sign": -1} for x in joints[1::2]]
    report = certify.rewrite(name, in_place=True, map={"joints": entries}, controls=controls)
    assert report and all(joint.sign == -1 for joint in report.joints)
    assert f"<{joints[0]}é>" in [joint.a for joint in certify.check(name, name).joints]


@pytest.mark.parametrize(
    ("name", "joint"),
    [("agility_cassie/cassie.xml", "left-knee"), ("pal_talos/talos.xml", "leg_left_4_joint")],
)
def test_one_flipped_joint_is_a_few_lines(shared, name, joint):
    source = shared / "robots" / name
    shutil.copytree(source.parent, "robot", copy_function=shutil.copyfile)
    copy = Path("robot", source.name)
    assert certify.rewrite(copy, in_place=True, map=flip(joint))
    assert 1 <= changed_lines(source.read_text(), copy.read_text()) <= 5


def test_the_command_needs_a_map_and_one_place_to_write(cli):
    assert "needs a map" in cli("rewrite", "arm.xml", "--in-place", code=2).stderr
    cli("rewrite", "arm.xml", code=2)
    cli("rewrite", "arm.xml", "--in-place", "-o", "b.xml", code=2)


REVERSED = {"joints": [{"a": "swing", "sign": -1}]}
BODY = """<worldbody><body><joint name="swing" range="-10 50"/>
<geom size="{}" pos="0.1 0 0"/></body></worldbody>"""
MOTOR = '<mujoco><actuator><position joint="swing" ctrlrange="-0.1 0.8"/></actuator></mujoco>'


def test_another_robot_that_shares_an_include_stops_the_change():
    Path("motor.xml").write_text(MOTOR)
    for name, size in (("small.xml", 0.02), ("large.xml", 0.05)):
        Path(name).write_text(f'<mujoco>{BODY.format(size)}<include file="motor.xml"/></mujoco>')
    with pytest.raises(certify.CertifyError, match=r"large\.xml reads it too"):
        certify.rewrite("small.xml", map=REVERSED, in_place=True)
    assert Path("motor.xml").read_text() == MOTOR and "-10 50" in Path("small.xml").read_text()


def test_a_scene_is_carried_along_and_every_file_is_listed(cli):
    Path("robot.xml").write_text(f"<mujoco>{BODY.format(0.02)}</mujoco>")
    keyframe = '<keyframe><key qpos="0.3"/></keyframe>'
    Path("scene.xml").write_text(f'<mujoco><include file="robot.xml"/>{keyframe}</mujoco>')
    Path("change.json").write_text(json.dumps(REVERSED))
    output = cli("rewrite", "robot.xml", "--map", "change.json", "--in-place").output
    assert "written      robot.xml" in output and "written      scene.xml" in output
    assert 'qpos="-0.3"' in Path("scene.xml").read_text()


def test_a_mistyped_key_leaves_the_robot_as_it_was(cli):
    Path("robot.xml").write_text(text := f"<mujoco>{BODY.format(0.02)}</mujoco>")
    Path("change.json").write_text(json.dumps(REVERSED))
    signing = "--certificate", "c.json", "--key", "typo.pem"
    cli("rewrite", "robot.xml", "--map", "change.json", "--in-place", *signing, code=2)
    assert Path("robot.xml").read_text() == text


def test_gazebos_spring_rests_at_the_same_place(edited):
    spring = "<springStiffness>2</springStiffness><springReference>0.5</springReference>"
    robot = edited(
        "gripper.urdf", "</robot>", f'<gazebo reference="wrist">{spring}</gazebo></robot>'
    )
    change = {"joints": [{"a": "wrist", "sign": -1, "offset": 0.2}]}
    assert certify.rewrite(robot, map=change, in_place=True)
    assert "<springReference>-0.3</springReference>" in robot.read_text()


@pytest.mark.parametrize("robot", ["arm.xml", "gripper.urdf"])
def test_a_new_file_keeps_the_comments(edited, robot):
    top = "<mujoco" if robot.endswith(".xml") else "<robot"
    source = edited(robot, top, f"<!-- Licence -->\n{top}", "<joint ", "<!-- a -- b -->\n<joint ")
    assert certify.rewrite(source, f"out{source.suffix}", seed=3)
    text = Path(f"out{source.suffix}").read_text()
    assert text.index("<!-- Licence -->") < text.index(top)
    assert re.search(r"<!-- a - - b -->\s*<joint ", text)
