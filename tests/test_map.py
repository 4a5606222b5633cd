"""`certify map` and `certify symmetry`."""

import json
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

import certify
from certify import files
from certify.transport import Command, RootVector, Transport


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
