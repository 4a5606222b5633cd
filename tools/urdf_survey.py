"""Read every URDF of the package example-robot-data, against Pinocchio's parser and its own
rewrite.

pip install example-robot-data && python tools/urdf_survey.py
"""

import sys
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pinocchio as pin

import certify
from certify.formats.load import load
from certify.verdict.oracles import rigid


def gap_to_pinocchio(path):
    """The largest relative gap between the two mass matrices at a random configuration."""
    mechanism, theirs = load(path).mechanism, pin.buildModelFromUrdf(str(path))
    if not theirs.nv:
        return float(len(mechanism.links) > 1)
    tree = rigid.tree(mechanism, set(range(len(mechanism.links))))
    order = [
        n
        for name in theirs.names[1:]
        for k, link in enumerate(mechanism.links)
        if link.joint.name == name
        for n in range(tree.model.nv)[tree.velocity(k)]
    ]
    step, own_step = np.random.default_rng(0).uniform(-1, 1, theirs.nv), np.zeros(tree.model.nv)
    own_step[order] = step
    own, other = (
        pin.crba(m, m.createData(), pin.integrate(m, pin.neutral(m), v))
        for m, v in ((tree.model, own_step), (theirs, step))
    )
    return np.abs(np.atleast_2d(own)[np.ix_(order, order)] - other).max() / (
        np.abs(other).max() or 1
    )


def main():
    package = metadata.distribution("example-robot-data")
    paths = sorted(
        Path(package.locate_file(file)) for file in package.files if file.suffix == ".urdf"
    )
    loaded, good, worst = 0, 0, 0.0
    for path in paths:
        try:
            pin.buildModelFromUrdf(str(path))
        except ValueError:
            continue
        loaded += 1
        with tempfile.TemporaryDirectory() as folder:
            try:
                gap, copy = gap_to_pinocchio(path), Path(folder, "rewritten.urdf")
                report = certify.rewrite(path, copy) and certify.check(path, copy)
                fault = (
                    ""
                    if report and gap < 1e-9
                    else (
                        f"{report.verdict} {getattr(report, 'reason', report.differences[:1])}, gap"
                        f" {gap:.1e}"
                    )
                )
                worst = max(worst, gap)
            except certify.CertifyError as error:
                fault = str(error)
        good += not fault
        print(path.name, fault or "certified", flush=True)
    print(
        f"{good} of {loaded} have Pinocchio's mass matrix (to {worst:.0e}) and certify against"
        " their rewrite"
    )
    sys.exit(good < loaded)


if __name__ == "__main__":
    main()
