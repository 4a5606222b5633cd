"""libsdformat's reading of an SDFormat file.

micromamba create -p FOLDER -c conda-forge sdformat-python=16.0.1
export SDFORMAT_PYTHON=FOLDER/bin/python
"""

import json
import os
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.part import NO_SOURCE
from certify.formats.assembly.parts import (
    Assembly,
    Axis,
    Connection,
    Mimicry,
    Rigid,
    Shape,
    bounds,
)
from hunter.readings import Reading, RefusedError

#: The layers on which its reading of one file must be ours.
LAYERS = ("inertia", "limits", "passive", "actuation", "constraints", "contact")

ENDLESS = 1e16
SOLIDS = ("box", "sphere", "ellipsoid", "cylinder", "capsule")
MOTIONS = {"fixed": (), "prismatic": ("slide",), "ball": ("ball",)}
MOTIONS |= dict.fromkeys(("revolute", "continuous", "screw", "gearbox"), ("hinge",))
MOTIONS |= dict.fromkeys(("universal", "revolute2"), ("hinge", "hinge"))


def python():
    """The interpreter that has the library; None if none is named."""
    return os.environ.get("SDFORMAT_PYTHON")


@cache
def _server():
    command = [python(), "-I", Path(__file__).with_name("sdformat_server.py")]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    return subprocess.Popen(command, **pipes, stderr=subprocess.DEVNULL, text=True)


def read(path):
    server = _server()
    print(Path(path).absolute(), file=server.stdin, flush=True)
    if not (line := server.stdout.readline()):
        _server.cache_clear()
        raise RefusedError("it crashed")
    model = json.loads(line)
    if "error" in model:
        raise RefusedError(" ".join(model["error"].split()))
    return _Flattened(model).reading


def _pose(numbers):
    return spatial.pose(spatial.rotation_of(numbers[3:]), numbers[:3])


class _Flattened:
    """A model with those nested in it, as one assembly."""

    def __init__(self, model):
        self.reading = Reading(Assembly(), defaultdict(list))
        self.bodies, self.joints = {}, []
        self.add_model(model, "", spatial.EYE4, False)
        for joint, prefix, world_from_model in self.joints:
            self.add_joint(joint, prefix, world_from_model)

    def note(self, values):
        for name, value in values.items():
            if value is not False:
                self.reading.others[name].append(float(value))

    def add_model(self, model, prefix, world_from_outer, is_in_static):
        world_from_model = world_from_outer @ _pose(model["pose"])
        is_static = is_in_static or model["static"]
        for link in model["links"]:
            body = self.add_link(link, prefix + link["name"], world_from_model)
            if is_static:
                self.connect(f"{body.name} is static", None, body.name, [])
        if not is_static:
            self.joints += [(joint, prefix, world_from_model) for joint in model["joints"]]
        if not is_static and sum(bool(link["collisions"]) for link in model["links"]) > 2:
            self.note(model["flags"])
        for inner in model["models"]:
            self.add_model(inner, f"{prefix}{inner['name']}::", world_from_model, is_static)

    def add_link(self, link, name, world_from_model):
        inertia = Inertia(link["mass"], np.array(link["centre"]), np.array(link["tensor"]))
        body = self.bodies[name] = Rigid(name=name, source=NO_SOURCE, inertia=inertia)
        body.world_from_body = world_from_model @ _pose(link["pose"])
        self.reading.assembly.bodies.append(body)
        self.note(link["flags"])
        for number, collision in enumerate(link["collisions"]):
            type_, size = collision["type"], tuple(collision["size"])
            if type_ in SOLIDS:
                place = _pose(collision["pose"])
                label = f"{name} {number}"
                body.shapes.append(
                    Shape(
                        name=label, source=NO_SOURCE, type=type_, body_from_shape=place, size=size
                    )
                )
            elif type_ != "empty":
                self.reading.others[f"shapes of the type {type_}"] += [1.0, *size]
            if type_ != "empty":
                self.note(collision["surface"])
        return body

    def connect(self, name, parent, child, axes):
        world_from_parent = self.bodies[parent].world_from_body if parent else spatial.EYE4
        pose = spatial.inverse(world_from_parent) @ self.bodies[child].world_from_body
        self.reading.assembly.connections.append(
            Connection(
                name=name,
                source=NO_SOURCE,
                parent=parent,
                child=child,
                parent_from_child=pose,
                axes=axes,
            )
        )

    def add_joint(self, joint, prefix, world_from_model):
        name, child = prefix + joint["name"], prefix + joint["child"]
        parent = None if joint["parent"] == "world" else prefix + joint["parent"]
        if child not in self.bodies or parent not in (None, *self.bodies):
            raise RefusedError(f"joint {name} does not join two links")
        child_from_model = spatial.inverse(self.bodies[child].world_from_body) @ world_from_model
        child_from_joint = child_from_model @ _pose(joint["pose"])
        axes = []
        for number, type_ in enumerate(MOTIONS[joint["type"]]):
            axis = Axis(
                name=f"{name}:axis2" if number else name,
                source=NO_SOURCE,
                type=type_,
                anchor=child_from_joint[:3, 3],
                direction=child_from_joint[:3, 2],
            )
            if stated := joint["axes"][number]:
                axis.direction = child_from_model[:3, :3] @ stated["direction"]
                _fill(axis, stated, prefix, joint["type"] not in ("continuous", "ball"))
            elif type_ != "ball":
                raise RefusedError(f"joint {name} lacks an axis")
            axes.append(axis)
        self.note({f"{joint['type']} joints": joint["type"] in ("screw", "gearbox")})
        self.connect(name, parent, child, axes)


def _fill(axis, stated, prefix, has_limits):
    axis.damping, axis.friction = stated["damping"], stated["friction"]
    axis.stiffness, axis.spring_rest = stated["spring_stiffness"], stated["spring_reference"]
    if has_limits:
        axis.range = bounds(stated["lower"], stated["upper"], ENDLESS)
    effort, velocity = stated["effort"], stated["max_velocity"]
    axis.effort = effort if 0 <= effort < ENDLESS else None
    axis.velocity = velocity if 0 <= velocity < ENDLESS else None
    if "mimic" in stated and axis.type != "ball":
        leader, which, multiplier, offset, reference = stated["mimic"]
        leader = f"{prefix}{leader}:axis2" if which == "axis2" else prefix + leader
        axis.follows = Mimicry(leader, multiplier, offset - multiplier * reference)
