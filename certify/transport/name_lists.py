"""A map between a description and a bare list of joint names, such as an SDK has."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from certify import files
from certify.core.gauge.correspondence import Correspondence, Frames, Side
from certify.core.gauge.map import JointMap
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part
from certify.core.model.parts import Actuator
from certify.errors import CertifyError, FileError, UnknownNameError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.spreadsheets import Sheet
from certify.transport.sides import side_of
from certify.transport.written import written_joints

Robot = PathLike | Sequence[str]

#: A servo's control is a position if their ratio is 1 to within this.
_SAME_UNIT = 1e-3


class NameList(NamedTuple):
    path: str
    names: list[str]


def path_of(robot: Robot) -> str:
    return os.fspath(robot) if isinstance(robot, str | os.PathLike) else "a list of names"


def names_in(robot: Robot) -> list[str] | None:
    """The joint names, if that is what a side is."""
    suffix = Path(path_of(robot)).suffix.lower()
    names: object
    if not isinstance(robot, str | os.PathLike):
        names = list(robot)
    elif suffix == ".json":
        names = files.read_json(robot, None)
    elif suffix in (".txt", ".csv"):
        names = [cell for row in Sheet.open(robot).rows() for cell in row.filled]
    else:
        return None
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise FileError(path_of(robot), "expected a list of joint names.")
    for name, count in Counter(names).items():
        if count > 1:
            raise FileError(path_of(robot), f"names the joint {name!r} {count} times. Keep one.")
    return names


def from_names(
    listed: NameList, robot: Description, order: str, entries: Sequence[Json]
) -> Correspondence:
    """The list is A."""
    side = side_of(robot, order)
    _refuse_degrees_for_slides(entries, [entry.get("b") or entry["a"] for entry in entries], side)
    return _onto(listed, robot.mechanism, side, written_joints(entries))


def to_names(
    robot: Description, order: str, listed: NameList, entries: Sequence[Json]
) -> Correspondence:
    """The list is B."""
    side = side_of(robot, order)
    _refuse_degrees_for_slides(entries, [entry["a"] for entry in entries], side)
    back = _onto(listed, robot.mechanism, side, list(map(_inverse, written_joints(entries))))
    joints = tuple(map(_inverse, back.joints))
    actuators = tuple(map(_inverse, back.actuators))
    return replace(back, a=back.b, b=back.a, joints=joints, actuators=actuators)


def _inverse(joint: JointMap) -> JointMap:
    return JointMap(joint.b, joint.a, joint.sign, -joint.sign * joint.offset + 0.0)


def _refuse_degrees_for_slides(entries: Sequence[Json], names: list[str], side: Side) -> None:
    for entry, name in zip(entries, names, strict=True):
        if "offsetDegrees" in entry and name in side.slides:
            raise CertifyError(f"Joint {name!r} slides. Give its offset in metres, as `offset`.")


def _onto(
    listed: NameList, mechanism: Mechanism, side: Side, given: list[JointMap]
) -> Correspondence:
    """From the list to the robot."""
    joints = _paired(listed, side, given)
    controls = tuple(_controls(joints, mechanism))
    defaults, ranges = {}, {}
    for joint in joints:
        back = _inverse(joint)
        defaults[joint.a] = back.sign * side.joints[joint.b] + back.offset
        if side.ranges and joint.b in side.ranges:
            low, high = sorted(back.sign * end + back.offset for end in side.ranges[joint.b])
            ranges[joint.a] = low, high
    slides = tuple(joint.a for joint in joints if joint.b in side.slides)
    actuators = tuple(control.a for control in controls)
    list_side = Side(listed.path, defaults, slides, actuators, ranges, up=side.up)
    remarks = tuple(_other_orders(joints, mechanism, side.path))
    return Correspondence(list_side, side, joints, controls, differences=remarks, frames=Frames())


def _paired(listed: NameList, side: Side, given: list[JointMap]) -> tuple[JointMap, ...]:
    for joint in given:
        if joint.a not in listed.names:
            raise UnknownNameError(f"joint in {listed.path} named", joint.a, listed.names)
    stated = {joint.a: joint for joint in given}
    joints = tuple(stated.get(name, JointMap(name, name, 1, 0.0)) for name in listed.names)
    taken = Counter(joint.b for joint in joints)
    unknown = [name for name in taken if name not in side.joints]
    if unknown:
        unmatched = [name for name in side.joints if name not in taken]
        cause = f"{side.path} has no hinge or slide named {', '.join(map(repr, unknown))}."
        if unmatched:
            cause += f" Its unmatched joints are {', '.join(unmatched)}. Pair them with --map."
        raise FileError(listed.path, cause)
    for name, count in taken.items():
        if count > 1:
            raise CertifyError(f"The map pairs {name!r} with {count} joints of {listed.path}.")
    return joints


def _joint_of(part: Part, mechanism: Mechanism) -> str | None:
    """The one joint that an actuator drives or a sensor reads."""
    if len(part.refs) == 1 and part.refs[0].kind == "joint":
        return mechanism[part.refs[0]].name
    return None


def _controls(joints: Sequence[JointMap], mechanism: Mechanism) -> Iterator[JointMap]:
    """The list's control for a joint is its target if a servo drives it, and else its effort."""
    for joint in joints:
        drivers = [part for part in mechanism.actuators if _joint_of(part, mechanism) == joint.b]
        if len(drivers) == 1 and (control := _control(joint, drivers[0])):
            yield control


def _control(joint: JointMap, actuator: Actuator) -> JointMap | None:
    if len(actuator.ctrl) != 1 or not actuator.gain or not actuator.bias or not actuator.gain[0]:
        return None
    gear = actuator.gear or 1.0
    if not actuator.bias[1] or actuator.integrates:
        direction = 1 if actuator.gain[0] * gear > 0 else -1
        return JointMap(joint.a, actuator.name, direction * joint.sign, 0.0)
    # A servo rests where its joint is at slope * control + rest.
    stiffness = actuator.bias[1] * gear
    slope, rest = -actuator.gain[0] / stiffness, -actuator.bias[0] / stiffness
    if not math.isclose(abs(slope), 1, rel_tol=_SAME_UNIT):
        return None
    direction = 1 if slope > 0 else -1
    offset = direction * (joint.offset - rest) + 0.0
    return JointMap(joint.a, actuator.name, direction * joint.sign, offset)


def _other_orders(joints: Sequence[JointMap], mechanism: Mechanism, path: str) -> Iterator[str]:
    """`ctrl` and `sensordata` have orders of their own, which is easy to miss."""
    wanted = [joint.b for joint in joints]
    for what, parts in (("actuators", mechanism.actuators), ("sensors", mechanism.sensors)):
        targets = dict.fromkeys(_joint_of(part, mechanism) for part in parts)
        found = [name for name in targets if name and name in wanted]
        if found != [name for name in wanted if name in found]:
            yield f"the {what} of {path} are not in the list's order: {', '.join(found)}"
