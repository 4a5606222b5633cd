"""Keyframes outside their limits, actuators out of order, and URDF that engines dispute."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from certify.core.model.parts import Actuator
from certify.formats.description import Description
from certify.formats.format import MJCF, URDF
from certify.formats.urdf import dialects
from certify.formats.urdf.elements import Robot
from certify.numerals import shown
from certify.reviewing.linting.fault import Fault

#: Limits are soft, so a pose that was recorded at rest may lie beyond one by this share of a range.
_SAG = 0.01


def keyframes(description: Description) -> Iterator[Fault]:
    if description.format != MJCF:
        return
    model, written = description.model, description.root.findall("keyframe/key")
    for key, element in enumerate(written[: model.nkey]):
        name, source = element.get("name", f"#{key}"), str(description.places[element].source)
        settings = [
            (link.joint.name, "qpos", model.key_qpos[key, link.joint.qpos.start], link.joint.range)
            for link in description.mechanism.links
            if link.is_scalar
        ]
        if model.nu == len(description.mechanism.actuators):
            controlled = zip(description.mechanism.actuators, model.key_ctrl[key], strict=True)
            settings += [(part.name, "ctrl", ctrl, part.control_range) for part, ctrl in controlled]
        for part, array, number, bounds in settings:
            if not bounds or array not in element.attrib:
                continue
            if abs(number - np.clip(number, *bounds)) > _SAG * (bounds[1] - bounds[0]):
                message = f"keyframe {name} sets it to {number:g}, outside {shown(bounds)}"
                fix = f"bring the {array} of keyframe {name} within the limits, or widen them"
                yield Fault("keyframe", source, part, message, fix)


def actuator_order(description: Description) -> Iterator[Fault]:
    """Only an MJCF says in which order its controls come."""
    if description.format != MJCF:
        return
    robot = description.mechanism
    on_joints = (x for x in robot.actuators if len(x.refs) == 1 and x.refs[0].kind == "joint")
    first_on: dict[int, Actuator] = {}
    for actuator in on_joints:  # A second set on the same joints, as of velocities, starts anew.
        first_on.setdefault(actuator.refs[0].number, actuator)
    for earlier, later in pairwise(first_on):
        if later < earlier:
            names = robot.links[earlier].joint.name, robot.links[later].joint.name
            message = (
                f"the actuators are not in the order of their joints: ctrl has {names[0]} before"
                f" {names[1]}, and qpos has it after"
            )
            fix = "index ctrl by name, or list the actuators in the order of their joints"
            actuator = first_on[later]
            source = str(actuator.source)
            yield Fault("actuator-order", source, actuator.name, message, fix, is_note=True)
            return


def constructs(description: Description) -> Iterator[Fault]:
    if description.format == URDF:
        robot = Robot(description.path, description.root)
        for use in dialects.uses(robot, description.mechanism):
            yield Fault("dialect", str(use.source), use.name, use.what, use.fix)
        for unread in dialects.unsupported(robot):
            origin = robot.root.xpath("//origin[@quat_xyzw]")[0]
            yield Fault("dialect", str(robot.source(origin)), "origin", unread.what, "write rpy")
