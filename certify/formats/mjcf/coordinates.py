"""Reverse and shift an MJCF's joints, with everything that is written in their coordinates."""

from __future__ import annotations

from collections.abc import Iterable

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from certify.core.gauge.witness import PartMap
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator, Equality, Tendon
from certify.core.model.quantities import Numbers
from certify.formats.change import Change
from certify.formats.compiled.skeleton import word
from certify.formats.mjcf.bindings import BINDINGS
from certify.formats.mjcf.defaults import stated
from certify.formats.mjcf.document import Document
from certify.formats.writing import plain, put
from certify.formats.xml import Element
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


def _put(element: Element, part: Part, field: str, numbers: Iterable[float] | float) -> None:
    name = BINDINGS.attribute(part.kind, field)
    if element.tag == "pid" and field == "control_range":
        name = "posrange"  # Its `ctrlrange` would hold for all its inputs.
    put(element, name, numbers)


def rest_pose(document: Document, change: Change) -> Array:
    """The old joint positions at which the new file's bodies are written."""
    qpos: Array = document.model.qpos0.copy()
    for index, (sign, offset) in change.joints.items() if change.bake else ():
        qpos[document.mechanism.links[index].joint.qpos.start] -= sign * offset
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
        if ref.kind == "joint":
            return self.change.of(ref.number)
        tendon = self.mechanism.tendons[ref.number]
        terms = zip(tendon.coefficients or (), map(self.of, tendon.refs), strict=True)
        return 1, sum((weight * sign * offset for weight, (sign, offset) in terms), 0.0)

    def apply(self) -> None:
        document, mechanism = self.document, self.mechanism
        for joint, link in enumerate(document.skeleton.link_of_joint):
            if mechanism.links[link].is_scalar and self.change.of(link) != (1, 0.0):
                self._joint(joint, link)
        for element in document.root.iter("position", "intvelocity", "pid"):
            element.attrib.pop("inheritrange", None)
        for index, tendon in enumerate(mechanism.tendons):
            self._tendon(index, tendon, document.element("tendon", index))
        for index, equality in enumerate(mechanism.equalities):
            self._equality(equality, document.element("equality", index))
        for index, actuator in enumerate(mechanism.actuators):
            self._actuator(index, actuator, document.element("actuator", index))

    def _joint(self, joint: int, index: int) -> None:
        link, element = self.mechanism.links[index], self.document.element("joint", joint)
        part, (sign, offset) = link.joint, self.change.of(index)
        in_units = self.document.angles if link.type == "hinge" else list
        if sign < 0:
            written = stated(element, "axis") or "0 0 1"
            put(element, "axis", -np.array(written.split(), dtype=float))
        ref = sign * link.ref + (0.0 if self.change.bake else offset)
        if ref or link.ref:
            put(element, "ref", in_units([ref]))
        if part.range:
            _put(element, part, "range", in_units(_moved(part.range, sign, offset)))
        if part.spring_rest or any(tendon.spring_rest for tendon in self.mechanism.tendons):
            # Tendons rest there too.
            rest = float(self.document.model.qpos_spring[part.qpos.start])
            _put(element, part, "spring_rest", in_units(_moved((rest,), sign, offset)))
        if sign < 0 and part.effort:
            _put(element, part, "effort", _moved(part.effort, sign))
        if sign < 0 and part.quadratic_stiffness:
            terms = part.stiffness, -part.quadratic_stiffness, part.cubic_stiffness
            _put(element, part, "stiffness", terms)

    def _tendon(self, index: int, part: Tendon, element: Element) -> None:
        offset, skeleton = self.of(Ref("tendon", index))[1], self.document.skeleton
        links = {skeleton.written_name("joint", j): n for j, n in enumerate(skeleton.link_of_joint)}
        for term in element.iterfind("joint"):
            if self.change.of(links[term.get("joint", "")])[0] < 0:
                put(term, "coef", -float(term.get("coef", "0")))
        if offset and part.range:
            _put(element, part, "range", _moved(part.range, 1, offset))
        if part.spring_rest:
            _put(element, part, "spring_rest", _moved(part.spring_rest, 1, offset))

    def _written_at(self, ref: Ref) -> float:
        """The new coordinate of a joint or a tendon in the new file's pose as written."""
        sign, offset = self.of(ref)
        if ref.kind == "tendon":
            return float(self.rest.ten_length[ref.number]) + offset
        position = self.rest.qpos[self.mechanism.links[ref.number].joint.qpos.start]
        return sign * float(position) + offset

    def _equality(self, part: Equality, element: Element) -> None:
        if part.coupling is None:
            return
        *terms, centre = part.coupling
        law = Polynomial(terms)
        if len(part.refs) > 1:
            sign, offset = self.of(part.refs[1])
            law = law(Polynomial([sign * (self._written_at(part.refs[1]) - offset) - centre, sign]))
        sign, offset = self.of(part.refs[0])
        law = sign * law + (offset - self._written_at(part.refs[0]))
        _put(
            element,
            part,
            "coupling",
            [plain(term) for term in np.pad(law.coef, (0, 4))[:5].tolist()],
        )

    def _actuator(self, index: int, part: Actuator, element: Element) -> None:
        gear, turn, shift = 1.0, 1, 0.0
        if part.refs and part.gear is not None:
            gear, (turn, shift) = part.gear, self.of(part.refs[0])
        follows = part.model == "pid" or (
            part.model == "affine" and self.change.controls == "follow"
        )
        sign = turn if follows else 1
        if sign != turn:
            gear = -gear
            _put(element, part, "gear", gear)
        length, gain, bias = gear * shift, part.gain, part.bias
        offset = length if part.model == "pid" else 0.0
        if follows and gain and bias and gain[0] and not any(gain[1:]):
            offset = -bias[1] / gain[0] * length + 0.0
        self.actuators[index] = PartMap(index, sign, sign, offset)
        if gain and bias:
            self._force_law(index, element, gain, bias, (sign, length, offset))
        shifts = {
            "control_range": 0.0 if part.integrates else offset,
            "activation_range": offset,
            "force_range": 0.0,
            "velocity_range": 0.0,
            "feedforward_range": 0.0,
        }
        for field, moved_by in shifts.items():
            if bounds := getattr(part, field):
                _put(element, part, field, _moved(bounds, sign, moved_by))
        if part.length_range:
            _put(element, part, "length_range", _moved(part.length_range, 1, length))

    def _force_law(
        self,
        index: int,
        element: Element,
        gain: Numbers,
        bias: Numbers,
        change: tuple[int, float, float],
    ) -> None:
        """Keep a shortcut such as <position> if it can still say the law; else write it in general
        form.
        """
        sign, length, offset = change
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
        part = self.mechanism.actuators[index]
        ranges = {
            "ctrl": part.control_range,
            "force": part.force_range,
            "act": part.activation_range,
        }
        for name, bounds in ranges.items():
            element.set(f"{name}limited", "true" if bounds else "false")
        element.set("actearly", "true" if model.actuator_actearly[index] else "false")
