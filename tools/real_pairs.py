"""Check pairs of files by different authors against their true joint maps.

python tools/real_pairs.py ../shared/real_pairs/pairs.json [--root FOLDER] [--scramble] [NAME...]

Paths count from `--root`, by default the table's own folder. It exits 1 on any wrong map.
With `--scramble`, B first gets other axes, zeros, order and names, and `certify.map` is run.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import certify
from certify.core.model.layers import RANKED
from certify.report import terminal

#: The labels give offsets to about this many radians or metres.
OFFSET_SLACK = 2e-3


def map_faults(report, truth):
    """Where a report's joints depart from `{a: [b, sign, offset or None]}`."""
    found = {joint.a: joint for joint in report.joints}
    faults = [f"{name} is paired with {found[name].b}" for name in found.keys() - truth.keys()]
    for name, (partner, sign, offset) in truth.items():
        joint = found.get(name)
        if joint is None:
            faults.append(f"{name} is unpaired")
        elif (joint.b, joint.sign) != (partner, sign):
            faults.append(f"{name} is {joint.sign:+} {joint.b}, not {sign:+} {partner}")
        elif offset is not None and abs(joint.offset - offset) > OFFSET_SLACK:
            faults.append(f"{name} is shifted by {joint.offset:.4g}, not {offset:.4g}")
    return faults


def blame_faults(report, pair, a, b):
    """The layers that a report blames although they agree, by the labels or by `--only`."""
    blamed = [layer for layer in RANKED if report.layers[layer] == "different"]
    innocent = [layer for layer in blamed if layer not in pair.get("onlyLayers", blamed)]
    if pair["sameKinematics"] and "kinematics" in blamed:
        innocent.append("kinematics")
    if blamed and certify.check(a, b, only=RANKED[: RANKED.index(blamed[0]) + 1]):
        innocent.append(blamed[0])
    return [f"{layer} is blamed" for layer in innocent]


def checked(pair, root):
    """The report on one labelled pair, and its faults."""
    a, b = root / pair["a"], root / pair["b"]
    report = certify.check(a, b)
    return report, map_faults(report, pair["joints"]) + blame_faults(report, pair, a, b)


def scrambled(pair, root):
    """The map to a rewrite of B, and its faults. Guesses that it marks as such are excused."""
    with tempfile.TemporaryDirectory() as folder:
        b = Path(folder, Path(pair["b"]).name)
        change = certify.rewrite(root / pair["b"], b, kinds=["axis", "zero", "order", "names"])
        found = certify.map(root / pair["a"], b)
    onward, signs, truth = {j.a: j for j in change.joints}, {j.a: j.sign for j in found.joints}, {}
    for name, (partner, sign, offset) in pair["joints"].items():
        step, guessed = onward[partner], found.guesses.get(name, ())
        offset = None if offset is None or guessed else step.sign * offset + step.offset
        truth[name] = step.b, signs[name] if "sign" in guessed else step.sign * sign, offset
    return found, map_faults(found, truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--root", type=Path)
    parser.add_argument("--show", action="store_true", help="print each report")
    parser.add_argument("--scramble", action="store_true")
    options = parser.parse_intermixed_args()
    pairs = json.loads(options.table.read_text())
    names, right = options.names or list(pairs), 0
    for name in names:
        start = time.process_time()
        try:
            attempt = scrambled if options.scramble else checked
            report, faults = attempt(pairs[name], options.root or options.table.parent)
        except certify.CertifyError as error:
            print(f"{name}: {error}")
            continue
        right += not faults
        outcome = "; ".join(faults) or "right"
        seconds = time.process_time() - start
        print(f"{name}: {len(report.guesses)} guesses, {seconds:.1f} s: {outcome}")
        if options.show and not options.scramble:
            print(*terminal.lines(report), "", sep="\n")
    print(f"{right} of {len(names)} pairs have the true map, and blame no layer that agrees")
    sys.exit(right < len(names))


if __name__ == "__main__":
    main()
