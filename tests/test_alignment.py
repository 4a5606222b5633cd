"""Every pair has one alignment, in the files' own numbers, and it can be turned round."""

import pickle

import numpy as np
import pytest
from soundness import cases, many_edits
from test_cases import pair

import certify
from certify.core.kernel.obligations import audit
from certify.core.model.part import Ref
from certify.formats.format import Settings
from certify.formats.pairing import paired
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request

#: Both have a shoulder, an elbow and a motor. Only B has a twist between the two joints.
WELDED = """<mujoco><compiler angle="radian"/><worldbody>
  <body name="upper"><joint name="shoulder" axis="0 1 0" range="-1 2"/>
    <geom size=".05" pos=".1 0 0"/>
    <body name="cuff" pos=".2 0 0" euler=".5 0 0"><geom name="pad" size=".02" pos="0 .03 0"/>
      <body name="lower" pos=".1 0 .02"><joint name="elbow" axis="0 0 1" range="0 1"/>
        <geom size=".04" pos=".1 .02 0"/></body></body></body></worldbody>
  <actuator><motor name="bend" joint="elbow" ctrlrange="-1 2"/></actuator></mujoco>"""
TWISTING = """<mujoco><compiler angle="radian"/><worldbody>
  <body name="upper"><joint name="shoulder" axis="0 1 0" range="-1 2"/>
    <geom size=".05" pos=".1 0 0"/>
    <body name="cuff" pos=".2 0 0"><joint name="twist" axis="1 0 0"/>
      <geom name="pad" size=".02" pos="0 .03 0"/>
      <body name="lower" pos=".1 0 .02"><joint name="elbow" axis="0 0 -1" range="-1.5 0"/>
        <geom size=".04" pos=".1 .02 0"/></body></body></body></worldbody>
  <actuator><motor name="turn" joint="twist"/>
    <motor name="bend" joint="elbow" gear="-1" ctrlrange="-1 2"/></actuator></mujoco>"""


@pytest.fixture
def with_a_twist(tmp_path):
    (tmp_path / "welded.xml").write_text(WELDED)
    (tmp_path / "twisting.xml").write_text(TWISTING)
    return certify.check("welded.xml", "twisting.xml")


def test_a_failure_leads_to_the_part_in_the_file(with_a_twist):
    alignment = with_a_twist.alignment
    (failure,) = {f.gap.quantity: f for f in audit(alignment.pair, TOLERANCE).failures}.values()
    ref_a, ref_b = alignment.a.as_read(failure.a), alignment.b.as_read(failure.b)
    assert (ref_a, ref_b) == (Ref("joint", 2), Ref("joint", 3))
    assert alignment.witness.image(ref_a) == ref_b
    assert alignment.part_for_b(ref_a).range == pytest.approx((-1, 0), abs=1e-9)
    assert alignment.inverse().part_for_b(ref_b).range == pytest.approx((0, 1.5), abs=1e-9)


def test_an_extra_joint_is_listed_with_the_position_where_it_is_held(with_a_twist):
    alignment = with_a_twist.alignment
    assert (alignment.a.extra, alignment.b.extra, alignment.b.cut_off) == ([], [2], [])
    assert alignment.b.held == {2: pytest.approx(0.5)}
    assert list(alignment.b.members(1)) == [1, 2]
    assert alignment.b.as_compared(Ref("actuator", 0)) is None
    assert any("twist is held at 0.5 rad" in note for note in with_a_twist.notes)


def test_values_come_in_the_frames_of_a_held_link(with_a_twist):
    alignment = with_a_twist.alignment
    pad = alignment.part_for_b(Ref("geom", 1)).mounts[0]
    assert pad.link == 2 and pad.point == pytest.approx([0, 0.03, 0], abs=1e-9)
    lower, written = alignment.link_for_b(2), alignment.b.read.links[3]
    assert lower.parent == 2
    assert lower.parent_from_link == pytest.approx(written.parent_from_link, abs=1e-9)
    assert lower.axis == pytest.approx(written.axis)
    assert alignment.part_for_b(Ref("actuator", 0)).refs == (Ref("joint", 3),)


@pytest.mark.parametrize("seed", range(8))
def test_the_inverse_has_the_same_failures(seed, tmp_path):
    a, b, _, _ = many_edits.pair_of(seed, tmp_path, ())
    alignment = compare(paired(a, b, Settings()), Request(counterexample=False)).alignment
    inverse = alignment.inverse()
    forth = {(f.a, f.b) for f in audit(alignment.pair, TOLERANCE).failures if f.gap.size > 1e-2}
    back = {(f.b, f.a) for f in audit(inverse.pair, TOLERANCE).failures}
    assert forth <= back
    for index, entry in alignment.witness.links.items():
        undone = inverse.witness.links[entry.b]
        assert undone.b == index and undone.position.of(entry.position.of(1.0)) == pytest.approx(1)
        assert undone.b_from_a @ entry.b_from_a == pytest.approx(np.eye(4), abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_inverse_of_a_witness_that_holds_holds(seed, tmp_path):
    a = many_edits.pair_of(seed, tmp_path, ())[0]
    b, _ = cases.disguised(a, seed, tmp_path / "twin.xml")
    alignment = compare(paired(a, b, Settings()), Request()).alignment
    assert audit(alignment.inverse().pair, TOLERANCE).failures == []


def test_an_undecided_pair_has_an_alignment_and_survives_pickling():
    report = pickle.loads(pickle.dumps(certify.check(*pair("rerooted"), base="floating")))
    assert report.verdict == "undecided" and "rooted at another" in report.alignment.rearranged
    links_a, links_b = report.alignment.a.read.links, report.alignment.b.read.links
    named = {
        (links_a[index].joint.name, links_b[entry.b].joint.name)
        for index, entry in report.alignment.witness.links.items()
        if links_a[index].is_scalar
    }
    assert named == {(joint.a, joint.b) for joint in report.joints}
