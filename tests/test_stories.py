"""Of the maps between two robots that differ, the one with the shortest story is reported."""

import math
from pathlib import Path

import pytest
from soundness import few_edits

import certify

STORIES = Path(__file__).parent / "data/stories"

#: The wrist's body has its principal axes turned about the wrist's axis.
ARM = """<mujoco><compiler angle="radian"/><worldbody>
  <body name="upper"><joint name="shoulder" axis="0 0 1" range="-1 2"/>
    <inertial pos=".1 0 0" mass="1" diaginertia=".01 .02 .025"/><geom size=".02" pos=".1 0 .01"/>
    <body name="lower" pos=".2 0 0"><joint name="elbow" pos="0 0 0" axis="0 1 0" range="-1 1"/>
      <inertial pos=".1 0 0" mass=".5" diaginertia=".001 .002 .0025"/>
      <geom size=".02" pos=".1 0 .02"/>
      <body name="hand" pos=".2 0 0"><joint name="wrist" axis="1 0 0" range="-1 1"/>
        <inertial pos=".05 0 0" quat=".9 .4 0 0" mass=".2" diaginertia=".001 .002 .0025"/>
        <geom size=".01" pos=".05 .01 .02"/></body></body></body></worldbody></mujoco>"""


def story(name):
    return certify.check(*sorted((STORIES / name).iterdir()))


def is_unchanged(report):
    return all(joint[1:] == (joint.a, 1, 0.0) for joint in report.joints)


def told(report):
    return sorted((difference.quantity, difference.a) for difference in report.differences)


def test_negated_ranges_do_not_turn_a_robot_upside_down():
    report = story("upside_down_map")
    assert is_unchanged(report) and not report.guesses
    assert told(report) == [("mass", "l4"), ("range", "elbow"), ("range", "lift")]


def test_two_hinges_in_the_other_order_are_one_finding():
    report = story("hip_axes_swapped")
    assert report.verdict == "different" and is_unchanged(report) and len(report.joints) == 4
    assert told(report) == [("order along the chain", "hip_roll")]


def test_a_move_that_kinematics_cannot_see_is_told_but_not_blamed_on_it():
    report = story("origin_moved_along_axis")
    assert told(report) == [("joint position", "roll")]
    assert (report.layers["kinematics"], report.layers["inertia"]) == ("equivalent", "different")


@pytest.mark.parametrize("disguise", [False, True], ids=["as written", "disguised"])
@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ('axis="0 1 0"', 'axis="0 1 .2"', ("joint axis", "elbow")),
        ('axis="1 0 0"', 'axis="0 0 1"', ("joint axis", "wrist")),
        ('pos="0 0 0"', 'pos=".01 0 .02"', ("joint position", "elbow")),
        ('quat=".9 .4 0 0"', 'quat=".9 -.4 0 0"', ("inertia orientation", "hand")),
    ],
    ids=["tilted axis", "last axis", "moved anchor", "inverted principal axes"],
)
def test_one_edit_is_one_finding(edited, old, new, finding, disguise):
    Path("a.xml").write_text(ARM)
    b = edited("a.xml", old, new)
    if disguise:
        certify.rewrite(b, b := "b.xml")
    report = certify.check("a.xml", b)
    assert told(report) == [finding]
    assert disguise or is_unchanged(report)


def test_an_extra_joint_is_not_moved_to_shrink_a_gap(edited):
    Path("a.xml").write_text(ARM)
    b = edited("a.xml", '<joint name="elbow" pos="0 0 0" axis="0 1 0" range="-1 1"/>', "")
    b = edited(b, '"hand" pos=".2 0 0"', '"hand" pos=".204 0 .003"')
    report = certify.check("a.xml", b)
    assert report.alignment.a.held == {2: 0.0}
    assert ("joint position", "wrist") in told(report)


def test_no_whole_turn_is_added_to_bring_ranges_closer(edited):
    Path("a.xml").write_text(ARM.replace('range="-1 2"', 'range="-9.42 9.42"'))
    report = certify.check("a.xml", edited("a.xml", "9.42 9.42", "9.42 0.4"))
    assert is_unchanged(report) and told(report) == [("range", "shoulder")]


def ring(limbs, heavy=None):
    text = ""
    for n in range(limbs):
        turn = math.tau * n / limbs
        body = f'<inertial pos=".1 .01 0" mass="{1 + (n == heavy)}" diaginertia=".01 .02 .025"/>'
        text += (
            f'<body name="b{n}" pos="{math.cos(turn)} {math.sin(turn)} 0" euler="0 0 {turn}">'
            f'<joint name="hip{n}" range="-1 2"/>{body}<body name="c{n}" pos=".2 0 0">'
            f'<joint name="knee{n}" axis="0 1 0" range="-1 2"/><geom size=".02" pos=".1 0 0"/>'
            "</body></body>"
        )
    base = '<freejoint/><inertial pos="0 0 0" mass="5" diaginertia=".1 .1 .1"/>'
    world = f"<worldbody><body>{base}{text}</body></worldbody>"
    return f'<mujoco><compiler angle="radian"/>{world}</mujoco>'


@pytest.mark.slow
@pytest.mark.parametrize("heavy", [None, 17])
def test_many_like_limbs_keep_their_names(heavy):
    Path("a.xml").write_text(ring(60))
    Path("b.xml").write_text(ring(60, heavy))
    report = certify.check("a.xml", "b.xml", only=["inertia", "limits"])
    assert is_unchanged(report)
    assert told(report) == ([] if heavy is None else [("mass", "b17")])


@pytest.mark.slow
def test_a_few_edits_to_awkward_trees(tmp_path):
    """A slice of `tools/map_campaign.py --few`."""
    outcomes = [few_edits.case(seed, tmp_path)["outcome"] for seed in range(30)]
    assert outcomes.count("longer") <= 2
