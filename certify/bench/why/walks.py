"""The experiment with a walking policy. Its score is the distance walked, up to any fall."""

from __future__ import annotations

from dataclasses import dataclass, replace

import mujoco

from certify.bench.walking import Trained
from certify.bench.why.deployment import Deployment
from certify.bench.why.experiment import Kind, view_of
from certify.bench.why.hybrids import Checked, Variant
from certify.bench.why.runs import Outcome
from certify.errors import CertifyError
from certify.transport.orders import joint_order
from certify.transport.policy_layout import PolicyLayout
from certify.transport.sides import is_moved
from certify.transport.simulation import parts
from certify.transport.simulation.servos import Affine, affine_of
from certify.transport.simulation.view import View
from certify.transport.simulation.walk import Task
from certify.transport.simulation.walker import Walker


@dataclass(frozen=True, eq=False)
class WalkTrial:
    """A hybrid may lack the feet of both robots. Only then, a run that cannot start scores zero."""

    walker: Walker
    task: Task
    is_hybrid: bool

    def __call__(self, seed: int) -> Outcome:
        try:
            walk = self.walker.walk(self.task, seed)
        except CertifyError:
            if not self.is_hybrid:
                raise
            return Outcome(0.0, "could not stand")
        return Outcome(walk.score, walk.fall)


def servos_of(model: mujoco.MjModel) -> dict[str, Affine]:
    """The position servo of each joint that has one."""
    servos = {}
    for joint, actuators in parts.actuators_by_joint(model).items():
        laws = [affine_of(model, number) for number in actuators if parts.is_plain(model, number)]
        if stiff := [law for law in laws if law.gain and law.stiffness > 0]:
            servos[joint] = max(stiff, key=lambda law: law.stiffness)
    return servos


class Walking:
    """`layout_b` is the deployment's layout in B's names, if there is one."""

    kind: Kind = "policy"

    def __init__(
        self,
        checked: Checked,
        made: Trained,
        task: Task,
        deployment: Deployment | None = None,
        layout_b: PolicyLayout | None = None,
    ) -> None:
        self._checked, self._made, self.task = checked, made, task
        self._deployment, self._layout_b = deployment, layout_b
        self._servos_of_a = servos_of(checked.a.model)
        self._notes = dict.fromkeys(made.notes)
        forward, sideways, yaw = task.command
        self.unit = "m" if forward or sideways else "rad" if yaw else "s"

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    @property
    def commanded(self) -> float:
        """The score of a robot that does just as it is told."""
        rate = float(self.task.direction @ self.task.command) if self.unit != "s" else 1.0
        return rate * self.task.seconds

    def trial(self, variant: Variant) -> WalkTrial:
        view = view_of(self._checked, variant)
        layout = self._deployment.layout(variant.mix) if self._deployment else self._made.layout
        return self._trial(variant, layout, view, view)

    def by_position(self, variant: Variant) -> WalkTrial | None:
        true_view = view_of(self._checked, variant)
        if self._layout_b is not None:
            view = View.by_name(list(self._layout_b.default_pose))
            servos = {x.b: self._servos_of_a.get(x.a) for x in true_view.joints.values()}
            return self._trial(variant, self._layout_b, view, view, servos)
        sides = self._checked.a, self._checked.b
        view = View.by_position(*(joint_order(side.mechanism, "file") for side in sides))
        if view.joints == true_view.joints and not is_moved(true_view.root_b_from_a):
            return None
        return self._trial(variant, self._made.layout, view, true_view)

    def _trial(
        self,
        variant: Variant,
        layout: PolicyLayout,
        view: View,
        true_view: View,
        servos_of_a: dict[str, Affine | None] | None = None,
    ) -> WalkTrial:
        stage = variant.staged(frees_base=True)
        layout = self._with_gains(layout, view, stage.model, servos_of_a or {**self._servos_of_a})
        walker = Walker(stage, self._made.policy.absolute(), layout, view, true_view)
        variant.strip(walker.model)
        if not variant.is_hybrid:
            self._notes |= dict.fromkeys(f"{variant.side} was given {x}" for x in walker.supplied)
        return WalkTrial(walker, self.task, variant.is_hybrid)

    def _with_gains(
        self,
        layout: PolicyLayout,
        view: View,
        model: mujoco.MjModel,
        servos_of_a: dict[str, Affine | None],
    ) -> PolicyLayout:
        """Where neither the configuration nor this robot has gains, those of A's file are used."""
        has_servo = servos_of(model)
        lent = {
            name: servo
            for name, joint in view.joints.items()
            if (servo := servos_of_a.get(name)) and joint.b not in has_servo
        }
        stiffness = {name: servo.stiffness for name, servo in lent.items()}
        damping = {name: servo.damping for name, servo in lent.items()}
        if lent.keys() & set(layout.driven) - layout.stiffness.keys():
            self._notes["where B has no servos, it was given A's gains"] = None
        return replace(
            layout,
            stiffness={**stiffness, **layout.stiffness},
            damping={**damping, **layout.damping},
        )
