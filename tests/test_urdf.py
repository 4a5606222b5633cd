import re
import shutil
from pathlib import Path

import pytest
import trimesh
from urdf_survey import gap_to_pinocchio

import certify
from certify.formats.load import load


def test_our_reading_has_pinocchios_mass_matrix():
    assert gap_to_pinocchio("gripper.urdf") < 1e-12


def test_a_urdf_equals_its_mjcf_and_the_headline_says_what_was_left_out(cli):
    headline, *rest = cli("check", "gripper.urdf", "gripper.xml", "--all").stdout.splitlines()
    assert all(
        word in headline for word in ("not compared", "servo models", "sensors", "solver options")
    )
    assert any("floats freely" in line for line in rest)
    assert certify.verify("gripper--gripper.cert.json", "gripper.urdf", "gripper.xml", recheck=True)
    assert certify.check("gripper.xml", "gripper.urdf").joints[0].sign == -1


def test_what_only_one_side_states_is_a_difference(edited):
    (found,) = certify.check(
        "gripper.urdf", edited("gripper.xml", 'damping="0.1"', 'damping="0.1" armature="0.01"')
    ).differences
    assert (found.quantity, found.unstated) == ("armature", "a")


def test_effort_belongs_to_actuation(edited):
    (found,) = certify.check(
        "gripper.urdf", edited("gripper.xml", 'gear="5"', 'gear="6"')
    ).differences
    assert (found.layer, found.value_a, found.value_b) == ("actuation", [-10, 10], [-12, 12])


def test_the_base_counts_unless_it_is_declared_fixed(edited):
    heavier = edited("gripper.urdf", 'value="2"', 'value="3"')
    assert certify.check("gripper.urdf", heavier).differences[0].a == "base"
    assert certify.check("gripper.urdf", heavier, base="fixed")


@pytest.mark.parametrize("suffix", ["stl", "STL", "dae"])
def test_a_mesh_is_its_shape_whatever_its_format(edited, suffix):
    Path("robots/parts/meshes").mkdir(parents=True)
    trimesh.load("wedge.obj").apply_scale(1000).export(
        f"robots/parts/meshes/w.{suffix}", file_type=suffix.lower()
    )
    other = edited(
        "gripper.urdf",
        'filename="wedge.obj"',
        f'filename="package://parts/meshes/w.{suffix}" scale=".001 .001 .001"',
    )
    assert certify.check("gripper.urdf", other).verdict == "undecided"
    assert certify.check("gripper.urdf", other, packages={"parts": "robots/parts"})
    assert certify.check("gripper.urdf", shutil.copy(other, "robots/parts/meshes"))


def test_a_missing_mesh_is_an_assumption_only_if_named_and_placed_alike(edited):
    Path("elsewhere").mkdir()
    copy = shutil.copy("gripper.urdf", "elsewhere")
    assert "wedge.obj" in certify.check("gripper.urdf", copy).assumptions[0]
    renamed = edited(copy, "wedge.obj", "other.obj")
    moved = edited(
        copy,
        "<collision><geometry><mesh",
        '<collision><origin xyz="0 0 .01"/><geometry><mesh',
        to="elsewhere/m.urdf",
    )
    assert [certify.check(copy, b).verdict for b in (renamed, moved)] == ["undecided", "different"]


def test_an_impossible_inertia_is_a_note(edited):
    robot = edited("gripper.urdf", 'izz="0.004"', 'izz="0.4"', 'ixx="0.002"', 'ixx="-0.002"')
    report = certify.rewrite(robot, "b.urdf")
    assert report and "no real body" in report.notes[0]
    assert not certify.check(robot, edited(robot, 'izz="0.4"', 'izz="0.401"', to="c.urdf"))


@pytest.mark.parametrize(
    ("joint", "type_", "count"),
    [("wrist", "planar", 5), ("wrist", "floating", 2), ("roller", "floating", 5)],
)
def test_planar_and_floating_joints(edited, joint, type_, count):
    robot = edited(
        "gripper.urdf",
        re.compile(f'name="{joint}" type="[a-z]+"'),
        f'name="{joint}" type="{type_}"',
    )
    assert certify.rewrite(robot, "b.urdf")
    assert len(certify.check(robot, "b.urdf").joints) == count


def test_a_massless_link_and_zero_effort_stay_as_written(edited):
    robot = edited(
        "gripper.urdf",
        re.compile('<inertial><mass value="0.1"/>.*'),
        "",
        'effort="10"',
        'effort="0"',
    )
    assert certify.rewrite(robot, "b.urdf")
    found = {d.quantity: d.value_a for d in certify.check(robot, "gripper.urdf").differences}
    assert found == {"mass": 0, "effort": [0, 0]}


def test_a_range_that_stands_for_no_limit(edited):
    robot = edited("gripper.urdf", 'lower="-1" upper="2"', 'lower="-1e16" upper="1e16"')
    assert certify.rewrite(robot, "b.urdf") and certify.check(robot, "b.urdf")


def test_extensions_are_listed_as_not_compared(edited):
    robot = edited(
        "gripper.urdf",
        'damping="0.1"/>',
        'damping="0.1" spring="3"/><rotor/>',
        "</robot>",
        "<gazebo><plugin/></gazebo></robot>",
    )
    report = certify.check("gripper.urdf", robot)
    listed = " ".join(report.not_compared)
    assert all(
        word in listed for word in ("gazebo/plugin", "rotor", "dynamics@spring", "convex hull")
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_robot_without_any_mass(seed):
    text = re.sub("<inertial>.*?</inertial>", "", Path("gripper.urdf").read_text(), flags=re.S)
    Path("a.urdf").write_text(text)
    assert certify.rewrite("a.urdf", "b.urdf", seed=seed)
    assert certify.check("a.urdf", "b.urdf", match="structure")


def test_a_massless_link_takes_its_scale_from_its_mesh():
    Path("a.urdf").write_text(
        '<robot name="a"><link name="a"><collision><geometry><mesh filename="wedge.obj"/>'
        "</geometry></collision></link></robot>"
    )
    assert load("a.urdf").mechanism.link_scales[0] > 1e-3


def test_a_placeholder_for_a_reduction_is_compared_as_text(edited):
    joint = re.search('<joint name="(.*?)" type="revolute"', Path("gripper.urdf").read_text())[1]
    for name, text in (("a", "${ratio}"), ("b", "reduction")):
        transmission = (
            f'<transmission name="t"><joint name="{joint}"/>'
            f"<mechanicalReduction>{text}</mechanicalReduction></transmission></robot>"
        )
        edited("gripper.urdf", "</robot>", transmission, to=f"{name}.urdf")
    assert certify.canon("a.urdf", "canonical.urdf")
    assert [d.quantity for d in certify.check("a.urdf", "b.urdf").differences] == ["reduction"]
