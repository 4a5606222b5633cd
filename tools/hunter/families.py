"""One seeded pair of USD stages or SDFormat models, judged by another program's reading of both.

Pairs come in families that share A, so that most of the time goes into the files that differ.
"""

import random
import tempfile
from functools import lru_cache
from importlib import import_module
from pathlib import Path

import certify
from certify.formats.load import load
from hunter import readings

FAMILY = 50
TRIES = 10

#: For one SDFormat pair in this many, our reading of B is also held against the judge's. A USD
#: stage has its second reader in every check, and Newton departs from USD's rules too often.
READ_EVERY = 8

JUDGES = {"usd": "newton_judge", "sdf": "sdformat_judge"}


class Hunt:
    """The edits and the judge of one format, and a folder to write its files into."""

    def __init__(self, format_, folder):
        self.edits = import_module(f"hunter.{format_}_edits")
        self.judge = import_module(f"hunter.{JUDGES[format_]}")
        self.folder, self.count = folder, 0

    def written(self, text, edits):
        """Each file gets a new name, since USD keeps open layers by their paths."""
        self.count += 1
        path = Path(self.folder, f"{self.count}{self.edits.SUFFIX}")
        path.write_text(self.edits.applied(text, edits))
        return path

    def reading(self, path):
        try:
            return self.judge.read(path)
        except readings.RefusedError:
            return None

    def is_certifiable(self, path):
        try:
            robot = load(path)
        except certify.CertifyError:
            return False
        return readings.kernel_accepts(robot, robot) and self.reading(path) is not None

    def tried(self, path_a, path_b, robot_a=None, reading_a=None):
        """What became of a pair, and what the judge holds against it if it is certified."""
        try:
            if not readings.kernel_accepts(robot_a or load(path_a), load(path_b)):
                return "not equivalent", None
        except certify.CertifyError:
            return "refused", None
        both = reading_a or self.reading(path_a), self.reading(path_b)
        if None in both:
            return "equivalent, and the judge refuses it", None
        try:
            fault = readings.fault(*both, (path_a, path_b))
        except certify.CertifyError:
            return "equivalent, and the judge's reading is no robot", None
        if fault and not certify.check(path_a, path_b):
            return "not equivalent", None
        return "equivalent", fault

    def misread(self, path):
        """Where the judge reads a file otherwise than we do, if both read it."""
        try:
            reading = self.judge.read(path)
            return readings.misreading(load(path), reading, self.judge.LAYERS)
        except (certify.CertifyError, readings.RefusedError):
            return None

    def shrunk(self, text, shared, last, fails):
        """Without each edit that is not needed for `fails` to hold of the two files."""
        for edit in [*reversed(last), *reversed(shared)]:
            fewer = [[kept for kept in edits if kept is not edit] for edits in (shared, last)]
            paths = self.written(text, fewer[0]), self.written(text, fewer[0] + fewer[1])
            if fails(*paths):
                shared, last = fewer
        return shared, last


@lru_cache(maxsize=2)
def _first(format_, family):
    """A robot's text, the edits that make A of it, and both readings of A."""
    draw = random.Random(f"{format_} {family}")
    folder = tempfile.TemporaryDirectory()
    hunt = Hunt(format_, folder.name)
    text, edits = hunt.edits.robot(draw), []
    for _ in range(draw.randint(0, 8)):
        edit = hunt.edits.random_edit(hunt.edits.applied(text, edits), draw)
        if hunt.is_certifiable(hunt.written(text, [*edits, edit])):
            edits.append(edit)
    path = hunt.written(text, edits)
    return text, edits, path, load(path), hunt.reading(path), folder


def case(format_, seed, folder):
    readings.read_in_this_process()
    text, shared, path_a, robot_a, reading_a, _ = _first(format_, seed // FAMILY)
    hunt, draw, last = Hunt(format_, folder), random.Random(seed), []
    wanted, current = draw.choice([1, 1, 1, 2]), path_a.read_text()
    for _ in range(TRIES):
        edit = hunt.edits.random_edit(current, draw)
        if (changed := hunt.edits.applied(current, [edit])) != current:
            last, current = [*last, edit], changed
        if len(last) == wanted:
            break
    path_b = hunt.written(text, shared + last)
    verdict, fault = hunt.tried(path_a, path_b, robot_a, reading_a)
    row = {"verdict": verdict, "edited": [edit.subject for edit in last]}
    if fault:
        shared, last = hunt.shrunk(text, shared, last, lambda a, b: hunt.tried(a, b)[1])
    elif format_ == "sdf" and seed % READ_EVERY == 0 and (quantity := hunt.misread(path_b)):
        fault = f"the judge reads B's {quantity} otherwise"
        shared, last = hunt.shrunk(text, shared, last, lambda _, b: hunt.misread(b))
    if fault:
        row |= {"a": hunt.edits.applied(text, shared), "b": hunt.edits.applied(text, shared + last)}
        row |= {"fault": fault, "edits": "; ".join(map(str, [*shared, "THEN IN B", *last]))}
    return row
