"""Tables, as lists of rows with the headings first."""

from certify.bench import page
from reproduction import paper


def markdown(rows):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def number(value):
    """A return on UNIMAL robots."""
    return "-" if value is None else f"{value:z.{0 if abs(value) >= 100 else 1}f}"


def estimate(own, value="mean", interval="interval", number=number):
    ends = f" ({' to '.join(map(number, own[interval]))})" if interval in own else ""
    return number(own.get(value)) + ends


def share(own):
    return "-" if own.get("retained") is None else f"{own['retained']:z.1%}"


def by_seed(families):
    rows = [["Return", "Robots", "First seed", "Second", "Third", "Mean"]]
    rows += [["Paper", name, *map(number, seeds)] for name, seeds in paper.SEEDS.items()]
    for family, results in families.items():
        for name in (*paper.SEEDS, "do-nothing"):
            seeds = [number(p["conditions"][name]["mean"]) for p in results["policies"].values()]
            rows.append([family, name, *seeds, estimate(results["conditions"][name])])
    return rows


def by_convention(families):
    sources = {"Paper": paper.CONVENTIONS} | {f: r["conditions"] for f, r in families.items()}
    rows = [["Rewrite", "", "Return", "Retained", "5th percentile", "Worst", "Same-robot loss"]]
    for name in paper.CONVENTIONS:
        for label, conditions in sources.items():
            own = conditions[name]
            tail = number(own["percentile5"]), number(own["worst"])
            loss = estimate(own, "loss", "lossInterval")
            rows.append([name, label, estimate(own), share(own), *tail, loss])
    return rows


def by_training(fixed, variants):
    sources = {"Paper, fixed": paper.FIXED, "Paper, axis-randomised": paper.RANDOMISED}
    sources |= {label: r["conditions"] for label, r in ({"Fixed": fixed} | variants).items()}
    rows = [["Training", "Original", "Axis", "Retained", "Combined", "Retained", "Held-out"]]
    for label, own in sources.items():
        rewritten = [show(own[name]) for name in ("axis", "combined") for show in (estimate, share)]
        rows.append([label, estimate(own["original"]), *rewritten, estimate(own["held-out"])])
    return rows


def on_all_robots(policies):
    """A condition that a source lacks is a dash."""
    sources = {"Paper": paper.as_policy()["conditions"]}
    sources |= {label: results["conditions"] for label, results in policies.items()}
    rows = [["Condition", *(heading for label in sources for heading in (label, "Retained"))]]
    names = next(iter(policies.values()))["conditions"]
    for name in [name for name in names if name != "do-nothing"]:
        scores = [conditions.get(name, {}) for conditions in sources.values()]
        rows.append([name, *(show(own) for own in scores for show in (estimate, share))])
    return rows


def modular(results):
    policies = results["policies"]
    return [["Condition", *(f"`{name}`" for name in policies), "Mean", "Retained"]] + [
        [
            name,
            *(page.number(p["conditions"][name]["mean"]) for p in policies.values()),
            estimate(own, number=page.number) if own["episodes"] else "refused",
            share(own),
        ]
        for name, own in results["conditions"].items()
    ]


def budgets(trained):
    rows = [["`--policy`", "Robots", "Conventions", "Seed", "Million steps", "Core-minutes"]]
    for name, about in sorted(trained.items()):
        spent = f"{about['steps'] / 1e6:.1f}", f"{about['seconds'] / 60:.0f}"
        robots = str(len(about["robots"]))
        rows.append([f"`{name}`", robots, about["conventions"], str(about["seed"]), *spent])
    return rows
