"""Sample each published robot against its 6-digit re-save, and compare with the certified bounds.

python tools/bounds.py ../shared --samples 10000
"""

import argparse
import sys
import tempfile
from pathlib import Path

import mujoco
import numpy as np
import published
from soundness.cases import rounded

import certify
from certify.formats.format import Settings
from certify.formats.pairing import load_both
from certify.verdict.deciding import compare
from certify.verdict.oracles import driving
from certify.verdict.request import Request

NAMES = ("position", "jacobian", "massMatrix")


def resaved(source, folder):
    """A copy with new frames and zeros, so that rounding it to 6 digits changes every number."""
    path = Path(folder, "resaved.xml")
    certify.rewrite(source, path, kinds=["axis", "zero", "frames"], bake=True)
    path.write_text(rounded(path.read_text()))
    return path


def _measures(description, data, qpos, frames, base):
    """From MuJoCo: link origins, the Jacobians there, and M without armature.

    The URDF's model has its inertias adjusted, so M is summed here from those as written.
    """
    model, mechanism = description.model, description.mechanism
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    poses = np.array(mechanism.world_poses(qpos))[1:]
    origins = (poses @ frames)[:, :3, 3]
    twists = base["reach"][:, :, None] * data.cdof
    anchors = data.subtree_com[model.body_rootid[model.dof_bodyid]]

    def linear(points):
        return twists[..., 3:] + np.cross(twists[..., :3], points[:, None] - anchors)

    speeds = linear((poses @ base["centres"])[:, :3, 0]) * base["roots"]
    spins = twists[..., :3] @ poses[:, :3, :3]
    flat = [
        x.transpose(1, 0, 2).reshape(model.nv, -1) for x in (speeds, spins, spins @ base["tensors"])
    ]
    return origins, linear(origins), twists[..., :3], flat[0] @ flat[0].T + flat[1] @ flat[2].T


def _constants(mechanism):
    reach = np.zeros((len(mechanism.links), sum(len(x.joint.qvel) for x in mechanism.links)))
    for index, link in enumerate(mechanism.links[1:], 1):
        reach[index] = reach[link.parent]
        reach[index, link.joint.qvel] = 1
    inertias = [link.inertia for link in mechanism.links[1:]]
    return {
        "reach": reach[1:],
        "centres": np.array([[*inertia.com, 1] for inertia in inertias])[..., None],
        "roots": np.sqrt([inertia.mass for inertia in inertias])[:, None, None],
        "tensors": np.array([inertia.tensor for inertia in inertias]),
    }


def worst_gaps(a, b, samples, seed=0):
    """The certified bounds, and the largest gaps in as many random configurations."""
    loaded = load_both(a, b, Settings())
    report = compare(loaded, Request.of(["inertia"], 1e-4))
    pair = report.alignment.pair
    gauge, entries = report.map, [pair.witness.links[n] for n in range(1, len(pair.a.links))]
    order, turn = np.array([entry.b - 1 for entry in entries]), gauge.world[:3, :3]
    frames = np.array([entry.b_from_a for entry in entries])[np.argsort(order)]
    sides = [
        (side, mujoco.MjData(side.model), _constants(side.mechanism))
        for side in (loaded.a, loaded.b)
    ]
    random, worst = np.random.default_rng(seed), np.zeros(3)
    for _ in range(samples):
        qpos = driving.random_pose(pair.a, loaded.a.model, random)
        size = loaded.a.model.nv
        rates = gauge.velocities(np.eye(size), np.tile(qpos, (size, 1)))
        of_a = _measures(*sides[0][:2], qpos, np.eye(4), sides[0][2])
        of_b = _measures(*sides[1][:2], gauge.positions(qpos), frames, sides[1][2])
        columns = [
            np.linalg.norm(of_a[n] @ turn.T - rates @ of_b[n][order], axis=-1).max() for n in (1, 2)
        ]
        apart = np.linalg.norm(of_a[0] @ turn.T + gauge.world[:3, 3] - of_b[0][order], axis=1).max()
        worst = np.maximum(
            worst, [apart, max(columns), np.abs(of_a[3] - rates @ of_b[3] @ rates.T).max()]
        )
    return report.evidence["bounds"], dict(zip(NAMES, worst.tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--samples", type=int, default=10000)
    options, exceeded = parser.parse_args(), False
    print(
        "| Robot | Position bound, m | Bound over worst sample: position | J | M"
        " |\n|---|---|---|---|---|"
    )
    for source in published.robots(options.data, published.MJCF + published.URDF):
        with tempfile.TemporaryDirectory() as folder:
            copy = resaved(source, folder)
            bounds, worst = worst_gaps(source, copy, 1)
            if "unbounded" in bounds:
                print(f"| {source.stem} | none: {bounds['unbounded']} | | | |", flush=True)
                continue
            bounds, worst = worst_gaps(source, copy, options.samples)
        exceeded |= any(worst[name] > bounds[name] + 1e-13 for name in NAMES)
        ratios = " | ".join(
            f"{bounds[name] / worst[name]:.1f}" if worst[name] > 1e-13 else "-" for name in NAMES
        )
        print(f"| {source.stem} | {bounds['position']:.1e} | {ratios} |", flush=True)
    sys.exit(exceeded)


if __name__ == "__main__":
    main()
