"""One seeded pair: write it, check it, and if it is certified let the judge try it."""

import random
from pathlib import Path

import mujoco

import certify
from hunter import mujoco_judge, pinocchio_judge, robots, schema
from hunter.edits import Document, random_edit

#: One pair in this many is of URDFs.
URDF_EVERY = 5

#: An edit that the judge's own parser refuses is drawn again, up to this many times.
TRIES = 20

#: The chance of editing what was just edited: in A, and in the edits that make B of it.
STAY_IN_A, STAY_IN_B = 0.5, 0.7


def _edited(document, draw, judge, stay):
    for _ in range(TRIES):
        other = document.then(random_edit(document, draw, stay))
        if str(other) != str(document) and judge.accepts(str(other)):
            return other
    return document


def documents(seed):
    """A, B and their judge. B has all of A's edits, and one or two more."""
    draw = random.Random(seed)
    if seed % URDF_EVERY:
        a, judge = Document(robots.mjcf(draw), schema.mjcf()), mujoco_judge
    else:
        a, judge = Document(robots.urdf(draw), schema.urdf()), pinocchio_judge
    for _ in range(draw.randint(0, 10 if seed % URDF_EVERY else 2)):
        a = _edited(a, draw, judge, STAY_IN_A)
    b = a
    for _ in range(draw.choice([1, 1, 1, 2])):
        b = _edited(b, draw, judge, STAY_IN_B)
    return a, b, judge


def tried(a, b, judge, folder):
    """The verdict, and what the judge holds against it."""
    paths = Path(folder, "a.xml"), Path(folder, "b.xml")
    for path, document in zip(paths, (a, b), strict=True):
        path.write_text(str(document))
    try:
        report = certify.check(*paths)
    except certify.CertifyError:
        return "refused", None
    fault = judge.fault(paths, report.map) if report else None
    if fault == pinocchio_judge.UNREAD and "not read" in str(report.evidence["checks"]):
        return report.verdict, None  # The certificate says so itself.
    return report.verdict, fault


def shrunk(a, b, judge, folder):
    """The pair without each edit that its fault does not need."""
    shared, last = a.edits, b.edits[len(a.edits) :]
    for edit in reversed(b.edits):
        fewer = [[kept for kept in edits if kept is not edit] for edits in (shared, last)]
        first = Document(a.text, a.schema, fewer[0])
        second = Document(a.text, a.schema, fewer[0] + fewer[1])
        is_valid = all(judge.accepts(str(side)) for side in (first, second))
        if is_valid and tried(first, second, judge, folder)[1]:
            (shared, last), a, b = fewer, first, second
    return a, b


def case(seed, folder):
    mujoco.set_mju_user_warning(lambda _: None)
    a, b, judge = documents(seed)
    verdict, fault = tried(a, b, judge, folder)
    edited = [f"{e.path}@{name}" for e in b.edits[len(a.edits) :] for name in e.attributes]
    row = {"verdict": verdict, "edited": edited}
    if fault:
        a, b = shrunk(a, b, judge, folder)
        words = [f"{e.action} {e.path} {e.attributes}" for e in b.edits]
        words.insert(len(a.edits), "THEN IN B")
        row |= {"fault": fault, "edits": "; ".join(words), "a": str(a), "b": str(b)}
    return row
