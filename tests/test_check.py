"""The verdicts of `check`, and what a difference says."""

import json
import math
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

import certify
from certify import files


def first(a, b, **options):
    report = certify.check(a, b, **options)
    assert report.verdict == "different"
    return report.differences[0]


def write(name, body, rest=""):
    Path(name).write_text(f"<mujoco><worldbody>{body}</worldbody>{rest}</mujoco>")
    return name


def test_a_twin_written_by_hand_gets_its_true_map():
    report = certify.check("arm.xml", "arm_twin.xml")
    assert report.verdict == "equivalent"
    assert [(j.a, j.b, j.sign) for j in report.joints] == [
        ("pan", "q1", -1),
        ("shoulder", "q2", 1),
        ("elbow", "q3", 1),
        ("finger", "q4", -1),
        ("thumb", "q5", 1),
    ]
    assert [j.offset for j in report.joints] == pytest.approx([0, 0, -math.pi / 2, 0, 0], abs=1e-5)
    assert (report.grade, report.symmetries) == ("bounded", 1)
    steps = report.evidence["checks"]["mujoco"]
    assert steps["withContact"] > 0 and steps["atLimit"] > 0


def test_a_file_equals_itself_exactly():
    report = certify.check("everything.xml", "everything.xml")
    assert (report.grade, report.evidence["simulators"]["mujoco"]["claim"]) == (
        "exact",
        "bit-identical",
    )


@pytest.mark.parametrize(
    ("b", "code"), [("arm_twin.xml", 0), ("arm_changed.xml", 1), ("reacher.xml", 1)]
)
def test_json_is_the_whole_output_and_follows_its_schema(cli, b, code):
    report = json.loads(cli("check", "arm.xml", b, "--json", code=code).stdout)
    files.validate(report, "output", "report-v1")
    assert bool(list(Path().glob("*.cert.json"))) == (code == 0)


def test_demo(cli):
    output = cli("demo").stdout
    assert "EQUIVALENT" in output and "reversed without its range" in output


@pytest.mark.parametrize(
    ("old", "new", "layer", "part", "quantity"),
    [
        ('mass="2"', 'mass="2.002"', "inertia", "trunk", "mass"),
        ('pos="0.01 0.02 0"', 'pos="0.01 0.0203 0"', "inertia", "trunk", "centre of mass"),
        ('pos="0 -0.12 0"', 'pos="0 -0.12012 0"', "kinematics", "fin", "joint position"),
        ('range="-20 45"', 'range="-20 45.045"', "limits", "fin", "range"),
        ('springref="10"', 'springref="10.01"', "passive", "yaw", "spring rest"),
        ('kp="8"', 'kp="8.008"', "actuation", "yaw", "gain"),
        ('gear="-2"', 'gear="-2.002"', "actuation", "reach", "gear"),
        ('coef="-0.5"', 'coef="-0.5005"', "constraints", "cable", "coefficients"),
        ("0.1 2 0.3", "0.1 2 0.3003", "constraints", "gears", "coupling"),
        ('size="0.05 0.03 0.01"', 'size="0.05005 0.03 0.01"', "contact", "fin", "size"),
        ('<exclude body1="hand" body2="fin"/>', "", "contact", None, "collision filter"),
        ('cutoff="30"', 'cutoff="30.03"', "sensors", "gyro", "cutoff"),
        ("<option ", '<option timestep="0.002002" ', "options", "option", "timestep"),
        ('<jointpos name="angle" joint="pitch"/>', "", "sensors", "angle", "sensor"),
    ],
)
def test_one_edit_under_a_disguise_gives_one_finding(edited, old, new, layer, part, quantity):
    assert certify.rewrite(edited("everything.xml", old, new), "b.xml", seed=3, bake=True)
    (found,) = certify.check("everything.xml", "b.xml").differences
    assert (found.layer, found.a if part else None, found.quantity) == (layer, part, quantity)


def test_a_difference_gives_both_values_and_both_lines(edited):
    found = first("everything.xml", edited("everything.xml", 'mass="2"', 'mass="3"'))
    line = 1 + next(
        n
        for n, text in enumerate(Path("everything.xml").read_text().splitlines())
        if "<inertial" in text
    )
    assert (found.value_a, found.value_b, found.unit) == (2, 3, "kg")
    assert (found.source_a, found.source_b) == (f"everything.xml:{line}", f"edited.xml:{line}")


def test_a_missing_limb_is_one_finding_and_the_rest_still_corresponds(edited):
    finger = re.compile(r'<body name="short_finger".*?</body>', re.DOTALL)
    certify.rewrite(
        edited("reacher.xml", finger, "", re.compile('<motor name="short.*'), ""), "b.xml"
    )
    report = certify.check("reacher.xml", "b.xml")
    assert [(d.quantity, d.a, d.b) for d in report.differences] == [("link", "short_finger", None)]
    assert [joint.a for joint in report.joints] == ["shoulder", "long_finger"]


def test_welded_bodies_are_one_link(edited):
    geom = '<geom name="forearm" fromto="0 0 0 0.22 0 0" size="0.02"/>'
    split = '<body pos="0.1 0 0"><geom fromto="-0.1 0 0 0.12 0 0" size="0.02"/></body>'
    assert certify.check("arm.xml", edited("arm.xml", geom, split))


def test_two_hinges_of_one_body_do_not_commute(edited):
    joints = re.findall(r'<joint name="(?:yaw|pitch)".*', Path("everything.xml").read_text())
    swapped = edited("everything.xml", joints[0], "", joints[1], joints[1] + joints[0])
    assert first("everything.xml", swapped, only=["kinematics"]).layer == "kinematics"


def test_symmetric_limbs_are_counted_and_names_are_kept():
    limb = (
        '<body euler="0 0 {}"><joint name="j{}" axis="0 1 0" pos=".1 0 0" range="0 30"/><geom'
        ' size=".02" pos=".2 0 0"/></body>'
    )
    robot = write(
        "star.xml",
        "<body><freejoint/><geom"
        f' size=".05"/>{"".join(limb.format(120 * n, n) for n in range(3))}</body>',
    )
    report = certify.check(robot, robot)
    assert (report.symmetries, report.symmetries_complete) == (3, True)
    assert all(joint.a == joint.b for joint in report.joints)


def test_names_are_never_evidence(edited):
    swapped = edited(
        "reacher.xml",
        'joint name="long',
        'joint name="x',
        'joint name="short',
        'joint name="long',
        'joint name="x',
        'joint name="short',
    )
    swapped = edited(
        swapped,
        'joint="long',
        'joint="x',
        'joint="short',
        'joint="long',
        'joint="x',
        'joint="short',
    )
    assert certify.check("reacher.xml", swapped).joints[1].b == "short_finger"
    assert "disagree" in certify.check("reacher.xml", swapped, match="names").reason
    assert certify.check("arm.xml", "arm_twin.xml", match="names").verdict == "undecided"
    assert certify.check("arm.xml", "arm.xml", match="names")


def test_only_limits_the_claim():
    report = certify.check("arm.xml", "arm_changed.xml", only=["inertia"])
    compared = [layer for layer, verdict in report.layers.items() if verdict != "not compared"]
    assert (report.verdict, compared) == ("equivalent", ["kinematics", "inertia"])
    with pytest.raises(certify.CertifyError, match="not compared"):
        report.map.controls([0, 0, 0, 0])


def test_physics_that_cannot_be_compared_is_undecided(cli):
    cloth = write(
        "cloth.xml",
        '<flexcomp name="c" type="grid" count="2 2 1" spacing=".1 .1 .1" dim="2"><edge'
        ' equality="true"/></flexcomp>',
    )
    assert "flex" in cli("check", cloth, cloth, code=3).stdout


def test_what_is_not_physical_is_a_note(edited):
    changes = (
        'qpos="0.3',
        'qpos="0.4',
        'pos="0 0 2"',
        'pos="0 1 2"',
        "</worldbody>",
        '<body><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body></worldbody>',
    )
    report = certify.check("arm.xml", edited("arm.xml", *changes))
    assert report.verdict == "equivalent"
    assert [note.split()[1] for note in report.notes] == ["welded", "ready", "lights"]


@pytest.mark.parametrize(
    ("robot", "old", "new", "hint"),
    [
        ("arm.xml", 'name="elbow" axis="0 1 0"', 'name="elbow" axis="0 -1 0"', "without its range"),
        ("gripper.urdf", '<axis xyz="1 0 0"/>', '<axis xyz="-1 0 0"/>', "without its mimic"),
        ("gripper.urdf", 'lower="-1" upper="2"', 'lower="-57.2958" upper="114.592"', "degrees"),
        ("gripper.urdf", ' rpy="0.4 0.2 0"', "", "lost its orientation"),
        ("gripper.xml", re.compile('<inertial pos="0.02.*'), "", "density"),
    ],
)
def test_usual_accidents_are_named(edited, robot, old, new, hint):
    assert hint in first(robot, edited(robot, old, new)).hint


def test_an_axis_reversed_without_its_gear_or_keyframe_is_noted(edited):
    notes = certify.check(
        "arm.xml",
        edited("arm.xml", 'axis="0 1 0" range="-20 120"', 'axis="0 -1 0" range="-120 20"'),
    ).notes
    assert any("without its gear" in note for note in notes)
    assert any("without the keyframe" in note for note in notes)


def test_a_mirror_image_is_named():
    def chain(y):
        seats = (("0 0 1", "0 0 0"), ("1 0 1", f".1 {y} 0"), (f"1 {y} 0", f"0 {2 * y} .2"))
        return (
            "".join(
                f'<body pos="{p}"><joint axis="{a}"/><geom size=".02" pos=".1 0 0"/>'
                for a, p in seats
            )
            + "</body>" * 3
        )

    assert (
        "mirror image" in first(write("left.xml", chain(0.3)), write("right.xml", chain(-0.3))).hint
    )


def test_a_counterexample_replays_in_plain_mujoco(cli):
    Path("report.json").write_text(
        cli("check", "arm.xml", "arm_changed.xml", "--json", code=1).stdout
    )
    example = json.loads(Path("report.json").read_text())["counterexample"]
    model = mujoco.MjModel.from_xml_path("arm_changed.xml")
    data, state = mujoco.MjData(model), example["stateB"]
    data.qpos, data.qvel, data.ctrl, data.qfrc_applied = (
        state[k] for k in ("qpos", "qvel", "ctrl", "qfrcApplied")
    )
    mujoco.mj_step(model, data)
    assert data.joint(example["b"]).qvel == pytest.approx(example["valueB"])
    assert not np.allclose(example["valueA"], example["valueB"], rtol=1e-3)
    cli("replay", "report.json", "arm.xml", "arm_changed.xml")
    cli("replay", "report.json", "arm.xml", "arm_twin.xml", code=1)


def test_round_wheels_geared_together_find_their_zeros():
    wheel = (
        '<body pos="{} 0 0"><joint name="{}" axis="0 1 0"/><geom type="cylinder" size=".1 .01"'
        ' zaxis="0 1 0"/></body>'
    )
    gears = '<equality><joint joint1="a" joint2="b" polycoef="0.2 -2 0 0 0"/></equality>'
    certify.rewrite(
        write("gears.xml", wheel.format(0, "a") + wheel.format(1, "b"), gears), "b.xml", bake=True
    )
    assert certify.check("gears.xml", "b.xml")


@pytest.mark.slow
def test_no_recursion_limit_is_hit_on_a_long_chain():
    link = (
        '<link name="l{0}"><inertial><origin xyz=".05 .01 0"/><mass value="1"/><inertia ixx=".01"'
        ' iyy=".02" izz=".025"/></inertial></link>'
    )
    joint = (
        '<joint name="j{1}" type="continuous"><parent link="l{0}"/><child link="l{1}"/><origin'
        ' xyz=".1 0 0" rpy="1 0 0"/></joint>'
    )
    parts = [link.format(n) + joint.format(n, n + 1) for n in range(1010)]
    Path("chain.urdf").write_text(
        f'<robot name="chain">{"".join(parts)}{link.format(1010)}</robot>'
    )
    assert len(certify.check("chain.urdf", "chain.urdf", only=["kinematics"]).joints) == 1010


@pytest.mark.slow
def test_a_batch_certifies_each_pair_and_lists_the_rest(cli):
    Path("pairs.csv").write_text(
        "\ufeffarm.xml, arm_twin.xml\r\n,\r\n"
        + "arm.xml ,arm.xml,\n" * 3
        + "arm.xml,arm_changed.xml\narm.xml,none.xml\n"
    )
    results = json.loads(
        cli("batch", "pairs.csv", "--out", "certs", "--jobs", 2, "--json", code=2).stdout
    )["results"]
    assert [r["verdict"] for r in results] == ["equivalent"] * 4 + ["different", "unusable"]
    assert certify.verify(results[0]["certificate"], "arm.xml", "arm_twin.xml")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", ["", "old|new\n", "sep=|\nOur arms|\n|\nold|new\n"])
def test_a_batch_reads_a_table_as_a_spreadsheet_saves_it(separator, above):
    Path("pairs.csv").write_text(f"{above}arm.xml|arm_twin.xml\n".replace("|", separator))
    assert [row["verdict"] for row in certify.batch("pairs.csv", "certs")] == ["equivalent"]


def test_a_layer_left_out_is_left_out_of_the_simulation_too():
    wheel = '<body><joint armature="{}"/><geom size=".1"/></body>'
    a, b = write("a.xml", wheel.format(1)), write("b.xml", wheel.format(2))
    assert certify.check(a, b, only=["inertia"]) and not certify.check(a, b)
