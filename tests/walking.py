"""A small quadruped, networks for it, and its configuration as each framework would write it."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import yaml
from onnx import helper, numpy_helper

DATA = Path(__file__).parent / "data/walking"
LEGS, PARTS = ("FR", "FL", "RR", "RL"), ("hip", "thigh", "calf")
JOINTS = [f"{leg}_{part}_joint" for leg in LEGS for part in PARTS]
ISAAC = [f"{leg}_{part}_joint" for part in PARTS for leg in sorted(LEGS)]

#: Every joint has values of its own, so that a wrong order shows.
POSE = {name: (0.0, 0.8, -1.5)[n % 3] + n / 500 for n, name in enumerate(JOINTS)}
STIFFNESS = {name: 40.0 + n for n, name in enumerate(JOINTS)}
DAMPING = {name: 1.0 + n / 50 for n, name in enumerate(JOINTS)}
SCALE = {name: 0.25 + n / 200 for n, name in enumerate(JOINTS)}

LAYOUT = {
    "observation": [
        {"term": "AngularVelocity", "scale": 0.25},
        {"term": "Gravity"},
        {"term": "Command", "scale": [2, 2, 0.25]},
        {"term": "JointPositions", "relative": True},
        {"term": "JointVelocities", "scale": 0.05},
        {"term": "PreviousAction"},
        {"term": "GaitClock", "period": 0.4},
    ],
    "action": [{"term": "JointPositions", "relative": True}],
    "default_pose": POSE,
    "action_scale": SCALE,
    "stiffness": STIFFNESS,
    "damping": DAMPING,
    "period": 0.02,
}


def dog():
    return Path(shutil.copy(DATA / "dog.xml", "dog.xml"))


def listed(table, order):
    return [table[name] for name in order]


def save(path, document):
    is_json = str(path).endswith(".json")
    Path(path).write_text(json.dumps(document) if is_json else yaml.dump(document, sort_keys=False))
    return Path(path)


def port(name, *shape):
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def write_graph(path, nodes, inputs, outputs, constants, metadata=None, **saving):
    weights = [numpy_helper.from_array(np.float32(x), name) for name, x in constants.items()]
    graph = helper.make_graph(nodes, "policy", inputs, outputs, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path, **saving)
    return Path(path)


def write_linear(path, weights, metadata=None, batch=1, **saving):
    nodes = [helper.make_node("MatMul", ["obs", "w"], ["actions"])]
    ports = [port("obs", batch, len(weights))], [port("actions", batch, weights.shape[1])]
    return write_graph(path, nodes, *ports, {"w": weights}, metadata, **saving)


def gentle(inputs, outputs=12):
    """Weights that read every entry, and leave the robot standing."""
    return np.random.default_rng(0).normal(size=(inputs, outputs)) / inputs


def trot():
    """Weights for `LAYOUT` that swing the legs to the clock, and read every other entry too."""
    weights = gentle(47) / 4
    for leg, phase in enumerate((1, -1, -1, 1)):
        weights[45, 3 * leg + 1 : 3 * leg + 3] = 0.8 * phase, 0.0
        weights[46, 3 * leg + 1 : 3 * leg + 3] = -0.4 * phase, 0.8 * phase
    return weights


def _term(function, **settings):
    return {"func": f"isaaclab.envs.mdp.observations:{function}", "params": {}, **settings}


def isaac_lab():
    return {
        "sim": {"dt": 0.005},
        "decimation": 4,
        "scene": {
            "robot": {
                "init_state": {"pos": (0, 0, 0.4), "joint_pos": POSE},
                "actuators": {
                    "legs": {
                        "class_type": "isaaclab.actuators.actuator_pd:ImplicitActuator",
                        "joint_names_expr": [".*_hip_joint", ".*_thigh_joint", ".*_calf_joint"],
                        "stiffness": STIFFNESS,
                        "damping": DAMPING,
                        "effort_limit": 30,
                    }
                },
            }
        },
        "observations": {
            "policy": {
                "concatenate_terms": True,
                "history_length": None,
                "speed": _term("base_lin_vel", scale=(2.0, 2.0, 1.0)),
                "command": _term("generated_commands", params={"command_name": "base_velocity"}),
                "angles": _term("joint_pos_rel", history_length=2),
                "rates": _term("joint_vel_rel", clip=(-0.5, 0.5), scale=0.1),
                "scan": None,
                "last": _term("last_action"),
            }
        },
        "actions": {
            "legs": {
                "class_type": "isaaclab.envs.mdp.actions.joint_actions:JointPositionAction",
                "joint_names": [".*"],
                "scale": SCALE,
                "offset": 0.0,
                "use_default_offset": True,
            }
        },
        "commands": {"base_velocity": {"class_type": "isaaclab.envs.mdp:UniformVelocityCommand"}},
    }


def descriptors():
    def term(name, size, **more):
        overloads = {"scale": None, "clip": None, "history_length": 0} | more.pop("overloads", {})
        return {"name": name, "shape": [size], "overloads": overloads, **more}

    pose = listed(POSE, ISAAC)
    return {
        "actions": [
            {
                "full_path": "isaaclab.envs.mdp.actions.joint_actions.JointPositionAction",
                "joint_names": ISAAC,
                "scale": [listed(SCALE, ISAAC)],
                "offset": pose,
                "clip": [[value - 0.3, value + 0.2] for value in pose],
                "shape": [12],
            }
        ],
        "articulations": {
            "robot": {
                "joint_names": ISAAC,
                "default_joint_pos": pose,
                "default_joint_stiffness": listed(STIFFNESS, ISAAC),
                "default_joint_damping": listed(DAMPING, ISAAC),
            }
        },
        "observations": {
            "policy": [
                term("projected_gravity", 3, overloads={"history_length": 2}),
                term("generated_commands", 3, observation_type="Command"),
                term("joint_pos_rel", 12, joint_names=ISAAC, joint_pos_offsets=pose),
                term("joint_vel_rel", 4, joint_names=ISAAC[4:8], overloads={"scale": 0.1}),
            ]
        },
        "scene": {"dt": 0.02, "physics_dt": 0.005, "decimation": 4},
    }


def mjlab():
    tables = {
        "default_joint_pos": POSE,
        "joint_stiffness": STIFFNESS,
        "joint_damping": DAMPING,
        "action_scale": SCALE,
    }
    return {
        "run_path": "local",
        "joint_names": ",".join(JOINTS),
        "observation_names": "base_lin_vel,joint_pos,joint_vel,actions,command",
        "observation_terms_scale": f"1.000,1.000,{';'.join(map(str, SCALE.values()))},1.000,1.000",
        "observation_terms_history_length": "0.000,2.000,0.000,0.000,0.000",
        "observation_terms_clip": "-inf;inf,-inf;inf,-inf;inf,-inf;inf,-inf;inf",
        **{key: ",".join(f"{x:.3f}" for x in table.values()) for key, table in tables.items()},
    }


def deploy():
    def term(*scale):
        return {"params": {}, "clip": None, "scale": list(scale), "history_length": 2}

    return {
        "joint_ids_map": [JOINTS.index(name) for name in ISAAC],
        "step_dt": 0.02,
        "stiffness": listed(STIFFNESS, JOINTS),
        "damping": listed(DAMPING, JOINTS),
        "default_joint_pos": listed(POSE, ISAAC),
        "actions": {
            "JointPositionAction": {
                "joint_names": [".*"],
                "scale": listed(SCALE, ISAAC),
                "offset": listed(POSE, ISAAC),
                "joint_ids": slice(None),
            }
        },
        "observations": {
            "base_ang_vel": term(0.2, 0.2, 0.2),
            "velocity_commands": term(1.0, 1.0, 1.0),
            "joint_pos_rel": term(*listed(SCALE, ISAAC)),
        },
    }


def rl_gym():
    return {
        "simulation_dt": 0.004,
        "control_decimation": 5,
        "kps": listed(STIFFNESS, JOINTS),
        "kds": listed(DAMPING, JOINTS),
        "default_angles": listed(POSE, JOINTS),
        "ang_vel_scale": 0.25,
        "dof_pos_scale": 1.0,
        "dof_vel_scale": 0.05,
        "action_scale": listed(SCALE, JOINTS),
        "cmd_scale": [2.0, 2.0, 0.25],
        "num_actions": 12,
        "num_obs": 47,
    }


def rl_sar():
    base = {
        "dt": 0.005,
        "decimation": 4,
        "num_of_dofs": 12,
        "joint_names": JOINTS,
        "default_dof_pos": listed(POSE, JOINTS),
    }
    config = {
        "num_of_dofs": 12,
        "num_observations": 18,
        "observations": ["commands", "ang_vel", "dof_vel"],
        "observations_history": [0, 2],
        "observations_history_priority": "time",
        "clip_obs": 0.6,
        "clip_actions_lower": [-0.2] * 12,
        "clip_actions_upper": [0.3] * 12,
        "rl_kp": listed(STIFFNESS, ISAAC),
        "rl_kd": listed(DAMPING, ISAAC),
        "action_scale": listed(SCALE, ISAAC),
        "default_dof_pos": listed(POSE, ISAAC),
        "ang_vel_scale": 0.25,
        "dof_vel_scale": 0.5,
        "commands_scale": [2.0, 2.0, 0.25],
        "joint_mapping": [JOINTS.index(name) for name in ISAAC],
    }
    return {"dog": base}, {"dog/test": config}


#: The size of each framework's observation.
SIZES = {"isaac_lab": 54, "descriptors": 25, "mjlab": 54, "deploy": 36, "rl_gym": 47, "rl_sar": 36}


def trained(framework):
    """Write `policy.onnx` and the framework's files, and return those files."""
    metadata = mjlab() if framework == "mjlab" else None
    write_linear("policy.onnx", gentle(SIZES[framework]), metadata)
    if framework == "mjlab":
        return []
    if framework == "rl_sar":
        return [save(*pair) for pair in zip(("base.yaml", "config.yaml"), rl_sar(), strict=True)]
    return [save(f"{framework}.yaml", globals()[framework]())]
