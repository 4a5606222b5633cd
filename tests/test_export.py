"""`certify export` writes a whole policy for B, or nothing."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import walking
from onnx import helper
from walking import JOINTS, LAYOUT, POSE, SIZES, STIFFNESS, port, save

import certify
from certify import transport
from certify.bench.walking import trained
from certify.transport import Command, GaitClock, LinearVelocity, RootQuaternion, Transport
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.view import View
from certify.transport.simulation.walk import Task
from certify.transport.simulation.walker import Walker

ON_JOINTS = {
    "observation": [{"term": "JointPositions"}],
    "action": [{"term": "JointPositions", "relative": True}],
}


def disguise(kinds="axis,zero,order,names", seed=1):
    gauge = certify.rewrite(walking.dog(), "b.xml", kinds=kinds, seed=seed).map
    certify.map("dog.xml", "b.xml").save("map.json")
    return gauge


@pytest.fixture
def gauge():
    return disguise()


def export(cli, policy, *more, output="out.onnx", code=0):
    return cli("export", policy, "--map", "map.json", "-o", output, *more, code=code).output


def path_of(robot, policy, configs, command=(0.4, 0.1, 0.2)):
    description = load_floating(robot)
    made = trained(policy, configs, description)
    walker = Walker(staged(description), made.policy, made.layout)
    return walker.walk(Task(command, 0.4), None, record=True).trajectory.qpos


def assert_moves_alike(gauge, on_a, on_b):
    assert np.ptp(on_a[:, 7:], axis=0).max() > 0.02
    assert on_b[:, 7:] == pytest.approx(gauge.positions(on_a)[:, 7:], abs=1e-4)


def to_b(gauge, positions):
    free = np.tile([0, 0, 0, 1, 0, 0, 0], (len(positions), 1))
    return gauge.positions(np.hstack([free, positions]))[:, 7:]


@pytest.mark.parametrize("framework", SIZES)
def test_an_export_moves_b_as_the_original_moves_a(gauge, framework):
    configs = walking.trained(framework)
    transport.export("policy.onnx", "out.onnx", "map.json", config=configs, run=False)
    on_a = path_of("dog.xml", "policy.onnx", configs)
    assert_moves_alike(gauge, on_a, path_of("b.xml", "out.onnx", ["out.layout.json"]))
    if framework != "isaac_lab":
        rewritten = [f"out.{path.name}" for path in configs]
        assert_moves_alike(gauge, on_a, path_of("b.xml", "out.onnx", rewritten))


@pytest.mark.parametrize(
    "changes",
    [
        {"action": [{"term": "JointPositions"}], "action_offset": POSE},
        {"action_clip": [-0.2, 0.5], "target_clip": {x: [y - 0.1, y + 1] for x, y in POSE.items()}},
        {"action": [{"term": "JointPositions"}], "action_clip": [-0.3, 0.1], "stiffness": 3},
        {"observation": [{"term": "JointPositions", "clip": [-1.45, 0.7], "scale": 0.3}]},
        {"observation": [{"term": "LinearVelocity", "site": "imu", "scale": [1, 2, 3]}] * 4},
        {"observation": [{"term": "Gravity", "axes": [0.5, 0.5, 0.5, 0.5]}, {"term": "Height"}]},
    ],
)
def test_every_field_of_a_layout_is_carried_also_to_other_frames(changes):
    gauge = disguise("axis,zero,order,names,frames")
    extra = changes.get("observation", [])
    layout = LAYOUT | changes | {"observation": LAYOUT["observation"] + extra}
    size = {0: 0, 1: 12, 4: 12, 2: 4}[len(extra)]
    weights = np.vstack([walking.trot(), walking.gentle(12)[:size]])
    if changes.get("action") and "action_offset" not in changes:
        weights[33:45] = 0  # Before the first step, an absolute previous action is zero on both.
    walking.write_linear("a.onnx", weights)
    transport.export("a.onnx", "out.onnx", "map.json", layout, run=False)
    # MuJoCo integrates a free body a little otherwise once its origin moves, so both run on B.
    on_a = trained("a.onnx", [layout], load_floating("dog.xml")).layout
    across = Walker(staged(load_floating("b.xml")), "a.onnx", on_a, View.through(gauge))
    wanted = across.walk(Task((0.4, 0.1, 0.2), 0.4), None, record=True).trajectory.qpos
    assert path_of("b.xml", "out.onnx", ["out.layout.json"]) == pytest.approx(wanted, abs=1e-4)


def test_an_export_is_run_on_both_robots(cli, gauge):
    walking.write_linear("trot.onnx", walking.trot())
    for _ in range(2):
        printed = export(cli, "trot.onnx", "--layout", save("layout.json", LAYOUT))
        assert re.search("on A +WALKS.*\n +on B +WALKS", printed)
    Path("b.xml").rename("moved.xml")
    assert "name it with --robot" in export(cli, "trot.onnx", "--layout", "layout.json")
    assert "not this map's robot B" in export(
        cli, "trot.onnx", "--layout", "layout.json", "--robot", "dog.xml", code=2
    )


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"joints": "breadth-first"}, 1, "The layout does not describe this policy"),
        ({"default_pose": {}}, 2, "lacks the default pose"),
        ({"action": [{"term": "JointPositions"}]}, 1, "The layout does not describe this policy"),
    ],
)
def test_a_wrong_layout_exports_nothing(cli, gauge, changes, code, message):
    walking.write_linear("trot.onnx", walking.trot())
    save("layout.json", LAYOUT | changes)
    assert message in export(cli, "trot.onnx", "--layout", "layout.json", code=code)
    assert not list(Path().glob("out*"))
    assert "NOT RUN" in export(cli, "trot.onnx", "--layout", "layout.json", "--no-run")


def test_a_policy_that_falls_on_b_alone_points_to_why(cli, edited):
    edited(walking.dog(), 'ctrlrange="-25 25"', 'ctrlrange="-1 1"', to="b.xml")
    cli("map", "dog.xml", "b.xml", "-o", "map.json")
    walking.write_linear("trot.onnx", walking.trot())
    assert "certify why" in export(cli, "trot.onnx", "--layout", save("l.json", LAYOUT), code=1)


def test_an_edited_layout_is_not_overwritten(cli, gauge):
    arguments = walking.write_linear("a.onnx", np.eye(12)), "--layout", save("l.json", ON_JOINTS)
    export(cli, *arguments)
    Path("out.layout.json").write_text('{"period": 1}')
    assert "overwritten" in export(cli, *arguments, code=2)
    assert Path("out.layout.json").read_text() == '{"period": 1}'


def test_metadata_is_rewritten_or_refused(cli, gauge):
    more = {"kp": json.dumps(list(STIFFNESS.values())), "body_names": "trunk,FL_calf"}
    metadata = walking.mjlab() | more | {"mystery": ",".join("123456789012")}
    walking.write_linear("a.onnx", walking.gentle(54), metadata)
    assert "--drop mystery" in export(cli, "a.onnx", "--no-run", code=2)
    export(cli, "a.onnx", "--no-run", "--drop", "mystery")
    found = {entry.key: entry.value for entry in onnx.load("out.onnx").metadata_props}
    model, source = load_floating("b.xml").model, {joint.b: joint.a for joint in gauge.joints}
    names = [model.joint(number).name for number in range(1, 13)]
    assert found["joint_names"].split(",") == names and found["run_path"] == "local"
    pose = np.array(found["default_joint_pos"].split(","), dtype=float)
    assert pose == pytest.approx(to_b(gauge, [list(POSE.values())])[0])
    assert json.loads(found["kp"]) == [STIFFNESS[source[name]] for name in names]
    calf = next(name for name in names if source[name] == "FL_calf_joint")
    bodies = [model.body(1).name, model.body(model.joint(calf).bodyid[0]).name]
    assert found["body_names"].split(",") == bodies and "mystery" not in found


@pytest.mark.parametrize("batch", [1, -1, "batch"])
def test_weights_in_another_file_are_taken_in(cli, gauge, batch):
    Path("run").mkdir()
    saving = {"save_as_external_data": True, "location": "a.onnx.data", "size_threshold": 0}
    walking.write_linear("run/a.onnx", np.eye(12), batch=batch, **saving)
    layout = save("layout.json", ON_JOINTS | {"action": ON_JOINTS["observation"]})
    export(cli, "run/a.onnx", "--layout", layout)
    Path("run/a.onnx.data").unlink()
    seen = np.arange(12, dtype="f")[None]
    assert onnxruntime.InferenceSession("out.onnx").run(None, {"obs": seen})[0] == pytest.approx(
        seen, abs=1e-5
    )
    shutil.copy("run/a.onnx", "alone.onnx")
    assert "weights in a.onnx.data" in export(cli, "alone.onnx", "--layout", layout, code=2)


def test_a_history_on_an_axis_of_its_own_is_carried(cli, gauge):
    nodes = [helper.make_node("ReduceMean", ["obs"], ["actions"], axes=[1], keepdims=0)]
    walking.write_graph("a.onnx", nodes, [port("obs", 1, 3, 12)], [port("actions", 1, 12)], {})
    history = [{"term": "History", "length": 3, "terms": ON_JOINTS["observation"]}]
    layout = {"observation": history, "action": ON_JOINTS["observation"]}
    export(cli, "a.onnx", "--layout", save("layout.json", layout))
    seen = np.arange(36, dtype="f").reshape(1, 3, 12)
    actions = onnxruntime.InferenceSession("out.onnx").run(None, {"obs": seen})[0]
    assert actions == pytest.approx(seen.mean(axis=1), abs=1e-4)


def write_tracker(name):
    nodes = [
        helper.make_node("Identity", ["obs"], ["actions"]),
        helper.make_node("Add", ["motion", "time_step"], [name]),
    ]
    inputs = [port("obs", 1, 12), port("time_step", 1, 1)]
    outputs = [port("actions", 1, 12), port(name, 1, 12)]
    walking.write_graph("a.onnx", nodes, inputs, outputs, {"motion": [list(POSE.values())]})


def test_other_ports_in_joint_order_are_carried_or_refused(cli, gauge):
    feed = {"obs": np.zeros((1, 12), "f"), "time_step": np.zeros((1, 1), "f")}
    wanted, layout = to_b(gauge, [list(POSE.values())]), save("layout.json", ON_JOINTS)
    write_tracker("joint_pos")
    assert re.search("converted +joint_pos", export(cli, "a.onnx", "--layout", layout))
    found = onnxruntime.InferenceSession("out.onnx").run(["joint_pos"], feed)[0]
    assert found == pytest.approx(wanted, abs=1e-6)
    write_tracker("reference")
    refusal = export(cli, "a.onnx", "--layout", layout, output="other.onnx", code=2)
    ports = save("ports.json", json.loads(re.search(r'\{"ports.*?\]\}\}', refusal)[0]))
    export(cli, "a.onnx", "--layout", layout, "--config", ports, output="other.onnx")
    found = onnxruntime.InferenceSession("other.onnx").run(["reference"], feed)[0]
    assert found == pytest.approx(wanted, abs=1e-6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_keeps_its_methods_its_files_and_its_outputs(cli, gauge):
    torch = pytest.importorskip("torch")
    import scripts

    def exported(module, *more, files=None, code=0):
        torch.jit.save(torch.jit.script(module), "a.pt", files or {})
        layout = save("layout.json", ON_JOINTS)
        return export(cli, "a.pt", "--layout", layout, *more, output="b.pt", code=code)

    carrier = Transport(gauge, [transport.JointPositions()], [transport.JointVelocities()])
    seen, original = torch.ones(1, 12), scripts.MemoryInside(12, 12)
    files = {"licence": b"\xffMIT", "config.json": json.dumps({"joint_names": JOINTS})}
    exported(original, files=files)
    loaded = dict.fromkeys(files, "")
    module = torch.jit.load("b.pt", _extra_files=loaded)
    assert loaded["licence"] == files["licence"]
    assert set(json.loads(loaded["config.json"])["joint_names"]) == {x.b for x in gauge.joints}
    first, second = module(seen), module(seen)
    assert torch.allclose(first, carrier.wrap(original)(seen), atol=1e-5)
    assert not torch.equal(first, second) and module.hidden_state.any()
    module.reset_memory()
    assert torch.equal(module(seen), first)

    exported(scripts.MemoryOutside(12, 12))
    state = torch.zeros(1, 1, 7), torch.zeros(1, 1, 7)
    assert torch.jit.load("b.pt")(seen, state)[1][0].shape == (1, 1, 7)

    original = scripts.WithValue(12, 12)
    assert "--drop bias" in exported(original, code=2)
    exported(original, "--drop", "bias")
    action, value = torch.jit.load("b.pt")(seen)
    wanted = original(carrier.observation(seen))
    assert torch.allclose(action, carrier.action(wanted[0]), atol=1e-5)
    assert torch.allclose(value, wanted[1], atol=1e-5)


def test_a_guess_is_refused_until_the_printed_line_settles_it(cli, gauge):
    document = json.loads(Path("map.json").read_text())
    document["joints"][2]["guess"] = ["sign"]
    save("map.json", document)
    arguments = walking.write_linear("a.onnx", np.eye(12)), "--layout", save("l.json", ON_JOINTS)
    refusal = export(cli, *arguments, code=2)
    assert "guesses the sign of FR_calf_joint" in refusal and not Path("out.onnx").exists()
    cli(*shlex.split(refusal.splitlines()[-1])[1:])
    export(cli, *arguments, "--map", "settled.json")


@pytest.mark.slow
def test_a_mirrored_policy_walks_the_mirror_image(cli):
    Path("map.json").write_text(cli("symmetry", walking.dog(), "--json").stdout)
    walking.write_linear("trot.onnx", walking.trot())
    assert "WALKS" in export(cli, "trot.onnx", "--layout", save("layout.json", LAYOUT))
    on_a = path_of("dog.xml", "trot.onnx", [LAYOUT | {"default_pose": POSE}], (0.4, 0.1, 0.2))
    document = json.loads(Path("out.layout.json").read_text())
    document["observation"][-1]["phases"] = [0.5]
    mirrored = path_of("dog.xml", "out.onnx", [document], (0.4, -0.1, -0.2))
    assert abs(on_a[-1, 1]) > 1e-3
    assert mirrored[:, :3] == pytest.approx(on_a[:, :3] * [1, -1, 1], abs=1e-5)


@pytest.mark.parametrize("framework", ["deploy", "rl_sar"])
def test_a_mirror_keeps_each_motors_number(framework):
    mirror, configs = certify.symmetries(walking.dog())[0], walking.trained(framework)
    transport.export("policy.onnx", "out.onnx", mirror, config=configs, run=False)
    rewritten = [f"out.{path.name}" for path in configs]
    found, wanted = (path_of("dog.xml", "out.onnx", x) for x in (rewritten, ["out.layout.json"]))
    assert found == pytest.approx(wanted, abs=1e-6)


def test_a_mirror_swaps_or_negates_a_clock(gauge):
    mirror = certify.symmetries("dog.xml")[0]
    clocks = [GaitClock(waves=["phase"], phases=[0, 0.5]), GaitClock(), Command([2, 2, 0.25])]
    values = [0.1, 0.6, 3, 4, 5, 6, 7]
    assert Transport(mirror, clocks).observation(values) == pytest.approx(
        [0.6, 0.1, -3, -4, 5, -6, -7]
    )
    assert Transport(gauge, clocks).observation(values) == pytest.approx(values)
    with pytest.raises(certify.CertifyError, match="cannot negate"):
        Transport(mirror, [GaitClock(waves=["phase"])])


def test_a_quaternion_has_an_order_on_each_side():
    gauge = disguise("frames")
    qpos = np.concatenate([[0, 0, 0], np.array([4, 1, 2, -2]) / 5, np.zeros(12)])
    term = RootQuaternion("xyzw", order_b="wxyz")
    found = Transport(gauge, [term]).observation(gauge.positions(qpos)[3:7])
    assert abs(found @ qpos[[4, 5, 6, 3]]) == pytest.approx(1)
    with pytest.raises(certify.CertifyError, match="order for each side"):
        RootQuaternion()


def test_a_velocity_in_another_frame_is_refused(gauge):
    with pytest.raises(certify.CertifyError, match="differs between the sides"):
        Transport(gauge, [LinearVelocity(frame="root", frame_b="world")])


@pytest.mark.slow
def test_unitrees_tracking_policy_is_exported_whole(cli, shared):
    robot = shared / "real_pairs/menagerie/unitree_g1/g1.xml"
    folder = shared / "policies/trained/unitree_g1_tracking"
    certify.rewrite(robot, "b.xml", kinds="axis,zero,order,names")
    cli("map", robot, "b.xml", "-o", "map.json")
    printed = export(cli, folder / "policy.onnx", "--config", folder / "deploy.yaml")
    assert "out.deploy.yaml" in printed and "needs the motion that it tracks" in printed
    onnxruntime.InferenceSession("out.onnx")
