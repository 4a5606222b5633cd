"""Plain MuJoCo's word on whether two files behave alike under a map."""

import re

import mujoco
import numpy as np

#: Each drive lasts this many segments. B starts each segment from A's state, so chaos cannot grow.
SEGMENTS, STEPS = 10, 15

#: The direction of the push on every joint and control; None for random ones.
DRIVES = (0, 1, -1, None, None, 0)

#: A gap counts from this share of what it is in, and a fault from this many segments with one.
LARGE, OFTEN = 0.02, 4

#: In rad/s^2: enough to cross any ordinary range within one drive.
ACCELERATION = 150.0

#: A run that passes this speed has blown up, and shows nothing from then on.
BLOWN_UP = 1e3


def _needs_a_simulation(spec):
    """The compiler finds a length range by simulating, which on a wild model may never end."""
    search, muscle = spec.compiler.LRopt, mujoco.mjtGain.mjGAIN_MUSCLE
    if int(search.mode) > int(mujoco.mjtLRMode.mjLRMODE_MUSCLE) or not search.useexisting:
        return True
    return any(
        actuator.lengthrange[0] >= actuator.lengthrange[1]
        for actuator in spec.actuators
        if actuator.gaintype == muscle or actuator.biastype == mujoco.mjtBias.mjBIAS_MUSCLE
    )


def accepts(text):
    if re.search(r"<model\b(?![^>]* file=)", text):
        return False  # After two of these, MuJoCo hangs on its next message.
    try:
        spec = mujoco.MjSpec.from_string(text)
        if _needs_a_simulation(spec):
            return False
        model = spec.compile()
    except (ValueError, RuntimeError, mujoco.FatalError):
        return False
    return model.nv > 0


def _segment(model, data, controls, forces, switched):
    """The velocities and readings after one segment; None if MuJoCo gives up."""
    data.ctrl, data.qfrc_applied = controls, forces
    data.eq_active = model.eq_active0 != switched
    try:
        mujoco.mj_step(model, data, STEPS)
    except mujoco.FatalError:
        return None
    is_sane = np.abs(data.qvel).max() < BLOWN_UP and not data.warning.number[3:6].any()
    return (data.qvel.copy(), data.sensordata.copy()) if is_sane else None


def _inputs(model, random):
    for drive in DRIVES:
        for _ in range(SEGMENTS):
            count = model.nu + model.nv
            push = random.uniform(-1, 1, count) if drive is None else np.full(count, drive)
            yield 3 * push[: model.nu], ACCELERATION * model.dof_M0 * push[model.nu :]


def _is_large(expected, found, floor):
    apart = np.abs(expected - found).max(initial=0.0)
    return apart > LARGE * max(np.abs(expected).max(initial=0.0), floor)


def _readings_differ(model, expected, found):
    for start, size, type_ in zip(
        model.sensor_adr, model.sensor_dim, model.sensor_datatype, strict=True
    ):
        first, second = expected[start : start + size], found[start : start + size]
        if type_ == mujoco.mjtDataType.mjDATATYPE_QUATERNION and first @ second < 0:
            first = -first
        if _is_large(first, second, 0.05):
            return True
    return False


def fault(paths, gauge):
    """What behaves differently, or None."""
    return fault_of_models(*(mujoco.MjModel.from_xml_path(str(path)) for path in paths), gauge)


def fault_of_models(first, second, gauge):
    data_a, data_b = mujoco.MjData(first), mujoco.MjData(second)
    if "history" in gauge.blocks:
        data_b.history = gauge.history(data_a.history)
    counts = {"the motion": 0, "a reading": 0}
    for number, (controls, forces) in enumerate(_inputs(first, np.random.default_rng(0))):
        switched = number // SEGMENTS == len(DRIVES) - 2
        data_b.qpos, data_b.act = gauge.positions(data_a.qpos), gauge.activations(data_a.act)
        data_b.qvel = gauge.velocities(data_a.qvel, data_a.qpos)
        images = gauge.controls(controls), gauge.torques(forces, data_a.qpos)
        expected = _segment(first, data_a, controls, forces, switched)
        found = _segment(second, data_b, *images, switched)
        if expected is None or found is None:
            break
        counts["the motion"] += _is_large(
            gauge.velocities(expected[0], data_a.qpos), found[0], 0.05
        )
        counts["a reading"] += _readings_differ(second, gauge.sensors(expected[1]), found[1])
    return next((what for what, count in counts.items() if count >= OFTEN), None)
