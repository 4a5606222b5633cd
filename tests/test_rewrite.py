"""Rewrites, the laws of gauge maps, the canonical description and grouping."""

import json
import math
import re
import struct
from pathlib import Path

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from soundness.sameness import same_to_rounding
from soundness.trees import random_robot

import certify
from certify.formats.change import KINDS

laws = settings(max_examples=6, deadline=None, derandomize=True)
seeds = st.integers(0, 10**6)


def random_state(model, random, batch=()):
    qpos = model.qpos0 + 0.1 * random.normal(size=(*batch, model.nq))
    for row in qpos.reshape(-1, model.nq):
        mujoco.mj_normalizeQuat(model, row)
    return qpos, random.normal(size=(*batch, model.nv))


def effects(gauge, model, seed):
    random = np.random.default_rng(seed)
    qpos, qvel = random_state(model, random, (2, 3))
    arrays = (
        (gauge.controls, model.nu),
        (gauge.activations, model.na),
        (gauge.sensors, model.nsensordata),
    )
    mapped = gauge.positions(qpos), gauge.velocities(qvel, qpos), gauge.torques(qvel, qpos)
    return np.concatenate(
        [*mapped, *(apply(random.normal(size=(2, 3, n))) for apply, n in arrays)], axis=-1
    )


def test_maps_form_a_group():
    model = mujoco.MjModel.from_xml_path("everything.xml")
    identity = certify.check("everything.xml", "everything.xml").map

    @laws
    @given(seeds)
    def check(seed):
        paths = ["everything.xml", "1.xml", "2.xml", "3.xml"]
        f, g, h = (certify.rewrite(paths[n], paths[n + 1], seed=seed + n).map for n in range(3))
        f.save("map.json")
        for left, right in [
            (f.then(g).then(h), f.then(g.then(h))),
            (f.then(f.inverse()), identity),
            (identity.then(f), f),
            (f.then(g).inverse().inverse(), f.then(g)),
            (certify.GaugeMap.load("map.json"), f),
        ]:
            assert effects(left, model, seed) == pytest.approx(
                effects(right, model, seed), abs=1e-9
            )
        qpos, qvel = random_state(model, np.random.default_rng(seed))
        assert f.then(g).positions(qpos) == pytest.approx(g.positions(f.positions(qpos)))
        assert f.torques(qvel[::-1], qpos) @ f.velocities(qvel, qpos) == pytest.approx(
            qvel[::-1] @ qvel
        )

    check()


def test_a_map_refuses_what_it_cannot_do():
    gauge = certify.rewrite("everything.xml", "b.xml").map
    for attempt in (lambda: gauge.positions([0, 1]), lambda: gauge.then(gauge)):
        with pytest.raises(certify.CertifyError):
            attempt()


@pytest.mark.parametrize("kinds", [*KINDS, ",".join(KINDS)])
@pytest.mark.parametrize("robot", ["everything.xml", "gripper.urdf"])
def test_each_kind_is_certified_and_recovered(robot, kinds):
    written = certify.rewrite(robot, "deep/b.xml", kinds=kinds, seed=1, bake=kinds == "zero")
    found = certify.check(robot, "deep/b.xml", match="structure")
    assert written and found
    assert [j[:3] for j in found.joints if j.a != "wheel"] == [
        j[:3] for j in written.joints if j.a != "wheel"
    ]
    changed = {
        "axis": any(j.sign < 0 for j in written.joints),
        "zero": any(j.offset for j in written.joints),
        "names": any(j.a != j.b for j in written.joints),
    }
    assert changed == {kind: kind in kinds for kind in changed}


def test_a_seed_fixes_the_text():
    for name, seed in (("1.xml", 5), ("2.xml", 5), ("3.xml", 6)):
        certify.rewrite("arm.xml", name, seed=seed)
    assert Path("1.xml").read_text() == Path("2.xml").read_text() != Path("3.xml").read_text()


@pytest.mark.parametrize("controls", ["follow", "keep"])
def test_a_written_map_is_applied_to_everything_that_depends_on_it(cli, controls):
    Path("map.json").write_text(
        json.dumps({"joints": [{"a": "shoulder", "b": "lift", "sign": -1, "offsetDegrees": 90}]})
    )
    cli(
        "rewrite",
        "arm.xml",
        "-o",
        "b.xml",
        "--map",
        "map.json",
        "--controls",
        controls,
        "--certificate",
        "cert.json",
    )
    model = mujoco.MjModel.from_xml_path("b.xml")
    assert np.degrees(model.joint("lift").range) == pytest.approx([-20, 150])
    assert model.key_qpos[0, 1] == pytest.approx(math.pi / 2 - 0.4)
    expected = [math.pi / 2 - 1.9, math.pi / 2 + 1] if controls == "follow" else [-1, 1.9]
    assert model.actuator("shoulder").ctrlrange == pytest.approx(expected)
    assert 'range="-20 150"' in Path("b.xml").read_text()
    assert certify.verify("cert.json", "arm.xml", "b.xml")


@pytest.mark.parametrize(
    "actuator",
    [
        '<pid joint="elbow" kp="5" ki="1" slewmax="2" posrange="0 1"/>',
        '<position joint="elbow" kp="9" dampratio="1" inheritrange="1"/>',
        '<damper joint="elbow" kv="2" ctrlrange="0 1"/>',
    ],
)
@pytest.mark.parametrize("controls", ["follow", "keep"])
def test_other_servos_follow(edited, actuator, controls):
    robot = edited(
        "arm.xml",
        re.compile("<keyframe>.*</keyframe>", re.DOTALL),
        "",
        re.compile("<motor.*"),
        actuator,
        'kv="2" forcerange',
        "forcerange",
    )
    assert certify.rewrite(robot, "b.xml", controls=controls, bake=True, flip_chance=1)
    assert certify.check(robot, "b.xml")


@pytest.mark.parametrize(
    ("default", "actuator"),
    [
        ('<joint springdamper=".1 1"/>', ""),
        ('<position kp="5" dampratio="1"/>', '<position joint="a"/>'),
        ("", '<general joint="a" gainprm="5" biastype="affine" biasprm="0 -5 1"/>'),
        ("", '<pid joint="a" kp="5" dampratio="1"/>'),
        ("", '<orientation joint="ball" kp="5" dampratio="1"/>'),
        ("", '<muscle joint="a" lengthrange="-1 1"/>'),
        ("<muscle/>", '<general joint="a" lengthrange="-1 1"/>'),
    ],
)
def test_what_the_compiler_derives_from_the_pose_survives_baking(default, actuator):
    body = '<body pos=".3 0 0"><geom type="box" size=".1 .02 .03" pos=".1 0 .05"/>'
    Path("a.xml").write_text(
        f'<mujoco><default>{default}</default><worldbody>{body}<joint name="a"/>'
        f'{body}<joint axis="0 1 0"/>{body}<joint name="ball" type="ball"/></body></body></body>'
        f"</worldbody><actuator>{actuator}</actuator></mujoco>"
    )
    assert certify.rewrite("a.xml", "b.xml", bake=True)


@pytest.mark.parametrize(
    "setting", ['boundmass=".1"', 'boundmass=".1" boundinertia=".01"', 'settotalmass="3"']
)
def test_masses_that_the_compiler_adjusts_survive_new_frames(setting):
    Path("a.xml").write_text(
        f'<mujoco><compiler {setting}/><worldbody><body><joint/><geom size=".1" pos=".1 0 0"/>'
        '<body pos="0 .2 0"><body><inertial pos="0 0 .1" mass="1" diaginertia=".1 .1 .1"/>'
        "</body></body></body></worldbody></mujoco>"
    )
    assert certify.rewrite("a.xml", "b.xml")


@pytest.mark.parametrize("seed", range(8))
def test_oblique_slides_in_one_body_are_matched(seed):
    axes = np.random.default_rng(seed).normal(size=(2 + seed % 3, 3))
    joints = "".join(f'<joint type="slide" armature=".1" axis="{x} {y} {z}"/>' for x, y, z in axes)
    Path("a.xml").write_text(
        f'<mujoco><worldbody><body>{joints}<geom type="box" size=".1 .2 .3"/></body>'
        "</worldbody></mujoco>"
    )
    assert certify.rewrite("a.xml", "b.xml", seed=seed, bake=True)
    assert certify.check("a.xml", "b.xml", match="structure")


def test_canon_keeps_capstans_and_a_locked_ball():
    Path("a.xml").write_text(
        '<mujoco><worldbody><site name="a" pos="-.1 0 0"/><site name="b" pos="0 .1 0"/>'
        '<body pos=".3 0 0"><joint type="ball" limited="true"/><geom size=".1"/>'
        '<site name="c" pos="0 0 .1"/></body></worldbody><tendon>'
        '<spatial tensionref="last" stiffness="9"><site site="a"/><site site="b" capstan=".4"/>'
        '<site site="c"/></spatial></tendon></mujoco>'
    )
    assert certify.canon("a.xml", "b.xml")


@pytest.mark.parametrize("output", ["everything.xml", "wedge.obj", "link.xml"])
def test_no_input_is_overwritten(cli, output):
    Path("link.xml").symlink_to("everything.xml")
    before = Path(output).read_bytes()
    assert "overwritten" in cli("rewrite", "everything.xml", "-o", output, code=2).stderr
    assert Path(output).read_bytes() == before


def test_a_rewrite_that_cannot_be_certified_is_not_written(cli, edited):
    robot = edited(
        "arm.xml", '<jointpos name="elbow_angle"', '<jointpos cutoff="1" name="elbow_angle"'
    )
    Path("map.json").write_text('{"joints": [{"a": "elbow", "offset": 0.5}]}')
    cli("rewrite", robot, "-o", "b.xml", "--map", "map.json", code=1)
    assert not Path("b.xml").exists() and not list(Path().glob(".*.tmp"))


@pytest.mark.parametrize("robot", ["everything.xml", "gripper.urdf", "arm.xml", *range(10, 22)])
def test_equivalent_files_have_one_canonical_description(robot):
    if isinstance(robot, int):
        Path("tree.xml").write_text(random_robot(robot))
        robot = "tree.xml"
    assert certify.canon(robot, "c.xml") and certify.canon("c.xml", "cc.xml")
    assert Path("c.xml").read_text() == Path("cc.xml").read_text()
    for seed in range(2):
        assert certify.rewrite(robot, "b.xml", seed=seed, bake=bool(seed)) and certify.canon(
            "b.xml", "bc.xml"
        )
        assert same_to_rounding("c.xml", "bc.xml")


def test_what_has_no_canonical_form_is_refused(cli, edited):
    sensor = '<distance name="eye" body1="finger" body2="thumb"/>'
    robot = edited("arm.xml", "</sensor>", f"{sensor}</sensor>")
    assert "no canonical form: sensor 'eye'" in cli("canon", robot, "-o", "c.xml", code=2).stderr


def test_files_rounded_apart_agree_and_different_robots_do_not():
    for name in ("arm", "arm_twin", "arm_changed"):
        certify.canon(f"{name}.xml", f"{name}.canon.xml")
    assert same_to_rounding("arm.canon.xml", "arm_twin.canon.xml", 1e-4)
    assert not same_to_rounding("arm.canon.xml", "arm_changed.canon.xml", 1e-2)


def test_group_checks_only_likely_pairs(cli, edited, monkeypatch):
    from certify.verdict import grouping

    certify.rewrite("reacher.xml", "disguised.xml")
    heavier = [
        str(edited("reacher.xml", 'size="0.015"', f'size="0.01{n}"', to=f"{n}.xml"))
        for n in range(4)
    ]
    checks = []
    monkeypatch.setattr(
        grouping, "compare", lambda *a, compare=grouping.compare: checks.append(1) or compare(*a)
    )
    names = ["arm.xml", "reacher.xml", "arm_changed.xml", "disguised.xml", "arm_twin.xml", *heavier]
    groups = json.loads(cli("group", *names, "--json").stdout)["groups"]
    assert groups == [
        ["arm.xml", "arm_twin.xml"],
        ["reacher.xml", "disguised.xml"],
        ["arm_changed.xml"],
        *([n] for n in heavier),
    ]
    assert len(checks) == 3


def test_group_spans_formats():
    assert len(certify.group(["gripper.urdf", "gripper.xml", "arm.xml"]).groups) == 2


def test_generated_parts_are_written_out():
    leg = (
        '<body pos=".2 0 0"><joint name="j" axis="0 1 0" range="0 30"/><geom size=".02" pos=".1 0'
        ' 0"/></body>'
    )
    Path("a.xml").write_text(
        '<mujoco><asset><model name="m"'
        ' file="reacher.xml"/></asset><worldbody><body><freejoint/><geom size=".1"/><replicate'
        f' count="3" euler="0 0 120">{leg}</replicate><attach model="m" body="arm"'
        ' prefix="a_"/></body></worldbody><actuator><motor joint="j"/></actuator></mujoco>'
    )
    report = certify.rewrite("a.xml", "b.xml")
    assert len(report.joints) == 6 and "reacher.xml" in report.a.files
    assert certify.check("a.xml", "b.xml")


@pytest.mark.parametrize("kinds", ["names", "frames"])
def test_a_skin_from_a_file_stays_on_its_body(kinds):
    corners = (0, 0, 0, 1, 0, 0, 0, 1, 0)
    bone = struct.pack("<40s7f4i3f", b"limb", 0.1, 0.2, 0.3, 0, 1, 0, 0, 3, 0, 1, 2, 1, 1, 1)
    Path("a.skn").write_bytes(struct.pack("<4i9f3i", 3, 0, 1, 1, *corners, 0, 1, 2) + bone)
    Path("a.xml").write_text(
        '<mujoco><asset><skin file="a.skn"/></asset><worldbody><geom type="box" size="1 2 3"/>'
        '<body name="limb" pos="0 0 4"><joint/><geom size=".1"/></body></worldbody></mujoco>'
    )
    assert certify.rewrite("a.xml", "b.xml", kinds=kinds)

    def drawn(path):
        """The skin's corners, seen from the box."""
        model = mujoco.MjModel.from_xml_path(path)
        data, scene = mujoco.MjData(model), mujoco.MjvScene(model, 10)
        mujoco.mj_forward(model, data)
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, mujoco.MjvCamera(), 7, scene)
        return (scene.skinvert.reshape(3, 3) - data.geom_xpos[0]) @ data.geom_xmat[0].reshape(3, 3)

    assert drawn("b.xml") == pytest.approx(drawn("a.xml"), abs=1e-5)
