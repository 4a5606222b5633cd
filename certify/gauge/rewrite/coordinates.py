"""Reverse and shift an MJCF's joints, with everything that is written in their coordinates."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from certify.formats.compiled.skeleton import word
from certify.formats.xml import Element
from certify.gauge.rewrite.change import Change
from certify.gauge.rewrite.document import Document, plain, put
from certify.gauge.witness import PartMap
from certify.mechanism.model import SCALAR_JOINTS, Part, Ref
from certify.spatial import Array

_TRANSMISSION = (
    "name",
    "class",
    "group",
    "joint",
    "jointinparent",
    "tendon",
    "site",
    "refsite",
    "body",
)
_SHARED = ("gear", "cranksite", "slidersite", "cranklength", "user", "armature", "damping", "delay")
_KEPT = (*_TRANSMISSION, *_SHARED, "nsample", "interp", "ctrlrange", "forcerange", "actrange")


def _moved(bounds: tuple[float, ...], sign: int, offset: float = 0.0) -> list[float]:
    return sorted(plain(sign * bound + offset) if offset else sign * bound for bound in bounds)


def rest_pose(document: Document, change: Change) -> Array:
    """The old joint positions at which the new file's bodies are written."""
    qpos: Array = document.model.qpos0.copy()
    for index, (sign, offset) in change.joints.items() if change.bake else ():
        qpos[document.mechanism.links[index].joint.address["qpos"].start] -= sign * offset
    return qpos


class Coordinates:
    """Applies the joints' signs and offsets.

    Attributes:
        actuators: How each actuator's length and control changed.
    """

    def __init__(self, document: Document, change: Change) -> None:
        self.document, self.change, self.mechanism = document, change, document.mechanism
        self.actuators: dict[int, PartMap] = {}
        self.rest = mujoco.MjData(document.model)
        self.rest.qpos = rest_pose(document, change)
        mujoco.mj_kinematics(document.model, self.rest)
        mujoco.mj_comPos(document.model, self.rest)
        mujoco.mj_tendon(document.model, self.rest)

    def of(self, ref: Ref) -> tuple[int, float]:
        """Sign and offset of a joint or a tendon. Tendons keep their direction."""
        if ref[0] == "joint":
            return self.change.of(ref[1])
        part = self.mechanism[ref]
        terms = zip(part.numbers("coefficients"), map(self.of, part.refs), strict=True)
        return 1, sum((weight * sign * offset for weight, (sign, offset) in terms), 0.0)

    def apply(self) -> None:
        if not any(entry != (1, 0.0) for entry in self.change.joints.values()):
            return
        for joint, link in enumerate(self.document.skeleton.link_of_joint):
            if self.mechanism.links[link].type in SCALAR_JOINTS and self.change.of(link) != (
                1,
                0.0,
            ):
                self._joint(joint, link)
        for element in self.document.root.iter("position", "intvelocity", "pid"):
            element.attrib.pop("inheritrange", None)
        for kind, rewrite in (
            ("tendon", self._tendon),
            ("equality", self._equality),
            ("actuator", self._actuator),
        ):
            for index, part in enumerate(self.mechanism.parts[kind]):
                rewrite(index, part, self.document.element(kind, index))

    def _joint(self, joint: int, index: int) -> None:
        link, element = self.mechanism.links[index], self.document.element("joint", joint)
        part, (sign, offset) = link.joint, self.change.of(index)
        in_units = self.document.angles if link.type == "hinge" else list
        if sign < 0:
            written = element.get("axis")
            put(
                element, "axis", -(np.array(written.split(), dtype=float) if written else link.axis)
            )
        ref = sign * link.ref + (0.0 if self.change.bake else offset)
        if ref or link.ref:
            put(element, "ref", in_units([ref]))
        if bounds := part.numbers("range"):
            put(element, "range", in_units(_moved(bounds, sign, offset)))
        if rest := part.numbers("spring rest"):
            put(element, "springref", in_units(_moved(rest, sign, offset)))
        if sign < 0 and (effort := part.numbers("effort")):
            put(element, "actuatorfrcrange", _moved(effort, sign))
        if sign < 0 and part.numbers("quadratic stiffness")[0]:
            terms = [part.numbers(f"{order}stiffness")[0] for order in ("", "quadratic ", "cubic ")]
            put(element, "stiffness", np.multiply(terms, [1, -1, 1]))

    def _tendon(self, index: int, part: Part, element: Element) -> None:
        offset = self.of(("tendon", index))[1]
        links = {
            self.document.skeleton.written_name("joint", j): n
            for j, n in enumerate(self.document.skeleton.link_of_joint)
        }
        for term in element.iterfind("joint"):
            if self.change.of(links[term.get("joint", "")])[0] < 0:
                put(term, "coef", -float(term.get("coef", "0")))
        if offset and (bounds := part.numbers("range")):
            put(element, "range", _moved(bounds, 1, offset))
        if rest := part.numbers("spring rest"):
            put(element, "springlength", _moved(rest, 1, offset))

    def _written_at(self, ref: Ref) -> float:
        """The new coordinate of a joint or a tendon in the new file's pose as written."""
        sign, offset = self.of(ref)
        if ref[0] == "tendon":
            return float(self.rest.ten_length[ref[1]]) + offset
        return sign * float(self.rest.qpos[self.mechanism[ref].address["qpos"].start]) + offset

    def _equality(self, _: int, part: Part, element: Element) -> None:
        if "coupling" not in part.values:
            return
        *terms, centre = part.numbers("coupling")
        law = Polynomial(terms)
        if len(part.refs) > 1:
            sign, offset = self.of(part.refs[1])
            law = law(Polynomial([sign * (self._written_at(part.refs[1]) - offset) - centre, sign]))
        sign, offset = self.of(part.refs[0])
        law = sign * law + (offset - self._written_at(part.refs[0]))
        put(element, "polycoef", [plain(term) for term in np.pad(law.coef, (0, 4))[:5].tolist()])

    def _actuator(self, index: int, part: Part, element: Element) -> None:
        model = part.values["model"].data
        geared = bool(part.refs and part.numbers("gear"))
        turn, shift = self.of(part.refs[0]) if geared else (1, 0.0)
        gear = part.numbers("gear")[0] if geared else 1.0
        follows = model == "pid" or (model == "affine" and self.change.controls == "follow")
        sign = turn if follows else 1
        if sign != turn:
            put(element, "gear", gear := -gear)
        length = gear * shift
        gain, bias = part.numbers("gain"), part.numbers("bias")
        offset = length if model == "pid" else 0.0
        if follows and gain and gain[0] and not any(gain[1:]):
            offset = -bias[1] / gain[0] * length + 0.0
        self.actuators[index] = PartMap(index, sign, sign, offset)
        attributes = {
            "control range": "ctrlrange",
            "activation range": "actrange",
            "force range": "forcerange",
            "velocity range": "velrange",
            "ff range": "ffrange",
        }
        if gain:
            self._force_law(index, part, element, (sign, length, offset))
        for quantity, name in attributes.items():
            if bounds := part.numbers(quantity):
                name = "posrange" if name == "ctrlrange" and element.tag == "pid" else name
                put(
                    element,
                    name,
                    _moved(
                        bounds, sign, offset if part.values[quantity].rule == "control" else 0.0
                    ),
                )
        if bounds := part.numbers("length range"):
            put(element, "lengthrange", _moved(bounds, 1, length))

    def _force_law(
        self, index: int, part: Part, element: Element, change: tuple[int, float, float]
    ) -> None:
        """Keep a shortcut such as <position> if it can still say the law; else write it in general
        form.
        """
        (sign, length, offset), gain, bias = change, part.numbers("gain"), part.numbers("bias")
        new_gain = gain[0] - sign * gain[1] * length, sign * gain[1], sign * gain[2]
        constant = sign * bias[0] - gain[0] * offset - bias[1] * length
        new_bias = (0.0 if abs(constant) < 1e-13 * abs(bias[1] * length) else constant), *bias[1:]
        model = self.document.model
        if (new_gain, new_bias) == (gain, bias):
            return
        for name in set(element.attrib) - {
            *_KEPT,
            *(element.attrib if element.tag == "general" else ()),
        }:
            del element.attrib[name]
        element.tag = "general"
        element.set("dyntype", word(mujoco.mjtDyn, int(model.actuator_dyntype[index])))
        element.set("gaintype", "affine" if any(new_gain[1:]) else "fixed")
        element.set("biastype", "affine" if any(new_bias) else "none")
        for name, numbers in (
            ("gainprm", new_gain),
            ("biasprm", new_bias),
            ("dynprm", model.actuator_dynprm[index, :1]),
        ):
            put(element, name, numbers)
        for name, quantity in (("ctrl", "control"), ("force", "force"), ("act", "activation")):
            element.set(f"{name}limited", "true" if part.numbers(f"{quantity} range") else "false")
        element.set("actearly", "true" if model.actuator_actearly[index] else "false")
