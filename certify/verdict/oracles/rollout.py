"""Free rollouts under the files' own settings. They are a claim about MuJoCo, not a verdict."""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.core.gauge.map import GaugeMap
from certify.files import Json
from certify.spatial import Array
from certify.verdict.oracles import driving
from certify.verdict.oracles.steps import mapped
from certify.verdict.oracles.twins import Models

CONTROLS, STEPS_PER_CONTROL = 20, 10
ROUNDING = 1e-6


def gaps_over_time(
    models: Models, gauge: GaugeMap, random: np.random.Generator, controls: int = CONTROLS
) -> tuple[Array, Array]:
    """Times, and the largest gap in any position then, with A's start and controls mapped to B."""
    first, second = models
    data_a, data_b = mujoco.MjData(first), mujoco.MjData(second)
    start = driving.State(data_a.qpos, data_a.qvel, data_a.act, data_a.ctrl, data_a.qfrc_applied)
    driving.load(second, data_b, mapped(gauge, start, second))
    if "history" in gauge.blocks:
        data_b.history = gauge.history(data_a.history)
    inputs = np.array([driving.random_controls(first, random) for _ in range(controls)])
    driven = "controls" in gauge.blocks
    images = gauge.controls(inputs) if driven else np.zeros((controls, second.nu))
    paths = []
    for model, data, sequence in ((first, data_a, inputs * driven), (second, data_b, images)):
        path = []
        for data.ctrl in sequence:
            mujoco.mj_step(model, data, STEPS_PER_CONTROL)
            path.append(data.qpos.copy())
        paths.append(np.array(path))
    apart = np.abs(gauge.positions(paths[0]) - paths[1])
    times = first.opt.timestep * STEPS_PER_CONTROL * np.arange(1, controls + 1)
    return times, np.nan_to_num(apart.max(axis=1, initial=0.0), nan=1e9, posinf=1e9)


def claim(models: Models, gauge: GaugeMap, residual: float, random: np.random.Generator) -> Json:
    controls = CONTROLS if models[0].nv < 200 else 1
    gap = float(gaps_over_time(models, gauge, random, controls)[1].max())
    word = "bit-identical" if not gap else "matched to rounding" if gap < ROUNDING else "differing"
    result = {"claim": word, "steps": controls * STEPS_PER_CONTROL, "gap": gap}
    return result | ({"cause": _cause(models, gauge, residual)} if word == "differing" else {})


def _cause(models: Models, gauge: GaugeMap, residual: float) -> str:
    first, second = models
    weights = [np.sort(model.dof_invweight0) for model in models]
    turned = spatial.norm(gauge.world[:3, :3] - np.rint(gauge.world[:3, :3])) > 1e-9
    causes = {
        "the files' numbers differ within the tolerance": residual > 1e-9,
        "MuJoCo scales soft constraints by the pose as written, which differs": not np.allclose(
            weights[0], weights[1], rtol=1e-6
        ),
        "pyramidal friction cones lie along the world's axes, which turned": (
            turned and first.opt.cone == mujoco.mjtCone.mjCONE_PYRAMIDAL
        ),
        "MuJoCo integrates a free body about its origin, which moved": any(
            block.lever.any() for block in gauge.blocks["positions"]
        ),
        "the file's solver stops early, so the order of constraints matters": (
            first.opt.solver != mujoco.mjtSolver.mjSOL_NEWTON
            or min(first.opt.iterations, second.opt.iterations) < 20
        ),
    }
    found = "; ".join(cause for cause, applies in causes.items() if applies)
    return found or "contacts amplify rounding, or MuJoCo picks other contact points"
