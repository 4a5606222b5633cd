"""The law of sync: plant edits in a robot, disguise the result, and sync it back.

python tools/sync_campaign.py COUNT [--first SEED] [ROBOT...]

Without robots, each seed draws a random one. It exits 1 if sync claims a job that it did not do.
"""

import argparse
import collections
import sys
import tempfile
from pathlib import Path

import numpy as np
from lxml import etree
from soundness.trees import random_robot

import certify
from certify.formats.patching import numbers_in

#: Attributes that hold counts, masks or names, or that no layer compares.
UNEDITED = ("name", "class", "group", "rgba", "contype", "conaffinity", "condim", "nsample")

#: Elements that an edit may drop.
DROPPED = (
    "//body/geom | //collision | //mimic | //dynamics | //exclude | /*/actuator/* | /*/equality/*"
)


def planted(text, random):
    """The text with one to four attributes changed or elements dropped."""
    root = etree.fromstring(text.encode())
    places = [
        (element, name)
        for element in root.xpath("//*[not(ancestor-or-self::keyframe)]")
        for name, value in element.items()
        if name not in UNEDITED and numbers_in(value)
    ]
    for _ in range(random.integers(1, 5)):
        droppable = root.xpath(DROPPED)
        if droppable and random.random() < 0.15:
            element = droppable[random.integers(len(droppable))]
            element.getparent().remove(element)
            continue
        element, name = places[random.integers(len(places))]
        numbers = numbers_in(element.get(name))
        place = random.integers(len(numbers))
        numbers[place] = numbers[place] * random.uniform(0.7, 1.3) or random.uniform(0.01, 0.05)
        element.set(name, " ".join(f"{number:.6g}" for number in numbers))
    return etree.tostring(root, encoding="unicode")


def pair_of(seed, robot, folder):
    """A robot and a disguised copy of it, one of which has the edits."""
    text = robot.read_text() if robot else random_robot(seed)
    suffix, random = robot.suffix if robot else ".xml", np.random.default_rng(seed)
    for mesh in robot.parent.glob("*.obj") if robot else ():
        (folder / mesh.name).write_bytes(mesh.read_bytes())
    a, plain, b = (folder / f"{name}{suffix}" for name in ("a", "plain", "b"))
    while True:
        texts = [text, planted(text, random)]
        for path, content in zip((a, plain), texts[:: -1 if seed % 2 else 1], strict=True):
            path.write_text(content)
        try:
            certify.load(a)
            if certify.rewrite(plain, b, seed=seed, force=True):
                return a, b
        except certify.CertifyError:
            continue  # The edits made a file that MuJoCo rejects.


def outcome(seed, robot=None):
    """`synced`, `unchanged`, `incomplete` or `wrong`, and what was left."""
    with tempfile.TemporaryDirectory() as name:
        a, b = pair_of(seed, robot, Path(name))
        result = certify.sync(a, b, in_place=True)
        if not result:
            reasons = [f"{left.what}: {left.reason}" for left in result.left]
            return "incomplete", "; ".join(reasons) or result.report.reason
        if not (result.report and certify.check(a, b)):
            return "wrong", result.report.verdict
        return "synced" if result.diff else "unchanged", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("robots", nargs="*", type=Path)
    parser.add_argument("--first", type=int, default=0)
    arguments, counts = parser.parse_intermixed_args(), collections.Counter()
    for seed in range(arguments.first, arguments.first + arguments.count):
        robot = arguments.robots[seed // 2 % len(arguments.robots)] if arguments.robots else None
        word, detail = outcome(seed, robot)
        counts[word] += 1
        if detail:
            print(f"seed {seed}: {word}: {detail}", flush=True)
    print(dict(counts))
    return int(counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
