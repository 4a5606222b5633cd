"""Measure the six published walking policies, as docs/running.md reports them.

python tools/real_policies.py ../shared speeds     on their robots, and on disguised copies
python tools/real_policies.py ../shared mistakes   what an ordinary mistake in a layout leads to
python tools/real_policies.py ../shared cost       a run against its bare steps and network calls
python tools/real_policies.py ../shared table OUT  the paper's table; run it again to resume
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

import certify
from certify import bench
from certify.bench.walking import trained
from certify.transport import History, JointPositions, networks
from certify.transport.configs import layout_file
from certify.transport.simulation import starts
from certify.transport.simulation.stage import Stage, load_floating, staged
from certify.transport.simulation.walk import Task
from certify.transport.simulation.walker import Walker

GO1_LAYOUT = Path(__file__).resolve().parents[1] / "tests/data/walking/go1_layout.json"
DISGUISE = "axis,zero,order,names"
CONDITIONS = ("axis", "zero", "order", "names", "combined", "transport")
REWRITES, EPISODES, REPEATS = 4, 2, 7


class Policy(NamedTuple):
    """`speed` is from one run in plain MuJoCo by other code, at a command of 0.5 m/s."""

    robot: Path
    network: Path
    configs: list[Path]
    speed: float | None = None


def policies(shared):
    def of_framework(folder, robot, speed):
        folder = shared / "policies/trained" / folder
        robot = shared / "real_pairs/menagerie" / robot
        return Policy(robot, folder / "policy.onnx", sorted(folder.glob("*.yaml")), speed)

    g1, go1 = shared / "policies/g1", shared / "policies/go1"
    return {
        "H1, Isaac Lab": of_framework("isaaclab_h1", "unitree_h1/h1.xml", 0.43),
        "ANYmal C, mjlab": of_framework("mjlab_anymal_c", "anybotics_anymal_c/anymal_c.xml", 0.39),
        "G1, unitree_rl_lab": of_framework("unitree_rl_lab_g1", "unitree_g1/g1.xml", 0.47),
        "Go2, rl_sar": of_framework("rl_sar_go2", "unitree_go2/go2.xml", 0.41),
        "G1, unitree_rl_gym": Policy(
            shared / "real_pairs/menagerie/unitree_g1/g1.xml",
            g1 / "weights.npz",
            [g1 / "config.yaml"],
        ),
        "Go1, MuJoCo Playground": Policy(
            go1 / "scene_mjx_feetonly_flat_terrain.xml", go1 / "go1_policy.onnx", [GO1_LAYOUT]
        ),
    }


def speeds(policy, folder, kinds=DISGUISE, **choices):
    """The runs on the policy's robot, and on a disguised copy of it."""
    disguised = Path(folder, f"{kinds}-{policy.robot.name}")
    certify.rewrite(policy.robot, disguised, kinds=kinds, seed=0)
    files = policy.network, policy.configs
    on_copy = certify.run(disguised, *files, trained_on=policy.robot, **choices)
    return certify.run(policy.robot, *files, **choices), on_copy


def mistakes(policy):
    """Layouts, as a user would write them, that each get one thing wrong."""
    robot = load_floating(policy.robot)
    layout = replace(trained(policy.network, policy.configs, robot).layout, action_offset={})

    def absolute(term):
        return replace(term, relative=False) if isinstance(term, JointPositions) else term

    wrong = {
        "default pose left out": replace(layout, default_pose={}),
        "default pose of zeros": replace(layout, default_pose=dict.fromkeys(layout.joints, 0.0)),
        "`relative` left out": layout.with_terms(absolute),
    }
    if isinstance(layout.observation[0], History):
        frame = tuple(term for history in layout.observation for term in history.terms)
        by_frame = History(frame, layout.observation[0].length)
        wrong["history stacked by frame"] = replace(layout, observation=(by_frame,))
    documents = {name: layout_file.to_json(mistaken) for name, mistaken in wrong.items()}
    for document in documents.values():
        document.setdefault("default_pose", {})
    if any("Isaac" in note for note in layout.notes):
        documents["file order for Isaac's"] = layout_file.to_json(layout) | {"joints": "file"}
    return documents


def outcome(policy, layout, folder):
    """What `run` says. The network is copied without any metadata, which would fill the gaps."""
    network = networks.load(policy.network).model
    bare = type(network)()
    bare.CopyFrom(network)
    del bare.metadata_props[:]
    Path(folder, "bare.onnx").write_bytes(bare.SerializeToString())
    try:
        return certify.run(policy.robot, Path(folder, "bare.onnx"), layout, starts=2).headline
    except certify.CertifyError as error:
        return f"REFUSED: {str(error).partition('. ')[0]}"


def cost(policy):
    """The CPU seconds of one run, and of the same MuJoCo steps and network calls with nothing else.

    Each is the least of a few repeats, taken in turns. The bare loop replays the run's controls, so
    it passes through the same states.
    """
    robot, task = load_floating(policy.robot), Task()
    made = trained(policy.network, policy.configs, robot)
    walker = Walker(staged(robot), made.policy, made.layout)
    path = walker.walk(task, 0, record=True).trajectory
    controls = np.zeros((len(path.actions), walker.model.nu))
    for action, row in zip(path.actions, controls, strict=True):
        walker._actions.apply(np.append(action, 1.0), row)
    network = networks.load(policy.network)
    feed = {port.name: networks.onnx_network.zeros_for(port) for port in network.inputs}
    times = []
    for _ in range(REPEATS):
        data, _ = starts.started(Stage(walker.model), made.layout, walker._true_view, 0)
        ctrl, begun = data.ctrl, time.process_time()
        for row in controls:
            network.session.run(None, feed)
            ctrl[:] = row
            mujoco.mj_step(walker.model, data, walker.substeps)
        between = time.process_time()
        walker.walk(task, 0)
        times.append((time.process_time() - between, between - begun))
        assert np.allclose(data.qpos, path.qpos[-1], atol=1e-6), "the bare loop went elsewhere"
    return np.min(times, axis=0)


def table_row(name, policy, out):
    plan = bench.Plan(
        "walk",
        Path(out, name.replace(", ", "-").replace(" ", "_")),
        [",".join(map(str, [policy.network, *policy.configs]))],
        policy.robot,
        CONDITIONS,
        rewrites=REWRITES,
        episodes=EPISODES,
    )
    results = bench.run(plan)
    for refusal in results["refused"]:
        print(f"{name}: refused under {refusal['condition']}: {refusal['reason']}", file=sys.stderr)
    found = results["conditions"]
    retained = [found[condition].get("retained") for condition in CONDITIONS]
    shares = ["refused" if share is None else f"{share:.0%}" for share in retained]
    return [name, f"{found['original']['mean']:.2f}", *shares]


def rows(what, name, policy, folder):
    if what == "speeds":
        runs = [*speeds(policy, folder), speeds(policy, folder, f"{DISGUISE},frames")[1]]
        falls = sum(run.falls for run in runs)
        return [[name, policy.speed or "", *(f"{run.speed:.3f}" for run in runs), f"{falls} falls"]]
    if what == "mistakes":
        wrong = mistakes(policy).items()
        return [[name, mistake, outcome(policy, layout, folder)] for mistake, layout in wrong]
    if what == "cost":
        run, bare = cost(policy)
        return [[name, f"{run:.3f}", f"{bare:.3f}", f"{run / bare:.2f}"]]
    return [table_row(name, policy, sys.argv[3])]


if __name__ == "__main__":
    for name, policy in policies(Path(sys.argv[1])).items():
        with tempfile.TemporaryDirectory() as scratch:
            for row in rows(sys.argv[2], name, policy, scratch):
                print("|", " | ".join(map(str, row)), "|", flush=True)
