"""Score the shipped policies as the paper does, and print the tables of docs/reproduction.md.

python tools/reproduce.py ../shared runs/reproduction

The figures go into the second folder. Run it again to resume.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from reproduction import findings, paper, tables

from certify.bench import Plan, figures, run
from certify.bench.plan import CONDITIONS
from certify.bench.unimal import policy

FAMILIES = {
    family: [f"{family.lower()}-small{seed}" for seed in ("", "-1", "-2")]
    for family in ("MetaMorph", "ModuMorph")
}
VARIANTS = {
    "Axis-randomised": "metamorph-small-axis",
    "Axis-randomised, continued": "metamorph-small-axis-continued",
    "Axis-randomised, taught": "metamorph-small-axis-tuned",
    "Canonical": "metamorph-small-canonical",
    "Canonical, taught": "metamorph-small-canonical-taught",
}
INVARIANT = ["invariant-small", "invariant-small-1", "invariant-small-2"]
MODULAR = ["with_tripod2", "with_tripod3", "no_tripod1"]
BY_TRAINING = ["held-out", "axis", "combined"]
CHANNELS = ["state-only", "features-only", "axes-only", "ranges-only"]
ALL_ROBOTS = {
    "MetaMorph-100": (
        "metamorph-100-robots",
        [*BY_TRAINING, "zero", "order", "transport", *CHANNELS],
    ),
    "Invariant-100": ("invariant-100-robots", BY_TRAINING),
}
BEYOND_THE_PAPER = ("names", "canonical", "frames", "all", "axes-only", "ranges-only")
PAPER = [name for name in CONDITIONS if name not in BEYOND_THE_PAPER]


def plans(data, out, rewrites, episodes):
    """Those of one suite share a folder, so no episode is scored twice."""

    def unimal(policies, conditions=None, repaired=None):
        settings = {"rewrites": rewrites, "episodes": episodes, "repaired": repaired}
        return Plan(
            "unimal", out / "unimal", policies, data / "unimals_100", conditions, **settings
        )

    def on_all_robots(name, conditions):
        """With six times the robots, a quarter of the episodes on each are enough."""
        fewer = {"rewrites": max(1, rewrites // 2), "episodes": max(1, episodes // 2)}
        return replace(unimal([name], conditions), **fewer)

    robots = data / "policies/modular_pybullet"
    conditions = ["held-out", "axis", "zero", "order", "combined", "transport"]
    return {
        "PyBullet": Plan("modular", out / "modular", MODULAR, robots, conditions, rewrites=1),
        **{label: unimal([name], BY_TRAINING) for label, name in VARIANTS.items()},
        "Invariant": unimal(INVARIANT, BY_TRAINING),
        **{(f, "axis"): unimal(own, ["transport"], ["axis"]) for f, own in FAMILIES.items()},
        **{family: unimal(own, PAPER) for family, own in FAMILIES.items()},
        **{label: on_all_robots(*scored) for label, scored in ALL_ROBOTS.items()},
    }


def pooled(results):
    """A family's seeds as one policy, for the figures."""
    robots = {
        condition: {
            (label, robot): score
            for label, own in results["policies"].items()
            for robot, score in own["robots"][condition].items()
        }
        for condition in ("original", "combined")
    }
    return {"conditions": results["conditions"], "robots": robots}


def curves(trained, robots):
    """Those of the policies that were trained on so many robots."""
    chosen = {name: about for name, about in trained.items() if len(about["robots"]) == robots}
    return {name: without_stub(about["curve"]) for name, about in chosen.items()}


def without_stub(curve):
    """A last point that rests on a handful of episodes is only noise."""
    return curve[:-1] if curve[-1]["episodes"] < curve[-2]["episodes"] / 5 else curve


def draw(results, trained, out):
    series = {"The paper's MetaMorph": paper.as_policy()}
    series |= {family: pooled(results[family]) for family in FAMILIES}
    drawings = {
        "figure2": figures.overview(series | {"PyBullet": results["PyBullet"]}),
        "figure3": figures.by_robot(series),
        "figure4": figures.repairs(series),
        "learning": figures.learning(curves(trained, 16)),
        "learning-100": figures.learning(curves(trained, 100)),
    }
    for name, figure in drawings.items():
        (out / f"{name}.png").write_bytes(figures.png(figure))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with unimals_100/ and policies/")
    parser.add_argument("out", type=Path)
    parser.add_argument("--rewrites", type=int, default=4)
    parser.add_argument("--episodes", type=int, default=2)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    wanted = plans(options.data, options.out, options.rewrites, options.episodes)
    results = {label: run(plan, jobs=options.jobs) for label, plan in wanted.items()}
    families = {family: results[family] for family in FAMILIES}
    trained = {name: policy.load(path).about for name, path in sorted(policy.shipped().items())}
    variants = {label: results[label] for label in (*VARIANTS, "Invariant")}
    draw(results, trained, options.out)
    for table in (
        tables.on_all_robots({label: results[label] for label in ALL_ROBOTS}),
        tables.by_convention({"MetaMorph-100": results["MetaMorph-100"]}),
        findings.table(families, {family: results[family, "axis"] for family in FAMILIES}),
        tables.by_seed(families | {"Invariant": results["Invariant"]}),
        tables.by_convention(families),
        tables.by_training(results["MetaMorph"], variants),
        tables.modular(results["PyBullet"]),
        tables.budgets(trained),
    ):
        print(tables.markdown(table), end="\n\n")


if __name__ == "__main__":
    main()
