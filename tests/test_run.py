"""`certify run`, and the suite `walk`."""

import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import real_policies
import walking
from onnx import helper
from walking import JOINTS, LAYOUT, port, save

import certify
from certify import files
from certify.bench import Plan
from certify.bench import run as bench
from certify.bench.walking import trained
from certify.transport.simulation import softness
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.walk import Task
from certify.transport.simulation.walker import Walker

RUN = ("--policy", "trot.onnx", "--config", "layout.json", "--seconds", 2, "--starts", 2)


@pytest.fixture(autouse=True)
def _dog():
    walking.dog()
    walking.write_linear("trot.onnx", walking.trot())
    save("layout.json", LAYOUT)


def run(robot="dog.xml", policy="trot.onnx", layout=LAYOUT, **choices):
    return certify.run(robot, policy, layout, **{"seconds": 2, "starts": 1} | choices)


def walker(robot="dog.xml", layout=LAYOUT, policy="trot.onnx"):
    description = load_floating(robot)
    return Walker(staged(description), policy, trained("trot.onnx", [layout], description).layout)


def test_a_run_reports_its_speed_and_what_it_supplied(cli):
    result = json.loads(cli("run", "dog.xml", *RUN, "--json").stdout)
    files.validate(result, "the run", "run-v1")
    assert (result["starts"], result["falls"]) == (2, 0) and "a flat floor" in result["supplied"]
    first, second = (walk["velocity"][0] for walk in result["walks"])
    assert first != second and result["speed"] == pytest.approx((first + second) / 2)
    path = walker().walk(Task(seconds=2), 0, record=True).trajectory.qpos
    assert first == pytest.approx(np.linalg.norm(path[-1, :2] - path[0, :2]) / 2, rel=0.05)
    assert cli("run", "dog.xml", *RUN).stdout.startswith("WALKS: no fall in 2 starts of 2 s")


def test_a_fall_exits_1(cli):
    save("layout.json", LAYOUT | {"stiffness": 0.5})
    assert cli("run", "dog.xml", *RUN, code=1).stdout.startswith("FALLS: in 2 of 2 starts")


def test_standing_still_is_not_called_walking():
    result = run(policy=walking.write_linear("still.onnx", np.zeros((47, 12))))
    assert result and result.headline.startswith("DOES NOT FOLLOW")
    assert run(policy="still.onnx", command=(0, 0, 0)).headline.startswith("STANDS")


def test_a_walk_far_from_its_command_is_not_called_walking():
    follows = [run(command=(speed, 0, 0)).follows_command for speed in (0.1, 0.4, 0.9)]
    assert follows == [False, True, False]


def test_an_action_that_is_no_number_is_a_fall():
    result = run(policy=walking.write_linear("nan.onnx", np.full((47, 12), np.nan)))
    assert "not a number" in result.headline
    json.dumps(result.to_json(), allow_nan=False)


@pytest.mark.parametrize(("kinds", "gap"), [("axis,zero,order,names", 1e-5), ("zero,frames", 0.02)])
def test_a_disguised_robot_walks_the_same(kinds, gap):
    """MuJoCo integrates a free body a little otherwise once its origin moves."""
    extra = [
        {"term": "LinearVelocity", "site": "imu"},
        {"term": "LinearVelocity", "at": "com", "frame": "world"},
        {"term": "Height"},
        {"term": "JointTorques", "scale": 0.01},
    ]
    layout = LAYOUT | {"observation": LAYOUT["observation"] + extra}
    walking.write_linear("trot.onnx", np.vstack([walking.trot(), walking.gentle(19)]))
    certify.rewrite("dog.xml", "b.xml", kinds=kinds, seed=1)
    wanted, found = run(layout=layout), run("b.xml", layout=layout, trained_on="dog.xml")
    assert wanted.speed > 0.2 and found.velocity == pytest.approx(wanted.velocity, abs=gap)
    if "names" in kinds:
        with pytest.raises(certify.CertifyError, match="--trained-on"):
            run("b.xml")


@pytest.mark.parametrize(
    ("old", "new", "layout"),
    [
        ('ctrlrange="-25 25"', 'ctrlrange="-0.5 0.5"', {}),
        ('ctrlrange="-25 25"', 'gear="-10" forcerange="-0.05 0.05"', {}),
        ('damping="0.1"', 'damping="0.1" actuatorfrcrange="-0.5 0.5"', {}),
        ("<mujoco>", "<mujoco>", {"effort_limit": 0.5}),
    ],
)
def test_effort_limits_hold(edited, old, new, layout):
    robot = edited("dog.xml", old, new)
    model = walker(robot, LAYOUT | layout).model
    data = mujoco.MjData(model)
    data.ctrl[:] = 1000
    mujoco.mj_forward(model, data)
    assert data.qfrc_actuator[6:] == pytest.approx([0.5] * 12)
    assert "collapsed" in run(robot, layout=LAYOUT | layout).headline


def test_what_a_file_lacks_is_supplied(edited):
    bare = [re.compile("<actuator>.*</keyframe>", re.DOTALL), "", "<freejoint/>", ""]
    result = run(edited("dog.xml", *bare), layout=LAYOUT | {"effort_limit": 25})
    assert result.supplied[:2] == ("a free base", "a flat floor")
    assert result.speed == pytest.approx(run().speed, abs=1e-4)
    box = '<worldbody><geom type="box" size="9 9 1" pos="0 0 1" conaffinity="1"/>'
    raised = run(edited("dog.xml", "<worldbody>", box))
    assert "a flat floor" not in raised.supplied
    assert raised.speed == pytest.approx(result.speed, abs=0.03)


def test_a_map_leads_to_a_file_that_fixes_the_base_elsewhere(edited):
    layout = LAYOUT | {"observation": [*LAYOUT["observation"], {"term": "LinearVelocity"}]}
    walking.write_linear("trot.onnx", np.vstack([walking.trot(), walking.gentle(3) / 4]))
    changes = re.compile("<keyframe>.*</keyframe>", re.DOTALL), "", "<freejoint/>", ""
    fixed = edited("dog.xml", *changes, 'pos="0 0 0.4"', 'pos="1 0 0" euler="0 0 1"')
    wanted = run(layout=layout).velocity
    for robot, original in ((fixed, "dog.xml"), ("dog.xml", fixed), (fixed, fixed)):
        found = run(robot, layout=layout, trained_on=original)
        assert found.velocity == pytest.approx(wanted, abs=1e-4)


def test_a_keyframes_controls_do_not_stop_a_motor_from_being_supplied(edited):
    motor = re.compile('<motor name="RL_calf".*?/>')
    robot = edited("dog.xml", motor, "", '<key name="home"', f'<key ctrl="{"0 " * 11}" name="home"')
    assert run(robot).speed > 0.2


@pytest.mark.parametrize("rule", ["auto", "true"])
def test_a_visual_shape_keeps_its_mass(edited, rule):
    compiler = f'<compiler inertiafromgeom="{rule}"'
    robot = edited("dog.xml", 'mass="4"', 'mass="4" contype="0"', "<compiler", compiler)
    assert walker(robot).model.body("trunk").mass == pytest.approx([4])


def test_a_urdf_walks():
    links = ['<link name="trunk">' + _URDF_MASS.format(4, 0.05) + "</link>"]
    for leg, x, y in (("FR", 1, -1), ("FL", 1, 1), ("RR", -1, -1), ("RL", -1, 1)):
        chain = ("trunk", f"{leg}_hip", f"{leg}_thigh", f"{leg}_calf")
        places = (f"{0.18 * x} {0.07 * y} 0", f"0 {0.06 * y} 0", "0 0 -0.18")
        for parent, child, place in zip(chain, chain[1:], places, strict=False):
            axis = "1 0 0" if parent == "trunk" else "0 1 0"
            foot = _URDF_FOOT if child.endswith("calf") else ""
            links.append(f'<link name="{child}">{_URDF_MASS.format(0.4, 2e-4)}{foot}</link>')
            links.append(_URDF_JOINT.format(child=child, parent=parent, place=place, axis=axis))
    text = f'<robot name="dog">{"".join(links)}</robot>'
    Path("dog.urdf").write_text(text)
    result = run("dog.urdf")
    assert result and abs(result.speed) > 0.1 and "a free base" in result.supplied
    assert walker("dog.urdf").model.jnt_actfrcrange[1:].tolist() == [[-25, 25]] * 12
    Path("dog.urdf").write_text(text.replace('sphere radius="0.025"', 'mesh filename="foot.stl"'))
    with pytest.raises(certify.CertifyError, match=r"stand on the mesh foot\.stl"):
        run("dog.urdf")


_URDF_MASS = (
    '<inertial><mass value="{0}"/>'
    '<inertia ixx="{1}" iyy="{1}" izz="{1}" ixy="0" ixz="0" iyz="0"/></inertial>'
)
_URDF_FOOT = (
    '<collision><origin xyz="0 0 -0.18"/><geometry><sphere radius="0.025"/></geometry></collision>'
)
_URDF_JOINT = (
    '<joint name="{child}_joint" type="revolute"><parent link="{parent}"/><child link="{child}"/>'
    '<origin xyz="{place}"/><axis xyz="{axis}"/>'
    '<limit lower="-2.6" upper="2.6" effort="25" velocity="30"/></joint>'
)


def test_without_gains_the_files_servos_are_used():
    text = Path("dog.xml").read_text().replace("<motor name", '<position kp="45" kv="1" name')
    Path("servos.xml").write_text(text)
    bare = {key: value for key, value in LAYOUT.items() if key not in ("stiffness", "damping")}
    wanted = run(layout=LAYOUT | {"stiffness": 45, "damping": 1, "effort_limit": 1e3})
    for action in (LAYOUT["action"], [{"term": "Controls", "relative": True}]):
        found = run("servos.xml", layout=bare | {"action": action, "default_pose": walking.POSE})
        assert found.speed == pytest.approx(wanted.speed, abs=0.02)
    with pytest.raises(certify.CertifyError, match="servo gains for FR_hip_joint"):
        run(layout=bare)
    borrowed = run(layout=bare, trained_on="servos.xml")
    assert "the robot that it was trained on" in borrowed.supplied[1]
    assert borrowed.speed == pytest.approx(wanted.speed, abs=0.02)
    certify.transport.export("trot.onnx", "out.onnx", certify.map("servos.xml", "dog.xml"), bare)
    assert set(json.loads(Path("out.layout.json").read_text())["stiffness"].values()) == {45}


def test_joints_that_the_policy_does_not_know_are_held(edited):
    tail = '<body pos="-0.2 0 0.1"><joint name="tail"/><geom fromto="0 0 0 -0.2 0 0"/></body><site'
    changes = "<site", tail, re.compile("<keyframe>.*</keyframe>", re.DOTALL), ""
    passive = edited("dog.xml", *changes, to="passive.xml")
    driven = edited(passive, "</actuator>", '<motor joint="tail"/></actuator>')
    for robot, is_held in ((driven, True), (passive, False)):
        runner = walker(robot, LAYOUT | {"joints": JOINTS})
        path = runner.walk(Task(seconds=0.5), 0, record=True).trajectory.qpos
        assert (np.abs(path[:, 7]).max() < 0.02) == is_held


def test_an_action_may_set_velocities_and_torques():
    action = [
        {"term": "JointPositions", "relative": True, "joints": JOINTS[:10]},
        {"term": "JointVelocities", "joints": JOINTS[10:11]},
        {"term": "JointTorques", "joints": JOINTS[11:]},
    ]
    runner = walker(layout=LAYOUT | {"action": action})
    data = mujoco.MjData(runner.model)
    data.qpos[7:] = list(walking.POSE.values())
    runner._actions.apply(np.ones(13), data.ctrl)
    mujoco.mj_forward(runner.model, data)
    gains = [*walking.listed(walking.STIFFNESS, JOINTS[:10]), walking.DAMPING[JOINTS[10]], 1]
    assert data.qfrc_actuator[6:] == pytest.approx(np.multiply(gains, list(walking.SCALE.values())))


def test_a_walker_is_pickled_and_repeats_itself():
    runner, task = walker(), Task(seconds=1)
    assert pickle.loads(pickle.dumps(runner)).walk(task, 3).score == runner.walk(task, 3).score
    slower = Walker(runner.model, "trot.onnx", replace(runner.layout, period=0.03))
    assert slower.substeps * slower.model.opt.timestep == pytest.approx(0.03)


def test_a_memory_is_fed_back_and_starts_empty():
    nodes = [
        helper.make_node("MatMul", ["obs", "w"], ["seen"]),
        helper.make_node("Mul", ["h_in", "half"], ["kept"]),
        helper.make_node("Add", ["seen", "kept"], ["h_out"]),
        helper.make_node("Identity", ["h_out"], ["actions"]),
    ]
    weights = np.zeros((47, 12))
    weights[6] = 0.1
    inputs = [port("obs", 1, 47), port("h_in", 1, 12)]
    outputs = [port("actions", 1, 12), port("h_out", 1, 12)]
    walking.write_graph("memory.onnx", nodes, inputs, outputs, {"w": weights, "half": 0.5})
    runner = walker(policy="memory.onnx")
    for seed in range(2):
        actions = runner.walk(Task(seconds=0.06), seed, record=True).trajectory.actions
        assert actions[:, 0] == pytest.approx([0.1, 0.15, 0.175])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_recurrent_torchscript_and_saved_weights_act_alike():
    torch = pytest.importorskip("torch")
    import scripts

    torch.manual_seed(0)
    inside, outside = scripts.MemoryInside(47, 12), scripts.MemoryOutside(47, 12)
    outside.load_state_dict(inside.state_dict(), strict=False)
    inside(torch.ones(1, 47))
    np.savez("a.npz", **{name: value.numpy() for name, value in inside.state_dict().items()})
    torch.jit.script(inside).save("a.pt")
    torch.jit.script(outside).save("b.pt")
    wanted, *others = (
        walker(policy=name).walk(Task(seconds=0.2), 0, record=True).trajectory.actions
        for name in ("a.npz", "a.pt", "b.pt")
    )
    assert np.array(others) == pytest.approx(np.array([wanted] * 2), abs=1e-5)
    torch.save(inside.state_dict(), "checkpoint.pt")
    with pytest.raises(certify.CertifyError, match="training checkpoint"):
        run(policy="checkpoint.pt")


def without(key):
    return {name: value for name, value in LAYOUT.items() if name != key}


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        (without("default_pose"), "lacks the default pose of FR_hip_joint"),
        (without("action_scale"), "lacks the action scale"),
        (without("period"), "lacks the control period"),
        (LAYOUT | {"default_pose": 0}, r"puts FR_calf_joint at 0, but dog.xml limits it"),
        (json.loads(json.dumps(LAYOUT).replace("true", "false")), '"relative": true'),
        (LAYOUT | {"period": 20}, "The period is in seconds"),
        (LAYOUT | {"observation": LAYOUT["observation"][1:]}, "takes 47 .* has 44 entries"),
        (LAYOUT | {"observation": [{"term": "Untouched", "size": 47}]}, "does not say what"),
        (LAYOUT | {"action": [{"term": "JointPositions", "scale": 0.25}]}, "as action_scale"),
        (LAYOUT | {"action": [{"term": "Controls"}]}, "no position servo"),
    ],
)
def test_a_layout_that_cannot_be_run_is_refused(cli, layout, message):
    save("layout.json", layout)
    assert re.search(message, cli("run", "dog.xml", *RUN, code=2).output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--command", "0.5"], "three numbers"),
        (["--command", "nan,0,0"], "three numbers"),
        (["--seconds", "1e9"], "control steps"),
        (["--policy", "layout.json"], "must end in"),
        (["--policy", "absent.onnx"], "cannot be read"),
        (["--html", "dog.xml"], "overwritten"),
    ],
)
def test_bad_arguments_are_refused(cli, arguments, message):
    assert message in cli("run", "dog.xml", *RUN, *arguments, code=2).output


@pytest.mark.slow
def test_an_onnx_run_needs_no_training_libraries():
    script = (
        "import sys; sys.modules.update(torch=None, pandas=None, matplotlib=None)\n"
        "from certify.cli.main import main; main()"
    )
    arguments = ["run", "dog.xml", *map(str, RUN), "--html", "run.html"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)


@pytest.mark.slow
def test_the_suite_gives_the_papers_table():
    pytest.importorskip("pandas")
    conditions = ["axis", "names", "transport"]
    settings = {"robots": Path("dog.xml"), "conditions": conditions, "rewrites": 1, "episodes": 1}
    results = bench(Plan("walk", Path("out"), ["trot.onnx,layout.json"], **settings))
    retained = {name: found["retained"] for name, found in results["conditions"].items()}
    assert not results["refused"] and retained["axis"] < 0.5
    assert [retained["names"], retained["transport"]] == pytest.approx([1, 1], abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("number", range(6))
def test_published_policies_walk_also_in_disguise(shared, number):
    policy = list(real_policies.policies(shared).values())[number]
    original, disguised = real_policies.speeds(policy, ".", starts=1)
    assert original and disguised and disguised.speed == pytest.approx(original.speed, abs=0.01)
    assert original.speed == pytest.approx(policy.speed or 0.5, abs=0.05)


@pytest.mark.slow
def test_ordinary_mistakes_do_not_pass_for_walking(shared):
    policy = real_policies.policies(shared)["G1, unitree_rl_lab"]
    mistakes = real_policies.mistakes(policy)
    assert len(mistakes) == 5
    for layout in mistakes.values():
        assert not real_policies.outcome(policy, layout, ".").startswith("WALKS")


def test_a_welded_foot_is_as_soft_as_where_mujoco_merges_it():
    text = f"""<robot name="leg"><link name="trunk">{_URDF_MASS.format(4, 0.05)}</link>
      <link name="calf">{_URDF_MASS.format(0.4, 2e-3)}</link>
      <link name="foot">{_URDF_MASS.format(0.05, 1e-5)}{_URDF_FOOT}</link>
      {_URDF_JOINT.format(child="calf", parent="trunk", place="0 0 -0.1", axis="0 1 0")}
      <joint name="ankle" type="fixed"><parent link="calf"/><child link="foot"/>
      <origin xyz="0 0 -0.3"/></joint></robot>"""
    Path("leg.urdf").write_text(text)
    model = certify.load("leg.urdf").model
    expected = mujoco.MjModel.from_xml_path("leg.urdf").body("calf").invweight0[0]
    assert model.body("foot").invweight0[0] > 10 * expected
    softness.merge(model)
    assert model.body("foot").invweight0[0] == pytest.approx(expected)
