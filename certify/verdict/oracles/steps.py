"""MuJoCo's account: from a shared state, with a converged solver, both models do the same."""

from __future__ import annotations

from dataclasses import dataclass, field

import mujoco
import numpy as np

from certify import spatial
from certify.core.gauge.map import GaugeMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.layers import Layer
from certify.spatial import Array
from certify.verdict.oracles import driving
from certify.verdict.oracles.driving import State
from certify.verdict.oracles.twins import Models, disable_bit, twins


@dataclass
class Steps:
    """What the comparison visited, and the largest relative gaps.

    Attributes:
        with_other_points: States where MuJoCo chose other contact points for the same overlap, or
            a constraint was on the very edge. Depths are compared there, then the unconstrained
            step.
        worst: The state with the largest gap in acceleration.
    """

    states: int = 0
    with_contact: int = 0
    at_limit: int = 0
    with_other_points: int = 0
    gaps: dict[str, float] = field(default_factory=dict)
    worst: State | None = None

    def record(self, name: str, gap: float) -> None:
        """Keep the gap if it is the largest of its name. NaN is larger than any number."""
        self.gaps[name] = max(np.inf if np.isnan(gap) else float(gap), self.gaps.get(name, 0.0))


def mapped(gauge: GaugeMap, state: State, model: mujoco.MjModel) -> State:
    """A state of A, or a batch of them, as B's, whose model is given."""
    driven, batch = "controls" in gauge.blocks, state.qpos.shape[:-1]
    return State(
        gauge.positions(state.qpos),
        gauge.velocities(state.qvel, state.qpos),
        gauge.activations(state.act) if driven else np.zeros((*batch, model.na)),
        gauge.controls(state.ctrl) if driven else np.zeros((*batch, model.nu)),
        gauge.torques(state.force, state.qpos),
    )


def compare(
    pair: Comparison, models: Models, gauge: GaugeMap, noise: float, random: np.random.Generator
) -> Steps:
    """Step both models from the same states.

    `noise` is the relative size of their residuals; 1 takes any contacts for the same.
    """
    models = first, second = twins(pair, models)
    data = data_a, data_b = mujoco.MjData(first), mujoco.MjData(second)
    result, readings = Steps(), []
    visited = State(*map(np.array, zip(*driving.states(pair.a, first, random), strict=True)))
    # MuJoCo drops the centripetal term from contacts, so a spin would show a body's origin.
    for position in (block for block in gauge.blocks["positions"] if block.lever.any()):
        spin = first.jnt_dofadr[np.searchsorted(first.jnt_qposadr, position.start_a)] + 3
        visited.qvel[:, spin : spin + 3] = 0
    states, images = (
        list(map(State, *batch)) for batch in (visited, mapped(gauge, visited, second))
    )
    accelerations = []
    has_dynamics = Layer.INERTIA in pair.layers and any(link.inertia.mass for link in pair.a.links)
    for both in zip(states, images, strict=True):
        _forward(models, data, both, 0)
        result.states += 1
        result.with_contact += bool(data_a.ncon)
        result.at_limit += bool(data_a.nl)
        if result.states % driving.STATES_PER_EPISODE == 2 or len(states) < 4:
            result.record("linkPoses", _pose_gap(pair, gauge, data))
        if not has_dynamics:
            continue
        if noise < 1 and not _same_constraints(
            pair, gauge, data, 1e-9 + 10 * noise, first.stat.extent
        ):
            result.with_other_points += 1
            result.record("contactDepths", _depth_gap(pair, data, first.stat.extent))
            _forward(models, data, both, disable_bit("CONSTRAINT"))
        accelerations.append(np.array([data_a.qacc, data_b.qacc, data_b.qacc_smooth]))
        if first.na and "controls" in gauge.blocks:
            rate = gauge.activations(data_a.act_dot) - gauge.activations(0 * data_a.act_dot)
            result.record("activations", _relative(rate, data_b.act_dot))
        if first.nsensor and "sensors" in gauge.blocks:
            readings.append(np.array([data_a.sensordata, data_b.sensordata]))
    if accelerations:
        found = np.array(accelerations)
        found[:, 0] = gauge.velocities(found[:, 0], visited.qpos)
        found *= np.sqrt(second.dof_M0)
        gaps = np.abs(found[:, 0] - found[:, 1]).max(axis=1, initial=0.0) / np.abs(found).max(
            axis=(1, 2), initial=1e-12
        )
        result.record("accelerations", gaps.max())
        result.worst = states[gaps.argmax()]
    if readings:
        read = np.array(readings)
        result.record("sensors", _sensor_gap(second, gauge.sensors(read[:, 0]), read[:, 1]))
    return result


Datas = tuple[mujoco.MjData, mujoco.MjData]


def _forward(models: Models, data: Datas, states: tuple[State, State], disabled: int) -> None:
    for model, model_data, state in zip(models, data, states, strict=True):
        flags = model.opt.disableflags
        model.opt.disableflags |= disabled
        driving.load(model, model_data, state)
        mujoco.mj_forward(model, model_data)
        model.opt.disableflags = flags


def _relative(a: Array, b: Array, floor: float = 1e-9) -> float:
    return float(np.abs(a - b).max(initial=0.0) / np.abs(b).max(initial=floor))


def _pose_gap(pair: Comparison, gauge: GaugeMap, data: Datas) -> float:
    """Each joint's axis, as the simulator places it, lies on its counterpart's."""
    joints = [n for n, link in enumerate(pair.a.links) if link.type not in ("world", "mocap")]
    entries = [pair.witness.links[index] for index in joints]
    order = np.argsort(np.argsort([entry.b for entry in entries]))
    types = np.array([pair.a.links[index].type for index in joints])
    signs = np.array([entry.sign for entry in entries])[:, None]
    axes, others = signs * data[0].xaxis @ gauge.world[:3, :3].T, data[1].xaxis[order]
    away = spatial.apply(gauge.world, data[0].xanchor) - data[1].xanchor[order]
    away = np.where((types == "hinge")[:, None], np.cross(away, others), away)
    size = np.abs(data[1].xanchor).max(initial=0.0) + max(pair.b.link_scales)
    return max(
        np.abs(axes - others)[(types == "hinge") | (types == "slide")].max(initial=0.0),
        np.abs(away)[(types == "hinge") | (types == "ball")].max(initial=0.0) / size,
    )


def _same_constraints(
    pair: Comparison, gauge: GaugeMap, data: Datas, slack: float, size: float
) -> bool:
    data_a, data_b = data
    if (data_a.ncon, data_a.nefc) != (data_b.ncon, data_b.nefc):
        return False
    if not data_a.ncon:
        return True
    apart = spatial.norms(
        spatial.apply(gauge.world, data_a.contact.pos)[:, None] - data_b.contact.pos
    )
    apart += np.abs(data_a.contact.dist[:, None] - data_b.contact.dist)
    normals = (data_a.contact.frame[:, :3] @ gauge.world[:3, :3].T)[:, None]
    first, second = (_links_in_contact(pair, side, data[side]) for side in (0, 1))
    same, swapped = ((first[:, None] == ends).all(axis=2) for ends in (second, second[:, ::-1]))
    tilt = spatial.norms(normals - np.where(same, 1, -1)[..., None] * data_b.contact.frame[:, :3])
    near = (same | swapped) & (apart <= slack * size) & (tilt <= 10 * slack)
    return bool(near.any(axis=0).all() and near.any(axis=1).all())


def _links_in_contact(pair: Comparison, side: int, data: mujoco.MjData) -> Array:
    """The two links of each contact, in B's numbering."""
    bodies = (pair.a, pair.b)[side].bodies
    links = [
        bodies[body].link for body in data.model.geom_bodyid[data.contact.geom].ravel().tolist()
    ]
    return np.reshape(links if side else [pair.witness.links[link].b for link in links], (-1, 2))


def _depth_gap(pair: Comparison, data: Datas, size: float) -> float:
    """The gap between the deepest overlaps of each two links, past what collision search allows.

    That search can miss convex shapes that lie deep inside each other, so those say nothing.
    """
    depths: dict[frozenset[int], list[float]] = {}
    for side, side_data in enumerate(data):
        for links, distance in zip(
            _links_in_contact(pair, side, side_data).tolist(),
            side_data.contact.dist.tolist(),
            strict=True,
        ):
            entry = depths.setdefault(frozenset(links), [0.0, 0.0])
            entry[side] = max(entry[side], -distance)
    excess = [
        abs(a - b) - 0.25 * max(a, b) - 1e-3 * size
        for a, b in depths.values()
        if max(a, b) < 0.02 * size
    ]
    return max([0.0, *excess]) / size


def _sensor_gap(model: mujoco.MjModel, expected: Array, read: Array) -> float:
    """Each sensor is held to its own largest reading over all the states."""
    gaps = []
    for start, size, type_ in zip(
        model.sensor_adr, model.sensor_dim, model.sensor_datatype, strict=True
    ):
        by_a, by_b = expected[:, start : start + size], read[:, start : start + size]
        if type_ == mujoco.mjtDataType.mjDATATYPE_QUATERNION:
            by_a = by_a * np.sign((by_a * by_b).sum(axis=1, keepdims=True))
        gaps.append(_relative(by_a, by_b, 1e-2))
    return float(np.max(gaps))
