"""What a run asks of a policy, and what came of it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from certify.errors import CertifyError
from certify.report.wording import counted
from certify.spatial import Array

COMMAND, SECONDS = (0.5, 0.0, 0.0), 10.0
AXES, UNITS = ("forward", "sideways", "yaw"), ("m/s", "m/s", "rad/s")

#: A robot follows its command if it settles between these shares of it. The published policies
#: that we ran reach 0.66 to 1, and the two G1s still reach 0.55 with their default pose left out.
_FOLLOWING = (0.6, 1.6)


@dataclass(frozen=True)
class Task:
    """`command` is the forward and the sideways speed in m/s, and the rate of yaw in rad/s."""

    command: tuple[float, ...] = COMMAND
    seconds: float = SECONDS

    def __post_init__(self) -> None:
        if len(self.command) != 3 or not all(map(math.isfinite, self.command)):
            raise CertifyError("A command is three numbers: forward speed, sideways speed and yaw.")
        if not 0 < self.seconds < math.inf:
            raise CertifyError("A run must last some seconds.")

    @property
    def direction(self) -> Array:
        """A unit vector along the floor, or about the vertical for a turn on the spot, or zero."""
        forward, sideways, yaw = self.command
        direction = np.array([forward, sideways, 0.0] if forward or sideways else [0.0, 0.0, yaw])
        return np.asarray(direction / (np.linalg.norm(direction) or 1.0))


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A row for each control step, from the start to the end or the fall.

    Attributes:
        qpos: The model's.
        velocities: Forward speed, sideways speed and rate of yaw.
        actions: The network's outputs. There is none for the last state.
        floor: The height of the floor under the start.
    """

    qpos: Array
    velocities: Array
    actions: Array
    floor: float


@dataclass(frozen=True, eq=False)
class Walk:
    """One run from one start. It ends at a fall.

    Attributes:
        seconds: How long it lasted.
        fall: How the robot fell, such as `tipped over`; None if it stayed up.
        velocity: The means of forward speed, sideways speed and rate of yaw, in the base's frame.
        settled: The same means over the second half, once the robot has gathered speed.
        error: The root mean square of each one's gap from the command.
        score: How far it got in the commanded direction, in metres, or in radians for a turn on
            the spot. With a command of zero, it is the seconds that it stayed up.
    """

    seconds: float
    fall: str | None
    velocity: tuple[float, ...]
    settled: tuple[float, ...]
    error: tuple[float, ...]
    score: float
    trajectory: Trajectory | None = None

    @property
    def speed(self) -> float:
        """The mean forward speed."""
        return self.velocity[0]

    @staticmethod
    def of(
        task: Task,
        period: float,
        velocities: Array,
        fall: str | None,
        trajectory: Trajectory | None,
    ) -> Walk:
        seconds = period * (len(velocities) - 1)
        after_steps = velocities[1:] if len(velocities) > 1 else velocities
        mean = after_steps.mean(axis=0)
        error = np.sqrt(np.square(after_steps - task.command).mean(axis=0))
        score = seconds * float(mean @ task.direction) if any(task.command) else seconds
        settled = after_steps[len(after_steps) // 2 :].mean(axis=0)
        means = [tuple(values.tolist()) for values in (mean, settled, error)]
        return Walk(seconds, fall, means[0], means[1], means[2], score, trajectory)


@dataclass(frozen=True, eq=False)
class Walks:
    """Runs of one task from several starts. It is true if the robot fell in none."""

    task: Task
    walks: tuple[Walk, ...]

    def __bool__(self) -> bool:
        return not self.falls

    @property
    def falls(self) -> int:
        return sum(walk.fall is not None for walk in self.walks)

    @property
    def velocity(self) -> tuple[float, ...]:
        """The means of forward speed, sideways speed and rate of yaw, over all the time run."""
        weights = [walk.seconds or 1e-9 for walk in self.walks]
        return tuple(np.average([x.velocity for x in self.walks], axis=0, weights=weights).tolist())

    @property
    def speed(self) -> float:
        """The mean forward speed in the base's frame, in m/s."""
        return self.velocity[0]

    @property
    def follows_command(self) -> bool:
        direction = self.task.direction
        reached = direction @ np.mean([walk.settled for walk in self.walks], axis=0)
        low, high = np.multiply(_FOLLOWING, direction @ self.task.command)
        return bool(not self.falls and low <= reached <= high)

    @property
    def headline(self) -> str:
        """Such as `WALKS: no fall in 4 starts of 10 s; 0.47 m/s forward, of 0.5 commanded`."""
        starts = f"{counted(len(self.walks), 'start')} of {self.task.seconds:g} s"
        if self.falls:
            first = min((walk for walk in self.walks if walk.fall), key=lambda walk: walk.seconds)
            when = f"after {first.seconds:.3g} s"
            return f"FALLS: in {self.falls} of {starts}; the first {first.fall} {when}"
        verdict = "WALKS" if any(self.task.command) else "STANDS"
        if not self.follows_command:
            verdict = "DOES NOT FOLLOW THE COMMAND"
        axis = int(np.abs(self.task.direction).argmax())
        speed = f"{self.velocity[axis]:.2f} {UNITS[axis]} {AXES[axis]}"
        return f"{verdict}: no fall in {starts}; {speed}, of {self.task.command[axis]:g} commanded"
