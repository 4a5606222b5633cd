"""Each framework's configuration drives the robot as that framework's own loop would."""

import json
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest
import walking
from walking import DAMPING, ISAAC, JOINTS, POSE, SCALE, SIZES, STIFFNESS, listed, save

import certify
from certify.bench.walking import trained
from certify.transport import Constant, GaitClock, Height, History, JointVelocities
from certify.transport.configs import layout_file
from certify.transport.configs.context import Context
from certify.transport.configs.reading import documents_of, read_layout
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.walk import Task
from certify.transport.simulation.walker import Walker

COMMAND = np.array([0.4, -0.1, 0.3])


@pytest.fixture
def dog():
    return load_floating(walking.dog())


def read(robot, *documents, metadata=None):
    paths = [save(f"{number}.yaml", document) for number, document in enumerate(documents)]
    return read_layout(documents_of(paths), Context.of(robot), metadata or {}, "policy.onnx")


class Loop:
    """A deployment loop in plain MuJoCo, with the base's velocities from MuJoCo's own functions."""

    def __init__(self, order):
        spec = mujoco.MjSpec.from_file("dog.xml")
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], conaffinity=1)
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        for actuator, name in zip(spec.actuators, JOINTS, strict=True):
            actuator.set_to_position(kp=STIFFNESS[name], kv=DAMPING[name])
            actuator.ctrlrange, actuator.forcerange = [0, 0], [-25, 25]
        self.model, self.order = spec.compile(), [JOINTS.index(name) for name in order]
        self.data = mujoco.MjData(self.model)
        self.pose, self.scale = (np.array(listed(x, order)) for x in (POSE, SCALE))
        self.action, self.frames = np.zeros(12), []

    def velocity(self, kind, number):
        found = np.zeros(6)
        mujoco.mj_objectVelocity(self.model, self.data, kind, number, found, 0)
        return found.reshape(2, 3) @ self.data.xmat[1].reshape(3, 3)

    def look(self):
        mujoco.mj_forward(self.model, self.data)
        spin, at_com = self.velocity(mujoco.mjtObj.mjOBJ_BODY, 1)
        self.frames.append(
            {
                "spin": spin,
                "at_com": at_com,
                "at_imu": self.velocity(mujoco.mjtObj.mjOBJ_SITE, 0)[1],
                "down": -self.data.xmat[1, 6:],
                "q": self.data.qpos[7:][self.order] - self.pose,
                "dq": self.data.qvel[6:][self.order],
                "last": self.action,
                "angle": 2 * np.pi * self.data.time / 0.8,
            }
        )
        return [self.frames[max(len(self.frames) - 1 - age, 0)] for age in range(3)]

    def act(self, action, low=-np.inf, high=np.inf):
        self.action = action
        self.data.ctrl[self.order] = self.pose + (self.scale * action).clip(low, high)
        mujoco.mj_step(self.model, self.data, 5)


def observed(framework, now, before, earlier):
    if framework == "isaac_lab":
        rates = now["dq"].clip(-0.5, 0.5) * 0.1
        return [now["at_com"] * [2, 2, 1], COMMAND, before["q"], now["q"], rates, now["last"]]
    if framework == "descriptors":
        return [before["down"], now["down"], COMMAND, now["q"], 0.1 * now["dq"][4:8]]
    if framework == "mjlab":
        rates = now["dq"] * listed(SCALE, JOINTS)
        return [now["at_imu"], before["q"], now["q"], rates, now["last"], COMMAND]
    if framework == "deploy":
        angles = [frame["q"] * listed(SCALE, ISAAC) for frame in (before, now)]
        return [0.2 * before["spin"], 0.2 * now["spin"], COMMAND, COMMAND, *angles]
    command = COMMAND * [2, 2, 0.25]
    if framework == "rl_gym":
        joints = now["q"], 0.05 * now["dq"], now["last"]
        clock = np.sin(now["angle"]), np.cos(now["angle"])
        return [0.25 * now["spin"], now["down"], command, *joints, clock]
    frames = [[*command, *(0.25 * x["spin"]), *(0.5 * x["dq"])] for x in (now, earlier)]
    return np.clip(frames, -0.6, 0.6)


@pytest.mark.parametrize("framework", SIZES)
def test_a_configuration_drives_the_robot_as_its_framework_does(dog, framework):
    configs, weights = walking.trained(framework), 8 * walking.gentle(SIZES[framework])
    metadata = walking.mjlab() if framework == "mjlab" else None
    made = trained(walking.write_linear("lively.onnx", weights, metadata), configs, dog)
    walker = Walker(staged(dog), made.policy, made.layout)
    found = walker.walk(Task(tuple(COMMAND), 0.3), None, record=True).trajectory
    loop = Loop(JOINTS if framework in ("mjlab", "rl_gym") else ISAAC)
    loop.data.qpos[:] = found.qpos[0]
    assert found.qpos[0, 7:] == pytest.approx(listed(POSE, JOINTS))
    assert len(found.actions) == 15 and np.abs(found.actions).max() > 0.25
    for action in found.actions:
        wanted = np.concatenate(observed(framework, *loop.look())) @ weights
        wanted = wanted.clip(-0.2, 0.3) if framework == "rl_sar" else wanted
        assert action == pytest.approx(wanted, abs=2e-4)
        loop.act(action, *([-0.3, 0.2] if framework == "descriptors" else []))
    assert loop.data.qpos == pytest.approx(found.qpos[-1], abs=1e-6)


@pytest.mark.parametrize("framework", SIZES)
def test_a_layout_comes_back_from_its_file(dog, framework):
    metadata = walking.mjlab() if framework == "mjlab" else {}
    documents = documents_of(walking.trained(framework))
    layout = read_layout(documents, Context.of(dog), metadata, "policy.onnx")
    assert read(dog, json.loads(layout_file.to_text(layout))) == layout


def test_python_tags_run_nothing(dog):
    text = save("env.yaml", walking.isaac_lab()).read_text()
    tags = "a: !!python/object/apply:os.mkdir [made]\nb: !!python/name:os.getcwd ''\n"
    Path("env.yaml").write_text(text + tags + "c: !!python/object:no.such.Class {d: 1}\n")
    assert read_layout(documents_of(["env.yaml"]), Context.of(dog), {}, "p").period == 0.02
    assert not Path("made").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_alike(dog, encoding):
    text = save("deploy.yaml", walking.deploy()).read_text().replace("0.02\n", "2e-2\n")
    Path("deploy.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    found = read_layout(documents_of(["deploy.yaml"]), Context.of(dog), {}, "p")
    assert found == read(dog, walking.deploy())


def changed(document, key, value):
    *path, last = key.split("|")
    table = document
    for step in path:
        table = table[int(step) if isinstance(table, list) else step]
    table[last] = value
    return document


def isaac(key, value):
    return changed(walking.isaac_lab(), key, value)


def history(term):
    return {"term": "History", "length": 1000, "terms": [term]}


def test_isaac_labs_options(dog):
    kept = isaac("actions|legs|joint_names", [".*_calf_joint", ".*_hip_joint", ".*_thigh_joint"])
    assert read(dog, kept).driven == tuple(ISAAC)
    kept["actions"]["legs"]["preserve_order"] = True
    assert read(dog, kept).driven == (*ISAAC[8:], *ISAAC[:8])
    assert read(dog, isaac("actions|legs|use_default_offset", False)).action_offset[ISAAC[5]] == 0
    stacked = read(dog, isaac("observations|policy|history_length", 3)).observation
    assert [term.length for term in stacked] == [3] * 5
    hips = isaac("observations|policy|rates|params", {"asset_cfg": {"joint_names": ".*hip.*"}})
    assert read(dog, hips).observation[3].joints == tuple(ISAAC[:4])
    assert read(dog, walking.isaac_lab(), {"joints": "file"}).driven == tuple(JOINTS)
    named = changed(walking.descriptors(), "articulations|robot|joint_names", ISAAC[::-1])
    assert read(dog, walking.isaac_lab(), named).driven == tuple(ISAAC[::-1])


def test_a_height_scan_reads_the_flat_floor(dog):
    scan = {"func": "mdp:height_scan", "params": {"sensor_cfg": {"name": "scanner"}}}
    document = isaac("observations|policy|scan", scan)
    pattern = {"resolution": 0.1, "size": [1.6, 1.0]}
    document["scene"]["scanner"] = {"prim_path": "/Robot/trunk", "pattern_cfg": pattern}
    assert read(dog, document).observation[4] == Height(187, 0.5)


def test_unitrees_order_is_told_from_its_motor_numbers():
    Path("other.xml").write_text(walking.dog().read_text().replace("_joint", ""))
    robot, document = load_floating("other.xml"), walking.deploy()
    assert read(robot, document).driven == tuple(name[:-6] for name in ISAAC)
    document["joint_ids_map"] = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]
    document["observations"] |= {"use_gym_history": True, "gait_phase": {"params": {"period": 1}}}
    document["observations"]["scale_first"] = True
    document["observations"]["base_ang_vel"]["clip"] = [-1, 2]
    layout = read(robot, document)
    assert layout.driven == tuple(name[:-6] for name in JOINTS)
    assert layout.stiffness["FR_hip"] == STIFFNESS["FL_hip_joint"]
    (history,) = layout.observation
    assert history.terms[0].clip == (-5, 10)
    assert history.length == 2 and history.terms[-1] == GaitClock(1, still_below=0.1)


def test_rl_sars_wheels_and_its_history_by_term(dog):
    base, config = walking.rl_sar()
    config["dog/test"] |= {"wheel_indices": [10, 11], "observations_history_priority": "term"}
    layout = read(dog, config, base)
    assert layout.action[1] == JointVelocities(tuple(ISAAC[10:]))
    assert [type(term) for term in layout.observation] == [History] * 3


def test_mjlabs_env_yaml_adds_what_the_metadata_lacks(dog):
    terms = {name: {"func": "f"} for name in walking.mjlab()["observation_names"].split(",")}
    document = {"sim": {"mujoco": {"timestep": 0.002}}, "decimation": 5}
    document["observations"] = {"actor": {"terms": terms}}
    document["actions"] = {"joint_pos": {"clip": {".*hip.*": [-1, 1]}}}
    terms["joint_vel"] = {"func": "mjlab.envs.mdp.observations.joint_pos_rel"}
    layout = read(dog, document, metadata=walking.mjlab())
    assert layout.period == 0.01 and len(layout.target_clip) == 4
    assert layout.observation[2].relative


def test_the_line_that_a_refusal_prints_supplies_the_term(dog):
    document = isaac("observations|policy|last|func", "mine:contacts")
    with pytest.raises(certify.CertifyError, match=r"'last' \(the function contacts\)") as refusal:
        read(dog, document)
    supplement = json.loads(re.search(r"\{.*\}", str(refusal.value))[0])
    assert read(dog, document, supplement).observation[-1] == Constant((0,))


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([isaac("decimation", None)], "decimation is missing"),
        ([isaac("actions|legs|class_type", "mdp:RelativeJointPositionAction")], "is a Relative"),
        ([isaac("actions|legs|joint_names", ["knee.*"])], "matches no joint.*--trained-on"),
        ([isaac("actions|legs|joint_names", ["("])], "no regular expression"),
        ([isaac("actions|legs|chunk_length", 4)], "chunks"),
        ([isaac("observations|policy|rates|modifiers", [{"func": "f"}])], "has modifiers"),
        ([isaac("observations|policy|speed|scale", [1, 2])], "has 2 numbers, but needs 3"),
        ([isaac("commands|base_velocity|class_type", "mdp:PoseCommand")], "is a PoseCommand"),
        ([isaac("scene|robot|actuators|legs|class_type", "a:ActuatorNetLSTM")], '"stiffness"'),
        ([changed(walking.descriptors(), "observations|policy|1|shape", [4])], r"shape \[4\]"),
        (
            [changed(walking.descriptors(), "articulations|robot|default_joint_stiffness", 0)],
            "all zero",
        ),
        ([changed(walking.deploy(), "joint_ids_map", [0] * 12)], "names a motor twice"),
        ([changed(walking.deploy(), "joint_ids_map", [0, 1])], "has 2 joints, but"),
        ([changed(walking.rl_gym(), "num_obs", 45)], "builds 47"),
        ([changed(walking.rl_gym(), "num_actions", 4)], "leave out FL_thigh_joint"),
        ([changed(walking.rl_gym(), "kps", ["stiff"] * 12)], r"kps\[0\] must be a number"),
        ([walking.rl_sar()[1]], "Add the robot's base.yaml"),
        ([walking.rl_sar()[0]], "one base.yaml and one config.yaml"),
        ([walking.rl_gym(), walking.deploy()], "each describe a whole policy"),
        ([{"seed": 1, "algorithm": {}}], "is no configuration"),
        ([{"period": 0.02}], "states no observation"),
        ([walking.LAYOUT | {"stifness": 1}], "stifness"),
        ([walking.LAYOUT | {"action": [{"term": "Gravity", "size": 3}]}], "which has no size"),
        ([walking.LAYOUT | {"default_pose": "sitting"}], "No keyframe 'sitting'"),
        (
            [
                walking.LAYOUT
                | {"action": [{"term": "JointPositions", "joints": ISAAC}], "damping": [1] * 12}
            ],
            "its order could be",
        ),
        ([walking.LAYOUT | {"observation": [history(history({"term": "Gravity"}))]}], "at most"),
        ([], "--config"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(dog, documents, message):
    with pytest.raises(certify.CertifyError, match=message):
        read(dog, *documents)


def test_broken_yaml_is_refused_with_its_line():
    Path("a.yaml").write_text("a: 1\nb: [1,\nc: }\n")
    with pytest.raises(certify.CertifyError, match=r"a\.yaml, line 3"):
        documents_of(["a.yaml"])
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(9)]
    Path("a.yaml").write_text("\n".join(["a0: &a0 [1]", *levels]))
    with pytest.raises(certify.CertifyError, match="aliases"):
        documents_of(["a.yaml"])


@pytest.mark.slow
def test_published_descriptors_are_read(shared):
    g1 = load_floating(shared / "real_pairs/menagerie/unitree_g1/g1.xml")
    path = shared / "policies/trained/isaaclab_descriptors/unitree_g1_velocity_history.yaml"
    layout = read_layout(documents_of([path]), Context.of(g1), {}, "p")
    assert layout.joints == Context.of(g1).order("breadth-first")
    assert len(layout.driven) == 14 and layout.stiffness["left_knee_joint"] == 200
    path = path.with_name("unitree_g1_velocity_height_recurrent_student.yaml")
    command = [{"term": "Command"}, {"term": "Constant", "values": [0.72]}]
    documents = documents_of([path, {"terms": {"generated_commands": command}}])
    assert read_layout(documents, Context.of(g1), {}, "p").observation[1] == Constant((0.72,))
