"""`certify map` and `certify symmetry`."""

import json
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

import certify
from certify import files
from certify.transport import Command, Controls, RootVector, Transport


def joints_of(path):
    return list(certify.map(path, path).a.joints)


def welded_gripper(edited):
    """A heavier arm with one finger's joint fewer, and nothing that refers to its fingers."""
    sections = [re.compile(f"<{x}>.*?</{x}>", re.DOTALL) for x in ("sensor", "keyframe")]
    spec = mujoco.MjSpec.from_file(str(edited("arm.xml", sections[0], "", sections[1], "")))
    for part in (*spec.equalities, spec.actuators[-1], spec.joints[-1]):
        spec.delete(part)
    Path("fewer.xml").write_text(spec.to_xml())
    return "fewer.xml"


def test_robots_that_differ_get_a_map_that_is_no_certificate(cli):
    printed = cli("map", "arm.xml", "arm_changed.xml", "-o", "map.json").stdout
    assert "not a certificate" in printed and "ranges differ at elbow" in printed
    assert "total mass" in printed and "tip error: 0 mm" in printed
    saved = certify.Correspondence.load("map.json")
    assert saved.joints == certify.check("arm.xml", "arm_changed.xml").joints
    assert len(saved.actuators) == 4
    cli("verify", "map.json", "arm.xml", "arm_changed.xml", code=2)
    with pytest.raises(certify.CertifyError):
        certify.sign(saved, "cert.json")


def test_extra_joints_hold_their_default_and_gains_keep_their_sign(edited):
    rewritten = certify.rewrite("arm.xml", "b.xml", kinds="axis,zero,order,names", seed=3)
    found = certify.map(welded_gripper(edited), "b.xml")
    truth = {joint.a: joint for joint in rewritten.joints}
    assert len(found.joints) == 4
    for joint in found.joints:
        assert joint[:3] == truth[joint.a][:3]
        assert joint.offset == pytest.approx(truth[joint.a].offset, abs=1e-5)
    transport, pose = Transport(found), [0.1, 0.2, 0.3, 0.01]
    assert transport.pose(pose) == pytest.approx(rewritten.map.positions([*pose, 0]), abs=1e-5)
    assert sorted(transport.gains([1, 2, 3, 4], extra=9)) == [1, 2, 3, 4, 9]
    assert sorted(transport.scales([1, 2, 3, 4])) == [0, 1, 2, 3, 4]
    low, high = transport.limits([-1] * 4, [2] * 4)
    assert sorted(high - low) == pytest.approx([3, 3, 3, 3, np.inf])
    with pytest.raises(certify.CertifyError, match="extra="):
        transport.gains([1, 2, 3, 4])


def test_one_side_may_be_a_list_of_names(cli):
    names = joints_of("arm.xml")[::-1]
    Path("sdk.txt").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(names).encode())
    cli("map", "arm.xml", "sdk.txt", "-o", "map.json")
    assert Transport("map.json").pose([1, 2, 3, 4, 5]).tolist() == [5, 4, 3, 2, 1]
    for wrong, message in (([*names, "nose"], "'nose'"), ([*names, names[0]], "2 times")):
        with pytest.raises(certify.CertifyError, match=message):
            certify.map("arm.xml", wrong)


def test_orders_of_other_simulators():
    names = joints_of("walker.xml")
    orders = {
        order: list(certify.map("walker.xml", "walker.xml", order_b=order).b.joints)
        for order in ("alphabetical", "breadth-first")
    }
    model = mujoco.MjModel.from_xml_path("walker.xml")
    at_the_torso = [model.body_parentid[model.joint(x).bodyid[0]] == 1 for x in names]
    first = [name for name, is_first in zip(names, at_the_torso, strict=True) if is_first]
    assert orders["alphabetical"] == sorted(names)
    assert orders["breadth-first"] != names and orders["breadth-first"][0] == first[0]


LEG = """<body name="{0}" pos="0.1 {1} 0"><joint name="{0}_roll" axis="1 0 0" range="-30 30"/>
<geom size="0.02" pos="0.02 0 0"/><body pos="0 0 -0.1"><joint name="{0}_pitch" axis="0 1 0"
range="-20 50"/><geom size="0.03" pos="0.05 0 -0.2" mass="{2}"/></body></body>"""


def biped(right_mass=1.0):
    legs = LEG.format("left", 0.1, 1.0) + LEG.format("right", -0.1, right_mass)
    trunk = '<freejoint/><geom type="box" size="0.2 0.1 0.05"/>'
    text = f"<mujoco><worldbody><body>{trunk}{legs}</body></worldbody></mujoco>"
    Path("biped.xml").write_text(text)
    return "biped.xml"


def test_a_mirror_is_found_from_kinematics_with_its_asymmetry(cli):
    found = json.loads(cli("symmetry", biped(1.1), "--json").stdout)["symmetries"][0]
    assert found["kind"] == "reflection"
    assert found["table"]["permutation"] == [2, 3, 0, 1]
    assert found["table"]["signs"] == [-1, 1, -1, 1]
    assert found["gaps"]["kinematics"] < 1e-9 < 0.05 < found["gaps"]["inertia"] < 0.2


def test_a_mirror_carries_the_base_terms():
    mirror = certify.symmetries(biped())[0]
    transport = Transport(mirror, [RootVector(), RootVector(angular=True), Command()])
    signs = [1, -1, 1, -1, 1, -1, 1, -1, -1]
    assert transport.observation(np.ones(9)) == pytest.approx(signs)


TABLED = {
    "anymal_c": "robots/anymal_c/urdf/anymal.urdf",
    "usd": "formats/usd/generated/urdf_go2/go2_no_meshes.urdf",
    "unitree_g1": "robots/unitree_g1/g1_29dof_rev_1_0.urdf",
}


@pytest.mark.slow
@pytest.mark.parametrize("disguised", [False, True])
@pytest.mark.parametrize("robot", TABLED)
def test_published_mirror_tables_are_recovered(shared, robot, disguised):
    path = shared / TABLED[robot]
    joints = certify.rewrite(path, "b.urdf", seed=5).joints if disguised else None
    into = {joint.a: joint for joint in joints or certify.map(path, joints_of(path)).joints}
    found = certify.symmetries("b.urdf" if disguised else path)
    tables = files.read_json(shared / "formats/mirror_tables.json", None)["tables"]
    tables = [table for table in tables if table["checked_on"].startswith(robot)]
    assert tables
    for table in tables:
        wanted = {}
        for name, source, sign in zip(*map(table.get, KEYS), strict=True):
            first, second = into[table["joints"][source]], into[name]
            sign *= first.sign * second.sign
            wanted[first.b, second.b, sign] = second.offset - sign * first.offset
        mirrors = [own for own in found if own.kind == "reflection"]
        assert pytest.approx(wanted, abs=1e-3) in [
            {joint[:3]: joint.offset for joint in own.joints} for own in mirrors
        ]


KEYS = ("joints", "permutation", "signs")


def quadruped():
    """Its legs are written in the order of ANYmal's vendor."""
    places = {"LF": (0.3, 0.1), "RF": (0.3, -0.1), "LH": (-0.3, 0.1), "RH": (-0.3, -0.1)}
    legs = "".join(
        f'<body pos="{x} {y} 0"><joint name="{leg}_HAA" axis="1 0 0"/><geom size="0.02"/>'
        f'<body pos="0 {y} 0"><joint name="{leg}_HFE" axis="0 1 0"/>'
        '<geom size="0.03" pos="0 0 -0.2"/></body></body>'
        for leg, (x, y) in places.items()
    )
    trunk = '<freejoint/><geom type="box" size="0.3 0.1 0.05"/>'
    Path("dog.xml").write_text(
        f"<mujoco><worldbody><body>{trunk}{legs}</body></worldbody></mujoco>"
    )
    return "dog.xml"


def test_breadth_first_sorts_siblings_by_name():
    found = certify.map(quadruped(), "dog.xml", order_b="breadth-first")
    legs = ("LF", "LH", "RF", "RH")
    assert list(found.b.joints) == [f"{leg}_{joint}" for joint in ("HAA", "HFE") for leg in legs]


def test_breadth_first_is_the_order_that_isaac_lab_published(shared):
    yaml = pytest.importorskip("yaml")
    descriptor = shared / "policies/trained/isaaclab_descriptors/unitree_g1_velocity_history.yaml"
    published = yaml.safe_load(descriptor.read_text())["articulations"]["robot"]["joint_names"]
    g1 = shared / "robots/unitree_g1/g1_29dof_rev_1_0.urdf"
    assert list(certify.map(g1, published, order_a="breadth-first").a.joints) == published


REVERSED = {"joints": [{"a": "shoulder", "sign": -1, "offsetDegrees": 90}]}


@pytest.mark.parametrize("fixed", [["shoulder"], ["shoulder", "elbow"], ["elbow"]])
def test_fixing_some_joints_unpairs_no_other(fixed):
    entries = [{"a": name, "sign": -1, "offsetDegrees": 90} for name in fixed]
    found = certify.map("arm.xml", "arm.xml", map={"joints": entries})
    assert len(found.joints) == 5 and found.joints[0][:3] == ("pan", "pan", 1)


def test_a_list_takes_the_signs_and_offsets_of_a_change():
    names = joints_of("arm.xml")
    for a, b in ((names, "arm.xml"), ("arm.xml", names)):
        found = certify.map(a, b, map=REVERSED)
        assert found.joints[1] == ("shoulder", "shoulder", -1, pytest.approx(np.pi / 2))
        assert found.actuators[1][2:] == (-1, pytest.approx(np.pi / 2))
        carried = sorted(np.pi / 2 - np.array(found.a.ranges["shoulder"]))
        assert found.b.ranges["shoulder"] == pytest.approx(carried)


def test_a_list_shows_the_order_of_the_actuators(cli):
    Path("sdk.txt").write_text("elbow\npan\nshoulder\n")
    printed = cli("map", "sdk.txt", "arm.xml", "-o", "map.json").stdout
    assert "actuators of arm.xml are not in the list's order: pan, shoulder, elbow" in printed
    carrier = Transport("map.json", action=[Controls()])
    assert carrier.action([3, 1, 2])[:3].tolist() == [1, 2, 3]


def test_all_unknown_names_are_shown_with_the_joints_left_over():
    names = ["left_roll", "right_roll", "left_swing", "right_swing"]
    with pytest.raises(certify.CertifyError) as refusal:
        certify.map(names, biped())
    assert "'left_swing', 'right_swing'" in str(refusal.value)
    assert "unmatched joints are left_pitch, right_pitch." in str(refusal.value)
    entries = [{"a": f"{side}_swing", "b": f"{side}_pitch"} for side in ("left", "right")]
    assert certify.map(names, "biped.xml", map={"joints": entries}).joints[3].b == "right_pitch"


def test_a_symmetry_keeps_the_joints_within_their_limits():
    assert [found.kind for found in certify.symmetries(biped())] == ["reflection"]
    every = certify.symmetries("biped.xml", beyond_limits=True)
    assert len(every) > 1
    assert all(abs(joint.offset) < np.pi + 1e-4 for found in every for joint in found.joints)


@pytest.mark.parametrize(("sideways", "is_symmetric"), [(0, True), (0.067, False)])
def test_a_sensor_off_centre_is_an_asymmetry(edited, sideways, is_symmetric):
    site = f'<freejoint/><site name="imu" pos="0.01 {sideways} 0"/>'
    sensors = '<jointpos joint="left_roll"/><jointpos joint="right_roll"/>'
    ending = f'<sensor><accelerometer site="imu"/>{sensors}</sensor></mujoco>'
    robot = edited(biped(), "<freejoint/>", site, "</mujoco>", ending)
    gap = certify.symmetries(robot)[0].gaps["sensors"]
    assert gap < 1e-9 if is_symmetric else gap > 0.1


def test_saved_symmetries_open_with_and_without_their_sides(cli):
    document = json.loads(cli("symmetry", biped(), "--json").stdout)
    keys = ("kind", "joints", "actuators", "root", "world", "gaps", "table")
    bare = {key: document["symmetries"][0][key] for key in keys}
    for saved in (document, {"symmetries": [bare]}, bare):
        Path("mirror.json").write_text(json.dumps(saved))
        mirror = certify.Symmetry.load("mirror.json")
        assert Transport(mirror).pose([1, 2, 3, 4]) == pytest.approx([-3, 4, -1, 2])


def test_a_mirrored_servo_follows_its_joint(edited):
    servos = "".join(f'<position joint="{name}" name="{name}"/>' for name in joints_of(biped()))
    robot = edited("biped.xml", "</mujoco>", f"<actuator>{servos}</actuator></mujoco>")
    for found in certify.symmetries(robot, beyond_limits=True):
        for joint, control in zip(found.joints, found.map.actuators, strict=True):
            assert control == (*joint[:3], pytest.approx(joint.offset, abs=1e-6))


def test_every_symmetry_holds_in_kinematics():
    found = certify.symmetries(quadruped(), beyond_limits=True)
    assert found and all(entry.gaps["kinematics"] <= 0.01 for entry in found)
