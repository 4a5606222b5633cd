"""The walking policies with their robots, each as a small file and in a few disguises."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mujoco

import certify
from certify.bench.walking import Trained, trained
from certify.bench.why.twins import twin
from certify.formats.compiled import UNNAMED, versions
from certify.formats.format import Settings
from certify.transport.simulation.stage import load_floating, staged
from certify.transport.simulation.view import View
from certify.transport.simulation.walker import Walker

GO1_LAYOUT = Path(__file__).parents[2] / "tests/data/walking/go1_layout.json"
_MENAGERIE, _TRAINED = "real_pairs/menagerie", "policies/trained"

#: The robot, the network and its configuration.
POLICIES = {
    "go1": (
        "policies/go1/scene_mjx_feetonly_flat_terrain.xml",
        "policies/go1/go1_policy.onnx",
        [GO1_LAYOUT],
    ),
    "g1": ("policies/g1/scene.xml", "policies/g1/weights.npz", ["policies/g1/config.yaml"]),
    "go2": (
        f"{_MENAGERIE}/unitree_go2/go2.xml",
        f"{_TRAINED}/rl_sar_go2/policy.onnx",
        [f"{_TRAINED}/rl_sar_go2/base.yaml", f"{_TRAINED}/rl_sar_go2/config.yaml"],
    ),
    "h1": (
        f"{_MENAGERIE}/unitree_h1/h1.xml",
        f"{_TRAINED}/isaaclab_h1/policy.onnx",
        [f"{_TRAINED}/isaaclab_h1/env.yaml"],
    ),
    "anymal": (
        f"{_MENAGERIE}/anybotics_anymal_c/anymal_c.xml",
        f"{_TRAINED}/mjlab_anymal_c/policy.onnx",
        [],
    ),
    "g1_29": (
        f"{_MENAGERIE}/unitree_g1/g1.xml",
        f"{_TRAINED}/unitree_rl_lab_g1/policy.onnx",
        [f"{_TRAINED}/unitree_rl_lab_g1/deploy.yaml"],
    ),
}


@dataclass(frozen=True)
class Disguised:
    """`b` is `a` with other names, order, signs, zeros and frames."""

    a: Path
    b: Path
    configs: list[Path]
    made: Trained
    view: View

    def distances(self, model, seconds, seeds):
        """How far the policy walks on a model with `b`'s conventions. No part of `why` is used."""
        walker = Walker(model, self.made.policy, self.made.layout, self.view)
        return [walker.walk(self.made.task(None, seconds), seed).score for seed in seeds]


def _small_copy(source, path):
    """Without its looks, with a floor, and with a name for every part."""
    description = twin(load_floating(source), Settings(), is_whole=False)
    needs_floor = "a flat floor" in staged(description).supplied
    spec = description.spec.copy()
    if needs_floor:
        spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for parts in (spec.geoms, spec.joints, spec.sites, spec.actuators, spec.bodies):
        for number, part in enumerate(parts):
            if UNNAMED in part.name:
                part.name = f"part {number}"
    spec.compile()
    path.write_text(versions.to_xml(spec))


@cache
def disguised(shared, folder, name, seed):
    robot, policy, configs = POLICIES[name]
    a, b, saved = (folder / f"{name}{x}" for x in (".xml", f"_{seed}.xml", f"_{seed}.json"))
    if not saved.exists():
        _small_copy(shared / robot, a)
        certify.rewrite(a, b, seed=seed, force=True).map.save(saved)
    configs = [shared / config for config in configs]
    made = trained(shared / policy, configs, load_floating(a))
    return Disguised(a, b, configs, made, View.through(saved))
