"""Lint published robots, and hold each fault against its label in `lint_labels.json`.

python tools/lint_survey.py FOLDER...

A label is `true`, `pedantic` (so written, but harmless) or `false`. They are model-labelled, from
the lines that each fault names. Identical files count once, and so does a fault that several
variants of one robot share. It prints the faults that have no label yet.
"""

import hashlib
import json
import re
import sys
from collections import Counter
from pathlib import Path

import certify

LABELS = Path(__file__).with_name("lint_labels.json")

#: Generated families, the probes that we wrote, and scenes that repeat their robot.
_LEFT_OUT = ("modular_pybullet", "unimals", "probe", "scene", "package.xml")


def robots(folders):
    seen = set()
    for folder in folders:
        for path in sorted(Path(folder).rglob("*")):
            is_left_out = any(word in str(path.relative_to(folder)) for word in _LEFT_OUT)
            if path.suffix in (".urdf", ".xml", ".sdf") and not is_left_out:
                digest = hashlib.sha256(path.read_bytes()).digest()
                if digest not in seen:
                    seen.add(digest)
                    yield path


def key_of(fault):
    """Variants of a robot have the same names and numbers, on other lines."""
    message = re.sub(r" \(\S+:\d+\)", "", fault.message)
    return f"{fault.rule} {fault.part} {hashlib.sha256(message.encode()).hexdigest()[:6]}"


def main():
    labels, found, files = json.loads(LABELS.read_text()), {}, 0
    for path in robots(sys.argv[1:]):
        try:
            faults = certify.lint(path)
        except certify.CertifyError:
            continue
        files += 1
        for fault in faults:
            found.setdefault(key_of(fault), fault)
    for key, fault in found.items():
        if key not in labels:
            print(f"{key} | {fault.source} | {fault.message}")
    counts = Counter(labels.get(key, "unlabelled") for key in found)
    print(f"{files} files, {len(found)} faults: {dict(counts)}")


if __name__ == "__main__":
    main()
