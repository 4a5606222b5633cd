"""`certify sync`: B takes A's values, in its own conventions, and nothing else moves."""

import json
import subprocess
from pathlib import Path

import mujoco
import pytest
import sync_campaign
from mass_matrices import mass_matrix_gap

import certify
from certify import files
from certify.formats.mjcf import editor

LEG = """\
<!-- A leg. -->
<mujoco>
  <default>
    <joint damping="0.5"/>
    <default class="limb"><geom type="capsule" size="0.02" friction="0.8"/></default>
  </default>
  <worldbody>
    <body name="thigh" pos="0 0 1" childclass="limb">
      <joint name="hip" axis="0 1 0" range="-30 60"/>  <!-- in degrees -->
      <inertial pos="0.01 0 -0.15" mass="2" diaginertia="0.02 0.021 0.002"/>
      <geom name="thigh" fromto="0 0 0 0 0 -0.3"/>
      <body name="shin" pos="0 0.02 -0.3" euler="0 10 0">
        <joint name="knee" axis="0 1 0" range="0 120"/>
        <geom name="shin" fromto="0 0 0 0.01 0 -0.25"/>
        <body name="foot" pos="0.03 0 -0.25">
          <inertial pos="0.02 0 0" mass="0.2" diaginertia="1e-4 2e-4 2.5e-4"/>
          <geom name="sole" type="box" size="0.05 0.02 0.01"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="hip" joint="hip" kp="40" inheritrange="1"/>
    <motor name="knee" joint="knee" gear="20" ctrlrange="-1 1"/>
  </actuator>
  <keyframe><key name="bent" qpos="0.1 0.2" ctrl="0.1 0.5"/></keyframe>
</mujoco>
"""


@pytest.fixture(autouse=True)
def _leg(_own_folder):
    Path("leg.xml").write_text(LEG)


def changed_lines(diff):
    return [line[1:].strip() for line in diff.splitlines() if line[:1] == "+" and line[1] != "+"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('range="0 120"', 'range="-5 135"'),
        ('range="-30 60"', 'range="-30 75"'),  # The servo's range follows by itself.
        ('mass="2"', 'mass="2.5"'),
        ('mass="0.2"', 'mass="0.3"'),  # On a welded body.
        ('pos="0 0.02 -0.3"', 'pos="0 0.02 -0.32"'),
        ('name="knee" axis="0 1 0"', 'name="knee" axis="0 0.8 0.6"'),
        ('<joint damping="0.5"/>', '<joint damping="0.7"/>'),  # A default, for all its users.
        ('friction="0.8"', 'friction="1.1"'),
        ('kp="40"', 'kp="55"'),
        ("0.01 0 -0.25", "0.01 0 -0.28"),  # The shin's mass follows from its capsule.
        ('size="0.05 0.02 0.01"', 'size="0.06 0.02 0.01"'),
    ],
)
def test_one_edited_attribute_comes_back_as_it_was_written(edited, old, new):
    a = edited("leg.xml", old, new)
    result = certify.sync(a, "leg.xml", in_place=True)
    assert result and result.report
    assert Path("leg.xml").read_text() == a.read_text()


def test_a_default_is_overridden_where_its_users_part(edited):
    a = edited("leg.xml", 'range="0 120"', 'range="0 120" damping="2"')
    assert changed_lines(certify.sync(a, "leg.xml").diff) == [
        '<joint name="knee" axis="0 1 0" range="0 120" damping="2"/>'
    ]


def test_values_arrive_in_the_conventions_of_b(edited):
    change = {"joints": [{"a": "knee", "b": "j2", "sign": -1, "offsetDegrees": 20}]}
    certify.rewrite("leg.xml", "b.xml", map=change)
    result = certify.sync(edited("leg.xml", 'range="0 120"', 'range="0 100"'), "b.xml")
    (line,) = changed_lines(result.diff)
    assert 'name="j2"' in line and 'range="-80 20"' in line


def test_what_was_not_asked_for_stays_although_the_file_derives_it(edited):
    a = edited("leg.xml", "0.01 0 -0.25", "0.01 0 -0.35", 'range="-30 60"', 'range="-30 75"')
    assert certify.sync(a, "leg.xml", "out.xml", only=["contact", "limits"])
    old, new = (mujoco.MjModel.from_xml_path(path) for path in ("leg.xml", "out.xml"))
    assert new.body_mass == pytest.approx(old.body_mass, rel=1e-6)
    assert new.actuator_ctrlrange == pytest.approx(old.actuator_ctrlrange, rel=1e-6)
    assert certify.check(a, "out.xml", only=["contact", "limits"])


def test_findings_go_by_the_numbers_that_check_prints(cli, edited):
    a = edited("leg.xml", 'mass="2"', 'mass="3"', 'kp="40"', 'kp="55"')
    assert "2. [actuation] gain" in cli("check", a, "leg.xml", code=1).output
    result = cli("sync", a, "leg.xml", "--finding", "2", "-o", "out.xml")
    assert "1 finding" in result.output
    assert Path("out.xml").read_text() == LEG.replace('kp="40"', 'kp="55"')
    assert "finding 3" in cli("sync", a, "leg.xml", "--finding", "3", code=2).output


def test_a_preview_changes_nothing_and_is_a_patch(cli, edited):
    a = edited("leg.xml", 'mass="2"', 'mass="3"')
    patch = cli("sync", a, "leg.xml").stdout
    assert Path("leg.xml").read_text() == LEG
    subprocess.run(["git", "apply", "-p0"], input=patch, text=True, check=True)
    assert Path("leg.xml").read_text() == a.read_text()
    assert "Nothing to change" in cli("sync", a, "leg.xml").output


def test_a_windows_file_keeps_its_mark_and_its_line_ends(edited):
    a = edited(
        "leg.xml",
        '<geom name="sole"',
        '<geom name="toe" size="0.01" type="sphere"/><geom name="sole"',
    )
    Path("b.xml").write_bytes(b"\xef\xbb\xbf" + LEG.replace("\n", "\r\n").encode())
    assert certify.sync(a, "b.xml", in_place=True).report
    text = Path("b.xml").read_bytes()
    assert text.startswith(b"\xef\xbb\xbf") and b"\n" not in text.replace(b"\r\n", b"")


def test_actuators_come_and_go_with_their_entries_in_keyframes(edited):
    a = edited(
        "leg.xml",
        '<position name="hip" joint="hip" kp="40" inheritrange="1"/>',
        "",
        'ctrl="0.1 0.5"',
        "",
    )
    assert certify.sync(a, "leg.xml", "fewer.xml").report
    assert 'ctrl="0.5"' in Path("fewer.xml").read_text()
    assert certify.sync("leg.xml", "fewer.xml", "more.xml").report
    assert 'ctrl="0.5 0"' in Path("more.xml").read_text()
    assert '<position name="hip" joint="hip"' in Path("more.xml").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "<default>",
            '<option timestep="0.004" integrator="RK4"><flag contact="disable"/></option><default>',
        ),
        (
            "<actuator>",
            '<equality><joint joint1="knee" joint2="hip" polycoef="0 2 0 0 0"/>'
            "</equality><actuator>",
        ),
        (
            "</actuator>",
            '</actuator><sensor><jointpos joint="knee"/>'
            '<framepos objtype="xbody" objname="foot"/></sensor>',
        ),
        (
            '<motor name="knee" joint="knee" gear="20"',
            '<position name="knee" joint="knee" kp="9" kv="1"',
        ),
        ('type="box" size="0.05 0.02 0.01"', 'type="cylinder" size="0.05 0.01" euler="90 0 0"'),
        (' range="0 120"', ""),
        ('range="0 120"', 'range="0 120" stiffness="3" springref="20" pos="0.02 0 0"'),
    ],
)
def test_whole_parts_and_settings_go_both_ways(edited, old, new):
    a = edited("leg.xml", old, new)
    assert certify.sync(a, "leg.xml", "there.xml").report
    assert certify.sync("leg.xml", a, "back.xml").report


def test_a_collider_that_a_sensor_names_can_go(edited):
    sensor = '</actuator><sensor><contact geom1="sole" data="found"/></sensor>'
    a = edited("leg.xml", '<geom name="sole" type="box" size="0.05 0.02 0.01"/>', "", to="a.xml")
    b = edited("leg.xml", "</actuator>", sensor, to="b.xml")
    assert certify.sync(a, b, in_place=True, only=["contact"]).report
    assert 'contype="0" conaffinity="0"' in b.read_text()


def test_includes_are_edited_in_place_and_spliced_into_a_new_file(cli, edited):
    Path("scene.xml").write_text('<mujoco>\n  <include file="leg.xml"/>\n</mujoco>\n')
    a = edited("leg.xml", 'mass="2"', 'mass="3"')
    cli("sync", a, "scene.xml", "-o", "elsewhere/out.xml")
    assert Path("leg.xml").read_text() == LEG
    assert "in degrees" in Path("elsewhere/out.xml").read_text()
    assert "written      leg.xml" in cli("sync", a, "scene.xml", "--in-place").output
    assert Path("leg.xml").read_text() == a.read_text()


def test_an_include_that_another_robot_reads_is_not_edited(cli, edited):
    defaults = LEG[LEG.index("<default>") : LEG.index("<worldbody>")]
    Path("common.xml").write_text(f"<mujoco>{defaults}</mujoco>")
    for name in ("left.xml", "right.xml"):
        Path(name).write_text(LEG.replace(defaults, '<include file="common.xml"/>'))
    a = edited("leg.xml", 'damping="0.5"', 'damping="0.7"')
    assert "right.xml" in cli("sync", a, "left.xml", "--in-place", code=2).output
    assert 'damping="0.5"' in Path("common.xml").read_text()


def test_neither_file_is_lost_to_an_output_or_to_a_mistyped_key(cli, edited):
    a = edited("leg.xml", 'mass="2"', 'mass="3"')
    cli("sync", a, "leg.xml", "-o", a, code=2)
    cli("sync", a, "leg.xml", "-o", "arm.xml", code=2)
    cli("sync", a, "leg.xml", "--in-place", "--certificate", "c.json", "--key", "no.pem", code=2)
    assert Path("leg.xml").read_text() == LEG
    cli("sync", a, "leg.xml", "--in-place", "--certificate", "c.json")
    cli("verify", "c.json", a, "leg.xml", "--recheck")


def test_an_editor_that_writes_the_wrong_value_writes_nothing(edited, monkeypatch):
    honest = editor.edited

    def faulty(description, edit):
        result = honest(description, edit)
        for patch in result.patches.values():
            patch.values["mass"] = "7"
        return result

    monkeypatch.setattr(editor, "edited", faulty)
    result = certify.sync(edited("leg.xml", 'mass="2"', 'mass="3"'), "leg.xml", in_place=True)
    assert not result and "read back" in result.left[0].reason
    assert Path("leg.xml").read_text() == LEG


@pytest.fixture
def gripper_mjcf():
    """The gripper as MuJoCo's importer gives it, with another mass, range, place and armature."""
    spec = mujoco.MjSpec.from_file("gripper.urdf")
    spec.body("finger").mass *= 1.5
    spec.body("roller").pos += [0, 0, 0.004]
    spec.joint("wrist").range = -1.2, 2
    spec.joint("wrist").armature = 0.01
    Path("gripper.xml").write_text(spec.to_xml())
    return "gripper.xml"


def test_an_mjcf_takes_a_urdfs_values(gripper_mjcf):
    result = certify.sync("gripper.urdf", gripper_mjcf, "out.xml")
    assert result and result.report
    assert float(mass_matrix_gap("gripper.urdf", "out.xml", result.report)) < 1e-5


def test_what_a_urdf_cannot_state_is_named(cli, gripper_mjcf):
    output = cli("sync", gripper_mjcf, "gripper.urdf", "-o", "out.urdf", "--json", code=1).stdout
    document = json.loads(output)
    files.validate(document, "output", "sync-v1")
    assert document["sync"]["left"] == [
        {"what": "armature", "parts": ["wrist"], "reason": "a URDF cannot state it"}
    ]
    assert [entry["quantity"] for entry in document["differences"]] == ["armature"]
    report = certify.check(gripper_mjcf, "out.urdf")
    assert float(mass_matrix_gap(gripper_mjcf, "out.urdf", report)) < 1e-5


def test_an_effort_goes_to_the_attribute_that_limits_it(edited):
    motor = '<actuator><motor joint="wrist" gear="4" ctrlrange="-2 2"/></actuator></mujoco>'
    certify.rewrite("gripper.urdf", "a.urdf", kinds=["names"])
    text = mujoco.MjSpec.from_file("gripper.urdf").to_xml()
    Path("b.xml").write_text(text.replace("</mujoco>", motor))
    lines = changed_lines(certify.sync("a.urdf", "b.xml", only=["actuation"]).diff)
    assert any('gear="4" ctrlrange="-2.5 2.5"' in line for line in lines)


def test_gazebos_friction_is_carried(edited):
    friction = '<gazebo reference="finger"><mu1>{}</mu1></gazebo></robot>'
    a = edited("gripper.urdf", "</robot>", friction.format(0.9), to="a.urdf")
    b = edited("gripper.urdf", "</robot>", friction.format(0.2), to="b.urdf")
    assert certify.sync(a, b, in_place=True).report
    assert b.read_text() == a.read_text()
    assert certify.sync(a, "gripper.urdf", "added.urdf").report
    assert certify.sync("gripper.urdf", a, "removed.urdf").report


def test_extra_joints_are_left_alone_and_reported(cli, edited):
    toe = '<body pos="0.05 0 0"><joint name="toe"/><geom size="0.005" type="sphere"/></body>'
    b = edited(
        "leg.xml", '<geom name="sole"', f'{toe}<geom name="sole"', 'qpos="0.1 0.2"', "", to="b.xml"
    )
    a = edited("leg.xml", 'mass="2"', 'mass="3"')
    assert "only B has the joints toe" in cli("sync", a, b, "--in-place").output
    assert 'mass="3"' in b.read_text() and '<joint name="toe"/>' in b.read_text()
    assert "left alone" in cli("sync", a, b, "--finding", "1", code=1).output


def test_slides_take_the_order_that_lets_them_be_certified(edited):
    slides = [f'<joint name="{name}" type="slide" axis="{axis}"/>' for name, axis in SLIDES]
    keys = 'qpos="0.1 0.2"', 'qpos="7 8 0.1 0.2"'
    hip = '<joint name="hip"'
    a = edited("leg.xml", hip, "".join([*slides, hip]), *keys, 'mass="2"', 'mass="3"', to="a.xml")
    b = edited("leg.xml", hip, "".join([*slides[::-1], hip]), *keys, to="b.xml")
    assert certify.sync(a, b, in_place=True).report
    assert 'qpos="8 7 0.1 0.2"' in b.read_text()


def test_two_hinges_in_the_other_order_trade_places(edited):
    hip, roll = (
        '<joint name="hip" axis="0 1 0" range="-30 60"/>',
        '<joint name="roll" axis="1 0 0"/>',
    )
    a = edited("leg.xml", hip, hip + roll, 'qpos="0.1 0.2"', "", to="a.xml")
    b = edited("leg.xml", hip, roll + hip, 'qpos="0.1 0.2"', "", to="b.xml")
    assert certify.sync(a, b, in_place=True, findings=[1]).report
    assert b.read_text().index('name="hip"') < b.read_text().index('name="roll"')


SLIDES = ("x", "1 0 0"), ("z", "0 0 1")

PENDULUM = """<mujoco><worldbody><body name="base"><body name="arm" pos="0 0 0.5">
<joint name="swing" axis="1 0 0" range="-45 45"/>
<inertial pos="0 0 -0.2" mass="3" diaginertia="0.02 0.03 0.04"/>
</body></body></worldbody></mujoco>"""

STAGE = """#usda 1.0
(
    metersPerUnit = 0.01
    kilogramsPerUnit = 0.001
    upAxis = "Z"
)
def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {
    double3 xformOp:translate = (0, 0, 50)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    float physics:mass = 2000
    point3f physics:centerOfMass = (0, 0, -20)
    float3 physics:diagonalInertia = (200000, 300000, 400000)
}
def PhysicsRevoluteJoint "swing" {
    rel physics:body1 = </arm>
    point3f physics:localPos0 = (0, 0, 50)
    float physics:lowerLimit = -45
    float physics:upperLimit = 30
}
"""

MODEL = """<sdf version="1.9"><model name="m">
<link name="arm"><pose>0 0 0.5 0 0 0</pose><inertial><pose>0 0 -0.2 0 0 0</pose><mass>2</mass>
<inertia><ixx>0.02</ixx><iyy>0.03</iyy><izz>0.04</izz></inertia></inertial></link>
<joint name="swing" type="revolute"><parent>world</parent><child>arm</child>
<axis><xyz>1 0 0</xyz><limit><lower>-0.785398</lower><upper>0.5</upper></limit></axis></joint>
</model></sdf>"""


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("b.usda", STAGE, ["b.usda:/arm  arm: physics:mass = 3000", "physics:upperLimit = 45"]),
        ("b.sdf", MODEL, ["b.sdf:2  arm: inertial/mass = 3", "axis/limit/upper = 0.78539"]),
    ],
)
def test_other_formats_get_the_values_in_their_own_units(cli, name, text, advice):
    if name.endswith(".usda"):
        pytest.importorskip("pxr")
    Path("a.xml").write_text(PENDULUM)
    Path(name).write_text(text)
    output = cli("sync", "a.xml", name, code=1).output
    assert all(line in output for line in advice), output
    assert "by hand" in cli("sync", "a.xml", name, "--in-place", code=2).output


def test_a_xacro_gets_the_values_with_their_source_lines(cli, edited):
    pytest.importorskip("xacro")
    top = '<robot name="gripper" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    b = edited(
        "gripper.urdf", '<robot name="gripper">', top, 'value="0.5"', 'value="${1/4}"', to="b.xacro"
    )
    output = cli("sync", "gripper.urdf", b, "--xacro", code=1).output
    assert 'b.xacro:12  link palm: value="0.5" in <mass>' in output


@pytest.mark.slow
@pytest.mark.parametrize("robot", ["arm.xml", "leg.xml", "gripper.urdf"])
@pytest.mark.parametrize("seed", range(4))
def test_planted_edits_are_synced_back_through_a_disguise(robot, seed):
    word, detail = sync_campaign.outcome(seed, Path(robot))
    assert word in ("synced", "unchanged"), detail


@pytest.mark.slow
def test_go1s_two_files_agree_after_a_sync(shared):
    root = shared / "real_pairs"
    pair = json.loads((root / "pairs.json").read_text())["go1"]
    a = root / pair["a"]
    result = certify.sync(a, root / pair["b"], "go1.xml")
    assert result and result.report
    assert float(mass_matrix_gap(a, "go1.xml", result.report)) < 1e-4
    assert not certify.sync(a, "go1.xml").diff


def test_load_gives_the_mechanism_and_a_model():
    robot = certify.load("gripper.urdf", base="floating")
    assert [link.type for link in robot.mechanism.links[1:3]] == ["free", "hinge"]
    assert robot.model.body_mass.sum() == pytest.approx(2.65)
    assert robot.format == "urdf" and Path("wedge.obj") in robot.files


@pytest.mark.parametrize(("old", "new"), [("0 1.5 0", "0 1.7 0"), ("3 0.2 -1", "3.3 0.2 -1")])
def test_only_the_angle_that_differs_changes_in_a_urdf(old, new):
    text = """<robot name="r"><link name="base"/><link name="arm"><inertial><mass value="1"/>
      <origin xyz=".1 .2 .3"/><inertia ixx="1" iyy="2" izz="2.5" ixy="0" ixz="0" iyz="0"/>
      </inertial><collision><origin rpy="{}"/><geometry><box size=".1 .2 .3"/></geometry>
      </collision></link><joint name="j" type="continuous"><parent link="base"/>
      <child link="arm"/></joint></robot>"""
    Path("a.urdf").write_text(text.format(new))
    Path("b.urdf").write_text(text.format(old))
    certify.sync("a.urdf", "b.urdf", in_place=True)
    assert Path("b.urdf").read_text() == text.format(new)
