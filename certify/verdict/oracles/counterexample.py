"""A state in which two robots do different things, recorded so that anyone can replay it."""

from __future__ import annotations

import mujoco
import numpy as np

from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.files import Json
from certify.spatial import Array
from certify.verdict.oracles import driving, steps
from certify.verdict.oracles.driving import State
from certify.verdict.oracles.twins import Models

_TRIES = 4
_FIELDS = ("qpos", "qvel", "act", "ctrl", "qfrcApplied")


def outcome(model: mujoco.MjModel, state: Json) -> dict[str, Array]:
    """What a model, as its file has it, does in one step from a recorded state."""
    data = mujoco.MjData(model)
    driving.load(model, data, State(*(np.array(state[name], dtype=float) for name in _FIELDS)))
    mujoco.mj_step(model, data)
    return {
        "qvel": data.qvel.copy(),
        "sensordata": data.sensordata.copy(),
        "qpos": data.qpos.copy(),
    }


def find(pair: Comparison, models: Models, gauge: GaugeMap, layers: set[Layer]) -> Json | None:
    """`layers` are those that differ. The state is where the compared layers part most."""
    worst: tuple[float, State] | None = None
    for seed in range(_TRIES):
        result = steps.compare(pair, models, gauge, 1.0, np.random.default_rng(seed))
        if result.worst and (worst is None or result.gaps["accelerations"] > worst[0]):
            worst = result.gaps["accelerations"], result.worst
        if worst and worst[0] > 1e-4:
            break
    if worst is None or (worst[0] < 1e-9 and not layers & {Layer.OPTIONS, Layer.SENSORS}):
        return None
    states = [
        {name: values.tolist() for name, values in zip(_FIELDS, state, strict=True)}
        for state in (worst[1], steps.mapped(gauge, worst[1], models[1]))
    ]
    outcome_a, outcome_b = (
        outcome(model, state) for model, state in zip(models, states, strict=True)
    )
    if layers == {Layer.SENSORS} and "sensors" in gauge.blocks:
        array, blocks, what = "sensordata", gauge.blocks["sensors"], "reading"
        expected = gauge.sensors(outcome_a[array])
    else:
        array, blocks, what = "qvel", gauge.blocks["velocities"], "velocity after one step"
        expected = gauge.velocities(outcome_a[array], outcome_a["qpos"])
    apart = np.abs(expected - outcome_b[array])
    if not 1e-10 < apart.max(initial=0.0) < 1e99:
        return None
    block = max(blocks, key=lambda block: apart[block.in_b].max())
    return {
        "quantity": what,
        "a": block.a,
        "b": block.b,
        "valueA": expected[block.in_b].tolist(),
        "valueB": outcome_b[array][block.in_b].tolist(),
        "stateA": states[0],
        "stateB": states[1],
        "array": array,
        "outcomeA": outcome_a[array].tolist(),
        "outcomeB": outcome_b[array].tolist(),
    }
