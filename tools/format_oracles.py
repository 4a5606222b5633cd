"""Hold our reading of the published USD and SDFormat files against Newton's and libsdformat's.

python tools/format_oracles.py ../shared

`hunter/newton_judge.py` and `hunter/sdformat_judge.py` say how to install those. It exits 1 unless
all that they load agrees with our reading.
"""

import sys
from pathlib import Path

from hunter import newton_judge, readings, sdformat_judge, values

from certify.formats.load import load


def has_stacked_joints(mechanism):
    """Whether several prims move one body. A link between two of them then has no body."""
    with_bodies = {body.link for body in mechanism.bodies}
    return any(
        link.parent not in with_bodies
        and link.joint.source != mechanism.links[link.parent].joint.source
        for link in mechanism.links[1:]
    )


def main():
    shared, disagreements = Path(sys.argv[1]), 0
    for format_, judge in (("usd", newton_judge), ("sdf", sdformat_judge)):
        for path in values.published(shared, format_):
            robot = load(path)
            if format_ == "usd" and has_stacked_joints(robot.mechanism):
                print(f"{path.name}: not compared: Newton merges the joints between two bodies")
                continue
            try:
                quantity = readings.misreading(robot, judge.read(path), judge.LAYERS)
            except readings.RefusedError as error:
                print(f"{path.name}: not compared: {str(error)[-150:]}")
                continue
            disagreements += quantity is not None
            print(f"{path.name}: {f'the {quantity} differs' if quantity else 'agrees'}")
    sys.exit(disagreements > 0)


if __name__ == "__main__":
    main()
