"""The map between files that differ."""

import json
from pathlib import Path

import networkx as nx
import pytest
import real_pairs
from soundness import cases, many_edits
from test_cases import pair

import certify

FINGER = '<body name="nail" pos=".02 0 0"><joint name="nail"/><geom size=".004"/></body>'


@pytest.mark.parametrize(
    "name", ["go1", "panda", "panda_nohand", "tiago", "walker_dmc", "apollo_retuned"]
)
@pytest.mark.slow
def test_real_pairs_get_their_true_maps(shared, name):
    pairs = json.loads((shared / "real_pairs/pairs.json").read_text())
    assert real_pairs.checked(pairs[name], shared / "real_pairs")[1] == []


@pytest.mark.slow
def test_many_edits_at_once(tmp_path):
    """A slice of `tools/map_campaign.py`, on its awkward random trees."""
    rows = [many_edits.case(seed, tmp_path) for seed in range(40)]
    assert sum(row["outcome"] in ("true", "twin") for row in rows) >= 38
    assert [row for row in rows if row["blamed"]] == []


@pytest.mark.parametrize("seed", [17, 19, 20, 6242, 6486, 6736])
def test_the_welded_joint_is_the_one_left_out(seed, tmp_path):
    """Each has a welded joint at its base, or one that only the merged mass gives away."""
    row = many_edits.case(seed, tmp_path)
    assert "weld_joint" in row["edits"]
    assert row["outcome"] in ("true", "twin")


@pytest.mark.parametrize("seed", [4152, 5512, 5646])
def test_a_coupling_settles_the_zero_of_a_joint_on_the_world(seed, tmp_path):
    """The inertias are off, and the zero can only move together with the world's frame."""
    row = many_edits.case(seed, tmp_path)
    assert (row["outcome"], row["blamed"]) == ("true", [])


def test_a_range_settles_a_zero_below_a_slide_on_its_axis(tmp_path):
    """Nothing else fixes the world's yaw. The only edit is to a limit's margin."""
    edited = cases.both_cases(579, tmp_path)[1]
    assert (edited["field"], edited["findings"], edited["named"]) == ("jnt_margin", 1, True)


def test_extra_joints_are_one_finding(edited):
    b = edited("arm_twin.xml", "</body>", f"{FINGER}</body>")
    report, twin = certify.check("arm.xml", b), certify.check("arm.xml", "arm_twin.xml")
    assert [(d.quantity, d.b) for d in report.differences] == [("link", "nail")]
    assert [joint[:3] for joint in report.joints] == [joint[:3] for joint in twin.joints]


def test_a_given_map_is_kept_and_judged():
    true = certify.check("arm.xml", "arm_twin.xml")
    assert certify.check("arm.xml", "arm_twin.xml", map=true.to_json())
    wrong = {"joints": [{"a": "pan", "b": "q1", "sign": 1}]}
    report = certify.check("arm.xml", "arm_twin.xml", map=wrong)
    assert report.verdict == "different" and report.joints[0].sign == 1
    with pytest.raises(certify.CertifyError, match="Choose from"):
        certify.check("arm.xml", "arm_twin.xml", map={"joints": [{"a": "nose"}]})


def test_a_zero_that_nothing_settles_is_marked(cli):
    for name, damping in (("a", 1), ("b", 2)):
        Path(f"{name}.xml").write_text(
            f'<mujoco><worldbody><body><joint name="wheel" damping="{damping}"/>'
            '<geom size=".1"/></body></worldbody></mujoco>'
        )
    assert certify.check("a.xml", "b.xml").guesses == {"wheel": ("zero",)}
    assert "nothing settles the zero of wheel" in cli("check", "a.xml", "b.xml", code=1).stdout


def test_another_root_is_named_as_the_reason():
    report = certify.check(*pair("rerooted"), base="floating")
    assert "rooted at another link, l2" in report.reason


def test_a_missing_mesh_blocks_only_what_needs_it(edited):
    asset = "<worldbody>", '<asset><mesh name="m" file="gone.stl"/></asset><worldbody>'
    visual = '<geom type="mesh" mesh="m" contype="0" conaffinity="0" mass="0"/></body>'
    assert certify.check("arm.xml", edited("arm.xml", *asset, "</body>", visual))
    heavy = edited("arm.xml", *asset, "</body>", '<geom type="mesh" mesh="m"/></body>')
    assert certify.check("arm.xml", heavy, only=["limits"])
    with pytest.raises(certify.CertifyError, match="mass"):
        certify.check("arm.xml", heavy)


def test_equivalent_files_have_one_graph():
    certify.rewrite("arm.xml", "b.xml", kinds="axis,order,names")
    first = certify.graph("arm.xml", graphml="a.graphml")

    def alike(node_a, node_b):
        return node_a | {"name": "", "joint": ""} == node_b | {"name": "", "joint": ""}

    assert nx.is_isomorphic(first, certify.graph("b.xml"), node_match=alike)
    assert nx.is_isomorphic(first, nx.read_graphml("a.graphml"), node_match=alike)


def chain(welded):
    """An arm of six unlike links, of which one has no joint."""
    text = ""
    for n in reversed(range(6)):
        axis = ("0 0 1", "0 1 0", "1 0 0")[n % 3]
        joint = "" if n == welded else f'<joint name="{"abcdef"[n] * (1 + welded)}" axis="{axis}"/>'
        shape = f'<geom type="box" size=".0{2 + n} .02 .01" pos=".05 .01 .0{n}"/>'
        text = f'<body pos=".{1 + n % 2} .0{n} .05">{joint}{shape}{text}</body>'
    return f"<mujoco><worldbody>{text}</worldbody></mujoco>"


def test_chains_of_one_length_may_each_have_an_extra_joint():
    Path("a.xml").write_text(chain(welded=1))
    Path("b.xml").write_text(chain(welded=4))
    report = certify.check("a.xml", "b.xml")
    assert [(joint.a[0], joint.b[0]) for joint in report.joints] == [(x, x) for x in "acdf"]
