"""Tie a layout to the robot that it was made for, so that it can run on any model of that robot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import numpy as np

from certify import spatial
from certify.errors import CertifyError, UnknownNameError
from certify.formats.compiled import versions
from certify.formats.description import Description
from certify.report.wording import some
from certify.transport.base_terms import (
    AngularVelocity,
    BaseVector,
    GaitClock,
    LinearVelocity,
    RootVector,
    WorldVector,
)
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation import parts
from certify.transport.simulation.servos import affine_of, servos_in
from certify.transport.terms import (
    Controls,
    History,
    JointPositions,
    JointTerm,
    Reference,
    Sensor,
    Term,
    Untouched,
    readings,
)

#: In radians or metres. A default pose further than this beyond a limit belongs to another robot.
_BEYOND_LIMITS = 0.2

_SENSORS = {
    int(mujoco.mjtSensor.mjSENS_GYRO): AngularVelocity,
    int(mujoco.mjtSensor.mjSENS_VELOCIMETER): LinearVelocity,
}


class UnrunnableError(CertifyError):
    """A layout with terms that a run cannot measure or apply. It may still be exported.

    Attributes:
        cause: What stands in the way, as a clause.
    """

    def __init__(self, cause: str, way_out: str = "") -> None:
        self.cause, self.way_out = cause, way_out
        super().__init__(f"The policy cannot be run: {cause}. {way_out}".strip())

    def __reduce__(self) -> tuple[type[UnrunnableError], tuple[str, str]]:
        return type(self), (self.cause, self.way_out)


def _lacking(what: str, example: str) -> CertifyError:
    return CertifyError(
        f"The policy cannot be run: its layout lacks {what}. Give it there, or in one more"
        f" --config file: {{{example}}}."
    )


def require_measurable(terms: Sequence[Term]) -> None:
    for term in terms:
        if isinstance(term, Reference):
            raise UnrunnableError(f"its term {term.title} needs the motion that it tracks")
        if isinstance(term, History):
            require_measurable(term.terms)
        elif isinstance(term, Untouched | RootVector | WorldVector):
            raise UnrunnableError(
                f"its term {term.title} does not say what it holds",
                "Use Gravity, LinearVelocity, AngularVelocity, Command, GaitClock or Constant.",
            )
        elif isinstance(term, GaitClock) and term.period is None:
            raise UnrunnableError("its GaitClock has no period", "Give it in seconds.")


def runnable(layout: PolicyLayout, description: Description) -> PolicyLayout:
    """The same layout with every joint named and posed, and with numbers for sites and sensors."""
    model = description.model
    require_measurable(layout.observation)
    if layout.period is None:
        raise _lacking("the control period", '"period": 0.02')
    layout = _without_controls(layout, model)
    layout = layout.with_terms(lambda term: _located(term, layout, model))
    written = parts.positions(model, model.qpos0)
    _check_action(layout)
    _check_joints(layout, written)
    _check_pose(layout, description)
    pose = written | dict(layout.default_pose)
    return replace(layout, default_pose=pose, file_servos=servos_in(model))


def with_places(layout: PolicyLayout, model: mujoco.MjModel) -> PolicyLayout:
    """With numbers in place of each site and centre of mass, which another robot may lack."""
    return layout.with_terms(lambda term: _placed(term, model))


def _located(term: Term, layout: PolicyLayout, model: mujoco.MjModel) -> Term:
    if isinstance(term, JointTerm):
        return replace(term, joints=layout.joints_of(term))
    if isinstance(term, Controls):
        raise UnrunnableError("it observes Controls", "Use PreviousAction.")
    return _placed(_of_sensor(term, model) if isinstance(term, Sensor) else term, model)


def _of_sensor(term: Sensor, model: mujoco.MjModel) -> Term:
    names = [model.sensor(number).name for number in range(model.nsensor)]
    if term.name is not None:
        if term.name not in names:
            raise UnknownNameError("sensor", term.name, names)
        sensor, sites = model.sensor(term.name), parts.sites_on_base(model)
        kind = _SENSORS.get(int(sensor.type[0]))
        if kind and sensor.objid[0] in sites.values():
            site = model.site(sensor.objid[0]).name
            return kind(site=site, scale=term.scale, clip=term.clip, label=term.name)
    raise UnrunnableError(
        f"it reads the sensor {term.name or 'data in full'}",
        "Only a gyro or a velocimeter on the base can be run.",
    )


def _placed(term: Term, model: mujoco.MjModel) -> Term:
    if isinstance(term, LinearVelocity) and isinstance(term.at, str):
        term = replace(term, at=tuple(model.body_ipos[parts.base_body(model)].tolist()))
    if not isinstance(term, BaseVector) or term.site is None:
        return term
    base_from_site = parts.base_from_site(model, term.site)
    axes = None
    if not np.allclose(base_from_site[:3, :3], spatial.EYE3, atol=1e-9):
        axes = tuple(spatial.quaternion_of(base_from_site[:3, :3]).tolist())
    if isinstance(term, LinearVelocity) and term.at is None:
        term = replace(term, at=tuple(base_from_site[:3, 3].round(12).tolist()))
    return replace(term, site=None, axes=axes)


def _without_controls(layout: PolicyLayout, model: mujoco.MjModel) -> PolicyLayout:
    """An action of `Controls` becomes the positions that those servos aim for."""
    scales, offsets, action = dict(layout.action_scale), dict(layout.action_offset), list[Term]()
    for term in layout.action:
        if not isinstance(term, Controls):
            action.append(term)
            continue
        joints = []
        for actuator in _actuators(term, model):
            joint, servo = _joint_of(model, actuator), affine_of(model, actuator)
            joints.append(joint)
            if not term.relative:
                scales.setdefault(joint, 1.0)
                offsets.setdefault(joint, servo.constant / servo.stiffness)
            if joint in scales:
                scales[joint] *= servo.gain / servo.stiffness
        action.append(JointPositions(tuple(joints), term.relative, term.scale, clip=term.clip))
    return replace(layout, action=tuple(action), action_scale=scales, action_offset=offsets)


def _actuators(term: Controls, model: mujoco.MjModel) -> list[int]:
    names = [model.actuator(number).name for number in range(versions.actuator_count(model))]
    for name in term.actuators or ():
        if name not in names:
            raise UnknownNameError("actuator", name, names)
    if not names:
        raise UnrunnableError("it sets Controls, and the robot has none", "Use JointPositions.")
    return [names.index(name) for name in term.actuators or names]


def _joint_of(model: mujoco.MjModel, actuator: int) -> str:
    for joint, actuators in parts.actuators_by_joint(model).items():
        is_plain = actuator in actuators and parts.is_plain(model, actuator)
        if is_plain and affine_of(model, actuator).stiffness > 0:
            return joint
    raise UnrunnableError(
        f"it sets the control of {model.actuator(actuator).name!r}, which is no position servo",
        "Say what the action sets: JointPositions, JointVelocities or JointTorques.",
    )


def _check_action(layout: PolicyLayout) -> None:
    for term in layout.action:
        if not isinstance(term, JointTerm):
            raise UnrunnableError(f"its action holds {term.title}, which drives no joint")
        if (term.scales(len(layout.joints_of(term))) != 1).any() or term.clip is not None:
            raise CertifyError(
                f"The action's {term.title} has a scale or a clip of its own. State those beside"
                " the terms, as action_scale and action_clip."
            )
    if len(set(layout.driven)) < len(layout.driven):
        raise CertifyError("The layout's action drives a joint twice.")


def _check_joints(layout: PolicyLayout, known: dict[str, float]) -> None:
    terms = [x for x in readings(layout.observation + layout.action) if isinstance(x, JointTerm)]
    for term in terms:
        for name in layout.joints_of(term):
            if name not in known:
                raise UnknownNameError("joint", name, list(known))
    relative = [term for term in terms if isinstance(term, JointPositions) and term.relative]
    counted_from = dict.fromkeys(name for term in relative for name in layout.joints_of(term))
    sets_positions = any(isinstance(term, JointPositions) for term in layout.action)
    if sets_positions and not relative and not layout.action_offset:
        raise CertifyError(
            "No term of the layout counts from the default pose, as nearly every policy's do. Mark"
            ' those terms with "relative": true, and give the default_pose. If the action really is'
            ' an absolute position, say so with "action_offset": 0.'
        )
    if unposed := [name for name in counted_from if name not in layout.default_pose]:
        raise _lacking(f"the default pose of {some(unposed, 3)}", '"default_pose": {"JOINT": 0}')
    if unscaled := [name for name in layout.driven if name not in layout.action_scale]:
        raise _lacking(f"the action scale of {some(unscaled, 3)}", '"action_scale": 0.25')


def _check_pose(layout: PolicyLayout, description: Description) -> None:
    for link in description.mechanism.links:
        position = layout.default_pose.get(link.joint.name)
        if position is None or link.joint.range is None:
            continue
        low, high = link.joint.range
        if not low - _BEYOND_LIMITS <= position <= high + _BEYOND_LIMITS:
            raise CertifyError(
                f"The default pose puts {link.joint.name} at {position:g}, but {description.label}"
                f" limits it to [{low:g}, {high:g}]. Check the pose and the order of the joints. If"
                " the policy was trained on a file with other signs or zeros, name that file with"
                " --trained-on."
            )
