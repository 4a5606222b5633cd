"""Write an actuator's force law with the shortest of MJCF's elements that can say it."""

from __future__ import annotations

import math

from certify.core.model.parts import Actuator
from certify.formats.mjcf.bindings import VALUES
from certify.formats.mjcf.defaults import holder_of
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.xml import Element

#: The fields of an affine force law.
LAW = ("gain", "bias", "dynamics", "time_constant")

#: The elements that can take their range from their joint's.
INHERITING = ("position", "intvelocity", "pid")

_GENERAL = ("dyntype", "gainprm", "biasprm", "dynprm", "gaintype", "biastype")
_SHORT = ("kp", "kv", "dampratio", "timeconst", "inheritrange", "gain", "area", "diameter", "bias")


def put_law(draft: Draft, element: Element, old: Actuator, new: Actuator) -> None:
    """A <general> stays one, and a shortcut stays a shortcut if any can say the law."""
    tag = "general" if element.tag == "general" else _shortcut(new, draft.slack)
    is_new_tag = tag != element.tag
    if is_new_tag:
        _retag(element, tag)
    if tag != "general":
        _put_gains(draft, element, new)
        return
    for binding, value in VALUES.stated("actuator", new):
        if binding.attribute in _GENERAL and (is_new_tag or value != binding.value(old)):
            draft.put(element, binding.attribute, value)


def shorten(draft: Draft, element: Element, actuator: Actuator) -> None:
    """Turn a new <general> into a shortcut, if one can say its law."""
    tag = _shortcut(actuator, draft.slack)
    if tag != "general":
        _retag(element, tag)
        _put_gains(draft, element, actuator)


def _retag(element: Element, tag: str) -> None:
    element.tag = tag
    for name in (*_GENERAL, *_SHORT):
        element.attrib.pop(name, None)


def _shortcut(actuator: Actuator, slack: float) -> str:
    gain, bias = actuator.gain, actuator.bias
    if not (gain and bias) or any(gain[1:]) or abs(bias[0]) > slack * abs(bias[1]) or bias[2] > 0:
        return "general"
    is_direct = actuator.dynamics == "none"
    if gain[0] > 0 and math.isclose(gain[0], -bias[1], rel_tol=slack):
        tags = {"none": "position", "filterexact": "position", "integrator": "intvelocity"}
        return tags.get(actuator.dynamics, "general")
    if is_direct and not bias[1] and gain[0] > 0 and math.isclose(gain[0], -bias[2], rel_tol=slack):
        return "velocity"
    return "motor" if is_direct and gain[0] == 1 and not any(bias) else "general"


def _put_gains(draft: Draft, element: Element, actuator: Actuator) -> None:
    gain, bias = actuator.gain or (), actuator.bias or ()
    if element.tag == "velocity":
        draft.put(element, "kv", gain[0])
    if element.tag not in ("position", "intvelocity"):
        return
    element.attrib.pop("dampratio", None)
    draft.put(element, "kp", gain[0])
    is_damped_by_default = holder_of(element, "dampratio", "biasprm") is not None
    draft.put(element, "kv", -bias[2], unstated=None if is_damped_by_default else "0")
    if element.tag == "position":
        draft.put(element, "timeconst", actuator.time_constant or 0.0, unstated="0")
