"""`PolicyLayout`: all that it takes to run a network on a robot, whichever framework trained it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from certify.transport.terms import History, JointTerm, Reference, Term

Table = Mapping[str, float]
Bounds = Mapping[str, tuple[float, float]]

#: The fields that hold a value for each joint, by what a change of conventions does to them.
POSES = ("default_pose", "action_offset")
MAGNITUDES = ("action_scale", "stiffness", "damping", "effort_limit", "armature")
RANGES = ("action_clip", "target_clip")


@dataclass(frozen=True, kw_only=True)
class PolicyLayout:
    """A policy's interface, with the joint names, signs and zeros of one robot.

    A joint's target is offset + `action_scale` * action. The action's term says whether that is a
    position, a velocity or a torque. Tables are keyed by joint name.

    Attributes:
        joints: The order of every term that names no joints.
        default_pose: What `relative` terms count from, and where a run starts.
        action_offset: Where the offset is not the default pose of a relative term, or else zero.
        action_clip, target_clip: Bounds on the network's output, and on the target.
        stiffness, damping: Of the servos. A joint that has none here uses its file's servo.
        effort_limit: It holds together with the limit in the robot's file.
        armature: For joints whose file states none.
        period: Seconds between two actions.
        timestep: Seconds between two steps of MuJoCo, if not as in the robot's file.
        forward, up: The directions that the command refers to, in the root body's frame.
        command: The forward speed, sideways speed and rate of yaw that a run asks for by default.
        input, output: The network's ports for the observation and the action, if not its first.
        ports: What the network's other inputs and outputs hold, by name.
        defaults: Positions for joints that only one robot of a map has.
        file_servos: The stiffness and damping of the servos in the file of the policy's own robot.
            They stand in on a robot whose file has none.
        notes: What was assumed in reading the configuration, or is not simulated.
    """

    observation: tuple[Term, ...]
    action: tuple[Term, ...]
    joints: tuple[str, ...] = ()
    default_pose: Table = field(default_factory=dict)
    action_scale: Table = field(default_factory=dict)
    action_offset: Table = field(default_factory=dict)
    action_clip: Bounds = field(default_factory=dict)
    target_clip: Bounds = field(default_factory=dict)
    stiffness: Table = field(default_factory=dict)
    damping: Table = field(default_factory=dict)
    effort_limit: Table = field(default_factory=dict)
    armature: Table = field(default_factory=dict)
    period: float | None = None
    timestep: float | None = None
    forward: tuple[float, ...] = (1.0, 0.0, 0.0)
    up: tuple[float, ...] = (0.0, 0.0, 1.0)
    command: tuple[float, ...] | None = None
    input: str | None = None
    output: str | None = None
    ports: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)
    defaults: Table = field(default_factory=dict)
    file_servos: Mapping[str, tuple[float, float]] = field(default_factory=dict, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)

    def joints_of(self, term: JointTerm) -> tuple[str, ...]:
        return self.joints if term.joints is None else tuple(term.joints)

    @property
    def driven(self) -> tuple[str, ...]:
        """The joints that the action drives, in its order."""
        terms = [term for term in self.action if isinstance(term, JointTerm)]
        return tuple(name for term in terms for name in self.joints_of(term))

    def with_terms(self, change: Callable[[Term], Term]) -> PolicyLayout:
        """With `change` applied to each term that has a value, wherever it stands."""
        return replace(
            self,
            observation=changed_terms(self.observation, change),
            action=changed_terms(self.action, change),
            ports={name: changed_terms(terms, change) for name, terms in self.ports.items()},
        )


def changed_terms(terms: Sequence[Term], change: Callable[[Term], Term]) -> tuple[Term, ...]:
    changed: list[Term] = []
    for term in terms:
        if isinstance(term, History | Reference):
            changed.append(replace(term, terms=changed_terms(term.terms, change)))
        else:
            changed.append(change(term))
    return tuple(changed)
