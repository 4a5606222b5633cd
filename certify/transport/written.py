"""The joints of a hand-written change, as in `schemas/change-v1.json`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from certify.core.gauge.map import JointMap
from certify.errors import CertifyError
from certify.files import Json


def written_joints(entries: Sequence[Json]) -> list[JointMap]:
    """What an entry leaves out stays as it is."""
    joints = []
    for entry in entries:
        offset = entry.get("offset", math.radians(entry.get("offsetDegrees", 0)))
        name_b = entry.get("b") or entry["a"]
        joints.append(JointMap(entry["a"], name_b, int(entry.get("sign", 1)), float(offset)))
    for names in ([joint.a for joint in joints], [joint.b for joint in joints]):
        for name, count in Counter(names).items():
            if count > 1:
                raise CertifyError(f"The map names joint {name!r} twice. Keep one entry.")
    return joints
