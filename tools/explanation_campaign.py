"""Edit a published robot's text and disguise it: do the findings point at the edited lines?

python tools/explanation_campaign.py runs/explanations.jsonl --pairs 2000 --data ../shared

Each pair has one to four attributes edited. It is `exact` if the lines that its findings give in
the original file are those lines and no others. A disguise can hide which edit was made, such as
that of one of two twin legs. So a pair is `tied` if its findings give no more lines than were
edited, and editing just those lines of the original makes it equivalent to the copy. A pair is
`restored` if taking all its findings, as `certify.sync` does, makes it equivalent. Run it again
to resume.
"""

import faulthandler
import itertools
import time
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import published
from lxml import etree
from soundness import logs, text_edits

import certify
from certify.align.exact import exact
from certify.core.model.layers import LAYERS
from certify.edit.mending import Choice, mended
from certify.formats.change import KINDS, random_change
from certify.formats.format import URDF, Settings
from certify.formats.load import load
from certify.formats.mjcf import rewriting as mjcf_rewriting
from certify.formats.pairing import paired
from certify.formats.urdf import rewriting as urdf_rewriting
from certify.verdict.deciding import compare, problem_of
from certify.verdict.request import Request

REQUEST = replace(Request(), counterexample=False)

#: TALOS's actuators are in a file of their own, which includes the robot's text.
ROBOTS = [name.replace("talos_position", "talos") for name in (*published.MJCF, *published.URDF)]

#: In seconds. A case reads a robot with its meshes a dozen times, so it gets longer than most.
LONGEST = 600

KEYS = ("exact", "tied", "restored", "error")

original = cache(load)


def edited(robot, edits):
    return load(robot.path, text=text_edits.applied(robot.files.text, edits))


def disguised(description, seed, path):
    """Write a copy with other names, order, axes, zeros and frames."""
    change = random_change(description, KINDS, seed)
    change.bake = seed % 2 == 1
    writer = urdf_rewriting if description.format == URDF else mjcf_rewriting
    path.write_text(writer.rewritten(description, change, path.parent)[0])
    return load(path)


def synced(a, b, alignment):
    """B with every value of A, as `certify.sync` gives it. None unless the kernel then agrees."""
    job = mended(a, b, alignment, Choice(layers=LAYERS), REQUEST, Settings())
    attempt = exact(problem_of(paired(a, job.drafted.description, Settings()), REQUEST))
    return job.drafted.description if attempt and attempt.holds else None


def is_tied(robot, twin, alignment, pointed):
    """Whether an edit of these lines alone turns the original into the twin."""
    result = synced(twin, robot, alignment.inverse())
    if result is None:
        return False
    before, after = (etree.fromstring(x.files.text).iter("*") for x in (robot, result))
    changed = set()
    for old, new in itertools.zip_longest(before, after):
        if old is None or new is None:
            return False
        if old.attrib != new.attrib:
            changed.add(old.sourceline)
    return changed == pointed


def is_felt(robot, edit):
    """Whether an edit changes the mechanism, and leaves a file that loads."""
    try:
        loaded = paired(robot, edited(robot, [edit]), Settings())
    except certify.CertifyError:
        return False
    attempt = exact(problem_of(loaded, replace(REQUEST, tolerance=10 * REQUEST.tolerance)))
    return not (attempt and attempt.holds)


def drawn_edits(robot, random):
    """Each is on a line of its own, and is felt by itself."""
    count, edits = random.integers(1, 5), {}
    for edit in text_edits.at_random(robot.files.text, random):
        if edit.line not in edits and is_felt(robot, edit):
            edits[edit.line] = edit
        if len(edits) == count:
            break
    return list(edits.values())


def lines_pointed_at(report):
    """In A. A part's further values count where they are quoted."""
    values = [*report.differences]
    values += [other for value in report.differences for other in value.others if other.quote_a]
    return {int(value.source_a.rpartition(":")[2]) if value.source_a else 0 for value in values}


def case(seed, folder, robots, with_sync):
    faulthandler.dump_traceback_later(LONGEST, exit=True)
    started = time.process_time()
    robot = original(robots[seed % len(robots)])
    edits = drawn_edits(robot, np.random.default_rng([seed, 26]))
    path = Path(folder, f"b{robot.path.suffix}")
    twin = disguised(edited(robot, edits), seed, path)
    report = compare(paired(robot, twin, Settings()), REQUEST)
    pointed, lines = lines_pointed_at(report), {edit.line for edit in edits}
    row = {
        "robot": robot.path.name,
        "verdict": report.verdict,
        "edits": [str(edit) for edit in edits],
        "missed": [str(edit) for edit in edits if edit.line not in pointed],
        "blamed": sorted(pointed - lines),
        "exact": pointed == lines,
    }
    if pointed != lines and 0 < len(pointed) <= len(lines):
        row["tied"] = is_tied(robot, twin, report.alignment, pointed)
    if with_sync:
        row["restored"] = synced(robot, twin, report.alignment) is not None
    return row | {"seconds": round(time.process_time() - started, 2)}


def main():
    parser = logs.arguments(__doc__, 2000)
    parser.add_argument("--no-sync", action="store_true", help="only look at the lines")
    options = parser.parse_args()
    if options.data is None:
        parser.error("the published robots are needed: give their folder with --data")
    robots = published.robots(options.data.resolve(), ROBOTS)
    found = logs.results(partial(case, robots=robots, with_sync=not options.no_sync), options)
    for seed, row in found.items():
        if not ((row.get("exact") or row.get("tied")) and row.get("restored", True)):
            print(seed, {key: row[key] for key in row if key not in ("edits", "seconds")})
    rows = list(found.values())
    counts = Counter(key for row in rows for key in KEYS if row.get(key))
    counts["exact and restored"] = sum(all(map(row.get, ("exact", "restored"))) for row in rows)
    seconds = sum(row.get("seconds", 0) for row in rows)
    print(f"{len(rows)} pairs in {seconds:.0f} CPU seconds:", dict(counts))


if __name__ == "__main__":
    main()
