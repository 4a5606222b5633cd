"""The experiment with a walking policy. Its score is the distance walked, up to any fall."""

from __future__ import annotations

from dataclasses import dataclass, replace

from certify.bench.walking import Trained
from certify.bench.why.deployment import Deployment
from certify.bench.why.experiment import Kind, view_of
from certify.bench.why.hybrids import Checked, Variant
from certify.bench.why.runs import Outcome
from certify.errors import CertifyError
from certify.transport.orders import joint_order
from certify.transport.policy_layout import PolicyLayout
from certify.transport.sides import is_moved
from certify.transport.simulation.view import View
from certify.transport.simulation.walk import Task
from certify.transport.simulation.walker import Walker

#: A run scores at most this many times what was commanded, and one that ends in a fall no more than
#: that. Or a robot that is flung away would make up for many that fall.
_MOST_OVERSHOOT = 1.25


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
        most = pace_of(self.task) * walk.seconds * (1.0 if walk.fall else _MOST_OVERSHOOT)
        return Outcome(min(max(walk.score, -most), most), walk.fall)


def pace_of(task: Task) -> float:
    """The score that a robot gains each second if it does just as it is told."""
    return float(task.direction @ task.command) if any(task.command) else 1.0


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
        self._notes = dict.fromkeys(made.notes)
        forward, sideways, yaw = task.command
        self.unit = "m" if forward or sideways else "rad" if yaw else "s"

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    @property
    def commanded(self) -> float:
        """The score of a robot that does just as it is told."""
        return pace_of(self.task) * self.task.seconds

    def trial(self, variant: Variant) -> WalkTrial:
        view = view_of(self._checked, variant)
        layout = self._deployment.layout(variant.mix) if self._deployment else self._made.layout
        return self._trial(variant, layout, view, view)

    def by_position(self, variant: Variant) -> WalkTrial | None:
        true_view = view_of(self._checked, variant)
        if self._layout_b is not None:
            view = View.by_name(list(self._layout_b.default_pose))
            of_a = self._made.layout.file_servos
            servos = {x.b: of_a[x.a] for x in true_view.joints.values() if x.a in of_a}
            return self._trial(variant, replace(self._layout_b, file_servos=servos), view, view)
        sides = self._checked.a, self._checked.b
        view = View.by_position(*(joint_order(side.mechanism, "file") for side in sides))
        if view.joints == true_view.joints and not is_moved(true_view.root_b_from_a):
            return None
        return self._trial(variant, self._made.layout, view, true_view)

    def _trial(
        self, variant: Variant, layout: PolicyLayout, view: View, true_view: View
    ) -> WalkTrial:
        stage = variant.staged(frees_base=True)
        walker = Walker(stage, self._made.policy.absolute(), layout, view, true_view)
        variant.strip(walker.model)
        if not variant.is_hybrid:
            self._notes |= dict.fromkeys(f"{variant.side} was given {x}" for x in walker.supplied)
        return WalkTrial(walker, self.task, variant.is_hybrid)
