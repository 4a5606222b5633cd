"""A page that replays runs in 3D, one robot beside the other, with plots of their speeds."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from markupsafe import Markup

from certify import spatial
from certify.files import Json
from certify.formats.description import Description
from certify.report import viewer
from certify.report.html import render
from certify.report.viewer.solids import Solids
from certify.spatial import Array
from certify.transport.simulation import parts
from certify.transport.simulation.walk import AXES, UNITS, Task, Walk
from certify.transport.simulation.walker import Walker

#: These keep a page within a few megabytes. A longer run is shown at a lower rate.
_MOST_TAKES, _MOST_FRAMES = 4, 1000


@dataclass(frozen=True, eq=False)
class Take:
    """One run, with a row for each step.

    Attributes:
        velocities: Forward speed, sideways speed and rate of yaw; None for no plots.
        floor: Its height; None for no floor.
        fall: How the run ended, if in a fall.
    """

    qpos: Array
    velocities: Array | None = None
    floor: float | None = None
    fall: str | None = None


@dataclass(frozen=True, eq=False)
class Lane:
    """One robot with its runs, which are `period` seconds a row. `model` is the staged one."""

    name: str
    description: Description
    model: mujoco.MjModel
    period: float
    takes: Sequence[Take]

    @staticmethod
    def of(name: str, description: Description, walker: Walker, walks: Sequence[Walk]) -> Lane:
        """Of walks that were recorded."""
        takes = [
            Take(path.qpos, path.velocities, path.floor, walk.fall)
            for walk in walks
            if (path := walk.trajectory)
        ]
        return Lane(name, description, walker.model, walker.period, takes)


def page(
    headline: str,
    subtitle: str,
    lanes: Sequence[Lane],
    task: Task | None,
    facts: Mapping[str, Sequence[str]],
) -> str:
    """`facts` are lists of lines under their headings."""
    replay = section(lanes, task)
    return render("replay.html", headline=headline, subtitle=subtitle, replay=replay, facts=facts)


def section(lanes: Sequence[Lane], task: Task | None = None) -> Markup:
    """The replay alone, with its style and its scripts, for any page. It takes one or two lanes."""
    solids = Solids()
    numbers = range(min(len(lane.takes) for lane in lanes))
    falls_first = sorted(numbers, key=lambda n: not any(lane.takes[n].fall for lane in lanes))
    shown = falls_first[:_MOST_TAKES]
    data = {
        "lanes": [
            {
                "name": lane.name,
                "robot": solids.robot(lane.description),
                "takes": [_take(lane, lane.takes[number]) for number in shown],
            }
            for lane in lanes
        ],
        "meshes": solids.meshes(),
        "command": list(task.command) if task else None,
        "axes": [f"{axis} ({unit})" for axis, unit in zip(AXES, UNITS, strict=True)],
    }
    starts = [(n + 1, any(lane.takes[n].fall for lane in lanes)) for n in shown]
    scripts = viewer.scripts("replay.js")
    return Markup(render("replay_section.html", data=data, starts=starts, scripts=scripts))


def _take(lane: Lane, take: Take) -> Json:
    stride = math.ceil(len(take.qpos) / _MOST_FRAMES)
    poses = _link_poses(lane, take.qpos[::stride])
    return {
        "period": lane.period * stride,
        "poses": base64.b64encode(poses.astype("<f4").tobytes()).decode(),
        "velocities": None
        if take.velocities is None
        else take.velocities[::stride].round(3).tolist(),
        "floor": take.floor,
        "fall": take.fall,
    }


def _link_poses(lane: Lane, qpos: Array) -> Array:
    """For each frame and each link, its position and its quaternion."""
    model, mechanism = lane.model, lane.description.mechanism
    carriers: dict[int, int] = {}
    for number in (parts.base_body(model), *range(len(mechanism.bodies))):
        carriers.setdefault(mechanism.bodies[number].link, number)
    data = mujoco.MjData(model)
    positions, turns = np.zeros((len(qpos), model.nbody, 3)), np.zeros((len(qpos), model.nbody, 9))
    quaternions = np.zeros((len(qpos), model.nbody, 4))
    for frame, row in enumerate(qpos):
        data.qpos[:] = row
        mujoco.mj_kinematics(model, data)
        positions[frame], turns[frame], quaternions[frame] = data.xpos, data.xmat, data.xquat
    poses = np.zeros((len(qpos), len(mechanism.links), 7))
    for index in reversed(range(len(mechanism.links))):
        if index not in carriers:  # A massless link between two joints of one body.
            poses[:, index] = poses[:, mechanism.children[index][0]]
            continue
        body = carriers[index]
        body_from_link = spatial.inverse(mechanism.bodies[body].link_from_body)
        shift = turns[:, body].reshape(-1, 3, 3) @ body_from_link[:3, 3]
        turn = spatial.quaternion_product(spatial.EYE3, body_from_link[:3, :3])
        poses[:, index] = np.hstack([positions[:, body] + shift, quaternions[:, body] @ turn.T])
    return poses
