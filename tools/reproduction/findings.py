"""Each finding of the paper as a criterion. Each returns whether it holds, and the evidence."""

from itertools import pairwise

import pandas as pd
from scipy.stats import bootstrap

from reproduction.tables import share

#: A policy that retains less than this has collapsed.
COLLAPSED = 0.5


def _below(results, low, high):
    """Whether the 95% interval of the difference, resampling robots, lies above zero."""
    samples = [
        pd.DataFrame(own["robots"][name] for own in results["policies"].values()).mean()
        for name in (low, high)
    ]
    found = bootstrap(
        samples,
        lambda first, second, axis: second.mean(axis) - first.mean(axis),
        paired=samples[0].index.equals(samples[1].index),
        n_resamples=2000,
        method="percentile",
        random_state=0,
    )
    return found.confidence_interval.low > 0


def judged(results, on_axis):
    """`on_axis` is a run whose repairs face axis rewrites, which MuJoCo follows bit for bit."""
    own, exact = results["conditions"], on_axis["conditions"]["transport"]
    names, structure = own["transport-names"], own["transport-structure"]

    def ordered(*rising):
        holds = all(_below(results, *pair) for pair in pairwise(rising))
        return holds, " against ".join(share(own[name]) for name in rising)

    def collapses(name, expected=True):
        return (own[name]["retained"] < COLLAPSED) == expected, share(own[name])

    def restored(found):
        low, high = found["lossInterval"]
        return not found["refused"] and (low <= 0 <= high or abs(found["retained"] - 1) < 0.01)

    return {
        "A rewrite costs more than a held-out robot": ordered("combined", "held-out"),
        "Axis is worse than order": ordered("axis", "order"),
        "Order is worse than zero": ordered("order", "zero"),
        "State and torque coordinates alone cause a collapse": collapses("state-only"),
        "Description features alone do not": collapses("features-only", False),
        "Normalisation alone does not repair it": collapses("normalisation"),
        "Transport does": (restored(own["transport"]), share(own["transport"])),
        "Episode for episode, under axis rewrites": (
            exact["identical"] == exact["episodes"] and not exact["refused"],
            f"{exact['identical']} of {exact['episodes']}",
        ),
        "Structure recovers every renamed robot": (
            restored(structure),
            f"{structure['refused']} declined, {share(structure)}",
        ),
        "Names recover none": (not names["episodes"], f"{names['refused']} declined"),
    }


def table(families, on_axis):
    columns = [judged(results, on_axis[family]) for family, results in families.items()]
    return [["Finding", *families]] + [
        [name, *(f"{'Yes' if c[name][0] else '**No**'}: {c[name][1]}" for c in columns)]
        for name in columns[0]
    ]
