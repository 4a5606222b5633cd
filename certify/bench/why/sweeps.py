"""The experiment without a policy: servos sweep the joints of any robot under gravity.

The base is held still and the joints swing widely. A floating robot then also stands on a floor,
and sways. The score is how far the robot strays from what A does, in millimetres.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import mujoco
import numpy as np

from certify import spatial
from certify.bench.why.experiment import Kind, view_of
from certify.bench.why.hybrids import Checked, Variant
from certify.bench.why.markers import Markers, markers_of
from certify.bench.why.runs import Outcome
from certify.bench.why.surplus import freeze, unstated
from certify.bench.why.swings import Swing, other_actuators, swings_of
from certify.core.model.layers import Feature
from certify.errors import CertifyError
from certify.formats.compiled import versions
from certify.formats.description import quiet_mujoco
from certify.spatial import Array
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation import parts, servos, starts
from certify.transport.simulation.servos import Drive, servos_in
from certify.transport.simulation.stage import SUPPLIED, Stage
from certify.transport.simulation.view import View

#: In seconds, between two targets and two measurements.
PERIOD = 0.02

#: In seconds: MuJoCo's time step, and one for a robot that is unstable with its own.
_DEFAULT_STEP, _STEADY_STEP = 0.002, 0.0005

#: About the rounding of a file. A robot is unstable if adding this to every control moves it by
#: more than so many millimetres.
NUDGE, _MOST_SHAKING = 1e-5, 1.0

#: In metres. A floating robot hangs this far above where it would stand.
_LIFT = 2.0

#: Each joint swings at a rate between these, in Hz, and gathers speed over so many seconds.
_RATES, _RAMP = (0.4, 0.8), 0.5


class Phase(NamedTuple):
    """`reach` is the part of its full swing that a joint makes."""

    seconds: float
    reach: float
    stands: bool


#: Standing is short and gentle, since nothing keeps a biped's balance.
HANGING, STANDING = Phase(3.0, 1.0, False), Phase(1.0, 0.05, True)


class _Control(NamedTuple):
    """ctrl[number] = rest + (to the upper end or to the lower one) * wave[column]."""

    number: int
    column: int
    rest: float
    to_upper: float
    to_lower: float


class Motion(NamedTuple):
    """A row for each step: the model's `qpos`, and the markers' places."""

    qpos: Array
    places: Array
    floor: float | None


@dataclass(frozen=True, eq=False)
class Rig:
    """One robot, set up for one phase."""

    model: mujoco.MjModel
    phase: Phase
    start: Array
    floor: float | None
    controls: list[_Control]
    columns: int
    markers: Markers

    def motion(self, seed: int, nudge: float = 0.0) -> Motion:
        """`nudge` is added to every control. If the simulation breaks down, the motion stops."""
        model, data = self.model, mujoco.MjData(self.model)
        targets = self._targets(seed) + nudge
        numbers = [control.number for control in self.controls]
        substeps = round(PERIOD / model.opt.timestep)
        data.qpos[:], data.ctrl[numbers] = self.start, targets[0]
        servos.start_filters(model, data)
        qpos, places = [], []
        with quiet_mujoco():
            for step, target in enumerate(targets):
                if data.time < (step - 1e-3) * PERIOD:  # MuJoCo has reset the state.
                    break
                mujoco.mj_kinematics(model, data)
                qpos.append(data.qpos.copy())
                places.append(self.markers.places(data))
                data.ctrl[numbers] = target
                mujoco.mj_step(model, data, substeps)
        lacking = [(0, len(targets) - len(places)), (0, 0), (0, 0)]
        origin = self.markers.origin(places[0], self.floor if self.phase.stands else None)
        return Motion(np.array(qpos), np.pad(places - origin, lacking, "edge"), self.floor)

    def _targets(self, seed: int) -> Array:
        random = np.random.default_rng(seed)
        rates = random.uniform(*_RATES, self.columns) * random.choice([-1, 1], self.columns)
        times = np.arange(0, self.phase.seconds, PERIOD)[:, None]
        waves = self.phase.reach * np.minimum(times / _RAMP, 1) * np.sin(math.tau * rates * times)
        targets = np.zeros((len(times), len(self.controls)))
        for index, control in enumerate(self.controls):
            wave = waves[:, control.column]
            swing = np.where(wave > 0, control.to_upper, control.to_lower)
            targets[:, index] = control.rest + swing * np.abs(wave)
        return targets


@dataclass(frozen=True, eq=False)
class SweepTrial:
    """`references` are A's places in each phase, by seed."""

    rigs: list[Rig]
    references: dict[int, list[Array]]
    nudge: float = 0.0

    def distances(self, seed: int) -> list[float]:
        """For each phase, in millimetres: the farthest marker's distance, averaged over time."""
        found = []
        for rig, reference in zip(self.rigs, self.references[seed], strict=True):
            apart = np.linalg.norm(rig.motion(seed, self.nudge).places - reference, axis=2)
            found.append(1000 * float(apart.max(axis=1).mean()))
        return found

    def __call__(self, seed: int) -> Outcome:
        return Outcome(max(self.distances(seed)))


@dataclass
class Sweeping:
    """Call `begin` before any trial."""

    checked: Checked
    kind: Kind = "motion"
    unit: str = "mm"
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def _has_actuators(self) -> bool:
        """Whether both formats can state them. If not, every joint is driven by itself."""
        return Feature.SERVOS not in self.checked.loaded.unshared

    def begin(self, a: Variant, b: Variant, seeds: range) -> None:
        """Plan the motion for A, and record what A does."""
        model = a.staged(frees_base=False).model
        self._swings = swings_of(model, a.description, self._has_actuators)
        self._floats = parts.free_joint(model) is not None and _floats(self.checked)
        self._upright = _upright(model)
        self._seeds = seeds
        self._is_steadied = False
        self._stands = self._floats
        if self._floats:
            try:
                self.rigs(a)
                self.rigs(b)
            except starts.CannotStandError as error:
                self._stands = False
                self.warnings.append(f"the robots only hang, since {error.cause}")
        if (shaking := self._shaking(a)) > _MOST_SHAKING:
            self._is_steadied = True
            self._is_steadied = self._shaking(a) < shaking / 10
        if self._is_steadied:
            self.notes.append("A is unstable as it is, so both use implicitfast and a short step")
        self._references = self._recorded(a)
        for surplus in unstated(self.checked.loaded):
            self.notes.append(f"both robots have MuJoCo's default {surplus.suspect.quantity}")
        if any(not swing.is_in_file for swing in self._swings.joints.values()):
            self.notes.append("joints without a servo in A were given one, the same on both robots")

    def _shaking(self, a: Variant) -> float:
        """How far a nudge moves it, in millimetres. Infinite if its simulation breaks down."""
        rigs, seed = self.rigs(a), self._seeds[0]
        motions = [rig.motion(seed) for rig in rigs]
        if any(len(motion.qpos) < len(motion.places) for motion in motions):
            return math.inf
        return SweepTrial(rigs, {seed: [x.places for x in motions]}, NUDGE)(seed).score

    def trial(self, variant: Variant) -> SweepTrial:
        return SweepTrial(self.rigs(variant), self._references)

    def between(self, reference: Variant, variant: Variant) -> SweepTrial:
        """Its score is the distance from another robot than A."""
        return SweepTrial(self.rigs(variant), self._recorded(reference))

    def _recorded(self, variant: Variant) -> dict[int, list[Array]]:
        rigs = self.rigs(variant)
        return {seed: [rig.motion(seed).places for rig in rigs] for seed in self._seeds}

    def by_position(self, variant: Variant) -> None:
        return None

    def rigs(self, variant: Variant) -> list[Rig]:
        stage, view = variant.staged(frees_base=False), view_of(self.checked, variant)
        phases = (HANGING, STANDING) if self._stands else (HANGING,)
        return [self._rig(variant, stage, view, phase) for phase in phases]

    def _rig(self, variant: Variant, stage: Stage, view: View, phase: Phase) -> Rig:
        drives = self._drives(stage.model, view, phase)
        model, laws, _ = servos.fitted(stage.model, drives)
        self._make_comparable(model)
        variant.strip(model)
        start, floor = self._start(replace(stage, model=model), view, phase, variant.is_hybrid)
        free = parts.free_joint(model)
        if free is not None and not phase.stands:
            freeze(model, [int(model.jnt_dofadr[free]) + n for n in range(6)])
        controls = {
            law.control: _Control(law.control, 0, law.intercept, 0, 0) for law in laws.values()
        }
        for column, (name, swing) in enumerate(self._swings.joints.items()):
            joint = view.joints.get(name)
            if joint and joint.b in laws:
                law = laws[joint.b]
                slope, intercept = law.slope * joint.sign, law.slope * joint.offset + law.intercept
                controls[law.control] = _control(law.control, column, swing, slope, intercept)
        controls |= self._other_controls(variant, model)
        columns = len(self._swings.joints) + len(self._swings.actuators)
        markers = markers_of(self.checked, variant)
        return Rig(model, phase, start, floor, list(controls.values()), columns, markers)

    def _make_comparable(self, model: mujoco.MjModel) -> None:
        """Take out what only one format can state, and fit the time step to the period."""
        for surplus in unstated(self.checked.loaded):
            surplus.remove(model)
        if not self._has_actuators:
            others = other_actuators(model)
            model.actuator_gainprm[others] = model.actuator_biasprm[others] = 0
        has_step = Feature.SOLVER not in self.checked.loaded.unshared
        step = model.opt.timestep if has_step else _DEFAULT_STEP
        if self._is_steadied:
            model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
            step = min(step, _STEADY_STEP)
        model.opt.timestep = PERIOD / math.ceil(PERIOD / step - 1e-6)

    def _drives(self, model: mujoco.MjModel, view: View, phase: Phase) -> dict[str, Drive]:
        """A servo of the file's is used if A has one there too. Extra joints hold their place."""
        has_servo, joints = servos_in(model), parts.scalar_joints(model)
        drives = {name: Drive(rest) for name, rest in view.held.items() if name in joints}
        for name, swing in self._swings.joints.items():
            if (joint := view.joints.get(name)) is None:
                continue
            rest = joint.sign * swing.rest + joint.offset
            if swing.is_in_file and joint.b in has_servo:
                drives[joint.b] = Drive(rest, "position")
            else:
                gains = swing.standing_gains if phase.stands else swing.hanging_gains
                drives[joint.b] = Drive(rest, "position", *gains)
        return drives

    def _other_controls(self, variant: Variant, model: mujoco.MjModel) -> dict[int, _Control]:
        """Those of the actuators that pull tendons, or have laws of their own."""
        count, controls = versions.actuator_count(model), {}
        names = [model.actuator(number).name for number in range(count)]
        witness, first_column = self.checked.alignment.witness, len(self._swings.joints)
        for column, (ref, swing) in enumerate(self._swings.actuators.items(), first_column):
            name, sign, offset = self.checked.a.mechanism[ref].name, 1, 0.0
            if variant.side == "B":
                if (entry := witness.parts.get(ref)) is None:
                    continue
                name = self.checked.b.mechanism.actuators[entry.b].name
                sign, offset = entry.control
            in_file = [x.name for x in variant.description.mechanism.actuators]
            if name in in_file and not names[in_file.index(name)].startswith(SUPPLIED):
                number = int(versions.field(model, "actuator_ctrladr")[in_file.index(name)])
                controls[number] = _control(number, column, swing, sign, offset)
        return controls

    def _start(
        self, stage: Stage, view: View, phase: Phase, is_hybrid: bool
    ) -> tuple[Array, float | None]:
        model, pose = stage.model, self._swings.pose
        start = model.qpos0.copy()
        joints = parts.scalar_joints(model)
        positions = {x.b: x.sign * pose[a] + x.offset for a, x in view.joints.items() if a in pose}
        for name, position in (positions | dict(view.held)).items():
            start[model.jnt_qposadr[joints[name]]] = position
        free = parts.free_joint(model)
        if free is None or not self._floats:
            return start, None
        root = start[model.jnt_qposadr[free] :][:7]
        root[3:] = spatial.quaternion_of(self._upright @ view.root_b_from_a[:3, :3].T)
        if not self._stands:
            root[2] += _LIFT
            return start, None
        forward, _, up = map(tuple, self._upright)
        layout = PolicyLayout(observation=(), action=(), default_pose=pose, forward=forward, up=up)
        try:
            data, floor = starts.started(stage, layout, view, None)
        except CertifyError:
            if not is_hybrid:
                raise
            return start, 0.0  # It lacks the feet of both robots, and will fall through the floor.
        data.qpos[model.jnt_qposadr[free] + 2] += 0.0 if phase.stands else _LIFT
        return data.qpos.copy(), floor


def _control(number: int, column: int, swing: Swing, slope: float, intercept: float) -> _Control:
    to_upper, to_lower = swing.upper - swing.rest, swing.lower - swing.rest
    rest = slope * swing.rest + intercept
    return _Control(number, column, rest, slope * to_upper, slope * to_lower)


def _floats(checked: Checked) -> bool:
    """If only one robot floats, both are held still."""
    pair = checked.alignment.pair
    return all(any(link.type == "free" for link in side.links) for side in (pair.a, pair.b))


def _upright(model: mujoco.MjModel) -> Array:
    """The turn from the base's frame to the world, as the file writes it."""
    return spatial.rotation_of(model.body_quat[parts.base_body(model)])
