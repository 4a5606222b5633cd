"""Speed, as ratios of CPU seconds within one run. A busy machine blurs them.

python tools/speed.py [--data ../shared] [--only process,pairs,...]

`process` also times `metrifid certify` if that is installed.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.

import mujoco
import numpy as np
import published
from soundness.trees import random_robot

import certify
from certify.align.match import match
from certify.align.problem import Problem
from certify.core.kernel.judge import judge
from certify.core.model.layers import LAYERS
from certify.formats import change
from certify.formats.load import load
from certify.formats.mjcf import rewriting as mjcf
from certify.formats.urdf import rewriting as urdf
from certify.verdict.oracles import rigid, symbolic

CERTIFY = [sys.executable, "-m", "certify"]
BARE = [
    sys.executable,
    "-c",
    "import mujoco, sys; [mujoco.MjModel.from_xml_path(p) for p in sys.argv[1:]]",
]

SYMMETRIC = (
    "mujoco_humanoid/humanoid.xml",
    "google_barkour_vb/barkour_vb.xml",
    "pal_talos/talos_position.xml",
    "unitree_g1/g1_29dof_rev_1_0.urdf",
)
FURTHER_OUT = 'pos=".2 0 0"'

#: A process inherits its parent's peak memory, so a small one in between does the measuring.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


#: Loads MJCF with MuJoCo, and a URDF with the collision meshes that are named after it.
BARE_LOAD = """
import mujoco, sys
for path in sys.argv[1:]:
    if path.endswith(".xml"):
        try:
            mujoco.MjModel.from_xml_path(path)
        except ValueError:  # Its meshes are missing.
            mujoco.MjSpec.from_file(path)
    elif path.endswith(".urdf"):
        import lxml.etree
        lxml.etree.parse(path, lxml.etree.XMLParser(recover=True))
    else:
        import trimesh
        trimesh.load_scene(path, process=False, skip_materials=True)
"""


def row(what, result):
    print(f"| {what} | {result} |", flush=True)


class Cost(NamedTuple):
    """What a command took, with all its children. Times are in seconds."""

    cpu: float
    wall: float
    megabytes: float


def timed(command, runs=1):
    """The cheapest of some runs."""
    costs = []
    for _ in range(runs):
        output = subprocess.check_output([sys.executable, "-c", STOPWATCH, *map(str, command)])
        status, wall, used, megabytes = map(float, output.split())
        if status not in (0, 1, 3) and command[:3] == CERTIFY:
            raise RuntimeError(f"{command[3]} failed")
        costs.append(Cost(used, wall, megabytes))
    return min(costs)


def bare_load(*paths):
    """The cost of a process that only loads these files and their meshes."""
    urdfs = [load(path) for path in paths if path.suffix == ".urdf"]
    meshes = [mesh for urdf in urdfs for mesh in urdf.meshes.values() if mesh]
    return timed([sys.executable, "-c", BARE_LOAD, *paths, *meshes], runs=2)


def cpu(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def process(data, folder):
    for name in ("mujoco_humanoid/humanoid.xml", "pal_talos/talos_position.xml"):
        a, b = data.resolve() / "robots" / name, folder / "copy" / "b.xml"
        b.parent.mkdir(exist_ok=True)
        certify.rewrite(a, b)
        commands = {
            "bare": [*BARE, a, b],
            "certify check": [*CERTIFY, "check", a, b, "-o", folder / "cert.json"],
        }
        runs = {label: [] for label in commands}
        for attempt in range(3):
            if shutil.which("metrifid") and "humanoid" in name:
                commands["metrifid certify"] = [
                    "metrifid",
                    "certify",
                    a,
                    b,
                    "--output",
                    folder / f"metrifid{attempt}",
                ]
            for label, command in commands.items():
                runs.setdefault(label, []).append(timed(command))
        if "metrifid certify" in runs and not (folder / "metrifid0/certification.json").exists():
            raise RuntimeError("metrifid compared nothing")
        bare = min(runs.pop("bare"))
        for label, costs in runs.items():
            cost = min(costs)
            result = f"{cost.cpu / bare.cpu:.2f} ({cost.cpu:.2f} s, {cost.megabytes:.0f} MB)"
            result += f"; by the clock {min(x.wall for x in costs) / bare.wall:.2f}"
            row(
                f"`{label}` on {a.stem}, over a process that compiles both files",
                result,
            )


def pairs(data, _):
    listed = json.loads((data / "real_pairs/pairs.json").read_text())
    for name, pair in listed.items():
        paths = [data / "real_pairs" / pair[side] for side in "ab"]
        seconds = timed([*CERTIFY, "check", *paths, "--no-certificate"], runs=2).cpu
        ratio = seconds / bare_load(*paths).cpu
        row(f"`check` on {name}, over a bare load", f"{ratio:.1f} ({seconds:.1f} s)")


def symmetry(data, _):
    for path in published.robots(data, SYMMETRIC):
        seconds = timed([*CERTIFY, "symmetry", path], runs=2).cpu
        ratio = seconds / bare_load(path).cpu
        row(f"`symmetry` of {path.stem}, over a bare load", f"{ratio:.1f} ({seconds:.1f} s)")


def many_limbs(count, heavier=False):
    """Limbs of six links in a ring on one floating base. One link may be a tenth heavier."""
    limbs = ""
    for limb in range(count):
        turn, text = math.tau * limb / count, ""
        for depth in reversed(range(6)):
            mass = 1.1 if heavier and (limb, depth) == (count // 2, 3) else 1
            seat = f'pos="{math.cos(turn)} {math.sin(turn)} 0" euler="0 0 {turn}"'
            text = (
                f'<body name="b{limb}_{depth}" {seat if depth == 0 else FURTHER_OUT}>'
                f'<joint name="j{limb}_{depth}" axis="0 {depth % 3} 1" range="-1 2"/>'
                f'<inertial pos=".1 .01 0" mass="{mass}" diaginertia=".01 .02 .025"/>{text}</body>'
            )
        limbs += text
    base = '<freejoint/><inertial pos="0 0 0" mass="5" diaginertia=".1 .12 .15"/>'
    world = f'<worldbody><body name="base">{base}{limbs}</body></worldbody>'
    return f'<mujoco><compiler angle="radian"/>{world}</mujoco>'


def differing(_, folder):
    a, b = folder / "a.xml", folder / "b.xml"
    for links in (30, 300, 3000):
        a.write_text(many_limbs(links // 6))
        b.write_text(many_limbs(links // 6, heavier=True))
        changed = timed([*CERTIFY, "check", a, b, "--no-certificate"])
        row(
            f"One changed mass on {links} links", f"{changed.cpu:.1f} s, {changed.megabytes:.0f} MB"
        )
        equal = timed([*CERTIFY, "check", a, a, "--no-certificate"])
        row("The same, over the equal pair", f"{changed.cpu / equal.cpu:.2f}")


def geoms(_, folder):
    costs = []
    for count in (100, 1000):
        shapes = '<geom size=".1" pos=".3 0 0"/>' * count
        body = f'<body><joint range="-9 50"/>{shapes}</body>'
        (folder / "a.xml").write_text(f"<mujoco><worldbody>{body}</worldbody></mujoco>")
        certify.rewrite(folder / "a.xml", folder / "b.xml")
        costs.append(min(cpu(certify.check, folder / "a.xml", folder / "b.xml") for _ in range(2)))
    row("1,000 identical geoms over 100", f"{costs[1] / costs[0]:.1f} ({costs[1]:.1f} s)")


def review(data, folder):
    for robot in published.unimals(data, "train")[:50]:
        changed = Path(shutil.copyfile(robot, folder / robot.name))
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Add robots"]):
        subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)
    changed.write_text(changed.read_text().replace('gear="', 'gear="1', 1))
    commands = ["review", folder], ["check", robot, changed]
    whole, one = (timed([*CERTIFY, *command], runs=3).cpu for command in commands)
    row("`review` of 50 robots, over a check of the one that changed", f"{whole / one:.2f}")


def batch(data, folder):
    robots, lines = published.unimals(data, "train")[:80], []
    for robot in robots:
        description = load(robot)
        for seed in range(10):
            drawn = change.random_change(description, change.KINDS[:4], seed)
            lines.append(f"{robot.resolve()},{robot.stem}-{seed}.xml")
            (folder / f"{robot.stem}-{seed}.xml").write_text(
                mjcf.rewritten(description, drawn, folder)[0]
            )
    (folder / "pairs.csv").write_text("\n".join(lines))
    used, wall, _ = timed(
        [*CERTIFY, "batch", folder / "pairs.csv", "--out", folder / "certificates"]
    )
    models = [mujoco.MjModel.from_xml_path(str(robot)) for robot in robots]
    steps = np.mean([cpu(mujoco.mj_step, model, mujoco.MjData(model), 5000) for model in models])
    row(
        f"CPU for each of {len(lines)} certificates, over 5,000 steps",
        f"{used / len(lines) / steps:.2f} ({used / len(lines):.3f} s; {wall:.0f} s in all)",
    )


def synthetic(shape, size):
    """A URDF, since MuJoCo's XML parser cannot nest a thousand bodies."""
    link = (
        '<link name="{0}"><inertial><origin xyz=".05 .01 .02"/><mass value="1"/><inertia ixx=".01"'
        ' iyy=".02" izz=".025"/></inertial></link>'
    )
    joint = (
        '<joint name="j{0}" type="revolute"><parent link="{1}"/><child link="{0}"/><origin xyz=".1'
        ' {2} 0" rpy="1 0 0"/><axis xyz="0 0 1"/><limit lower="-1" upper="2" effort="1"'
        ' velocity="1"/></joint>'
    )
    parents = {
        "chain": lambda n: n - 1,
        "bushy tree": lambda n: (n - 1) // 3,
        "identical siblings": lambda n: 0,
    }[shape]
    parts = [
        link.format(n) + joint.format(n, parents(n), 0.1 * (n % 3) * (shape == "bushy tree"))
        for n in range(1, size + 1)
    ]
    return f'<robot name="synthetic">{link.format(0)}{"".join(parts)}</robot>'


def match_and_prove(a, b):
    found = judge(a, b, match(Problem(a, b, LAYERS, 1e-4)).pair.witness, LAYERS, 1e-4)
    if found.failures:
        raise RuntimeError("no match")
    for first, second in rigid.trees(found.pair):
        symbolic.residuals(found.pair, first, second)
        rigid.gaps(found.pair, first, second, np.random.default_rng(0))


def scaling(_, folder):
    for shape in ("chain", "bushy tree", "identical siblings"):
        costs = []
        for size in (100, 1000):
            (folder / "a.urdf").write_text(synthetic(shape, size))
            a = load(folder / "a.urdf")
            (folder / "b.urdf").write_text(
                urdf.rewritten(a, change.random_change(a, change.KINDS, 0), folder)[0]
            )
            sides = a.mechanism, load(folder / "b.urdf").mechanism
            seconds = min(cpu(match_and_prove, *sides) for _ in range(2))
            tracemalloc.start()
            match_and_prove(*sides)
            costs.append((seconds, tracemalloc.get_traced_memory()[1]))
            tracemalloc.stop()
        times, memory = np.divide(costs[1], costs[0])
        row(
            f"Matching and proof, 1,000 links over 100: {shape}",
            f"time {times:.1f} ({costs[1][0]:.1f} s), memory {memory:.1f}",
        )


def group(_, folder):
    """One file in ten is a copy of the one before."""
    paths = [folder / f"{n}.xml" for n in range(2000)]
    for number, path in enumerate(paths):
        path.write_text(random_robot(number - (number % 10 == 9)))
    certify.group(paths[:10])
    few, many = (cpu(certify.group, paths[:count]) for count in (200, 2000))
    row("`group`, 2,000 files over 200", f"{many / few:.1f} ({many:.0f} s)")


def bench(data, folder):
    from certify.bench.suite import Episode, suite_named
    from certify.bench.unimal.herd import Herd
    from certify.bench.unimal.robots import walker

    suite, step, controls = suite_named("unimal"), Herd.step, []

    def recording(herd, actions, places):
        result = step(herd, actions, places)
        controls.extend((place, herd.data[place].ctrl.copy()) for place in places)
        return result

    def bare(model):
        """The same controls, replayed with nothing else."""
        data = [mujoco.MjData(model) for _ in range(32)]
        for place, ctrl in controls:
            data[place].ctrl = ctrl
            mujoco.mj_step(model, data[place], 4)

    policy, totals = suite.policy(None, "metamorph-small"), np.zeros(2)
    for robot in published.unimals(data, "train")[:3]:
        episodes = [Episode(robot, robot, seed) for seed in range(32)]
        Herd.step, controls[:] = recording, []
        suite.score(policy, episodes)
        Herd.step = step
        totals += cpu(bare, walker(robot)[0]), cpu(suite.score, policy, episodes)
    row(
        "`bench unimal` step rate, over bare MuJoCo's",
        f"{totals[0] / totals[1]:.2f}",
    )
    command = [
        *CERTIFY,
        "bench",
        "unimal",
        "--robots",
        data / "unimals_100",
        "--out",
        folder,
        "--conditions",
        "original",
    ]
    few, many = (
        timed([*command, "--limit", 1, "--rewrites", 1, "--jobs", 1, "--episodes", count]).megabytes
        for count in (32, 256)
    )
    row("Its peak memory, 256 episodes over 32", f"{many / few:.2f} ({many:.0f} MB)")


def main():
    every = process, pairs, symmetry, differing, geoms, review, batch, scaling, group, bench
    measures = {measure.__name__: measure for measure in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--only", default=",".join(measures))
    options = parser.parse_args()
    print("| Measure | Ratio |\n|---|---|")
    for name in options.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            measures[name](options.data, Path(folder))


if __name__ == "__main__":
    main()
