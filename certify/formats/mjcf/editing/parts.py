"""Set the quantities of an MJCF's parts, and add, replace and remove whole parts."""

from __future__ import annotations

from lxml import etree

from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator, Equality, Tendon
from certify.core.model.quantities import Numbers
from certify.formats.bindings import Binding
from certify.formats.compiled import UNNAMED
from certify.formats.edit import Removal, Replacement, Setting, UnwritableError, after
from certify.formats.mjcf import elements
from certify.formats.mjcf.bindings import VALUES
from certify.formats.mjcf.defaults import stated
from certify.formats.mjcf.editing import servos
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.mjcf.editing.scene import DraftScene
from certify.formats.shaping import is_plain_name
from certify.formats.xml import Element


def set_values(draft: Draft, ref: Ref, settings: list[Setting]) -> None:
    old, element = draft.mechanism[ref], draft.part(ref)
    new = after(old, settings)
    if element.tag == "freejoint":  # It takes no attribute but its name.
        element.tag, element.attrib["type"] = "joint", "free"
    if isinstance(new, Actuator) and isinstance(old, Actuator) and new.gain and old.gain:
        if any(setting.field in servos.LAW for setting in settings):
            servos.put_law(draft, element, old, new)
        settings = [setting for setting in settings if setting.field not in servos.LAW]
    for setting in settings:
        with draft.refused.of(setting):
            _set(draft, element, old, new, setting.field)


def _set(draft: Draft, element: Element, old: Part, new: Part, field: str) -> None:
    bindings = VALUES.of(new.kind, field)
    if isinstance(new, Equality) and field == "coupling":
        terms = elements.polycoef(new, DraftScene(draft))
        draft.put(element, "polycoef", terms, scale=max(map(abs, terms)))
    elif isinstance(new, Tendon) and field == "coefficients":
        _put_coefficients(draft, element, new)
    elif not bindings:
        raise UnwritableError("MJCF has no attribute for it")
    for binding in bindings:
        _put(draft, element, binding, old, new)


def _put(draft: Draft, element: Element, binding: Binding, old: Part, new: Part) -> None:
    value, name = binding.value(new), binding.attribute
    if element.tag == "pid" and name == "ctrlrange":
        name = "posrange"
    if "inheritrange" in binding.rivals:
        _stop_inheriting(element)
    if binding.switch:
        _put_limit(draft, element, binding, name, new)
    elif value is not None and (before := binding.value(old)) is not None:
        # A value that did not apply before is written only once the default proves wrong.
        element.attrib.pop("springdamper", None)
        if not isinstance(value, str) and not isinstance(before, str):
            value = _fitted(value, before, len((stated(element, name) or "").split()))
            if binding.is_angle and new.type == "hinge":
                value = tuple(draft.angles(value))
        draft.put(element, name, value)


def _fitted(new: Numbers, old: Numbers, written: int) -> Numbers:
    """As many numbers as are written now, or as it takes. The rest stay as they are."""
    count = max(len(new), len(old))
    new, old = (numbers + (0.0,) * (count - len(numbers)) for numbers in (new, old))
    if not written:
        return new
    changed = [place + 1 for place in range(count) if new[place] != old[place]]
    return new[: max([written, *changed])]


def _put_limit(draft: Draft, element: Element, binding: Binding, name: str, part: Part) -> None:
    ends, switch = binding.value(part), binding.switch or ""
    if ends is None or isinstance(ends, str):
        element.attrib.pop(name, None)
        element.attrib.pop(switch, None)
        if stated(element, name) or stated(element, switch) == "true":
            element.set(switch, "false")
        return
    if ends[0] >= ends[1]:
        raise UnwritableError("MuJoCo takes no range of zero width")
    if binding.is_angle and part.type in ("hinge", "ball"):
        ends = tuple(draft.angles(ends))
    draft.put(element, name, ends, scale=min(map(abs, ends)) or min(ends[1] - ends[0], 1.0))
    settings = [compiler.get("autolimits") for compiler in draft.compilers("autolimits")]
    if stated(element, switch) == "false" or settings[-1:] == ["false"]:
        draft.put(element, switch, "true")


def _stop_inheriting(element: Element) -> None:
    element.attrib.pop("inheritrange", None)
    if element.tag in servos.INHERITING and float(stated(element, "inheritrange") or 0):
        element.set("inheritrange", "0")


def _put_coefficients(draft: Draft, element: Element, tendon: Tendon) -> None:
    names = [draft.part(ref).get("name") for ref in tendon.refs]
    weights = dict(zip(names, tendon.coefficients or (), strict=True))
    for term in element.iterfind("joint"):
        draft.put(term, "coef", weights.pop(term.get("joint"), 0.0))


def add(draft: Draft, part: Part) -> None:
    name = None
    if is_plain_name(part.name) or part.kind == "tendon":
        name = draft.free_name(part.kind, part.name if is_plain_name(part.name) else part.kind)
    element = _element(draft, part, name)
    draft.section(elements.SECTION_OF[part.kind]).append(element)
    if isinstance(part, Actuator):
        servos.shorten(draft, element, part)
        _edit_keyframes(draft, None, part)


def replace(draft: Draft, step: Replacement) -> None:
    old = draft.part(step.ref)
    name = None if UNNAMED in old.get("name", "") else old.get("name")
    element = _element(draft, step.part, name)
    old.addnext(element)
    old.getparent().remove(old)
    if isinstance(step.part, Actuator):
        servos.shorten(draft, element, step.part)
        _edit_keyframes(draft, draft.mechanism.actuators[step.ref.number], step.part)


def _element(draft: Draft, part: Part, name: str | None) -> Element:
    if part.kind not in elements.SECTION_OF:
        raise UnwritableError("it follows from other parts of the file")
    if why := elements.obstacle(part):
        raise UnwritableError(f"it {why}")
    return elements.add_part(etree.Element("section"), part, name, DraftScene(draft))


def remove(draft: Draft, step: Removal) -> None:
    part = draft.mechanism[step.ref]
    if part.kind not in elements.SECTION_OF:
        raise UnwritableError("it follows from other parts of the file")
    element = draft.part(step.ref)
    element.getparent().remove(element)
    if isinstance(part, Actuator):
        _edit_keyframes(draft, part, None)


def _edit_keyframes(draft: Draft, old: Actuator | None, new: Actuator | None) -> None:
    """Keep one entry for each control and each activation. A new one is zero."""
    for key in draft.root.iterfind("keyframe/key"):
        for array in ("ctrl", "act"):
            places = getattr(old, array, range(0))
            count = len(getattr(new, array, ()))
            if array not in key.attrib or count == len(places):
                continue
            slots = draft.keyframes.setdefault((key, array), [[x] for x in key.get(array).split()])
            for place in places:
                slots[place : place + 1] = [[]] if place < len(slots) else []
            if places and places.start < len(slots):
                slots[places.start] = ["0"] * count
            else:
                slots.append(["0"] * count)
            key.set(array, " ".join(entry for slot in slots for entry in slot))
