"""`certify.run`: does a velocity-commanded legged policy walk on this robot?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from certify import files, outputs
from certify.bench.walking import Trained, trained
from certify.errors import CertifyError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.formats.format import Reading, Settings
from certify.report.wording import some
from certify.transport import mapping
from certify.transport.configs.reading import Config, configs_of
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.view import View, between_bases
from certify.transport.simulation.walk import SECONDS, Walks
from certify.transport.simulation.walker import Walker
from certify.transport.source import source_of

FORMAT = "certify.run/1"

_MOST_STARTS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Walks):
    """What `certify.run` returns. It is true if the robot fell from no start.

    Attributes:
        supplied: What was added to the robot's file.
        notes: What was assumed about the policy, or is not simulated.
    """

    robot: str
    policy: str
    trained_on: str | None
    supplied: tuple[str, ...]
    notes: tuple[str, ...]

    def to_json(self) -> Json:
        """As in `schemas/run-v1.json`."""
        return {
            "format": FORMAT,
            "robot": self.robot,
            "policy": self.policy,
            "trainedOn": self.trained_on,
            "command": list(self.task.command),
            "seconds": self.task.seconds,
            "starts": len(self.walks),
            "falls": self.falls,
            "speed": self.speed,
            "velocity": list(self.velocity),
            "followsCommand": self.follows_command,
            "walks": [
                {
                    "seconds": round(walk.seconds, 9),
                    "fall": walk.fall,
                    "velocity": list(walk.velocity),
                    "error": list(walk.error),
                }
                for walk in self.walks
            ],
            "supplied": list(self.supplied),
            "notes": list(self.notes),
        }


def run(
    robot: PathLike,
    policy: PathLike,
    config: Config | Sequence[Config] = (),
    *,
    trained_on: PathLike | None = None,
    command: Sequence[float] | None = None,
    seconds: float = SECONDS,
    starts: int = 4,
    seed: int = 0,
    html: PathLike | None = None,
    match: str = "auto",
    map: PathLike | Json | None = None,
    packages: Mapping[str, PathLike] | None = None,
    **reading: Unpack[Reading],
) -> Run:
    """Run a policy in MuJoCo from several starts, and report its falls and its speed.

    Args:
        policy: An ONNX or TorchScript file.
        config: The files that its training framework wrote, layouts of ours, or both.
        trained_on: The robot that the configuration refers to, if that is another file.
        command: Forward speed, sideways speed and rate of yaw. By default 0.5 m/s forward, unless
            the configuration has a command.
        seed: The first start's.
        html: Write a page that replays the run.
        match, map, packages, reading: As in `check`.
    """
    if not 1 <= starts <= _MOST_STARTS:
        raise CertifyError(f"A run takes from 1 to {_MOST_STARTS:,} starts.")
    if trained_on is None and map is not None:
        raise CertifyError("--map pairs the joints of two robots, so it needs --trained-on.")
    with outputs.guard(page=html):
        settings = Settings(packages or {}, "floating", **reading)
        description = load_floating(robot, settings)
        original = description if trained_on is None else load_floating(trained_on, settings)
        made = trained(policy, configs_of(config), original)
        view, notes = None, list(made.notes)
        if trained_on is not None:
            found = mapping.map(
                trained_on,
                robot,
                match=match,
                map=map,
                packages=packages,
                base="floating",
                **reading,
            )
            view = View.through(between_bases(source_of(found), original.model, description.model))
            notes += _notes_on_map(made, view, found.guesses)
        walker = Walker(staged(description), made.policy, made.layout, view)
        task = made.task(command, seconds)
        numbers = range(seed, seed + starts)
        result = Run(
            task=task,
            walks=tuple(walker.walk(task, number, record=html is not None) for number in numbers),
            robot=description.label,
            policy=str(policy),
            trained_on=None if trained_on is None else original.label,
            supplied=walker.supplied,
            notes=tuple(notes),
        )
        if html is not None:
            _write_page(html, result, description, walker)
    return result


def _notes_on_map(made: Trained, view: View, guesses: Mapping[str, object]) -> list[str]:
    driven, notes = made.layout.driven, []
    if lost := [name for name in driven if name not in view.joints]:
        notes.append(f"the robot lacks {some(lost)}, which the policy sees in its default pose")
    if guessed := [name for name in driven if name in guesses]:
        notes.append(f"the map guesses a sign or a zero at {some(guessed)}; settle it with --map")
    return notes


def _write_page(path: PathLike, result: Run, description: Description, walker: Walker) -> None:
    from certify.bench import replay

    lane = replay.Lane.of(Path(description.label).name, description, walker, result.walks)
    facts = {"Supplied": result.supplied, "Assumed": result.notes}
    subtitle = f"{result.policy} on {result.robot}"
    files.write_atomically(path, replay.page(result.headline, subtitle, [lane], result.task, facts))
