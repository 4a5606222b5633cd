"""Keyframes outside their limits, and URDF that engines read differently."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from certify.formats.description import Description
from certify.formats.format import MJCF, URDF
from certify.formats.urdf import dialects
from certify.formats.urdf.elements import Robot
from certify.report.terminal import value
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
            settings += [(own.name, "ctrl", ctrl, own.control_range) for own, ctrl in controlled]
        for part, array, number, bounds in settings:
            if not bounds or array not in element.attrib:
                continue
            if abs(number - np.clip(number, *bounds)) > _SAG * (bounds[1] - bounds[0]):
                message = f"keyframe {name} sets it to {number:g}, outside {value(list(bounds))}"
                fix = f"bring the {array} of keyframe {name} within the limits, or widen them"
                yield Fault("keyframe", source, part, message, fix)


def constructs(description: Description) -> Iterator[Fault]:
    if description.format == URDF:
        robot = Robot(description.path, description.root)
        for use in dialects.uses(robot, description.mechanism):
            yield Fault("dialect", str(use.source), use.name, use.what, use.fix)
        for unread in dialects.unsupported(robot):
            origin = robot.root.xpath("//origin[@quat_xyzw]")[0]
            yield Fault("dialect", str(robot.source(origin)), "origin", unread.what, "write rpy")
