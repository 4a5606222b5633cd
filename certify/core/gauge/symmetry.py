"""`Symmetry`: a rotation or a reflection that carries a robot onto itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from certify.core.gauge.correspondence import Correspondence
from certify.core.gauge.map import JointMap
from certify.files import Json


@dataclass(frozen=True, eq=False)
class Symmetry:
    """In the image of a pose, joint `b` stands at sign * (joint `a`) + offset.

    Attributes:
        kind: `reflection` or `rotation`.
        map: From the robot to itself. For a reflection, its `root` and `world` are mirrors.
        gaps: By layer, the largest asymmetry relative to its quantity's scale. A part that has no
            counterpart counts as 1.
    """

    kind: str
    map: Correspondence
    gaps: Mapping[str, float]

    @property
    def joints(self) -> tuple[JointMap, ...]:
        """For each hinge and slide, the joint that it goes to, with the sign and the offset."""
        return self.map.joints

    def to_json(self) -> Json:
        """This symmetry's entry in the output of `certify symmetry --json`."""
        document = self.map.to_json()
        shared = {key: document[key] for key in ("joints", "actuators", "root", "world")}
        joints = list(self.map.a.joints)
        source = {joint.b: joint for joint in self.joints}
        table = {
            "names": joints,
            "permutation": [joints.index(source[name].a) for name in joints],
            "signs": [source[name].sign for name in joints],
            "offsets": [source[name].offset for name in joints],
        }
        return {"kind": self.kind, **shared, "gaps": dict(self.gaps), "table": table}
