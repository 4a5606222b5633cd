"""Sync pairs of files by different authors, and let Pinocchio and MuJoCo judge the results.

python tools/sync_pairs.py TABLE [--root FOLDER] [--both] [--time] [NAME...]

TABLE is as for `real_pairs.py`. B is synced to A, and with `--both` also A to B. Pairs with extra
joints are listed, and not counted. It exits 1 if a result misses the four basic layers.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mass_matrices import mass_matrix_gap

import certify

BASIC = ("kinematics", "inertia", "limits", "passive")


def seconds(*arguments):
    """How long a command takes, as a user waits for it."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "certify", *arguments], capture_output=True, check=False)
    return time.perf_counter() - start


def synced(a, b, folder, is_timed):
    """One line on a pair, and whether it agrees on the basic layers and on all that B can state."""
    out = folder / b.name
    result = certify.sync(a, b, out)
    unstatable = [left for left in result.left if "cannot state" in left.reason]
    differing = {
        difference.layer
        for difference in result.report.differences
        if difference.quantity not in {left.what for left in unstatable}
    }
    is_basic, is_whole = not differing & set(BASIC), not differing
    if result.report.verdict == "undecided":
        is_basic, is_whole = bool(certify.check(a, out, only=BASIC)), False
    changed = sum(line[:1] in "+-" for line in result.diff.splitlines()[2:])
    words = [f"{changed} lines of diff, {result.report.verdict}"]
    if is_timed:
        of_check = seconds("check", a, b, "--no-certificate")
        of_sync = seconds("sync", a, b, "-o", folder / f"timed{b.suffix}")
        words.append(f"{of_sync / of_check:.1f} times check's {of_check:.1f} s")
    if certify.sync(a, out).diff:
        words.append("A SECOND SYNC CHANGES IT")
    if not any(result.extra_joints):
        words.append(f"mass matrices differ by {mass_matrix_gap(a, out, result.report)}")
    words += [f"\n    left: {x.what} of {len(x.parts)}: {x.reason}" for x in result.left]
    return "; ".join(words), None if any(result.extra_joints) else (is_basic, is_whole)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--root", type=Path)
    parser.add_argument("--both", action="store_true")
    parser.add_argument("--time", action="store_true", help="Also time both commands.")
    arguments = parser.parse_intermixed_args()
    root, outcomes = arguments.root or arguments.table.parent, []
    for name, pair in json.loads(arguments.table.read_text()).items():
        if arguments.names and name not in arguments.names:
            continue
        ways = [("a", "b"), ("b", "a")] if arguments.both else [("a", "b")]
        for source, target in ways:
            with tempfile.TemporaryDirectory() as folder:
                files = root / pair[source], root / pair[target]
                line, outcome = synced(*files, Path(folder), arguments.time)
            print(f"{name}, {source} into {target}: {line}", flush=True)
            if outcome:
                outcomes.append(outcome)
    basic, whole = (sum(outcome[place] for outcome in outcomes) for place in (0, 1))
    print(f"Of {len(outcomes)}, {basic} agree on {', '.join(BASIC)}, and {whole} on every layer.")
    return int(basic < len(outcomes))


if __name__ == "__main__":
    sys.exit(main())
