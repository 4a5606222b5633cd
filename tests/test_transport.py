import json
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest

import certify
from certify import files
from certify.transport import (
    Controls,
    History,
    JointPositions,
    JointVelocities,
    PreviousAction,
    RootVector,
    Sensor,
    Transport,
    Untouched,
)
from certify.transport.gym import Transported

FRAME = [JointPositions(), JointVelocities(), Sensor(), PreviousAction(), Untouched(1)]
OBSERVATION, ACTION = [History(FRAME, 2)], [Controls()]


class Arm(gymnasium.Env):
    """Builds its observation from whichever description it is given."""

    def __init__(self, path):
        self.model = mujoco.MjModel.from_xml_path(path)
        self.data = mujoco.MjData(self.model)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (44,), np.float64)
        self.action_space = gymnasium.spaces.Box(*self.model.actuator_ctrlrange.T, dtype=np.float64)

    def frame(self):
        mujoco.mj_forward(self.model, self.data)
        return np.concatenate(
            [
                *(getattr(self.data, name) for name in ("qpos", "qvel", "sensordata", "ctrl")),
                [self.data.time],
            ]
        )

    def reset(self, seed=None, options=None):
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)
        return np.tile(self.frame(), 2), {}

    def step(self, action):
        before, self.data.ctrl = self.frame(), action
        mujoco.mj_step(self.model, self.data, 5)
        return np.concatenate([before, self.frame()]), 0.0, False, False, {}


def trajectory(env):
    weights, seen = np.random.default_rng(0).normal(size=(4, 44)) * 0.02, [env.reset()[0]]
    for _ in range(20):
        seen.append(env.step(weights @ seen[-1])[0])
    return np.array(seen)


def transport(kinds):
    certify.rewrite("arm.xml", "b.xml", kinds=kinds, seed=2)
    certify.sign(certify.check("arm.xml", "b.xml", match="structure"), "cert.json")
    return Transport(certify.verify("cert.json", "arm.xml", "b.xml"), OBSERVATION, ACTION)


@pytest.mark.parametrize(("kinds", "gap"), [("axis", 0), ("axis,zero,order,names,frames", 1e-7)])
def test_a_policy_sees_the_same_through_transport(kinds, gap):
    env, expected = (
        Transported(Arm("b.xml") if (carrier := transport(kinds)) else None, carrier),
        trajectory(Arm("arm.xml")),
    )
    assert np.abs(trajectory(env) - expected).max() <= gap
    assert np.abs(trajectory(Arm("b.xml")) - expected).max() > 0.1
    assert env.action_space.low == pytest.approx(Arm("arm.xml").action_space.low)


def test_exported_arrays_do_the_same():
    carrier = transport("axis,zero,order,names")
    carrier.export("arrays.json")
    arrays = files.read_json("arrays.json", "transport-v1")
    for name, size in (("observation", 44), ("action", 4)):
        values, own = np.random.default_rng(0).normal(size=size), arrays[name]
        assert values[own["index"]] * own["sign"] + own["offset"] == pytest.approx(
            getattr(carrier, name)(values)
        )
    assert carrier.observation(np.zeros((3, 44), np.float32)).dtype == np.float32


def test_subsets_default_poses_and_scales():
    change = {"joints": [{"a": "pan", "sign": -1, "offset": 0.5}, {"a": "elbow", "offset": 1}]}
    report, joints = certify.rewrite("arm.xml", "b.xml", map=change), ["elbow", "pan"]
    carrier = Transport(
        report, [JointPositions(joints, relative=True)], [JointPositions(joints, scale=2)]
    )
    assert carrier.observation([0.1, 0.2]) == pytest.approx([0.2, -0.1])
    assert carrier.action([0.2, 0.4]) == pytest.approx([0.6, 2.2])
    assert carrier.pose([0.3, 0.1], joints) == pytest.approx([0.4, 1.3])


def test_what_cannot_be_carried_is_refused():
    carrier = transport("frames")
    Path("cert.json").write_text(
        json.dumps(json.loads(Path("cert.json").read_text()) | {"signatures": []})
    )
    for attempt, message in [
        (carrier.arrays, "rotates"),
        (lambda: carrier.observation(np.zeros(43)), "Expected 44"),
        (lambda: Transport(certify.verify("cert.json", "arm.xml", "b.xml"), [], []), "rejected"),
        (
            lambda: Transport(certify.check("arm.xml", "arm_changed.xml"), [], []),
            "needs a verified",
        ),
        (
            lambda: Transport(certify.check("arm.xml", "b.xml"), [RootVector()], ACTION),
            "free joint",
        ),
        (
            lambda: Transport(certify.check("arm.xml", "b.xml"), [Sensor("nose")], ACTION),
            "Choose from",
        ),
    ]:
        with pytest.raises(certify.CertifyError, match=message):
            attempt()
