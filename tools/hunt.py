"""Hunt for false certificates, by editing the text of files and asking other programs.

python tools/hunt.py runs/hunt.jsonl --pairs 100000 [--format usd] [--keep FOLDER] 2> /dev/null

MuJoCo judges MJCF, Pinocchio URDF, Newton USD, and libsdformat SDFormat. The last two must be
installed, as `hunter/newton_judge.py` and `hunter/sdformat_judge.py` say. Run it again to resume.
It exits 1 on a fault or a crash. The judges print their complaints to standard error.
"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

from hunter import families, pairs, schema
from soundness import logs

SUFFIXES = {"mjcf+urdf": ".xml", "usd": ".usda", "sdf": ".sdf"}


def print_coverage(rows, format_):
    reached = {name for row in rows if row.get("verdict") != "refused" for name in row["edited"]}
    if format_ in families.JUDGES:
        print(f"{len(reached)} different properties or elements were edited")
        return
    for name, root in (("MJCF", schema.mjcf()), ("URDF", schema.urdf())):
        every = {f"{tag.path}@{attribute}" for tag in root.walk() for attribute in tag.attributes}
        missed = Counter(entry.split("/")[0].split("@")[0] for entry in every - reached)
        print(f"{name}: {len(every & reached)} of {len(every)} attributes; missed {dict(missed)}")


def main():
    parser = logs.arguments(__doc__, 100_000)
    parser.add_argument("--format", choices=SUFFIXES, default="mjcf+urdf")
    parser.add_argument("--keep", type=Path, help="write each shrunk pair into this folder")
    options = parser.parse_args()
    in_families = options.format in families.JUDGES
    found = logs.results(
        partial(families.case, options.format) if in_families else pairs.case, options
    )
    bad = {seed: row for seed, row in found.items() if "fault" in row or "error" in row}
    for seed, row in bad.items():
        print(seed, row.get("error") or f"{row['fault']}: {row['edits']}")
        if options.keep and "fault" in row:
            (folder := options.keep / str(seed)).mkdir(parents=True, exist_ok=True)
            for side in "ab":
                (folder / f"{side}{SUFFIXES[options.format]}").write_text(row[side])
    print(dict(Counter(row.get("verdict", "crashed") for row in found.values())))
    print_coverage([row for row in found.values() if "edited" in row], options.format)
    sys.exit(bool(bad))


if __name__ == "__main__":
    main()
