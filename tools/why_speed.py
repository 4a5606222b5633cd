"""How many runs' worth of time `certify.why` takes for a pair with 12 findings, and its memory.

python tools/why_speed.py ../shared [ROBOT...]

Times are CPU seconds in one process, after the libraries have loaded.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from causes.changes import KINDS, Site
from causes.robots import POLICIES

import certify
from certify.bench.walking import trained
from certify.formats.compiled import versions
from certify.processes import Worker
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.walker import Walker

#: Each makes one finding. The first is harmful.
STRENGTHS = {
    "damping": 6.0,
    **dict.fromkeys(("mass", "centre_of_mass", "joint_position", "joint_axis"), 0.01),
    **dict.fromkeys(("joint_range", "friction_loss", "armature", "spring"), 0.01),
    **dict.fromkeys(("force_range", "coupling", "iterations"), 0.01),
}


def write_pair(robot, layout, folder):
    """The robot with all its meshes and textures, and a copy with the changes."""
    spec = mujoco.MjSpec.from_file(str(robot))
    spec.meshdir, spec.texturedir = (str(robot.parent / x) for x in (spec.meshdir, spec.texturedir))
    model, paths = spec.compile(), (folder / "a.xml", folder / "b.xml")
    paths[0].write_text(versions.to_xml(spec))
    knees = [x for x in layout.driven if any(word in x for word in ("calf", "knee", "KFE"))]
    for number, (kind, strength) in enumerate(STRENGTHS.items()):
        joint = knees[number % len(knees)]
        site = Site(spec, model, joint, layout.default_pose[joint], np.array([0.6, 0.0, 0.8]))
        KINDS[kind].plant(site, strength)
    spec.compile()
    paths[1].write_text(versions.to_xml(spec))
    return paths


def timed(a, b, policy, configs):
    """In a process of its own, whose peak memory Linux reports."""
    why = certify.why
    began = time.process_time()
    answer = why(a, b, policy, configs, jobs=1)
    seconds = time.process_time() - began
    kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return answer.to_json(), len(answer.report.findings), seconds, kilobytes / 1024


def measure(shared, name, folder):
    robot, policy, configs = POLICIES[name]
    description, configs = load_floating(shared / robot), [shared / config for config in configs]
    made = trained(shared / policy, configs, description)
    a, b = write_pair(shared / robot, made.layout, folder)
    walker = Walker(staged(description), made.policy, made.layout)
    walker.walk(made.task(), 0)
    began = time.process_time()
    for seed in range(4):
        walker.walk(made.task(), seed)
    one_run = (time.process_time() - began) / 4

    worker = Worker.spawned()
    worker.ask(timed, a, b, made.policy, configs)
    answer, findings, seconds, megabytes = worker.answer()
    worker.stop()
    causes = ", ".join(cause["quantity"] for cause in answer["causes"]) or answer["verdict"]
    print(
        f"{name}: {findings} findings, {answer['runs']} runs, {seconds:.1f} s,"
        f" {seconds / one_run:.0f} runs' worth at {one_run:.2f} s, {megabytes:.0f} MB; {causes}",
        flush=True,
    )


def main():
    shared = Path(sys.argv[1]).resolve()
    for name in sys.argv[2:] or POLICIES:
        with tempfile.TemporaryDirectory() as folder:
            measure(shared, name, Path(folder))


if __name__ == "__main__":
    main()
