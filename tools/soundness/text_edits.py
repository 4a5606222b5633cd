"""Edits of one attribute in the text of an MJCF or a URDF, which keep every line's number."""

import re
from typing import NamedTuple

import mujoco
import numpy as np
from lxml import etree

from certify.numerals import written

#: By the element's tag, the attributes that hold physics. Those of any actuator are under `motor`.
ATTRIBUTES = {
    "body": "pos quat euler gravcomp",
    "inertial": "pos quat mass diaginertia fullinertia",
    "joint": (
        "pos axis range damping armature frictionloss stiffness springref actuatorfrcrange coef"
    ),
    "geom": "pos quat euler fromto size mass density friction solref solimp margin",
    "motor": "gear kp kv ctrlrange forcerange gainprm biasprm",
    "fixed": "range stiffness damping",
    "spatial": "range stiffness damping",
    "connect": "anchor solref solimp",
    "option": "timestep impratio",
    "origin": "xyz rpy",
    "axis": "xyz",
    "mass": "value",
    "inertia": "ixx iyy izz ixy ixz iyz",
    "limit": "lower upper effort velocity",
    "dynamics": "damping friction",
    "safety_controller": "soft_lower_limit soft_upper_limit k_position k_velocity",
    "mimic": "multiplier offset",
    "box": "size",
    "sphere": "radius",
    "cylinder": "radius length",
}
ACTUATORS = ("general", "position", "velocity")

#: What these hold is never physics.
COSMETIC = ("visual", "gazebo", "transmission", "self_filter")

POSITIONS = ("pos", "xyz", "anchor", "fromto")
ANGLES = ("euler", "rpy")


class Edit(NamedTuple):
    """`line` is that of the element, and `number` its place among the file's elements."""

    line: int
    number: int
    path: str
    attribute: str
    old: str
    new: str

    def __str__(self):
        return f'line {self.line}: {self.path} {self.attribute}="{self.old}" to "{self.new}"'


def at_random(text, random):
    """Endless. Each kind of attribute is as likely as any other, however often it is written."""
    by_kind = {}
    for number, element in enumerate(etree.fromstring(text).iter("*")):
        if any(above.tag in COSMETIC for above in element.iterancestors()):
            continue
        tag = "motor" if element.tag in ACTUATORS else element.tag
        for name in set(ATTRIBUTES.get(tag, "").split()) & set(element.attrib):
            path = f"{element.getparent().tag}/{element.tag}"
            by_kind.setdefault((path, name), []).append((number, element))
    kinds = sorted(by_kind)
    while True:
        path, name = kinds[random.integers(len(kinds))]
        number, element = by_kind[path, name][random.integers(len(by_kind[path, name]))]
        old = np.array(element.get(name).split(), dtype=float)
        new = _changed(old, "axis" if element.tag == "axis" else name, random)
        yield Edit(element.sourceline, number, path, name, written(old, 6), written(new))


def _changed(numbers, name, random):
    numbers, at = numbers.copy(), random.integers(len(numbers))
    share = random.choice([0.03, 0.1, 0.3]) * random.choice([-1, 1])
    if name == "quat":
        turn = np.zeros(4)
        mujoco.mju_axisAngle2Quat(turn, np.eye(3)[random.integers(3)], share)
        mujoco.mju_mulQuat(numbers, numbers / np.linalg.norm(numbers), turn)
    elif name in ANGLES:
        numbers[at] += share * (57.3 if np.abs(numbers).max() > 7 else 1)
    elif name in POSITIONS:
        numbers[at] += share * max(np.linalg.norm(numbers), 0.05)
    elif name == "axis":
        numbers[np.argsort(np.abs(numbers))[random.integers(2)]] += share * np.linalg.norm(numbers)
    elif name.endswith("range") and random.random() < 0.3:
        numbers = -numbers[::-1]
    else:
        numbers[at] += share * numbers[at] if numbers[at] else 0.1 * abs(share)
    return numbers


def applied(text, edits):
    """The text with each attribute's value replaced where it stands."""
    tags = re.compile(
        rb"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[^/!?](?:[^>\"']|\"[^\"]*\"|'[^']*')*>", re.S
    )
    starts = [found for found in tags.finditer(text) if not found[0].startswith(b"<!")]
    for edit in sorted(edits, key=lambda edit: -edit.number):
        tag = starts[edit.number]
        value = re.search(rf"\s{edit.attribute}\s*=\s*[\"']([^\"']*)".encode(), tag[0])
        new = edit.new.encode() + b"\n" * value[1].count(b"\n")
        text = text[: tag.start() + value.start(1)] + new + text[tag.start() + value.end(1) :]
    return text
