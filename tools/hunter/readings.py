"""What another program read from a file, and whether two such readings are the same robot.

The kernel compares them, so this tests our readers and not the kernel. `hunt.py mjcf` tests that.
"""

import pickle
import pkgutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from certify.align.exact import exact
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.kernel.judge import judge
from certify.core.model.invariants import first_differing
from certify.core.model.layers import LAYERS, Feature, Layer
from certify.core.model.mechanism import PART_KINDS
from certify.core.model.part import Ref
from certify.formats import isolated
from certify.formats.assembly.building import described
from certify.formats.assembly.parts import Assembly
from certify.formats.description import Reader
from certify.formats.format import Format, Settings
from certify.formats.pairing import paired
from certify.verdict.deciding import compare, problem_of
from certify.verdict.request import TOLERANCE, Request

#: A gap counts from this share of what it is in.
LARGE = 0.002

ORACLE = Format(
    name="oracle",
    title="The judge",
    features=frozenset({Feature.VELOCITY_LIMITS}),
    unread=(Layer.SENSORS, Layer.OPTIONS),
)


class RefusedError(Exception):
    """The other program does not load the file, or its reading cannot be held against ours."""


class Reading(NamedTuple):
    """`others` are the values that have no place in an assembly, by name, in any order."""

    assembly: Assembly
    others: dict[str, list[float]]


def read_in_this_process():
    """A process for each USD stage would cost twenty times the rest of a hunt."""
    isolated.call = lambda function, *arguments, limits: pkgutil.resolve_name(function)(*arguments)


def proved_map(a, b, layers=LAYERS, tolerance=TOLERANCE):
    """The map that the kernel proves, if any. Only the oracles could then stop a certificate."""
    loaded = paired(a, b, Settings())
    problem = problem_of(loaded, Request.of(layers, tolerance))
    if first_differing(problem.a, problem.b, problem.layers, tolerance):
        return None
    as_written = _as_written(problem.a, problem.b)
    judgement = judge(problem.a, problem.b, as_written, problem.layers, tolerance)
    if not judgement.failures:  # Most pairs are settled by now, which spares the search.
        return judgement.gauge
    attempt = exact(problem)
    if not (attempt and attempt.holds):
        return None
    witness = attempt.pair.witness
    return judge(problem.a, problem.b, witness, problem.layers, tolerance).gauge


def _as_written(a, b):
    """The witness that pairs everything in the order of the files, and changes no convention."""
    witness = Witness({n: LinkMap(n, np.eye(4)) for n in range(min(len(a.links), len(b.links)))})
    for kind in PART_KINDS:
        count = min(len(a.parts(kind)), len(b.parts(kind)))
        witness.parts.update({Ref(kind, n): PartMap(n) for n in range(count)})
    return witness


def kernel_accepts(a, b, layers=LAYERS, tolerance=TOLERANCE):
    return proved_map(a, b, layers, tolerance) is not None


def description_of(reading, path):
    return described(reading.assembly, ORACLE, Reader(Path(path)), Settings())


def difference(a, b, layers=LAYERS):
    """What tells two descriptions apart by a wide margin, in a few words; None if nothing does."""
    if kernel_accepts(a, b, layers, LARGE):
        return None
    request = Request(Request.of(layers, LARGE).layers, LARGE, counterexample=False)
    report = compare(paired(a, b, Settings()), request)
    return report.differences[0].quantity if report.differences else None


def misreading(robot, reading, layers):
    """Where our reading of a file is not the other program's.

    Each program opens a loop at a joint of its own choice, so those files are left out.
    """
    other = description_of(reading, robot.path)
    has_loops = any(
        equality.type in ("connect", "weld")
        for side in (robot, other)
        for equality in side.mechanism.equalities
    )
    if has_loops:
        raise RefusedError("it has a loop")
    if robot.mechanism.unsupported or other.mechanism.unsupported:
        raise RefusedError("it holds physics that is not read")
    if any(name.startswith("shapes of") for name in reading.others):
        layers = [layer for layer in layers if layer != Layer.CONTACT]
    if b"drake:rotor_inertia" in robot.files.text:  # Only Drake reads it, as armature.
        layers = [layer for layer in layers if layer != Layer.PASSIVE]
    return difference(robot, other, layers)


def fault(first, second, paths):
    """What tells two readings apart."""
    if pickle.dumps(first) == pickle.dumps(second):
        return None
    for name in sorted(first.others | second.others):
        a, b = (np.sort(np.abs(side.others.get(name, []))) for side in (first, second))
        if a.shape != b.shape or not np.allclose(a, b, rtol=LARGE, atol=1e-7, equal_nan=True):
            return name
    return difference(*map(description_of, (first, second), paths))
