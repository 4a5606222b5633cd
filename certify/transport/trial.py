"""The robots of an export, and its check: the policy must walk on A, and its export on B."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from certify.core.gauge.correspondence import Correspondence
from certify.errors import CertifyError, FileError
from certify.files import PathLike
from certify.formats.description import Description
from certify.formats.format import Settings, engine_and_file
from certify.report.wording import some
from certify.transport import base_terms
from certify.transport.configs.context import Context
from certify.transport.layout import Change
from certify.transport.networks import Network
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation import parts
from certify.transport.simulation.runnable import UnrunnableError, require_measurable, runnable
from certify.transport.simulation.servos import NoGainsError, servos_in
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.walk import COMMAND, Task, Walks
from certify.transport.simulation.walker import Walker
from certify.transport.source import Source
from certify.transport.terms import readings

#: A wrong layout makes a robot fall within two seconds, so short runs do.
_STARTS, _SECONDS = 2, 5.0


class FailedRunError(CertifyError):
    """A policy that falls, or does not follow its command, in the check of an export."""


def robot_of(source: Source, side: str, given: PathLike | None, settings: Settings) -> Context:
    """Robot `a` or `b` of a map, with its file if that is given or lies where the map says."""
    entries = source.entries("joints")
    if side == "a":
        places = {block.a: block.start_a for block in entries.blocks}
        places |= {name: extra.place for name, extra in entries.only_a}
    else:
        places = {block.b: block.start_b for block in entries.blocks}
        places |= {name: extra.place for name, extra in entries.only_b}
    joints = tuple(sorted(places, key=places.__getitem__))
    label = f"robot {side.upper()}"
    if isinstance(source.map, Correspondence):
        label = getattr(source.map, side).path
    path = given or _beside_the_map(label, source)
    if path is None:
        return Context(label, joints)
    try:
        description = load_floating(path, settings)
    except FileError:
        if given:
            raise
        return Context(label, joints)
    if lacking := [name for name in joints if name not in Context.of(description).joints]:
        raise FileError(
            path, f"has no joint {some(lacking)}, so it is not this map's robot {side.upper()}."
        )
    return Context(description.label, joints, description)


def _beside_the_map(label: str, source: Source) -> Path | None:
    """A map holds its robots' paths as they were typed."""
    if not isinstance(source.map, Correspondence):
        return None
    file = engine_and_file(label)[1]
    places = [file, Path(source.map.saved_as or "").parent / file]
    is_list = file.suffix.lower() in (".txt", ".json", ".csv")
    return None if is_list else next(filter(os.path.isfile, places), None)


def body_on_b(name: str, a: Context, b: Context, source: Source) -> str | None:
    """The body that the same joint carries, or the base, or else one of the same name."""
    pairs = {block.a: block.b for block in source.entries("joints").blocks}
    if a.description is None or b.description is None:
        return name if all(joint == partner for joint, partner in pairs.items()) else None
    model_a, model_b = a.description.model, b.description.model
    if model_a.body(parts.base_body(model_a)).name == name:
        return str(model_b.body(parts.base_body(model_b)).name)
    for joint, partner in pairs.items():
        if model_a.body(model_a.joint(joint).bodyid[0]).name == name:
            return str(model_b.body(model_b.joint(partner).bodyid[0]).name)
    return name if name in [body.name for body in b.description.mechanism.bodies] else None


def with_gains_that_b_lacks(
    layout: PolicyLayout, a: Context, b: Context, source: Source
) -> PolicyLayout:
    """A policy without gains of its own relies on the servos in A's file, which B's may lack."""
    if a.description is None or b.description is None:
        return layout
    in_a, in_b = servos_in(a.description.model), servos_in(b.description.model)
    pairs = {block.a: block.b for block in source.entries("joints").blocks}
    lost = [x for x in layout.driven if x in in_a and x in pairs and pairs[x] not in in_b]
    stiffness = {name: in_a[name][0] for name in lost} | dict(layout.stiffness)
    damping = {name: in_a[name][1] for name in lost} | dict(layout.damping)
    return replace(layout, stiffness=stiffness, damping=damping)


def reason_not_to_run(layout: PolicyLayout) -> str | None:
    terms = list(readings(layout.observation))
    try:
        require_measurable(layout.observation)
    except UnrunnableError as error:
        return error.cause
    if not any(isinstance(term, base_terms.Command) for term in terms):
        return "it takes no walking command"
    if layout.period is None and not any(isinstance(x, base_terms.BaseVector) for x in terms):
        return "its layout lacks the control period"
    return None


@dataclass(frozen=True)
class Outcome:
    """The runs on one robot, or the reason why there were none."""

    robot: str
    walks: Walks | None = None
    reason: str = ""

    def __str__(self) -> str:
        return f"not run: {self.reason}" if self.walks is None else self.walks.headline


def command_on_b(layout: PolicyLayout, source: Source) -> tuple[float, ...]:
    command = layout.command or COMMAND
    if base_terms.tilts_the_base(source):
        return command
    return tuple(Change(base_terms.Command().layout(source, None), "commands")(command).tolist())


def tried(
    network: Network, layout: PolicyLayout, robot: Context, command: Sequence[float], flag: str
) -> Outcome:
    """`flag` is the option that names this robot's file."""
    if robot.description is None:
        return Outcome(robot.label, reason=f"{robot.label} could not be read; name it with {flag}")
    try:
        walker = _walker(network, layout, robot.description)
    except UnrunnableError as error:
        return Outcome(robot.label, reason=error.cause)
    except NoGainsError:
        return Outcome(robot.label, reason="neither the layout nor the file has servo gains")
    task = Task(tuple(command), _SECONDS)
    walks = Walks(task, tuple(walker.walk(task, seed) for seed in range(_STARTS)))
    return Outcome(robot.label, walks)


def _walker(network: Network, layout: PolicyLayout, description: Description) -> Walker:
    return Walker(staged(description), network, runnable(layout, description))


def require_walking(outcome: Outcome, advice: str, must_follow: bool = False) -> None:
    walks = outcome.walks
    if walks is not None and (walks.falls or (must_follow and not walks.follows_command)):
        raise FailedRunError(
            f"{outcome}\nThat is on {outcome.robot}. {advice}\nNothing was written. To export it"
            " as it is, add --no-run."
        )
