"""MetaMorph's results in Malladi, Sangwan, Gupta and Rahman (2026), in the evaluator's terms."""

_MEASURES = ("mean", "retained", "percentile5", "worst", "loss", "lossInterval")

#: Table I, by seed and then their mean. Its rewrites are not those of Table II.
SEEDS = {
    "original": (4007.9, 4145.2, 3938.8, 4030.6),
    "held-out": (1291.6, 1667.7, 1509.4, 1489.6),
    "combined": (51.4, 54.3, 49.1, 51.6),
}

#: Table II.
CONVENTIONS = {
    name: dict(zip(_MEASURES, values, strict=True))
    for name, values in {
        "axis": (146.6, 0.036, -17.8, -26.3, 3884.1, (3726, 4038)),
        "zero": (3939.2, 0.977, 3773.3, 3748.1, 91.5, (62, 121)),
        "order": (1445.9, 0.358, 612.7, 528.7, 2584.7, (2434, 2733)),
        "combined": (78.0, 0.019, -19.3, -25.2, 3952.6, (3793, 4110)),
    }.items()
}

#: Table III.
FIXED = CONVENTIONS | {"original": {"mean": 4030.6}, "held-out": {"mean": 1489.6}}
RANDOMISED = {
    "original": {"mean": 3606.3},
    "axis": {"mean": 2911.8, "retained": 0.806},
    "combined": {"retained": 0.309},
    "held-out": {"mean": 1491.2},
}


def as_policy():
    """What its tables and captions give of its figures. It has no returns by robot."""
    whole = FIXED["original"] | {"retained": 1.0}
    conditions = CONVENTIONS | dict.fromkeys(
        ("original", "transport", "transport-structure"), whole
    )
    conditions["held-out"] = FIXED["held-out"] | {"retained": 1489.6 / 4069.8}
    conditions["transport-names"] = {"mean": None}
    return {"conditions": conditions, "robots": {"original": {}, "combined": {}}}
