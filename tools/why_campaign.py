"""Plant harmful and harmless changes in disguised robots, and see whether `why` tells them apart.

python tools/why_campaign.py ../shared OUT [--one 60] [--two 10] [--none 40]

Each trial is a line of OUT/trials.jsonl, so a campaign that was stopped goes on where it was.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from causes.changes import KINDS, Site
from causes.robots import POLICIES, disguised

import certify
from certify.errors import CertifyError
from certify.formats.compiled import versions

SECONDS, HARMLESS_CHANGES, DISGUISES = 5.0, 5, 2

#: The starts that confirm a change. `why` uses others.
SEEDS = (100, 101)

#: A harmful change loses this share of the distance from each start. Harmless ones, all five
#: together, change it by less than the second.
HARMFUL, HARMLESS = 0.3, 0.03

#: A cause is on the planted part if it names that among no more than this many.
MOST_PARTS = 3

_ON_A_LEG = re.compile("hip|thigh|calf|knee|ankle|HAA|HFE|KFE")


class Change(NamedTuple):
    kind: str
    joint: str
    direction: list[float]
    strength: float


class Trial:
    def __init__(self, robot, random):
        self.robot, self.random = robot, random
        self.clean = mujoco.MjSpec.from_file(str(robot.b))
        self.model = self.clean.compile()
        self.distances = np.array(robot.distances(self.model, SECONDS, SEEDS))

    def drawn(self, kind, strength):
        joints = [name for name in self.robot.made.layout.driven if _ON_A_LEG.search(name)]
        direction = self.random.normal(size=3)
        direction /= np.linalg.norm(direction)
        return Change(kind, str(self.random.choice(joints)), direction.tolist(), strength)

    def planted(self, changes):
        """The robot with these changes, and the part that each is on."""
        spec, parts = self.clean.copy(), []
        for change in changes:
            joint = self.robot.view.joints[change.joint]
            position = joint.sign * self.robot.made.layout.default_pose[change.joint] + joint.offset
            site = Site(spec, self.model, joint.b, position, np.array(change.direction))
            parts.append(KINDS[change.kind].plant(site, change.strength))
        return spec, parts

    def losses(self, changes):
        """Start by start, as they are needed. NaN if these changes cannot be made here."""
        try:
            model = self.planted(changes)[0].compile()
            for seed, distance in zip(SEEDS, self.distances, strict=True):
                yield 1 - self.robot.distances(model, SECONDS, [seed])[0] / distance
        except (ValueError, IndexError, CertifyError):
            yield np.nan

    def harms(self, changes):
        return all(loss >= HARMFUL for loss in self.losses(changes))

    def harmful(self, kinds, earlier):
        """The first of these kinds that can do harm here, at the least strength that does.

        It must not undo the harm of an earlier change.
        """
        for kind in kinds:
            change = self.drawn(kind, 1.0)
            for strength in (1.0, 2.0, 4.0, 8.0):
                change = change._replace(strength=strength)
                if self.harms([change]) and (not earlier or self.harms([*earlier, change])):
                    return change
        raise RuntimeError("No change is harmful.")

    def harmless(self, harmful):
        """They may be of a harmful one's kind, but not on its part."""
        taken = set(zip((x.kind for x in harmful), self.planted(harmful)[1], strict=True))
        while True:
            kinds = self.random.choice(list(KINDS), HARMLESS_CHANGES, replace=False).tolist()
            changes = [self.drawn(kind, self.random.uniform(0.005, 0.03)) for kind in kinds]
            if not all(abs(loss) <= HARMLESS for loss in self.losses(changes)):
                continue
            is_apart = not taken & set(zip(kinds, self.planted(changes)[1], strict=True))
            if is_apart and (not harmful or self.harms([*changes, *harmful])):
                return changes


def is_right(cause, kind, part):
    on_part = not part or (part in cause.parts and len(cause.parts) <= MOST_PARTS)
    is_quantity = any(word in cause.quantity for word in kind.words)
    return cause.layer == kind.layer and is_quantity and on_part


def run_trial(shared, folder, count, number):
    """`count` changes are harmful."""
    name = list(POLICIES)[number % len(POLICIES)]
    robot = disguised(shared, folder, name, number // len(POLICIES) % DISGUISES)
    trial = Trial(robot, np.random.default_rng([count, number]))
    kinds = [kind for kind in KINDS if kind != "iterations"]
    harmful = []
    for _ in range(count):
        order = trial.random.permutation(kinds).tolist()
        harmful.append(trial.harmful(order, harmful))
        kinds.remove(harmful[-1].kind)
    harmless = trial.harmless(harmful)
    spec, parts = trial.planted([*harmless, *harmful])
    spec.compile()
    path = folder / f"trial_{count}_{number}.xml"
    path.write_text(versions.to_xml(spec))

    began = time.process_time()
    answer = certify.why(robot.a, path, robot.made.policy, robot.configs, seconds=SECONDS, jobs=1)
    planted = [
        (KINDS[x.kind], part) for x, part in zip(harmful, parts[len(harmless) :], strict=True)
    ]
    first = answer.causes[:count]
    found = all(any(is_right(cause, *change) for cause in first) for change in planted)
    return {
        "count": count,
        "number": number,
        "robot": name,
        "harmful": [
            [x.kind, x.strength, part] for x, (_, part) in zip(harmful, planted, strict=True)
        ],
        "harmless": [change.kind for change in harmless],
        "right": found if count else not answer.causes,
        "verdict": answer.verdict,
        "causes": [[x.layer, x.quantity, x.parts, round(x.share, 2)] for x in answer.causes],
        "findings": len(answer.report.findings),
        "runs": answer.runs,
        "cpu": round(time.process_time() - began, 1),
    }


def summary(trials):
    for count, label in ((1, "one cause"), (2, "two causes"), (0, "harmless only")):
        some = [trial for trial in trials if trial["count"] == count]
        print(f"{label}: {sum(trial['right'] for trial in some)} of {len(some)} right")
        layers = Counter(KINDS[x[0]].layer for trial in some for x in trial["harmful"])
        print(f"  planted: {dict(layers)}; robots: {dict(Counter(x['robot'] for x in some))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("out", type=Path)
    for option, default in (("--one", 60), ("--two", 10), ("--none", 40)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--part", default="1/1", help="such as 2/3, for the second of 3 processes")
    given = parser.parse_args()
    given.out.mkdir(exist_ok=True)
    log = given.out / "trials.jsonl"
    log.touch()
    trials = [json.loads(line) for line in log.read_text().splitlines()]
    done = {(trial["count"], trial["number"]) for trial in trials}
    sizes = {1: given.one, 2: given.two, 0: given.none}
    wanted = [(count, number) for count, size in sizes.items() for number in range(size)]
    part, parts = map(int, given.part.split("/"))
    for count, number in sorted(wanted, key=lambda entry: entry[1] / sizes[entry[0]]):
        if (count, number) not in done and number % parts == part - 1:
            trials.append(run_trial(given.shared.resolve(), given.out.resolve(), count, number))
            with log.open("a") as stream:
                print(json.dumps(trials[-1]), file=stream)
    summary(trials)


if __name__ == "__main__":
    main()
