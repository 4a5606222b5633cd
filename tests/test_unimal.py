"""The UNIMAL task, its two networks, their checkpoints and their training."""

import json
import shutil
import sys
import types
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import published
import pytest

pytest.importorskip("pytorch_optimizer")
torch = pytest.importorskip("torch")

import certify
from certify.bench import Plan, run
from certify.bench.training import ppo
from certify.bench.training.recipe import preset
from certify.bench.training.teacher import Teacher
from certify.bench.unimal import policy
from certify.bench.unimal.herd import Herd, start_state
from certify.bench.unimal.networks import ActorCritic, Robots, Shape
from certify.bench.unimal.robots import walker

WALKER = Path("walker.xml")


@pytest.fixture
def robots():
    Path("robots").mkdir()
    shutil.copy(WALKER, "robots")
    return Path("robots")


def test_the_observation_is_as_specified():
    (model, view), herd = walker(WALKER), Herd(1)
    herd.reset(0, model, view, *start_state(model, np.random.default_rng(0)))
    before = herd.data[0].xpos[1, 0]
    reward, _ = herd.step(np.arange(24.0).reshape(1, 12, 2) / 10, [0])
    tokens, data = herd.observe()[0], herd.data[0]
    assert data.ctrl == pytest.approx([0.2, 0.3, 0.5, 0.6])
    assert reward[0] == pytest.approx((data.xpos[1, 0] - before) / 0.02)
    linear, angular = np.zeros((2, 3, model.nv))
    mujoco.mj_jacBody(model, data, linear, angular, 3)
    state = (
        data.xpos[3] - [data.xpos[1, 0], 0, 0],
        linear @ data.qvel,
        angular @ data.qvel,
        data.xquat[3],
    )
    assert tokens[2, :13] == pytest.approx(np.concatenate(state))
    assert tokens[2, 41:] == pytest.approx(
        [data.qpos[9] / (np.pi / 2) + 1, data.qvel[8], 0, 0, 0, -np.pi / 2, 0, 0, 1, 0, 300]
    )
    assert (
        tokens[0, 13:16].tolist() == [0, 0, 1.5]
        and not tokens[4:].any()
        and not tokens[2, 30:41].any()
    )


def test_slots_follow_from_geometry_as_the_names_have_them(shared):
    for path in published.unimals(shared)[::10]:
        model, view = walker(path)
        assert all(
            model.joint(j + 1).name[4] == "xy"[slot]
            for (_, slot), j in np.ndenumerate(view.joint)
            if j >= 0
        )


def test_a_changed_view_is_the_view_of_the_rewrite():
    gauge = certify.rewrite(WALKER, "b.xml", kinds="axis,zero,order,names", seed=1).map
    assert walker(WALKER)[1].through(gauge).description == pytest.approx(
        walker(Path("b.xml"))[1].description
    )
    assert walker(WALKER, True)[1].description == pytest.approx(
        walker(Path("b.xml"), True)[1].description
    )


@pytest.mark.parametrize(("family", "count"), [("metamorph", 3_315_611), ("modumorph", 5_232_798)])
def test_the_published_sizes(family, count):
    assert sum(value.numel() for value in ActorCritic(Shape(family)).parameters()) == count


def test_a_block_is_pytorchs_own_pre_norm_layer():
    block = ActorCritic(Shape("metamorph", 8, 1, 2, 16)).mu_net.transformer_encoder["layers"][0]
    layer = torch.nn.TransformerEncoderLayer(8, 2, 16, 0.0, batch_first=True, norm_first=True)
    layer.load_state_dict(block.state_dict())
    x, padded = torch.randn(3, 5, 8), torch.arange(5).expand(3, 5) > 2
    assert torch.allclose(
        block(x, -1e9 * padded[:, None, None], None),
        layer(x, src_key_padding_mask=padded),
        atol=1e-5,
    )


def test_modumorph_gives_the_same_in_large_and_small_batches():
    network = ActorCritic(Shape("modumorph", 8, 1, 2, 16))
    torch.nn.init.normal_(network.mu_net.hnet_embed_weight.weight)
    tokens, robots = (
        torch.randn(40, 12, 52),
        Robots(torch.randn(2, 12, 35), torch.ones(2, 12, dtype=torch.bool), torch.arange(40) // 25),
    )
    assert torch.allclose(
        network(tokens, robots)[0][20:30],
        network(tokens[20:30], replace(robots, index=robots.index[20:30]))[0],
        atol=1e-4,
    )


@pytest.mark.parametrize("family", ["metamorph", "modumorph"])
def test_a_checkpoint_of_the_documented_layout_loads_without_running_code(family, monkeypatch):
    module = types.ModuleType("metamorph")
    for name, base in (
        ("ActorCritic", torch.nn.Module),
        ("RunningMeanStd", object),
        ("CfgNode", dict),
    ):
        setattr(module, name, type(name, (base,), {"__module__": "metamorph"}))
    ours, theirs, moments = (
        ActorCritic(Shape(family, 8, 2, 2, 16)),
        module.ActorCritic(),
        module.RunningMeanStd(),
    )

    def copy(source, target):
        target._parameters = source._parameters
        target.num_heads, target.model_args = 2, module.CfgNode(LIMB_EMBED_SIZE=8)
        target._modules = {
            name: copy(child, module.ActorCritic()) for name, child in source._modules.items()
        }
        return target

    class Trap:
        def __reduce__(self):
            return shutil.rmtree, ("keep",)

    Path("keep").mkdir()
    theirs.trap, moments.__dict__ = (
        Trap(),
        {"mean": np.ones(624), "var": np.full(624, 2.0), "count": np.float64(9)},
    )
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "metamorph", module)
        torch.save([copy(ours, theirs), {"proprioceptive": moments}], "Unimal-v0.pt")
        switch = "HN_DECODER" if family == "modumorph" else "EMBEDDING_SCALE"
        theirs.mu_net.model_args[switch] = False
        torch.save([theirs, {"proprioceptive": moments}], "other.pt")
    with pytest.raises(certify.CertifyError, match=f"{switch} False"):
        policy.load(Path("other.pt"))
    loaded = policy.load(Path("Unimal-v0.pt"))
    assert (
        Path("keep").exists()
        and loaded.network.shape == ours.shape
        and (loaded.moments.var == 2).all()
    )
    assert all(
        torch.equal(value, ours.state_dict()[name])
        for name, value in loaded.network.state_dict().items()
    )


@pytest.mark.parametrize("name", ["bad.pt", "bad.safetensors"])
def test_a_broken_policy_is_refused(cli, robots, name):
    Path(name).write_text("not weights")
    assert (
        name
        in cli(
            "bench", "unimal", "--robots", robots, "--policy", name, "--out", "out", code=2
        ).stderr
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "conventions"), [("metamorph", "all"), ("modumorph", "canonical")]
)
def test_the_papers_recipe_runs_for_a_few_updates(cli, robots, family, conventions):
    options = (
        "--preset",
        "paper",
        "--steps",
        48,
        "--environments",
        2,
        "--rollout",
        8,
        "--conventions",
        conventions,
        *(("--teacher", "metamorph-small") if conventions == "canonical" else ()),
    )
    result = json.loads(
        cli("train", family, "--robots", robots, "--out", "run", *options, "--json").stdout
    )
    assert (
        result["steps"] == 48
        and policy.load(Path(result["policy"])).network.shape == preset("paper", family).shape
    )
    assert (
        "other settings" in cli("train", family, "--robots", robots, "--out", "run", code=2).stderr
    )


def test_training_is_seeded_and_resumes(monkeypatch):
    recipe = replace(preset("small", "metamorph"), steps=384, environments=8, rollout=16)

    def trained(folder, advance=lambda *_: None):
        return ppo.train({"walker": walker(WALKER)}, recipe, "axis", 1, Path(folder), None, advance)

    def interrupt(done, _):
        if done == 2:
            raise KeyboardInterrupt

    first, second = (trained(folder).network.mu_net.limb_embed.weight for folder in "ab")
    assert torch.equal(first, second)
    monkeypatch.setattr(ppo, "_SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        trained("c", interrupt)
    updates = []
    assert trained("c", lambda done, _: updates.append(done)).about["steps"] == 384 and updates == [
        3
    ]


@pytest.mark.parametrize("name", ["metamorph-small", "modumorph-small"])
def test_a_teacher_asks_for_the_same_torques_under_any_conventions(name):
    (model, view), random = walker(WALKER), np.random.default_rng(0)
    views = [view, *(view.randomised(("axis", "zero", "order"), random) for _ in range(5))]
    herd, (qpos, qvel) = Herd(len(views)), start_state(model, random)
    qpos[7:] += random.uniform(-0.3, 0.3, len(qpos) - 7)
    for place, own in enumerate(views):
        herd.reset(place, model, own, qpos, 100 * qvel)
    teacher = Teacher(policy.load(policy.locate(name)), [view])
    herd.step(teacher.actions(herd.observe(), views, np.zeros(len(views), int)), range(len(views)))
    controls = np.array([data.ctrl for data in herd.data])
    assert np.abs(controls).max() > 0.1 and np.ptp(controls, axis=0).max() < 1e-3


@pytest.mark.slow
def test_transport_and_the_canonical_policy_are_exact_under_axis_reversal(robots):
    weights = policy.load(policy.locate("modumorph-small"))
    weights.about["conventions"] = "canonical"
    weights.save("canonical.safetensors")
    conditions = ["axis", "state-only", "features-only", "transport", "normalisation"]
    plan = Plan(
        "unimal",
        Path("out"),
        ["modumorph-small", "canonical.safetensors"],
        robots,
        conditions,
        1,
        2,
        repaired=["axis"],
    )
    fixed, canonical = (own["conditions"] for own in run(plan)["policies"].values())
    assert [name for name in conditions if fixed[name]["identical"]] == ["transport"]
    assert canonical["axis"]["identical"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["metamorph-small", "invariant-100-robots"])
def test_shipped_policies_walk_on_their_own_robots(shared, name):
    plan = Plan(
        "unimal",
        Path("out"),
        [name],
        shared / "unimals_100",
        ["original"],
        1,
        4,
        limit=2,
    )
    conditions = run(plan)["conditions"]
    assert conditions["original"]["mean"] > 300 > conditions["do-nothing"]["mean"]


@pytest.mark.parametrize("name", policy.shipped())
def test_a_shipped_policy_was_trained_as_its_name_says(name):
    weights = policy.load(policy.locate(name))
    assert name.startswith(weights.network.shape.family)
    assert len(weights.about["robots"]) == (100 if "100-robots" in name else 16)


@pytest.mark.slow
def test_the_invariant_policy_faces_moved_frames(robots):
    """The integrator's error depends on the root's origin, which is no gap in the interface."""
    plan = Plan("unimal", Path("out"), ["invariant-small"], robots, ["all"], rewrites=8, episodes=1)
    results = run(plan, jobs=1)
    assert not results["refused"]
    assert results["conditions"]["all"]["episodes"] == 8


def test_a_ramp_reverses_a_few_joints_of_each_robot():
    view, random = walker(WALKER)[1], np.random.default_rng(0)
    signs = np.array([view.randomised(["axis"], random, 0.2).sign for _ in range(400)])
    assert (signs[:, view.joint >= 0] < 0).mean() == pytest.approx(0.1, abs=0.02)
