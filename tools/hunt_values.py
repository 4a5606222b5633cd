"""Change each value that the published files author, and require that the change is noticed.

python tools/hunt_values.py runs/values.jsonl ../shared [--formats urdf,usd] [--each 3]

A changed file must not be equivalent to the original, unless `hunter/cosmetic.py` lists the value.
An MJCF may also be equivalent if plain MuJoCo, driven hard, shows that the value has no effect.
`--each` tries only so many values of each kind in each file. Run it again to resume. It exits 1 if
a change goes unnoticed or a reader crashes.
"""

import argparse
import json
import random
import sys
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

from hunter import mujoco_judge, readings, values

import certify
from certify.formats.description import quiet_mujoco
from certify.formats.format import MJCF
from certify.formats.load import load
from certify.formats.urdf import meshes


def outcome(original, value):
    try:
        for variant in value.variants():
            changed = variant()
            if (gauge := readings.proved_map(original, changed)) is None:
                return "noticed"
    except certify.CertifyError:
        return "refused"
    except Exception as error:
        return f"CRASHED with {error!r}"
    if original.format == MJCF:
        with quiet_mujoco():
            if not mujoco_judge.fault_of_models(original.model, changed.model, gauge):
                return "no effect in MuJoCo"
    return "UNNOTICED"


def authored(path, format_):
    """The values, and what must be kept alive while they are changed."""
    if format_ != "usd":
        return list(values.of_xml(path, format_)), None
    from pxr import Usd

    stage = Usd.Stage.Open(str(path))
    return list(values.of_usd(path, stage)), stage


def outcomes(path, format_, each, done):
    """Each value of a file with what became of it. `done` has the outcomes of an earlier run."""
    try:
        original = load(path)
    except certify.CertifyError:
        return  # A fragment.
    if not readings.kernel_accepts(original, original):
        print(f"{path} is not equivalent to itself, and is left out")
        return
    found, _stage = authored(path, format_)
    random.Random(0).shuffle(found)
    tried = Counter()
    for value in found:
        key = f"{path} {value.place} {value.kind}"
        tried[value.kind] += not value.excuse
        if value.excuse:
            yield key, value.kind, "listed"
        elif each and tried[value.kind] > each and key not in done:
            yield key, value.kind, "not tried"
        else:
            yield key, value.kind, done.get(key) or outcome(original, value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--formats", default=",".join(values.PATTERNS))
    parser.add_argument("--each", type=int, default=0)
    options = parser.parse_args()
    readings.read_in_this_process()
    meshes.surface = lru_cache(maxsize=64)(meshes.surface)
    options.log.parent.mkdir(parents=True, exist_ok=True)
    faults = defaultdict(list)
    with options.log.open("a+") as log:
        log.seek(0)
        done = dict(json.loads(line) for line in log if line.endswith("]\n"))
        log.write("\n")
        for format_ in options.formats.split(","):
            counts, paths = Counter(), values.published(options.shared, format_)
            for path in paths:
                for key, kind, result in outcomes(path, format_, options.each, done):
                    counts[result] += 1
                    if result not in ("listed", "not tried") and key not in done:
                        print(json.dumps([key, result]), file=log, flush=True)
                    if result.startswith(("UNNOTICED", "CRASHED")):
                        faults[format_, kind, result].append(key.split()[1])
            print(f"{format_}: {len(paths)} files, {counts.total()} values: {dict(counts)}")
    for (format_, kind, result), places in sorted(faults.items()):
        print(f"{result}: {format_} {kind}, {len(places)} times, as at {places[0]}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
