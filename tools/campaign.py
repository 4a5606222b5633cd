"""The soundness campaign: gauged pairs must be certified, and edited pairs never.

python tools/campaign.py runs/campaign.jsonl --pairs 20000 --data ../shared

Run it again to resume. It exits 1 on any false verdict.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import published
from soundness import cases

from certify.workers import spread


def run_seed(robots, seed):
    with tempfile.TemporaryDirectory() as folder:
        try:
            return cases.both_cases(seed, folder, robots)
        except Exception as error:
            return failed(seed, error)


def failed(seed, error):
    return [
        {"sort": "gauged", "seed": seed, "field": "", "verdict": "error", "detail": repr(error)}
    ]


def summary(rows):
    """Print the tallies and every case that went wrong. Returns whether any verdict was false."""
    for sort in ("gauged", "edited"):
        own = [row for row in rows if row["sort"] == sort]
        print(f"{sort}: {len(own)} pairs, {dict(Counter(row['verdict'] for row in own))}")
    named = [row for row in rows if "named" in row]
    print(f"first finding names the edit: {sum(row['named'] for row in named)} of {len(named)}")
    print(f"exactly one finding: {sum(row['findings'] == 1 for row in named)} of {len(named)}")
    print(f"fields edited: {len({row['field'] for row in rows if row['sort'] == 'edited'})}")
    expected = {"gauged": "equivalent", "edited": "different"}
    odd = [row for row in rows if row["verdict"] != expected[row["sort"]]]
    for row in odd + [row for row in named if not row["named"] and row not in odd]:
        print(*(row[key] for key in ("sort", "seed", "field", "verdict", "detail")))
    return any(row["verdict"] != "undecided" for row in odd)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--pairs", type=int, default=20000, help="of each sort")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--data", type=Path, help="the folder with robots/ and unimals_100/")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    robots = (
        published.robots(options.data) + published.unimals(options.data)[::15]
        if options.data
        else []
    )
    options.log.parent.mkdir(parents=True, exist_ok=True)
    with options.log.open("a+") as log:
        log.seek(0)
        rows = [row for line in log if line.endswith("]\n") for row in json.loads(line)]
        seeds = set(range(options.first, options.first + options.pairs)) - {
            row["seed"] for row in rows
        }
        log.write("\n")
        for seed, found in spread(partial(run_seed, robots), sorted(seeds), options.jobs):
            found = failed(seed, found) if isinstance(found, Exception) else found
            rows += found
            print(json.dumps(found), file=log, flush=True)
    sys.exit(summary(rows))


if __name__ == "__main__":
    main()
