"""`Symmetry`: a rotation or a reflection that carries a robot onto itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from certify import files
from certify.core.gauge.correspondence import FORMAT, Correspondence, Side
from certify.core.gauge.map import JointMap
from certify.errors import FileError
from certify.files import Json, PathLike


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
        joints = list(self.map.a.joints)
        source = {joint.b: joint for joint in self.joints}
        table = {
            "names": joints,
            "permutation": [joints.index(source[name].a) for name in joints],
            "signs": [source[name].sign for name in joints],
            "offsets": [source[name].offset for name in joints],
        }
        return {"kind": self.kind, **document, "gaps": dict(self.gaps), "table": table}

    @staticmethod
    def load(path: PathLike) -> Symmetry:
        """The first symmetry in a saved output of `certify symmetry --json`, or a single entry."""
        document = files.read_json(path, None)
        if not Symmetry.is_in(document):
            raise FileError(path, "is not the output of `certify symmetry --json`.")
        files.validate(document, path, "symmetries-v1")
        entries = document.get("symmetries", [document])
        if not entries:
            raise FileError(path, "lists no symmetry.")
        entry = entries[0]
        whole = entry if "format" in entry else _with_sides(entry)
        return Symmetry(entry["kind"], Correspondence.from_json(whole, path), entry["gaps"])

    @staticmethod
    def is_in(document: object) -> bool:
        """Whether a JSON document is meant for `load`."""
        if not isinstance(document, dict):
            return False
        return isinstance(document.get("symmetries"), list) or "table" in document


def _with_sides(entry: Json) -> Json:
    """An entry that names the robot's joints only in its table, as a whole map."""
    names = entry["table"]["names"]
    actuators = tuple(pair["a"] for pair in entry["actuators"])
    side = Side("the robot", dict.fromkeys(names, 0.0), actuators=actuators).to_json()
    return {"format": FORMAT, "certified": False, "a": side, "b": side, "differences": [], **entry}
