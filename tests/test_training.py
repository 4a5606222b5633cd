"""The choices of `certify train`, and the hardware that it runs on."""

import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("pytorch_optimizer")
torch = pytest.importorskip("torch")

from certify.bench.training.hardware import Hardware  # noqa: E402
from certify.bench.unimal import herd, policy  # noqa: E402
from certify.bench.unimal.networks import Shape  # noqa: E402
from certify.bench.unimal.robots import walker  # noqa: E402
from certify.bench.unimal.suite import _FEATURES  # noqa: E402
from certify.workers import cores  # noqa: E402

BRIEFLY = "--steps", 32, "--environments", 4, "--rollout", 4


@pytest.fixture
def train(cli):
    Path("robots").mkdir()
    shutil.copy("walker.xml", "robots")

    def run(family, out, *options, code=0):
        arguments = "--robots", "robots", "--out", out, *BRIEFLY, *options, "--json"
        result = cli("train", family, *arguments, code=code)
        return result.output if code else policy.load(Path(json.loads(result.stdout)["policy"]))

    return run


def test_the_papers_preset_takes_every_core():
    assert Hardware.of("paper", None, None, "cpu") == Hardware(cores(), cores(), "cpu")
    assert Hardware.of("small", None, None, "cpu") == Hardware(1, 1, "cpu")


def test_threads_step_the_environments_and_change_no_result(train, monkeypatch):
    simulate, threads = herd.Herd._simulate, set()

    def watched(self, places):
        threads.add(threading.get_ident())
        simulate(self, places)

    monkeypatch.setattr(herd.Herd, "_simulate", watched)
    alone = train("metamorph", "a", "--jobs", 1).network.state_dict()
    assert len(threads) == 1
    together = train("metamorph", "b", "--jobs", 3).network.state_dict()
    assert len(threads) > 1
    assert all(torch.equal(alone[name], together[name]) for name in alone)


def test_each_departure_from_the_published_recipe_can_be_undone(train):
    options = "--optimiser", "adam", "--input-scale", 1, "--rate", 3e-4, "--dropout", 0.1
    weights = train("metamorph", "a", *options, "--from", "metamorph-small")
    recipe = weights.about["recipe"]
    assert (recipe["optimiser"], recipe["input_scale"], recipe["rate"]) == ("adam", 1, 3e-4)
    assert weights.network.shape.dropout == 0.1


def test_a_device_that_is_not_there_is_refused(train):
    assert "cuda:99" in train("metamorph", "a", "--device", "cuda:99", code=2)


def test_axes_and_ranges_make_up_the_features_that_a_reversal_changes():
    view = walker(Path("walker.xml"))[1]
    turned = view.changed(np.arange(12), -np.ones((12, 2)), np.zeros((12, 2)))
    changes = {
        name: view.described_as(turned, columns).description - view.description
        for name, columns in _FEATURES.items()
    }
    axes, ranges = changes["axes-only"], changes["ranges-only"]
    assert axes.any() and ranges.any() and not (axes * ranges).any()
    assert axes + ranges == pytest.approx(changes["features-only"])


class PretendGpu(torch.overrides.TorchFunctionMode):
    """Computes on the CPU, and fails as CUDA does if a tensor is on the wrong side."""

    GPU = torch.device("cuda:0")

    def __init__(self):
        super().__init__()
        self.calls_on_gpu = set()

    @staticmethod
    def is_on_gpu(value):
        return isinstance(value, torch.Tensor) and hasattr(value.untyped_storage(), "on_gpu")

    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        keywords, name = dict(keywords or {}), function.__name__
        getter = getattr(function.__self__, "__name__", "") if name == "__get__" else ""
        tensors = [
            x for x in torch.utils._pytree.tree_leaves((arguments, keywords)) if torch.is_tensor(x)
        ]
        on_gpu = any(map(self.is_on_gpu, tensors))
        if getter == "device" and on_gpu:
            return self.GPU
        if name in ("_parse_to", "device", "__set__", "_has_compatible_shallow_copy_type"):
            return function(*arguments, **keywords)
        if name == "cpu":
            return arguments[0].clone()
        assert not (name == "numpy" and on_gpu), "numpy() of a tensor on the GPU"
        if name == "to" and len(arguments) > 1 and str(arguments[1]).startswith("cuda"):
            return self._marked(arguments[0].clone())
        if str(keywords.get("device")).startswith("cuda"):
            return self._marked(function(*arguments, **keywords | {"device": "cpu"}))
        if on_gpu and name not in ("to", "copy_", "__getitem__"):
            self.calls_on_gpu.add(name)
            stray = [x.shape for x in tensors if x.dim() and not self.is_on_gpu(x)]
            assert not stray, f"{name} mixes devices: {stray}"
        if name == "__getitem__":
            assert not on_gpu or self.is_on_gpu(arguments[0]), "a CPU tensor with a GPU index"
        result = function(*arguments, **keywords)
        return self._marked(result) if on_gpu and name != "copy_" else result

    def _marked(self, result):
        for value in result if isinstance(result, tuple | list) else [result]:
            if torch.is_tensor(value):
                value.untyped_storage().on_gpu = True
        return result


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("metamorph", ("--conventions", "all", "--teacher", "metamorph-small")),
        ("modumorph", ()),
        ("invariant", ()),
    ],
)
def test_the_papers_recipe_keeps_its_tensors_on_the_gpu(train, monkeypatch, family, options):
    """The optimiser is PyTorch's own, and would reach for a real GPU."""
    monkeypatch.setattr(torch.optim.Adam, "step", lambda _: None)
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *_, **__: None)
    with PretendGpu() as gpu:
        train(family, "a", "--preset", "paper", "--device", "cuda", "--threads", 1, *options)
    assert {"linear", "backward"} <= gpu.calls_on_gpu


def test_observations_are_normalised_as_metamorph_does():
    """By token position, with the padding counted, from a prior of mean 0 and variance 1."""
    batches = np.random.default_rng(0).normal(3, 2, (5, 8, 12, 52))
    batches[:, :4, 6:], batches[..., 0] = 0.0, 1.0
    weights = policy.Weights.untrained(Shape("metamorph", 8, 1, 1, 8))
    for batch in batches:
        weights.update_moments(batch, batch[..., 1] != 0)
    seen, prior = batches.reshape(40, 12, 52), 1e-4
    mean = seen.sum(axis=0) / (40 + prior)
    variance = (prior + (seen**2).sum(axis=0)) / (40 + prior) - mean**2
    tokens = seen[0] + 0.5
    found = policy.normalised(tokens, weights.moments.mean, weights.moments.var).numpy()
    assert found == pytest.approx(
        ((tokens - mean) / np.sqrt(variance + 1e-8)).clip(-10, 10), abs=1e-5
    )
    assert (found[:, 0] == 10).all()
