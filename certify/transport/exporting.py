"""Build a map into an ONNX or TorchScript policy, check the result, and write its layout."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Unpack

import numpy as np

from certify import files, outputs
from certify.core.gauge.correspondence import Correspondence
from certify.errors import FileError
from certify.files import PathLike
from certify.formats.format import Reading, Settings
from certify.transport import carrying, networks, terms, trial
from certify.transport.base_terms import BaseVector
from certify.transport.configs import layout_file, rewriting
from certify.transport.configs.reading import Config, configs_of, documents_of, read_layout
from certify.transport.layout import Change
from certify.transport.networks.annotations import Annotations
from certify.transport.networks.ports import Plan
from certify.transport.policy_layout import PolicyLayout
from certify.transport.simulation.runnable import with_places
from certify.transport.simulation.view import between_bases
from certify.transport.simulation.walk import COMMAND
from certify.transport.source import AnyMap, Source, source_of, with_defaults

#: An export may be off by this much, relative to its largest output. It has single precision.
_ROUNDING = 1e-4

#: A tracking policy gives its reference motion under these names.
_REFERENCE_PORTS = {"joint_pos": terms.JointPositions, "joint_vel": terms.JointVelocities}


@dataclass(frozen=True)
class Exported:
    """What an export did.

    Attributes:
        written: The policy, its layout, and any configurations.
        gap: Its largest gap from the transported original on random inputs.
        carried, kept: The network's other ports, methods and entries: converted, or left alone.
        runs: On A and on B. If there are none, `not_run` says why.
        notes: What was assumed, or could not be done.
    """

    written: tuple[Path, ...]
    gap: float
    carried: tuple[str, ...]
    kept: tuple[str, ...]
    runs: tuple[trial.Outcome, ...]
    not_run: str | None
    notes: tuple[str, ...]


def exported(
    policy: PathLike,
    output: PathLike,
    map: AnyMap,
    configs: Sequence[Config],
    *,
    trained_on: PathLike | None = None,
    robot: PathLike | None = None,
    run: bool = True,
    drop: Collection[str] = (),
    force: bool = False,
    packages: Mapping[str, PathLike] | None = None,
    **reading: Unpack[Reading],
) -> Exported:
    """See `certify.transport.export`."""
    output, kind = Path(output), networks.kind_of(policy)
    _require_same_kind(output, kind)
    with outputs.guard(policy=output, force=force):
        source, settings = source_of(map), Settings(packages or {}, **reading)
        network, documents = networks.load(policy), documents_of(configs_of(configs))
        backend = import_module(f"{networks.__name__}.{kind}_export")
        robot_a = trial.robot_of(source, "a", trained_on, settings)
        robot_b = robot_a if source.is_self_map else trial.robot_of(source, "b", robot, settings)
        a = read_layout(documents, robot_a, network.metadata, policy)
        a = _with_reference_ports(a, backend.ports_of(network))
        if robot_a.description:
            a = with_places(a, robot_a.description.model)
        if robot_a.description and robot_b.description and not trial.reason_not_to_run(a):
            source = between_bases(source, robot_a.description.model, robot_b.description.model)
        source = with_defaults(source, a.defaults)
        _require_settled(source, a)
        b = carrying.carried(trial.with_gains_that_b_lacks(a, robot_a, robot_b, source), source)

        body_on_b = partial(trial.body_on_b, a=robot_a, b=robot_b, source=source)
        plan = _plan(Annotations(Path(policy), source, a, b, body_on_b, drop))
        result, network_b = backend.wrapped(network, a, plan)
        if not result.gap <= _ROUNDING:
            cause = f"its export is off by {result.gap:.2g}. Does it draw random actions?"
            raise FileError(policy, cause)

        runs: tuple[trial.Outcome, ...] = ()
        not_run = trial.reason_not_to_run(a) if run else "that was switched off"
        if not_run is None:
            on_a = trial.tried(network, a, robot_a, a.command or COMMAND, "--trained-on")
            # A slow walk betrays a mistake in a layout that was written by hand. With a framework's
            # own configuration, it only tells of the policy or the robot.
            is_by_hand = any(layout_file.states_the_interface(x) for x in documents)
            trial.require_walking(on_a, _ADVICE_ON_A, must_follow=is_by_hand)
            on_b = trial.tried(network_b, b, robot_b, trial.command_on_b(a, source), "--robot")
            trial.require_walking(on_b, _ADVICE_ON_B if on_a.walks is not None else _ADVICE_ON_A)
            runs = on_a, on_b

        texts = rewriting.rewritten(documents, rewriting.Move(source, a, b, str(output), robot_b))
        notes = [*network.notes, *a.notes, *_notes_on_terms(a, b, source)]
        if texts is None:
            notes.append(
                "the configuration's format cannot state the new layout: use the JSON file"
            )
        beside = {_beside(output, "layout.json"): layout_file.to_text(b)}
        beside |= {_beside(output, Path(path).name): text for path, text in (texts or {}).items()}
        files.write_atomically(output, result.data)
        for path, text in beside.items():
            files.write_atomically(path, text)
    written = output, *beside
    return Exported(written, result.gap, result.carried, result.kept, runs, not_run, tuple(notes))


_ADVICE_ON_A = (
    "The layout does not describe this policy: check the order of the joints, the default pose,"
    " and whether a history is stacked by term or by frame."
)
_ADVICE_ON_B = (
    "It walks on the robot that it was trained on, so the map is wrong or the robots differ."
    " `certify why` finds the difference that matters."
)


def _notes_on_terms(a: PolicyLayout, b: PolicyLayout, source: Source) -> Iterator[str]:
    seen = list(terms.readings(a.observation))
    if source.is_mirror and any(isinstance(term, terms.Untouched) for term in seen):
        yield "the mirror changes no Untouched entry; a GaitClock swaps or negates a gait's phases"
    if any(isinstance(term, BaseVector) and term.frame == "world" for term in seen):
        yield "B too gives a vector in the world's frame; frame_b says that the sides differ"
    if not np.allclose([a.forward, a.up], [b.forward, b.up], atol=1e-3):
        yield "B's base is turned, and commands keep A's axes: the layout's `forward` and `up`"


def _require_same_kind(output: Path, kind: str) -> None:
    suffix = ".onnx" if kind == networks.ONNX else ".pt"
    is_other = output.suffix.lower() in networks.SUFFIXES and networks.kind_of(output) != kind
    if is_other or output.suffix.lower() == ".npz":
        raise FileError(output, f"an export keeps its policy's format. End the name in {suffix}.")


def _beside(output: Path, name: str) -> Path:
    return output.with_name(f"{output.stem}.{name}")


def _with_reference_ports(layout: PolicyLayout, widths: Mapping[str, int]) -> PolicyLayout:
    ports = {
        name: (kind(layout.joints),)
        for name, kind in _REFERENCE_PORTS.items()
        if widths.get(name) == len(layout.joints) and name not in (layout.input, layout.output)
    }
    return replace(layout, ports={**ports, **layout.ports})


def _require_settled(source: Source, layout: PolicyLayout) -> None:
    if not isinstance(source.map, Correspondence):
        return
    groups = layout.observation, layout.action, *layout.ports.values()
    used = [term for group in groups for term in terms.readings(group)]
    names = [name for x in used if isinstance(x, terms.JointTerm) for name in layout.joints_of(x)]
    uses_all = any(isinstance(term, terms.Controls | terms.Sensor) for term in used)
    source.map.require_settled(None if uses_all else names)


def _plan(annotations: Annotations) -> Plan:
    source = annotations.source
    layout = carrying.for_transport(annotations.a, source)
    action = terms.joined(layout.action, source, None)
    observation = terms.joined(layout.observation, source, action)
    ports = {name: terms.joined(group, source, action) for name, group in layout.ports.items()}
    frames = source.map.frames if isinstance(source.map, Correspondence) else None
    turns = [source.world] if source.root is None else [source.world, source.root]
    is_turned = not np.allclose(turns, np.eye(3), atol=1e-6) or source.root_shift.any()
    return Plan(
        annotations.policy,
        Change(observation.inverse(), "observation entries"),
        Change(action, "action entries"),
        {name: Change(entries.inverse(), f"entries of {name}") for name, entries in ports.items()},
        {name: Change(entries, f"entries of {name}") for name, entries in ports.items()},
        annotations,
        frozenset({len(layout.joints), action.sizes[0]}),
        bool(is_turned or (frames and frames.links_move)),
        annotations.dropped,
    )
