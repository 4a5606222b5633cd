"""`certify why`, with a policy, with the standard motion and with a function."""

import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
import walking
from walking import JOINTS, LAYOUT, save

import certify
from certify import files
from certify.bench.why.walks import WalkTrial
from certify.transport.simulation.walk import Task

DATA = Path(__file__).parent / "data"
POLICY = ("--policy", "trot.onnx", "--config", "layout.json", "--seconds", 2, "--jobs", 1)

STIFF_LEG = '"FL_thigh_joint"', '"FL_thigh_joint" frictionloss="20"'
HARMLESS = (
    ('mass="0.6"', 'mass="0.602"'),
    ('"RR_hip_joint" axis="1 0 0" range="-0.8 0.8"', '"RR_hip_joint" axis="1 0 0" range="-1 1"'),
    ('timestep="0.004"', 'timestep="0.004" iterations="120"'),
)


@pytest.fixture(autouse=True)
def _dog():
    walking.dog()
    walking.write_linear("trot.onnx", walking.trot())
    save("layout.json", LAYOUT)


@pytest.fixture
def edited(edited):
    """With each old text and its new one as a pair."""
    return lambda source, *pairs, to: edited(source, *(x for pair in pairs for x in pair), to=to)


def why(b, a="dog.xml", **choices):
    layout = LAYOUT | {"joints": JOINTS}
    return certify.why(a, b, "trot.onnx", layout, **{"seconds": 2, "jobs": 1} | choices)


def first(answer):
    cause = answer.causes[0]
    return cause.layer, cause.quantity, cause.parts


def test_the_cause_is_named_and_the_printed_command_removes_it(cli, edited):
    edited("dog.xml", STIFF_LEG, *HARMLESS, to="b.xml")
    answer = json.loads(cli("why", "dog.xml", "b.xml", *POLICY, "--json").stdout)
    files.validate(answer, "the answer", "why-v1")
    (cause,) = answer["causes"]
    assert (cause["layer"], cause["quantity"]) == ("passive", "friction loss")
    assert cause["parts"] == ["FL_thigh_joint"] and cause["share"] == pytest.approx(1, abs=0.1)
    (part,) = cause["differences"][0]["parts"]
    line = Path("b.xml").read_text().splitlines()[int(part["sourceB"].rpartition(":")[2]) - 1]
    assert part["b"] == "20 N m" and "frictionloss" in line
    assert len(answer["harmless"]) == 3 and abs(answer["unexplained"]["share"]) < 0.01

    cli(*shlex.split(answer["sync"])[1:])
    after = why("b_synced.xml")
    assert (after.verdict, after.causes, len(after.harmless)) == ("noise", (), 3)
    assert after.on_b.mean == pytest.approx(answer["scores"]["afterSync"]["mean"], rel=1e-3)


@pytest.mark.slow
def test_conventions_are_told_from_physics(cli, edited):
    certify.rewrite("dog.xml", "same.xml", seed=1)
    answer = why("same.xml")
    assert answer.verdict == "noise" and answer.by_position.mean < answer.on_b.mean / 2
    assert cli("why", "dog.xml", "same.xml", *POLICY).stdout.startswith("CONVENTIONS")

    report = certify.rewrite(edited("dog.xml", STIFF_LEG, to="b.xml"), "other.xml", seed=1)
    name = next(joint.b for joint in report.joints if joint.a == "FL_thigh_joint")
    assert first(why("other.xml")) == ("passive", "friction loss", [name])


@pytest.mark.slow
def test_workers_give_the_same_answer(edited):
    edited("dog.xml", STIFF_LEG, *HARMLESS, to="b.xml")
    assert why("b.xml", jobs=2).to_json() == why("b.xml").to_json()


@pytest.mark.slow
def test_dask_gives_the_same_answer(edited):
    distributed = pytest.importorskip("distributed")
    edited("dog.xml", STIFF_LEG, *HARMLESS, to="b.xml")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        answer = why("b.xml", scheduler=cluster.scheduler_address)
    assert answer.to_json() == why("b.xml").to_json()


def test_a_policy_that_fails_on_a_is_not_blamed_on_b(cli, edited):
    edited("dog.xml", STIFF_LEG, to="b.xml")
    save("layout.json", LAYOUT | {"stiffness": 0.5})
    printed = cli("why", "dog.xml", "b.xml", *POLICY, "--html", "why.html", code=1).stdout
    assert printed.startswith("FAILS ON A") and "friction" not in printed


def test_a_robot_that_is_flung_away_scores_no_more_than_it_was_told_to():
    flung = SimpleNamespace(seconds=0.2, fall="tipped over", score=44.0)
    trial = WalkTrial(SimpleNamespace(walk=lambda *_: flung), Task((0.5, 0, 0), 10), False)
    assert trial(0) == (0.1, "tipped over")


def swapped_terms():
    terms = list(LAYOUT["observation"])
    terms[3], terms[6] = terms[6], terms[3]
    return terms


def slower_clock():
    return [*LAYOUT["observation"][:-1], {"term": "GaitClock", "period": 4}]


@pytest.mark.parametrize(
    ("change", "quantity", "parts"),
    [
        ({"action_scale": 0.02}, "action scale", JOINTS),
        ({"stiffness": {"FL_calf_joint": 1}}, "servo stiffness", ["FL_calf_joint"]),
        ({"default_pose": {"FL_calf_joint": -2.6}}, "default pose", ["FL_calf_joint"]),
        ({"period": 0.2}, "control period", []),
        (LAYOUT | {"observation": swapped_terms()}, "order of terms", []),
        (LAYOUT | {"observation": slower_clock()}, "observation period", ["GaitClock"]),
        ({"joints": JOINTS[3:] + JOINTS[:3]}, "order of joints", []),
    ],
)
def test_a_deployments_configuration_is_a_suspect(change, quantity, parts):
    harmless = {"damping": {"RR_hip_joint": 1.13}}
    answer = why("dog.xml", config_b=[change, harmless])
    assert first(answer) == ("configuration", quantity, parts) and answer.sync is None
    assert {x.quantity for x in answer.configuration} == {quantity, "servo damping"}
    assert answer.by_position.mean == pytest.approx(answer.on_b.mean, abs=1e-6)


def test_two_files_of_a_framework_are_compared():
    training = save("training.yaml", walking.rl_gym())
    deployed = save("deployed.yaml", walking.rl_gym() | {"control_decimation": 6})
    walking.write_linear("still.onnx", walking.gentle(47))
    choices = {"command": (0, 0, 0), "seconds": 0.5, "jobs": 1}
    answer = certify.why("dog.xml", "dog.xml", "still.onnx", training, config_b=deployed, **choices)
    (suspect,) = answer.configuration
    assert (suspect.quantity, suspect.pieces[0].b) == ("control period", ("0.024", "deployed.yaml"))


def test_a_configuration_in_other_conventions_is_compared_under_the_map(edited):
    shifted = '"FR_calf_joint" range="-2.6 -0.6"', '"knee" ref="0.3" range="-2.3 -0.3"'
    edited("dog.xml", shifted, ('"FR_calf_joint"', '"knee"'), to="b.xml")
    layout_b = json.loads(json.dumps(LAYOUT).replace("FR_calf_joint", "knee"))
    (suspect,) = why("b.xml", config_b=layout_b).configuration
    assert (suspect.quantity, suspect.pieces[0].names_in_b) == ("default pose", ("knee",))
    layout_b["default_pose"]["knee"] += 0.3
    assert why("b.xml", config_b=layout_b).configuration == ()


@pytest.mark.slow
@pytest.mark.parametrize("side", "ab")
def test_an_extra_joint_is_held_still(edited, side):
    loose = '<geom type="sphere" size="0.025" pos="0 0 -0.18" mass="0.05"/>'
    joint = '<joint name="telescope" type="slide" axis="0 0 1" range="0 0.15"/>'
    edited("dog.xml", (loose, f"<body>{joint}{loose}</body>"), *HARMLESS, to="loose.xml")
    pair = {"a": "loose.xml", "b": "dog.xml"} if side == "a" else {"b": "loose.xml"}
    for answer in (why(**pair), certify.why(pair.get("a", "dog.xml"), pair["b"], jobs=1)):
        assert first(answer) == ("kinematics", "link", ["telescope"])
        assert abs(answer.unexplained.value) < 0.25 and answer.unwritable


ARM = """<mujoco><compiler angle="radian"/><option integrator="implicitfast"/>
  <worldbody><body name="upper" pos="0 0 1">
  <joint name="shoulder" axis="0 1 0" range="-2 2" damping="0.1"/>
  <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02" mass="1"/>
  <body name="lower" pos="0.3 0 0"><joint name="elbow" axis="0 1 0" range="-2 1.9"/>
    <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02" mass="0.5"/>
  </body></body></worldbody>
  <actuator><position joint="shoulder" kp="400" kv="20"/><position joint="elbow" kp="200" kv="5"/>
  </actuator></mujoco>"""


@pytest.fixture
def arm():
    Path("arm.xml").write_text(ARM)
    return "arm.xml"


@pytest.mark.parametrize("integrator", ["implicitfast", "Euler"])
def test_the_standard_motion_ranks_findings_in_millimetres(cli, arm, edited, integrator):
    """With Euler's integrator, these servos shake the arm apart."""
    edited(arm, ("implicitfast", integrator), to=arm)
    longer, heavier = ('pos="0.3 0 0"', 'pos="0.31 0 0"'), ('mass="0.5"', 'mass="0.7"')
    edited(arm, longer, heavier, ("-2 2", "-2.1 2"), to="b.xml")
    answer = certify.why(arm, "b.xml", jobs=1)
    assert [cause.layer for cause in answer.causes] == ["kinematics", "inertia"]
    assert answer.causes[0].on_a == pytest.approx(10, abs=0.5)
    assert [x.quantity for x in answer.harmless] == ["range"] and answer.unexplained.value < 0.01
    files.validate(answer.to_json(), "the answer", "why-v1")
    assert " mm, " in cli("why", arm, "b.xml", "--jobs", 1).stdout


@pytest.mark.slow
@pytest.mark.parametrize("robot", ["arm.xml", "dog.xml", DATA / "gripper.urdf"])
def test_conventions_move_nothing(arm, robot):
    other = f"other{Path(robot).suffix}"
    certify.rewrite(robot, other, seed=2)
    answer = certify.why(robot, other, jobs=1)
    assert answer.verdict == "noise" and answer.gap < 0.1


@pytest.mark.parametrize("order", [1, -1])
def test_a_urdf_takes_values_that_it_cannot_state(edited, order):
    files.write_atomically("wedge.obj", (DATA / "wedge.obj").read_bytes())
    edited(DATA / "gripper.xml", ('damping="0.1"', 'damping="0.1" armature="0.5"'), to="g.xml")
    answer = certify.why(*("g.xml", DATA / "gripper.urdf")[::order], jobs=1)
    assert first(answer) == ("passive", "armature", ["wrist"]) and answer.unexplained.value < 0.1
    assert [x.suspect.quantity for x in answer.unwritable] == (["armature"] if order == 1 else [])


def sag(model):
    """How far the elbow's body hangs below the shoulder, in the end. It goes by A's names."""
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 300)
    return data.body("upper").xpos[2] - data.body("lower").xpos[2]


def test_a_function_is_given_every_model_in_a_s_names(arm, edited):
    renamed = ('"upper"', '"first"'), ('"lower"', '"second"')
    edited(arm, *renamed, ('kp="400"', 'kp="100"'), ('kp="200"', 'kp="190"'), to="b.xml")
    answer = certify.why(arm, "b.xml", score=sag)
    assert first(answer)[:2] == ("actuation", "gain") and len(answer.causes) == 1
    assert answer.on_b.mean == pytest.approx(4 * answer.on_a.mean, rel=0.1)


def test_a_function_finds_what_matters_only_together(cli, arm, edited):
    edited(arm, ('damping="0.1"', 'damping="2"'), ("1.9", "1"), ('kp="400"', 'kp="9"'), to="b.xml")

    def score(model):
        return 1.0 - (model.dof_damping[0] > 1 and model.jnt_range[1, 1] < 1.5)

    (cause,) = certify.why(arm, "b.xml", score).causes
    assert {x.suspect.quantity for x in cause.differences} == {"damping", "range"}
    assert sorted(cause.parts) == ["elbow", "shoulder"] and cause.share == 1


def test_a_gap_within_the_noise_names_no_cause(arm, edited):
    edited(arm, ('mass="0.5"', 'mass="0.51"'), to="b.xml")

    def chaotic(model, seed):
        return np.random.default_rng([seed, round(1000 * model.body_mass.sum())]).normal(10, 3)

    answer = certify.why(arm, "b.xml", score=chaotic)
    assert (answer.verdict, answer.causes) == ("noise", ()) and len(answer.on_a.outcomes) == 16


def test_what_no_finding_accounts_for_is_unexplained(arm, edited):
    edited(arm, ('mass="0.5"', 'mass="0.6" rgba="1 0 0 1"'), to="b.xml")
    answer = certify.why(arm, "b.xml", score=lambda x: x.body_mass.sum() + 0.6 * x.geom_rgba[1, 0])
    assert [round(cause.share, 2) for cause in answer.causes] == [0.25]
    assert answer.unexplained.value == pytest.approx(0.75)


def test_the_page_has_a_chart_and_a_replay_and_names_stay_text(cli, edited):
    edited("dog.xml", STIFF_LEG, to="b.xml")
    Path("b.xml").write_text(Path("b.xml").read_text().replace("FL_thigh_joint", "&lt;b&gt;knee"))
    cli("why", "dog.xml", "b.xml", *POLICY, "--html", "why.html")
    page = Path("why.html").read_text()
    assert page.count("<canvas") == 2 and 'class="cause"' in page
    assert "&lt;b&gt;knee" in page and "<b>knee" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--config", "layout.json"), "Give --policy"),
        (("--starts", 1), "from 2 to"),
        ((*POLICY, "--base", "fixed"), "floating base"),
        (("--html", "dog.xml"), "dog.xml"),
        ((*POLICY, "--config-b", "missing.yaml"), "missing.yaml"),
    ],
)
def test_bad_arguments_are_named(cli, arguments, message):
    assert message in cli("why", "dog.xml", "dog.xml", *arguments, code=2).stderr


@pytest.mark.parametrize("result", ["far", float("nan"), [1, 2]])
def test_a_score_must_be_a_number(arm, result):
    with pytest.raises(certify.CertifyError, match="The score must be"):
        certify.why(arm, arm, score=lambda _: result)


@pytest.mark.slow
def test_go1_falls_behind_on_menageries_file_for_its_servo_gain(shared):
    folder = shared / "policies/go1"
    answer = certify.why(
        folder / "scene_mjx_feetonly_flat_terrain.xml",
        shared / "real_pairs/menagerie/unitree_go1/go1.xml",
        folder / "go1_policy.onnx",
        DATA / "walking/go1_layout.json",
        command=(1, 0, 0),
        jobs=1,
    )
    assert first(answer)[:2] == ("actuation", "gain") and abs(answer.unexplained.value) < 0.01


@pytest.mark.parametrize("order", [1, -1])
def test_a_shape_on_a_welded_body_is_a_cause_although_the_files_are_equivalent(order):
    text = """<mujoco><worldbody><geom type="plane" size="1 1 1"/><body name="leg" pos="0 0 .02">
      <joint name="hip" axis="0 1 0"/><geom size=".01" pos=".05 0 0" mass="3"/>{}
    </body></worldbody></mujoco>"""
    foot = '<geom size=".02" pos=".5 0 0" mass=".01"/>'
    Path("one.xml").write_text(text.format(foot))
    Path("split.xml").write_text(text.format(f'<body name="foot">{foot}</body>'))

    def sinking(model):
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, 300)
        return data.qpos[0]

    answer = certify.why(*("one.xml", "split.xml")[::order], score=sinking)
    assert answer.report.verdict == "equivalent"
    assert first(answer) == ("contact", "softness", ["foot"])
    assert answer.causes[0].share == pytest.approx(1, abs=1e-3) and answer.unwritable


def test_a_robot_that_cannot_stand_is_still_swept(edited):
    edited("dog.xml", ('contype="1"', 'contype="0"'), to="a.xml")
    answer = certify.why("a.xml", edited("a.xml", STIFF_LEG, to="b.xml"), jobs=1)
    assert first(answer) == ("passive", "friction loss", ["FL_thigh_joint"])
    assert "only hang" in answer.warnings[0]


def test_a_limb_that_one_file_lacks_is_swapped_with_its_mass(arm, edited):
    tool = (
        '<body pos="0.2 0 0"><joint name="wrist"/><geom size=".03" pos=".1 0 0" mass="2"/></body>'
    )
    b = edited(arm, ("</body></body>", f"{tool}</body></body>"), to="b.xml")
    answer = certify.why(arm, b, jobs=1)
    assert first(answer) == ("kinematics", "link", ["wrist"])
    assert abs(answer.unexplained.value) < 0.01
