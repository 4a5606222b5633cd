"""A state in which two robots do different things, recorded so that anyone can replay it."""

from __future__ import annotations

import mujoco
import numpy as np

from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import LAYERS, Layer
from certify.files import Json
from certify.spatial import Array
from certify.verdict.oracles import driving, steps
from certify.verdict.oracles.driving import State
from certify.verdict.oracles.twins import Models, twins

_TRIES = 4
_FIELDS = ("qpos", "qvel", "act", "ctrl", "qfrcApplied")

#: What is not compared may account for at most this share of an example's gap.
_LEFT_OUT = 0.25

_States = tuple[State, State]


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
    """`layers` are those that differ. None if no state shows them apart from what is left out."""
    for seed in range(_TRIES):
        result = steps.compare(pair, models, gauge, 1.0, np.random.default_rng(seed))
        gap = result.gaps.get("accelerations", 0.0)
        is_plain = gap > 1e-4 or (seed == _TRIES - 1 and gap > 1e-9)
        if result.worst and (is_plain or layers & {Layer.OPTIONS, Layer.SENSORS}):
            states = result.worst, steps.mapped(gauge, result.worst, models[1])
            if example := _example(pair, models, gauge, layers, states):
                return example
    return None


def _example(
    pair: Comparison, models: Models, gauge: GaugeMap, layers: set[Layer], states: _States
) -> Json | None:
    """The joint or sensor at which the files part most, because of the layers that are compared."""
    is_of_sensors = layers == {Layer.SENSORS} and "sensors" in gauge.blocks
    array = "sensordata" if is_of_sensors else "qvel"
    recorded = [_as_json(_offset(pair, *of_side)) for of_side in zip(models, states, strict=True)]
    outcome_a, outcome_b = map(outcome, models, recorded)
    expected = _carried(gauge, outcome_a, array)
    gaps = expected - outcome_b[array]
    if not set(pair.layers) >= set(LAYERS) - {Layer.SENSORS}:
        twin_a, twin_b = map(outcome, twins(pair, models), map(_as_json, states))
        compared = _carried(gauge, twin_a, array) - twin_b[array]
        gaps = np.where(np.abs(gaps - compared) <= _LEFT_OUT * np.abs(compared), gaps, 0.0)
    if not 1e-10 < np.abs(gaps).max(initial=0.0) < 1e99:
        return None
    blocks = gauge.blocks["sensors" if is_of_sensors else "velocities"]
    block = max(blocks, key=lambda block: np.abs(gaps[block.in_b]).max())
    return {
        "quantity": "reading" if is_of_sensors else "velocity after one step",
        "a": block.a,
        "b": block.b,
        "valueA": expected[block.in_b].tolist(),
        "valueB": outcome_b[array][block.in_b].tolist(),
        "stateA": recorded[0],
        "stateB": recorded[1],
        "array": array,
        "outcomeA": outcome_a[array].tolist(),
        "outcomeB": outcome_b[array].tolist(),
    }


def _offset(pair: Comparison, model: mujoco.MjModel, state: State) -> State:
    """The state with an applied force that cancels servos and springs which are not compared."""
    data = mujoco.MjData(model)
    driving.load(model, data, state)
    mujoco.mj_forward(model, data)
    force = state.force
    if Layer.ACTUATION not in pair.layers or not pair.a.actuators:
        force = force - data.qfrc_actuator
    if Layer.PASSIVE not in pair.layers:
        force = force - data.qfrc_passive
    return state._replace(force=force)


def _as_json(state: State) -> Json:
    return {name: values.tolist() for name, values in zip(_FIELDS, state, strict=True)}


def _carried(gauge: GaugeMap, outcome_a: dict[str, Array], array: str) -> Array:
    if array == "sensordata":
        return gauge.sensors(outcome_a[array])
    return gauge.velocities(outcome_a[array], outcome_a["qpos"])
