"""Exported policies, and arrays of other libraries."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import onnxruntime
import pytest
from gymnasium.utils.env_checker import check_env
from onnx import helper, numpy_helper

import certify
from certify import transport
from certify.transport import Controls, JointPositions, Transport
from certify.transport.gym import Transported

CHANGE = [{"a": "pan", "b": "yaw", "sign": -1, "offset": 0.5}, {"a": "elbow", "offset": 1}]
LAYOUT = {"observation": [{"term": "JointPositions"}], "action": [{"term": "Controls"}]}
WEIGHTS = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)
POSES = np.random.default_rng(1).normal(size=(7, 5))


@pytest.fixture
def gauge(cli):
    report = certify.rewrite("arm.xml", "b.xml", map={"joints": CHANGE})
    cli("map", "arm.xml", "b.xml", "-o", "map.json")
    Path("layout.json").write_text(json.dumps(LAYOUT))
    return report.map


def wanted(gauge):
    return gauge.controls(np.tanh(gauge.inverse().positions(POSES) @ WEIGHTS))


def export(cli, policy, output, code=0):
    return cli(
        "export", policy, "--map", "map.json", "--layout", "layout.json", "-o", output, code=code
    )


def write_onnx(path, weights):
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
        for name, size in zip(("seen", "action"), weights.shape, strict=True)
    ]
    product = helper.make_node("MatMul", ["seen", "w"], ["x"])
    nodes = product, helper.make_node("Tanh", ["x"], ["action"])
    graph = helper.make_graph(nodes, "policy", *ports, [numpy_helper.from_array(weights, "w")])
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)


def test_an_onnx_policy_is_exported(cli, gauge):
    write_onnx("a.onnx", WEIGHTS)
    export(cli, "a.onnx", "b.onnx")
    actions = onnxruntime.InferenceSession("b.onnx").run(None, {"seen": POSES.astype("f")})[0]
    assert actions == pytest.approx(wanted(gauge), abs=1e-5)
    assert "overwritten" in export(cli, "a.onnx", "a.onnx", code=2).output
    Path("layout.json").write_text(json.dumps(LAYOUT | {"action": LAYOUT["observation"]}))
    assert "5 actions" in export(cli, "a.onnx", "c.onnx", code=2).output
    Path("a.onnx").write_text("not a network")
    export(cli, "a.onnx", "c.onnx", code=2)
    assert not Path("c.onnx").exists()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_torchscript_policy_is_exported(cli, gauge):
    torch = pytest.importorskip("torch")
    network = torch.nn.Sequential(torch.nn.Linear(5, 4, bias=False), torch.nn.Tanh())
    network[0].weight.data = torch.tensor(WEIGHTS.T)
    torch.jit.script(network).save("a.pt")
    export(cli, "a.pt", "b.pt")
    actions = torch.jit.load("b.pt")(torch.tensor(POSES).float())
    assert actions.detach().numpy() == pytest.approx(wanted(gauge), abs=1e-5)


def test_torch_tensors_keep_their_type_and_gradients(gauge):
    torch = pytest.importorskip("torch")
    pose = torch.ones(5, dtype=torch.float16, requires_grad=True)
    moved = Transport(gauge).pose(pose)
    moved.sum().backward()
    assert moved.dtype == torch.float16 and pose.grad.tolist() == [-1, 1, 1, 1, 1]


def test_jax_arrays_keep_their_type_and_gradients(gauge):
    jax = pytest.importorskip("jax")
    pose, carrier = jax.numpy.ones(5), Transport(gauge)
    assert isinstance(jax.jit(carrier.pose)(pose), jax.Array)
    assert jax.grad(lambda q: carrier.pose(q).sum())(pose).tolist() == [-1, 1, 1, 1, 1]


def test_a_saved_map_needs_no_simulator(gauge):
    gauge.save("gauge.json")
    script = (
        "import sys; sys.modules.update(mujoco=None, pinocchio=None)\n"
        "from certify.transport import Transport\n"
        "print([Transport(x).pose([0] * 5)[0] for x in ('map.json', 'gauge.json')] == [0.5, 0.5])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


class Still(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (5,))
    action_space = gymnasium.spaces.Box(-1, 1, (4,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 5).astype("f"), {}

    def step(self, action):
        return np.append(action, 0).clip(-1, 1).astype("f"), 0.0, False, False, {}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_wrapper_passes_check_env_and_is_remade_from_its_spec(gauge):
    carrier = Transport(gauge, [JointPositions()], [Controls()])
    env = Transported(
        gymnasium.make(gymnasium.envs.registration.EnvSpec("Still-v0", Still)), carrier
    )
    check_env(env, skip_render_check=True)
    assert gymnasium.make(env.spec).reset(seed=1)[0].tolist() == env.reset(seed=1)[0].tolist()


def test_go1s_policy_is_exported_for_a_rewrite(shared):
    folder = shared / "policies/go1"
    scene = folder / "scene_mjx_feetonly_flat_terrain.xml"
    report = certify.rewrite(scene, "b.xml", kinds="axis,zero,order,names")
    joints = [{"term": "JointPositions", "relative": True}, {"term": "JointVelocities"}]
    ends = [{"term": "PreviousAction"}, {"term": "Untouched", "size": 3}]
    layout = {
        "observation": [{"term": "Untouched", "size": 9}, *joints, *ends],
        "action": [{"term": "Controls", "relative": True}],
    }
    assert transport.export(folder / "go1_policy.onnx", "b.onnx", report, layout) < 1e-5
